//! Relaxed reachability on the lifted task: each newly reached fact is joined with the
//! preconditions that mention its predicate.
//!
//! Only the atoms that a precondition needs outright take part. That finds a few actions too
//! many, which simplification removes.

use std::ops::ControlFlow::{self, Continue};

use planalyze_pddl::Task;
use planalyze_pddl::model::{ActionId, Number, ObjectId, PredicateId, Tuples};

use super::Unsupported;
use super::facts::Facts;
use super::instantiate::Instantiator;
use super::join::{Database, Guard, UNBOUND, guards};
use crate::task::{Condition, Fact, Instance, Operator};

pub struct Reachable {
    pub facts: Vec<Instance>,
    pub initial: Vec<Fact>,
    pub goal: Condition,
    /// Each costs 1 so far.
    pub operators: Vec<Operator>,
    /// By operator: what it adds to `total-cost`.
    pub costs: Vec<Number>,
}

/// The operators found so far.
struct Found {
    /// By action: the arguments tried.
    tried: Vec<Tuples>,
    operators: Vec<Operator>,
    costs: Vec<Number>,
}

pub fn explore(task: &Task, counts_cost: bool) -> ControlFlow<Unsupported, Reachable> {
    let domain = &*task.domain;
    let mut database = Database::new(task);
    let mut facts = Facts::new(domain);
    for (id, _) in domain.predicates.iter().filter(|(_, predicate)| !predicate.is_static()) {
        for objects in task.init.atoms(id).iter() {
            let fact = facts.intern(id, objects.iter().copied());
            facts.reach(fact);
        }
    }
    let initial = facts.fresh.iter().copied().collect();

    let actions = || domain.actions.iter().map(|(_, action)| action);
    let mut needs: Vec<_> = actions().map(|a| guards(task, &a.precondition, true, true)).collect();
    let mut triggers = vec![Vec::new(); domain.predicates.len()];
    for (id, needs) in domain.actions.ids().zip(&needs) {
        for guard in needs {
            if let Guard::Present(atom) = *guard {
                triggers[atom.predicate.index()].push((id, atom));
            }
        }
    }
    let variables = actions().map(|action| action.variables).fold(task.goal_variables, usize::max);
    let mut binding = vec![UNBOUND; variables];
    let mut found = Found {
        tried: actions().map(|action| Tuples::new(action.parameters.len())).collect(),
        operators: Vec::new(),
        costs: Vec::new(),
    };

    // With only static atoms in the database, this finds the actions that need no others.
    let mut maker = Instantiator { task, database: &database, facts: &mut facts, counts_cost };
    let goal = maker.condition(&task.goal, true, &mut binding).unwrap_or_else(Condition::never);
    for (id, action) in domain.actions.iter() {
        database.join(
            &action.parameters,
            &mut needs[id.index()],
            &mut binding,
            &mut |binding| found.add(&mut maker, id, binding),
        )?;
    }
    while let Some(fact) = facts.fresh.pop_front() {
        let Instance { head, objects } = facts.instances[fact as usize].clone();
        database.insert(PredicateId(head), &objects);
        let mut maker = Instantiator { task, database: &database, facts: &mut facts, counts_cost };
        for &(id, atom) in &triggers[head as usize] {
            let parameters = &domain.actions[id].parameters;
            database.unify(parameters, &atom.args, &objects, &mut binding, &mut |binding| {
                database.join(parameters, &mut needs[id.index()], binding, &mut |binding| {
                    found.add(&mut maker, id, binding)
                })
            })?;
        }
    }
    let Found { operators, costs, .. } = found;
    Continue(Reachable { facts: facts.instances, initial, goal, operators, costs })
}

impl Found {
    fn add(
        &mut self,
        maker: &mut Instantiator,
        id: ActionId,
        binding: &mut [ObjectId],
    ) -> ControlFlow<Unsupported> {
        let action = &maker.task.domain.actions[id];
        let arity = action.parameters.len();
        if self.tried[id.index()].insert(&binding[..arity]).1
            && let Some(precondition) = maker.condition(&action.precondition, true, binding)
            && let consequences = maker.consequences(&action.effect, binding)?
            && let Some(cost) = consequences.cost
        {
            let outcomes = consequences.outcomes;
            let literals = outcomes.iter().flat_map(|o| &o.effects).flat_map(|e| &e.literals);
            literals.filter(|l| l.is_positive()).for_each(|l| maker.facts.reach(l.fact()));
            let name = Instance { head: id.0, objects: binding[..arity].into() };
            self.operators.push(Operator { name, precondition, outcomes, cost: 1 });
            self.costs.push(cost);
        }
        Continue(())
    }
}
