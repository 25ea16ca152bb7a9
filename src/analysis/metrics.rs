//! Metrics aggregated over commonly solved tasks, and text metrics counted by value.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::grid::{Grid, solved_at};
use super::stats;
use crate::judge::{Results, Run, Value};
use crate::lab::{Better, MetricKind};
use crate::text::count;

/// Shorter times count as this many seconds in means and ratios.
pub const TIME_FLOOR: f64 = 0.01;

/// A figure that runs have: one of ours, or a metric of the experiment.
#[derive(Clone, Debug, Serialize)]
pub struct Measure {
    pub name: String,
    pub better: Better,
    /// `s`, `MiB` or nothing.
    pub unit: &'static str,
    #[serde(skip)]
    origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    Time,
    Cost { maximize: bool },
    CpuTime,
    Memory,
    Metric(usize),
}

const OWN: [(&str, &str, Origin); 5] = [
    ("time_to_solution", "s", Origin::Time),
    ("cost", "", Origin::Cost { maximize: false }),
    ("maximized_cost", "", Origin::Cost { maximize: true }),
    ("cpu_time", "s", Origin::CpuTime),
    ("peak_memory", "MiB", Origin::Memory),
];

impl Measure {
    /// The numeric measures, `time_to_solution` first.
    pub fn all(results: &Results) -> Vec<Measure> {
        let own = OWN.into_iter().map(|(name, unit, origin)| {
            let maximized = origin == Origin::Cost { maximize: true };
            let better = if maximized { Better::Higher } else { Better::Lower };
            Measure { name: name.into(), better, unit, origin }
        });
        let numeric = results.metrics.iter().enumerate().filter(|m| m.1.kind == MetricKind::Number);
        let metrics = numeric.map(|(index, metric)| {
            let name = &metric.name;
            let taken = OWN.iter().any(|own| own.0 == name);
            Measure {
                name: if taken { format!("metrics.{name}") } else { name.clone() },
                better: metric.better,
                unit: if name == "time" || name.ends_with("_time") { "s" } else { "" },
                origin: Origin::Metric(index),
            }
        });
        own.chain(metrics).collect()
    }

    fn of_run(&self, run: &Run) -> Option<f64> {
        let (judgement, measurement) = (&run.judgement, &run.attempt.measurement);
        match self.origin {
            Origin::Time => Some(solved_at(run)),
            Origin::Cost { maximize } => judgement.cost.filter(|_| judgement.maximize == maximize),
            Origin::CpuTime => Some(measurement.cpu_time),
            Origin::Memory => Some(measurement.peak_memory as f64 / f64::from(1 << 20)),
            Origin::Metric(index) => match judgement.metrics[index] {
                Some(Value::Number(number)) => Some(number),
                _ => None,
            },
        }
    }

    /// One planner's value on each task that it solved.
    pub fn column(&self, grid: &Grid, planner: usize) -> Vec<Option<f64>> {
        let higher = self.better == Better::Higher;
        let median = |runs| grid.options.median(runs, higher, |run| self.of_run(run));
        let entries = grid.column(planner).iter();
        entries.map(|entry| entry.solved().then(|| median(entry.runs)).flatten()).collect()
    }

    /// The name with its unit.
    pub fn label(&self) -> String {
        match self.unit {
            "" => self.name.clone(),
            unit => format!("{} ({unit})", self.name),
        }
    }
}

/// How values are combined: within each domain, then across domains.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(tag = "rule", rename_all = "kebab-case")]
pub enum Rule {
    Sum,
    Mean,
    /// Lower values count as `floor`.
    GeometricMean {
        floor: f64,
    },
}

impl Rule {
    fn choose(measure: &Measure, values: impl Iterator<Item = f64> + Clone) -> Rule {
        if matches!(measure.origin, Origin::Cost { .. }) || measure.name == "solution_size" {
            return Rule::Sum;
        }
        let smallest_positive = values.clone().filter(|&value| value > 0.0).reduce(f64::min);
        let floor = match smallest_positive {
            _ if values.clone().any(|value| value < 0.0) => return Rule::Mean,
            _ if measure.unit == "s" => TIME_FLOOR,
            // A floor of 1 would make every mean of a yes-or-no metric 1.
            _ if values.clone().all(|value| value == 0.0 || value == 1.0) => return Rule::Mean,
            Some(smallest) => smallest.min(1.0),
            None => return Rule::Mean,
        };
        Rule::GeometricMean { floor }
    }

    fn apply(self, values: impl Iterator<Item = f64>) -> Option<f64> {
        let mut values: Vec<f64> = values.collect();
        let combined = match self {
            Rule::Sum => values.into_iter().reduce(|sum, value| sum + value),
            Rule::Mean => stats::mean(&values),
            Rule::GeometricMean { floor } => {
                values.iter_mut().for_each(|value| *value = value.max(floor).ln());
                stats::mean(&values).map(f64::exp)
            }
        };
        combined.filter(|value| value.is_finite())
    }

    pub fn name(self) -> &'static str {
        match self {
            Rule::Sum => "sum",
            Rule::Mean => "mean",
            Rule::GeometricMean { .. } => "geometric mean",
        }
    }
}

