//! Stores sealed attempts again under other time limits, in place of executing their runs.
//!
//! To anyone without the key, these copies look like executions. So they are stored in step with
//! the runs that are executed: apart, they would show which runs had timed out before.

use std::collections::{HashMap, HashSet};

use crate::base::id::Id;
use crate::pending::PendingRun;

#[derive(Default)]
struct Queue<'a> {
    copies: Vec<&'a PendingRun<'a>>,
    /// The runs that are still to be executed.
    awaited: HashSet<Id>,
}

/// By experiment.
pub struct Carry<'a>(HashMap<&'a str, Queue<'a>>);

impl<'a> Carry<'a> {
    /// Takes those out of `runs` that need no execution.
    pub fn take(runs: &mut Vec<&'a PendingRun<'a>>) -> Carry<'a> {
        let mut queues = HashMap::<_, Queue<'_>>::new();
        for run in runs.extract_if(.., |run| run.stand_in.is_some()) {
            queues.entry(run.experiment.name.as_str()).or_default().copies.push(run);
        }
        for run in runs {
            if let Some(queue) = queues.get_mut(run.experiment.name.as_str()) {
                queue.awaited.insert(run.id);
            }
        }
        Carry(queues)
    }

    /// The copies of the experiments that have nothing to execute.
    pub fn due_at_once(&mut self) -> Vec<&'a PendingRun<'a>> {
        let idle = self.0.values_mut().filter(|queue| queue.awaited.is_empty());
        idle.flat_map(|queue| std::mem::take(&mut queue.copies)).collect()
    }

    /// Those that are not stored yet.
    pub fn waiting(&self) -> impl Iterator<Item = &&'a PendingRun<'a>> {
        self.0.values().flat_map(|queue| &queue.copies)
    }

    /// The copies that go with `run`, which is now stored.
    pub fn due_with(&mut self, run: Id) -> Vec<&'a PendingRun<'a>> {
        let mut queues = self.0.values_mut();
        let Some(queue) = queues.find_map(|it| it.awaited.remove(&run).then_some(it)) else {
            return Vec::new();
        };
        // Rounding at random leaves the ratio of the two kinds the same all along.
        let (copies, runs) = (queue.copies.len(), queue.awaited.len() + 1);
        let dice = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), run) as usize;
        queue.copies.split_off(copies - (copies + dice % runs) / runs)
    }
}
