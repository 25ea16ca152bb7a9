//! What doing every run is expected to show, and the verdict that an interval allows.

use crate::evidence::Evidence;
use crate::forecast::{Forecast, Forecaster};
use crate::table::Table;
use crate::{Planner, Verdict};

/// The likeliest difference, and its standard deviation.
#[derive(Clone, Copy)]
pub struct Guess {
    pub mean: f64,
    pub doubt: f64,
}

pub struct Outlook {
    /// None where both results are known.
    pub forecasts: Vec<Option<Forecast>>,
    pub guess: Guess,
    /// Whether a lead, if there is one, is expected to pass a sign test on all tasks.
    is_clear: bool,
}

impl Outlook {
    pub fn new(
        forecaster: &Forecaster,
        table: &Table,
        evidence: &Evidence<'_>,
        [low, high]: [i64; 2],
    ) -> Self {
        let mut forecasts = Vec::with_capacity(table.rows.len());
        let (mut mean, mut variance, mut sway, mut split) = (0.0, 1.0, 0.0, 0.0);
        for (task, cells) in table.rows.iter().enumerate() {
            let mut chances = cells.map(|cell| f64::from(cell.solved == Some(true)));
            let unknown = cells.map(|cell| cell.solved.is_none());
            let forecast = unknown.contains(&true).then(|| forecaster.forecast(task, cells));
            for (i, run) in forecast.iter().flat_map(|it| it.runs.iter().enumerate()) {
                if unknown[i] {
                    chances[i] = run.chance;
                    sway += Planner::BOTH[i].sign() * run.sway;
                }
            }
            let [a, b] = chances;
            let both = forecast.filter(|_| unknown == [true; 2]).map_or(a * b, |it| it.both);
            let differ = a + b - 2.0 * both;
            mean += a - b;
            split += differ;
            // Runs of one domain err together.
            variance += 4.0 * (differ - (a - b).powi(2)).max(0.0);
            forecasts.push(forecast);
        }
        let Guess { mean, doubt } =
            evidence.correct(Guess { mean, doubt: (variance + sway * sway).sqrt() });
        let guess = Guess { mean: mean.clamp(low as f64, high as f64), doubt };
        let ends = [low.abs().min(high.abs()), low.abs().max(high.abs())].map(|end| end as f64);
        // Only planners that are evidently two get the benefit of the doubt.
        let lead = if forecaster.pace.differs() { guess.mean.abs() + doubt } else { ends[0] };
        let is_clear = lead.min(ends[1]) > noise(split);
        Self { forecasts, guess, is_clear }
    }
}

/// The largest difference that is certain to be within the margin or within the noise.
pub fn negligible(table: &Table, margin: usize) -> f64 {
    noise((table.tally.only_a + table.tally.only_b) as f64).floor().max(margin as f64)
}

/// The largest difference that a sign test at 5% puts down to chance, if so many tasks are split.
fn noise(split: f64) -> f64 {
    (1.96 * split.max(0.0).sqrt() + 1.0).min(split)
}

/// The interval alone proves each verdict. The forecasts can only hold a winner back.
pub fn verdict(
    [low, high]: [i64; 2],
    table: &Table,
    margin: usize,
    outlook: impl FnOnce() -> Outlook,
) -> Option<Verdict> {
    let widest = low.abs().max(high.abs()) as f64;
    if widest <= margin as f64 {
        return Some(Verdict::NoDifference);
    }
    if widest <= negligible(table, margin) {
        return Some(Verdict::WithinNoise);
    }
    let leader = if low > 0 { Planner::A } else { Planner::B };
    (!(low..=high).contains(&0) && outlook().is_clear).then_some(Verdict::Winner(leader))
}
