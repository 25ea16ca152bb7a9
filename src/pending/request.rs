//! What the decision is given, besides the lab and its results.

use std::collections::BTreeSet;
use std::time::Instant;

use jiff::Timestamp;

use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::lab::Outcome;
use crate::run::schedule::Shard;
use crate::store::Source;

/// What a command asks for.
#[derive(Clone, Debug, Default)]
pub struct Request {
    pub publish: bool,
    /// Whether finished trials are published in place of executing anything.
    pub adopts: bool,
    /// Whether the lab's experiments were asked for by name.
    pub named: bool,
    pub jobs: Option<usize>,
    pub deadline: Option<Instant>,
    pub shard: Option<Shard>,
    pub allow_host: bool,
    /// Whether to stay until a cluster's jobs have ended.
    pub wait: bool,
    /// Runs with these outcomes are executed again.
    pub retry: Vec<Outcome>,
    /// The only series whose runs are executed.
    pub only: Option<BTreeSet<Id>>,
}

impl Request {
    pub fn publishing() -> Request {
        Request { publish: true, ..Default::default() }
    }

    pub fn source(&self) -> Source {
        if self.publish { Source::Published } else { Source::Trials }
    }
}

/// What the caller has found out about the world.
pub struct Conditions {
    pub now: Timestamp,
    /// The experiments whose files have changed on the remote since this commit.
    pub outdated: BTreeSet<String>,
    /// Why nothing can be sealed.
    pub key_fault: Option<Diagnostic>,
    /// Whether the runs are for the lab's workflow. That has `[ci]` to keep to, and stops at a lab
    /// with a faulty task, so no task is loaded here.
    pub in_workflow: bool,
}
