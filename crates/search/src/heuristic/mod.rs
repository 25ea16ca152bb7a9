//! Estimates of the cost to the goal, from the delete relaxation.

mod exploration;
mod ff;
mod lmcut;
mod relaxation;

use crate::task::{Operator, State, Task};
pub(crate) use exploration::Exploration;
pub(crate) use relaxation::Relaxation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heuristic {
    /// Always zero. Admissible.
    Blind,
    /// The cost of the dearest subgoal. Admissible.
    Max,
    /// The landmark-cut heuristic. Admissible.
    LmCut,
    /// The cost of a relaxed plan. Not admissible.
    Ff,
}

impl Heuristic {
    pub(crate) fn estimator(self, task: &Task, cost: fn(&Operator) -> u64) -> Box<dyn Estimator> {
        let exploration = || Exploration::new(Relaxation::new(task, cost));
        match self {
            Self::Blind => Box::new(Blind),
            Self::Max => Box::new(exploration()),
            Self::LmCut => Box::new(lmcut::LmCut::new(exploration())),
            Self::Ff => Box::new(ff::Ff::new(exploration())),
        }
    }
}

pub(crate) trait Estimator {
    /// `None` proves that the goal cannot be reached from this state.
    fn estimate(&mut self, state: &State) -> Option<u64>;

    /// Whether an operator looks useful in the state that was estimated last.
    fn prefers(&self, _operator: u32) -> bool {
        false
    }
}

struct Blind;

impl Estimator for Blind {
    fn estimate(&mut self, _: &State) -> Option<u64> {
        Some(0)
    }
}

/// h-max.
impl Estimator for Exploration {
    fn estimate(&mut self, state: &State) -> Option<u64> {
        self.run(state, u64::max, true)
    }
}
