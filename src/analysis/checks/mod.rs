//! What a reader must know before believing the tables.

mod references;

use std::collections::BTreeSet;

use indexmap::IndexMap;
use planalyze_pddl::Allowance;
use serde::Serialize;

use super::figure;
use super::grid::{Grid, TaskRuns, cpu_models};
use crate::base::id::Id;
use crate::base::text::{count, duration};
use crate::judge::Run;
use crate::lab::Outcome;
use crate::results::Results;
use crate::run::schedule::Cell;

/// The longest cause that a check quotes, in characters.
const CAUSE_LENGTH: usize = 200;
/// How many causes of errors get a check of their own.
const CAUSES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CheckSeverity {
    /// A planner said something false.
    Wrong,
    /// The tables may mislead.
    Warning,
    Note,
}

#[derive(Debug, Serialize)]
pub struct CrossCheck {
    pub kind: &'static str,
    pub severity: CheckSeverity,
    pub message: String,
    /// The runs that it is about.
    pub cases: Vec<Case>,
}

#[derive(Debug, Serialize)]
pub struct Case {
    pub run: Id,
    pub planner: String,
    pub task: String,
    pub repeat: u32,
    pub detail: String,
}

/// The checks of a whole experiment. They name no run of the `hidden` planners.
pub(super) fn all(grid: &Grid, hidden: &[usize]) -> Vec<CrossCheck> {
    let mut checks = Checks { grid, hidden, found: Vec::new() };
    checks.drift();
    checks.view();
    checks.partial();
    checks.options();
    checks.competition();
    checks.false_claims();
    checks.bounds();
    checks.imports();
    checks.unexplained();
    checks.leniency();
    checks.unequal_conditions();
    checks.delays();
    checks.cuts();
    checks.repetition();
    checks.copies();
    checks.same_revisions();
    checks.found.sort_by_key(|check| check.severity);
    checks.found
}

struct Checks<'g> {
    grid: &'g Grid<'g>,
    hidden: &'g [usize],
    found: Vec<CrossCheck>,
}

pub(super) fn rejudged(runs: usize, state: &str) -> String {
    format!(
        "This version of Planalyze judges {} of {state} differently than the one that published it, \
         so figures that were cited from it may differ from these.",
        count(runs, "run")
    )
}

pub(super) const CUT: &str = "cut from longer ones, so without metrics from logs or peak memory.";

/// Says so if `results` are shown as they were before their time limit.
pub(super) fn earlier(results: &Results) -> Option<String> {
    let [shown, full] = [results.layout.limits.time_ms, results.full_time_ms?]
        .map(|millis| duration(millis as f64 / 1000.0));
    Some(format!("{} is shown as it was after {shown} of its {full}.", results.layout.experiment))
}

/// "within a numeric tolerance or with rounded durations"; empty if no run needs any.
pub(super) fn allowances<'r>(runs: impl Iterator<Item = &'r Run>) -> String {
    let all: BTreeSet<_> = runs.flat_map(|run| &run.judgement.rests_on).collect();
    let phrase = |allowance: &Allowance| match allowance {
        Allowance::NumericTolerance => "within a numeric tolerance",
        Allowance::UnsetFluent => "by starting an unset fluent at 0",
        Allowance::RoundedDuration => "with rounded durations",
        Allowance::AddedGaps => "with gaps added between the steps",
    };
    Vec::from_iter(all.into_iter().map(phrase)).join(" or ")
}

/// The first line of a run's reason.
fn cause(run: &Run) -> String {
    let line = run.judgement.reason.as_deref().and_then(|reason| reason.lines().next());
    figure::shortened(line.unwrap_or("no cause given"), CAUSE_LENGTH)
}

