//! Finds the tree that a revision of a source stands for, fetching as little as it can.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::address::is_path;
use super::part::{Part, Submodule};
use super::repo::Repo;
use super::{CHECKOUT, Revision, SourceError, Sources, Tree, commit_key, edits, is_full_commit};
use crate::base::cache::Cache;
use crate::base::diagnostic::Diagnostic;
use crate::base::git::submodule_address;
use crate::base::id::{Id, IdBuilder};

/// How deep submodules may lie in each other, and how many there may be.
const MAX_DEPTH: usize = 8;
const MAX_PARTS: usize = 1_000;
/// What belongs to a lab that shares its folder with its planner.
const OF_LAB: [&str; 3] = ["planalyze.toml", "catalog", "experiments"];

/// Gives the tree that the lab's results remember under a [`Tree::key`].
pub type Recorded = Rc<dyn Fn(Id) -> Option<Id>>;

/// Serves one load of a lab, in which a revision stands for one tree.
pub struct Resolver {
    sources: Sources,
    cache: Cache,
    recorded: Option<Recorded>,
    /// By address, revision and whether it could be fetched.
    known: HashMap<(String, String, bool), Tree>,
    /// The addresses that failed, each with git's words.
    unreachable: HashMap<String, String>,
}

/// One tree's parts, as they are found.
#[derive(Default)]
struct Gathering {
    fetches: bool,
    with_edits: bool,
    parts: Vec<Part>,
    digests: Vec<(PathBuf, Id)>,
}

impl Resolver {
    pub fn new(sources: Sources, cache: Cache, recorded: Option<Recorded>) -> Resolver {
        Resolver { sources, cache, recorded, known: HashMap::new(), unreachable: HashMap::new() }
    }

    /// Unless it `is_needed`, nothing is fetched for it.
    pub fn tree(&mut self, address: &str, rev: &str, is_needed: bool) -> Result<Tree, SourceError> {
        let fetches = is_needed && self.sources.access.fetches;
        let key = (address.to_owned(), rev.to_owned(), fetches && !is_path(address));
        if let Some(known) = self.known.get(&key) {
            return Ok(known.clone());
        }
        let tree = match is_full_commit(rev) {
            // A commit never changes, so whatever is known of it will do.
            true => {
                self.find(address, rev, false).or_else(|error| match self.recall(address, rev) {
                    Some(tree) if !matches!(error, SourceError::Embedded(_)) => Ok(tree),
                    _ if fetches => self.find(address, rev, true),
                    _ => Err(error),
                })
            }
            false => self.find(address, rev, fetches),
        }?;
        Ok(self.known.entry(key).or_insert(tree).clone())
    }

    fn recall(&self, address: &str, commit: &str) -> Option<Tree> {
        let id = self.recorded.as_ref()?(commit_key(address, commit))?;
        let revision = Revision { commit: commit.to_lowercase(), edited: false };
        let (address, sources) = (address.to_owned(), self.sources.clone());
        Some(Tree { id, revision, address, parts: Vec::new(), sources })
    }

    /// The source's own part, with no object yet.
    fn open(&self, address: &str) -> Result<Part, SourceError> {
        let part = |repo| Part::whole(PathBuf::new(), repo, String::new());
        if !is_path(address) {
            return Repo::mirror(&self.sources, address).map(part);
        }
        let lab = &self.sources.lab;
        let at_home = Path::new(address).strip_prefix("~").ok().zip(std::env::home_dir());
        let path = at_home.map_or_else(|| lab.join(address), |(rest, home)| home.join(rest));
        let (repo, within) = Repo::open(&self.sources, &path, address)?;
        let within = PathBuf::from(within);
        let without = match repo.checkout.as_ref().and_then(|top| lab.strip_prefix(top).ok()) {
            Some(way) if way == within => OF_LAB.map(|name| way.join(name)).into(),
            Some(way) if way.starts_with(&within) => vec![way.to_owned()],
            _ => Vec::new(),
        };
        Ok(Part { within, without, ..part(repo) })
    }

    fn fetch(&mut self, repo: &Repo, rev: &str, is_untrusted: bool) -> Result<(), SourceError> {
        let Some(address) = repo.remote.clone() else { return Ok(()) };
        if let Some(cause) = self.unreachable.get(&address).cloned() {
            return Err(SourceError::Unreachable { address, cause });
        }
        if !repo.objects.exists() {
            crate::note!("Fetching {address}.");
        }
        repo.fetch(rev, is_untrusted).inspect_err(|error| {
            if let SourceError::Unreachable { cause, .. } = error {
                self.unreachable.insert(address, cause.clone());
            }
        })
    }

