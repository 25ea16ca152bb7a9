//! What planners gained and lost against those of another experiment, state or version.

use serde::Serialize;

use super::differences::Differences;
use super::grid::{Grid, TaskRuns, cpu_models};
use super::pairs::{self, Comparison};
use super::{checks, copies, figure, finding, imported};
use crate::base::text::{self, count};
use crate::judge::Run;
use crate::lab::Outcome;
use crate::run::schedule::Layout;

#[derive(Debug, Serialize)]
pub struct Changes<'a> {
    /// The tasks that both sides have, by content. Copies count once.
    pub shared_tasks: usize,
    /// Why the two sides may not be comparable.
    pub warnings: Vec<String>,
    pub planners: Vec<PlannerChange<'a>>,
}

/// One planner against its counterpart, on the shared tasks that both have finished.
#[derive(Debug, Serialize)]
pub struct PlannerChange<'a> {
    pub planner: &'a str,
    pub against: &'a str,
    pub finding: String,
    #[serde(flatten)]
    pub comparison: Comparison,
    /// Tasks on which the two sides are the very same runs.
    pub same_runs: usize,
    /// The tasks that were gained or lost, or whose cost changed.
    pub changed: Vec<TaskChange>,
    #[serde(flatten)]
    pub differences: Differences,
}

#[derive(Debug, Serialize)]
pub struct TaskChange {
    pub task: String,
    pub change: ChangeKind,
    pub before: Side,
    pub after: Side,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChangeKind {
    Lost,
    Gained,
    WorsePlan,
    BetterPlan,
}

#[derive(Debug, Serialize)]
pub struct Side {
    pub outcome: Option<Outcome>,
    pub time: Option<f64>,
    pub cost: Option<f64>,
}

impl ChangeKind {
    pub fn name(self) -> &'static str {
        match self {
            ChangeKind::Lost => "lost",
            ChangeKind::Gained => "gained",
            ChangeKind::WorsePlan => "worse plan",
            ChangeKind::BetterPlan => "better plan",
        }
    }

    fn of(after: &TaskRuns, before: &TaskRuns) -> Option<ChangeKind> {
        if after.solved() != before.solved() {
            return Some(if after.solved() { ChangeKind::Gained } else { ChangeKind::Lost });
        }
        let better = after.has_better_plan(before).then_some(ChangeKind::BetterPlan);
        better.or(before.has_better_plan(after).then_some(ChangeKind::WorsePlan))
    }
}

impl<'a> Changes<'a> {
    /// `planners` pairs an index of `after` with one of `before`.
    pub fn between(after: &Grid<'a>, before: &Grid<'a>, planners: &[[usize; 2]]) -> Changes<'a> {
        let (new, old) = (&after.results.layout, &before.results.layout);
        let shared = copies::shared([new, old]);
        let places = |&[a, b]: &[usize; 2]| {
            let first =
                |[new, old]: &[Vec<usize>; 2]| [after.first_run(a, new), before.first_run(b, old)];
            Vec::from_iter(shared.iter().map(first))
        };
        // For each pair, the places of the shared tasks.
        let places = Vec::from_iter(planners.iter().map(places));
        let each = || planners.iter().copied().zip(&places);
        let mut changes = Vec::from_iter(
            each().map(|(pair, tasks)| PlannerChange::new(after, before, pair, tasks)),
        );
        let compared = Vec::from_iter(each().map(|([a, b], tasks)| {
            let entries =
                tasks.iter().map(|&[new, old]| [after.entry(a, new), before.entry(b, old)]);
            ([a, b], Vec::from_iter(entries))
        }));
        // The same runs on both sides are no test, and must not weaken the others.
        let tested = changes.iter_mut().filter(|change| !change.is_nothing());
        pairs::correct(tested.map(|change| &mut change.comparison));
        changes.iter_mut().for_each(|change| change.finding = change.sentence());
        let is_imported = |&[a, b]: &[usize; 2]| new.import_of(a).or(old.import_of(b)).is_some();
        let mut warnings = match planners.iter().any(is_imported) {
            true => imported::warnings([after, before], &compared),
            false => conditions(new, old),
        };
        if changes.iter().any(|change| change.comparison.mixed_cpu > 0) {
            let models = |side: usize| {
                let entries = compared.iter().flat_map(|(_, entries)| entries);
                cpu_models(entries.flat_map(|pair| pair[side].runs)).join(" or ")
            };
            warnings.push(format!(
                "The CPU model differs: {} against {}. Times from different models are not compared.",
                models(0),
                models(1)
            ));
        }
        for results in [after.results, before.results] {
            let Some(state) = results.citation.as_ref().filter(|_| !results.drift.runs.is_empty())
            else {
                continue;
            };
            let (name, state) = (&results.layout.experiment, state.manifest.short());
            let warning = checks::rejudged(results.drift.runs.len(), &format!("{name}@{state}"));
            warnings.extend((!warnings.contains(&warning)).then_some(warning));
        }
        warnings.extend(planners.iter().filter_map(|&[a, b]| {
            let (a, b) = (&new.planners[a], &old.planners[b]);
            let (name, asked, before) = (&a.name, a.rules.solution, b.rules.solution);
            (asked != before)
                .then(|| format!("The solution class of {name} differs: {asked} against {before}."))
        }));
        warnings.extend(planners.first().and_then(|&[a, b]| {
            let (now, before) =
                (new.planners[a].rules.validation, old.planners[b].rules.validation);
            (now != before).then(|| format!("Plans are checked {now}, against {before}."))
        }));
        let entries = planners.iter().flat_map(|&[a, b]| [after.column(a), before.column(b)]);
        let allowed = checks::allowances(entries.flatten().flat_map(|entry| entry.runs));
        if !allowed.is_empty() {
            warnings.push(format!("Some plans are accepted only {allowed}."));
        }
        let is_pending = |pair: &&[&TaskRuns; 2]| pair.iter().any(|entry| entry.outcome.is_none());
        let pending = compared.iter().map(|(_, entries)| entries.iter().filter(is_pending).count());
        if let Some(pending @ 1..) = pending.max() {
            warnings.push(format!("Left out as pending: up to {}.", count(pending, "task")));
        }
        let has = |is: fn(&Run) -> bool| {
            let entries = planners.iter().flat_map(|&[a, b]| [after.column(a), before.column(b)]);
            entries.flatten().flat_map(|entry| entry.runs).any(is)
        };
        if has(|run| run.attempts > 1) {
            warnings.push("Some runs were executed more than once.".into());
        }
        warnings.extend([after, before].iter().filter_map(|grid| checks::earlier(grid.results)));
        warnings.dedup();
        if has(|run| run.attempt.measurement.is_cut()) {
            warnings.push(format!("Some runs are {}", checks::CUT));
        }
        Changes { shared_tasks: shared.len(), warnings, planners: changes }
    }

    /// Leaves out the other planners, and changes no figure.
    pub fn show_only(&mut self, names: &[&str]) {
        let hidden = self.planners.extract_if(.., |change| !names.contains(&change.planner));
        let hidden = Vec::from_iter(hidden.map(|change| change.planner.to_owned()));
        self.warnings.extend((!hidden.is_empty()).then(|| {
            format!("Not shown, but part of the correction of p: {}.", figure::first_few(&hidden))
        }));
    }
}

