//! Decides whether a build may start from an earlier one, and makes the edit in a copy of that.
//!
//! Build tools go by times, and many know neither their own flags nor which headers a file reads. A
//! stale object file is a wrong number, so only edits to plain source files are trusted to them.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use regex::bytes::Regex;
use walkdir::WalkDir;

use super::folder::{self, Folder, Receipt};
use super::handling::Handling;
use super::relocate;
use crate::base::id::Id;
use crate::execute::error::BuildError;
use crate::source::{Files, Mode, SourceError};

/// How many of the latest builds are considered.
const CANDIDATES: usize = 32;
/// The languages whose files read each other with `#include`.
const C_FAMILY: [&str; 12] =
    ["c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inc", "inl", "ipp", "tcc"];
/// A new file of these is meant to be compiled.
const COMPILED: [&str; 6] = ["c", "cc", "cpp", "cxx", "rs", "go"];
/// Those that are compiled whole or not at all, and what no build reads.
const SAFE: [&str; 6] = ["rs", "go", "py", "md", "pddl", "log"];
/// How the names start of scripts that direct a build.
const DIRECTING: [&str; 6] = ["build", "setup", "conan", "configure", "make", "gen"];

/// The type of an ELF file that is not linked.
const OBJECT_FILE: u8 = 1;

static INCLUDE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m-u)#[ \t]*include[ \t]*(?:["<](?:[^">\n]*/)?([^">/\n]+)|[A-Za-z_])"#)
        .expect("the pattern is valid")
});

fn is_among(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|it| own == *it))
}

fn is_plain_source(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let directs = is_among(path, &["py"]) && DIRECTING.iter().any(|start| name.starts_with(start));
    is_among(path, &C_FAMILY) || is_among(path, &SAFE) && !directs
}

/// `changed`, with the files that include one of them, by any detour. A header is known by its name
/// alone, and an `#include` of a macro may mean any.
fn with_includers(
    changed: &BTreeSet<PathBuf>,
    texts: impl Iterator<Item = (PathBuf, Vec<u8>)>,
) -> BTreeSet<PathBuf> {
    let mut includers = BTreeMap::<Option<Vec<u8>>, Vec<PathBuf>>::new();
    for (path, text) in texts {
        for found in INCLUDE.captures_iter(&text) {
            let name = found.get(1).map(|name| name.as_bytes().to_vec());
            includers.entry(name).or_default().push(path.clone());
        }
    }
    let (mut all, mut open) = (changed.clone(), Vec::from_iter(changed.iter().cloned()));
    while let Some(path) = open.pop() {
        let name = path.file_name().map(|name| name.as_encoded_bytes().to_vec());
        let by_macro = is_among(&path, &C_FAMILY[4..]).then(|| includers.remove(&None)).flatten();
        let readers = includers.remove(&name).into_iter().chain(by_macro).flatten();
        open.extend(readers.filter(|reader| all.insert(reader.clone())));
    }
    all
}

/// What turns an earlier build's sources into the present ones.
pub struct Edit {
    from: Folder,
    receipt: Receipt,
    pub changed: BTreeSet<PathBuf>,
}

impl Edit {
    /// What a removed file was compiled to would stay, and might be linked.
    fn between(from: Folder, receipt: Receipt, files: &Files) -> Option<Edit> {
        let keeps_mode = |(path, old): (&OsString, &crate::source::File)| {
            files.listed.get(path).is_some_and(|new| new.mode == old.mode)
        };
        let changed =
            files.listed.iter().filter(|(path, new)| receipt.sources.get(*path) != Some(new));
        let is_safe = changed
            .clone()
            .all(|(path, new)| new.mode != Mode::Link && is_plain_source(path.as_ref()));
        let changed = changed.map(|(path, _)| path.into()).collect();
        (is_safe && receipt.sources.iter().all(keeps_mode)).then_some(Edit {
            from,
            receipt,
            changed,
        })
    }

