//! What is wrong with planners' sources, and writing the commits that publishing needs.

use std::collections::BTreeMap;
use std::io;

use crate::base::diagnostic::Diagnostic;
use crate::base::input::Form;
use crate::lab::{FromSource, Lab, Planner};

fn in_experiments(lab: &Lab) -> impl Iterator<Item = &Planner> {
    lab.experiments.values().flat_map(|experiment| &experiment.planners)
}

/// A source that this computer lacks is a warning, since the rest of the lab works without it.
pub fn faults(lab: &Lab, is_confined: bool) -> Vec<Diagnostic> {
    let all = super::change::in_catalog(lab).chain(in_experiments(lab));
    let lacking = all.filter_map(|planner| planner.program.source()?.tree.as_ref().err());
    // In a workflow, an error would stop every experiment for a branch that is gone.
    let lacking = lacking.map(|it| match it.is_mistaken && !is_confined {
        true => it.fault.clone(),
        false => it.fault.clone().warning(),
    });
    let found = in_experiments(lab).filter(|planner| planner.program.lacking().is_none());
    let unpinned = found.filter_map(|planner| planner.program.unpinned());
    lacking.chain(unpinned.map(Diagnostic::warning)).collect()
}

/// `text` as the file that held `bytes` was saved.
fn saved_like(bytes: &[u8], text: &str) -> String {
    let mark = if bytes.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
    let ending = if memchr::memmem::find(bytes, b"\r\n").is_some() { "\r\n" } else { "\n" };
    format!("{mark}{}", text.replace('\n', ending))
}

/// Writes the commit of each revision that an experiment uses, and says what it wrote. A version that
/// none uses goes on following its branch.
pub fn fix(lab: &Lab) -> io::Result<Vec<String>> {
    let mut files = BTreeMap::<&str, BTreeMap<usize, (&FromSource, &str)>>::new();
    for source in in_experiments(lab).filter_map(|planner| planner.program.source()) {
        let revision = source.tree.as_ref().ok().map(|tree| &tree.revision);
        if let Some(revision) = revision.filter(|it| !it.edited && !source.is_pinned()) {
            let edits = files.entry(&source.rev_at.pointer.file).or_default();
            edits.insert(source.rev_at.span.start, (source, &revision.commit));
        }
    }
    let mut written = Vec::new();
    for (file, edits) in files {
        let path = lab.root.join(file);
        let bytes = std::fs::read(&path)?;
        let mut text = String::from_utf8_lossy(&Form::Text.apply(&bytes)).into_owned();
        for (FromSource { rev, rev_at, .. }, commit) in edits.into_values().rev() {
            let ([before, after], span) = (&rev_at.around, rev_at.span.clone());
            text.get(span.clone()).ok_or(io::Error::other(format!("{file} has just changed")))?;
            text.replace_range(span, &format!("{before}{commit}{after}"));
            written.push(format!("Wrote commit {commit:.12} for `{rev}` to {file}."));
        }
        std::fs::write(&path, saved_like(&bytes, &text))?;
    }
    Ok(written)
}
