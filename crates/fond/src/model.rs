//! The task as sets of states, with the transition relation kept apart for each outcome.
//!
//! An outcome is an assignment to some bits, so its preimage is a cofactor. Only conditional
//! effects need substitution, and for the image a relation to next-state variables.

use std::collections::BTreeMap;

use oxidd::util::AllocResult;
use oxidd::{BooleanFunction, BooleanFunctionQuant, BooleanOperator, FunctionSubst, Subst, VarNo};
use planalyze_search::{Condition, Outcome, Task};

use crate::diagram::{Diagrams, Set, current, next};
use crate::encoding::Encoding;
use crate::invariant::invariant;

pub struct Model {
    pub initial: Set,
    pub goal: Set,
    /// Holds every reachable state.
    pub invariant: Set,
    /// In the order of [`Encoding::operators`].
    pub actions: Vec<Action>,
}

pub struct Action {
    precondition: Set,
    /// The bits that the precondition fixes, and what it asks of the others.
    fixed: Set,
    rest: Set,
    transitions: Vec<Transition>,
}

struct Transition {
    /// The bits whose value afterwards is known.
    known: Set,
    /// The bits that change, as a set of variables.
    changed: Set,
    computed: Option<Computed>,
}

/// The bits whose new value depends on the state.
struct Computed {
    values: Subst<Set>,
    relation: Set,
    next_to_current: Subst<Set>,
}

impl Action {
    /// The states that the action can lead to from `states`.
    pub fn image(&self, states: &Set, diagrams: &Diagrams) -> AllocResult<Set> {
        let sources = states.restrict(&self.fixed)?.and(&self.rest)?;
        let mut image = diagrams.none.clone();
        for transition in &self.transitions {
            let unknown = match &transition.computed {
                None => sources.exists(&transition.changed)?,
                Some(computed) => sources
                    .apply_exists(BooleanOperator::And, &computed.relation, &transition.changed)?
                    .substitute(&computed.next_to_current)?,
            };
            image = image.or(&unknown.and(&transition.known)?)?;
        }
        Ok(image)
    }

    /// The states where the action applies and some outcome leads into `states`.
    pub fn weak_preimage(&self, states: &Set) -> AllocResult<Set> {
        self.preimage(states, Set::or)
    }

    /// The states where the action applies and every outcome leads into `states`.
    pub fn strong_preimage(&self, states: &Set) -> AllocResult<Set> {
        self.preimage(states, Set::and)
    }

    fn preimage(&self, states: &Set, join: fn(&Set, &Set) -> AllocResult<Set>) -> AllocResult<Set> {
        let mut joined = self.transitions[0].preimage(states)?;
        for transition in &self.transitions[1..] {
            joined = join(&joined, &transition.preimage(states)?)?;
        }
        joined.and(&self.precondition)
    }
}

impl Transition {
    /// Right only where the precondition holds.
    fn preimage(&self, states: &Set) -> AllocResult<Set> {
        let cofactor = states.restrict(&self.known)?;
        match &self.computed {
            None => Ok(cofactor),
            Some(computed) => cofactor.substitute(&computed.values),
        }
    }
}

impl Model {
    pub fn new(task: &Task, encoding: &Encoding, diagrams: &Diagrams) -> AllocResult<Self> {
        let builder = Builder {
            facts: (0..task.facts.len() as u32)
                .map(|fact| diagrams.cube(encoding.spell(fact)))
                .collect::<AllocResult<_>>()?,
            encoding,
            diagrams,
        };
        Ok(Self {
            initial: diagrams.cube((0..).zip(encoding.encode(&task.initial_state())))?,
            invariant: invariant(encoding, &builder.facts, diagrams)?,
            goal: builder.condition(&task.goal)?,
            actions: (encoding.operators.iter())
                .map(|&operator| builder.action(task, operator))
                .collect::<AllocResult<_>>()?,
        })
    }
}

