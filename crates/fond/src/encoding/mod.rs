//! How a state is written in bits: one binary number for each group of exclusive facts.

mod groups;
mod mutex;
mod order;

use std::ops::Range;

use planalyze_search::{Fact, Literal, State, Task};

use mutex::Mutexes;

/// A group of facts of which at most one holds.
pub struct Variable {
    pub facts: Vec<Fact>,
    /// Whether none may hold. That is then code 0, and the facts count from 1.
    optional: bool,
    /// Most significant first.
    pub bits: Range<u32>,
}

impl Variable {
    pub fn values(&self) -> u32 {
        self.facts.len() as u32 + u32::from(self.optional)
    }

    /// The bits of a code.
    pub fn spell(&self, code: u32) -> impl Iterator<Item = (u32, bool)> + use<> {
        let end = self.bits.end;
        (self.bits.clone()).map(move |bit| (bit, code >> (end - 1 - bit) & 1 == 1))
    }
}

pub struct Encoding {
    /// In the order of their bits.
    pub variables: Vec<Variable>,
    /// By fact: its variable and its code.
    places: Vec<(usize, u32)>,
    /// The operators that may ever apply, those that can do so early first.
    pub operators: Vec<usize>,
    pub bits: u32,
    pub mutexes: Mutexes,
}

impl Encoding {
    pub fn new(task: &Task) -> Self {
        let mutexes = Mutexes::new(task);
        let mut groups = groups::groups(task, &mutexes);
        let operators = mutexes.operators.clone();
        let mut group_of = vec![0; task.facts.len()];
        for (index, group) in groups.iter().enumerate() {
            group.iter().for_each(|&f| group_of[f as usize] = index);
        }
        let optional = groups::may_be_empty(task, &operators, &group_of);

        let mut variables = Vec::new();
        let mut places = vec![(0, 0); task.facts.len()];
        let mut bits = 0;
        for group in order::order(task, &operators, &group_of, groups.len()) {
            let mut variable = Variable {
                facts: std::mem::take(&mut groups[group]),
                optional: optional[group],
                bits: bits..bits,
            };
            bits += variable.values().next_power_of_two().ilog2();
            variable.bits.end = bits;
            for (&fact, code) in variable.facts.iter().zip(u32::from(variable.optional)..) {
                places[fact as usize] = (variables.len(), code);
            }
            variables.push(variable);
        }
        Self { variables, places, operators, bits, mutexes }
    }

    pub fn variable_of(&self, fact: Fact) -> usize {
        self.places[fact as usize].0
    }

    /// The bits that say that a fact holds.
    pub fn spell(&self, fact: Fact) -> impl Iterator<Item = (u32, bool)> + use<> {
        let (variable, code) = self.places[fact as usize];
        self.variables[variable].spell(code)
    }

    /// The bits that a literal alone settles.
    pub fn settled_by(&self, literal: Literal) -> Vec<(u32, bool)> {
        let bits = self.spell(literal.fact());
        if literal.is_positive() {
            bits.collect()
        } else if self.variables[self.variable_of(literal.fact())].values() == 2 {
            bits.map(|(bit, value)| (bit, !value)).collect()
        } else {
            Vec::new()
        }
    }

    /// All the bits of a reachable state.
    pub fn encode(&self, state: &State) -> Vec<bool> {
        let mut bits = vec![false; self.bits as usize];
        for fact in 0..self.places.len() as Fact {
            if Literal::new(fact, true).holds(state) {
                self.spell(fact).for_each(|(bit, value)| bits[bit as usize] = value);
            }
        }
        bits
    }
}
