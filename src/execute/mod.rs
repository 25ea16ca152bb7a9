//! Runs planners: runtimes start the supervisor somewhere, and `local` shares out the cores.
//!
//! An engine sends jobs to `local::run`. That sends requests to supervisors, and sends their reports
//! back as events.
//!
//! Every call that only Linux has is made here, or in the supervisor.

pub mod apptainer;
pub mod build;
mod conversation;
pub mod docker;
mod error;
mod exchange;
pub mod host;
pub mod images;
pub mod local;
mod owner;
mod rebuilt;
pub mod slurm;
pub mod spool;
mod used;

pub use error::ExecuteError;
pub use planalyze_supervisor::{Machine, Ready};

use crate::lab::GRACE;

const _: () = assert!(GRACE.as_nanos() == planalyze_supervisor::GRACE.as_nanos());
