//! Turns a table of states and actions into an ordered list of rules on partial states.
//!
//! A rule only has to be right in the states that the policy can reach and that no earlier rule
//! matches. It starts from its action's precondition and gains literals until it is.

use fixedbitset::FixedBitSet;
use planalyze_search::{Literal, Task};

use super::Rule;
use super::walk::Choice;

pub fn generalize(task: &Task, choices: &[Choice]) -> Vec<Rule> {
    let select = |test: &dyn Fn(&Choice) -> bool| {
        let mut rows = FixedBitSet::with_capacity(choices.len());
        rows.extend((0..choices.len()).filter(|&row| test(&choices[row])));
        rows
    };
    let columns: Vec<FixedBitSet> = (0..task.facts.len() as u32)
        .map(|fact| select(&|(state, _)| Literal::new(fact, true).holds(state)))
        .collect();
    let narrow = |rows: &mut FixedBitSet, literal: Literal| {
        let column = &columns[literal.fact() as usize];
        if literal.is_positive() {
            rows.intersect_with(column);
        } else {
            rows.difference_with(column);
        }
    };
    let count = |rows: &FixedBitSet, literal: Literal| {
        let column = &columns[literal.fact() as usize];
        if literal.is_positive() {
            rows.intersection_count(column)
        } else {
            rows.difference_count(column)
        }
    };

    let mut rules = Vec::new();
    let mut unmatched = select(&|_| true);
    for (row, (state, operator)) in choices.iter().enumerate() {
        let Some(operator) = operator.filter(|_| unmatched.contains(row)) else {
            continue;
        };
        let mut condition = task.operators[operator].precondition.literals.clone();
        let mut wrong = unmatched.clone();
        condition.iter().for_each(|&l| narrow(&mut wrong, l));
        let mut right = FixedBitSet::with_capacity(choices.len());
        right.extend(wrong.ones().filter(|&row| choices[row].1 == Some(operator)));
        wrong.difference_with(&right);
        while !wrong.is_clear() {
            let mistakes = wrong.count_ones(..);
            let worth = |&literal: &Literal| {
                let mended = mistakes - count(&wrong, literal);
                (mended * count(&right, literal), literal.is_positive())
            };
            let literal = (0..task.facts.len() as u32)
                .map(|fact| Literal::new(fact, Literal::new(fact, true).holds(state)))
                .max_by_key(worth)
                .expect("two different states differ in some fact");
            narrow(&mut wrong, literal);
            narrow(&mut right, literal);
            condition.push(literal);
        }
        unmatched.difference_with(&right);
        condition.sort_unstable();
        rules.push(Rule { condition, operator });
    }
    rules
}
