//! Reads the records of one source as they stand at one moment.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use git2::{Oid, Tree};
use indexmap::IndexMap;

use super::{Approval, Batch, Manifest, Notice, Provenance, Record, Source, Store, StoreError};
use super::{Submission, git, paths};
use crate::base::id::{Id, IdBuilder};
use crate::run::job::Image;

pub struct Snapshot<'s> {
    pub(super) store: &'s Store,
    /// Files only ever get added, so the records are the union of these.
    pub(super) places: Vec<RecordPlace<'s>>,
}

/// The records that were written from one folder of the repository.
pub(super) struct RecordPlace<'s> {
    pub prefix: String,
    pub trees: Vec<Tree<'s>>,
    pub view: View,
}

/// What a lab sees of a place.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum View {
    All,
    /// The runs, and its own other records.
    Own,
    /// The same, but for the runs that the lab at the top has made since format 1.
    OwnOfFormat1,
    RunsOfFormat1,
}

/// A stored manifest.
#[derive(Clone, Debug)]
pub struct Cited {
    pub id: Id,
    pub manifest: Manifest,
    pub provenance: Arc<Provenance>,
}

impl Store {
    /// Published records are those last fetched, and those that wait here to be pushed.
    pub fn snapshot(&self, source: Source) -> Result<Snapshot<'_>, StoreError> {
        let mut trees = if source == Source::Published { self.pushed_trees()? } else { Vec::new() };
        trees.extend(git::tree(&self.repo, paths::records(source))?);
        self.of_lab(trees)
    }
}

