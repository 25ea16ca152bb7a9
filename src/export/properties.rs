//! Every run as a `properties` file, which Downward Lab's reports read.

use std::io::{self, Write};

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::format::{Download, Export, Render};
use super::json::defused;
use crate::analysis::TIME_FLOOR;
use crate::judge::{Run, Value};
use crate::lab::Outcome;
use crate::results::Results;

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

/// The attributes that we fill in. A metric of the same name is written as `metrics.NAME`.
const OWN: &str = "id algorithm domain problem repeat experiment_name source run_dir \
                   coverage unsolvable error unexplained_errors cost plan_length total_time \
                   planner_time planner_wall_clock_time memory limit_search_time \
                   limit_search_memory attempts rests_on cut";

struct Properties<'a> {
    results: &'a Results,
    /// For each metric.
    keys: &'a [String],
    run: &'a Run,
    id: [&'a str; 3],
}

fn write(results: &Results, json: &mut dyn Write) -> io::Result<()> {
    let layout = &results.layout;
    let key = |name: &String| match OWN.split(' ').any(|own| own == name) {
        true => format!("metrics.{name}"),
        false => name.clone(),
    };
    let keys: Vec<String> = results.metrics.iter().map(|metric| key(&metric.name)).collect();
    json.write_all(b"{")?;
    for (index, run) in results.runs.iter().enumerate() {
        // Lab has no repeats, so each is an algorithm of its own.
        let name = &layout.planners[run.cell.planner].name;
        let algorithm =
            if layout.repeats > 1 { &format!("{name} (repeat {})", run.cell.repeat) } else { name };
        let task = &layout.tasks[run.cell.task];
        let id = [algorithm.as_str(), &task.domain, &task.problem];
        json.write_all(if index == 0 { &b"\n"[..] } else { b",\n" })?;
        let mut line = Vec::with_capacity(1024);
        serde_json::to_writer(&mut line, &id.join("/"))?;
        line.push(b':');
        serde_json::to_writer(&mut line, &Properties { results, keys: &keys, run, id })?;
        json.write_all(defused(String::from_utf8(line).expect("JSON is text")).as_bytes())?;
    }
    json.write_all(b"\n}\n")
}

impl Serialize for Properties<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Properties { results, run, id, .. } = *self;
        let (judgement, measurement) = (&run.judgement, &run.attempt.measurement);
        let limits = results.layout.limits;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("id", &id)?;
        for (key, value) in ["algorithm", "domain", "problem"].into_iter().zip(id) {
            map.serialize_entry(key, value)?;
        }
        map.serialize_entry("repeat", &run.cell.repeat)?;
        // Lab's error table links to `run_dir`; the id is what `planalyze log` takes.
        map.serialize_entry("run_dir", &run.cell.run.short())?;
        map.serialize_entry("experiment_name", &results.layout.experiment)?;
        map.serialize_entry("source", &results.source)?;
        map.serialize_entry("attempts", &run.attempts)?;
        map.serialize_entry("coverage", &u8::from(judgement.outcome == Outcome::Solved))?;
        map.serialize_entry("unsolvable", &u8::from(judgement.outcome == Outcome::Unsolvable))?;
        map.serialize_entry("error", error_name(judgement.outcome))?;
        if matches!(judgement.outcome, Outcome::Error | Outcome::Invalid) {
            let reason = judgement.reason.as_deref().unwrap_or(error_name(judgement.outcome));
            map.serialize_entry("unexplained_errors", &[reason])?;
        }
        if !judgement.rests_on.is_empty() {
            map.serialize_entry("rests_on", &judgement.rests_on)?;
        }
        // Lab's parser raises two times to this floor, and its geometric means rely on that.
        let total_time = judgement.solved_at.map(|time| time.max(TIME_FLOOR));
        let figures = [
            ("cost", judgement.cost),
            ("total_time", total_time),
            ("planner_time", measurement.known_cpu_time()),
            (
                "planner_wall_clock_time",
                measurement.known_wall_time().filter(|_| measurement.delay.is_none()),
            ),
        ];
        for (key, value) in figures {
            value.map(|value| map.serialize_entry(key, &value)).transpose()?;
        }
        match measurement.known_peak_memory() {
            Some(bytes) => map.serialize_entry("memory", &(bytes >> 10))?,
            None => map.serialize_entry("cut", &1)?,
        }
        map.serialize_entry("limit_search_time", &limits.time().as_secs_f64())?;
        map.serialize_entry("limit_search_memory", &(limits.memory >> 20))?;
        for (key, value) in self.keys.iter().zip(&judgement.metrics) {
            match value {
                Some(Value::Number(time)) if key == "search_time" => {
                    map.serialize_entry(key, &time.max(TIME_FLOOR))?
                }
                Some(Value::Number(number)) => {
                    map.serialize_entry(key, number)?;
                    if key == "solution_size" {
                        map.serialize_entry("plan_length", number)?;
                    }
                }
                Some(Value::Text(text)) => map.serialize_entry(key, text)?,
                None => {}
            }
        }
        map.end()
    }
}

/// Lab's word for an outcome, where it has one.
fn error_name(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Solved => "success",
        Outcome::Unverified => "unverified",
        Outcome::Unsolvable => "search-unsolvable",
        Outcome::Unsolved => "search-unsolvable-incomplete",
        Outcome::Timeout => "search-out-of-time",
        Outcome::Memout => "search-out-of-memory",
        Outcome::Error => "search-critical-error",
        Outcome::Invalid => "invalid-plan",
    }
}
