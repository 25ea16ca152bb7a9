//! The entries of a lab: their kinds, names and places.

use crate::base::files::stem;

pub const LAB_FILE: &str = "planalyze.toml";

/// The kinds of entry in a lab.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Person,
    Domain,
    Suite,
    Planner,
    Import,
    Experiment,
}

impl Kind {
    pub const ALL: [Kind; 6] =
        [Kind::Person, Kind::Domain, Kind::Suite, Kind::Planner, Kind::Import, Kind::Experiment];

    /// The folder that holds its entries.
    pub fn folder(self) -> &'static str {
        match self {
            Kind::Person => "catalog/people",
            Kind::Domain => "catalog/domains",
            Kind::Suite => "catalog/suites",
            Kind::Planner => "catalog/planners",
            Kind::Import => "catalog/imports",
            Kind::Experiment => "experiments",
        }
    }

    /// `experiments/quickstart`.
    pub fn entry(self, name: &str) -> String {
        let name = if self == Kind::Person { name.to_lowercase() } else { name.to_owned() };
        format!("{}/{name}", self.folder())
    }

    /// The kind and name of the entry that holds the lab's file at `path`.
    pub fn of_path(path: &str) -> Option<(Kind, &str)> {
        Kind::ALL.into_iter().find_map(|kind| {
            let name = path.strip_prefix(kind.folder())?.strip_prefix('/')?.split('/').next()?;
            Some((kind, stem(name, "toml").filter(|_| !kind.is_folder()).unwrap_or(name)))
        })
    }

    /// Whether an entry is a folder, and not one TOML file.
    pub fn is_folder(self) -> bool {
        matches!(self, Kind::Domain | Kind::Planner | Kind::Import)
    }
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Kind::Person => "person",
            Kind::Domain => "domain",
            Kind::Suite => "suite",
            Kind::Planner => "planner",
            Kind::Import => "import",
            Kind::Experiment => "experiment",
        })
    }
}

/// Entry names go into addresses, refs and selectors, so they are kept plain.
pub fn is_entry_name(name: &str) -> bool {
    name.starts_with(char::is_alphanumeric)
        && name.len() <= 100
        && name.chars().all(|c| c.is_alphanumeric() || "-_.+".contains(c))
}

/// The entry that holds the lab's file at `path`. A file outside all entries stands for itself.
pub fn entry_of(path: &str) -> String {
    Kind::of_path(path).map_or_else(|| path.to_owned(), |(kind, name)| kind.entry(name))
}

/// The parts of `planner@version:config`.
pub struct Use<'a> {
    pub planner: &'a str,
    pub version: Option<&'a str>,
    pub config: Option<&'a str>,
}

impl<'a> Use<'a> {
    pub fn of(text: &'a str) -> Use<'a> {
        let split = |text: &'a str, mark| match text.split_once(mark) {
            Some((before, after)) => (before, Some(after.trim())),
            None => (text, None),
        };
        let (rest, config) = split(text, ':');
        let (planner, version) = split(rest, '@');
        Use { planner: planner.trim(), version, config }
    }
}
