//! Adds records to the store: to the journal at once, and to git in batches.

use std::collections::{HashMap, HashSet};
use std::fs::File;

use jiff::Timestamp;

use super::batch::BATCH_BYTES;
use super::files::Blobs;
use super::held::Held;
use super::journal::{Entry, Journal};
use super::withheld::WITHHELD;
use super::{Batch, FORMAT, LogsAt, Manifest, Provenance, Record, Source, Store, StoreError};
use super::{Retraction, Stored, Submission, Table, archive, batch, build, git, judged, paths};
use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::base::input::InputFile;
use crate::base::text;

const BATCH_RECORDS: usize = 10_000;

const README: &str = "# Results\n\nPlanalyze writes this branch, and only ever adds files to it. \
                      Read it with `planalyze report`.\nLogs and plans lie on the refs under `refs/planalyze/logs/`.\n";

/// Holds the lab's lock, so there is one at a time.
pub struct Writer<'s> {
    store: &'s Store,
    source: Source,
    id: Id,
    provenance: Provenance,
    journal: Journal,
    /// What is to be sealed. With no key, or a wrong one, it is left for a later command.
    held: Option<Held>,
    waiting: Vec<Entry>,
    waiting_bytes: usize,
    /// The paths of the records that it has committed.
    written: HashSet<String>,
    has_warned: bool,
    _lock: File,
}

impl Store {
    /// Waits for any other writer. What earlier ones left is committed, and sealed or withheld if
    /// it is no longer public.
    pub fn writer(&self, source: Source) -> Result<Writer<'_>, StoreError> {
        let mut writer = self.resume(source)?;
        if source == Source::Published {
            self.withhold()?;
            writer.store_withheld()?;
        }
        Ok(writer)
    }

    /// Waits for any other writer, then commits what a killed one left in the journal.
    pub(super) fn resume(&self, source: Source) -> Result<Writer<'_>, StoreError> {
        let lock = self.lock()?;
        let name = if source == Source::Trials { "trials" } else { "published" };
        let (journal, waiting) = self.recover(source, name)?;
        let can_seal = source == Source::Published && self.lab_key().is_ok();
        let (sealed, left) = can_seal.then(|| self.recover(source, "sealed")).transpose()?.unzip();
        let mut writer = Writer {
            store: self,
            source,
            id: Id::random(),
            provenance: Provenance::now(self.lab_commit()),
            journal,
            held: sealed.map(Held::new),
            waiting,
            waiting_bytes: 0,
            written: HashSet::new(),
            has_warned: false,
            _lock: lock,
        };
        writer.commit()?;
        if let Some(held) = &mut writer.held {
            left.into_iter().flatten().try_for_each(|entry| held.push(entry, self, writer.id))?;
        }
        writer.release()?;
        Ok(writer)
    }
}

