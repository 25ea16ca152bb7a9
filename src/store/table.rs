//! Fills an experiment's cells with the attempts that count.
//!
//! The rule: of a run's attempts that are not retracted, and that ran the planner's present build on
//! the CPU model which the machine demands, the one with the highest round counts. Where two
//! writers made the same round, the one with the lowest id does. A run with no such attempt may
//! borrow one from other time limits; see `borrow`.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::borrow::Borrower;
use super::build::{Builds, Outdated};
use super::history::Named;
use super::slot::{Demand, Slot, fits, is_same_build};
use super::{Manifest, Snapshot, Source, Store, StoreError, git, paths};
use crate::base::id::Id;
use crate::lab::{Experiment, Limits};
use crate::run::schedule::Layout;

#[derive(Clone, Debug)]
pub struct Table {
    pub layout: Layout,
    /// In the order of [`Layout::cells`].
    pub slots: Vec<Slot>,
    /// For each planner with runs that are pending because it has changed, a sentence that says how.
    pub changes: BTreeMap<String, String>,
    /// The planners with pending runs for which no run under a shorter limit may stand.
    pub erratic: BTreeSet<usize>,
}

impl Store {
    /// If the remote lacks anything of what `layout` shows here: for how many of its runs.
    pub fn waiting(&self, layout: &Layout) -> Result<Option<usize>, StoreError> {
        if git::tip(&self.repo, paths::records(Source::Published))?.is_none() {
            return Ok(None);
        }
        let (all, pushed) = (self.snapshot(Source::Published)?, self.of_lab(self.pushed_trees()?)?);
        let (here, there) = (all.table(layout.clone())?, pushed.table(layout.clone())?);
        let runs =
            here.slots.iter().zip(&there.slots).filter(|(a, b)| a.attempt != b.attempt).count();
        let name = &layout.experiment;
        Ok((runs > 0 || all.last_completion(name)? != pushed.last_completion(name)?)
            .then_some(runs))
    }
}

impl Snapshot<'_> {
    /// What counts for `experiment` as it now stands.
    pub fn table_of(&self, experiment: &Experiment) -> Result<Table, StoreError> {
        self.fill(
            Layout::of(experiment),
            Demand { experiment: Some(experiment), ..Demand::default() },
        )
    }

    /// The same if sealed attempts could be borrowed. Which cells that fills is itself a secret.
    pub fn secret_table_of(&self, experiment: &Experiment) -> Result<Table, StoreError> {
        let demand = Demand { chosen: None, experiment: Some(experiment), borrows_sealed: true };
        self.fill(Layout::of(experiment), demand)
    }

    /// What counts of any build, on any CPU model.
    pub fn table(&self, layout: Layout) -> Result<Table, StoreError> {
        self.fill(layout, Demand::default())
    }

    /// The table just as `manifest` recorded it, whatever was retried or retracted since.
    pub fn table_at(&self, manifest: Manifest) -> Result<Table, StoreError> {
        let demand = Demand { chosen: Some(&manifest.attempts), ..Demand::default() };
        let table = self.fill(manifest.layout, demand)?;
        match table.is_complete() {
            true => Ok(table),
            false => Err(StoreError::damaged(&table.layout.experiment)(
                "runs of its manifest are missing",
            )),
        }
    }

    fn fill(&self, layout: Layout, demand: Demand<'_>) -> Result<Table, StoreError> {
        let (mut builds, mut changes) = (Builds::new(self), BTreeMap::new());
        let mut borrower = Borrower::new(self, &layout, demand);
        let mut slots = Vec::with_capacity(layout.size());
        for (planner, column) in layout.planners.iter().enumerate() {
            let (history, program) =
                (self.history_to_count(column.series.id())?, demand.program(planner));
            let outdated =
                program.map_or(Ok(Outdated::default()), |it| builds.outdated(it, [&history]))?;
            let change = |(_, stored): &Named| outdated.change(&stored.as_ref()?.provenance);
            let first = slots.len();
            for cell in layout.cells_of(planner) {
                let mut attempts = history.of_run(cell.run).iter();
                let counted =
                    attempts.find(|it| demand.takes(slots.len(), &history, &outdated, it));
                let is_present = |attempt: &Named| match demand.chosen {
                    Some(_) => is_same_build(attempt, counted),
                    None => change(attempt).is_none(),
                };
                slots.push(Slot {
                    cell,
                    attempt: counted.map(|(stub, _)| stub.id),
                    counted: counted.and_then(|(_, stored)| stored.clone()),
                    is_retracted: counted.is_some_and(|(stub, _)| history.is_withdrawn(stub.id)),
                    executions: history.executions(
                        cell.run,
                        counted.map(|(stub, _)| *stub),
                        is_present,
                    ),
                    next_round: history.next_round(cell.run),
                });
            }
            let slots = &mut slots[first..];
            let of_lender = borrower.fill(planner, &history, &mut builds, slots)?;
            let pending = slots.iter().filter(|slot| slot.attempt.is_none());
            let own = pending.flat_map(|slot| history.of_run(slot.cell.run)).find_map(change);
            if let Some((program, part)) = program.zip(own.or(of_lender.as_deref())) {
                let said = || format!("{} has changed: {part}", program.label);
                changes.entry(program.label.clone()).or_insert_with(said);
            }
        }
        let erratic = borrower.erratic.keys().copied().collect();
        for (planner, evidence) in std::mem::take(&mut borrower.erratic) {
            let name = &layout.planners[planner].name;
            let said = format!(
                "{name} does not do the same each time, so no run under a shorter limit stands for this one: {evidence}"
            );
            changes.entry(name.clone()).or_insert(said);
        }
        Ok(Table { layout, slots, changes, erratic })
    }
}

