//! Keeps the labs of one repository apart. A lab writes to the place that its folder names.
//!
//! It also reads where it stood before it was moved, and the top, where format 1 kept every lab's
//! records. Runs and images are named by their inputs, so all who use a place share them. Any other
//! record is that of the lab which stood there at the record's commit, wherever it is now.

use std::collections::{BTreeMap, BTreeSet};

use git2::{Commit, ObjectType, Oid, Tree};

use super::batch::Opened;
use super::moves::{Moves, labs_in};
use super::snapshot::{RecordPlace, View};
use super::{Batch, Manifest, Record, Snapshot, Store, StoreError, git, object_id, paths};
use crate::lab::{Kind, LAB_FILE};

impl Store {
    /// This lab's records among those of the whole repository, which are the union of `roots`.
    pub(super) fn of_lab<'s>(&'s self, roots: Vec<Tree<'s>>) -> Result<Snapshot<'s>, StoreError> {
        let (all, own, mut places) = (self.places(roots)?, self.prefix(), Vec::new());
        let is_plain = own.is_empty() && all.keys().all(String::is_empty);
        for (prefix, trees) in all {
            let mut place = RecordPlace { prefix, trees, view: View::All };
            if is_plain {
                places.push(place);
                continue;
            }
            let heirs = self.moves().follow(&place.prefix, None);
            let is_top = place.prefix.is_empty();
            if is_top || heirs != BTreeSet::from([own.clone()]) {
                place.view = View::Own;
            }
            if !heirs.contains(&own) {
                let is_left = !heirs.iter().any(|it| self.is_lab(it));
                place.view = match (is_top || is_left) && self.has_own(&place)? {
                    true if is_left => View::Own,
                    true => View::OwnOfFormat1,
                    false if is_top => View::RunsOfFormat1,
                    false => continue,
                };
            }
            places.push(place);
        }
        Ok(Snapshot { store: self, places })
    }

