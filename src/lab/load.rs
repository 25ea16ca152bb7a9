//! Loads the entries that a command needs, each once, and gathers every fault on the way.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::loader::{Loader, Wanted};
use super::schema::{LabFile, PersonFile};
use super::{Kind, LAB_FILE, Lab, Person, Surroundings};
use crate::base::decode::{Doc, Text};
use crate::base::diagnostic::{Diagnostic, suggest};
use crate::base::files::stem;
use crate::base::text;

/// Which entries to load, besides the lab's settings and people.
#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    Everything,
    /// The domains, suites and planners.
    Catalog,
    /// These experiments and what they use. None means all of them.
    Experiments(&'a [String]),
    /// The experiment that this TOML text describes, under the name [`DRAFT`], and what it uses.
    Draft(&'a str),
    /// The catalog, where `planner@REV` is a version too.
    Planner(&'a str),
    Settings,
}

/// No file can give an experiment this name.
pub const DRAFT: &str = "(compare)";

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum LabError {
    #[error("{} is not in a lab: no {LAB_FILE} is there or above it", .0.display())]
    #[diagnostic(help("name a lab with -C DIR, or make one with `planalyze init`"))]
    NotFound(PathBuf),
    #[error("there is no {kind} `{name}`")]
    #[diagnostic(help("{suggestion}"))]
    Unknown { kind: Kind, name: String, suggestion: String },
    #[error(
        "the lab has {}\n\n{}", text::count(.0.len(), "fault"),
        .0.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n\n")
    )]
    Faults(Vec<Diagnostic>),
    /// In a [`Scope::Draft`], which is no part of the lab.
    #[error("{}", .0.text())]
    Draft(Box<Diagnostic>),
}

impl crate::base::diagnostic::Cause for LabError {}

impl Lab {
    /// The root of the lab that holds `dir`.
    pub fn find(dir: &Path) -> Result<PathBuf, LabError> {
        let not_found = || LabError::NotFound(dir.to_owned());
        let dir = dir.canonicalize().map_err(|_| not_found())?;
        let root = dir.ancestors().find(|dir| dir.join(LAB_FILE).symlink_metadata().is_ok());
        root.map(Path::to_owned).ok_or_else(not_found)
    }

    /// Loads a lab that has no errors in `scope`.
    pub fn load(root: &Path, scope: Scope<'_>, around: &Surroundings) -> Result<Lab, LabError> {
        let (lab, mut faults) = Lab::inspect(root, scope, around)?;
        faults.retain(Diagnostic::is_error);
        match &faults[..] {
            [] => Ok(lab),
            [first, ..] if faults.iter().all(|fault| fault.file.is_empty()) => {
                Err(LabError::Draft(first.clone().into()))
            }
            _ => Err(LabError::Faults(faults)),
        }
    }

    /// Loads what can be loaded, and returns it with the faults, sorted.
    pub fn inspect(
        root: &Path,
        scope: Scope<'_>,
        around: &Surroundings,
    ) -> Result<(Lab, Vec<Diagnostic>), LabError> {
        let mut loader = Loader::new(root, around);
        loader.wanted = match scope {
            Scope::Everything => Wanted::All,
            Scope::Planner(name) => Wanted::One(name.to_owned()),
            _ => Wanted::Used,
        };
        loader.settings();
        for login in loader.names(Kind::Person) {
            loader.person(&login);
        }
        if matches!(scope, Scope::Everything | Scope::Catalog | Scope::Planner(_)) {
            loader.names(Kind::Domain).iter().for_each(|name| drop(loader.domain(name)));
            loader.names(Kind::Suite).iter().for_each(|name| drop(loader.suite(name)));
            loader.names(Kind::Planner).iter().for_each(|name| drop(loader.planner(name)));
        }
        if matches!(scope, Scope::Everything) {
            loader.names(Kind::Import).iter().for_each(|name| drop(loader.import(name)));
        }
        let experiments = match scope {
            Scope::Everything | Scope::Experiments([]) => loader.names(Kind::Experiment),
            Scope::Experiments(names) => {
                names.iter().map(|name| loader.experiment_name(name)).collect::<Result<_, _>>()?
            }
            Scope::Draft(text) => {
                loader.draft(text);
                Vec::new()
            }
            Scope::Catalog | Scope::Planner(_) | Scope::Settings => Vec::new(),
        };
        for name in experiments {
            if let Some(experiment) = loader.experiment(&name) {
                loader.lab.experiments.insert(name, experiment);
            }
        }
        loader.faults.sort();
        loader.faults.dedup();
        Ok((loader.lab, loader.faults))
    }
}

