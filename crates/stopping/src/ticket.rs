//! A task's entry in the lottery: how likely it is drawn, which runs follow, and what they show.
//!
//! A drawn task gets its first run. It gets its second with a chance that depends on how the first
//! ended, which spares most second runs where that is a foregone conclusion. The *surprise* is what
//! the runs add to the difference beyond the prediction, with the second's share divided by its
//! chance. So **prediction plus surprise has the true value as its mean**, whatever was predicted.

use crate::Planner;
use crate::forecast::Forecast;
use crate::table::Cell;

/// What the lottery is tuned for.
#[derive(Clone, Copy)]
pub struct Terms {
    /// What a unit of drag is worth in CPU time.
    pub price: f64,
    /// How large a bet must be possible that the difference is higher, and that it is lower.
    pub room: [f64; 2],
}

#[derive(Clone, Copy)]
pub struct Ticket {
    /// Its chance to be drawn is in proportion to this.
    pub weight: f64,
    pub first: Planner,
    /// After a first run that failed, and that solved. None if only one run is open.
    pub second: Option<[Second; 2]>,
    /// What the open runs are expected to add to the difference.
    pub prediction: f64,
    /// How much its surprise holds the bettor back: its variance over its weight.
    pub drag: f64,
    pub cost: f64,
    /// The least and the greatest surprise that any results can give.
    pub extremes: [f64; 2],
}

#[derive(Clone, Copy)]
pub struct Second {
    /// That it is done.
    pub chance: f64,
    /// That it solves the task.
    expected: f64,
}

impl Terms {
    /// The least weight that leaves room for the bets, for surprises of these two values.
    fn floor(&self, a: f64, b: f64) -> f64 {
        (-a.min(b) * self.room[0]).max(a.max(b) * self.room[1])
    }

    /// The weight that best trades the drag of a surprise with this variance for its cost.
    fn ideal(&self, variance: f64, cost: f64) -> f64 {
        (self.price * variance / cost).sqrt()
    }
}

impl Ticket {
    pub fn new(forecast: &Forecast, cells: &[Cell; 2], terms: Terms) -> Option<Self> {
        let burden = |ticket: &Self| terms.price * ticket.drag + ticket.weight * ticket.cost;
        let mut ticket = match cells.map(|cell| cell.is_open()) {
            [false, false] => return None,
            [true, false] => Self::single(forecast, Planner::A, terms),
            [false, true] => Self::single(forecast, Planner::B, terms),
            [true, true] => {
                let [a, b] = Planner::BOTH.map(|first| Self::pair(forecast, first, terms));
                if burden(&a) <= burden(&b) { a } else { b }
            }
        };
        ticket.extremes = ticket.surprises(&Cell::default(), &Cell::default(), None);
        Some(ticket)
    }

    fn single(forecast: &Forecast, first: Planner, terms: Terms) -> Self {
        let run = forecast.runs[first as usize];
        let (prediction, risk) = (first.sign() * run.chance, run.chance * (1.0 - run.chance));
        let floor = terms.floor(-prediction, first.sign() - prediction);
        let weight = terms.ideal(risk, run.cost).max(floor);
        Self {
            weight,
            first,
            second: None,
            prediction,
            drag: risk / weight,
            cost: run.cost,
            extremes: [0.0; 2],
        }
    }

