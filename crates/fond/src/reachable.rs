//! The states that can be reached from the initial one, computed a little at a time.
//!
//! Keeping to them makes some tasks trivial. In others their diagram is far larger than any that
//! planning needs, so this search only gets a share of the work that planning has taken.

use oxidd::BooleanFunction;
use oxidd::util::AllocResult;

use crate::diagram::{Diagrams, Set};
use crate::model::Model;

/// Planning makes this many nodes for each one made here.
const RATIO: usize = 4;

pub struct Reachable {
    states: Set,
    /// How many images have been taken, and how many in a row added nothing.
    steps: usize,
    idle: usize,
    nodes_made: usize,
}

impl Reachable {
    pub fn new(model: &Model) -> Self {
        Self { states: model.initial.clone(), steps: 0, idle: 0, nodes_made: 0 }
    }

    /// Uses up its share of the work. Gives the states when it has them all, and only that once.
    pub fn advance(&mut self, model: &Model, diagrams: &Diagrams) -> AllocResult<Option<Set>> {
        let count = model.actions.len();
        while self.idle < count && (RATIO + 1) * self.nodes_made < diagrams.nodes_made() {
            let before = diagrams.nodes_made();
            let image = model.actions[self.steps % count].image(&self.states, diagrams)?;
            let grown = self.states.or(&image)?;
            self.steps += 1;
            self.idle = if grown == self.states { self.idle + 1 } else { 0 };
            self.states = grown;
            self.nodes_made += diagrams.nodes_made().saturating_sub(before);
            if self.idle == count {
                return Ok(Some(self.states.clone()));
            }
        }
        Ok(None)
    }
}
