//! Finds the plans of a text.
//!
//! Other text is skipped only in a planner's output, and there only around plans. It never joins
//! steps, nor parts them without a verdict, and a line that looks like a step is never other text.

use super::blocks::{Block, Heading, Run};
use super::read::{Fault, Likeness};
use crate::diagnostic::excerpt;
use crate::model::Task;
use crate::plan::Steps;
use crate::step::{is_line_end, line_end};
use crate::{Explanation, Span, Verdict};

const HOW_TO_SEPARATE: &str = "to separate plans, number the steps of each from 0, or end each \
    with a line such as `; cost = 2 (unit cost)`";

/// The lines of one plan.
pub(super) struct Part {
    pub run: Run,
    pub heading: Option<Heading>,
    /// The place of other text that is all that parts it from the steps before. Only their verdicts
    /// can tell whether it is a plan of its own.
    pub gap: Option<usize>,
}

/// No parts stand for the empty plan. The error is the verdict on the text as a whole.
pub(super) fn parts(
    text: &[u8],
    steps: &Steps,
    blocks: &[Block],
    whole_output: bool,
) -> Result<Vec<Part>, Verdict> {
    let announced =
        blocks.iter().position(|b| matches!(b, Block::Heading(h) if *h != Heading::Border));
    let is_output = whole_output || announced.is_some();
    let sure = || {
        blocks.iter().filter_map(|block| match block {
            Block::Run(run) if run.likeness == Likeness::Sure => Some(run),
            _ => None,
        })
    };
    // Where steps have no times, nothing tells a stranger from a step with a wrong name.
    let strangers_count =
        sure().any(|run| !run.steps.is_empty() && steps.stamps(run.steps.clone()).is_none());
    let (mut parts, mut heading, mut is_open) = (Vec::<Part>::new(), None, false);
    let mut other_text = None;
    for (index, block) in blocks.iter().enumerate() {
        let counts = |run: &Run| match run.likeness {
            _ if run.steps.is_empty() && announced.is_some_and(|first| index < first) => false,
            Likeness::Sure => true,
            _ if !is_output => run.fault.is_none_or(|(at, _)| at > run.span.start as usize),
            Likeness::Stranger if strangers_count => true,
            _ => heading.is_some_and(|h| h != Heading::Border) && !is_open && other_text.is_none(),
        };
        let at = match block {
            Block::Heading(next) => {
                (heading, is_open, other_text) = (Some(*next), false, None);
                continue;
            }
            Block::Run(run) if counts(run) => {
                match parts.last_mut().filter(|part| is_open && !starts_over(steps, &part.run, run))
                {
                    Some(open) if may_start_over(steps, &open.run, run) => {
                        parts.push(Part { run: run.clone(), heading: None, gap: other_text });
                    }
                    Some(Part { run: open, .. }) => {
                        open.fault = open.fault.or(other_text.map(|at| (at, Fault::Between)));
                        open.span.end = run.span.end;
                    }
                    None => {
                        let is_again =
                            matches!(heading, Some(Heading::Rescheduled | Heading::Border));
                        parts.pop_if(|last| is_again && last.is_draft_of(run));
                        parts.push(Part { run: run.clone(), heading: heading.take(), gap: None });
                    }
                }
                (is_open, other_text) = (true, None);
                continue;
            }
            Block::Run(run) => run.fault.map_or(run.span.start as usize, |(at, _)| at),
            Block::Text(at) => *at,
        };
        if !is_output {
            let first = parts.iter().find_map(|part| part.run.fault);
            let is_between = !parts.is_empty() && sure().any(|run| run.span.start as usize > at);
            let stray = (at, if is_between { Fault::Between } else { Fault::NotAStep });
            return Err(if !parts.is_empty() || sure().next().is_some() {
                malformed(text, first.unwrap_or(stray))
            } else {
                Verdict::NotAPlan { reason: malformed(text, stray).why().unwrap_or_default() }
            });
        }
        other_text = other_text.or(Some(at));
    }
    if parts.is_empty() && is_output && announced.is_none() {
        return Err(Verdict::NotAPlan { reason: why_no_plan(text) });
    }
    Ok(parts)
}

