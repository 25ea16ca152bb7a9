//! Derives outcomes and metrics from raw runs.
//!
//! `results` sends it stored attempts, and the runner fresh ones. Each gets a [`Judgement`].

mod judgement;
mod judging;
mod outcome;
mod patterns;
mod text;

pub use judgement::{Judgement, Metric, Run};
pub use judging::{Judging, judge_one};
pub use patterns::{Patterns, Reading};

pub use crate::lab::Value;

/// Names this judge: it changes with anything that could change a judgement.
pub fn revision() -> crate::base::id::Id {
    let sources = [
        include_str!("../run/job/matches.rs"),
        include_str!("../run/job/measured.rs"),
        include_str!("../run/job/mod.rs"),
        include_str!("../run/job/wording.rs"),
        include_str!("../lab/patterns.rs"),
        include_str!("../store/cut.rs"),
        include_str!("outcome.rs"),
        include_str!("patterns/mod.rs"),
        include_str!("patterns/several.rs"),
        include_str!("../lab/value.rs"),
        include_str!("judgement.rs"),
        include_str!("text.rs"),
    ];
    crate::base::id::IdBuilder::new("judge")
        .text(env!("CARGO_PKG_VERSION"))
        .number(planalyze_pddl::REVISION.into())
        .texts(sources)
        .texts(crate::task::sources())
        .finish()
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum JudgeError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Store(#[from] crate::store::StoreError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Input(#[from] crate::base::input::InputError),
    #[error("a stored pattern does not compile: {0}")]
    Pattern(#[from] regex::Error),
    #[error("the plans of the run {0} are missing from its stored logs")]
    #[diagnostic(help("retract the run"))]
    NoPlans(String),
    #[error("the files of the task {0} are not in the lab")]
    NoTask(String),
    #[error("the runs of `{experiment}` were stopped after {limit}")]
    #[diagnostic(help("give --time at most that, or raise the experiment's `time` and run it"))]
    BeyondLimit { experiment: String, limit: String },
    #[error("the planner {0} is given its time limit, so its runs say nothing of a shorter one")]
    #[diagnostic(help(
        "run a copy of the experiment with that `time`; its other planners' runs are reused"
    ))]
    KnowsLimit(String),
    #[error("the file of the import {0} is not in the lab")]
    NoImport(String),
    #[error("{0} is imported, so its runs do not tell what they had found earlier")]
    #[diagnostic(help("leave out --time, or use a copy of the experiment without it"))]
    ImportedEarlier(String),
}

impl crate::base::diagnostic::Cause for JudgeError {}
