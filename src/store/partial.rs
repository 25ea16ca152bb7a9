//! Fetches the objects that a partial clone left out. Unlike git, libgit2 does not ask for them.

use git2::{Commit, ObjectType, OdbLookupFlags, Oid, Tree};

use super::{Remote, Store, StoreError, git};
use crate::base::git::FETCH;

impl Store {
    /// The remotes that hold what this clone left out.
    pub(super) fn promisors(&self) -> &[String] {
        self.promisors.get_or_init(|| {
            let Ok(config) = self.repo.config() else { return Vec::new() };
            let promises = |name: &String| {
                config.get_bool(&format!("remote.{name}.promisor")).is_ok_and(|it| it)
                    || config.get_string("extensions.partialClone").is_ok_and(|it| it == *name)
            };
            self.remote_names().into_iter().filter(promises).collect()
        })
    }

    /// The tree of the ref `name`, with every file.
    pub(super) fn whole_tree(&self, name: &str) -> Result<Option<Tree<'_>>, StoreError> {
        let Some(tip) = git::tip(&self.repo, name)? else { return Ok(None) };
        self.fill([&tip], Some(""))?;
        Ok(Some(tip.tree()?))
    }

    /// Makes sure of the trees of `commits`, and of their files whose paths start with `files`.
    pub fn fill<'c>(
        &self,
        commits: impl IntoIterator<Item = &'c Commit<'c>>,
        files: Option<&str>,
    ) -> Result<(), StoreError> {
        self.fill_trees(commits.into_iter().map(Commit::tree_id).collect(), files)
    }

    pub(super) fn fill_trees(
        &self,
        roots: Vec<Oid>,
        files: Option<&str>,
    ) -> Result<(), StoreError> {
        if self.promisors().is_empty() {
            return Ok(());
        }
        let odb = self.repo.odb()?;
        // Each tree with its path. One round takes one level of them.
        let mut level: Vec<(Oid, String)> =
            roots.into_iter().map(|root| (root, String::new())).collect();
        let (mut blobs, mut walked) = (Vec::new(), self.filled.borrow().clone());
        let fetch = |ids: &mut dyn Iterator<Item = Oid>| {
            odb.refresh()?;
            self.fetch_objects(ids.filter(|id| !odb.exists_ext(*id, OdbLookupFlags::NO_REFRESH)))
        };
        let is_wanted = |path: &str| files.is_some_and(|start| path.starts_with(start));
        while !level.is_empty() {
            // Only a tree with all its files is the same work wherever it stands.
            level.retain(|(id, path)| !is_wanted(path) || walked.insert(*id));
            level.sort();
            level.dedup();
            fetch(&mut level.iter().map(|(id, _)| *id))?;
            for (id, folder) in std::mem::take(&mut level) {
                for entry in &self.repo.find_tree(id)? {
                    let path = format!("{folder}{}", String::from_utf8_lossy(entry.name_bytes()));
                    match entry.kind() {
                        Some(ObjectType::Tree) => level.push((entry.id(), path + "/")),
                        Some(ObjectType::Blob) if is_wanted(&path) => blobs.push(entry.id()),
                        _ => {}
                    }
                }
            }
        }
        fetch(&mut blobs.into_iter())?;
        self.filled.replace(walked);
        Ok(())
    }

    /// Makes sure of all that merging the two reads.
    pub fn fill_merge(&self, ours: &Commit<'_>, theirs: &Commit<'_>) -> Result<(), StoreError> {
        if self.promisors().is_empty() {
            return Ok(());
        }
        let forks = self.repo.merge_bases(ours.id(), theirs.id()).map(|ids| ids.to_vec());
        let forks = forks.unwrap_or_default().into_iter().map(|id| self.repo.find_commit(id));
        let forks = forks.collect::<Result<Vec<_>, _>>()?;
        self.fill(forks.iter().chain([ours, theirs]), Some(""))
    }

    /// Asks as git itself does, but for all at once.
    fn fetch_objects(&self, ids: impl Iterator<Item = Oid>) -> Result<(), StoreError> {
        let lines: String = ids.map(|id| format!("{id}\n")).collect();
        let mut failure = Ok(());
        for name in self.promisors().iter().filter(|_| !lines.is_empty()) {
            let git = self.git(&FETCH).args(["--filter=blob:none", "--stdin", "--", name]);
            let git = git.setting("fetch.negotiationAlgorithm", "noop");
            let output = git.input(lines.as_bytes()).reach()?;
            if output.status.success() {
                return Ok(());
            }
            let remote = Remote { store: self, name: name.clone() };
            failure = Err(remote.failure("fill this partial clone from", &output));
        }
        failure
    }
}
