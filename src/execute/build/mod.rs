//! Builds a planner from its source: in the spool for the host, and as the context of an image.
//!
//! A host build is a folder that never changes once its receipt is written. A clean one is made in
//! place. Any other starts from a copy of an earlier one; see [`reuse`] and [`relocate`].

mod context;
mod folder;
mod handling;
mod progress;
mod relocate;
mod reuse;
mod step;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

pub(super) use context::Context;
use folder::{Folder, Receipt};
use handling::{Before, Handling};
use planalyze_supervisor::Opened;
pub(super) use progress::Ticker;
use reuse::Edit;

use super::error::{BuildError, ExecuteError};
use super::spool::{Spool, SpoolError};
use crate::base::diagnostic::Diagnostic;
use crate::base::id::{Id, IdBuilder};
use crate::base::text::count;
use crate::lab::{FromSource, Method, Program};
use crate::source::Files;

pub type Note<'a> = &'a (dyn Fn(Diagnostic) + Sync);

/// The builds that this process has made or checked.
static CHECKED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

/// The tree of `source`, with the entry's own files.
fn files(source: &FromSource) -> Result<Files, BuildError> {
    let tree = source.tree.as_ref().map_err(|it| BuildError::Lacking(it.fault.on_one_line()))?;
    Ok(tree.files()?.with(&source.files))
}

/// The names of the clean and of the incremental build of `program`.
fn folder_ids(program: &Program) -> [Id; 2] {
    ["clean", "incremental"].map(|kind| IdBuilder::new(kind).id(program.recipe).finish())
}

/// Whether the folder `build` holds the clean build of `program`.
pub(super) fn is_clean(program: &Program, build: &Path) -> bool {
    let [clean, _] = folder_ids(program);
    build.ends_with(clean.to_string())
}

/// Locks the file at `path`, once no other command has. Says whether that took waiting.
async fn take_turn(path: &Path, label: &str, note: Note<'_>) -> Result<(File, bool), SpoolError> {
    let (file, mut waited) = (File::create(path).map_err(SpoolError::at(path))?, false);
    // Any other failure is a shared file system that has no locks.
    while let Err(fs::TryLockError::WouldBlock) = file.try_lock() {
        if !std::mem::replace(&mut waited, true) {
            note(Diagnostic::note(format!("waiting for another command that builds {label}")));
        }
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    Ok((file, waited))
}

/// Makes host planners' builds.
pub struct Builder<'a> {
    pub spool: &'a Spool,
    /// Nothing of an earlier build may be used.
    pub is_clean: bool,
    pub note: Note<'a>,
}

/// One build that is to be made.
struct Making<'a> {
    step: step::Step<'a>,
    files: Files,
    /// What builds have in common that may start from each other.
    lineage: Id,
}

impl Builder<'_> {
    /// The folder that holds the build of `program`, if it is a host planner with a source.
    pub async fn get(&self, program: &Program) -> Result<Option<PathBuf>, ExecuteError> {
        let Some(source @ FromSource { method: Method::Host { build, .. }, .. }) = program.source()
        else {
            return Ok(None);
        };
        let (all, label) = (self.spool.builds()?, &program.label);
        let [clean, quick] = folder_ids(program).map(|id| Folder::new(&all, id));
        let usable = if self.is_clean { vec![&clean] } else { vec![&clean, &quick] };
        let find = || {
            let mut checked = CHECKED.lock().unwrap_or_else(PoisonError::into_inner);
            let is_ready = |it: &&&Folder| checked.contains(&it.path) || it.claim();
            let path = usable.iter().find(is_ready)?.path.clone();
            checked.insert(path.clone());
            Some(path)
        };
        if let Some(path) = find() {
            return Ok(Some(path));
        }
        let (turn, _) = take_turn(&clean.beside("lock"), label, self.note).await?;
        if let Some(path) = find() {
            return Ok(Some(path));
        }

        folder::remove_unused(&all);
        let (variables, log) = (&source.build_args, clean.beside("log"));
        let step = step::Step { label, command: build, variables, log, note: self.note };
        let making = Making { lineage: step.lineage(), step, files: files(source)? };
        let may_reuse = !self.is_clean && !build.is_empty();
        let edit = may_reuse.then(|| Edit::smallest(&all, making.lineage, &making.files)).flatten();
        if let Some(edit) = edit
            && making.update(&edit, &quick, &turn).await?
        {
            return Ok(Some(quick.path));
        }
        making.afresh(&clean, &turn).await?;
        Ok(Some(clean.path))
    }
}

