//! Metrics aggregated over commonly solved tasks, and text metrics counted by value.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::grid::{Grid, TaskRuns, solved_at};
use super::rule::{Rule, TIME_FLOOR, are_counts};
use super::stats;
use crate::base::text::count;
use crate::judge::{Run, Value};
use crate::lab::views::Label;
use crate::lab::{Aggregation, Better, MetricKind, MetricStyle, Over, Scheme};
use crate::results::Results;

/// A figure that runs have: one of ours, or a metric of the experiment.
#[derive(Clone, Debug, Serialize)]
pub struct Measure {
    pub name: String,
    pub better: Better,
    /// Such as `s` or `MiB`; empty for none.
    pub unit: String,
    pub over: Over,
    /// Whether it is a time or is derived from one, and so depends on the CPU.
    #[serde(skip)]
    pub is_timed: bool,
    #[serde(skip)]
    style: MetricStyle,
    #[serde(skip)]
    origin: MeasureSource,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum MeasureSource {
    Time,
    Cost { maximize: bool },
    CpuTime,
    Memory,
    Metric(usize),
}

const OWN: [(&str, &str, MeasureSource); 5] = [
    ("time_to_solution", "s", MeasureSource::Time),
    ("cost", "", MeasureSource::Cost { maximize: false }),
    ("maximized_cost", "", MeasureSource::Cost { maximize: true }),
    ("cpu_time", "s", MeasureSource::CpuTime),
    ("peak_memory", "MiB", MeasureSource::Memory),
];

/// With the names that Downward Lab and the competitions give to times.
fn is_time(name: &str) -> bool {
    ["time", "runtime", "time_for_first_plan"].contains(&name)
        || name.starts_with("translator_time_")
        || name.ends_with("_time") && !name.starts_with("score_")
}

/// Whether the metric, or one that it is derived from, is a time.
fn is_timed(scheme: &Scheme, name: &str) -> bool {
    let (mut names, bare) = (BTreeSet::from([name]), |it| str::trim_start_matches(it, "metrics."));
    for metric in scheme.derived.iter().rev() {
        if names.contains(metric.name.as_str()) {
            names.extend(metric.inputs.iter().map(|input| bare(input)));
        }
    }
    names.into_iter().any(|name| match scheme.style(name).and_then(|it| it.unit.as_deref()) {
        Some(unit) => ["ns", "us", "µs", "ms", "s", "min", "h"].contains(&unit),
        None => is_time(name) || name == OWN[0].0,
    })
}

/// A figure of one planner on one task: the median over its repeats.
pub(super) fn fold_repeats(
    grid: &Grid,
    entry: &TaskRuns,
    (over, higher_is_better): (Over, bool),
    figure: impl Fn(&Run) -> Option<f64>,
) -> Option<f64> {
    entry.outcome?;
    match (over, entry.runs) {
        (Over::Solved, runs) => {
            grid.options.median(runs, higher_is_better, figure).filter(|_| entry.solved())
        }
        (Over::All, [run]) => figure(run),
        (Over::All, runs) => stats::median(runs.iter().map(figure).collect::<Option<_>>()?),
    }
}

impl Measure {
    /// The numeric measures, `time_to_solution` first.
    pub fn all(results: &Results) -> Vec<Measure> {
        let scheme = &results.layout.scheme;
        let styled = |name: String, style: Option<&MetricStyle>, better, unit: &str, origin| {
            let style = style.cloned().unwrap_or_default();
            Measure {
                is_timed: is_timed(scheme, name.trim_start_matches("metrics.")),
                unit: style.unit.clone().unwrap_or(unit.into()),
                over: style.over.unwrap_or_default(),
                name,
                better,
                style,
                origin,
            }
        };
        let own = OWN.into_iter().map(|(name, unit, origin)| {
            let maximized = origin == MeasureSource::Cost { maximize: true };
            let better = if maximized { Better::Higher } else { Better::Lower };
            let is_own = results.metrics.iter().all(|metric| metric.name != name);
            styled(name.into(), scheme.styles.get(name).filter(|_| is_own), better, unit, origin)
        });
        let numeric = results.metrics.iter().enumerate().filter(|m| m.1.kind == MetricKind::Number);
        let metrics = numeric.map(|(index, metric)| {
            let name = &metric.name;
            let taken = OWN.iter().any(|own| own.0 == name);
            let shown = if taken { format!("metrics.{name}") } else { name.clone() };
            let unit = if is_time(name) { "s" } else { "" };
            styled(shown, scheme.style(name), metric.better, unit, MeasureSource::Metric(index))
        });
        own.chain(metrics).collect()
    }

