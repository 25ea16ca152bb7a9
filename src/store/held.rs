//! Holds sealed runs back, and releases many together, so that the remote tells nothing of any one.
//!
//! A release has one file for each series. Its runs are listed by id, each under a random alias,
//! and its logs share padded archives. With a retry, the runs around it get new aliases too.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;

use super::batch::BATCH_BYTES;
use super::files::Blobs;
use super::history::History;
use super::{Alias, Attempt, Batch, Entry, FORMAT, Journal, LogsAt, Provenance, Record, Snapshot};
use super::{Retraction, Source, Store, StoreError, Stub, archive, batch, build, paths};
use crate::base::id::Id;
use crate::lab::GRACE;

/// An archive is at least this large, which few logs are.
const SMALLEST_ARCHIVE: usize = 64 << 10;

/// The journal has all of it until it is released.
pub(super) struct Held {
    pub journal: Journal,
    /// Those whose logs are in `archives`.
    packed: Vec<Entry>,
    archives: Blobs,
    unpacked: Vec<Entry>,
    unpacked_bytes: usize,
    since: Timestamp,
}

/// By series: its runs, or all of them.
type HeldRuns = BTreeMap<Id, Option<BTreeSet<Id>>>;

fn attempts(entries: &[Entry]) -> impl Iterator<Item = (&Provenance, &Attempt)> {
    entries.iter().filter_map(|entry| match &entry.record {
        Record::Attempt(attempt) => Some((&entry.provenance, attempt)),
        _ => None,
    })
}

/// A new name for the attempt `of`, which outranks all that its run has.
fn alias(history: &History, of: Stub, is_first: bool) -> Alias {
    let round = of.round.max(history.next_round(of.run));
    Alias { stub: Stub { run: of.run, round, id: Id::random() }, of, is_first }
}

/// The runs that the `retried` ones must look like: those of the completed states that have them,
/// or else of their series.
fn around(snapshot: &Snapshot<'_>, retried: &BTreeMap<Id, Id>) -> Result<HeldRuns, StoreError> {
    let (mut runs, mut uncited) = (HeldRuns::new(), retried.clone());
    for name in if retried.is_empty() { Vec::new() } else { snapshot.cited_experiments()? } {
        let Some(cited) = snapshot.last_manifest(&name)? else { continue };
        let layout = cited.manifest.layout;
        if layout.cells().any(|cell| retried.contains_key(&cell.run)) {
            let series = Vec::from_iter(layout.planners.iter().map(|column| column.series.id()));
            for cell in layout.cells() {
                uncited.remove(&cell.run);
                runs.entry(series[cell.planner])
                    .or_default()
                    .get_or_insert_default()
                    .insert(cell.run);
            }
        }
    }
    runs.extend(uncited.into_values().map(|series| (series, None)));
    Ok(runs)
}

impl Held {
    pub fn new(journal: Journal) -> Held {
        let (packed, archives, unpacked, unpacked_bytes) = Default::default();
        Held { journal, packed, archives, unpacked, unpacked_bytes, since: Timestamp::now() }
    }

    pub fn is_empty(&self) -> bool {
        self.packed.is_empty() && self.unpacked.is_empty()
    }

    /// Takes an entry that is in the journal.
    pub fn push(&mut self, entry: Entry, store: &Store, writer: Id) -> Result<(), StoreError> {
        self.unpacked_bytes += entry.logs.len();
        self.unpacked.push(entry);
        if self.unpacked_bytes >= BATCH_BYTES { self.pack(store, writer) } else { Ok(()) }
    }

    /// Their number, and when the first would have ended had it run into its limit.
    pub fn summary(&self) -> Option<(usize, Timestamp)> {
        let all = || attempts(&self.packed).chain(attempts(&self.unpacked));
        // Had a run of a shorter limit timed out, it would have been executed now.
        let start = |(provenance, attempt): (&Provenance, &Attempt)| match attempt
            .borrowed
            .as_ref()
            .zip(provenance.series.as_ref())
        {
            Some((from, series)) if from.time_ms <= series.limits.time_ms => self.since,
            _ => attempt.measurement.started,
        };
        let start = all().map(start).min()?;
        let limits = all().filter_map(|(it, _)| Some(it.series.as_ref()?.limits.wall()));
        Some((
            all().count(),
            start.checked_add(limits.max().unwrap_or_default() + GRACE).unwrap_or(start),
        ))
    }

