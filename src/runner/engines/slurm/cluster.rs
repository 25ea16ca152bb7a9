//! What one command knows of one Slurm machine, from look to look.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Instant;

use super::connection::Connection;
use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::execute::apptainer::Sif;
use crate::pending::PendingRun;
use crate::runner::engines::interface::{Assignment, EngineEvent, Outbox};
use crate::store::StoreError;

pub struct Cluster<'a> {
    /// Its runs are those that are not stored yet, be they in a job or not.
    pub work: Assignment<'a>,
    pub connection: Connection,
    pub seen: ClusterMemory,
}

/// A job is its submission and its index.
#[derive(Default)]
pub struct ClusterMemory {
    /// Whether there are jobs to wait for.
    pub is_busy: bool,
    /// Since when every look has failed.
    pub failing: Option<Instant>,
    /// Runs that this command submits no more.
    pub given_up: HashSet<Id>,
    /// Notes that are not worth repeating.
    told: HashSet<String>,
    pub sifs: HashMap<Id, Sif>,
    pub builds: HashMap<Id, PathBuf>,
    /// How much of each job's results is stored.
    pub offsets: HashMap<(Id, usize), u64>,
    /// Jobs with results that this command must leave to another.
    pub kept: HashSet<(Id, usize)>,
    /// Jobs whose end has been dealt with.
    pub settled: HashSet<(Id, usize)>,
    /// The submissions that this command has made or seen running.
    pub watched: HashSet<Id>,
    pub strikes: HashMap<Id, u32>,
    /// Whether the checkout is the tip of the remote's default branch.
    pub is_current: Option<bool>,
}

impl<'a> Cluster<'a> {
    pub fn tell_once(&mut self, send: &mut Outbox<'_>, note: Diagnostic) -> Result<(), StoreError> {
        if self.seen.told.insert(note.text()) { send(EngineEvent::Note(note)) } else { Ok(()) }
    }

    /// Gives up the runs that `is_meant`, and returns those for which that is new.
    pub fn give_up(
        &mut self,
        is_meant: impl Fn(&PendingRun<'_>) -> bool,
    ) -> Vec<&'a PendingRun<'a>> {
        let runs = self.work.runs.iter().copied();
        runs.filter(|run| is_meant(run) && self.seen.given_up.insert(run.id)).collect()
    }
}
