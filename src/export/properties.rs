//! Every run as a `properties` file, which Downward Lab's reports read.
//!
//! A name of Lab's is used only with Lab's meaning. `total_time` and `memory`, for one, are those
//! of Fast Downward's search alone, so they come only from metrics of these names.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::format::{Download, Export, Render};
use super::json::defused;
use super::runs::{Plain, RunSource};
use crate::analysis::TIME_FLOOR;
use crate::base::files::stem;
use crate::judge::{Run, Value};
use crate::lab::{MetricKind, Outcome};
use crate::results::Results;
use crate::run::job::Exit;
use crate::run::schedule::Row;
use crate::task::TaskKind;

pub(super) const EXPORT: Export = Export {
    name: "lab",
    help: "Every run, as a `properties` file for Downward Lab's reports",
    download: Some(Download {
        label: "Lab properties",
        about: "Runs, for Downward Lab",
        ending: "-properties.json",
    }),
    render: Render::Runs(write),
};

/// The attributes that only we fill in. A metric of the same name is written as `metrics.NAME`.
const OWN: &str = "id algorithm domain problem repeat experiment_name source run_dir coverage \
                   unsolvable error unexplained_errors cost planner_time_limit \
                   planner_memory_limit attempts rests_on time_to_solution cut";

/// Lab keeps the members of this family in one object.
const INITIAL_H: &str = "initial_h_values";

/// The counts that score 1 and 0.
const COUNTS: [f64; 2] = [100.0, 1e6];

/// A figure under Lab's name that a run has unless a metric of that name gives it.
type Derived = (&'static str, fn(&Properties) -> Option<f64>);

const DERIVED: [Derived; 16] = [
    ("plan_length", |it| it.run.judgement.cost.and(it.metric("solution_size"))),
    ("planner_time", |it| it.planner_time()),
    ("memory", |it| it.memory()),
    ("planner_memory", |it| it.planner_memory()),
    ("planner_wall_clock_time", |it| {
        it.run.measured().filter(|m| m.delay.is_none())?.known_wall_time()
    }),
    ("planner_exit_code", |it| match it.run.measured().filter(|m| m.stopped.is_none())?.exit {
        Exit::Code(code) => Some(code.into()),
        _ => None,
    }),
    ("cpu_time", |it| it.run.measured()?.known_cpu_time()),
    ("peak_memory", |it| Some(it.run.measured()?.known_peak_memory()? as f64)),
    ("score_expansions", |it| it.score("expansions", COUNTS)),
    ("score_evaluations", |it| it.score("evaluations", COUNTS)),
    ("score_generated", |it| it.score("generated", COUNTS)),
    ("score_total_time", |it| it.score("total_time", [1.0, it.limits().0?])),
    ("score_search_time", |it| it.score("search_time", [1.0, it.limits().0?])),
    ("score_memory", |it| {
        it.place("raw_memory").and(it.score("memory", [2000.0, it.limits().1? * 1024.0]))
    }),
    ("score_planner_time", |it| Some(log_score(it.planner_time(), [1.0, it.limits().0?]))),
    ("score_planner_memory", |it| {
        it.place("translator_peak_memory")?;
        Some(log_score(it.planner_memory(), [2000.0, it.limits().1? * 1024.0]))
    }),
];

struct Properties<'a> {
    results: &'a Results,
    /// For each metric.
    keys: &'a [String],
    /// Each with the metric of its name.
    derived: &'a [(Derived, Option<usize>)],
    run: &'a Run,
    id: [&'a str; 3],
}

/// Lab names a problem by its file.
pub(super) fn problem_file(row: &Row) -> Cow<'_, str> {
    match row.kind {
        TaskKind::Pddl(_) if stem(&row.problem, "sas").is_none() => {
            format!("{}.pddl", row.problem).into()
        }
        _ => row.problem.as_str().into(),
    }
}

/// 1 up to `low`, falling with the logarithm to 0 at `high`; 0 for no value.
fn log_score(value: Option<f64>, [low, high]: [f64; 2]) -> f64 {
    let score = |value: f64| (value.clamp(low, high).ln() - high.ln()) / (low.ln() - high.ln());
    value.map_or(0.0, |value| if low < high { score(value) + 0.0 } else { 1.0 })
}

fn write(results: &Results, json: &mut dyn Write) -> io::Result<()> {
    let layout = &results.layout;
    let key = |metric: &crate::judge::Metric| {
        let is_own = OWN.split(' ').any(|own| own == metric.name)
            || metric.kind != MetricKind::Number && DERIVED.iter().any(|it| it.0 == metric.name);
        if is_own { format!("metrics.{}", metric.name) } else { metric.name.clone() }
    };
    let keys = &Vec::from_iter(results.metrics.iter().map(key));
    let place = |name: &str| keys.iter().position(|key| key == name);
    // Lab's scores come from its parsers for Fast Downward.
    let derived = DERIVED
        .into_iter()
        .filter(|it| !it.0.starts_with("score_") || place("total_time").is_some());
    let derived = &Vec::from_iter(derived.map(|it| (it, place(it.0))));
    json.write_all(b"{")?;
    // Lab leaves out a run that was not made.
    let made = results.runs.iter().filter(|run| run.judgement.outcome != Outcome::NotRun);
    for (index, run) in made.enumerate() {
        // Lab has no repeats, so each is an algorithm of its own.
        let name = &layout.planners[run.cell.planner].name;
        let algorithm = if layout.repeats_of(run.cell.planner) > 1 {
            &format!("{name} (repeat {})", run.cell.repeat)
        } else {
            name
        };
        let task = &layout.tasks[run.cell.task];
        let id = [algorithm.as_str(), &task.domain, &problem_file(task)];
        json.write_all(if index == 0 { &b"\n"[..] } else { b",\n" })?;
        let mut line = Vec::with_capacity(1024);
        serde_json::to_writer(&mut line, &id.join("/"))?;
        line.push(b':');
        serde_json::to_writer(&mut line, &Properties { results, keys, derived, run, id })?;
        json.write_all(defused(String::from_utf8(line).expect("JSON is text")).as_bytes())?;
    }
    json.write_all(b"\n}\n")
}

