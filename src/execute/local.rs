//! The engine that runs jobs on this computer.

use std::collections::HashMap;
use std::time::Instant;

use super::{Execution, Image, Job};
use crate::id::Id;

#[derive(Debug, Default)]
pub struct Options {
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
}

/// Delivered on the thread that called [`run`]. Jobs are named by their index.
#[derive(Debug)]
pub enum Event {
    /// Something to tell the person, such as "building fast-downward@26.6".
    Note(String),
    /// A recipe was given this image. Comes before any of its runs.
    Image(Image),
    Started(usize),
    Finished(usize, Box<Execution>),
    /// These jobs stay pending through no fault of the planner's.
    Failed {
        jobs: Vec<usize>,
        reason: String,
    },
    /// Sent about once a second while nothing else happens.
    Tick,
}

/// Why [`run`] returned. Jobs with no `Finished` event stay pending.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// Every job finished, failed or did not fit before the deadline.
    Done,
    /// SIGINT or SIGTERM arrived, or the handler asked to stop.
    Interrupted,
}

/// Runs `jobs` roughly in order. When it returns, no process or container of theirs is left.
pub fn run(
    jobs: &[Job],
    _options: &Options,
    handle: &mut dyn FnMut(Event) -> std::ops::ControlFlow<()>,
) -> End {
    let reason = "this build has no runtime".to_owned();
    let _ = handle(Event::Failed { jobs: (0..jobs.len()).collect(), reason });
    End::Done
}
