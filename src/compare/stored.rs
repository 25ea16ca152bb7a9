//! What the runs so far, under any limit, say of each planner on each task.

use planalyze_stopping::Outcome as Ending;

use super::ladder::{limit, rungs};
use crate::execute::Machine;
use crate::judge::{JudgeError, Metric, Run};
use crate::lab::{DRAFT, Experiment, Outcome};
use crate::results::{Reader, Results};
use crate::run::job::Limit;
use crate::run::schedule::{Cell, Layout};
use crate::store::{Slot, Source, Table};

/// Of one planner on one task.
#[derive(Clone, Default)]
pub struct Knowledge {
    /// The run that shows whether it solves the task within the full limit.
    pub run: Option<Run>,
    /// Whether that run has a place in the full limit's table, as an anytime planner's probe has not.
    pub is_whole: bool,
    /// The longest probe, in seconds, that it has not finished.
    pub outlasted: f64,
}

pub struct Known {
    /// Of the full limit.
    pub layout: Layout,
    pub metrics: Vec<Metric>,
    /// For each planner, whether a probe can stand for a run under the full limit.
    pub may_shorten: [bool; 2],
    /// By task, then planner.
    pub tasks: Vec<[Knowledge; 2]>,
}

fn ran_out_of_time(run: &Run) -> bool {
    matches!(run.attempt.measurement.stopped, Some(Limit::Cpu | Limit::Wall | Limit::Time))
}

/// In the stopping rule's terms.
pub fn ending(run: &Run) -> Ending {
    match run.judgement.solved_at {
        Some(seconds) => Ending::Solved(seconds),
        None if run.judgement.outcome == Outcome::Timeout && ran_out_of_time(run) => {
            Ending::Timeout
        }
        None => Ending::Failed(run.attempt.measurement.cpu_time),
    }
}

impl Known {
    pub fn limit(&self) -> f64 {
        self.layout.limits.time().as_secs_f64()
    }

    /// Takes a run that had a limit of so many `seconds`.
    pub fn add(&mut self, mut run: Run, seconds: f64) {
        let is_probe = seconds < self.limit();
        let known = &mut self.tasks[run.cell.task][run.cell.planner];
        if is_probe && ending(&run) == Ending::Timeout {
            known.outlasted = known.outlasted.max(seconds);
        } else if !is_probe || known.run.is_none() {
            known.is_whole = !(is_probe && ran_out_of_time(&run));
            // With more time it might have found a better plan.
            run.judgement.cost = run.judgement.cost.filter(|_| known.is_whole);
            known.run = Some(run);
        }
    }

    /// It grows with every run that tells something new.
    pub fn extent(&self) -> ([bool; 2], f64) {
        let own = |it: &Knowledge| match it.run {
            Some(_) => self.limit() * f64::from(1 + u8::from(it.is_whole)),
            None => it.outlasted,
        };
        (self.may_shorten.map(|may| !may), self.tasks.iter().flatten().map(own).sum())
    }
}

/// The trials of `experiment`, with the published runs that are fit to stand beside them: readable,
/// from this CPU model or this cluster, and not from another image than the rest of their column.
fn table(reader: &Reader<'_>, experiment: &Experiment) -> Result<Table, JudgeError> {
    let mut table = reader.table(experiment, Source::Trials)?;
    let published = reader.table(experiment, Source::Published)?;
    let here = (!experiment.machine.engine.traits().queues).then(|| Machine::here().cpu_model);
    let fits = |slot: &Slot| {
        let cpu = slot.counted.as_ref().map(|stored| stored.provenance.cpu());
        cpu.is_some_and(|cpu| here.is_none() || cpu == here.as_deref())
    };
    let tasks = experiment.tasks.len();
    let columns = table.slots.chunks_mut(tasks).zip(published.slots.chunks(tasks));
    for ((own, others), planner) in columns.zip(&experiment.planners) {
        let is_whole = others.iter().all(fits);
        for (own, other) in own.iter_mut().zip(others) {
            let fills_gap = own.attempt.is_none() && !planner.program.needs_container();
            if is_whole || fills_gap && fits(other) {
                *own = other.clone();
            }
        }
    }
    Ok(table)
}

/// The results under the full limit, and what they and the probes show.
pub fn read(reader: &Reader<'_>) -> Result<(Results, Known), JudgeError> {
    let full = &reader.lab.experiments[DRAFT];
    let table = table(reader, full)?;
    let may_shorten =
        [0, 1].map(|it| !full.planners[it].knows_time_limit() && !table.erratic.contains(&it));
    let results = reader.judge(table, Source::Trials, None)?;
    let (layout, metrics) = (results.layout.clone(), results.metrics.clone());
    let mut known =
        Known { layout, metrics, may_shorten, tasks: vec![Default::default(); full.tasks.len()] };
    results.runs.iter().for_each(|run| known.add(run.clone(), limit(full)));
    for probe in rungs(reader.lab).into_iter().rev().skip(1) {
        let mut table = reader.table(probe, Source::Trials)?;
        table.slots.retain(|Slot { cell, .. }| {
            known.tasks[cell.task][cell.planner].run.is_none() && may_shorten[cell.planner]
        });
        let runs = reader.judge(table, Source::Trials, None)?.runs;
        for run in runs {
            let Cell { task, planner, .. } = run.cell;
            known.add(run, limit(probe));
            known.tasks[task][planner].is_whole = false;
        }
    }
    Ok((results, known))
}
