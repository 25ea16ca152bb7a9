use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use indexmap::IndexMap;

use super::progress::Display;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{count, duration};
use crate::cli::output::emit;
use crate::cli::{Context, Ending, Result};
use crate::export;
use crate::github::{self, GitHub};
use crate::lab::{Outcome, Scope, Share, Time};
use crate::note;
use crate::pending::Request;
use crate::results::{Reader, Results};
use crate::run::schedule::Shard;
use crate::runner::{self, Summary};

/// Execute what is pending, and commit the results
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze run quickstart -j 2")]
pub struct Args {
    /// By default, all that are not published and complete
    #[arg(value_name = "EXPERIMENT")]
    experiments: Vec<String>,
    /// Runs at once; by default as many as cores and memory allow
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Start no run that might not finish within this time
    #[arg(long, value_name = "TIME")]
    budget: Option<Time>,
    /// Execute only the I-th of N parts of the tasks
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Push to the results branch; needs a clean checkout of the remote's default branch
    #[arg(long)]
    publish: bool,
    /// Let planners with `host = true` run on this computer, with no container
    #[arg(long)]
    allow_host: bool,
    /// Stay until the jobs on a Slurm cluster have ended, and collect them
    #[arg(long)]
    wait: bool,
    /// Execute the runs with this outcome again; earlier attempts stay on record
    #[arg(long, value_name = "OUTCOME", value_delimiter = ',')]
    retry: Vec<Outcome>,
}

pub fn run(context: &Context, args: Args) -> Result {
    let started = Instant::now();
    let open = if args.publish { Context::open_to_publish } else { Context::open };
    let (lab, store) = open(context, Scope::Experiments(&args.experiments))?;
    let request = Request {
        publish: args.publish,
        named: !args.experiments.is_empty(),
        jobs: args.jobs.map(NonZeroUsize::get),
        deadline: args.budget.map(|budget| started + Duration::from_millis(budget.millis)),
        shard: args.shard,
        allow_host: args.allow_host,
        wait: args.wait,
        retry: args.retry,
        only: None,
        adopts: false,
    };
    if let Some(github) = args.publish.then(|| GitHub::of(&store)).flatten() {
        github::review(&lab, &store, &github)?;
    }
    let summary = runner::run(&lab, &store, &request, &mut Display::new())?;
    let took = started.elapsed();
    // A shard has only a part of each table, and would have to fetch the other shards' logs.
    if !summary.interrupted && request.shard.is_none() {
        show_comparisons(&Reader::new(&lab, &store)?, &summary, &request)?;
    }
    note!("{}", closing_line(&summary, &request, took));
    if !request.publish && (summary.executed + summary.collected > 0 || summary.left == 0) {
        note!("To open the results in a browser: {} serve", context.invocation());
    }
    Ok(if summary.failed || summary.interrupted { Ending::Failed } else { Ending::Success })
}

/// For each experiment that was named, or that got new runs.
fn show_comparisons(reader: &Reader<'_>, summary: &Summary, request: &Request) -> Result<()> {
    for experiment in reader.lab.experiments.values() {
        // What a publishing job prints, anyone who can see the repository may read.
        let is_secret = request.publish && experiment.share != Share::Public;
        if !is_secret && (request.named || summary.advanced.contains(&experiment.name)) {
            let table = reader.table(experiment, request.source())?;
            if table.done() > 0 && !table.is_sealed() {
                let results = reader.results(experiment, Some(request.source()))?;
                emit(&format!("{}\n", export::comparison(&results)))?;
                note_unmatched(&results);
            }
        }
    }
    Ok(())
}

/// A pattern that matches in no solved run of a planner's version is most likely wrong. One that
/// only some configs miss may be about something that those do not print.
fn note_unmatched(results: &Results) {
    let mut matched: IndexMap<_, bool> = IndexMap::new();
    let whole = results.runs.iter().filter(|run| !run.attempt.measurement.is_cut());
    for run in whole.filter(|run| run.judgement.outcome == Outcome::Solved) {
        let column = &results.layout.planners[run.cell.planner];
        for (metric, value) in results.metrics.iter().zip(&run.judgement.metrics) {
            if column.rules.metrics.iter().any(|rule| rule.name == metric.name && !rule.optional) {
                let key = (&column.planner, &column.version, &metric.name);
                *matched.entry(key).or_default() |= value.is_some();
            }
        }
    }
    for ((planner, version, name), _) in matched.iter().filter(|(_, matched)| !**matched) {
        Diagnostic::new(format!(
            "the metric `{name}` matched in no solved run of {planner}@{version}"
        ))
        .fix(format!("see `planalyze try {planner}@{version}`; a corrected pattern reruns nothing"))
        .warning()
        .emit();
    }
}

fn closing_line(summary: &Summary, request: &Request, took: Duration) -> String {
    let kept = if request.publish { "published" } else { "committed as trials" };
    let mut parts = Vec::new();
    if summary.executed > 0 {
        let took = duration((took.as_secs_f64() * 10.0).ceil() / 10.0);
        parts.push(format!("Executed {} in {took}, {kept}.", count(summary.executed, "run")));
    }
    if summary.collected > 0 {
        parts.push(format!("Collected {}, {kept}.", count(summary.collected, "run")));
    }
    if summary.copied > 0 {
        parts
            .push(format!("Took {} from other time limits, {kept}.", count(summary.copied, "run")));
    }
    if summary.for_cluster > 0 {
        let runs = count(summary.for_cluster, "run");
        parts.push(format!("{runs} left to the cluster; a later `run` there carries on."));
    }
    if parts.is_empty() {
        let is_idle = summary.left == 0 && !summary.failed;
        parts.push(if is_idle { "Nothing to run." } else { "Executed no runs." }.to_owned());
    }
    let why = match (summary.interrupted, summary.failed) {
        (true, _) => " after the interruption",
        (_, true) => "",
        _ => " for lack of time in the budget",
    };
    if let left @ 1.. = summary.left - summary.for_cluster {
        parts.push(format!("{} left pending{why}.", count(left, "run")));
    }
    parts.join(" ")
}
