//! What is stored of the live types that manifests and batches hold. A state's id is the hash of
//! these fields, in this order.
//!
//! A live type has no encoding but its twin's. So a new live field does not compile until it is
//! listed here: with `#[serde(skip)]` if it is no part of a citation, and otherwise with a default
//! for which it is left out.

use std::collections::BTreeMap;

use planalyze_pddl::PolicyFormat;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::base::id::Id;
use crate::lab::imported::{Attributes, ImportedPlanner};
use crate::lab::views::View;
use crate::lab::{Better, Limits, MetricKind, MetricRule, Outcome, OutcomeRule, Pick};
use crate::lab::{Bound, DerivedMetric, MetricStyle, Rules, Scheme};
use crate::run::schedule::{Column, Layout, Row, Series};
use crate::source::Revision;
use crate::task::{Solution, Strictness, TaskKind};

/// Has each live type written and read as its twin, with no copy between them.
macro_rules! stored_as {
    ($($live:ty => $twin:ty,)*) => {$(
        impl Serialize for $live {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                <$twin>::serialize(self, serializer)
            }
        }

        impl<'de> Deserialize<'de> for $live {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                <$twin>::deserialize(deserializer)
            }
        }
    )*};
}

pub(super) use stored_as;

stored_as! {
    Layout => StoredLayout,
    Column => StoredPlanner,
    Revision => StoredRevision,
    Row => StoredTask,
    Series => StoredSeries,
    Limits => StoredLimits,
    Rules => StoredRules,
    MetricRule => StoredMetricRule,
    OutcomeRule => StoredOutcomeRule,
    Scheme => StoredScheme,
    Bound => StoredBound,
    ImportedPlanner => StoredImportedPlanner,
    Attributes => StoredAttributes,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Layout")]
struct StoredLayout {
    experiment: String,
    description: String,
    authors: Vec<String>,
    limits: Limits,
    machine: String,
    repeats: u32,
    planners: Vec<Column>,
    tasks: Vec<Row>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    imported: Vec<ImportedPlanner>,
    #[serde(default, skip_serializing_if = "is_plain")]
    scheme: Scheme,
}

fn is_plain(scheme: &Scheme) -> bool {
    *scheme == Scheme::default()
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Scheme")]
struct StoredScheme {
    bounds: BTreeMap<String, Bound>,
    groups: BTreeMap<String, String>,
    variants: Vec<Vec<String>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    derived: Vec<DerivedMetric>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    styles: BTreeMap<String, MetricStyle>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    views: Vec<View>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Bound")]
struct StoredBound {
    lower: Option<f64>,
    upper: Option<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ImportedPlanner")]
struct StoredImportedPlanner {
    name: String,
    description: String,
    place: usize,
    optimal: bool,
    import: String,
    algorithm: String,
    file: Id,
    attributes: Attributes,
    cpu: Option<String>,
    time_ms: Option<u64>,
    memory: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    least_time_ms: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    least_memory: Option<u64>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Attributes")]
struct StoredAttributes {
    solved: String,
    outcome: String,
    cost: String,
    time: Option<String>,
    metrics: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Column")]
struct StoredPlanner {
    name: String,
    description: String,
    planner: String,
    version: String,
    config: Option<String>,
    optimal: bool,
    series: Series,
    rules: Rules,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    revision: Option<Revision>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    repeats: Option<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Revision")]
struct StoredRevision {
    commit: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    edited: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Row")]
struct StoredTask {
    domain: String,
    problem: String,
    digest: Id,
    #[serde(rename = "check")]
    kind: TaskKind,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Series")]
struct StoredSeries {
    recipe: Id,
    command: Vec<String>,
    plan: String,
    output: Vec<String>,
    limits: Limits,
    machine: String,
    epoch: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Limits")]
struct StoredLimits {
    time_ms: u64,
    wall_ms: u64,
    memory: u64,
    cores: u32,
    processes: u32,
    scratch: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Rules")]
struct StoredRules {
    metrics: Vec<MetricRule>,
    outcomes: Vec<OutcomeRule>,
    solution: Solution,
    policy_format: Option<PolicyFormat>,
    #[serde(default, skip_serializing_if = "Strictness::is_default", with = "StoredStrictness")]
    validation: Strictness,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Strictness")]
struct StoredStrictness {
    exact: bool,
    temporal_tolerance: Option<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "MetricRule")]
struct StoredMetricRule {
    name: String,
    pattern: String,
    pick: Pick,
    scale: f64,
    better: Better,
    kind: MetricKind,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    optional: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    infinity: Option<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "OutcomeRule")]
struct StoredOutcomeRule {
    is: Outcome,
    exit: Vec<i32>,
    signal: Vec<i32>,
    pattern: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
}
