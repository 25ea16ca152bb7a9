use serde::Serialize;

use super::context::Which;
use super::output::{TableOrJson, emit, emit_json, table};
use super::{Context, Ending, Result};
use crate::base::text::count;
use crate::lab::{Experiment, Scope};
use crate::results::{Progress, Reader, Status};
use crate::run::schedule::Layout;
use crate::store::Source;

/// Show each experiment's state: scheduled, pending, partial, held, waiting or done
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze status --published")]
pub struct Args {
    /// By default, all of them
    #[arg(value_name = "EXPERIMENT")]
    experiments: Vec<String>,
    #[command(flatten)]
    which: Which,
    #[arg(long, value_enum, default_value_t)]
    format: TableOrJson,
}

#[derive(Serialize)]
struct Line<'a> {
    experiment: &'a str,
    #[serde(flatten)]
    progress: Progress,
    /// Its runs that wait in this clone to be pushed.
    waiting: usize,
    note: String,
}

/// What is on a cluster for `experiment`. Its queue is asked only where its jobs were submitted.
fn on_cluster(
    reader: &Reader<'_>,
    experiment: &Experiment,
    source: Source,
) -> Result<Option<String>> {
    let machine = &experiment.machine;
    if !machine.engine.traits().queues {
        return Ok(None);
    }
    let mut open = reader.snapshot(source).open_submissions(&machine.name)?;
    open.retain(|submission| submission.experiment == experiment.name);
    if open.is_empty() {
        return Ok(None);
    }
    let jobs = super::executing::jobs(machine, &open).map(|jobs| format!(": {jobs}"));
    let what = if source == Source::Trials { "trials submitted" } else { "submitted" };
    Ok(Some(format!("{what} to {}{}", machine.name, jobs.unwrap_or_default())))
}

pub fn run(context: &Context, args: Args) -> Result {
    let (lab, store) = context.open(Scope::Experiments(&args.experiments))?;
    let reader = Reader::new(&lab, &store)?;
    let mut lines = Vec::new();
    for experiment in lab.experiments.values() {
        let mut progress = Progress::of(&reader, experiment, args.which.source())?;
        let waiting = match progress.source {
            Source::Published => store.waiting(&Layout::of(experiment))?,
            Source::Trials => None,
        };
        if waiting.is_some() && progress.status == Status::Done {
            progress.status = Status::Waiting;
        }
        let start = experiment.start_after.filter(|_| progress.status == Status::Scheduled);
        let submitted = |source| match args.which.source() {
            Some(only) if only != source => Ok(None),
            _ => on_cluster(&reader, experiment, source),
        };
        let imported = experiment.imported.planners.len();
        let notes = [
            (progress.source == Source::Trials).then(|| "trials, not published".to_owned()),
            waiting.map(|runs| {
                let what = if runs > 0 { count(runs, "run") } else { "its completed state".into() };
                format!("{what} not pushed yet; `run --publish` tries again")
            }),
            start.map(|start| format!("starts after {start}")),
            progress.held.clone(),
            submitted(Source::Published)?,
            submitted(Source::Trials)?,
            (imported > 0).then(|| count(imported, "imported planner")),
            experiment.frozen.then(|| "frozen".to_owned()),
        ];
        let note = notes
            .into_iter()
            .flatten()
            .chain(progress.changed.clone())
            .collect::<Vec<_>>()
            .join("; ");
        lines.push(Line {
            experiment: &experiment.name,
            progress,
            waiting: waiting.unwrap_or(0),
            note,
        });
    }
    match args.format {
        TableOrJson::Json => emit_json(&lines)?,
        TableOrJson::Table => emit(&table(
            ["experiment", "state", "runs", ""],
            lines.into_iter().map(|Line { experiment, progress, note, .. }| {
                [
                    experiment.to_owned(),
                    progress.status.to_string(),
                    format!("{}/{}", progress.done, progress.total),
                    note,
                ]
            }),
        ))?,
    }
    Ok(Ending::Success)
}
