//! Judges attempts in three steps: patterns read the logs, the task's kind validates the plan files,
//! and both make the outcome. For a table, the first two are done only where the cache lacks them.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::outcome::{judge, needs_validation, plans};
use super::{JudgeError, Judgement, Metric, Patterns, Reading, Run};
use crate::base::cache::Cache;
use crate::base::id::{Id, IdBuilder};
use crate::lab::Rules;
use crate::run::schedule::{Cell, Layout};
use crate::store::{Archive, Attempt, Logs, LogsAt, Slot, Store, Stored};
use crate::task::{Delivery, Task, Validation};

/// How many archives, or tasks, are in memory at once.
const CHUNK: usize = 8;
/// Bytes of plans that may wait to be checked. Waiting lets one parse of a task serve many runs.
const WAITING_BYTES: usize = 128 << 20;

/// Judges one attempt that is at hand, with no store or cache.
pub fn judge_one(
    task: &Task,
    rules: &Rules,
    attempt: &Attempt,
    logs: &Logs,
    metrics: &[Metric],
) -> Result<(Reading, Judgement), JudgeError> {
    let reading = Patterns::new(rules)?.read(&attempt.measurement, logs);
    let mut validated = None;
    if needs_validation(attempt, &task.kind) {
        let files = task.kept().map(|file| file.read()).collect::<Result<Vec<_>, _>>()?;
        let files = files.iter().map(Vec::as_slice).collect();
        let runs = vec![plans(attempt, &logs.plans, rules)];
        validated = task.kind.format().validate(&[Validation { files, runs }]).pop();
    }
    let judgement =
        judge(attempt, &task.kind, rules, &reading, validated.unwrap_or_default(), metrics);
    Ok((reading, judgement))
}

/// Findings for each planner of a table, by attempt.
struct Findings<T> {
    keys: Vec<Id>,
    known: Vec<HashMap<Id, T>>,
    changed: Vec<bool>,
}

impl<T: Serialize + DeserializeOwned> Findings<T> {
    fn load(cache: &Cache, keys: Vec<Id>) -> Findings<T> {
        let known = keys.iter().map(|key| cache.load(*key).unwrap_or_default()).collect();
        Findings { changed: vec![false; keys.len()], keys, known }
    }

    fn get(&self, cell: Cell, stored: &Stored) -> Option<&T> {
        self.known[cell.planner].get(&stored.id)
    }

    fn insert(&mut self, cell: Cell, stored: &Stored, finding: T) {
        self.known[cell.planner].insert(stored.id, finding);
        self.changed[cell.planner] = true;
    }

    fn save(&self, cache: &Cache) {
        for planner in (0..self.keys.len()).filter(|&planner| self.changed[planner]) {
            cache.save(self.keys[planner], &self.known[planner]);
        }
    }
}

type Item<'t> = (Cell, &'t Stored);
/// An attempt with the content of its plan files.
type Delivered<'t> = (Item<'t>, Vec<Vec<u8>>);

pub struct Judging<'a> {
    pub store: &'a Store,
    pub cache: &'a Cache,
    pub layout: &'a Layout,
    /// Reads a task's file by its digest.
    pub task_file: &'a dyn Fn(usize, Id) -> Result<Vec<u8>, JudgeError>,
}

