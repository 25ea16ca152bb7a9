//! Turns a benchmark collection, or results from Downward Lab, into catalog entries. It never
//! changes a file that is in the lab.

mod attributes;
mod names;
mod place;
mod python;
mod results;
mod scan;
mod suites;
mod walk;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

pub use attributes::Choices;
pub use results::{ImportedResults, ResultsRequest, import_results, properties_file};

use crate::base::diagnostic::Diagnostic;

#[derive(Debug, Default)]
pub struct Imported {
    pub domains: Vec<Placed>,
    /// How many suites were added.
    pub suites: usize,
    /// The files that were left out, and why.
    pub skipped: Vec<Diagnostic>,
    pub skipped_suites: Vec<Diagnostic>,
}

#[derive(Debug)]
pub struct Placed {
    pub name: String,
    /// Tasks that were copied.
    pub added: usize,
    /// Tasks that the lab had already.
    pub present: usize,
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum ImportError {
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
    #[error("{} holds no .pddl files", .0.display())]
    #[diagnostic(help("name the folder of a domain, or of a collection"))]
    NoPddl(PathBuf),
}

impl crate::base::diagnostic::Cause for ImportError {}

fn io(path: &Path) -> impl FnOnce(std::io::Error) -> ImportError {
    move |source| ImportError::Io { path: path.to_owned(), source }
}

fn skip(file: &Path, why: &str) -> Diagnostic {
    Diagnostic::in_file(file.display().to_string(), format!("skipped: {why}")).warning()
}

/// Imports the folder `from` into the lab at `root`.
pub fn import(
    root: &Path,
    from: &Path,
    prefix: &str,
    source: Option<String>,
) -> Result<Imported, ImportError> {
    let mut imported = Imported::default();
    let groups = scan::scan(from, root, &mut imported.skipped)?;
    let mut folders = HashMap::new();
    for group in &groups {
        let origin = source.clone().unwrap_or_else(|| origin(&group.folder));
        let Some(placed) = place::place(root, group, prefix, &origin, &mut imported.skipped)?
        else {
            continue;
        };
        let name = group.folder.strip_prefix(from).unwrap_or(&group.folder).display().to_string();
        folders.insert(name, place::folder(root, group, &placed));
        imported.domains.push(placed);
    }
    imported.suites =
        suites::import_suites((root, from), &folders, prefix, &mut imported.skipped_suites)?;
    imported.skipped_suites.sort();
    imported.skipped.sort();
    imported.skipped.dedup();
    Ok(imported)
}

/// Where `folder` came from, in words that give away neither this computer's paths nor a password.
fn origin(folder: &Path) -> String {
    let folder = folder.canonicalize().unwrap_or_default();
    let in_git = || {
        let repo = git2::Repository::discover(&folder).ok()?;
        let (path, commit) =
            (folder.strip_prefix(repo.workdir()?).ok()?, repo.head().ok()?.peel_to_commit().ok()?);
        if path != Path::new("") {
            commit.tree().ok()?.get_path(path).ok()?;
        }
        let remote = repo.find_remote("origin").ok()?;
        let address = remote.url().ok()?.rsplit("://").next()?.rsplit('@').next()?;
        (!address.starts_with(['/', '.']))
            .then(|| format!("{address} at {}, {}/", commit.id(), path.display()))
    };
    in_git().unwrap_or_else(|| {
        let last: Vec<_> = folder.iter().skip(1).map(|part| part.to_string_lossy()).collect();
        last[last.len().saturating_sub(2)..].join("/")
    })
}
