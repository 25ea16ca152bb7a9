//! Stands in for `executing/` where there is no Linux to measure planners.

use super::{Context, Result};
use crate::base::diagnostic::Diagnostic;
use crate::lab::{Lab, Machine};
use crate::review::change::TryOut;
use crate::store::Submission;

fn refusal() -> Diagnostic {
    Diagnostic::new("planners run on Linux only")
        .fix("propose the experiment in a pull request, or use a Linux machine")
}

#[derive(clap::Subcommand)]
pub enum Executing {
    /// Needs Linux, as do `publish`, `compare`, `try`, `doctor`, `cancel` and `ci`
    #[command(aliases = ["publish", "compare", "try", "doctor", "cancel", "ci"])]
    Run {
        #[arg(allow_hyphen_values = true, hide = true)]
        arguments: Vec<String>,
    },
}

pub fn run(_: &Context, _: Executing) -> Result {
    Err(refusal())
}

pub fn offer_image_check() {}

pub fn try_outs(_: &Lab, _: &Lab) -> Result<Vec<TryOut>> {
    Err(refusal())
}

pub fn jobs(_: &Machine, _: &[Submission]) -> Option<String> {
    None
}
