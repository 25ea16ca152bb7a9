//! Fills the cells that have no attempt of their own with attempts under other time limits.
//!
//! Each other limit offers the attempt that counts there. The choice among them never looks at how
//! they ended, so it favours no lucky run: first the one that the experiment's last state has, unless
//! its limits were raised since; then the earliest that had at least these limits; then the longest,
//! unless the planner is [`erratic`]. If the chosen attempt tells nothing about these limits, the run
//! is pending.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::build::{Builds, Outdated};
use super::erratic;
use super::history::{History, Named};
use super::slot::{Demand, Slot, is_same_build};
use super::time_limits::TimeLimits;
use super::{Cited, Snapshot, StoreError, Stored};
use crate::base::id::Id;
use crate::lab::Limits;
use crate::lab::command::tells_time_limit;
use crate::run::schedule::{Layout, run_id};

/// A series that differs from a column's only in its time limits.
struct Lender {
    series: Id,
    limits: Limits,
    history: History,
}

struct Offer<'l> {
    lender: &'l Lender,
    named: &'l Named,
    stored: &'l Stored,
    /// Whether it is the attempt that counts under the lender's limits.
    is_latest: bool,
}

/// The experiment's last completed state.
#[derive(Default)]
struct LastState {
    attempts: HashSet<Id>,
    has_same_limits: bool,
}

/// Serves one table. It reads nothing until a cell needs it.
pub(super) struct Borrower<'a> {
    snapshot: &'a Snapshot<'a>,
    layout: &'a Layout,
    demand: Demand<'a>,
    /// Without, and with, those of sealed runs.
    time_limits: [Option<TimeLimits>; 2],
    cited: Option<LastState>,
    /// By planner, what shows that it is erratic, where that leaves runs pending.
    pub erratic: BTreeMap<usize, String>,
}

