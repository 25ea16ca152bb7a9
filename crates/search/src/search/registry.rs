//! The states that a search has met, stored once each, with the step that led to them.

use std::hash::BuildHasher;

use hashbrown::{HashTable, hash_table::Entry};
use rustc_hash::FxBuildHasher;

use crate::task::State;

/// States are numbered in the order of their discovery.
pub type StateId = u32;

/// An operator applied in a state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step {
    pub parent: StateId,
    pub operator: u32,
}

pub struct Registry {
    width: usize,
    words: Vec<u64>,
    steps: Vec<Step>,
    table: HashTable<StateId>,
}

impl Registry {
    pub const INITIAL: StateId = 0;

    pub fn new(initial: &State) -> Self {
        let mut registry = Self {
            width: initial.len(),
            words: Vec::new(),
            steps: Vec::new(),
            table: HashTable::new(),
        };
        let unused = Step { parent: Self::INITIAL, operator: 0 };
        registry.insert(initial, unused);
        registry
    }

    pub fn len(&self) -> usize {
        self.steps.len()
    }

    pub fn state(&self, id: StateId) -> &State {
        &self.words[id as usize * self.width..][..self.width]
    }

    /// The state's number, and whether it is new. Only a new state records `step`.
    pub fn insert(&mut self, state: &State, step: Step) -> (StateId, bool) {
        let stored = |&id: &StateId| &self.words[id as usize * self.width..][..self.width];
        let entry = self.table.entry(
            FxBuildHasher.hash_one(state),
            |id| stored(id) == state,
            |id| FxBuildHasher.hash_one(stored(id)),
        );
        match entry {
            Entry::Occupied(known) => (*known.get(), false),
            Entry::Vacant(slot) => {
                let id = StateId::try_from(self.steps.len()).expect("fewer than 2^32 states");
                slot.insert(id);
                self.words.extend_from_slice(state);
                self.steps.push(step);
                (id, true)
            }
        }
    }

    /// Records a better way to a known state.
    pub fn reroute(&mut self, id: StateId, step: Step) {
        self.steps[id as usize] = step;
    }

    /// The operators that lead from the initial state to this one.
    pub fn path(&self, mut id: StateId) -> Vec<usize> {
        let mut plan = Vec::new();
        while id != Self::INITIAL {
            let step = self.steps[id as usize];
            plan.push(step.operator as usize);
            id = step.parent;
        }
        plan.reverse();
        plan
    }
}
