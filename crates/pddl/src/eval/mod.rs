//! Evaluates the lifted model on a state. Nothing is grounded but the atoms that become true.
//!
//! An action is compiled when a step first uses it: [`normalise`] rewrites its conditions, [`join`]
//! plans their quantifiers, and [`run`] and [`changes`] execute the result on the [`state`].

mod budget;
mod changes;
mod derived;
mod effect;
mod explain;
mod formula;
mod join;
mod leniency;
mod normalise;
mod piecemeal;
mod print;
mod run;
mod space;
mod state;

pub(crate) use budget::Limit;
pub(crate) use changes::{Access, Delta, Mark, Outcome};
pub(crate) use leniency::{Level, Role};
pub(crate) use piecemeal::Scope;
pub(crate) use space::{Snapshot, Space};
pub(crate) use state::{Ground, State, Symbol};

use crate::model::*;
use changes::Effects;
use derived::Derived;
use effect::Program;
use join::{Compiler, Inputs, Test};
use run::{Frame, Runner};

pub(crate) struct Engine<'t> {
    pub task: &'t Task,
    pub state: State<'t>,
    /// The changes that [`Engine::successor`] last found.
    pub delta: Delta,
    derived: Derived,
    actions: Vec<Option<Box<CompiledAction>>>,
    goal: Option<Query>,
    pieces: piecemeal::Pieces,
    frame: Frame,
    effects: Effects,
    /// The work spent at which joins are next planned afresh.
    replan_at: u64,
}

/// A compiled condition.
pub(crate) struct Query {
    test: Test,
    inputs: Inputs,
}

struct CompiledAction {
    precondition: Query,
    effect: Program,
    effect_inputs: Inputs,
}

impl<'t> Engine<'t> {
    pub fn new(task: &'t Task, budget: u64, level: Level) -> Self {
        Self {
            task,
            state: State::new(task, budget, level),
            delta: Delta::default(),
            derived: Derived::new(&task.domain),
            actions: task.domain.actions.ids().map(|_| None).collect(),
            goal: None,
            pieces: Default::default(),
            frame: Frame::default(),
            effects: Effects::default(),
            replan_at: 1 << 22,
        }
    }

    /// The work of making an engine and a verdict. It counts from the second run on a text.
    pub fn start_up_cost(&self) -> u64 {
        let init = &self.task.init;
        let rows = init.atoms.iter().chain(init.fluents.iter().map(|(rows, _)| rows));
        (10_000 + self.actions.len() + rows.map(|rows| 16 + rows.len()).sum::<usize>()) as u64
    }

    /// Goes back to the initial state, with what is left of the budget.
    pub fn restart(&mut self) -> Result<(), Limit> {
        self.state.budget.spend(self.start_up_cost() as usize)?;
        let leniency = self.state.leniency.clone();
        *self = Self::new(self.task, self.state.budget.left(), leniency.level);
        self.state.leniency = leniency;
        Ok(())
    }

    /// Runs `build`, and returns its result with the derived predicates that this reads.
    fn compile<T>(
        &mut self,
        build: impl FnOnce(&mut Compiler) -> Result<T, Limit>,
    ) -> Result<(T, Inputs), Limit> {
        let before = self.state.budget.spent();
        let mut compiler = Compiler::new(&mut self.state, &self.derived.unfoldings);
        let built = build(&mut compiler)?;
        let (slots, inputs) = compiler.finish();
        self.frame.reserve(slots);
        // Planning must not itself bring on the next planning.
        self.replan_at = self.replan_at.saturating_add(4 * (self.state.budget.spent() - before));
        Ok((built, inputs))
    }

    /// Compiles a condition whose free variables are `parameters`, the first slots of the frame.
    pub fn query(
        &mut self,
        condition: &Condition,
        parameters: &[Variable],
    ) -> Result<Query, Limit> {
        self.query_as(condition, parameters, Role::Required)
    }

    fn query_as(
        &mut self,
        condition: &Condition,
        parameters: &[Variable],
        role: Role,
    ) -> Result<Query, Limit> {
        let (test, inputs) = self.compile(|compiler| {
            compiler.role = role;
            compiler.declare(parameters);
            let formula = compiler.formula(condition, true)?;
            compiler.test(formula)
        })?;
        Ok(Query { test, inputs })
    }

    pub fn holds(&mut self, query: &Query) -> Result<bool, Limit> {
        self.derived.refresh(&mut self.state, &query.inputs)?;
        self.runner().test(&query.test)
    }

