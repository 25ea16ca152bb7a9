//! The chance and the cost of each run. Times are shares of the full limit.

use std::f64::consts::PI;

use crate::model::{LADDER, Model, RUNGS};
use crate::pace::Pace;
use crate::table::Cell;
use crate::twins::Twins;
use crate::{Outcome, Run, Task};

/// The slope at which the logistic function stands in for the normal distribution.
pub const LOGISTIC: f64 = 1.8;
/// Points and weights that average over the standard normal distribution.
const NORMAL: [(f64, f64); 5] =
    [(-2.857, 0.011), (-1.356, 0.222), (0.0, 0.534), (1.356, 0.222), (2.857, 0.011)];

pub struct Forecaster {
    /// The full limit, in seconds.
    full: f64,
    model: Model,
    /// The model's bars, as odds.
    odds: [[f64; RUNGS]; 2],
    twins: Twins,
    pub pace: Pace,
    /// For each block and planner, the times of the runs that failed.
    failures: Vec<[Mean; 2]>,
    all_failures: [Mean; 2],
}

#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f64,
    count: f64,
}

impl Mean {
    fn with_prior(self, prior: f64) -> f64 {
        (self.sum + prior) / (self.count + 1.0)
    }
}

/// One run whose result is not known.
#[derive(Clone, Copy)]
pub struct Prospect {
    /// That it solves the task at each rung, and not before.
    pub rungs: [f64; RUNGS],
    /// That it solves the task.
    pub chance: f64,
    pub cost: f64,
    /// How far the chance moves if the planners' general strength is misjudged.
    pub sway: f64,
}

#[derive(Clone, Copy)]
pub struct Forecast {
    pub runs: [Prospect; 2],
    /// The chance that both solve the task.
    pub both: f64,
}

impl Forecaster {
    pub fn new(tasks: &[Task], full: f64) -> Self {
        let model = Model::new(tasks);
        Self {
            full,
            odds: odds(&model),
            failures: vec![Default::default(); model.blocks()],
            pace: Pace::new(model.blocks()),
            model,
            twins: Twins::new(full),
            all_failures: Default::default(),
        }
    }

    /// Learns what a run adds to its task's cells.
    pub fn learn(
        &mut self,
        Run { planner, task, limit }: Run,
        outcome: Outcome,
        cells: &[Cell; 2],
    ) {
        let (full, other) = (self.full, cells[planner.other() as usize]);
        let (solved, seconds) = outcome.ending(limit);
        // A shorter run ends by itself only if it is quick, which would skew both of these.
        if limit == full && other.solved.is_some() {
            self.twins.learn_result(planner, solved, cells, self.of_strangers(task, cells));
            let mut times = [other.seconds; 2];
            times[planner as usize] = seconds;
            if other.solved == Some(solved) {
                self.pace.learn(self.model.block_of(task), solved, times);
            }
            if other.solved == Some(true) && solved {
                self.twins.learn_times(times);
            }
        }
        let is_final = outcome != Outcome::Timeout || limit == full;
        let mut passed = if is_final { RUNGS } else { rungs_within(limit, full) };
        if solved {
            passed = rungs_within(seconds, full).min(RUNGS - 1);
            self.model.learn(task, planner, passed, true);
        }
        for rung in (rungs_within(cells[planner as usize].outlasted, full)..passed).rev() {
            self.model.learn(task, planner, rung, false);
        }
        self.odds = odds(&self.model);
        if is_final && !solved {
            for means in [&mut self.failures[self.model.block_of(task)], &mut self.all_failures] {
                means[planner as usize].sum += seconds.min(full) / full;
                means[planner as usize].count += 1.0;
            }
        }
    }

    pub fn forecast(&self, task: usize, cells: &[Cell; 2]) -> Forecast {
        self.twins.adjust(self.of_strangers(task, cells), cells)
    }

    /// The forecast for planners that are no twins.
    fn of_strangers(&self, task: usize, cells: &[Cell; 2]) -> Forecast {
        let belief = self.model.belief(task);
        let runs = [0, 1].map(|i| {
            let (bars, passed) = (self.odds[i], rungs_within(cells[i].outlasted, self.full));
            let mut rungs = [0.0; RUNGS];
            for (deviations, weight) in NORMAL {
                let ease = (-LOGISTIC * (belief.mean[i] + deviations * belief.spread[i])).exp();
                let mut unsolved = weight;
                for rung in passed..RUNGS {
                    let before = unsolved;
                    unsolved /= 1.0 + (ease * bars[rung]).min(1e9);
                    rungs[rung] += before - unsolved;
                }
            }
            let chance = rungs.iter().sum::<f64>().clamp(0.005, 0.995);
            let usual = self.all_failures[i].with_prior(0.7);
            let failing = self.failures[self.model.block_of(task)][i].with_prior(usual);
            let solving = (1..RUNGS).map(|r| rungs[r] * (LADDER[r] * LADDER[r - 1]).sqrt());
            let cost = LADDER[0] / 4.0 + solving.sum::<f64>() + (1.0 - chance) * failing;
            let sway =
                chance * (1.0 - chance) * -LOGISTIC * belief.sway[i] / belief.spread[i].hypot(1.0);
            Prospect { rungs, chance, cost, sway }
        });
        Forecast { runs, both: both(runs[0].chance, runs[1].chance, belief.correlation) }
    }
}

fn odds(model: &Model) -> [[f64; RUNGS]; 2] {
    [0, 1].map(|planner| model.bars(planner).map(|bar| (LOGISTIC * bar).exp()))
}

fn rungs_within(seconds: f64, full: f64) -> usize {
    LADDER.partition_point(|share| share * full <= seconds)
}

/// The chance of two events together, by Plackett's stand-in for the bivariate normal distribution.
fn both(a: f64, b: f64, correlation: f64) -> f64 {
    let odds = (PI / correlation.clamp(0.01, 0.999).acos() - 1.0).powi(2);
    let sum = 1.0 + (a + b) * (odds - 1.0);
    (sum - (sum * sum - 4.0 * odds * (odds - 1.0) * a * b).sqrt()) / (2.0 * (odds - 1.0))
}