/// Whether the times of one run go back to where those of the run before it began, or the text
/// ends before that can be seen.
fn starts_over(steps: &Steps, before: &Run, after: &Run) -> bool {
    if before.fault.is_some() {
        return false;
    }
    if after.fault.is_some_and(|(_, fault)| fault == Fault::End)
        && steps.list[after.steps.clone()].iter().all(|step| step.action.is_none())
    {
        return true;
    }
    match (steps.stamps(before.steps.clone()), steps.stamps(after.steps.clone())) {
        (Some([first, .., last]), Some([next, ..])) => next <= first && first < last,
        _ => false,
    }
}

/// Whether no numbers or times show that one run goes on from the run before it.
fn may_start_over(steps: &Steps, before: &Run, after: &Run) -> bool {
    before.fault.is_none()
        && match (steps.stamps(before.steps.clone()), steps.stamps(after.steps.clone())) {
            (Some([first, ..]), Some([next, ..])) => next <= first,
            (None, None) => true,
            _ => false,
        }
}

impl Part {
    fn is_draft_of(&self, run: &Run) -> bool {
        self.heading == Some(Heading::Draft) && self.run.steps.len() == run.steps.len()
    }

    /// Its steps, cut where their numbers begin anew. Temporal plans need not be in order, so
    /// there it also takes a line in between. Empty if there is no such place.
    pub fn rounds(&self, task: &Task, text: &[u8], steps: &Steps) -> Vec<Run> {
        let range = self.run.steps.clone();
        let mut bounds = vec![range.start];
        if let Some(stamps) = steps.stamps(range.clone())
            && self.heading.is_none_or(|heading| heading == Heading::Border)
        {
            let is_apart = |index: usize| {
                let (before, after) = (steps.list[index - 1].span, steps.list[index].span);
                let between = &text[before.end as usize..after.start as usize];
                Span::new(between.len(), between.len()).line(between) > 2
            };
            let anew =
                (1..stamps.len()).filter(|&i| stamps[i] == stamps[0] && stamps[i - 1] > stamps[0]);
            let anew = anew.map(|i| range.start + i);
            bounds.extend(anew.filter(|&index| !task.is_temporal() || is_apart(index)));
        }
        if bounds.len() == 1 {
            return Vec::new();
        }
        bounds.push(range.end);
        let round = |pair: &[usize]| {
            let (start, is_last) = (steps.list[pair[0]].span.start, pair[1] == range.end);
            let end = if is_last { self.run.span.end } else { steps.list[pair[1] - 1].span.end };
            // Only the first fault is known, so any later round may have one too.
            let fault = self.run.fault.filter(|(at, _)| is_last || *at < end as usize);
            Run { steps: pair[0]..pair[1], span: Span { start, end }, fault, ..self.run }
        };
        bounds.windows(2).map(round).collect()
    }
}

/// The verdict on a plan with a line that is not a step.
pub(super) fn malformed(text: &[u8], (start, fault): (usize, Fault)) -> Verdict {
    let span = Span::new(start, line_end(text, start));
    let quoted = excerpt(&text[span.range()]);
    let message = match fault {
        Fault::End => format!("the file ends in the middle of the step `{quoted}`"),
        Fault::Unclosed => format!("the step `{quoted}` lacks its `)`"),
        _ if text[span.range()].contains(&0) => "binary data is not a step".into(),
        _ => format!("`{quoted}` is neither a step such as `(move a b)` nor a `;` comment"),
    };
    let mut explanation = Explanation::at(text, span, &message);
    explanation.details.extend((fault == Fault::Between).then(|| HOW_TO_SEPARATE.into()));
    match fault {
        Fault::End => Verdict::CutOff { explanation },
        _ => Verdict::Invalid { explanation },
    }
}

fn why_no_plan(output: &[u8]) -> String {
    match output.trim_ascii().rsplit(|&byte| is_line_end(byte)).next() {
        Some(last) if !last.is_empty() => {
            format!(
                "no line of the output is a step; it ends with `{}`",
                excerpt(last.trim_ascii())
            )
        }
        _ => "the output is empty".into(),
    }
}