    fn of_run(&self, run: &Run) -> Option<f64> {
        let judgement = &run.judgement;
        match self.origin {
            MeasureSource::Time => (!run.is_untimed()).then(|| solved_at(run)),
            MeasureSource::Cost { maximize } => {
                judgement.cost.filter(|_| judgement.maximize == maximize)
            }
            MeasureSource::CpuTime => run.measured()?.known_cpu_time(),
            MeasureSource::Memory => {
                Some(run.measured()?.known_peak_memory()? as f64 / f64::from(1 << 20))
            }
            MeasureSource::Metric(index) => match judgement.metrics[index] {
                Some(Value::Number(number)) => Some(number),
                _ => None,
            },
        }
    }

    /// One planner's value on each task that counts for it.
    pub fn column(&self, grid: &Grid, planner: usize) -> Vec<Option<f64>> {
        let rule = (self.over, self.better == Better::Higher);
        let has_value = |run: &Run| self.origin != MeasureSource::Time || grid.options.accepts(run);
        let figure = |run: &Run| self.of_run(run).filter(|_| has_value(run));
        grid.column(planner).iter().map(|entry| fold_repeats(grid, entry, rule, figure)).collect()
    }

    pub fn is_time(&self) -> bool {
        self.unit == "s"
    }

    pub fn is_cost(&self) -> bool {
        matches!(self.origin, MeasureSource::Cost { .. })
    }

    pub fn rule(&self) -> Rule {
        let is_size = ["solution_size", "plan_length"].contains(&&*self.name);
        match self.style.aggregate {
            None if self.is_cost() || is_size => Rule::Sum,
            Some(Aggregation::Sum) => Rule::Sum,
            Some(Aggregation::Mean) => Rule::Mean,
            Some(Aggregation::Median) => Rule::Median,
            Some(Aggregation::Min) => Rule::Min,
            Some(Aggregation::Max) => Rule::Max,
            None | Some(Aggregation::GeometricMean) => Rule::GeometricMean {
                floor: self.style.floor.or(self.is_time().then_some(TIME_FLOOR)),
            },
        }
    }

    /// What declared tables and figures call it.
    pub(super) fn heading(&self) -> Label {
        let name = match self.origin {
            MeasureSource::Time => "Time".to_owned(),
            MeasureSource::CpuTime => "CPU time".to_owned(),
            _ => capitalised(&self.name.replace('_', " ")),
        };
        let unit = if self.unit.is_empty() { String::new() } else { format!(" ({})", self.unit) };
        Label {
            text: self.style.label.clone().unwrap_or(name) + &unit,
            latex: self.style.latex.clone().map(|it| it + &crate::base::tex::escape(&unit)),
        }
    }

