//! Loads and checks a lab's files into one typed, cross-referenced value.

pub mod command;
mod decode;
mod domain;
mod experiment;
mod files;
mod input;
mod launch;
mod limits;
mod load;
mod model;
pub mod pairing;
mod patterns;
mod pddl;
mod planner;
mod program;
mod quantity;
mod rules;
mod schema;
mod select;
mod task;

pub use domain::{DOMAIN_FILE, PROBLEM_FILE};
pub use files::{Content, is_litter, stem};
pub use input::{Form, InputError, InputFile};
pub use limits::Limits;
pub use load::{Kind, LAB_FILE, LabError, Scope, is_entry_name};
pub use model::*;
pub use patterns::{ANSWER_METRIC, STANDARD_METRICS, compile_pattern};
pub use pddl::check_pddl;
pub use program::{Builtin, Launch, Program};
pub use quantity::{Moment, Time};
pub use rules::*;
pub use task::{Task, TaskKind};
