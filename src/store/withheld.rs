//! Takes runs back out of the outbox if they wait there in the clear and are no longer public.
//!
//! They go to a journal of their lab. Its next writer seals them, or stores them in the clear if
//! they are public by then. With no key, they stay in the journal.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::{Batch, Entry, Journal, Provenance, Record, Source, Store, StoreError, git, paths};
use crate::base::id::Id;
use crate::lab::{Scope, Share};
use crate::run::schedule::Layout;

pub(super) const WITHHELD: &str = "withheld";

impl Store {
    /// The runs of the public experiments, but for the `outdated` ones.
    pub(super) fn public_runs(
        &self,
        outdated: &BTreeSet<String>,
    ) -> Result<HashSet<Id>, StoreError> {
        let (lab, mut runs) = (self.committed_lab(Scope::Experiments(&[]))?, HashSet::new());
        for experiment in lab.experiments.values() {
            if experiment.share == Share::Public && !outdated.contains(&experiment.name) {
                runs.extend(Layout::of(experiment).cells().map(|cell| cell.run));
            }
        }
        Ok(runs)
    }

    /// The runs of the public experiments' states that were published here with no remote. They may
    /// have been cited, so they stay public after an edit.
    fn runs_cited_here(&self, outdated: &BTreeSet<String>) -> Result<HashSet<Id>, StoreError> {
        let Some(own) = self.whole_tree(paths::RESULTS_BRANCH)? else { return Ok(HashSet::new()) };
        let (snapshot, mut runs) = (self.of_lab(vec![own])?, HashSet::new());
        for experiment in self.committed_lab(Scope::Experiments(&[]))?.experiments.values() {
            if experiment.share == Share::Public && !outdated.contains(&experiment.name) {
                for cited in snapshot.manifests(&experiment.name)? {
                    runs.extend(cited.manifest.layout.cells().map(|cell| cell.run));
                }
            }
        }
        Ok(runs)
    }

    /// A push sends what waits of every lab, so this looks at all of them.
    pub(super) fn withhold(&self) -> Result<(), StoreError> {
        let Some(remote) = self.remote() else { return Ok(()) };
        let mut by_lab = BTreeMap::<String, Vec<_>>::new();
        for (path, blob) in remote.waiting()? {
            if paths::is_in(&path, paths::RUNS) && path.ends_with(paths::BATCH_END) {
                let batch = Batch::decode(&path, self.blob(&path, blob)?.content())?;
                if batch.provenance.series.is_some() {
                    by_lab.entry(paths::lab_of(&path)).or_default().push((path, batch));
                }
            }
        }
        for (prefix, mut batches) in by_lab {
            let is_other = prefix != self.prefix() && self.is_lab(&prefix);
            let other = is_other.then(|| Store::open(&self.top().join(&prefix))).transpose()?;
            let lab = other.as_ref().unwrap_or(self);
            let (outdated, head) = (lab.check_approved().unwrap_or_default(), self.lab_commit());
            if outdated.is_empty() && batches.iter().all(|it| it.1.provenance.lab_commit == head) {
                continue;
            }
            let mut public = lab.public_runs(&outdated)?;
            public.extend(lab.runs_cited_here(&outdated)?);
            let is_secret = |record: &Record| match record {
                Record::Attempt(attempt) => !public.contains(&attempt.run),
                _ => false,
            };
            batches.retain(|(_, batch)| batch.records.iter().any(is_secret));
            if !batches.is_empty() {
                self.take_back(&batches, &mut lab.recover(Source::Published, WITHHELD)?.0)?;
            }
        }
        Ok(())
    }

    /// Moves the attempts of `batches` to `journal`, and leaves nothing of them in the outbox.
    fn take_back(
        &self,
        batches: &[(String, Batch)],
        journal: &mut Journal,
    ) -> Result<(), StoreError> {
        let (mut gone, mut writers) = (HashSet::new(), BTreeSet::new());
        for (path, Batch { provenance, records, .. }) in batches {
            let logs = provenance.logs.map(|at| self.archive(at)?.unpack()).transpose()?;
            let mut logs = logs.unwrap_or_default();
            for record in records {
                let Record::Attempt(attempt) = record else { continue };
                let provenance = Provenance { logs: None, sealed: true, ..(**provenance).clone() };
                let logs = logs.remove(&attempt.id()).unwrap_or_default();
                journal.append(&Entry::attempt(provenance, attempt.clone(), &logs)?)?;
            }
            gone.extend(provenance.logs.map(paths::archive).into_iter().chain([path.clone()]));
            writers.extend(provenance.logs.map(|at| at.writer));
        }
        journal.sync()?;
        if !writers.is_empty() {
            self.lab_remote()?.fetch_logs(&writers)?;
        }
        let rest = |name: &str| -> Result<BTreeMap<_, _>, StoreError> {
            let files = git::tree(&self.repo, name)?.map(|it| git::added(&self.repo, None, &it));
            // A large archive is a folder of parts. Public judgements are written again.
            let is_gone = |path: &str| {
                gone.contains(path)
                    || path.rsplit_once('/').is_some_and(|(folder, _)| gone.contains(folder))
                    || paths::is_in(path, paths::JUDGED)
            };
            Ok(files.transpose()?.into_iter().flatten().filter(|it| !is_gone(&it.0)).collect())
        };
        for writer in writers {
            // Its history would go along with the ref, so that starts again from what is pushed.
            let name = paths::logs(Source::Published, writer);
            let pushed = git::tip(&self.repo, &paths::published_logs(writer))?;
            match git::extend(&self.repo, pushed.as_ref(), rest(&name)?, "Add runs")? {
                Some(commit) => _ = self.repo.reference(&name, commit, true, "withhold")?,
                None => git::delete(&self.repo, &name)?,
            }
        }
        let name = paths::records(Source::Published);
        self.start_anew(name, rest(name)?)?;
        self.drop_unsupported(Source::Published).map(drop)
    }
}
