//! One algorithm of a Downward Lab `properties` file as a source of runs.

use std::collections::HashMap;

use super::{ForeignRun, ForeignRuns};
use crate::judge::{Metric, Value};
use crate::lab::imported::{ImportedPlanner, LabRun, Limit, Properties};
use crate::lab::{Better, MetricKind, Outcome};
use crate::run::schedule::Row;

/// Attributes with which parsers in common use flag an outcome, the weightiest first. Some set
/// `unsolvable` for a search within the planner, though the planner went on until a limit.
const FLAGS: [(&str, Outcome); 5] = [
    ("has_invalid_plans", Outcome::Invalid),
    ("invalid_plan", Outcome::Invalid),
    ("out_of_memory", Outcome::Memout),
    ("out_of_time", Outcome::Timeout),
    ("unsolvable", Outcome::Unsolvable),
];

pub struct LabFile<'a> {
    /// Each with its time limit.
    runs: HashMap<(&'a str, &'a str), (&'a LabRun, Option<u64>)>,
    metrics: Vec<Metric>,
    /// For each attribute, the metric that it is.
    places: Vec<Option<usize>>,
    solved: Option<usize>,
    outcome: Option<usize>,
    cost: Option<usize>,
    time: Option<usize>,
    unexplained: Option<usize>,
    flags: [(Option<usize>, Outcome); 5],
}

/// The outcome of an unsolved run whose `error` is `word`, as Lab and the competitions write it.
fn outcome_of(word: &str) -> Outcome {
    let word = word.trim().to_lowercase().replace(['_', ' '], "-");
    let has = |parts: &[&str]| parts.iter().any(|part| word.contains(part));
    match word.as_str() {
        "" | "none" | "success" => Outcome::Unsolved,
        "unverified" => Outcome::Unverified,
        "not-run" => Outcome::NotRun,
        _ if has(&["invalid-plan"]) => Outcome::Invalid,
        _ if has(&["incomplete", "unsolved"]) => Outcome::Unsolved,
        _ if has(&["unsolvable"]) => Outcome::Unsolvable,
        _ if has(&["out-of-memory", "memout"]) => Outcome::Memout,
        _ if has(&["out-of-time", "timeout", "sigxcpu"]) => Outcome::Timeout,
        _ => Outcome::Error,
    }
}

impl<'a> LabFile<'a> {
    pub fn new(all: &'a Properties, planner: &ImportedPlanner) -> LabFile<'a> {
        let (chosen, algorithm) =
            (&planner.attributes, all.algorithms.get_index_of(&planner.algorithm));
        let own = all.runs.iter().filter(|run| Some(run.algorithm) == algorithm);
        let (stated, least) = (Limit::Time.reader(all), planner.least_time_ms.or(planner.time_ms));
        let named = |run: &'a LabRun| {
            let (domain, problem) = &all.tasks[run.task];
            ((&**domain, &**problem), (run, stated(run).max(least)))
        };
        let (mut metrics, mut places) = (Vec::new(), vec![None; all.attributes.len()]);
        for (name, at) in chosen.metrics.iter().filter_map(|it| Some((it, all.attribute(it)?))) {
            places[at] = Some(metrics.len());
            // Lab's own scores run from 0 to 1.
            let better = if name.starts_with("score_") { Better::Higher } else { Better::Lower };
            metrics.push(Metric { name: name.clone(), better, kind: all.kinds[at] });
        }
        LabFile {
            runs: own.map(named).collect(),
            metrics,
            places,
            solved: all.attribute(&chosen.solved),
            outcome: all.attribute(&chosen.outcome),
            cost: all.attribute(&chosen.cost),
            time: chosen.time.as_ref().and_then(|time| all.attribute(time)),
            unexplained: all.attribute("unexplained_errors"),
            flags: FLAGS.map(|(name, outcome)| (all.attribute(name), outcome)),
        }
    }

    fn verdict(&self, run: &LabRun) -> (Outcome, Option<String>) {
        let word = run.get(self.outcome).map(Value::to_string);
        let flagged = self.flags.iter().find(|(flag, _)| run.is(*flag)).map(|flag| flag.1);
        // An attribute that is the cost too tells by being there, since a plan may cost 0.
        let is_solved =
            run.is(self.solved) || (self.solved == self.cost && run.get(self.cost).is_some());
        let unexplained = || run.get(self.unexplained).map(Value::to_string);
        match (flagged, word.as_deref().map(outcome_of)) {
            (Some(Outcome::Invalid), _) | (_, Some(Outcome::Invalid)) => {
                (Outcome::Invalid, Some("the imported file calls a plan invalid".into()))
            }
            _ if is_solved => (Outcome::Solved, None),
            (Some(Outcome::Unsolvable), Some(limit @ (Outcome::Timeout | Outcome::Memout))) => {
                (limit, None)
            }
            (Some(outcome), _) => (outcome, None),
            (_, Some(Outcome::Error)) => {
                (Outcome::Error, word.into_iter().chain(unexplained()).reduce(|a, b| a + "\n" + &b))
            }
            (_, Some(outcome)) => (outcome, None),
            // Lab could not parse it.
            (_, None) if run.get(self.solved).is_none() && unexplained().is_some() => {
                (Outcome::Error, unexplained())
            }
            (_, None) => (Outcome::Unsolved, None),
        }
    }
}

impl ForeignRuns for LabFile<'_> {
    fn metrics(&self) -> Vec<Metric> {
        self.metrics.clone()
    }

    fn run(&self, task: &Row) -> Option<ForeignRun> {
        let (run, time_limit_ms) = *self.runs.get(&(&task.domain, &task.problem))?;
        let (outcome, reason) = self.verdict(run);
        let values = run.values.iter().filter_map(|(attribute, value)| {
            let at = self.places[*attribute]?;
            (self.metrics[at].kind == MetricKind::of(value)).then(|| (at, value.clone()))
        });
        Some(ForeignRun {
            outcome,
            reason,
            cost: run.number(self.cost),
            time: run.number(self.time).filter(|time| *time >= 0.0),
            time_limit_ms,
            values: values.collect(),
        })
    }
}
