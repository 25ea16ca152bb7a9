//! Mends a damaged clone, and a results branch that has lost files or had them edited.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use git2::{Commit, Oid};

use super::batch::Opened;
use super::files::Blobs;
use super::{Batch, Record, Remote, Source, Store, StoreError, git, paths};
use crate::base::id::Id;

impl Store {
    /// Fetches again what the remote has, and keeps all that can be read of the rest. Runs that are
    /// lost become pending. Returns a line for each thing that it found.
    pub fn repair(&self) -> Result<Vec<String>, StoreError> {
        let lock = self.lock()?;
        let (mut notes, mut damaged, mut broken) = (Vec::new(), Vec::new(), HashSet::new());
        for name in self.result_refs()? {
            let tips = self.tips(&name);
            let found = self.salvage(&name, &tips)?;
            for (id, what) in found.broken.iter().filter(|(id, _)| broken.insert(*id)) {
                notes.push(format!("Damaged: {what} on {name} (object {id})."));
            }
            if !found.has_tip {
                notes.push(format!("Damaged: the ref {name}."));
            }
            damaged.extend((!found.is_whole()).then_some((name, tips, found.has_tip)));
        }
        self.set_aside_objects(&broken)?;
        // Git fetches nothing while a ref names no commit. What only this clone has goes first, so
        // that a remote which cannot be reached does not cost it.
        let store = self.reopen()?;
        let (own, copies): (Vec<_>, Vec<_>) =
            damaged.into_iter().partition(|(name, ..)| paths::is_only_here(name));
        for (name, tips, _) in &own {
            store.start_anew(name, store.salvage(name, tips)?.files)?;
        }
        for (name, ..) in copies.iter().filter(|(.., has_tip)| !has_tip) {
            store.remove_ref(name)?;
        }
        if !copies.is_empty() {
            store.fetch_again(copies.iter().map(|(name, ..)| name.as_str()))?;
            notes.push("Fetched the published results again.".into());
        }
        let store = self.reopen()?;
        for (name, ..) in copies.iter().filter(|(.., has_tip)| *has_tip) {
            let found = store.salvage(name, &store.tips(name))?;
            if !found.is_whole() {
                notes.push(format!("The remote does not have all that {name} has lost."));
                store.start_anew(name, found.files)?;
            }
        }
        for source in [Source::Trials, Source::Published] {
            let dropped = store.drop_unsupported(source)?;
            notes.extend(
                dropped.iter().map(|path| format!("Dropped {path}, which rests on what is lost.")),
            );
        }
        drop(lock);
        [Source::Trials, Source::Published]
            .into_iter()
            .try_for_each(|it| store.resume(it).map(drop))?;
        Ok(notes)
    }

    fn remove_ref(&self, name: &str) -> Result<(), StoreError> {
        let file = self.repo.commondir().join(name);
        if self.repo.find_reference(name).is_err() && file.exists() {
            self.set_aside(&file)?;
        }
        git::delete(&self.repo, name)?;
        let _ = self.repo.reflog_delete(name);
        Ok(())
    }

    /// Makes the ref `name` one commit of `files`.
    pub(super) fn start_anew(
        &self,
        name: &str,
        files: BTreeMap<String, Oid>,
    ) -> Result<(), StoreError> {
        match git::extend(&self.repo, None, files, "Keep what can be read")? {
            Some(commit) => {
                if self.repo.find_reference(name).is_err() {
                    self.remove_ref(name)?;
                }
                let _ = self.repo.reflog_delete(name);
                self.repo.reference(name, commit, true, "repair")?;
                Ok(())
            }
            None => self.remove_ref(name),
        }
    }

