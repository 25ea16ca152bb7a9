//! The engine that executes runs on this computer, while the command waits.

use std::collections::HashMap;
use std::ops::ControlFlow;

use super::demand::Demand;
use super::interface::{
    Assignment, Engine, EngineEvent, Examination, Next, Outbox, Queue, Runtimes,
};
use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::base::text::count;
use crate::execute::host;
use crate::execute::local::{self, End, LocalEvent, LocalOptions, Pool};
use crate::lab::{Experiment, Machine};
use crate::pending::PendingRun;
use crate::run::job::Image;
use crate::store::StoreError;

pub struct Local;

/// The recorded image of each of the runs that has one.
fn images(work: &Assignment<'_>, send: &mut Outbox<'_>) -> Result<HashMap<Id, Image>, StoreError> {
    let programs = work.runs.iter().map(|run| (run.planner.program.recipe, &run.planner.program));
    let mut images = HashMap::new();
    for (recipe, program) in programs.collect::<HashMap<_, _>>() {
        if program.needs_apptainer(work.machine.runtime) {
            work.borrow_image(recipe, send)?;
        }
        if program.needs_container() {
            images.extend(work.snapshot()?.image(recipe)?.map(|image| (recipe, image)));
        }
    }
    Ok(images)
}

/// One pass over the runs.
struct Pass<'w, 'a> {
    work: &'w Assignment<'a>,
    /// Each run that has not ended.
    open: Vec<Option<&'a PendingRun<'a>>>,
    /// Another writer's image was recorded before ours, so a new pass must use that.
    has_wrong_image: bool,
    failure: Option<StoreError>,
    demand: Option<Demand>,
}

impl Pass<'_, '_> {
    fn is_over(&self) -> bool {
        self.has_wrong_image || self.failure.is_some() || self.is_sated()
    }

    fn is_sated(&self) -> bool {
        self.demand.as_ref().is_some_and(Demand::is_over)
    }

    fn handle(&mut self, event: LocalEvent, send: &mut Outbox<'_>) -> Result<(), StoreError> {
        let has_room = self.demand.as_mut().is_some_and(|demand| demand.note(&event));
        self.relay(event, send)?;
        match &mut self.demand {
            Some(demand) if has_room && !self.has_wrong_image => demand.ask(send),
            _ => Ok(()),
        }
    }

    fn relay(&mut self, event: LocalEvent, send: &mut Outbox<'_>) -> Result<(), StoreError> {
        match event {
            LocalEvent::Note(note) => send(EngineEvent::Note(note)),
            LocalEvent::Image(image) => {
                self.has_wrong_image |= !self.work.offer_image(&image, send)?;
                Ok(())
            }
            LocalEvent::Finished(job, execution) => {
                let Some(run) = self.open[job] else { return Ok(()) };
                if self.is_over() && execution.setting.image.is_some() {
                    let recorded = self.work.snapshot()?.image(run.planner.program.recipe)?;
                    if recorded.map(|image| image.digest) != execution.setting.image {
                        return Ok(());
                    }
                }
                self.open[job] = None;
                send(EngineEvent::Finished(run, execution))
            }
            LocalEvent::Disturbed(job, why) => {
                send(EngineEvent::Disturbed(self.work.runs[job], why))
            }
            LocalEvent::Failed { jobs, reason } => {
                let runs = jobs.iter().filter_map(|job| self.open[*job].take());
                // Few of them would have been asked for, so their number says nothing.
                let runs = runs.filter(|_| self.demand.is_none());
                send(EngineEvent::Failed(runs.collect(), reason))
            }
            LocalEvent::Ready(_) | LocalEvent::Started(_) | LocalEvent::Tick => {
                send(EngineEvent::Progress(0))
            }
        }
    }
}

fn forecast(experiment: &Experiment, runtimes: &Runtimes) -> Result<String, Diagnostic> {
    let (limits, mut fewest) = (&experiment.limits, usize::MAX);
    for program in experiment.planners.iter().map(|planner| &planner.program) {
        let (machine, runtime) = match program.needs_container() {
            _ if program.needs_apptainer(experiment.machine.runtime) => {
                (&runtimes.apptainer, "apptainer")
            }
            true => (&runtimes.docker, "docker"),
            false => (&runtimes.host, "host"),
        };
        let machine = machine.as_ref().ok_or(format!("{} needs {runtime}", program.label))?;
        host::check(program)?;
        if let Some(reason) = local::refusal(machine, limits, experiment.machine.cpu.as_deref()) {
            return Err(reason.into());
        }
        fewest = fewest.min(Pool::capacity(machine, Pool::needs(limits, runtime == "docker")));
    }
    Ok(format!("{} at once", count(fewest, "run")))
}

impl Engine for Local {
    fn start<'a>(
        &self,
        mut work: Assignment<'a>,
        send: &mut Outbox<'_>,
    ) -> Result<Next<'a>, StoreError> {
        while !work.runs.is_empty() {
            let demand = work.on_demand.then(|| Demand::new(&work.runs));
            let options = LocalOptions {
                gate: demand.as_ref().map(|demand| demand.gate.clone()),
                jobs: work.request.jobs,
                deadline: work.request.deadline,
                images: images(&work, send)?,
                registry: work.registry().map(str::to_owned),
                builds_clean: work.request.publish,
                ..LocalOptions::of(work.machine)
            };
            let jobs = Vec::from_iter(work.runs.iter().map(|run| run.job()));
            let open = work.runs.iter().copied().map(Some).collect();
            let mut pass =
                Pass { work: &work, open, has_wrong_image: false, failure: None, demand };
            let end = local::run(&jobs, &options, &mut |event| {
                if let Err(error) = pass.handle(event, send) {
                    pass.failure.get_or_insert(error);
                }
                if pass.is_over() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            work.runs = match pass {
                Pass { failure: Some(error), .. } => return Err(error),
                Pass { has_wrong_image: true, open, .. } => open.into_iter().flatten().collect(),
                _ if end == End::Interrupted && !pass.is_sated() => return Ok(Next::Interrupted),
                _ => Vec::new(),
            };
        }
        Ok(Next::Done)
    }

    fn takes_runs_on_demand(&self) -> bool {
        true
    }

    fn examine(&self, _: &Machine) -> Examination {
        Examination::Works { about: None, forecast: Box::new(forecast) }
    }

    fn queue(&self, _: &Machine) -> Option<Result<Box<dyn Queue>, Diagnostic>> {
        None
    }
}