impl Making<'_> {
    fn say(&self, text: String) {
        (self.step.note)(Diagnostic::note(text));
    }

    async fn run(&self, dir: &Path, locks: [&File; 2]) -> Result<Handling, BuildError> {
        let before = Before::take(dir, &self.files);
        self.step.run(dir, locks).await.map(|()| before.since())
    }

    fn finish(&self, folder: &Folder, handling: Handling) -> Result<(), SpoolError> {
        let receipt = Receipt::of(folder, self.lineage, self.files.listed.clone(), handling);
        receipt.and_then(|it| it.write(folder)).map_err(SpoolError::at(&folder.path))
    }

    async fn afresh(&self, folder: &Folder, turn: &File) -> Result<(), ExecuteError> {
        self.say(format!("building {}", self.step.label));
        folder.empty().map_err(SpoolError::at(&folder.path))?;
        self.files.write(&folder.path, |_| true).map_err(BuildError::from)?;
        let handling = self.run(&folder.path, [turn, turn]).await;
        Ok(self.finish(folder, handling.inspect_err(|_| _ = folder.remove())?)?)
    }

    /// Returns false if it takes a clean build after all.
    async fn update(&self, edit: &Edit, to: &Folder, turn: &File) -> Result<bool, ExecuteError> {
        // Always in one place, since some tools build everything again when their folder moves.
        let (stage, label) = (to.sibling(self.lineage), self.step.label);
        let (stage_turn, _) = take_turn(&stage.beside("lock"), label, self.step.note).await?;
        let changed = count(edit.changed.len(), "file");
        self.say(format!("building {label} from an earlier build, with {changed} changed"));
        let build = async {
            let touched = edit.apply(&self.files, &stage)?;
            let handling = self.run(&stage.path, [turn, &stage_turn]).await?;
            edit.check(&touched, handling, &stage)
        };
        let error = match build.await {
            Ok(handling) => {
                relocate::rename(&stage, to).map_err(SpoolError::at(&to.path))?;
                self.finish(to, handling)?;
                return Ok(true);
            }
            Err(error) => error,
        };
        let _ = stage.remove();
        if matches!(&error, BuildError::Failed { .. }) && edit.is_blamed_in(&self.step.log) {
            return Err(error.into());
        }
        self.say(format!("{error}\nThe earlier build may be the cause, so it starts afresh."));
        Ok(false)
    }
}

/// Leaves out of `opened` what lies in the build at `dir`, which the recipe stands for. Fails if the
/// planner reached into another build, and sees to it that the next one is clean.
pub(super) fn outside_of(
    dir: &Path,
    mut opened: Vec<Opened>,
    label: &str,
) -> Result<Vec<Opened>, BuildError> {
    let own = dir.file_name().and_then(|name| name.to_str()?.parse::<Id>().ok());
    let build_of =
        |path: &str| path.split_once("/builds/")?.1.split('/').next()?.parse::<Id>().ok();
    opened.retain(|it| build_of(&it.path) != own);
    let Some(other) = opened.iter().find(|it| build_of(&it.path).is_some()) else {
        return Ok(opened);
    };
    if let Some((all, own)) = dir.parent().zip(own) {
        Folder::new(all, own).distrust();
    }
    CHECKED.lock().unwrap_or_else(PoisonError::into_inner).remove(dir);
    Err(BuildError::Entangled { label: label.to_owned(), path: other.path.clone() })
}
