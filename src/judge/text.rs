//! What of a stored log can be believed. Its middle may be missing, and a process that died may
//! have left half a line, which would make 12 of 12345.

use std::ops::Range;

use regex::bytes::Regex;

use crate::run::job::{Captured, Exit, Found, Group, Matches, Measurement};

/// C libraries write a pipe or a file in blocks of this size, wherever a line may stand.
const BUFFER: u64 = 4096;
/// How many lines a wrapper may print before the first such block, or after the last.
const PREAMBLE: usize = 8;

/// One log.
pub struct OutputText<'t> {
    captured: &'t Captured,
    /// Its last stored part, less a line that was surely cut.
    end: &'t [u8],
    /// Where in `end` a line starts that may have been cut.
    doubt: usize,
    /// A process died of a signal, and another lived on.
    is_wrapped_death: bool,
}

/// A stretch of a log, as one pattern sees it.
pub enum Part<'t> {
    Stored(StoredText<'t>),
    Sifted(&'t Matches),
    /// It was dropped before the pattern was known.
    Gap,
}

pub struct StoredText<'t> {
    text: &'t OutputText<'t>,
    bytes: &'t [u8],
    /// Where in `bytes` to search from, and where they lie in the whole log.
    from: usize,
    offset: u64,
    doubt: usize,
}

fn last_line_start(bytes: &[u8]) -> usize {
    memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1)
}

impl<'t> OutputText<'t> {
    pub fn of(captured: &'t Captured, measurement: &Measurement) -> OutputText<'t> {
        let end = captured.end();
        let is_wrapped_death = measurement.any_killed
            || measurement.was_killed()
                && measurement.stopped.is_none()
                && matches!(measurement.exit, Exit::Code(_));
        let (mut text, line) = (
            OutputText { captured, end, doubt: usize::MAX, is_wrapped_death },
            last_line_start(end),
        );
        let length = (captured.head.len() + captured.tail.len()) as u64 + captured.omitted;
        // 1 is how wrappers say that something failed; other codes are often verdicts.
        let has_failed = match measurement.exit {
            Exit::Code(0) => false,
            Exit::Code(1) => true,
            _ => length >= BUFFER,
        };
        if measurement.was_killed() {
            text.end = &end[..line];
        } else if line < end.len()
            && (has_failed || measurement.any_killed || text.ends_block(length))
        {
            text.doubt = line;
        }
        text
    }

    fn ends_block(&self, offset: u64) -> bool {
        let starts = memchr::memchr_iter(b'\n', &self.captured.head).take(PREAMBLE);
        let mut starts = starts.map(|at| at as u64 + 1).chain([0]);
        offset >= BUFFER
            && starts.any(|start| offset > start && (offset - start).is_multiple_of(BUFFER))
    }

    pub fn parts(&'t self, pattern: &Regex) -> impl DoubleEndedIterator<Item = Part<'t>> {
        let Captured { head, omitted, matches, .. } = self.captured;
        let stored = |bytes, from, offset, doubt| {
            Some(Part::Stored(StoredText { text: self, bytes, from, offset, doubt }))
        };
        let tail = |from| stored(self.end, from, head.len() as u64 + omitted, self.doubt);
        let parts = match matches.iter().find(|matches| matches.pattern == pattern.as_str()) {
            _ if *omitted == 0 => [stored(self.end, 0, 0, self.doubt), None, None],
            Some(matches) => [Some(Part::Sifted(matches)), tail(matches.resume), None],
            None => [
                stored(&head[..last_line_start(head)], 0, 0, usize::MAX),
                Some(Part::Gap),
                tail(memchr::memchr(b'\n', self.end).map_or(usize::MAX, |at| at + 1)),
            ],
        };
        parts.into_iter().flatten()
    }

    /// Whether `pattern` matches, even in a line that was cut; nothing if only a gap could tell.
    pub fn has(&self, pattern: &Regex) -> Option<bool> {
        let whole = OutputText { end: self.captured.end(), ..*self };
        let mut has = Some(false);
        for part in whole.parts(pattern) {
            match part {
                Part::Stored(stored) if stored.matches(pattern).next().is_some() => {
                    return Some(true);
                }
                Part::Sifted(matches) if matches.count > 0 => return Some(true),
                Part::Gap => has = None,
                _ => {}
            }
        }
        has
    }
}

/// Where a match starts and ends, and where the one before it starts.
pub struct Match(Range<usize>, Option<usize>);

impl<'t> StoredText<'t> {
    pub fn matches(&self, regex: &Regex) -> impl Iterator<Item = Match> {
        let (mut from, mut before) = (self.from, None);
        std::iter::from_fn(move || {
            let found = (from <= self.bytes.len()).then(|| regex.find_at(self.bytes, from))??;
            from = found.end() + usize::from(found.is_empty());
            Some(Match(found.range(), before.replace(found.start())))
        })
    }

    /// What a match gives a list or a family. Its number is absent where it may have been cut.
    pub fn found(&self, regex: &Regex, found: Match) -> Found {
        let start = found.0.start;
        Found::at(regex, self.bytes, start, self.group(regex, found).flatten())
    }

    /// The group of a match, if it has one: itself, or nothing where it may have been cut.
    pub fn group(
        &self,
        regex: &Regex,
        Match(span, before): Match,
    ) -> Option<Option<Group<&'t [u8]>>> {
        let (group, at) = Group::at(regex, self.bytes, span.start)?;
        let usual = || Some(Group::at(regex, self.bytes, before?)?.1);
        let (next, is_at_block) =
            (self.bytes.get(at.end), || self.text.ends_block(self.offset + at.end as u64));
        // What a wrapper prints after a crash follows the cut line directly.
        let is_run_into =
            || is_at_block() && usual().is_some_and(|usual| self.bytes.get(usual.end) != next);
        // Or the wrapper, or a filter such as `grep`, has ended the cut line.
        let is_ended_for_it = || {
            self.text.is_wrapped_death
                && next == Some(&b'\n')
                && memchr::memchr_iter(b'\n', &self.bytes[at.end..]).nth(PREAMBLE).is_none()
                && (is_at_block() || usual().is_some_and(|usual| usual.len() > at.len()))
                && regex.find_at(self.bytes, span.end).is_none()
        };
        Some((at.end <= self.doubt && !is_run_into() && !is_ended_for_it()).then_some(group))
    }
}
