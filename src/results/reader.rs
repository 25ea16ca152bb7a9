//! Selects the stored attempts that count for an experiment, and has them judged.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use super::approvals::Approvals;
use super::colours::Colours;
use super::drift::Drift;
use super::foreign::{self, LabFile};
use super::judged::{Citation, Results};
use crate::base::cache::Cache;
use crate::base::id::Id;
use crate::base::input::InputFile;
use crate::judge::{JudgeError, Judging, Metric, Run};
use crate::lab::imported::{ImportedPlanner, Properties};
use crate::lab::{Experiment, Lab, Launch, Planner};
use crate::store::{Cited, Snapshot, Source, Store, Table};

/// A lab with its results, as they stood when it was made.
pub struct Reader<'a> {
    pub lab: &'a Lab,
    pub store: &'a Store,
    pub approvals: Approvals<'a>,
    cache: Cache,
    colours: Colours,
    trials: Snapshot<'a>,
    published: Snapshot<'a>,
    /// The CPU milliseconds at which all that it judges is cut.
    until: Option<u64>,
}

/// An experiment's attempts, not yet judged.
pub(super) struct Selection {
    pub source: Source,
    pub table: Table,
    /// The manifest that the table was taken from, where it is not the lab's present one.
    pub taken_from: Option<Id>,
}

