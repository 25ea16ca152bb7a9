//! Keeps the local engine's cores busy with the runs that a chooser asks for.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::interface::{EngineEvent, Outbox};
use crate::base::id::Id;
use crate::execute::local::{Gate, LocalEvent};
use crate::pending::PendingRun;
use crate::store::StoreError;

/// After a run that took fewer seconds, so many more wait in line. A container then takes several
/// in turn, where changing it for each would take longer than the runs.
const QUICK: f64 = 1.0;
const IN_LINE: usize = 6;

pub struct Demand {
    pub gate: Arc<Gate>,
    jobs: HashMap<Id, usize>,
    under_way: HashSet<usize>,
    at_once: usize,
    in_line: usize,
    is_over: bool,
}

impl Demand {
    pub fn new(runs: &[&PendingRun<'_>]) -> Demand {
        let jobs = runs.iter().enumerate().map(|(job, run)| (run.id, job)).collect();
        let (gate, under_way) = Default::default();
        Demand { gate, jobs, under_way, at_once: 0, in_line: 0, is_over: false }
    }

    pub fn is_over(&self) -> bool {
        self.is_over
    }

    /// Says whether it is time to [`Demand::ask`].
    pub fn note(&mut self, event: &LocalEvent) -> bool {
        match event {
            LocalEvent::Ready(at_once) => self.at_once = *at_once,
            LocalEvent::Finished(job, execution) => {
                self.under_way.remove(job);
                let is_quick = execution.measurement.wall_time < QUICK;
                self.in_line = usize::from(is_quick && execution.setting.image.is_some()) * IN_LINE;
            }
            // If more has failed than was asked for, a whole planner cannot run.
            LocalEvent::Failed { jobs, .. } => {
                self.is_over |= !jobs.iter().all(|job| self.under_way.remove(job));
            }
            _ => return false,
        }
        !self.is_over
    }

    pub fn ask(&mut self, send: &mut Outbox<'_>) -> Result<(), StoreError> {
        let (room, mut runs) =
            ((self.at_once + self.in_line).saturating_sub(self.under_way.len()), None);
        send(EngineEvent::Wants(room, &mut runs))?;
        let jobs = Vec::from_iter(runs.iter().flatten().filter_map(|run| self.jobs.remove(run)));
        self.under_way.extend(&jobs);
        self.gate.open_for(jobs);
        self.is_over = runs.is_none() || self.under_way.is_empty();
        Ok(())
    }
}
