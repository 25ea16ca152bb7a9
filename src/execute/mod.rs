//! Runs planners: runtimes start the supervisor somewhere, and engines share out the cores.

mod job;
pub mod local;

pub use job::*;
