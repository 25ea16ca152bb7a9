//! Expressions over a run, or over all planners' runs on a task.
//!
//! MiniJinja parses them. `compile` resolves each name and checks each type once, so that `evaluate`
//! meets no mistake, and only ever gives a value or none. All numbers are real numbers.

mod compile;
mod evaluate;
mod functions;
mod syntax;
#[cfg(test)]
mod tests;

use std::ops::Range;

use globset::GlobMatcher;

use super::MetricKind;
use crate::base::decode::{Doc, Text};
use crate::base::diagnostic::Diagnostic;

/// What an expression is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum About {
    Run,
    Task,
}

/// What an experiment gives expressions to speak of.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// [`Name::Metric`] is a place in this.
    pub metrics: Vec<(String, MetricKind)>,
    /// Names that start with one of these are metrics too, which no run may have.
    pub families: Vec<String>,
    pub planners: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Name {
    Domain,
    Problem,
    Planner,
    Repeat,
    Solved,
    Outcome,
    Time,
    Cost,
    CpuTime,
    WallTime,
    Memory,
    TimeLimit,
    Metric(usize),
}

/// A value. True is 1, and false is 0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Datum<'a> {
    Number(f64),
    Text(&'a str),
    List(&'a [f64]),
}

/// The values of names.
pub trait Facts {
    /// Where it is about a task, a run's name comes with its `planner`.
    fn get(&self, name: Name, planner: Option<usize>) -> Option<Datum<'_>>;

    /// Those that `any` and `all` range over.
    fn planners(&self) -> &[usize] {
        &[]
    }
}

#[derive(Clone, Debug)]
pub struct Expression {
    root: Node,
    pub kind: MetricKind,
    /// The names of the figures that it reads.
    pub inputs: Vec<String>,
}

#[derive(Clone, Debug)]
enum Node {
    Missing,
    Number(f64),
    Text(String),
    Name(Name),
    Unary(fn(f64) -> f64, Box<Node>),
    Binary(fn(f64, f64) -> f64, Box<[Node; 2]>),
    OfList(fn(&[f64]) -> Option<f64>, Box<Node>),
    Equal(Box<[Node; 2]>),
    /// `and` if false decides it, `or` if true does.
    Junction(bool, Vec<Node>),
    If(Box<[Node; 3]>),
    Has(Box<Node>),
    Default(Box<[Node; 2]>),
    Matches(GlobMatcher, Box<Node>),
    OfPlanner(usize, Box<Node>),
    /// `all` if false decides it, `any` if true does.
    Quantified(bool, Box<Node>),
    /// Combines the values of the planners that have one.
    Across(fn(f64, f64) -> f64, Box<Node>),
}

#[derive(Debug)]
pub struct Mistake {
    /// In the expression.
    pub span: Range<usize>,
    pub message: String,
    pub fix: String,
}

type Result<T> = std::result::Result<T, Mistake>;

impl Mistake {
    /// For an expression that is the string `text` of `doc`.
    pub fn in_doc(self, doc: &Doc, text: &Text) -> Diagnostic {
        let written = doc.text.get(text.span.clone()).unwrap_or_default();
        // With escapes in the string, places in its value are not those in the file.
        let start = written.find(&text.value).map(|at| text.span.start + at);
        let span = start.map_or(text.span.clone(), |at| at + self.span.start..at + self.span.end);
        doc.fault(&span, self.message).fix(self.fix)
    }

    /// For an expression that was given to a command's `option`.
    pub fn in_option(self, option: &str, text: &str) -> Diagnostic {
        Diagnostic::in_file(option, self.message).at(text.as_bytes(), self.span).fix(self.fix)
    }
}

impl Expression {
    pub fn value<'a>(&'a self, facts: &'a impl Facts) -> Option<Datum<'a>> {
        self.root.value(facts, None)
    }

    /// A condition whose value is missing does not hold.
    pub fn holds(&self, facts: &impl Facts) -> bool {
        self.value(facts) == Some(Datum::from(true))
    }
}

impl From<bool> for Datum<'_> {
    fn from(truth: bool) -> Self {
        Datum::Number(truth.into())
    }
}

impl Datum<'_> {
    pub fn number(self) -> Option<f64> {
        match self {
            Datum::Number(number) => Some(number),
            _ => None,
        }
    }
}
