//! Runs that come from somewhere else than the store, and how they join an experiment's own.
//!
//! A source implements [`ForeignRuns`] for one planner. [`join`] gives that planner its column, its
//! metrics their places, and each task that it lacks a run that says so. Nothing here is stored.

mod lab_file;

use std::sync::Arc;

pub(super) use lab_file::LabFile;

use super::judged::Results;
use crate::base::id::IdBuilder;
use crate::judge::{Judgement, Metric, Run, Value};
use crate::lab::imported::ImportedPlanner;
use crate::lab::{Limits, Outcome};
use crate::run::job::{Exit, Measurement};
use crate::run::schedule::{Column, Row, Series};
use crate::store::{Attempt, Provenance};

/// One planner's runs, judged by someone else.
pub trait ForeignRuns {
    fn metrics(&self) -> Vec<Metric>;

    /// Its run on the task of that name, if it has one.
    fn run(&self, task: &Row) -> Option<ForeignRun>;
}

pub struct ForeignRun {
    pub outcome: Outcome,
    pub reason: Option<String>,
    pub cost: Option<f64>,
    /// Seconds to a solution. A solved run may lack them.
    pub time: Option<f64>,
    /// The time limit that it had, if that is known.
    pub time_limit_ms: Option<u64>,
    /// By place in [`ForeignRuns::metrics`].
    pub values: Vec<(usize, Value)>,
}

const NOT_RUN: ForeignRun = ForeignRun {
    outcome: Outcome::NotRun,
    reason: None,
    cost: None,
    time: None,
    time_limit_ms: None,
    values: vec![],
};

impl ForeignRun {
    /// As it would have ended under `limits`. Under its own limit it stands even with a longer
    /// time, which may be wall time where the limit was on CPU time.
    fn under(self, limits: Limits) -> ForeignRun {
        let had_longer = self.time_limit_ms.is_none_or(|own| own > limits.time_ms);
        let has_answer = matches!(self.outcome, Outcome::Solved | Outcome::Unsolvable);
        match self.time {
            Some(time) if has_answer && had_longer && time > limits.time().as_secs_f64() => {
                let reason = Some(format!("{} after {time} s", self.outcome));
                ForeignRun { outcome: Outcome::Timeout, reason, ..NOT_RUN }
            }
            _ => self,
        }
    }
}

fn column(planner: &ImportedPlanner, limits: Limits) -> Column {
    let recipe = IdBuilder::new("imported").id(planner.file).text(&planner.algorithm).finish();
    let (command, plan, output, machine) = Default::default();
    Column {
        revision: None,
        name: planner.name.clone(),
        description: planner.description.clone(),
        // No entry's name has a slash.
        planner: format!("{}/{}", planner.import, planner.algorithm),
        version: String::new(),
        config: None,
        optimal: planner.optimal,
        series: Series { recipe, command, plan, output, limits, machine, epoch: 0 },
        rules: Default::default(),
        repeats: None,
    }
}

/// The place of `metric` in `all`. One whose namesake there is of another kind is renamed.
fn place(all: &mut Vec<Metric>, metric: Metric) -> usize {
    match all.iter().position(|own| own.name == metric.name) {
        Some(at) if all[at].kind == metric.kind => at,
        Some(_) => place(all, Metric { name: format!("imported.{}", metric.name), ..metric }),
        None => {
            all.push(metric);
            all.len() - 1
        }
    }
}

/// Adds the imported planners of `results`' layout, each from its place in `sources`.
pub(super) fn join(mut results: Results, sources: &[impl ForeignRuns]) -> Results {
    let Results { layout, metrics, runs, drift, .. } = &mut results;
    let mut moved = Vec::from_iter(0..layout.planners.len());
    let mut added = Vec::new();
    for (planner, source) in layout.imported.iter().zip(sources) {
        let at = planner.place.min(layout.planners.len());
        layout.planners.insert(at, column(planner, layout.limits));
        moved.iter_mut().filter(|own| **own >= at).for_each(|own| *own += 1);
        added.push((at, Vec::from_iter(source.metrics().into_iter().map(|it| place(metrics, it)))));
    }
    let cells = drift.runs.iter_mut().map(|run| &mut run.cell).chain(&mut drift.retracted);
    cells.for_each(|cell| cell.planner = moved[cell.planner]);
    let mut maximized = vec![false; layout.tasks.len()];
    for run in runs.iter_mut() {
        run.cell.planner = moved[run.cell.planner];
        run.judgement.metrics.resize(metrics.len(), None);
        maximized[run.cell.task] |= run.judgement.maximize;
    }

    runs.reserve(sources.len() * layout.tasks.len());
    for ((planner, source), (at, places)) in layout.imported.iter().zip(sources).zip(added) {
        let cpu = planner.cpu.clone().unwrap_or_else(|| format!("unknown ({})", planner.import));
        let provenance = Arc::new(Provenance { imported: Some(cpu), ..Default::default() });
        // Scores take this for the time of a solved run that has none.
        let measurement = Measurement {
            started: Default::default(),
            exit: Exit::Code(0),
            stopped: None,
            cpu_time: layout.limits.time().as_secs_f64(),
            wall_time: 0.0,
            peak_memory: 0,
            delay: None,
            any_killed: false,
        };
        runs.extend(layout.cells_of(at).map(|cell| {
            let run = source.run(&layout.tasks[cell.task]).unwrap_or(NOT_RUN).under(layout.limits);
            let mut values = vec![None; metrics.len()];
            run.values.into_iter().for_each(|(at, value)| values[places[at]] = Some(value));
            let is_solved = run.outcome == Outcome::Solved;
            let judgement = Judgement {
                plans: Vec::new(),
                outcome: run.outcome,
                reason: run.reason,
                cost: run.cost.filter(|_| is_solved),
                maximize: maximized[cell.task],
                rests_on: Vec::new(),
                slack: None,
                solved_at: run.time.filter(|_| is_solved),
                metrics: values,
            };
            let measurement = measurement.clone();
            let attempt =
                Attempt { run: cell.run, round: 0, measurement, plans: Vec::new(), borrowed: None };
            let (attempt, provenance) = (attempt.into(), provenance.clone());
            Run { cell, attempt, provenance, attempts: 1, judgement }
        }));
    }
    runs.sort_by_key(|run| run.cell.planner);
    results
}
