//! The stopping rule, kept from one command to the next.
//!
//! Its evidence is which runs it drew by lot, and the store does not show that. So the calls are
//! kept in the cache and made again. Without them the rule starts anew, which may cost further runs.

use planalyze_stopping::{
    Comparison, Outcome as Ending, Planner, Run, Settings, Standing, Task, default_margin,
};
use serde::{Deserialize, Serialize};

use super::stored::{Known, ending};
use crate::base::cache::Cache;
use crate::base::id::{Id, IdBuilder};
use crate::lab::Experiment;

/// A run: indices into the experiment's planners and tasks, and a limit in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Wish {
    pub planner: usize,
    pub task: usize,
    pub limit: f64,
}

/// In the rule's own numbering.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Call {
    NextRun,
    NextRound,
    /// With whether it solved the task, and after how many seconds. None is a timeout.
    Record {
        side: usize,
        task: usize,
        limit: f64,
        end: Option<(bool, f64)>,
    },
}

pub struct Rule {
    comparison: Comparison,
    calls: Vec<Call>,
    /// By task and side, the longest limit that a call has recorded.
    told: Vec<[f64; 2]>,
    /// What it has asked for and not heard of.
    awaited: Vec<Run>,
    /// The experiment's planners that are its A and B. Naming them the other way round changes nothing.
    planners: [usize; 2],
    /// The experiment's tasks that are no copies.
    tasks: Vec<usize>,
    key: Id,
    pub margin: usize,
}

impl Rule {
    /// Goes on from the kept calls if the store still bears them out, and takes all else that it knows.
    pub fn resume(full: &Experiment, known: &Known, margin: Option<usize>, cache: &Cache) -> Rule {
        let mut rule = Rule::new(full, known, margin);
        let calls: Vec<Call> = cache.load(rule.key).unwrap_or_default();
        if calls.iter().all(|call| rule.still_holds(call, known)) {
            calls.into_iter().for_each(|call| drop(rule.call(call)));
        }
        for task in rule.tasks.clone() {
            rule.planners.into_iter().for_each(|planner| rule.learn(known, planner, task));
        }
        rule
    }

    fn new(full: &Experiment, known: &Known, margin: Option<usize>) -> Rule {
        let (layout, mut planners) = (&known.layout, [0, 1]);
        let series = |planner: &usize| layout.planners[*planner].series.id();
        planners.sort_by_key(series);
        let originals = layout.originals().into_iter().enumerate();
        let tasks = Vec::from_iter(originals.filter(|(task, first)| task == first).map(|it| it.0));
        let margin = margin.unwrap_or(default_margin(tasks.len()));

        let mut domains = indexmap::IndexSet::new();
        let describe = |&place: &usize| {
            let task = &full.tasks[place];
            Task { domain: domains.insert_full(&task.domain).0, place, size: Some(task.size()) }
        };
        let described = Vec::from_iter(tasks.iter().map(describe));
        let ids =
            planners.iter().map(series).chain(tasks.iter().map(|&it| layout.tasks[it].digest));
        let key = ids
            .fold(IdBuilder::new("comparison"), IdBuilder::id)
            .number(margin as u64)
            .number(
                planners.iter().fold(0, |bits, &it| 2 * bits + u64::from(known.may_shorten[it])),
            )
            .finish();
        let settings = Settings {
            limit: known.limit(),
            margin,
            may_shorten: planners.map(|planner| known.may_shorten[planner]),
            seed: u64::from_str_radix(&key.short(), 16).unwrap_or_default(),
        };
        let comparison = Comparison::new(&described, settings).expect("a time limit is positive");
        let (calls, told, awaited) = (Vec::new(), vec![[0.0; 2]; tasks.len()], Vec::new());
        Rule { comparison, calls, told, awaited, planners, tasks, key, margin }
    }

    fn still_holds(&self, call: &Call, known: &Known) -> bool {
        let Call::Record { side, task, limit, end } = *call else { return true };
        let now = &known.tasks[self.tasks[task]][self.planners[side]];
        match &now.run {
            None => end.is_none() && limit <= now.outlasted,
            Some(_) if end.is_none() && limit < known.limit() => true,
            Some(run) => run.judgement.solved_at.is_some() == end.is_some_and(|(solved, _)| solved),
        }
    }

    fn call(&mut self, call: Call) -> Vec<Run> {
        self.calls.push(call);
        let runs = match call {
            Call::NextRun => Vec::from_iter(self.comparison.next_run()),
            Call::NextRound => self.comparison.next_round(),
            Call::Record { side, task, limit, end } => {
                let run = Run { planner: Planner::BOTH[side], task, limit };
                let outcome = match end {
                    Some((true, seconds)) => Ending::Solved(seconds),
                    Some((false, seconds)) => Ending::Failed(seconds),
                    None => Ending::Timeout,
                };
                self.told[task][side] = limit;
                // One that it refuses counts as not done.
                let _ = self.comparison.record(run, outcome);
                self.awaited.retain(|it| {
                    (it.planner, it.task) != (run.planner, task)
                        || end.is_none() && it.limit > limit
                });
                Vec::new()
            }
        };
        self.awaited.extend(&runs);
        runs
    }

    /// Takes what is `known` of one planner on one task.
    pub fn learn(&mut self, known: &Known, planner: usize, task: usize) {
        let (now, side) = (&known.tasks[task][planner], usize::from(planner != self.planners[0]));
        let Ok(task) = self.tasks.binary_search(&task) else { return };
        let (limit, end) = match now.run.as_ref().map(ending) {
            Some(Ending::Solved(seconds)) => (known.limit(), Some((true, seconds))),
            Some(Ending::Failed(seconds)) => (known.limit(), Some((false, seconds))),
            Some(Ending::Timeout) => (known.limit(), None),
            None => (now.outlasted, None),
        };
        if limit > self.told[task][side] {
            self.call(Call::Record { side, task, limit, end });
        }
    }

    fn wishes(&self, runs: &[Run]) -> Vec<Wish> {
        let wish = |run: &Run| Wish {
            planner: self.planners[run.planner as usize],
            task: self.tasks[run.task],
            limit: run.limit,
        };
        runs.iter().map(wish).collect()
    }

    pub fn awaited(&self) -> Vec<Wish> {
        self.wishes(&self.awaited)
    }

    /// One further run, or a whole `round`.
    pub fn next(&mut self, round: bool) -> Vec<Wish> {
        let runs = self.call(if round { Call::NextRound } else { Call::NextRun });
        self.wishes(&runs)
    }

    pub fn tasks(&self) -> &[usize] {
        &self.tasks
    }

    pub fn standing(&self) -> Standing {
        self.comparison.standing()
    }

    /// The experiment's planner that the rule calls so.
    pub fn planner(&self, side: Planner) -> usize {
        self.planners[side as usize]
    }

    /// The bounds of the second planner's coverage less the first's.
    pub fn difference(&self) -> [i64; 2] {
        let (low, high) = self.standing().difference.into_inner();
        if self.planners[0] == 1 { [low, high] } else { [-high, -low] }
    }

    pub fn save(&self, cache: &Cache) {
        cache.save(self.key, &self.calls);
    }
}
