//! Pushes what waits in the outbox. What the remote refuses holds back only what rests on it.

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use git2::{Commit, Oid};

use super::batch::Opened;
use super::{Batch, Remote, Source, Store, StoreError, git, paths};
use crate::base::git::{SYNC, complaint};
use crate::base::id::Id;

/// How often a push is tried while other writers keep getting in first.
const RACES: u32 = 40;
/// The seconds that a workflow's job waits before each further try, while nothing on the remote
/// changes. Its clone goes with it, so there an outage is worth waiting out.
const OUTAGE: [u64; 3] = [0, 10, 40];
/// Nothing of the user's own goes along, and their hooks are for their own commits.
const PUSH: [&str; 5] =
    ["push", "--porcelain", "--no-verify", "--no-follow-tags", "--recurse-submodules=no"];

type FilesToPush = [(String, Oid)];

/// What stays in the outbox, and why.
pub struct Refusal {
    pub error: StoreError,
    pub paths: BTreeSet<String>,
}

impl Store {
    /// Adds the outbox to the clone's own results branch. It stays, for a remote that comes later.
    pub(super) fn publish_here(&self) -> Result<(), StoreError> {
        let (repo, name) = (&self.repo, paths::RESULTS_BRANCH);
        let Some(outbox) = git::tree(repo, paths::records(Source::Published))? else {
            return Ok(());
        };
        let files = git::added(repo, self.whole_tree(name)?.as_ref(), &outbox)?;
        Ok(git::append(repo, name, git::tip(repo, name)?, files, "Add results")?)
    }
}

