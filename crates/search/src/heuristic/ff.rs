//! The FF heuristic: the cost of a relaxed plan made of the additive heuristic's supporters.

use super::exploration::NONE;
use super::{Estimator, Exploration, Relaxation};
use crate::task::State;

pub struct Ff {
    exploration: Exploration,
    /// By owner: whether it is in the relaxed plan.
    chosen: Vec<bool>,
    subgoals: Vec<u32>,
}

impl Ff {
    pub fn new(exploration: Exploration) -> Self {
        Self {
            chosen: vec![false; exploration.relaxation.costs.len()],
            subgoals: Vec::new(),
            exploration,
        }
    }
}

impl Estimator for Ff {
    fn estimate(&mut self, state: &State) -> Option<u64> {
        self.exploration.run(state, u64::saturating_add, true)?;
        let relaxation = &self.exploration.relaxation;
        self.chosen.fill(false);
        self.subgoals.push(Relaxation::GOAL);
        let mut total = 0;
        while let Some(node) = self.subgoals.pop() {
            let rule = std::mem::replace(&mut self.exploration.supporters[node as usize], NONE);
            if rule == NONE {
                continue;
            }
            self.subgoals.extend(relaxation.needs.get(rule));
            let owner = relaxation.owners[rule as usize] as usize;
            if !std::mem::replace(&mut self.chosen[owner], true) {
                total += relaxation.costs[owner];
            }
        }
        Some(total)
    }

    fn prefers(&self, operator: u32) -> bool {
        self.chosen[operator as usize]
    }
}
