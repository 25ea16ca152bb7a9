//! Comments on a pull request, from a job that holds a write token.
//!
//! The pull request's own job could forge any report, so all but the try-outs is worked out again
//! here, from its files as data.

use std::io::Read;
use std::path::Path;

use crate::base::diagnostic::Diagnostic;
use crate::github::{GitHub, actions};
use crate::review::change::{Change, Diff, TryOut};
use crate::review::check::inspect;
use crate::store::Store;

const MAX_REPORT: u64 = 1 << 20;

/// A report that is missing, too large or malformed shows no try-outs.
fn read_try_outs(path: &Path) -> Option<Vec<TryOut>> {
    path.symlink_metadata().ok().filter(|file| file.is_file())?;
    let file = std::fs::File::open(path).ok()?.take(MAX_REPORT);
    serde_json::from_reader(std::io::BufReader::new(file)).ok()
}

/// Returns the pull requests that it commented on. One that has moved on gets its own job.
pub fn comment(store: &Store, github: &GitHub, try_outs: &Path) -> Result<Vec<u64>, Diagnostic> {
    let event = actions::event();
    let field = |pointer| {
        event["workflow_run"]
            .pointer(pointer)
            .and_then(|v| v.as_str())
            .ok_or("this job was not started by a finished workflow run")
    };
    let commit = field("/head_sha")?;
    let head = format!("{}:{}", field("/head_repository/owner/login")?, field("/head_branch")?);
    let remote = store.lab_remote()?;
    let try_outs = read_try_outs(try_outs).unwrap_or_default();
    store.fetch()?;

    let mut commented = Vec::new();
    for pull in github.open_pulls(&remote.default_branch()?.0, &head, commit)? {
        let tip = remote.fetch_tip(&format!("refs/pull/{pull}/head"))?;
        let Some(tip) = tip.filter(|tip| tip.to_string() == commit) else { continue };
        let (diff, merged) = Diff::merging(store, tip)?;
        let (lab, faults) = inspect(&merged.root, &store.surroundings_of_copy())?;
        let errors: Vec<&Diagnostic> = faults.iter().filter(|fault| fault.is_error()).collect();
        let mut message = Change::of(&diff, &lab, store)?.summary(&errors, &try_outs);
        if !try_outs.is_empty() {
            message
                .text("Try-outs are reported by the pull request's own job, which it can alter.");
        } else if errors.is_empty() && field("/conclusion").is_ok_and(|end| end != "success") {
            message.text("The pull request's own check did not pass; see its log.");
        }
        message.text(&format!("This is about commit `{commit:.12}`."));
        github.comment(pull, "proposal", &message)?;
        commented.push(pull);
    }
    Ok(commented)
}
