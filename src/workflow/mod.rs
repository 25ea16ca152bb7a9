//! What the lab's workflows do, one function for each step. `docs/maintainer.md` has the flow.

mod backlog;
mod jobs;
mod memo;
mod proposal;

use std::path::Path;

pub use jobs::Job;
pub use proposal::comment;

use crate::cache::Cache;
use crate::fault::Fault;
use crate::github::{GitHubError, owners};
use crate::lab::{Lab, LabError, Scope, check_pddl};

/// The workflow that runs the lab.
pub const RUN_WORKFLOW: &str = "planalyze-run.yml";

#[derive(Debug, thiserror::Error)]
pub enum WorkflowError {
    #[error(
        "a self-hosted runner is refused in a public repository, where any fork could take it over\n  \
         fix: make the repository private, or remove `runs_on` from [ci] in planalyze.toml"
    )]
    SelfHosted,
    #[error("this job was not started by a finished workflow run")]
    NoRun,
    #[error(transparent)]
    GitHub(#[from] GitHubError),
    #[error(transparent)]
    Store(#[from] crate::store::StoreError),
    #[error(transparent)]
    Judge(#[from] crate::judge::JudgeError),
    #[error(transparent)]
    Run(#[from] crate::runner::RunError),
    #[error(transparent)]
    Change(#[from] crate::change::ChangeError),
    #[error(transparent)]
    Lab(#[from] LabError),
}

type Result<T = ()> = std::result::Result<T, WorkflowError>;

/// The whole lab with all that `check` finds in it, sorted.
pub fn inspect(root: &Path, cache: &Cache) -> std::result::Result<(Lab, Vec<Fault>), LabError> {
    let (lab, mut faults) = Lab::inspect(root, Scope::Everything, cache)?;
    // A person who failed to load may be an admin.
    if !faults.iter().any(|fault| fault.is_error() && fault.file.starts_with("catalog/people")) {
        faults.extend(owners::drift(&lab));
    }
    faults.extend(check_pddl(&lab, cache));
    let live = lab.experiments.values().filter(|experiment| !experiment.frozen);
    faults.extend(live.filter_map(|experiment| lab.over_cap(experiment)));
    faults.sort();
    Ok((lab, faults))
}
