use std::path::{Path, PathBuf};

use super::output::emit;
use super::{Context, Ending, Result};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::count;
use crate::github::{actions, owners};
use crate::lab::{Lab, Scope};
use crate::review::change::{Change, Diff, TryOut};
use crate::review::check::inspect;
use crate::review::pins;
use crate::source::Access;
use crate::store::Store;
use crate::{note, scaffold};

/// Warnings shown without `--all`. Competition files give many that nobody will act on.
const WARNINGS_SHOWN: usize = 10;

/// Check the whole lab, and show every fault
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze check --base origin/main")]
pub struct Args {
    /// Show every warning, and not just the first few
    #[arg(long)]
    all: bool,
    /// Also say what merging into this branch or commit would run
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Build and try each new or changed planner, and write the outcomes to FILE
    #[arg(long, value_name = "FILE", requires = "base")]
    trials: Option<PathBuf>,
    /// First bring the generated files up to date: CODEOWNERS, the editors' schemas, and the commits of the revisions that experiments use
    #[arg(long)]
    fix: bool,
}

impl Args {
    /// What is tried may be a stranger's.
    pub fn access(&self) -> Access {
        Access { fetches: true, is_confined: self.trials.is_some() }
    }
}

/// Says what merging means, and whether every planner that was tried works.
fn explain(lab: &Lab, errors: &[&Diagnostic], diff: &Diff, report: Option<&Path>) -> Result<bool> {
    let mut try_outs = Vec::new();
    if let Some(report) = report.filter(|_| errors.is_empty()) {
        try_outs = super::executing::try_outs(&diff.before, lab)?;
        std::fs::write(report, serde_json::to_vec(&try_outs)?)?;
    }
    let summary = Change::of(diff, lab, &Store::open(&lab.root)?)?.summary(errors, &try_outs);
    actions::summary(&summary)?;
    if errors.is_empty() {
        emit(&format!("\n{}", summary.plain()))?;
    }
    Ok(!try_outs.iter().any(TryOut::is_faulty))
}

pub fn run(context: &Context, args: Args) -> Result {
    let (root, around) = context.locate()?;
    if args.fix {
        let lab = Lab::load(&root, Scope::Settings, &around)?;
        if owners::drift(&lab).is_some() {
            owners::fix(&lab)?;
            note!("Wrote {}.", owners::FILE);
        }
        scaffold::refresh_schemas(&root)?;
        let (lab, _) = Lab::inspect(&root, Scope::Experiments(&[]), &around)?;
        pins::fix(&lab)?.iter().for_each(|written| note!("{written}"));
    }
    let diff = match &args.base {
        Some(base) => Some(Diff::since(&Store::open(&root)?.with_access(context.access), base)?),
        None => None,
    };
    let (lab, faults) = inspect(&root, &around)?;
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
    if actions::is_job() {
        let prefix = Store::open(&root).map(|store| store.prefix()).unwrap_or_default();
        let is_changed = |fault: &&Diagnostic| {
            diff.as_ref().is_none_or(|diff| diff.paths.contains(&format!("{prefix}{}", fault.file)))
        };
        actions::annotate(errors.iter().copied(), &prefix);
        actions::annotate(warnings.iter().copied().filter(is_changed), &prefix);
    }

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
    let works = match &diff {
        Some(diff) => explain(&lab, &errors, diff, args.trials.as_deref())?,
        None => true,
    };
    Ok(if errors.is_empty() && works { Ending::Success } else { Ending::Wrong })
}
