//! Decides when finished runs are committed and pushed.

use std::collections::BTreeMap;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::progress::{Observer, RunError};
use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::lab::{Experiment, Lab, Planner};
use crate::results::{Reader, keep_judgements};
use crate::run::job::Image;
use crate::store::{
    Entry, Provenance, Record, Source, SourceTree, Store, StoreError, Submission, Table, Writer,
};

/// Commits come soon at first, then ever more rarely: larger batches compress better.
const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_secs(180);
/// What an interrupted command waits for its last push.
const LAST_PUSH: Duration = Duration::from_secs(3);
/// A power cut costs at most the runs that ended within this.
const SYNC_PAUSE: Duration = Duration::from_secs(1);
/// Before its end, a command releases sealed runs only this rarely, and only while so many go out
/// and so many are still to come that none stands out.
const RELEASE_PAUSE: Duration = Duration::from_secs(3600);
pub const CROWD: usize = 16;

/// Whether this is a workflow's job, whose start and output anyone who sees the repository sees.
pub fn is_watched() -> bool {
    crate::env("GITHUB_ACTIONS").is_some()
}

pub struct Recorder<'s> {
    store: &'s Store,
    writer: Writer<'s>,
    pause: Duration,
    saved: Instant,
    synced: Instant,
    released: Instant,
    /// Whether the command has sealed runs. The date of a commit must then not tell how long they
    /// took, so only a public run's end leads to one.
    pub has_sealed: bool,
    has_new_public: bool,
    /// The push that is under way. It has its own thread, so that runs are journalled meanwhile.
    pushing: Option<Receiver<Result<(), StoreError>>>,
}

impl<'s> Recorder<'s> {
    pub fn open(store: &'s Store, source: Source) -> Result<Recorder<'s>, StoreError> {
        let writer = store.writer(source)?;
        if source == Source::Published {
            store.fetch()?;
        }
        let [saved, synced, released] = [Instant::now(); 3];
        Ok(Recorder {
            store,
            writer,
            pause: FIRST_PAUSE,
            saved,
            synced,
            released,
            has_sealed: false,
            has_new_public: false,
            pushing: None,
        })
    }

    fn publishes(&self) -> bool {
        self.writer.source() == Source::Published
    }

    fn pushes(&self) -> bool {
        self.publishes() && !self.store.has_no_remote()
    }

    pub fn provenance(&self) -> &Provenance {
        self.writer.provenance()
    }

    pub fn add(&mut self, entry: Entry) -> Result<(), StoreError> {
        self.has_new_public |= !entry.provenance.sealed;
        self.writer.add(entry)
    }

    /// `sealed` says whether its runs will be.
    pub fn add_submission(
        &mut self,
        submission: Submission,
        sealed: bool,
    ) -> Result<(), StoreError> {
        self.writer.add_submission(submission, sealed)?;
        self.writer.commit().map(drop)
    }

    /// Learns what other publishers have pushed.
    pub fn fetch(&mut self) -> Result<(), StoreError> {
        if let Some(earlier) = self.pushing.take() {
            let _ = earlier.recv();
        }
        if self.publishes() { self.store.fetch() } else { Ok(()) }
    }

    pub fn unseal(&mut self, table: &Table) -> Result<(), StoreError> {
        self.writer.unseal(table)
    }

    pub fn image(&self, recipe: Id) -> Result<Option<Image>, StoreError> {
        self.store.snapshot(self.writer.source())?.image(recipe)
    }

    pub fn add_image(&mut self, image: Image) -> Result<(), StoreError> {
        if self.image(image.recipe)?.as_ref() != Some(&image) {
            self.writer.add_record(Record::Image(image))?;
            self.save()?;
        }
        Ok(())
    }

    /// Records which files the commits of `planners` have, where that is news.
    pub fn add_source_trees<'p>(
        &mut self,
        planners: impl Iterator<Item = &'p Planner>,
    ) -> Result<(), StoreError> {
        let pinned = planners.filter(|planner| planner.program.unpinned().is_none());
        let trees = pinned.filter_map(|planner| planner.program.tree());
        for (commit, tree) in BTreeMap::from_iter(trees.filter_map(|it| Some((it.key()?, it.id)))) {
            if self.store.snapshot(self.writer.source())?.source_tree(commit)?.is_none() {
                self.writer.add_record(Record::SourceTree(SourceTree { commit, tree }))?;
            }
        }
        Ok(())
    }

