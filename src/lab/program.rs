//! What a planner version runs as, and the recipe that names it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{FromSource, Method, Runtime};
use crate::base::diagnostic::Diagnostic;
use crate::base::id::{Id, IdBuilder};
use crate::base::input::InputFile;
use crate::source::Tree;

#[derive(Debug, Serialize, Deserialize)]
pub struct Program {
    /// `planner@version`, for messages.
    pub label: String,
    /// Covers all that can change the program's behaviour, and nothing else.
    pub recipe: Id,
    pub launch: Launch,
    /// The planner's whole environment.
    pub env: BTreeMap<String, String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Launch {
    /// The command follows `planalyze solve <name>`.
    Builtin(Builtin),
    Host {
        /// What the command's first word resolves to; absent where this computer lacks that, or
        /// some of the listed `files`.
        executable: Option<PathBuf>,
        /// The planner's catalog folder, which is `{dir}`.
        dir: PathBuf,
        /// The lab's root.
        lab: PathBuf,
        lists_files: bool,
        /// The executable, the files that arguments name, and the listed `files`.
        files: Vec<InputFile>,
    },
    Image {
        reference: String,
    },
    Dockerfile {
        dockerfile: InputFile,
        /// The listed `files`, named by their path in the build context.
        context: Vec<InputFile>,
        build_args: BTreeMap<String, String>,
    },
    /// An Apptainer recipe, with the same context and arguments as a Dockerfile has.
    Apptainer {
        definition: InputFile,
        context: Vec<InputFile>,
        build_args: BTreeMap<String, String>,
    },
    /// An Apptainer image in the planner's folder.
    SifFile(InputFile),
    /// An Apptainer image at an absolute path or a URI.
    Sif {
        address: String,
    },
    /// Built from its own repository.
    Source(Box<FromSource>),
}

/// A solver that ships in the binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Builtin {
    Search,
    Fond,
    Stability,
}

impl Builtin {
    pub fn name(self) -> &'static str {
        match self {
            Builtin::Search => "search",
            Builtin::Fond => "fond",
            Builtin::Stability => "stability",
        }
    }

    fn revision(self) -> u32 {
        match self {
            Builtin::Search => planalyze_search::REVISION,
            Builtin::Fond => planalyze_fond::REVISION,
            Builtin::Stability => planalyze_stability::REVISION,
        }
    }

    /// The command of an entry that gives none.
    pub(super) fn command(self) -> &'static [&'static str] {
        match self {
            Builtin::Stability => &["{problem}", "{args}"],
            _ => &["{domain}", "{problem}", "--plan", "{plan}", "{args}"],
        }
    }
}

impl Program {
    pub fn new(label: String, launch: Launch, env: BTreeMap<String, String>) -> Program {
        let pairs = |id: IdBuilder, map: &BTreeMap<String, String>| {
            id.texts(map.iter().flat_map(|(key, value)| [key, value]))
        };
        let id = pairs(IdBuilder::new("recipe"), &env);
        let id = match &launch {
            Launch::Builtin(solver) => {
                id.text("builtin").text(solver.name()).number(solver.revision().into())
            }
            Launch::Host { files, .. } => id.text("host").id(InputFile::digest_all(files)),
            Launch::Image { reference } => id.text("image").text(reference),
            Launch::Dockerfile { dockerfile, context, build_args } => {
                pairs(id.text("dockerfile"), build_args)
                    .id(dockerfile.digest)
                    .id(InputFile::digest_all(context))
            }
            Launch::Apptainer { definition, context, build_args } => {
                pairs(id.text("apptainer"), build_args)
                    .id(definition.digest)
                    .id(InputFile::digest_all(context))
            }
            Launch::SifFile(file) => id.text("sif-file").id(file.digest),
            Launch::Sif { address } => id.text("sif").text(address),
            Launch::Source(source) => source.add_to(pairs(id.text("source"), &source.build_args)),
        };
        Program { label, recipe: id.finish(), launch, env }
    }

    pub fn source(&self) -> Option<&FromSource> {
        match &self.launch {
            Launch::Source(source) => Some(source),
            _ => None,
        }
    }

    /// What it is built from, if it has a source and that is known here.
    pub fn tree(&self) -> Option<&Tree> {
        self.source()?.tree.as_ref().ok()
    }

    /// Why its source cannot be had.
    pub fn lacking(&self) -> Option<&Diagnostic> {
        Some(&self.source()?.tree.as_ref().err()?.fault)
    }

    /// Why its runs cannot be published, if its revision may come to mean another.
    pub fn unpinned(&self) -> Option<Diagnostic> {
        let source = self.source().filter(|source| !source.is_pinned())?;
        let message =
            format!("{} is only for trials: what is published names a full commit", self.label);
        let first = match self.tree().is_some_and(|tree| tree.revision.edited) {
            true => "commit the edits; then ",
            false => "",
        };
        let fault =
            Diagnostic::new(message).fix(format!("{first}`planalyze check --fix` fills it in"));
        Some(source.rev_at.fault(fault))
    }

    fn method(&self) -> Option<&Method> {
        self.source().map(|source| &source.method)
    }

    pub fn is_host(&self) -> bool {
        matches!(self.launch, Launch::Host { .. })
            || matches!(self.method(), Some(Method::Host { .. }))
    }

    pub fn needs_container(&self) -> bool {
        !matches!(self.launch, Launch::Builtin(_)) && !self.is_host()
    }

    /// Whether Apptainer runs it on a machine whose Docker images go to `runtime`.
    pub fn needs_apptainer(&self, runtime: Runtime) -> bool {
        match (&self.launch, self.method()) {
            (Launch::Image { .. } | Launch::Dockerfile { .. }, _)
            | (_, Some(Method::Docker(_))) => runtime == Runtime::Apptainer,
            _ => self.needs_container(),
        }
    }
}
