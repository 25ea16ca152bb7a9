//! One entry for each planner and task, with the repeats folded into it.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::chosen::Chosen;
use super::stats;
use crate::judge::Run;
use crate::lab::{Bound, Outcome};
use crate::results::Results;

/// It decides which of a domain's variants is the better: by coverage, quality or agile score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Track {
    Optimal,
    Satisficing,
    Agile,
}

/// Departures from the default rules. Reports disclose each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Scoring {
    /// The competition's rule: an invalid plan, or a dear one from an optimal planner, costs the
    /// planner its whole domain.
    pub zero_domains: bool,
    /// Counts `unverified` runs as solved.
    pub count_unverified: bool,
    /// With `zero_domains`, the rest of the rules of IPC 2023, for this track.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub competition: Option<Track>,
}

#[derive(Clone, Debug)]
pub struct Grid<'a> {
    pub results: &'a Results,
    pub options: Scoring,
    /// By planner, then task.
    entries: Vec<TaskRuns<'a>>,
    /// The planners that have finished a run. The others are in no comparison.
    pub started: Vec<usize>,
    pub(super) is_counted: Vec<bool>,
    /// For each task, the best cost of a valid plan in this experiment.
    pub best_cost: Vec<Option<f64>>,
    pub(super) bounds: Vec<Option<Bound>>,
    /// The rows of tables by domain, each a domain or a group.
    pub(super) domains: Vec<DomainTasks<'a>>,
    /// The planners and domains that [`Scoring::zero_domains`] struck out.
    pub(super) zeroed: Vec<(usize, &'a str)>,
    pub(super) disqualified: Vec<usize>,
    /// The planners and tasks whose entries changed places, for the better of two variants.
    swaps: Vec<(usize, [usize; 2])>,
    /// Present where some tasks were chosen.
    pub choice: Option<Chosen>,
}

#[derive(Clone, Debug)]
pub(super) struct DomainTasks<'a> {
    pub name: &'a str,
    pub tasks: Vec<usize>,
    pub counted: Vec<usize>,
}

/// What one planner did on one task.
#[derive(Clone, Debug, Default)]
pub struct TaskRuns<'a> {
    /// Its finished repeats.
    pub runs: &'a [Run],
    /// Absent while a repeat is pending.
    pub outcome: Option<Outcome>,
    /// CPU seconds to the first valid plan. Present exactly where the task counts as solved.
    pub time: Option<f64>,
    pub cost: Option<f64>,
    pub maximize: bool,
    /// The CPU model, where all repeats ran on one.
    pub cpu: Option<&'a str>,
}

/// Whether `cost` beats `other` by more than rounding can explain.
pub fn improves(cost: f64, other: f64, maximize: bool) -> bool {
    let gain = if maximize { cost - other } else { other - cost };
    gain > 1e-12 * cost.abs().max(other.abs())
}

/// Whether `cost` beats that of `runs` by more than the gaps between their steps can explain.
fn beats(cost: f64, other: f64, runs: &[Run]) -> bool {
    let is_clear = |run: &Run| run.judgement.slack.is_none_or(|slack| (cost - other).abs() > slack);
    improves(cost, other, runs.iter().any(|run| run.judgement.maximize))
        && runs.iter().all(is_clear)
}

fn cpu_model(run: &Run) -> &str {
    run.provenance.cpu().unwrap_or_default()
}

/// The CPU models of those `runs` that were made.
pub(super) fn cpu_models<'r>(runs: impl IntoIterator<Item = &'r Run>) -> Vec<&'r str> {
    let made = runs.into_iter().filter(|run| run.judgement.outcome != Outcome::NotRun);
    Vec::from_iter(BTreeSet::from_iter(made.map(cpu_model)))
}

impl Scoring {
    pub(super) fn accepts(self, run: &Run) -> bool {
        let outcome = run.judgement.outcome;
        outcome == Outcome::Solved || (self.count_unverified && outcome == Outcome::Unverified)
    }

