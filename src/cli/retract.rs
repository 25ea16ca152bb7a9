use super::output::emit;
use super::{Context, Exit, Result};
use crate::lab::{Moment, Scope};
use crate::store::{Record, Retraction, Source, Stored};
use crate::text::count;

/// Take faulty runs out of reports, so that they are pending again
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  planalyze retract --hostname node17 --reason 'failing memory' --publish"
)]
pub struct Args {
    #[command(flatten)]
    filter: Filter,
    /// Why; it is stored in the clear
    #[arg(long)]
    reason: String,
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
struct Filter {
    /// Attempts of these runs, by id or its first digits
    #[arg(value_name = "RUN", value_parser = clap::builder::NonEmptyStringValueParser::new())]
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

impl Filter {
    fn fits(&self, Stored { attempt, provenance, .. }: &Stored) -> bool {
        let hardware = provenance.setting.as_ref().map(|setting| &setting.hardware);
        let is = |wanted: &Option<String>, found: Option<&String>| {
            wanted.is_none() || wanted.as_ref() == found
        };
        (self.runs.is_empty()
            || self.runs.iter().any(|run| attempt.run.to_string().starts_with(run)))
            && is(&self.machine, provenance.series.as_ref().map(|series| &series.machine))
            && is(&self.hostname, hardware.map(|hardware| &hardware.hostname))
            && is(&self.cpu, hardware.map(|hardware| &hardware.cpu_model))
            && self.since.is_none_or(|since| attempt.measurement.started >= since.0)
            && self.until.is_none_or(|until| attempt.measurement.started < until.0)
    }
}

pub fn run(context: &Context, args: Args) -> Result {
    let (_, store) = context.open(Scope::Settings)?;
    let source = if args.publish { Source::Published } else { Source::Trials };
    if args.publish {
        store.check_approved()?;
        store.fetch()?;
    }
    let mut writer = store.writer(source)?;
    let snapshot = store.snapshot(source)?;
    let mut retracted = 0;
    for series in snapshot.all_series()? {
        let history = snapshot.history(series)?;
        let mut attempts = Vec::new();
        for (stub, stored) in
            history.attempts.iter().filter(|(stub, _)| !history.retracted.contains(&stub.id))
        {
            // Without the key there is no telling whether a sealed attempt is among the faulty.
            if args.filter.fits(stored.as_ref().ok_or_else(|| store.locked())?) {
                attempts.push(stub.id);
            }
        }
        retracted += attempts.len();
        if !attempts.is_empty() && !args.dry_run {
            writer.add_record(Record::Retraction(Retraction {
                series,
                attempts,
                reason: args.reason.clone(),
            }))?;
        }
    }
    writer.save()?;
    let verb = if args.dry_run { "Would retract" } else { "Retracted" };
    emit(&format!(
        "{verb} {}.\n",
        count(retracted, if args.publish { "published attempt" } else { "trial attempt" })
    ))?;
    Ok(Exit::Success)
}
