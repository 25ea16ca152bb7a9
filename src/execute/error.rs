//! What can go wrong on our side.

use std::io;
use std::path::PathBuf;
use std::process::ExitStatus;

use super::spool::SpoolError;
use crate::base::diagnostic::Cause;
use crate::base::input::InputError;
use crate::source::SourceError;

/// Why runs stay pending. None of these is a planner's result.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum ExecuteError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Input(#[from] InputError),
    #[error("{0}")]
    Supervisor(String),
    #[error("lost the supervisor before the run ended: {0}")]
    Lost(String),
    #[error("a run was disturbed each time; the last time, {0}")]
    #[diagnostic(help("run again when all is quiet"))]
    Disturbed(String),
    #[error("cannot start the supervisor: {0}")]
    Spawn(std::io::Error),
    #[error("{0}: its program is not on this computer")]
    #[diagnostic(help("install it, or correct `command` or `files`"))]
    NoProgram(String),
    #[error(
        "{0}: ptrace is forbidden here, so nothing shows which files it uses, or when they change"
    )]
    #[diagnostic(help("list them in its `files`"))]
    Untraced(String),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Docker(#[from] DockerError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Apptainer(#[from] ApptainerError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Spool(#[from] SpoolError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Build(#[from] BuildError),
}

impl Cause for ExecuteError {}

/// Why a planner is not built from its source.
#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum BuildError {
    #[error("{0}")]
    Lacking(String),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Source(#[from] SourceError),
    #[error("{label} failed to build: `{command}` ended with {status}{log}")]
    #[diagnostic(help("the whole log is {}", path.display()))]
    Failed { label: String, command: String, status: ExitStatus, log: String, path: PathBuf },
    #[error("{label} failed to build: cannot start `{command}`: {cause}")]
    #[diagnostic(help("install it, or correct `build`; a script of the source starts with ./"))]
    NotStarted { label: String, command: String, cause: io::Error },
    #[error("the build has not read {} again", .0.display())]
    PassedOver(PathBuf),
    #[error("the build has not made {} again", .0.display())]
    NotLinked(PathBuf),
    #[error("neither the source of {label} nor its folder in the lab has a file `{path}`")]
    #[diagnostic(help(
        "correct `dockerfile` or `apptainer`, or name a revision that has the file"
    ))]
    NoRecipe { label: String, path: String },
    #[error("the Apptainer recipe of {label} has `{line}`, and {message}")]
    #[diagnostic(help("{fix}"))]
    Overreach { label: String, line: String, message: &'static str, fix: &'static str },
    #[error("the build of {label} has no program `{name}`")]
    #[diagnostic(help("correct `command` or `build`; the build is in {}", dir.display()))]
    NoProgram { label: String, name: String, dir: PathBuf },
    #[error("{label} reaches into another build, at {path}")]
    #[diagnostic(help("run again: from now on, each of its builds starts afresh"))]
    Entangled { label: String, path: String },
    #[error("the build of {label} is not on this computer, at {}", dir.display())]
    #[diagnostic(help("set the machine's `spool` to a folder that all nodes see"))]
    Unseen { label: String, dir: PathBuf },
}

impl Cause for BuildError {}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum DockerError {
    #[error("no Docker daemon answers at {host} ({cause})")]
    #[diagnostic(help("{fix}"))]
    Unreachable { host: String, cause: String, fix: &'static str },
    #[error("the Docker daemon has stopped answering")]
    #[diagnostic(help("start it and run again"))]
    Gone,
    #[error("Docker cannot {what} here")]
    #[diagnostic(help("{fix}"))]
    Unfit { what: String, fix: &'static str },
    #[error("Docker cannot {doing}: {cause}")]
    Failed { doing: String, cause: String },
    #[error("the image of {label} failed to build: {cause}{log}")]
    Build { label: String, cause: String, log: String },
    #[error(
        "the earlier runs of {label} used the image {digest}, and {cause}. A version never mixes two images"
    )]
    #[diagnostic(help(
        "bring that one here (`docker save` and `docker load`, or the lab's `registry`), or start afresh by changing the version's `image` or `build_args`"
    ))]
    ImageLost { label: String, digest: String, cause: String },
}

impl Cause for DockerError {}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum ApptainerError {
    #[error("`apptainer` is not on the PATH")]
    #[diagnostic(help("install it, or load its module"))]
    Missing,
    #[error("Apptainer cannot run a supervisor that is not static")]
    #[diagnostic(help("install glibc-static and build again"))]
    NotStatic,
    #[error("Apptainer cannot {doing}:{log}")]
    Failed { doing: String, log: String },
    #[error("cannot start Apptainer, or write its files under TMPDIR: {0}")]
    Io(#[from] io::Error),
    #[error(
        "{label} is built from a Dockerfile, no registry is known to have its image, and {cause}"
    )]
    #[diagnostic(help(
        "set the lab's `registry` and publish any experiment that uses {label} from a computer with Docker; or give the version an `image`, a `sif` or an `apptainer` recipe"
    ))]
    NeedsDocker { label: String, cause: String },
    #[error(
        "the earlier runs of {label} used the image {digest}, and {cause}. A version never mixes two images"
    )]
    #[diagnostic(help("copy {} from the spool in which it was made, or start afresh by changing the version's `image`, `sif` or `build_args`", path.display()))]
    ImageLost { label: String, digest: String, cause: String, path: PathBuf },
}

impl Cause for ApptainerError {}
