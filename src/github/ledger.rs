//! Carries the approvals from one commit of the lab to the next. It asks GitHub nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use git2::{ObjectType, Repository, Tree, TreeEntry};
use serde::Deserialize;

use super::Result;
use crate::base::input::Form;
use crate::lab::{Kind, LAB_FILE, Role, entry_of};
use crate::store::{Approval, Origin, Store};

/// What names each entry's files, by entry.
pub type Contents = BTreeMap<String, String>;

/// Finds a lab's entries in git's trees.
pub struct Entries<'r> {
    pub store: &'r Store,
    pub repo: &'r Repository,
    /// From the repository to the lab.
    pub prefix: PathBuf,
    /// Files outside all entries that some experiment uses.
    pub outside: BTreeSet<String>,
}

fn content(entry: &TreeEntry<'_>) -> String {
    format!("{:o}:{}", entry.filemode(), entry.id())
}

impl<'r> Entries<'r> {
    /// What lies at `path`, or else the link or submodule on the way to it.
    fn reach(&self, tree: &Tree<'_>, path: &str) -> Option<TreeEntry<'static>> {
        let find = |path: &Path| tree.get_path(&self.prefix.join(path)).ok();
        let mut above = Path::new(path).ancestors().skip(1).filter_map(find);
        find(path.as_ref()).or_else(|| above.find(|entry| entry.kind() != Some(ObjectType::Tree)))
    }

    fn folder(&self, tree: &Tree<'_>, kind: Kind) -> Option<Tree<'r>> {
        self.repo.find_tree(self.reach(tree, kind.folder())?.id()).ok()
    }

    pub fn contents(&self, tree: &Tree<'_>) -> Contents {
        let mut contents = Contents::new();
        let mut whole: Vec<&str> = self.outside.iter().map(String::as_str).collect();
        for kind in Kind::ALL {
            let Some(folder) = self.folder(tree, kind) else {
                whole.push(kind.folder());
                continue;
            };
            for entry in &folder {
                let name = String::from_utf8_lossy(entry.name_bytes());
                let key = entry_of(&format!("{}/{name}", kind.folder()));
                // With the name, since `x.toml` is read and `x` is not.
                *contents.entry(key).or_default() += &format!("{name}:{}", content(&entry));
            }
        }
        for path in whole.into_iter().chain([LAB_FILE]) {
            contents.extend(self.reach(tree, path).map(|entry| (path.to_owned(), content(&entry))));
        }
        contents
    }

    fn is_admin(&self, tree: &Tree<'_>, login: &str) -> bool {
        #[derive(Deserialize)]
        struct WithRole {
            role: Role,
        }

        let role = || {
            let (folder, name) = (self.folder(tree, Kind::Person)?, format!("{login}.toml"));
            let file =
                folder.iter().find(|e| e.name_bytes().eq_ignore_ascii_case(name.as_bytes()))?;
            let blob = self.repo.find_blob(file.id()).ok()?;
            Some(toml::from_slice::<WithRole>(&Form::Text.apply(blob.content())).ok()?.role)
        };
        role() == Some(Role::Admin)
    }

    /// Lets what nothing holds take effect, as it stands in `tree`.
    pub fn settle(&self, approval: &mut Approval, tree: &Tree<'_>) {
        for (entry, standing) in &mut approval.entries {
            if standing.holds.is_empty() && standing.approved != standing.content {
                standing.approved = standing.content.clone();
                if let Some((Kind::Person, login)) = Kind::of_path(entry) {
                    match self.is_admin(tree, login) {
                        true => approval.admins.insert(login.to_owned()),
                        false => approval.admins.remove(login),
                    };
                }
            }
        }
        approval.entries.retain(|_, each| !(each.content.is_empty() && each.holds.is_empty()));
    }

    /// Whether a merge commit brings entries that merging its parents does not, and so no review saw.
    pub fn is_altered_merge(&self, commit: &git2::Commit<'_>) -> Result<bool> {
        let (Ok(ours), Ok(theirs)) = (commit.parent(0), commit.parent(1)) else { return Ok(false) };
        self.store.fill_merge(&ours, &theirs)?;
        let mut index = self.repo.merge_commits(&ours, &theirs, None)?;
        if index.has_conflicts() {
            return Ok(true);
        }
        let clean = self.repo.find_tree(index.write_tree_to(self.repo)?)?;
        Ok(self.contents(&clean) != self.contents(&commit.tree()?))
    }
}

/// The entries that `now` has otherwise than `approval`, with their new content.
pub fn differences(approval: &Approval, now: &Contents) -> Contents {
    let gone = approval.entries.keys().filter(|entry| !now.contains_key(*entry));
    let all = now.clone().into_iter().chain(gone.map(|entry| (entry.clone(), String::new())));
    let before = |entry: &String| approval.entries.get(entry).map_or("", |each| &each.content);
    all.filter(|(entry, content)| before(entry) != content).collect()
}

/// Enters one commit's `changed` entries. A later approval does not lift a hold, since that admin
/// saw only the later change; going back to what was approved does, as does an approved removal.
pub fn enter(approval: &mut Approval, changed: Contents, origin: Option<Origin>, is_held: bool) {
    for (entry, content) in changed {
        let standing = approval.entries.entry(entry).or_default();
        if content == standing.approved || (content.is_empty() && !is_held) {
            standing.holds.clear();
        } else if let Some(origin) = origin.as_ref().filter(|_| is_held) {
            standing.holds.retain(|hold| hold.handle() != origin.handle());
            standing.holds.push(origin.clone());
        }
        (standing.content, standing.origin) = (content, origin.clone());
    }
}
