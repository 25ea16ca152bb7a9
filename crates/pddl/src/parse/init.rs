//! The initial state, which is most of a large problem.

use super::facts::{Facts, TimedFacts};
use super::*;

impl<'a> Reader<'a> {
    pub(super) fn init(
        &mut self,
        definition: &Definition<'a>,
        domain: &Domain,
        members: &Members,
    ) -> Init {
        self.begin(Place::Plain);
        let atoms = self.predicates.iter().map(|(_, p)| Tuples::new(p.parameters.len()));
        let fluents =
            self.functions.iter().map(|(_, f)| (Tuples::new(f.parameters.len()), Vec::new()));
        let mut facts = Facts {
            init: Init { atoms: atoms.collect(), fluents: fluents.collect(), timed: Vec::new() },
            members,
            args: Vec::new(),
            negated: Vec::new(),
            timed: TimedFacts::default(),
            seen_duplicate: false,
            seen_misfit: false,
        };
        for section in definition.all(":init") {
            self.facts(section.body, &mut facts);
        }
        for node in std::mem::take(&mut facts.negated) {
            if let Some(atom) = self.atom(node, "an atom") {
                let args: Vec<_> = atom.args.iter().map(|term| term.resolve(&[])).collect();
                if facts.init.atoms(atom.predicate).contains(&args) {
                    let message = format!("`{}` is both true and false", node.brief());
                    self.report.error(node.span(), message, || Some("remove one".into()));
                }
            }
        }
        let section = definition.all(":init").next();
        let span = section.map_or(definition.header, |section| section.span);
        if section.is_none() {
            self.report.warning(
                span,
                "the problem has no `:init`, so no atom is true".into(),
                || None,
            );
        }
        if let Some(id) =
            self.functions.find(TOTAL_COST).filter(|&id| self.functions[id].parameters.is_empty())
        {
            let (tuples, values) = &mut facts.init.fluents[id.index()];
            let Function { declared, changed, read, .. } = self.functions[id];
            let is_unset = tuples.insert(&[]).1;
            values.resize(1, Number::ZERO);
            if is_unset && (declared || changed || read || self.uses_total_cost) {
                self.report.warning(
                    span,
                    "`total-cost` has no initial value, so it is 0".into(),
                    || Some("add `(= (total-cost) 0)`".into()),
                );
            }
        }
        facts.init.timed = std::mem::take(&mut facts.timed).into_effects();
        if self.features.contains(Feature::NumericFluents) && !self.report.failed() {
            self.check_unset(domain, &facts.init, members, span);
        }
        facts.init
    }

    /// Facts come in long runs of one predicate, which is then looked up and given room once.
    fn facts(&mut self, mut nodes: Items<'a>, facts: &mut Facts<'a, '_>) {
        while let Some(first) = nodes.next() {
            let Some(predicate) = self.plain_predicate(first) else {
                self.fact(first, facts);
                continue;
            };
            let kind = first.flat();
            let more = nodes.take_while(|node| node.flat() == kind).count();
            let fits = kind
                .is_some_and(|kind| kind.arguments == self.predicates[predicate].parameters.len());
            facts.init.atoms[predicate.index()].reserve(if fits { more } else { 0 });
            for node in [first].into_iter().chain(nodes.by_ref().take(more)) {
                self.initial_atom(predicate, node, facts);
            }
        }
    }

    fn fact(&mut self, node: Node<'a>, facts: &mut Facts<'a, '_>) {
        if let Some(predicate) = self.plain_predicate(node) {
            return self.initial_atom(predicate, node, facts);
        }
        let is_timed = || {
            let operands = node.tail().exactly();
            operands.is_some_and(|[time, _]| time.word().and_then(Number::parse).is_some())
        };
        match node.head() {
            "=" => _ = self.initial_value(node, facts),
            "and" => node.tail().for_each(|item| self.fact(item, facts)),
            "not" => facts.negated.extend(self.operands(node, "`(not ATOM)`").map(|[atom]| atom)),
            "at" if is_timed() => _ = self.timed_fact(node, facts),
            "probabilistic" => self.uses(Feature::ProbabilisticEffects, node.head_span()),
            "oneof" | "unknown" | "or" => {
                self.uses(Feature::PartialObservability, node.head_span())
            }
            _ => _ = self.atom(node, "an atom or `(= (FUNCTION ...) NUMBER)`"),
        }
    }

