//! The runner gives an engine a [`Job`], and gets an [`Execution`] back, which it hands to the store.

mod matches;
mod measured;
mod prepare;
mod uses;
mod wording;

use std::sync::Arc;

pub use matches::{Found, Group, Matches, Sieve, Tally};
pub use measured::*;
pub use prepare::{BUILD_DIR, Job, command_line};
pub use uses::{
    Content, Home, Uses, are_of_one_build, hostname, is_system_path, listing, split_listing,
};

use crate::lab::{Outcome, Rules, STDOUT, compile_pattern};

/// All that happened in one run, unjudged.
#[derive(Clone, Debug)]
pub struct Execution {
    pub setting: Arc<Setting>,
    pub measurement: Measurement,
    pub stdout: Captured,
    pub stderr: Captured,
    /// In the order in which they were finished. A file that was rewritten may appear repeatedly.
    pub plans: Vec<(PlanFile, Vec<u8>)>,
    /// The files that `output` matched, by name.
    pub outputs: Vec<(String, Captured)>,
}

impl Execution {
    /// Whether `pattern` matches in the end of a log.
    fn prints(&self, pattern: &str) -> bool {
        let outputs = self.outputs.iter().map(|(_, text)| text);
        let mut texts = [&self.stdout, &self.stderr].into_iter().chain(outputs);
        compile_pattern(pattern).is_ok_and(|it| texts.any(|text| it.is_match(text.end())))
    }

    pub fn has_answer(&self, rules: &Rules) -> bool {
        rules
            .metrics
            .iter()
            .any(|rule| rule.name == crate::lab::ANSWER_METRIC && self.prints(&rule.pattern))
    }

    /// Whether a rule for an outcome that `is_wanted` holds, going by the ends of the logs.
    pub fn fits_rule(&self, rules: &Rules, is_wanted: impl Fn(Outcome) -> bool) -> bool {
        let mut rules = rules.outcomes.iter().filter(|rule| is_wanted(rule.is));
        rules.any(|rule| {
            self.measurement.exit.fits(rule)
                && rule.pattern.as_deref().is_none_or(|it| self.prints(it))
        })
    }
}

/// A stream or file, whole in `head` unless it was too long to keep.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Captured {
    pub head: Vec<u8>,
    /// Bytes dropped between `head` and `tail`.
    pub omitted: u64,
    /// Empty where nothing was omitted.
    pub tail: Vec<u8>,
    /// What the patterns that were known at the time match before `tail`.
    pub matches: Vec<Matches>,
}

impl Captured {
    /// The part that holds its last lines.
    pub fn end(&self) -> &[u8] {
        if self.omitted == 0 { &self.head } else { &self.tail }
    }
}

impl PlanFile {
    pub fn is_stdout(&self) -> bool {
        self.name == STDOUT
    }
}
