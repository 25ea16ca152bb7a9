//! Keeps records, logs and plans in git. `docs/store.md` describes the format.
//!
//! The runner hands records to a [`Writer`], which journals them, commits them in batches and has a
//! [`Remote`] push them. Readers ask a [`Snapshot`] for an experiment's [`Table`].

mod adoption;
mod approval;
mod archive;
mod batch;
mod borrow;
mod build;
mod checkout;
mod committed;
mod cut;
mod erratic;
mod error;
mod export;
mod files;
mod format;
mod git;
mod held;
mod history;
mod journal;
mod judged;
mod labs;
mod moves;
mod partial;
mod push;
mod recovery;
mod remote;
mod repair;
mod salvage;
mod seen;
mod slot;
mod snapshot;
mod sources;
mod table;
mod time_limits;
mod withheld;
mod writer;

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

pub use adoption::{Adoption, Unadoptable};
pub use approval::Hold;
pub use archive::{Archive, Logs};
pub use build::IMAGE_CHECK;
pub use cut::MAX_PLAN;
pub use error::StoreError;
pub use format::*;
pub use git::{configure as start_git, object_id};
use git2::Repository;
pub use history::Stored;
pub use journal::{Entry, Journal};
pub use remote::Remote;
use serde::Serialize;
pub use slot::Slot;
pub use snapshot::{Cited, Snapshot};
pub use table::Table;
pub use writer::Writer;

use crate::base::cache::Cache;
use crate::share::{Key, KeyError, LabKey};
use crate::source::Access;

/// The two bodies of results, which never stand in for each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    Trials,
    Published,
}

impl std::fmt::Display for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A lab's git repository. Nothing here touches its working tree, index or default branch.
pub struct Store {
    repo: Repository,
    root: PathBuf,
    key: Result<LabKey, KeyError>,
    choice: RefCell<Option<remote::RemoteChoice>>,
    promisors: OnceCell<Vec<String>>,
    /// The trees of a partial clone that are known to have all their files.
    filled: RefCell<HashSet<git2::Oid>>,
    moves: OnceCell<moves::Moves>,
    /// Whether this lab wrote a batch, by its place and blob.
    owned: RefCell<HashMap<(String, git2::Oid), bool>>,
    copies: RefCell<Vec<committed::Copy>>,
    access: Access,
}

impl Store {
    /// Opens the repository that holds the lab at `root`.
    pub fn open(root: &Path) -> Result<Store, StoreError> {
        git::configure();
        match Repository::discover(root) {
            Ok(repo) => {
                let (key, (choice, promisors, filled, moves, owned, copies)) =
                    (LabKey::from_environment(), Default::default());
                Ok(Store {
                    repo,
                    root: root.to_owned(),
                    key,
                    choice,
                    promisors,
                    filled,
                    moves,
                    owned,
                    copies,
                    access: Access::default(),
                })
            }
            Err(error) if error.code() == git2::ErrorCode::NotFound => {
                Err(StoreError::NoRepository(root.to_owned()))
            }
            Err(error) => Err(error.into()),
        }
    }

    /// A second handle, for another thread.
    pub fn reopen(&self) -> Result<Store, StoreError> {
        Ok(Store::open(&self.root)?.with_access(self.access))
    }

    pub fn repository(&self) -> &Repository {
        &self.repo
    }

    /// The top of the working tree.
    fn top(&self) -> &Path {
        self.repo.workdir().unwrap_or(&self.root)
    }

    /// Where this clone keeps what is not in git: its lock, journals and cache.
    pub fn dir(&self) -> PathBuf {
        self.repo.commondir().join("planalyze")
    }

    /// The way from the repository's top to the lab: empty, or with a trailing slash.
    pub fn prefix(&self) -> String {
        let top = self.repo.workdir().and_then(|top| top.canonicalize().ok()).unwrap_or_default();
        let way = self.root.strip_prefix(top).unwrap_or("".as_ref());
        way.iter().map(|part| format!("{}/", part.to_string_lossy())).collect()
    }

    pub fn cache(&self) -> Cache {
        Cache::new(self.dir().join("cache"))
    }

    /// The key from the environment, unless this lab's results were sealed with another.
    pub fn lab_key(&self) -> Result<&LabKey, StoreError> {
        let key = self.key.as_ref().map_err(Clone::clone)?;
        let known = self.snapshot(Source::Published)?.keys()?;
        match known.is_empty() || known.contains(&key.store().fingerprint()) {
            true => Ok(key),
            false => Err(KeyError::Wrong.into()),
        }
    }

    fn sealing_key(&self) -> Result<Key, KeyError> {
        self.key.as_ref().map(LabKey::store).map_err(Clone::clone)
    }

    /// Why something sealed does not open.
    pub fn locked(&self) -> StoreError {
        self.sealing_key().err().unwrap_or(KeyError::Wrong).into()
    }

    /// The commit that is checked out, where there is one.
    pub fn lab_commit(&self) -> Option<String> {
        Some(self.repo.head().ok()?.target()?.to_string())
    }

    /// The content of the stored file at `path`.
    fn blob(&self, path: &str, id: git2::Oid) -> Result<git2::Blob<'_>, StoreError> {
        let cause =
            |error: git2::Error| format!("git cannot read its object {id} ({})", error.message());
        self.repo.find_blob(id).map_err(cause).map_err(StoreError::damaged(path))
    }
}
