//! What all parts of one call of `run` share: its jobs, its way back to the caller, and when to stop.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::{Duration, Instant};

use planalyze_supervisor::GRACE;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;
use tokio::sync::OwnedSemaphorePermit;

use super::gate::Gate;
use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::execute::apptainer::Sif;
use crate::lab;
use crate::run::job::{Execution, Image, Job};

/// How often a waiting thread looks for an interruption.
pub const GLANCE: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, Default)]
pub struct LocalOptions {
    /// How many runs at once; by default as many as cores and memory allow.
    pub jobs: Option<usize>,
    /// No run is started that might end after this.
    pub deadline: Option<Instant>,
    /// The images that recipes were given earlier, by recipe.
    pub images: HashMap<Id, Image>,
    /// The lab's image repository. Present only when built images should be pushed to it.
    pub registry: Option<String>,
    /// The only CPU model that may run these jobs.
    pub cpu: Option<String>,
    /// What runs Docker images.
    pub runtime: lab::Runtime,
    /// The machine's `spool`.
    pub spool: Option<PathBuf>,
    /// Apptainer images that are ready, by recipe. A cluster's node has nothing else.
    pub sifs: HashMap<Id, Sif>,
    /// With none, every job is run.
    pub gate: Option<Arc<Gate>>,
    /// Likewise, the builds of host planners.
    pub builds: HashMap<Id, PathBuf>,
    /// Whether what is built from a source may use nothing of an earlier build.
    pub builds_clean: bool,
}

impl LocalOptions {
    pub fn of(machine: &lab::Machine) -> LocalOptions {
        let (cpu, spool) = (machine.cpu.clone(), machine.spool.clone());
        LocalOptions { cpu, runtime: machine.runtime, spool, ..Default::default() }
    }
}

/// Delivered on the thread that called `run`. Jobs are named by their index.
#[derive(Debug)]
pub enum LocalEvent {
    /// Something to tell the person, such as "building fast-downward@26.6".
    Note(Diagnostic),
    /// A recipe was given this image. Comes before any of its runs.
    Image(Image),
    /// The images are ready, and this many runs can go at once.
    Ready(usize),
    Started(usize),
    Finished(usize, Box<Execution>),
    /// It gave no result, for this reason, and will be started again.
    Disturbed(usize, Diagnostic),
    /// These jobs stay pending through no fault of the planner's.
    Failed {
        jobs: Vec<usize>,
        reason: Diagnostic,
    },
    /// Sent about once a second while nothing else happens.
    Tick,
}

/// SIGINT and SIGTERM set `arrived` during `run`, and have their usual effect outside it.
pub struct Signals {
    pub arrived: Arc<AtomicBool>,
    pub outside: Arc<AtomicBool>,
}

pub static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
    let signals = Signals { arrived: Arc::default(), outside: Arc::default() };
    for signal in [SIGINT, SIGTERM] {
        let _ = flag::register(signal, signals.arrived.clone());
        let _ = flag::register_conditional_default(signal, signals.outside.clone());
    }
    signals
});

/// Runs `work` unless and until `deadline` passes.
pub async fn until<T>(deadline: Option<Instant>, work: impl Future<Output = T>) -> Option<T> {
    match deadline {
        Some(deadline) => tokio::time::timeout_at(deadline.into(), work).await.ok(),
        None => Some(work.await),
    }
}

pub struct Shared {
    pub jobs: Vec<Job>,
    pub options: LocalOptions,
    /// A permit that travels with an event is given back once the event is handled.
    pub events: mpsc::Sender<(LocalEvent, Option<OwnedSemaphorePermit>)>,
    pub stop: Arc<AtomicBool>,
}

impl Shared {
    pub fn send(&self, event: LocalEvent) {
        let _ = self.events.send((event, None));
    }

    pub fn note(&self, text: String) {
        self.send(LocalEvent::Note(Diagnostic::note(text)));
    }

    pub fn fail(&self, jobs: impl IntoIterator<Item = usize>, reason: impl Into<Diagnostic>) {
        let jobs: Vec<usize> = jobs.into_iter().collect();
        if !jobs.is_empty() {
            self.send(LocalEvent::Failed { jobs, reason: reason.into() });
        }
    }

    pub fn is_stopping(&self) -> bool {
        self.stop.load(Ordering::Relaxed) || SIGNALS.arrived.load(Ordering::Relaxed)
    }

    /// Runs `work` unless and until we are interrupted.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        let stopped = async {
            while !self.is_stopping() {
                tokio::time::sleep(GLANCE).await;
            }
        };
        tokio::select! {
            biased;
            () = stopped => None,
            result = work => Some(result),
        }
    }

    /// Runs `work` unless and until we are interrupted or the deadline passes.
    pub async fn in_budget<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.unless_stopped(until(self.options.deadline, work)).await.flatten()
    }

    /// How long before the deadline a run that starts now is sure to end, if it is.
    pub fn time_to_spare(&self, job: usize) -> Option<Duration> {
        let left = |deadline: Instant| deadline.saturating_duration_since(Instant::now());
        let longest = self.jobs[job].limits.wall().saturating_add(GRACE);
        self.options.deadline.map_or(Duration::MAX, left).checked_sub(longest)
    }

    pub fn is_in_time(&self, job: usize) -> bool {
        self.time_to_spare(job).is_some()
    }
}
