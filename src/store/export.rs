//! Writes the lab's files of a commit to a folder, with those of its submodules and from LFS.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use git2::{Config, FileMode, ObjectType, Oid, Repository, Tree};

use super::{Store, StoreError, git};
use crate::base::diagnostic::Diagnostic;
use crate::base::git::{FETCH, Git, complaint, pointer, submodule_address};
use crate::base::id::Id;

const MAX_DEPTH: usize = 100;
/// Puts a link to nothing at `to`, which is a fault of whatever in the lab would read it.
fn leave_out(way: &Path, to: &Path, from: &str, error: StoreError) -> Result<(), StoreError> {
    Diagnostic::from(error)
        .within(format!("{} is not fetched from {from}", way.display()))
        .warning()
        .emit();
    std::os::unix::fs::symlink(".not-fetched", to).map_err(StoreError::io(to))
}

/// The lab's repository or a submodule's, at one commit.
struct Module<'a> {
    store: &'a Store,
    repo: &'a Repository,
    root: &'a Tree<'a>,
    url: String,
}

impl Store {
    /// Writes the lab as `tree` has it below the empty `folder`, and returns its root there. What
    /// cannot be fetched is a warning here, and a fault of whatever in the lab needs it.
    pub fn export(&self, tree: Oid, folder: &Path) -> Result<PathBuf, StoreError> {
        let prefix = self.prefix();
        self.fill_trees(vec![tree], Some(&prefix))?;
        let root = self.repo.find_tree(tree)?;
        let url = self.remote().and_then(|remote| remote.address()).unwrap_or_default();
        let module = Module { store: self, repo: &self.repo, root: &root, url };
        let to: PathBuf = folder.join(&prefix).components().collect();
        fs::create_dir_all(&to).map_err(StoreError::io(&to))?;
        let lab = match prefix.trim_end_matches('/') {
            "" => Some(tree),
            way => git::entry(&root, way)?.map(|entry| entry.id()),
        };
        if let Some(lab) = lab.and_then(|id| self.repo.find_tree(id).ok()) {
            module.write_tree(&lab, prefix.as_ref(), &to, 0)?;
        }
        Ok(to)
    }

    /// Whether this clone has files from LFS.
    pub fn uses_lfs(&self) -> bool {
        let objects = self.repo.commondir().join("lfs/objects").read_dir();
        objects.is_ok_and(|mut objects| objects.next().is_some())
    }
}

