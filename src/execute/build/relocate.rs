//! Moves a build to another folder. Builds write their own path into what they make, as a library's
//! search path or a script's first line, and a copy must not run the original's code. The folders'
//! names are of one length, so the name can be replaced in a binary too.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::Path;

use memchr::memmem;
use walkdir::WalkDir;

use super::folder::Folder;

struct Renaming {
    old: String,
    new: String,
}

impl Renaming {
    fn new(from: &Folder, to: &Folder) -> Renaming {
        Renaming { old: from.id.to_string(), new: to.id.to_string() }
    }

    /// Says whether `bytes` had the old name.
    fn replace(&self, bytes: &mut [u8]) -> bool {
        let places = Vec::from_iter(memmem::find_iter(bytes, &self.old));
        places
            .iter()
            .for_each(|&at| bytes[at..][..self.new.len()].copy_from_slice(self.new.as_bytes()));
        !places.is_empty()
    }

    /// Gives `to`, which may be `from`, the new name, with the same time and permissions.
    fn carry(&self, from: &Path, to: &Path) -> io::Result<()> {
        let metadata = from.symlink_metadata()?;
        let mut bytes = match metadata.file_type() {
            kind if kind.is_dir() => return fs::create_dir_all(to),
            kind if kind.is_symlink() => from.read_link()?.as_os_str().as_bytes().to_vec(),
            kind if kind.is_file() => fs::read(from)?,
            _ => return Ok(()),
        };
        match (self.replace(&mut bytes), from == to) {
            (false, true) => return Ok(()),
            (true, true) => fs::remove_file(to)?,
            (_, false) => {}
        }
        if metadata.is_symlink() {
            return symlink(OsStr::from_bytes(&bytes), to);
        }
        let mut file = File::create_new(to)?;
        file.write_all(&bytes)?;
        file.set_permissions(metadata.permissions())?;
        file.set_modified(metadata.modified()?)
    }
}

/// Makes `to` a copy of these `entries` of `from`.
pub fn copy<'e>(
    from: &Folder,
    to: &Folder,
    mut entries: impl Iterator<Item = &'e OsString>,
) -> io::Result<()> {
    to.empty()?;
    let renaming = Renaming::new(from, to);
    entries.try_for_each(|path| renaming.carry(&from.path.join(path), &to.path.join(path)))
}

pub fn rename(from: &Folder, to: &Folder) -> io::Result<()> {
    to.remove()?;
    fs::rename(&from.path, &to.path)?;
    let renaming = Renaming::new(from, to);
    let entries = WalkDir::new(&to.path).into_iter().collect::<Result<Vec<_>, _>>()?;
    entries.iter().try_for_each(|entry| renaming.carry(entry.path(), entry.path()))
}
