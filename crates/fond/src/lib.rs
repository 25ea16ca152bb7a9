//! A symbolic planner for fully observable non-deterministic (FOND) tasks.
//!
//! It plans by model checking. Sets of states are binary decision diagrams, each class of solution
//! is a fixpoint of preimages, and the order in which states enter that fixpoint gives the policy.

mod agenda;
mod diagram;
mod encoding;
mod fixpoint;
mod invariant;
mod model;
mod policy;
mod reachable;

use planalyze_search::Task;

use diagram::Diagrams;
use encoding::Encoding;
pub use policy::{Policy, Rule};

/// Names this planner's behaviour, with the grounder's. Raise the first term with any change
/// here that can alter a policy, a verdict or the time taken: its runs are then executed again.
pub const REVISION: u32 = 1000 + planalyze_search::REVISION;

/// What a policy must guarantee.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Solution {
    /// `EF goal`: some execution reaches the goal.
    Weak,
    /// `AG EF goal`: whatever has happened, the goal can still be reached.
    StrongCyclic,
    /// `AF goal`: every execution reaches the goal.
    Strong,
}

/// Which states the fixpoints range over. The verdict is the same either way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Every state that the invariants allow, until a forward search on the side has found the reachable ones.
    Reachable,
    All,
}

/// What the planner found, and the work that it took.
#[derive(Clone, Debug)]
pub struct Answer {
    /// `None` proves that no policy of the class exists.
    pub policy: Option<Policy>,
    /// The bits that encode a state.
    pub bits: u32,
    /// The preimages of a set under one action that were computed.
    pub preimages: u64,
}

#[derive(Debug, thiserror::Error)]
#[error("out of memory: the diagrams need more than {} nodes", diagram::MAX_NODES)]
pub struct OutOfNodes;

pub fn solve(task: &Task, solution: Solution, scope: Scope) -> Result<Answer, OutOfNodes> {
    let encoding = Encoding::new(task);
    // Setting up a large cache would take longer than solving a small task.
    let cache = (64 * encoding.operators.len() * encoding.bits as usize).clamp(1 << 10, 1 << 20);
    Diagrams::with(encoding.bits, cache, |diagrams| {
        fixpoint::plan(task, &encoding, diagrams, solution, scope)
    })
    .map_err(|_| OutOfNodes)
}
