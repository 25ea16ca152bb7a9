//! The parts of PDDL that a task can use and a planner can support.

use crate::names::named_enum;
use serde::{Deserialize, Serialize};
use std::fmt;

named_enum! {
    /// Named as the PDDL requirement where there is one.
    Feature {
        /// Every planner supports it, so no task is said to use it.
        Strips = "strips",
        Typing = "typing",
        /// `not` around an atom in a precondition, goal or other condition.
        NegativePreconditions = "negative-preconditions",
        /// `or`, `imply`, or `not` around more than an atom.
        DisjunctivePreconditions = "disjunctive-preconditions",
        Equality = "equality",
        ExistentialPreconditions = "existential-preconditions",
        UniversalPreconditions = "universal-preconditions",
        /// `when` or `forall` in an effect.
        ConditionalEffects = "conditional-effects",
        DerivedPredicates = "derived-predicates",
        /// `total-cost` is increased by a number or by a function's value, or is minimized.
        ActionCosts = "action-costs",
        /// Any other use of numbers.
        NumericFluents = "numeric-fluents",
        /// `oneof` in an effect.
        NonDeterministic = "non-deterministic",
        DurativeActions = "durative-actions",
        TimedInitialLiterals = "timed-initial-literals",
        Constraints = "constraints",
        Preferences = "preferences",
        ProbabilisticEffects = "probabilistic-effects",
        /// The processes and events of PDDL+.
        Processes = "processes",
        ObjectFluents = "object-fluents",
        /// An uncertain initial state, or sensing actions.
        PartialObservability = "partial-observability",
        /// `^`, `sqrt`, `sin` and the like.
        MathFunctions = "math-functions",
        /// `#t` in a durative action.
        ContinuousEffects = "continuous-effects",
        /// A modality such as `always` below another, or below `or`, `not`, `imply` or `exists`.
        NestedConstraints = "nested-constraints",
    }
}

impl Feature {
    /// Whether plans can be checked on a task that uses it.
    pub fn is_validated(self) -> bool {
        self <= Self::Preferences
    }
}

/// A set of features. It is stored as a list of names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(from = "Vec<Feature>", into = "Vec<Feature>")]
pub struct Features(u32);

impl Features {
    pub fn contains(self, feature: Feature) -> bool {
        self.0 & (1 << feature as u32) != 0
    }

    pub fn insert(&mut self, feature: Feature) {
        self.0 |= 1 << feature as u32;
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// The features that `other` lacks.
    pub fn difference(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn iter(self) -> impl Iterator<Item = Feature> {
        Feature::ALL.iter().copied().filter(move |f| self.contains(*f))
    }

    /// What a PDDL requirement such as `adl`, without its colon, stands for.
    pub fn of_requirement(name: &str) -> Option<Self> {
        use Feature::*;
        let features: &[Feature] = match name {
            "adl" | "ucpop" => &[
                Typing,
                NegativePreconditions,
                DisjunctivePreconditions,
                Equality,
                ExistentialPreconditions,
                UniversalPreconditions,
                ConditionalEffects,
            ],
            "quantified-preconditions" => &[ExistentialPreconditions, UniversalPreconditions],
            "disjunctive-preconditions" => &[DisjunctivePreconditions, NegativePreconditions],
            "fluents" => &[NumericFluents, ActionCosts, ObjectFluents],
            "numeric-fluents" => &[NumericFluents, ActionCosts],
            "duration-inequalities" => &[DurativeActions],
            "continuous-effects" => &[DurativeActions, ContinuousEffects],
            "timed-initial-literals" => &[DurativeActions, TimedInitialLiterals],
            "time" => &[Processes],
            "mdp" | "rewards" => &[ProbabilisticEffects],
            "contingent" => &[PartialObservability],
            "domain-axioms" => &[DerivedPredicates],
            "goal-utilities" => &[Preferences],
            _ => &[name.parse().ok()?],
        };
        Some(features.iter().copied().collect())
    }
}

impl FromIterator<Feature> for Features {
    fn from_iter<I: IntoIterator<Item = Feature>>(features: I) -> Self {
        let mut set = Self::default();
        features.into_iter().for_each(|f| set.insert(f));
        set
    }
}

impl From<Vec<Feature>> for Features {
    fn from(features: Vec<Feature>) -> Self {
        features.into_iter().collect()
    }
}

impl From<Features> for Vec<Feature> {
    fn from(features: Features) -> Self {
        features.iter().collect()
    }
}

impl fmt::Display for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.iter().map(Feature::name).collect::<Vec<_>>().join(", "))
    }
}
