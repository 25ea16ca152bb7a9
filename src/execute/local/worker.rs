//! One supervisor on its cores, taking a group's jobs in turn.

use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use planalyze_supervisor::{Opened, Request, Setup};

use super::shared::LocalEvent;
use super::tries::{Doubt, Signs};
use super::workload::{JobGroup, Launcher, Workload};
use crate::base::diagnostic::Diagnostic;
use crate::execute::apptainer::ApptainerContainer;
use crate::execute::build;
use crate::execute::conversation::Conversation;
use crate::execute::docker::DockerContainer;
use crate::execute::error::{DockerError, ExecuteError};
use crate::execute::exchange;
use crate::execute::exchange::Sieves;
use crate::execute::host::Process;
use crate::execute::used::FileChange;
use crate::lab::Launch;
use crate::run::job::{Execution, Home, Job, Setting};

/// After this many of our own failures in a row, the rest of a group stays pending.
const MAX_FAILURES: usize = 3;

pub struct Worker {
    pub workload: Arc<Workload>,
    pub group: usize,
    pub runtime: Launcher,
    pub cpus: Vec<u32>,
}

/// A failure of ours, and whether it will meet the group's other jobs too.
struct Failure {
    error: ExecuteError,
    lasting: bool,
}

fn lasting(error: impl Into<ExecuteError>) -> Failure {
    Failure { error: error.into(), lasting: true }
}

fn passing(error: ExecuteError) -> Failure {
    Failure { error, lasting: false }
}

impl Worker {
    /// Runs `job` and further ones, until it is another group's turn or the supervisor is spent.
    pub async fn work(&self, mut job: Option<usize>) {
        let Some(first) = job else { return };
        let shared = &self.workload.shared;
        let result = match &self.runtime {
            Launcher::Host(stamps) => match Process::start() {
                Ok((process, mut conversation)) => {
                    let (setup, request) =
                        (process.setup(&self.cpus), |job: &Job| process.request(job, stamps));
                    let result = self.serve(&mut conversation, &setup, request, &mut job).await;
                    process.end(conversation).await;
                    result
                }
                Err(error) => Err(lasting(error)),
            },
            Launcher::Docker(daemon, image) => {
                let limits = shared.jobs[first].limits;
                let container =
                    DockerContainer::new(daemon.clone(), image.clone(), limits, &self.cpus);
                // Never cut short, or the container could appear after we had removed it.
                let result = match container.start().await {
                    Ok(mut conversation) => {
                        let request = |job: &Job| container.request(job);
                        self.serve(&mut conversation, &container.setup(), request, &mut job).await
                    }
                    Err(error) => Err(lasting(error)),
                };
                container.remove().await;
                result
            }
            Launcher::Apptainer(apptainer, sif) => {
                match ApptainerContainer::start(apptainer, &sif.path) {
                    Ok((container, mut conversation)) => {
                        let setup = container.setup(&self.cpus);
                        let request = |job: &Job| {
                            Ok(exchange::request(job, job.command.clone(), sif.env.clone())?)
                        };
                        let result = self.serve(&mut conversation, &setup, request, &mut job).await;
                        let result = result.map_err(|failure| Failure {
                            error: container.explain(failure.error),
                            ..failure
                        });
                        container.end(conversation).await;
                        result
                    }
                    Err(error) => Err(lasting(error)),
                }
            }
        };
        if let Err(failure) = result {
            shared.unless_stopped(self.give_up(job, failure)).await;
        }
    }