    fn pair(forecast: &Forecast, first: Planner, terms: Terms) -> Self {
        let [one, two] = [first, first.other()].map(|planner| forecast.runs[planner as usize]);
        let (sign, odds) = (first.sign(), [1.0 - one.chance, one.chance]);
        let expected = [(two.chance - forecast.both) / odds[0], forecast.both / odds[1]]
            .map(|chance| chance.clamp(0.001, 0.999));
        let prediction = sign * (one.chance - two.chance);
        let early = [0, 1].map(|i| sign * (i as f64 - expected[i]) - prediction);
        let late = expected.map(|chance| chance * (1.0 - chance));
        let mean = |values: [f64; 2]| odds[0] * values[0] + odds[1] * values[1];

        let early_risk = (early[0] * early[1]).abs();
        let together = terms.ideal(early_risk + mean(late), one.cost + two.cost);
        let weight = (terms.ideal(early_risk, one.cost).min(together * 2.0))
            .max(terms.ideal(mean(late), two.cost).min(together))
            .max(terms.floor(-1.0 - prediction, 1.0 - prediction));
        let second = [0, 1].map(|i| {
            let swings = [sign * expected[i], sign * (expected[i] - 1.0)];
            // What the first run's surprise leaves of the room for each bet.
            let up = -swings[0].min(swings[1]) / (weight / terms.room[0] + early[i]).max(1e-9);
            let down = swings[0].max(swings[1]) / (weight / terms.room[1] - early[i]).max(1e-9);
            let chance = (terms.ideal(late[i], two.cost) / weight).max(up).max(down);
            Second { chance: chance.min(1.0), expected: expected[i] }
        });
        Self {
            weight,
            first,
            second: Some(second),
            prediction,
            drag: (early_risk + mean([0, 1].map(|i| late[i] / second[i].chance))) / weight,
            cost: one.cost + two.cost * mean(second.map(|second| second.chance)),
            extremes: [0.0; 2],
        }
    }

    /// Whether the second run is to be done, for a `coin` between 0 and 1.
    pub fn wants_second(&self, first_solved: bool, coin: f64) -> bool {
        self.second.is_some_and(|second| coin < second[usize::from(first_solved)].chance)
    }

    /// The least and the greatest surprise, over all that is not known of the runs and the coin.
    pub fn surprises(&self, first: &Cell, second: &Cell, coin: Option<f64>) -> [f64; 2] {
        let mut range = [f64::INFINITY, f64::NEG_INFINITY];
        let mut admit = |value: f64| {
            let surprise = self.first.sign() * value - self.prediction;
            range = [range[0].min(surprise), range[1].max(surprise)];
        };
        for one in first.possible() {
            let Some(cases) = self.second else {
                admit(f64::from(one));
                continue;
            };
            let Second { chance, expected } = cases[usize::from(one)];
            if coin.is_some_and(|coin| !self.wants_second(one, coin)) {
                admit(f64::from(one) - expected);
                continue;
            }
            // With no coin yet, these two lie on either side of the value without a second run.
            for two in second.possible() {
                admit(f64::from(one) - expected - (f64::from(two) - expected) / chance);
            }
        }
        range
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::forecast::Prospect;

    /// The two facts that the proof in `evidence` needs.
    #[test]
    fn surprises_are_unbiased_and_within_their_extremes() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let runs = [0; 2].map(|_| Prospect {
                rungs: Default::default(),
                chance: 0.005 + 0.99 * rng.f64(),
                cost: 0.001 + rng.f64(),
                sway: 0.0,
            });
            let forecast = Forecast { runs, both: rng.f64() };
            let terms =
                Terms { price: 20.0 * rng.f64().powi(3), room: [0; 2].map(|_| 0.1 + rng.f64()) };
            let cells =
                [0; 2].map(|_| Cell { left: (rng.u8(..4) == 0).then_some(0), ..Cell::default() });
            let Some(ticket) = Ticket::new(&forecast, &cells, terms) else { continue };

            let solved = [rng.bool(), rng.bool()];
            let [first, second] = [ticket.first, ticket.first.other()]
                .map(|planner| Cell { solved: Some(solved[planner as usize]), ..Cell::default() });
            let chance =
                ticket.second.map_or(1.0, |cases| cases[usize::from(first.solved.unwrap())].chance);
            let mut mean = ticket.prediction;
            for (coin, share) in [(0.0, chance), (chance, 1.0 - chance)] {
                let [surprise, same] = ticket.surprises(&first, &second, Some(coin));
                let [least, most] = ticket.surprises(&Cell::default(), &second, Some(coin));
                assert_eq!(surprise, same);
                assert!((least..=most).contains(&surprise));
                assert!((ticket.extremes[0]..=ticket.extremes[1]).contains(&surprise));
                mean += share * surprise;
            }
            let value = |i: usize| f64::from(cells[i].is_open() && solved[i]);
            assert!((mean - (value(0) - value(1))).abs() < 1e-9);
        }
    }
}
