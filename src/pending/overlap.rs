//! Pending runs that differ only in their time limits. One is executed, and may stand for the rest.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::run::PendingRun;
use crate::base::id::Id;

/// Each run that waits for another, with that one. A public run leads, since a sealed one cannot
/// stand for it; and then the longest.
pub(super) fn followers<'r, 'a>(
    runs: &[&'r PendingRun<'a>],
) -> Vec<(&'r PendingRun<'a>, &'r PendingRun<'a>)> {
    if runs.windows(2).all(|pair| pair[0].series.limits == pair[1].series.limits) {
        return Vec::new();
    }
    let mut untimed = HashMap::new();
    let mut groups = HashMap::<(Id, Id, u32), Vec<&PendingRun<'_>>>::new();
    for &run in runs.iter().filter(|run| !run.is_retry) {
        let series = std::sync::Arc::as_ptr(&run.series);
        let series = *untimed.entry(series).or_insert_with(|| run.series.untimed_id());
        groups.entry((series, run.task.digest, run.repeat)).or_default().push(run);
    }
    let mut pairs = Vec::new();
    for mut group in groups.into_values() {
        group.sort_by_key(|run| {
            (run.sealed, Reverse((run.series.limits.time_ms, run.series.limits.wall_ms)))
        });
        pairs.extend(group[1..].iter().map(|&run| (run, group[0])));
    }
    pairs
}
