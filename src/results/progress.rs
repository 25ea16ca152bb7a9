//! How far an experiment is. It is derived from the lab and the store, and never stored.

use std::collections::BTreeSet;
use std::fmt;

use jiff::Timestamp;
use serde::Serialize;

use super::reader::{Reader, Selection};
use crate::judge::JudgeError;
use crate::lab::{Experiment, Kind};
use crate::store::{Slot, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    /// Its `start_after` is still to come.
    Scheduled,
    Pending,
    Partial,
    /// No admin approved it.
    Held,
    /// Every run is stored, but not all is pushed. Only `status` tells this from `Done`.
    Waiting,
    Done,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Progress {
    #[serde(rename = "state")]
    pub status: Status,
    pub source: Source,
    /// Runs that are stored.
    pub done: usize,
    pub total: usize,
    /// What of it no admin approved, and the way out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub held: Option<String>,
    /// How planners have changed since runs that are pending again, or that this cannot be told.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
}

impl Progress {
    /// Reads no log.
    pub fn of(
        reader: &Reader<'_>,
        experiment: &Experiment,
        source: Option<Source>,
    ) -> Result<Progress, JudgeError> {
        let Selection { source, table, .. } = reader.select(experiment, source)?;
        let (done, total) = (table.done(), table.slots.len());
        let hold = reader.approvals.hold(experiment);
        // A finished experiment stays done while only something that it uses is held.
        let own = Kind::Experiment.entry(&experiment.name);
        let is_held = hold.as_ref().is_some_and(|hold| {
            done < total || hold.changes.iter().any(|(_, entries)| entries.contains(&own))
        });
        let status = match done {
            _ if is_held && source == Source::Published => Status::Held,
            _ if done == total => Status::Done,
            _ if experiment.start_after.is_some_and(|start| start > Timestamp::now()) => {
                Status::Scheduled
            }
            0 => Status::Pending,
            _ => Status::Partial,
        };
        let held = hold.map(|hold| hold.explanation());
        let is_locked_host = |slot: &Slot| {
            slot.is_locked()
                && experiment.planners.get(slot.cell.planner).is_some_and(|it| it.program.is_host())
        };
        let unknown = (!experiment.frozen && table.slots.iter().any(is_locked_host)).then(|| {
            "only the lab's key shows whether its host planners have changed since".into()
        });
        let lacking = experiment.planners.iter().filter_map(|planner| planner.program.lacking());
        let lacking =
            BTreeSet::from_iter(lacking.filter(|_| done < total).map(|it| it.on_one_line()));
        let changed = table.changes.into_values().chain(unknown).chain(lacking).collect();
        Ok(Progress { status, source, done, total, held, changed })
    }
}
