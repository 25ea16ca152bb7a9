use std::fmt::Write;

use super::context::Which;
use super::output::emit;
use super::{Context, Ending, Result};
use crate::analysis::imported;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{printable, size};
use crate::judge::{JudgeError, Judgement, Run};
use crate::lab::{Outcome, Scope};
use crate::note;
use crate::results::{Reader, Results, SearchError, find_run, is_link, run_of};
use crate::run::job::{Captured, PlanState};
use crate::site::Linked;
use crate::store::{Logs, Source, Store};

/// Show one run's command, output, plan and verdict
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  planalyze log 3f9a1c07b2d4\n  \
                        planalyze log EXPERIMENT PLANNER DOMAIN/PROBLEM --plan")]
pub struct Args {
    /// A run's id from `planalyze runs`, or its first digits; or an experiment's name or link
    #[arg(value_name = "RUN|EXPERIMENT")]
    run: String,
    /// One of that experiment's planners
    #[arg(requires = "task", conflicts_with = "link")]
    planner: Option<String>,
    /// One of its tasks, as DOMAIN/PROBLEM
    task: Option<String>,
    /// Which of its repeats, if it has several
    #[arg(long, value_name = "N", requires = "task")]
    repeat: Option<u32>,
    /// The run of this completed state, and not the present one
    #[arg(long, value_name = "ID", requires = "task")]
    at: Option<String>,
    /// Print only the file with its best valid plan, or else its last one
    #[arg(long, conflicts_with_all = ["output", "link"])]
    plan: bool,
    /// Print only its stdout, stderr and output files
    #[arg(long, conflicts_with = "link")]
    output: bool,
    /// Read it from the sealed page at this link, and not from a lab
    #[arg(long, conflicts_with = "trials")]
    link: Option<String>,
    #[command(flatten)]
    which: Which,
}

pub fn run(context: &Context, args: Args) -> Result {
    if let Some(link) = &args.link {
        let linked = Linked::open(link)?;
        return from_link(&linked, by_id(&linked.results, &args.run)?);
    }
    if let Some((planner, task)) = args.planner.as_deref().zip(args.task.as_deref()) {
        if is_link(&args.run) {
            if args.plan || args.output || args.at.is_some() {
                return Err(Diagnostic::new(
                    "a link shows one state, with shortened logs and plans",
                )
                .fix("leave out --plan, --output and --at, or give the experiment's name"));
            }
            let linked = Linked::open(&args.run)?;
            return from_link(&linked, run_of(&linked.results, planner, task, args.repeat)?);
        }
        let (_, results) = context.results(&args.run, args.at.as_deref(), None, args.which)?;
        let run = run_of(&results, planner, task, args.repeat)?;
        return show(&context.store()?, &results, run, &args);
    }
    let (lab, store) = context.open(Scope::Experiments(&[]))?;
    let find = |lab| find_run(&Reader::new(lab, &store)?, &args.run, args.which.source());
    let results = match find(&lab) {
        // A comparison may have had tasks that no experiment has.
        Err(SearchError::Judge(JudgeError::NoTask(_))) => find(&context.lab(Scope::Everything)?)?,
        results => results?,
    };
    for run in &results.runs {
        show(&store, &results, run, &args)?;
    }
    Ok(Ending::Success)
}

fn show(store: &Store, results: &Results, run: &Run, args: &Args) -> Result {
    let logs = store.logs(&run.attempt, &run.provenance)?;
    let text = if args.plan {
        plan(run, &logs)?
    } else if args.output {
        output(run, &logs)?
    } else {
        facts(results, run)? + &files(run, &logs)?
    };
    emit(&printable(&text))?;
    Ok(Ending::Success)
}

/// The file with the best plan of those that count. With none, it is the last that came in time.
fn plan(run: &Run, logs: &Logs) -> Result<String> {
    let Judgement { outcome, cost, .. } = run.judgement;
    let files = run.attempt.plans.iter().zip(&logs.plans);
    let files = Vec::from_iter(files.filter(|(file, _)| file.state != PlanState::Late));
    let best = run.judgement.valid_plans().into_iter().find(|plan| Some(plan.cost) == cost);
    let found = best.map_or(files.last(), |plan| files.get(plan.file));
    let Some((file, content)) = found.filter(|(file, _)| file.state != PlanState::TooLarge) else {
        let id = run.cell.run.short();
        return Err(Diagnostic::new(format!("no plan is stored for this run, which is {outcome}"))
            .fix(format!("see `planalyze log {id}`")));
    };
    if outcome != Outcome::Solved {
        note!("This is no accepted plan: the run is {outcome}.");
    }
    let content = if run.attempt.measurement.is_cut() { file.in_time(content) } else { content };
    Ok(String::from_utf8_lossy(content).into_owned())
}

/// Its texts, one after the other.
fn output(run: &Run, logs: &Logs) -> Result<String> {
    if run.is_imported() {
        return Err(Diagnostic::new("an imported run has no log here"));
    }
    if run.attempt.measurement.is_cut() {
        note!("This run is cut from a longer one, and any log goes on after the cut.");
    }
    let mut out = String::new();
    for text in logs.texts() {
        out += &String::from_utf8_lossy(&text.head);
        if text.omitted > 0 {
            write!(out, "\n[... {} omitted ...]\n", size(text.omitted))?;
            out += &String::from_utf8_lossy(&text.tail);
        }
        if !out.is_empty() && !out.ends_with('\n') {
            out.push('\n');
        }
    }
    Ok(out)
}

fn by_id<'r>(results: &'r Results, wanted: &str) -> Result<&'r Run> {
    let mut fitting =
        results.runs.iter().filter(|run| run.cell.run.to_string().starts_with(wanted));
    let run = fitting.next().ok_or_else(|| SearchError::NoRun(wanted.to_owned()))?;
    if fitting.any(|other| other.cell.run != run.cell.run) {
        return Err(SearchError::SeveralRuns(wanted.to_owned()).into());
    }
    Ok(run)
}

fn from_link(linked: &Linked, run: &Run) -> Result {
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
    if let Some(time) = run.provenance.adopted {
        line(
            "adopted",
            format!("executed as a trial, and published at {time:.0} for that commit"),
        )?;
    }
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
