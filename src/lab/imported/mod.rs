//! Results that were measured elsewhere: the entries of `catalog/imports`, and the planners that
//! experiments take from them. They are never part of [`Experiment::planners`], so nothing runs them.
//!
//! [`Experiment::planners`]: super::Experiment::planners

mod entry;
mod limits;
mod listed;
mod properties;

use std::sync::Arc;

pub use entry::cache_key;
pub use entry::{DEFAULT_COST, DEFAULT_OUTCOME, DEFAULT_SOLVED, ImportFile, PROPERTIES_FILE};
pub use limits::{Limit, assumed_time_limit, longest_unlimited};
pub use properties::{LabRun, Properties, PropertiesError, unpack};

use crate::base::id::Id;
use crate::base::input::InputFile;

/// A Downward Lab `properties` file in the catalog.
#[derive(Debug)]
pub struct Import {
    pub name: String,
    pub description: String,
    pub file: InputFile,
    pub properties: Arc<Properties>,
    pub attributes: Attributes,
    keys: ImportFile,
}

/// Which of a file's attributes mean what.
#[derive(Clone, Debug, PartialEq)]
pub struct Attributes {
    /// A run is solved if this is not 0.
    pub solved: String,
    /// The text that says how any other ended.
    pub outcome: String,
    pub cost: String,
    /// Seconds to a solution.
    pub time: Option<String>,
    pub metrics: Vec<String>,
}

/// One algorithm of an import, as an experiment lists it.
#[derive(Clone, Debug, PartialEq)]
pub struct ImportedPlanner {
    /// Unique within the experiment.
    pub name: String,
    pub description: String,
    /// Among all planners of the experiment.
    pub place: usize,
    pub optimal: bool,
    pub import: String,
    pub algorithm: String,
    /// The digest of the import's file.
    pub file: Id,
    pub attributes: Attributes,
    /// The CPU model, time limit and bytes of memory that its runs had, where they are known.
    pub cpu: Option<String>,
    pub time_ms: Option<u64>,
    pub memory: Option<u64>,
    /// The lowest of each limit, where its runs had several. The two above are then the highest.
    pub least_time_ms: Option<u64>,
    pub least_memory: Option<u64>,
}

/// What an experiment takes from imports.
#[derive(Clone, Debug, Default)]
pub struct Imported {
    pub planners: Vec<ImportedPlanner>,
    /// Where it has no other planners: each task's domain and problem, which the catalog need not have.
    pub tasks: Vec<(String, String)>,
    pub files: Vec<InputFile>,
    /// The most seconds of any run whose time limit is unknown.
    longest_unlimited: Option<f64>,
}
