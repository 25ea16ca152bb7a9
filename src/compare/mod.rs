//! Carries out `planalyze compare`: two planners, on as few runs as can tell who solves more.
//!
//! [`compare`] reads what is stored, and has the runner execute what the [`Picker`] asks for. The
//! picker follows the stopping rule. Whatever is reported is read from the store again.

mod alerts;
mod ladder;
mod picker;
mod rule;
mod stored;

use alerts::Alerts;
pub use ladder::add_probes;
use picker::{Picker, Seen};

use crate::analysis::Verdict;
use crate::lab::{DRAFT, Lab};
use crate::pending::Request;
use crate::results::{Reader, Results, remember};
use crate::run::schedule::Layout;
use crate::runner::{self, Observer, RunError, Summary};
use crate::store::Store;

#[derive(Clone, Copy)]
pub struct Goal {
    /// The largest difference, in tasks, that counts as none.
    pub margin: Option<usize>,
    /// Whether every run is executed, even once the answer is known.
    pub all: bool,
}

pub struct Compared {
    /// Under the full limit. Its second planner is the one that is compared against the first.
    pub results: Results,
    pub verdict: Verdict,
    pub summary: Summary,
}

/// `lab` has one experiment of two planners, and its [probes](add_probes).
pub fn compare(
    lab: &Lab,
    store: &Store,
    goal: Goal,
    request: &Request,
    observer: &mut dyn Observer,
) -> Result<Compared, RunError> {
    let (mut summary, mut extent) = (Summary::default(), None);
    let mut seen = Seen { alerts: Alerts::new(&lab.experiments[DRAFT]), runs: 0, cpu_time: 0.0 };
    let times = ladder::rungs(lab).iter().rev().map(|rung| rung.limits.time_ms).collect();
    remember(&store.cache(), &Layout::of(&lab.experiments[DRAFT]), times);
    loop {
        let (results, stored) = stored::read(&Reader::new(lab, store)?)?;
        // A planner that changes with each run would never get anywhere.
        let is_stuck = extent.replace(stored.extent()).is_some_and(|it| it >= stored.extent());
        let mut picker = Picker::new(lab, stored, goal, store.cache(), &mut seen);
        if picker.is_done() || is_stuck || summary.failed || summary.interrupted {
            let verdict = picker.verdict(&results);
            return Ok(Compared { results, verdict, summary });
        }
        picker.alerts().into_iter().for_each(|alert| observer.note(alert));
        let pass = runner::run_chosen(lab, store, request, observer, &mut picker);
        picker.save();
        summary = summary.and(pass?);
    }
}