impl Module<'_> {
    /// The tree may be a pull request's, so nothing is written over, through a link or outside `to`.
    fn write_tree(
        &self,
        tree: &Tree<'_>,
        way: &Path,
        to: &Path,
        depth: usize,
    ) -> Result<(), StoreError> {
        for entry in tree {
            let name = OsStr::from_bytes(entry.name_bytes());
            let (way, to) = (way.join(name), to.join(name));
            let is_name =
                Path::new(name).file_name() == Some(name) && !name.eq_ignore_ascii_case(".git");
            if !is_name || depth > MAX_DEPTH {
                return Err(StoreError::io(&way)(io::ErrorKind::InvalidFilename.into()));
            }
            if entry.kind() == Some(ObjectType::Blob) {
                let blob = self.repo.find_blob(entry.id())?;
                self.write_file(blob.content(), entry.filemode(), &way, &to)?;
                continue;
            }
            fs::create_dir(&to).map_err(StoreError::io(&to))?;
            if entry.kind() == Some(ObjectType::Tree) {
                self.write_tree(&self.repo.find_tree(entry.id())?, &way, &to, depth + 1)?;
                continue;
            }
            match self.submodule(&way, entry.id()) {
                Ok((repo, url)) => {
                    let root = repo.find_commit(entry.id())?.tree()?;
                    let inner = Module { store: self.store, repo: &repo, root: &root, url };
                    inner.write_tree(&root, "".as_ref(), &to, depth + 1)?;
                }
                Err(error) => leave_out(&way, &to.join("not-fetched"), "its submodule", error)?,
            }
        }
        Ok(())
    }

    fn write_file(&self, bytes: &[u8], mode: i32, way: &Path, to: &Path) -> Result<(), StoreError> {
        if mode == i32::from(FileMode::Link) {
            return std::os::unix::fs::symlink(OsStr::from_bytes(bytes), to)
                .map_err(StoreError::io(to));
        }
        let mode = if mode == i32::from(FileMode::BlobExecutable) { 0o777 } else { 0o666 };
        let large = match pointer(bytes).map(|(hash, size)| self.large_file(bytes, hash, size)) {
            Some(Err(error)) => return leave_out(way, to, "LFS", error),
            large => large.transpose()?,
        };
        let file = File::options().write(true).create_new(true).mode(mode).open(to);
        let written = file.and_then(|mut file| file.write_all(large.as_deref().unwrap_or(bytes)));
        written.map_err(StoreError::io(to))
    }

    fn dir(&self) -> &Path {
        self.repo.workdir().unwrap_or(self.repo.path())
    }

    fn large_file(&self, pointer: &[u8], hash: &str, size: u64) -> Result<Vec<u8>, StoreError> {
        let is_whole = |bytes: &Vec<u8>| bytes.len() as u64 == size;
        let kept = format!("lfs/objects/{}/{}/{hash}", &hash[..2], &hash[2..4]);
        if let Some(bytes) = fs::read(self.repo.commondir().join(kept)).ok().filter(is_whole) {
            return Ok(bytes);
        }
        let output = Git::new(self.dir(), &["lfs", "smudge"]).input(pointer).reach()?;
        match output.status.success() && is_whole(&output.stdout) {
            true => Ok(output.stdout),
            false => {
                Err(StoreError::Program { command: "lfs smudge".into(), cause: complaint(&output) })
            }
        }
    }

    /// The name and address that `.gitmodules` gives the submodule at `way`.
    fn declared(&self, way: &Path) -> Option<(String, String)> {
        let entry = self.root.get_name(".gitmodules")?;
        let _ = self.store.fill_trees(vec![self.root.id()], Some(".gitmodules"));
        let mut file = tempfile::NamedTempFile::new().ok()?;
        file.write_all(self.repo.find_blob(entry.id()).ok()?.content()).ok()?;
        let (config, mut name) = (Config::open(file.path()).ok()?, None);
        let paths = config.entries(Some(r"^submodule\..*\.path$")).ok()?;
        let found = paths.for_each(|entry| {
            if entry.value_bytes() == way.as_os_str().as_bytes() {
                let key = String::from_utf8_lossy(entry.name_bytes());
                name = Some(key["submodule.".len()..key.len() - ".path".len()].to_owned());
            }
        });
        let name = found.ok().and(name)?;
        let url = config.get_string(&format!("submodule.{name}.url")).ok()?;
        Some((name, submodule_address(&self.url, &url)))
    }

    /// A repository that has the submodule's `commit`, and its address.
    fn submodule(&self, way: &Path, commit: Oid) -> Result<(Repository, String), StoreError> {
        let declared = self.declared(way);
        let url = declared.as_ref().map(|(_, url)| url.clone()).unwrap_or_default();
        let fetched = self.store.dir().join("submodules").join(Id::of(url.as_bytes()).to_string());
        // A name must not lead out of git's folder for submodules.
        let name = declared.as_ref().map(|(name, _)| name).filter(|it| !it.contains(".."));
        let kept = name.map(|name| self.repo.path().join(format!("modules/{name}")));
        let places = [self.dir().join(way)].into_iter().chain(kept).chain([fetched.clone()]);
        let mut repos = places.filter_map(|place| Repository::open(place).ok());
        if let Some(repo) = repos.find(|repo| repo.find_commit(commit).is_ok()) {
            return Ok((repo, url));
        }
        let repo = Repository::init_bare(&fetched)?;
        repo.config()?.set_str("remote.origin.url", &url)?;
        let refspec = format!("{commit}:refs/heads/{commit}");
        let git = Git::new(&fetched, &FETCH).args(["--depth=1", "--", "origin", &refspec]);
        let output = git.untrusted().over_https_in_jobs().reach()?;
        if !output.status.success() {
            return Err(StoreError::Program { command: "fetch".into(), cause: complaint(&output) });
        }
        Ok((Repository::open(&fetched)?, url))
    }
}
