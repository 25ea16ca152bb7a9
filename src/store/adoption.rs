//! Chooses the trials that can be published as they are.
//!
//! Whoever publishes has seen how they ended, so nothing is left to choose: a planner's missing runs
//! are adopted all together or not at all, each with its first attempt.

use std::collections::{BTreeSet, HashMap};

use super::history::{History, Named};
use super::slot::{fits, is_same_build};
use super::{Archive, Attempt, Entry, Provenance, Slot, Source, Store, StoreError, Stored, Table};
use crate::base::id::Id;
use crate::lab::{Experiment, Method, Program};
use crate::run::job::Image;
use crate::run::schedule::Series;

/// Why a planner's trials are not published.
#[derive(Debug, thiserror::Error)]
pub enum Unadoptable {
    #[error("some of its runs have no trial of its present build")]
    Unfinished,
    #[error("some of its runs were published before, or are on a cluster to be published")]
    Taken,
    #[error("some of its trials were executed again, and their first attempts cannot be published")]
    Chosen,
    #[error("its trials may have run a build that started from an earlier one")]
    Unclean,
    #[error("its trials ran another build or image than the one that is published")]
    OtherBuild,
}

/// One planner's trials, on their way to being published.
pub struct Adoption {
    series: Series,
    /// By the run that each is to stand for.
    trials: Vec<(Id, Stored)>,
    /// The image that they ran, where the published results have none yet.
    pub image: Option<Image>,
    /// How many have a later attempt, which stays a trial.
    pub retried: usize,
}

/// The first attempt of the build that counts in `slot`, if it can be published.
fn first_attempt(history: &History, slot: &Slot, cpu: Option<&str>) -> Option<Stored> {
    let counted = slot.counted.clone()?;
    let named: Named = (counted.attempt.stub(), Some(counted.clone()));
    let own = history.of_run(slot.cell.run).iter().filter(|it| is_same_build(it, Some(&named)));
    let first = own.clone().rfind(|it| fits(history.cpu(it), cpu));
    if counted.attempt.borrowed.is_some() {
        return (first.is_none() && slot.executions == 1).then_some(counted);
    }
    // The retry of a borrowed run has more executions than attempts of its own.
    let (stub, stored) = first.filter(|_| own.count() >= slot.executions as usize)?;
    stored.clone().filter(|_| !history.is_retracted(stub.id))
}

/// Whether `trial` surely ran a build with nothing of an earlier one. An image is one if it is the
/// `published` one.
fn is_clean(program: &Program, trial: &Stored, published: Option<&Image>) -> bool {
    match program.source().map(|source| &source.method) {
        None | Some(Method::Apptainer(_)) => true,
        Some(Method::Docker(_)) => published.is_some(),
        Some(Method::Host { build, .. }) => {
            build.is_empty() || trial.provenance.setting.as_ref().is_some_and(|it| it.clean_build)
        }
    }
}

impl Store {
    /// What the table of `trials` has for the `missing` runs of the planner in that column.
    pub fn adoption(
        &self,
        experiment: &Experiment,
        (trials, planner): (&Table, usize),
        missing: &BTreeSet<Id>,
    ) -> Result<Result<Adoption, Unadoptable>, StoreError> {
        let (here, published) = (self.snapshot(Source::Trials)?, self.snapshot(Source::Published)?);
        let series = trials.layout.planners[planner].series.clone();
        let (program, machine) = (&experiment.planners[planner].program, &experiment.machine);
        let (history, public) = (here.history(series.id())?, published.history(series.id())?);
        let submitted = published.open_submissions(&machine.name)?;
        if missing.iter().any(|&run| !public.of_run(run).is_empty())
            || submitted.iter().flat_map(|it| &it.runs).any(|run| missing.contains(run))
        {
            return Ok(Err(Unadoptable::Taken));
        }

        let recorded = published.image(program.recipe)?;
        let image = recorded.clone().or(here.image(program.recipe)?);
        let time = |(_, stored): &&Named| stored.as_ref().map(|it| it.provenance.time);
        let standing = public.attempts.iter().filter(|(stub, _)| !public.is_retracted(stub.id));
        let latest = standing.max_by_key(time);
        let slots: HashMap<Id, &Slot> = trials.slots.iter().map(|it| (it.cell.run, it)).collect();
        let (mut chosen, mut retried) = (Vec::new(), 0);
        for &run in missing {
            let Some(slot) = slots.get(&run).filter(|slot| slot.counted.is_some()) else {
                return Ok(Err(Unadoptable::Unfinished));
            };
            let Some(trial) = first_attempt(&history, slot, machine.cpu.as_deref()) else {
                return Ok(Err(Unadoptable::Chosen));
            };
            if !is_clean(program, &trial, recorded.as_ref()) {
                return Ok(Err(Unadoptable::Unclean));
            }
            let ran = trial.provenance.setting.as_ref().and_then(|it| it.image.as_ref());
            if ran != image.as_ref().map(|image| &image.digest)
                || !is_same_build(&(trial.attempt.stub(), Some(trial.clone())), latest)
            {
                return Ok(Err(Unadoptable::OtherBuild));
            }
            retried += usize::from(slot.attempt != Some(trial.id));
            chosen.push((run, trial));
        }
        let image = image.filter(|_| recorded.is_none()).map(|it| Image { generation: 0, ..it });
        Ok(Ok(Adoption { series, trials: chosen, image, retried }))
    }
}

impl Adoption {
    /// Gives `take` each run with what is to be stored for it. `base` is the writer's provenance.
    pub fn entries(
        self,
        store: &Store,
        base: &Provenance,
        mut take: impl FnMut(Id, Entry) -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let mut by_archive = HashMap::<_, Vec<_>>::new();
        for (run, trial) in self.trials {
            let name = trial.attempt.logs_name();
            by_archive.entry(trial.provenance.logs).or_default().push((name, (run, trial)));
        }
        for (at, wanted) in by_archive {
            let (archive, mut done) = (at.map(|at| store.archive(at)).transpose()?, Ok(()));
            Archive::deal(archive.as_ref(), wanted, |(run, trial), logs| {
                let provenance = Provenance {
                    lab_commit: base.lab_commit.clone(),
                    series: Some(self.series.clone()),
                    logs: None,
                    adopted: Some(base.time),
                    ..(*trial.provenance).clone()
                };
                // The rest of a longer run stays a trial.
                let mut attempt = Attempt { run, round: 0, ..trial.attempt.start() };
                attempt.borrowed.iter_mut().for_each(|borrowed| borrowed.logs = None);
                if done.is_ok() {
                    done = Entry::attempt(provenance, attempt, &logs.until(&trial.attempt))
                        .and_then(|entry| take(run, entry));
                }
            })?;
            done?;
        }
        Ok(())
    }
}
