//! Notices a planner that does not do the same each time.
//!
//! Raising a limit keeps the runs that had ended and executes the others again. That would give such
//! a planner a second chance on just the tasks that it had failed.

use std::sync::Arc;

use super::Attempt;
use crate::base::text::duration;
use crate::run::job::{Limit, PlanState};

/// Getting somewhere in under this share of the time, less these seconds, is no noise of measurement.
const SHARE: f64 = 2.0 / 3.0;
const SECONDS: f64 = 0.05;

/// The CPU and wall seconds in which `attempt` got to where `stopped` did not.
fn got_further(attempt: &Attempt, stopped: &Attempt) -> Option<(f64, f64)> {
    let first_plan = |it: &Attempt| {
        let file = it.plans.iter().find(|file| file.state != PlanState::Late && !file.is_stdout());
        file.map(|file| (file.cpu_time, file.wall_time))
    };
    let measured = &attempt.measurement;
    let has_ended = !matches!(measured.stopped, Some(Limit::Cpu | Limit::Wall | Limit::Time));
    (first_plan(attempt).filter(|_| first_plan(stopped).is_none()))
        .or(has_ended.then_some((measured.cpu_time, measured.wall_time)))
}

/// What shows it, among executions of one run. Each comes with its CPU and wall limits in seconds.
pub(super) fn evidence(attempts: &[(Arc<Attempt>, [f64; 2])]) -> Option<String> {
    let mut pairs = attempts.iter().flat_map(|a| attempts.iter().map(move |b| (a, &b.0)));
    pairs.find_map(|((stopped, [cpu_limit, wall_limit]), other)| {
        let (cpu, wall) = got_further(other, stopped)?;
        let (limit, took) = match stopped.measurement.stopped? {
            Limit::Cpu => (*cpu_limit, cpu),
            Limit::Wall => (*wall_limit, wall - other.measurement.delay.unwrap_or_default()),
            _ => return None,
        };
        (took < SHARE * limit - SECONDS).then(|| {
            format!(
                "reached the limit of {} once, and once took {}",
                duration(limit),
                duration(took)
            )
        })
    })
}
