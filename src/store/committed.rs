//! Loads the lab as the commit that is checked out holds it, whatever the working tree says.

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use git2::{DiffOptions, Oid};

use super::{Store, StoreError, object_id};
use crate::base::files::{is_litter, stem};
use crate::base::git::{GitError, MAX_POINTER, fields, pointer};
use crate::lab::{LAB_FILE, Lab, LabError, Scope};
use crate::note;

/// The commit's files in a folder that lasts as long as this.
pub(super) struct Copy {
    _folder: tempfile::TempDir,
    /// Tells it from one that a killed command left.
    _lock: File,
}

/// How the files that a lab reads differ from the commit's.
enum Difference {
    /// A sparse checkout lacks this file.
    LeftOut(PathBuf),
    Other(PathBuf),
}

/// What git's index says of the files, in submodules too.
#[derive(Default)]
struct Index {
    /// Those whose edits `git status` shows, each with its blob.
    watched: HashMap<PathBuf, Option<Oid>>,
    /// Those that it is told to overlook, and submodules that are not checked out.
    overlooked: Vec<PathBuf>,
}

impl Store {
    pub(super) fn is_sparse(&self) -> bool {
        self.repo.config().and_then(|it| it.get_bool("core.sparseCheckout")).unwrap_or(false)
    }

    /// The first file that `git status` shows with these `options`.
    pub(super) fn first_change(&self, options: &[&str]) -> Result<Option<String>, StoreError> {
        let asked = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"];
        let listing = self.git(&asked).args(options).read()?;
        let path = fields(&listing).find_map(|line| line.get(3..));
        Ok(path.map(|path| String::from_utf8_lossy(path).into_owned()))
    }

    /// The files in which the working tree differs from `commit`, by their way from the top.
    pub fn changed_since(&self, commit: Oid) -> Result<Vec<String>, StoreError> {
        let (id, text) =
            (commit.to_string(), |path: &[u8]| String::from_utf8_lossy(path).into_owned());
        // Only the program reads a split or sparse index, and looks through LFS.
        match self.git(&["diff", "--name-only", "-z", "--no-renames", &id, "--"]).read() {
            Err(GitError::Missing) => {
                let (tree, mut options) =
                    (self.repo.find_commit(commit)?.tree()?, DiffOptions::new());
                options.include_untracked(true).recurse_untracked_dirs(true);
                let diff =
                    self.repo.diff_tree_to_workdir_with_index(Some(&tree), Some(&mut options))?;
                Ok(diff
                    .deltas()
                    .filter_map(|delta| delta.new_file().path_bytes())
                    .map(text)
                    .collect())
            }
            changed => {
                let new = self.git(&["ls-files", "-z", "--others", "--exclude-standard"]).read()?;
                Ok(fields(&changed?).chain(fields(&new)).map(text).collect())
            }
        }
    }

    fn index(&self, top: &Path) -> Result<Index, StoreError> {
        let listing =
            self.git(&["ls-files", "-z", "-v", "--stage", "--recurse-submodules"]).read()?;
        let mut index = Index::default();
        for line in fields(&listing) {
            let (facts, path) = line.split_at(memchr::memchr(b'\t', line).map_or(0, |at| at + 1));
            let path = top.join(OsStr::from_bytes(path));
            match String::from_utf8_lossy(facts).split(' ').collect::<Vec<_>>()[..] {
                ["H", mode, blob, _] if mode != "160000" => {
                    _ = index.watched.insert(path, object_id(blob))
                }
                _ => index.overlooked.push(path),
            }
        }
        Ok(index)
    }

    /// Whether the file at `path`, which `git status` does not show, has the commit's content.
    fn is_true(&self, path: &Path, blob: Option<Oid>) -> bool {
        let Ok(file) = path.symlink_metadata() else { return false };
        // A submodule's blobs are not at hand, and one of LFS is not the content.
        let size = blob
            .and_then(|blob| self.repo.odb().ok()?.read_header(blob).ok())
            .map(|it| it.0 as u64);
        let small = blob.filter(|_| size.is_some_and(|size| size < MAX_POINTER));
        let is_in_lfs = || {
            let small = small.and_then(|it| self.repo.find_blob(it).ok());
            small.is_some_and(|it| pointer(it.content()).is_some())
        };
        if size.is_some_and(|size| size != file.len()) && !is_in_lfs() {
            return false;
        }
        // These say who may read what, so neither a filter nor a timestamp is taken on trust.
        let is_toml = stem(&path.to_string_lossy(), "toml").is_some();
        if file.is_symlink() || !(is_toml || file.len() < MAX_POINTER) {
            return true;
        }
        let blob = blob.filter(|_| is_toml).and_then(|blob| self.repo.find_blob(blob).ok());
        fs::read(path).is_ok_and(|bytes| {
            pointer(&bytes).is_none() && blob.is_none_or(|blob| blob.content() == bytes)
        })
    }

