//! From a lifted task to a propositional one.

mod cost;
mod explore;
mod facts;
mod instantiate;
mod join;
mod simplify;

use std::ops::ControlFlow;

use planalyze_pddl::Feature;
use planalyze_pddl::model::ActionId;
use rustc_hash::FxHashMap;

use crate::task::{Names, Operator, Task};

/// The most outcomes that one ground action may have.
const MAX_OUTCOMES: usize = 4096;

/// What the task is grounded for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A plan: `oneof` is refused, and actions have costs.
    Classical,
    /// A policy: `oneof` is allowed, and the metric is ignored.
    NonDeterministic,
}

/// Why a task cannot be grounded.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsupported {
    #[error("the task uses {0}, which this planner does not support")]
    Feature(Feature),
    #[error("the task has `oneof` effects, so it needs a policy: use `planalyze solve fond`")]
    NonDeterministic,
    #[error("this planner can only minimize `(total-cost)` or the number of steps")]
    Metric,
    #[error(
        "an action's cost depends on the state or the outcome, which this planner does not support"
    )]
    ConditionalCost,
    #[error(
        "an action costs {0}; this planner takes costs that are not negative and have at most \
         12 digits, {decimals} of them after the point",
        decimals = cost::DECIMALS
    )]
    Cost(String),
    #[error("an action has more than {MAX_OUTCOMES} outcomes")]
    Outcomes,
    #[error("the step `({0})` could mean two different actions: rename one of them")]
    Ambiguous(String),
}

/// Instantiates the actions that are reachable under the delete relaxation and relevant to the goal.
pub fn ground(lifted: &planalyze_pddl::Task, kind: Kind) -> Result<Task, Unsupported> {
    for feature in lifted.features.iter() {
        use Feature::*;
        match feature {
            Strips | Typing | Equality | ActionCosts | ConditionalEffects => {}
            NegativePreconditions | DisjunctivePreconditions => {}
            ExistentialPreconditions | UniversalPreconditions => {}
            NonDeterministic if kind == Kind::NonDeterministic => {}
            NonDeterministic => return Err(Unsupported::NonDeterministic),
            _ => return Err(Unsupported::Feature(feature)),
        }
    }
    let initial_cost = match kind {
        Kind::Classical => cost::initial_cost(lifted)?,
        Kind::NonDeterministic => None,
    };
    let reachable = match explore::explore(lifted, initial_cost.is_some()) {
        ControlFlow::Continue(reachable) => reachable,
        ControlFlow::Break(unsupported) => return Err(unsupported),
    };
    let mut task = Task {
        names: Names {
            predicates: lifted.domain.predicates.names().map(String::from).collect(),
            actions: lifted.domain.actions.names().map(String::from).collect(),
            objects: lifted.objects.names().map(String::from).collect(),
        },
        facts: reachable.facts,
        operators: reachable.operators,
        initial: reachable.initial,
        goal: reachable.goal,
        cost_scale: 1.0,
        initial_cost: 0.0,
    };
    if let Some(initial_cost) = initial_cost {
        let (scale, costs) = cost::whole(&reachable.costs)?;
        task.operators.iter_mut().zip(costs).for_each(|(operator, cost)| operator.cost = cost);
        task.cost_scale = scale as f64;
        task.initial_cost = initial_cost.to_f64();
    }
    refuse_ambiguity(lifted, &task)?;
    simplify::simplify(&mut task);
    Ok(task)
}

/// Actions may share a name as long as no step can mean two of them in the same state.
fn refuse_ambiguity(lifted: &planalyze_pddl::Task, task: &Task) -> Result<(), Unsupported> {
    let actions = &lifted.domain.actions;
    if actions.iter().all(|(_, action)| action.namesake.is_none()) {
        return Ok(());
    }
    let mut meanings: FxHashMap<_, Vec<&Operator>> = FxHashMap::default();
    for (index, operator) in task.operators.iter().enumerate() {
        let name = actions.name(ActionId(operator.name.head));
        let others = meanings.entry((name, &operator.name.objects)).or_default();
        let needs = &operator.precondition.literals;
        let differs = |other: &&Operator| {
            (other.outcomes != operator.outcomes || other.cost != operator.cost)
                && !other.precondition.literals.iter().any(|l| needs.contains(&l.negated()))
        };
        if others.iter().any(differs) {
            return Err(Unsupported::Ambiguous(task.operator_name(index)));
        }
        others.push(operator);
    }
    Ok(())
}
