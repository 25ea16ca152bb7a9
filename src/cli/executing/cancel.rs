use crate::base::diagnostic::Diagnostic;
use crate::base::text::count;
use crate::cli::context::Which;
use crate::cli::{Context, Ending, Result};
use crate::lab::Scope;
use crate::store::Source;
use crate::{note, runner};

/// Cancel jobs on a Slurm cluster
///
/// The next `run` collects the runs that had finished, and submits the others again.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze cancel big-sweep")]
pub struct Args {
    /// By default, all of them
    #[arg(value_name = "EXPERIMENT")]
    experiments: Vec<String>,
    #[command(flatten)]
    which: Which,
    /// Also give up what is not collected, and jobs that were submitted from elsewhere
    #[arg(long)]
    forget: bool,
}

pub fn run(context: &Context, args: Args) -> Result {
    // Jobs can be cancelled while their experiment is broken or gone.
    let (lab, store) = context.open(Scope::Settings)?;
    if args.which.source() != Some(Source::Trials)
        && store.remote().is_some()
        && let Err(error) = store.fetch()
    {
        Diagnostic::from(error).and("going by what was last fetched").warning().emit();
    }
    let sources =
        args.which.source().map_or(vec![Source::Trials, Source::Published], |one| vec![one]);
    let cancelled = runner::cancel(&lab, &store, &sources, &args.experiments, args.forget)?;
    note!("Cancelled {}.", count(cancelled.jobs, "job"));
    Ok(if cancelled.failed { Ending::Failed } else { Ending::Success })
}
