//! The entry point for checking a delivered file.

use crate::eval::{Engine, Limit};
use crate::parse::{BOM, is_utf16};
use crate::{PolicyFormat, Task, Verdict, limits, plan, policy};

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
pub fn validate(task: &Task, delivered: &[u8], options: &Options) -> Verdict {
    if delivered.len() > limits::FILE_BYTES {
        let reason = format!("the file is larger than {} MiB", limits::FILE_BYTES >> 20);
        return Verdict::Unverified { reason };
    }
    if is_utf16(delivered) {
        return Verdict::NotAPlan { reason: "the file is in UTF-16; save it as UTF-8".into() };
    }
    let mut text = delivered.to_ascii_lowercase();
    blank_invisible(&mut text);
    let verdict = check(task, &text, options);
    match (task.unsupported(), verdict) {
        (_, Ok(verdict @ (Verdict::NotAPlan { .. } | Verdict::NoSteps { .. }))) => verdict,
        (Some(feature), _) => Verdict::unsupported(feature),
        (None, Ok(verdict)) => verdict,
        (None, Err(limit)) => Verdict::Unverified { reason: limit.to_string() },
    }
}

/// Overwrites BOMs and no-break spaces, which would otherwise become parts of names.
fn blank_invisible(text: &mut [u8]) {
    if text.is_ascii() {
        return;
    }
    for at in 0..text.len() {
        for mark in [BOM, "\u{a0}".as_bytes()] {
            if text[at..].starts_with(mark) {
                text[at..at + mark.len()].fill(b' ');
            }
        }
    }
}

/// `text` is in lower case and has the offsets of the delivered file.
fn check(task: &Task, text: &[u8], options: &Options) -> Result<Verdict, Limit> {
    let mut engine = Engine::new(task, options.budget);
    match policy::recognise(text, options.policy_format) {
        Some(found) => policy::check(&mut engine, text, found, options.policy_format),
        None => plan::check(&mut engine, text),
    }
}
