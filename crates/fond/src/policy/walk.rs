//! Chooses an action in each state that the policy itself can reach.
//!
//! An action qualifies if it lowers the rank: by some outcome, or by all for a strong policy. To
//! keep the policy small, the walk takes the worst outcome first, and prefers an action that only
//! leads back to states which it has already brought to the goal.

use planalyze_search::{State, Successors, Task};
use rustc_hash::FxHashMap;

use super::Ranking;
use crate::Solution;

/// A state that is no goal, and its operator. A weak policy has none where it gives up.
pub type Choice = (Box<State>, Option<usize>);

#[derive(Clone, Copy, PartialEq)]
enum Status {
    /// Has its action.
    Chosen,
    /// Is known to lead to the goal under the actions chosen.
    Solved,
}

enum Visit {
    Enter(Box<State>),
    /// The outcomes of the state's action have been walked.
    Leave(Box<State>, Vec<Box<State>>),
}

struct Walk<'a> {
    task: &'a Task,
    ranking: &'a Ranking<'a>,
    solution: Solution,
    successors: Successors<'a>,
    statuses: FxHashMap<Box<State>, Status>,
}

/// `None` if the walk meets a state where no action qualifies.
pub fn choices(task: &Task, ranking: &Ranking, solution: Solution) -> Option<Vec<Choice>> {
    let mut walk = Walk {
        task,
        ranking,
        solution,
        successors: Successors::new(task),
        statuses: FxHashMap::default(),
    };
    let mut choices = Vec::new();
    let mut abandoned = Vec::new();
    let mut stack = vec![Visit::Enter(task.initial_state().into())];
    while let Some(visit) = stack.pop() {
        match visit {
            Visit::Enter(state) if walk.status(&state).is_some() => {}
            Visit::Enter(state) => {
                walk.statuses.insert(state.clone(), Status::Chosen);
                let (operator, mut outcomes) = walk.choose(&state)?;
                if solution == Solution::Weak {
                    abandoned.extend(outcomes.drain(1..));
                }
                choices.push((state.clone(), Some(operator)));
                stack.push(Visit::Leave(state, outcomes.clone()));
                stack.extend(outcomes.into_iter().map(Visit::Enter));
            }
            Visit::Leave(state, outcomes) => {
                if outcomes.iter().any(|next| walk.is_solved(next)) {
                    walk.statuses.insert(state, Status::Solved);
                }
            }
        }
    }
    abandoned.retain(|state| walk.status(state).is_none());
    choices.extend(abandoned.into_iter().map(|state| (state, None)));
    Some(choices)
}

impl Walk<'_> {
    fn status(&self, state: &State) -> Option<Status> {
        if self.task.goal.holds(state) {
            return Some(Status::Solved);
        }
        self.statuses.get(state).copied()
    }

    fn is_solved(&self, state: &State) -> bool {
        self.status(state) == Some(Status::Solved)
    }

    /// The best operator in a state, and its outcomes from best to worst.
    fn choose(&self, state: &State) -> Option<(usize, Vec<Box<State>>)> {
        let rank = self.ranking.rank(state)?;
        let mut operators = Vec::new();
        self.successors.applicable(state, &mut operators);
        let mut candidates = Vec::new();
        for operator in operators.into_iter().map(|operator| operator as usize) {
            let outcomes: Vec<Box<State>> = (self.task.operators[operator].outcomes.iter())
                .map(|outcome| {
                    let mut next = Box::from(state);
                    outcome.apply(state, &mut next);
                    next
                })
                .collect();
            if self.rejoins(&outcomes) {
                return Some((operator, outcomes));
            }
            candidates.push((operator, outcomes));
        }
        let scored = candidates.into_iter().filter_map(|(operator, outcomes)| {
            let mut ranked: Vec<_> = (outcomes.into_iter())
                .map(|next| (self.ranking.rank(&next).unwrap_or(usize::MAX), next))
                .collect();
            ranked.sort_unstable();
            let (best, worst) = (ranked.first()?.0, ranked.last()?.0);
            let progress = match self.solution {
                Solution::Strong => worst,
                Solution::StrongCyclic if worst == usize::MAX => return None,
                Solution::StrongCyclic | Solution::Weak => best,
            };
            (progress < rank).then_some(((progress, worst), operator, ranked))
        });
        let (_, operator, ranked) = scored.min()?;
        Some((operator, ranked.into_iter().map(|(_, next)| next).collect()))
    }

    /// Whether these outcomes settle a state without leading anywhere new.
    fn rejoins(&self, outcomes: &[Box<State>]) -> bool {
        match self.solution {
            Solution::Strong | Solution::Weak => outcomes.iter().all(|next| self.is_solved(next)),
            Solution::StrongCyclic => {
                outcomes.iter().all(|next| self.status(next).is_some())
                    && outcomes.iter().any(|next| self.is_solved(next))
            }
        }
    }
}
