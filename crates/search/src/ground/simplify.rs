//! Removes what cannot happen or cannot matter from a ground task. No solution of any class is
//! lost, and none is gained.

use crate::heuristic::{Exploration, Relaxation};
use crate::task::{Condition, Effect, Fact, Literal, Operator, Outcome, Task};

/// What becomes of a literal: another literal, or a truth value.
enum Folded {
    Open(Literal),
    Known(bool),
}

pub fn simplify(task: &mut Task) {
    fold_constants(task);
    keep_relevant(task);
}

/// Replaces each fact that keeps its initial value, even under the delete relaxation, by it.
fn fold_constants(task: &mut Task) {
    let initial = task.initial_state();
    let mut exploration = Exploration::new(Relaxation::new(task, |_| 0));
    exploration.run(&initial, u64::max, false);
    let mut reached = vec![false; 2 * task.facts.len()];
    for literal in exploration.reached() {
        reached[literal.index()] = true;
    }
    drop(exploration);

    let mut changes = vec![false; task.facts.len()];
    for operator in &task.operators {
        if !may_hold(&operator.precondition, &reached) {
            continue;
        }
        for effect in operator.effects() {
            if may_hold(&effect.condition, &reached) {
                for literal in effect.literals.iter().filter(|l| !l.holds(&initial)) {
                    changes[literal.fact() as usize] = true;
                }
            }
        }
    }
    rewrite(task, &|literal| {
        if changes[literal.fact() as usize] {
            Folded::Open(literal)
        } else {
            Folded::Known(literal.holds(&initial))
        }
    });
}

fn may_hold(condition: &Condition, reached: &[bool]) -> bool {
    condition.literals.iter().all(|l| reached[l.index()])
        && (condition.disjunctions.iter()).all(|any| any.iter().any(|c| may_hold(c, reached)))
}

/// Keeps the facts that the goal depends on, and puts facts and operators in the order of their names.
fn keep_relevant(task: &mut Task) {
    let mut writers: Vec<Vec<(&Operator, &Effect)>> = vec![Vec::new(); task.facts.len()];
    for operator in &task.operators {
        for effect in operator.effects() {
            for literal in &effect.literals {
                writers[literal.fact() as usize].push((operator, effect));
            }
        }
    }
    let mut seen = vec![false; task.facts.len()];
    let mut relevant: Vec<Fact> = Vec::new();
    let mut pending = vec![&task.goal];
    while let Some(condition) = pending.pop() {
        condition.for_each_literal(&mut |literal| {
            let fact = literal.fact() as usize;
            if !std::mem::replace(&mut seen[fact], true) {
                relevant.push(literal.fact());
                for (operator, effect) in &writers[fact] {
                    pending.extend([&operator.precondition, &effect.condition]);
                }
            }
        });
    }
    drop(writers);

    relevant.sort_by_key(|&fact| &task.facts[fact as usize]);
    let mut numbers = vec![None; task.facts.len()];
    for (&fact, number) in relevant.iter().zip(0..) {
        numbers[fact as usize] = Some(number);
    }
    // Only operators and effects that change no relevant fact read an irrelevant one.
    rewrite(task, &|literal| match numbers[literal.fact() as usize] {
        Some(fact) => Folded::Open(Literal::new(fact, literal.is_positive())),
        None => Folded::Known(true),
    });
    task.initial = (task.initial.iter()).filter_map(|&fact| numbers[fact as usize]).collect();
    task.facts = (relevant.iter()).map(|&fact| task.facts[fact as usize].clone()).collect();
    task.operators.sort_unstable_by(|a, b| a.name.cmp(&b.name));
}

/// Maps every literal, and drops the operators that then cannot apply or change nothing.
fn rewrite(task: &mut Task, map: &impl Fn(Literal) -> Folded) {
    task.goal = fold(&task.goal, map).unwrap_or_else(Condition::never);
    task.operators.retain_mut(|operator| {
        let Some(precondition) = fold(&operator.precondition, map) else {
            return false;
        };
        for outcome in &mut operator.outcomes {
            *outcome = fold_outcome(outcome, &precondition, map);
        }
        operator.precondition = precondition;
        operator.outcomes.sort_unstable();
        operator.outcomes.dedup();
        operator.outcomes.iter().any(|o| !o.effects.is_empty())
    });
}

/// `None` if the condition cannot hold.
fn fold(condition: &Condition, map: &impl Fn(Literal) -> Folded) -> Option<Condition> {
    let mut folded = Condition::default();
    for &literal in &condition.literals {
        match map(literal) {
            Folded::Open(literal) => folded.literals.push(literal),
            Folded::Known(true) => {}
            Folded::Known(false) => return None,
        }
    }
    for options in &condition.disjunctions {
        if !folded.require_any(options.iter().filter_map(|c| fold(c, map)).collect()) {
            return None;
        }
    }
    folded.normalized()
}

/// Also merges the effects that share a condition, and drops the literals that change nothing.
fn fold_outcome(
    outcome: &Outcome,
    precondition: &Condition,
    map: &impl Fn(Literal) -> Folded,
) -> Outcome {
    let required = |literal: Literal| precondition.literals.binary_search(&literal).is_ok();
    let given_precondition = |literal| match map(literal) {
        Folded::Open(literal) if required(literal) => Folded::Known(true),
        Folded::Open(literal) if required(literal.negated()) => Folded::Known(false),
        other => other,
    };
    let open = |&literal: &Literal| match map(literal) {
        Folded::Open(literal) => Some(literal),
        Folded::Known(_) => None,
    };
    let mut effects: Vec<Effect> = (outcome.effects.iter())
        .filter_map(|effect| {
            Some(Effect {
                condition: fold(&effect.condition, &given_precondition)?,
                literals: effect.literals.iter().filter_map(open).collect(),
            })
        })
        .collect();
    effects.sort_unstable();
    effects.dedup_by(|later, kept| {
        let same = later.condition == kept.condition;
        if same {
            kept.literals.append(&mut later.literals);
        }
        same
    });
    for effect in &mut effects {
        effect.literals.sort_unstable();
        effect.literals.dedup();
        // An added fact sorts right after its deletion, and wins over it.
        effect.literals.reverse();
        effect.literals.dedup_by_key(|literal| literal.fact());
        effect.literals.reverse();
    }
    // Adding a required fact matters only where another effect may delete it.
    if let [effect] = effects.as_mut_slice() {
        effect.literals.retain(|&literal| !required(literal));
    }
    effects.retain(|effect| !effect.literals.is_empty());
    Outcome { effects }
}
