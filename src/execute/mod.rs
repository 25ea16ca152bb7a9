//! Runs planners: runtimes start the supervisor somewhere, and engines share out the cores.

pub mod apptainer;
pub mod docker;
mod exchange;
pub mod host;
pub mod images;
mod job;
pub mod local;
mod owner;
mod prepare;
mod session;
pub mod slurm;
pub mod spool;

pub use job::*;
pub use prepare::command_line;

use crate::lab::InputError;

/// Why runs stay pending. None of these is a planner's result.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("{0}")]
    Supervisor(String),
    #[error("lost the supervisor before the run ended: {0}")]
    Lost(String),
    #[error("cannot start the supervisor: {0}")]
    Spawn(std::io::Error),
    #[error("{0}: its program is not on this computer; install it, or correct `command`")]
    NoProgram(String),
    #[error(transparent)]
    Docker(#[from] docker::Error),
    #[error(transparent)]
    Apptainer(#[from] apptainer::Error),
    #[error(transparent)]
    Spool(#[from] spool::SpoolError),
}
