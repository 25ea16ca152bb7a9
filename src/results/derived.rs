//! What expressions see of a run, and the metrics that are derived from it.

use std::sync::LazyLock;

use super::judged::Results;
use crate::judge::{Metric, Run, Value};
use crate::lab::expression::{About, Datum, Expression, Facts, Mistake, Name, Vocabulary};
use crate::lab::{Better, Outcome, family_prefix};
use crate::run::schedule::Layout;

pub struct RunFacts<'r> {
    pub layout: &'r Layout,
    pub run: &'r Run,
}

pub fn outcome_datum(outcome: Outcome) -> Datum<'static> {
    static WORDS: LazyLock<Vec<String>> =
        LazyLock::new(|| Outcome::ALL.iter().map(Outcome::to_string).collect());
    Datum::Text(&WORDS[outcome as usize])
}

impl<'r> RunFacts<'r> {
    pub fn of(&self, name: Name) -> Option<Datum<'r>> {
        let RunFacts { layout, run } = *self;
        let (judgement, task) = (&run.judgement, &layout.tasks[run.cell.task]);
        let number = match name {
            Name::Domain => return Some(Datum::Text(&task.domain)),
            Name::Problem => return Some(Datum::Text(&task.problem)),
            Name::Planner => return Some(Datum::Text(&layout.planners[run.cell.planner].name)),
            Name::Outcome => return Some(outcome_datum(judgement.outcome)),
            Name::Solved => return Some((judgement.outcome == Outcome::Solved).into()),
            Name::Metric(place) => match judgement.metrics.get(place)?.as_ref()? {
                Value::Text(text) => return Some(Datum::Text(text)),
                Value::List(list) => return Some(Datum::List(list)),
                value => value.number(),
            },
            Name::Repeat => Some(run.cell.repeat.into()),
            Name::Time => judgement.solved_at,
            Name::Cost => judgement.cost,
            Name::CpuTime => run.measured()?.known_cpu_time(),
            Name::WallTime => run.measured().filter(|it| it.delay.is_none())?.known_wall_time(),
            Name::Memory => Some(run.measured()?.known_peak_memory()? as f64 / f64::from(1 << 20)),
            Name::TimeLimit => Some(layout.limits_of(run.cell.planner).0? as f64 / 1000.0),
        };
        number.map(Datum::Number)
    }
}

impl Facts for RunFacts<'_> {
    fn get(&self, name: Name, _: Option<usize>) -> Option<Datum<'_>> {
        self.of(name)
    }
}

impl Results {
    /// What expressions over these results can speak of.
    pub fn vocabulary(&self) -> Vocabulary {
        let planners = &self.layout.planners;
        let rules = planners.iter().flat_map(|column| &column.rules.metrics);
        Vocabulary {
            metrics: self.metrics.iter().map(|it| (it.name.clone(), it.kind)).collect(),
            families: rules.filter_map(|rule| Some(family_prefix(&rule.name)?.into())).collect(),
            planners: planners.iter().map(|column| column.name.clone()).collect(),
        }
    }

    /// Keeps the runs for which `condition` holds.
    pub fn keep_runs(&mut self, condition: &str) -> Result<(), Mistake> {
        let (condition, layout) =
            (self.vocabulary().condition(condition, About::Run)?, &self.layout);
        self.runs.retain(|run| condition.holds(&RunFacts { layout, run }));
        Ok(())
    }
}

/// Gives each run its derived metrics. They are never stored with a judgement.
pub fn derive(mut results: Results) -> Results {
    let mut steps: Vec<(usize, Expression, Vec<bool>)> = Vec::new();
    for derived in &results.layout.scheme.derived {
        // The lab was checked with the same names, so only a damaged state fails here.
        let Ok(expression) = results.vocabulary().value(&derived.value) else { continue };
        let known = results.metrics.iter().position(|metric| metric.name == derived.name);
        let place = known.unwrap_or_else(|| {
            let (name, kind) = (derived.name.clone(), expression.kind);
            results.metrics.push(Metric { name, better: Better::Lower, kind });
            results.metrics.len() - 1
        });
        let applies = |name| derived.planners.is_empty() || derived.planners.contains(name);
        let planners = results.layout.planners.iter().map(|column| applies(&column.name));
        steps.push((place, expression, planners.collect()));
    }
    let Results { layout, metrics, runs, .. } = &mut results;
    for metric in metrics.iter_mut() {
        let said = layout.scheme.style(&metric.name).and_then(|style| style.better);
        metric.better = said.unwrap_or(metric.better);
    }
    for run in runs.iter_mut().take_while(|_| !steps.is_empty()) {
        let (planner, values) = (run.cell.planner, &mut run.judgement.metrics);
        values.reserve_exact(metrics.len() - values.len());
        values.resize(metrics.len(), None);
        for (place, expression, _) in steps.iter().filter(|step| step.2[planner]) {
            let value = expression.value(&RunFacts { layout, run }).map(|datum| match datum {
                Datum::Number(number) => Value::Number(number),
                Datum::Text(text) => Value::Text(text.into()),
                Datum::List(list) => Value::List(list.into()),
            });
            run.judgement.metrics[*place] = value;
        }
    }
    results
}
