//! Which of two planners solves more tasks, from as few CPU hours as can tell.
//!
//! ```
//! use planalyze_stopping::{Comparison, Outcome, Planner, Settings, Task, Verdict};
//!
//! let tasks: Vec<_> =
//!     (0..600).map(|i| Task { domain: i / 30, place: i % 30, size: None }).collect();
//! let settings = Settings { limit: 300.0, margin: 6, may_shorten: [true, true], seed: 1 };
//! let mut comparison = Comparison::new(&tasks, settings)?;
//! // Here, `record` every run that is stored already.
//! while let Some(run) = comparison.next_run() {
//!     let growth: f64 = if run.planner == Planner::A { 1.4 } else { 2.0 };
//!     let seconds = growth.powi(tasks[run.task].place as i32);
//!     let outcome = if seconds <= run.limit { Outcome::Solved(seconds) } else { Outcome::Timeout };
//!     comparison.record(run, outcome)?;
//! }
//! assert_eq!(comparison.standing().verdict, Some(Verdict::Winner(Planner::A)));
//! # Ok::<(), planalyze_stopping::Error>(())
//! ```
//!
//! # What is proved
//!
//! The *difference* is the number of the given tasks that A solves at the full limit, less the number
//! that B solves: what doing every run would show. For any planners and tasks, **each end** of
//! [`Standing::difference`] holds **at all times** with a probability of at least 90% over the seed.
//! This is so in whatever order results arrive, whichever never do, and whichever were stored before.
//!
//! A verdict only restates that interval, so each of these has a chance of at most 10%:
//!
//! - A planner that solves no more tasks than the other is named the winner.
//! - A difference beyond the margin is called none, or one beyond the noise is called noise.
//!
//! Both ends hold together with at least 80%. So where the planners tie exactly, the bound for naming
//! one or the other is 20%. A comparison that starts anew takes these chances again.
//!
//! It rests on two things:
//!
//! - Whether a planner solves a task does not depend on when or why it is run. It may be random; the
//!   difference is then that of one full experiment, noise included.
//! - Under [`Settings::may_shorten`], a run that ends by itself would end the same at the full limit.
//!
//! It says nothing of other tasks or limits, nor of time or plan cost.
//!
//! # What is only measured
//!
//! - Errors are far rarer where the truth is not on the very edge of a verdict.
//! - A random planner rarely beats itself, since a winner is held back until the whole interval
//!   passes a sign test. If `pace` has told the planners apart, the lead need only be able to.
//! - The cost.
//!
//! `docs/performance.md` has the figures.
//!
//! # The method
//!
//! `model`, `twins` and `forecast` predict each run from those known. `design` turns that into a
//! `ticket` for each task in a lottery. `evidence` bets on the lottery's draws against every possible
//! difference. The proof is there and in `ticket`; all else can change only the cost.
//!
//! Every run gets the full limit. On published results, shorter runs cost as much as they save.

mod comparison;
mod design;
mod evidence;
mod forecast;
mod model;
mod outlook;
mod pace;
mod table;
mod ticket;
mod twins;

use std::ops::RangeInclusive;

pub use comparison::Comparison;
pub use model::LADDER;

/// The percentage of comparisons, at least, in which one end of [`Standing::difference`] always holds.
pub const CONFIDENCE: u8 = 90;

/// A [margin](Settings::margin) of 2%. For two revisions of a planner, half of that costs twice as much.
pub fn default_margin(tasks: usize) -> usize {
    tasks / 50
}

/// What is known of a task before any run. It guides the choice of runs, and may be wrong.
#[derive(Clone, Copy, Debug)]
pub struct Task {
    /// Any number that the tasks of one domain share.
    pub domain: usize,
    /// Its place in the domain's natural order, in which later tasks tend to be harder.
    pub place: usize,
    /// The size of its file.
    pub size: Option<u64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The full time limit, in seconds.
    pub limit: f64,
    /// The largest difference, in tasks, that counts as none.
    pub margin: usize,
    /// For A and B: whether it cannot learn its time limit, so that runs with a shorter one count.
    pub may_shorten: [bool; 2],
    pub seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Planner {
    A,
    B,
}

impl Planner {
    pub const BOTH: [Self; 2] = [Self::A, Self::B];

    pub fn other(self) -> Self {
        Self::BOTH[1 - self as usize]
    }

    /// What a task that it solves adds to the difference.
    fn sign(self) -> f64 {
        [1.0, -1.0][self as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Run {
    pub planner: Planner,
    /// An index into the tasks that the comparison was given.
    pub task: usize,
    /// Its time limit, in seconds.
    pub limit: f64,
}

/// How a run ended. A disturbed run has no outcome: do it again, or never record it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// It solved the task in so many seconds.
    Solved(f64),
    /// It ended after so many seconds in a way that more time would not mend, as out of memory.
    Failed(f64),
    /// It reached the run's limit with no solution.
    Timeout,
}

impl Outcome {
    /// Whether a run with this limit solved its task, and its seconds.
    fn ending(self, limit: f64) -> (bool, f64) {
        match self {
            Self::Solved(seconds) => (true, seconds),
            Self::Failed(seconds) => (false, seconds),
            Self::Timeout => (false, limit),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It solves more tasks, though perhaps not by more than the margin. A lead that is sure to
    /// fail a sign test on all tasks never makes a winner.
    Winner(Planner),
    /// The difference is at most the margin. Where several verdicts hold, this is the one given.
    NoDifference,
    /// The difference may exceed the margin, but a sign test on all tasks would put it down to
    /// chance, as between two experiments with one planner. A lead of 5 tasks or fewer always is.
    WithinNoise,
}

/// The tasks on which both planners' results are known. They are chosen for being cheap or telling,
/// so these counts are **no estimate** of coverage, and may even favour the loser.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub both: usize,
    pub only_a: usize,
    pub only_b: usize,
    pub neither: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    pub verdict: Option<Verdict>,
    /// A's coverage less B's on all tasks. Each end holds with [`CONFIDENCE`], and it is exact
    /// once every run is known.
    pub difference: RangeInclusive<i64>,
    pub tally: Tally,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    #[error("a time limit must be a positive number of seconds, and {0} is not")]
    Limit(f64),
    #[error("a run cannot take {0} seconds")]
    Seconds(f64),
    #[error("the comparison has no task number {0}")]
    Task(usize),
    #[error("a run with a limit of {0} s does not stand for one with the comparison's limit")]
    OtherLimit(f64),
}
