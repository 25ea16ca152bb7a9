//! What the lab asks for, less what the store holds, less what stands in the way.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};

use super::obstacle::Obstacle;
use super::overlap::followers;
use super::request::{Conditions, Request};
use super::run::PendingRun;
use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::judge::JudgeError;
use crate::lab::{Experiment, Share, Unfit};
use crate::results::{Progress, Reader, Status, is_namesake};
use crate::run::schedule::Layout;
use crate::store::Source;

/// What holds for one experiment.
pub struct Decision<'a> {
    pub experiment: &'a Experiment,
    /// It is frozen and has been complete, so nothing of it is ever missing.
    pub is_settled: bool,
    /// The runs that the store lacks, or that are to be retried.
    pub missing: HashSet<Id>,
    /// How planners have changed, where that is why.
    pub changes: Vec<String>,
    /// What keeps all of it from being executed and recorded, the weightiest first.
    pub obstacles: Vec<Obstacle>,
    /// What keeps single runs from being executed.
    pub refusals: BTreeSet<Diagnostic>,
    /// The missing runs that were requested and that nothing refuses, `obstacles` aside.
    pub runs: Vec<PendingRun<'a>>,
    refused: Vec<Id>,
    /// The series with runs from shorter limits, which new runs may show to be unfit.
    raised: BTreeSet<Id>,
}

/// What becomes of a finished run. Of the experiments that have it, the most open one decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Storage {
    Clear,
    Sealed,
    /// It stays where it is, for a command that can tell how to store it.
    Later,
    /// Nobody asks for it at this commit, and there is no key to seal it.
    Unwanted,
}

pub struct Pending<'a> {
    pub decisions: Vec<Decision<'a>>,
    publish: bool,
    /// For a run of no experiment.
    stray: Storage,
    storage: OnceCell<HashMap<Id, Storage>>,
}

fn is_sealed(publish: bool, experiment: &Experiment) -> bool {
    publish && experiment.share != Share::Public
}

/// Why this checkout's file of `experiment` may not be what the lab has approved.
fn lack_of_approval(
    reader: &Reader<'_>,
    conditions: &Conditions,
    experiment: &Experiment,
) -> [Option<Obstacle>; 2] {
    let outdated = conditions.outdated.contains(&experiment.name).then_some(Obstacle::Outdated);
    [outdated, reader.approvals.hold(experiment).map(Obstacle::Held)]
}

/// The experiments whose published runs are to be in the clear, even if they were sealed once.
pub fn to_disclose<'a>(reader: &Reader<'a>, conditions: &Conditions) -> Vec<&'a Experiment> {
    let is_open = |experiment: &&Experiment| {
        !is_sealed(true, experiment)
            && lack_of_approval(reader, conditions, experiment).iter().all(Option::is_none)
    };
    reader.lab.experiments.values().filter(is_open).collect()
}

impl<'a> Decision<'a> {
    fn of(
        reader: &Reader<'_>,
        request: &Request,
        conditions: &Conditions,
        experiment: &'a Experiment,
    ) -> Result<Decision<'a>, JudgeError> {
        let (name, source) = (&experiment.name, request.source());
        let was_complete = |source| reader.snapshot(source).last_completion(name);
        let is_settled = experiment.frozen
            && (was_complete(Source::Published)?.is_some() || was_complete(source)?.is_some());
        let sealed = is_sealed(request.publish, experiment);
        let (mut runs, mut changes, mut raised) = (Vec::new(), Vec::new(), BTreeSet::new());
        if !is_settled {
            let (mut table, mut again) = (reader.table(experiment, source)?, HashSet::new());
            if !request.retry.is_empty() {
                let judged = reader.judge(table.clone(), source, None)?.runs.into_iter();
                let failed = judged.filter(|run| request.retry.contains(&run.judgement.outcome));
                again.extend(failed.map(|run| run.cell.run));
            }
            let borrowers = table.slots.iter().filter(|slot| slot.is_raised(experiment.limits));
            let borrowers = BTreeSet::from_iter(borrowers.map(|slot| slot.cell.planner));
            raised.extend(borrowers.into_iter().map(|it| table.layout.planners[it].series.id()));
            table.slots.retain(|slot| slot.attempt.is_none() || again.contains(&slot.cell.run));
            changes.extend(table.changes.values().cloned());
            runs = PendingRun::all(reader.lab, experiment, table, sealed);
        }
        if sealed && !runs.is_empty() && conditions.key_fault.is_none() && !conditions.in_workflow {
            let slots = reader.snapshot(source).secret_table_of(experiment)?.slots.into_iter();
            let mut stored: HashMap<_, _> =
                slots.filter_map(|slot| Some((slot.cell.run, slot.counted?))).collect();
            // A run that has had an attempt before is pending because that one would not do.
            for run in runs.iter_mut().filter(|run| run.round == 0) {
                run.stand_in =
                    stored.remove(&run.id).filter(|it| it.provenance.sealed).map(Box::new);
            }
        }

