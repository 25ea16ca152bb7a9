//! Greedy best-first search with deferred evaluation: a step waits under its parent's estimate.
//! Steps that the heuristic prefers also join a second queue, which progress gives extra turns.

use std::collections::{BTreeMap, VecDeque};

use super::{Registry, Space, StateId, Step};
use crate::heuristic::Estimator;

/// Extra turns for the preferred queue after each new best estimate.
const BOOST: i64 = 1000;

/// Lowest estimate first, then first in, first out.
#[derive(Default)]
struct Queue(BTreeMap<u64, VecDeque<Step>>);

impl Queue {
    fn push(&mut self, estimate: u64, step: Step) {
        self.0.entry(estimate).or_default().push_back(step);
    }

    fn pop(&mut self) -> Option<Step> {
        let mut bucket = self.0.first_entry()?;
        let step = bucket.get_mut().pop_front();
        if bucket.get().is_empty() {
            bucket.remove();
        }
        step
    }
}

pub fn run(space: &mut Space, heuristic: &mut dyn Estimator) -> Option<StateId> {
    let (mut all, mut preferred) = (Queue::default(), Queue::default());
    let mut credit = 0;
    let mut best = u64::MAX;
    let mut operators = Vec::new();
    let mut parent = Registry::INITIAL;
    while !space.is_goal(parent) {
        if let Some(estimate) = heuristic.estimate(space.registry.state(parent)) {
            if estimate < best {
                best = estimate;
                credit += BOOST;
            }
            space.expand(parent, &mut operators);
            for &operator in &operators {
                all.push(estimate, Step { parent, operator });
                if heuristic.prefers(operator) {
                    preferred.push(estimate, Step { parent, operator });
                }
            }
        }
        parent = loop {
            let step = if credit > 0
                && let Some(step) = preferred.pop()
            {
                credit -= 1;
                step
            } else {
                credit += 1;
                all.pop()?
            };
            if let (id, true) = space.take(step) {
                break id;
            }
        };
    }
    Some(parent)
}
