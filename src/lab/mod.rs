//! Loads and checks a lab's files into one typed, cross-referenced value.

mod input;
mod limits;
mod model;
mod program;
mod rules;
mod task;

pub use input::{Form, InputError, InputFile};
pub use limits::Limits;
pub use model::*;
pub use program::{Builtin, Launch, Program};
pub use rules::*;
pub use task::{Task, TaskKind};
