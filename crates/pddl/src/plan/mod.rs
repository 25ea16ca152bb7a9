//! A plan's steps, and the verdicts that every kind of check gives them.

mod steps;

pub(crate) use steps::{Plan, Step, Steps, Timing};

use crate::eval::{Engine, Limit};
use crate::model::Number;
use crate::{Explanation, Verdict};

/// The verdict on a file without steps or rules.
pub(crate) fn check_empty(engine: &mut Engine, fault: &str) -> Result<Verdict, Limit> {
    if engine.is_goal()? {
        return Ok(valid(engine.cost(Number::ZERO)?, 0));
    }
    let summary = format!("{fault}, and the goal does not hold initially");
    let explanation =
        Explanation { summary, details: engine.explain_goal(), step: None, span: None };
    Ok(Verdict::NoSteps { explanation })
}

/// The verdict on a plan that does all that it must.
pub(crate) fn valid(cost: Option<Number>, length: usize) -> Verdict {
    let fault = match cost.map(|cost| cost.to_f64()) {
        Some(cost) if cost.is_finite() => return Verdict::valid(cost, length as u64),
        Some(_) => "too large",
        None => "undefined",
    };
    Verdict::Unverified { reason: format!("the plan reaches the goal, but its metric is {fault}") }
}

pub(crate) fn not_applicable(plan: &Plan, index: usize, details: Vec<String>) -> Verdict {
    fails_at(plan, index, format!("{}, is not applicable", plan.label(index)), details)
}

pub(crate) fn fails_at(
    plan: &Plan,
    index: usize,
    summary: String,
    details: Vec<String>,
) -> Verdict {
    let (step, span) = (Some(index as u64 + 1), Some(plan.steps[index].span));
    Verdict::Invalid { explanation: Explanation { summary, details, step, span } }
}

pub(crate) fn goal_missed(engine: &mut Engine, when: &str) -> Verdict {
    let (summary, details) = (format!("the goal does not hold {when}"), engine.explain_goal());
    Verdict::Invalid { explanation: Explanation { summary, details, step: None, span: None } }
}
