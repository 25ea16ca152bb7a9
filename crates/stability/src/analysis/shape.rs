//! The cycles of one peer's own graph.

use crate::graph::{Components, Graph};
use crate::system::Action;

pub struct Shape<'a> {
    pub graph: &'a Graph<Action>,
    pub components: Components,
    /// The number of cycles, if no two of them share a state.
    pub cycles: Option<usize>,
    /// Whether some cycle sends and never receives.
    pub has_emission_cycle: bool,
}

impl<'a> Shape<'a> {
    pub fn of(graph: &'a Graph<Action>) -> Self {
        let components = graph.components(|_| true);
        let cycles_in = |members: &[u32]| {
            let edges = members.iter().flat_map(|&state| graph.out(state));
            match edges.filter(|edge| components.joins(members[0], edge.target)).count() {
                0 => Some(0),
                inner => (inner == members.len()).then_some(1),
            }
        };
        let cycles = components.iter().map(cycles_in).sum();
        let deaf = graph.components(|action| action.received().is_none());
        let has_emission_cycle = graph
            .edges()
            .any(|(source, edge)| edge.label.sent().is_some() && deaf.joins(source, edge.target));
        Shape { graph, components, cycles, has_emission_cycle }
    }

    /// Whether the peer is one cycle through its initial state, and nothing else.
    pub fn is_one_cycle(&self) -> bool {
        self.cycles == Some(1) && self.components.of(0) == 0
    }

    /// The labels of the transitions that lie on a cycle, by source state.
    pub fn cyclic_actions(&self) -> impl Iterator<Item = Action> {
        let edges = self.graph.edges();
        edges.filter(|(source, e)| self.components.joins(*source, e.target)).map(|(_, e)| e.label)
    }

    /// The cycles that a depth-first search closes, as many as a linear amount of room holds.
    pub fn some_cycles(&self) -> Vec<Vec<Action>> {
        const NEW: usize = usize::MAX;
        const DONE: usize = usize::MAX - 1;
        let mut depths = vec![NEW; self.graph.nodes()];
        let (mut cycles, mut room) = (Vec::new(), 4 * self.graph.size());
        let (mut path, mut actions) = (vec![(0, self.graph.out(0).iter())], Vec::new());
        depths[0] = 0;
        while let Some((state, edges)) = path.last_mut() {
            match edges.next().map(|edge| (edge, depths[edge.target as usize])) {
                Some((edge, NEW)) => {
                    actions.push(edge.label);
                    depths[edge.target as usize] = actions.len();
                    path.push((edge.target, self.graph.out(edge.target).iter()));
                }
                Some((_, DONE)) => {}
                Some((edge, depth)) => {
                    if let Some(left) = room.checked_sub(actions.len() - depth + 1) {
                        room = left;
                        cycles.push([&actions[depth..], &[edge.label]].concat());
                    }
                }
                None => {
                    depths[*state as usize] = DONE;
                    path.pop();
                    actions.pop();
                }
            }
        }
        cycles
    }
}
