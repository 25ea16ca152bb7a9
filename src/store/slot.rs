//! One cell of a table, and which attempts may fill it.

use super::build::Outdated;
use super::history::{History, Named, Stored};
use crate::base::id::Id;
use crate::lab::{Experiment, Limits, Program, is_cpu_model};
use crate::run::job::{Setting, are_of_one_build};
use crate::run::schedule::Cell;

#[derive(Clone, Debug)]
pub struct Slot {
    pub cell: Cell,
    /// The id or alias of the attempt that counts; absent while the run is pending.
    pub attempt: Option<Id>,
    /// That attempt under the table's limits, unless it is sealed with a key that is not at hand.
    pub counted: Option<Stored>,
    /// That attempt has been retracted since a state took it.
    pub is_retracted: bool,
    /// How often the run was executed, up to the attempt that counts.
    pub executions: u32,
    /// The round of the next execution.
    pub next_round: u32,
}

/// Which attempts a table may have.
#[derive(Clone, Copy, Default)]
pub(super) struct Demand<'a> {
    /// Just these, one for each cell.
    pub chosen: Option<&'a [Id]>,
    /// Only those of its planners' present builds, on its machine's CPU model.
    pub experiment: Option<&'a Experiment>,
    pub borrows_sealed: bool,
}

impl<'a> Demand<'a> {
    pub fn program(&self, planner: usize) -> Option<&'a Program> {
        Some(&self.experiment?.planners[planner].program)
    }

    /// Whether `attempt` of `history` may count in the cell at `place`.
    pub fn takes(
        &self,
        place: usize,
        history: &History,
        outdated: &Outdated,
        attempt @ (stub, stored): &Named,
    ) -> bool {
        let cpu = self.experiment.and_then(|experiment| experiment.machine.cpu.as_deref());
        match self.chosen {
            Some(chosen) => stub.id == chosen[place],
            None => {
                !history.is_withdrawn(stub.id)
                    && fits(history.cpu(attempt), cpu)
                    && stored.as_ref().is_none_or(|it| outdated.change(&it.provenance).is_none())
            }
        }
    }
}

/// Whether nothing shows that `attempt` ran another build than `other` did.
pub(super) fn is_same_build(attempt: &Named, other: Option<&Named>) -> bool {
    fn setting((_, stored): &Named) -> Option<&Setting> {
        stored.as_ref()?.provenance.setting.as_ref()
    }
    let settings = setting(attempt).zip(other.and_then(setting));
    settings.is_none_or(|(a, b)| {
        std::ptr::eq(a, b) || a.image == b.image && are_of_one_build(&a.uses, &b.uses)
    })
}

/// Whether an attempt on the CPU `model` counts where `wanted` is demanded.
pub(super) fn fits(model: Option<&str>, wanted: Option<&str>) -> bool {
    model.zip(wanted).is_none_or(|(model, wanted)| is_cpu_model(model, wanted))
}

impl Slot {
    /// Whether its attempt was executed under a shorter time limit than that of `limits`.
    pub fn is_raised(&self, limits: Limits) -> bool {
        let borrowed = self.counted.as_ref().and_then(|stored| stored.attempt.borrowed.as_ref());
        borrowed.is_some_and(|borrowed| borrowed.time_ms < limits.time_ms)
    }

    /// Whether the attempt that counts is sealed, be its key at hand or not.
    pub fn is_sealed(&self) -> bool {
        self.attempt.is_some()
            && self.counted.as_ref().is_none_or(|stored| stored.provenance.sealed)
    }

    /// Whether the attempt that counts cannot be read.
    pub fn is_locked(&self) -> bool {
        self.attempt.is_some() && self.counted.is_none()
    }
}
