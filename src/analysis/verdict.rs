//! The outcome of comparing two planners, which may have stopped long before every run was done.

use planalyze_stopping::CONFIDENCE;
use serde::Serialize;

use super::changes::{Changes, PlannerChange};
use super::checks::CrossCheck;
use super::grid::{Grid, Scoring};
use super::{Analysis, figure};
use crate::base::text::count;
use crate::results::Results;

/// Who solves more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    /// An index into the two planners.
    Winner(usize),
    /// At most the margin.
    NoDifference,
    /// Perhaps more than the margin, but no more than a sign test puts down to chance.
    WithinNoise,
    /// The two are one program with the same arguments.
    Same,
}

/// What the stopping rule has found.
pub struct Verdict {
    pub answer: Option<Answer>,
    /// The bounds of the second planner's coverage less the first's, over all `tasks`.
    pub difference: [i64; 2],
    pub margin: usize,
    /// Copies count once.
    pub tasks: usize,
    pub executed: usize,
    /// The seconds of the `executed` runs.
    pub cpu_time: f64,
    pub unfinished: Vec<Unfinished>,
}

/// A probe that `planner` did not finish, on a task that the other solved sooner.
#[derive(Serialize)]
pub struct Unfinished {
    pub task: String,
    pub planner: String,
    pub stopped_at: f64,
    pub other_time: f64,
}

/// A verdict, with all that the finished runs show besides.
pub struct Conclusion<'a> {
    pub results: &'a Results,
    pub verdict: Verdict,
    /// The second planner against the first.
    pub change: PlannerChange<'a>,
    pub warnings: Vec<String>,
    pub checks: Vec<CrossCheck>,
    /// The tasks that both have finished.
    pub sample: Vec<String>,
}

impl<'a> Conclusion<'a> {
    /// `results` has two planners.
    pub fn new(results: &'a Results, mut verdict: Verdict) -> Conclusion<'a> {
        let grid = Grid::new(results, Scoring::default());
        let Changes { mut planners, .. } = Changes::between(&grid, &grid, &[[1, 0]]);
        let change = planners.remove(0);
        let lead = change.comparison.wins as i64 - change.comparison.losses as i64;
        // With every run there, the answer is the one that a report gives.
        if results.is_complete() && verdict.answer != Some(Answer::Same) {
            verdict.difference = [lead; 2];
            verdict.answer = Some(match lead.unsigned_abs() as usize {
                _ if change.comparison.coverage_test.significant => {
                    Answer::Winner((lead > 0).into())
                }
                lead if lead <= verdict.margin => Answer::NoDifference,
                _ => Answer::WithinNoise,
            });
        }
        let mut warnings = Vec::new();
        if let tasks @ 1.. = change.comparison.mixed_cpu {
            verdict.answer = None;
            let tasks = count(tasks, "task");
            warnings
                .push(format!("They ran {tasks} on different CPU models, so there is no verdict."));
        }
        let is_finished = |task: &usize| (0..2).all(|it| grid.entry(it, *task).outcome.is_some());
        let sample = grid.distinct().into_iter().filter(is_finished).map(|it| grid.task_name(it));
        let mut checks = Analysis::of(results).checks;
        checks.retain(|check| check.kind != "partial");
        Conclusion { results, verdict, change, warnings, checks, sample: sample.collect() }
    }

    fn name(&self, planner: usize) -> &'a str {
        &self.results.layout.planners[planner].name
    }

    pub fn winner(&self) -> Option<&'a str> {
        let Some(Answer::Winner(planner)) = self.verdict.answer else { return None };
        Some(self.name(planner))
    }

    /// On the tasks that both solved. None is if it left more probes unfinished than the other.
    pub fn faster(&self) -> Option<&'a str> {
        let speed = self.change.comparison.speed.as_ref().filter(|speed| speed.is_clear())?;
        let planner = usize::from(speed.ratio > 1.0);
        (self.unfinished(planner) <= self.unfinished(1 - planner)).then(|| self.name(planner))
    }

    fn unfinished(&self, planner: usize) -> usize {
        self.verdict.unfinished.iter().filter(|it| it.planner == self.name(planner)).count()
    }

    pub fn coverage_sentence(&self) -> String {
        let Verdict { answer, difference: [low, high], margin, tasks, .. } = self.verdict;
        let ([a, b], tasks) = ([0, 1].map(|it| self.name(it)), count(tasks, "task"));
        let amount = |more: bool| match if more { "more" } else { "fewer" } {
            word if low == high && low != 0 => format!("{} {word}", low.abs()),
            _ if low == high => "just as many".to_owned(),
            word if low >= 0 || high <= 0 => {
                format!("{} to {} {word}", low.abs().min(high.abs()), low.abs().max(high.abs()))
            }
            _ => format!("between {} fewer and {high} more", -low),
        };
        let confidence = (low != high).then(|| format!(" (each bound is {CONFIDENCE}% sure)"));
        let confidence = confidence.unwrap_or_default();
        let bounds = format!("Of the {tasks}, {b} solves {}{confidence}.", amount(high > 0));
        match answer {
            Some(Answer::Same) => {
                format!("{a} and {b} are the same program with the same arguments.")
            }
            Some(Answer::Winner(planner)) => {
                format!("{} solves more. {bounds}", self.name(planner))
            }
            Some(Answer::NoDifference) if low == high => {
                format!("Neither solves clearly more. {bounds}")
            }
            Some(Answer::NoDifference) => {
                format!("No difference in coverage beyond {}. {bounds}", count(margin, "task"))
            }
            Some(Answer::WithinNoise) => {
                format!(
                    "Neither is the winner, as a lead of this size can come by chance. {bounds}"
                )
            }
            None if !self.warnings.is_empty() => "It is not decided who solves more.".to_owned(),
            None => format!("The comparison is unfinished, and names no winner. {bounds}"),
        }
    }

    pub fn speed_sentence(&self) -> String {
        let Some(speed) = &self.change.comparison.speed else {
            return "Speed is not compared, as no task was solved and finished by both.".to_owned();
        };
        let on = format!("On the {} that both solved", count(speed.tasks, "task"));
        let Some(faster) = self.faster() else {
            let ratio = figure::ratio(speed.ratio);
            return format!(
                "Neither is clearly faster. {on}, {} was {ratio} as fast.",
                self.name(1)
            );
        };
        let speed = if speed.ratio > 1.0 { speed.clone() } else { speed.reversed() };
        let (ratio, interval) = (figure::ratio(speed.ratio), figure::interval(&speed));
        let interval = interval.unwrap_or_default();
        format!("{faster} is faster. {on}, it is {ratio} as fast (95% interval {interval}).")
    }

    /// Of the probes that the ratio of speeds leaves out.
    pub fn unfinished_sentences(&self) -> impl Iterator<Item = String> {
        (0..2).filter(|&planner| self.unfinished(planner) > 0).map(|planner| {
            let (own, other) = (self.name(planner), self.name(1 - planner));
            let tasks = count(self.unfinished(planner), "further task");
            format!(
                "On {tasks}, {other} solved it and {own} was stopped early, having taken longer."
            )
        })
    }

    pub fn plans_sentence(&self) -> Option<String> {
        let comparison = &self.change.comparison;
        let (better, worse) = (count(comparison.better_plans, "task"), comparison.worse_plans);
        let has_costs = self.change.differences.metrics.iter().any(|it| it.measure.is_cost());
        has_costs.then(|| match comparison.plans_differ() {
            true => format!(
                "The plans of {} are better on {better}, and worse on {worse}.",
                self.name(1)
            ),
            false => "Their plans have the same costs there.".to_owned(),
        })
    }
}
