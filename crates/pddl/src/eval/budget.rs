//! Counts work, so that a verdict does not depend on the speed of the machine.

use crate::limits;
use std::cell::Cell;

/// Why the validator gave up.
#[derive(Clone, Copy, Debug, thiserror::Error)]
pub(crate) enum Limit {
    #[error("checking it takes more work than the validator's budget allows")]
    Work,
    #[error("a condition joins too many variables")]
    Depth,
    #[error("an exact value needs more than {} bits", limits::NUMBER_BITS)]
    Precision,
}

pub(crate) struct Budget {
    spent: Cell<u64>,
    allowed: u64,
    depth: Cell<u32>,
}

impl Budget {
    pub fn new(allowed: u64) -> Self {
        Self { spent: Cell::new(0), allowed, depth: Cell::new(0) }
    }

    pub fn spent(&self) -> u64 {
        self.spent.get()
    }

    pub fn left(&self) -> u64 {
        self.allowed.saturating_sub(self.spent())
    }

    /// Counts work that the next [`Budget::spend`] will check.
    #[inline]
    pub fn note(&self, work: usize) {
        self.spent.set(self.spent.get().saturating_add(work as u64));
    }

    #[inline]
    pub fn spend(&self, work: usize) -> Result<(), Limit> {
        self.note(work);
        if self.spent.get() > self.allowed { Err(Limit::Work) } else { Ok(()) }
    }

    /// Counts memory taken.
    #[inline]
    pub fn store(&self, bytes: usize) -> Result<(), Limit> {
        self.spend(bytes * 4)
    }

    /// Guards a level of recursion that the parser's limits do not bound.
    #[inline]
    pub fn descend(&self) -> Result<(), Limit> {
        self.depth.set(self.depth.get() + 1);
        if self.depth.get() > 2 * limits::VARIABLES as u32 { Err(Limit::Depth) } else { Ok(()) }
    }

    #[inline]
    pub fn ascend(&self) {
        self.depth.set(self.depth.get() - 1);
    }
}
