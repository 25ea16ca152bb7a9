//! Reads PDDL and validates plans and FOND policies.
//!
//! ```
//! use planalyze_pddl::{Domain, Options, Task, Verdict, validate};
//!
//! let domain = Domain::parse(b"(define (domain lamp) (:predicates (lit))
//!     (:action switch-on :effect (lit)))")?;
//! let task = Task::parse(&domain, b"(define (problem dark) (:domain lamp) (:init) (:goal (lit)))")?;
//! let verdict = validate(&task, b"(switch-on)\n", &Options::default());
//! assert_eq!(verdict, Verdict::valid(1.0, 1));
//! # Ok::<(), planalyze_pddl::Diagnostics>(())
//! ```
//!
//! [`model`] holds the lifted task, for planners to ground.

mod diagnostic;
mod eval;
mod feature;
mod graph;
mod judge;
pub mod limits;
pub mod model;
mod names;
mod options;
mod parse;
mod plan;
mod policy;
mod sequential;
mod step;
mod text;
mod timeline;
mod validate;
mod verdict;

pub use diagnostic::{Diagnostic, Diagnostics, File, Severity, Span};
pub use feature::{Feature, Features};
pub use model::{Domain, Task};
pub use names::UnknownName;
pub use options::Options;
pub use parse::{Contents, identify};
pub use text::Found;
pub use validate::{validate, validate_all};
pub use verdict::{Allowance, Explanation, PolicyClass, PolicyFormat, Verdict};

/// Raised by every change that can alter a verdict, its wording or a diagnostic: it keys caches.
pub const REVISION: u32 = 8;
