//! Results written as text, for tests.

use std::sync::Arc;

use crate::base::id::Id;
use crate::judge::{Judgement, Metric, Run, Value};
use crate::lab::{Better, Limits, MetricKind, Outcome};
use crate::results::Results;
use crate::run::job::{Exit, Hardware, Measurement, Setting};
use crate::run::schedule::{Column, Layout, Row, Series};
use crate::store::{Attempt, Provenance, Source};
use crate::task::TaskKind;
use crate::task::pddl::PddlTask;

/// Each planner has a word for each task, with `,` between repeats. A word is `-` (pending), an
/// outcome, or `time[/cost[/nodes]]` for a solved run; `@model` may follow. The limit is 100 s.
pub fn results(tasks: &str, planners: &[(&str, &str)]) -> Results {
    let limits = Limits { time_ms: 100_000, ..Limits::default() };
    let row = |name: &str| {
        let (domain, problem) = name.split_once('/').unwrap();
        let digest = Id::of(name.as_bytes());
        let kind = TaskKind::Pddl(PddlTask { domain: digest, problem: digest });
        Row { domain: domain.into(), problem: problem.into(), digest, kind }
    };
    let column = |&(name, _): &(&str, &str)| Column {
        revision: None,
        name: name.into(),
        description: String::new(),
        planner: name.into(),
        version: "1".into(),
        config: None,
        optimal: false,
        series: Series {
            recipe: Id::of(name.as_bytes()),
            command: vec![name.into()],
            plan: String::new(),
            output: vec![],
            limits,
            machine: "default".into(),
            epoch: 0,
        },
        rules: Default::default(),
        repeats: None,
    };
    let layout = Layout {
        experiment: "test".into(),
        description: String::new(),
        authors: vec![],
        limits,
        machine: "default".into(),
        repeats: planners[0].1.split(' ').next().unwrap().split(',').count() as u32,
        planners: planners.iter().map(column).collect(),
        tasks: tasks.split(' ').map(row).collect(),
        imported: Vec::new(),
        scheme: Default::default(),
    };
    let words = planners.iter().flat_map(|(_, words)| words.split([' ', ',']));
    let runs = layout.cells().zip(words).filter(|(_, word)| *word != "-").map(|(cell, word)| {
        let (word, cpu_model) = word.split_once('@').unwrap_or((word, "cpu"));
        let outcome = Outcome::ALL.into_iter().find(|outcome| outcome.to_string() == word);
        let figure = |index| word.split('/').nth(index).and_then(|text: &str| text.parse().ok());
        let hardware = Hardware { cpu_model: cpu_model.into(), ..Hardware::default() };
        let setting = Some(Setting { hardware, ..Setting::default() });
        let measurement = Measurement {
            started: Default::default(),
            exit: Exit::Code(0),
            stopped: None,
            cpu_time: figure(0).unwrap_or(50.0),
            wall_time: 1.0,
            peak_memory: 1 << 20,
            delay: None,
            any_killed: false,
        };
        Run {
            cell,
            attempt: Arc::new(Attempt {
                run: cell.run,
                round: 0,
                measurement,
                plans: vec![],
                borrowed: None,
            }),
            provenance: Arc::new(Provenance { setting, ..Provenance::default() }),
            attempts: 1,
            judgement: Judgement {
                plans: Vec::new(),
                rests_on: Vec::new(),
                slack: None,
                outcome: outcome.unwrap_or(Outcome::Solved),
                reason: None,
                cost: figure(1),
                maximize: false,
                solved_at: figure(0),
                metrics: vec![figure(2).map(Value::Number)],
            },
        }
    });
    let runs = runs.collect();
    let nodes = Metric { name: "nodes".into(), better: Better::Lower, kind: MetricKind::Number };
    Results::new(layout, Source::Published, vec![nodes], runs)
}
