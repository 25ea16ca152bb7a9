//! Scores, aggregates and comparisons. Pure, and the only place where they are computed.
//!
//! `results` gives it judged runs, and exports and pages take its [`Analysis`]. `docs/analysis.md`
//! states every rule.

mod changes;
mod checks;
mod choice;
mod chosen;
mod competition;
mod copies;
mod differences;
pub mod figure;
mod finding;
mod grid;
pub mod imported;
mod metrics;
mod pairs;
mod rule;
mod scores;
mod stats;
mod summary;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod verdict;
mod view;
pub mod views;

pub use changes::{Changes, PlannerChange, Side, TaskChange};
pub use checks::{CheckSeverity, CrossCheck};
pub use differences::{Differences, MetricChange, Shift, TimeChange};
pub use finding::pair_sentence;
pub use grid::{Grid, Scoring, TaskRuns, Track, improves};
pub use metrics::{Measure, MetricSummary, NO_GEOMETRIC_MEAN, TextSummary};
pub use pairs::{Comparison, Pair, Speed, Test};
pub use rule::{Rule, TIME_FLOOR};
pub use scores::Scores;
pub use summary::{Analysis, DomainSummary, PlannerSummary, RunCounts};
pub use verdict::{Answer, Conclusion, Unfinished, Verdict};
pub use view::narrow;
