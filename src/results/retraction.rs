//! Takes attempts out of all results, or puts them back.

use std::collections::{BTreeMap, BTreeSet};

use super::search::SearchError;
use crate::base::id::Id;
use crate::lab::Moment;
use crate::store::{Record, Retraction, Source, Store, StoreError, Stored, Stub};

/// An attempt fits if it fits all that is given.
pub struct AttemptFilter {
    /// The first digits of ids, in lower case.
    pub runs: Vec<String>,
    pub machine: Option<String>,
    pub hostname: Option<String>,
    pub cpu: Option<String>,
    pub since: Option<Moment>,
    pub until: Option<Moment>,
}

/// Attempts by whether their retraction is sealed, and by series and turn.
type Chosen = BTreeMap<(bool, Id, u32), Vec<Id>>;

/// A retraction, or the undoing of one, that is not yet stored.
pub struct RetractionDraft {
    source: Source,
    chosen: Chosen,
    /// How many attempts it changes.
    pub changed: usize,
    /// How many of those that it puts back have a later attempt that counts.
    pub superseded: usize,
}

impl AttemptFilter {
    /// None if there is no telling, because the attempt is sealed.
    fn fits(&self, stub: &Stub, stored: Option<&Stored>) -> Option<bool> {
        let AttemptFilter { runs, machine, hostname, cpu, since, until } = self;
        if !runs.is_empty() && !runs.iter().any(|run| stub.run.to_string().starts_with(run)) {
            return Some(false);
        }
        if machine.is_none()
            && hostname.is_none()
            && cpu.is_none()
            && since.is_none()
            && until.is_none()
        {
            return Some(true);
        }
        let Stored { attempt, provenance, .. } = stored?;
        let hardware = provenance.setting.as_ref().map(|setting| &setting.hardware);
        let is = |wanted: &Option<String>, found: Option<&String>| {
            wanted.is_none() || wanted.as_ref() == found
        };
        Some(
            is(machine, provenance.series.as_ref().map(|series| &series.machine))
                && is(hostname, hardware.map(|hardware| &hardware.hostname))
                && is(cpu, hardware.map(|hardware| &hardware.cpu_model))
                && since.is_none_or(|since| attempt.measurement.started >= since.0)
                && until.is_none_or(|until| attempt.measurement.started < until.0),
        )
    }
}

impl RetractionDraft {
    /// Fails unless each of the filter's ids names just one run.
    pub fn new(
        store: &Store,
        source: Source,
        filter: &AttemptFilter,
        undo: bool,
    ) -> Result<RetractionDraft, SearchError> {
        let snapshot = store.snapshot(source)?;
        let mut named = vec![BTreeSet::new(); filter.runs.len()];
        let mut chosen = Chosen::new();
        // A sealed attempt may have several aliases.
        let (mut changed, mut superseded) = (BTreeSet::new(), 0);
        for series in snapshot.all_series()? {
            let history = snapshot.history(series)?;
            // A run's later attempts come first.
            let (mut counted, mut fitting) = (None, BTreeMap::<Id, BTreeSet<Id>>::new());
            for (stub, stored) in &history.attempts {
                for (start, runs) in filter.runs.iter().zip(&mut named) {
                    runs.extend(stub.run.to_string().starts_with(start).then_some(stub.run));
                }
                let is_retracted = history.is_retracted(stub.id);
                if !is_retracted {
                    counted = Some(stub.run);
                }
                match (is_retracted == undo).then(|| filter.fits(stub, stored.as_ref())) {
                    Some(Some(true)) => {
                        fitting.entry(stub.run).or_default().insert(stub.id);
                        let is_new = changed.insert(history.real(*stub).id);
                        superseded += usize::from(is_new && undo && counted == Some(stub.run));
                    }
                    // It needs the lab's key, unless an earlier key sealed it and it is in no report.
                    Some(None) => _ = store.lab_key()?,
                    _ => {}
                }
            }
            for (run, ids) in fitting {
                let attempts = history.of_run(run);
                let stands = |id: &Id| !ids.contains(id) && !history.is_retracted(*id);
                let has_other = attempts.iter().any(|(stub, _)| stands(&stub.id));
                let is_sealed = attempts
                    .iter()
                    .all(|(_, it)| it.as_ref().is_some_and(|it| it.provenance.sealed));
                for id in attempts.iter().map(|(stub, _)| stub.id) {
                    let turn = history.next_turn(id);
                    if ids.contains(&id) {
                        chosen.entry((is_sealed && has_other, series, turn)).or_default().push(id);
                    } else if is_sealed && !has_other && !undo {
                        // With no key, one must see that the run is pending.
                        chosen.entry((false, series, turn - 1)).or_default().push(id);
                    }
                }
            }
        }
        for (start, runs) in filter.runs.iter().zip(named) {
            match runs.len() {
                0 => return Err(SearchError::NoRun(start.clone())),
                1 => {}
                _ => return Err(SearchError::SeveralRuns(start.clone())),
            }
        }
        Ok(RetractionDraft { source, chosen, changed: changed.len(), superseded })
    }

    pub fn save(self, store: &Store, reason: &str) -> Result<(), StoreError> {
        let mut writer = store.writer(self.source)?;
        let mut sealed = Vec::new();
        for ((is_sealed, series, turn), attempts) in self.chosen {
            let retraction = Retraction { series, attempts, reason: reason.to_owned(), turn };
            match is_sealed {
                true => sealed.push(retraction),
                false => writer.add_record(Record::Retraction(retraction))?,
            }
        }
        writer.commit()?;
        if !sealed.is_empty() {
            writer.add_sealed_retractions(&sealed)?;
        }
        writer.save()
    }
}
