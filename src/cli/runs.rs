use super::context::Which;
use super::output::{emit, table};
use super::{Context, Ending, Result};
use crate::analysis::imported;
use crate::base::text::{count, size};
use crate::export::{self, TRIALS};
use crate::judge::Run;
use crate::lab::{Outcome, Time};
use crate::note;
use crate::results::Results;
use crate::store::Source;

/// Show one row for each run of an experiment
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze runs quickstart --format csv")]
pub struct Args {
    /// Its name, or the link to its sealed page
    experiment: String,
    #[command(flatten)]
    which: Which,
    /// Only the runs with this outcome
    #[arg(long, value_name = "OUTCOME", value_delimiter = ',')]
    outcome: Vec<Outcome>,
    /// The runs of this completed state, and not the present ones
    #[arg(long, value_name = "ID")]
    at: Option<String>,
    /// As they were after this much CPU time, such as 5m
    #[arg(long, value_name = "TIME")]
    time: Option<Time>,
    /// Only the runs for which this holds, such as "solved and expansions > 1e6"
    #[arg(long = "where", value_name = "EXPRESSION")]
    condition: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: RunsFormat,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum RunsFormat {
    #[default]
    Table,
    Csv,
    Json,
}

pub fn run(context: &Context, args: Args) -> Result {
    let (_, mut results) =
        context.results(&args.experiment, args.at.as_deref(), args.time, args.which)?;
    if !results.is_complete() {
        note!("{} still pending.", count(results.layout.size() - results.runs.len(), "run"));
    }
    if !args.outcome.is_empty() {
        results.runs.retain(|run| args.outcome.contains(&run.judgement.outcome));
    }
    imported::origins(results.layout.imports()).iter().for_each(|origin| note!("{origin}"));
    for run in &results.drift.runs {
        note!(
            "{} is judged differently than when it was published: {}",
            run.cell.run.short(),
            run.change
        );
    }
    if let Some(text) = &args.condition {
        results.keep_runs(text).map_err(|mistake| mistake.in_option("--where", text))?;
    }
    emit(&match args.format {
        RunsFormat::Table => listing(&results),
        RunsFormat::Csv => export::runs::csv(&results),
        RunsFormat::Json => export::runs::json(&results),
    })?;
    Ok(Ending::Success)
}

fn listing(results: &Results) -> String {
    let row = |run: &Run| {
        let (task, measured) = (&results.layout.tasks[run.cell.task], run.measured());
        let repeat = if results.layout.repeats_of(run.cell.planner) > 1 {
            format!(" #{}", run.cell.repeat)
        } else {
            String::new()
        };
        let retried =
            if run.attempts > 1 { format!(" (attempt {})", run.attempts) } else { String::new() };
        let cut = if run.attempt.measurement.is_cut() { " (cut)" } else { "" };
        [
            run.cell.run.short(),
            results.layout.planners[run.cell.planner].name.clone(),
            format!("{}/{}{repeat}", task.domain, task.problem),
            format!("{}{retried}{cut}", run.judgement.outcome),
            measured.map_or("imported".into(), |it| {
                it.known_cpu_time().map(|time| format!("{time:.3} s")).unwrap_or_default()
            }),
            measured.and_then(|it| it.known_peak_memory()).map(size).unwrap_or_default(),
            export::csv::number(run.judgement.cost),
        ]
    };
    let rows = table(
        ["id", "planner", "task", "outcome", "CPU time", "memory", "cost"],
        results.runs.iter().map(row),
    );
    if results.source == Source::Trials { format!("{TRIALS}\n\n{rows}") } else { rows }
}
