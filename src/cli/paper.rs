use std::path::{Path, PathBuf};

use super::context::Which;
use super::output::emit;
use super::{Context, Ending, Result};
use crate::analysis::Analysis;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::count;
use crate::export::{self, paper};
use crate::lab::Time;
use crate::note;

/// Write an experiment's tables, figures and numbers for a paper
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze paper quickstart --out paper/results")]
pub struct Args {
    /// Its name, or the link to its sealed page
    experiment: String,
    /// The folder, which holds one experiment's files. Your own files in it are left alone
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// A completed state, with the tables and figures that it declared
    #[arg(long, value_name = "STATE")]
    at: Option<String>,
    /// As it was after this much CPU time, such as 5m
    #[arg(long, value_name = "TIME")]
    time: Option<Time>,
    #[command(flatten)]
    which: Which,
}

pub fn run(context: &Context, args: Args) -> Result {
    let (_, results) =
        context.results(&args.experiment, args.at.as_deref(), args.time, args.which)?;
    let (name, analysis) = (&results.layout.experiment, Analysis::of(&results));
    if analysis.counted_tasks == 0 {
        return Err(Diagnostic::new(format!("no task of `{name}` is finished"))
            .fix(format!("{} run {name}", context.invocation())));
    }
    let files = paper::files(&analysis);
    write(&args.out, name, &files)?;
    if analysis.views.is_empty() {
        note!("`{name}` declares no table or figure. Add one, such as an empty [table.coverage].");
    }
    for view in analysis.views.iter().filter(|view| view.tasks == 0) {
        note!("The {} `{}` has no task.", view.kind.noun(), view.name);
    }
    let disclosure = export::disclosure(&analysis);
    if !disclosure.is_empty() {
        note!("Put note.tex in the paper. It says: {disclosure}");
    }
    emit(&format!("Wrote {} to {}.\n", count(files.len(), "file"), args.out.display()))?;
    Ok(Ending::Success)
}

/// Replaces the files in `folder` that were written for `experiment` with `files`, and touches no other.
fn write(folder: &Path, experiment: &str, files: &[(String, String)]) -> Result<()> {
    let failed = |path: &Path| {
        let path = path.display().to_string();
        move |error: std::io::Error| {
            Diagnostic::in_file(path, format!("cannot write here: {error}"))
        }
    };
    // A copy under another name is the author's.
    let is_ours = |path: &Path| {
        let text = std::fs::read_to_string(path).unwrap_or_default();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        text.lines().next().is_some_and(|line| line.contains(&paper::signature(experiment, &name)))
    };
    let paths = Vec::from_iter(files.iter().map(|(name, _)| folder.join(name)));
    if let Some(path) = paths.iter().find(|path| path.exists() && !is_ours(path)) {
        let message = "this would be overwritten, and `paper` did not write it for this experiment";
        return Err(Diagnostic::in_file(path.display().to_string(), message)
            .fix("give --out a folder of its own, or move the file away"));
    }
    std::fs::create_dir_all(folder).map_err(failed(folder))?;
    for entry in std::fs::read_dir(folder).map_err(failed(folder))? {
        let path = entry.map_err(failed(folder))?.path();
        let is_view = path.extension().is_some_and(|ending| ending == "tex" || ending == "svg");
        if is_view && !paths.contains(&path) && is_ours(&path) {
            std::fs::remove_file(&path).map_err(failed(&path))?;
            note!("Removed {}, which the experiment no longer declares.", path.display());
        }
    }
    for (path, (_, text)) in paths.iter().zip(files) {
        if std::fs::read(path).ok().as_deref() != Some(text.as_bytes()) {
            std::fs::write(path, text).map_err(failed(path))?;
        }
    }
    Ok(())
}
