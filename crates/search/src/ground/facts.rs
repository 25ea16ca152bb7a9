//! Numbers the ground atoms that can change, and queues those that can become true.

use std::collections::VecDeque;

use planalyze_pddl::Domain;
use planalyze_pddl::model::{ObjectId, PredicateId, Tuples};

use crate::task::{Fact, Instance};

pub struct Facts {
    /// By predicate: the arguments seen, and the fact of each row.
    known: Vec<(Tuples, Vec<Fact>)>,
    pub instances: Vec<Instance>,
    reached: Vec<bool>,
    /// Reached, and not yet joined with any precondition.
    pub fresh: VecDeque<Fact>,
    key: Vec<ObjectId>,
}

impl Facts {
    pub fn new(domain: &Domain) -> Self {
        let arities = domain.predicates.iter().map(|(_, p)| p.parameters.len());
        Self {
            known: arities.map(|arity| (Tuples::new(arity), Vec::new())).collect(),
            instances: Vec::new(),
            reached: Vec::new(),
            fresh: VecDeque::new(),
            key: Vec::new(),
        }
    }

    pub fn intern(&mut self, predicate: PredicateId, args: impl Iterator<Item = ObjectId>) -> Fact {
        self.key.clear();
        self.key.extend(args);
        let (tuples, facts) = &mut self.known[predicate.index()];
        let (row, is_new) = tuples.insert(&self.key);
        if is_new {
            facts.push(self.instances.len() as Fact);
            self.instances.push(Instance { head: predicate.0, objects: self.key[..].into() });
            self.reached.push(false);
        }
        facts[row as usize]
    }

    pub fn reach(&mut self, fact: Fact) {
        if !std::mem::replace(&mut self.reached[fact as usize], true) {
            self.fresh.push_back(fact);
        }
    }
}