    fn commit(
        &mut self,
        repo: &Repo,
        (address, rev): (&str, &str),
        fetches: bool,
    ) -> Result<String, SourceError> {
        let fetched = if fetches { self.fetch(repo, rev, false) } else { Ok(()) };
        match (repo.commit(rev), fetched) {
            (Some(commit), Ok(())) => Ok(commit),
            (Some(commit), Err(error)) => {
                let fallback = format!("`{rev}` is taken as it was when last fetched");
                Diagnostic::from(error).within(fallback).warning().emit();
                Ok(commit)
            }
            (None, Err(error)) => Err(error),
            (None, _) if repo.remote.is_some() && !fetches => {
                Err(SourceError::NotFetched(address.to_owned()))
            }
            (None, _) => Err(repo.no_revision(address, rev)),
        }
    }

    fn find(&mut self, address: &str, rev: &str, fetches: bool) -> Result<Tree, SourceError> {
        let (own, with_edits) = (self.open(address)?, rev == CHECKOUT);
        if with_edits && own.repo.checkout.is_none() {
            return Err(SourceError::NoCheckout(address.to_owned()));
        }
        let commit =
            self.commit(&own.repo, (address, if with_edits { "HEAD" } else { rev }), fetches)?;
        let own = Part { object: commit.clone(), ..own };
        let mut whole = |with_edits| {
            let mut found = Gathering { fetches, with_edits, ..Default::default() };
            self.gather(own.clone(), 0, &mut found)?;
            let add = |id: IdBuilder, (way, digest): &(PathBuf, Id)| {
                id.text(&way.to_string_lossy()).id(*digest)
            };
            match found.digests.is_empty() {
                true => Err(SourceError::Empty(address.to_owned())),
                false => Ok((
                    found.digests.iter().fold(IdBuilder::new("tree"), add).finish(),
                    found.parts,
                )),
            }
        };
        let (id, parts) = whole(with_edits)?;
        let edited = with_edits && !whole(false).is_ok_and(|(committed, _)| committed == id);
        let (address, sources) = (address.to_owned(), self.sources.clone());
        Ok(Tree { id, revision: Revision { commit, edited }, address, parts, sources })
    }

    /// Adds `part` and its submodules.
    fn gather(
        &mut self,
        part: Part,
        depth: usize,
        found: &mut Gathering,
    ) -> Result<(), SourceError> {
        let part = match part.repo.checkout.clone().filter(|_| found.with_edits) {
            Some(top) => edits::take(&self.sources, part, &top)?,
            None => part,
        };
        let summary = part.summary(&self.cache)?;
        found.digests.extend(summary.digest.map(|digest| (part.way.clone(), digest)));
        found.parts.push(part.clone());
        for module in summary.submodules {
            let way = part.way.join(part.inner(&module.path).unwrap_or(&module.path));
            let shown = way.display().to_string();
            if depth == MAX_DEPTH || found.parts.len() == MAX_PARTS {
                return Err(SourceError::BadPath(shown));
            }
            let repo = self
                .submodule(&part.repo, &module, found)
                .map_err(|cause| SourceError::Submodule { way: shown, cause: cause.into() })?;
            let lab =
                repo.checkout.as_ref().and_then(|top| self.sources.lab.strip_prefix(top).ok());
            let without = Vec::from_iter(lab.map(Path::to_owned));
            self.gather(
                Part { without, ..Part::whole(way, repo, module.commit) },
                depth + 1,
                found,
            )?;
        }
        Ok(())
    }

    /// A repository that has the commit of `module`: the user's own if that does, else a mirror.
    fn submodule(
        &mut self,
        outer: &Repo,
        module: &Submodule,
        found: &Gathering,
    ) -> Result<Repo, SourceError> {
        let has_commit = |repo: &Repo| repo.commit(&module.commit).is_some();
        let open = |path: PathBuf| Some(Repo::open(&self.sources, &path, &module.url).ok()?.0);
        let place = outer.checkout.as_ref().map(|top| top.join(&module.path));
        let checked_out = place.filter(|place| place.join(".git").exists()).and_then(open);
        // A name must not lead out of git's folder for submodules.
        let kept = outer.git_dir.join(format!("modules/{}", module.name));
        let kept = (!module.name.contains("..") && kept.join("HEAD").exists()).then(|| Repo {
            objects: kept.join("objects"),
            git_dir: kept,
            checkout: None,
            remote: None,
            edits: None,
        });
        if let Some(repo) = checked_out.into_iter().chain(kept).find(has_commit) {
            return Ok(repo);
        }
        let address = submodule_address(&outer.address(), &module.url);
        let mirror = Repo::mirror(&self.sources, &address)?;
        if !has_commit(&mirror) {
            if !found.fetches {
                return Err(SourceError::NotFetched(address));
            }
            // As with git, what comes from the network does not get to name a path here.
            let is_foreign = outer.remote.as_deref().is_some_and(super::is_on_network);
            self.fetch(&mirror, &module.commit, is_foreign)?;
        }
        match has_commit(&mirror) {
            true => Ok(mirror),
            false => Err(mirror.no_revision(&address, &module.commit)),
        }
    }
}
