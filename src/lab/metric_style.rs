//! What an experiment says of a metric beyond its pattern.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Better;

/// The figures that every experiment has without any metric.
pub const OWN_MEASURES: [&str; 5] =
    ["time_to_solution", "cost", "maximized_cost", "cpu_time", "peak_memory"];

#[derive(Clone, Debug, PartialEq)]
pub struct DerivedMetric {
    pub name: String,
    /// An expression over a run.
    pub value: String,
    /// The names that it reads.
    pub inputs: Vec<String>,
    /// The planners whose entry defines it. None means all.
    pub planners: Vec<String>,
}

/// What is said of a metric. What is not said follows from its name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct MetricStyle {
    pub aggregate: Option<Aggregation>,
    pub floor: Option<f64>,
    pub over: Option<Over>,
    pub unit: Option<String>,
    /// Of a metric with no pattern here.
    pub better: Option<Better>,
    pub label: Option<String>,
    pub latex: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Aggregation {
    Sum,
    Mean,
    GeometricMean,
    Median,
    Min,
    Max,
}

/// Which runs a metric counts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Over {
    #[default]
    Solved,
    All,
}

impl MetricStyle {
    pub(super) fn over(self, base: &MetricStyle) -> MetricStyle {
        let base = base.clone();
        MetricStyle {
            floor: self.floor.or(base.floor.filter(|_| self.aggregate.is_none())),
            aggregate: self.aggregate.or(base.aggregate),
            over: self.over.or(base.over),
            unit: self.unit.or(base.unit),
            better: self.better.or(base.better),
            label: self.label.or(base.label),
            latex: self.latex.or(base.latex),
        }
    }
}

/// What comes before the `*`, where `name` stands for a family of metrics.
pub fn family_prefix(name: &str) -> Option<&str> {
    name.strip_suffix('*')
}