impl<'g> Checks<'g> {
    fn name(&self, planner: usize) -> &'g str {
        &self.grid.results.layout.planners[planner].name
    }

    fn say(&mut self, kind: &'static str, severity: CheckSeverity, message: String) {
        self.found.push(CrossCheck { kind, severity, message, cases: Vec::new() });
    }

    /// One check about the runs for which `detail` has something to say, if there are any.
    fn about(
        &mut self,
        (kind, severity): (&'static str, CheckSeverity),
        detail: impl Fn(&Run) -> Option<String>,
        message: impl Fn(usize, &str) -> String,
    ) {
        let cases = self.runs().filter_map(|run| Some(self.case(run.cell, detail(run)?))).collect();
        self.add(kind, severity, cases, message);
    }

    fn runs(&self) -> impl Iterator<Item = &'g Run> + use<'g> {
        let hidden = self.hidden;
        self.grid.results.runs.iter().filter(move |run| !hidden.contains(&run.cell.planner))
    }

    fn case(&self, cell: Cell, detail: String) -> Case {
        let (planner, task) = (self.name(cell.planner).into(), self.grid.task_name(cell.task));
        Case { run: cell.run, planner, task, repeat: cell.repeat, detail }
    }

    /// `message` is given the number of cases and whose they are.
    fn add(
        &mut self,
        kind: &'static str,
        severity: CheckSeverity,
        cases: Vec<Case>,
        message: impl Fn(usize, &str) -> String,
    ) {
        let mut planners: Vec<&str> = cases.iter().map(|case| case.planner.as_str()).collect();
        planners.dedup();
        if !planners.is_empty() {
            let message = message(cases.len(), &figure::list(&planners, "planner"));
            self.found.push(CrossCheck { kind, severity, message, cases });
        }
    }

    fn delays(&mut self) {
        self.about(
            ("delayed", CheckSeverity::Note),
            |run| run.attempt.measurement.known_delay().map(|delay| format!("kept from its core for {delay} s")),
            |n, whose| {
                format!(
                    "Other work delayed {} of {whose}. CPU times hold; the execution time is left out. \
                     A planner that goes by the wall clock reports longer times, and may stop at a worse plan.",
                    count(n, "run")
                )
            },
        );
    }

    fn cuts(&mut self) {
        if let Some(message) = earlier(self.grid.results) {
            self.say("earlier", CheckSeverity::Note, message);
        }
        self.about(
            ("cut", CheckSeverity::Note),
            |run| run.origin().filter(|_| run.attempt.measurement.is_cut()),
            |n, whose| format!("{} of {whose} {CUT}", count(n, "run")),
        );
    }

    /// It names hidden planners' runs too, which bear on best costs and common tasks.
    fn drift(&mut self) {
        let drift = &self.grid.results.drift;
        let cases = drift.runs.iter().map(|run| self.case(run.cell, run.change.clone())).collect();
        self.add("rejudged", CheckSeverity::Warning, cases, |n, _| rejudged(n, "this state"));
        let cases =
            drift.retracted.iter().map(|cell| self.case(*cell, "retracted".into())).collect();
        self.add("retracted", CheckSeverity::Warning, cases, |n, whose| {
            format!(
                "This state counts {} of {whose} that someone has since retracted.",
                count(n, "run")
            )
        });
        if drift.is_unknown {
            let message = "The version of Planalyze that published this state kept no record of \
                           how it judged the runs, so figures cited from it may differ from these.";
            self.say("judgements-unknown", CheckSeverity::Note, message.into());
        }
    }

    fn view(&mut self) {
        if let Some(choice) = &self.grid.choice {
            let message = format!("Figures are over {}.", choice.phrase());
            self.say("chosen-tasks", CheckSeverity::Note, message);
        }
        let layout = &self.grid.results.layout;
        let fewer = layout.planners.iter().filter(|column| column.repeats.is_some());
        let fewer = Vec::from_iter(fewer.map(|column| column.name.as_str()));
        if !fewer.is_empty() {
            let who = figure::list(&fewer, "planner");
            let message = format!("There are fewer than {} repeats of {who}.", layout.repeats);
            self.say("fewer-repeats", CheckSeverity::Note, message);
        }
        let hidden = Vec::from_iter(self.hidden.iter().map(|&p| self.name(p).to_owned()));
        if !hidden.is_empty() {
            let message = format!(
                "Not shown: {}. Every figure is as in the report of all planners.",
                figure::first_few(&hidden)
            );
            self.say("hidden-planners", CheckSeverity::Note, message);
        }
    }

    fn partial(&mut self) {
        let (grid, layout) = (self.grid, &self.grid.results.layout);
        if grid.results.is_complete() {
            return;
        }
        let (finished, runs) = (grid.results.runs.len(), count(layout.size(), "run"));
        let mut message = format!("The experiment is partial: {finished} of {runs} finished.");
        let (counted, tasks) =
            (grid.counted().count(), grid.domains.iter().map(|it| it.tasks.len()).sum());
        let waiting: Vec<&str> = (0..layout.planners.len())
            .filter(|planner| !grid.started.contains(planner))
            .map(|planner| self.name(planner))
            .collect();
        if finished > 0 && !waiting.is_empty() {
            message += &format!(" Not started: {}.", figure::list(&waiting, "planner"));
        }
        if finished > 0 && counted < tasks {
            message += &format!(
                " Comparisons count only the {counted} of {tasks} tasks that every started \
                 planner has finished."
            );
        }
        self.say("partial", CheckSeverity::Warning, message);
    }

    fn options(&mut self) {
        if self.grid.options.zero_domains {
            let zeroed: Vec<String> = (self.grid.zeroed.iter())
                .filter(|(planner, _)| !self.grid.disqualified.contains(planner))
                .map(|&(planner, domain)| format!("{domain} for {}", self.name(planner)))
                .collect();
            let other = if self.grid.disqualified.is_empty() { "" } else { "other " };
            let zeroed = if zeroed.is_empty() {
                format!("no {other}domain")
            } else {
                figure::first_few(&zeroed)
            };
            let message = format!("The competition's rule is applied, and zeroes {zeroed}.");
            self.say("zeroed-domains", CheckSeverity::Warning, message);
        }
    }

    fn false_claims(&mut self) {
        let grid = self.grid;
        let planners = &grid.results.layout.planners;
        let rivals = |run: &Run| {
            let task = run.cell.task;
            grid.started.iter().flat_map(move |&planner| grid.entry(planner, task).runs)
        };
        self.about(
            ("invalid", CheckSeverity::Wrong),
            |run| (run.judgement.outcome == Outcome::Invalid).then(|| cause(run)),
            |n, who| format!("{} by {who}.", count(n, "invalid solution")),
        );
        let dearer = |run: &Run| {
            let cost = run.judgement.cost.filter(|_| grid.is_suboptimal(run))?;
            let Some(best) =
                grid.best_cost[run.cell.task].filter(|&it| grid.is_beaten(run, Some(it)))
            else {
                let known = grid.known_cost(run.cell.task, run.judgement.maximize)?;
                return Some(format!("cost {cost}, but the bounds know of {known}"));
            };
            let rival = rivals(run).find(|rival| rival.judgement.cost == Some(best));
            let rival = rival.map_or("a run on a variant", |it| &planners[it.cell.planner].name);
            Some(format!("cost {cost}, but {rival} found {best}"))
        };
        self.about(("suboptimal", CheckSeverity::Wrong), dearer, |n, who| {
            format!("{} by {who} claimed as optimal, but beaten by another.", count(n, "plan"))
        });
        let refuted = |run: &Run| {
            (run.judgement.outcome == Outcome::Unsolvable).then_some(())?;
            // A weaker policy refutes nothing; a plan, which has a cost, is of every class.
            let class = |run: &Run| planners[run.cell.planner].rules.solution;
            let rival = rivals(run).find(|rival| {
                rival.judgement.outcome == Outcome::Solved
                    && (rival.judgement.cost.is_some() || class(rival) >= class(run))
            });
            let known = || grid.known_cost(run.cell.task, false);
            (rival.map(|rival| format!("solved by {}", planners[rival.cell.planner].name)))
                .or_else(|| Some(format!("the bounds know of a plan of cost {}", known()?)))
        };
        self.about(("false-unsolvable", CheckSeverity::Wrong), refuted, |n, who| {
            format!("{} by {who} called a solved task unsolvable.", count(n, "run"))
        });
    }

    fn unexplained(&mut self) {
        let mut by_cause: IndexMap<String, Vec<Case>> = IndexMap::new();
        for run in self.runs() {
            if run.judgement.outcome == Outcome::Error {
                by_cause.entry(cause(run)).or_default().push(self.case(run.cell, String::new()));
            }
        }
        by_cause.sort_by(|_, a, _, b| b.len().cmp(&a.len()));
        let rare = by_cause.split_off(by_cause.len().min(CAUSES));
        for (cause, cases) in by_cause {
            self.add("error", CheckSeverity::Warning, cases, |n, who| {
                format!("{} by {who}: {cause}", count(n, "error"))
            });
        }
        self.about(
            ("error", CheckSeverity::Warning),
            |run| {
                let cause = (run.judgement.outcome == Outcome::Error).then(|| cause(run));
                cause.filter(|cause| rare.contains_key(cause))
            },
            |n, who| {
                format!("{} by {who} with {}.", count(n, "error"), count(rare.len(), "other cause"))
            },
        );
        let counted = if self.grid.options.count_unverified { "counted" } else { "not counted" };
        self.about(
            ("unverified", CheckSeverity::Warning),
            |run| (run.judgement.outcome == Outcome::Unverified).then(|| cause(run)),
            |n, who| format!("{} by {who}, {counted} as solved.", count(n, "unverified run")),
        );
    }

    fn leniency(&mut self) {
        let mut all = self.grid.results.layout.planners.iter().map(|it| it.rules.validation);
        let validation = all.find(|it| !it.is_default()).unwrap_or_default();
        if !validation.is_default() {
            self.say("validation", CheckSeverity::Note, format!("Plans are checked {validation}."));
        }
        let allowed = allowances(self.runs());
        self.about(
            ("allowances", CheckSeverity::Note),
            |run| run.judgement.rests_on.first().and(run.judgement.reason.clone()),
            |n, who| format!("{} by {who} accepted only {allowed}.", count(n, "solved run")),
        );
    }

    fn unequal_conditions(&mut self) {
        let grid = self.grid;
        let models = cpu_models(&grid.results.runs);
        if models.len() > 1 {
            let mixed = grid.mixed_tasks();
            let models = models.join("; ");
            let effect = match mixed {
                0 => "All planners ran each task on one model.".into(),
                _ => format!(
                    "They differ within {}. Speed ratios and means of times leave out such tasks. \
                     Scores include them, so no time score is marked best.",
                    count(mixed, "task")
                ),
            };
            let severity = if mixed == 0 { CheckSeverity::Note } else { CheckSeverity::Warning };
            let message = format!("Runs were measured on several CPU models: {models}. {effect}");
            self.say("cpu-models", severity, message);
        }
        let layout = &grid.results.layout;
        let is_policy = |run: &Run| {
            run.judgement.outcome == Outcome::Solved
                && run.judgement.cost.is_none()
                && layout.tasks[run.cell.task].kind.has_policies()
        };
        let own = || {
            (0..layout.planners.len())
                .filter(|&at| layout.import_of(at).is_none())
                .map(|at| &layout.planners[at])
        };
        let classes: BTreeSet<_> = own().map(|p| p.rules.solution).collect();
        if classes.len() > 1 && grid.results.runs.iter().any(is_policy) {
            let asked: Vec<String> = own()
                .map(|column| format!("{} of {}", column.rules.solution, column.name))
                .collect();
            let message = format!("Different classes of policy were asked: {}.", asked.join(", "));
            self.say("solution-classes", CheckSeverity::Warning, message);
        }
    }

    fn copies(&mut self) {
        let layout = &self.grid.results.layout;
        let name = |task: usize| layout.tasks[task].name();
        let copies =
            layout.originals().into_iter().enumerate().filter(|(task, first)| task != first);
        let copies = copies.map(|(task, first)| format!("{} = {}", name(task), name(first)));
        let copies = figure::first_few(&Vec::from_iter(copies));
        if !copies.is_empty() {
            let message = format!(
                "Some tasks are copies. Scores and metrics count each, and pairs count them once: {copies}."
            );
            self.say("duplicate-tasks", CheckSeverity::Warning, message);
        }
    }

    /// Two names of revisions can come to mean the same files, as when a branch is merged.
    fn same_revisions(&mut self) {
        let all = &self.grid.results.layout.planners;
        let built = || all.iter().filter(|column| column.revision.is_some());
        let twins = built().filter_map(|own| {
            let first = built().find(|it| it.series == own.series && it.rules == own.rules)?;
            (first.name != own.name).then(|| format!("{} = {}", own.name, first.name))
        });
        let twins = figure::first_few(&Vec::from_iter(twins));
        if !twins.is_empty() {
            let message =
                format!("Some planners are the same files, and so the very same runs: {twins}.");
            self.say("same-revisions", CheckSeverity::Warning, message);
        }
    }

    fn repetition(&mut self) {
        let grid = self.grid;
        self.about(
            ("retried", CheckSeverity::Note),
            |run| (run.attempts > 1).then(|| format!("executed {} times", run.attempts)),
            |n, who| format!("{} by {who} executed more than once.", count(n, "run")),
        );
        let split = |run: &Run| {
            let TaskRuns { runs, outcome, .. } = grid.entry(run.cell.planner, run.cell.task);
            outcome.filter(|_| run.cell.repeat == 1)?;
            let solved = runs.iter().filter(|run| grid.options.accepts(run)).count();
            (0 < solved && solved < runs.len())
                .then(|| format!("solved in {solved} of {} repeats", runs.len()))
        };
        self.about(("repeats-disagree", CheckSeverity::Note), split, |n, who| {
            format!(
                "Repeats of {who} disagree in {}. A task is solved if most repeats solve it.",
                count(n, "case")
            )
        });
    }
}