    fn fetch_again<'n>(
        &self,
        names: impl Iterator<Item = &'n str> + Clone,
    ) -> Result<(), StoreError> {
        let logs = names.clone().filter(|name| name.starts_with(&paths::published_logs("")));
        let logs = Vec::from_iter(logs.map(|name| format!("+{name}*:{name}*")));
        if let Some(remote) = self.remote().filter(|_| !logs.is_empty()) {
            remote.fetch_refs(&["--refetch"], &logs)?;
        }
        for name in self.remote_names() {
            if names.clone().any(|it| it == paths::tracking(&name) || it == paths::seen(&name)) {
                let refspec = format!("+{}:{}", paths::RESULTS_BRANCH, paths::tracking(&name));
                Remote { store: self, name }.fetch_refs(&["--refetch"], &[refspec])?;
            }
        }
        Ok(())
    }

    /// Whether this clone has the logs or tasks that `batch` points at.
    fn has_files_of(&self, Batch { provenance, records, .. }: &Batch) -> bool {
        let has = |writer, path: String, digest| self.read_here(writer, &path, digest).is_ok();
        let has_tasks = |record: &Record| match (record, provenance.tasks) {
            (Record::Manifest(manifest), Some(writer)) => {
                let mut kept = manifest.layout.tasks.iter().flat_map(|row| row.kind.kept());
                kept.all(|digest| has(writer, paths::task_file(digest), digest))
            }
            _ => true,
        };
        // The logs of a borrowed attempt may be on the remote alone.
        let is_borrowed =
            matches!(&records[..], [Record::Attempt(it), ..] if it.logs_name() != it.id());
        let waits = |writer| git::tip(&self.repo, &paths::logs(Source::Published, writer));
        let is_pushed = |writer| is_borrowed && matches!(waits(writer), Ok(None));
        provenance
            .logs
            .is_none_or(|at| is_pushed(at.writer) || has(at.writer, paths::archive(at), at.archive))
            && records.iter().all(has_tasks)
    }

    /// Drops the local batches whose logs are lost, and then the manifests whose attempts are.
    pub(super) fn drop_unsupported(&self, source: Source) -> Result<Vec<String>, StoreError> {
        let name = paths::records(source);
        let Some(tree) = git::tree(&self.repo, name)? else { return Ok(Vec::new()) };
        let (mut pushed, mut present) = (HashSet::new(), HashSet::<Id>::new());
        for tree in if source == Source::Published { self.pushed_trees()? } else { Vec::new() } {
            for (path, blob) in git::added(&self.repo, None, &tree)? {
                pushed.insert(blob);
                let opened = paths::is_batch(&path).then(|| self.open_file(&path, blob).ok());
                present.extend(opened.flatten().iter().flat_map(Opened::ids));
            }
        }
        let mut files = git::added(&self.repo, None, &tree)?;
        files.sort_by_key(|(path, _)| paths::rank(path));
        let (kept, dropped): (Blobs, Blobs) = files.into_iter().partition(|(path, blob)| {
            if paths::is_about_manifest(path) {
                return paths::ids_in_name(path).next().is_some_and(|id| present.contains(&id));
            }
            if !paths::is_batch(path) || pushed.contains(blob) {
                return true;
            }
            let opened = match self.open_file(path, *blob) {
                Ok(opened) => opened,
                Err(error) => return !matches!(error, StoreError::Damaged { .. }),
            };
            let stands = opened.batches().iter().all(|batch| self.has_files_of(batch))
                && opened.cited().all(|attempt| present.contains(&attempt));
            present.extend(opened.ids().into_iter().filter(|_| stands));
            stands
        });
        if !dropped.is_empty() {
            self.start_anew(name, kept.into_iter().collect())?;
        }
        Ok(dropped.into_iter().map(|(path, _)| path).collect())
    }

    /// Drops what waits to be pushed, and returns the number of its files.
    pub fn discard_outbox(&self) -> Result<usize, StoreError> {
        let _lock = self.lock()?;
        let waiting = self.lab_remote()?.waiting()?.len();
        let names = git::names(&self.repo, paths::OUTBOX_LOGS)?;
        git::delete(&self.repo, paths::records(Source::Published))?;
        names.iter().try_for_each(|name| git::delete(&self.repo, name))?;
        Ok(waiting)
    }
}

