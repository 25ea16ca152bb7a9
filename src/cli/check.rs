use super::output::emit;
use super::{Context, Exit, Result};
use crate::lab::{Lab, Scope, check_pddl};
use crate::note;
use crate::text::count;

/// Warnings shown without `--all`. Competition files give many that nobody will act on.
const WARNINGS_SHOWN: usize = 10;

/// Check the whole lab, and show every fault
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze check")]
pub struct Args {
    /// Show every warning, and not just the first few
    #[arg(long)]
    all: bool,
}

pub fn run(context: &Context, args: Args) -> Result {
    let (root, cache) = context.locate()?;
    let (lab, mut faults) = Lab::inspect(&root, Scope::Everything, &cache)?;
    faults.extend(check_pddl(&lab, &cache));
    faults.sort();
    let (errors, mut warnings): (Vec<_>, Vec<_>) =
        faults.iter().partition(|fault| fault.is_error());
    warnings.sort_by_key(|fault| fault.file.to_lowercase().ends_with(".pddl"));
    let shown = if args.all { warnings.len() } else { warnings.len().min(WARNINGS_SHOWN) };
    warnings[..shown].iter().for_each(|fault| note!("{fault}\n"));
    if shown < warnings.len() {
        note!(
            "{} not shown; see them with --all.\n",
            count(warnings.len() - shown, "more warning")
        );
    }
    errors.iter().for_each(|fault| note!("{fault}\n"));

    let tasks = lab.domains.values().map(|domain| domain.tasks.len()).sum();
    emit(&format!(
        "Checked {}, {} in {} and {}: {}, {}.\n",
        count(lab.planners.len(), "planner"),
        count(tasks, "task"),
        count(lab.domains.len(), "domain"),
        count(lab.experiments.len(), "experiment"),
        count(errors.len(), "error"),
        count(warnings.len(), "warning"),
    ))?;
    Ok(if errors.is_empty() { Exit::Success } else { Exit::Wrong })
}
