//! Gets an image ahead of its runs, or asks whether it was rebuilt.

use super::docker::Daemon;
use super::error::ExecuteError;
use super::{local, rebuilt};
use crate::base::cache::Cache;
use crate::base::diagnostic::Diagnostic;
use crate::lab::Program;
use crate::run::job::Image;

/// Builds or pulls the image of `program`, and keeps it in `registry`.
pub fn obtain(
    program: &Program,
    recorded: Option<&Image>,
    registry: Option<&str>,
) -> Result<Image, ExecuteError> {
    local::block_on(async {
        let daemon = Daemon::connect().await?;
        let note = |note: Diagnostic| note.emit();
        Ok(daemon.image(program, recorded, registry, true, &note).await?.record)
    })
}

/// [`rebuilt::successor`], for those who read results.
pub fn look(program: &Program, record: &Image, cache: &Cache) -> Option<String> {
    local::block_on(rebuilt::successor(program, record, cache))
}
