//! The landmark-cut heuristic (Helmert and Domshlak, 2009).
//!
//! A cut is paid for by operators, not by rules: one application can fire several conditional
//! effects, so all of an operator's rules get cheaper together. That keeps the sum admissible.

use super::exploration::NONE;
use super::relaxation::Lists;
use super::{Estimator, Exploration, Relaxation};
use crate::task::State;

#[derive(Clone, Copy, PartialEq)]
enum Zone {
    Unvisited,
    /// Reached from the state without entering the goal zone.
    Start,
    /// Leads to the goal for free.
    Goal,
}

pub struct LmCut {
    exploration: Exploration,
    full_costs: Vec<u64>,
    /// By node: the rules that give it.
    achievers: Lists,
    /// By owner: its rules.
    rules: Lists,
    zones: Vec<Zone>,
    stack: Vec<u32>,
    /// The owners in the current cut.
    cut: Vec<u32>,
}

impl LmCut {
    pub fn new(exploration: Exploration) -> Self {
        let relaxation = &exploration.relaxation;
        let owners: Lists = relaxation.owners.iter().map(|&owner| [owner]).collect();
        Self {
            full_costs: relaxation.costs.clone(),
            achievers: relaxation.gives.inverse(relaxation.nodes),
            rules: owners.inverse(relaxation.costs.len()),
            zones: vec![Zone::Unvisited; relaxation.nodes],
            stack: Vec::new(),
            cut: Vec::new(),
            exploration,
        }
    }

    fn mark_goal_zone(&mut self) {
        self.zones.fill(Zone::Unvisited);
        self.stack.push(Relaxation::GOAL);
        while let Some(node) = self.stack.pop() {
            if std::mem::replace(&mut self.zones[node as usize], Zone::Goal) == Zone::Goal {
                continue;
            }
            for &rule in self.achievers.get(node) {
                let trigger = self.exploration.rules[rule as usize].trigger;
                if trigger != NONE && self.exploration.relaxation.cost(rule) == 0 {
                    self.stack.push(trigger);
                }
            }
        }
    }

    /// Collects the operators that lead from the start zone into the goal zone.
    fn find_cut(&mut self) {
        let relaxation = &self.exploration.relaxation;
        self.cut.clear();
        for &node in &self.exploration.sources {
            self.zones[node as usize] = Zone::Start;
            self.stack.push(node);
        }
        while let Some(node) = self.stack.pop() {
            for &rule in self.exploration.users.get(node) {
                if self.exploration.rules[rule as usize].trigger != node {
                    continue;
                }
                let gives = relaxation.gives.get(rule);
                if gives.iter().any(|&n| self.zones[n as usize] == Zone::Goal) {
                    self.cut.push(relaxation.owners[rule as usize]);
                    continue;
                }
                for &next in gives {
                    if self.zones[next as usize] == Zone::Unvisited {
                        self.zones[next as usize] = Zone::Start;
                        self.stack.push(next);
                    }
                }
            }
        }
        self.cut.sort_unstable();
        self.cut.dedup();
    }

    /// Takes the cut's cost off its operators, and brings h-max up to date.
    fn discount(&mut self, amount: u64) {
        let exploration = &mut self.exploration;
        for &owner in &self.cut {
            exploration.relaxation.costs[owner as usize] -= amount;
            for &rule in self.rules.get(owner) {
                if exploration.rules[rule as usize].trigger != NONE {
                    exploration.fire(rule);
                }
            }
        }
        while let Some(node) = exploration.pop() {
            for user in 0..exploration.users.get(node).len() {
                let rule = exploration.users.get(node)[user];
                let progress = &mut exploration.rules[rule as usize];
                if progress.trigger != node {
                    continue;
                }
                progress.cost = exploration.costs[node as usize];
                for &need in exploration.relaxation.needs.get(rule) {
                    if exploration.costs[need as usize] > progress.cost {
                        progress.cost = exploration.costs[need as usize];
                        progress.trigger = need;
                    }
                }
                exploration.fire(rule);
            }
        }
    }
}

impl Estimator for LmCut {
    fn estimate(&mut self, state: &State) -> Option<u64> {
        (self.exploration.relaxation.costs).copy_from_slice(&self.full_costs);
        self.exploration.run(state, u64::max, false)?;
        let mut total = 0;
        while self.exploration.costs[Relaxation::GOAL as usize] > 0 {
            self.mark_goal_zone();
            self.find_cut();
            let costs = &self.exploration.relaxation.costs;
            let cheapest = self.cut.iter().map(|&owner| costs[owner as usize]).min();
            let amount = cheapest.expect("a reachable goal has a cut");
            total += amount;
            self.discount(amount);
        }
        Some(total)
    }
}