impl<'a> Borrower<'a> {
    pub fn new(snapshot: &'a Snapshot<'a>, layout: &'a Layout, demand: Demand<'a>) -> Borrower<'a> {
        let (time_limits, cited, erratic) = Default::default();
        Borrower { snapshot, layout, demand, time_limits, cited, erratic }
    }

    fn lenders(&mut self, planner: usize, sealed: bool) -> Result<Vec<Lender>, StoreError> {
        let times = match &mut self.time_limits[usize::from(sealed)] {
            Some(times) => times,
            none => none.insert(self.snapshot.time_limits(sealed)?),
        };
        let mut lenders = Vec::new();
        for variant in times.variants(&self.layout.planners[planner].series) {
            let (series, limits) = (variant.id(), variant.limits);
            let history = self.snapshot.history_to_count(series)?;
            lenders.extend((!history.attempts.is_empty()).then_some(Lender {
                series,
                limits,
                history,
            }));
        }
        Ok(lenders)
    }

    fn cited(&mut self) -> Result<&LastState, StoreError> {
        Ok(match &mut self.cited {
            Some(cited) => cited,
            none => {
                let last = self.snapshot.last_manifest(&self.layout.experiment)?;
                let state = |Cited { manifest, .. }| LastState {
                    has_same_limits: manifest.layout.limits == self.layout.limits,
                    attempts: manifest.attempts.into_iter().collect(),
                };
                none.insert(last.map(state).unwrap_or_default())
            }
        })
    }

    /// `slots` are the column's, filled from its `own` history. If one stays empty because the
    /// planner has changed, this says what has.
    pub fn fill(
        &mut self,
        planner: usize,
        own: &History,
        builds: &mut Builds<'_>,
        slots: &mut [Slot],
    ) -> Result<Option<String>, StoreError> {
        let (layout, demand) = (self.layout, self.demand);
        let series = &layout.planners[planner].series;
        // Sealed copies are stored before the runs beside them can show that the planner is erratic.
        let is_copy = |slot: &Slot| demand.chosen.is_none() && slot.is_raised(series.limits);
        let has_copies = slots.iter().any(is_copy);
        let is_full = slots.iter().all(|slot| slot.attempt.is_some()) && !has_copies;
        if is_full || tells_time_limit(&series.command) {
            return Ok(None);
        }
        let reads_sealed = demand.borrows_sealed || has_copies;
        let lenders = self.lenders(planner, reads_sealed)?;
        if lenders.is_empty() {
            return Ok(None);
        }
        let all = lenders.iter().map(|lender| &lender.history).chain([own]);
        let program = demand.program(planner);
        let outdated = program.map_or(Ok(Outdated::default()), |it| builds.outdated(it, all))?;
        // A clone that lacks the planner takes the build recorded last, which may be a lender's.
        let mut counted = slots.iter().filter_map(|slot| slot.counted.as_ref());
        if counted.any(|stored| outdated.change(&stored.provenance).is_some()) {
            return Ok(None);
        }
        let mut all = Vec::from_iter(lenders.iter().map(|it| (it.series, it.limits, &it.history)));
        all.push((series.id(), series.limits, own));
        let of_cell = |&Slot { cell, .. }: &Slot| {
            let executed = |&(series, limits, history): &(Id, Limits, &'_ History)| {
                let run = run_id(series, layout.tasks[cell.task].digest, cell.repeat);
                let counts = |it: &&Named| demand.takes(0, history, &outdated, it);
                let stored = history.of_run(run).iter().find(counts)?.1.as_ref()?;
                let is_open = reads_sealed || !stored.provenance.sealed;
                let limits = [limits.time(), limits.wall()].map(|limit| limit.as_secs_f64());
                (is_open && stored.attempt.borrowed.is_none())
                    .then(|| (stored.attempt.clone(), limits))
            };
            let attempts = Vec::from_iter(all.iter().filter_map(executed));
            let evidence = erratic::evidence(&attempts)?;
            Some(format!("on {} it {evidence}", layout.tasks[cell.task].name()))
        };
        let evidence = demand.chosen.is_none().then(|| slots.iter().find_map(of_cell)).flatten();
        for slot in slots.iter_mut().filter(|slot| evidence.is_some() && is_copy(slot)) {
            (slot.attempt, slot.counted, slot.executions) = (None, None, 0);
        }
        let (mut offers, mut change) = (Vec::new(), None);
        for slot in slots.iter_mut().filter(|slot| slot.attempt.is_none()) {
            let (cell, mut changed) = (slot.cell, None);
            offers.clear();
            for lender in
                lenders.iter().filter(|it| evidence.is_none() || it.limits.outlasts(series.limits))
            {
                let run = run_id(lender.series, layout.tasks[cell.task].digest, cell.repeat);
                let mut is_latest = true;
                for named @ (_, stored) in lender.history.of_run(run) {
                    // What is pending must tell nothing of a sealed run, and be the same with no key.
                    let is_open = |it: &&Stored| demand.borrows_sealed || !it.provenance.sealed;
                    let Some(stored) = stored.as_ref().filter(is_open) else { continue };
                    changed = changed.or(outdated.change(&stored.provenance));
                    if demand.takes(layout.place(cell), &lender.history, &outdated, named) {
                        offers.push(Offer { lender, named, stored, is_latest });
                        is_latest = false;
                    }
                }
            }
            let Some(Offer { lender, named, stored, .. }) = self.choose(&offers)? else {
                change = change.or(changed);
                continue;
            };
            let (history, stub) = (&lender.history, named.0);
            let is_present = |other: &Named| is_same_build(other, Some(named));
            let executions = history.executions(stub.run, Some(stub), is_present);
            if let Some(lent) =
                stored.lent((lender.series, lender.limits), stub.id, executions, series.limits)
            {
                *slot = Slot {
                    cell,
                    attempt: Some(stub.id),
                    counted: Some(lent),
                    is_retracted: history.is_withdrawn(stub.id),
                    executions,
                    next_round: slot.next_round.saturating_add(executions),
                };
            }
        }
        let evidence = evidence.filter(|_| slots.iter().any(|slot| slot.attempt.is_none()));
        self.erratic.extend(evidence.map(|evidence| (planner, evidence)));
        Ok(change.map(str::to_owned))
    }

    fn choose<'o, 'l>(
        &mut self,
        offers: &'o [Offer<'l>],
    ) -> Result<Option<&'o Offer<'l>>, StoreError> {
        if offers.len() < 2 {
            return Ok(offers.first());
        }
        let (wanted, cited) = (self.layout.limits, self.cited()?);
        let rank = |&Offer { lender, named, stored, is_latest }: &Offer<'_>| {
            let Limits { time_ms, wall_ms, .. } = lender.limits;
            let shorter = (!lender.limits.outlasts(wanted)).then_some(Reverse((time_ms, wall_ms)));
            let started = stored.attempt.measurement.started;
            let is_kept = (cited.has_same_limits || shorter.is_none())
                && cited.attempts.contains(&named.0.id);
            (!is_kept, !is_latest, shorter, started, stored.id)
        };
        Ok(offers.iter().min_by_key(|offer| rank(offer)))
    }
}
