//! Chooses a comparison's next runs: the stopping rule's, then a few that speed is judged by.

use std::collections::{HashSet, VecDeque};
use std::sync::Arc;

use planalyze_stopping as stopping;

use super::Goal;
use super::alerts::Alerts;
use super::ladder::{limit, rungs};
use super::rule::{Rule, Wish};
use super::stored::{Knowledge, Known};
use crate::analysis::{Answer, Unfinished, Verdict};
use crate::base::cache::Cache;
use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::base::text::{count, duration};
use crate::judge::{JudgeError, Run, judge_one};
use crate::lab::{DRAFT, Experiment, Lab};
use crate::pending::PendingRun;
use crate::results::Results;
use crate::run::schedule::{Cell, Layout};
use crate::runner::Chooser;
use crate::store::{Entry, Record};

/// Once coverage is decided, both planners get so many of the tasks that one has solved quickly.
const PAIRS: usize = 12;
/// "Quickly", as a share of the limit.
const QUICK: f64 = 1.0 / 32.0;
/// There, the other planner gets at least so many times as long.
const PATIENCE: f64 = 4.0;

pub struct Picker<'a> {
    full: &'a Experiment,
    /// Each rung's limit, and its runs in the order of [`Layout::cells`].
    rungs: Vec<(f64, Vec<Id>)>,
    known: Known,
    goal: Goal,
    rule: Rule,
    /// What an earlier command asked for and did not get.
    left_over: VecDeque<Wish>,
    /// The runs that this pass has asked for.
    asked: HashSet<Id>,
    cache: Cache,
    seen: &'a mut Seen,
}

/// What lasts from one pass to the next.
pub struct Seen {
    pub alerts: Alerts,
    pub runs: usize,
    /// Seconds.
    pub cpu_time: f64,
}

fn solved_at(known: &Knowledge) -> Option<f64> {
    known.run.as_ref()?.judgement.solved_at
}

impl<'a> Picker<'a> {
    pub fn new(
        lab: &'a Lab,
        known: Known,
        goal: Goal,
        cache: Cache,
        seen: &'a mut Seen,
    ) -> Picker<'a> {
        let full = &lab.experiments[DRAFT];
        let runs = |rung| (limit(rung), Layout::of(rung).cells().map(|cell| cell.run).collect());
        let rungs = rungs(lab).into_iter().map(runs).collect();
        let rule = Rule::resume(full, &known, goal.margin, &cache);
        let (left_over, asked) = (rule.awaited().into(), HashSet::new());
        Picker { full, rungs, known, goal, rule, left_over, asked, cache, seen }
    }

    /// Whether the two are one program with the same arguments. A host planner is also the files
    /// that it opens, so copies in two folders may differ.
    fn is_one_planner(&self) -> bool {
        let [a, b] = [0, 1].map(|planner| &self.known.layout.planners[planner]);
        (&a.series, &a.rules) == (&b.series, &b.rules)
            && (a.planner == b.planner || !self.full.planners[0].program.is_host())
    }

    /// Two columns with the same runs leave nothing to choose.
    fn runs_all(&self) -> bool {
        let columns = &self.known.layout.planners;
        self.goal.all || columns[0].series == columns[1].series
    }

    fn run(&self, Wish { planner, task, limit }: Wish) -> Id {
        let may_shorten = self.known.may_shorten[planner];
        let place = self.rungs.partition_point(|(own, _)| *own < limit || !may_shorten);
        self.rungs[place.min(self.rungs.len() - 1)].1[planner * self.known.tasks.len() + task]
    }

    fn missing(&self) -> impl Iterator<Item = Wish> {
        let cells = self.rule.tasks().iter().flat_map(|&task| [0, 1].map(|it| (it, task)));
        let open = cells.filter(|&(planner, task)| !self.known.tasks[task][planner].is_whole);
        open.map(|(planner, task)| Wish { planner, task, limit: self.known.limit() })
    }

    /// The runs that would give [`PAIRS`] tasks which one solved quickly and the other has had time for.
    fn for_speed(&self) -> Vec<Wish> {
        let tasks = || self.rule.tasks().iter().map(|&task| (task, &self.known.tasks[task]));
        if (0..2).any(|planner| tasks().all(|(_, both)| solved_at(&both[planner]).is_none())) {
            return Vec::new();
        }
        let (mut pairs, mut wishes, quick) = (0, Vec::new(), QUICK * self.known.limit());
        for (task, both) in tasks() {
            let Some(first) = (0..2).find(|&planner| solved_at(&both[planner]).is_some()) else {
                continue;
            };
            let (time, other) = (solved_at(&both[first]).unwrap_or_default(), &both[1 - first]);
            if other.run.is_some() || other.outlasted >= PATIENCE * time {
                pairs += usize::from(time <= quick || solved_at(other).is_some());
            } else if time <= quick {
                wishes.push((time, Wish { planner: 1 - first, task, limit: PATIENCE * quick }));
            }
        }
        // The longer a run, the less of it is the planner's start.
        wishes.sort_by(|a, b| b.0.total_cmp(&a.0));
        wishes.into_iter().map(|(_, wish)| wish).take(PAIRS.saturating_sub(pairs)).collect()
    }

    /// What is still to do where the stopping rule has no say. None while it has.
    fn rest(&self) -> Option<Vec<Wish>> {
        if self.is_one_planner() && !self.goal.all {
            Some(Vec::new())
        } else if self.runs_all() {
            Some(self.missing().collect())
        } else {
            self.rule.standing().verdict.map(|_| self.for_speed())
        }
    }

    pub fn is_done(&self) -> bool {
        self.rest().is_some_and(|rest| rest.is_empty())
    }

    /// Those about the stored runs.
    pub fn alerts(&mut self) -> Vec<Diagnostic> {
        self.rule
            .tasks()
            .iter()
            .flat_map(|&task| self.seen.alerts.about(&self.known, task))
            .collect()
    }

    pub fn save(&self) {
        self.rule.save(&self.cache);
    }

    /// The tasks that one solved and the other was stopped on, before the full limit.
    fn unfinished(&self) -> Vec<Unfinished> {
        let of = |(planner, task): (usize, usize)| {
            let both = &self.known.tasks[task];
            let (other_time, stopped_at) =
                (solved_at(&both[1 - planner])?, both[planner].outlasted);
            (both[planner].run.is_none() && stopped_at > other_time).then(|| Unfinished {
                task: self.known.layout.tasks[task].name(),
                planner: self.known.layout.planners[planner].name.clone(),
                stopped_at,
                other_time,
            })
        };
        self.rule.tasks().iter().flat_map(|&task| [(0, task), (1, task)]).filter_map(of).collect()
    }

    pub fn verdict(&self, results: &Results) -> Verdict {
        let answer = self.rule.standing().verdict.map(|verdict| match verdict {
            stopping::Verdict::Winner(side) => Answer::Winner(self.rule.planner(side)),
            stopping::Verdict::NoDifference => Answer::NoDifference,
            stopping::Verdict::WithinNoise => Answer::WithinNoise,
        });
        let (answer, difference) = match self.is_one_planner() {
            true => (Some(Answer::Same), [0; 2]),
            false => (
                answer.filter(|_| !self.runs_all() || results.is_complete()),
                self.rule.difference(),
            ),
        };
        Verdict {
            answer,
            difference,
            margin: self.rule.margin,
            tasks: self.rule.tasks().len(),
            executed: self.seen.runs,
            cpu_time: self.seen.cpu_time,
            unfinished: self.unfinished(),
        }
    }

    fn ask(&mut self, wish: Wish, chosen: &mut Vec<Id>) {
        let run = self.run(wish);
        chosen.extend(self.asked.insert(run).then_some(run));
    }
}