impl Remote<'_> {
    pub(super) fn push_refs(&self, refspecs: &[String]) -> Result<(), StoreError> {
        let top = self.store.top();
        let address = self.address().unwrap_or_default();
        let is_folder = top.join(address.strip_prefix("file://").unwrap_or(&address)).is_dir();
        let own = format!("remote.{}.receivePack", self.name);
        let is_folder = is_folder && self.store.repo.config()?.get_string(&own).is_err();
        let syncing = format!("--receive-pack=git -c {}={} receive-pack", SYNC.0, SYNC.1);
        let git = self.store.git(&PUSH).args(is_folder.then_some(&syncing));
        let git = git.setting(&format!("remote.{}.mirror", self.name), "false");
        let output = git.args(["--", &self.name]).args(refspecs).reach()?;
        if output.status.success() {
            return Ok(());
        }
        let report = String::from_utf8_lossy(&output.stdout);
        let refused = report.lines().filter_map(|line| line.strip_prefix("!\t")?.split_once('\t'));
        let reasons = BTreeSet::from_iter(refused.map(|(_, why)| format!("\n  | {why}")));
        Err(match reasons.is_empty() {
            true => self.failure("push to", &output),
            false => StoreError::Refused {
                remote: self.name.clone(),
                cause: String::from_iter(reasons) + &complaint(&output),
            },
        })
    }

    /// Whether the remote is there but would not take a push. A server that finds one too large may
    /// just hang up.
    fn is_refusal(&self, error: &StoreError) -> bool {
        matches!(error, StoreError::Refused { .. })
            || matches!(error, StoreError::Remote { .. }) && self.default_branch().is_ok()
    }

    /// Tries again for as long as other writers get in first, and `tries` times if none does.
    fn persist(
        &self,
        tries: usize,
        mut attempt: impl FnMut() -> Result<(), StoreError>,
    ) -> Result<(), StoreError> {
        let tip = || git::tip(&self.store.repo, &self.tracking()).map(|it| it.map(|it| it.id()));
        let (mut races, mut failures) = (0, 0);
        loop {
            let before = tip()?;
            let error = match attempt() {
                Err(error @ (StoreError::Remote { .. } | StoreError::Refused { .. })) => error,
                done => return done,
            };
            (races, failures) = (races + 1, if tip()? == before { failures + 1 } else { 1 });
            if races > RACES || failures > tries {
                return Err(error);
            }
            let jitter = Id::random().number() % (50 << races.min(6));
            let outage = crate::env("GITHUB_ACTIONS").map_or(0, |_| OUTAGE[failures - 1]);
            std::thread::sleep(Duration::from_millis(jitter + 1000 * outage));
        }
    }

    /// Pushes the commit that `make` builds on the results branch, whatever others push meanwhile.
    pub(super) fn advance(
        &self,
        tries: usize,
        fetch: impl Fn() -> Result<(), StoreError>,
        make: impl Fn(Option<Commit<'_>>) -> Result<Option<Oid>, StoreError>,
    ) -> Result<(), StoreError> {
        let repo = &self.store.repo;
        self.persist(tries, || {
            fetch()?;
            if let Some(commit) = make(git::tip(repo, &self.tracking())?)? {
                self.push_refs(&[format!("{commit}:{}", paths::RESULTS_BRANCH)])?;
                if repo.refname_to_id(&self.tracking()).ok() != Some(commit) {
                    repo.reference(&self.tracking(), commit, true, "push")?;
                }
            }
            self.lost().map(drop)
        })
    }

    fn push_files(&self, tries: usize, files: &FilesToPush) -> Result<(), StoreError> {
        let add = |base: Option<Commit<'_>>| {
            Ok(git::extend(&self.store.repo, base.as_ref(), files.to_vec(), "Add results")?)
        };
        self.advance(tries, || self.fetch(), add)
    }

    /// The writers whose logs wait to be pushed.
    fn outbox_writers(&self) -> Result<Vec<Id>, StoreError> {
        let names = git::names(&self.store.repo, paths::OUTBOX_LOGS)?;
        Ok(names.iter().filter_map(|name| name.rsplit('/').next()?.parse().ok()).collect())
    }

    /// Returns the writers whose logs the remote refused, each with its reason.
    fn push_logs(&self) -> Result<Vec<(Id, StoreError)>, StoreError> {
        let here = |writer| paths::logs(Source::Published, writer);
        let refspec = |&writer: &Id| format!("{}:{}", here(writer), paths::published_logs(writer));
        let writers = self.outbox_writers()?;
        let all: Vec<String> = writers.iter().map(refspec).collect();
        if all.is_empty() {
            return Ok(Vec::new());
        }
        match self.persist(OUTAGE.len(), || self.push_refs(&all)) {
            Err(error) if self.is_refusal(&error) => {}
            done => return done.map(|()| Vec::new()),
        }
        let mut refused = Vec::new();
        for writer in writers {
            // Format 1 kept each file in one piece, however large.
            let force = if self.store.split_large_files(&here(writer))? { "+" } else { "" };
            match self.push_refs(&[format!("{force}{}", refspec(&writer))]) {
                Err(error) if self.is_refusal(&error) => refused.push((writer, error)),
                done => done?,
            }
        }
        Ok(refused)
    }

    /// Those of `files` that can go while the `held` files and the logs of `writers` stay.
    fn sendable(
        &self,
        files: &FilesToPush,
        held: &FilesToPush,
        writers: &[Id],
    ) -> Result<Vec<(String, Oid)>, StoreError> {
        let mut all = Vec::from_iter(
            files.iter().map(|it| (it, false)).chain(held.iter().map(|it| (it, true))),
        );
        all.sort_by_key(|((path, _), _)| paths::rank(path));
        let is_refused = |batch: &Batch| {
            let writer = batch.provenance.logs.map(|at| at.writer).or(batch.provenance.tasks);
            writer.is_some_and(|writer| writers.contains(&writer))
        };
        // The attempts and manifests that stay.
        let (mut staying, mut going) = (HashSet::new(), Vec::new());
        for (file @ (path, blob), mut stays) in all {
            if paths::is_about_manifest(path) {
                stays |= paths::ids_in_name(path).any(|id| staying.contains(&id));
            } else if paths::is_batch(path) {
                let opened = self.store.open_file(path, *blob)?;
                stays |= matches!(opened, Opened::Locked(..)) && !writers.is_empty()
                    || opened.batches().iter().any(is_refused)
                    || opened.cited().any(|attempt| staying.contains(&attempt));
                staying.extend(opened.ids().into_iter().filter(|_| stays));
            }
            going.extend((!stays).then(|| file.clone()));
        }
        Ok(going)
    }

    /// The files of the outbox that the results branch lacks.
    pub(super) fn waiting(&self) -> Result<Vec<(String, Oid)>, StoreError> {
        let repo = &self.store.repo;
        let Some(outbox) = git::tree(repo, paths::records(Source::Published))? else {
            return Ok(Vec::new());
        };
        Ok(git::added(repo, self.store.whole_tree(&self.tracking())?.as_ref(), &outbox)?)
    }

    /// Pushes as much as the remote takes, on top of whatever other writers pushed meanwhile.
    pub fn push(&self) -> Result<Option<Refusal>, StoreError> {
        // Taken first: the logs that these records point at are then among those pushed.
        let all = self.waiting()?;
        let (writers, errors): (Vec<_>, Vec<_>) = self.push_logs()?.into_iter().unzip();
        let mut error = errors.into_iter().next();
        let mut files =
            if writers.is_empty() { all.clone() } else { self.sendable(&all, &[], &writers)? };
        let pushed = if files.is_empty() { Ok(()) } else { self.push_files(OUTAGE.len(), &files) };
        if pushed.as_ref().is_err_and(|error| self.is_refusal(error)) {
            error = pushed.err();
            // Hosts refuse files for their size, so search for the largest that this one takes.
            let odb = self.store.repo.odb()?;
            files.sort_by_cached_key(|(_, blob)| odb.read_header(*blob).ok().map(|(size, _)| size));
            let (mut taken, mut too_many) = (0, files.len());
            while taken + 1 < too_many {
                let (some, rest) = files.split_at(taken.midpoint(too_many));
                match self.push_files(1, &self.sendable(some, rest, &[])?) {
                    Ok(()) => taken = some.len(),
                    Err(error) if self.is_refusal(&error) => too_many = some.len(),
                    Err(error) => return Err(error),
                }
            }
        } else {
            pushed?;
        }
        let Some(error) = error else { return Ok(None) };
        Ok(Some(Refusal { error, paths: self.waiting()?.into_iter().map(|it| it.0).collect() }))
    }

    /// Only for the holder of the lab's lock, after a [`Remote::push`] of all that it committed.
    pub(super) fn clear_outbox(&self) -> Result<(), StoreError> {
        let repo = &self.store.repo;
        git::delete(repo, paths::records(Source::Published))?;
        for writer in self.outbox_writers()? {
            let mut logs = repo.find_reference(&paths::logs(Source::Published, writer))?;
            let there = paths::published_logs(writer);
            repo.reference(&there, logs.peel_to_commit()?.id(), true, "push")?;
            logs.delete()?;
        }
        Ok(())
    }
}
