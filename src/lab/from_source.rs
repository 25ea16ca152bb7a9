//! A planner that is built from its own repository: which revision, and how.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::Use;
use crate::base::decode::{At, Doc, Text};
use crate::base::diagnostic::Diagnostic;
use crate::base::id::IdBuilder;
use crate::base::input::InputFile;
use crate::source::Tree;

#[derive(Debug, Serialize, Deserialize)]
pub struct FromSource {
    pub address: String,
    /// As it is written.
    pub rev: String,
    pub rev_at: RevPlace,
    /// A source that cannot be had is a fault of its own runs only.
    pub tree: Result<Tree, Box<Lacking>>,
    pub method: Method,
    /// The listed `files`, which are laid over the tree.
    pub files: Vec<InputFile>,
    pub build_args: BTreeMap<String, String>,
    /// The lab's root.
    pub lab: PathBuf,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Lacking {
    pub fault: Diagnostic,
    /// The source was at hand, and has no such revision.
    pub is_mistaken: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Method {
    Docker(RecipeFile),
    Apptainer(RecipeFile),
    Host {
        /// Empty for a planner that needs no building.
        build: Vec<String>,
        /// What the command's first word is on the PATH, should the build have no such file.
        on_path: Option<PathBuf>,
    },
}

/// A Dockerfile or an Apptainer recipe.
#[derive(Debug, Serialize, Deserialize)]
pub enum RecipeFile {
    InLab(InputFile),
    InTree(String),
}

/// Where a revision is named, and how a commit is written in its place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RevPlace {
    /// Points there, and says nothing.
    pub pointer: Diagnostic,
    /// What the commit replaces, in the file's text with LF line endings.
    pub span: Range<usize>,
    /// What comes before and after the commit.
    pub around: [String; 2],
}

impl RevPlace {
    /// An experiment's `planner@REV`, which is a table's `use` or else a whole `item` of the list.
    pub(super) fn in_experiment(doc: &Doc, uses: &Text, item: &Range<usize>) -> RevPlace {
        let Use { planner, config, .. } = Use::of(uses);
        let config = config.map(|config| format!(":{config}")).unwrap_or_default();
        let name = toml::Value::from(uses.trim());
        let around = match *item == uses.span {
            true => [format!("{{ use = \"{planner}@"), format!("{config}\", name = {name} }}")],
            false => [format!("\"{planner}@"), format!("{config}\"")],
        };
        RevPlace { pointer: doc.fault(&uses.span, ""), span: uses.span.clone(), around }
    }

    /// A version's `rev`, or with none, a new key after its `source`.
    pub(super) fn in_planner(doc: &Doc, address: &Text, rev: Option<&Text>) -> RevPlace {
        if let Some(At { span, .. }) = rev {
            let around = ["\"", "\""].map(String::from);
            return RevPlace { pointer: doc.fault(span, ""), span: span.clone(), around };
        }
        let (before, after) = (&doc.text[..address.span.start], &doc.text[address.span.end..]);
        let line = before.rsplit('\n').next().unwrap_or_default();
        let (at, start) = match line.rsplit_once("source").filter(|_| !line.contains('{')) {
            Some((way, _)) => (after.find('\n').unwrap_or(after.len()), format!("\n{way}rev = \"")),
            None => (0, ", rev = \"".to_owned()),
        };
        let at = address.span.end + at;
        RevPlace {
            pointer: doc.fault(&address.span, ""),
            span: at..at,
            around: [start, "\"".into()],
        }
    }

    pub fn fault(&self, fault: Diagnostic) -> Diagnostic {
        Diagnostic { file: self.pointer.file.clone(), place: self.pointer.place.clone(), ..fault }
    }
}

impl FromSource {
    /// Neither the address nor the commit is part of a recipe: only the files are.
    pub(super) fn add_to(&self, id: IdBuilder) -> IdBuilder {
        let id = match &self.tree {
            Ok(tree) => id.id(tree.id),
            Err(_) => id.texts(["lacking", &self.address, &self.rev]),
        };
        let with_file = |id: IdBuilder, file: &RecipeFile| match file {
            RecipeFile::InLab(file) => id.text("lab").id(file.digest),
            RecipeFile::InTree(path) => id.text("tree").text(path),
        };
        let id = match &self.method {
            Method::Docker(file) => with_file(id.text("dockerfile"), file),
            Method::Apptainer(file) => with_file(id.text("apptainer"), file),
            Method::Host { build, .. } => id.text("host").texts(build),
        };
        id.id(InputFile::digest_all(&self.files))
    }

    /// The Dockerfile or Apptainer recipe.
    pub fn recipe_file(&self) -> Option<&RecipeFile> {
        match &self.method {
            Method::Docker(file) | Method::Apptainer(file) => Some(file),
            Method::Host { .. } => None,
        }
    }

    /// Whether it names a full commit, as what is published must.
    pub fn is_pinned(&self) -> bool {
        let is_it = |tree: &Tree| tree.revision.commit.eq_ignore_ascii_case(&self.rev);
        self.tree.as_ref().map_or(crate::source::is_full_commit(&self.rev), is_it)
    }
}
