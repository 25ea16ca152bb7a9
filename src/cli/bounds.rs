use super::context::Which;
use super::output::emit;
use super::{Context, Ending, Result};
use crate::export::bounds::BestCosts;
use crate::lab::{Scope, Share};
use crate::note;
use crate::results::Reader;
use crate::store::Source;

/// Print the best validated cost of each task, as a file for `bounds`
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze bounds quickstart > best.json")]
pub struct Args {
    /// By default, all public ones
    #[arg(value_name = "EXPERIMENT")]
    experiments: Vec<String>,
    #[command(flatten)]
    which: Which,
}

pub fn run(context: &Context, args: Args) -> Result {
    let source = args.which.source();
    let (lab, store) = context.open_for(Scope::Experiments(&args.experiments), source)?;
    let (reader, mut best) = (Reader::new(&lab, &store)?, BestCosts::default());
    for experiment in lab.experiments.values() {
        if !experiment.imported.planners.is_empty() {
            let name = &experiment.name;
            note!("The imported runs of {name} are left out: their plans were not checked here.");
        }
        if experiment.planners.is_empty() {
            continue;
        }
        // The file is made to be committed, where anyone could read these costs.
        if args.experiments.is_empty() && experiment.share != Share::Public {
            note!("{} is not public, so it counts only if you name it.", experiment.name);
            continue;
        }
        let results = reader.results(experiment, source)?;
        if results.source == Source::Trials {
            note!("The costs of {} are from trials.", experiment.name);
        }
        best.add(&results);
    }
    emit(&best.json())?;
    Ok(Ending::Success)
}
