//! Finds the plans of a text, and checks each.

mod blocks;
mod empty;
mod read;
mod split;

use crate::eval::Limit;
use crate::judge::Judge;
use crate::model::*;
use crate::plan::{Plan, Steps, check_empty};
use crate::{Allowance, Span, Verdict, limits, sequential, timeline};
use blocks::{Heading, Run};
use read::Fault;
use serde::{Deserialize, Serialize};
use split::Part;
use std::ops::Range;
use std::slice;

/// What LPG's plan file has each step start later than the one before, and its output does not.
const LPG_GAP: &str = "0.00025";

/// One of the plans of a text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    pub verdict: Verdict,
    /// From its first step to its last, or the whole text if that has no step.
    pub span: Span,
    /// Nothing but blanks follows it. If the planner was killed, steps may be missing.
    pub open_ended: bool,
    /// It has no steps, and no heading or cost shows that it is meant as the empty plan.
    pub is_blank: bool,
}

impl Found {
    pub(crate) fn whole(text: &[u8], verdict: Verdict) -> Self {
        let span = Span::new(0, text.len().min(limits::FILE_BYTES));
        Self { verdict, span, open_ended: true, is_blank: false }
    }
}

/// `text` is in lower case and has the offsets of the delivered file.
pub(crate) fn check_all(judge: &mut Judge, text: &[u8]) -> Vec<Found> {
    let (steps, blocks) = blocks::read(judge.task, text);
    let parts = match split::parts(text, &steps, &blocks, judge.options.whole_output) {
        Ok(parts) if !parts.is_empty() => parts,
        Ok(_) => {
            let verdict = check(judge, text, &steps, 0..0);
            let is_blank = !matches!(verdict, Verdict::Valid { cost, .. }
                if empty::is_meant(text, &blocks, cost, judge.task.maximizes()));
            let open_ended = is_blank || !empty::is_closed(text, &blocks);
            return vec![Found { open_ended, is_blank, ..Found::whole(text, verdict) }];
        }
        Err(verdict) => return vec![Found::whole(text, verdict)],
    };
    let mut all = Vec::new();
    for chain in parts.chunk_by(|_, next| next.gap.is_some()) {
        all.extend(match chain {
            [part] => check_printed(judge, text, &steps, part),
            _ => check_chain(judge, text, &steps, chain),
        });
        if judge.is_exhausted {
            break;
        }
    }
    all
}

/// For parts with only other text between them. That text ends a plan only if the steps before it
/// beat the empty plan. Anywhere else it stands inside one.
fn check_chain(judge: &mut Judge, text: &[u8], steps: &Steps, chain: &[Part]) -> Vec<Found> {
    let is_valid = |verdict: &Verdict| matches!(verdict, Verdict::Valid { .. });
    let (task, empty) = (judge.task, check(judge, text, steps, 0..0));
    let end = chain.last().map_or(0, |part| part.run.span.end);
    let mut all = check_printed(judge, text, steps, &chain[0]);
    for (before, part) in chain.iter().zip(&chain[1..]) {
        let Some(last) = all.last().filter(|it| !matches!(it.verdict, Verdict::Unverified { .. }))
        else {
            break;
        };
        let interrupted = |judge: &mut Judge, span| {
            let fault = part.gap.map(|at| (at, Fault::Between));
            check_runs(judge, text, steps, &[Run { span, fault, ..part.run.clone() }])
        };
        // Where doing nothing is a solution, so may be both halves of one plan.
        let (first, second) = (before.run.steps.clone(), part.run.steps.clone());
        let may_be_one = is_valid(&empty)
            && part.run.fault.is_none()
            && !steps.overlap([first.clone(), second.clone()].into_iter())
            && (first.end < second.start
                || is_valid(&check(judge, text, steps, first.start..second.end)));
        if may_be_one || !last.verdict.beats(&empty, task) {
            let span = Span { end, ..last.span };
            all.pop();
            all.extend(interrupted(judge, span));
            break;
        }
        let mut found = check_printed(judge, text, steps, part);
        if found.iter().any(|it| is_valid(&it.verdict) && !it.verdict.beats(&empty, task)) {
            found = interrupted(judge, part.run.span);
            // It falls short as a plan that misses the goal does, with no line at fault.
            if let [Found { verdict: Verdict::Invalid { explanation }, .. }] = &mut found[..] {
                explanation.span = None;
            }
        }
        all.extend(found);
    }
    all
}

