//! The one short note that goes with tables and figures when they leave the report.

use super::document::{TRIALS, is_caveat};
use crate::analysis::{Analysis, CheckSeverity};
use crate::store::Source;

/// The first sentence of each cross-check that bears on the figures. Empty if there is none.
pub fn disclosure(analysis: &Analysis) -> String {
    let trials = (analysis.results().source == Source::Trials).then_some(TRIALS);
    let checks = analysis.checks.iter();
    let grave = checks.filter(|it| it.severity == CheckSeverity::Wrong || is_caveat(it.kind));
    Vec::from_iter(trials.into_iter().chain(grave.map(|it| first_sentence(&it.message)))).join(" ")
}

pub(super) fn first_sentence(text: &str) -> &str {
    let is_end = |&(at, _): &(usize, &str)| text[at + 2..].starts_with(char::is_uppercase);
    text.match_indices(". ").find(is_end).map_or(text, |(at, _)| &text[..=at])
}
