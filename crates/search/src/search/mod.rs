//! Forward search in the state space of a classical task.

mod astar;
mod breadth_first;
mod greedy;
mod registry;
mod successors;

use crate::heuristic::Heuristic;
use crate::task::Task;
use registry::{Registry, StateId, Step};
pub use successors::Successors;

/// Every algorithm is complete: it ends without a plan only if there is none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    /// Finds a plan with the fewest steps, whatever they cost.
    BreadthFirst,
    /// Greedy best-first search, guided by the estimated number of steps.
    Greedy(Heuristic),
    /// Finds a cheapest plan if the heuristic is admissible.
    AStar(Heuristic),
}

/// What a search found, and the work that it took.
#[derive(Clone, Debug)]
pub struct Search {
    /// Indices of operators, or `None` if the task is unsolvable.
    pub plan: Option<Vec<usize>>,
    /// States whose successors were generated.
    pub expansions: u64,
    /// Distinct states stored.
    pub states: usize,
}

/// Searches a task that was grounded as [`Kind::Classical`](crate::Kind::Classical).
///
/// # Panics
/// If an operator has several outcomes.
pub fn search(task: &Task, algorithm: Algorithm) -> Search {
    let deterministic = task.operators.iter().all(|op| op.outcomes.len() == 1);
    assert!(deterministic, "a plan needs a deterministic task");
    let initial = task.initial_state();
    let mut space = Space {
        task,
        successors: Successors::new(task),
        registry: Registry::new(&initial),
        scratch: initial,
        expansions: 0,
    };
    let goal = match algorithm {
        Algorithm::BreadthFirst => breadth_first::run(&mut space),
        Algorithm::Greedy(heuristic) => {
            greedy::run(&mut space, &mut *heuristic.estimator(task, |_| 1))
        }
        Algorithm::AStar(heuristic) => {
            astar::run(&mut space, &mut *heuristic.estimator(task, |op| op.cost))
        }
    };
    Search {
        plan: goal.map(|id| space.registry.path(id)),
        expansions: space.expansions,
        states: space.registry.len(),
    }
}

/// The explored part of the state space.
struct Space<'a> {
    task: &'a Task,
    successors: Successors<'a>,
    registry: Registry,
    scratch: Vec<u64>,
    expansions: u64,
}

impl Space<'_> {
    fn is_goal(&self, id: StateId) -> bool {
        self.task.goal.holds(self.registry.state(id))
    }

    /// Fills `operators` with those that apply in a state.
    fn expand(&mut self, id: StateId, operators: &mut Vec<u32>) {
        self.expansions += 1;
        self.successors.applicable(self.registry.state(id), operators);
    }

    /// The state that a step leads to, and whether it is new.
    fn take(&mut self, step: Step) -> (StateId, bool) {
        self.task.operators[step.operator as usize].outcomes[0]
            .apply(self.registry.state(step.parent), &mut self.scratch);
        self.registry.insert(&self.scratch, step)
    }
}
