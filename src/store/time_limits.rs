//! Finds the series that differ from a given one only in their time limits.
//!
//! A series' folder is named by a hash, so the limits that the store has are read off one batch of
//! each. The cache keeps them, and a store that has not changed is not even listed.

use std::collections::{BTreeSet, HashSet};
use std::io::{BufRead, BufReader};

use git2::Oid;
use serde::Deserialize;

use super::{Provenance, Snapshot, StoreError, paths};
use crate::base::id::{Id, IdBuilder};
use crate::lab::Limits;
use crate::run::schedule::Series;

/// CPU and wall time limits, in milliseconds.
type Times = BTreeSet<(u64, u64)>;

/// How many states of the store are remembered as searched: trials, published, pushed, and so on.
const STATES: usize = 8;

pub(super) struct TimeLimits(Times);

impl TimeLimits {
    /// `series` with each other pair of limits. The store need not have these.
    pub fn variants(&self, series: &Series) -> impl Iterator<Item = Series> {
        let all =
            self.0.iter().map(|&(time_ms, wall_ms)| Limits { time_ms, wall_ms, ..series.limits });
        all.filter(|limits| *limits != series.limits)
            .map(|limits| Series { limits, ..series.clone() })
    }
}

/// Reads no further into a batch than its provenance, which is its second field.
fn provenance(batch: &[u8]) -> Option<Provenance> {
    let mut json = BufReader::new(zstd::Decoder::with_buffer(batch).ok()?);
    (0..2).try_for_each(|_| json.skip_until(b':').map(drop)).ok()?;
    Provenance::deserialize(&mut serde_json::Deserializer::from_reader(json)).ok()
}

impl Snapshot<'_> {
    /// At least the limits of all runs in the clear, and with `sealed` of all that can be read.
    pub(super) fn time_limits(&self, sealed: bool) -> Result<TimeLimits, StoreError> {
        let trees = self.places.iter().flat_map(|place| &place.trees);
        let runs = Vec::from_iter(trees.filter_map(|it| Some(it.get_name(paths::RUNS)?.id())));
        if runs.is_empty() {
            return Ok(TimeLimits(Times::new()));
        }
        let key = self.store.sealing_key().ok().filter(|_| sealed).map(|key| key.fingerprint());
        let state = IdBuilder::new("runs").texts(runs.iter().map(Oid::to_string));
        let state = state.id(key.unwrap_or_default()).finish();

        let cache = self.store.cache();
        let name = IdBuilder::new("time limits").text(&self.store.prefix()).finish();
        let (mut states, mut times): (Vec<Id>, Times) = cache.load(name).unwrap_or_default();
        if states.contains(&state) {
            return Ok(TimeLimits(times));
        }
        // Each entry is whole, so that two commands at once lose nothing between them.
        let series_name = IdBuilder::new("timed series").id(name).finish();
        let (mut known, earlier): (HashSet<Id>, Times) =
            cache.load(series_name).unwrap_or_default();
        times.extend(earlier);
        let (before, mut is_whole) = (known.len(), true);
        for series in self.all_series()? {
            if !known.contains(&series)
                && let Some(limits) = self.limits_of(series, key.is_some(), &mut is_whole)?
            {
                times.insert((limits.time_ms, limits.wall_ms));
                known.insert(series);
            }
        }
        if known.len() > before {
            cache.save(series_name, &(known, &times));
        }
        states.splice(..0, is_whole.then_some(state));
        states.truncate(STATES);
        cache.save(name, &(states, &times));
        Ok(TimeLimits(times))
    }

    /// Damage only clears `is_whole`: the series is most likely another experiment's.
    fn limits_of(
        &self,
        series: Id,
        sealed: bool,
        is_whole: &mut bool,
    ) -> Result<Option<Limits>, StoreError> {
        let folder = paths::series(series);
        let of = |provenance: &Provenance| Some(provenance.series.as_ref()?.limits);
        let read = |(name, blob): (String, Oid)| {
            let limits = if name.ends_with(paths::BATCH_END) {
                let blob = self.store.repo.find_blob(blob).ok();
                blob.and_then(|blob| provenance(blob.content())).map(|it| of(&it))
            } else {
                let opened = sealed.then(|| self.store.open_file(&name, blob))?.ok();
                opened.map(|it| it.batches().iter().find_map(|batch| of(&batch.provenance)))
            };
            *is_whole &= limits.is_some();
            limits?
        };
        Ok(self.batch_files(&folder)?.find_map(read))
    }
}
