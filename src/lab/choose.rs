//! The tasks that a command's `--tasks` names among an experiment's.

use std::collections::BTreeSet;
use std::path::Path;

use super::Surroundings;
use super::loader::Loader;
use crate::base::decode::{At, Doc};
use crate::base::diagnostic::Diagnostic;

/// The places among `tasks` that `items` name. Only a suite is read from the lab at `root`.
pub fn tasks_among(
    (root, around): (&Path, &Surroundings),
    items: &[String],
    tasks: &[(String, String)],
) -> Result<Vec<usize>, Diagnostic> {
    let (mut loader, mut places) = (Loader::new(root, around), BTreeSet::new());
    for item in items {
        let doc = Doc { path: "--tasks".into(), text: item.clone() };
        let text = At { value: item.clone(), span: 0..item.len() };
        places.extend(loader.among(&doc, &text, tasks).into_iter().flatten());
    }
    loader.faults.into_iter().find(Diagnostic::is_error).map_or(Ok(Vec::from_iter(places)), Err)
}