struct Builder<'a> {
    encoding: &'a Encoding,
    diagrams: &'a Diagrams,
    /// By fact: the states where it holds.
    facts: Vec<Set>,
}

impl Builder<'_> {
    fn condition(&self, condition: &Condition) -> AllocResult<Set> {
        let mut states = self.diagrams.all.clone();
        for literal in &condition.literals {
            let fact = &self.facts[literal.fact() as usize];
            states =
                if literal.is_positive() { fact.and(&states)? } else { fact.imp_strict(&states)? };
        }
        for options in &condition.disjunctions {
            let mut any = self.diagrams.none.clone();
            for option in options {
                any = any.or(&self.condition(option)?)?;
            }
            states = states.and(&any)?;
        }
        Ok(states)
    }

    fn action(&self, task: &Task, index: usize) -> AllocResult<Action> {
        let operator = &task.operators[index];
        let precondition = self.condition(&operator.precondition)?;
        let bits: BTreeMap<u32, bool> = (operator.precondition.literals.iter())
            .flat_map(|&literal| self.encoding.settled_by(literal))
            .collect();
        let fixed = self.diagrams.cube(bits.clone())?;
        Ok(Action {
            transitions: (operator.outcomes.iter())
                .map(|outcome| self.transition(outcome, bits.clone(), &fixed))
                .collect::<AllocResult<_>>()?,
            rest: precondition.restrict(&fixed)?,
            precondition,
            fixed,
        })
    }

    /// For each bit that an outcome may change: the states after which it is set.
    fn assignments(&self, outcome: &Outcome) -> AllocResult<BTreeMap<u32, Set>> {
        let mut bits = BTreeMap::new();
        // Deleting the fact that holds gives code 0. Additions come later, and so win.
        for positive in [false, true] {
            for effect in &outcome.effects {
                let condition = self.condition(&effect.condition)?;
                for literal in (effect.literals.iter()).filter(|l| l.is_positive() == positive) {
                    let applies = if positive {
                        condition.clone()
                    } else {
                        condition.and(&self.facts[literal.fact() as usize])?
                    };
                    for (bit, set) in self.encoding.spell(literal.fact()) {
                        let before = match bits.remove(&bit) {
                            Some(before) => before,
                            None => self.diagrams.variable(current(bit))?,
                        };
                        let after = if positive && set {
                            applies.or(&before)?
                        } else {
                            applies.imp_strict(&before)?
                        };
                        bits.insert(bit, after);
                    }
                }
            }
        }
        Ok(bits)
    }

    fn transition(
        &self,
        outcome: &Outcome,
        mut known: BTreeMap<u32, bool>,
        fixed: &Set,
    ) -> AllocResult<Transition> {
        let assignments = self.assignments(outcome)?;
        let mut computed = Vec::new();
        for (&bit, value) in &assignments {
            let value = value.restrict(fixed)?;
            if value.valid() || !value.satisfiable() {
                known.insert(bit, value.valid());
            } else {
                known.remove(&bit);
                computed.push((bit, value));
            }
        }
        Ok(Transition {
            known: self.diagrams.cube(known)?,
            changed: (self.diagrams).cube(assignments.keys().map(|&bit| (bit, true)))?,
            computed: (!computed.is_empty()).then(|| self.computed(computed)).transpose()?,
        })
    }

    fn computed(&self, bits: Vec<(u32, Set)>) -> AllocResult<Computed> {
        let mut relation = self.diagrams.all.clone();
        let mut currents = Vec::new();
        for (bit, value) in &bits {
            relation = relation.and(&self.diagrams.variable(next(*bit))?.equiv(value)?)?;
            currents.push(self.diagrams.variable(current(*bit))?);
        }
        let (bits, values): (Vec<u32>, Vec<Set>) = bits.into_iter().unzip();
        let named = |name: fn(u32) -> VarNo| bits.iter().map(|&bit| name(bit)).collect();
        Ok(Computed {
            values: Subst::new(named(current), values),
            relation,
            next_to_current: Subst::new(named(next), currents),
        })
    }
}
