//! Writes the sealed runs of public experiments again in the clear.

use std::collections::HashSet;

use super::progress::{Observer, RunError};
use super::recorder::Recorder;
use crate::base::diagnostic::Diagnostic;
use crate::lab::{Experiment, Lab};
use crate::pending::{Conditions, to_disclose};
use crate::results::Reader;
use crate::run::schedule::Layout;
use crate::store::{Source, Store, StoreError};

/// A frozen experiment shows a state that may have planners or tasks which its file has dropped.
fn lists_all_of(experiment: &Experiment, layout: &Layout) -> bool {
    let tasks: HashSet<_> =
        experiment.tasks.iter().map(|task| (&task.domain, &task.problem)).collect();
    layout
        .planners
        .iter()
        .all(|column| experiment.planners.iter().any(|each| each.name == column.name))
        && layout.tasks.iter().all(|row| tasks.contains(&(&row.domain, &row.problem)))
}

/// Says whether all could be opened.
pub fn open_to_public(
    lab: &Lab,
    store: &Store,
    conditions: &Conditions,
    recorder: &mut Recorder<'_>,
    observer: &mut dyn Observer,
) -> Result<bool, RunError> {
    let mut is_done = true;
    for experiment in to_disclose(&Reader::new(lab, store)?, conditions) {
        // Each opening changes what the store holds.
        let table = Reader::new(lab, store)?.table(experiment, Source::Published)?;
        if !table.is_sealed() {
            continue;
        }
        let why = match lists_all_of(experiment, &table.layout).then(|| recorder.unseal(&table)) {
            None => Diagnostic::new(
                "its frozen state has planners or tasks that its file no longer lists",
            )
            .fix("list them again, or remove `frozen`"),
            Some(Err(StoreError::Key(error))) => error.into(),
            Some(done) => {
                done?;
                continue;
            }
        };
        observer.note(
            why.within(format!("{} is public, but some of its runs stay sealed", experiment.name)),
        );
        is_done = false;
    }
    Ok(is_done)
}
