//! The tables of an analysis.

use super::table::{ABSENT, ReportCell, ReportTable, mark_best};
use crate::analysis::{
    Analysis, DomainSummary, MetricSummary, NO_GEOMETRIC_MEAN, Rule, Scores, TIME_FLOOR,
    TextSummary, figure,
};
use crate::base::text::count;
use crate::lab::{Better, Outcome, Over};

const VIRTUAL_BEST: &str = "Virtual best";

/// A column of the summary that can also be shown by domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Score {
    Coverage,
    Unique,
    Quality,
    Agile,
    Par2,
}

impl Score {
    /// Those that mean something for this experiment.
    pub fn all(analysis: &Analysis) -> Vec<Score> {
        let mut all = vec![Score::Coverage];
        all.extend((analysis.planners.len() > 1).then_some(Score::Unique));
        all.extend(analysis.has_costs().then_some(Score::Quality));
        all.extend([Score::Agile, Score::Par2]);
        all
    }

    pub fn title(self) -> &'static str {
        match self {
            Score::Coverage => "Solved",
            Score::Unique => "Unique",
            Score::Quality => "Quality",
            Score::Agile => "Agile",
            Score::Par2 => "PAR-2 (s)",
        }
    }

    fn meaning(self, analysis: &Analysis) -> &'static str {
        let layout = &analysis.results().layout;
        match self {
            Score::Coverage if layout.imports().next().is_some() => {
                "Solved: tasks with a solution, which for imported planners was not checked here."
            }
            Score::Quality if !layout.scheme.bounds.is_empty() => {
                "Quality: reference cost / plan cost, summed."
            }
            Score::Par2 if layout.imports().next().is_some() => {
                "PAR-2: mean time, at most the limit, and twice the limit for an unsolved task."
            }
            Score::Coverage => "Solved: tasks with a checked solution.",
            Score::Unique => "Unique: tasks that no other planner solved.",
            Score::Quality => "Quality: best cost in the experiment / plan cost, summed.",
            Score::Agile => "Agile: 1 within a second, falling to 0 at the time limit, summed.",
            Score::Par2 => "PAR-2: mean CPU time, with twice the limit for an unsolved task.",
        }
    }

    fn better(self) -> Better {
        if self == Score::Par2 { Better::Lower } else { Better::Higher }
    }

    /// Times from different CPU models make nobody the best, nor do unknown ones.
    fn mark_best(self, analysis: &Analysis, cells: &mut [ReportCell]) {
        let has_untimed = analysis.checks.iter().any(|check| check.kind == "untimed");
        if (analysis.mixed_cpu_tasks == 0 && !has_untimed)
            || !matches!(self, Score::Agile | Score::Par2)
        {
            mark_best(cells, self.better());
        }
    }

    fn cell(self, scores: Option<&Scores>, tasks: usize) -> ReportCell {
        let scores = scores.filter(|_| tasks > 0);
        match self {
            Score::Coverage => ReportCell::count(scores.map(|s| s.coverage)).out_of(tasks),
            Score::Unique => ReportCell::count(scores.map(|s| s.unique)).out_of(tasks),
            Score::Quality => {
                ReportCell::figure(scores.and_then(|s| s.quality), figure::score).out_of(tasks)
            }
            Score::Agile => {
                ReportCell::figure(scores.map(|s| s.agile), figure::score).out_of(tasks)
            }
            Score::Par2 => ReportCell::figure(scores.and_then(|s| s.par2), figure::number),
        }
    }

    fn virtual_best(self, scores: &Scores, tasks: usize) -> ReportCell {
        self.cell(Some(scores).filter(|_| self != Score::Unique), tasks)
    }
}

pub(super) fn name(analysis: &Analysis, planner: usize) -> ReportCell {
    let colour = analysis.results().colours[planner];
    ReportCell { planner: Some(colour), ..ReportCell::text(analysis.planners[planner].name) }
}

/// A table with a column for each planner, after `labels`.
fn by_planner(analysis: &Analysis, title: String, note: String, labels: &[&str]) -> ReportTable {
    let names = (0..analysis.planners.len()).map(|planner| name(analysis, planner));
    let head = labels.iter().copied().map(ReportCell::text).chain(names).collect();
    ReportTable { title, note, labels: labels.len(), head, ..ReportTable::default() }
}

/// Which tasks the scores count.
fn scope(analysis: &Analysis) -> String {
    let tasks = match analysis.counted_tasks == analysis.tasks {
        true => count(analysis.tasks, "task"),
        false => format!(
            "the {} of {} tasks that every started planner has finished",
            analysis.counted_tasks, analysis.tasks
        ),
    };
    match analysis.results().layout.repeats {
        1 => format!("Over {tasks}."),
        repeats => format!("Over {tasks}, by the median of {repeats} repeats."),
    }
}

