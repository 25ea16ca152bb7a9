//! Conditions, effects and numeric expressions, as they are written.

use super::{FunctionId, Number, ObjectId, Operator, PredicateId, PreferenceId, TypeId, VarId};
use crate::Span;
use std::cmp::Ordering;

#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub id: VarId,
    /// With its question mark.
    pub name: Box<str>,
    pub ty: TypeId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Term {
    Var(VarId),
    Object(ObjectId),
}

impl Term {
    /// The object that it stands for, where `binding` is indexed by [`VarId`].
    #[inline]
    pub fn resolve(self, binding: &[ObjectId]) -> ObjectId {
        match self {
            Self::Var(var) => binding[var.index()],
            Self::Object(object) => object,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Atom {
    pub predicate: PredicateId,
    pub args: Box<[Term]>,
    /// Of the predicate's name.
    pub span: Span,
}

/// A function applied to arguments.
#[derive(Clone, Debug, PartialEq)]
pub struct Fluent {
    pub function: FunctionId,
    pub args: Box<[Term]>,
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Condition {
    Atom(Atom),
    Equal(Term, Term),
    /// If a side is undefined, neither this nor its negation holds.
    Compare(Comparison, Box<Expr>, Box<Expr>),
    Not(Box<Condition>),
    /// True when empty.
    And(Vec<Condition>),
    /// False when empty.
    Or(Vec<Condition>),
    Imply(Box<Condition>, Box<Condition>),
    Exists(Box<[Variable]>, Box<Condition>),
    Forall(Box<[Variable]>, Box<Condition>),
}

impl Condition {
    pub const TRUE: Self = Self::And(Vec::new());

    /// Whether it asks for nothing, as `(and)`.
    pub(crate) fn is_empty(&self) -> bool {
        matches!(self, Self::And(parts) if parts.iter().all(Self::is_empty))
    }

    pub fn for_each_fluent<'a>(&'a self, visit: &mut impl FnMut(&'a Fluent)) {
        match self {
            Self::Atom(_) | Self::Equal(..) => {}
            Self::Compare(_, a, b) => [a, b].iter().for_each(|side| side.for_each_fluent(visit)),
            Self::And(parts) | Self::Or(parts) => {
                parts.iter().for_each(|c| c.for_each_fluent(visit))
            }
            Self::Imply(a, b) => [a, b].iter().for_each(|part| part.for_each_fluent(visit)),
            Self::Not(inner) | Self::Exists(_, inner) | Self::Forall(_, inner) => {
                inner.for_each_fluent(visit)
            }
        }
    }

    /// Calls `visit` with each atom, and whether it occurs positively when `self` is `positive`.
    pub fn for_each_atom(&self, positive: bool, visit: &mut impl FnMut(&Atom, bool)) {
        match self {
            Self::Atom(atom) => visit(atom, positive),
            Self::Equal(..) | Self::Compare(..) => {}
            Self::Not(inner) => inner.for_each_atom(!positive, visit),
            Self::And(parts) | Self::Or(parts) => {
                parts.iter().for_each(|part| part.for_each_atom(positive, visit));
            }
            Self::Imply(premise, conclusion) => {
                premise.for_each_atom(!positive, visit);
                conclusion.for_each_atom(positive, visit);
            }
            Self::Exists(_, body) | Self::Forall(_, body) => body.for_each_atom(positive, visit),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Less,
    LessOrEqual,
    Equal,
    GreaterOrEqual,
    Greater,
}

impl Comparison {
    pub const ALL: [Self; 5] =
        [Self::Less, Self::LessOrEqual, Self::Equal, Self::GreaterOrEqual, Self::Greater];

    pub fn symbol(self) -> &'static str {
        ["<", "<=", "=", ">=", ">"][self as usize]
    }

    pub(crate) fn named(symbol: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|comparison| comparison.symbol() == symbol)
    }

    /// The same with its sides exchanged.
    pub(crate) fn mirrored(self) -> Self {
        Self::ALL[Self::ALL.len() - 1 - self as usize]
    }

    /// Whether it holds when the left side is so ordered against the right.
    pub fn accepts(self, ordering: Ordering) -> bool {
        match self {
            Self::Less => ordering.is_lt(),
            Self::LessOrEqual => ordering.is_le(),
            Self::Equal => ordering.is_eq(),
            Self::GreaterOrEqual => ordering.is_ge(),
            Self::Greater => ordering.is_gt(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Number(Number),
    Fluent(Fluent),
    /// Two or more operands, combined from the left. `(- x)` is read as `(- 0 x)`.
    Apply(Operator, Vec<Expr>),
    /// Only in a metric: the makespan of a temporal plan, else the number of steps.
    TotalTime,
    /// Only in a metric: how often the preferences of a name are violated.
    Violations(PreferenceId),
    /// Only in a durative action.
    Duration,
}

impl Expr {
    pub(crate) fn reads_total_time(&self) -> bool {
        match self {
            Self::Apply(_, operands) => operands.iter().any(Self::reads_total_time),
            other => *other == Self::TotalTime,
        }
    }

    pub fn for_each_fluent<'a>(&'a self, visit: &mut impl FnMut(&'a Fluent)) {
        match self {
            Self::Fluent(fluent) => visit(fluent),
            Self::Apply(_, operands) => operands.iter().for_each(|e| e.for_each_fluent(visit)),
            Self::Number(_) | Self::TotalTime | Self::Violations(_) | Self::Duration => {}
        }
    }
}

/// Every condition and value in an effect is read in the state before the action. Deletes come
/// before adds, so an atom that is both deleted and added is true afterwards.
#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    Add(Atom),
    Delete(Atom),
    Update(Box<Update>),
    /// No change when empty.
    And(Vec<Effect>),
    When(Box<Condition>, Box<Effect>),
    Forall(Box<[Variable]>, Box<Effect>),
    /// Exactly one of one or more branches happens. Each `oneof` chooses on its own, and under a
    /// `forall` once for each binding.
    OneOf(Vec<Effect>),
}

impl Effect {
    pub const NONE: Self = Self::And(Vec::new());

    /// Whether it has no `oneof`.
    pub fn is_deterministic(&self) -> bool {
        match self {
            Self::Add(_) | Self::Delete(_) | Self::Update(_) => true,
            Self::And(parts) => parts.iter().all(Self::is_deterministic),
            Self::When(_, inner) | Self::Forall(_, inner) => inner.is_deterministic(),
            Self::OneOf(_) => false,
        }
    }
}

/// A numeric effect.
#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    /// None for `assign`; [`Operator::Add`] for `increase`, and so on.
    pub operator: Option<Operator>,
    pub fluent: Fluent,
    pub value: Expr,
}