    fn initial_atom(&mut self, predicate: PredicateId, node: Node<'a>, facts: &mut Facts) {
        facts.args.clear();
        let mut found = 0;
        for item in node.tail() {
            facts.args.extend(self.term(item).map(|term| term.resolve(&[])));
            found += 1;
        }
        let arity = self.predicates[predicate].parameters.len();
        if !self.check_arity(node, found, arity) || facts.args.len() != arity {
            return;
        }
        self.check_fact(predicate, node, facts);
        if !facts.init.atoms[predicate.index()].insert(&facts.args).1 {
            self.duplicate(node, facts);
        }
    }

    /// `facts` has the arguments.
    #[inline]
    pub(super) fn check_fact(&mut self, predicate: PredicateId, node: Node, facts: &mut Facts) {
        let declared = &self.predicates[predicate];
        if declared.stratum.is_some() {
            let message =
                format!("`{}` is derived, so `:init` cannot set it", excerpt(node.head()));
            self.report.error(node.span(), message, || Some("remove it".into()));
        }
        if let Some(misfit) = facts.first_misfit(&declared.parameters) {
            self.misfit(node, misfit);
        }
    }

    #[cold]
    fn misfit(&mut self, node: Node, (object, ty): (ObjectId, TypeId)) {
        let (object, ty) = (excerpt(self.objects.name(object)), excerpt(self.types.name(ty)));
        let message =
            format!("`{object}` is not of type `{ty}`, as `{}` declares", excerpt(node.head()));
        self.report
            .warning(node.span(), message, || Some("check the order of the arguments".into()));
    }

    /// Reads `(= FLUENT NUMBER)`, and leaves the arguments in `facts`.
    pub(super) fn valuation(
        &mut self,
        node: Node<'a>,
        facts: &mut Facts,
    ) -> Option<(Fluent, Number)> {
        let [target, value] = self.operands(node, "`(= (FUNCTION ...) NUMBER)`")?;
        let name = target.word().unwrap_or(target.head());
        if name.starts_with(char::is_alphabetic) && self.functions.find(name).is_none() {
            let message = format!("the domain has no function `{}` to give a value", excerpt(name));
            self.report.warning(target.head_span(), message, || {
                suggest(name, self.functions.names()).or_else(|| Some("remove the value".into()))
            });
            return None;
        }
        let fluent = self.fluent(target)?;
        let Some(number) = constant(&self.expression(value)) else {
            self.expected("a number", value);
            return None;
        };
        facts.set_args(&fluent.args);
        if let Some(misfit) = facts.first_misfit(&self.functions[fluent.function].parameters) {
            self.misfit(target, misfit);
        }
        Some((fluent, number))
    }

    fn initial_value(&mut self, node: Node<'a>, facts: &mut Facts) -> Option<()> {
        let (fluent, number) = self.valuation(node, facts)?;
        let (tuples, values) = &mut facts.init.fluents[fluent.function.index()];
        match tuples.insert(&facts.args) {
            (_, true) => values.push(number),
            (row, false) if values[row as usize] == number => self.duplicate(node, facts),
            (row, false) => {
                self.two_values(node, &values[row as usize], &number);
                values[row as usize] = number;
            }
        }
        Some(())
    }

    pub(super) fn two_values(&mut self, node: Node, old: &Number, new: &Number) {
        let name = node.tail().next().unwrap_or(node).brief();
        let message = format!("`{name}` is given two values, {old} and {new}; the last holds");
        self.report.warning(node.span(), message, || Some("remove one".into()));
    }

    pub(super) fn duplicate(&mut self, node: Node, facts: &mut Facts) {
        if !std::mem::replace(&mut facts.seen_duplicate, true) {
            self.report.warning(node.span(), "this fact is listed twice".into(), || {
                Some("remove one".into())
            });
        }
    }
}

/// The value of a number, or of one operation on two, such as `(- 5)` or `(/ 1 3)`.
fn constant(expression: &Expr) -> Option<Number> {
    match expression {
        Expr::Number(number) => Some(number.clone()),
        Expr::Apply(operator, operands) => match &operands[..] {
            [Expr::Number(left), Expr::Number(right)] => left.apply(*operator, right),
            _ => None,
        },
        _ => None,
    }
}
