//! What the runner tells its caller: as it goes, and at its end.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::judge::JudgeError;
use crate::store::StoreError;

/// Shows a run's progress.
pub trait Observer {
    fn note(&mut self, diagnostic: Diagnostic);
    /// `total` runs are about to be executed.
    fn begin(&mut self, total: usize);
    /// `runs` of them finished, or were given up.
    fn advance(&mut self, runs: usize);
    /// How things stand, in the words of a [`super::Chooser`].
    fn tally(&mut self, _: String) {}
    fn end(&mut self);
}

#[derive(Debug, Default)]
pub struct Summary {
    pub executed: usize,
    /// Runs that a cluster had finished.
    pub collected: usize,
    /// Sealed runs that an attempt under other time limits stands for.
    pub copied: usize,
    /// Runs that were due but stay pending.
    pub left: usize,
    /// Those of them that are on a cluster, or wait for their turn to go there.
    pub for_cluster: usize,
    /// Whether something on our side kept a run from being executed or stored.
    pub failed: bool,
    pub interrupted: bool,
    /// The experiments for which runs were executed.
    pub advanced: BTreeSet<String>,
    /// By series, why an engine left runs pending.
    pub failures: BTreeMap<Id, String>,
}

impl Summary {
    /// With that of a `later` pass over some of the runs.
    pub fn and(mut self, later: Summary) -> Summary {
        self.executed += later.executed;
        self.collected += later.collected;
        self.copied += later.copied;
        self.left = self.left.max(later.left);
        self.for_cluster = self.for_cluster.max(later.for_cluster);
        self.failed |= later.failed;
        self.interrupted = later.interrupted;
        self.advanced.extend(later.advanced);
        self.failures.extend(later.failures);
        self
    }
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum RunError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Judge(#[from] JudgeError),
    #[error(
        "{0}\n  Finished runs are safe in this clone, and the next `planalyze run` carries on from them."
    )]
    Kept(StoreError),
}

impl crate::base::diagnostic::Cause for RunError {}
