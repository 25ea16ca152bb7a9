//! What a manifest stores of declared metrics, tables and figures. The rules of `twins` hold here.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::twins::stored_as;
use crate::lab::views::{Label, SweepLine, TaskChoice, View, ViewKind};
use crate::lab::{Aggregation, Better, DerivedMetric, MetricStyle, Over};

stored_as! {
    DerivedMetric => StoredDerivedMetric,
    MetricStyle => StoredMetricStyle,
    View => StoredView,
    Label => StoredLabel,
    SweepLine => StoredSweepLine,
    TaskChoice => StoredTaskChoice,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "DerivedMetric")]
struct StoredDerivedMetric {
    name: String,
    value: String,
    inputs: Vec<String>,
    planners: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "MetricStyle")]
struct StoredMetricStyle {
    aggregate: Option<Aggregation>,
    floor: Option<f64>,
    over: Option<Over>,
    unit: Option<String>,
    better: Option<Better>,
    label: Option<String>,
    latex: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "View")]
struct StoredView {
    name: String,
    kind: ViewKind,
    title: Option<String>,
    metrics: Vec<String>,
    planners: Vec<(String, Label)>,
    choice: TaskChoice,
    among_shown: bool,
    mean_of_repeats: bool,
    fold: bool,
    difference: bool,
    decimals: Option<u8>,
    relative: bool,
    log: Option<bool>,
    parameter: Option<Label>,
    lines: Vec<SweepLine>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Label")]
struct StoredLabel {
    text: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    latex: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "SweepLine")]
struct StoredSweepLine {
    label: Label,
    points: Vec<(usize, Option<f64>)>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "TaskChoice")]
struct StoredTaskChoice {
    items: Vec<String>,
    places: Vec<usize>,
    condition: Option<String>,
}