    /// On failure, `current` is the job that was due.
    async fn serve(
        &self,
        conversation: &mut Conversation,
        setup: &Setup,
        request: impl Fn(&Job) -> Result<Request, ExecuteError>,
        current: &mut Option<usize>,
    ) -> Result<(), Failure> {
        let (shared, began) = (&self.workload.shared, Instant::now());
        let Some(ready) = shared.unless_stopped(conversation.set_up(setup)).await else {
            return Ok(());
        };
        let (runtime, image) = match &self.runtime {
            Launcher::Host(_) => ("host", None),
            Launcher::Docker(_, image) => ("docker", Some(image.record.digest.clone())),
            Launcher::Apptainer(_, sif) => ("apptainer", Some(sif.record.digest.clone())),
        };
        let setting = Arc::new(Setting {
            runtime: runtime.into(),
            image,
            hardware: self.workload.hardware.clone(),
            method: ready.map_err(lasting)?.methods.into_iter().collect(),
            uses: Default::default(),
            clean_build: matches!(&self.runtime, Launcher::Host(stamps) if stamps.is_clean),
        });
        while let Some(index) = *current {
            let permit =
                shared.unless_stopped(self.workload.unhandled.clone().acquire_owned()).await;
            let Some(Ok(permit)) = permit else { break };
            if let Some(spare) = shared.time_to_spare(index) {
                let job = &shared.jobs[index];
                let mut request = request(job).map_err(passing)?;
                request.limits.overtime = request.limits.overtime.min(spare);
                shared.send(LocalEvent::Started(index));
                let (started, mut sieves) = (Timestamp::now(), Sieves::new(&job.rules));
                let report = shared.unless_stopped(conversation.run(&request, &mut sieves)).await;
                // The signal that stops us may have reached the planner too.
                let Some(report) = report.filter(|_| !shared.is_stopping()) else { break };
                let mut report = report.map_err(passing)?;
                let (reusable, signs) = (report.reusable, Signs::of(&report));
                let opened = report.is_traced.then(|| std::mem::take(&mut report.opened));
                let mut execution = exchange::execution(report, sieves, setting.clone(), started);
                let change = self.note_uses(job, opened, &mut execution)?;
                let doubt = self.workload.tries().doubt(index, job, &execution, &signs);
                match doubt.or(change) {
                    Some(doubt) => self.try_later(index, doubt).map_err(passing)?,
                    None => {
                        let finished = LocalEvent::Finished(index, Box::new(execution));
                        let _ = shared.events.send((finished, Some(permit)));
                        self.workload.groups()[self.group].failures = 0;
                    }
                }
                if !reusable {
                    break;
                }
            }
            shared.unless_stopped(self.workload.wait_for_job()).await;
            *current = self.next(began.elapsed());
        }
        Ok(())
    }

    /// Records what a host planner has `opened`, where that could be seen. Fails if the planner
    /// has changed since its earlier runs.
    fn note_uses(
        &self,
        job: &Job,
        opened: Option<Vec<Opened>>,
        execution: &mut Execution,
    ) -> Result<Option<Doubt>, Failure> {
        let (Launcher::Host(stamps), label) = (&self.runtime, &job.program.label) else {
            return Ok(None);
        };
        stamps.check().map_err(lasting)?;
        let (opened, home) = match (&job.program.launch, &stamps.build) {
            (Launch::Host { lab, dir, lists_files, .. }, _) => {
                let untraced = || lasting(ExecuteError::Untraced(label.clone()));
                (opened.or(lists_files.then(Vec::new)).ok_or_else(untraced)?, Home { lab, dir })
            }
            (Launch::Source(source), Some(dir)) => {
                let opened = build::outside_of(dir, opened.unwrap_or_default(), label);
                (opened.map_err(lasting)?, Home { lab: &source.lab, dir })
            }
            _ => return Ok(None),
        };
        match self.workload.seen().uses(opened, &job.program, home) {
            Ok(uses) => Arc::make_mut(&mut execution.setting).uses = uses,
            Err(FileChange::During(path)) => return Ok(Some(Doubt::Changed(path))),
            Err(FileChange::Between(error)) => return Err(lasting(error)),
        }
        Ok(None)
    }

    /// Puts a job that gave no result last in line, unless it has had all its tries.
    fn try_later(&self, job: usize, doubt: Doubt) -> Result<(), ExecuteError> {
        if !self.workload.tries().may_repeat(job) {
            return Err(ExecuteError::Disturbed(doubt.to_string()));
        }
        let label = &self.workload.shared.jobs[job].program.label;
        self.workload.shared.send(LocalEvent::Disturbed(
            job,
            Diagnostic::note(format!("a run of {label} is tried again: {doubt}")),
        ));
        self.workload.groups()[self.group].queue.push_back(job);
        Ok(())
    }

    /// The group's next job, unless our turn is over and another group's job is first in line.
    fn next(&self, age: Duration) -> Option<usize> {
        // Long enough that starting a supervisor costs little in comparison.
        let turn =
            Duration::from_secs(if matches!(self.runtime, Launcher::Host(_)) { 1 } else { 30 });
        let mut groups = self.workload.groups();
        if age > turn && self.workload.first_in_line(&mut groups) != Some(self.group) {
            return None;
        }
        groups[self.group].queue.pop_front()
    }

    async fn give_up(&self, job: Option<usize>, Failure { mut error, lasting }: Failure) {
        let gone = match &self.runtime {
            Launcher::Docker(daemon, _) => !daemon.is_alive().await,
            _ => false,
        };
        let (mut groups, mut jobs) = (self.workload.groups(), Vec::from_iter(job));
        let group = &mut groups[self.group];
        // An edited task fails its own runs and says nothing of the others.
        group.failures += usize::from(!matches!(error, ExecuteError::Input(_)));
        if gone {
            error = DockerError::Gone.into();
            let contained = groups.iter_mut().filter(|g| matches!(g.runtime, Launcher::Docker(..)));
            jobs.extend(contained.flat_map(JobGroup::drain));
        } else if lasting || group.failures >= MAX_FAILURES {
            jobs.extend(group.drain());
        }
        self.workload.shared.fail(jobs, error);
    }
}
