//! The jobs of one computer, in groups that workers take in turn.

use std::collections::{HashSet, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use planalyze_supervisor::Machine;
use tokio::sync::Semaphore;

use super::cores::Pool;
use super::shared::Shared;
use super::tries::Tries;
use crate::execute::apptainer::{Apptainer, Sif};
use crate::execute::docker::{Daemon, Usable};
use crate::execute::host::Stamps;
use crate::execute::used::Seen;
use crate::lab::Limits;
use crate::run::job::Hardware;

/// A runtime, with what it needs to start one program.
#[derive(Clone)]
pub enum Launcher {
    Host(Arc<Stamps>),
    Docker(Arc<Daemon>, Arc<Usable>),
    Apptainer(Arc<Apptainer>, Arc<Sif>),
}

/// A machine, and the work that is to run on it.
pub struct Computer {
    pub machine: Machine,
    pub hardware: Hardware,
    /// This process runs on it too.
    pub is_here: bool,
    pub groups: Vec<JobGroup>,
}

/// Jobs that one supervisor can take in turn.
pub struct JobGroup {
    pub runtime: Launcher,
    /// Those of its jobs, but for the times.
    pub limits: Limits,
    pub queue: VecDeque<usize>,
    /// The jobs that wait behind the gate.
    pub held: HashSet<usize>,
    /// How many of its runs in a row we have failed to carry out.
    pub failures: usize,
}

impl JobGroup {
    pub fn new(runtime: Launcher, limits: Limits, queue: VecDeque<usize>) -> JobGroup {
        JobGroup { runtime, limits, queue, held: HashSet::new(), failures: 0 }
    }

    /// Takes all the jobs that have not started.
    pub fn drain(&mut self) -> impl Iterator<Item = usize> {
        self.queue.drain(..).chain(self.held.drain())
    }

    pub fn needs(&self) -> (usize, u64) {
        Pool::needs(&self.limits, matches!(self.runtime, Launcher::Docker(..)))
    }
}

/// What the workers of one computer share.
pub struct Workload {
    pub shared: Arc<Shared>,
    pub hardware: Hardware,
    /// Bounds the finished runs that wait for the handler, which a crash would lose.
    pub unhandled: Arc<Semaphore>,
    pub groups: Mutex<Vec<JobGroup>>,
    pub tries: Mutex<Tries>,
    pub seen: Mutex<Seen>,
}

impl Workload {
    /// With the jobs in line that have passed the gate by now.
    pub fn groups(&self) -> MutexGuard<'_, Vec<JobGroup>> {
        let mut groups = self.groups.lock().unwrap_or_else(PoisonError::into_inner);
        for job in self.shared.options.gate.iter().flat_map(|gate| gate.take()) {
            for group in groups.iter_mut() {
                group.queue.extend(group.held.take(&job));
            }
        }
        groups
    }

    /// Whether jobs may still pass the gate.
    pub fn holds_jobs(&self) -> bool {
        self.groups().iter().any(|group| !group.held.is_empty())
    }

    /// Returns once a job is in line, or none can come.
    pub async fn wait_for_job(&self) {
        while let Some(gate) = &self.shared.options.gate {
            let opened = gate.opened.notified();
            if self.groups().iter().any(|group| !group.queue.is_empty()) || !self.holds_jobs() {
                return;
            }
            opened.await;
        }
    }

    pub fn tries(&self) -> MutexGuard<'_, Tries> {
        self.tries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The group whose job is first in line, having dropped the jobs that it is too late for.
    pub fn first_in_line(&self, groups: &mut [JobGroup]) -> Option<usize> {
        for group in &mut *groups {
            while group.queue.pop_front_if(|job| !self.shared.is_in_time(*job)).is_some() {}
        }
        let fronts = groups.iter().enumerate().filter_map(|(at, g)| Some((g.queue.front()?, at)));
        fronts.min().map(|(_, at)| at)
    }
}