impl Table {
    /// How many cells have an attempt that counts.
    pub fn done(&self) -> usize {
        self.slots.iter().filter(|slot| slot.attempt.is_some()).count()
    }

    pub fn is_complete(&self) -> bool {
        self.done() == self.slots.len()
    }

    /// Whether no attempt is known to be from another CPU model than `wanted`.
    pub fn is_from_cpu(&self, wanted: Option<&str>) -> bool {
        let mut stored = self.slots.iter().filter_map(|slot| slot.counted.as_ref());
        stored.all(|stored| fits(stored.provenance.cpu(), wanted))
    }

    /// Whether any attempt that counts is sealed.
    pub fn is_sealed(&self) -> bool {
        self.slots.iter().any(Slot::is_sealed)
    }

    /// Takes the attempts of `earlier` for the runs that it has too, whatever happened to them since.
    pub fn pin(&mut self, earlier: &Table) {
        let kept: HashMap<Id, &Slot> =
            earlier.slots.iter().map(|slot| (slot.cell.run, slot)).collect();
        for slot in &mut self.slots {
            if let Some(&kept) = kept.get(&slot.cell.run) {
                *slot = Slot { cell: slot.cell, ..kept.clone() };
            }
        }
    }

    /// Makes it what it was under `limits`, whose times are no longer. Its runs keep their ids.
    pub fn cut(&mut self, limits: Limits) {
        let own = std::mem::replace(&mut self.layout.limits, limits);
        let series = Vec::from_iter(self.layout.planners.iter().map(|column| column.series.id()));
        self.layout.planners.iter_mut().for_each(|column| column.series.limits = limits);
        for slot in &mut self.slots {
            let Some((stored, name)) = slot.counted.take().zip(slot.attempt) else { continue };
            let then = stored.lent((series[slot.cell.planner], own), name, slot.executions, limits);
            slot.counted = then.map(|it| if it.attempt.measurement.is_cut() { it } else { stored });
            slot.attempt = slot.attempt.filter(|_| slot.counted.is_some());
        }
    }

    /// What can be cited, once the table is complete.
    pub fn manifest(&self) -> Option<Manifest> {
        let attempts = self.slots.iter().map(|slot| slot.attempt).collect::<Option<_>>()?;
        Some(Manifest { layout: self.layout.clone(), attempts })
    }
}
