//! Sorts the lines of a text into runs of steps, headings and other text.

use super::read::{Fault, Likeness, Reader};
use crate::Span;
use crate::model::Task;
use crate::parse::is_blank;
use crate::plan::Steps;
use crate::step::line_end;
use std::ops::Range;

/// A line that well-known planners print between plans.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Heading {
    /// A plan follows, which may be empty.
    Plan,
    /// The plan is empty.
    Empty,
    /// A plan follows, which TFD may go on to reschedule.
    Draft,
    /// LPG's plan follows, with rounded durations and without the gaps between its steps.
    Summary,
    /// The draft follows again, with its final times.
    Rescheduled,
    /// The steps before it and after it are not of one plan.
    Border,
}

impl Heading {
    fn of(line: &[u8]) -> Option<Self> {
        const STARTS: [(&str, Heading); 10] = [
            ("ff: found legal plan", Heading::Plan),
            ("ff: goal can be simplified to true", Heading::Empty),
            // OPTIC and POPF, Madagascar, LPG, ENHSP.
            ("; plan found with metric", Heading::Plan),
            ("plan found:", Heading::Plan),
            ("plan computed:", Heading::Summary),
            ("found plan:", Heading::Plan),
            ("found new plan:", Heading::Draft),
            ("rescheduled plan:", Heading::Rescheduled),
            ("solution with original makespan", Heading::Border),
            ("; version lpg", Heading::Border),
        ];
        // POPF's heading follows its progress on one line, and Fast Downward's a time.
        const ENDS: [&str; 2] = [";;;; solution found", "] solution found!"];
        let line = line.trim_ascii_end();
        if ENDS.iter().any(|end| line.ends_with(end.as_bytes())) {
            return Some(Self::Plan);
        }
        if is_trailer(line) {
            return Some(Self::Border);
        }
        STARTS.iter().find(|(start, _)| line.starts_with(start.as_bytes())).map(|found| found.1)
    }
}

/// Whether it is the last line of Fast Downward's plan file.
pub(super) fn is_trailer(line: &[u8]) -> bool {
    line.starts_with(b"; cost = ") && line.ends_with(b" cost)")
}

/// Lines that are steps or look like them, with only blanks and comments in between.
#[derive(Clone)]
pub(super) struct Run {
    pub steps: Range<usize>,
    pub span: Span,
    /// That of the line which is most like a step.
    pub likeness: Likeness,
    /// The first, with the place where its step starts.
    pub fault: Option<(usize, Fault)>,
}

pub(super) enum Block {
    Run(Run),
    Heading(Heading),
    /// With the place where it first fails to be a step.
    Text(usize),
}

pub(super) fn read(task: &Task, text: &[u8]) -> (Steps, Vec<Block>) {
    let (mut reader, mut blocks) = (Reader::new(task, text), Vec::new());
    let mut is_announced = false;
    loop {
        reader.take_while(is_blank);
        let (start, first) = (reader.at, reader.steps.list.len());
        let (likeness, fault) = match reader.peek() {
            None => return (reader.steps, blocks),
            Some(b';') => {
                reader.at = line_end(text, start);
                (Likeness::Text, None)
            }
            Some(_) => reader.line(),
        };
        let (steps, span) = (first..reader.steps.list.len(), Span::new(start, reader.at));
        if likeness < Likeness::Sure
            && let Some(heading) = Heading::of(&text[span.range()])
        {
            is_announced |= heading == Heading::Plan;
            blocks.push(Block::Heading(heading));
            continue;
        }
        // OPTIC marks a goal state in this way, which may be right after a plan.
        if likeness < Likeness::Sure && is_announced && text[span.range()].trim_ascii() == b"(g)" {
            blocks.push(Block::Text(start));
            continue;
        }
        match (likeness, blocks.last_mut()) {
            (Likeness::Text, Some(Block::Text(_))) => {}
            (Likeness::Text, _) => blocks.extend(fault.map(|(at, _)| Block::Text(at))),
            (_, Some(Block::Run(run))) => {
                (run.steps.end, run.span.end) = (steps.end, span.end);
                (run.likeness, run.fault) = (run.likeness.max(likeness), run.fault.or(fault));
            }
            _ => blocks.push(Block::Run(Run { steps, span, likeness, fault })),
        }
    }
}