impl Writer<'_> {
    pub fn source(&self) -> Source {
        self.source
    }

    /// What every record of this writer starts from.
    pub fn provenance(&self) -> &Provenance {
        &self.provenance
    }

    /// From when this returns, a crash of the program does not lose `entry`. That of the computer
    /// does not from the next [`Writer::sync`] or commit.
    pub fn add(&mut self, entry: Entry) -> Result<(), StoreError> {
        if entry.provenance.sealed {
            return self.hold(entry);
        }
        let written = self.journal.append(&entry);
        self.waiting_bytes += entry.logs.len();
        self.waiting.push(entry);
        written?;
        if self.waiting_bytes >= BATCH_BYTES || self.waiting.len() >= BATCH_RECORDS {
            self.commit()?;
        }
        Ok(())
    }

    fn hold(&mut self, entry: Entry) -> Result<(), StoreError> {
        // The key goes on record first, so that no other can seal what a crash leaves behind.
        if self.held.as_ref().is_none_or(Held::is_empty) {
            self.store.lab_key()?;
            self.adopt_key()?;
        }
        let held = self.held.as_mut().ok_or_else(|| self.store.locked())?;
        let written = held.journal.append(&entry);
        held.push(entry, self.store, self.id).and(written)
    }

    fn store_withheld(&mut self) -> Result<(), StoreError> {
        let (mut journal, entries) = self.store.recover(self.source, WITHHELD)?;
        if entries.is_empty() {
            return journal.clear();
        }
        let public = self.store.public_runs(&self.store.check_approved().unwrap_or_default())?;
        let (mut seen, mut left) = (HashSet::new(), 0);
        for mut entry in entries {
            let Record::Attempt(attempt) = &entry.record else { continue };
            entry.provenance.sealed = !public.contains(&attempt.run);
            match seen.insert(attempt.id()) {
                true if entry.provenance.sealed && self.held.is_none() => left += 1,
                true => self.add(entry)?,
                false => {}
            }
        }
        self.commit()?;
        self.release()?;
        if left == 0 {
            return journal.clear();
        }
        Diagnostic::new(format!("{} not pushed, and no longer public", text::count(left, "run")))
            .fix("`planalyze run --publish` seals such runs once PLANALYZE_KEY has the lab's key")
            .warning()
            .emit();
        Ok(())
    }

    /// Stores retractions of sealed attempts whose runs have another that counts. In the clear,
    /// they would show which runs were retried.
    pub fn add_sealed_retractions(&mut self, retractions: &[Retraction]) -> Result<(), StoreError> {
        self.release()?;
        let held = self.held.as_mut().ok_or_else(|| self.store.locked())?;
        let (_, batches) = held.files(self.store, &self.provenance, retractions)?;
        self.append_records(batches, "Add runs")
    }

    /// If sealed runs wait for [`Writer::release`]: how many, and when the first of them would have
    /// ended had it run into its limit.
    pub fn held(&self) -> Option<(usize, Timestamp)> {
        self.held.as_ref().and_then(Held::summary)
    }

    /// Commits the sealed runs, which nothing else does.
    pub fn release(&mut self) -> Result<(), StoreError> {
        let Some(held) = &mut self.held else { return Ok(()) };
        if let Some((runs, _)) = held.summary() {
            held.pack(self.store, self.id)?;
            let (archives, batches) = held.files(self.store, &self.provenance, &[])?;
            let message = format!("Add {}", text::count(runs, "run"));
            self.append_logs(self.id, archives, &message)?;
            self.append_records(batches, &message)?;
        }
        self.held.iter_mut().try_for_each(Held::clear)
    }

    pub fn sync(&mut self) -> Result<(), StoreError> {
        self.journal.sync()?;
        self.held.iter_mut().try_for_each(|held| held.journal.sync())
    }

    /// `sealed` says whether its runs will be.
    pub fn add_submission(
        &mut self,
        submission: Submission,
        sealed: bool,
    ) -> Result<(), StoreError> {
        let key = sealed.then(|| self.store.sealing_key()).transpose()?;
        self.add_record(Record::Submission(key.iter().fold(submission, Submission::seal)))
    }

    pub fn add_record(&mut self, record: Record) -> Result<(), StoreError> {
        self.add(Entry::new(self.provenance.clone(), record))
    }

    /// Records that `manifest` is its experiment's latest completed state, unless that is on record.
    pub fn add_manifest<'f>(
        &mut self,
        manifest: Manifest,
        files: impl IntoIterator<Item = &'f InputFile>,
    ) -> Result<(), StoreError> {
        let (id, name) = (manifest.id(), manifest.layout.experiment.clone());
        let snapshot = self.store.snapshot(self.source)?;
        if !snapshot.manifest_ids(&name)?.contains(&id) {
            self.add_new_manifest(manifest, files)?;
            self.commit()?;
        }
        match snapshot.last_completion(&name)? {
            Some((_, last)) if last == id => Ok(()),
            last => {
                let count = last.map_or(1, |(count, _)| count.saturating_add(1));
                let file = (
                    format!("{}/{count}-{id}", paths::completions(&name)),
                    self.store.repo.blob(b"")?,
                );
                self.append_records(vec![file], &format!("Complete {name}"))
            }
        }
    }

    /// Keeps the tasks' `files` with the manifest, so that it outlives any edit to the lab.
    fn add_new_manifest<'f>(
        &mut self,
        manifest: Manifest,
        files: impl IntoIterator<Item = &'f InputFile>,
    ) -> Result<(), StoreError> {
        let distinct: HashMap<Id, &InputFile> =
            files.into_iter().map(|file| (file.digest, file)).collect();
        let content = |file: &InputFile| Ok((paths::task_file(file.digest), file.read()?));
        let blobs = self.store.write_files(distinct.into_values().map(content))?;
        // On a ref of their own, tasks that the remote refuses hold back no other results.
        let tasks = Id::random();
        self.append_logs(
            tasks,
            blobs,
            &format!("Keep the tasks of {}", manifest.layout.experiment),
        )?;
        let provenance =
            Provenance { tasks: Some(tasks), time: Timestamp::now(), ..self.provenance.clone() };
        self.add(Entry::new(provenance, Record::Manifest(Box::new(manifest))))
    }

    /// Commits all that waits, and says whether there was any. Logs go first, so that no record
    /// ever points at nothing.
    pub fn commit(&mut self) -> Result<bool, StoreError> {
        build::pool_uses(&mut self.waiting);
        let mut groups: Vec<Vec<&Entry>> = Vec::new();
        for entry in &self.waiting {
            let is_attempt =
                |entry: &Entry| matches!(entry.record, Record::Attempt(_) | Record::Alias(_));
            let fits = |group: &&mut Vec<&Entry>| {
                is_attempt(entry) && group[0].provenance == entry.provenance
            };
            match groups.iter_mut().find(fits) {
                Some(group) => group.push(entry),
                None => groups.push(vec![entry]),
            }
        }
        let (mut archives, mut batches) = (Vec::new(), Vec::new());
        for group in &groups {
            let mut provenance = group[0].provenance.clone();
            if group.iter().any(|entry| !entry.logs.is_empty()) {
                let bytes = archive::pack(group.iter().map(|entry| &entry.logs[..]));
                let at = LogsAt { writer: self.id, archive: Id::of(&bytes), sealed: false };
                archives.extend(self.store.write_file(&paths::archive(at), &bytes)?);
                provenance.logs = Some(at);
            }
            let records = group.iter().map(|entry| entry.record.clone()).collect();
            let (path, blob) =
                self.write_batch(Batch { format: FORMAT, provenance: provenance.into(), records })?;
            if let Record::Image(image) = &group[0].record {
                batches.push((
                    format!(
                        "{}/{}",
                        paths::images(image.recipe),
                        paths::first_image(image.generation)
                    ),
                    blob,
                ));
            }
            batches.push((path, blob));
        }
        let any = !batches.is_empty();
        if any {
            let message = summary(&self.waiting);
            self.append_logs(self.id, archives, &message)?;
            self.append_records(batches, &message)?;
        }
        (self.waiting, self.waiting_bytes) = (Vec::new(), 0);
        self.journal.clear()?;
        Ok(any)
    }

    /// Lets the key in the environment seal results, whatever key sealed earlier ones.
    pub fn adopt_key(&mut self) -> Result<(), StoreError> {
        let path = format!("{}/{}", paths::KEYS, self.store.sealing_key()?.fingerprint());
        self.append_records(vec![(path, self.store.repo.blob(b"")?)], "Name the lab's key")
    }

    /// Keeps the judgements of a manifest's runs in the clear. `by` names the judge.
    pub fn add_judged(&mut self, manifest: Id, by: Id, json: &[u8]) -> Result<(), StoreError> {
        let blob = self.store.repo.blob(&batch::compress(json))?;
        self.append_records(vec![(paths::judged(manifest, by, false), blob)], "Add judgements")
    }

    /// Keeps the judgements of a manifest's `runs` under the lab's key.
    pub fn add_sealed_judged(
        &mut self,
        manifest: Id,
        by: Id,
        json: &[u8],
        runs: usize,
    ) -> Result<(), StoreError> {
        let (path, key) = (paths::judged(manifest, by, true), self.store.lab_key()?.store());
        let blob = self.store.repo.blob(&judged::seal(&key, &path, json, runs))?;
        self.append_records(vec![(path, blob)], "Add judgements")
    }

    /// Adds to the lab's folder of the results.
    fn append_records(&mut self, mut files: Blobs, message: &str) -> Result<(), StoreError> {
        let (repo, name) = (&self.store.repo, paths::records(self.source));
        let folder = paths::lab_folder(&self.store.prefix());
        self.written.extend(files.iter().map(|(path, _)| format!("{folder}{path}")));
        files.iter_mut().for_each(|(path, _)| path.insert_str(0, &folder));
        files.push(("README.md".to_owned(), repo.blob(README.as_bytes())?));
        Ok(git::append(repo, name, git::tip(repo, name)?, files, message)?)
    }

    /// Writes the sealed attempts that count in `table` again, in the clear.
    pub fn unseal(&mut self, table: &Table) -> Result<(), StoreError> {
        let mut by_archive: HashMap<_, HashMap<Id, (&Stored, Vec<_>)>> = HashMap::new();
        let snapshot = self.store.snapshot(self.source)?;
        for (planner, column) in table.layout.planners.iter().enumerate() {
            let history = snapshot.history(column.series.id())?;
            for slot in table.slots.iter().filter(|it| it.cell.planner == planner && it.is_sealed())
            {
                let stored = slot.counted.as_ref().ok_or_else(|| self.store.locked())?;
                let aliases = history.aliases_of(slot.cell.run).collect();
                by_archive
                    .entry(stored.provenance.logs)
                    .or_default()
                    .insert(stored.id, (stored, aliases));
            }
        }
        self.store.fetch_archives(by_archive.keys().flatten().copied())?;
        for (at, attempts) in by_archive {
            let logs =
                at.map(|at| self.store.archive(at)?.unpack()).transpose()?.unwrap_or_default();
            for (stored, aliases) in attempts.into_values() {
                let provenance =
                    Provenance { sealed: false, logs: None, ..(*stored.provenance).clone() };
                for alias in aliases {
                    self.add(Entry::new(provenance.clone(), Record::Alias(alias)))?;
                }
                let own = logs.get(&stored.attempt.logs_name()).cloned().unwrap_or_default();
                // The rest of a longer run stays sealed.
                let (mut attempt, own) = (stored.attempt.start(), own.until(&stored.attempt));
                attempt.borrowed.iter_mut().for_each(|borrowed| borrowed.logs = None);
                self.add(Entry::attempt(provenance, attempt, &own)?)?;
            }
        }
        self.commit().map(drop)
    }

    /// Adds to the ref of `writer`, which carries on from what it has pushed.
    fn append_logs(&self, writer: Id, files: Blobs, message: &str) -> Result<(), StoreError> {
        if files.is_empty() {
            return Ok(());
        }
        let (repo, name) = (&self.store.repo, paths::logs(self.source, writer));
        let parent = git::tip(repo, &name)?.or(git::tip(repo, &paths::published_logs(writer))?);
        Ok(git::append(repo, &name, parent, files, message)?)
    }

    fn write_batch(&self, batch: Batch) -> Result<(String, git2::Oid), StoreError> {
        let bytes = batch::compress(&batch.to_json());
        let folder = paths::folder(&batch.records[0], &batch.provenance);
        let mut name = Id::of(&bytes).to_string();
        if let Record::Manifest(manifest) = &batch.records[0] {
            // An earlier lab in this folder may have come to the same state.
            let (id, snapshot) = (manifest.id(), self.store.snapshot(self.source)?);
            let is_anothers = snapshot.is_taken(&format!("{folder}/{id}{}", paths::BATCH_END))
                && !snapshot.manifest_ids(&manifest.layout.experiment)?.contains(&id);
            name = if is_anothers { format!("{id}-{name}") } else { id.to_string() };
        }
        Ok((format!("{folder}/{name}{}", paths::BATCH_END), self.store.repo.blob(&bytes)?))
    }

    /// Commits and, for published records, pushes all that waits in this clone. It is only a warning
    /// if the remote refuses what an earlier command left.
    pub fn save(&mut self) -> Result<(), StoreError> {
        self.commit()?;
        if self.source == Source::Trials {
            return Ok(());
        }
        if self.store.has_no_remote() {
            return self.store.publish_here();
        }
        let remote = self.store.lab_remote()?;
        let Some(refusal) = remote.push()? else { return remote.clear_outbox() };
        if refusal.paths.iter().any(|path| self.written.contains(path)) {
            return Err(refusal.error);
        }
        if !std::mem::replace(&mut self.has_warned, true) {
            Diagnostic::from(refusal.error).within("results of an earlier command still wait here").fix("`planalyze status` shows which; to give them up, run `planalyze repair --discard`").warning().emit();
        }
        Ok(())
    }
}

fn summary(entries: &[Entry]) -> String {
    match entries.iter().filter(|entry| matches!(entry.record, Record::Attempt(_))).count() {
        0 => format!("Add {}", text::count(entries.len(), "record")),
        runs => format!("Add {}", text::count(runs, "run")),
    }
}
