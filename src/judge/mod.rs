//! Derives outcomes and metrics from raw runs.

mod results;

pub use results::{Citation, Judgement, Metric, Results, Run, Value};
