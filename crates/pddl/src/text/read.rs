//! Reads the steps of one line: `(move a b)`, `3: (move a b) [1]`, FF's `step 3: move a b`,
//! Madagascar's `step 3: move(a,b) move(c,d)` or Fast Downward's `move a b (1)`.

use crate::Span;
use crate::model::*;
use crate::parse::{is_blank, skip_plain};
use crate::plan::{Step, Steps, Timing};
use crate::step::{is_line_end, line_end, takes};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fault {
    /// The file ends inside the step.
    End,
    Unclosed,
    NotAStep,
    /// Other text has steps on both sides.
    Between,
}

/// How surely a line is meant as a step.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Text,
    /// It is one if it stands among steps.
    Faint,
    /// It is written as a step, with a name that means nothing in the domain.
    Stranger,
    /// It names an action, or has both a time and parentheses.
    Sure,
}

pub(super) struct Reader<'a> {
    task: &'a Task,
    text: &'a [u8],
    pub at: usize,
    pub steps: Steps,
    /// Of the line being read.
    likeness: Likeness,
    is_temporal: bool,
}

impl<'a> Reader<'a> {
    pub fn new(task: &'a Task, text: &'a [u8]) -> Self {
        let (steps, is_temporal) = (Steps::default(), task.is_temporal());
        Self { task, text, at: 0, steps, likeness: Likeness::Text, is_temporal }
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    #[inline]
    pub fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a [u8] {
        let start = self.at;
        let rest = &self.text[start..];
        self.at += rest.iter().position(|&byte| !wanted(byte)).unwrap_or(rest.len());
        &self.text[start..self.at]
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    #[inline]
    fn skip_spaces(&mut self) {
        self.take_while(|byte| is_blank(byte) && !is_line_end(byte));
    }

    /// Skips spaces, and says whether the line has no more than a comment left.
    #[inline]
    fn is_line_done(&mut self) -> bool {
        self.skip_spaces();
        self.peek().is_none_or(|byte| is_line_end(byte) || byte == b';')
    }

    /// Skips blanks and comments.
    fn skip_blanks(&mut self) {
        self.take_while(is_blank);
        while self.peek() == Some(b';') {
            self.at = line_end(self.text, self.at);
            self.take_while(is_blank);
        }
    }

    #[inline(always)]
    fn word(&mut self) -> &'a [u8] {
        let start = self.at;
        self.at = skip_plain(self.text, start);
        self.take_while(|byte| !(is_blank(byte) || matches!(byte, b'(' | b')' | b';')));
        &self.text[start..self.at]
    }

    /// A step's next word. Only parentheses let a step go on past its line.
    #[inline(always)]
    fn next_word(&mut self, enclosed: bool) -> Option<&'a [u8]> {
        self.eat(b' ');
        match self.peek() {
            Some(b')') => return None,
            Some(b'a'..=b'z') => {}
            _ if enclosed => self.skip_blanks(),
            _ => self.skip_spaces(),
        }
        Some(self.word()).filter(|word| !word.is_empty())
    }

    /// The fault of a step that does not go on as it should.
    fn stumble(&self) -> Fault {
        if self.peek().is_none() { Fault::End } else { Fault::NotAStep }
    }

    #[inline]
    fn looks(&mut self, likeness: Likeness) {
        self.likeness = self.likeness.max(likeness);
    }

    /// Reads to the end of a line. A fault comes with the start of its step.
    #[inline]
    pub fn line(&mut self) -> (Likeness, Option<(usize, Fault)>) {
        self.likeness = Likeness::Text;
        loop {
            let (start, args) = (self.at, self.steps.args.len());
            if let Err(fault) = self.step() {
                if fault == Fault::End {
                    self.looks(Likeness::Faint);
                }
                self.steps.args.truncate(args);
                self.at =
                    if fault == Fault::End { self.text.len() } else { line_end(self.text, start) };
                if self.holds_timed_step(&self.text[start..self.at]) {
                    self.looks(Likeness::Faint);
                }
                return (self.likeness, Some((start, fault)));
            }
            if self.peek() == Some(b'\n') {
                return (self.likeness, None);
            }
            if self.is_line_done() {
                self.at = line_end(self.text, self.at);
                return (self.likeness, None);
            }
        }
    }

    /// Whether something like `3: (move` stands in `line`, as when other output ran into a step.
    fn holds_timed_step(&self, line: &[u8]) -> bool {
        let colons = line.windows(2).enumerate();
        colons.filter(|(_, pair)| pair[0].is_ascii_digit() && pair[1] == b':').any(|(at, _)| {
            line[at + 2..].trim_ascii_start().strip_prefix(b"(").is_some_and(|step| {
                let name = step.split(|&byte| is_blank(byte) || matches!(byte, b'(' | b')')).next();
                name.is_some_and(|name| self.task.domain.actions.find(name).is_some())
            })
        })
    }

    fn number(&mut self) -> Span {
        let start = self.at;
        self.take_while(|byte| matches!(byte, b'0'..=b'9' | b'.' | b'e' | b'-' | b'+'));
        Span::new(start, self.at)
    }