    /// Whether nothing has touched the earlier build since, and it had left the changed files alone.
    fn is_sound(&self) -> bool {
        let is_same = |(path, time): &(OsString, Option<SystemTime>)| {
            let now = self.from.path.join(path).symlink_metadata();
            now.is_ok_and(|now| time.is_none() || now.modified().ok() == *time)
        };
        self.receipt.entries.iter().all(is_same)
            && self
                .changed
                .iter()
                .all(|path| !self.receipt.handling.rewritten.contains(path.as_os_str()))
    }

    /// The one with the fewest changes, if any is safe.
    pub fn smallest(all: &Path, lineage: Id, files: &Files) -> Option<Edit> {
        if Folder::new(all, lineage).is_distrusted() {
            return None;
        }
        let edits = folder::complete(all).take(CANDIDATES).filter_map(|from| {
            let receipt = from.receipt().filter(|receipt| receipt.lineage == lineage)?;
            Edit::between(from, receipt, files)
        });
        let mut edits = Vec::from_iter(edits);
        edits.sort_by_key(|edit| edit.changed.len());
        edits.into_iter().find(Edit::is_sound)
    }

    fn newest(&self) -> Option<SystemTime> {
        self.receipt.entries.iter().filter_map(|(_, time)| *time).max()
    }

    /// The programs and libraries that the earlier build has linked. Many rules for linking leave out
    /// a library that they use, so these are made again. Cargo knows its own, and CMake's are tests.
    fn linked(&self) -> impl Iterator<Item = &Path> {
        let is_linked = |path: &&Path| {
            let is_a_tools = |dir: &Path| {
                dir.ends_with("CMakeFiles")
                    || self.from.path.join(dir).join("CACHEDIR.TAG").exists()
            };
            let mut head = [0; 17];
            File::open(self.from.path.join(path))
                .and_then(|mut it| it.read_exact(&mut head))
                .is_ok()
                && (head.starts_with(b"!<arch>")
                    || head.starts_with(b"\x7fELF") && head[16] != OBJECT_FILE)
                && !path.ancestors().any(is_a_tools)
        };
        let made = self.receipt.entries.iter();
        let made =
            made.filter(|(path, time)| time.is_some() && !self.receipt.sources.contains_key(path));
        made.map(|(path, _)| Path::new(path)).filter(is_linked)
    }

    /// Makes `stage` the earlier build with the edit, in which all that must be compiled again is
    /// newer than all that was compiled. Returns those files.
    pub fn apply(&self, files: &Files, stage: &Folder) -> Result<BTreeSet<PathBuf>, BuildError> {
        let entries = &self.receipt.entries;
        relocate::copy(&self.from, stage, entries.iter().map(|(path, _)| path))
            .and_then(|()| wait_until_after(stage, self.newest()))
            .map_err(SourceError::at(&stage.path))?;
        for path in self.linked().map(|path| stage.path.join(path)) {
            fs::remove_file(&path).map_err(SourceError::at(&path))?;
        }
        files.write(&stage.path, |path| self.changed.contains(path))?;
        let plain = files.listed.iter().filter(|(_, file)| file.mode != Mode::Link);
        let read = |path: &OsString| Some((path.into(), fs::read(stage.path.join(path)).ok()?));
        let touched = with_includers(&self.changed, plain.filter_map(|(path, _)| read(path)));
        for path in touched.iter().map(|path| stage.path.join(path)) {
            touch(&path).map_err(SourceError::at(&path))?;
        }
        Ok(touched)
    }

