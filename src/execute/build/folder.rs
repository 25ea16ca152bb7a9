//! A host build's folder, and the receipt beside it that says that it is complete.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::handling::Handling;
use crate::base::id::Id;
use crate::source;

const RECEIPT: &str = "done";
/// Marks a lineage whose builds do not survive being moved.
const FIXED: &str = "fixed";
/// Longer than a cluster's job waits for its turn.
const KEPT_UNUSED: Duration = Duration::from_secs(30 * 24 * 3600);

pub struct Folder {
    pub id: Id,
    pub path: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub lineage: Id,
    /// What it was built from.
    pub sources: BTreeMap<OsString, source::File>,
    pub handling: Handling,
    /// All that the build left, each folder before what it holds. A file has its time.
    pub entries: Vec<(OsString, Option<SystemTime>)>,
}

impl Folder {
    pub fn new(all: &Path, id: Id) -> Folder {
        Folder { id, path: all.join(id.to_string()) }
    }

    pub fn sibling(&self, id: Id) -> Folder {
        Folder { id, path: self.path.with_file_name(id.to_string()) }
    }

    pub fn beside(&self, extension: &str) -> PathBuf {
        self.path.with_extension(extension)
    }

    pub fn receipt(&self) -> Option<Receipt> {
        postcard::from_bytes(&fs::read(self.beside(RECEIPT)).ok()?).ok()
    }

    /// Whether it is complete, and still has all its files: clusters purge old ones. That counts as a use.
    pub fn claim(&self) -> bool {
        let is_there = |(path, _): &(OsString, _)| self.path.join(path).symlink_metadata().is_ok();
        let receipt = File::options().write(true).open(self.beside(RECEIPT));
        let _ = receipt.and_then(|file| file.set_modified(SystemTime::now()));
        self.receipt().is_some_and(|receipt| receipt.entries.iter().all(is_there))
    }

    pub fn remove(&self) -> io::Result<()> {
        let gone = |result: io::Result<()>| match result {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        };
        gone(fs::remove_file(self.beside(RECEIPT)))?;
        gone(fs::remove_dir_all(&self.path))
    }

    pub fn empty(&self) -> io::Result<()> {
        self.remove().and_then(|()| fs::create_dir(&self.path))
    }

    /// Has it built again, and none of its lineage built from another.
    pub fn distrust(&self) {
        if let Some(receipt) = self.receipt() {
            let _ = File::create(self.sibling(receipt.lineage).beside(FIXED));
            let _ = fs::remove_file(self.beside(RECEIPT));
        }
    }

    pub fn is_distrusted(&self) -> bool {
        self.beside(FIXED).exists()
    }
}

impl Receipt {
    pub fn of(
        folder: &Folder,
        lineage: Id,
        sources: BTreeMap<OsString, source::File>,
        handling: Handling,
    ) -> io::Result<Receipt> {
        // Python trusts its cache by the second and the size, which a quick edit may keep.
        let walk = WalkDir::new(&folder.path).min_depth(1).into_iter();
        let mut entries = Vec::new();
        for entry in walk.filter_entry(|entry| entry.file_name() != "__pycache__") {
            let entry = entry?;
            let time = entry.file_type().is_file().then(|| entry.metadata()?.modified());
            let path = entry.path().strip_prefix(&folder.path).unwrap_or(entry.path());
            entries.push((path.into(), time.transpose()?));
        }
        Ok(Receipt { lineage, sources, handling, entries })
    }

    /// It appears whole, and only once the build is on the disk.
    pub fn write(&self, folder: &Folder) -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(folder.path.with_file_name(""))?;
        file.write_all(&postcard::to_stdvec(self).map_err(io::Error::other)?)?;
        rustix::fs::syncfs(file.as_file())?;
        file.persist(folder.beside(RECEIPT)).map(drop).map_err(|error| error.error)
    }
}

/// The builds that have a file with `extension` beside them, each with that file's time, latest first.
fn having(all: &Path, extension: &str) -> Vec<(SystemTime, Folder)> {
    let found = fs::read_dir(all).into_iter().flatten().flatten().filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let id = name.strip_suffix(extension)?.strip_suffix('.')?.parse().ok()?;
        Some((entry.metadata().ok()?.modified().ok()?, Folder::new(all, id)))
    });
    let mut found = Vec::from_iter(found);
    found.sort_by_key(|(time, _)| std::cmp::Reverse(*time));
    found
}

/// The complete builds, the one that was used last first.
pub fn complete(all: &Path) -> impl Iterator<Item = Folder> {
    having(all, RECEIPT).into_iter().map(|(_, folder)| folder)
}

/// Removes the builds that have long been unused, and what failed ones have left.
pub fn remove_unused(all: &Path) {
    let is_old = |(time, _): &(SystemTime, _)| time.elapsed().is_ok_and(|age| age > KEPT_UNUSED);
    having(all, RECEIPT).into_iter().filter(is_old).for_each(|(_, folder)| _ = folder.remove());
    for (_, folder) in having(all, "lock").into_iter().filter(is_old) {
        if !folder.beside(RECEIPT).exists() && folder.remove().is_ok() {
            ["log", "lock"].iter().for_each(|end| _ = fs::remove_file(folder.beside(end)));
        }
    }
}