/// Shades figures by how near they come to the row's best.
fn shade(cells: &mut [ReportCell], better: Better) {
    let values = || cells.iter().filter_map(|cell| cell.value);
    let (low, high) = (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
    for cell in cells.iter_mut().filter(|_| 0.0 <= low && low < high) {
        cell.share = cell.value.map(|value| match better {
            Better::Higher => value / high,
            Better::Lower if value == low => 1.0,
            Better::Lower => low / value,
        });
    }
}

pub fn summary(analysis: &Analysis) -> ReportTable {
    let tasks = analysis.counted_tasks;
    let ranked = || analysis.ranking.iter().map(|&planner| &analysis.planners[planner]);
    let mut note = scope(analysis);
    let mut columns: Vec<(&str, Vec<ReportCell>, ReportCell)> = Vec::new();
    for score in Score::all(analysis) {
        let mut cells: Vec<ReportCell> =
            ranked().map(|p| score.cell(p.scores.as_ref(), tasks)).collect();
        score.mark_best(analysis, &mut cells);
        columns.push((score.title(), cells, score.virtual_best(&analysis.virtual_best, tasks)));
        note = format!("{note} {}", score.meaning(analysis));
    }
    let mut add =
        |title, cells: Vec<ReportCell>| columns.push((title, cells, ReportCell::text(ABSENT)));
    if analysis.results().layout.repeats > 1 {
        let range = |range: Option<[usize; 2]>| match range {
            Some([low, high]) if low < high => ReportCell::text(format!("{low}–{high}")),
            _ => ReportCell::count(range.map(|[low, _]| low)),
        };
        add("Per repeat", ranked().map(|planner| range(planner.coverage_range)).collect());
        let percent = |share: f64| format!("{:.0}%", share * 100.0);
        add("Spread", ranked().map(|p| ReportCell::figure(p.time_spread, percent)).collect());
        note += " Per repeat: fewest and most tasks solved in one repeat. \
                 Spread: the median task's range of times / its median time.";
    }
    for (title, outcome) in [("Unverified", Outcome::Unverified), ("Invalid", Outcome::Invalid)] {
        if analysis.outcomes().contains(&outcome) {
            add(
                title,
                ranked()
                    .map(|planner| ReportCell::count(planner.runs.outcomes[&outcome]))
                    .collect(),
            );
            note += &format!(" {title}: runs with that outcome.");
        }
    }
    let row = |(place, &planner): (usize, &usize)| {
        let cells = columns.iter().map(|column| column.1[place].clone());
        [name(analysis, planner)].into_iter().chain(cells).collect()
    };
    let foot =
        [ReportCell::text(VIRTUAL_BEST)].into_iter().chain(columns.iter().map(|c| c.2.clone()));
    ReportTable {
        title: "Summary".into(),
        note,
        labels: 1,
        head: ["Planner"]
            .into_iter()
            .chain(columns.iter().map(|c| c.0))
            .map(ReportCell::text)
            .collect(),
        rows: analysis.ranking.iter().enumerate().map(row).collect(),
        foot: (analysis.planners.len() > 1).then(|| foot.collect()).into_iter().collect(),
    }
}

pub fn score_by_domain(analysis: &Analysis, score: Score) -> ReportTable {
    let title = if score == Score::Coverage { "Coverage" } else { score.title() };
    let mut note = format!("{} {}", scope(analysis), score.meaning(analysis));
    let groups = analysis.domains.iter().filter(|it| it.domains.len() > 1).count();
    if groups > 0 {
        note += &format!(" Domains are merged in {}.", count(groups, "row"));
    }
    let not_run =
        |it: &DomainSummary| it.runs.iter().any(|runs| runs.outcomes[&Outcome::NotRun] == it.tasks);
    if analysis.domains.iter().any(not_run) {
        note += &format!(" {ABSENT}: not run.");
    }
    let mut table = by_planner(analysis, format!("{title} by domain"), note, &["Domain", "Tasks"]);
    let row = |label: &str, tasks: usize, planners: &[Option<Scores>]| {
        let mut cells: Vec<ReportCell> =
            planners.iter().map(|s| score.cell(s.as_ref(), tasks)).collect();
        score.mark_best(analysis, &mut cells);
        if score == Score::Par2 {
            shade(&mut cells, Better::Lower);
        }
        [ReportCell::text(label), ReportCell::count(tasks)].into_iter().chain(cells).collect()
    };
    table.rows =
        analysis.domains.iter().map(|d| row(d.name, d.counted_tasks, &d.planners)).collect();
    let overall: Vec<_> = analysis.planners.iter().map(|planner| planner.scores).collect();
    table.foot.push(row("All", analysis.counted_tasks, &overall));
    table
}

fn metric_cells(metric: &MetricSummary, values: &[Option<f64>]) -> Vec<ReportCell> {
    let mut cells: Vec<ReportCell> =
        values.iter().map(|&v| ReportCell::figure(v, figure::number)).collect();
    // The planner with no figure may be the best.
    if !metric.has_gaps {
        mark_best(&mut cells, metric.measure.better);
        shade(&mut cells, metric.measure.better);
    }
    cells
}

pub fn metric_by_domain(analysis: &Analysis, metric: &MetricSummary) -> ReportTable {
    let title = format!("{} by domain", metric.measure.label());
    let mut table = by_planner(analysis, title, metric.explanation(), &["Domain", "Tasks"]);
    let row = |label: &str, tasks: usize, values| {
        let labels = [ReportCell::text(label), ReportCell::count(tasks)];
        labels.into_iter().chain(metric_cells(metric, values)).collect()
    };
    table.rows = (analysis.domains.iter().zip(&metric.domains))
        .map(|(domain, aggregate)| row(domain.name, aggregate.tasks, &aggregate.values))
        .collect();
    table.foot.push(row("All", metric.overall.tasks, &metric.overall.values));
    table
}

pub fn metrics(analysis: &Analysis) -> ReportTable {
    let mut note = format!(
        "Each row counts the tasks solved by every planner of the experiment that reports the \
         metric. Means are taken in each domain, then across domains. In geometric means, times \
         below {TIME_FLOOR} s count as {TIME_FLOOR} s, and 0 beside other counts as 1."
    );
    for metric in &analysis.metrics {
        let usual = metric.measure.is_time().then_some(TIME_FLOOR);
        if let Rule::GeometricMean { floor: floor @ Some(own) } = metric.rule
            && floor != usual
        {
            note += &format!(" For {}, the floor is {own}.", metric.measure.name);
        }
    }
    if analysis.metrics.iter().any(|metric| metric.has_gaps) {
        note = format!("{note} {NO_GEOMETRIC_MEAN}");
    }
    let mut table = by_planner(analysis, "Metrics".into(), note, &["Metric", "Rule", "Tasks"]);
    for metric in &analysis.metrics {
        let higher = metric.measure.better == Better::Higher;
        let mut rule = metric.rule.name().to_owned();
        rule += if metric.measure.over == Over::All { ", of all runs" } else { "" };
        rule += if higher { ", higher wins" } else { "" };
        let label = ReportCell::text(metric.measure.label());
        let labels = [label, ReportCell::text(rule), ReportCell::count(metric.overall.tasks)];
        let cells = metric_cells(metric, &metric.overall.values);
        table.rows.push(labels.into_iter().chain(cells).collect());
    }
    table
}

/// The commonest values of a text metric, overall or in each domain.
pub fn text_values(analysis: &Analysis, metric: &TextSummary, by_domain: bool) -> ReportTable {
    const MOST_VALUES: usize = 20;
    let (title, labels, groups): (_, &[&str], Vec<_>) = match by_domain {
        false => (metric.name.into(), &["Value"], vec![(None, &metric.counts)]),
        true => {
            let domains = analysis.domains.iter().map(|domain| Some(domain.name));
            let groups = domains.zip(&metric.domains).collect();
            (format!("{} by domain", metric.name), &["Domain", "Value"], groups)
        }
    };
    let among = if analysis.complete {
        ""
    } else {
        " on the tasks that every started planner has finished"
    };
    let note = format!("Runs that gave each value{among}, whatever their outcome.");
    let mut table = by_planner(analysis, title, note, labels);
    for (domain, counts) in groups {
        let mut values: Vec<(String, Vec<usize>)> = counts
            .iter()
            .map(|(value, runs)| (figure::shortened(value, 80), runs.clone()))
            .collect();
        values.sort_by_key(|(_, runs)| std::cmp::Reverse(runs.iter().sum::<usize>()));
        let total = |values: &[(String, Vec<usize>)]| -> Vec<usize> {
            let sum = |planner: usize| values.iter().map(|(_, runs)| runs[planner]).sum();
            (0..analysis.planners.len()).map(sum).collect()
        };
        let all = total(&values);
        if values.len() > MOST_VALUES {
            let rest = values.split_off(MOST_VALUES);
            values.push((format!("({})", count(rest.len(), "other value")), total(&rest)));
        }
        for (value, runs) in values {
            let labels = domain.map(ReportCell::text).into_iter().chain([ReportCell::text(value)]);
            let cells =
                runs.iter().zip(&all).map(|(&runs, &all)| ReportCell::count(runs).out_of(all));
            table.rows.push(labels.chain(cells).collect());
        }
    }
    table
}

pub fn outcomes(analysis: &Analysis) -> ReportTable {
    let outcomes = analysis.outcomes();
    let mut head = vec![ReportCell::text("Planner")];
    head.extend(outcomes.iter().map(|outcome| ReportCell::text(outcome.to_string())));
    head.extend((!analysis.complete).then(|| ReportCell::text("pending")));
    let row = |&planner: &usize| {
        let summary = &analysis.planners[planner].runs;
        let counts = outcomes.iter().map(|outcome| summary.outcomes[outcome]);
        let counts = counts.chain((!analysis.complete).then_some(summary.pending));
        let all = summary.outcomes.values().sum::<usize>() + summary.pending;
        let cells = counts.map(|n| ReportCell::count(n).out_of(all));
        [name(analysis, planner)].into_iter().chain(cells).collect()
    };
    let rows = analysis.ranking.iter().map(row).collect();
    let note = "Every run, repeats included.".into();
    ReportTable { title: "Outcomes".into(), note, labels: 1, head, rows, ..ReportTable::default() }
}
