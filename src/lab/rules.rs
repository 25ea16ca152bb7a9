//! How a planner's raw output is judged. Rules are stored in manifests but are no input of a run.

use planalyze_pddl::PolicyFormat;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Value;
use crate::task::{Solution, Strictness};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    pub metrics: Vec<MetricRule>,
    /// In order; the first that holds wins.
    pub outcomes: Vec<OutcomeRule>,
    /// The weakest class of policy that counts as solved.
    pub solution: Solution,
    /// The format of its policies; recognised from each file where absent.
    pub policy_format: Option<PolicyFormat>,
    pub validation: Strictness,
}

impl Rules {
    /// Those of its metrics and outcome rules, each once.
    pub fn patterns(&self) -> std::collections::BTreeSet<&str> {
        let metrics = self.metrics.iter().map(|rule| rule.pattern.as_str());
        metrics.chain(self.outcomes.iter().filter_map(|rule| rule.pattern.as_deref())).collect()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct MetricRule {
    pub name: String,
    /// A regex whose first group is the value.
    pub pattern: String,
    pub pick: Pick,
    pub scale: f64,
    pub better: Better,
    pub kind: MetricKind,
    /// It is no sign of a fault if no run has it.
    pub optional: bool,
    /// What stands for a value that is printed as infinite.
    pub infinity: Option<f64>,
}

/// Which of a pattern's matches gives the value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Pick {
    First,
    #[default]
    Last,
    Min,
    Max,
    Sum,
    /// The one match, and nothing where there are several.
    Only,
    /// Each match, as a list.
    All,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Better {
    #[default]
    Lower,
    Higher,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum MetricKind {
    #[default]
    Number,
    Text,
    /// It comes of `pick = "all"`.
    #[schemars(skip)]
    List,
}

impl MetricKind {
    pub fn of(value: &Value) -> MetricKind {
        match value {
            Value::Number(_) | Value::Family(_) => MetricKind::Number,
            Value::Text(_) => MetricKind::Text,
            Value::List(_) => MetricKind::List,
        }
    }
}

/// Gives a run its outcome when all of the conditions that are present hold.
#[derive(Clone, Debug, PartialEq)]
pub struct OutcomeRule {
    pub is: Outcome,
    pub exit: Vec<i32>,
    pub signal: Vec<i32>,
    pub pattern: Option<String>,
    pub reason: Option<String>,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Solved,
    Unverified,
    Unsolvable,
    Unsolved,
    Timeout,
    Memout,
    Error,
    Invalid,
    /// An imported file lacks the run.
    #[schemars(skip)]
    #[value(skip)]
    NotRun,
}

impl Outcome {
    pub const ALL: [Outcome; 9] = [
        Outcome::Solved,
        Outcome::Unverified,
        Outcome::Unsolvable,
        Outcome::Unsolved,
        Outcome::Timeout,
        Outcome::Memout,
        Outcome::Error,
        Outcome::Invalid,
        Outcome::NotRun,
    ];
}

/// Displays an enum as the word that the lab's files use.
macro_rules! display_as_written {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}

pub(super) use display_as_written;

display_as_written!(Outcome);
