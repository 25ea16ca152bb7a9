//! The steps of a text, and the plans that they make up.

use crate::Span;
use crate::diagnostic::excerpt;
use crate::model::*;
use crate::step::{is_line_end, words};
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Copy)]
pub(crate) struct Step {
    /// The first action of its name. None if the task does not know that or an argument.
    pub action: Option<ActionId>,
    pub span: Span,
    args: [u32; 2],
}

impl Step {
    /// The step that FF adds to reach a disjunctive goal.
    pub const REACH_GOAL: &[u8] = b"reach-goal";

    /// Its name and arguments as they are written.
    pub fn words<'a>(&self, text: &'a [u8]) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let written = &text[self.span.range()];
        let is_call = !written.starts_with(b"(");
        let is_mark = move |byte: &u8| matches!(byte, b'(' | b')') || (is_call && *byte == b',');
        let lines = written.split(|&byte| is_line_end(byte));
        let code = lines.filter_map(|line| line.split(|&byte| byte == b';').next());
        code.flat_map(move |code| code.split(is_mark)).flat_map(words)
    }
}

/// Where a step's time, and what it has in square brackets, are written.
#[derive(Clone, Copy, Default)]
pub(crate) struct Timing {
    pub time: Option<Span>,
    pub duration: Option<Span>,
}

/// In the order of the text. The lists of stamps and timings end at the last step that has one.
#[derive(Default)]
pub(crate) struct Steps {
    pub list: Vec<Step>,
    pub args: Vec<ObjectId>,
    /// Not a number for a step without a number or time.
    stamps: Vec<f64>,
    /// Only for a temporal task.
    timings: Vec<Timing>,
}

impl Steps {
    /// Adds a step whose arguments are the last ones, from `first` on.
    #[inline]
    pub fn push(&mut self, action: Option<ActionId>, span: Span, first: usize, stamp: Option<f64>) {
        if let Some(stamp) = stamp {
            self.stamps.resize(self.list.len(), f64::NAN);
            self.stamps.push(stamp);
        }
        self.list.push(Step { action, span, args: [first as u32, self.args.len() as u32] });
    }

    pub fn time_next(&mut self, timing: Timing) {
        self.timings.resize(self.list.len(), Timing::default());
        self.timings.push(timing);
    }

    /// The numbers or times of some steps, if each has one.
    pub fn stamps(&self, range: Range<usize>) -> Option<&[f64]> {
        self.stamps.get(range).filter(|stamps| !stamps.iter().any(|stamp| stamp.is_nan()))
    }

    /// Whether two of the `ranges` have an action with the same arguments.
    pub fn overlap(&self, ranges: impl Iterator<Item = Range<usize>>) -> bool {
        let mut first = FxHashMap::default();
        ranges.enumerate().any(|(place, range)| {
            self.list[range].iter().any(|Step { action, args: [start, end], .. }| {
                let args = &self.args[*start as usize..*end as usize];
                *first.entry((*action, args)).or_insert(place) != place
            })
        })
    }

    pub fn plan<'a>(&'a self, task: &Task, text: &'a [u8], mut range: Range<usize>) -> Plan<'a> {
        let is_filler =
            |step: &Step| step.action.is_none() && step.words(text).eq([Step::REACH_GOAL]);
        if self.list[range.clone()].last().is_some_and(is_filler) {
            range.end -= 1;
        }
        let mut steps = Cow::Borrowed(&self.list[range.clone()]);
        let stamps = self.stamps(range.clone()).filter(|_| !task.is_temporal());
        let mut stamps = Cow::Borrowed(stamps.unwrap_or_default());
        if !stamps.is_sorted() {
            let mut stamped: Vec<_> = stamps.iter().copied().zip(steps.iter().copied()).collect();
            stamped.sort_by(|a, b| a.0.total_cmp(&b.0));
            let sorted: (Vec<_>, Vec<_>) = stamped.into_iter().unzip();
            (stamps, steps) = (sorted.0.into(), sorted.1.into());
        }
        let timings = self.timings.get(range.start..).unwrap_or_default();
        Plan { text, steps, args: &self.args, stamps, timings, gap: None }
    }
}

/// The steps of a sequential plan are in the order of their execution, and those of a temporal
/// one in the order of the text.
pub(crate) struct Plan<'a> {
    pub text: &'a [u8],
    pub steps: Cow<'a, [Step]>,
    args: &'a [ObjectId],
    /// Those of a sequential plan, if each step has one.
    stamps: Cow<'a, [f64]>,
    timings: &'a [Timing],
    /// The first step of a temporal plan starts this much later than it says, the second twice as
    /// much, and so on.
    pub gap: Option<Number>,
}

impl<'a> Plan<'a> {
    #[inline]
    pub fn args(&self, step: &Step) -> &'a [ObjectId] {
        &self.args[step.args[0] as usize..step.args[1] as usize]
    }

    /// Whether a step of a sequential plan has the number or time of the one before it.
    pub fn repeats_stamp(&self, index: usize) -> bool {
        index > 0 && self.stamps.get(index).is_some_and(|stamp| *stamp == self.stamps[index - 1])
    }

    pub fn timing(&self, index: usize) -> Timing {
        self.timings.get(index).copied().unwrap_or_default()
    }

    /// "step 3, (move a b)".
    pub fn label(&self, index: usize) -> String {
        let words: Vec<_> = self.steps[index].words(self.text).take(100).collect();
        format!("step {}, ({})", index + 1, excerpt(words.join(&b' ')))
    }
}
