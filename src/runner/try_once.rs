//! One run that is judged and shown, but not stored.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::progress::Observer;
use crate::base::diagnostic::Diagnostic;
use crate::execute::local::{self, LocalEvent};
use crate::judge::{JudgeError, Metric, Reading, Run, judge_one};
use crate::lab::{Limits, Machine, Planner};
use crate::results::Results;
use crate::run::job::Job;
use crate::run::schedule::{Column, Layout, Row};
use crate::store::{Entry, Logs, Provenance, Source};
use crate::task::Task;

/// A table of one cell, with what the planner printed and what the patterns made of it.
pub struct Tried {
    pub results: Results,
    pub logs: Logs,
    pub reading: Reading,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum TryError {
    #[error("{}", .0.text())]
    NotRun(Diagnostic),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Judge(#[from] JudgeError),
}

impl crate::base::diagnostic::Cause for TryError {}

/// Runs `planner` on `task` here, in the runtime of `machine`. The caller decides whether a host planner may run.
pub fn try_once(
    planner: &Planner,
    task: &Arc<Task>,
    limits: Limits,
    machine: &Machine,
    observer: &mut dyn Observer,
) -> Result<Tried, TryError> {
    let layout = Layout {
        experiment: "try".to_owned(),
        description: String::new(),
        authors: Vec::new(),
        limits,
        machine: "default".to_owned(),
        repeats: 1,
        planners: vec![Column::of(planner, limits, "default", 1)],
        tasks: vec![Row::of(task)],
        imported: Vec::new(),
        scheme: Default::default(),
    };
    let cell = layout.cells().next().expect("the layout has one cell");
    let mut ended = Err("it was interrupted".into());
    local::run(
        &[Job::new(cell.run, planner, Arc::new(planner.rules.clone()), task, limits, 1)],
        &local::LocalOptions { cpu: None, ..local::LocalOptions::of(machine) },
        &mut |event| {
            match event {
                LocalEvent::Note(text) | LocalEvent::Disturbed(_, text) => observer.note(text),
                LocalEvent::Finished(_, execution) => ended = Ok(execution),
                LocalEvent::Failed { reason, .. } => ended = Err(reason),
                _ => {}
            }
            ControlFlow::Continue(())
        },
    );
    let execution = *ended.map_err(TryError::NotRun)?;

    let (provenance, attempt, logs) =
        Entry::parts(&Provenance::now(None), &layout.planners[0].series, cell.run, 0, execution);
    let metrics = Metric::all(&layout);
    let (reading, judgement) = judge_one(task, &planner.rules, &attempt, &logs, &metrics)?;
    let runs = vec![Run {
        cell,
        attempt: attempt.into(),
        provenance: Arc::new(provenance),
        attempts: 1,
        judgement,
    }];
    Ok(Tried { results: Results::new(layout, Source::Trials, metrics, runs), logs, reading })
}
