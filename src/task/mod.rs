//! The kinds of task. Each is one module that implements [`KindOfTask`], and is listed below.
//!
//! The lab's loader gives a kind a domain's folder, and gets tasks. A job asks it for the values
//! of placeholders. The judge gives it what a run wrote and printed, and gets a [`Delivery`].

mod files;
mod kind;
pub mod pddl;
mod registry;
mod strictness;

use std::path::Path;
use std::sync::Arc;

pub use kind::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use strictness::Strictness;

use crate::base::decode::{Text, TomlTable};
use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::base::input::InputFile;

registry::kinds! {
    #[default]
    Pddl(pddl::PddlTask) stored as "pddl",
        table domain_files: "Domain files by problem name or glob, where the naming conventions fail.";
    /// Each file or sub-folder is one task.
    Files(files::FileTask) stored as "answer",
        table expected: "With `format = \"files\"`: the right `answer` for each task.";
}

/// The text of every file here. It is part of the judge's name, so no kind can be left out of that.
pub fn sources() -> impl Iterator<Item = String> {
    #[derive(rust_embed::Embed)]
    #[folder = "src/task"]
    struct Sources;

    let files =
        Sources::iter().filter(|name| name.ends_with(".rs")).filter_map(|name| Sources::get(&name));
    files.map(|file| String::from_utf8_lossy(&file.data).into_owned())
}

/// One thing for a planner to solve.
#[derive(Debug)]
pub struct Task {
    pub domain: String,
    pub problem: String,
    pub kind: TaskKind,
    /// What a run's folder starts with.
    pub files: Arc<[InputFile]>,
    /// Of the files as a run sees them; the task's name is no part of it.
    pub digest: Id,
}

impl Task {
    /// The bytes of its files.
    pub fn size(&self) -> u64 {
        self.files.iter().filter_map(|file| file.path.metadata().ok()).map(|file| file.len()).sum()
    }

    fn new<K>(domain: &str, found: FoundTask<K>, wrap: fn(K) -> TaskKind) -> Task {
        let (digest, kind) = (InputFile::digest_all(&found.files), wrap(found.kind));
        Task { domain: domain.into(), problem: found.name, kind, files: found.files.into(), digest }
    }

    /// `domain/problem`.
    pub fn name(&self) -> String {
        format!("{}/{}", self.domain, self.problem)
    }

    /// The file that `placeholder` names.
    pub fn file(&self, placeholder: &str) -> Option<&InputFile> {
        let name = self.kind.argument(placeholder)?;
        self.files.iter().find(|file| file.name == name)
    }

    /// The files of [`KindOfTask::kept`].
    pub fn kept(&self) -> impl Iterator<Item = &InputFile> {
        // Two files may have one content, so each is taken once.
        let mut left = Vec::from_iter(self.files.iter());
        self.kind.kept().into_iter().filter_map(move |digest| {
            Some(left.remove(left.iter().position(|file| file.digest == digest)?))
        })
    }
}

impl TaskKind {
    pub fn argument(&self, placeholder: &str) -> Option<&str> {
        self.arguments().into_iter().find(|(name, _)| *name == placeholder).map(|(_, value)| value)
    }
}
