//! From bytes to the model: [`syntax`] finds the lists and words, and a [`Reader`] their meaning.

mod axioms;
mod balance;
mod condition;
mod constraints;
mod declarations;
mod domain;
mod durative;
mod effect;
mod facts;
mod identify;
mod init;
mod problem;
mod report;
mod strata;
mod syntax;
mod terms;
mod timed_facts;
mod tokens;
mod unset;

pub use identify::{Contents, identify};
pub(crate) use tokens::{BOM, is_blank, is_utf16, skip_plain};

use crate::diagnostic::{excerpt, suggest};
use crate::model::*;
use crate::{Feature, Features, File, Span};
use report::Report;
use std::borrow::Cow;
use syntax::{Items, Node, Tree};

const TOTAL_COST: &str = "total-cost";

/// The names known so far and the faults found. Methods report a fault and carry on with a
/// stand-in, so that one pass finds them all.
struct Reader<'a> {
    file: File,
    report: Report,
    types: Table<TypeId, Type>,
    objects: Table<ObjectId, Object>,
    predicates: Cow<'a, Table<PredicateId, Predicate>>,
    functions: Cow<'a, Table<FunctionId, Function>>,
    preference_names: Table<PreferenceId, ()>,
    /// Those that were taken out of the condition being read.
    preferences: Vec<Preference>,
    scopes: constraints::Scopes,
    /// Those that the current part of a durative action names.
    times: Vec<durative::Time>,
    /// Whether this file names `total-cost`.
    uses_total_cost: bool,
    /// The variables in scope, innermost last.
    scope: Vec<(&'a str, VarId)>,
    /// How many variables the current action, axiom or goal has.
    variables: usize,
    place: Place,
    requirements: Features,
    features: Features,
    /// Where each feature is first used in this file.
    first_uses: Vec<(Feature, Span)>,
}

/// What is being read, which decides the forms that are allowed.
#[derive(Clone, Copy, PartialEq)]
enum Place {
    Plain,
    Durative,
    /// A process or event.
    Process,
    Constraint,
    Metric,
}

/// A `(define (KIND NAME) ...)`.
struct Definition<'a> {
    name: &'a str,
    header: Span,
    sections: Vec<Section<'a>>,
}

/// A `(:KEYWORD ...)` in a definition.
struct Section<'a> {
    keyword: &'a str,
    span: Span,
    body: Items<'a>,
}

impl<'a> Definition<'a> {
    fn all(&self, keyword: &'static str) -> impl Iterator<Item = &Section<'a>> {
        self.sections.iter().filter(move |section| section.keyword == keyword)
    }
}

impl<'a> Reader<'a> {
    fn new(file: File) -> Self {
        Self {
            file,
            report: Report::new(file),
            types: Table::default(),
            objects: Table::default(),
            predicates: Cow::Owned(Table::default()),
            functions: Cow::Owned(Table::default()),
            preference_names: Table::default(),
            preferences: Vec::new(),
            scopes: Default::default(),
            times: Vec::new(),
            uses_total_cost: false,
            scope: Vec::new(),
            variables: 0,
            place: Place::Plain,
            requirements: Features::default(),
            features: Features::default(),
            first_uses: Vec::new(),
        }
    }

    /// Starts an action, axiom or goal, with no variable in scope.
    fn begin(&mut self, place: Place) {
        self.scope.clear();
        self.variables = 0;
        self.place = place;
    }

    fn uses(&mut self, feature: Feature, span: Span) {
        if !self.features.contains(feature) {
            self.features.insert(feature);
            self.first_uses.push((feature, span));
        }
    }

    /// Reports that a node is not what belongs there.
    fn expected(&mut self, what: &str, node: Node) {
        let message = format!("expected {what}, found `{}`", node.brief());
        self.report.error(node.span(), message, || None);
    }

    /// Exactly `N` operands, or a fault that shows the `form`.
    fn operands<const N: usize>(&mut self, node: Node<'a>, form: &str) -> Option<[Node<'a>; N]> {
        let operands = node.tail().exactly();
        if operands.is_none() {
            let found = crate::diagnostic::count(node.tail().count(), "operand");
            let message = format!("`{}` has {found} but takes {N}", excerpt(node.head()));
            self.report.error(node.span(), message, || {
                Some(format!("write {form}, and check the parentheses"))
            });
        }
        operands
    }