    /// The name with its unit.
    pub fn label(&self) -> String {
        match self.unit.as_str() {
            "" => self.name.clone(),
            unit => format!("{} ({unit})", self.name),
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
    /// Commonly solved tasks that a time leaves out, because CPU models differ.
    pub other_cpu: usize,
    /// Whether the rule gives no figure for some planner's values.
    #[serde(skip)]
    pub has_gaps: bool,
}

#[derive(Debug, Serialize)]
pub struct Aggregate {
    /// The tasks that every planner with this metric solved with a value for it.
    pub tasks: usize,
    /// For each planner.
    pub values: Vec<Option<f64>>,
}

impl Aggregate {
    /// Of each planner's column: across the domains, and in each over its `common` tasks.
    pub(super) fn by_domain(
        rule: Rule,
        columns: &[Vec<Option<f64>>],
        common: &[Vec<usize>],
    ) -> (Aggregate, Vec<Aggregate>) {
        let planners = 0..columns.len();
        let counts =
            Vec::from_iter(columns.iter().map(|c| are_counts(c.iter().flatten().copied())));
        let aggregate = |tasks: &Vec<usize>| {
            let combine = |planner: usize| {
                let values = Vec::from_iter(tasks.iter().filter_map(|&t| columns[planner][t]));
                rule.apply(&values, counts[planner])
            };
            Aggregate { tasks: tasks.len(), values: planners.clone().map(combine).collect() }
        };
        let domains: Vec<Aggregate> = common.iter().map(aggregate).collect();
        let across = |planner: usize| {
            if rule == Rule::Median {
                let values = common.iter().flatten().filter_map(|&task| columns[planner][task]);
                return stats::median(values.collect());
            }
            let values = domains.iter().filter(|d| d.tasks > 0).map(|d| d.values[planner]);
            rule.apply(&values.collect::<Option<Vec<f64>>>()?, counts[planner])
        };
        let tasks = domains.iter().map(|domain| domain.tasks).sum();
        (Aggregate { tasks, values: planners.map(across).collect() }, domains)
    }
}

impl MetricSummary {
    fn new(grid: &Grid, measure: &Measure, rule: Rule) -> Option<MetricSummary> {
        let planners = 0..grid.results.layout.planners.len();
        let columns: Vec<_> = planners.clone().map(|p| measure.column(grid, p)).collect();
        let reports = |&planner: &usize| columns[planner].iter().any(Option::is_some);
        let reporting: Vec<usize> = planners.clone().filter(reports).collect();
        reporting.first()?;
        let is_common = |task: &usize| reporting.iter().all(|&p| columns[p][*task].is_some());
        let is_mixed = |task: &usize| measure.is_timed && grid.mixes_cpus(&reporting, *task);
        let common: Vec<Vec<usize>> = (grid.domains.iter())
            .map(|domain| domain.counted.iter().copied().filter(|t| is_common(t) && !is_mixed(t)))
            .map(Vec::from_iter)
            .collect();
        let (overall, domains) = Aggregate::by_domain(rule, &columns, &common);
        Some(MetricSummary {
            measure: measure.clone(),
            rule,
            other_cpu: grid.counted().filter(is_common).count() - overall.tasks,
            has_gaps: overall.tasks > 0 && reporting.iter().any(|&p| overall.values[p].is_none()),
            overall,
            domains,
        })
    }

    /// Which tasks it counts, and how.
    pub fn explanation(&self) -> String {
        let tasks = count(self.overall.tasks, "task");
        let same_cpu = if self.other_cpu > 0 { ", on one CPU model" } else { "" };
        let verb = if self.measure.over == Over::All { "measured for" } else { "solved by" };
        let over = format!("over the {tasks} {verb} every planner that reports it{same_cpu}");
        let by_domain = "first in each domain and then across domains";
        let rule = match self.rule {
            Rule::Sum | Rule::Median | Rule::Min | Rule::Max => {
                format!("{} {over}.", capitalised(self.rule.name()))
            }
            Rule::Mean => format!("Mean {over}, {by_domain}."),
            Rule::GeometricMean { floor: Some(floor) } => {
                format!(
                    "Geometric mean {over}, {by_domain}. Values below {floor} count as {floor}."
                )
            }
            Rule::GeometricMean { floor: None } => {
                format!("Geometric mean {over}, {by_domain}. Beside other counts, 0 counts as 1.")
            }
        };
        let better = if self.measure.better == Better::Higher { "Higher" } else { "Lower" };
        let gaps = if self.has_gaps { format!(" {NO_GEOMETRIC_MEAN}") } else { String::new() };
        format!("{rule} {better} is better.{gaps}")
    }
}

fn capitalised(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    first.to_uppercase() + rest
}

pub const NO_GEOMETRIC_MEAN: &str = "Negative values have no geometric mean, nor do zeros among \
                                     shares or yes-or-no values: see the mean.";

/// Each measure under its rule, and also under the mean where that rule leaves gaps.
pub(super) fn numbers(grid: &Grid) -> Vec<MetricSummary> {
    let summaries = |measure: Measure| {
        let first = MetricSummary::new(grid, &measure, measure.rule());
        let has_gaps = first
            .as_ref()
            .is_some_and(|it| it.has_gaps && matches!(it.rule, Rule::GeometricMean { .. }));
        [first, has_gaps.then(|| MetricSummary::new(grid, &measure, Rule::Mean)).flatten()]
    };
    Measure::all(grid.results).into_iter().flat_map(summaries).flatten().collect()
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
