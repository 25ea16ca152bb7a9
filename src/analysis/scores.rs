//! Coverage, the competition's quality and agile scores, and PAR-2.

use serde::Serialize;

use super::grid::{Grid, TaskRuns, improves};
use super::{TIME_FLOOR, stats};
use crate::judge::Run;

/// One planner's standing on a set of tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Scores {
    /// Tasks solved.
    pub coverage: usize,
    /// Tasks that no other planner solved.
    pub unique: usize,
    /// Absent where no plan has a cost, or an import lacks the cost of a plan that counts.
    pub quality: Option<f64>,
    pub agile: f64,
    /// Mean seconds, with twice the limit for an unsolved task. Absent over no tasks.
    pub par2: Option<f64>,
}

/// 1 for the best cost, falling to 0 as the two part. Holds for maximised and negative costs too.
pub(super) fn quality(cost: f64, best: f64) -> f64 {
    if !improves(cost, best, true) && !improves(cost, best, false) {
        return 1.0;
    }
    let ratio = if cost.abs() > best.abs() { best / cost } else { cost / best };
    if ratio > 0.0 { ratio } else { 0.0 }
}

/// As in the competitions, it is above 1 for a plan that beats the `known` cost.
fn quality_against(cost: f64, known: f64, maximize: bool) -> f64 {
    match improves(cost, known, maximize) {
        true if cost > 0.0 && known > 0.0 => cost.max(known) / cost.min(known),
        true => 1.0,
        false => quality(cost, known),
    }
}

/// Of a plan for `task` at this `cost`, if there is one.
pub(super) fn quality_on(grid: &Grid, task: usize, cost: Option<f64>, maximize: bool) -> f64 {
    match (cost, grid.known_cost(task, maximize), grid.best_cost[task]) {
        (Some(cost), Some(known), _) => quality_against(cost, known, maximize),
        (Some(cost), None, Some(best)) => quality(cost, best),
        _ => 0.0,
    }
}

pub(super) fn agile(time: f64, limit: f64) -> f64 {
    if time <= 1.0 {
        1.0
    } else if time >= limit {
        0.0
    } else {
        1.0 - time.ln() / limit.ln()
    }
}

/// Each planner's scores on `tasks`, then the virtual best planner's.
pub(super) fn over(grid: &Grid, tasks: &[usize]) -> (Vec<Option<Scores>>, Scores) {
    let limit = grid.limit();
    let has_costs = grid.has_costs(tasks.iter().copied());
    let zero = Scores {
        quality: has_costs.then_some(0.0),
        par2: (!tasks.is_empty()).then_some(0.0),
        ..Scores::default()
    };
    let add = |sums: &mut Scores, time: Option<f64>, quality: Option<f64>| {
        sums.coverage += usize::from(time.is_some());
        sums.quality = sums.quality.zip(quality).map(|(sum, quality)| sum + quality);
        sums.agile += time.map_or(0.0, |time| agile(time, limit));
        // An import may call a run solved after its limit.
        sums.par2 = sums.par2.map(|sum| sum + time.map_or(2.0 * limit, |time| time.min(limit)));
    };
    let mut planners = vec![zero; grid.results.layout.planners.len()];
    let mut virtual_best = zero;
    for &task in tasks {
        let entries = || grid.started.iter().map(|&planner| (planner, grid.entry(planner, task)));
        let quality_of = |entry: &TaskRuns| {
            let is_costless = entry.solved() && entry.runs.iter().any(Run::is_costless);
            let is_known = entry.cost.is_some() || !is_costless;
            is_known.then(|| quality_on(grid, task, entry.cost, entry.maximize))
        };
        let solvers = entries().filter(|(_, entry)| entry.solved()).count();
        for (planner, entry) in entries() {
            add(&mut planners[planner], entry.time, quality_of(entry));
            planners[planner].unique += usize::from(solvers == 1 && entry.solved());
        }
        let solved = entries().filter(|(_, entry)| entry.solved());
        let best_quality = solved.filter_map(|(_, entry)| quality_of(entry)).reduce(f64::max);
        let best_quality = best_quality.or((solvers == 0).then_some(0.0));
        add(&mut virtual_best, grid.best_time(task), best_quality);
    }
    let finish = |sums: Scores| Scores { par2: sums.par2.map(|s| s / tasks.len() as f64), ..sums };
    let planners = (planners.into_iter().enumerate())
        .map(|(planner, sums)| grid.started.contains(&planner).then(|| finish(sums)));
    (planners.collect(), finish(virtual_best))
}

pub(super) fn coverage_range(grid: &Grid, planner: usize) -> [usize; 2] {
    let mut solved = vec![0; grid.results.layout.repeats_of(planner) as usize];
    for task in grid.counted() {
        for (count, run) in solved.iter_mut().zip(grid.entry(planner, task).runs) {
            let domain = grid.results.layout.tasks[run.cell.task].domain.as_str();
            if grid.zeroed.binary_search(&(planner, domain)).is_err() {
                *count += usize::from(grid.options.accepts(run));
            }
        }
    }
    solved.sort_unstable();
    [solved[0], solved[solved.len() - 1]]
}

pub(super) fn time_spread(grid: &Grid, planner: usize) -> Option<f64> {
    let spread = |task| {
        let entry = grid.entry(planner, task);
        let [fastest, slowest] = entry.time_range()?.map(|time| time.max(TIME_FLOOR));
        Some((slowest - fastest) / entry.time?.max(TIME_FLOOR))
    };
    stats::median(grid.counted().filter_map(spread).collect())
}
