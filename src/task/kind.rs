//! What each kind of task must say, and what it is told.

use std::path::Path;

use planalyze_pddl::{Allowance, Features, PolicyFormat};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::decode::{Doc, Text, TomlTable};
use crate::base::diagnostic::Diagnostic;
use crate::base::files::{LabFiles, ListedFile};
use crate::base::id::Id;
use crate::base::input::InputFile;

/// A placeholder's name, and the way to its value for one task.
pub type Placeholder<K> = (&'static str, fn(&K) -> &str);

/// A value describes one task. Manifests store it, so the rules of `store/format` hold for its fields.
pub trait KindOfTask: Sized + 'static {
    /// What a planner's command may ask for.
    const PLACEHOLDERS: &[Placeholder<Self>];
    /// Whether a solution that has no cost is a policy, of some class of [`Solution`].
    const HAS_POLICIES: bool;

    /// The tasks of a domain, in natural order.
    fn find(folder: DomainFolder<'_>) -> Vec<FoundTask<Self>>;

    /// Loads each of `tasks`, for `check`. An error is a file that cannot be read now.
    fn inspect(root: &Path, tasks: &[&[InputFile]]) -> Vec<Result<Inspection, Diagnostic>>;

    /// Whether a task with these `files` is a good one to try a planner out on.
    fn suits(files: &[InputFile], planner: &Claims) -> bool;

    /// The digests of the files that validation reads. They are kept with each state, and the site
    /// shows them. With none, nothing is validated.
    fn kept(&self) -> Vec<Id>;

    /// Checks plan files, for each run of each of `tasks` in turn. What it finds is cached, so it
    /// is given nothing that could change while a run keeps its id.
    fn validate(tasks: &[Validation<'_>]) -> Vec<Delivery>;

    /// What a run delivered, going by its validated plan files and by what it printed.
    fn decide(&self, validated: Delivery, run: &RunOutput) -> Delivery;
}

pub struct DomainFolder<'a> {
    pub files: &'a LabFiles,
    pub path: &'a Path,
    /// All but `domain.toml` and litter.
    pub entries: Vec<ListedFile>,
    /// `domain.toml`.
    pub doc: &'a Doc,
    /// The kind's own table there.
    pub table: &'a TomlTable<Text>,
    pub faults: &'a mut Vec<Diagnostic>,
}

pub struct FoundTask<K> {
    pub name: String,
    pub kind: K,
    /// What a run's folder starts with.
    pub files: Vec<InputFile>,
}

/// What loading one task showed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Inspection {
    /// What a planner must support.
    pub features: Features,
    pub faults: Vec<Diagnostic>,
}

/// What a planner's entry says that it does.
pub struct Claims {
    pub gives_answer: bool,
    pub gives_policy: bool,
    pub supports: Option<Features>,
}

/// Classes of FOND policy, weakest first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Solution {
    Weak,
    #[default]
    StrongCyclic,
    Strong,
}

impl std::fmt::Display for Solution {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// One task, and runs on it.
pub struct Validation<'a> {
    /// The content of each of [`KindOfTask::kept`].
    pub files: Vec<&'a [u8]>,
    pub runs: Vec<RunPlans<'a>>,
}

/// The plan files that one run finished in time, in that order, and what is asked of them.
pub struct RunPlans<'a> {
    pub files: Vec<PlanText<'a>>,
    pub ending: RunEnd,
    pub solution: Solution,
    pub policy_format: Option<PolicyFormat>,
    pub strictness: super::Strictness,
}

/// How a run ended, as far as that tells whether its plans are whole.
#[derive(Clone, Copy, PartialEq)]
pub enum RunEnd {
    /// By itself and with no fault, so all that it began to write must be whole.
    Well,
    /// At a time limit, so the files that it closed were not closed by its death.
    TimedOut,
    /// One of its processes died while the first lived on, and could print more.
    PartlyKilled,
    Failed,
}

pub struct PlanText<'a> {
    pub name: &'a str,
    /// CPU seconds when it was finished.
    pub cpu_time: f64,
    /// Absent if it was too large to keep.
    pub content: Option<&'a [u8]>,
    /// It was replaced later, so it counts only if it is good.
    pub is_draft: bool,
    /// It is all that the planner printed.
    pub is_stdout: bool,
    /// How it grew within the limits: lengths, each with the CPU seconds by then. Empty if it came
    /// at once.
    pub arrivals: &'a [(usize, f64)],
}

impl PlanText<'_> {
    /// The part of its `content` that came within the limits.
    pub fn in_time<'c>(&self, content: &'c [u8]) -> &'c [u8] {
        self.arrivals.last().and_then(|&(length, _)| content.get(..length)).unwrap_or(content)
    }

    /// The CPU seconds by which it had `length` bytes.
    pub fn time_of(&self, length: usize) -> f64 {
        self.arrivals.iter().find(|(had, _)| *had >= length).map_or(self.cpu_time, |(_, at)| *at)
    }
}

/// What is known of a run with no validation.
pub struct RunOutput {
    pub cpu_time: f64,
    /// Its `answer` metric, if it stayed within its limits: nothing tells when that was printed.
    pub answer: Option<Answer>,
    /// An answer may be in a part of the log that was dropped.
    pub is_answer_undecided: bool,
    /// It wrote a plan file, be it blank or late.
    pub has_file: bool,
    /// It finished one in time that is not blank.
    pub has_plan: bool,
}

pub enum Answer {
    Text(String),
    Number(String),
    /// A number that lost digits as it was scaled or combined.
    Rounded,
}

/// A plan that the validator accepted.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ValidPlan {
    /// The place of its file in [`RunPlans::files`].
    pub file: usize,
    /// CPU seconds until it was finished.
    pub time: f64,
    pub cost: f64,
}

/// What a run handed in. The judge makes an outcome of it.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Delivery {
    pub invalid: Option<String>,
    /// CPU seconds at the first solution.
    pub solved_at: Option<f64>,
    pub cost: Option<f64>,
    /// Whether a higher cost is better.
    pub maximize: bool,
    pub size: Option<u64>,
    /// How much of a temporal plan's cost may be only the gaps between its happenings.
    pub slack: Option<f64>,
    /// What any of its solutions had to be allowed.
    pub rests_on: std::collections::BTreeSet<Allowance>,
    /// Why the last thing that it handed in and that does not count was ignored.
    pub ignored: Option<String>,
    /// The same, of the last plan that was ignored as unfinished.
    pub cut: Option<String>,
    /// Why its stdout, where its plans should be, has none.
    pub not_printed: Option<String>,
    pub unverified: Option<String>,
    /// Why a sound solution is less than was asked for.
    pub too_weak: Option<String>,
    /// A plan was asked for, and there is no file at all.
    pub is_empty: bool,
    /// An answer was asked for, and may be in a part of the log that was dropped.
    pub is_undecided: bool,
    /// Its valid plans, the earliest first, unless it handed in just one thing.
    pub plans: Vec<ValidPlan>,
}
