//! Holds jobs back until the caller asks for them, so that it can choose by the results so far.

use std::sync::{Mutex, PoisonError};

use tokio::sync::Notify;

/// With a gate, `run` goes on until its handler stops it.
#[derive(Debug, Default)]
pub struct Gate {
    asked: Mutex<Vec<usize>>,
    pub(super) opened: Notify,
}

impl Gate {
    pub fn open_for(&self, jobs: impl IntoIterator<Item = usize>) {
        self.asked.lock().unwrap_or_else(PoisonError::into_inner).extend(jobs);
        self.opened.notify_waiters();
    }

    /// The jobs that were asked for since the last call.
    pub(super) fn take(&self) -> Vec<usize> {
        std::mem::take(&mut self.asked.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
