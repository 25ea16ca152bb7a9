//! The one path from an engine's events to the store, the summary and the screen.

use std::collections::HashSet;

use super::carry::Carry;
use super::chooser::Chooser;
use super::engines::EngineEvent;
use super::first_runs::FirstRuns;
use super::progress::{Observer, Summary};
use super::recorder::{Recorder, is_watched};
use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::base::text::count;
use crate::pending::{Pending, PendingRun, Storage};
use crate::store::{Entry, Record, StoreError};

pub struct Session<'a, 's> {
    pub pending: &'a Pending<'a>,
    pub recorder: &'a mut Recorder<'s>,
    pub observer: &'a mut dyn Observer,
    pub summary: &'a mut Summary,
    /// The runs that are stored, or given up.
    pub ended: HashSet<Id>,
    pub first_runs: FirstRuns,
    pub carry: Carry<'a>,
    pub chooser: Option<&'a mut dyn Chooser>,
}

impl<'a> Session<'a, '_> {
    pub fn record(&mut self, event: EngineEvent<'_>) -> Result<(), StoreError> {
        match event {
            EngineEvent::Note(note) => self.observer.note(note),
            EngineEvent::Progress(runs) => self.advance(runs)?,
            EngineEvent::Image(image) => self.recorder.add_image(image)?,
            EngineEvent::Finished(run, execution) => {
                if !run.sealed {
                    let (measured, id) = (&execution.measurement, run.id.short());
                    let (ending, cpu) = (measured.ending(), measured.cpu_time);
                    let (planner, task) = (&run.planner.name, run.task.name());
                    tracing::debug!("{planner} on {task}: {ending}, {cpu:.3} s CPU, run {id}");
                }
                let base = self.recorder.provenance();
                let (provenance, attempt, logs) =
                    Entry::parts(base, &run.series, run.id, run.round, *execution);
                self.add(Entry::attempt(provenance, attempt, &logs)?, Some(run))?;
                self.ended.insert(run.id);
                self.summary.executed += 1;
                self.summary.left -= 1;
                self.summary.advanced.insert(run.experiment.name.clone());
                // The times of a job's lines would show how long single runs took.
                self.advance(usize::from(!(run.sealed && is_watched())))?;
            }
            EngineEvent::Wants(room, runs) => {
                *runs = self.chooser.as_mut().and_then(|chooser| chooser.choose(Some(room)));
            }
            // The reason and the moment would tell a public log how a sealed run went.
            EngineEvent::Disturbed(run, _) if run.sealed => {}
            EngineEvent::Disturbed(_, why) => self.observer.note(why),
            EngineEvent::Failed(runs, why) => {
                for run in &runs {
                    self.summary.failures.entry(run.series.id()).or_insert_with(|| why.text());
                }
                self.give_up(&runs, why);
            }
            EngineEvent::Cancelled(runs, why) => self.give_up(&runs, why),
            EngineEvent::Submitted { submission, sealed } => {
                self.recorder.add_submission(submission.clone(), sealed)?;
                self.recorder.save()?;
            }
            EngineEvent::Collected { entry, run, experiment } => {
                self.add(*entry, run)?;
                self.summary.collected += 1;
                self.summary.advanced.insert(experiment.to_owned());
            }
            EngineEvent::Stored(runs) => {
                runs.iter().try_for_each(|&run| self.copy(|carry| carry.due_with(run)))?;
                self.summary.left -= runs.len();
                self.observer.advance(runs.iter().filter(|run| self.ended.insert(**run)).count());
            }
            EngineEvent::Closed(submission) => {
                self.recorder.add_submission(submission.closing(), false)?
            }
            EngineEvent::Refresh => self.recorder.fetch()?,
            EngineEvent::Secure => {
                self.recorder.release()?;
                self.recorder.save()?;
            }
        }
        Ok(())
    }

    /// Every attempt passes here, so that no engine decides what is sealed.
    fn add(&mut self, mut entry: Entry, run: Option<&PendingRun<'_>>) -> Result<(), StoreError> {
        let Record::Attempt(attempt) = &entry.record else { return Ok(()) };
        let is_sealed = || self.pending.storage(attempt.run) != Storage::Clear;
        entry.provenance.sealed = run.map_or_else(is_sealed, |run| run.sealed);
        if let Some(run) = run.filter(|run| !run.sealed && self.first_runs.is_watching(run))
            && let Some(warning) = self.first_runs.see(run, attempt, &entry.logs()?)
        {
            self.observer.note(warning);
        }
        if let Some((chooser, run)) = self.chooser.as_mut().zip(run) {
            let notes = chooser.see(run, &entry).unwrap_or_else(|error| vec![error.into()]);
            notes.into_iter().for_each(|note| self.observer.note(note));
            self.observer.tally(chooser.tally());
        }
        let id = attempt.run;
        self.recorder.add(entry)?;
        self.copy(|carry| carry.due_with(id))
    }

    /// Stores the copies that are `due`.
    pub fn copy(
        &mut self,
        due: impl FnOnce(&mut Carry<'a>) -> Vec<&'a PendingRun<'a>>,
    ) -> Result<(), StoreError> {
        for run in due(&mut self.carry) {
            run.copy().map(|entry| self.recorder.add(entry)).transpose()?;
            // In a job's log, their number would tell how many runs had timed out.
            *if is_watched() { &mut self.summary.executed } else { &mut self.summary.copied } += 1;
            self.summary.left -= 1;
            self.summary.advanced.insert(run.experiment.name.clone());
            self.observer.advance(usize::from(!is_watched()));
        }
        Ok(())
    }

    fn advance(&mut self, runs: usize) -> Result<(), StoreError> {
        self.observer.advance(runs);
        self.recorder.save_if_due(self.summary.left, self.observer)
    }

    fn give_up(&mut self, runs: &[&PendingRun<'_>], why: Diagnostic) {
        self.summary.failed = true;
        self.ended.extend(runs.iter().map(|run| run.id));
        self.observer.note(match runs.len() {
            0 => why,
            runs => why.within(format!("{} left pending", count(runs, "run"))),
        });
        self.observer.advance(runs.len());
    }
}
