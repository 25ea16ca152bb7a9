//! The tables of the latest comparisons. No experiment's file names their runs, yet `log` finds them.

use crate::base::cache::Cache;
use crate::base::id::Id;
use crate::run::schedule::Layout;

/// How many comparisons are kept.
const KEPT: usize = 20;

/// For each comparison, the latest first: its table as JSON, and its time limits in milliseconds.
type Recent = Vec<(String, Vec<u64>)>;

fn key() -> Id {
    Id::of(b"recent comparisons")
}

pub fn remember(cache: &Cache, layout: &Layout, times: Vec<u64>) {
    let latest = (serde_json::to_string(layout).expect("a layout has only string keys"), times);
    let mut recent: Recent = cache.load(key()).unwrap_or_default();
    recent.retain(|earlier| *earlier != latest);
    recent.insert(0, latest);
    recent.truncate(KEPT);
    cache.save(key(), &recent);
}

/// One for each comparison and time limit.
pub(super) fn layouts(cache: &Cache) -> impl Iterator<Item = Layout> {
    let recent: Recent = cache.load(key()).unwrap_or_default();
    recent.into_iter().flat_map(|(json, times)| {
        let full: Option<Layout> = serde_json::from_str(&json).ok();
        times.into_iter().filter_map(move |time| {
            let mut layout = full.clone()?;
            layout.limits = layout.limits.retimed(time);
            layout.planners.iter_mut().for_each(|column| column.series.limits = layout.limits);
            Some(layout)
        })
    })
}
