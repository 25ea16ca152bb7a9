//! Durative actions, timed literals, trajectory constraints and preferences.

use super::*;

/// What a durative action has besides the conditions and effects of its start.
#[derive(Clone, Debug)]
pub struct Durative {
    pub bounds: Vec<Bound>,
    /// It must hold from just after the start until just before the end.
    pub invariant: Condition,
    pub invariant_preferences: Vec<Preference>,
    pub end_condition: Condition,
    pub end_preferences: Vec<Preference>,
    pub end_effect: Effect,
    pub delayed: Vec<DelayedEffect>,
}

/// `(COMPARISON ?duration VALUE)`.
#[derive(Clone, Debug)]
pub struct Bound {
    /// Whether the value is read before the end, and not before the start.
    pub at_end: bool,
    pub comparison: Comparison,
    pub value: Expr,
}

/// An effect at an action's end that depends on earlier states. It happens for each binding under
/// which all three conditions hold in their time.
#[derive(Clone, Debug)]
pub struct DelayedEffect {
    /// The action's parameters, then the variables of each `forall` around it.
    pub variables: Vec<Variable>,
    pub start: Condition,
    pub invariant: Condition,
    pub end: Condition,
    pub effect: Effect,
}

/// All that the problem makes happen at one time.
#[derive(Clone, Debug)]
pub struct TimedEffect {
    pub time: Number,
    /// Atoms added and deleted and values assigned, with no variables.
    pub effect: Effect,
}

/// A condition of an action or goal that may fail, at a price, once for each binding.
#[derive(Clone, Debug)]
pub struct Preference {
    pub name: PreferenceId,
    /// The action's parameters, then the variables of each `forall` around it.
    pub variables: Vec<Variable>,
    pub condition: Condition,
}

/// A demand on the states that a plan goes through.
#[derive(Clone, Debug)]
pub struct Constraint {
    /// None if it must hold.
    pub preference: Option<PreferenceId>,
    /// How many of each part's first variables are bound around the preference. It is violated
    /// once for each of their bindings under which a part fails.
    pub counted: usize,
    pub parts: Vec<Modal>,
}

/// It must hold for each binding of the variables.
#[derive(Clone, Debug)]
pub struct Modal {
    pub variables: Vec<Variable>,
    pub modality: Modality,
    /// As many of each as the modality takes.
    pub times: Vec<Number>,
    pub conditions: Vec<Condition>,
}

crate::names::named_enum! {
    Modality {
        AtEnd = "at end",
        Always = "always",
        Sometime = "sometime",
        Within = "within",
        AtMostOnce = "at-most-once",
        SometimeAfter = "sometime-after",
        SometimeBefore = "sometime-before",
        AlwaysWithin = "always-within",
        HoldDuring = "hold-during",
        HoldAfter = "hold-after",
    }
}

impl Modality {
    /// How many times and conditions it takes.
    pub fn operands(self) -> (usize, usize) {
        match self {
            Self::AtEnd | Self::Always | Self::Sometime | Self::AtMostOnce => (0, 1),
            Self::Within | Self::HoldAfter => (1, 1),
            Self::SometimeAfter | Self::SometimeBefore => (0, 2),
            Self::AlwaysWithin => (1, 2),
            Self::HoldDuring => (2, 1),
        }
    }
}
