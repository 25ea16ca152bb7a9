//! The records of the results branch, and their ids.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::base::id::Id;
use crate::run::job::{Image, Measurement, PlanFile, Setting, is_zero};
use crate::run::schedule::{Layout, Series};
use crate::share::Key;

/// The format that this release writes.
pub const FORMAT: u32 = 2;

/// One file of the results branch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Batch {
    pub format: u32,
    pub provenance: Arc<Provenance>,
    pub records: Vec<Record>,
}

/// What the records of one batch have in common.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    /// The version of Planalyze.
    pub tool: String,
    /// The lab's commit, where it has one.
    pub lab_commit: Option<String>,
    /// When the command that wrote the batch started.
    pub time: Timestamp,
    /// For attempts: their common inputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub series: Option<Series>,
    /// For attempts: where they ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setting: Option<Setting>,
    /// For attempts: where their logs and plans lie.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub logs: Option<LogsAt>,
    /// For a manifest: the writer on whose ref its tasks' files lie.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tasks: Option<Id>,
    /// For attempts: whether they and their logs are sealed with the lab's key.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sealed: bool,
    /// For imported runs, which no store holds: their CPU model, or what stands for an unknown one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub imported: Option<String>,
    /// For attempts that were executed as trials: when they were published. `lab_commit` is then
    /// the commit that they were published for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopted: Option<Timestamp>,
}

impl Provenance {
    pub fn now(lab_commit: Option<String>) -> Provenance {
        let tool = env!("CARGO_PKG_VERSION").to_owned();
        Provenance { tool, lab_commit, time: Timestamp::now(), ..Default::default() }
    }

    /// For attempts: the CPU model.
    pub fn cpu(&self) -> Option<&str> {
        let own = self.setting.as_ref().map(|setting| setting.hardware.cpu_model.as_str());
        own.or(self.imported.as_deref())
    }
}

/// An archive of logs and plans.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LogsAt {
    /// Names the ref: each writer has its own.
    pub writer: Id,
    /// Names the file on that ref.
    pub archive: Id,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub sealed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Record {
    Attempt(Attempt),
    Alias(Alias),
    Retraction(Retraction),
    Image(Image),
    Manifest(Box<Manifest>),
    Submission(Submission),
    Notice(Notice),
    Approval(Box<Approval>),
    SourceTree(SourceTree),
}

/// The files that a commit of a planner's source had.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SourceTree {
    /// Names the source's address and the commit.
    pub commit: Id,
    pub tree: Id,
}

/// One execution of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub run: Id,
    /// 0 at first, and one more with each later execution of the run.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub round: u32,
    pub measurement: Measurement,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub plans: Vec<PlanFile>,
    /// Present if it was executed under other time limits. Only sealed runs are stored so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub borrowed: Option<Box<Borrowed>>,
}

/// The execution that stands for a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Borrowed {
    /// The run that was executed.
    pub run: Id,
    pub series: Id,
    /// The id or alias of its attempt.
    pub attempt: Id,
    /// Its CPU time limit, in milliseconds.
    pub time_ms: u64,
    /// How often it had been executed by then.
    pub executions: u32,
    /// The folder of its logs in the archive, if that is not named after this attempt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub logs: Option<Id>,
}

/// What stays readable of a sealed attempt: enough to tell what is pending, and which attempt counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stub {
    pub run: Id,
    pub round: u32,
    /// [`Attempt::id`], or that of an [`Alias`].
    pub id: Id,
}

/// The name under which a sealed attempt is listed in the clear. Its own id derives from its times,
/// which could be guessed from it; and a new alias looks just like a new attempt.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Alias {
    pub stub: Stub,
    pub of: Stub,
    /// Whether it came with the attempt, which then never goes by its own id.
    pub is_first: bool,
}

impl Attempt {
    pub fn stub(&self) -> Stub {
        Stub { run: self.run, round: self.round, id: self.id() }
    }

    /// The name of its folder in its archive.
    pub fn logs_name(&self) -> Id {
        self.borrowed.as_ref().and_then(|borrowed| borrowed.logs).unwrap_or_else(|| self.id())
    }

