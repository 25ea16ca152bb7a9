//! The report of one experiment, state or planner against another.

use std::collections::BTreeSet;

use super::table::{ABSENT, ReportCell, ReportTable};
use super::{Document, TRIALS, differences};
use crate::analysis::{Changes, PlannerChange, Side, figure};
use crate::base::text::count;
use crate::results::Results;
use crate::store::Source;

/// The most tasks that a table lists for one planner. CSV and JSON have all.
const MOST_TASKS: usize = 100;

pub struct Against<'a> {
    pub after: &'a Results,
    pub before: &'a Results,
    pub changes: Changes<'a>,
}

fn label(results: &Results) -> String {
    let name = &results.layout.experiment;
    match (&results.citation, results.source) {
        (_, Source::Trials) => format!("{name} (trials)"),
        (Some(citation), _) => format!("{name}@{}", citation.manifest.short()),
        (None, _) => name.clone(),
    }
}

impl Against<'_> {
    pub fn document(&self) -> Document {
        let Changes { shared_tasks, warnings, planners } = &self.changes;
        let trials = [self.after, self.before].iter().any(|side| side.source == Source::Trials);
        let mut tables = vec![self.summary()];
        for change in planners.iter().filter(|change| !change.is_nothing()) {
            tables.extend(differences::tables(change));
            tables.extend((!change.changed.is_empty()).then(|| changed_tasks(change)));
        }
        let (after, before) = (label(self.after), label(self.before));
        Document {
            subject: self.subject(),
            title: format!("{after} against {before}: {}", count(*shared_tasks, "shared task")),
            trials,
            paragraphs: planners.iter().map(|change| change.finding.clone()).collect(),
            warnings: warnings.iter().map(|text| (format!("Warning: {text}"), vec![])).collect(),
            caveats: trials.then(|| TRIALS.into()).into_iter().chain(warnings.clone()).collect(),
            tables,
            bibtex: None,
        }
    }

    /// Each side's experiment, with its planner if it has just one. No new state changes it.
    fn subject(&self) -> String {
        let side = |results: &Results, name: for<'c> fn(&'c PlannerChange) -> &'c str| {
            let names = BTreeSet::from_iter(self.changes.planners.iter().map(name));
            let only = names.first().filter(|_| names.len() == 1).unwrap_or(&"");
            format!("{} {only}", results.layout.experiment)
        };
        let (after, before) =
            (side(self.after, |it| it.planner), side(self.before, |it| it.against));
        format!("{after} against {before}")
    }

    fn summary(&self) -> ReportTable {
        let other_cpu = self.changes.planners.iter().any(|change| change.comparison.other_cpu > 0);
        let mut head = vec!["Planner", "Against", "Tasks", "Gained", "Lost", "Better", "Worse"];
        head.extend(["Speed", "95% interval"].into_iter().chain(other_cpu.then_some("Other CPU")));
        let row = |change: &PlannerChange| {
            let (c, speed) = (&change.comparison, change.comparison.speed.as_ref());
            let planner = self.after.layout.planners.iter().position(|p| p.name == change.planner);
            let planner = planner.map(|at| self.after.colours[at]);
            let mut row = vec![
                ReportCell { planner, ..ReportCell::text(change.planner) },
                ReportCell::text(change.against),
            ];
            row.extend(
                [c.tasks, c.wins, c.losses, c.better_plans, c.worse_plans].map(ReportCell::count),
            );
            row.push(ReportCell::figure(speed.map(|speed| speed.ratio), figure::ratio));
            row.push(ReportCell::text(speed.and_then(figure::interval).unwrap_or(ABSENT.into())));
            row.extend(other_cpu.then(|| ReportCell::count(c.other_cpu)));
            row
        };
        ReportTable {
            title: "Gained and lost".into(),
            note: "Over the shared tasks that both have finished. Better, Worse: plans, by cost. \
                   Speed: how many times as fast the planner is, as a geometric mean over the \
                   tasks that both solved on one CPU model."
                .into(),
            labels: 2,
            head: head.into_iter().map(ReportCell::text).collect(),
            rows: self.changes.planners.iter().map(row).collect(),
            foot: Vec::new(),
        }
    }
}

pub fn changed_tasks(change: &PlannerChange) -> ReportTable {
    let side = |side: &Side| match (side.time.map(figure::number), side.cost) {
        (Some(time), Some(cost)) => format!("cost {cost} in {time} s"),
        (Some(time), None) => format!("solved in {time} s"),
        (None, _) => side.outcome.map(|outcome| outcome.to_string()).unwrap_or_default(),
    };
    let rows = change.changed.iter().take(MOST_TASKS).map(|task| {
        let texts = [&task.task, task.change.name(), &side(&task.before), &side(&task.after)];
        texts.map(ReportCell::text).into()
    });
    let changed = count(change.changed.len(), "task");
    ReportTable {
        title: format!("{} against {}", change.planner, change.against),
        note: match change.changed.len() > MOST_TASKS {
            true => format!("The first {MOST_TASKS} of the {changed} that changed."),
            false => format!("The {changed} that changed."),
        },
        labels: 4,
        head: ["Task", "Change", "Before", "After"].map(ReportCell::text).into(),
        rows: rows.collect(),
        foot: Vec::new(),
    }
}
