//! Carries out `planalyze cancel`.

use super::engines;
use crate::base::diagnostic::{Diagnostic, suggest};
use crate::base::text::count;
use crate::lab::{Lab, Machine};
use crate::note;
use crate::store::{Record, Source, Store, Submission};

#[derive(Default)]
pub struct Cancelled {
    pub jobs: usize,
    /// Some were submitted from elsewhere, and go on.
    pub failed: bool,
}

/// Cancels the jobs of the named `experiments`, or of all. With `forget`, what they have not
/// delivered is given up.
pub fn cancel(
    lab: &Lab,
    store: &Store,
    sources: &[Source],
    experiments: &[String],
    forget: bool,
) -> Result<Cancelled, Diagnostic> {
    let (mut cancelled, mut submitted) = (Cancelled::default(), Vec::new());
    for machine in lab.machines.values().filter(|machine| machine.engine.traits().queues) {
        for &source in sources {
            let mut open = store.snapshot(source)?.open_submissions(&machine.name)?;
            submitted.extend(open.iter().map(|each| each.experiment.clone()));
            open.retain(|each| experiments.is_empty() || experiments.contains(&each.experiment));
            if open.is_empty() {
                continue;
            }
            cancelled.add(machine, &open, forget)?;
            if forget {
                let mut writer = store.writer(source)?;
                open.iter()
                    .try_for_each(|it| writer.add_record(Record::Submission(it.closing())))?;
                writer.save()?;
                note!("Forgot {}.", count(open.len(), "job array"));
            }
        }
    }
    for name in experiments.iter().filter(|it| !submitted.is_empty() && !submitted.contains(it)) {
        note!("`{name}` has no jobs; {}", suggest(name, &submitted));
    }
    Ok(cancelled)
}

impl Cancelled {
    fn add(
        &mut self,
        machine: &Machine,
        open: &[Submission],
        forget: bool,
    ) -> Result<(), Diagnostic> {
        let queue = match engines::of(machine).queue(machine).transpose() {
            Err(error) if forget => {
                error.within("no job is cancelled").warning().emit();
                None
            }
            queue => queue?,
        };
        for submission @ Submission { job, experiment, .. } in open {
            if let Some(queue) = queue.as_ref().filter(|queue| queue.owns(submission)) {
                self.jobs += queue.cancel(submission)?;
                if forget {
                    queue.discard(submission);
                }
            } else if !forget {
                let why = format!(
                    "the array {job} of {experiment} was submitted with another account, cluster or spool"
                );
                Diagnostic::new(why).fix("cancel it there, or give it up with --forget").emit();
                self.failed = true;
            }
        }
        Ok(())
    }
}
