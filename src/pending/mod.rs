//! The one decision about what is pending, why anything is not, and what is sealed.
//!
//! The runner, the workflow's plan and the cost of a change each give [`Pending::decide`] a
//! [`Request`] and the [`Conditions`] that they know of, and word its answer for their readers.
//! It asks no clock, environment or remote, and stores nothing.

mod decision;
mod obstacle;
mod overlap;
mod request;
mod run;

pub use decision::{Decision, Pending, Storage, to_disclose};
pub use obstacle::Obstacle;
pub use request::{Conditions, Request};
pub use run::PendingRun;
