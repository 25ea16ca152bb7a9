//! Benchmarks automated planners out of a git repository.
//!
//! Data flows one way, and imports point against it:
//! `lab -> schedule -> execute -> store -> judge -> analysis -> export, site -> github, mail`.

pub mod analysis;
pub mod cache;
pub mod cli;
pub mod execute;
pub mod export;
pub mod fault;
pub mod id;
pub mod import;
pub mod judge;
pub mod lab;
pub mod runner;
pub mod schedule;
pub mod share;
pub mod site;
pub mod store;
pub mod text;
