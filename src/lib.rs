//! Benchmarks automated planners out of a git repository.
//!
//! Data flows one way, and imports point against it; `docs/architecture.md` has the map.

pub mod analysis;
pub mod base;
#[cfg(target_os = "linux")]
pub mod ci;
pub mod cli;
#[cfg(target_os = "linux")]
pub mod compare;
#[cfg(target_os = "linux")]
pub mod execute;
pub mod export;
pub mod github;
pub mod import;
pub mod judge;
pub mod lab;
pub mod notify;
pub mod pending;
pub mod results;
pub mod review;
pub mod run;
#[cfg(target_os = "linux")]
pub mod runner;
pub mod scaffold;
pub mod share;
pub mod site;
pub mod source;
pub mod store;
pub mod task;

/// An environment variable. An empty one is unset, as a workflow's missing secret is.
fn env(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