impl Chooser for Picker<'_> {
    fn may_want(&self, run: &PendingRun<'_>) -> bool {
        let planner = usize::from(run.planner.name != self.full.planners[0].name);
        let is_open = |both: &[Knowledge; 2]| !both[planner].is_whole;
        self.known.tasks.iter().any(is_open)
    }

    fn choose(&mut self, room: Option<usize>) -> Option<Vec<Id>> {
        let (mut chosen, is_round) = (Vec::new(), room.is_none());
        let room = room.unwrap_or(usize::MAX);
        if let Some(rest) = self.rest() {
            rest.first()?;
            for wish in rest {
                if chosen.len() < room {
                    self.ask(wish, &mut chosen);
                }
            }
            return Some(chosen);
        }
        while chosen.len() < room
            && let Some(wish) = self.left_over.pop_front()
        {
            self.ask(wish, &mut chosen);
        }
        while chosen.len() < room && (chosen.is_empty() || !is_round) {
            let wishes = self.rule.next(is_round);
            if wishes.is_empty() {
                break;
            }
            wishes.into_iter().for_each(|wish| self.ask(wish, &mut chosen));
        }
        if is_round {
            self.save();
        }
        Some(chosen)
    }

    fn see(&mut self, run: &PendingRun<'_>, entry: &Entry) -> Result<Vec<Diagnostic>, JudgeError> {
        let Record::Attempt(attempt) = &entry.record else { return Ok(Vec::new()) };
        self.seen.runs += 1;
        self.seen.cpu_time += attempt.measurement.cpu_time;
        let planner = usize::from(run.planner.name != self.full.planners[0].name);
        let is_its = |&&task: &&usize| self.full.tasks[task].digest == run.task.digest;
        let Some(&task) = self.rule.tasks().iter().find(is_its) else { return Ok(Vec::new()) };
        let (rules, metrics) = (&run.planner.rules, &self.known.metrics);
        let (_, judgement) = judge_one(run.task, rules, attempt, &entry.logs()?, metrics)?;
        let cell = Cell { run: run.id, planner, task, repeat: run.repeat };
        let (attempt, provenance) = (Arc::new(attempt.clone()), Arc::new(entry.provenance.clone()));
        let judged = Run { cell, attempt, provenance, attempts: 1, judgement };
        self.known.add(judged, limit(run.experiment));
        self.rule.learn(&self.known, planner, task);
        Ok(self.seen.alerts.about(&self.known, task))
    }

    fn tally(&self) -> String {
        let outcome = |it: &Knowledge| Some(it.run.as_ref()?.judgement.solved_at.is_some());
        let tasks = |wanted: [bool; 2]| {
            let all = self.rule.tasks().iter().map(|&task| &self.known.tasks[task]);
            all.filter(|both| both.each_ref().map(outcome) == wanted.map(Some)).count()
        };
        let [a, b] = [0, 1].map(|planner| &self.full.planners[planner].name);
        format!(
            "{}, {} of CPU. So far both solve {}, only {a} {}, only {b} {}.",
            count(self.seen.runs, "run"),
            duration((self.seen.cpu_time * 10.0).ceil() / 10.0),
            tasks([true, true]),
            tasks([true, false]),
            tasks([false, true]),
        )
    }
}
