//! Domain files.

use super::*;
use crate::Diagnostics;
use rustc_hash::FxHashMap;
use std::sync::Arc;

const SECTIONS: [&str; 11] = [
    ":action",
    ":requirements",
    ":types",
    ":constants",
    ":predicates",
    ":functions",
    ":derived",
    ":durative-action",
    ":process",
    ":event",
    ":constraints",
];

impl Domain {
    /// Reads the domain that a file defines. The file may define a problem as well.
    pub fn parse(bytes: &[u8]) -> Result<Arc<Self>, Diagnostics> {
        let tree = Tree::parse(bytes, File::Domain)?;
        let mut reader = Reader::new(File::Domain);
        let Some(definition) = reader.definition(&tree, &SECTIONS) else {
            return Err(reader.report.into_diagnostics());
        };
        let root = Type { parents: Vec::new(), span: Span::default(), declared: true };
        reader.types.push("object", root);
        reader.read_requirements(&definition);
        definition.all(":types").for_each(|s| reader.declare_types(s.body));
        definition.all(":constants").for_each(|s| reader.declare_objects(s.body));
        definition.all(":predicates").for_each(|s| reader.declare_predicates(s.body));
        definition.all(":functions").for_each(|s| reader.declare_functions(s.body));
        let strata = reader.derived_predicates(&definition);
        let actions = reader.actions(&definition);
        reader.constraints(&definition);
        reader.check_features();
        Ok(Arc::new(Self {
            warnings: reader.report.finish()?,
            name: definition.name.into(),
            types: reader.types,
            constants: reader.objects,
            predicates: reader.predicates.into_owned(),
            functions: reader.functions.into_owned(),
            actions,
            strata,
            requirements: reader.requirements,
            features: reader.features,
        }))
    }
}

impl<'a> Reader<'a> {
    fn derived_predicates(&mut self, definition: &Definition<'a>) -> Vec<Stratum> {
        // Heads first, since a body may use a predicate that only a later head declares.
        let heads: Vec<_> = definition.all(":derived").filter_map(|s| self.axiom_head(s)).collect();
        let axioms = heads.into_iter().map(|(predicate, head, body)| {
            self.begin(Place::Plain);
            let (parameters, body) = (self.bind(head.tail()), self.condition(body));
            Axiom { predicate, parameters, variables: self.variables, body, span: head.span() }
        });
        let axioms = axioms.collect();
        self.stratify(axioms)
    }

    fn axiom_head(&mut self, section: &Section<'a>) -> Option<(PredicateId, Node<'a>, Node<'a>)> {
        self.uses(Feature::DerivedPredicates, section.span);
        let Some([head, body]) = section.body.exactly().filter(|[h, _]| !h.head().is_empty())
        else {
            self.report.error(
                section.span,
                "`:derived` takes a head and a condition".into(),
                || Some("write `(:derived (PREDICATE ?x ...) CONDITION)`".into()),
            );
            return None;
        };
        self.begin(Place::Plain);
        let types: Box<[TypeId]> = self.bind(head.tail()).iter().map(|v| v.ty).collect();
        let arity = types.len();
        let predicate = self.predicates.find(head.head()).unwrap_or_else(|| {
            let message = format!("`{}` is derived but not declared", excerpt(head.head()));
            self.report
                .warning(head.head_span(), message, || Some("add it to `:predicates`".into()));
            self.add_predicate(head.head(), types, head.head_span())
        });
        let declared = self.predicates[predicate].parameters.len();
        self.check_arity(head, arity, declared).then_some((predicate, head, body))
    }