/// Judges a part, and makes up for what LPG leaves out.
fn check_printed(judge: &mut Judge, text: &[u8], steps: &Steps, part: &Part) -> Vec<Found> {
    let mut all = check_part(judge, text, steps, part);
    if let Some(Found { verdict: verdict @ Verdict::Invalid { .. }, .. }) = all.last_mut()
        && part.heading == Some(Heading::Summary)
        && judge.task.is_temporal()
    {
        *verdict =
            check_with_gaps(judge, steps.plan(judge.task, text, part.run.steps.clone()), part);
    }
    all
}

/// For a temporal plan that fails as LPG printed it.
fn check_with_gaps(judge: &mut Judge, mut plan: Plan, part: &Part) -> Verdict {
    if part.run.fault.is_none() && !judge.options.exact {
        plan.gap = Number::parse(LPG_GAP);
        if let Verdict::Valid { cost, length, mut rests_on } = check_plan(judge, &plan) {
            rests_on.push(Allowance::AddedGaps);
            return Verdict::Valid { cost, length, rests_on };
        }
    }
    let reason = "LPG prints only rough times for a temporal plan; deliver its plan file";
    Verdict::Unverified { reason: reason.into() }
}

/// Where its numbers begin anew, a part may be several plans, or one whose lines are grouped.
fn check_part(judge: &mut Judge, text: &[u8], steps: &Steps, part: &Part) -> Vec<Found> {
    let is_valid = |found: &Found| matches!(found.verdict, Verdict::Valid { .. });
    let together = |judge: &mut Judge| check_runs(judge, text, steps, slice::from_ref(&part.run));
    let rounds = part.rounds(judge.task, text, steps);
    let apart = check_runs(judge, text, steps, &rounds);
    if !apart.iter().any(is_valid) {
        return together(judge);
    }
    // That each is a solution says nothing where doing nothing is one too.
    let are_plans = steps.overlap(rounds.iter().map(|round| round.steps.clone()))
        || apart.iter().all(is_valid)
            && !matches!(check(judge, text, steps, 0..0), Verdict::Valid { .. });
    if are_plans {
        return apart;
    }
    Some(together(judge)).filter(|whole| whole.iter().all(is_valid)).unwrap_or(apart)
}

/// Judges each run as a plan, up to the first for which no budget is left.
fn check_runs(judge: &mut Judge, text: &[u8], steps: &Steps, runs: &[Run]) -> Vec<Found> {
    let mut all = Vec::new();
    for Run { steps: range, span, fault, .. } in runs {
        judge.is_exhausted = judge.left == 0;
        let verdict = match fault {
            _ if judge.is_exhausted => Limit::Work.into(),
            Some(fault) => {
                // Finding its line takes a pass over the text.
                judge.left = judge.left.saturating_sub(fault.0 as u64);
                split::malformed(text, *fault)
            }
            None => check(judge, text, steps, range.clone()),
        };
        let open_ended = text[span.end as usize..].trim_ascii_start().is_empty();
        all.push(Found { verdict, span: *span, open_ended, is_blank: false });
        if judge.is_exhausted {
            break;
        }
    }
    all
}

fn check(judge: &mut Judge, text: &[u8], steps: &Steps, range: Range<usize>) -> Verdict {
    check_plan(judge, &steps.plan(judge.task, text, range))
}

fn check_plan(judge: &mut Judge, plan: &Plan) -> Verdict {
    let (task, tolerance) = (judge.task, judge.options.temporal_tolerance);
    judge.run(|engine| match task.unsupported() {
        None if timeline::is_needed(task) => Ok(match timeline::check(engine, plan, tolerance)? {
            Verdict::Invalid { mut explanation } if plan.steps.is_empty() => {
                explanation.summary.insert_str(0, "the plan has no steps, and ");
                Verdict::NoSteps { explanation }
            }
            verdict => verdict,
        }),
        _ if plan.steps.is_empty() => check_empty(engine, "the plan has no steps"),
        Some(feature) => Ok(Verdict::unsupported(feature)),
        None => sequential::check(engine, plan),
    })
}
