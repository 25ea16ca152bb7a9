//! Loads and checks a lab's files into one typed, cross-referenced value.
//!
//! A command asks [`Lab::load`] for a [`Scope`]. The loader decodes each TOML file into its `schema`
//! type, has the kinds of task read the domains' folders, and returns the `model` or every fault.

mod bounds;
mod choose;
pub mod command;
mod definition;
mod derived;
mod domain;
mod engine;
mod entry;
mod experiment;
pub mod expression;
mod from_source;
mod groups;
pub mod imported;
mod inspect;
mod launch;
mod limits;
mod load;
mod loader;
mod machine;
mod metric_style;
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
mod sweep;
mod unfit;
mod uses;
mod value;
pub mod views;

pub use bounds::{BOUNDS_FOLDER, BoundsError, bounds_of};
pub use definition::overreach;
#[cfg(target_os = "linux")]
pub(crate) use engine::engines;
pub use engine::{EngineKind, Runtime};
pub use experiment::DEFAULT_CONFIG;
pub use limits::{GRACE, Limits};

pub use choose::tasks_among;
pub use entry::{Kind, LAB_FILE, Use, entry_of, is_entry_name};
pub use from_source::{FromSource, Method, RecipeFile};
pub use inspect::check_tasks;
pub use load::{DRAFT, LabError, Scope};
pub use machine::is_cpu_model;
pub use metric_style::{
    Aggregation, DerivedMetric, MetricStyle, OWN_MEASURES, Over, family_prefix,
};
pub use model::*;
pub use patterns::{ANSWER_METRIC, ENDING_GROUP, MAX_FAMILY, STANDARD_METRICS, compile_pattern};
pub use planner::{PLAN_FILE, STDOUT};
pub use program::{Builtin, Launch, Program};
pub use quantity::{Moment, Size, Time};
pub use rules::*;
pub use sample::smallest_task;
pub use schema::json_schemas;
pub use surroundings::Surroundings;
pub use unfit::Unfit;
pub use value::Value;