    /// The trees that hold records, by the way to the lab that wrote them.
    fn places<'s>(
        &'s self,
        roots: Vec<Tree<'s>>,
    ) -> Result<BTreeMap<String, Vec<Tree<'s>>>, StoreError> {
        let mut places = BTreeMap::<_, Vec<_>>::new();
        for root in roots {
            if let Some(labs) = root.get_name(paths::LABS) {
                for lab in &self.repo.find_tree(labs.id())? {
                    let prefix = paths::lab_prefix(lab.name_bytes());
                    places.entry(prefix).or_default().push(self.repo.find_tree(lab.id())?);
                }
            }
            let is_records = |entry: git2::TreeEntry<'_>| {
                entry.kind() == Some(ObjectType::Tree)
                    && entry.name_bytes() != paths::LABS.as_bytes()
            };
            if root.iter().any(is_records) {
                places.entry(String::new()).or_default().push(root);
            }
        }
        Ok(places)
    }

    /// Whether it takes history to tell which of the published results are this lab's.
    pub(super) fn needs_history(&self) -> bool {
        let places = self.pushed_trees().and_then(|roots| self.places(roots)).unwrap_or_default();
        places.keys().any(|it| *it != self.prefix() || !(it.is_empty() || self.is_alone()))
    }

    fn head(&self) -> Option<Commit<'_>> {
        self.repo.head().ok()?.peel_to_commit().ok()
    }

    fn moves(&self) -> &Moves {
        self.moves.get_or_init(|| {
            let line = Vec::from_iter(std::iter::successors(self.head(), |it| it.parent(0).ok()));
            let read = || Moves::of(&self.repo, &line).ok();
            read().or_else(|| self.fill(&line, None).ok().and_then(|()| read())).unwrap_or_default()
        })
    }

    fn labs_at(&self, commit: Option<&Commit<'_>>) -> Vec<String> {
        let labs =
            |commit: &Commit<'_>| labs_in(&self.repo, self.repo.find_tree(commit.tree_id())?);
        commit.and_then(|commit| labs(commit).ok()).unwrap_or_default()
    }

    pub(super) fn is_lab(&self, prefix: &str) -> bool {
        self.top().join(prefix).join(LAB_FILE).exists()
            || self.is_sparse() && self.labs_at(self.head().as_ref()).iter().any(|it| it == prefix)
    }

    fn is_alone(&self) -> bool {
        !self.labs_at(self.head().as_ref()).iter().any(|it| *it != self.prefix() && self.is_lab(it))
    }

    /// Whether a manifest at `place` is this lab's; or with none there, whether it is the only lab.
    fn has_own(&self, place: &RecordPlace<'_>) -> Result<bool, StoreError> {
        let mut has_any = false;
        for tree in &place.trees {
            let Some(folder) = git::entry(tree, paths::MANIFESTS)? else { continue };
            for (path, blob) in git::added(&self.repo, None, &self.repo.find_tree(folder.id())?)? {
                has_any = true;
                if paths::is_batch(&path) && self.owns(&place.prefix, &path, blob)? {
                    return Ok(true);
                }
            }
        }
        Ok(!has_any && self.is_alone())
    }

    /// Whether this lab sees the file at `path` of `place`.
    pub(super) fn sees(
        &self,
        place: &RecordPlace<'_>,
        path: &str,
        blob: Oid,
    ) -> Result<bool, StoreError> {
        let is_shared =
            [paths::RUNS, paths::IMAGES, paths::TREES].iter().any(|it| paths::is_in(path, it));
        match place.view {
            View::All => Ok(true),
            View::RunsOfFormat1 if !is_shared => Ok(false),
            _ if !paths::is_batch(path) => Ok(true),
            _ if !is_shared => self.owns(&place.prefix, path, blob),
            View::Own => Ok(true),
            View::OwnOfFormat1 => Ok(self.format_of(path, blob)? == 1),
            // What another lab's key has sealed is of no use.
            View::RunsOfFormat1 => Ok(self.format_of(path, blob)? == 1
                && !(self.key.is_ok()
                    && path.ends_with(paths::SEALED_END)
                    && matches!(self.open_file(path, blob)?, Opened::Locked(..)))),
        }
    }

    /// Whether this lab wrote the batch at `place`. In doubt, it did.
    fn owns(&self, place: &str, path: &str, blob: Oid) -> Result<bool, StoreError> {
        let key = (place.to_owned(), blob);
        if let Some(&known) = self.owned.borrow().get(&key) {
            return Ok(known);
        }
        let batch = Batch::decode(path, self.blob(path, blob)?.content())?;
        let commit = batch.provenance.lab_commit.as_deref().and_then(object_id);
        let commit = commit.and_then(|id| self.repo.find_commit(id).ok());
        let manifest = batch.records.iter().find_map(|record| match record {
            Record::Manifest(manifest) => Some(&**manifest),
            _ => None,
        });
        let writers = match batch.format == 1 && place.is_empty() {
            true => self.writers_of(manifest, commit.clone().or_else(|| self.head())),
            false => vec![place.to_owned()],
        };
        let heirs = |labs: Vec<String>| {
            BTreeSet::from_iter(labs.iter().flat_map(|it| self.moves().follow(it, commit.as_ref())))
        };
        let (own, now) = (self.prefix(), heirs(writers));
        // Where its lab is gone, this one may be it, unless both were there at once.
        let is_own = now.contains(&own)
            || !now.iter().any(|it| self.is_lab(it))
                && (place == own
                    || !heirs(self.labs_at(commit.as_ref())).contains(&own)
                        && (manifest.is_none_or(|it| self.could_make(it)) || self.is_alone()));
        self.owned.borrow_mut().insert(key, is_own);
        Ok(is_own)
    }

    /// The labs at `commit` that may have written a record of format 1, which does not name its lab.
    fn writers_of(&self, manifest: Option<&Manifest>, commit: Option<Commit<'_>>) -> Vec<String> {
        let labs = self.labs_at(commit.as_ref());
        let Some((manifest, commit)) = manifest.zip(commit) else { return labs };
        let fit = |lab: &String| {
            let path = format!("{lab}{}.toml", Kind::Experiment.entry(&manifest.layout.experiment));
            self.fill([&commit], Some(&path)).ok()?;
            let entry = git::entry(&commit.tree().ok()?, &path).ok()??;
            let file = self.repo.find_blob(entry.id()).ok()?;
            Some(lists_planners(&String::from_utf8_lossy(file.content()), manifest))
        };
        let best = labs.iter().map(fit).max();
        labs.into_iter().filter(|lab| Some(fit(lab)) == best).collect()
    }

    /// Whether this lab has the manifest's experiment and planners.
    fn could_make(&self, Manifest { layout, .. }: &Manifest) -> bool {
        let has = |entry: String| self.root.join(entry).exists();
        has(Kind::Experiment.entry(&layout.experiment) + ".toml")
            && layout.planners.iter().all(|column| has(Kind::Planner.entry(&column.planner)))
    }
}

/// Whether nothing in the experiment's file `text` shows that it has other planners than `manifest`.
fn lists_planners(text: &str, Manifest { layout, .. }: &Manifest) -> bool {
    let file = text.parse::<toml::Table>().unwrap_or_default();
    let Some(listed) = file.get("planners").and_then(|it| it.as_array()) else { return true };
    let is_there = |name: &str| {
        let (version, config) = name.split_once(':').unwrap_or((name, "default"));
        layout.planners.iter().any(|it| {
            version.split('@').next() == Some(&it.planner)
                && it.config.as_deref().unwrap_or("default") == config
        })
    };
    let mut names = listed.iter().filter_map(|it| it.as_str());
    (names.clone().count() < listed.len() || listed.len() == layout.planners.len())
        && names.all(|name| is_there(name.trim()))
}
