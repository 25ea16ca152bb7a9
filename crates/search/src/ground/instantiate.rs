//! Makes ground conditions and outcomes from lifted ones. Static atoms and equalities are decided,
//! quantifiers are expanded, and negation moves to the atoms.

use std::ops::ControlFlow::{self, Break, Continue};

use planalyze_pddl::model::{self as lifted, Atom, Number, ObjectId, Update};

use super::facts::Facts;
use super::join::{Database, guards};
use super::{MAX_OUTCOMES, Unsupported, cost};
use crate::task::{Condition, Effect, Literal, Outcome};

pub struct Instantiator<'a> {
    pub task: &'a planalyze_pddl::Task,
    pub database: &'a Database<'a>,
    pub facts: &'a mut Facts,
    /// Whether the plan's cost is the sum of what its actions add to `total-cost`.
    pub counts_cost: bool,
}

/// What an action does.
pub struct Consequences {
    pub outcomes: Vec<Outcome>,
    /// `None` if it is undefined, which makes the action inapplicable.
    pub cost: Option<Number>,
}

/// Where an effect stands.
#[derive(Clone, Default)]
struct Context {
    condition: Condition,
    in_branch: bool,
}

impl Instantiator<'_> {
    /// The ground condition under which `condition` has the value `truth`; `None` if it never has.
    pub fn condition(
        &mut self,
        condition: &lifted::Condition,
        truth: bool,
        binding: &mut [ObjectId],
    ) -> Option<Condition> {
        let mut ground = Condition::default();
        self.require(&mut ground, condition, truth, binding).then_some(ground)?.normalized()
    }

    /// Adds a conjunct to `all`. False if it cannot hold.
    fn require(
        &mut self,
        all: &mut Condition,
        condition: &lifted::Condition,
        truth: bool,
        binding: &mut [ObjectId],
    ) -> bool {
        use lifted::Condition::*;
        match (condition, truth) {
            (Atom(atom), _) if self.task.domain.predicates[atom.predicate].is_static() => {
                self.database.contains(atom, binding) == truth
            }
            (Atom(atom), _) => {
                all.literals.push(self.literal(atom, truth, binding));
                true
            }
            (Equal(a, b), _) => (a.resolve(binding) == b.resolve(binding)) == truth,
            (Compare(..), _) => unreachable!("numeric fluents are refused before grounding"),
            (Not(inner), _) => self.require(all, inner, !truth, binding),
            (And(parts), true) | (Or(parts), false) => {
                parts.iter().all(|part| self.require(all, part, truth, binding))
            }
            (And(parts) | Or(parts), _) => all.require_any(
                parts.iter().filter_map(|part| self.condition(part, truth, binding)).collect(),
            ),
            (Imply(premise, conclusion), false) => {
                self.require(all, premise, true, binding)
                    && self.require(all, conclusion, false, binding)
            }
            (Imply(premise, conclusion), true) => {
                let options = [(premise, false), (conclusion, true)].into_iter();
                all.require_any(
                    options.filter_map(|(c, t)| self.condition(c, t, binding)).collect(),
                )
            }
            (Forall(variables, body), true) | (Exists(variables, body), false) => {
                // Only the bindings that could be counterexamples add anything.
                let mut guards = guards(self.task, body, !truth, false);
                let flow = self.database.join(variables, &mut guards, binding, &mut |binding| {
                    if self.require(all, body, truth, binding) { Continue(()) } else { Break(()) }
                });
                flow.is_continue()
            }
            (Forall(variables, body) | Exists(variables, body), _) => {
                let mut guards = guards(self.task, body, truth, false);
                let mut options = Vec::new();
                let _ = self.database.join(variables, &mut guards, binding, &mut |binding| {
                    options.extend(self.condition(body, truth, binding));
                    if options.last().is_some_and(Condition::is_trivial) {
                        Break(())
                    } else {
                        Continue(())
                    }
                });
                all.require_any(options)
            }
        }
    }

    fn literal(&mut self, atom: &Atom, positive: bool, binding: &[ObjectId]) -> Literal {
        let objects = atom.args.iter().map(|term| term.resolve(binding));
        Literal::new(self.facts.intern(atom.predicate, objects), positive)
    }

    pub fn consequences(
        &mut self,
        effect: &lifted::Effect,
        binding: &mut [ObjectId],
    ) -> ControlFlow<Unsupported, Consequences> {
        let mut all = Consequences { outcomes: vec![Outcome::default()], cost: Some(Number::ZERO) };
        self.effect(&mut all, effect, &Context::default(), binding)?;
        Continue(all)
    }

    fn effect(
        &mut self,
        all: &mut Consequences,
        effect: &lifted::Effect,
        context: &Context,
        binding: &mut [ObjectId],
    ) -> ControlFlow<Unsupported> {
        use lifted::Effect::*;
        match effect {
            Add(atom) => change(all, context, self.literal(atom, true, binding)),
            Delete(atom) => change(all, context, self.literal(atom, false, binding)),
            Update(update) => self.charge(all, update, context, binding)?,
            And(parts) => parts.iter().try_for_each(|e| self.effect(all, e, context, binding))?,
            When(condition, inner) => {
                let mut both = context.condition.clone();
                if self.require(&mut both, condition, true, binding)
                    && let Some(condition) = both.normalized()
                {
                    self.effect(all, inner, &Context { condition, ..*context }, binding)?;
                }
            }
            Forall(variables, body) => {
                let mut guards = match only_part(body) {
                    When(condition, _) => guards(self.task, condition, true, false),
                    _ => Vec::new(),
                };
                self.database.join(variables, &mut guards, binding, &mut |binding| {
                    self.effect(all, body, context, binding)
                })?;
            }
            OneOf(branches) => {
                let context = Context { in_branch: true, ..context.clone() };
                let before = std::mem::take(&mut all.outcomes);
                for branch in branches {
                    let mut taken = Consequences { outcomes: before.clone(), cost: None };
                    self.effect(&mut taken, branch, &context, binding)?;
                    all.outcomes.append(&mut taken.outcomes);
                    all.outcomes.sort_unstable();
                    all.outcomes.dedup();
                    if all.outcomes.len() > MAX_OUTCOMES {
                        return Break(Unsupported::Outcomes);
                    }
                }
            }
        }
        Continue(())
    }

    fn charge(
        &self,
        all: &mut Consequences,
        update: &Update,
        context: &Context,
        binding: &[ObjectId],
    ) -> ControlFlow<Unsupported> {
        let amount = cost::amount(self.task, &update.value, binding);
        if context.condition.is_trivial() && !context.in_branch {
            let sum = |(a, b): (Number, &Number)| a.apply(lifted::Operator::Add, b);
            all.cost = all.cost.take().zip(amount).and_then(sum);
        } else if self.counts_cost || amount.is_none() {
            return Break(Unsupported::ConditionalCost);
        }
        Continue(())
    }
}

/// Looks through an `and` of one effect.
fn only_part(effect: &lifted::Effect) -> &lifted::Effect {
    match effect {
        lifted::Effect::And(parts) if parts.len() == 1 => only_part(&parts[0]),
        _ => effect,
    }
}

fn change(all: &mut Consequences, context: &Context, literal: Literal) {
    for outcome in &mut all.outcomes {
        match outcome.effects.last_mut() {
            Some(last) if last.condition == context.condition => last.literals.push(literal),
            _ => {
                // Most outcomes have one effect, and there can be millions of them.
                outcome.effects.reserve_exact(usize::from(outcome.effects.is_empty()));
                let condition = context.condition.clone();
                outcome.effects.push(Effect { condition, literals: vec![literal] });
            }
        }
    }
}
