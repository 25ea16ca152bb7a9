//! Checks that a checkout is one that a maintainer approved.

use std::collections::BTreeSet;

use git2::Oid;

use super::git::SETTING;
use super::{Store, StoreError, git};
use crate::base::files::stem;
use crate::lab::Kind;

fn refusal(cause: String, fix: &str) -> StoreError {
    StoreError::NotApproved { cause, fix: fix.to_owned() }
}

impl Store {
    /// Fails if there are edits, which whoever publishes would take to be part of it. A submodule
    /// that `git pull` left behind is none.
    pub fn check_clean(&self) -> Result<(), StoreError> {
        let Some(path) = self.first_change(&["--ignore-submodules=all"])? else { return Ok(()) };
        let fix = "commit or remove it; without --publish, it runs as a trial";
        Err(refusal(format!("{path} is not as committed"), fix))
    }

    /// Fails unless the working tree is exactly a commit of the remote's default branch. It may be
    /// an earlier one, since a merge can land while a job waits for its turn. Returns the experiments
    /// whose files have changed since, which may no longer be public or wanted. With no remote, any
    /// commit will do.
    pub fn check_approved(&self) -> Result<BTreeSet<String>, StoreError> {
        if self.has_no_remote() {
            let has_none = || refusal("the lab has no commit".into(), "commit its files");
            self.check_clean()?;
            return self.lab_commit().map(|_| BTreeSet::new()).ok_or_else(has_none);
        }
        let remote = self.lab_remote()?;
        self.check_clean()?;
        let (branch, tip) = remote.default_branch()?;
        let head = self.repo.head().ok().and_then(|head| head.target());
        if head != Some(tip) && self.repo.find_commit(tip).is_err() {
            remote.fetch_branch(&[], &branch)?;
        }
        let mut line =
            std::iter::successors(self.repo.find_commit(tip).ok(), |commit| commit.parent(0).ok());
        if !line.any(|commit| Some(commit.id()) == head) {
            let cause = format!("this commit is not on {}/{branch}", remote.name);
            let mut fix = "have it merged, then check that branch out".to_owned();
            if self.remote_names().len() > 1 {
                fix += &format!(
                    "; if the lab is another remote, name it with `git config {SETTING} NAME`"
                );
            }
            return Err(refusal(cause, &fix));
        }
        let (here, there) =
            (self.experiment_files(head.unwrap_or(tip))?, self.experiment_files(tip)?);
        let changed = here.difference(&there).filter_map(|(file, _)| stem(file, "toml"));
        Ok(changed.map(str::to_owned).collect())
    }

    fn experiment_files(&self, commit: Oid) -> Result<BTreeSet<(String, Oid)>, StoreError> {
        let folder = self.prefix() + Kind::Experiment.folder();
        let commit = self.repo.find_commit(commit)?;
        self.fill([&commit], None)?;
        let Some(entry) = git::entry(&commit.tree()?, &folder)? else {
            return Ok(BTreeSet::new());
        };
        Ok(git::added(&self.repo, None, &self.repo.find_tree(entry.id())?)?.into_iter().collect())
    }
}
