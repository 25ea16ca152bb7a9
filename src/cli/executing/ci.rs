use std::path::PathBuf;

use super::progress::Display;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::count;
use crate::ci::{self, WorkflowJob};
use crate::cli::{Context, Ending, Result};
use crate::github::{self, GitHub, actions, owners};
use crate::lab::{Lab, LabError, Scope, check_tasks};
use crate::run::schedule::Shard;
use crate::source::Access;
use crate::store::{Store, StoreError};
use crate::{env, note};

/// The steps of the lab's GitHub workflows
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze ci plan")]
pub struct Args {
    #[command(subcommand)]
    step: Step,
}

#[derive(clap::Subcommand)]
enum Step {
    /// Tell the pull request that was just checked what merging it means
    #[command(after_help = "Example:\n  planalyze ci comment --trials trials.json")]
    Comment {
        /// What `check --trials` wrote in its own job
        #[arg(long, value_name = "FILE")]
        trials: PathBuf,
    },
    /// Record who approved what, check the lab, and say which jobs are needed
    #[command(after_help = "Example:\n  planalyze ci plan")]
    Plan,
    /// Build the images that pending runs lack, and keep them in the registry
    #[command(after_help = "Example:\n  planalyze ci images")]
    Images,
    /// Execute one shard within the job's time, and publish it
    #[command(after_help = "Example:\n  planalyze ci run --shard 1/4")]
    Run {
        #[arg(long, value_name = "I/N")]
        shard: Shard,
    },
    /// Record the experiments that are complete
    #[command(after_help = "Example:\n  planalyze ci complete")]
    Complete,
    /// Put an uploaded site on GitHub Pages, and record what it shows
    #[command(after_help = "Example:\n  planalyze ci deploy 2351475241")]
    Deploy {
        /// The `artifact_id` from actions/upload-pages-artifact
        artifact: u64,
    },
    /// Record what a site that was deployed in another way now shows
    #[command(after_help = "Example:\n  planalyze ci deployed https://example.org/lab/")]
    Deployed { url: url::Url },
    /// Send the notices that are due
    #[command(after_help = "Example:\n  planalyze ci notify")]
    Notify,
    /// Start the workflow again if work is left
    #[command(after_help = "Example:\n  planalyze ci carry-on")]
    CarryOn,
    /// Approve held changes as the admin who started this workflow
    #[command(after_help = "Example:\n  planalyze ci approve '12 3f9a1c07b2d4'")]
    Approve {
        /// Pull request numbers and commits, as `status` gives them
        changes: String,
    },
}

/// Shows the errors among `faults`, and says whether there are none.
fn is_sound(faults: &[Diagnostic], store: &Store) -> bool {
    let errors = || faults.iter().filter(|fault| fault.is_error());
    errors().for_each(|fault| note!("{fault}\n"));
    actions::annotate(errors(), &store.prefix());
    errors().next().is_none()
}

fn plan(job: &WorkflowJob) -> Result {
    let WorkflowJob { lab, store, .. } = job;
    let Some(plan) = job.plan(|| is_sound(&check_tasks(lab, &store.cache()), store))? else {
        return Ok(Ending::Wrong);
    };
    if let Some(fault) = owners::drift(lab) {
        actions::annotate([&fault.warning()], &store.prefix());
    }
    match plan.shards.len() {
        0 => note!("Nothing to run."),
        jobs => note!("The pending runs get {}.", count(jobs, "job")),
    }
    let plan = serde_json::to_value(plan)?;
    actions::outputs(&plan)?;
    crate::cli::output::emit_json(&plan)?;
    Ok(Ending::Success)
}

fn approve(job: &WorkflowJob, changes: &str) -> Result {
    // Whoever starts a job again takes the place of whoever first started it.
    let login = env("GITHUB_TRIGGERING_ACTOR").ok_or("only a workflow can approve a change")?;
    let handles: Vec<&str> = changes.split([' ', ',', '#']).filter(|it| !it.is_empty()).collect();
    github::review(&job.lab, &job.store, &job.github)?;
    github::release(&job.store, &login, &handles)?;
    note!("{login} approved {}.", count(handles.len(), "change"));
    let (branch, _) = job.store.lab_remote()?.default_branch()?;
    job.github.dispatch(ci::RUN_WORKFLOW, &branch)?;
    Ok(Ending::Success)
}

pub fn run(context: &Context, args: Args) -> Result {
    let root = Lab::find(&context.dir)?;
    let store = Store::open(&root)?.with_access(Access { fetches: true, is_confined: true });
    let github = GitHub::of(&store).ok_or("the lab's repository is not on GitHub")?;
    // A pull request may be the cure for a lab that does not load.
    if let Step::Comment { trials } = &args.step {
        let pulls = ci::comment(&store, &github, trials)?;
        note!("Commented on {}.", count(pulls.len(), "pull request"));
        return Ok(Ending::Success);
    }
    let lab = match store.committed_lab(Scope::Everything) {
        Err(StoreError::Lab(LabError::Faults(faults))) if !is_sound(&faults, &store) => {
            return Ok(Ending::Wrong);
        }
        loaded => loaded?,
    };
    let job = WorkflowJob { lab, store, github };
    let mut failed = false;
    match args.step {
        Step::Comment { .. } => {}
        Step::Plan => return plan(&job),
        Step::Approve { changes } => return approve(&job, &changes),
        Step::Notify => return Ok(crate::cli::notify::report(&job.notify()?)),
        Step::Images => {
            let failures = job.images()?;
            failures.iter().for_each(|failure| Diagnostic::new(failure).emit());
            failed = !failures.is_empty();
        }
        Step::Run { shard } => {
            let summary = job.run(shard, &mut Display::new())?;
            note!("Published {}; {} left pending.", count(summary.executed, "run"), summary.left);
            failed = summary.failed || summary.interrupted;
        }
        Step::Complete => job.complete(&mut Display::new())?,
        Step::Deploy { artifact } => {
            actions::outputs(&serde_json::json!({ "page_url": job.deploy(artifact)? }))?
        }
        Step::Deployed { url } => job.deployed(url.as_str())?,
        Step::CarryOn if job.carry_on()? => note!("Work is left, so the workflow starts again."),
        Step::CarryOn => note!("No further job is needed now."),
    }
    Ok(if failed { Ending::Failed } else { Ending::Success })
}
