//! When each state entered a fixpoint.

use planalyze_search::State;

use crate::diagram::{Diagrams, Set};
use crate::encoding::Encoding;

/// A chain of growing sets that starts with the goal. Each state that a set adds has an action
/// that makes progress into the set before.
pub struct Ranking<'a> {
    encoding: &'a Encoding,
    diagrams: &'a Diagrams,
    sets: Vec<Set>,
}

impl<'a> Ranking<'a> {
    pub fn new(encoding: &'a Encoding, diagrams: &'a Diagrams, goal: Set) -> Self {
        Self { encoding, diagrams, sets: vec![goal] }
    }

    pub fn push(&mut self, states: Set) {
        self.sets.push(states);
    }

    /// The index of the first set that holds a state.
    pub fn rank(&self, state: &State) -> Option<usize> {
        let bits = self.encoding.encode(state);
        let rank = (self.sets).partition_point(|set| !self.diagrams.contains(set, &bits));
        (rank < self.sets.len()).then_some(rank)
    }
}
