//! The three fixpoints.
//!
//! A set grows by one action's preimage at a time, and the next action starts from the grown set.
//! The fixpoint is the same as with breadth-first layers, but the sets on the way need not encode
//! distances, which is what makes diagrams large.

use oxidd::BooleanFunction;
use oxidd::util::AllocResult;
use planalyze_search::Task;

use crate::agenda::Agenda;
use crate::diagram::{Diagrams, Set};
use crate::encoding::Encoding;
use crate::model::{Action, Model};
use crate::policy::{self, Policy, Ranking};
use crate::reachable::Reachable;
use crate::{Answer, Scope, Solution};

pub fn plan(
    task: &Task,
    encoding: &Encoding,
    diagrams: &Diagrams,
    solution: Solution,
    scope: Scope,
) -> AllocResult<Answer> {
    let model = Model::new(task, encoding, diagrams)?;
    let mut checker = Checker {
        task,
        encoding,
        diagrams,
        model: &model,
        solution,
        agenda: Agenda::new(task, encoding),
        forward: (scope == Scope::Reachable).then(|| Reachable::new(&model)),
        allowed: model.invariant.clone(),
        safe: diagrams.all.clone(),
        preimages: 0,
    };
    Ok(Answer { policy: checker.check()?, bits: encoding.bits, preimages: checker.preimages })
}

struct Checker<'a> {
    task: &'a Task,
    encoding: &'a Encoding,
    diagrams: &'a Diagrams,
    model: &'a Model,
    solution: Solution,
    agenda: Agenda,
    forward: Option<Reachable>,
    /// The states that may be added: safe ones, and once those are known, reachable ones.
    allowed: Set,
    /// The states that a strong-cyclic policy may lead to, as far as is known.
    safe: Set,
    preimages: u64,
}

enum Growth {
    Solved(Policy),
    /// The least fixpoint, which gave no policy.
    Stable(Set),
    /// Given up, because the reachable states have become known.
    Narrowed(Set),
}

impl Checker<'_> {
    fn check(&mut self) -> AllocResult<Option<Policy>> {
        loop {
            match self.grow()? {
                Growth::Solved(policy) => return Ok(Some(policy)),
                Growth::Stable(states) if !self.holds_initial(&states)? => return Ok(None),
                // Strong-cyclic only: remove the states that cannot reach the goal, and repeat.
                Growth::Stable(states) => {
                    assert!(states != self.safe, "a stable set of states yields a policy");
                    self.allowed = states.clone();
                    self.safe = states;
                }
                Growth::Narrowed(reachable) => self.allowed = self.allowed.and(&reachable)?,
            }
        }
    }

    /// Grows the goal backwards within the allowed states, until it is stable or yields a policy.
    fn grow(&mut self) -> AllocResult<Growth> {
        let mut states = self.model.goal.and(&self.allowed)?;
        let mut ranking = Ranking::new(self.encoding, self.diagrams, states.clone());
        let mut has_initial = self.holds_initial(&states)?;
        loop {
            let before = states.clone();
            self.agenda.start_sweep();
            while let Some(action) = self.agenda.pop() {
                self.diagrams.tidy();
                if let Some(forward) = &mut self.forward
                    && let Some(reachable) = forward.advance(self.model, self.diagrams)?
                {
                    return Ok(Growth::Narrowed(reachable));
                }
                let Some(grown) = self.extend(&states, &self.model.actions[action])? else {
                    continue;
                };
                states = grown;
                ranking.push(states.clone());
                self.agenda.follow_up(action);
                if !has_initial && self.holds_initial(&states)? {
                    has_initial = true;
                    break;
                }
            }
            if has_initial && let Some(found) = policy::extract(self.task, &ranking, self.solution)
            {
                return Ok(Growth::Solved(found));
            }
            if states == before {
                return Ok(Growth::Stable(states));
            }
        }
    }

    /// `states` and the allowed states where an action makes progress into them, if any are new.
    fn extend(&mut self, states: &Set, action: &Action) -> AllocResult<Option<Set>> {
        self.preimages += 1;
        let preimage = match self.solution {
            Solution::Strong => action.strong_preimage(states)?,
            Solution::Weak | Solution::StrongCyclic => action.weak_preimage(states)?,
        };
        let mut gained = states.imp_strict(&preimage)?.and(&self.allowed)?;
        if gained.satisfiable() && !self.safe.valid() {
            // Remove the state-action pairs that can leave the safe states.
            self.preimages += 1;
            gained = gained.and(&action.strong_preimage(&self.safe)?)?;
        }
        gained.satisfiable().then(|| states.or(&gained)).transpose()
    }

    fn holds_initial(&self, states: &Set) -> AllocResult<bool> {
        Ok(self.model.initial.and(states)?.satisfiable())
    }
}
