//! Finds the applicable operators with a trie of their preconditions.

use crate::task::{Literal, State, Task};

/// The trie in preorder.
enum Node {
    /// If the literal fails, its subtree is passed over: the walk goes on at `skip`.
    Test {
        literal: Literal,
        skip: u32,
    },
    Operator {
        index: u32,
        has_disjunctions: bool,
    },
}

pub struct Successors<'a> {
    task: &'a Task,
    nodes: Vec<Node>,
}

impl<'a> Successors<'a> {
    pub fn new(task: &'a Task) -> Self {
        // Positive literals come first: they fail more often. Among those, a shared one
        // rules out more operators at once.
        let mut uses = vec![0_i32; 2 * task.facts.len()];
        for operator in &task.operators {
            for literal in &operator.precondition.literals {
                uses[literal.index()] += 1;
            }
        }
        let mut paths: Vec<(Vec<Literal>, u32)> = (task.operators.iter().zip(0..))
            .map(|(operator, index)| {
                let mut path = operator.precondition.literals.clone();
                path.sort_by_key(|literal| (!literal.is_positive(), -uses[literal.index()]));
                (path, index)
            })
            .collect();
        paths.sort_unstable();

        let mut nodes = Vec::new();
        let mut open: Vec<(Literal, usize)> = Vec::new();
        for (path, index) in paths {
            let shared = (open.iter().zip(&path)).take_while(|((a, _), b)| a == *b).count();
            close(&mut nodes, open.drain(shared..));
            for &literal in &path[shared..] {
                open.push((literal, nodes.len()));
                nodes.push(Node::Test { literal, skip: 0 });
            }
            let precondition = &task.operators[index as usize].precondition;
            nodes.push(Node::Operator {
                index,
                has_disjunctions: !precondition.disjunctions.is_empty(),
            });
        }
        close(&mut nodes, open.into_iter());
        Self { task, nodes }
    }

    /// Replaces the contents of `found` with the operators applicable in `state`.
    pub fn applicable(&self, state: &State, found: &mut Vec<u32>) {
        found.clear();
        let mut at = 0;
        while let Some(node) = self.nodes.get(at) {
            at += 1;
            match *node {
                Node::Test { literal, skip } if !literal.holds(state) => at = skip as usize,
                Node::Test { .. } => {}
                Node::Operator { index, has_disjunctions } => {
                    let precondition = &self.task.operators[index as usize].precondition;
                    if !has_disjunctions || precondition.disjunctions_hold(state) {
                        found.push(index);
                    }
                }
            }
        }
    }
}

/// Ends the subtrees of these tests at the current end of the trie.
fn close(nodes: &mut [Node], tests: impl Iterator<Item = (Literal, usize)>) {
    let skip = nodes.len() as u32;
    for (literal, at) in tests {
        nodes[at] = Node::Test { literal, skip };
    }
}
