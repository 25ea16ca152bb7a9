//! Checks plans on tasks with time, constraints, preferences or `:vars`.
//!
//! The [`schedule`] orders what happens. Each [`instant`] leads to one new state, unless its
//! happenings cannot occur or show [`interference`]. The [`running`] steps and the [`trajectory`]
//! then look at that state, but only where it differs from the last in something that they read.

mod blame;
mod instant;
mod interference;
mod monitor;
mod readings;
mod reads;
mod running;
mod schedule;
mod tolerance;
mod trajectory;
mod watchers;

use crate::diagnostic::count;
use crate::eval::{Engine, Limit, Role};
use crate::model::*;
use crate::plan::{Plan, goal_missed, valid};
use crate::{Allowance, Feature, Verdict};
use readings::Readings;
use reads::Reads;
use running::Running;
use schedule::Schedule;
use tolerance::Tolerance;
use trajectory::Trajectory;

/// Whether a task's plans are for this module to check.
pub(crate) fn is_needed(task: &Task) -> bool {
    let has_locals = || task.domain.actions.iter().any(|(_, action)| action.locals > 0);
    !task.features.contains(Feature::NonDeterministic)
        && (task.trajectory_feature().is_some() || has_locals())
}

/// Where steps have several meanings, it tries each reading and takes the best valid one.
pub(crate) fn check(
    engine: &mut Engine,
    plan: &Plan,
    tolerance: Option<f64>,
) -> Result<Verdict, Limit> {
    let task = engine.task;
    let schedule = match Schedule::new(task, plan) {
        Ok(schedule) => schedule,
        Err(verdict) => return Ok(verdict),
    };
    let rank = |verdict: &Verdict| match verdict {
        Verdict::Valid { cost, .. } => (0, if task.maximizes() { -cost } else { *cost }),
        Verdict::Unverified { .. } => (1, 0.0),
        _ => (2, 0.0),
    };
    let is_cost_fixed = task.metric.is_none() && !task.is_temporal();
    let (tolerance, mut readings) = (Tolerance::new(tolerance), Readings::default());
    let mut best: Option<Verdict> = None;
    loop {
        match Run::execute(engine, plan, &schedule, &tolerance, &mut readings).map(Box::new) {
            Ok(verdict) | Err(Stop::Verdict(verdict)) => {
                best = best.filter(|best| rank(best) <= rank(&verdict)).or(Some(*verdict));
            }
            Err(Stop::Repeated) => {}
            Err(Stop::Limit(limit)) => return Err(limit),
        }
        let is_settled = is_cost_fixed && matches!(best, Some(Verdict::Valid { .. }));
        if is_settled || !readings.advance() {
            return Ok(best.expect("the first reading repeats no other"));
        }
        engine.restart()?;
    }
}

/// Why a run did not get to its end.
enum Stop {
    Verdict(Box<Verdict>),
    /// An earlier reading has been this way.
    Repeated,
    Limit(Limit),
}

impl From<Limit> for Stop {
    fn from(limit: Limit) -> Self {
        Self::Limit(limit)
    }
}

impl From<Verdict> for Stop {
    fn from(verdict: Verdict) -> Self {
        Self::Verdict(verdict.into())
    }
}

/// One reading of a plan, being carried out.
struct Run<'a, 't> {
    plan: &'a Plan<'a>,
    schedule: &'a Schedule,
    tolerance: &'a Tolerance,
    readings: &'a mut Readings,
    reads: Reads,
    running: Running<'t>,
    trajectory: Trajectory<'t>,
    /// For each name of a preference.
    violations: Vec<i64>,
    makespan: Number,
    is_rounded: bool,
}

impl<'a, 't> Run<'a, 't> {
    fn execute(
        engine: &mut Engine<'t>,
        plan: &'a Plan<'a>,
        schedule: &'a Schedule,
        tolerance: &'a Tolerance,
        readings: &'a mut Readings,
    ) -> Result<Verdict, Stop> {
        let (task, reads) = (engine.task, Reads::new(engine.task));
        let mut run = Self {
            plan,
            schedule,
            tolerance,
            readings,
            trajectory: Trajectory::new(engine, &reads)?,
            reads,
            running: Running::default(),
            violations: vec![0; task.preference_names.len()],
            makespan: Number::ZERO,
            is_rounded: false,
        };
        let mut rest = &schedule.happenings[..];
        while let Some((time, _)) = rest.first() {
            let end =
                if task.is_temporal() { tolerance.end_of_instant(time) } else { time.clone() };
            let (now, later) =
                rest.split_at(rest.iter().take_while(|(time, _)| *time <= end).count());
            run.instant(engine, now).map_err(|stop| stop.at(now))?;
            rest = later;
        }
        let length = plan.steps.len();
        if !engine.is_goal()? {
            let mut when = format!("after {}", count(length, "step"));
            if let Some((time, _)) = schedule.happenings.last().filter(|_| task.is_temporal()) {
                when += &format!(", at time {time}");
            }
            return Ok(goal_missed(engine, &when));
        }
        run.trajectory.finish(engine, &mut run.violations)?;
        count_violations(engine, &task.preferences, &[], &mut run.violations)?;
        engine.set_violations(run.violations);
        let total_time = if task.is_temporal() { run.makespan } else { (length as i64).into() };
        let mut verdict = valid(engine.cost(total_time)?, length);
        if let Verdict::Valid { rests_on, .. } = &mut verdict {
            rests_on.extend(run.is_rounded.then_some(Allowance::RoundedDuration));
        }
        Ok(verdict)
    }
}

/// Adds the bindings under which a preference fails in the current state.
fn find_violations<'t>(
    engine: &mut Engine<'t>,
    Preference { variables, condition, .. }: &'t Preference,
    args: &[ObjectId],
    found: &mut Tuples,
) -> Result<(), Limit> {
    engine.search(
        (condition, Role::Observed, false),
        variables,
        args.iter().copied().map(Some),
        found,
    )
}

fn count_violations<'t>(
    engine: &mut Engine<'t>,
    preferences: &'t [Preference],
    args: &[ObjectId],
    violations: &mut [i64],
) -> Result<(), Limit> {
    for preference in preferences {
        let mut found = Tuples::new(preference.variables.len());
        find_violations(engine, preference, args, &mut found)?;
        violations[preference.name.index()] += found.len() as i64;
    }
    Ok(())
}

/// "at time 2.5", or for a task without time "after step 3".
fn moment(task: &Task, time: &Number) -> String {
    format!("{} {time}", if task.is_temporal() { "at time" } else { "after step" })
}
