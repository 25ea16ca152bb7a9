//! What an experiment's scripts filter, sort and draw. `site-template/types.d.ts` has the shapes.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::Result;
use super::bundle::{Bundle, Gzipped};
use crate::analysis::{Analysis, Comparison, Measure, TaskRuns, figure, pair_sentence};
use crate::export::table::ABSENT;
use crate::lab::{Better, Outcome};

const FASTER: &str = "faster";
const BETTER_PLAN: &str = "better";

#[derive(Serialize)]
pub struct MetricPart {
    pub name: String,
    pub label: String,
    better: Better,
    pub text: bool,
    /// What the scatter plot calls the better of two values.
    verdict: &'static str,
    is_time: bool,
    is_cost: bool,
    part: String,
}

pub fn outcome_names() -> Vec<String> {
    Outcome::ALL.iter().map(Outcome::to_string).chain(["pending".into()]).collect()
}

/// An outcome's place in [`outcome_names`].
fn digit(outcome: Option<Outcome>) -> char {
    (b'0' + outcome.map_or(Outcome::ALL.len() as u8, |outcome| outcome as u8)) as char
}

/// The planners that have finished a run, the best first.
pub fn started<'a>(analysis: &'a Analysis) -> &'a [usize] {
    &analysis.ranking[..analysis.grid.started.len()]
}

pub fn grid(analysis: &Analysis) -> impl Serialize {
    #[derive(Serialize)]
    struct GridJson<'a> {
        domains: Vec<&'a str>,
        groups: Vec<&'a str>,
        tasks: Vec<(usize, &'a str)>,
        counted: Vec<usize>,
        distinct: Vec<usize>,
        stand_ins: Vec<BTreeMap<usize, usize>>,
        cpus: Vec<Vec<Option<usize>>>,
        outcomes: Vec<String>,
        repeats: Vec<BTreeMap<usize, String>>,
        best_times: Vec<Option<f64>>,
    }
    let (grid, layout) = (&analysis.grid, &analysis.results().layout);
    let mut domains = indexmap::IndexSet::new();
    let tasks = layout.tasks.iter().map(|row| (domains.insert_full(&*row.domain).0, &*row.problem));
    let tasks = tasks.collect();
    let columns = || (0..layout.planners.len()).map(|planner| grid.column(planner));
    let differing = |(task, entry): (usize, &TaskRuns)| {
        entry.runs.iter().find(|run| Some(run.judgement.outcome) != entry.outcome)?;
        let run = |repeat| entry.runs.iter().find(|run| run.cell.repeat == repeat);
        let repeats = 1..=layout.repeats_of(entry.runs[0].cell.planner);
        let digits = repeats.map(|n| digit(run(n).map(|run| run.judgement.outcome)));
        Some((task, digits.collect()))
    };
    let mut models = indexmap::IndexSet::new();
    let cpus = columns().filter(|_| analysis.mixed_cpu_tasks > 0).map(|all| {
        all.iter().map(|entry| entry.cpu.map(|cpu| models.insert_full(cpu).0)).collect()
    });
    GridJson {
        tasks,
        distinct: grid.distinct(),
        stand_ins: (0..layout.planners.len()).map(|planner| grid.stand_ins(planner)).collect(),
        cpus: cpus.collect(),
        groups: domains.iter().map(|domain| layout.scheme.group(domain)).collect(),
        domains: domains.into_iter().collect(),
        counted: grid.counted().collect(),
        outcomes: columns().map(|all| all.iter().map(|e| digit(e.outcome)).collect()).collect(),
        repeats: columns()
            .map(|all| all.iter().enumerate().filter_map(differing).collect())
            .collect(),
        best_times: (0..layout.tasks.len()).map(|task| grid.best_time(task)).collect(),
    }
}