    fn runner(&mut self) -> Runner<'_, 't> {
        Runner { state: &self.state, frame: &mut self.frame }
    }

    pub fn is_goal(&mut self) -> Result<bool, Limit> {
        let goal = match self.goal.take() {
            Some(goal) => goal,
            None => self.query(&self.task.goal, &[])?,
        };
        let holds = self.holds(&goal);
        self.goal = Some(goal);
        holds
    }

    /// The metric's value, or else `total_time`. None if it is undefined.
    pub fn cost(&mut self, total_time: Number) -> Result<Option<Number>, Limit> {
        self.frame.time = Some(total_time);
        let metric = self.task.metric.as_ref();
        self.runner().value(metric.map_or(&Expr::TotalTime, |metric| &metric.expression))
    }

    /// Lends out an action's compiled form, with its parameters in the frame.
    #[inline]
    fn with_action<T>(
        &mut self,
        id: ActionId,
        args: &[ObjectId],
        work: impl FnOnce(&mut Self, &CompiledAction) -> Result<T, Limit>,
    ) -> Result<T, Limit> {
        let compiled = match self.actions[id.index()].take() {
            Some(compiled) => compiled,
            None => self.compile_action(&self.task.domain.actions[id])?,
        };
        self.frame.values[..args.len()].copy_from_slice(args);
        let result = work(self, &compiled);
        self.actions[id.index()] = Some(compiled);
        result
    }

    fn compile_action(&mut self, action: &Action) -> Result<Box<CompiledAction>, Limit> {
        let precondition = self.query(&action.precondition, &action.parameters)?;
        let (effect, effect_inputs) = self.program(&action.effect, &action.parameters, false)?;
        Ok(CompiledAction { precondition, effect, effect_inputs }.into())
    }

    fn program(
        &mut self,
        effect: &Effect,
        parameters: &[Variable],
        deletes_all: bool,
    ) -> Result<(Program, Inputs), Limit> {
        self.compile(|compiler| {
            compiler.deletes_all = deletes_all;
            compiler.declare(parameters);
            compiler.effect(effect)
        })
    }

    /// Whether the arguments are of the action's number and types, and its precondition holds.
    fn is_applicable(&mut self, id: ActionId, args: &[ObjectId]) -> Result<bool, Limit> {
        self.state.budget.spend(1 + args.len())?;
        let parameters = &self.task.domain.actions[id].parameters;
        let fits = parameters.len() == args.len()
            && parameters.iter().zip(args).all(|(p, &arg)| self.task.is_a(arg, p.ty));
        Ok(fits
            && self.with_action(id, args, |engine, action| engine.holds(&action.precondition))?)
    }

    /// The first that is applicable, of `from` and the later actions of its name.
    pub fn applicable(
        &mut self,
        mut from: Option<ActionId>,
        args: &[ObjectId],
    ) -> Result<Option<ActionId>, Limit> {
        while let Some(id) = from
            && !self.is_applicable(id, args)?
        {
            from = self.task.domain.actions[id].namesake;
        }
        Ok(from)
    }

    /// Puts the changes of one outcome of an applicable action in `delta`. The inner error says why
    /// its effects have no meaning.
    pub fn successor(
        &mut self,
        id: ActionId,
        args: &[ObjectId],
        outcome: &mut Outcome,
    ) -> Result<Result<(), String>, Limit> {
        self.with_action(id, args, |engine, action| {
            engine.derived.refresh(&mut engine.state, &action.effect_inputs)?;
            let mut runner = Runner { state: &engine.state, frame: &mut engine.frame };
            engine.effects.gather(&action.effect, &mut runner, outcome)?;
            engine.effects.settle(&mut engine.state, &mut engine.delta)
        })
    }

    /// Applies `delta`.
    pub fn commit(&mut self) {
        self.tick();
        self.delta.flips.drain(..).for_each(|(predicate, row)| self.state.flip(predicate, row));
        for (function, row, value) in self.delta.values.drain(..) {
            self.state.assign(function, row, Some(value));
        }
    }

    /// Starts a change of state. Joins are ordered by the sizes of relations, and those drift, so
    /// they are planned afresh whenever the work done has doubled.
    fn tick(&mut self) {
        self.state.clock += 1;
        if self.state.budget.spent() > self.replan_at {
            self.replan_at = self.state.budget.spent().saturating_mul(2);
            self.actions.fill_with(|| None);
            self.goal = None;
            self.pieces = Default::default();
            self.derived.forget_programs();
        }
    }
}
