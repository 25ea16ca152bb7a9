//! What knows nothing of planners: ids, safe text, diagnostics, the cache, HTTP, `git`, and reading files.

pub mod cache;
pub mod decode;
pub mod diagnostic;
pub mod files;
pub mod git;
pub mod glob;
pub mod id;
pub mod input;
pub mod tex;
pub mod text;
pub(crate) mod web;

/// The environment variable that holds the lab's key.
pub const KEY_VARIABLE: &str = "PLANALYZE_KEY";