    /// The median of a figure over repeats, in which a failed repeat ranks worst.
    pub(super) fn median(
        self,
        runs: &[Run],
        higher_is_better: bool,
        figure: impl Fn(&Run) -> Option<f64>,
    ) -> Option<f64> {
        let worst = if higher_is_better { f64::NEG_INFINITY } else { f64::INFINITY };
        let value = |run: &Run| if self.accepts(run) { figure(run) } else { Some(worst) };
        let median = match runs {
            [run] => value(run),
            _ => stats::median(runs.iter().filter_map(value).collect()),
        };
        median.filter(|median| median.is_finite())
    }
}

/// When an accepted run had its first plan.
pub(super) fn solved_at(run: &Run) -> f64 {
    run.judgement.solved_at.unwrap_or(run.attempt.measurement.cpu_time)
}

impl<'a> TaskRuns<'a> {
    fn fold(runs: &'a [Run], repeats: u32, options: Scoring) -> TaskRuns<'a> {
        if runs.len() < repeats as usize {
            return TaskRuns { runs, ..TaskRuns::default() };
        }
        let outcomes = || runs.iter().map(|run| run.judgement.outcome);
        let invalid = outcomes().any(|outcome| outcome == Outcome::Invalid);
        let accepted = runs.iter().filter(|run| options.accepts(run)).count();
        let solved = !invalid && accepted * 2 > runs.len();
        let mut counts = [0; Outcome::ALL.len()];
        outcomes().for_each(|outcome| counts[outcome as usize] += 1);
        let outcome = (runs.iter().filter(|run| options.accepts(run) == solved))
            .map(|run| run.judgement.outcome)
            .max_by_key(|&this| (this == Outcome::Invalid, counts[this as usize], this));
        let maximize = runs.iter().any(|run| run.judgement.maximize);
        let median = |higher, figure: fn(&Run) -> Option<f64>| {
            solved.then(|| options.median(runs, higher, figure)).flatten()
        };
        let cpu = cpu_model(&runs[0]);
        TaskRuns {
            runs,
            outcome,
            time: median(false, |run| Some(solved_at(run))),
            cost: median(maximize, |run| run.judgement.cost),
            maximize,
            cpu: runs.iter().all(|run| cpu_model(run) == cpu).then_some(cpu),
        }
    }

    pub fn solved(&self) -> bool {
        self.time.is_some()
    }

    /// Whether an import has no run for it.
    pub(super) fn is_lacking(&self) -> bool {
        self.outcome == Some(Outcome::NotRun)
    }

    /// Its `time`, unless the limit stands in for one that an import lacks.
    pub(super) fn known_time(&self) -> Option<f64> {
        self.time.filter(|_| !self.runs.iter().any(Run::is_untimed))
    }

    pub(super) fn has_better_plan(&self, other: &TaskRuns) -> bool {
        self.cost.zip(other.cost).is_some_and(|(own, theirs)| beats(own, theirs, other.runs))
    }

    /// Whether both ran all their repeats on one and the same CPU model.
    pub(super) fn shares_cpu(&self, other: &TaskRuns) -> bool {
        self.cpu.is_some() && self.cpu == other.cpu
    }

    /// The shortest and the longest time among the solved repeats.
    pub fn time_range(&self) -> Option<[f64; 2]> {
        let times = || self.runs.iter().filter_map(|run| run.judgement.solved_at);
        Some([times().reduce(f64::min)?, times().reduce(f64::max)?])
    }
}

impl<'a> Grid<'a> {
    pub fn new(results: &'a Results, options: Scoring) -> Grid<'a> {
        let layout = &results.layout;
        let tasks = layout.tasks.len();
        let mut entries = vec![TaskRuns::default(); layout.planners.len() * tasks];
        let place = |run: &Run| run.cell.planner * tasks + run.cell.task;
        for runs in results.runs.chunk_by(|a, b| place(a) == place(b)) {
            entries[place(&runs[0])] =
                TaskRuns::fold(runs, layout.repeats_of(runs[0].cell.planner), options);
        }
        let mut best_cost = vec![None; tasks];
        for run in &results.runs {
            let best = &mut best_cost[run.cell.task];
            if let Some(cost) = run.judgement.cost
                && best.is_none_or(|best| improves(cost, best, run.judgement.maximize))
            {
                *best = Some(cost);
            }
        }
        let mut started: Vec<usize> = results.runs.iter().map(|run| run.cell.planner).collect();
        started.dedup();
        let finished =
            |task: usize| started.iter().all(|p| entries[p * tasks + task].outcome.is_some());
        let is_counted: Vec<bool> =
            (0..tasks).map(|task| !started.is_empty() && finished(task)).collect();
        let mut domains: IndexMap<&str, DomainTasks> = IndexMap::new();
        for (task, row) in layout.tasks.iter().enumerate() {
            let name = layout.scheme.group(&row.domain);
            let domain =
                domains.entry(name).or_insert(DomainTasks { name, tasks: vec![], counted: vec![] });
            domain.tasks.push(task);
            domain.counted.extend(is_counted[task].then_some(task));
        }
        let domains = domains.into_values().collect();
        let known = Some(&layout.scheme.bounds).filter(|known| !known.is_empty());
        let bounds = layout.tasks.iter().map(|row| known?.get(&row.name()).copied()).collect();
        let (zeroed, disqualified, swaps) = Default::default();
        let mut grid = Grid {
            results,
            options,
            entries,
            started,
            is_counted,
            best_cost,
            bounds,
            domains,
            zeroed,
            disqualified,
            swaps,
            choice: None,
        };
        if options.competition.is_some() {
            grid.pool_variants();
        }
        if options.zero_domains {
            let offences = results.runs.iter().filter(|run| grid.forfeits_domain(run));
            let domain = |run: &Run| layout.tasks[run.cell.task].domain.as_str();
            let mut zeroed = offences.map(|run| (run.cell.planner, domain(run))).collect();
            if options.competition.is_some() {
                grid.disqualify(&mut zeroed);
            }
            grid.zero_domains(zeroed);
        }
        if let Some(track) = options.competition {
            grid.keep_better_variants(track);
        }
        grid
    }

    /// The same entries, tasks and best costs for `shown`, which has only these `planners`.
    pub(super) fn view(self, shown: &'a Results, planners: &[usize]) -> Grid<'a> {
        let Grid { options, is_counted, best_cost, bounds, domains, zeroed, swaps, choice, .. } =
            self;
        let own = Grid::new(shown, Scoring { zero_domains: false, competition: None, ..options });
        let mut grid = Grid { options, is_counted, best_cost, bounds, domains, choice, ..own };
        let moved = |old| planners.iter().position(|&planner| planner == old);
        grid.zero_domains(zeroed.into_iter().filter_map(|(p, it)| Some((moved(p)?, it))).collect());
        grid.swap(swaps.into_iter().filter_map(|(p, it)| Some((moved(p)?, it))).collect());
        grid
    }

    /// As if this `repeat`, from 0, were the only one. A planner with fewer has its last.
    pub(super) fn of_repeat(&self, repeat: usize) -> Grid<'a> {
        let mut grid = self.clone();
        for entry in grid.entries.iter_mut().filter(|entry| entry.outcome.is_some()) {
            let run = &entry.runs[repeat.min(entry.runs.len() - 1)];
            *entry = TaskRuns::fold(std::slice::from_ref(run), 1, self.options);
            let domain = self.results.layout.tasks[run.cell.task].domain.as_str();
            if self.zeroed.binary_search(&(run.cell.planner, domain)).is_ok() {
                (entry.time, entry.cost) = (None, None);
            }
        }
        grid
    }

    pub(super) fn swap(&mut self, swaps: Vec<(usize, [usize; 2])>) {
        let tasks = self.is_counted.len();
        for &(planner, [a, b]) in &swaps {
            self.entries.swap(planner * tasks + a, planner * tasks + b);
        }
        self.swaps = swaps;
    }

    /// The cost of the best plan that the bounds know of.
    pub fn known_cost(&self, task: usize, maximize: bool) -> Option<f64> {
        self.bounds[task]?.known(maximize)
    }

    fn zero_domains(&mut self, mut zeroed: Vec<(usize, &'a str)>) {
        let tasks = &self.results.layout.tasks;
        zeroed.sort_unstable();
        zeroed.dedup();
        for (place, entry) in self.entries.iter_mut().enumerate() {
            let domain = tasks[place % tasks.len()].domain.as_str();
            if zeroed.binary_search(&(place / tasks.len(), domain)).is_ok() {
                (entry.time, entry.cost) = (None, None);
            }
        }
        self.zeroed = zeroed;
    }

    /// Whether the competition's rule would cost the planner its domain for this run.
    pub fn forfeits_domain(&self, run: &Run) -> bool {
        run.judgement.outcome == Outcome::Invalid || self.is_suboptimal(run)
    }

    /// Whether a planner that claims optimality delivered a worse plan than is known.
    pub(super) fn is_suboptimal(&self, run: &Run) -> bool {
        let known = self.known_cost(run.cell.task, run.judgement.maximize);
        [self.best_cost[run.cell.task], known].into_iter().any(|best| self.is_beaten(run, best))
    }

    /// Whether `best` refutes a claim that `run`'s plan is optimal.
    pub(super) fn is_beaten(&self, run: &Run, best: Option<f64>) -> bool {
        let costs = best.zip(run.judgement.cost);
        let is_beaten = |(best, cost)| beats(best, cost, std::slice::from_ref(run));
        self.results.layout.planners[run.cell.planner].optimal && costs.is_some_and(is_beaten)
    }

    /// One planner's entries, by task.
    pub fn column(&self, planner: usize) -> &[TaskRuns<'a>] {
        let tasks = self.is_counted.len();
        &self.entries[planner * tasks..][..tasks]
    }

    pub fn entry(&self, planner: usize, task: usize) -> &TaskRuns<'a> {
        &self.column(planner)[task]
    }

    /// The tasks that every started planner has finished.
    pub fn counted(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.is_counted.len()).filter(|&task| self.is_counted[task])
    }

