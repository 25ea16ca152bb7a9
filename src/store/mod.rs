//! Keeps records, logs and plans in git.

mod record;

pub use record::*;

use serde::Serialize;

use crate::execute::Captured;

/// The two bodies of results, which never stand in for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Trials,
    Published,
}

/// What one attempt printed and wrote.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Logs {
    pub stdout: Captured,
    pub stderr: Captured,
    /// The content of each of [`Attempt::plans`].
    pub plans: Vec<Vec<u8>>,
    pub outputs: Vec<(String, Captured)>,
}
