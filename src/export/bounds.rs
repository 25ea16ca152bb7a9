//! The best costs that were validated here, in the competitions' form of bounds.

use std::collections::BTreeMap;

use super::properties::problem_file;
use super::runs::Plain;
use crate::analysis::improves;
use crate::judge::Value;
use crate::results::Results;

#[derive(Default)]
pub struct BestCosts(BTreeMap<String, f64>);

impl BestCosts {
    /// Imported runs are left out, since their plans were not checked here.
    pub fn add(&mut self, results: &Results) {
        for run in results.runs.iter().filter(|run| !run.is_imported()) {
            let Some(cost) = run.judgement.cost else { continue };
            let row = &results.layout.tasks[run.cell.task];
            let best =
                self.0.entry(format!("{}/{}", row.domain, problem_file(row))).or_insert(cost);
            if improves(cost, *best, run.judgement.maximize) {
                *best = cost;
            }
        }
    }

    pub fn json(&self) -> String {
        let values = Vec::from_iter(self.0.values().map(|cost| Value::Number(*cost)));
        super::json::pretty(&BTreeMap::from_iter(self.0.keys().zip(values.iter().map(Plain))))
    }
}