    /// Whether some plan or bound gives a cost for any of `tasks`.
    pub fn has_costs(&self, mut tasks: impl Iterator<Item = usize>) -> bool {
        tasks.any(|task| self.best_cost[task].or(self.known_cost(task, false)).is_some())
    }

    /// Whether these planners' runs on a counted task come from more than one CPU model.
    pub(super) fn mixes_cpus(&self, planners: &[usize], task: usize) -> bool {
        let run = || planners.iter().map(|&p| self.entry(p, task)).filter(|it| !it.is_lacking());
        run().next().is_some_and(|first| run().any(|entry| !entry.shares_cpu(first)))
    }

    /// How many counted tasks the started planners did not all run on one CPU model.
    pub(super) fn mixed_tasks(&self) -> usize {
        self.counted().filter(|&task| self.mixes_cpus(&self.started, task)).count()
    }

    /// The time limit in seconds.
    pub fn limit(&self) -> f64 {
        self.results.layout.limits.time().as_secs_f64()
    }

    /// The shortest time of any planner.
    pub fn best_time(&self, task: usize) -> Option<f64> {
        self.started.iter().filter_map(|&planner| self.entry(planner, task).time).reduce(f64::min)
    }

    /// A planner's times on the counted tasks that it solved, fastest first.
    pub fn sorted_times(&self, planner: usize) -> Vec<f64> {
        let mut times: Vec<f64> =
            self.counted().filter_map(|task| self.entry(planner, task).time).collect();
        times.sort_by(f64::total_cmp);
        times
    }

    /// `domain/problem`.
    pub fn task_name(&self, task: usize) -> String {
        self.results.layout.tasks[task].name()
    }
}