impl Properties<'_> {
    fn place(&self, name: &str) -> Option<usize> {
        self.keys.iter().position(|key| key == name)
    }

    fn metric(&self, name: &str) -> Option<f64> {
        self.run.judgement.metrics[self.place(name)?].as_ref()?.number()
    }

    fn is_solved(&self) -> bool {
        self.run.judgement.outcome == Outcome::Solved
    }

    /// The seconds and MiB that the whole planner had.
    fn limits(&self) -> (Option<f64>, Option<f64>) {
        let (time, memory) = self.results.layout.limits_of(self.run.cell.planner);
        (time.map(|millis| millis as f64 / 1e3), memory.map(|bytes| (bytes >> 20) as f64))
    }

    /// The CPU time of the whole planner, which Lab gives only for a solved run.
    fn planner_time(&self) -> Option<f64> {
        let measured = || self.run.measured()?.known_cpu_time();
        self.metric("planner_time").or_else(measured).filter(|_| self.is_solved())
    }

    /// A search that was stopped has it too, if it had found a plan.
    fn memory(&self) -> Option<f64> {
        self.metric("memory").or_else(|| self.metric("raw_memory").filter(|_| self.is_solved()))
    }

    fn planner_memory(&self) -> Option<f64> {
        let translator = self.metric("translator_peak_memory").filter(|_| self.is_solved())?;
        Some(translator.max(self.memory()?))
    }

    fn score(&self, name: &str, range: [f64; 2]) -> Option<f64> {
        self.place(name)?;
        let has_ended = self.is_solved() || self.run.judgement.outcome == Outcome::Unsolvable;
        Some(log_score(self.metric(name).filter(|_| has_ended), range))
    }
}

impl Serialize for Properties<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Properties { results, run, id, .. } = *self;
        let judgement = &run.judgement;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", &id)?;
        for (key, value) in ["algorithm", "domain", "problem"].into_iter().zip(id) {
            map.serialize_entry(key, value)?;
        }
        map.serialize_entry("repeat", &run.cell.repeat)?;
        // Lab's error table links to `run_dir`; the id is what `planalyze log` takes.
        map.serialize_entry("run_dir", &run.cell.run.short())?;
        map.serialize_entry("experiment_name", &results.layout.experiment)?;
        map.serialize_entry("source", &RunSource::of(results, run))?;
        map.serialize_entry("attempts", &run.attempts)?;
        map.serialize_entry("coverage", &u8::from(self.is_solved()))?;
        map.serialize_entry("unsolvable", &u8::from(judgement.outcome == Outcome::Unsolvable))?;
        map.serialize_entry("error", error_name(judgement.outcome))?;
        if matches!(judgement.outcome, Outcome::Error | Outcome::Invalid) {
            let reason = judgement.reason.as_deref().unwrap_or(error_name(judgement.outcome));
            map.serialize_entry("unexplained_errors", &[reason])?;
        }
        if !judgement.rests_on.is_empty() {
            map.serialize_entry("rests_on", &judgement.rests_on)?;
        }
        let (time_limit, memory_limit) = self.limits();
        let own = [
            ("cost", judgement.cost),
            ("time_to_solution", judgement.solved_at),
            ("cut", run.attempt.measurement.is_cut().then_some(1.0)),
            ("planner_time_limit", time_limit),
            ("planner_memory_limit", memory_limit),
        ];
        let is_given = |at: &Option<usize>| at.is_some_and(|at| judgement.metrics[at].is_some());
        let derived = self.derived.iter().filter(|(_, at)| !is_given(at));
        let derived = derived.map(|((key, derive), _)| (*key, derive(self)));
        for (key, value) in own.into_iter().chain(derived) {
            value.map(|it| map.serialize_entry(key, &Plain(&Value::Number(it)))).transpose()?;
        }
        let mut initial_h = indexmap::IndexMap::new();
        for (key, value) in self.keys.iter().zip(&judgement.metrics) {
            let Some(value) = value else { continue };
            match (key.as_str(), value) {
                // Lab's parser raises these to the floor, and its geometric means rely on that.
                ("search_time" | "total_time", Value::Number(time)) => {
                    map.serialize_entry(key, &time.max(TIME_FLOOR))?
                }
                ("planner_time", _) if !self.is_solved() => {}
                _ => match key.strip_prefix(INITIAL_H).and_then(|rest| rest.strip_prefix('.')) {
                    Some(heuristic) => _ = initial_h.insert(heuristic, Plain(value)),
                    None => map.serialize_entry(key, &Plain(value))?,
                },
            }
        }
        if !initial_h.is_empty() {
            map.serialize_entry(INITIAL_H, &initial_h)?;
        }
        map.end()
    }
}

/// Lab's word for an outcome that names no component of a planner, where it has one.
fn error_name(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Solved => "success",
        Outcome::Unverified => "unverified",
        Outcome::Unsolvable => "unsolvable",
        Outcome::Unsolved => "incomplete-search-found-no-plan",
        Outcome::Timeout => "timeout",
        Outcome::Memout => "out-of-memory",
        Outcome::Error => "critical-error",
        Outcome::Invalid => "invalid-plan",
        Outcome::NotRun => "not-run",
    }
}
