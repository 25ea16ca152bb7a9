//! A*. It reopens states, so an admissible heuristic need not be consistent.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::{Registry, Space, StateId, Step};
use crate::heuristic::Estimator;

const DEAD_END: u64 = u64::MAX;

struct Node {
    cost: u64,
    estimate: u64,
}

pub fn run(space: &mut Space, heuristic: &mut dyn Estimator) -> Option<StateId> {
    let estimate = heuristic.estimate(space.registry.state(Registry::INITIAL))?;
    let mut nodes = vec![Node { cost: 0, estimate }];
    // Ties go to the state that seems nearer to the goal.
    let mut open = BinaryHeap::from([Reverse((estimate, estimate, Registry::INITIAL))]);
    let mut operators = Vec::new();
    while let Some(Reverse((total, estimate, parent))) = open.pop() {
        let so_far = total - estimate;
        if so_far > nodes[parent as usize].cost {
            continue;
        }
        if space.is_goal(parent) {
            return Some(parent);
        }
        space.expand(parent, &mut operators);
        for &operator in &operators {
            let step = Step { parent, operator };
            let cost = so_far + space.task.operators[operator as usize].cost;
            let (id, is_new) = space.take(step);
            if is_new {
                let estimate = heuristic.estimate(space.registry.state(id));
                nodes.push(Node { cost: u64::MAX, estimate: estimate.unwrap_or(DEAD_END) });
            }
            let node = &mut nodes[id as usize];
            if node.estimate != DEAD_END && cost < node.cost {
                node.cost = cost;
                space.registry.reroute(id, step);
                open.push(Reverse((cost + node.estimate, node.estimate, id)));
            }
        }
    }
    None
}
