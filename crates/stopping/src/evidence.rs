//! Rules out differences by betting against each of them.
//!
//! Fix every run's result, so that only the draws are random, and let `D` be the true difference. At
//! a draw, let `C` be the true sum of the runs that have left the lottery plus the predictions for
//! the rest, and `S` the drawn ticket's surprise over its chance to be drawn. Every open run can be
//! drawn, so `S` has the mean `D - C`. Against each `d`, one bettor holds that `D` is higher and one
//! that it is lower. A bettor's wealth starts at 1, and with a stake `s` that is fixed before the
//! draw, is multiplied by
//!
//! ```text
//! (1 + s S) exp(s (C - d))
//! ```
//!
//! Stakes are so small that this is positive for any results. For `d = D` its mean is
//! `(1 + x) exp(-x) <= 1`, with `x = s (D - C)`. So by Ville's inequality, the chance that such a
//! bettor's wealth ever reaches `GOAL` is at most `1 / GOAL`. An end of the interval moves past a
//! difference only when the bettor for its direction has got there.
//!
//! Factors are multiplied in the order of the draws, never of the results. A missing result is taken
//! as the worst for each bettor, so the wealth computed is never above the true one.

use crate::outlook::Guess;
use crate::table::Table;
use crate::ticket::Ticket;
use crate::{CONFIDENCE, Planner};

/// The wealth that rules a difference out.
pub const GOAL: f64 = 100.0 / (100 - CONFIDENCE) as f64;
/// The most of its wealth that a bettor can lose to one surprise.
pub const MAX_LOSS: f64 = 0.75;

/// What is fixed before a draw.
#[derive(Clone, Copy)]
pub struct Odds {
    /// The sum of the tickets' predictions.
    prediction: f64,
    /// The sum of their weights.
    weight: f64,
    /// The variance of `S`.
    variance: f64,
    /// The greatest stakes that the difference is higher, and that it is lower.
    stakes: [f64; 2],
    guess: Guess,
}

impl Odds {
    pub fn new<'a>(tickets: impl Iterator<Item = &'a Ticket>, guess: Guess) -> Self {
        let (mut prediction, mut weight, mut variance, mut worst) = (0.0, 0.0, 0.0, [0.0_f64; 2]);
        for ticket in tickets {
            let scale = 1.0 / ticket.weight;
            prediction += ticket.prediction;
            weight += ticket.weight;
            variance += ticket.drag;
            worst[0] = worst[0].max(-ticket.extremes[0] * scale);
            worst[1] = worst[1].max(ticket.extremes[1] * scale);
        }
        let stakes = worst.map(|worst| MAX_LOSS / (worst * weight));
        Self { prediction, weight, variance: variance * weight, stakes, guess }
    }

    pub fn weight(&self) -> f64 {
        self.weight
    }

    /// Kelly's stake against a difference from one `end` of the interval, within what is safe.
    fn stake(&self, against: f64, end: usize) -> f64 {
        let direction = [1.0, -1.0][end];
        let half = direction * (self.guess.mean - against) / 2.0;
        // Only a bettor who is right should win, so this is the lead to expect if there is one.
        let lead = half + (half * half + 0.6 * self.guess.doubt.powi(2)).sqrt();
        direction * (lead / self.variance).min(self.stakes[end])
    }
}

pub struct Draw {
    pub odds: Odds,
    pub task: usize,
    pub ticket: Ticket,
    pub coin: f64,
}

/// A draw with the least and the greatest values of `C` and `S` that the known results allow.
struct Bet<'a> {
    odds: &'a Odds,
    centre: [f64; 2],
    surprise: [f64; 2],
}

pub struct Evidence<'a>(Vec<Bet<'a>>);

impl<'a> Evidence<'a> {
    pub fn new(draws: &'a [Draw], table: &Table) -> Self {
        let mut leaving = vec![[0.0; 2]; draws.len() + 1];
        for cells in &table.rows {
            for (planner, cell) in Planner::BOTH.into_iter().zip(cells) {
                if let Some(before) = cell.left {
                    leaving[before] = add(leaving[before], cell.range(planner));
                }
            }
        }
        let mut left = [0.0; 2];
        let bets = draws.iter().zip(leaving).map(|(Draw { odds, task, ticket, coin }, leaving)| {
            left = add(left, leaving);
            let (first, second) =
                (&table[(*task, ticket.first)], &table[(*task, ticket.first.other())]);
            let surprise = ticket.surprises(first, second, Some(*coin));
            Bet {
                odds,
                centre: left.map(|sum| sum + odds.prediction),
                surprise: surprise.map(|surprise| surprise * odds.weight / ticket.weight),
            }
        });
        Self(bets.collect())
    }

    /// Moves a forecast towards the mean of `C + S`, which has no bias, over the draws that are through.
    pub fn correct(&self, Guess { mean, doubt }: Guess) -> Guess {
        // The forecast has seen those runs too, so they count for less.
        let mut weight = 1.0 / (0.6 * doubt * doubt);
        let mut sum = mean * weight;
        for bet in self.0.iter().take_while(|bet| bet.surprise[0] == bet.surprise[1]) {
            sum += (bet.centre[0] + bet.surprise[0]) / bet.odds.variance;
            weight += 1.0 / bet.odds.variance;
        }
        Guess { mean: sum / weight, doubt }
    }

    /// The logarithm of the wealth against a difference, after each draw.
    fn wealth(&self, against: f64, end: usize) -> impl Iterator<Item = f64> {
        self.0.iter().scan(0.0, move |wealth, bet| {
            let stake = bet.odds.stake(against, end);
            *wealth += (stake * bet.surprise[end]).ln_1p() + stake * (bet.centre[end] - against);
            Some(*wealth)
        })
    }

    /// Moves the ends of an interval inwards, past the differences that are ruled out.
    pub fn narrow(&self, [mut low, mut high]: [i64; 2]) -> [i64; 2] {
        let ruled_out =
            |difference, end| self.wealth(difference as f64, end).any(|wealth| wealth >= GOAL.ln());
        while low < high && ruled_out(low, 0) {
            low += 1;
        }
        while low < high && ruled_out(high, 1) {
            high -= 1;
        }
        [low, high]
    }
}

fn add(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1] + b[1]]
}
