//! A run that is to be executed.

use std::sync::Arc;

use crate::base::id::Id;
use crate::lab::{Experiment, Lab, Planner, Rules};
use crate::run::job::Job;
use crate::run::schedule::Series;
use crate::store::{Attempt, Entry, Provenance, Record, Stored, Table};
use crate::task::Task;

pub struct PendingRun<'a> {
    pub id: Id,
    pub round: u32,
    pub repeat: u32,
    pub series: Arc<Series>,
    pub experiment: &'a Experiment,
    pub planner: &'a Planner,
    /// See [`Job::rules`].
    rules: Arc<Rules>,
    pub task: &'a Arc<Task>,
    pub sealed: bool,
    /// Whether it has an attempt that counts.
    pub(super) is_retry: bool,
    /// For a sealed run: a sealed attempt under other time limits, of which a copy will do. Nothing
    /// that is visible without the key may depend on this.
    pub stand_in: Option<Box<Stored>>,
}

/// The rules of `planner`, with the metrics that other experiments read off the same command.
fn all_rules(lab: &Lab, planner: &Planner) -> Arc<Rules> {
    let mut rules = planner.rules.clone();
    let others = lab.experiments.values().flat_map(|experiment| &experiment.planners);
    let is_same = |it: &&Planner| {
        it.program.recipe == planner.program.recipe && it.command == planner.command
    };
    for metric in others.filter(is_same).flat_map(|other| &other.rules.metrics) {
        if !rules.metrics.contains(metric) {
            rules.metrics.push(metric.clone());
        }
    }
    Arc::new(rules)
}

impl<'a> PendingRun<'a> {
    /// One for each slot of `table`. All planners meet a task before any meets the next, so that a
    /// partial table is fair and a slow hour hits all alike.
    pub(super) fn all(
        lab: &Lab,
        experiment: &'a Experiment,
        Table { layout, mut slots, .. }: Table,
        sealed: bool,
    ) -> Vec<PendingRun<'a>> {
        let series = Vec::from_iter(layout.planners.into_iter().map(|it| Arc::new(it.series)));
        let rules = Vec::from_iter(experiment.planners.iter().map(|it| all_rules(lab, it)));
        slots.sort_by_key(|slot| (slot.cell.repeat, slot.cell.task, slot.cell.planner));
        let runs = slots.into_iter().map(|slot| PendingRun {
            id: slot.cell.run,
            round: slot.next_round,
            repeat: slot.cell.repeat,
            series: series[slot.cell.planner].clone(),
            experiment,
            planner: &experiment.planners[slot.cell.planner],
            rules: rules[slot.cell.planner].clone(),
            task: &experiment.tasks[slot.cell.task],
            sealed,
            is_retry: slot.attempt.is_some(),
            stand_in: None,
        });
        runs.collect()
    }

    /// What is stored for it in place of an execution, if anything can be.
    pub fn copy(&self) -> Option<Entry> {
        let Stored { attempt, provenance, .. } = self.stand_in.as_deref()?;
        let series = Some((*self.series).clone());
        let attempt = Attempt { run: self.id, round: self.round, ..Attempt::clone(attempt) };
        Some(Entry::new(Provenance { series, ..(**provenance).clone() }, Record::Attempt(attempt)))
    }

    pub fn job(&self) -> Job {
        let limits = self.experiment.limits;
        Job::new(self.id, self.planner, self.rules.clone(), self.task, limits, self.repeat)
    }
}
