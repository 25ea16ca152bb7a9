//! Runs jobs on this computer, or on its Docker daemon.
//!
//! One thread does all the talking to supervisors and to Docker. It sends events to the thread that
//! called [`run`], which is free to be slow.

mod cores;
mod dispatch;
mod gate;
mod prepare;
mod shared;
mod tries;
mod worker;
mod workload;

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

pub use cores::{Pool, refusal};
pub use gate::Gate;
use planalyze_supervisor::Machine;
use shared::{GLANCE, SIGNALS, Shared};
pub use shared::{LocalEvent, LocalOptions, until};
use tokio::runtime::{Builder, Runtime};

use crate::base::diagnostic::Diagnostic;
use crate::run::job::Job;

/// Why [`run`] returned. Jobs with no `Finished` event stay pending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// Every job finished, failed or did not fit before the deadline.
    Done,
    /// SIGINT or SIGTERM arrived, or the handler asked to stop.
    Interrupted,
}

/// How long we wait for containers to go after an interruption. A cancelled Actions job has seven
/// seconds, and the results are still to be committed and pushed.
const WIND_UP: Duration = Duration::from_secs(3);
/// Made once, before any thread lowers its priority, so that planners never inherit a low one.
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = Builder::new_multi_thread();
    let builder = builder.worker_threads(1).thread_name(cores::ENGINE_THREAD).enable_all();
    builder.build().expect("the operating system provides a thread")
});

/// Runs one of the runtimes' futures to its end.
pub fn block_on<F: Future>(future: F) -> F::Output {
    RUNTIME.block_on(future)
}

/// Runs `jobs` roughly in order. When it returns, no process or container of theirs is left.
///
/// Where no core is spare, it lowers the priority of this process's threads for good.
pub fn run(
    jobs: &[Job],
    options: &LocalOptions,
    handle: &mut dyn FnMut(LocalEvent) -> ControlFlow<()>,
) -> End {
    SIGNALS.outside.store(false, Ordering::Relaxed);
    let (events, inbox) = mpsc::channel();
    let stop = Arc::new(AtomicBool::new(false));
    let shared =
        Shared { jobs: jobs.to_vec(), options: options.clone(), events, stop: stop.clone() };
    RUNTIME.spawn(prepare::run(Arc::new(shared), Machine::here()));

    let (mut last_event, mut interrupted) = (Instant::now(), None);
    loop {
        let (event, _permit) = match inbox.recv_timeout(GLANCE) {
            Ok((event, permit)) => (Some(event), permit),
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => {
                if interrupted.is_some_and(|at: Instant| at.elapsed() > WIND_UP) {
                    let _ = handle(LocalEvent::Note(Diagnostic::note(
                        "not waiting for the last runs to be cleared away",
                    )));
                    break;
                }
                ((last_event.elapsed() >= Duration::from_secs(1)).then_some(LocalEvent::Tick), None)
            }
        };
        if let Some(event) = event {
            last_event = Instant::now();
            stop.fetch_or(handle(event).is_break(), Ordering::Relaxed);
        }
        if stop.load(Ordering::Relaxed) || SIGNALS.arrived.load(Ordering::Relaxed) {
            interrupted.get_or_insert_with(Instant::now);
        }
    }
    SIGNALS.outside.store(true, Ordering::Relaxed);
    match interrupted.is_some() || SIGNALS.arrived.load(Ordering::Relaxed) {
        true => End::Interrupted,
        false => End::Done,
    }
}
