use super::output::emit;
use super::{Context, Ending, Result};
use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::base::text::count;
use crate::lab::{Moment, Scope};
use crate::note;
use crate::results::{AttemptFilter, Reader, RetractionDraft, SearchError};
use crate::store::{Source, Store};

/// Fewer digits are more likely a row's number or a slip than the start of an id.
const FEWEST_DIGITS: usize = 6;

/// Take faulty runs out of reports, so that they are pending again
#[derive(clap::Args)]
#[command(after_help = "Examples:
  planalyze retract --hostname node17 --reason 'failing memory' --publish
  planalyze retract --hostname node17 --undo --reason 'it was another node' --publish")]
pub struct Args {
    #[command(flatten)]
    filter: FilterArgs,
    /// Why; it is stored in the clear
    #[arg(long, required_unless_present = "undo")]
    reason: Option<String>,
    /// Put retracted attempts back
    #[arg(long)]
    undo: bool,
    /// Retract published runs, and not trials
    #[arg(long)]
    publish: bool,
    /// Only count the attempts
    #[arg(long)]
    dry_run: bool,
}

/// An attempt is retracted if it fits all that is given.
#[derive(clap::Args)]
#[group(required = true, multiple = true)]
struct FilterArgs {
    /// Attempts of these runs, each by its id or at least 6 of its first digits
    #[arg(value_name = "RUN", value_parser = start_of_id)]
    runs: Vec<String>,
    /// Attempts for this machine of planalyze.toml
    #[arg(long)]
    machine: Option<String>,
    /// Attempts on the computer with this name
    #[arg(long)]
    hostname: Option<String>,
    /// Attempts on this CPU model
    #[arg(long)]
    cpu: Option<String>,
    /// Attempts started at or after this time
    #[arg(long, value_name = "TIME")]
    since: Option<Moment>,
    /// Attempts started before this time
    #[arg(long, value_name = "TIME")]
    until: Option<Moment>,
}

fn start_of_id(text: &str) -> std::result::Result<String, String> {
    match text.trim() {
        digits if digits.len() >= FEWEST_DIGITS => Ok(digits.to_lowercase()),
        _ => Err(format!(
            "give at least {FEWEST_DIGITS} digits of an id from `planalyze runs EXPERIMENT`"
        )),
    }
}

/// A borrowed run has no attempt of its own to retract. A lab with faults does not keep anyone
/// from retracting.
fn refuse_borrowed(
    context: &Context,
    store: &Store,
    runs: &[String],
    source: Source,
) -> Result<()> {
    let Ok(lab) = context.lab(Scope::Experiments(&[])) else { return Ok(()) };
    let Ok(reader) = Reader::new(&lab, store) else { return Ok(()) };
    let tables = lab.experiments.values().flat_map(|experiment| reader.table(experiment, source));
    for slot in tables.flat_map(|table| table.slots) {
        let lender = slot.counted.map(|it| it.attempt.run).filter(|run| *run != slot.cell.run);
        if let Some(lender) = lender.map(Id::short)
            && runs.iter().any(|start| slot.cell.run.to_string().starts_with(start))
        {
            let run = slot.cell.run.short();
            return Err(Diagnostic::new(format!("the run {run} was never executed: {lender} stands for it, which had other time limits"))
                .fix(format!("retract {lender}, which takes it out under every limit")));
        }
    }
    Ok(())
}

pub fn run(context: &Context, args: Args) -> Result {
    let (_, store) = context.open(Scope::Settings)?;
    let source = if args.publish { Source::Published } else { Source::Trials };
    if args.publish {
        store.check_approved()?;
        store.fetch()?;
    }
    let FilterArgs { runs, machine, hostname, cpu, since, until } = args.filter;
    if !args.undo && !runs.is_empty() {
        refuse_borrowed(context, &store, &runs, source)?;
    }
    let filter = AttemptFilter { runs, machine, hostname, cpu, since, until };
    let draft = RetractionDraft::new(&store, source, &filter, args.undo);
    let draft = match draft {
        Err(SearchError::NoRun(start)) if !args.publish => {
            let error = Diagnostic::new(format!("no trial's id starts with `{start}`"));
            return Err(error.fix("for a published run, add --publish"));
        }
        draft => draft?,
    };
    if !args.publish && draft.changed == 0 {
        note!("No trial matches. For published runs, add --publish.");
    }
    let RetractionDraft { changed, superseded, .. } = draft;
    if !args.dry_run {
        draft.save(&store, &args.reason.unwrap_or_default())?;
    }
    let verb = match (args.undo, args.dry_run) {
        (false, false) => "Retracted",
        (false, true) => "Would retract",
        (true, false) => "Restored",
        (true, true) => "Would restore",
    };
    let noun = if args.publish { "published attempt" } else { "trial attempt" };
    emit(&format!("{verb} {}.\n", count(changed, noun)))?;
    if superseded > 0 {
        note!(
            "For {superseded} of them, the run was executed again, and the later attempt counts."
        );
    }
    Ok(Ending::Success)
}
