//! A repository on this computer: the user's own, or our mirror of a remote one.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{SourceError, Sources, is_on_network};
use crate::base::diagnostic::suggest;
use crate::base::git::{FETCH, Git, GitError, complaint};
use crate::base::id::Id;

/// Where a mirror keeps the remote's `HEAD`.
const REMOTE_HEAD: &str = "refs/remotes/origin/HEAD";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repo {
    pub git_dir: PathBuf,
    pub objects: PathBuf,
    /// The top of its working tree, if it has one.
    pub checkout: Option<PathBuf>,
    /// What a mirror is of.
    pub remote: Option<String>,
    /// A folder of ours that holds further objects: the checkout's edits.
    pub edits: Option<PathBuf>,
}

/// The one line that `git` prints.
pub fn line(git: &Git<'_>) -> Result<String, GitError> {
    Ok(String::from_utf8_lossy(&git.read()?).trim().to_owned())
}

impl Repo {
    /// The repository that holds the folder `path`, and the way from its top to there.
    pub fn open(
        sources: &Sources,
        path: &Path,
        address: &str,
    ) -> Result<(Repo, String), SourceError> {
        let missing = |cause| SourceError::NoRepository { address: address.to_owned(), cause };
        let real = path.canonicalize().ok().filter(|real| real.is_dir());
        // The answer must not tell what exists outside the lab.
        let is_inside = real.as_ref().is_some_and(|real| real.starts_with(&sources.lab));
        if sources.is_confined() && !is_inside {
            return Err(SourceError::Outside(address.to_owned()));
        }
        let real = real.ok_or_else(|| missing(String::new()))?;
        let ask = ["rev-parse", "--path-format=absolute", "--git-dir", "--git-path", "objects"];
        let git = Git::new(&real, &ask).args(["--is-inside-work-tree", "--show-prefix"]);
        let said = git.read().map_err(|error| match error {
            GitError::Failed { cause, .. } => missing(format!(":{cause}")),
            error => error.into(),
        })?;
        let mut lines = said.split(|byte| *byte == b'\n').map(OsStr::from_bytes);
        let [git_dir, objects, has_checkout, within] =
            [(); 4].map(|()| lines.next().unwrap_or_default());
        // Git checks out no `.git`, so any other repository in the lab may come from a pull request.
        let in_lab = Path::new(git_dir).strip_prefix(&sources.lab);
        if in_lab.is_ok_and(|way| way.iter().all(|name| name != ".git")) {
            return Err(SourceError::Embedded(address.to_owned()));
        }
        let top = real.ancestors().nth(Path::new(within).iter().count());
        let checkout = top.filter(|_| has_checkout == "true").map(Path::to_owned);
        let (git_dir, objects) = (git_dir.into(), objects.into());
        let repo = Repo { git_dir, objects, checkout, remote: None, edits: None };
        Ok((repo, within.to_string_lossy().into_owned()))
    }

    /// Our mirror of `address`, which is made by its first fetch.
    pub fn mirror(sources: &Sources, address: &str) -> Result<Repo, SourceError> {
        if sources.is_confined() && !is_on_network(address) {
            return Err(SourceError::Outside(address.to_owned()));
        }
        let git_dir = sources.folder(&Id::of(address.as_bytes()).to_string())?;
        let (objects, remote) = (git_dir.join("objects"), Some(address.to_owned()));
        Ok(Repo { git_dir, objects, checkout: None, remote, edits: None })
    }

    pub fn git<'a>(&'a self, args: &[&'a str]) -> Git<'a> {
        let git = Git::new(self.checkout.as_ref().unwrap_or(&self.git_dir), args);
        let mut git = git.variable("GIT_DIR", &self.git_dir);
        if let Some(remote) = &self.remote {
            git = git.setting("remote.origin.url", remote).over_https_in_jobs();
        }
        let Some(edits) = &self.edits else { return git };
        // Quoted, since a colon would end the path.
        let objects = self.objects.to_string_lossy().replace('\\', "\\\\").replace('"', "\\\"");
        git.variable("GIT_OBJECT_DIRECTORY", edits)
            .variable("GIT_ALTERNATE_OBJECT_DIRECTORIES", format!("\"{objects}\""))
    }

    /// The commit that `rev` names. A branch need not have been checked out.
    pub fn commit(&self, rev: &str) -> Option<String> {
        let names = match (&self.remote, rev.strip_prefix("HEAD")) {
            (Some(_), Some(rest)) => vec![format!("{REMOTE_HEAD}{rest}")],
            (Some(_), None) => vec![rev.to_owned()],
            (None, Some(_)) => vec![rev.to_owned()],
            (None, None) => vec![rev.to_owned(), format!("refs/remotes/origin/{rev}")],
        };
        let ask = ["rev-parse", "--verify", "--quiet", "--end-of-options"];
        let find = |name| line(&self.git(&ask).args([&format!("{name}^{{commit}}")])).ok();
        names.iter().find_map(find).filter(|commit| super::is_full_commit(commit))
    }

    pub fn no_revision(&self, address: &str, rev: &str) -> SourceError {
        let ask = ["for-each-ref", "--format=%(refname:short)", "refs/heads", "refs/tags"];
        let suggestion = match super::is_full_commit(rev) {
            true => "push or fetch that commit".to_owned(),
            false => suggest(rev, line(&self.git(&ask)).unwrap_or_default().lines()),
        };
        SourceError::NoRevision { address: address.to_owned(), rev: rev.to_owned(), suggestion }
    }

    /// What the relative addresses of its submodules start from.
    pub fn address(&self) -> String {
        let own = || self.checkout.as_ref().unwrap_or(&self.git_dir).display().to_string();
        line(&self.git(&["config", "--get", "remote.origin.url"])).unwrap_or_else(|_| own())
    }

    /// Brings a mirror's branches and tags up to date, and gets `rev` if it is none of them. With
    /// `is_untrusted`, git allows what it does for a submodule.
    pub fn fetch(&self, rev: &str, is_untrusted: bool) -> Result<(), SourceError> {
        let turn = File::open(&self.git_dir).map_err(SourceError::at(&self.git_dir))?;
        // A shared file system may have no locks. Git's own then make the second command fail.
        let _ = turn.lock();
        if !self.objects.exists() {
            Git::new(&self.git_dir, &["init", "--quiet", "--bare", "--template="]).read()?;
        }
        let fetch = |refspecs: &[&str]| {
            let git = self.git(&FETCH).args(["--prune", "--", "origin"]).args(refspecs);
            if is_untrusted { git.untrusted().reach() } else { git.reach() }
        };
        let head = format!("+HEAD:{REMOTE_HEAD}");
        let mut refspecs = vec!["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"];
        refspecs.extend(rev.starts_with("HEAD").then_some(&*head));
        let output = fetch(&refspecs)?;
        if !output.status.success() {
            let address = self.remote.clone().unwrap_or_default();
            return Err(SourceError::Unreachable { address, cause: complaint(&output) });
        }
        if super::is_full_commit(rev) && self.commit(rev).is_none() {
            fetch(&[&format!("{rev}:refs/commits/{rev}")])?;
        }
        Ok(())
    }
}
