//! Hands the runs that are in no job to Slurm, as job arrays of one experiment each.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::cluster::Cluster;
use super::collect::Outstanding;
use super::connection::ClusterError;
use super::node::Label;
use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::base::text::count;
use crate::execute::apptainer::{Apptainer, Images};
use crate::execute::build::Builder;
use crate::execute::slurm::{Packer, Shape};
use crate::execute::{self, host, local};
use crate::lab::Program;
use crate::pending::PendingRun;
use crate::runner::engines::interface::{EngineEvent, Outbox};
use crate::store::Submission;

impl<'a> Cluster<'a> {
    /// Gives `program` its image or its build. Returns false if the budget runs out first.
    fn prepare(&mut self, send: &mut Outbox<'_>, program: &Program) -> Result<bool, ClusterError> {
        host::check(program)?;
        let (spool, is_clean) = (&self.connection.spool, self.work.request.publish);
        let builder = Builder { spool, is_clean, note: &|note| note.emit() };
        let build = local::until(self.work.request.deadline, builder.get(program));
        let Some(build) = local::block_on(build).transpose()? else { return Ok(false) };
        self.seen.builds.extend(build.map(|dir| (program.recipe, dir)));
        while program.needs_container() && !self.seen.sifs.contains_key(&program.recipe) {
            self.work.borrow_image(program.recipe, send)?;
            let recorded = self.work.snapshot()?.image(program.recipe)?;
            let images = Images {
                apptainer: &Apptainer::find().map_err(execute::ExecuteError::from)?,
                spool: &self.connection.spool,
                registry: self.work.registry(),
                is_clean,
                note: &|note| note.emit(),
            };
            let sif =
                local::until(self.work.request.deadline, images.get(program, recorded.as_ref()));
            let Some(sif) = local::block_on(sif).transpose()? else { return Ok(false) };
            // If another writer's image was recorded first, the next pass gets that one.
            if self.work.offer_image(&sif.record, send)? {
                self.seen.sifs.insert(program.recipe, sif);
            }
        }
        Ok(true)
    }

