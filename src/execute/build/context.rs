//! A source tree as the context of an image's build.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use super::{Note, take_turn};
use crate::execute::error::{BuildError, ExecuteError};
use crate::lab::{FromSource, Program, RecipeFile};
use crate::source::{Files, Mode, SourceError};

pub struct Context {
    files: Files,
    /// The Dockerfile or the Apptainer recipe.
    pub recipe: Vec<u8>,
}

/// The patterns of a `.dockerignore`, each with whether it leaves files out or takes them back.
fn ignore_rules(text: &str) -> Vec<(GlobMatcher, bool)> {
    let lines = text.trim_start_matches('\u{feff}').lines().filter(|line| !line.starts_with('#'));
    let rule = |line: &str| {
        let pattern =
            line.trim().trim_start_matches('!').trim_start_matches("./").trim_matches('/');
        let glob = GlobBuilder::new(pattern).literal_separator(true).build().ok()?;
        (!pattern.is_empty()).then(|| (glob.compile_matcher(), !line.trim().starts_with('!')))
    };
    lines.filter_map(rule).collect()
}

impl Context {
    pub fn of(source: &FromSource, label: &str) -> Result<Context, BuildError> {
        let files = super::files(source)?;
        let recipe = match source.recipe_file() {
            Some(RecipeFile::InLab(file)) => file.read().map_err(SourceError::from)?,
            Some(RecipeFile::InTree(path)) => files.content(path)?.ok_or_else(|| {
                BuildError::NoRecipe { label: label.to_owned(), path: path.clone() }
            })?,
            None => Vec::new(),
        };
        Ok(Context { files, recipe })
    }

    /// Keeps this clone's other commands from building the image of `program`, if it has a source,
    /// until the file is closed. Says whether one just has.
    pub async fn turn(
        program: &Program,
        note: Note<'_>,
    ) -> Result<Option<(File, bool)>, ExecuteError> {
        let Some(FromSource { tree: Ok(tree), .. }) = program.source() else { return Ok(None) };
        let Ok(folder) = tree.sources.folder("locks") else { return Ok(None) };
        Ok(Some(take_turn(&folder.join(program.recipe.to_string()), &program.label, note).await?))
    }

    /// Gives `take` each file that Docker's own client would send.
    pub fn for_docker(
        &self,
        mut take: impl FnMut(&Path, Mode, &[u8]) -> std::io::Result<()>,
    ) -> Result<(), BuildError> {
        let ignore = self.files.content(".dockerignore")?.unwrap_or_default();
        let rules = ignore_rules(&String::from_utf8_lossy(&ignore));
        let is_sent = |path: &Path| {
            let fits = |(glob, _): &&(GlobMatcher, _)| {
                path.ancestors()
                    .any(|it| !it.as_os_str().as_bytes().is_empty() && glob.is_match(it))
            };
            rules.iter().rev().find(fits).is_none_or(|(_, leaves_out)| !leaves_out)
        };
        Ok(self.files.read(is_sent, |path, mode, content| {
            take(path, mode, content).map_err(SourceError::at(path))
        })?)
    }

    /// Apptainer follows links, so those that lead out of `folder` are left out.
    pub fn write(&self, folder: &Path) -> Result<(), BuildError> {
        self.files.write(folder, |_| true)?;
        let top = folder.canonicalize().map_err(SourceError::at(folder))?;
        let links = self.files.listed.iter().filter(|(_, file)| file.mode == Mode::Link);
        let stays = |link: &PathBuf| {
            let is_plain = link.read_link().is_ok_and(|target| {
                // A way out and back in could lead elsewhere in a copy.
                let depth = link.strip_prefix(&top).map_or(0, |way| way.iter().count());
                target.is_relative() && target.iter().filter(|it| *it == "..").count() < depth
            });
            is_plain && link.canonicalize().is_ok_and(|real| real.starts_with(&top))
        };
        let leaving = Vec::from_iter(links.map(|(path, _)| top.join(path)).filter(|it| !stays(it)));
        Ok(leaving
            .iter()
            .try_for_each(|link| fs::remove_file(link).map_err(SourceError::at(link)))?)
    }
}
