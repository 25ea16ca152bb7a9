//! The functions that an expression can call.

use minijinja::machinery::ast::Expr;

use super::compile::{Compiler, Type, Typed, find};
use super::syntax::{dotted, literal, mistake};
use super::{Mistake, Node, Result};
use crate::base::diagnostic::suggest;

type Functions<F, const N: usize> = [(&'static str, F); N];
type OfList = fn(&[f64]) -> Option<f64>;

const OF_NUMBER: Functions<fn(f64) -> f64, 9> = [
    ("abs", f64::abs),
    ("sqrt", f64::sqrt),
    ("ln", f64::ln),
    ("log2", f64::log2),
    ("log10", f64::log10),
    ("exp", f64::exp),
    ("floor", f64::floor),
    ("ceil", f64::ceil),
    ("round", f64::round),
];
const OF_TWO: Functions<fn(f64, f64) -> f64, 3> =
    [("min", f64::min), ("max", f64::max), ("pow", f64::powf)];
const OF_LIST: Functions<OfList, 6> = [
    ("len", |list| Some(list.len() as f64)),
    ("first", |list| list.first().copied()),
    ("last", |list| list.last().copied()),
    ("sum", |list| Some(list.iter().sum())),
    ("min", |list| list.iter().copied().reduce(f64::min)),
    ("max", |list| list.iter().copied().reduce(f64::max)),
];
const OF_PLANNERS: [&str; 5] = ["any", "all", "count", "lowest", "highest"];

/// Each function with an example of its use.
fn usages() -> impl Iterator<Item = (&'static str, &'static str)> {
    let others = [
        ("has", "expansions"),
        ("default", "expansions, 0"),
        ("matches", "domain, 'elevators-*'"),
        ("metric", "'cost:all'"),
    ];
    (OF_NUMBER.map(|(name, _)| (name, "cost")).into_iter())
        .chain(OF_TWO.map(|(name, _)| (name, "cost, 2")))
        .chain(OF_LIST.map(|(name, _)| (name, "costs")))
        .chain(OF_PLANNERS.map(|name| (name, if name.ends_with("st") { "cost" } else { "solved" })))
        .chain(others)
}

impl Compiler<'_> {
    pub(super) fn call(&mut self, expr: &Expr, function: &Expr, args: &[&Expr]) -> Result<Typed> {
        let name = dotted(function).unwrap_or_default();
        let number = |node| Ok((node, Type::Number));
        match (name.as_str(), args) {
            ("metric", [arg]) => self.name(arg, &literal(arg)?),
            ("has", [arg]) => Ok((Node::Has(self.node(arg)?.0.into()), Type::Truth)),
            ("default", [a, b]) => self.alike(a, b).map(|it| (Node::Default(it.0.into()), it.1)),
            ("matches", [text, glob]) => match globset::Glob::new(&literal(glob)?) {
                Ok(glob) => {
                    let text = self.expect(text, Type::Text)?.into();
                    Ok((Node::Matches(glob.compile_matcher(), text), Type::Truth))
                }
                Err(error) => mistake(glob, error.to_string(), "use *, ?, [abc] and {a,b}"),
            },
            (name, [arg]) if OF_PLANNERS.contains(&name) => {
                let wanted = if name.ends_with("st") { Type::Number } else { Type::Truth };
                let each = self.of_planner(function, |this| this.expect(arg, wanted))?;
                match name {
                    "lowest" => number(Node::Across(f64::min, each.into())),
                    "highest" => number(Node::Across(f64::max, each.into())),
                    "count" => {
                        let known = Node::Default([each, Node::Number(0.0)].into());
                        number(Node::Across(|a, b| a + b, known.into()))
                    }
                    _ => Ok((Node::Quantified(name == "any", each.into()), Type::Truth)),
                }
            }
            (name, [arg]) if let Some(apply) = find(&OF_NUMBER, name) => {
                number(Node::Unary(apply, self.expect(arg, Type::Number)?.into()))
            }
            (name, [arg]) if let Some(apply) = find(&OF_LIST, name) => {
                let list = self.expect(arg, Type::List).map_err(|mistake| match name {
                    "min" | "max" if !self.has_run => {
                        Mistake { fix: "write lowest(...) or highest(...)".into(), ..mistake }
                    }
                    _ => mistake,
                });
                number(Node::OfList(apply, list?.into()))
            }
            (name, [a, b]) if let Some(apply) = find(&OF_TWO, name) => {
                number(self.binary(apply, a, b)?)
            }
            (name, _) => match usages().find(|usage| usage.0 == name) {
                Some((_, example)) => mistake(
                    expr,
                    format!("{name}() does not take these arguments"),
                    format!("write it like {name}({example})"),
                ),
                None => mistake(
                    function,
                    format!("there is no function `{name}`"),
                    suggest(name, usages().map(|usage| usage.0)),
                ),
            },
        }
    }
}
