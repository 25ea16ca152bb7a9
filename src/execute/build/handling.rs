//! What a build does with its sources, as their times show.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{File, FileTimes};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use planalyze_supervisor::Stamp;
use serde::{Deserialize, Serialize};

use crate::source::{Files, Mode};

#[derive(Serialize, Deserialize)]
pub struct Handling {
    /// Empty where the file system keeps no times of access.
    pub read: BTreeSet<OsString>,
    /// As a patch does.
    pub rewritten: BTreeSet<OsString>,
}

/// The sources before the build, each with its time of access.
pub struct Before<'f> {
    dir: PathBuf,
    files: Vec<(&'f OsString, Option<SystemTime>, Option<Stamp>)>,
}

fn accessed(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.accessed()).ok()
}

/// Linux notes a read only if the last one came before the last change.
fn mark_unread(path: &Path) -> Option<()> {
    let file = File::open(path).ok()?;
    let earlier = file.metadata().ok()?.modified().ok()?.checked_sub(Duration::from_secs(10))?;
    file.set_times(FileTimes::new().set_accessed(earlier)).ok()
}

impl<'f> Before<'f> {
    pub fn take(dir: &Path, files: &'f Files) -> Before<'f> {
        let plain = files.listed.iter().filter(|(_, file)| file.mode != Mode::Link);
        let files = plain.map(|(name, _)| {
            let path = dir.join(name);
            mark_unread(&path);
            (name, accessed(&path), Stamp::of(&path))
        });
        Before { dir: dir.to_owned(), files: files.collect() }
    }

    pub fn since(self) -> Handling {
        let (mut read, mut rewritten) = (BTreeSet::new(), BTreeSet::new());
        for (name, time, stamp) in self.files {
            let path = self.dir.join(name);
            read.extend((accessed(&path) != time).then(|| name.clone()));
            rewritten.extend((Stamp::of(&path) != stamp).then(|| name.clone()));
        }
        Handling { read, rewritten }
    }
}

impl Handling {
    /// With what the build that it started from had done.
    pub fn and(self, earlier: &Handling) -> Handling {
        Handling {
            read: &self.read | &earlier.read,
            rewritten: &self.rewritten | &earlier.rewritten,
        }
    }
}
