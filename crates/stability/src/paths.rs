//! Heaviest paths in a graph whose weights have either sign, in exact arithmetic.

use crate::graph::{Components, Graph};

const NONE: u32 = u32::MAX;

/// The weight of the heaviest path from node 0, which must reach every node. If some cycle has a
/// positive weight there is none, and the error lists the labels of one or more such cycles.
///
/// This is Bellman-Ford, one component at a time, in sweeps with and against the depth-first
/// order. A few sweeps settle all but contrived graphs.
pub fn heaviest<L: Copy + Ord>(
    graph: &Graph<L>,
    components: &Components,
    weight: impl Fn(L) -> i64,
) -> Result<i128, Vec<Vec<L>>> {
    let mut best = vec![i128::MIN; graph.nodes()];
    let mut improved = vec![false; graph.nodes()];
    let mut tree = Tree { parents: vec![None; graph.nodes()], walks: vec![NONE; graph.nodes()] };
    let mut cycles = Vec::new();
    (best[0], improved[0]) = (0, true);
    for members in components.iter().rev() {
        let known = cycles.len();
        while cycles.len() == known && members.iter().any(|&node| improved[node as usize]) {
            for &node in members.iter().rev().chain(members) {
                if !std::mem::take(&mut improved[node as usize]) {
                    continue;
                }
                for edge in graph.out(node) {
                    let target = edge.target as usize;
                    let offer = best[node as usize] + i128::from(weight(edge.label));
                    if offer > best[target] {
                        (best[target], improved[target]) = (offer, true);
                        tree.parents[target] =
                            components.joins(node, edge.target).then_some((node, edge.label));
                    }
                }
            }
            tree.collect_cycles(members, &mut cycles);
        }
    }
    if cycles.is_empty() { Ok(best.into_iter().fold(0, i128::max)) } else { Err(cycles) }
}

/// The edge by which each node was last improved. A cycle of these has a positive weight.
struct Tree<L> {
    parents: Vec<Option<(u32, L)>>,
    /// The node from which a walk up the tree first came here.
    walks: Vec<u32>,
}

impl<L: Copy> Tree<L> {
    fn collect_cycles(&mut self, members: &[u32], cycles: &mut Vec<Vec<L>>) {
        members.iter().for_each(|&node| self.walks[node as usize] = NONE);
        for &start in members {
            let mut at = Some(start);
            while let Some(node) = at.filter(|&node| self.walks[node as usize] == NONE) {
                self.walks[node as usize] = start;
                at = self.parents[node as usize].map(|(parent, _)| parent);
            }
            if let Some(entry) = at.filter(|&node| self.walks[node as usize] == start) {
                let around = std::iter::successors(self.parents[entry as usize], |&(node, _)| {
                    self.parents[node as usize].filter(|_| node != entry)
                });
                cycles.push(around.map(|(_, label)| label).collect());
            }
        }
    }
}
