//! Choosing which of the pending runs to execute, by the results so far.

use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::judge::JudgeError;
use crate::pending::PendingRun;
use crate::store::Entry;

pub trait Chooser {
    /// Whether it might ever choose `run`. Nothing is built or fetched for the others.
    fn may_want(&self, run: &PendingRun<'_>) -> bool;

    /// Up to `room` further runs, or with no `room` as many as are worth a wait in a queue.
    /// None once no run is needed any more, not even those under way.
    fn choose(&mut self, room: Option<usize>) -> Option<Vec<Id>>;

    /// Takes a run that has just finished, and says what the person should know at once.
    fn see(&mut self, run: &PendingRun<'_>, entry: &Entry) -> Result<Vec<Diagnostic>, JudgeError>;

    /// How things stand, in one line.
    fn tally(&self) -> String;
}
