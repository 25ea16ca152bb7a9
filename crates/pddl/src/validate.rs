//! The entry point for checking a delivered text.

use crate::judge::Judge;
use crate::parse::{BOM, is_utf16};
use crate::text::{Found, check_all};
use crate::{Options, PolicyClass, Task, Verdict, limits, policy};

/// The verdict that counts among those of [`validate_all`]: the first plan that fails, else the
/// best, else one that cannot be checked.
pub fn validate(task: &Task, delivered: &[u8], options: &Options) -> Verdict {
    let rank = |verdict: &Verdict| match *verdict {
        Verdict::Valid { cost, .. } => (1, if task.maximizes() { -cost } else { cost }),
        Verdict::Policy { class, .. } if class != PolicyClass::Invalid => {
            (2, -f64::from(class as u8))
        }
        Verdict::Unverified { .. } => (3, 0.0),
        _ => (0, 0.0),
    };
    let verdicts = validate_all(task, delivered, options).into_iter().map(|found| found.verdict);
    let counted = verdicts.reduce(|best, next| if rank(&next) < rank(&best) { next } else { best });
    counted.expect("every text gets a verdict")
}

/// Judges each plan in the bytes that a planner delivered, in order. A policy is one result, and
/// so is a text without a plan, whose verdict says why. The list is never empty.
pub fn validate_all(task: &Task, delivered: &[u8], options: &Options) -> Vec<Found> {
    let whole = |verdict| vec![Found::whole(delivered, verdict)];
    if delivered.len() > limits::FILE_BYTES {
        let reason = format!("the file is larger than {} MiB", limits::FILE_BYTES >> 20);
        return whole(Verdict::Unverified { reason });
    }
    if is_utf16(delivered) {
        let reason = "the file is in UTF-16; save it as UTF-8".into();
        return whole(Verdict::NotAPlan { reason });
    }
    let mut text = delivered.to_ascii_lowercase();
    blank_invisible(&mut text);
    let mut judge = Judge { task, options, left: options.budget, is_exhausted: false };
    let named = options.policy_format;
    let mut all = match policy::recognise(&text, named) {
        Some(format) => whole(judge.run(|engine| policy::check(engine, &text, format, named))),
        None => check_all(&mut judge, &text),
    };
    if let Some(feature) = task.unsupported() {
        all.truncate(1);
        if !matches!(all[0].verdict, Verdict::NotAPlan { .. } | Verdict::NoSteps { .. }) {
            all[0].verdict = Verdict::unsupported(feature);
        }
    }
    all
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
