//! Benchmarks automated planners out of a git repository.
//!
//! Data flows one way, and imports point against it:
//! `lab -> schedule -> execute -> store -> judge -> analysis -> export, site -> github, mail`.

pub mod analysis;
pub mod cache;
pub mod change;
pub mod cli;
pub mod execute;
pub mod export;
pub mod fault;
pub mod github;
pub mod id;
pub mod import;
pub mod judge;
pub mod lab;
pub mod mail;
pub mod message;
pub mod notify;
pub mod runner;
pub mod scaffold;
pub mod schedule;
pub mod share;
pub mod site;
pub mod store;
pub mod text;
pub mod workflow;

/// An environment variable. An empty one is unset, as a workflow's missing secret is.
fn env(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}