impl Remote<'_> {
    /// Fails if the remote lacks refs with logs or tasks that its results branch points at.
    pub fn check_logs(&self) -> Result<(), StoreError> {
        let Some(tree) = self.store.whole_tree(&self.tracking())? else { return Ok(()) };
        let keeps_files = |record: &Record| {
            matches!(record, Record::Manifest(it)
                if it.layout.tasks.iter().flat_map(|row| row.kind.kept()).next().is_some())
        };
        let mut lost = BTreeSet::new();
        for (path, blob) in git::added(&self.store.repo, None, &tree)? {
            let opened = paths::is_batch(&path).then(|| self.store.open_file(&path, blob).ok());
            for Batch { provenance, records, .. } in
                opened.flatten().iter().flat_map(Opened::batches)
            {
                let writers = provenance.logs.map(|at| at.writer).into_iter();
                lost.extend(writers.map(paths::published_logs));
                // A manifest of tasks that keep no files has no ref.
                lost.extend(
                    provenance
                        .tasks
                        .filter(|_| records.iter().any(keeps_files))
                        .map(paths::published_logs),
                );
            }
        }
        if !lost.is_empty() {
            let ask = ["ls-remote", "--", &self.name, &paths::published_logs("*")];
            let output = self.store.git(&ask).reach()?;
            if !output.status.success() {
                return Err(self.failure("reach", &output));
            }
            for line in String::from_utf8_lossy(&output.stdout).lines() {
                lost.remove(line.rsplit('\t').next().unwrap_or(line));
            }
        }
        match lost.len() {
            0 => Ok(()),
            refs => Err(StoreError::LostLogs { remote: self.name.clone(), refs }),
        }
    }

    /// The batches of the results branch that cannot be read, each with its last version that can.
    pub fn edited(&self) -> Result<Vec<(String, Option<Oid>)>, StoreError> {
        let (store, repo) = (self.store, &self.store.repo);
        let Some(tree) = store.whole_tree(&self.tracking())? else { return Ok(Vec::new()) };
        let is_damaged = |path: &str, blob| {
            paths::is_batch(path)
                && matches!(store.open_file(path, blob), Err(StoreError::Damaged { .. }))
        };
        let mut edited = Vec::new();
        for (path, _) in
            git::added(repo, None, &tree)?.into_iter().filter(|it| is_damaged(&it.0, it.1))
        {
            let mut good = None;
            let line =
                std::iter::successors(git::tip(repo, &self.tracking())?, |it| it.parent(0).ok());
            for commit in line {
                store.fill([&commit], Some(&path))?;
                let Some(entry) = git::entry(&commit.tree()?, &path)? else { break };
                if !is_damaged(&path, entry.id()) {
                    good = Some(entry.id());
                    break;
                }
            }
            edited.push((path, good));
        }
        Ok(edited)
    }

    /// Gives the results branch back what it has lost or what was edited, and keeps what it has
    /// gained since. Says whether there was anything.
    pub fn restore(&self) -> Result<bool, StoreError> {
        let (repo, _lock) = (&self.store.repo, self.store.lock()?);
        self.fetch_results()?;
        self.check_one_address()?;
        let had_any = self.lost()?.is_some() || !self.edited()?.is_empty();
        let logs = git::names(repo, &paths::published_logs(""))?;
        if !logs.is_empty() {
            // The remote keeps a ref that it has a later state of.
            match self.push_refs(&[format!("{0}*:{0}*", paths::published_logs(""))]) {
                Err(StoreError::Refused { .. }) => {}
                pushed => pushed?,
            }
        }
        let add_lost = |base: Option<Commit<'_>>| {
            let Some(lost) = self.lost()? else { return Ok(None) };
            match base.filter(|base| repo.graph_descendant_of(lost.id(), base.id()) != Ok(true)) {
                None => Ok(Some(lost.id())),
                Some(base) => {
                    let files = git::added(repo, Some(&base.tree()?), &lost.tree()?)?;
                    Ok(git::extend(repo, Some(&base), files, "Restore lost results")?)
                }
            }
        };
        self.advance(1, || self.fetch_results(), add_lost)?;
        let undo_edits = |base: Option<Commit<'_>>| {
            Ok(git::edit(repo, base.as_ref(), self.edited()?, "Restore edited results")?)
        };
        self.advance(1, || self.fetch_results(), undo_edits)?;
        self.forget_lost()?;
        Ok(had_any)
    }
}
