//! One row for each run.

use std::borrow::Cow;
use std::io;

use indexmap::IndexMap;
use planalyze_pddl::Allowance;
use serde::Serialize;

use super::csv;
use super::format::{Download, Export, Render};
use crate::base::id::Id;
use crate::judge::{Run, Value};
use crate::lab::Outcome;
use crate::results::Results;
use crate::store::Source;

pub(super) const EXPORT: Export = Export {
    name: "csv",
    help: "One row for each run",
    download: Some(Download {
        label: "CSV of runs",
        about: "One row for each run",
        ending: "-runs.csv",
    }),
    render: Render::Runs(write_csv),
};

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum RunSource {
    Trials,
    Published,
    Imported,
}

impl RunSource {
    pub fn of(results: &Results, run: &Run) -> RunSource {
        match results.source {
            _ if run.is_imported() => RunSource::Imported,
            Source::Trials => RunSource::Trials,
            Source::Published => RunSource::Published,
        }
    }
}

/// Scripts depend on these fields: add to them, and rename none.
#[derive(Serialize)]
struct RunRow<'r> {
    id: Id,
    planner: &'r str,
    domain: &'r str,
    problem: &'r str,
    repeat: u32,
    outcome: Outcome,
    cpu_time: Option<f64>,
    wall_time: Option<f64>,
    peak_memory: Option<u64>,
    cost: Option<f64>,
    solved_at: Option<f64>,
    attempts: u32,
    source: RunSource,
    cpu_model: Option<&'r str>,
    reason: Option<&'r str>,
    /// The seconds of `wall_time` in which it was kept from its cores, where that is noticeable.
    delay: Option<f64>,
    rests_on: &'r [Allowance],
    /// Whether it is only the start of a longer run.
    cut: bool,
    /// The run that was executed, if that had other time limits.
    taken_from: Option<Id>,
    /// Of a planner that has a source.
    commit: Option<&'r str>,
    /// Its files were a checkout's, and differed from the commit's.
    edited: bool,
    /// It was executed as a trial, and published afterwards.
    adopted: bool,
    /// Each valid plan, the earliest first. An import does not tell.
    plans: Vec<PlanRow>,
    /// A metric that did not match is left out.
    metrics: IndexMap<&'r str, Plain<'r>>,
}

#[derive(Serialize)]
struct PlanRow {
    time: f64,
    cost: f64,
}

const COLUMNS: [&str; 17] = [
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
    "delay",
    "cut",
];

/// A value as a bare number or string. A whole number has no `.0`.
pub struct Plain<'r>(pub &'r Value);

fn whole(number: f64) -> Option<i64> {
    (number as i64 as f64 == number && number.abs() < 1e15).then_some(number as i64)
}

struct PlainNumber(f64);

impl Serialize for PlainNumber {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match whole(self.0) {
            Some(whole) => serializer.serialize_i64(whole),
            None => serializer.serialize_f64(self.0),
        }
    }
}

impl Serialize for Plain<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self.0 {
            Value::Number(number) => PlainNumber(number).serialize(serializer),
            Value::Text(ref text) => serializer.serialize_str(text),
            Value::List(ref all) => serializer.collect_seq(all.iter().map(|it| PlainNumber(*it))),
            Value::Family(ref all) => {
                serializer.collect_map(all.iter().map(|(ending, it)| (ending, PlainNumber(*it))))
            }
        }
    }
}

