//! How far two planners are one program at two speeds, as two revisions often are.
//!
//! *Twins* differ only on the tasks that one of them solves close to the limit. That is a far sharper
//! forecast than `model` makes for *strangers*, so it is mixed in as far as it has come true.

use std::array::from_fn;

use crate::Planner;
use crate::forecast::{Forecast, LOGISTIC};
use crate::model::{LADDER, RUNGS};
use crate::table::Cell;

/// The shares of the tasks on which the planners may behave as twins.
const SHARES: [f64; 6] = [0.0, 0.4, 0.7, 0.9, 0.97, 0.995];
/// No result is ever taken to be less likely than this.
const LEAST_CHANCE: f64 = 0.003;

pub struct Twins {
    /// The full limit, in seconds. Other times are shares of it.
    full: f64,
    /// Weighted sums of 1, the logarithm of B's time over A's, and its square.
    moments: [f64; 3],
    /// How likely each of the `SHARES` is.
    beliefs: [f64; SHARES.len()],
    /// For A and B and each rung, the chance that its twin misses a task that it solves there.
    misses: [[f64; RUNGS]; 2],
    /// The weight of the forecast for twins.
    share: f64,
}

impl Twins {
    pub fn new(full: f64) -> Self {
        let (moments, beliefs) = ([2.0, 0.0, 2.0], [1.0 / SHARES.len() as f64; SHARES.len()]);
        let mut twins = Self { full, moments, beliefs, misses: Default::default(), share: 0.0 };
        twins.settle();
        twins
    }

    /// Learns from the second result of a task, and from what was expected of strangers.
    pub fn learn_result(
        &mut self,
        planner: Planner,
        solved: bool,
        cells: &[Cell; 2],
        of: Forecast,
    ) {
        let [twins, strangers] = [self.mix(of, cells, 1.0), of].map(|forecast| {
            let chance = forecast.runs[planner as usize].chance;
            if solved { chance } else { 1.0 - chance }
        });
        let fits = SHARES.map(|share| share * twins + (1.0 - share) * strangers);
        let sum: f64 = self.beliefs.iter().zip(fits).map(|(belief, fit)| belief * fit).sum();
        // A belief that has sunk to 0 could never return.
        self.beliefs = from_fn(|i| (self.beliefs[i] * fits[i] / sum).max(1e-12));
        self.settle();
    }

    /// Learns from the seconds of A and B on a task that both solved.
    pub fn learn_times(&mut self, seconds: [f64; 2]) {
        let [a, b] = seconds.map(|it| ((it / self.full).min(1.0) / LADDER[0] + 0.1).ln());
        // A quick run shows little but a planner's start.
        let weight = (a.max(b) / 3.0).clamp(0.05, 1.0);
        for (power, moment) in (0..).zip(&mut self.moments) {
            *moment += weight * (b - a).powi(power);
        }
        self.settle();
    }

    /// What becomes of a forecast for strangers.
    pub fn adjust(&self, forecast: Forecast, cells: &[Cell; 2]) -> Forecast {
        self.mix(forecast, cells, self.share)
    }

    /// The mean and the spread of the logarithm of the other's time over this planner's.
    fn lag(&self, planner: usize) -> (f64, f64) {
        let [_, mean, square] = self.moments.map(|moment| moment / self.moments[0]);
        ([mean, -mean][planner], (square - mean * mean).max(0.01).sqrt())
    }

    fn settle(&mut self) {
        let share: f64 = self.beliefs.iter().zip(SHARES).map(|(belief, it)| belief * it).sum();
        // Times that are far from any one ratio give strangers away sooner than their results do.
        self.share = share / (1.0 + (self.lag(0).1 / 1.2).powi(4));
        self.misses = [0, 1].map(|planner| {
            from_fn(|rung| {
                let top = LADDER[rung];
                let width = rung.checked_sub(1).map_or(4.0, |below| top / LADDER[below]);
                let times = (0..8).map(|step| top / width.powf((f64::from(step) + 0.5) / 8.0));
                times.map(|time| self.outlasts(planner, time, 1.0)).sum::<f64>() / 8.0
            })
        });
    }

    /// The chance that the twin of a planner that took `time` needs more than `limit`.
    fn outlasts(&self, planner: usize, time: f64, limit: f64) -> f64 {
        let (lag, spread) = self.lag(planner);
        let slack = ((limit / time.max(1e-6)).ln() - lag) / spread;
        1.0 / (1.0 + (LOGISTIC * slack.min(100.0)).exp())
    }

    fn mix(&self, mut forecast: Forecast, cells: &[Cell; 2], share: f64) -> Forecast {
        let mix = |stranger: &mut f64, twin: f64| *stranger += share * (twin - *stranger);
        let only: [f64; 2] = from_fn(|i| {
            forecast.runs[i].rungs.iter().zip(self.misses[i]).map(|(at, miss)| at * miss).sum()
        });
        if let Some(known) = (0..2).find(|&i| cells[i].solved.is_some()) {
            let (run, time) = (&mut forecast.runs[1 - known], cells[known].seconds / self.full);
            let chance = if cells[known].solved == Some(true) {
                let outlasted = cells[1 - known].outlasted / self.full;
                1.0 - self.outlasts(known, time, 1.0) / self.outlasts(known, time, outlasted)
            } else {
                only[1 - known] / (only[1 - known] + 1.0 - run.chance)
            };
            mix(&mut run.chance, chance);
            mix(&mut run.cost, (time * self.lag(known).0.exp()).clamp(LADDER[0] / 4.0, 1.0));
        } else {
            let ([a, b], split) = (forecast.runs.map(|run| run.chance), only[0] + only[1]);
            let both = ((a + b - split) / 2.0).min(1.0 - split).max(0.0);
            mix(&mut forecast.both, both);
            (0..2).for_each(|i| mix(&mut forecast.runs[i].chance, both + only[i]));
        }
        for run in &mut forecast.runs {
            run.chance = run.chance.clamp(LEAST_CHANCE, 1.0 - LEAST_CHANCE);
            run.sway *= 1.0 - share;
        }
        forecast
    }
}
