//! One run that is judged and shown, but not stored.

use std::ops::ControlFlow;
use std::sync::Arc;

use planalyze_pddl::Domain;

use super::Observer;
use crate::execute::Job;
use crate::execute::local::{self, Event};
use crate::judge::{Checked, JudgeError, Metric, Patterns, Reading, Results, Run, judge};
use crate::lab::{Entrant, Lab, Limits, Machine, Task, TaskKind};
use crate::schedule::{Column, Layout, Row};
use crate::store::{Entry, Logs, Provenance, Source};

/// A table of one cell, with what the planner printed and what the patterns made of it.
pub struct Tried {
    pub results: Results,
    pub logs: Logs,
    pub reading: Reading,
}

#[derive(Debug, thiserror::Error)]
pub enum TryError {
    #[error("{0}")]
    NotRun(String),
    #[error(transparent)]
    Judge(#[from] JudgeError),
}

fn parse(
    task: &Task,
) -> Result<Result<planalyze_pddl::Task, planalyze_pddl::Diagnostics>, JudgeError> {
    let (domain, problem) = (task.files[0].read()?, task.files[1].read()?);
    Ok(Domain::parse(&domain).and_then(|domain| planalyze_pddl::Task::parse(&domain, &problem)))
}

/// The smallest of the lab's tasks that suits `entrant`: a file task if it gives an answer, a FOND
/// task if it supports those, and otherwise a PDDL task with nothing that it does not support.
pub fn smallest_task<'l>(
    lab: &'l Lab,
    domain: Option<&str>,
    entrant: &Entrant,
) -> Option<&'l Arc<Task>> {
    use planalyze_pddl::Feature::NonDeterministic;
    let domains = lab.domains.values().filter(|each| domain.is_none_or(|name| each.name == name));
    let mut tasks: Vec<&Arc<Task>> = domains.flat_map(|domain| &domain.tasks).collect();
    let size = |task: &Task| {
        task.files
            .iter()
            .filter_map(|file| file.path.metadata().ok())
            .map(|file| file.len())
            .sum::<u64>()
    };
    tasks.sort_by_cached_key(|task| size(task));
    let gives_answer =
        entrant.rules.metrics.iter().any(|rule| rule.name == crate::lab::ANSWER_METRIC);
    let is_fond = entrant.rules.policy_format.is_some()
        || entrant.supports.is_some_and(|all| all.contains(NonDeterministic));
    let suits = |task: &Task| match task.kind {
        TaskKind::Files { .. } => gives_answer,
        TaskKind::Pddl => {
            !gives_answer
                && parse(task).ok().and_then(Result::ok).is_some_and(|task| {
                    task.features.contains(NonDeterministic) == is_fond
                        && entrant
                            .supports
                            .is_none_or(|all| task.features.difference(all).is_empty())
                })
        }
    };
    tasks.iter().find(|task| suits(task)).or(tasks.first()).copied()
}

/// Runs `entrant` on `task` here, in the runtime of `machine`. The caller decides whether a host planner may run.
pub fn try_once(
    entrant: &Entrant,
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
        planners: vec![Column::of(entrant, limits, "default", 1)],
        tasks: vec![Row::of(task)],
    };
    let cell = layout.cells().next().expect("the layout has one cell");
    let mut ended = Err("it was interrupted".to_owned());
    local::run(
        &[Job::new(cell.run, entrant, task, limits, 1)],
        &local::Options { cpu: None, ..local::Options::of(machine) },
        &mut |event| {
            match event {
                Event::Note(text) => observer.note(&text),
                Event::Finished(_, execution) => ended = Ok(execution),
                Event::Failed { reason, .. } => ended = Err(reason),
                _ => {}
            }
            ControlFlow::Continue(())
        },
    );
    let execution = *ended.map_err(TryError::NotRun)?;

    let (provenance, attempt, logs) =
        Entry::parts(&Provenance::now(None), &layout.planners[0].series, cell.run, 0, execution);
    let rules = &entrant.rules;
    let reading = Patterns::new(rules).map_err(JudgeError::from)?.read(&attempt.measurement, &logs);
    let checked = match task.kind {
        TaskKind::Pddl => {
            Checked::new(parse(task)?.as_ref(), &attempt.plans, &logs.plans, rules.policy_format)
        }
        TaskKind::Files { .. } => Checked::default(),
    };
    let metrics = Metric::all(&layout);
    let judgement = judge(&attempt, &layout.tasks[0].check, rules, &reading, &checked, &metrics);
    let runs =
        vec![Run { cell, attempt, provenance: Arc::new(provenance), attempts: 1, judgement }];
    Ok(Tried {
        results: Results { layout, source: Source::Trials, citation: None, metrics, runs },
        logs,
        reading,
    })
}
