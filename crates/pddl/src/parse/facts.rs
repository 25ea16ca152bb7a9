//! The initial state while it is being read.

use super::*;
use std::collections::BTreeMap;

/// The state being read.
pub(super) struct Facts<'a, 'm> {
    pub init: Init,
    pub members: &'m Members,
    /// The arguments of the current fact.
    pub args: Vec<ObjectId>,
    pub negated: Vec<Node<'a>>,
    pub timed: TimedFacts,
    /// Each kind of warning is given once.
    pub seen_duplicate: bool,
    pub seen_misfit: bool,
}

impl Facts<'_, '_> {
    pub fn set_args(&mut self, terms: &[Term]) {
        self.args.clear();
        self.args.extend(terms.iter().map(|term| term.resolve(&[])));
    }

    /// An argument that is not of its declared type, unless one was found before.
    #[inline]
    pub fn first_misfit(&mut self, types: &[TypeId]) -> Option<(ObjectId, TypeId)> {
        if self.seen_misfit {
            return None;
        }
        let mut typed = self.args.iter().copied().zip(types.iter().copied());
        let misfit = typed.find(|&(object, ty)| !self.members.contains(ty, object));
        self.seen_misfit = misfit.is_some();
        misfit
    }
}

/// What a timed fact sets: an atom to a truth value, or a fluent.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Target {
    Atom(PredicateId, Box<[Term]>, bool),
    Fluent(FunctionId, Box<[Term]>),
}

#[derive(Default)]
pub(super) struct TimedFacts(pub BTreeMap<Number, BTreeMap<Target, Effect>>);

impl TimedFacts {
    pub fn into_effects(self) -> Vec<TimedEffect> {
        let at_once = |(time, effects): (_, BTreeMap<_, _>)| TimedEffect {
            time,
            effect: Effect::And(effects.into_values().collect()),
        };
        self.0.into_iter().map(at_once).collect()
    }
}
