//! How many runs a change asks for, and how long they could take.

use std::collections::{BTreeSet, HashSet};

use jiff::Timestamp;

use crate::base::id::Id;
use crate::judge::JudgeError;
use crate::lab::{Experiment, Kind, Lab, Planner, Share};
use crate::pending::{Conditions, Obstacle, Pending, PendingRun, Request};
use crate::results::{Progress, Reader, Status};
use crate::run::schedule::{Column, Layout, Series, jobs_for, run_id};
use crate::store::{Slot, Source, Store};

#[derive(Default)]
pub struct Cost {
    pub experiments: Vec<Effect>,
    /// A run that two experiments ask for counts once.
    pub new: usize,
    pub reused: usize,
    pub cpu_hours: f64,
    /// The workflow's jobs, and the hours that they need if each takes one run at a time.
    pub jobs: u32,
    pub hours: f64,
    /// The finished experiments that would run again.
    pub again: Vec<String>,
    /// Why something would not start at once.
    pub waits: Vec<String>,
}

pub struct Effect {
    pub name: String,
    pub share: String,
    pub new: usize,
    pub reused: usize,
    pub cpu_hours: f64,
    /// The stored runs that are sealed, and that it would open to everyone.
    pub opened: usize,
}

fn runs(experiment: &Experiment) -> HashSet<Id> {
    Layout::of(experiment).cells().map(|cell| cell.run).collect()
}

/// The sealed runs of `experiment` that are stored under longer limits of the lab `before`. They
/// will be copied however they ended, so counting them tells nothing.
fn copied(
    reader: &Reader<'_>,
    before: &Lab,
    experiment: &Experiment,
) -> Result<HashSet<Id>, JudgeError> {
    let (limits, mut runs) = (experiment.limits, HashSet::new());
    let is_longer = |old: &&Experiment| {
        experiment.share != Share::Public && old.limits != limits && old.limits.outlasts(limits)
    };
    let own = Layout::of(experiment).planners;
    for old in before.experiments.values().filter(is_longer) {
        let layout = Layout::of(old);
        let shorter = |column: &Column| {
            let mut series = own.iter().map(|own| &own.series);
            series.find(|it| it.untimed_id() == column.series.untimed_id()).map(Series::id)
        };
        let series = Vec::from_iter(layout.planners.iter().map(shorter));
        if series.iter().any(Option::is_some) {
            let slots = reader.snapshot(Source::Published).table_of(old)?.slots;
            runs.extend(slots.iter().filter(|slot| slot.is_sealed()).filter_map(
                |Slot { cell, .. }| {
                    Some(run_id(series[cell.planner]?, layout.tasks[cell.task].digest, cell.repeat))
                },
            ));
        }
    }
    Ok(runs)
}

impl Cost {
    pub fn of(
        before: &Lab,
        after: &Lab,
        store: &Store,
        touched: &BTreeSet<(Kind, &str)>,
    ) -> Result<Cost, JudgeError> {
        let reader = Reader::new(after, store)?;
        let (outdated, key_fault) = Default::default();
        let conditions =
            Conditions { now: Timestamp::now(), outdated, key_fault, in_workflow: true };
        let all = Pending::decide(&reader, &Request::publishing(), &conditions)?;
        let followers = all.followers().into_iter();
        let is_covered = |(run, by): &(&PendingRun<'_>, &PendingRun<'_>)| {
            by.series.limits.outlasts(run.series.limits)
        };
        let covered: HashSet<Id> = followers.filter(is_covered).map(|(run, _)| run.id).collect();
        let (mut cost, mut workflow_hours) = (Cost::default(), 0.0);
        let (mut new, mut reused, mut tasks) = (HashSet::new(), HashSet::new(), HashSet::new());
        for decision in &all.decisions {
            let experiment = decision.experiment;
            let name = &experiment.name;
            let (old, asked) = (before.experiments.get(name), runs(experiment));
            // A host planner keeps its runs' names when a file that it only reads is edited.
            let is_edited = |it: &Planner| touched.contains(&(Kind::Planner, &it.entry));
            let is_rebuilt =
                !decision.changes.is_empty() && experiment.planners.iter().any(is_edited);
            if !touched.contains(&(Kind::Experiment, name))
                && !is_rebuilt
                && old.is_some_and(|e| runs(e) == asked)
            {
                continue;
            }
            let copied = copied(&reader, before, experiment)?;
            let pending = &(&decision.missing - &copied);
            if experiment.frozen && pending.is_empty() {
                continue;
            }
            reused.extend(asked.difference(pending).copied());
            let first: HashSet<_> =
                pending.iter().filter(|id| !covered.contains(id) && new.insert(**id)).collect();
            cost.cpu_hours += experiment.cpu_hours(first.len());
            let slots = reader.table(experiment, Source::Published)?.slots;
            let is_opened = |slot: &&Slot| experiment.share == Share::Public && slot.is_sealed();
            cost.experiments.push(Effect {
                opened: slots.iter().filter(is_opened).count(),
                name: name.clone(),
                share: experiment.share.to_string(),
                new: pending.len(),
                reused: asked.len() - pending.len(),
                cpu_hours: experiment.cpu_hours(pending.len()),
            });
            let obstacles = decision.obstacles.iter().filter(|obstacle| match obstacle {
                // The merge itself may be what releases it.
                Obstacle::Held(_) => false,
                Obstacle::Namesake => true,
                _ => !pending.is_empty(),
            });
            let reasons = obstacles
                .map(|it| it.explain(experiment))
                .chain(decision.refusals.first().cloned());
            cost.waits.extend(reasons.map(|why| match why.is_error() {
                true => format!("`{name}` cannot finish: {}.", why.message),
                false => format!("{}.", why.message),
            }));
            if pending.is_empty() {
                continue;
            }
            if let Some(old) = old
                && Progress::of(&reader, old, Some(Source::Published))?.status == Status::Done
            {
                cost.again.push(name.clone());
            }
            let runs = decision.runs.iter().filter(|run| first.contains(&run.id));
            workflow_hours += experiment.cpu_hours(runs.count());
            tasks.extend(decision.runs.iter().map(|run| run.task.digest));
        }
        (cost.new, cost.reused) = (new.len(), reused.len());
        cost.jobs = jobs_for(workflow_hours, tasks.len(), after.ci.jobs);
        cost.hours = workflow_hours / f64::from(cost.jobs);
        Ok(cost)
    }
}