    /// Tells this execution from every other.
    pub fn id(&self) -> Id {
        crate::base::id::IdBuilder::new("attempt")
            .id(self.run)
            .number(self.round.into())
            .number(self.measurement.started.as_nanosecond() as u64)
            .number(self.measurement.wall_time.to_bits())
            .finish()
    }
}

/// Takes attempts of one series out of every later report, or puts them back.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Retraction {
    pub series: Id,
    pub attempts: Vec<Id>,
    pub reason: String,
    /// 0 retracts, 1 undoes that, 2 retracts again, and so on. An attempt's highest turn decides.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub turn: u32,
}

/// A completed experiment as it can be cited.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Manifest {
    pub layout: Layout,
    /// The attempt that counts in each cell, in the order of [`Layout::cells`].
    pub attempts: Vec<Id>,
}

impl Manifest {
    /// The state's id: the hash of its stored JSON.
    pub fn id(&self) -> Id {
        Id::of(&serde_json::to_vec(self).expect("a manifest has only string keys"))
    }
}

/// Runs handed to a cluster, or the end of such a hand-over.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Submission {
    /// The same in every record about one hand-over.
    pub id: Id,
    pub machine: String,
    /// The cluster's own name for it.
    pub job: String,
    pub runs: Vec<Id>,
    /// Whether the cluster is done with it. Its runs that have no attempt are then pending again.
    pub closed: bool,
    /// The experiment that the runs were submitted for.
    #[serde(default)]
    pub experiment: String,
    /// The first job has the first so many of `runs`, and so on.
    #[serde(default)]
    pub runs_per_job: usize,
    /// Stands for the cluster and the user's spool, where alone the runs can be collected.
    #[serde(default)]
    pub place: Id,
    /// For runs that will be sealed: their ids under the store's key. `runs` is then stored blank.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sealed: Option<String>,
}

impl Submission {
    /// As it is stored if its runs will be sealed: a retry's would tell which had failed.
    pub(in crate::store) fn seal(self, key: &Key) -> Submission {
        let runs = serde_json::to_vec(&self.runs).expect("it has no maps");
        let sealed = BASE64_STANDARD.encode(key.seal(self.id.to_string().as_bytes(), &runs));
        Submission { runs: vec![Id::default(); self.runs.len()], sealed: Some(sealed), ..self }
    }

    /// With its runs, if `key` opens them.
    pub(in crate::store) fn opened(self, key: Option<&Key>) -> Submission {
        let open = || {
            let sealed = BASE64_STANDARD.decode(self.sealed.as_ref()?).ok()?;
            serde_json::from_slice(&key?.open(self.id.to_string().as_bytes(), &sealed)?).ok()
        };
        Submission { runs: open().unwrap_or(self.runs), ..self }
    }

    /// The runs of each job.
    pub fn jobs(&self) -> std::slice::Chunks<'_, Id> {
        self.runs.chunks(self.runs_per_job.max(1))
    }

    /// The record of its end.
    pub fn closing(&self) -> Submission {
        Submission { runs: Vec::new(), closed: true, sealed: None, ..self.clone() }
    }
}

/// A message that was sent, so that it is not sent again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Notice {
    pub experiment: String,
    /// Names the event and its recipient. Never an address.
    pub key: String,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub details: BTreeMap<String, String>,
}

/// Each is whole, so that a checkout with no history needs just one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Approval {
    pub commit: String,
    /// Of several records for one commit, the highest counts.
    pub revision: u32,
    /// In lower case. Only an approved change adds or removes one.
    pub admins: BTreeSet<String>,
    /// By [`crate::lab::entry_of`].
    pub entries: BTreeMap<String, Standing>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Standing {
    /// Names the entry's files at the commit. Empty if it was removed.
    pub content: String,
    /// The latest `content` that nothing held.
    pub approved: String,
    /// What last changed it, where that is known.
    pub origin: Option<Origin>,
    /// The changes since `approved` that no admin approved.
    pub holds: Vec<Origin>,
}

/// A pull request, or a push straight to the default branch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub commit: String,
    pub pull: Option<u64>,
    /// The pull request's page.
    pub url: Option<String>,
    pub proposed_by: Option<String>,
    /// Who merged or pushed it.
    pub merged_by: Option<String>,
    pub approved_by: Vec<String>,
}
