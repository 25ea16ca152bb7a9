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
//! # The guarantee
//!
//! The *difference* is the number of the given tasks that A solves at the full limit, less the number
//! that B solves: what doing every run would show. For any planners and tasks, with a probability of
//! at least 95% over the seed, [`Standing::difference`] contains it **at all times**. A verdict only
//! restates that interval, so at most 5% of comparisons ever give a false one. This holds in whatever
//! order results arrive, whichever never do, and whichever were stored before.
//!
//! It rests on two things:
//!
//! - Whether a planner solves a task does not depend on when or why it is run. It may be random; the
//!   difference is then that of one full experiment, noise included.
//! - Under [`Settings::may_shorten`], a run that ends by itself would end the same at the full limit.
//!
//! So that a random planner does not beat itself, a winner is held back while its lead is expected to
//! fail a sign test. That rests on predictions, so its rate is measured and not proved.
//!
//! The guarantee says nothing of other tasks or limits, nor of time or plan cost.
//!
//! # The method
//!
//! `model` and `forecast` predict each run from those known. `design` turns that into probes, which
//! are short runs that sharpen the predictions, and into a `ticket` for each task in a lottery.
//! `evidence` bets on the lottery's draws against every possible difference. The proof is there and
//! in `ticket`; all else can change only the cost.

mod comparison;
mod design;
mod evidence;
mod forecast;
mod model;
mod outlook;
mod table;
mod ticket;

use std::ops::RangeInclusive;

pub use comparison::Comparison;
pub use model::LADDER;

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
    /// For A and B: whether it cannot learn its time limit, and so may be given a shorter one.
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It solves more tasks, though perhaps not by more than the margin. Its lead is also expected
    /// to pass a sign test on all tasks.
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
    /// A's coverage less B's on all tasks, with 95% confidence. It is exact once every run is known.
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
