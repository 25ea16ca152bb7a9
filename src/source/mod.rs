//! A planner's own repository: which files a revision stands for, and writing them out.
//!
//! The loader asks a [`Resolver`] for the [`Tree`] of an address and a revision. A build asks that for
//! its [`Files`]. The `git` program does all the reading, and nothing is written to the repository.

mod address;
mod edits;
mod error;
mod files;
mod part;
mod repo;
mod resolver;

use std::path::PathBuf;

pub use address::{has_password, is_on_network, is_path};
pub use error::SourceError;
pub use files::Files;
pub use part::{File, Mode};
pub use resolver::{Recorded, Resolver};
use serde::{Deserialize, Serialize};

use crate::base::id::{Id, IdBuilder};

/// The revision that stands for a checkout as it is now.
pub const CHECKOUT: &str = ".";

/// What a command may do to reach a source.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Access {
    /// Otherwise a remote's branch is where it was when last fetched.
    pub fetches: bool,
    /// The lab's files may be a stranger's, so no path outside the lab is read.
    pub is_confined: bool,
}

/// Where one lab's sources are looked for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sources {
    /// The lab's root in its working tree, from which paths start.
    lab: PathBuf,
    /// Holds what was fetched, and the content of edited files. A lab outside git has none.
    dir: Option<PathBuf>,
    access: Access,
}

impl Sources {
    /// A workflow's job is confined, whatever its command.
    pub fn new(lab: PathBuf, dir: Option<PathBuf>, mut access: Access) -> Sources {
        access.is_confined |= crate::env("GITHUB_ACTIONS").is_some();
        Sources { lab, dir, access }
    }

    pub fn is_confined(&self) -> bool {
        self.access.is_confined
    }

    /// The folder `name` among what this clone keeps of its sources.
    pub fn folder(&self, name: &str) -> Result<PathBuf, SourceError> {
        let folder = self.dir.as_ref().ok_or(SourceError::LabOutsideGit)?.join(name);
        std::fs::create_dir_all(&folder).map_err(SourceError::at(&folder))?;
        Ok(folder)
    }
}

/// The commit that a planner's files are of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Revision {
    pub commit: String,
    /// They are a checkout's, and differ from the commit's.
    pub edited: bool,
}

impl Revision {
    /// With the first `digits` of the commit.
    pub fn describe(&self, digits: usize) -> String {
        let edits = if self.edited { " with uncommitted edits" } else { "" };
        format!("commit {:.digits$}{edits}", self.commit)
    }
}

/// Whether `rev` is all the digits of a commit, with either of git's hashes.
pub fn is_full_commit(rev: &str) -> bool {
    matches!(rev.len(), 40 | 64) && rev.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// The files of one revision, with those of its submodules.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tree {
    /// Of the files' paths, modes and contents.
    pub id: Id,
    pub revision: Revision,
    address: String,
    /// Empty while it is known only from the lab's results.
    parts: Vec<part::Part>,
    pub sources: Sources,
}

/// What the lab's results remember a commit's tree under.
fn commit_key(address: &str, commit: &str) -> Id {
    IdBuilder::new("commit").text(address).text(&commit.to_lowercase()).finish()
}

impl Tree {
    /// Names its source and commit, unless it has edits.
    pub fn key(&self) -> Option<Id> {
        (!self.revision.edited).then(|| commit_key(&self.address, &self.revision.commit))
    }

    /// Fetches them if need be.
    pub fn files(&self) -> Result<Files, SourceError> {
        if !self.parts.is_empty() {
            return Files::of(self.parts.clone());
        }
        let access = Access { fetches: true, ..self.sources.access };
        let sources = Sources { access, ..self.sources.clone() };
        let mut resolver = Resolver::new(sources, Default::default(), None);
        match resolver.tree(&self.address, &self.revision.commit, true)? {
            found if found.id == self.id => Files::of(found.parts),
            _ => Err(SourceError::OtherTree(self.revision.commit.clone())),
        }
    }
}