impl Loader {
    /// Its faults name no place, since nobody has seen the text.
    fn draft(&mut self, text: &str) {
        let doc = Doc { path: DRAFT.to_owned(), text: text.to_owned() };
        let keys = doc.decode(&mut self.faults);
        let experiment = keys.and_then(|keys| self.experiment_of(DRAFT, doc, keys));
        // Half of a comparison is of no use.
        let planners = experiment.iter().flat_map(|it| &it.planners);
        self.faults.extend(planners.filter_map(|it| it.program.lacking()).cloned());
        self.lab.experiments.extend(experiment.map(|it| (it.name.clone(), it)));
        for fault in self.faults.iter_mut().filter(|fault| fault.file == DRAFT) {
            (fault.file, fault.place) = Default::default();
        }
    }

    /// Takes an experiment's name or, as a shell completes it, its path.
    fn experiment_name(&mut self, given: &str) -> Result<String, LabError> {
        let file = given.rsplit('/').next().unwrap_or(given);
        let known = self.paths(Kind::Experiment);
        let name = [Some(given), stem(file, "toml")]
            .into_iter()
            .flatten()
            .find(|n| known.contains_key(*n));
        name.map(str::to_owned).ok_or_else(|| LabError::Unknown {
            kind: Kind::Experiment,
            name: given.to_owned(),
            suggestion: suggest(given, known.keys()),
        })
    }

    fn settings(&mut self) -> Option<()> {
        let (doc, keys): (Doc, LabFile) = self.read(&self.files.root.join(LAB_FILE))?;
        if let Some(name) = keys.name {
            self.lab.name = name;
        }
        self.lab.description = keys.description;
        self.lab.link_epoch = keys.link_epoch.unwrap_or(1);
        self.lab.site_url = keys
            .site_url
            .and_then(|url| self.url(&doc, &url))
            .map(|url| format!("{}/", url.trim_end_matches('/')));
        self.lab.registry =
            keys.registry.map(|registry| registry.trim().trim_end_matches('/').to_owned());
        self.lab.limits = keys.limits.over(self.lab.limits);
        for (name, keys) in keys.machine {
            let machine = self.machine(&doc, name, keys);
            self.lab.machines.insert(machine.name.clone(), Arc::new(machine));
        }
        if let Some(cap) = &keys.max_cpu_hours
            && (cap.is_nan() || cap.value <= 0.0)
        {
            let fault = doc.fault(&cap.span, "this is not a number of hours");
            self.faults.push(fault.fix("write one above 0, or remove the key"));
        }
        self.lab.max_cpu_hours = keys.max_cpu_hours.map(|cap| cap.value);
        self.ci(&doc, keys.ci);
        Some(())
    }

    /// Pages link to it, so it must be a web address and not a script.
    pub fn url(&mut self, doc: &Doc, text: &Text) -> Option<String> {
        let url = text.trim();
        let is_web = ["https://", "http://"].iter().any(|scheme| url.starts_with(scheme));
        if is_web
            && !url.contains(|c: char| c.is_whitespace() || c.is_control() || "\"<>`".contains(c))
        {
            return Some(url.to_owned());
        }
        let fault = doc.fault(&text.span, "this is not a web address");
        self.fail(fault.fix("write one like \"https://example.org/lab/\""))
    }

    fn person(&mut self, login: &str) -> Option<()> {
        let path = self.paths(Kind::Person)[login].clone();
        let (doc, keys): (Doc, PersonFile) = self.read(&path)?;
        let is_address = |email: &str| {
            email.split_once('@').is_some_and(|(user, host)| !user.is_empty() && !host.is_empty())
                && !email
                    .contains(|c: char| c.is_whitespace() || c.is_control() || ",<>".contains(c))
        };
        if let Some(email) = keys.email.as_ref().filter(|email| !is_address(email.trim())) {
            let fault = doc.fault(&email.span, "this is not an e-mail address");
            self.faults.push(fault.fix("write one address, like \"name@example.org\""));
        }
        let person = Person {
            login: login.to_owned(),
            name: keys.name.unwrap_or_else(|| login.to_owned()),
            email: keys.email.map(|email| email.trim().to_owned()),
            role: keys.role,
        };
        self.lab.people.insert(login.to_lowercase(), person)?;
        let fault =
            Diagnostic::in_file(doc.path, "two files name this login; GitHub ignores its case");
        self.fail(fault.fix("remove one"))
    }
}