#[derive(Debug, Serialize)]
pub struct MetricSummary {
    #[serde(flatten)]
    pub measure: Measure,
    #[serde(flatten)]
    pub rule: Rule,
    #[serde(flatten)]
    pub overall: Aggregate,
    /// In the order of the analysis's domains.
    pub domains: Vec<Aggregate>,
}

#[derive(Debug, Serialize)]
pub struct Aggregate {
    /// The tasks that every planner with this metric solved with a value for it.
    pub tasks: usize,
    /// For each planner.
    pub values: Vec<Option<f64>>,
}

impl MetricSummary {
    fn new(grid: &Grid, measure: Measure) -> Option<MetricSummary> {
        let planners = grid.results.layout.planners.len();
        let columns: Vec<_> = (0..planners).map(|p| measure.column(grid, p)).collect();
        let reporting: Vec<_> = columns.iter().filter(|c| c.iter().any(Option::is_some)).collect();
        reporting.first()?;
        let is_common = |task: &usize| reporting.iter().all(|column| column[*task].is_some());
        let common: Vec<Vec<usize>> = (grid.domains.iter())
            .map(|domain| domain.counted.iter().copied().filter(is_common).collect())
            .collect();
        let rule = Rule::choose(&measure, columns.iter().flatten().flatten().copied());
        let aggregate = |tasks: &Vec<usize>| {
            let combine =
                |column: &Vec<Option<f64>>| rule.apply(tasks.iter().filter_map(|&t| column[t]));
            Aggregate { tasks: tasks.len(), values: columns.iter().map(combine).collect() }
        };
        let domains: Vec<Aggregate> = common.iter().map(aggregate).collect();
        let across = |planner: usize| rule.apply(domains.iter().filter_map(|d| d.values[planner]));
        let overall = Aggregate {
            tasks: domains.iter().map(|domain| domain.tasks).sum(),
            values: (0..planners).map(across).collect(),
        };
        Some(MetricSummary { measure, rule, overall, domains })
    }

    /// Which tasks it counts, and how.
    pub fn explanation(&self) -> String {
        let tasks = count(self.overall.tasks, "task");
        let over = format!("over the {tasks} solved by every planner that reports it");
        let by_domain = "first in each domain and then across domains";
        let better = if self.measure.better == Better::Higher { "Higher" } else { "Lower" };
        match self.rule {
            Rule::Sum => format!("Sum {over}. {better} is better."),
            Rule::Mean => format!("Mean {over}, {by_domain}. {better} is better."),
            Rule::GeometricMean { floor } => format!(
                "Geometric mean {over}, {by_domain}. Values below {floor} count as {floor}. \
                 {better} is better."
            ),
        }
    }
}

pub(super) fn numbers(grid: &Grid) -> Vec<MetricSummary> {
    let measures = Measure::all(grid.results).into_iter();
    measures.filter_map(|measure| MetricSummary::new(grid, measure)).collect()
}

/// How many runs of each planner gave each value, whatever their outcome.
pub type Counts<'a> = BTreeMap<&'a str, Vec<usize>>;

#[derive(Debug, Serialize)]
pub struct TextSummary<'a> {
    pub name: &'a str,
    /// Index into [`Results::metrics`].
    #[serde(skip)]
    index: usize,
    pub counts: Counts<'a>,
    /// In the order of the analysis's domains.
    pub domains: Vec<Counts<'a>>,
}

impl TextSummary<'_> {
    /// One planner's value on each task; where repeats differ, all their values.
    pub fn column(&self, grid: &Grid, planner: usize) -> Vec<Option<String>> {
        let joined = |runs: &[Run]| {
            let texts = runs.iter().filter_map(|run| match &run.judgement.metrics[self.index] {
                Some(Value::Text(text)) => Some(&**text),
                _ => None,
            });
            let texts = Vec::from_iter(texts.collect::<BTreeSet<_>>());
            (!texts.is_empty()).then(|| texts.join(" / "))
        };
        grid.column(planner).iter().map(|entry| joined(entry.runs)).collect()
    }
}

pub(super) fn texts<'a>(grid: &Grid<'a>) -> Vec<TextSummary<'a>> {
    let planners = grid.results.layout.planners.len();
    let tally = |index: usize, tasks: &mut dyn Iterator<Item = usize>| {
        let mut counts = Counts::new();
        for task in tasks {
            for run in grid.started.iter().flat_map(|&planner| grid.entry(planner, task).runs) {
                if let Some(Value::Text(text)) = &run.judgement.metrics[index] {
                    counts.entry(text).or_insert_with(|| vec![0; planners])[run.cell.planner] += 1;
                }
            }
        }
        counts
    };
    (grid.results.metrics.iter().enumerate())
        .filter(|(_, metric)| metric.kind == MetricKind::Text)
        .map(|(index, metric)| TextSummary {
            name: &metric.name,
            index,
            counts: tally(index, &mut grid.counted()),
            domains: (grid.domains.iter())
                .map(|domain| tally(index, &mut domain.counted.iter().copied()))
                .collect(),
        })
        .filter(|summary| !summary.counts.is_empty())
        .collect()
}