impl Snapshot<'_> {
    /// What lies directly in `folder`, by name.
    pub(super) fn list(&self, folder: &str) -> Result<BTreeMap<String, Oid>, StoreError> {
        let mut found = BTreeMap::new();
        for place in &self.places {
            for tree in &place.trees {
                let Some(entry) = git::entry(tree, folder)? else { continue };
                for inner in &self.store.repo.find_tree(entry.id())? {
                    let name = String::from_utf8_lossy(inner.name_bytes()).into_owned();
                    if self.store.sees(place, &format!("{folder}/{name}"), inner.id())? {
                        found.entry(name).or_insert(inner.id());
                    }
                }
            }
        }
        Ok(found)
    }

    /// Whether any lab has written a file at `path` of this lab's place.
    pub(super) fn is_taken(&self, path: &str) -> bool {
        let own = self.places.iter().filter(|place| place.prefix == self.store.prefix());
        own.flat_map(|place| &place.trees).any(|tree| tree.get_path(path.as_ref()).is_ok())
    }

    /// The batches in `folder`. A file manager may have left other files there.
    pub(super) fn batch_files(
        &self,
        folder: &str,
    ) -> Result<impl Iterator<Item = (String, Oid)> + use<>, StoreError> {
        Ok(self.list(folder)?.into_iter().filter(|(name, _)| paths::is_batch(name)))
    }

    fn batch(&self, folder: &str, name: &str, blob: Oid) -> Result<Batch, StoreError> {
        let path = format!("{folder}/{name}");
        Batch::decode(&path, self.store.blob(&path, blob)?.content())
    }

    /// The records in `folder`, oldest first.
    pub(super) fn records(
        &self,
        folder: &str,
    ) -> Result<impl Iterator<Item = (Record, Arc<Provenance>)>, StoreError> {
        let batches = self.batch_files(folder)?.map(|(name, blob)| self.batch(folder, &name, blob));
        let mut batches = batches.collect::<Result<Vec<_>, _>>()?;
        batches.sort_by_key(|batch| batch.provenance.time);
        Ok(batches.into_iter().flat_map(|Batch { records, provenance, .. }| {
            records.into_iter().map(move |record| (record, provenance.clone()))
        }))
    }

    /// The fingerprints of the keys that may seal results.
    pub(super) fn keys(&self) -> Result<BTreeSet<Id>, StoreError> {
        Ok(self.list(paths::KEYS)?.keys().filter_map(|name| name.parse().ok()).collect())
    }

    /// Every series that has records.
    pub fn all_series(&self) -> Result<BTreeSet<Id>, StoreError> {
        let mut all = BTreeSet::new();
        for digits in self.list("runs")?.keys() {
            all.extend(
                self.list(&format!("runs/{digits}"))?
                    .keys()
                    .filter_map(|name| name.parse::<Id>().ok()),
            );
        }
        Ok(all)
    }

    /// The first image of `recipe`'s latest generation, with the latest word on where to pull it.
    pub fn image(&self, recipe: Id) -> Result<Option<Image>, StoreError> {
        let folder = paths::images(recipe);
        let files = self.list(&folder)?;
        let firsts =
            (0..).map_while(|generation| files.get_key_value(&paths::first_image(generation)));
        let Some((name, &first)) = firsts.last() else { return Ok(None) };
        let first = self.batch(&folder, name, first)?.records;
        let all = first.into_iter().chain(self.records(&folder)?.map(|(record, _)| record));
        let images = all.filter_map(|record| match record {
            Record::Image(image) => Some(image),
            _ => None,
        });
        Ok(images.reduce(|first, later| {
            if (&later.digest, later.generation) == (&first.digest, first.generation)
                && later.reference.is_some()
            {
                later
            } else {
                first
            }
        }))
    }

    /// The experiments that have a manifest, be they still in the lab or not.
    pub fn cited_experiments(&self) -> Result<Vec<String>, StoreError> {
        let mut cited = Vec::new();
        for name in self.list(paths::MANIFESTS)?.into_keys() {
            if !self.manifest_ids(&name)?.is_empty() {
                cited.push(name);
            }
        }
        Ok(cited)
    }

    /// The ids of an experiment's manifests. It reads none of them.
    pub fn manifest_ids(&self, experiment: &str) -> Result<BTreeSet<Id>, StoreError> {
        Ok(self
            .list(&paths::manifests(experiment))?
            .keys()
            .filter_map(|name| name.get(..32)?.parse().ok())
            .collect())
    }

    fn manifest_file(&self, experiment: &str, id: Id) -> Result<Option<(String, Oid)>, StoreError> {
        let mut files = self.list(&paths::manifests(experiment))?.into_iter();
        Ok(files.find(|(name, _)| name.starts_with(&id.to_string())))
    }

    /// `manifest` with its provenance, if it is stored. The cache saves reading all of it for that.
    pub fn cite(&self, experiment: &str, manifest: Manifest) -> Result<Option<Cited>, StoreError> {
        let (id, cache) = (manifest.id(), self.store.cache());
        let Some((_, blob)) = self.manifest_file(experiment, id)? else { return Ok(None) };
        let key = IdBuilder::new("provenance").text(&blob.to_string()).finish();
        let cached = cache.load::<String>(key).and_then(|json| serde_json::from_str(&json).ok());
        if let Some(provenance) = cached {
            return Ok(Some(Cited { id, manifest, provenance }));
        }
        let save =
            |cited: &Cited| cache.save(key, &serde_json::json!(cited.provenance).to_string());
        Ok(self.manifest(experiment, id)?.inspect(save))
    }

    pub fn manifest(&self, experiment: &str, id: Id) -> Result<Option<Cited>, StoreError> {
        let folder = paths::manifests(experiment);
        let Some((name, blob)) = self.manifest_file(experiment, id)? else { return Ok(None) };
        let Batch { provenance, mut records, .. } = self.batch(&folder, &name, blob)?;
        match records.pop() {
            Some(Record::Manifest(manifest))
                if manifest.attempts.len() == manifest.layout.size() =>
            {
                Ok(Some(Cited { id, manifest: *manifest, provenance }))
            }
            _ => {
                Err(StoreError::damaged(&format!("{folder}/{name}"))("it is not a whole manifest"))
            }
        }
    }

    /// How often the experiment came to a new completed state, and the manifest of the last.
    pub fn last_completion(&self, experiment: &str) -> Result<Option<(u32, Id)>, StoreError> {
        let names = self.list(&paths::completions(experiment))?.into_keys();
        let parse = |name: String| {
            name.split_once('-').and_then(|(count, id)| count.parse().ok().zip(id.parse().ok()))
        };
        let is_shared = self.places.iter().any(|place| place.view != View::All);
        let own = is_shared.then(|| self.manifest_ids(experiment)).transpose()?;
        let is_own = |(_, id): &(u32, Id)| own.as_ref().is_none_or(|own| own.contains(id));
        Ok(names.filter_map(parse).filter(is_own).max())
    }

    pub fn last_manifest(&self, experiment: &str) -> Result<Option<Cited>, StoreError> {
        self.last_completion(experiment)?.map_or(Ok(None), |(_, id)| self.manifest(experiment, id))
    }

    /// An experiment's manifests, oldest first.
    pub fn manifests(&self, experiment: &str) -> Result<Vec<Cited>, StoreError> {
        let ids = self.manifest_ids(experiment)?.into_iter();
        let mut all = ids
            .filter_map(|id| self.manifest(experiment, id).transpose())
            .collect::<Result<Vec<_>, _>>()?;
        all.sort_by_key(|cited| cited.provenance.time);
        Ok(all)
    }

    pub fn submissions(&self, machine: &str) -> Result<Vec<Submission>, StoreError> {
        let (folder, key) = (paths::submissions(machine), self.store.sealing_key().ok());
        let submissions = self.records(&folder)?.filter_map(|(record, _)| match record {
            Record::Submission(submission) => Some(submission.opened(key.as_ref())),
            _ => None,
        });
        Ok(submissions.collect())
    }

    /// The submissions to `machine` that are not closed, oldest first.
    pub fn open_submissions(&self, machine: &str) -> Result<Vec<Submission>, StoreError> {
        let (closed, open): (Vec<_>, Vec<_>) =
            self.submissions(machine)?.into_iter().partition(|each| each.closed);
        let closed: BTreeSet<Id> = closed.iter().map(|each| each.id).collect();
        let open = open.into_iter().filter(|each| !closed.contains(&each.id));
        Ok(open.map(|each| (each.id, each)).collect::<IndexMap<_, _>>().into_values().collect())
    }

    /// The approvals as they stood at `commit`, if they were worked out for it.
    pub fn approval_at(&self, commit: Oid) -> Result<Option<Approval>, StoreError> {
        let folder = paths::approvals(&commit.to_string());
        let records = self.records(&folder)?;
        let approvals = records.filter_map(|(record, _)| match record {
            Record::Approval(approval) => Some(*approval),
            _ => None,
        });
        Ok(approvals.max_by_key(|approval| approval.revision))
    }

    /// The approvals of the commit that is checked out, or else of its nearest ancestor with any.
    pub fn approval(&self) -> Result<Option<Approval>, StoreError> {
        if self.list(paths::APPROVALS)?.is_empty() {
            return Ok(None);
        }
        let head = self.store.repo.head().and_then(|head| head.peel_to_commit()).ok();
        let mut line = std::iter::successors(head, |commit| commit.parent(0).ok());
        line.find_map(|commit| self.approval_at(commit.id()).transpose()).transpose()
    }

    /// The approvals that were recorded last, for whichever commit. It reads them all.
    pub fn latest_approval(&self) -> Result<Option<Approval>, StoreError> {
        let mut latest: Option<(jiff::Timestamp, Approval)> = None;
        for digits in self.list(paths::APPROVALS)?.keys() {
            for commit in self.list(&format!("{}/{digits}", paths::APPROVALS))?.keys() {
                if let Some((Record::Approval(approval), provenance)) =
                    self.records(&paths::approvals(commit))?.last()
                    && latest.as_ref().is_none_or(|(time, _)| *time < provenance.time)
                {
                    latest = Some((provenance.time, *approval));
                }
            }
        }
        Ok(latest.map(|(_, approval)| approval))
    }

    pub fn notices(&self, experiment: &str) -> Result<Vec<Notice>, StoreError> {
        let folder = paths::notices(experiment);
        let notices = self.records(&folder)?.filter_map(|(record, _)| match record {
            Record::Notice(notice) => Some(notice),
            _ => None,
        });
        Ok(notices.collect())
    }
}