    /// `left` runs are still to come.
    pub fn save_if_due(
        &mut self,
        left: usize,
        observer: &mut dyn Observer,
    ) -> Result<(), StoreError> {
        if let Some(Ok(pushed)) = self.pushing.as_ref().map(Receiver::try_recv) {
            self.pushing = None;
            if let Err(error) = pushed {
                observer.note(
                    Diagnostic::from(error)
                        .and("the results are kept here, to be pushed later")
                        .warning(),
                );
            }
        }
        if self.synced.elapsed() >= SYNC_PAUSE {
            self.writer.sync()?;
            self.synced = Instant::now();
        }
        let is_crowd = |(runs, _)| runs >= CROWD;
        let releases = self.released.elapsed() >= RELEASE_PAUSE
            && left >= CROWD
            && self.writer.held().is_some_and(is_crowd)
            && self.secret_for().is_zero();
        if releases {
            self.release()?;
        }
        let may_commit = std::mem::take(&mut self.has_new_public) || !self.has_sealed;
        if releases || may_commit && self.saved.elapsed() >= self.pause && self.writer.commit()? {
            (self.saved, self.pause) = (Instant::now(), (self.pause * 2).min(LONGEST_PAUSE));
            if self.pushes() && self.pushing.is_none() {
                self.start_push()?;
            }
        }
        Ok(())
    }

    fn start_push(&mut self) -> Result<(), StoreError> {
        let (store, (done, pushing)) = (self.store.reopen()?, channel());
        std::thread::spawn(move || {
            let pushed = store.lab_remote().and_then(|remote| remote.push());
            done.send(pushed.and_then(|refusal| refusal.map_or(Ok(()), |it| Err(it.error))))
        });
        self.pushing = Some(pushing);
        Ok(())
    }

    /// For how long a push would still show that the sealed runs ended before their limit. That
    /// takes knowing when they began, or there being just one.
    fn secret_for(&self) -> Duration {
        let held = self.writer.held().filter(|&(runs, _)| runs == 1 || is_watched());
        let left = held.and_then(|(_, end)| end.duration_since(Timestamp::now()).try_into().ok());
        left.unwrap_or_default()
    }

    /// Commits the sealed runs that are held back.
    pub fn release(&mut self) -> Result<(), StoreError> {
        self.released = Instant::now();
        self.writer.release()
    }

    /// Saves all at the end of a command. Sealed runs wait until their push tells nothing, and if
    /// the command `is_interrupted`, for the next one.
    pub fn finish(
        &mut self,
        is_interrupted: bool,
        observer: &mut dyn Observer,
    ) -> Result<(), StoreError> {
        self.writer.sync()?;
        let wait = self.secret_for();
        if wait.is_zero() {
            self.release()?;
        } else if is_interrupted {
            observer.note(Diagnostic::note(
                "The sealed runs stay in this clone, for the next `run --publish`.",
            ));
        } else {
            // A job's log shows when each line was written.
            if !is_watched() {
                observer.note(Diagnostic::note(format!(
                    "Waiting {}, so that the time of the push does not tell how the one sealed run ended. \
                     After Ctrl-C, the next `run --publish` pushes it at once.",
                    crate::base::text::duration(wait.as_secs_f64().ceil())
                )));
            }
            std::thread::sleep(wait);
            self.release()?;
        }
        if is_interrupted { self.save_quickly() } else { self.save() }
    }

    /// Commits all that waits but sealed runs and, when publishing, pushes it.
    pub fn save(&mut self) -> Result<(), StoreError> {
        self.writer.commit()?;
        if let Some(earlier) = self.pushing.take() {
            let _ = earlier.recv();
        }
        self.writer.save()
    }

    /// Like [`Recorder::save`], but gives a slow push up; the next command sends what is left.
    fn save_quickly(&mut self) -> Result<(), StoreError> {
        self.writer.commit()?;
        let deadline = Instant::now() + LAST_PUSH;
        let wait = |push: Receiver<_>| {
            push.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()
        };
        if self.pushes() && self.pushing.take().is_none_or(|earlier| wait(earlier).is_some()) {
            self.start_push()?;
            return self.pushing.take().and_then(wait).unwrap_or(Ok(()));
        }
        Ok(())
    }

    /// Records each of `experiments` that is complete, unless that very state is on record.
    pub fn add_manifests(
        &mut self,
        lab: &Lab,
        experiments: &[&Experiment],
    ) -> Result<(), RunError> {
        let (reader, source) = (Reader::new(lab, self.store)?, self.writer.source());
        for experiment in experiments {
            let table = reader.table(experiment, source)?;
            let Some(manifest) = table.manifest() else { continue };
            if self.publishes() {
                keep_judgements(&reader, &mut self.writer, experiment, table, manifest.id())?;
            }
            let files = experiment.tasks.iter().flat_map(|task| task.kept());
            self.writer.add_manifest(manifest, files.chain(&experiment.imported.files))?;
        }
        self.save().map_err(RunError::Kept)
    }
}