    /// The runs that are in no job and whose planners are ready, by experiment.
    fn ready(
        &mut self,
        send: &mut Outbox<'_>,
        outstanding: &Outstanding,
    ) -> Result<IndexMap<&'a str, Vec<&'a PendingRun<'a>>>, ClusterError> {
        let mut free = self.work.runs.clone();
        free.retain(|run| {
            !outstanding.runs.contains(&run.id) && !self.seen.given_up.contains(&run.id)
        });
        let programs = free.iter().map(|run| (run.planner.program.recipe, &run.planner.program));
        for (recipe, program) in programs.collect::<IndexMap<_, _>>() {
            match self.prepare(send, program) {
                Ok(true) => {}
                Ok(false) => return Ok(IndexMap::new()),
                Err(ClusterError::Execute(error)) => {
                    let its = self.give_up(|run| {
                        run.planner.program.recipe == recipe && !outstanding.runs.contains(&run.id)
                    });
                    send(EngineEvent::Failed(its, error.into()))?;
                }
                Err(error) => return Err(error),
            }
        }
        let mut ready = IndexMap::<_, Vec<_>>::new();
        for work in free.into_iter().filter(|run| !self.seen.given_up.contains(&run.id)) {
            ready.entry(work.experiment.name.as_str()).or_default().push(work);
        }
        Ok(ready)
    }

    pub(super) fn submit(
        &mut self,
        send: &mut Outbox<'_>,
        outstanding: &Outstanding,
    ) -> Result<(), ClusterError> {
        let ready = self.ready(send, outstanding)?;
        let (max_jobs, mut queued) = (self.work.machine.max_jobs, outstanding.jobs);
        let mut held_back = 0;
        for work in ready.into_values() {
            let room = max_jobs.saturating_sub(queued);
            let shape = Shape::new(
                work[0].experiment.limits,
                self.work.machine.job_time,
                work.len(),
                max_jobs,
            );
            let fitting = work.len().min(room * shape.runs);
            // Topping a full queue up job by job would make thousands of arrays.
            let now =
                if fitting < work.len() && room < max_jobs.div_ceil(10) { 0 } else { fitting };
            held_back += work.len() - now;
            for array in
                work[..now].chunks(self.connection.controller.max_array.saturating_mul(shape.runs))
            {
                match self.submit_array(send, array, &shape) {
                    Ok(jobs) => (queued, self.seen.is_busy) = (queued + jobs, true),
                    Err(error @ ClusterError::Store(_)) => return Err(error),
                    Err(error) => {
                        let rest =
                            work.iter().map(|run| run.id).skip_while(|id| *id != array[0].id);
                        let rest: HashSet<Id> = rest.collect();
                        let rest = self.give_up(|run| rest.contains(&run.id));
                        send(EngineEvent::Failed(rest, error.into()))?;
                        break;
                    }
                }
            }
        }
        if held_back > 0 {
            self.seen.is_busy = true;
            let text = format!(
                "The machine's `max_jobs` is {max_jobs}, so some runs are submitted only as jobs end."
            );
            self.tell_once(send, Diagnostic::note(text))?;
        }
        Ok(())
    }

    fn fill_folder(
        &self,
        submission: &Submission,
        work: &[&PendingRun<'_>],
    ) -> Result<(), ClusterError> {
        let folder = self.connection.folder(submission);
        folder.create(submission.jobs().len(), Apptainer::find().ok().as_ref())?;
        let options = local::LocalOptions {
            sifs: self.seen.sifs.clone(),
            builds: self.seen.builds.clone(),
            ..local::LocalOptions::of(self.work.machine)
        };
        let mut packer = Packer::new(&folder)?;
        for job in work.chunks(submission.runs_per_job) {
            let runs = job.iter().map(|run| (run.series.clone(), run.round)).collect();
            let label = Label { provenance: self.work.provenance.clone(), runs };
            packer.add(label, job.iter().map(|run| run.job()).collect(), &options)?;
        }
        Ok(packer.finish()?)
    }

    /// Returns the number of its jobs.
    fn submit_array(
        &mut self,
        send: &mut Outbox<'_>,
        work: &[&PendingRun<'_>],
        shape: &Shape,
    ) -> Result<usize, ClusterError> {
        let id = Id::random();
        let submission = Submission {
            id,
            machine: self.work.machine.name.clone(),
            job: format!("planalyze-{}", id.short()),
            runs: work.iter().map(|run| run.id).collect(),
            closed: false,
            experiment: work[0].experiment.name.clone(),
            runs_per_job: shape.runs,
            place: self.connection.place,
            sealed: None,
        };
        send(EngineEvent::Submitted { submission: &submission, sealed: work[0].sealed })?;
        let (folder, jobs) = (self.connection.folder(&submission), submission.jobs().len());
        let submitted = self.fill_folder(&submission, work).and_then(|()| {
            let (name, at_once) = (&submission.job, self.work.request.jobs);
            Ok(self.connection.controller.submit(
                self.work.machine,
                name,
                &folder,
                shape,
                jobs,
                at_once,
            )?)
        });
        let number = match submitted {
            Ok(number) => number,
            // A busy controller may take the jobs and fail to say so.
            Err(_) if !self.connection.queue(std::slice::from_ref(&submission))?.is_empty() => {
                submission.job.clone()
            }
            Err(error) => {
                folder.remove();
                send(EngineEvent::Closed(&submission))?;
                return Err(error);
            }
        };
        self.seen.watched.insert(id);
        let (runs, name) = (count(work.len(), "run"), &submission.experiment);
        send(EngineEvent::Note(Diagnostic::note(format!(
            "Submitted {runs} of {name} as {} of the array {number}.",
            count(jobs, "job")
        ))))?;
        Ok(jobs)
    }
}
