//! What the judge says of a run.

use std::sync::Arc;

use planalyze_pddl::Allowance;
use serde::{Deserialize, Serialize};

use crate::base::text::duration;
use crate::lab::{Better, MetricKind, Outcome, STANDARD_METRICS, Value};
use crate::run::job::Measurement;
use crate::run::schedule::{Cell, Layout};
use crate::store::{Attempt, Provenance, Slot, Stored};
use crate::task::ValidPlan;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metric {
    pub name: String,
    pub better: Better,
    pub kind: MetricKind,
}

#[derive(Clone, Debug)]
pub struct Run {
    pub cell: Cell,
    /// The attempt that counts, with the measured times and memory.
    pub attempt: Arc<Attempt>,
    pub provenance: Arc<Provenance>,
    /// How often the run was executed; more than 1 must be disclosed.
    pub attempts: u32,
    pub judgement: Judgement,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub outcome: Outcome,
    /// Why, where the outcome does not say all: the validator's explanation, the exit status.
    /// The first line suits grouping by cause. May hold a planner's text.
    pub reason: Option<String>,
    /// Of the best valid plan. Present only when solved, and absent for policies and file tasks.
    pub cost: Option<f64>,
    /// Empty if it handed in just one thing; see [`Judgement::valid_plans`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plans: Vec<ValidPlan>,
    /// Whether the task's metric is maximised, so that a higher `cost` is better.
    pub maximize: bool,
    /// What had to be allowed to accept its plans.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rests_on: Vec<Allowance>,
    /// For a temporal plan: how much of `cost` may be only the gaps between its happenings.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub slack: Option<f64>,
    /// CPU seconds until the first valid plan was finished. Present only when solved.
    pub solved_at: Option<f64>,
    /// One for each of [`Metric::all`].
    pub metrics: Vec<Option<Value>>,
}

impl Metric {
    /// The standard metrics, then each other one that some planner has.
    pub fn all(layout: &Layout) -> Vec<Metric> {
        let rules = || layout.planners.iter().flat_map(|column| &column.rules.metrics);
        let names = STANDARD_METRICS.into_iter().chain(rules().map(|rule| rule.name.as_str()));
        let metric = |name: &str| {
            let (better, kind) = rules()
                .find(|rule| rule.name == name)
                .map(|rule| (rule.better, rule.kind))
                .unwrap_or_default();
            Metric { name: name.to_owned(), better, kind }
        };
        names.collect::<indexmap::IndexSet<_>>().into_iter().map(metric).collect()
    }
}

impl Judgement {
    /// Those of a solved run, the earliest first.
    pub fn valid_plans(&self) -> Vec<ValidPlan> {
        match self.solved_at.zip(self.cost) {
            Some((time, cost)) if self.plans.is_empty() => vec![ValidPlan { file: 0, time, cost }],
            _ => self.plans.clone(),
        }
    }
}

impl Run {
    /// If it was executed under other time limits: "cut from 3f9a1c07b2d4, which had 30m".
    pub fn origin(&self) -> Option<String> {
        let from = self.attempt.borrowed.as_ref()?;
        let how = if self.attempt.measurement.is_cut() { "cut" } else { "whole" };
        let limit = duration(from.time_ms as f64 / 1000.0);
        Some(format!("{how} from {}, which had {limit}", from.run.short()))
    }

    /// What was measured here. An imported run has nothing.
    pub fn measured(&self) -> Option<&Measurement> {
        (!self.is_imported()).then_some(&self.attempt.measurement)
    }

    /// Whether it was imported as solved, but with no time.
    pub fn is_untimed(&self) -> bool {
        self.is_imported()
            && self.judgement.outcome == Outcome::Solved
            && self.judgement.solved_at.is_none()
    }

    /// Whether it was imported as solved, but with no cost.
    pub fn is_costless(&self) -> bool {
        self.is_imported()
            && self.judgement.outcome == Outcome::Solved
            && self.judgement.cost.is_none()
    }

    /// Whether it was measured and judged elsewhere.
    pub fn is_imported(&self) -> bool {
        self.provenance.imported.is_some()
    }

    /// None for a pending `slot`.
    pub fn of(slot: Slot, judgement: Judgement) -> Option<Run> {
        let Stored { attempt, provenance, .. } = slot.counted?;
        Some(Run { cell: slot.cell, attempt, provenance, attempts: slot.executions, judgement })
    }
}
