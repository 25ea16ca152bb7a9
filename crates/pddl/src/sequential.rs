//! Checks plans whose steps follow each other, on tasks without constraints or preferences.

use crate::diagnostic::count;
use crate::eval::{Engine, Limit, Outcome, Snapshot, Space};
use crate::model::*;
use crate::plan::{Plan, goal_missed, not_applicable, valid};
use crate::policy::{Choice, Controller, explore};
use crate::step::unknown_name;
use crate::{Feature, Verdict};

pub(crate) fn check(engine: &mut Engine, plan: &Plan) -> Result<Verdict, Limit> {
    let mut run = Run { plan };
    if run.has_outcomes(engine.task) {
        return explore(engine, &mut run);
    }
    let mut ambiguous = false;
    let verdict = run.execute(engine, &mut ambiguous)?;
    if ambiguous {
        engine.restart()?;
        return Ok(run.best_reading(engine)?.unwrap_or(verdict));
    }
    Ok(verdict)
}

struct Run<'a> {
    plan: &'a Plan<'a>,
}

impl Run<'_> {
    /// Whether a step has a `oneof`.
    fn has_outcomes(&self, task: &Task) -> bool {
        if !task.features.contains(Feature::NonDeterministic) {
            return false;
        }
        let actions = &task.domain.actions;
        let mut branches = vec![false; actions.len()];
        for id in actions.ids().rev() {
            let later = actions[id].namesake.is_some_and(|next| branches[next.index()]);
            branches[id.index()] = later || !actions[id].effect.is_deterministic();
        }
        self.plan.steps.iter().filter_map(|step| step.action).any(|id| branches[id.index()])
    }

    /// Takes the first applicable action of each name. Sets `ambiguous` if another one would have
    /// led to a different state.
    fn execute(&self, engine: &mut Engine, ambiguous: &mut bool) -> Result<Verdict, Limit> {
        let task = engine.task;
        for (index, step) in self.plan.steps.iter().enumerate() {
            let args = self.plan.args(step);
            let Some(id) = engine.applicable(step.action, args)? else {
                let details = match step.action {
                    Some(first) => engine.explain_step(first, args),
                    None => vec![unknown_name(task, step.words(self.plan.text))],
                };
                return Ok(not_applicable(self.plan, index, details));
            };
            let result = engine.successor(id, args, &mut Outcome::default())?;
            let mut other = task.domain.actions[id].namesake;
            if other.is_some() && !*ambiguous {
                let delta = engine.delta.clone();
                while let Some(id) = engine.applicable(other, args)? {
                    *ambiguous |= engine.successor(id, args, &mut Outcome::default())? != result;
                    *ambiguous |= engine.delta != delta;
                    other = task.domain.actions[id].namesake;
                }
                engine.delta = delta;
            }
            if let Err(fault) = result {
                return Ok(not_applicable(self.plan, index, vec![fault]));
            }
            engine.commit();
        }
        let length = self.plan.steps.len();
        if engine.is_goal()? {
            return Ok(valid(engine.cost((length as i64).into())?, length));
        }
        Ok(goal_missed(engine, &format!("after {}", count(length, "step"))))
    }

    /// Follows every way to read steps that name several actions, and takes the best valid one.
    fn best_reading(&self, engine: &mut Engine) -> Result<Option<Verdict>, Limit> {
        let task = engine.task;
        let mut space = Space::with_costs(task);
        let mut states = vec![Snapshot::default()];
        for step in self.plan.steps.iter() {
            let args = self.plan.args(step);
            for state in std::mem::take(&mut states) {
                space.go_to(engine, &state);
                let mut from = step.action;
                while let Some(id) = engine.applicable(from, args)? {
                    if engine.successor(id, args, &mut Outcome::default())?.is_ok() {
                        let next = space.after(engine)?;
                        engine.state.budget.store(32 + size_of_val(&*next))?;
                        states.push(next);
                    }
                    from = task.domain.actions[id].namesake;
                }
            }
            states.sort();
            states.dedup();
        }
        let (length, mut costs) = (self.plan.steps.len(), Vec::new());
        for state in states {
            space.go_to(engine, &state);
            if engine.is_goal()? {
                costs.push(engine.cost((length as i64).into())?);
            }
        }
        let defined = costs.iter().flatten();
        let best = if task.maximizes() { defined.max() } else { defined.min() };
        Ok((!costs.is_empty()).then(|| valid(best.cloned(), length)))
    }
}

/// A plan with a `oneof` is a policy that takes its steps in turn, whatever happens.
impl Controller for Run<'_> {
    const COUNTS_STEPS: bool = true;

    fn size(&self) -> usize {
        self.plan.steps.len()
    }

    fn choose(&mut self, _: &mut Engine, steps_taken: usize) -> Result<Option<usize>, Limit> {
        Ok((steps_taken < self.size()).then_some(steps_taken))
    }

    fn choice(&self, index: usize) -> Choice<'_> {
        let step = &self.plan.steps[index];
        Choice { action: step.action, args: self.plan.args(step), span: step.span }
    }

    fn label(&self, index: usize) -> String {
        self.plan.label(index)
    }

    fn why_unknown(&self, task: &Task, index: usize) -> String {
        unknown_name(task, self.plan.steps[index].words(self.plan.text))
    }
}
