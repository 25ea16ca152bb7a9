//! How a metric's values are combined. The rule is declared or follows from the metric's name,
//! and a planner's figure follows from its own values alone.

use serde::Serialize;

use super::stats;

/// Shorter times count as this many seconds in means and ratios.
pub const TIME_FLOOR: f64 = 0.01;

/// It is applied within each domain, then across domains. A median is of all tasks at once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "rule", rename_all = "kebab-case")]
pub enum Rule {
    Sum,
    Mean,
    Median,
    Min,
    Max,
    GeometricMean {
        /// Lower values count as this. With none, 0 counts as 1.
        floor: Option<f64>,
    },
}

/// Whether 1 can stand in for 0 among one planner's values: not among shares or yes-or-no values.
pub(super) fn are_counts(mut values: impl Iterator<Item = f64> + Clone) -> bool {
    values.clone().any(|value| value > 1.0) && values.all(|value| value == 0.0 || value >= 1.0)
}

impl Rule {
    /// Absent for no values, and for those that have no geometric mean. See [`are_counts`].
    pub(super) fn apply(self, values: &[f64], are_counts: bool) -> Option<f64> {
        let geometric = |stand_in: &dyn Fn(f64) -> f64| {
            let logarithms = Vec::from_iter(values.iter().map(|&value| stand_in(value).ln()));
            stats::mean(&logarithms).map(f64::exp)
        };
        let combined = match self {
            Rule::Sum => values.iter().copied().reduce(|sum, value| sum + value),
            Rule::Mean => stats::mean(values),
            Rule::Median => stats::median(values.to_vec()),
            Rule::Min => values.iter().copied().reduce(f64::min),
            Rule::Max => values.iter().copied().reduce(f64::max),
            _ if values.iter().any(|&value| value < 0.0) => None,
            Rule::GeometricMean { floor: Some(floor) } => geometric(&|value| value.max(floor)),
            _ if values.iter().all(|&value| value == 0.0) => values.first().copied(),
            _ if are_counts => geometric(&|value| value.max(1.0)),
            _ if values.contains(&0.0) => None,
            _ => geometric(&|value| value),
        };
        combined.filter(|value| value.is_finite())
    }

    /// What its name leaves open, as a clause.
    pub(super) fn details(self) -> String {
        match self {
            Rule::Mean => ", by domain first".into(),
            Rule::GeometricMean { floor: None } => ", by domain first, with 0 as 1".into(),
            Rule::GeometricMean { floor: Some(floor) } => {
                format!(", by domain first, with less than {floor} as {floor}")
            }
            _ => String::new(),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Rule::Sum => "sum",
            Rule::Mean => "mean",
            Rule::Median => "median",
            Rule::Min => "minimum",
            Rule::Max => "maximum",
            Rule::GeometricMean { .. } => "geometric mean",
        }
    }
}