/// Writes each metric's values as a part of its own. The first is always the time.
pub fn metrics(analysis: &Analysis, bundle: &Bundle) -> Result<Vec<MetricPart>> {
    let (grid, planners) = (&analysis.grid, 0..analysis.planners.len());
    let has_values = |(at, measure): &(usize, Measure)| {
        *at == 0 || analysis.metrics.iter().any(|metric| metric.measure.name == measure.name)
    };
    let mut metrics = Vec::new();
    let costs = analysis.metrics.iter().filter(|metric| metric.measure.is_cost()).count();
    for (at, measure) in Measure::all(grid.results).into_iter().enumerate().filter(has_values) {
        let values: Vec<_> =
            planners.clone().map(|planner| measure.column(grid, planner)).collect();
        let (part, label) = (bundle.part(Gzipped::json(&values))?, measure.label());
        // The first two name the very counts that the table of a pair has.
        let verdict = match measure.better {
            _ if at == 0 => FASTER,
            _ if measure.is_cost() && costs == 1 => BETTER_PLAN,
            Better::Lower => "lower",
            Better::Higher => "higher",
        };
        metrics.push(MetricPart {
            verdict,
            is_time: measure.is_time(),
            is_cost: measure.is_cost(),
            name: measure.name,
            label,
            better: measure.better,
            text: false,
            part,
        });
    }
    for metric in &analysis.text_metrics {
        let values: Vec<_> = planners.clone().map(|planner| metric.column(grid, planner)).collect();
        let (part, name) = (bundle.part(Gzipped::json(&values))?, metric.name.to_owned());
        metrics.push(MetricPart {
            label: name.clone(),
            name,
            better: Better::Lower,
            text: true,
            verdict: "",
            is_time: false,
            is_cost: false,
            part,
        });
    }
    Ok(metrics)
}

/// Every pair from both sides.
fn comparisons(analysis: &Analysis) -> BTreeMap<[usize; 2], Comparison> {
    let sides = analysis.pairs.iter().flat_map(|pair| {
        let [a, b] = pair.planners;
        [([a, b], pair.comparison.clone()), ([b, a], pair.comparison.reversed())]
    });
    sides.collect()
}

pub fn pairs(analysis: &Analysis) -> BTreeMap<String, Value> {
    let details = |(planners, comparison): ([usize; 2], Comparison)| {
        let mut facts = vec![
            ("Solved by A only", comparison.wins.to_string()),
            ("Solved by B only", comparison.losses.to_string()),
            ("Sign test", figure::p_clause(comparison.coverage_test)),
            ("Solved by both", comparison.both_solved.to_string()),
        ];
        let mut counts = BTreeMap::from([("only", [comparison.wins, comparison.losses])]);
        if analysis.has_costs() {
            let [better, worse] = [comparison.better_plans, comparison.worse_plans];
            counts.insert(BETTER_PLAN, [better, worse]);
            facts.push(("Plan: A better : B better", format!("{better} : {worse}")));
            facts.extend(
                comparison
                    .plans_differ()
                    .then(|| ("Sign test", figure::p_clause(comparison.plans_test))),
            );
        }
        if let Some(speed) = &comparison.speed {
            counts.insert(FASTER, [speed.faster, speed.slower]);
            facts.push(("A faster : B faster", format!("{} : {}", speed.faster, speed.slower)));
            facts.push(("Speed of A over B", figure::ratio(speed.ratio)));
            facts.extend(figure::interval(speed).map(|interval| ("95% interval", interval)));
            facts.push(("Signed-rank test of the ratios", figure::p_clause(speed.test)));
        }
        if comparison.other_cpu > 0 {
            facts.push(("Not timed: CPU models differ", comparison.other_cpu.to_string()));
        }
        if comparison.copies > 0 {
            facts.push(("Copies of tasks, left out", comparison.copies.to_string()));
        }
        let sentence = pair_sentence(&comparison, planners.map(|at| analysis.planners[at].name));
        (
            format!("{} {}", planners[0], planners[1]),
            json!({ "sentence": sentence, "facts": facts, "counts": counts }),
        )
    };
    comparisons(analysis).into_iter().map(details).collect()
}

/// A row for each started planner with a cell for each; empty where there is no pair.
pub fn matrix(analysis: &Analysis) -> Vec<Value> {
    let comparisons = comparisons(analysis);
    let class = |significant, ahead| match (significant, ahead) {
        (false, _) => "",
        (true, true) => "ahead",
        (true, false) => "behind",
    };
    let cell = |comparison: &Comparison| {
        let Comparison { wins, losses, coverage_test, speed, .. } = comparison;
        json!({
            "coverage": format!("{wins} : {losses}"),
            "coverage_class": class(coverage_test.significant, wins > losses),
            "speed": speed.as_ref().map_or(ABSENT.into(), |speed| figure::ratio(speed.ratio)),
            "speed_class": speed.as_ref().map_or("", |s| class(s.is_clear(), s.ratio > 1.0)),
        })
    };
    let planners = if analysis.pairs.is_empty() { &[] } else { started(analysis) };
    let row = |&a: &usize| {
        let cells: Vec<_> = planners.iter().map(|&b| comparisons.get(&[a, b]).map(cell)).collect();
        json!({ "index": analysis.results().colours[a], "name": analysis.planners[a].name, "cells": cells })
    };
    planners.iter().map(row).collect()
}
