//! Why a source's files cannot be had.

use std::io;
use std::path::{Path, PathBuf};

use crate::base::git::GitError;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum SourceError {
    #[error("this computer has no git repository at `{address}`{cause}")]
    #[diagnostic(help("clone it there, or correct `source`; a path starts from the lab's root"))]
    NoRepository { address: String, cause: String },
    #[error("`{0}` is neither in the lab nor on the network, so a workflow does not read it")]
    #[diagnostic(help("push the repository, and give its https or ssh address"))]
    Outside(String),
    #[error("`{0}` is a repository made of the lab's own files, whose settings could run anything")]
    #[diagnostic(help("move it out of the lab, or make it a submodule"))]
    Embedded(String),
    #[error("`{0}` has not been fetched")]
    #[diagnostic(help("`planalyze check` and `planalyze run` fetch it"))]
    NotFetched(String),
    #[error("cannot fetch `{address}`:{cause}")]
    #[diagnostic(help("make `git ls-remote` work for that address"))]
    Unreachable { address: String, cause: String },
    #[error("`{address}` has no branch, tag or commit `{rev}`")]
    #[diagnostic(help("{suggestion}"))]
    NoRevision { address: String, rev: String, suggestion: String },
    #[error("`{0}` is not a checkout on this computer, so `.` names nothing")]
    #[diagnostic(help("name a branch, or set `source` to the path of your checkout"))]
    NoCheckout(String),
    #[error("`{0}` has no files at this revision")]
    #[diagnostic(help("commit them; for a submodule, run `git submodule update --init`"))]
    Empty(String),
    #[error("{} holds {amount} that git neither tracks nor ignores, such as `{example}`", checkout.display())]
    #[diagnostic(help(
        "add what the planner needs with `git add`, and list the rest in .gitignore"
    ))]
    Untracked { checkout: PathBuf, amount: String, example: String },
    #[error("in the submodule `{way}`: {cause}")]
    #[diagnostic(help(
        "see that `git submodule update --init --recursive` works for this revision"
    ))]
    Submodule { way: String, cause: Box<SourceError> },
    #[error("the source has a file that cannot be written: `{0}`")]
    BadPath(String),
    #[error("the source's repository lacks the content of `{path}`{cause}")]
    NoContent { path: String, cause: String },
    #[error("commit {0} has other files than the lab's results say")]
    OtherTree(String),
    #[error("the lab is in no git repository, so it has no place to keep a source")]
    #[diagnostic(help("run `git init` in it"))]
    LabOutsideGit,
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Input(#[from] crate::base::input::InputError),
}

impl crate::base::diagnostic::Cause for SourceError {}

impl SourceError {
    pub fn at(path: &Path) -> impl FnOnce(io::Error) -> SourceError {
        move |source| SourceError::Io { path: path.to_owned(), source }
    }
}
