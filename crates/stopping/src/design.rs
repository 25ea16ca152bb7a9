//! Where CPU time tells the most: the lottery's weights.

use crate::evidence::{GOAL, MAX_LOSS};
use crate::forecast::Forecaster;
use crate::outlook::{Guess, Outlook, negligible};
use crate::table::Table;
use crate::ticket::{Terms, Ticket};

pub struct Design {
    /// None where no run is left to draw.
    pub tickets: Vec<Option<Ticket>>,
    terms: Terms,
    pub guess: Guess,
    /// A task's expected number of draws until the verdict, for each unit of its weight.
    pub effort: f64,
}

impl Design {
    pub fn new(
        Outlook { forecasts, guess, .. }: Outlook,
        table: &Table,
        interval: [i64; 2],
        margin: usize,
        before: Option<&Self>,
    ) -> Self {
        let (gap, room) = aim(guess, interval, negligible(table, margin));
        let price = before.map_or(1.0, |design| design.terms.price);
        let mut terms = Terms { price, room: room.map(|room| room / MAX_LOSS) };
        let mut tickets = Vec::new();
        // Evidence grows by `gap - drag / 2` for a `cost`. Each step nears the price with the best ratio.
        for _ in 0..if before.is_some() { 2 } else { 12 } {
            let tasks = forecasts.iter().zip(&table.rows);
            tickets = tasks.map(|(it, cells)| Ticket::new(it.as_ref()?, cells, terms)).collect();
            let drag: f64 = tickets.iter().flatten().map(|ticket| ticket.drag).sum();
            let cost: f64 = tickets.iter().flatten().map(|it| it.cost * it.weight).sum();
            let before = terms.price;
            let least = if drag > 1.5 * gap { 2.0 * before } else { 1e-9 };
            terms.price = (cost / (2.0 * gap - drag).max(gap / 2.0)).max(least);
            if (terms.price / before).ln().abs() < 0.25 {
                break;
            }
        }
        Self { tickets, terms, guess, effort: 2.0 * GOAL.ln() / gap }
    }

    /// To be called whenever one of a task's runs leaves the lottery or ends.
    pub fn update(&mut self, task: usize, forecaster: &Forecaster, table: &Table) {
        let cells = &table.rows[task];
        self.tickets[task] = Ticket::new(&forecaster.forecast(task, cells), cells, self.terms);
    }
}

/// How far the guess is from what must be ruled out, and the room that bets up and down need.
fn aim(Guess { mean, doubt }: Guess, [low, high]: [i64; 2], margin: f64) -> (f64, [f64; 2]) {
    // Some room is always left, so that the interval has two ends.
    let least = 0.15;
    let to_margin = margin + 1.0 - mean.abs();
    // Forecasts understate a difference until they have seen much of it.
    let gap = 1.3 * mean.abs().max(to_margin).hypot(0.9 * doubt);
    // With no 0 in the interval, a winner is being held back, and a small lead is likely to be noise.
    if to_margin > if (low..=high).contains(&0) { mean.abs() } else { 0.0 } {
        let open = [(low as f64) < -margin, high as f64 > margin];
        return (gap, open.map(|open| if open { 1.0 } else { least }));
    }
    let against = (-2.0 * (mean / doubt).powi(2)).exp().max(least);
    (gap, if mean > 0.0 { [1.0, against] } else { [against, 1.0] })
}
