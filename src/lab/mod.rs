//! Loads and checks a lab's files into one typed, cross-referenced value.
//!
//! A command asks [`Lab::load`] for a [`Scope`]. The loader decodes each TOML file into its `schema`
//! type, has the kinds of task read the domains' folders, and returns the `model` or every fault.

mod bounds;
pub mod command;
mod definition;
mod domain;
mod engine;
mod entry;
mod experiment;
mod from_source;
mod groups;
pub mod imported;
mod inspect;
mod launch;
mod limits;
mod load;
mod loader;
mod machine;
mod model;
mod outside;
mod patterns;
mod planner;
mod policy;
mod program;
mod quantity;
mod revision;
mod rules;
mod sample;
mod schema;
mod select;
mod submodules;
mod surroundings;
mod unfit;
mod uses;
mod value;

pub use bounds::{BOUNDS_FOLDER, BoundsError, bounds_of};
pub use definition::overreach;
#[cfg(target_os = "linux")]
pub(crate) use engine::engines;
pub use engine::{EngineKind, Runtime};
pub use experiment::DEFAULT_CONFIG;
pub use limits::{GRACE, Limits};

pub use entry::{Kind, LAB_FILE, Use, entry_of, is_entry_name};
pub use from_source::{FromSource, Method, RecipeFile};
pub use inspect::check_tasks;
pub use load::{DRAFT, LabError, Scope};
pub use machine::is_cpu_model;
pub use model::*;
pub use patterns::{
    ANSWER_METRIC, ENDING_GROUP, MAX_FAMILY, STANDARD_METRICS, compile_pattern, family_prefix,
};
pub use planner::{PLAN_FILE, STDOUT};
pub use program::{Builtin, Launch, Program};
pub use quantity::{Moment, Size, Time};
pub use rules::*;
pub use sample::smallest_task;
pub use schema::json_schemas;
pub use surroundings::Surroundings;
pub use unfit::Unfit;
pub use value::Value;
