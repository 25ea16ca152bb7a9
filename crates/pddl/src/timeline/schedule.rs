//! Puts the starts and ends of steps, and the timed literals, in order of time.

use crate::diagnostic::excerpt;
use crate::model::*;
use crate::plan::{Plan, fails_at};
use crate::{Span, Verdict};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Happening {
    /// An index into the task's timed effects.
    Timed(usize),
    /// A step's start, or all of one that is not durative.
    Start(usize),
    /// It is listed for each step with a duration that may mean a durative action.
    End(usize),
}

pub(super) struct Schedule {
    pub happenings: Vec<(Number, Happening)>,
    /// For each step of a temporal plan.
    durations: Vec<Option<Number>>,
}

impl Schedule {
    /// Steps without times come at 1, 2, 3 and so on. So do the steps of a task without time, where
    /// PDDL3 makes those with the same number simultaneous.
    pub fn new(task: &Task, plan: &Plan) -> Result<Self, Verdict> {
        let timed = task.init.timed.iter().enumerate();
        let mut happenings: Vec<_> =
            timed.map(|(i, t)| (t.time.clone(), Happening::Timed(i))).collect();
        let (mut durations, mut delay) = (Vec::new(), Number::ZERO);
        let has_times = (0..plan.steps.len()).any(|index| plan.timing(index).time.is_some());
        let (mut count, is_parallel) = (0, task.trajectory_feature().is_some());
        let actions = &task.domain.actions;
        for (index, step) in plan.steps.iter().enumerate() {
            let fault = |what: &str| {
                fails_at(plan, index, format!("{}, {what}", plan.label(index)), Vec::new())
            };
            let read = |span: Span, what: &str| {
                number(&plan.text[span.range()]).ok_or_else(|| {
                    let written = excerpt(&plan.text[span.range()]);
                    fault(&format!(
                        "has the {what} `{written}`, which is not a number of 0 or more"
                    ))
                })
            };
            let timing = plan.timing(index);
            let mut time = match timing.time {
                Some(span) => read(span, "time")?,
                None if has_times => return Err(fault("has no time, though other steps have")),
                None => {
                    count += i64::from(!(is_parallel && plan.repeats_stamp(index)));
                    count.into()
                }
            };
            if let Some(gap) = &plan.gap {
                delay = delay.plus(gap);
                time = time.plus(&delay);
            }
            let mut meanings = std::iter::successors(step.action, |&id| actions[id].namesake);
            if let Some(span) = timing.duration
                && meanings.any(|id| actions[id].durative.is_some())
            {
                let duration = read(span, "duration")?;
                happenings.push((time.plus(&duration), Happening::End(index)));
                durations.resize(index, None);
                durations.push(Some(duration));
            }
            happenings.push((time, Happening::Start(index)));
        }
        happenings.sort();
        Ok(Self { happenings, durations })
    }

    pub fn duration(&self, step: usize) -> Option<&Number> {
        self.durations.get(step)?.as_ref()
    }
}

/// Reads `2.5`, or the first number of LPG's `D:2.5; C:1.0`.
fn number(text: &[u8]) -> Option<Number> {
    let text = str::from_utf8(text).ok()?.trim();
    let text = text.strip_prefix("d:").and_then(|rest| rest.split(';').next()).unwrap_or(text);
    Number::parse(text.trim()).filter(|number| *number >= Number::ZERO)
}