impl Judging<'_> {
    pub fn run(&self, slots: Vec<Slot>, metrics: &[Metric]) -> Result<Vec<Run>, JudgeError> {
        let keys = |purpose: &str, rules: &dyn Fn(&Rules) -> String| {
            let key = |column: &crate::run::schedule::Column| {
                IdBuilder::new(purpose).id(column.series.id()).text(&rules(&column.rules)).finish()
            };
            self.layout.planners.iter().map(key).collect()
        };
        let mut readings = Findings::load(
            self.cache,
            keys("readings", &|rules| format!("{:?}", (&rules.metrics, &rules.outcomes))),
        );
        let mut checks = Findings::load(
            self.cache,
            keys("verdicts", &|rules| {
                format!("{:?}", (rules.policy_format, rules.solution, rules.validation))
            }),
        );

        let mut unread: HashMap<Option<LogsAt>, Vec<Item<'_>>> = HashMap::new();
        for (cell, stored) in
            slots.iter().filter_map(|slot| Some((slot.cell, slot.counted.as_ref()?)))
        {
            if readings.get(cell, stored).is_none() || self.needs_check(&checks, (cell, stored)) {
                unread.entry(stored.provenance.logs).or_default().push((cell, stored));
            }
        }
        if !unread.is_empty() {
            self.read(Vec::from_iter(unread), &mut readings, &mut checks)?;
            readings.save(self.cache);
            checks.save(self.cache);
        }

        let no_reading = Reading::default();
        let run = |slot: Slot| {
            let (cell, stored) = (slot.cell, slot.counted.as_ref()?);
            let (kind, rules) =
                (&self.layout.tasks[cell.task].kind, &self.layout.planners[cell.planner].rules);
            let reading = readings.get(cell, stored).unwrap_or(&no_reading);
            let validated = checks.get(cell, stored).cloned().unwrap_or_default();
            let judgement = judge(&stored.attempt, kind, rules, reading, validated, metrics);
            Run::of(slot, judgement)
        };
        Ok(slots.into_iter().filter_map(run).collect())
    }

    fn needs_check(&self, checks: &Findings<Delivery>, (cell, stored): Item<'_>) -> bool {
        checks.get(cell, stored).is_none()
            && needs_validation(&stored.attempt, &self.layout.tasks[cell.task].kind)
    }

    fn read(
        &self,
        unread: Vec<(Option<LogsAt>, Vec<Item<'_>>)>,
        readings: &mut Findings<Reading>,
        checks: &mut Findings<Delivery>,
    ) -> Result<(), JudgeError> {
        self.store.fetch_archives(unread.iter().filter_map(|(at, _)| *at))?;
        let patterns = self.layout.planners.iter().map(|column| Patterns::new(&column.rules));
        let patterns = patterns.collect::<Result<Vec<_>, _>>()?;
        let (mut waiting, mut waiting_bytes) = (BTreeMap::<usize, Vec<_>>::new(), 0);
        for chunk in unread.chunks(CHUNK) {
            let archives =
                chunk.iter().map(|(at, _)| at.map(|at| self.store.archive(at)).transpose());
            let archives: Vec<Option<Archive>> = archives.collect::<Result<_, _>>()?;
            let read = chunk.par_iter().zip(archives).map(|((_, items), archive)| {
                let wanted = items.iter().map(|&item| (item.1.attempt.logs_name(), item));
                let mut read = Vec::with_capacity(items.len());
                Archive::deal(archive.as_ref(), wanted, |item @ (cell, stored), logs| {
                    read.push(match logs.plans.len() == stored.attempt.plans.len() {
                        true => {
                            let measurement = &stored.attempt.measurement;
                            Ok((item, patterns[cell.planner].read(measurement, &logs), logs.plans))
                        }
                        false => Err(JudgeError::NoPlans(cell.run.short())),
                    })
                })?;
                read.into_iter().collect()
            });
            for (item, reading, plans) in
                read.collect::<Result<Vec<Vec<_>>, JudgeError>>()?.into_iter().flatten()
            {
                readings.insert(item.0, item.1, reading);
                if self.needs_check(checks, item) {
                    waiting_bytes += plans.iter().map(Vec::len).sum::<usize>();
                    waiting.entry(item.0.task).or_default().push((item, plans));
                }
            }
            if waiting_bytes > WAITING_BYTES {
                self.check(std::mem::take(&mut waiting), checks)?;
                waiting_bytes = 0;
            }
        }
        self.check(waiting, checks)
    }

    fn check(
        &self,
        by_task: BTreeMap<usize, Vec<Delivered<'_>>>,
        checks: &mut Findings<Delivery>,
    ) -> Result<(), JudgeError> {
        let (Layout { planners, tasks, .. }, by_task) = (self.layout, Vec::from_iter(by_task));
        let format = |task: usize| tasks[task].kind.format();
        let alike = by_task.chunk_by(|a, b| format(a.0) == format(b.0));
        for chunk in alike.flat_map(|tasks| tasks.chunks(CHUNK * 4)) {
            let mut files = HashMap::new();
            for (task, _) in chunk {
                for digest in tasks[*task].kind.kept() {
                    if let Entry::Vacant(entry) = files.entry(digest) {
                        entry.insert((self.task_file)(*task, digest)?);
                    }
                }
            }
            let validations = Vec::from_iter(chunk.iter().map(|(task, items)| Validation {
                files: tasks[*task].kind.kept().iter().map(|digest| &files[digest][..]).collect(),
                runs: Vec::from_iter(items.iter().map(|((cell, stored), contents)| {
                    plans(&stored.attempt, contents, &planners[cell.planner].rules)
                })),
            }));
            let deliveries = format(chunk[0].0).validate(&validations);
            let items = Vec::from_iter(chunk.iter().flat_map(|(_, items)| items));
            assert_eq!(items.len(), deliveries.len(), "a kind gives one delivery for each run");
            for (((cell, stored), _), delivery) in items.into_iter().zip(deliveries) {
                checks.insert(*cell, stored, delivery);
            }
        }
        Ok(())
    }
}