    fn actions(&mut self, definition: &Definition<'a>) -> Table<ActionId, Action> {
        let mut actions: Table<ActionId, Action> = Table::default();
        let mut last_of_name = FxHashMap::default();
        for section in &definition.sections {
            match section.keyword {
                ":action" => {}
                ":durative-action" => self.uses(Feature::DurativeActions, section.span),
                ":process" | ":event" => self.uses(Feature::Processes, section.span),
                _ => continue,
            }
            let Some((name, action)) = self.action(section) else { continue };
            if section.keyword != ":action" {
                continue;
            }
            let (first, span) = (actions.find(name), action.span);
            let id = actions.push(name, action);
            if let Some(first) = first {
                actions[last_of_name.insert(first, id).unwrap_or(first)].namesake = Some(id);
                let message = format!("more than one action is named `{}`", excerpt(name));
                self.report.warning(span, message, || {
                    Some("rename one; as it is, a step may mean whichever applies".into())
                });
            }
        }
        actions
    }

    fn action(&mut self, section: &Section<'a>) -> Option<(&'a str, Action)> {
        let mut items = section.body;
        let named = items.next().and_then(|node| Some((node.word()?, node.span())));
        let Some((name, span)) = named.filter(|(name, _)| !name.starts_with([':', '?'])) else {
            self.report.error(section.span, "the action has no name".into(), || {
                Some(format!("write `({} NAME ...)`", section.keyword))
            });
            return None;
        };
        let keys = match section.keyword {
            ":durative-action" => [":parameters", ":condition", ":effect", ":duration"],
            _ => [":parameters", ":precondition", ":effect", ":observe"],
        };
        let [parameters, precondition, effect, extra] = self.keyed(items, keys);
        self.begin(if section.keyword == ":action" { Place::Plain } else { Place::Timed });
        if let Some(word) = parameters.filter(|node| !node.is_list()) {
            self.expected("parameters in parentheses", word);
        }
        let parameters = parameters.map(|node| self.bind(node.items())).unwrap_or_default();
        let precondition = precondition.map_or(Condition::TRUE, |node| self.condition(node));
        let effect = effect.map_or(Effect::NONE, |node| self.effect(node));
        if let Some(node) = extra {
            if keys[3] == ":observe" {
                self.uses(Feature::PartialObservability, node.span());
            }
            self.condition(node);
        }
        let variables = self.variables;
        Some((name, Action { parameters, variables, precondition, effect, namesake: None, span }))
    }

    /// The values of `:key value ...`, in the order of `keys`.
    fn keyed(&mut self, items: Items<'a>, keys: [&str; 4]) -> [Option<Node<'a>>; 4] {
        let mut values = [None; 4];
        let mut items = items.peekable();
        let is_key = |node: &Node| node.word().is_some_and(|word| word.starts_with(':'));
        while let Some(node) = items.next() {
            let word = node.word().unwrap_or_default();
            let value = items.next_if(|next| !node.is_list() && !is_key(next));
            match keys.iter().position(|key| *key == word) {
                Some(index) if values[index].is_none() => {
                    values[index] = value;
                    if value.is_none() {
                        let message = format!("nothing follows `{word}`");
                        self.report.warning(node.span(), message, || Some("remove it".into()));
                    }
                }
                Some(_) => self.report.error(node.span(), format!("a second `{word}`"), || {
                    Some("join the two into one".into())
                }),
                None => {
                    let message =
                        format!("expected `{}`, found `{}`", keys[..3].join("`, `"), node.brief());
                    self.report.error(node.span(), message, || match word {
                        "" => {
                            Some("check the parentheses, and join several parts with `and`".into())
                        }
                        ":vars" => Some("move these variables to `:parameters`".into()),
                        _ => suggest(word, keys),
                    });
                }
            }
        }
        values
    }

    /// Checks the constraints, which are not modelled.
    pub(super) fn constraints(&mut self, definition: &Definition<'a>) {
        for node in definition.all(":constraints").flat_map(|section| section.body) {
            if !(node.is_list() && matches!(node.head(), "and" | "") && node.tail().count() == 0) {
                self.uses(Feature::Constraints, node.head_span());
            }
            self.begin(Place::Constraint);
            self.condition(node);
        }
    }
}
