//! The entry point for checking a delivered file.

use crate::{PolicyFormat, Task, Verdict, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// The format in which to read a policy. None recognises it from the file.
    pub policy_format: Option<PolicyFormat>,
    /// The work allowed. It is counted, not timed, so a verdict is the same on every machine.
    pub budget: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { policy_format: None, budget: limits::BUDGET }
    }
}

/// Judges the bytes that a planner delivered, be they a plan, a policy or neither.
pub fn validate(_task: &Task, _delivered: &[u8], _options: &Options) -> Verdict {
    Verdict::Unverified { reason: "this build does not check plans".into() }
}
