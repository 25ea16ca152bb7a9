//! The user's private folder for builds, Apptainer images and cluster jobs. It outlives any checkout.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::base::id::Id;

/// Overrides a machine's `spool`.
const VARIABLE: &str = "PLANALYZE_SPOOL";

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("cannot use {}: {source}", path.display())]
#[diagnostic(help(
    "make room there, or set the machine's `spool` or {VARIABLE} to another folder"
))]
pub struct SpoolError {
    path: PathBuf,
    source: io::Error,
}

impl crate::base::diagnostic::Cause for SpoolError {}

impl SpoolError {
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> SpoolError {
        move |source| SpoolError { path: path.to_owned(), source }
    }
}

pub struct Spool {
    root: PathBuf,
}

fn make_private(root: &Path, user: u32) -> io::Result<PathBuf> {
    DirBuilder::new().recursive(true).mode(0o700).create(root)?;
    let found = fs::symlink_metadata(root)?;
    if found.uid() != user {
        return Err(io::Error::other("it belongs to another user"));
    }
    if fs::metadata(root)?.mode() & 0o077 != 0 {
        fs::set_permissions(root, Permissions::from_mode(0o700))?;
    }
    ["images", "jobs"].iter().try_for_each(|inner| fs::create_dir_all(root.join(inner)))?;
    // Not resolved: nodes may know a link and not what it stands for here.
    std::path::absolute(root)
}

impl Spool {
    /// `setting` is the machine's `spool`. Each user has a folder of their own in it.
    pub fn open(setting: Option<&Path>) -> Result<Spool, SpoolError> {
        let chosen = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        let parent = chosen.as_deref().or(setting).unwrap_or("~/.local/state".as_ref());
        let homeless = || SpoolError::at(parent)(io::Error::other("there is no home folder"));
        let parent = match parent.strip_prefix("~") {
            Ok(rest) => std::env::home_dir().ok_or_else(homeless)?.join(rest),
            Err(_) => parent.to_owned(),
        };
        let user = rustix::process::geteuid().as_raw();
        let root = parent.join(format!("planalyze-{user}"));
        Ok(Spool { root: make_private(&root, user).map_err(SpoolError::at(&root))? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where the Apptainer image with this recorded digest lies.
    pub fn image(&self, digest: &str) -> PathBuf {
        self.root.join(format!("images/{}.sif", Id::of(digest.as_bytes())))
    }

    /// The folder of the builds of host planners.
    pub fn builds(&self) -> Result<PathBuf, SpoolError> {
        let path = self.root.join("builds");
        fs::create_dir_all(&path).map_err(SpoolError::at(&path))?;
        Ok(path)
    }

    /// The file that holds the digest of the Apptainer image that `recipe` gave here.
    pub fn image_note(&self, recipe: Id) -> PathBuf {
        self.root.join(format!("images/{recipe}.digest"))
    }

    /// The folder of one job array.
    pub fn array(&self, submission: Id) -> PathBuf {
        self.root.join(format!("jobs/{submission}"))
    }

    /// Keeps the user's other clones from collecting and submitting, until the file is closed.
    pub fn lock(&self) -> Result<File, SpoolError> {
        let path = self.root.join("lock");
        let file = File::create(&path).map_err(SpoolError::at(&path))?;
        if let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
            crate::note!("Waiting for another planalyze command that uses the cluster.");
            file.lock().map_err(SpoolError::at(&path))?;
        }
        // Any other failure is a shared file system that has no locks.
        Ok(file)
    }
}
