//! Grounding, and a small reference planner for classical tasks.
//!
//! ```
//! use planalyze_pddl::{Domain, Task};
//! use planalyze_search::{Algorithm, Kind, ground, search};
//!
//! let domain = Domain::parse(b"(define (domain lamp) (:predicates (lit))
//!     (:action switch-on :effect (lit)))")?;
//! let lifted = Task::parse(&domain, b"(define (problem p) (:domain lamp) (:init) (:goal (lit)))")?;
//! let task = ground(&lifted, Kind::Classical)?;
//! let plan = search(&task, Algorithm::BreadthFirst).plan.unwrap();
//! assert_eq!(task.plan_text(&plan), "(switch-on)\n; cost = 1\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod ground;
mod heuristic;
mod search;
mod task;

pub use ground::{Kind, Unsupported, ground};
pub use heuristic::Heuristic;
pub use search::{Algorithm, Search, Successors, search};
pub use task::*;

/// Names this planner's behaviour. Raise it with any change that can alter a plan, a verdict or
/// the time taken: its runs are then executed again.
pub const REVISION: u32 = 1;
