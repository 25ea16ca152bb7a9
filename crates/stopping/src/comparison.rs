//! The state of one comparison: hands out runs, and takes their results.

use std::collections::VecDeque;
use std::sync::OnceLock;

use fastrand::Rng;

use crate::design::Design;
use crate::evidence::{Draw, Evidence, Odds};
use crate::forecast::Forecaster;
use crate::outlook::{Outlook, verdict};
use crate::table::Table;
use crate::{Error, Outcome, Planner, Run, Settings, Standing, Task, Verdict};

/// The same calls in the same order give the same answers, so a log of them resumes a comparison.
/// One that starts anew from the stored runs is as valid, but has lost the evidence of their draws.
pub struct Comparison {
    settings: Settings,
    table: Table,
    forecaster: Forecaster,
    design: Option<Design>,
    /// How many results the design has not seen.
    news: usize,
    draws: Vec<Draw>,
    /// The differences that are not ruled out.
    interval: [i64; 2],
    /// Worked out at most once between two results.
    verdict: OnceLock<Option<Verdict>>,
    /// Runs that draws have asked for.
    due: VecDeque<(usize, Planner)>,
    rng: Rng,
}

impl Comparison {
    pub fn new(tasks: &[Task], settings: Settings) -> Result<Self, Error> {
        check_limit(settings.limit)?;
        let table = Table::new(tasks.len());
        Ok(Self {
            settings,
            interval: table.range,
            table,
            forecaster: Forecaster::new(tasks, settings.limit),
            design: None,
            news: 0,
            draws: Vec::new(),
            verdict: OnceLock::new(),
            due: VecDeque::new(),
            rng: Rng::with_seed(settings.seed),
        })
    }

    /// The next run to do. Call it whenever a core is free: any number of runs may be under way.
    ///
    /// There is none once there is a verdict, or when all that could be done has been handed out. A
    /// run is handed out once, with the full limit.
    pub fn next_run(&mut self) -> Option<Run> {
        if self.verdict().is_some() {
            return None;
        }
        if self.design.is_none() || self.news > 5 + self.draws.len() / 6 {
            self.redesign();
        }
        self.queued().or_else(|| {
            self.draw()?;
            self.queued()
        })
    }

    /// The runs to do next where each round means a wait, as on a cluster. It is as large as is
    /// likely to be of use, and empty when [`Self::next_run`] would give none.
    pub fn next_round(&mut self) -> Vec<Run> {
        if self.verdict().is_some() {
            return Vec::new();
        }
        let mut effort = self.redesign().effort / 3.0;
        while effort > 0.0
            && let Some(spent) = self.draw()
        {
            effort -= spent;
        }
        std::iter::from_fn(|| self.queued()).collect()
    }

    /// Takes a result, in any order. Runs that were not handed out are welcome however they were
    /// chosen: record the stored ones first. A run with a longer limit is to be cut to this one.
    ///
    /// A run that never comes back needs no call. It counts against every verdict until it is
    /// recorded, which only costs further runs. The first final result of a run stands.
    pub fn record(&mut self, run: Run, outcome: Outcome) -> Result<(), Error> {
        self.check(run, outcome)?;
        let Run { planner, task, limit } = run;
        let cell = self.table[(task, planner)];
        if cell.solved.is_some() || (outcome == Outcome::Timeout && limit <= cell.outlasted) {
            return Ok(());
        }
        if cell.is_open() {
            // An earlier comparison may have chosen this run with the same seed: draw afresh.
            self.rng = Rng::with_seed(self.rng.u64(..) ^ (2 * task + planner as usize) as u64);
        }
        self.forecaster.learn(run, outcome, &self.table.rows[task]);
        self.news += 1;
        self.verdict.take();
        if outcome == Outcome::Timeout && limit < self.settings.limit {
            self.table[(task, planner)].outlasted = limit;
            return Ok(());
        }
        let (solved, seconds) = outcome.ending(limit);
        self.table.settle(task, planner, solved, seconds);
        self.close(task, planner);

        let follows = |draw: &Draw| {
            (draw.task, draw.ticket.first) == (task, planner)
                && draw.ticket.wants_second(solved, draw.coin)
        };
        if self.draws.iter().any(follows) {
            self.ask(task, planner.other());
        }
        let [least, most] = self.table.range;
        self.interval = self.interval.map(|end| end.clamp(least, most));
        if !self.draws.is_empty() {
            self.interval = Evidence::new(&self.draws, &self.table).narrow(self.interval);
        }
        Ok(())
    }

