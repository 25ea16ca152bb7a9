//! Proposes which attributes of a `properties` file mean what. Parsers differ in their names.

use crate::base::diagnostic::Diagnostic;
use crate::lab::MetricKind;
use crate::lab::imported::{Attributes, DEFAULT_COST, DEFAULT_OUTCOME, DEFAULT_SOLVED, Properties};

/// Times to a solution, the nearest to ours first. `total_time` leaves out translation.
const TIMES: [&str; 10] = [
    "time_to_solution",
    "time_for_first_plan",
    "planner_time",
    "runtime",
    "cpu_time",
    "planner_wall_clock_time",
    "wall_clock_time",
    "total_time",
    "time",
    "search_time",
];

/// Words in the names of attributes that tell of the set-up, or that Lab computes from others.
const SET_UP: [&str; 16] = [
    "node", "dir", "file", "path", "repo", "revision", "options", "name", "limit", "exit", "score",
    "start", "track", "source", "repeat", "attempts",
];

/// Attributes that outcomes are made of.
const OUTCOMES: [&str; 6] = [
    "unsolvable",
    "out_of_memory",
    "out_of_time",
    "has_invalid_plans",
    "invalid_plan",
    "unexplained_errors",
];

/// The attributes that the person named.
#[derive(Default)]
pub struct Choices {
    pub solved: Option<String>,
    pub outcome: Option<String>,
    pub cost: Option<String>,
    pub time: Option<String>,
}

fn is_set_up(name: &str, kind: MetricKind) -> bool {
    let mut words = name.split(['_', '.']);
    match kind {
        MetricKind::Text => words.any(|word| SET_UP.contains(&word)),
        _ => {
            words.any(|word| ["limit", "exit"].contains(&word))
                || name.starts_with("score_")
                || SET_UP.contains(&name)
        }
    }
}

pub fn choose(all: &Properties, choices: &Choices) -> Result<Attributes, Diagnostic> {
    let number = |name: &str| all.attribute(name).filter(|&at| all.kinds[at] == MetricKind::Number);
    let Choices { solved, outcome, cost, time } = choices;
    let unknown = [solved, cost, time].into_iter().flatten().find(|name| number(name).is_none());
    if let Some(name) = unknown.or(outcome.as_ref().filter(|name| all.attribute(name).is_none())) {
        let fault = Diagnostic::new(format!("no run has a fitting value for `{name}`"));
        return Err(fault.fix(all.suggest(name, unknown.is_some())));
    }
    let cost = cost.as_deref().unwrap_or(DEFAULT_COST);
    let candidates = solved.as_deref().into_iter().chain([DEFAULT_SOLVED, "solved", cost]);
    let Some(solved) = candidates.into_iter().find(|name| number(name).is_some()) else {
        let fault = Diagnostic::new("no run has `coverage`, or a cost, to tell that it is solved");
        return Err(fault.fix("name the attribute that does, with --solved"));
    };
    let flag = number(solved);
    let timed = |at| all.runs.iter().filter(|run| run.is(flag) && run.number(at).is_some()).count();
    let known = TIMES.into_iter().rev().filter(|name| number(name).is_some());
    let time = time.as_deref().or_else(|| known.max_by_key(|name| timed(number(name))));
    let outcome = outcome.as_deref().unwrap_or(DEFAULT_OUTCOME);
    let is_metric = |(name, kind): &(&String, &MetricKind)| {
        let is_read = [solved, outcome, cost, DEFAULT_SOLVED, TIMES[0]].contains(&name.as_str());
        !is_read && !OUTCOMES.contains(&name.as_str()) && !is_set_up(name, **kind)
    };
    let metrics = all.attributes.iter().zip(&all.kinds).filter(is_metric);
    let mut metrics = Vec::from_iter(metrics.map(|(name, _)| name.clone()));
    metrics.sort();
    let [solved, outcome, cost] = [solved, outcome, cost].map(str::to_owned);
    Ok(Attributes { solved, outcome, cost, time: time.map(str::to_owned), metrics })
}
