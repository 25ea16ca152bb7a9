//! What loading remembers. The file for each kind of entry adds its own methods to [`Loader`], which
//! call each other as one entry names another, and report their faults here.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::Surroundings;
use super::from_source::RevPlace;
use super::imported::Import;
use super::schema::PlannerFile;
use super::{Domain, Kind, Lab, Limits, Machine, Program, Rules, Suite, is_entry_name};
use crate::base::decode::{Doc, Text};
use crate::base::diagnostic::{Diagnostic, suggest};
use crate::base::files::{LabFiles, stem};
use crate::source::Resolver;

pub(super) struct PlannerSource {
    pub name: String,
    pub dir: PathBuf,
    pub doc: Doc,
    /// The keys that stand outside all versions.
    pub top: PlannerFile,
    pub versions: Vec<VersionSource>,
}

pub(super) struct VersionSource {
    pub name: Text,
    /// The file's keys with this version's over them.
    pub keys: PlannerFile,
    pub rules: Rules,
    /// Where its revision is named, if not in the planner's file.
    pub rev_at: Option<RevPlace>,
}

/// Which versions of the catalog are worth fetching their source. An experiment's always are.
pub(super) enum Wanted {
    All,
    /// `planner@version`, or all versions of a `planner`.
    One(String),
    Used,
}

/// An entry that failed to load is remembered as `None`, so that its faults are reported once.
pub(super) struct Loader {
    pub files: LabFiles,
    pub faults: Vec<Diagnostic>,
    pub lab: Lab,
    paths: HashMap<Kind, BTreeMap<String, PathBuf>>,
    pub domains: HashMap<String, Option<Arc<Domain>>>,
    pub suites: HashMap<String, Option<Arc<Suite>>>,
    /// The suites that are being loaded, outermost first.
    pub open_suites: Vec<String>,
    pub planners: HashMap<String, Option<Rc<PlannerSource>>>,
    pub imports: HashMap<String, Option<Arc<Import>>>,
    /// By `planner@version`.
    pub programs: HashMap<String, Option<Arc<Program>>>,
    /// Each regex's number of groups, or why it does not compile.
    pub patterns: HashMap<String, Result<usize, String>>,
    pub missing_submodules: Vec<PathBuf>,
    pub resolver: Resolver,
    pub wanted: Wanted,
}

impl Loader {
    pub fn new(root: &Path, around: &Surroundings) -> Loader {
        let machine = Machine::new("default".into(), Default::default());
        let lab = Lab {
            root: root.to_owned(),
            name: "Planning lab".to_owned(),
            description: String::new(),
            site_url: None,
            registry: None,
            link_epoch: 1,
            limits: Limits::default(),
            machines: [(machine.name.clone(), Arc::new(machine))].into(),
            max_cpu_hours: None,
            ci: Default::default(),
            people: BTreeMap::new(),
            domains: BTreeMap::new(),
            suites: BTreeMap::new(),
            planners: BTreeMap::new(),
            imports: BTreeMap::new(),
            experiments: BTreeMap::new(),
        };
        Loader {
            files: LabFiles { root: root.to_owned(), cache: around.cache.clone() },
            faults: Vec::new(),
            lab,
            paths: HashMap::new(),
            domains: HashMap::new(),
            suites: HashMap::new(),
            open_suites: Vec::new(),
            planners: HashMap::new(),
            imports: HashMap::new(),
            programs: HashMap::new(),
            patterns: HashMap::new(),
            missing_submodules: super::submodules::missing(root),
            resolver: around.resolver(),
            wanted: Wanted::Used,
        }
    }

    /// Notes `fault` and gives nothing, for use with `?`.
    pub fn fail<T>(&mut self, fault: Diagnostic) -> Option<T> {
        self.faults.push(fault);
        None
    }

    pub fn keep<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|fault| self.faults.push(fault)).ok()
    }

    /// Whether decoding dropped a key of `doc`, whose absence is then no further fault.
    pub fn has_faults(&self, doc: &Doc) -> bool {
        self.faults.iter().any(|fault| fault.is_error() && fault.file == doc.path)
    }

    pub fn read<T: DeserializeOwned>(&mut self, path: &Path) -> Option<(Doc, T)> {
        let doc = self.keep(self.files.doc(path))?;
        let keys = doc.decode(&mut self.faults)?;
        Some((doc, keys))
    }

    /// The files or folders of the entries of one kind, by name.
    pub fn paths(&mut self, kind: Kind) -> &BTreeMap<String, PathBuf> {
        let Loader { files, faults, paths, .. } = self;
        paths.entry(kind).or_insert_with(|| {
            let mut paths = BTreeMap::new();
            for entry in files.list(&files.root.join(kind.folder()), faults) {
                let name = match kind.is_folder() {
                    true => entry.metadata.is_dir().then_some(entry.name.as_str()),
                    false => stem(&entry.name, "toml"),
                };
                let fault =
                    |message: String| Diagnostic::in_file(files.relative(&entry.path), message);
                match name {
                    None if stem(&entry.name, "md").is_some() => {}
                    None => {
                        let form = if kind.is_folder() { "a folder" } else { "a .toml file" };
                        let fault = fault(format!("this is ignored: each {kind} is {form}"));
                        faults
                            .push(fault.fix(format!("make it {form}, or move it away")).warning());
                    }
                    Some(name) if !is_entry_name(name) => faults.push(
                        fault(format!("`{name}` is not a valid {kind} name"))
                            .fix("rename it, using only letters, digits and - _ . +"),
                    ),
                    Some(name) if paths.insert(name.to_owned(), entry.path.clone()).is_some() => {
                        faults.push(fault(format!("two files define `{name}`")).fix("remove one"));
                    }
                    Some(_) => {}
                }
            }
            paths
        })
    }

    pub fn names(&mut self, kind: Kind) -> Vec<String> {
        self.paths(kind).keys().cloned().collect()
    }

    /// Checks that the entry `name`, which `text` refers to, exists.
    pub fn expect(&mut self, kind: Kind, name: &str, doc: &Doc, text: &Text) -> Option<()> {
        if self.paths(kind).contains_key(name) {
            return Some(());
        }
        let fault =
            doc.fault(&text.span, format!("there is no {kind} `{name}` in {}", kind.folder()));
        let fix = suggest(name, self.paths(kind).keys());
        self.fail(fault.fix(fix))
    }

    /// What tables call something.
    pub fn title<'t>(&mut self, doc: &Doc, title: &'t Text) -> Option<&'t str> {
        if title.trim().is_empty() || title.contains(char::is_control) {
            let fault = doc.fault(&title.span, "this cannot be a name");
            return self.fail(fault.fix("write one line of text"));
        }
        Some(title.trim())
    }

    /// Reports each missing submodule in `dir` that `is_needed`, by its path from there.
    pub fn need_submodules(&mut self, dir: &Path, is_needed: impl Fn(&Path) -> bool) -> bool {
        let needed = self
            .missing_submodules
            .iter()
            .filter(|path| path.strip_prefix(dir).is_ok_and(&is_needed));
        let fault = |path: &PathBuf| {
            Diagnostic::in_file(self.files.relative(path), "this submodule is not checked out")
                .fix("git submodule update --init --recursive")
        };
        let faults = Vec::from_iter(needed.map(fault));
        let is_whole = faults.is_empty();
        self.faults.extend(faults);
        is_whole
    }
}
