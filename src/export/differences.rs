//! The tables of how a planner's metrics, domains and times differ from its counterpart's.

use super::table::{ReportCell, ReportTable};
use crate::analysis::{MetricChange, PlannerChange, Rule, Shift, TimeChange, figure};
use crate::base::text::count;

/// The metrics in one table by domain.
const COLUMNS: usize = 4;
/// The most tasks that are listed as slower, and as faster. JSON has all.
const MOST_TIMES: usize = 10;

fn label(metric: &MetricChange) -> String {
    let mean = if metric.rule == Rule::Mean { ", mean" } else { "" };
    format!("{}{mean}", metric.measure.label())
}

fn ratio(shift: &Shift) -> ReportCell {
    match shift {
        Shift { tasks: 1.., changed: 0, .. } => {
            ReportCell { value: Some(1.0), ..ReportCell::text("same") }
        }
        Shift { ratio: None, before: Some(before), after: Some(after), .. } => {
            ReportCell::text(format!("{} to {}", figure::number(*before), figure::number(*after)))
        }
        _ => ReportCell::figure(shift.ratio, figure::ratio),
    }
}

fn head<'n>(names: impl IntoIterator<Item = &'n str>) -> Vec<ReportCell> {
    names.into_iter().map(ReportCell::text).collect()
}

fn metrics(change: &PlannerChange) -> ReportTable {
    let row = |metric: &MetricChange| {
        let shift = &metric.overall;
        let mut row = vec![ReportCell::text(label(metric))];
        row.extend([shift.tasks, shift.changed].map(ReportCell::count));
        row.extend([shift.before, shift.after].map(|it| ReportCell::figure(it, figure::number)));
        row.push(ratio(shift));
        row
    };
    ReportTable {
        title: "Metrics".into(),
        note: "Over the tasks that both solved with a value: the sum of costs and sizes, and else \
               the geometric mean, first in each domain. Ratio: after over before."
            .into(),
        labels: 1,
        head: head(["Metric", "Tasks", "Differ", "Before", "After", "Ratio"]),
        rows: change.differences.metrics.iter().map(row).collect(),
        foot: Vec::new(),
    }
}

/// Coverage, and the metrics that differ anywhere.
fn by_domain(change: &PlannerChange) -> Vec<ReportTable> {
    let (domains, all) = (&change.differences.domains, &change.differences.metrics);
    let changed = Vec::from_iter(all.iter().filter(|metric| metric.overall.changed > 0));
    let mut parts = changed.chunks(COLUMNS);
    let first = parts.next().unwrap_or_default();
    let table = |(part, metrics): (usize, &[&MetricChange])| {
        let counts = if part == 0 { 3 } else { 0 };
        let mut head = head(["Domain", "Tasks", "Gained", "Lost"].into_iter().take(1 + counts));
        head.extend(metrics.iter().map(|metric| ReportCell::text(label(metric))));
        let rows = domains.iter().enumerate().map(|(index, it)| {
            let mut row = vec![ReportCell::text(&it.domain)];
            row.extend(
                [it.tasks, it.gained, it.lost].map(ReportCell::count).into_iter().take(counts),
            );
            row.extend(metrics.iter().map(|metric| ratio(&metric.domains[index])));
            row
        });
        ReportTable {
            title: if part == 0 {
                "By domain".into()
            } else {
                format!("By domain, part {}", part + 1)
            },
            note: if metrics.is_empty() { "" } else { "Each metric's ratio, after over before." }
                .into(),
            labels: 1,
            head,
            rows: rows.collect(),
            foot: Vec::new(),
        }
    };
    [first].into_iter().chain(parts).enumerate().map(table).filter(|_| domains.len() > 1).collect()
}

fn times(change: &PlannerChange) -> ReportTable {
    let all = &change.differences.times;
    let (slower, faster) = all.split_at(all.partition_point(|it| it.ratio() > 1.0));
    let shown =
        slower.iter().take(MOST_TIMES).chain(&faster[faster.len().saturating_sub(MOST_TIMES)..]);
    let row = |it: &TimeChange| {
        let mut row = vec![ReportCell::text(&it.task)];
        row.extend(
            [it.before, it.after].map(|time| ReportCell::figure(Some(time), figure::number)),
        );
        row.push(ReportCell::figure(Some(it.ratio()), figure::ratio));
        row
    };
    let rows = Vec::from_iter(shown.map(row));
    let cut = if rows.len() < all.len() { " These differ most." } else { "" };
    ReportTable {
        title: "Much slower or faster".into(),
        note: format!(
            "The time to a solution at least doubled on {}, and at least halved on {}.{cut}",
            count(slower.len(), "task"),
            faster.len()
        ),
        labels: 1,
        head: head(["Task", "Before (s)", "After (s)", "Ratio"]),
        rows,
        foot: Vec::new(),
    }
}

/// Those that have any row.
pub(super) fn tables(change: &PlannerChange) -> Vec<ReportTable> {
    let mut all = Vec::from_iter([metrics(change)].into_iter().chain(by_domain(change)));
    all.push(times(change));
    all.retain(|table| !table.rows.is_empty());
    for table in &mut all {
        table.title = format!("{}: {} against {}", table.title, change.planner, change.against);
    }
    all
}