        let is_published = !(request.publish || request.named || is_settled)
            && Progress::of(reader, experiment, Some(Source::Published))?.status == Status::Done;
        let machine = &experiment.machine.name;
        let is_served = !conditions.in_workflow || reader.lab.ci.machines.contains(machine);
        let is_capped = request.publish && !runs.is_empty();
        let [outdated, held] = lack_of_approval(reader, conditions, experiment);
        let unpinned = experiment.planners.iter().find_map(|planner| planner.program.unpinned());
        let obstacles = [
            outdated,
            held.filter(|_| request.publish),
            experiment.start_after.filter(|at| *at > conditions.now).map(Obstacle::Scheduled),
            (!is_served).then_some(Obstacle::OtherMachine),
            (request.publish && is_namesake(reader, experiment)?).then_some(Obstacle::Namesake),
            reader.lab.over_cap(experiment).filter(|_| is_capped).map(Obstacle::OverCap),
            unpinned.filter(|_| request.publish && !is_settled).map(Obstacle::Unpinned),
            conditions.key_fault.clone().filter(|_| sealed && !is_settled).map(Obstacle::NoKey),
            is_published.then_some(Obstacle::Published),
        ];
        let missing = runs.iter().map(|run| run.id).collect();
        runs.retain(|run| {
            is_served
                && request.shard.is_none_or(|shard| shard.holds(run.task.digest))
                && request.only.as_ref().is_none_or(|only| only.contains(&run.series.id()))
        });
        let obstacles = obstacles.into_iter().flatten().collect();
        let (refusals, refused) = Default::default();
        Ok(Decision {
            experiment,
            is_settled,
            missing,
            changes,
            obstacles,
            refusals,
            runs,
            refused,
            raised,
        })
    }

    fn refuse(&mut self, refusal: impl Fn(&PendingRun<'_>) -> Option<Diagnostic>) {
        self.runs.retain(|run| {
            let Some(refusal) = refusal(run) else { return true };
            self.refusals.insert(refusal);
            self.refused.push(run.id);
            false
        });
    }

    /// Whether its runs are executed and its completion is recorded.
    pub fn is_due(&self) -> bool {
        self.obstacles.is_empty()
    }
}

impl<'a> Pending<'a> {
    pub fn decide(
        reader: &Reader<'a>,
        request: &Request,
        conditions: &Conditions,
    ) -> Result<Pending<'a>, JudgeError> {
        let (lab, in_workflow) = (reader.lab, conditions.in_workflow);
        let decide = |experiment| Decision::of(reader, request, conditions, experiment);
        let mut decisions = lab.experiments.values().map(decide).collect::<Result<Vec<_>, _>>()?;

