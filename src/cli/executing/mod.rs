//! The commands that execute planners, which takes Linux. `../elsewhere.rs` stands in for them.

mod cancel;
mod ci;
mod compare;
mod doctor;
mod node;
mod progress;
mod publish;
mod run;
mod try_planner;

use super::{Context, Result};
use crate::lab::{Lab, Machine};
use crate::review::change::TryOut;
use crate::runner::engines;
use crate::store::Submission;

#[derive(clap::Subcommand)]
pub enum Executing {
    Try(try_planner::Args),
    Doctor(doctor::Args),
    Run(run::Args),
    Publish(publish::Args),
    Compare(compare::Args),
    Cancel(cancel::Args),
    Ci(ci::Args),
    #[command(hide = true)]
    Node(node::Args),
}

pub fn run(context: &Context, command: Executing) -> Result {
    match command {
        Executing::Try(args) => try_planner::run(context, args),
        Executing::Doctor(args) => doctor::run(context, args),
        Executing::Run(args) => run::run(context, args),
        Executing::Publish(args) => publish::run(context, args),
        Executing::Compare(args) => compare::run(context, args),
        Executing::Cancel(args) => cancel::run(context, args),
        Executing::Ci(args) => ci::run(context, args),
        Executing::Node(args) => node::run(args),
    }
}

/// Lets whatever reads results ask Docker whether a planner's image was rebuilt.
pub fn offer_image_check() {
    crate::store::IMAGE_CHECK.get_or_init(|| crate::execute::images::look);
}

/// Tries each planner that differs from `before`.
pub fn try_outs(before: &Lab, after: &Lab) -> Result<Vec<TryOut>> {
    Ok(crate::ci::try_planners(before, after, &mut progress::Display::new()))
}

/// What the machine's queue says of these submissions, if they were all made from here.
pub fn jobs(machine: &Machine, open: &[Submission]) -> Option<String> {
    let queue = engines::of(machine).queue(machine)?.ok()?;
    open.iter().all(|each| queue.owns(each)).then(|| queue.describe(open).ok())?
}
