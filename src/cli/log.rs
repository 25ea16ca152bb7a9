use std::fmt::Write;

use super::context::Which;
use super::output::emit;
use super::{Context, Ending, Result};
use crate::analysis::imported;
use crate::base::text::{printable, size};
use crate::judge::{JudgeError, Run};
use crate::lab::Scope;
use crate::results::{Reader, Results, SearchError, find_run};
use crate::run::job::Captured;
use crate::site::Linked;
use crate::store::{Logs, Source};

/// Show one run's command, output, plan and verdict
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze log 3f9a1c07b2d4")]
pub struct Args {
    /// A run's id from `planalyze runs`, or its first digits
    run: String,
    /// Read it from the sealed page at this link, and not from a lab
    #[arg(long, conflicts_with = "trials")]
    link: Option<String>,
    #[command(flatten)]
    which: Which,
}

pub fn run(context: &Context, args: Args) -> Result {
    if let Some(link) = &args.link {
        return from_link(&Linked::open(link)?, &args.run);
    }
    let (lab, store) = context.open(Scope::Experiments(&[]))?;
    let find = |lab| find_run(&Reader::new(lab, &store)?, &args.run, args.which.source());
    let results = match find(&lab) {
        // A comparison may have had tasks that no experiment has.
        Err(SearchError::Judge(JudgeError::NoTask(_))) => find(&context.lab(Scope::Everything)?)?,
        results => results?,
    };
    for run in &results.runs {
        let logs = store.logs(&run.attempt, &run.provenance)?;
        emit(&printable(&(facts(&results, run)? + &files(run, &logs)?)))?;
    }
    Ok(Ending::Success)
}

fn from_link(linked: &Linked, wanted: &str) -> Result {
    let mut fitting =
        linked.results.runs.iter().filter(|run| run.cell.run.to_string().starts_with(wanted));
    let run = fitting.next().ok_or_else(|| SearchError::NoRun(wanted.to_owned()))?;
    if fitting.any(|other| other.cell.run != run.cell.run) {
        return Err(SearchError::SeveralRuns(wanted.to_owned()).into());
    }
    let mut out = facts(&linked.results, run)?;
    for (title, text) in linked.files(run)? {
        writeln!(out, "\n--- {title}\n{}", text.trim_end())?;
    }
    emit(&printable(&out))?;
    Ok(Ending::Success)
}

/// What ran, how it ended and what was measured.
pub(super) fn facts(results: &Results, run: &Run) -> Result<String> {
    let (column, row) =
        (&results.layout.planners[run.cell.planner], &results.layout.tasks[run.cell.task]);
    let (measured, judged) = (&run.attempt.measurement, &run.judgement);
    let mut out = String::new();
    let mut line = |name: &str, value: String| {
        writeln!(out, "{name:<12} {}", value.replace('\n', "\n             "))
    };

    let metrics = || {
        let all = results.metrics.iter().zip(&judged.metrics);
        all.filter_map(|(metric, value)| Some(format!("{} = {}", metric.name, value.as_ref()?)))
    };
    let trial = if results.source == Source::Trials { " (a trial, not published)" } else { "" };
    line("run", format!("{}{trial}", run.cell.run))?;
    line("planner", column.name.clone())?;
    line("task", format!("{}/{}, repeat {}", row.domain, row.problem, run.cell.repeat))?;
    match results.layout.import_of(run.cell.planner) {
        Some(planner) => line("origin", imported::origins([planner].into_iter()).concat())?,
        None => line("command", shell_words::join(results.command(run)))?,
    }
    line(
        "outcome",
        judged.reason.iter().fold(judged.outcome.to_string(), |text, why| format!("{text}: {why}")),
    )?;
    judged.cost.iter().try_for_each(|cost| line("cost", cost.to_string()))?;
    if run.is_imported() {
        judged.solved_at.iter().try_for_each(|time| line("time", format!("{time} s")))?;
        metrics().try_for_each(|metric| line("metric", metric))?;
        return Ok(out);
    }
    line("ended", measured.ending())?;
    let figures = [
        measured.known_cpu_time().map(|time| format!("{time:.3} s CPU")),
        measured.known_wall_time().map(|time| format!("{time:.3} s wall")),
        measured.known_peak_memory().map(size),
    ];
    line("measured", Vec::from_iter(figures.into_iter().flatten()).join(", "))?;
    if let Some(origin) = run.origin() {
        let logs = if measured.is_cut() { "; any log below goes on after the cut" } else { "" };
        line("taken", format!("{origin}{logs}"))?;
    }
    if let Some(delay) = measured.known_delay() {
        line("delayed", format!("for {delay} s of that wall time, it was kept from its core"))?;
    }
    metrics().try_for_each(|metric| line("metric", metric))?;
    if run.attempts > 1 {
        line("attempts", format!("{}; this is the one that counts", run.attempts))?;
    }
    let commit = run.provenance.lab_commit.as_deref().unwrap_or("none");
    line(
        "started",
        format!(
            "{:.0}, by Planalyze {}, at lab commit {commit}",
            measured.started, run.provenance.tool
        ),
    )?;
    if let Some(setting) = &run.provenance.setting {
        line(
            "where",
            format!(
                "{} on {}, {}",
                setting.runtime, setting.hardware.hostname, setting.hardware.cpu_model
            ),
        )?;
        setting.image.iter().try_for_each(|image| line("image", image.clone()))?;
        setting
            .method
            .iter()
            .try_for_each(|(figure, method)| line("method", format!("{figure}: {method}")))?;
    }
    Ok(out)
}

/// What it printed and wrote.
pub(super) fn files(run: &Run, logs: &Logs) -> Result<String> {
    let mut out = String::new();
    let streams = [("stdout", &logs.stdout), ("stderr", &logs.stderr)];
    for (name, text) in
        streams.into_iter().chain(logs.outputs.iter().map(|(name, text)| (name.as_str(), text)))
    {
        section(&mut out, name, text)?;
    }
    for (file, content) in logs.plan_files(&run.attempt) {
        writeln!(out, "\n--- {file}\n{}", String::from_utf8_lossy(content).trim_end())?;
    }
    Ok(out)
}

fn section(out: &mut String, name: &str, text: &Captured) -> std::fmt::Result {
    if !text.head.is_empty() {
        writeln!(out, "\n--- {name}\n{}", String::from_utf8_lossy(&text.head).trim_end())?;
    }
    if text.omitted > 0 {
        writeln!(
            out,
            "[... {} omitted ...]\n{}",
            size(text.omitted),
            String::from_utf8_lossy(&text.tail).trim_end()
        )?;
    }
    Ok(())
}
