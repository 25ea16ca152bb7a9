//! One row for each run.

use indexmap::IndexMap;
use serde::Serialize;

use super::csv;
use crate::id::Id;
use crate::judge::{Results, Run, Value};
use crate::lab::Outcome;
use crate::store::Source;

/// Scripts depend on these fields: add to them, and rename none.
#[derive(Serialize)]
struct Row<'r> {
    id: Id,
    planner: &'r str,
    domain: &'r str,
    problem: &'r str,
    repeat: u32,
    outcome: Outcome,
    cpu_time: f64,
    wall_time: f64,
    peak_memory: u64,
    cost: Option<f64>,
    solved_at: Option<f64>,
    attempts: u32,
    source: Source,
    cpu_model: Option<&'r str>,
    reason: Option<&'r str>,
    /// A metric that did not match is left out.
    metrics: IndexMap<&'r str, Plain<'r>>,
}

const COLUMNS: [&str; 15] = [
    "id",
    "planner",
    "domain",
    "problem",
    "repeat",
    "outcome",
    "cpu_time",
    "wall_time",
    "peak_memory",
    "cost",
    "solved_at",
    "attempts",
    "source",
    "cpu_model",
    "reason",
];

/// A value as a bare number or string. A whole number has no `.0`.
pub struct Plain<'r>(pub &'r Value);

fn whole(number: f64) -> Option<i64> {
    (number as i64 as f64 == number && number.abs() < 1e15).then_some(number as i64)
}

impl Serialize for Plain<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self.0 {
            Value::Number(number) => match whole(number) {
                Some(whole) => serializer.serialize_i64(whole),
                None => serializer.serialize_f64(number),
            },
            Value::Text(ref text) => serializer.serialize_str(text),
        }
    }
}

fn row<'r>(results: &'r Results, run: &'r Run) -> Row<'r> {
    let (task, judged, measured) =
        (&results.layout.tasks[run.cell.task], &run.judgement, &run.attempt.measurement);
    let metrics = results.metrics.iter().zip(&judged.metrics);
    Row {
        id: run.cell.run,
        planner: &results.layout.planners[run.cell.planner].name,
        domain: &task.domain,
        problem: &task.problem,
        repeat: run.cell.repeat,
        outcome: judged.outcome,
        cpu_time: measured.cpu_time,
        wall_time: measured.wall_time,
        peak_memory: measured.peak_memory,
        cost: judged.cost,
        solved_at: judged.solved_at,
        attempts: run.attempts,
        source: results.source,
        cpu_model: run
            .provenance
            .setting
            .as_ref()
            .map(|setting| setting.hardware.cpu_model.as_str()),
        reason: judged.reason.as_deref(),
        metrics: metrics
            .filter_map(|(metric, value)| Some((metric.name.as_str(), Plain(value.as_ref()?))))
            .collect(),
    }
}

/// An array with one object on each line.
pub fn json(results: &Results) -> String {
    let line = |run| serde_json::to_string(&row(results, run)).expect("a row has only string keys");
    let lines: Vec<String> = results.runs.iter().map(line).collect();
    super::json::defused(format!("[\n{}\n]\n", lines.join(",\n")))
}

/// A metric that has the name of a fixed column becomes `metric_<name>`.
pub fn csv(results: &Results) -> String {
    let metric_names =
        results.metrics.iter().map(|metric| match COLUMNS.contains(&metric.name.as_str()) {
            true => format!("metric_{}", metric.name),
            false => csv::text(&metric.name).into_owned(),
        });
    let head = COLUMNS.into_iter().map(String::from).chain(metric_names).collect();
    let cells = |run| {
        let (row, text) = (row(results, run), |text: &str| csv::text(text).into_owned());
        let fixed: [String; COLUMNS.len()] = [
            row.id.to_string(),
            text(row.planner),
            text(row.domain),
            text(row.problem),
            row.repeat.to_string(),
            row.outcome.to_string(),
            row.cpu_time.to_string(),
            row.wall_time.to_string(),
            row.peak_memory.to_string(),
            csv::number(row.cost),
            csv::number(row.solved_at),
            row.attempts.to_string(),
            row.source.to_string(),
            text(row.cpu_model.unwrap_or_default()),
            text(row.reason.and_then(|reason| reason.lines().next()).unwrap_or_default()),
        ];
        let metrics = run.judgement.metrics.iter().map(|value| match value {
            Some(Value::Number(number)) => {
                whole(*number).map_or_else(|| number.to_string(), |whole| whole.to_string())
            }
            Some(Value::Text(value)) => text(value),
            None => String::new(),
        });
        fixed.into_iter().chain(metrics).collect()
    };
    csv::write([head].into_iter().chain(results.runs.iter().map(cells)))
}