    /// Finds this file's kind of definition among the top-level forms.
    fn definition(&mut self, tree: &'a Tree, keywords: &[&str]) -> Option<Definition<'a>> {
        let (kind, other) = match self.file {
            File::Domain => ("domain", "problem"),
            File::Problem => ("problem", "domain"),
        };
        let (mut found, mut misplaced) = (None, None);
        for form in tree.forms() {
            match (form.head(), form.tail().next()) {
                ("define", Some(header)) if header.head() == other => misplaced = Some(header),
                ("define", Some(header)) if header.head() == kind && found.is_some() => {
                    self.report.error(header.span(), format!("a second {kind}"), || {
                        Some(format!("keep one {kind} in each file"))
                    });
                }
                ("define", Some(header)) if header.head() == kind => found = Some((form, header)),
                ("define", Some(header)) => self.expected(&format!("`({kind} NAME)`"), header),
                ("in-package", _) => {}
                _ if self.report.failed() => {}
                _ => {
                    let message = format!("`{}` is outside any `(define ...)`", form.brief());
                    self.report.error(form.span(), message, || {
                        Some("remove it, or start a comment with `;`".into())
                    });
                }
            }
        }
        let Some((form, header)) = found else {
            if let Some(header) = misplaced {
                let message = format!("expected a {kind}, but this file defines a {other}");
                self.report.error(header.span(), message, || {
                    Some("give the domain first and the problem second".into())
                });
            } else if !self.report.failed() {
                self.report.error(Span::default(), format!("the file defines no {kind}"), || {
                    Some(format!("start it with `(define ({kind} NAME)`"))
                });
            }
            return None;
        };
        let name = header.tail().exactly().and_then(|[name]| name.word());
        if name.is_none() {
            self.expected(&format!("`({kind} NAME)`"), header);
        }
        let sections = form.tail().skip(1).filter_map(|node| self.section(node, keywords));
        Some(Definition {
            sections: sections.collect(),
            name: name.unwrap_or_default(),
            header: header.span(),
        })
    }

    fn section(&mut self, node: Node<'a>, keywords: &[&str]) -> Option<Section<'a>> {
        let keyword = node.head();
        if keywords.contains(&keyword) {
            return Some(Section { keyword, span: node.head_span(), body: node.tail() });
        }
        let message = format!("expected a section, found `{}`", node.brief());
        self.report.error(node.head_span(), message, || {
            suggest(keyword, keywords.iter().copied()).or_else(|| {
                Some(format!("check the parentheses; the sections are {}", keywords.join(", ")))
            })
        });
        None
    }

    fn read_requirements(&mut self, definition: &Definition<'a>) {
        for node in definition.all(":requirements").flat_map(|section| section.body) {
            let name = node.word().unwrap_or_default().trim_start_matches(':');
            match Features::of_requirement(name) {
                Some(features) => self.requirements = self.requirements.union(features),
                None => {
                    let message = format!("unknown requirement `{}`", node.brief());
                    let names = Feature::NAMES.iter().copied();
                    self.report.warning(node.span(), message, || suggest(name, names));
                }
            }
        }
    }

    fn check_size(&mut self, definition: &Definition<'a>) {
        if self.scopes.is_too_large() {
            let message = "too many variables are bound around too many preferences or constraints";
            self.report.error(definition.header, message.into(), || {
                Some("quantify each over only the variables that it uses".into())
            });
        }
    }

    /// Warns of the features that are used but not declared, or that cannot be validated.
    fn check_features(&mut self) {
        let (validated, others): (Vec<_>, Vec<_>) =
            self.first_uses.iter().copied().partition(|(feature, _)| feature.is_validated());
        for (feature, span) in others {
            let message = format!("the validator cannot check {feature}: plans will be unverified");
            self.report.warning(span, message, || None);
        }
        let mut missing = validated;
        missing.retain(|(feature, _)| !self.requirements.contains(*feature));
        if let Some(&(_, span)) = missing.first() {
            let names: Vec<_> = missing.iter().map(|(feature, _)| format!(":{feature}")).collect();
            let names = names.join(" ");
            self.report.warning(span, format!("`{names}` is used but not declared"), || {
                Some("add it to `:requirements`; some planners insist".into())
            });
        }
    }
}
