//! What can go wrong in the store, and what to do about it.

use std::io;
use std::path::{Path, PathBuf};

use git2::ErrorClass;

use super::{FORMAT, git};
use crate::base::git::GitError;
use crate::share::KeyError;

const COPY_LOGS: &str = "in a fork, run `git remote add upstream <the lab>`. A copy of a lab needs its logs too: run \
    `git fetch <old remote> 'refs/planalyze/logs/*:refs/planalyze/logs/*'`, then \
    `git push <new remote> 'refs/planalyze/logs/*'`";

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum StoreError {
    #[error("the lab is not in a git repository, where its results would be kept")]
    #[diagnostic(help("run `git init` in {}", _0.display()))]
    NoRepository(PathBuf),
    #[error("git: {}", .0.message())]
    Git(git2::Error),
    #[error("the repository is damaged: {}", .0.message())]
    #[diagnostic(help("run `planalyze repair`"))]
    Unreadable(git2::Error),
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("the stored file {path} is damaged: {cause}")]
    #[diagnostic(help("run `planalyze repair`"))]
    Damaged { path: String, cause: String },
    #[error("the stored file {path} has format {format}, and this release reads up to {FORMAT}")]
    #[diagnostic(help("upgrade Planalyze"))]
    Newer { path: String, format: u32 },
    #[error("{path} is neither here nor on the remote")]
    #[diagnostic(help("{COPY_LOGS}"))]
    Missing { path: String },
    #[error("{remote} lacks {refs} of the refs with the logs and tasks of its results")]
    #[diagnostic(help("{COPY_LOGS}"))]
    LostLogs { remote: String, refs: usize },
    #[error("{remote} has a push URL that leads to other results than its fetch URL")]
    #[diagnostic(help(
        "give both the same repository with `git remote set-url`, then run `planalyze repair --restore`"
    ))]
    TwoAddresses { remote: String },
    #[error("this sparse checkout has edits and lacks {path}, so experiments could lack tasks")]
    #[diagnostic(help("git sparse-checkout add {prefix}catalog {prefix}experiments"))]
    Sparse { path: String, prefix: String },
    #[error("the results branch on {remote} has lost results that this clone has seen")]
    #[diagnostic(help(
        "run `planalyze repair --restore`; if that was meant, `planalyze repair --forget`"
    ))]
    Shrunk { remote: String },
    #[error("it is not clear which remote is the lab's: {}", .0.join(" or "))]
    #[diagnostic(help(
        "name it with `git config {} NAME`; if one is only out of date, `git fetch --all` will do",
        git::SETTING
    ))]
    WhichRemote(Vec<String>),
    #[error("this needs the `git` program, 2.31 or later")]
    #[diagnostic(help("install it, and put it on the PATH"))]
    NoGit,
    #[error("`git {command}` failed:{cause}")]
    Program { command: String, cause: String },
    #[error("{remote} refused the push:{cause}")]
    Refused { remote: String, cause: String },
    #[error("the repository has no remote to publish to")]
    #[diagnostic(help("git remote add origin <url>"))]
    NoRemote,
    #[error("cannot {action} {remote}:{cause}")]
    Remote { action: &'static str, remote: String, cause: String },
    #[error("only a clean checkout of the remote's default branch can be published: {cause}")]
    #[diagnostic(help("{fix}"))]
    NotApproved { cause: String, fix: String },
    #[error(transparent)]
    #[diagnostic(transparent)]
    Input(#[from] crate::base::input::InputError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Lab(#[from] crate::lab::LabError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Key(#[from] KeyError),
}

impl crate::base::diagnostic::Cause for StoreError {}

impl From<GitError> for StoreError {
    fn from(error: GitError) -> StoreError {
        match error {
            GitError::Missing => StoreError::NoGit,
            GitError::Io(source) => StoreError::Io { path: "git".into(), source },
            GitError::Failed { command, cause } => StoreError::Program { command, cause },
        }
    }
}

impl StoreError {
    pub(super) fn io(path: &Path) -> impl FnOnce(io::Error) -> StoreError {
        move |source| StoreError::Io { path: path.to_owned(), source }
    }

    pub(super) fn damaged<E: ToString>(path: &str) -> impl FnOnce(E) -> StoreError {
        move |cause| StoreError::Damaged { path: path.to_owned(), cause: cause.to_string() }
    }
}

impl From<git2::Error> for StoreError {
    fn from(error: git2::Error) -> StoreError {
        match error.class() {
            ErrorClass::Odb | ErrorClass::Object | ErrorClass::Zlib => {
                StoreError::Unreadable(error)
            }
            _ if error.message().contains("corrupt") => StoreError::Unreadable(error),
            _ => StoreError::Git(error),
        }
    }
}
