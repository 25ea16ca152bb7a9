//! The engine for a Slurm machine: collect what has finished, and submit what is in no job.
//!
//! A submission is recorded before `sbatch` is called, and its jobs are found by name. Slurm is asked
//! before results are read, and they are removed only once they are stored. So a crash at any moment
//! leads to no run being submitted twice, stored twice or lost.

mod cluster;
mod collect;
mod connection;
pub mod node;
mod submit;

use std::time::{Duration, Instant};

use cluster::Cluster;
use connection::{ClusterError, Connection};

use super::interface::{
    Assignment, Engine, EngineEvent, Examination, Next, Outbox, Queue, Runtimes, Watch,
};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::count;
use crate::execute::host;
use crate::execute::slurm::{Controller, Shape};
use crate::lab::{Experiment, Machine};
use crate::store::StoreError;

/// How long `--wait` bears with a controller or a remote that does not answer.
const PATIENCE: Duration = Duration::from_secs(30 * 60);

pub struct Slurm;

/// What Slurm says to the jobs of `experiment`. Nothing is submitted.
fn forecast(
    controller: &Controller,
    experiment: &Experiment,
    runtimes: &Runtimes,
) -> Result<String, Diagnostic> {
    for program in experiment.planners.iter().map(|planner| &planner.program) {
        host::check(program)?;
        if program.needs_container() && runtimes.apptainer.is_none() {
            return Err(format!("{} needs apptainer", program.label).into());
        }
    }
    let machine = &experiment.machine;
    let runs = experiment.size();
    let shape = Shape::new(experiment.limits, machine.job_time, runs, machine.max_jobs);
    controller.test(machine, &shape)?;
    Ok(format!("{} of {}", count(runs.div_ceil(shape.runs), "job"), count(shape.runs, "run")))
}

impl Engine for Slurm {
    fn start<'a>(
        &self,
        work: Assignment<'a>,
        send: &mut Outbox<'_>,
    ) -> Result<Next<'a>, StoreError> {
        let (name, is_here) = (&work.machine.name, Controller::is_installed());
        if work.runs.is_empty() && (!is_here || work.snapshot()?.open_submissions(name)?.is_empty())
        {
            return Ok(Next::Done);
        }
        if !is_here && !work.request.named {
            let runs = count(work.runs.len(), "run");
            let note = format!("There is no sbatch here for {runs} of the machine `{name}`.");
            send(EngineEvent::Note(Diagnostic::note(note)))?;
            return send(EngineEvent::Progress(work.runs.len())).map(|()| Next::Done);
        }
        let error = match Connection::open(work.machine) {
            Ok(it) if it.spool.root().starts_with(&work.lab.root) => ClusterError::SpoolInLab,
            Ok(connection) => {
                let mut cluster = Box::new(Cluster { work, connection, seen: Default::default() });
                return Ok(if cluster.look(send)? { Next::Watch(cluster) } else { Next::Done });
            }
            Err(error) => error,
        };
        send(EngineEvent::Failed(work.runs, error.into())).map(|()| Next::Done)
    }

    fn examine(&self, machine: &Machine) -> Examination {
        match Connection::open(machine) {
            Ok(Connection { controller, spool, .. }) => {
                let (Controller { version, cluster, .. }, spool) =
                    (&controller, spool.root().display());
                Examination::Works {
                    about: Some(format!("Slurm {version} on {cluster}; nodes must see {spool}")),
                    forecast: Box::new(move |it, runtimes| forecast(&controller, it, runtimes)),
                }
            }
            Err(error) if Controller::is_installed() => Examination::Broken(error.into()),
            Err(error) => Examination::Elsewhere(error.into()),
        }
    }

    fn queue(&self, machine: &Machine) -> Option<Result<Box<dyn Queue>, Diagnostic>> {
        Some(Connection::open(machine).map(|it| Box::new(it) as _).map_err(Diagnostic::from))
    }
}

impl Cluster<'_> {
    fn collect_and_submit(&mut self, send: &mut Outbox<'_>) -> Result<(), ClusterError> {
        let _lock = self.connection.spool.lock()?;
        send(EngineEvent::Refresh)?;
        let outstanding = self.collect(send)?;
        self.seen.is_busy = outstanding.is_awaited;
        self.submit(send, &outstanding)
    }
}

impl Watch for Cluster<'_> {
    fn look(&mut self, send: &mut Outbox<'_>) -> Result<bool, StoreError> {
        let Err(error) = self.collect_and_submit(send) else {
            self.seen.failing = None;
            return Ok(self.seen.is_busy);
        };
        let may_pass = matches!(
            error,
            ClusterError::Slurm(_)
                | ClusterError::Store(StoreError::Remote { .. } | StoreError::Refused { .. })
        );
        let failing = self.seen.failing.get_or_insert_with(Instant::now).elapsed();
        if self.work.request.wait && self.seen.is_busy && may_pass && failing < PATIENCE {
            self.tell_once(send, Diagnostic::from(error).and("trying again").warning())?;
            return Ok(true);
        }
        match error {
            ClusterError::Store(error) => Err(error),
            error => {
                send(EngineEvent::Failed(self.give_up(|_| true), error.into())).map(|()| false)
            }
        }
    }
}
