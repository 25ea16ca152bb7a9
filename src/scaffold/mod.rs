//! Writes new labs and new entries. It never overwrites a file that people edit.

mod entry;
mod from_source;
mod lab;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub use entry::{comparison, domain, experiment, person, planner, refinement, suite};
pub use from_source::planner_from_source;
pub use lab::{Setup, TOOL_SOURCE, init, refresh_schemas, update};

use crate::lab::Kind;

/// Paths from the lab's root, with their content.
pub type Files = Vec<(String, Vec<u8>)>;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum ScaffoldError {
    #[error("{} exists, so nothing was written", .0.display())]
    #[diagnostic(help("choose another name or folder"))]
    Exists(PathBuf),
    #[error("`{1}` is not a valid {0} name")]
    #[diagnostic(help("use only letters, digits and - _ . +"))]
    Name(Kind, String),
    #[error("`{0}` is not a GitHub login")]
    #[diagnostic(help("use only letters, digits, - and _"))]
    Login(String),
    #[error("`{0}` is not an e-mail address")]
    #[diagnostic(help("write one like name@example.org"))]
    Email(String),
    #[error("`{0}` is not a source of Planalyze")]
    #[diagnostic(help("write 'git URL COMMIT' or 'binary URL SHA256'"))]
    Source(String),
    #[error("the lab has no {0} to make an experiment of")]
    #[diagnostic(help("planalyze new {0} NAME"))]
    Empty(Kind),
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("the address holds a password, which every reader of the lab would see")]
    #[diagnostic(help("leave it out, and give it to git's credential helper"))]
    Password,
    #[error(transparent)]
    #[diagnostic(transparent)]
    Repository(#[from] crate::source::SourceError),
    #[error("cannot read the experiment: {0}")]
    Toml(#[from] toml::de::Error),
    #[error("git: {}", .0.message())]
    Git(#[from] git2::Error),
}

impl crate::base::diagnostic::Cause for ScaffoldError {}

type Result<T = ()> = std::result::Result<T, ScaffoldError>;

fn io_error(path: &Path) -> impl FnOnce(io::Error) -> ScaffoldError {
    move |source| ScaffoldError::Io { path: path.to_owned(), source }
}

/// `template` with each `{{ key }}` replaced by its value, written as TOML.
fn fill(template: &str, values: &[(&str, toml::Value)]) -> Vec<u8> {
    let value = |key: &str| Some(values.iter().find(|(name, _)| *name == key)?.1.to_string());
    let mut parts = template.split("{{ ");
    let first = parts.next().unwrap_or_default().to_owned();
    let rest = parts.filter_map(|part| part.split_once(" }}"));
    rest.fold(first, |text, (key, after)| text + &value(key).unwrap_or_default() + after).into()
}

/// Replaces generated files.
fn replace(root: &Path, files: &Files) -> Result {
    files.iter().for_each(|(path, _)| _ = std::fs::remove_file(root.join(path)));
    create(root, files)
}

/// Writes all of `files`, or none if one is there already.
pub fn create(root: &Path, files: &Files) -> Result {
    let paths = || files.iter().map(|(path, content)| (root.join(path), content));
    if let Some((path, _)) = paths().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(ScaffoldError::Exists(path));
    }
    paths().try_for_each(|(path, content)| {
        let folder = std::fs::create_dir_all(path.parent().unwrap_or(root));
        let file = folder.and_then(|()| std::fs::File::create_new(&path));
        file.and_then(|mut file| file.write_all(content)).map_err(io_error(&path))
    })
}
