//! The lifted model: a domain, and a task that adds a problem to it.
//!
//! Names are in lower case and live in [`Table`]s; everything else refers to them by id. A task's
//! types and objects extend its domain's, so an id found in the domain means the same in the task.

mod formula;
mod number;
mod table;
mod task;
mod temporal;
mod tuples;

pub use formula::*;
pub use number::{Number, Operator};
pub use table::*;
pub(crate) use task::Members;
pub use task::{Init, Metric, Task};
pub use temporal::*;
pub use tuples::Tuples;

use crate::{Diagnostic, Features, Span};

/// A domain file, parsed once and shared by its tasks.
#[derive(Debug)]
pub struct Domain {
    pub name: String,
    pub types: Table<TypeId, Type>,
    /// Its constants, and the objects that it uses and leaves to the problem to declare.
    pub constants: Table<ObjectId, Object>,
    pub predicates: Table<PredicateId, Predicate>,
    /// It always has `total-cost`, which a problem may use on its own.
    pub functions: Table<FunctionId, Function>,
    pub actions: Table<ActionId, Action>,
    /// The derived predicates, in an order in which to compute them.
    pub strata: Vec<Stratum>,
    pub constraints: Vec<Constraint>,
    pub preference_names: Table<PreferenceId, ()>,
    /// What `:requirements` declares.
    pub requirements: Features,
    /// What the domain really uses.
    pub features: Features,
    pub warnings: Vec<Diagnostic>,
}

/// A named type, or an `(either ...)`, which is a parent of each type that it lists.
#[derive(Clone, Debug)]
pub struct Type {
    /// Every type is also below [`TypeId::OBJECT`], whether or not that is listed.
    pub parents: Vec<TypeId>,
    pub span: Span,
    /// False for a type that the domain uses but leaves out of `:types`.
    pub declared: bool,
}

#[derive(Clone, Debug)]
pub struct Object {
    /// It belongs to each of these. There is none for an object that the domain only uses.
    pub types: Vec<TypeId>,
    /// Where it is first named: in the domain file for the domain's constants.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Predicate {
    pub parameters: Box<[TypeId]>,
    /// Whether some effect adds or deletes it.
    pub changed: bool,
    /// For a derived predicate, its index in [`Domain::strata`].
    pub stratum: Option<usize>,
    pub span: Span,
}

impl Predicate {
    /// Whether its atoms are those of the initial state in every state.
    pub fn is_static(&self) -> bool {
        !self.changed && self.stratum.is_none()
    }
}

#[derive(Clone, Debug)]
pub struct Function {
    pub parameters: Box<[TypeId]>,
    /// Whether some effect assigns to it.
    pub changed: bool,
    /// Whether a condition or effect of the domain reads it, which `(increase (f) 1)` does not.
    pub read: bool,
    /// False for a `total-cost` that is left out of `:functions`.
    pub declared: bool,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Action {
    /// Parameter `i` is variable `i`.
    pub parameters: Box<[Variable]>,
    /// How many variables it has, quantified ones included: the length of a binding.
    pub variables: usize,
    /// How many of the last parameters are `:vars`, which a step may leave out.
    pub locals: usize,
    /// Of a durative action, this and the next two are those at its start.
    pub precondition: Condition,
    pub preferences: Vec<Preference>,
    pub effect: Effect,
    pub durative: Option<Box<Durative>>,
    /// The next action of the same name. [`Table::find`] gives the first.
    pub namesake: Option<ActionId>,
    /// Its name.
    pub span: Span,
}

impl Action {
    /// Whether a step may give it so many arguments.
    pub fn takes(&self, arguments: usize) -> bool {
        arguments == self.parameters.len() || arguments + self.locals == self.parameters.len()
    }
}

/// Derived predicates that depend on each other. Their axioms use them only positively, and use no
/// predicate of a later stratum.
#[derive(Clone, Debug, Default)]
pub struct Stratum {
    pub predicates: Vec<PredicateId>,
    pub axioms: Vec<Axiom>,
    /// Whether an axiom uses a predicate of this stratum, so that a fixpoint is needed.
    pub recursive: bool,
}

/// One `:derived` rule: the predicate holds of the parameters wherever the body does.
#[derive(Clone, Debug)]
pub struct Axiom {
    pub predicate: PredicateId,
    /// Parameter `i` is variable `i`.
    pub parameters: Box<[Variable]>,
    /// How many variables it has, quantified ones included.
    pub variables: usize,
    pub body: Condition,
    pub span: Span,
}