    /// Moves logs from memory to an archive, which no ref has until the release.
    pub fn pack(&mut self, store: &Store, writer: Id) -> Result<(), StoreError> {
        if self.unpacked.is_empty() {
            return Ok(());
        }
        let bytes = archive::pack(self.unpacked.iter().map(|entry| &entry.logs[..]));
        let bytes = store.sealing_key()?.seal(archive::LABEL, &batch::pad(bytes, SMALLEST_ARCHIVE));
        let at = LogsAt { writer, archive: Id::of(&bytes), sealed: true };
        self.archives.extend(store.write_file(&paths::archive(at), &bytes)?);
        self.packed.extend(self.unpacked.drain(..).map(|entry| {
            // A borrowed attempt's logs stay where they are.
            let logs = entry.provenance.logs.or(Some(at));
            Entry::new(Provenance { logs, ..entry.provenance }, entry.record)
        }));
        self.unpacked_bytes = 0;
        Ok(())
    }

    /// The archives and the batches of all that is packed, and of `retractions`. `base` is the
    /// writer's provenance.
    pub fn files(
        &mut self,
        store: &Store,
        base: &Provenance,
        retractions: &[Retraction],
    ) -> Result<(Blobs, Blobs), StoreError> {
        build::pool_uses(&mut self.packed);
        let snapshot = store.snapshot(Source::Published)?;
        let mut by_series = BTreeMap::<Id, Vec<_>>::new();
        for attempt @ (provenance, _) in attempts(&self.packed) {
            let series = provenance.series.as_ref().map(|series| series.id());
            by_series.entry(series.unwrap_or_default()).or_default().push(attempt);
        }
        let mut retried = BTreeMap::new();
        for (&series, attempts) in &by_series {
            let again = Vec::from_iter(attempts.iter().filter(|(_, attempt)| attempt.round > 0));
            let history =
                if again.is_empty() { History::default() } else { snapshot.history(series)? };
            let again = again.iter().filter(|(_, attempt)| history.standing(attempt.run).is_some());
            retried.extend(again.map(|(_, attempt)| (attempt.run, series)));
        }
        for Retraction { series, attempts, .. } in retractions {
            let (history, ids) = (snapshot.history(*series)?, BTreeSet::from_iter(attempts));
            let named = history.attempts.iter().filter(|(stub, _)| ids.contains(&stub.id));
            retried.extend(named.map(|(stub, _)| (stub.run, *series)));
        }
        let around = around(&snapshot, &retried)?;
        around.keys().for_each(|&series| _ = by_series.entry(series).or_default());

        let (key, mut files) = (store.sealing_key()?, Blobs::new());
        for (series, attempts) in by_series {
            let mut history = snapshot.history(series)?;
            let retractions = retractions.iter().filter(|it| it.series == series);
            retractions.clone().for_each(|it| history.retract(it));
            let (mut aliases, mut cpus) = (BTreeMap::<Id, Vec<Alias>>::new(), BTreeSet::new());
            let mut batches: Vec<Batch> = Vec::new();
            for (provenance, attempt) in attempts {
                aliases.entry(attempt.run).or_default().push(alias(&history, attempt.stub(), true));
                cpus.insert(provenance.cpu());
                let records = vec![Record::Attempt(attempt.clone())];
                match batches.iter_mut().find(|batch| *batch.provenance == *provenance) {
                    Some(batch) => batch.records.extend(records),
                    None => batches.push(Batch {
                        format: FORMAT,
                        provenance: provenance.clone().into(),
                        records,
                    }),
                }
            }
            let is_around = |run: &Id| {
                around
                    .get(&series)
                    .is_some_and(|runs| runs.as_ref().is_none_or(|it| it.contains(run)))
            };
            for run in history.attempts.iter().map(|(stub, _)| stub.run).filter(is_around) {
                if let Some(attempt @ (stub, Some(stored))) = history.standing(run)
                    && stored.provenance.sealed
                {
                    aliases.entry(run).or_insert_with(|| {
                        cpus.insert(history.cpu(attempt));
                        vec![alias(&history, history.real(*stub), false)]
                    });
                }
            }
            if aliases.is_empty() {
                continue;
            }
            let records = aliases.into_values().flatten().map(Record::Alias);
            let records = records.chain(retractions.cloned().map(Record::Retraction)).collect();
            let provenance = Arc::new(Provenance { sealed: true, ..base.clone() });
            batches.push(Batch { format: FORMAT, provenance, records });
            let cpu = cpus.first().copied().flatten().filter(|_| cpus.len() == 1);
            let bytes = batch::seal(&batches, cpu, &key);
            let name = format!("{}/{}{}", paths::series(series), Id::of(&bytes), paths::SEALED_END);
            files.push((name, store.repo.blob(&bytes)?));
        }
        Ok((self.archives.clone(), files))
    }

    /// Once its files are committed.
    pub fn clear(&mut self) -> Result<(), StoreError> {
        (self.packed, self.archives) = Default::default();
        self.journal.clear()
    }
}
