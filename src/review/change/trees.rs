//! The two sides of a change, as folders that a lab can be loaded from.

use std::path::PathBuf;

use git2::Oid;

use super::error::ChangeError;
use crate::lab::{Lab, Scope};
use crate::store::Store;

/// A tree's files in a temporary folder.
pub struct Checkout {
    /// The lab in it.
    pub root: PathBuf,
    _folder: tempfile::TempDir,
}

impl Checkout {
    fn of(store: &Store, tree: Oid) -> Result<Checkout, ChangeError> {
        let folder = tempfile::tempdir()?;
        Ok(Checkout { root: store.export(tree, &folder.path().canonicalize()?)?, _folder: folder })
    }
}

pub struct Diff {
    /// What can be loaded of the lab without the change.
    pub before: Lab,
    /// The files that differ, from the top of the repository.
    pub paths: Vec<String>,
    _checkout: Checkout,
}

impl Diff {
    fn new(store: &Store, base: Oid, paths: Vec<String>) -> Result<Diff, ChangeError> {
        let checkout = Checkout::of(store, base)?;
        let (before, _) =
            Lab::inspect(&checkout.root, Scope::Everything, &store.surroundings_of_copy())?;
        Ok(Diff { before, paths, _checkout: checkout })
    }

    /// From where the working tree's history left `base`, to the working tree.
    pub fn since(store: &Store, base: &str) -> Result<Diff, ChangeError> {
        let repo = store.repository();
        let tip = repo.revparse_single(base).and_then(|object| object.peel_to_commit());
        let tip = tip.map_err(|_| ChangeError::NoRevision(base.to_owned()))?.id();
        let fork = repo.merge_base(tip, repo.head()?.peel_to_commit()?.id());
        // A pull request's job checks out the merge, which differs from its base by just the change.
        let fork = fork.unwrap_or_else(|_| {
            crate::note!(
                "This clone has no history in common with {base}, so all that differs counts."
            );
            tip
        });
        Diff::new(store, repo.find_commit(fork)?.tree_id(), store.changed_since(fork)?)
    }

    /// What merging `head` into the commit that is checked out changes, and the outcome. Where the
    /// two conflict, it is `head` against the commit that it started from.
    pub fn merging(store: &Store, head: Oid) -> Result<(Diff, Checkout), ChangeError> {
        let repo = store.repository();
        let (ours, theirs) = (repo.head()?.peel_to_commit()?, repo.find_commit(head)?);
        let fork = repo.merge_base(ours.id(), head);
        let fork = fork.map_err(|_| ChangeError::Unrelated)?;
        store.fill_merge(&ours, &theirs)?;
        let mut merged = repo.merge_commits(&ours, &theirs, None)?;
        let (old, new) = match merged.has_conflicts() {
            true => (repo.find_commit(fork)?.tree()?, theirs.tree()?),
            false => (ours.tree()?, repo.find_tree(merged.write_tree_to(repo)?)?),
        };
        let diff = repo.diff_tree_to_tree(Some(&old), Some(&new), None)?;
        let paths = diff.deltas().filter_map(|delta| delta.new_file().path_bytes());
        let paths = paths.map(|path| String::from_utf8_lossy(path).into_owned()).collect();
        Ok((Diff::new(store, old.id(), paths)?, Checkout::of(store, new.id())?))
    }
}
