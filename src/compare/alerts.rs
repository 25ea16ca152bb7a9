//! What must not wait for the end of a comparison: a false claim, or a crash that the other lacks.

use std::collections::{HashMap, HashSet};

use super::stored::Known;
use crate::analysis::{Analysis, CheckSeverity};
use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::judge::Run;
use crate::lab::Experiment;
use crate::results::Results;
use crate::run::schedule::{Cell, Layout};
use crate::store::Source;

/// So many of each kind are shown for each planner. The report at the end counts all.
const MOST: usize = 5;

pub struct Alerts {
    /// With no tasks.
    layout: Layout,
    /// The runs that have been shown, by kind of cross-check and planner.
    shown: HashMap<(&'static str, String), HashSet<Id>>,
}

impl Alerts {
    pub fn new(experiment: &Experiment) -> Alerts {
        let layout = Layout { tasks: Vec::new(), ..Layout::of(experiment) };
        Alerts { layout, shown: HashMap::new() }
    }

    /// What is new about `task`.
    pub fn about(&mut self, known: &Known, task: usize) -> Vec<Diagnostic> {
        let runs = known.tasks[task].iter().filter_map(|it| it.run.clone());
        let runs =
            Vec::from_iter(runs.map(|run| Run { cell: Cell { task: 0, ..run.cell }, ..run }));
        let is_old = matches!(&runs[..], [a, b] if a.judgement.reason.is_some()
            && (a.judgement.outcome, &a.judgement.reason) == (b.judgement.outcome, &b.judgement.reason));
        if runs.is_empty() || is_old {
            return Vec::new();
        }
        let layout =
            Layout { tasks: vec![known.layout.tasks[task].clone()], ..self.layout.clone() };
        let results = Results::new(layout, Source::Trials, known.metrics.clone(), runs);
        let checks = Analysis::of(&results).checks.into_iter();
        let mut alerts = Vec::new();
        for check in checks.filter(|it| it.severity == CheckSeverity::Wrong || it.kind == "error") {
            for case in check.cases {
                let shown = self.shown.entry((check.kind, case.planner.clone())).or_default();
                if shown.len() < MOST && shown.insert(case.run) {
                    let cause = results.runs.iter().find(|run| run.cell.run == case.run);
                    let cause =
                        cause.and_then(|run| run.judgement.reason.as_deref()?.lines().next());
                    let detail = Some(&*case.detail).filter(|it| !it.is_empty()).or(cause);
                    let (kind, detail) = (check.kind, detail.unwrap_or_default());
                    let alert = format!("{kind}: {} on {}: {detail}", case.planner, case.task);
                    let hint = format!("see it with: planalyze log {}", case.run.short());
                    alerts.push(Diagnostic::new(alert).fix(hint).warning());
                }
            }
        }
        alerts
    }
}
