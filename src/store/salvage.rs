//! Finds the objects of a ref that cannot be read, and moves them out of git's way.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use git2::{ErrorCode, ObjectType, Odb, Oid};

use super::{Store, StoreError, git, paths};
use crate::base::git::GitError;

/// What can be read of a ref.
#[derive(Default)]
pub(super) struct Salvage {
    /// The files of all its commits, since none is ever replaced.
    pub files: BTreeMap<String, Oid>,
    /// The objects that cannot be read, each with its path or what it is.
    pub broken: Vec<(Oid, String)>,
    /// Whether git can at least read the commit that the ref names.
    pub has_tip: bool,
}

impl Salvage {
    pub fn is_whole(&self) -> bool {
        self.has_tip && self.broken.is_empty()
    }
}

struct ObjectWalk<'s> {
    store: &'s Store,
    odb: Odb<'s>,
    /// Whether an object may just not have been fetched.
    is_partial: bool,
    readable: HashMap<Oid, bool>,
    walked: HashSet<(Oid, String)>,
    found: Salvage,
}

impl ObjectWalk<'_> {
    fn can_read(&mut self, id: Oid, what: &str) -> bool {
        *self.readable.entry(id).or_insert_with(|| {
            let error = self.odb.read(id).err();
            if error.as_ref().is_some_and(|it| !self.is_partial || it.code() != ErrorCode::NotFound)
            {
                self.found.broken.push((id, what.to_owned()));
            }
            error.is_none()
        })
    }

    fn tree(&mut self, id: Oid, folder: String) -> Result<(), StoreError> {
        if !self.walked.insert((id, folder.clone()))
            || !self.can_read(id, &format!("the folder /{folder}"))
        {
            return Ok(());
        }
        for entry in &self.store.repo.find_tree(id)? {
            let path = format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes()));
            if entry.kind() == Some(ObjectType::Tree) {
                self.tree(entry.id(), path + "/")?;
            } else if self.can_read(entry.id(), &path) {
                self.found.files.entry(path).or_insert(entry.id());
            }
        }
        Ok(())
    }
}

impl Store {
    /// The refs that hold results here, also those whose own file cannot be read.
    pub(super) fn result_refs(&self) -> Result<Vec<String>, StoreError> {
        let dir = self.repo.commondir();
        let mut names = git::names(&self.repo, &format!("{}/", paths::OWN_REFS))?;
        let loose = walkdir::WalkDir::new(dir.join(paths::OWN_REFS)).into_iter().flatten();
        names.extend(
            loose
                .filter(|it| it.file_type().is_file())
                .filter_map(|file| Some(file.path().strip_prefix(dir).ok()?.to_str()?.to_owned())),
        );
        let is_there = |name: &String| {
            self.repo.find_reference(name).err().is_none_or(|it| it.code() != ErrorCode::NotFound)
        };
        names.extend(self.remote_names().iter().map(|it| paths::tracking(it)).filter(is_there));
        names.retain(|name| !name.ends_with("/fetched"));
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// The commits that the ref `name` has pointed to, as far as that is known, the latest first.
    pub(super) fn tips(&self, name: &str) -> Vec<Oid> {
        let logged =
            self.repo.reflog(name).map(|log| Vec::from_iter(log.iter().map(|it| it.id_new())));
        let logged = logged.ok().filter(|_| paths::is_only_here(name)).unwrap_or_default();
        self.repo.refname_to_id(name).into_iter().chain(logged).collect()
    }

    /// Reads every object of `tips`, which were those of the ref `name`, and of their ancestors.
    pub(super) fn salvage(&self, name: &str, tips: &[Oid]) -> Result<Salvage, StoreError> {
        let (readable, walked, found) = Default::default();
        let is_partial = !paths::is_only_here(name) && !self.promisors().is_empty();
        let mut walk =
            ObjectWalk { store: self, odb: self.repo.odb()?, is_partial, readable, walked, found };
        let (mut commits, mut seen) = (Vec::from_iter(tips.iter().rev().copied()), HashSet::new());
        while let Some(id) = commits.pop() {
            if seen.insert(id) && walk.can_read(id, "a commit") {
                let commit = self.repo.find_commit(id)?;
                walk.tree(commit.tree_id(), String::new())?;
                commits.extend(commit.parent_ids());
            }
        }
        let tip = self.repo.refname_to_id(name);
        walk.found.has_tip = tip.is_ok_and(|tip| walk.readable.get(&tip) == Some(&true));
        Ok(walk.found)
    }

    /// Moves a file of git's to where it does no harm.
    pub(super) fn set_aside(&self, file: &Path) -> Result<PathBuf, StoreError> {
        let way = file.strip_prefix(self.repo.commondir()).unwrap_or(file);
        let to = self.dir().join("damaged").join(way.to_string_lossy().replace('/', "-"));
        let moved =
            fs::create_dir_all(self.dir().join("damaged")).and_then(|()| fs::rename(file, &to));
        moved.map(|()| to).map_err(StoreError::io(file))
    }

    /// Git neither writes nor fetches an object while a file has its name, so the `broken` ones go,
    /// and the empty ones that a power cut leaves. A broken pack is unpacked as far as it can be.
    pub(super) fn set_aside_objects(&self, broken: &HashSet<Oid>) -> Result<(), StoreError> {
        let (mut left, mut packs) = (broken.clone(), Vec::new());
        let objects = walkdir::WalkDir::new(self.repo.commondir().join("objects"));
        for file in objects.min_depth(2).max_depth(2).into_iter().flatten() {
            let parts =
                Vec::from_iter(file.path().iter().rev().take(2).map(|it| it.to_string_lossy()));
            match git::object_id(&format!("{}{}", parts[1], parts[0])) {
                Some(id) if left.remove(&id) || file.metadata().is_ok_and(|it| it.len() == 0) => {
                    self.set_aside(file.path())?;
                }
                _ if parts[0].ends_with(".pack") => packs.push(file.into_path()),
                _ => {}
            }
        }
        for pack in packs.iter().filter(|_| !left.is_empty()) {
            if let Err(GitError::Failed { .. }) = self.git(&["verify-pack"]).args([pack]).read() {
                let bytes = fs::read(self.set_aside(pack)?).map_err(StoreError::io(pack))?;
                for index in [pack.with_extension("idx"), pack.with_file_name("multi-pack-index")] {
                    let _ = self.set_aside(&index);
                }
                // It fails for what it could not read, and has written the rest.
                let _ = self.git(&["unpack-objects", "-q", "-r"]).input(&bytes).read();
            }
        }
        Ok(())
    }
}