    /// Valid whenever and however often it is asked for. The interval only narrows, but a late result
    /// may withdraw a winner whose lead then looks like noise.
    pub fn standing(&self) -> Standing {
        let [low, high] = self.interval;
        Standing { verdict: self.verdict(), difference: low..=high, tally: self.table.tally }
    }

    fn verdict(&self) -> Option<Verdict> {
        let find = || verdict(self.interval, &self.table, self.settings.margin, || self.outlook());
        *self.verdict.get_or_init(find)
    }

    fn outlook(&self) -> Outlook {
        let evidence = Evidence::new(&self.draws, &self.table);
        Outlook::new(&self.forecaster, &self.table, &evidence, self.interval)
    }

    fn check(&self, run: Run, outcome: Outcome) -> Result<(), Error> {
        check_limit(run.limit)?;
        let shortest =
            if self.settings.may_shorten[run.planner as usize] { 0.0 } else { self.settings.limit };
        match outcome {
            _ if run.task >= self.table.rows.len() => Err(Error::Task(run.task)),
            _ if !(shortest..=self.settings.limit).contains(&run.limit) => {
                Err(Error::OtherLimit(run.limit))
            }
            Outcome::Solved(seconds) | Outcome::Failed(seconds)
                if !(0.0..f64::INFINITY).contains(&seconds) =>
            {
                Err(Error::Seconds(seconds))
            }
            _ => Ok(()),
        }
    }

    fn redesign(&mut self) -> &Design {
        let (margin, before) = (self.settings.margin, self.design.as_ref());
        let design = Design::new(self.outlook(), &self.table, self.interval, margin, before);
        self.news = 0;
        self.design.insert(design)
    }

    fn queued(&mut self) -> Option<Run> {
        let (task, planner) = std::iter::from_fn(|| self.due.pop_front())
            .find(|&it| self.table[it].solved.is_none())?;
        Some(Run { planner, task, limit: self.settings.limit })
    }

    /// Draws a task, if any is left, and gives the part of the design's effort that this is.
    fn draw(&mut self) -> Option<f64> {
        let design = self.design.as_ref()?;
        let odds = Odds::new(design.tickets.iter().flatten(), design.guess);
        let mut point = self.rng.f64() * odds.weight();
        let mut drawn = None;
        for (task, ticket) in design.tickets.iter().enumerate() {
            if let Some(ticket) = ticket
                && point >= 0.0
            {
                point -= ticket.weight;
                drawn = Some((task, ticket));
            }
        }
        let ((task, &ticket), coin) = (drawn?, self.rng.f64());
        self.draws.push(Draw { odds, task, ticket, coin });
        self.ask(task, ticket.first);
        if ticket.wants_second(false, coin) && ticket.wants_second(true, coin) {
            self.ask(task, ticket.first.other());
        }
        Some(1.0 / odds.weight())
    }

    fn ask(&mut self, task: usize, planner: Planner) {
        if self.table[(task, planner)].is_open() {
            self.due.push_back((task, planner));
            self.close(task, planner);
        }
    }

    /// Takes a run out of the lottery.
    fn close(&mut self, task: usize, planner: Planner) {
        self.table[(task, planner)].left.get_or_insert(self.draws.len());
        if let Some(design) = &mut self.design {
            design.update(task, &self.forecaster, &self.table);
        }
    }
}

fn check_limit(limit: f64) -> Result<(), Error> {
    if limit.is_normal() && limit > 0.0 { Ok(()) } else { Err(Error::Limit(limit)) }
}
