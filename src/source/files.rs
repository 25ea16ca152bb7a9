//! A tree's files: lists them, reads them from git, and writes them to a folder.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Component, Path};

use super::SourceError;
use super::part::{File, Mode, Part};
use crate::base::git::{complaint, pointer};
use crate::base::input::InputFile;

/// How many files one call of git reads into memory.
const AT_ONCE: usize = 1_000;

pub struct Files {
    /// By path.
    pub listed: BTreeMap<OsString, File>,
    /// Each after the one that it lies in.
    parts: Vec<Part>,
    /// Those that come from the lab.
    laid_over: Vec<InputFile>,
}

/// What git prints for one object: its content, and what follows.
fn next_blob(printed: &[u8]) -> Option<(&[u8], &[u8])> {
    let (header, rest) = printed.split_at(memchr::memchr(b'\n', printed)? + 1);
    let size = std::str::from_utf8(header).ok()?.split_once(" blob ")?.1.trim().parse().ok()?;
    let (content, rest) = rest.split_at_checked(size)?;
    Some((content, rest.get(1..)?))
}

impl Files {
    pub(super) fn of(parts: Vec<Part>) -> Result<Files, SourceError> {
        let mut listed = BTreeMap::new();
        for part in &parts {
            for (path, file) in part.list()?.files {
                let path = part.way.join(path);
                // Git does not check the trees that it fetches.
                let is_name =
                    |it| matches!(it, Component::Normal(it) if !it.eq_ignore_ascii_case(".git"));
                if !path.components().all(is_name) {
                    return Err(SourceError::BadPath(path.display().to_string()));
                }
                listed.insert(path.into_os_string(), file);
            }
        }
        Ok(Files { listed, parts, laid_over: Vec::new() })
    }

    /// With `more`, which replace those of the same path.
    pub fn with(mut self, more: &[InputFile]) -> Files {
        for file in more {
            let mode = if file.executable { Mode::Executable } else { Mode::Plain };
            self.listed
                .insert(file.name.clone().into(), File { mode, content: file.digest.to_string() });
        }
        self.laid_over.extend_from_slice(more);
        self
    }

    /// Gives `take` each file whose path `is_wanted`, with its content.
    pub fn read(
        &self,
        is_wanted: impl Fn(&Path) -> bool,
        mut take: impl FnMut(&Path, Mode, &[u8]) -> Result<(), SourceError>,
    ) -> Result<(), SourceError> {
        let mut by_part = vec![Vec::new(); self.parts.len()];
        for (path, file) in self.listed.iter().map(|(path, file)| (Path::new(path), file)) {
            let part = self.parts.iter().rposition(|part| path.starts_with(&part.way));
            match (self.laid_over.iter().find(|it| Path::new(&it.name) == path), part) {
                _ if !is_wanted(path) => {}
                (Some(own), _) => take(path, file.mode, &own.read()?)?,
                (None, part) => by_part[part.unwrap_or_default()].push((path, file)),
            }
        }
        for (Part { repo, .. }, files) in self.parts.iter().zip(&by_part) {
            for some in files.chunks(AT_ONCE) {
                let asked =
                    String::from_iter(some.iter().map(|(_, it)| format!("{}\n", it.content)));
                let printed = repo.git(&["cat-file", "--batch"]).input(asked.as_bytes()).read()?;
                let mut rest = &printed[..];
                for (path, file) in some {
                    let lacking =
                        |cause| SourceError::NoContent { path: path.display().to_string(), cause };
                    let content;
                    (content, rest) = next_blob(rest).ok_or_else(|| lacking(String::new()))?;
                    let Some((_, size)) = pointer(content) else {
                        take(path, file.mode, content)?;
                        continue;
                    };
                    let large = repo.git(&["lfs", "smudge"]).input(content).reach()?;
                    if !large.status.success() || large.stdout.len() as u64 != size {
                        return Err(lacking(format!(
                            ", which is in Git LFS:{}",
                            complaint(&large)
                        )));
                    }
                    take(path, file.mode, &large.stdout)?;
                }
            }
        }
        Ok(())
    }

    /// The content of the file at `path`, if there is one that is no link.
    pub fn content(&self, path: &str) -> Result<Option<Vec<u8>>, SourceError> {
        let mut found = None;
        self.read(
            |it| it == Path::new(path),
            |_, mode, content| {
                found = (mode != Mode::Link).then(|| content.to_vec());
                Ok(())
            },
        )?;
        Ok(found)
    }

    /// Writes those whose path `is_wanted` below `folder`, as new files. Links come last, so that
    /// nothing is written through one.
    pub fn write(
        &self,
        folder: &Path,
        is_wanted: impl Fn(&Path) -> bool,
    ) -> Result<(), SourceError> {
        let mut links = Vec::new();
        self.read(is_wanted, |path, mode, content| {
            let to = folder.join(path);
            let mut write = || {
                fs::create_dir_all(to.parent().unwrap_or(folder))?;
                let _ = fs::remove_file(&to);
                let permissions = match mode {
                    Mode::Plain => 0o644,
                    Mode::Executable => 0o755,
                    Mode::Link => {
                        links.push((OsStr::from_bytes(content).to_owned(), to.clone()));
                        return Ok(());
                    }
                };
                let mut options = fs::File::options();
                options.write(true).create_new(true).mode(permissions).open(&to)?.write_all(content)
            };
            write().map_err(SourceError::at(&to))
        })?;
        links.iter().try_for_each(|(target, to)| symlink(target, to).map_err(SourceError::at(to)))
    }
}