        let to_load = decisions.iter().filter(|it| it.is_due() && !in_workflow);
        let tasks = to_load.flat_map(|it| &it.runs).map(|run| run.task.digest).collect();
        let unfit = Unfit::among(lab, &tasks, &reader.store.cache());
        let refusal = |&PendingRun { experiment, planner, task, .. }: &PendingRun<'_>| {
            let of_workflow = || in_workflow.then(|| lab.ci.obstacle(experiment, planner))?;
            let of_host = || {
                let why = format!("{} would run with no container", planner.program.label);
                Diagnostic::new(why).fix("if you trust it, pass --allow-host")
            };
            (unfit.fault(experiment, planner, task))
                .or_else(|| planner.program.lacking().cloned())
                .or_else(|| of_workflow().map(Diagnostic::new))
                .or_else(|| (planner.program.is_host() && !request.allow_host).then(of_host))
        };
        decisions.iter_mut().for_each(|decision| decision.refuse(refusal));

        let stray = match conditions.key_fault {
            // The experiments that were not named are not even loaded.
            _ if request.named => Storage::Later,
            None => Storage::Sealed,
            Some(_) => Storage::Unwanted,
        };
        Ok(Pending { decisions, publish: request.publish, stray, storage: OnceCell::new() })
    }

    pub fn due(&self) -> impl Iterator<Item = &Decision<'a>> {
        self.decisions.iter().filter(|decision| decision.is_due())
    }

    /// What is to be executed now: all but the [`Pending::followers`].
    pub fn runs(&self) -> Vec<&PendingRun<'a>> {
        let mut runs = self.distinct_runs();
        let later: HashSet<Id> = followers(&runs).iter().map(|(run, _)| run.id).collect();
        runs.retain(|run| !later.contains(&run.id));
        runs
    }

    /// Each run that waits for one under other time limits, which may stand for it, with that one.
    pub fn followers(&self) -> Vec<(&PendingRun<'a>, &PendingRun<'a>)> {
        followers(&self.distinct_runs())
    }

    /// Each run once: for a public experiment, if one asks for it.
    pub fn distinct_runs(&self) -> Vec<&PendingRun<'a>> {
        let mut runs = Vec::from_iter(self.due().flat_map(|decision| &decision.runs));
        runs.sort_by_key(|run| run.sealed);
        let mut seen = HashSet::new();
        runs.retain(|run| seen.insert(run.id));
        runs
    }

    /// The series in which host planners of different folders ask for one run. Only what the first
    /// reads can show whether that run is the others' too.
    pub fn shared_by_copies(&self) -> BTreeSet<Id> {
        let mut first = HashMap::new();
        let runs = self
            .due()
            .flat_map(|decision| &decision.runs)
            .filter(|run| run.planner.program.is_host());
        let copies = runs
            .filter(|run| *first.entry(run.id).or_insert(&run.planner.entry) != &run.planner.entry);
        copies.map(|run| run.series.id()).collect()
    }

    /// The series in which runs from shorter limits count, or are about to be copied.
    pub fn raised(&self) -> impl Iterator<Item = Id> {
        let copies = self.due().flat_map(|it| &it.runs).filter(|run| run.stand_in.is_some());
        self.due().flat_map(|it| it.raised.iter().copied()).chain(copies.map(|run| run.series.id()))
    }

    /// How many runs of the due experiments are refused.
    pub fn refused(&self) -> usize {
        self.due().flat_map(|decision| &decision.refused).collect::<HashSet<_>>().len()
    }

    /// For any run, also one that an earlier command has left to a cluster.
    pub fn storage(&self, run: Id) -> Storage {
        if !self.publish {
            return Storage::Clear;
        }
        let of = |sealed| if sealed { Storage::Sealed } else { Storage::Clear };
        let known = self.storage.get_or_init(|| {
            let mut known = HashMap::new();
            for decision in &self.decisions {
                let sealed = is_sealed(self.publish, decision.experiment);
                let own = if decision.is_due() { of(sealed) } else { Storage::Later };
                for cell in Layout::of(decision.experiment).cells() {
                    known.entry(cell.run).and_modify(|it| *it = own.min(*it)).or_insert(own);
                }
            }
            // A new attempt is open only if it is made for a public experiment.
            known.extend(self.distinct_runs().iter().map(|run| (run.id, of(run.sealed))));
            known
        });
        known.get(&run).copied().unwrap_or(self.stray)
    }
}
