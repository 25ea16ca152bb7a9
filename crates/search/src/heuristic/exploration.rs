//! The cheapest way to each node of the relaxation: Dijkstra's algorithm on a hypergraph.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::relaxation::{Lists, Relaxation};
use crate::task::{Literal, State};

const UNREACHED: u64 = u64::MAX;
/// Stands for no rule or no node.
pub const NONE: u32 = u32::MAX;
/// Additive costs can grow exponentially; they stop here.
const CEILING: u64 = 1 << 62;

#[derive(Clone, Copy)]
pub struct Progress {
    /// The combined cost of the needs that are met.
    pub cost: u64,
    missing: u32,
    /// The dearest need, once all are met.
    pub trigger: u32,
}

pub struct Exploration {
    pub relaxation: Relaxation,
    /// By node: the rules that need it.
    pub users: Lists,
    /// By node.
    pub costs: Vec<u64>,
    /// By node: the rule that reaches it most cheaply, unless it holds from the start.
    pub supporters: Vec<u32>,
    /// By rule.
    pub rules: Vec<Progress>,
    /// The nodes that hold in the state.
    pub sources: Vec<u32>,
    untouched: Vec<Progress>,
    queue: BinaryHeap<Reverse<(u64, u32)>>,
}

impl Exploration {
    pub fn new(relaxation: Relaxation) -> Self {
        let untouched: Vec<Progress> = (0..relaxation.needs.len() as u32)
            .map(|rule| Progress {
                cost: 0,
                missing: relaxation.needs.get(rule).len() as u32,
                trigger: NONE,
            })
            .collect();
        Self {
            users: relaxation.needs.inverse(relaxation.nodes),
            costs: vec![UNREACHED; relaxation.nodes],
            supporters: vec![NONE; relaxation.nodes],
            rules: untouched.clone(),
            sources: Vec::new(),
            untouched,
            queue: BinaryHeap::new(),
            relaxation,
        }
    }

    /// The cost of the goal, where `combine` makes the cost of a conjunction from its parts.
    pub fn run(
        &mut self,
        state: &State,
        combine: impl Fn(u64, u64) -> u64,
        stop_at_goal: bool,
    ) -> Option<u64> {
        self.costs.fill(UNREACHED);
        self.supporters.fill(NONE);
        self.rules.copy_from_slice(&self.untouched);
        self.queue.clear();
        self.sources.clear();
        self.sources.push(Relaxation::TRUE);
        let holding = (self.relaxation.literals.iter()).filter(|(l, _)| l.holds(state));
        self.sources.extend(holding.map(|&(_, node)| node));
        for &node in &self.sources {
            self.costs[node as usize] = 0;
        }
        for source in 0..self.sources.len() {
            self.settle(self.sources[source], &combine);
        }
        while let Some(node) = self.pop() {
            if stop_at_goal && node == Relaxation::GOAL {
                break;
            }
            self.settle(node, &combine);
        }
        Some(self.costs[Relaxation::GOAL as usize]).filter(|&cost| cost != UNREACHED)
    }

    /// The literals that the last run reached, among those that some condition reads.
    pub fn reached(&self) -> impl Iterator<Item = Literal> {
        (self.relaxation.literals.iter())
            .filter(|&&(_, node)| self.costs[node as usize] != UNREACHED)
            .map(|&(literal, _)| literal)
    }

    fn settle(&mut self, node: u32, combine: &impl Fn(u64, u64) -> u64) {
        let cost = self.costs[node as usize];
        for user in 0..self.users.get(node).len() {
            let rule = self.users.get(node)[user];
            let progress = &mut self.rules[rule as usize];
            progress.cost = combine(progress.cost, cost).min(CEILING);
            progress.missing -= 1;
            if progress.missing == 0 {
                progress.trigger = node;
                self.fire(rule);
            }
        }
    }

    /// Queues the nodes that a rule makes cheaper.
    pub fn fire(&mut self, rule: u32) {
        let cost = self.rules[rule as usize].cost + self.relaxation.cost(rule);
        for &node in self.relaxation.gives.get(rule) {
            if cost < self.costs[node as usize] {
                self.costs[node as usize] = cost;
                self.supporters[node as usize] = rule;
                self.queue.push(Reverse((cost, node)));
            }
        }
    }

    /// The cheapest queued node.
    pub fn pop(&mut self) -> Option<u32> {
        loop {
            let Reverse((cost, node)) = self.queue.pop()?;
            if cost == self.costs[node as usize] {
                return Some(node);
            }
        }
    }
}