    /// Looks at all that the loader lists, and at the `inputs` that it found by name.
    fn difference(&self, inputs: BTreeSet<PathBuf>) -> Result<Option<Difference>, StoreError> {
        let top = self.top().canonicalize().map_err(StoreError::io(self.top()))?;
        let index = self.index(&top)?;
        let listed = [LAB_FILE, "catalog", "experiments"].map(|name| self.root.join(name));
        let (mut folders, mut files) = (BTreeSet::from(listed.clone()), inputs);
        let walks = listed.iter().filter(|path| path.symlink_metadata().is_ok()).flat_map(|path| {
            let walk = walkdir::WalkDir::new(path).follow_links(true).into_iter();
            walk.filter_entry(|entry| !is_litter(&entry.file_name().to_string_lossy()))
        });
        for entry in walks.flatten() {
            if entry.path_is_symlink() && entry.file_type().is_dir() {
                folders.extend(entry.path().canonicalize());
            }
            if entry.path_is_symlink() || !entry.file_type().is_dir() {
                files.insert(entry.into_path());
            }
        }
        let mut read =
            index.overlooked.iter().filter(|it| it.ancestors().any(|it| folders.contains(it)));
        if let Some(path) = read.clone().find(|path| path.symlink_metadata().is_err()) {
            return Ok(Some(Difference::LeftOut(path.clone())));
        }
        // A link is a file of the commit, and so is where it leads.
        let real = files.into_iter().flat_map(|path| match index.watched.contains_key(&path) {
            true if !path.is_symlink() => [Some(path), None],
            _ => {
                let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
                let own = folder.zip(path.file_name()).map(|(folder, name)| folder.join(name));
                [own, path.canonicalize().ok().filter(|real| !real.is_dir())]
            }
        });
        let is_false = |path: &PathBuf| {
            path.starts_with(&self.root)
                && index.watched.get(path).is_none_or(|blob| !self.is_true(path, *blob))
        };
        Ok(read.next().cloned().or_else(|| real.flatten().find(is_false)).map(Difference::Other))
    }

    /// Any file of the lab that `git status` shows, in submodules too.
    fn first_lab_change(&self) -> Result<Option<String>, StoreError> {
        let lab = format!(":(literal){}", self.prefix());
        self.first_change(&["--ignore-submodules=none", "--", &lab])
    }

    fn load_copy(&self, scope: Scope<'_>) -> Result<Lab, StoreError> {
        let dir = self.dir().join("copies");
        let make = || {
            fs::create_dir_all(&dir)?;
            let turn = File::open(&dir)?;
            turn.lock()?;
            for left in dir.read_dir()?.flatten() {
                if File::open(left.path())?.try_lock().is_ok() {
                    let _ = fs::remove_dir_all(left.path());
                }
            }
            let folder = tempfile::tempdir_in(dir.canonicalize()?)?;
            let lock = File::open(folder.path())?;
            lock.lock().map(|()| (folder, lock))
        };
        let (folder, _lock) = make().map_err(StoreError::io(&dir))?;
        let root = self.export(self.repo.head()?.peel_to_commit()?.tree_id(), folder.path())?;
        self.copies.borrow_mut().push(Copy { _folder: folder, _lock });
        Ok(Lab::load(&root, scope, &self.surroundings_of_copy())?)
    }

    /// The lab for whatever is published or sent. It is read from the working tree if that is
    /// known to hold the commit's files, and otherwise from a copy of them.
    pub fn committed_lab(&self, scope: Scope<'_>) -> Result<Lab, StoreError> {
        let loaded = Lab::load(&self.root, scope, &self.surroundings());
        if self.lab_commit().is_none() {
            return Ok(loaded?);
        }
        let inputs = loaded.as_ref().map(Lab::own_inputs).unwrap_or_default();
        let differs = match self.first_lab_change()? {
            Some(path) => Some(self.top().join(path)),
            None => {
                self.difference(inputs)?.map(|(Difference::LeftOut(it) | Difference::Other(it))| it)
            }
        };
        match (differs, loaded) {
            (Some(path), _) => {
                let path = path.strip_prefix(&self.root).unwrap_or(&path).display();
                note!("{path} is not here as it is in the commit, so the commit's files are used.");
            }
            // A link may lead to what this checkout lacks.
            (None, Err(LabError::Faults(_))) => {}
            (None, loaded) => return Ok(loaded?),
        }
        self.load_copy(scope)
    }

    /// The lab for showing published results: as it is committed, unless `git status` shows edits.
    pub fn shown_lab(&self, scope: Scope<'_>) -> Result<Lab, StoreError> {
        let lab = format!(":(literal){}", self.prefix());
        match self.first_change(&["--ignore-submodules=all", "--", &lab]) {
            Ok(None) if !matches!(scope, Scope::Settings) => self.committed_lab(scope),
            _ => self.working_lab(scope),
        }
    }

    /// The lab in the working tree. Where a sparse checkout leaves some of it out, its experiments
    /// would have fewer tasks, so the commit's files are used, and edits are refused.
    pub fn working_lab(&self, scope: Scope<'_>) -> Result<Lab, StoreError> {
        if self.is_sparse()
            && !matches!(scope, Scope::Settings)
            && let Ok(Some(Difference::LeftOut(path))) = self.difference(BTreeSet::new())
        {
            if self.first_lab_change()?.is_none() {
                return self.load_copy(scope);
            }
            let path = path.strip_prefix(&self.root).unwrap_or(&path).display().to_string();
            return Err(StoreError::Sparse { path, prefix: self.prefix() });
        }
        Ok(Lab::load(&self.root, scope, &self.surroundings())?)
    }
}
