//! The order in which actions are tried when a set grows backwards.
//!
//! A sweep takes each action once, late ones first. After an action has added states, the moves
//! that lead up to it are exhausted before the sweep goes on. A move is an action that changes a
//! single variable, such as driving: once all have been added, the set no longer depends on where
//! the vehicle is, and so its diagram stays small.

use std::collections::BTreeSet;

use planalyze_search::Task;

use crate::encoding::Encoding;

/// Actions are positions in [`Encoding::operators`].
pub struct Agenda {
    /// By action: the literals that it reads.
    needs: Vec<Vec<usize>>,
    /// By literal: the moves that can make it true.
    moves: Vec<Vec<usize>>,
    /// Moves to try, those with the fewest needs first.
    pending: BTreeSet<(usize, usize)>,
    /// The sweep has yet to take the actions before this one.
    sweep: usize,
}

impl Agenda {
    pub fn new(task: &Task, encoding: &Encoding) -> Self {
        let mut needs = Vec::new();
        let mut moves = vec![Vec::new(); 2 * task.facts.len()];
        for (action, &index) in encoding.operators.iter().enumerate() {
            let operator = &task.operators[index];
            let mut read = Vec::new();
            operator.precondition.for_each_literal(&mut |literal| read.push(literal.index()));
            needs.push(read);
            let written = || operator.effects().flat_map(|effect| &effect.literals);
            let variables: BTreeSet<_> =
                written().map(|l| encoding.variable_of(l.fact())).collect();
            if variables.len() == 1 {
                written().for_each(|literal| moves[literal.index()].push(action));
            }
        }
        Self { needs, moves, pending: BTreeSet::new(), sweep: 0 }
    }

    pub fn start_sweep(&mut self) {
        self.sweep = self.needs.len();
    }

    /// `None` ends the sweep.
    pub fn pop(&mut self) -> Option<usize> {
        if let Some((_, action)) = self.pending.pop_first() {
            return Some(action);
        }
        self.sweep = self.sweep.checked_sub(1)?;
        Some(self.sweep)
    }

    /// Notes that an action has added states.
    pub fn follow_up(&mut self, action: usize) {
        let moves = self.needs[action].iter().flat_map(|&literal| &self.moves[literal]);
        self.pending.extend(moves.map(|&earlier| (self.needs[earlier].len(), earlier)));
    }
}
