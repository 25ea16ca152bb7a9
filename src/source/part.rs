//! The files that one repository gives to a tree: the source's own, or a submodule's.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::SourceError;
use super::repo::Repo;
use crate::base::cache::Cache;
use crate::base::git::fields;
use crate::base::id::{Id, IdBuilder};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    Plain = 0,
    Executable = 1,
    Link = 2,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub mode: Mode,
    /// The hash of its content.
    pub content: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    /// Where its files lie in the tree.
    pub way: PathBuf,
    pub repo: Repo,
    /// The hash of a commit, or of one of git's trees.
    pub object: String,
    /// The only folder of that which counts, from its top.
    pub within: PathBuf,
    /// What does not count, from its top: a lab that lies in its planner's repository.
    pub without: Vec<PathBuf>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Submodule {
    /// From the top of the repository around it.
    pub path: PathBuf,
    pub name: String,
    pub url: String,
    pub commit: String,
}

/// All that the loader needs of a part, which never changes.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    /// Absent if it has no files.
    pub digest: Option<Id>,
    pub submodules: Vec<Submodule>,
}

#[derive(Default)]
pub struct Listing {
    /// By path from `within`.
    pub files: Vec<(OsString, File)>,
    /// The commits of other repositories, by path from the top.
    links: BTreeMap<PathBuf, String>,
    /// The blob of `.gitmodules`.
    declarations: Option<String>,
}

impl Part {
    /// All of `object`, at `way`.
    pub fn whole(way: PathBuf, repo: Repo, object: String) -> Part {
        Part { way, repo, object, within: PathBuf::new(), without: Vec::new() }
    }

    /// The path from `within` of what lies at `path` from the top, if that counts.
    pub fn inner<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let is_left_out = self.without.iter().any(|it| path.starts_with(it));
        path.strip_prefix(&self.within).ok().filter(|it| !is_left_out && *it != Path::new(""))
    }

    pub fn list(&self) -> Result<Listing, SourceError> {
        let printed =
            self.repo.git(&["ls-tree", "-r", "-z", "--full-tree", &self.object]).read()?;
        let mut listing = Listing::default();
        for line in fields(&printed) {
            let (facts, path) = line.split_at(memchr::memchr(b'\t', line).map_or(0, |at| at + 1));
            let (facts, path) =
                (String::from_utf8_lossy(facts), Path::new(OsStr::from_bytes(path)));
            let [mode, _, hash] = Vec::from_iter(facts.split_whitespace())[..] else { continue };
            if path == Path::new(".gitmodules") {
                listing.declarations = Some(hash.to_owned());
            }
            let Some(inner) = self.inner(path) else { continue };
            let mode = match mode {
                "160000" => {
                    listing.links.insert(path.to_owned(), hash.to_owned());
                    continue;
                }
                "120000" => Mode::Link,
                "100755" => Mode::Executable,
                _ => Mode::Plain,
            };
            listing.files.push((inner.into(), File { mode, content: hash.to_owned() }));
        }
        Ok(listing)
    }

    /// A link that `.gitmodules` does not declare is left out, as it is from a clone.
    fn submodules(&self, listing: &Listing) -> Result<Vec<Submodule>, SourceError> {
        let Some(blob) = listing.declarations.as_ref().filter(|_| !listing.links.is_empty()) else {
            return Ok(Vec::new());
        };
        let ask = ["config", "--no-includes", "-z", "--list", "--blob", blob];
        let printed = String::from_utf8_lossy(&self.repo.git(&ask).read()?).into_owned();
        let keys = BTreeMap::from_iter(printed.split('\0').filter_map(|it| it.split_once('\n')));
        let declared = keys.iter().filter_map(|(key, path)| {
            let name = key.strip_prefix("submodule.")?.strip_suffix(".path")?;
            let url = keys.get(&*format!("submodule.{name}.url")).copied().unwrap_or_default();
            let (path, commit) = listing.links.get_key_value(Path::new(path))?;
            let (name, url) = (name.to_owned(), url.to_owned());
            Some((path, Submodule { path: path.clone(), name, url, commit: commit.clone() }))
        });
        Ok(BTreeMap::from_iter(declared).into_values().collect())
    }

    pub fn summary(&self, cache: &Cache) -> Result<Summary, SourceError> {
        let places = [&self.within].into_iter().chain(&self.without);
        let key = IdBuilder::new("part").text(&self.object);
        let key = key.texts(places.map(|path| path.to_string_lossy())).finish();
        if let Some(known) = cache.load(key) {
            return Ok(known);
        }
        let listing = self.list()?;
        let add = |id: IdBuilder, (path, file): &(OsString, File)| {
            id.id(Id::of(path.as_bytes())).number(file.mode as u64).text(&file.content)
        };
        let digest = listing.files.iter().fold(IdBuilder::new("part"), add).finish();
        let digest = (!listing.files.is_empty()).then_some(digest);
        let summary = Summary { digest, submodules: self.submodules(&listing)? };
        cache.save(key, &summary);
        Ok(summary)
    }
}
