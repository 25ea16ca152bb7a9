//! What the validator says of a delivered file.

use crate::names::named_enum;
use crate::{Feature, Span, Task};
use serde::{Deserialize, Serialize};
use std::fmt;

/// The validator's finding. It is externally tagged, so any serde format can store it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Neither a plan nor a policy: a message such as "no solution", or binary data.
    NotAPlan {
        reason: String,
    },
    /// Not one step or rule, as in a blank file, and the goal does not hold initially. As a plan it is
    /// invalid; a planner that left such a file delivered nothing.
    NoSteps {
        explanation: Explanation,
    },
    /// The file ends in the middle of a step or rule. As a plan it is invalid; a planner that was
    /// killed while writing it delivered nothing.
    CutOff {
        explanation: Explanation,
    },
    /// `cost` is the final value of the metric, else the makespan of a temporal plan, else the
    /// number of steps. It is always finite. [`crate::Task::maximizes`] says whether more is better.
    Valid {
        cost: f64,
        length: u64,
        /// In order. Empty if the plan is valid in the exact reading.
        rests_on: Vec<Allowance>,
    },
    Invalid {
        explanation: Explanation,
    },
    /// A policy, or a plan with a non-deterministic step, followed through every outcome.
    Policy {
        class: PolicyClass,
        reachable_states: u64,
        /// Its state-action rules, without PRP's goal rule and forbidden pairs.
        rules: u64,
        /// Why it is not of the next class up: a shortest run that fails or comes to a cycle.
        explanation: Option<Explanation>,
        rests_on: Vec<Allowance>,
    },
    /// It cannot be checked: the task uses an unsupported feature, or a limit was reached.
    Unverified {
        reason: String,
    },
}

impl Verdict {
    /// The verdict on a plan that is valid in the exact reading.
    pub fn valid(cost: f64, length: u64) -> Self {
        Self::Valid { cost, length, rests_on: Vec::new() }
    }

    /// Whether this is a valid plan, and the `other` is a worse one or none.
    pub fn beats(&self, other: &Self, task: &Task) -> bool {
        match (self, other) {
            (Self::Valid { cost, .. }, Self::Valid { cost: other, .. }) => {
                if task.maximizes() {
                    cost > other
                } else {
                    cost < other
                }
            }
            _ => matches!(self, Self::Valid { .. }),
        }
    }

    /// What had to be allowed for this verdict.
    pub fn rests_on(&self) -> &[Allowance] {
        match self {
            Self::Valid { rests_on, .. } | Self::Policy { rests_on, .. } => rests_on,
            _ => &[],
        }
    }

    /// The verdict on any plan of a task that uses a feature which cannot be validated.
    pub fn unsupported(feature: Feature) -> Self {
        let beside = if feature.is_validated() { " together with `oneof`" } else { "" };
        let reason = format!("the task uses {feature}{beside}, which the validator cannot check");
        Self::Unverified { reason }
    }

    /// The verdict in one word, as `planalyze validate` prints it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Valid { .. } => "valid",
            Self::Policy { class, .. } => class.name(),
            Self::Unverified { .. } => "unverified",
            _ => "invalid",
        }
    }

    /// The explanation or reason as text, if there is one.
    pub fn why(&self) -> Option<String> {
        match self {
            Self::NotAPlan { reason } | Self::Unverified { reason } => Some(reason.clone()),
            _ => self.explanation().map(Explanation::to_string),
        }
    }

    pub fn explanation(&self) -> Option<&Explanation> {
        match self {
            Self::NoSteps { explanation }
            | Self::CutOff { explanation }
            | Self::Invalid { explanation } => Some(explanation),
            Self::Policy { explanation, .. } => explanation.as_ref(),
            _ => None,
        }
    }
}

/// What is wrong, for a person. Its size is bounded and it has no control characters.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Explanation {
    /// One line, such as "step 3, (move a b), is not applicable".
    pub summary: String,
    /// One line each: the false conditions with their values, or the steps of a failing run.
    pub details: Vec<String>,
    /// The step at fault, from 1.
    pub step: Option<u64>,
    /// The step or rule at fault, in the delivered file.
    pub span: Option<Span>,
}

impl Explanation {
    /// A fault in the text of the delivered file.
    pub(crate) fn at(text: &[u8], span: Span, fault: &str) -> Self {
        let summary = format!("line {}: {fault}", span.line(text));
        Self { summary, span: Some(span), ..Self::default() }
    }
}

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.summary)?;
        self.details.iter().try_for_each(|line| write!(f, "\n  {line}"))
    }
}

named_enum! {
    /// Ordered from worst to best, so `class >= wanted` says whether a policy is a solution.
    PolicyClass {
        /// No run reaches the goal.
        Invalid = "invalid",
        /// Some run reaches the goal, but some reachable state cannot.
        Weak = "weak",
        /// Every reachable state can reach the goal, and there is a cycle.
        StrongCyclic = "strong-cyclic",
        /// Every run reaches the goal.
        Strong = "strong",
    }
}

named_enum! {
    /// A policy file's format, named after the planner that writes it.
    PolicyFormat {
        Prp = "prp",
        Paladinus = "paladinus",
        Mynd = "mynd",
    }
}

named_enum! {
    /// A way in which an accepted plan departs from the exact reading of its task.
    Allowance {
        NumericTolerance = "numeric-tolerance",
        UnsetFluent = "unset-fluent",
        RoundedDuration = "rounded-duration",
        AddedGaps = "added-gaps",
    }
}

impl Allowance {
    /// A clause for a person, which can follow "accepted although".
    pub fn describe(self) -> &'static str {
        match self {
            Self::NumericTolerance => "a comparison holds only within the tolerance of 0.00001",
            Self::UnsetFluent => "a fluent with no value is increased or decreased, as if from 0",
            Self::RoundedDuration => "a duration is right only within the tolerance",
            Self::AddedGaps => {
                "the gaps between its steps, which LPG does not print, had to be added"
            }
        }
    }
}
