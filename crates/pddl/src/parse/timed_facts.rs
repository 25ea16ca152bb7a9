//! Timed initial literals and values: `(at 10 (open))`, `(at 10 (= (price) 3))`.

use super::facts::{Facts, Target};
use super::*;

impl<'a> Reader<'a> {
    pub(super) fn timed_fact(&mut self, node: Node<'a>, facts: &mut Facts) -> Option<()> {
        let [time, fact] = node.tail().exactly()?;
        if !fact.is_list() {
            return self.atom(node, "an atom").map(drop);
        }
        self.uses(Feature::TimedInitialLiterals, node.span());
        let time = self.time(time)?;
        self.fact_at(&time, fact, facts)
    }

    fn fact_at(&mut self, time: &Number, fact: Node<'a>, facts: &mut Facts) -> Option<()> {
        let (target, effect) = match fact.head() {
            "and" => {
                fact.tail().for_each(|part| _ = self.fact_at(time, part, facts));
                return Some(());
            }
            "=" => {
                let (fluent, number) = self.valuation(fact, facts)?;
                let target = Target::Fluent(fluent.function, fluent.args.clone());
                let update = Update { operator: None, fluent, value: Expr::Number(number) };
                (target, Effect::Update(update.into()))
            }
            head => {
                let is_add = head != "not";
                let [node] = if is_add { [fact] } else { self.operands(fact, "`(not ATOM)`")? };
                let atom =
                    self.atom(node, "an atom, its negation or `(= (FUNCTION ...) NUMBER)`")?;
                facts.set_args(&atom.args);
                self.check_fact(atom.predicate, node, facts);
                let target = Target::Atom(atom.predicate, atom.args.clone(), is_add);
                (target, if is_add { Effect::Add(atom) } else { Effect::Delete(atom) })
            }
        };
        let new = assigned(&effect);
        let old = facts.timed.0.entry(time.clone()).or_default().insert(target, effect)?;
        match assigned(&old).zip(new) {
            Some((old, new)) if old != new => self.two_values(fact, &old, &new),
            _ => self.duplicate(fact, facts),
        }
        Some(())
    }
}

fn assigned(effect: &Effect) -> Option<Number> {
    let Effect::Update(update) = effect else { return None };
    if let Expr::Number(number) = &update.value { Some(number.clone()) } else { None }
}