    /// Reads a step's number or time, if it has one.
    fn stamp(&mut self) -> Option<(f64, Span)> {
        let start = self.at;
        if self.text[start..].starts_with(b"step") {
            self.at += 4;
            self.skip_spaces();
        }
        let span = self.number();
        let digits = &self.text[span.range()];
        let time = str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok());
        self.skip_spaces();
        if time.is_some() && (self.eat(b':') || self.eat(b')') || digits.ends_with(b".")) {
            self.skip_spaces();
            return time.zip(Some(span));
        }
        if self.peek().is_some() {
            self.at = start;
        }
        None
    }

    fn step(&mut self) -> Result<(), Fault> {
        let is_numbered = self.text[self.at..].starts_with(b"step");
        let stamp = if self.peek() == Some(b'(') { None } else { self.stamp() };
        let (start, first) = (self.at, self.steps.args.len());
        let enclosed = self.eat(b'(');
        let Some(name) = self.next_word(enclosed) else {
            // Madagascar numbers a step in which nothing happens as well.
            let is_idle = is_numbered && stamp.is_some() && self.peek().is_some_and(is_line_end);
            if enclosed || is_idle {
                self.looks(if self.peek().is_none() { Likeness::Sure } else { Likeness::Faint });
            }
            return if is_idle && !enclosed { Ok(()) } else { Err(self.stumble()) };
        };
        let named = self.task.domain.actions.find(name);
        self.looks(match (enclosed, stamp.is_some()) {
            (true, _) | (_, true) if named.is_some() => Likeness::Sure,
            (true, true) if self.likeness_of(name) != Likeness::Faint => Likeness::Sure,
            (true, _) => self.likeness_of(name),
            (false, true) if name[0].is_ascii_alphabetic() => Likeness::Faint,
            (false, _) => Likeness::Text,
        });
        if !enclosed && stamp.is_some() && self.peek() == Some(b'(') {
            self.at = start;
            return self.calls();
        }
        let (mut are_objects, mut end) = (true, self.at);
        while let Some(word) = self.next_word(enclosed) {
            are_objects &= self.argument(word);
            end = self.at;
        }
        let count = self.steps.args.len() - first;
        let mut duration = None;
        if enclosed {
            self.close()?;
            end = self.at;
            duration = self.duration()?;
        } else if stamp.is_none() {
            if are_objects && (named.is_some() || count > 0) {
                self.looks(Likeness::Faint);
            }
            self.cost().filter(|()| named.is_some()).ok_or(Fault::NotAStep)?;
            self.looks(if are_objects { Likeness::Sure } else { Likeness::Faint });
        } else {
            let is_whole = match named {
                Some(id) => are_objects && takes(self.task, id, count),
                None => name == Step::REACH_GOAL,
            };
            match self.peek() {
                None if !is_whole => return Err(Fault::End),
                Some(b'(' | b')') => return Err(Fault::NotAStep),
                _ if named.is_none() && !is_whole => return Err(Fault::NotAStep),
                _ => {}
            }
        }
        if self.is_temporal {
            self.steps.time_next(Timing { time: stamp.map(|(_, span)| span), duration });
        }
        let action = named.filter(|_| are_objects);
        self.steps.push(action, Span::new(start, end), first, stamp.map(|(time, _)| time));
        Ok(())
    }

    /// For a name in parentheses that is not an action's.
    #[cold]
    fn likeness_of(&self, name: &[u8]) -> Likeness {
        let domain = &self.task.domain;
        if self.peek().is_none() && domain.actions.names().any(|n| n.as_bytes().starts_with(name)) {
            Likeness::Sure
        } else if domain.predicates.find(name).is_some() || domain.functions.find(name).is_some() {
            Likeness::Faint
        } else {
            Likeness::Stranger
        }
    }

    /// Whether the task has the object.
    #[inline(always)]
    fn argument(&mut self, word: &[u8]) -> bool {
        self.task.objects.find(word).map(|object| self.steps.args.push(object)).is_some()
    }

    #[inline]
    fn close(&mut self) -> Result<(), Fault> {
        if self.eat(b')') {
            return Ok(());
        }
        let mid_line = self.peek().is_none() && !self.text.last().is_some_and(|&b| is_line_end(b));
        Err(if mid_line { Fault::End } else { Fault::Unclosed })
    }

    /// Reads `move(a,b) move(c,d)`. Madagascar lists steps in an order in which they apply, and
    /// its numbers do not sort: 1.10 comes after 1.9.
    fn calls(&mut self) -> Result<(), Fault> {
        while !self.is_line_done() {
            let (start, first) = (self.at, self.steps.args.len());
            let named = self.task.domain.actions.find(self.word());
            if named.is_some() {
                self.looks(Likeness::Sure);
            }
            if !self.eat(b'(') {
                return Err(self.stumble());
            }
            let list = self.take_while(|b| !matches!(b, b'(' | b')' | b';') && !is_line_end(b));
            let mut are_objects = true;
            for word in list.split(|&b| b == b',' || is_blank(b)).filter(|word| !word.is_empty()) {
                are_objects &= self.argument(word);
            }
            self.close()?;
            self.steps.push(named.filter(|_| are_objects), Span::new(start, self.at), first, None);
        }
        Ok(())
    }

    /// Skips the `(1)` that ends a step in Fast Downward's log.
    fn cost(&mut self) -> Option<()> {
        let is_cost = self.eat(b'(') && !self.number().range().is_empty() && self.eat(b')');
        (is_cost && self.is_line_done()).then_some(())
    }

    /// Reads a duration such as `[1]` or LPG's `[D:1.0; C:1.0]`, which LPG may follow with a `)`.
    #[inline]
    fn duration(&mut self) -> Result<Option<Span>, Fault> {
        self.skip_spaces();
        if !self.eat(b'[') {
            return Ok(None);
        }
        let start = self.at;
        self.take_while(|byte| !matches!(byte, b']' | b'(') && !is_line_end(byte));
        let inside = Span::new(start, self.at);
        if !self.eat(b']') {
            return Err(self.stumble());
        }
        self.eat(b')');
        Ok(Some(inside))
    }
}