impl<'a> Reader<'a> {
    pub fn new(lab: &'a Lab, store: &'a Store) -> Result<Reader<'a>, JudgeError> {
        let (trials, published) =
            (store.snapshot(Source::Trials)?, store.snapshot(Source::Published)?);
        let approvals = Approvals { lab, record: published.approval()? };
        Ok(Reader {
            lab,
            store,
            approvals,
            cache: store.cache(),
            colours: Colours::of(lab),
            trials,
            published,
            until: None,
        })
    }

    /// One that shows experiments as they were after `time_ms` of CPU time, if that is given.
    pub fn until(self, time_ms: Option<u64>) -> Reader<'a> {
        Reader { until: time_ms, ..self }
    }

    pub fn snapshot(&self, source: Source) -> &Snapshot<'a> {
        match source {
            Source::Trials => &self.trials,
            Source::Published => &self.published,
        }
    }

    /// With no `source`: the published runs if they are complete or there are no trials, else trials.
    pub(super) fn select(
        &self,
        experiment: &Experiment,
        source: Option<Source>,
    ) -> Result<Selection, JudgeError> {
        let Some(source) = source else {
            let published = self.select(experiment, Some(Source::Published))?;
            if published.table.is_complete() {
                return Ok(published);
            }
            let trials = self.select(experiment, Some(Source::Trials))?;
            return Ok(if trials.table.done() == 0 { published } else { trials });
        };
        let snapshot = self.snapshot(source);
        let mut table = snapshot.table_of(experiment)?;
        // Without a host planner's executable, this computer cannot tell what its runs are called.
        let is_nameless = |planner: &Planner| {
            matches!(planner.program.launch, Launch::Host { executable: None, .. })
        };
        if (experiment.frozen || experiment.planners.iter().any(is_nameless))
            && let Some(last) = snapshot.last_manifest(&experiment.name)?
        {
            let kept = snapshot.table_at(last.manifest)?;
            let mut named = table.layout.clone();
            for ((column, old), planner) in
                named.planners.iter_mut().zip(&kept.layout.planners).zip(&experiment.planners)
            {
                if is_nameless(planner) {
                    column.series.recipe = old.series.recipe;
                }
            }
            if experiment.frozen {
                table.pin(&kept);
            }
            let is_same = || {
                table.changes.is_empty()
                    && named == kept.layout
                    && kept.is_from_cpu(experiment.machine.cpu.as_deref())
            };
            // Its own runs would stand for other limits, and give other figures.
            let is_retimed = experiment.frozen && table.layout.limits != kept.layout.limits;
            if is_retimed || !table.is_complete() && (experiment.frozen || is_same()) {
                return Ok(Selection { source, table: kept, taken_from: Some(last.id) });
            }
        }
        Ok(Selection { source, table, taken_from: None })
    }

    /// The attempts that [`Reader::results`] would judge.
    pub fn table(&self, experiment: &Experiment, source: Source) -> Result<Table, JudgeError> {
        Ok(self.select(experiment, Some(source))?.table)
    }

    /// The experiment as it now stands.
    pub fn results(
        &self,
        experiment: &Experiment,
        source: Option<Source>,
    ) -> Result<Results, JudgeError> {
        let Selection { source, table, taken_from } = self.select(experiment, source)?;
        let snapshot = self.snapshot(source);
        let cited = match taken_from {
            Some(id) => snapshot.manifest(&experiment.name, id)?,
            None => table.manifest().map_or(Ok(None), |it| snapshot.cite(&experiment.name, it))?,
        };
        self.whole(table, source, cited.as_ref())
    }

    /// What is shown of `table`: its judged attempts, and the runs of its imported planners.
    pub fn whole(
        &self,
        table: Table,
        source: Source,
        cited: Option<&Cited>,
    ) -> Result<Results, JudgeError> {
        let results = super::spread(self.judge(table, source, cited)?);
        let planners = &results.layout.imported;
        if planners.is_empty() {
            return Ok(super::derive(results));
        }
        let mut files = HashMap::new();
        for planner in planners {
            if let Entry::Vacant(entry) = files.entry(planner.file) {
                entry.insert(self.properties(planner, cited)?);
            }
        }
        let sources = Vec::from_iter(planners.iter().map(|it| LabFile::new(&files[&it.file], it)));
        Ok(super::derive(foreign::join(results, &sources)).coloured(&self.colours))
    }

    /// From the lab, or else as a state kept it.
    fn properties(
        &self,
        planner: &ImportedPlanner,
        cited: Option<&Cited>,
    ) -> Result<Arc<Properties>, JudgeError> {
        if let Some(import) = self.lab.imports.values().find(|it| it.file.digest == planner.file) {
            return Ok(import.properties.clone());
        }
        let missing = || JudgeError::NoImport(planner.import.clone());
        let writer = cited.and_then(|cited| cited.provenance.tasks).ok_or_else(missing)?;
        let kept = self.store.task_file(writer, planner.file)?;
        Ok(Properties::from_xz(&kept).map_err(|_| missing())?.into())
    }

    /// Judges the attempts of `table`, which may be only some of an experiment's.
    pub fn judge(
        &self,
        mut table: Table,
        source: Source,
        cited: Option<&Cited>,
    ) -> Result<Results, JudgeError> {
        let (limit, tasks) =
            (table.layout.limits.time_ms, cited.and_then(|it| it.provenance.tasks));
        let until = self.until.filter(|until| *until != limit);
        until.map(|until| super::earlier::cut(&mut table, until)).transpose()?;
        // Cut short, it is not the state that was cited.
        let cited = cited.filter(|_| until.is_none());
        let Table { layout, slots, .. } = table;
        if slots.iter().any(|slot| slot.is_locked()) {
            return Err(self.store.locked().into());
        }
        let in_lab = std::cell::LazyCell::new(|| {
            let tasks = self.lab.domains.values().flat_map(|domain| &domain.tasks);
            tasks
                .flat_map(|task| task.kept())
                .map(|file| (file.digest, file))
                .collect::<HashMap<Id, &InputFile>>()
        });
        let task_file = |task: usize, digest: Id| match (in_lab.get(&digest), tasks) {
            (Some(file), _) => Ok(file.read()?),
            (None, Some(writer)) => Ok(self.store.task_file(writer, digest)?),
            (None, None) => Err(JudgeError::NoTask(layout.tasks[task].name())),
        };
        let retracted = slots.iter().filter(|slot| slot.is_retracted).map(|it| it.cell).collect();
        let metrics = Metric::all(&layout);
        let kept = cited.and_then(|cited| {
            super::kept::judgements(self.snapshot(source), &self.cache, cited.id)
        });
        let runs = match kept.filter(|kept| kept.len() == slots.len()) {
            Some(kept) => {
                slots.into_iter().zip(kept).filter_map(|(slot, kept)| Run::of(slot, kept)).collect()
            }
            None => Judging {
                store: self.store,
                cache: &self.cache,
                layout: &layout,
                task_file: &task_file,
            }
            .run(slots, &metrics)?,
        };
        let results = Results::new(layout, source, metrics, runs).coloured(&self.colours);
        let published = cited.filter(|_| source == Source::Published);
        let drift = published
            .map(|cited| {
                Drift::of(
                    &self.published,
                    cited.id,
                    &results.layout,
                    &results.metrics,
                    &results.runs,
                )
            })
            .transpose()?;
        Ok(Results {
            citation: cited.map(Citation::of),
            full_time_ms: until.map(|_| limit),
            drift: Drift { retracted, ..drift.unwrap_or_default() },
            ..results
        })
    }
}
