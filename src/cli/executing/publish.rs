use super::progress::Display;
use crate::base::text::count;
use crate::cli::{Context, Ending, Result};
use crate::github::{self, GitHub};
use crate::lab::Scope;
use crate::pending::Request;
use crate::{note, runner};

/// Publish an experiment's finished trials, and execute nothing
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze publish EXPERIMENT")]
pub struct Args {
    /// It must be committed and, if the lab has a remote, on its default branch
    experiment: String,
}

pub fn run(context: &Context, args: Args) -> Result {
    let (lab, store) = context.open_to_publish(Scope::Experiments(&[args.experiment]))?;
    if let Some(github) = GitHub::of(&store) {
        github::review(&lab, &store, &github)?;
    }
    // Nothing is executed, so a planner with no container needs no leave.
    let request = Request { adopts: true, named: true, allow_host: true, ..Request::publishing() };
    let summary = runner::run(&lab, &store, &request, &mut Display::new())?;
    let place = if store.has_no_remote() { " to this repository's `results` branch" } else { "" };
    match summary.collected + summary.copied {
        0 => note!("No trials were adopted."),
        runs => note!("Published {}{place}.", count(runs, "run")),
    }
    match summary.left {
        0 if summary.failed || summary.collected + summary.copied > 0 => {}
        0 => note!("Whatever waited is published now; `planalyze states` lists what can be cited."),
        runs => note!("{} left pending.", count(runs, "run")),
    }
    Ok(if summary.failed { Ending::Failed } else { Ending::Success })
}