/// Without its plans and metrics.
fn row<'r>(results: &'r Results, run: &'r Run) -> RunRow<'r> {
    let (task, judged, measured) =
        (&results.layout.tasks[run.cell.task], &run.judgement, run.measured());
    let revision = results.layout.planners[run.cell.planner].revision.as_ref();
    RunRow {
        id: run.cell.run,
        planner: &results.layout.planners[run.cell.planner].name,
        domain: &task.domain,
        problem: &task.problem,
        repeat: run.cell.repeat,
        outcome: judged.outcome,
        cpu_time: measured.and_then(|it| it.known_cpu_time()),
        wall_time: measured.and_then(|it| it.known_wall_time()),
        peak_memory: measured.and_then(|it| it.known_peak_memory()),
        cost: judged.cost,
        solved_at: judged.solved_at,
        attempts: run.attempts,
        source: RunSource::of(results, run),
        cpu_model: run.provenance.cpu(),
        reason: judged.reason.as_deref(),
        delay: measured.and_then(|it| it.known_delay()),
        rests_on: &judged.rests_on,
        cut: run.attempt.measurement.is_cut(),
        taken_from: run.attempt.borrowed.as_ref().map(|from| from.run),
        commit: revision.map(|revision| &*revision.commit),
        edited: revision.is_some_and(|revision| revision.edited),
        adopted: run.provenance.adopted.is_some(),
        plans: Vec::new(),
        metrics: IndexMap::default(),
    }
}

/// An array with one object on each line.
pub fn json(results: &Results) -> String {
    let mut json = b"[".to_vec();
    for (index, run) in results.runs.iter().enumerate() {
        let metrics = results.metrics.iter().zip(&run.judgement.metrics);
        let metrics =
            metrics.filter_map(|(metric, value)| Some((&*metric.name, Plain(value.as_ref()?))));
        json.extend(if index == 0 { &b"\n"[..] } else { b",\n" });
        let plans = run.judgement.valid_plans().into_iter().filter(|_| !run.is_imported());
        let plans = plans.map(|plan| PlanRow { time: plan.time, cost: plan.cost }).collect();
        let row = RunRow { plans, metrics: metrics.collect(), ..row(results, run) };
        serde_json::to_writer(&mut json, &row).expect("a row has only string keys");
    }
    json.extend(b"\n]\n");
    super::json::defused(String::from_utf8(json).expect("JSON is text"))
}

pub fn csv(results: &Results) -> String {
    let mut text = Vec::new();
    write_csv(results, &mut text).expect("memory takes writes");
    String::from_utf8(text).expect("cells are text")
}

/// A metric that has the name of a fixed column becomes `metric_<name>`.
fn write_csv(results: &Results, out: &mut dyn io::Write) -> io::Result<()> {
    let mut writer = ::csv::WriterBuilder::new().has_headers(false).from_writer(out);
    let metric_names =
        results.metrics.iter().map(|metric| match COLUMNS.contains(&metric.name.as_str()) {
            true => format!("metric_{}", metric.name),
            false => csv::text(&metric.name).into_owned(),
        });
    writer.write_record(COLUMNS.into_iter().map(String::from).chain(metric_names))?;
    let mut metrics = Vec::new();
    for run in &results.runs {
        let row = row(results, run);
        let names = [row.planner, row.domain, row.problem].map(csv::text);
        let reason = row.reason.and_then(|reason| reason.lines().next());
        let remarks = [row.cpu_model, reason].map(|text| text.map(csv::text));
        let [times, solution] = [[row.cpu_time, row.wall_time], [row.cost, row.solved_at]]
            .map(|figures| figures.map(|figure| figure.map(Field::number)));
        metrics.clear();
        metrics.extend(run.judgement.metrics.iter().map(|value| match value.as_ref()? {
            Value::Number(number) => Some(Field::number(*number)),
            Value::Text(text) => Some(Field::Text(csv::text(text))),
            several => Some(Field::Text(several.to_string().into())),
        }));
        let RunRow { id, repeat, outcome, peak_memory, attempts, source, .. } = row;
        let notes = (row.delay.map(Field::number), row.cut);
        let figures = (times, peak_memory, solution, attempts);
        writer
            .serialize((id, names, repeat, outcome, figures, source, remarks, notes, &metrics))?;
    }
    writer.flush()
}

#[derive(Serialize)]
#[serde(untagged)]
enum Field<'r> {
    Whole(i64),
    Fraction(f64),
    Text(Cow<'r, str>),
}

impl Field<'_> {
    /// With every digit and no exponent, which the writer would give a very small or large one.
    fn number(number: f64) -> Self {
        match whole(number) {
            Some(whole) => Field::Whole(whole),
            None if (1e-4..1e15).contains(&number.abs()) => Field::Fraction(number),
            None => Field::Text(number.to_string().into()),
        }
    }
}