    /// Fails if the build in `stage` has passed over a `touched` file that a clean one would read.
    /// Returns what it and the earlier ones have done.
    pub fn check(
        &self,
        touched: &BTreeSet<PathBuf>,
        handling: Handling,
        stage: &Folder,
    ) -> Result<Handling, BuildError> {
        let Receipt { sources, handling: earlier, .. } = &self.receipt;
        let newest = self.newest();
        let is_product = |entry: &walkdir::DirEntry| {
            let path = entry.path().strip_prefix(&stage.path).unwrap_or(entry.path());
            let time = entry.metadata().ok().and_then(|file| file.modified().ok());
            entry.file_type().is_file() && !touched.contains(path) && time > newest
        };
        let is_idle = LazyCell::new(|| {
            !WalkDir::new(&stage.path).into_iter().flatten().any(|it| is_product(&it))
        });
        let is_missed = |path: &&PathBuf| match (path.as_os_str(), is_among(path, &COMPILED)) {
            // Nothing shows what was read, but something must have been made.
            (_, is_compiled) if earlier.read.is_empty() => {
                (is_compiled || is_among(path, &C_FAMILY)) && *is_idle
            }
            (name, is_compiled) => {
                let is_due =
                    earlier.read.contains(name) || is_compiled && !sources.contains_key(name);
                is_due && !handling.read.contains(name)
            }
        };
        if let Some(path) = self.linked().find(|path| !stage.path.join(path).exists()) {
            return Err(BuildError::NotLinked(path.to_owned()));
        }
        match touched.iter().find(is_missed) {
            Some(path) => Err(BuildError::PassedOver(path.clone())),
            None => Ok(handling.and(earlier)),
        }
    }

    /// Whether the build's log has an error in a changed file, which a clean build would have too.
    pub fn is_blamed_in(&self, log: &Path) -> bool {
        let log = String::from_utf8_lossy(&fs::read(log).unwrap_or_default()).into_owned();
        let names = Vec::from_iter(
            self.changed.iter().filter_map(|it| it.file_name().and_then(OsStr::to_str)),
        );
        let blames = |line: &str| names.iter().any(|name| line.contains(&format!("{name}:")));
        log.lines().any(|line| blames(line) && (line.contains("error") || line.contains("-->")))
    }
}

/// By the file system's clock, which on a cluster is not ours.
fn touch(path: &Path) -> io::Result<()> {
    use rustix::fs::{AtFlags, CWD, Timespec, Timestamps, UTIME_NOW, utimensat};
    let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
    let times = Timestamps { last_access: now, last_modification: now };
    Ok(utimensat(CWD, path, &times, AtFlags::empty())?)
}

/// Waits until a file that is written in `stage` is newer than `time`. Some count whole seconds.
fn wait_until_after(stage: &Folder, time: Option<SystemTime>) -> io::Result<()> {
    for _ in 0..100 {
        touch(&stage.path)?;
        if Some(File::open(&stage.path)?.metadata()?.modified()?) > time {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(25));
    }
    Err(io::Error::other("the earlier build has files from the future"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_header_reaches_all_that_include_it() {
        let texts = [
            ("src/a.c", "#include \"lib/b.h\"\n"),
            ("src/lib/b.h", " # include <c.h> // and\n#include \"b.h\""),
            ("src/d.c", "#include \"bc.h\"\n"),
            ("src/e.c", "#include CHOSEN\n"),
        ];
        let reached = |path: &str| {
            let texts = texts.iter().map(|(path, text)| (path.into(), text.as_bytes().to_vec()));
            let all = with_includers(&[path.into()].into(), texts);
            Vec::from_iter(all.iter().map(|it| it.display().to_string())).join(" ")
        };
        assert_eq!(reached("c.h"), "c.h src/a.c src/e.c src/lib/b.h");
        assert_eq!(reached("src/a.c"), "src/a.c");
    }

    #[test]
    fn what_directs_a_build_is_no_plain_source() {
        for path in ["Makefile", "CMakeLists.txt", "a/flags.mk", "build_configs.py", "A.java"] {
            assert!(!is_plain_source(path.as_ref()), "{path}");
        }
        assert!(
            ["src/builder.cc", "a.h", "driver/main.py"]
                .iter()
                .all(|it| is_plain_source(it.as_ref()))
        );
    }
}