fn conditions(new: &Layout, old: &Layout) -> Vec<String> {
    let aspects = |layout: &Layout| {
        [
            ("time limit", text::duration(layout.limits.time().as_secs_f64())),
            ("wall time limit", text::duration(layout.limits.wall().as_secs_f64())),
            ("memory limit", format!("{} MiB", layout.limits.memory >> 20)),
            ("scratch limit", format!("{} MiB", layout.limits.scratch >> 20)),
            ("process limit", layout.limits.processes.to_string()),
            ("number of cores", layout.limits.cores.to_string()),
            ("number of repeats", layout.repeats.to_string()),
            ("machine", layout.machine.clone()),
        ]
    };
    (aspects(new).into_iter().zip(aspects(old)).filter(|(new, old)| new != old))
        .map(|((aspect, new), (_, old))| format!("The {aspect} differs: {new} against {old}."))
        .collect()
}

impl<'a> PlannerChange<'a> {
    fn new(
        after: &Grid<'a>,
        before: &Grid<'a>,
        [new, old]: [usize; 2],
        shared: &[[usize; 2]],
    ) -> PlannerChange<'a> {
        let mut finished: Vec<([usize; 2], [&TaskRuns; 2])> = (shared.iter())
            .map(|&[task, same]| ([same, task], [after.entry(new, task), before.entry(old, same)]))
            .filter(|(_, entries)| entries.iter().all(|entry| entry.outcome.is_some()))
            .collect();
        if !pairs::overlap(finished.iter().map(|(_, entries)| *entries)) {
            finished.clear();
        }
        let side = |e: &TaskRuns| Side { outcome: e.outcome, time: e.time, cost: e.cost };
        let changed = finished.iter().filter_map(|&([_, task], [new, old])| {
            let change = ChangeKind::of(new, old)?;
            let task = after.task_name(task);
            Some(TaskChange { task, change, before: side(old), after: side(new) })
        });
        let mut changed: Vec<TaskChange> = changed.collect();
        changed.sort_by_key(|task| task.change);
        let is_same = |[a, b]: [&TaskRuns; 2]| {
            let of = |run: &Run| (run.attempt.logs_name(), run.attempt.measurement.cpu_time);
            a.runs.iter().map(of).eq(b.runs.iter().map(of))
        };
        PlannerChange {
            planner: &after.results.layout.planners[new].name,
            against: &before.results.layout.planners[old].name,
            finding: String::new(),
            comparison: Comparison::of(finished.iter().map(|(_, entries)| *entries)),
            same_runs: finished.iter().filter(|(_, entries)| is_same(*entries)).count(),
            changed,
            differences: Differences::between(
                [(before, old), (after, new)],
                finished.iter().map(|(places, _)| *places).collect(),
            ),
        }
    }

    /// Whether both sides are the same runs, judged the same.
    pub fn is_nothing(&self) -> bool {
        self.same_runs == self.comparison.tasks && self.changed.is_empty()
    }

    fn sentence(&self) -> String {
        let Comparison { tasks, wins, losses, coverage_test, .. } = self.comparison;
        let name = self.planner;
        let other = if self.against == name { "its counterpart" } else { self.against };
        let shared = count(tasks, "shared task");
        if tasks == 0 {
            return format!("{name} and {other} have no finished task in common.");
        }
        if self.is_nothing() {
            return format!("{name} and {other} are the same runs on all {shared}.");
        }
        let test = finding::test_clause(coverage_test);
        let coverage = match (wins, losses) {
            (0, 0) => format!("gains and loses none of {shared}"),
            _ => format!("gains {wins} and loses {losses} of {shared} {test}"),
        };
        let against =
            if self.against == name { String::new() } else { format!(" against {other}") };
        let further = finding::further_sentences(&self.comparison, [name, other], "both", None);
        format!("{name}{against} {coverage}.{further}")
    }
}
