//! Decides which results a site shows in the clear. No figure comes from any others.

use super::Result;
use crate::judge::JudgeError;
use crate::lab::{Share, is_entry_name};
use crate::results::{Citation, Reader, Results};
use crate::store::{Slot, Source, StoreError};

pub struct Shown {
    pub name: String,
    /// Absent once the experiment has been removed from the lab.
    pub present: Option<Results>,
    /// Its published, completed states, oldest first.
    pub states: Vec<Citation>,
    /// On all its pages together.
    pub runs: usize,
}

/// The published state that `results` are, if they are one.
pub fn cited(results: &Results) -> Option<&Citation> {
    results.citation.as_ref().filter(|_| results.source == Source::Published)
}

pub fn gather(reader: &Reader, preview: bool, source: Option<Source>) -> Result<Vec<Shown>> {
    let lab = reader.lab;
    let mut shown = Vec::new();
    for experiment in lab.experiments.values().filter(|e| preview || e.share == Share::Public) {
        // No admin approved its present form, which may be what makes it public.
        if !preview && reader.approvals.hold(experiment).is_some() {
            let earlier = Shown::of(reader, &experiment.name, None, preview)?;
            shown.extend((!earlier.states.is_empty()).then_some(earlier));
            continue;
        }
        match reader.results(experiment, source) {
            // Its runs are sealed, and the key is not at hand.
            Err(JudgeError::Store(StoreError::Key(_))) => {}
            // Only a publishing job opens runs: this checkout may be older than the lab.
            Ok(results) if results.is_sealed() && !preview => {}
            results => shown.push(Shown::of(reader, &experiment.name, Some(results?), preview)?),
        }
    }
    for name in reader.snapshot(Source::Published).cited_experiments()? {
        if is_entry_name(&name) && !lab.experiments.contains_key(&name) {
            shown.push(Shown::of(reader, &name, None, preview)?);
        }
    }
    Ok(shown)
}

impl Shown {
    /// With `preview` it has the sealed states too, as far as the key opens them.
    pub fn of(
        reader: &Reader,
        name: &str,
        present: Option<Results>,
        preview: bool,
    ) -> Result<Shown> {
        let published = reader.snapshot(Source::Published);
        let mut states = Vec::from_iter(present.as_ref().and_then(cited).cloned());
        let mut runs = present.as_ref().map_or(0, |results| results.runs.len());
        for id in published.manifest_ids(name)? {
            if states.iter().any(|state| state.manifest == id) {
                continue;
            }
            let Some(stored) = published.manifest(name, id)? else { continue };
            let (citation, size) = (Citation::of(&stored), stored.manifest.attempts.len());
            // Going public opens an experiment's present runs, not those that it has dropped.
            // Deleting its file opens nothing.
            let is_hidden = if preview { Slot::is_locked } else { Slot::is_sealed };
            // Imported runs are never sealed, so nothing tells that they were opened.
            let may_open = present.is_some() && stored.manifest.layout.imported.is_empty();
            if published.was_public(id)?
                || ((preview || may_open)
                    && !published.table_at(stored.manifest)?.slots.iter().any(is_hidden))
            {
                states.push(citation);
                runs += size;
            }
        }
        states.sort_by_key(|state| state.completed);
        Ok(Shown { name: name.into(), present, states, runs })
    }
}
