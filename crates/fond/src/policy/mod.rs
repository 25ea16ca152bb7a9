//! From a fixpoint to a short list of rules.

mod ranking;
mod rules;
mod walk;

use planalyze_search::{Literal, Task};

use crate::Solution;
pub(crate) use ranking::Ranking;

/// In each state, the first rule that matches gives the action.
#[derive(Clone, Debug)]
pub struct Policy {
    pub rules: Vec<Rule>,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub condition: Vec<Literal>,
    pub operator: usize,
}

impl Policy {
    /// The policy in PRP's format, whose rules are on partial states and taken in order.
    pub fn text(&self, task: &Task) -> String {
        let literal = |literal: &Literal| {
            let name = task.fact_name(literal.fact());
            let (predicate, objects) = name.split_once(' ').unwrap_or((&name, ""));
            let atom = format!("{predicate}({})", objects.replace(' ', ", "));
            if literal.is_positive() { atom } else { format!("not({atom})") }
        };
        let mut text = String::from("Policy:\n");
        for rule in &self.rules {
            let condition: Vec<String> = rule.condition.iter().map(literal).collect();
            let action = task.operator_name(rule.operator);
            text += &format!("\nIf holds: {}\nExecute: {action}\n", condition.join("/"));
        }
        text
    }
}

/// A policy of the class for the initial state, unless the ranked states do not suffice yet.
pub(crate) fn extract(task: &Task, ranking: &Ranking, solution: Solution) -> Option<Policy> {
    let choices = walk::choices(task, ranking, solution)?;
    Some(Policy { rules: rules::generalize(task, &choices) })
}
