//! What a pattern matches in a log. A log that is too long to keep is sifted as it goes by, so
//! that the patterns which are known by then lose nothing.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};
use serde::{Deserialize, Serialize};

use crate::lab::{ENDING_GROUP, compile_pattern};

/// The most bytes of a value. A longer one is absent, since a part of it would be wrong.
pub const MAX_VALUE: usize = 1 << 16;
/// The most bytes of each part of a [`Found`], and the most of those that a sieve keeps.
const MAX_WORD: usize = 100;
const MAX_KEPT: u64 = 1000;
/// How far a match in a long log may reach beyond its start.
const REACH: usize = 2 * MAX_VALUE;

/// The first group that took part in a match, but for one that gives a name's ending.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group<T> {
    pub text: T,
    /// With any exponent that follows it: `([\d.]+)` would read 9.1e-05 as 9.1.
    pub number: T,
}

impl<'t> Group<&'t [u8]> {
    /// That of the match at `start`, and where it lies.
    pub fn at(regex: &Regex, text: &'t [u8], start: usize) -> Option<(Self, Range<usize>)> {
        static EXPONENT: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("^[eE][-+]?[0-9]+").expect("the pattern is valid"));
        let groups = regex.captures_at(text, start)?;
        let mut groups = groups.iter().zip(regex.capture_names()).skip(1);
        let found =
            groups.find_map(|(group, name)| group.filter(|_| name != Some(ENDING_GROUP)))?;
        let rest = &text[found.end()..];
        let may_go_on = matches!(rest, [b'e' | b'E', ..])
            && found
                .as_bytes()
                .trim_ascii_start()
                .iter()
                .all(|byte| b"+-.0123456789".contains(byte));
        let more = may_go_on.then(|| EXPONENT.find(rest)).flatten().map_or(0, |it| it.len());
        let number = &text[found.start()..found.end() + more];
        (number.len() <= MAX_VALUE)
            .then(|| (Group { text: found.as_bytes(), number }, found.range()))
    }

    /// The number's text, less a full stop.
    pub fn digits(&self) -> Option<&'t str> {
        Some(std::str::from_utf8(self.number).ok()?.trim().trim_end_matches('.'))
    }

    pub fn value(&self) -> Option<f64> {
        self.digits()?.parse().ok().filter(|number: &f64| number.is_finite())
    }
}

impl Group<String> {
    pub fn bytes(&self) -> Group<&[u8]> {
        Group { text: self.text.as_bytes(), number: self.number.as_bytes() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Totals {
    pub min: f64,
    pub max: f64,
    pub sum: f64,
}

/// The totals of some matches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tally {
    #[default]
    Empty,
    Of(Totals),
    /// One of them is no number.
    Spoilt,
}

impl Tally {
    pub fn of(value: Option<f64>) -> Tally {
        value
            .map_or(Tally::Spoilt, |value| Tally::Of(Totals { min: value, max: value, sum: value }))
    }

    pub fn and(self, later: Tally) -> Tally {
        match (self, later) {
            (Tally::Empty, other) | (other, Tally::Empty) => other,
            (Tally::Of(a), Tally::Of(b)) if (a.sum + b.sum).is_finite() => Tally::Of(Totals {
                min: a.min.min(b.min),
                max: a.max.max(b.max),
                sum: a.sum + b.sum,
            }),
            _ => Tally::Spoilt,
        }
    }
}

/// All matches of one pattern that start before a log's tail.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Matches {
    pub pattern: String,
    pub count: u64,
    pub first: Option<Group<String>>,
    pub last: Option<Group<String>>,
    pub tally: Tally,
    /// Each, where they are few. See [`Matches::all`].
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub kept: Vec<Found>,
    /// Where in the tail the search goes on.
    pub resume: usize,
}

/// What one match gives a list or a family.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    pub ending: Option<String>,
    /// See [`Group::digits`].
    pub digits: Option<String>,
}

impl Found {
    /// Of the match at `start`. The ending is in lower case, with `_` for each space.
    pub fn at(regex: &Regex, text: &[u8], start: usize, group: Option<Group<&[u8]>>) -> Found {
        let ending = regex.captures_at(text, start).and_then(|it| it.name(ENDING_GROUP));
        let ending = ending.filter(|ending| ending.len() <= MAX_WORD).map(|ending| {
            let text = String::from_utf8_lossy(ending.as_bytes());
            crate::base::text::one_line(text.trim()).to_lowercase().replace(' ', "_")
        });
        let digits = group.and_then(|group| group.digits()).filter(|it| it.len() <= MAX_WORD);
        Found { ending, digits: digits.map(str::to_owned) }
    }
}

impl Matches {
    /// None where they were too many to keep.
    pub fn all(&self) -> Option<&[Found]> {
        (self.kept.len() as u64 == self.count).then_some(&self.kept)
    }
}

fn can_take(hir: &Hir, byte: u8) -> bool {
    match hir.kind() {
        HirKind::Literal(literal) => literal.0.contains(&byte),
        HirKind::Class(Class::Bytes(class)) => {
            class.iter().any(|it| (it.start()..=it.end()).contains(&byte))
        }
        HirKind::Class(Class::Unicode(class)) => {
            class.iter().any(|it| (it.start()..=it.end()).contains(&char::from(byte)))
        }
        other => other.subs().iter().any(|inner| can_take(inner, byte)),
    }
}

/// Whether it can skip any number of lines, as `(?s:.*)` does, and so match beyond [`REACH`].
fn skips_lines(hir: &Hir) -> bool {
    let takes_all = || (b' '..=b'~').chain([b'\n']).all(|byte| can_take(hir, byte));
    matches!(hir.kind(), HirKind::Repetition(it) if it.max.is_none() && takes_all())
        || hir.kind().subs().iter().any(skips_lines)
}

/// Takes a log piece by piece, and keeps only its [`Matches`].
pub struct Sieve {
    /// Each has its `resume` in `window`.
    patterns: Vec<(Regex, Matches)>,
    /// What is still to be searched, and one byte before it, which tells where a line starts.
    window: Vec<u8>,
    /// How full that may get. A planner waits while we search, so it is best done afterwards.
    pub capacity: usize,
    fed: u64,
}

impl Sieve {
    pub fn new<'p>(patterns: impl IntoIterator<Item = &'p str>) -> Sieve {
        let compile = |pattern: &str| {
            let parsed = ParserBuilder::new().unicode(false).utf8(false).build().parse(pattern);
            parsed.ok().filter(|hir| !skips_lines(hir))?;
            let matches = Matches { pattern: pattern.to_owned(), ..Default::default() };
            Some((compile_pattern(pattern).ok()?, matches))
        };
        Sieve {
            patterns: patterns.into_iter().filter_map(compile).collect(),
            window: Vec::new(),
            capacity: 256 * REACH,
            fed: 0,
        }
    }

    /// Takes in the matches that start before `end`.
    fn search(&mut self, end: usize) {
        let window = &self.window;
        let keep = |regex: &Regex, start| {
            let (Group { text, number }, _) = Group::at(regex, window, start)?;
            let [text, number] = [text, number].map(|it| String::from_utf8_lossy(it).into_owned());
            Some(Group { text, number })
        };
        for (regex, matches) in &mut self.patterns {
            let mut last = None;
            while let Some(found) = (matches.resume < end)
                .then(|| regex.find_at(window, matches.resume).filter(|found| found.start() < end))
                .flatten()
            {
                if matches.count == 0 {
                    matches.first = keep(regex, found.start());
                }
                if matches.tally != Tally::Spoilt
                    && let Some((group, _)) = Group::at(regex, window, found.start())
                {
                    matches.tally = matches.tally.and(Tally::of(group.value()));
                }
                if matches.count < MAX_KEPT {
                    let group = Group::at(regex, window, found.start()).map(|(group, _)| group);
                    matches.kept.push(Found::at(regex, window, found.start(), group));
                } else {
                    matches.kept = Vec::new();
                }
                (matches.count, last) = (matches.count + 1, Some(found.start()));
                matches.resume = found.end() + usize::from(found.is_empty());
            }
            matches.resume = matches.resume.max(end);
            if let Some(start) = last {
                matches.last = keep(regex, start);
            }
        }
    }

    pub fn feed(&mut self, bytes: &[u8]) {
        self.window.extend_from_slice(bytes);
        self.fed += bytes.len() as u64;
        if self.window.len() > self.capacity {
            let end = self.window.len() - REACH;
            self.search(end);
            self.window.drain(..end - 1);
            self.patterns.iter_mut().for_each(|(_, matches)| matches.resume -= end - 1);
        }
    }

    /// Gives nothing unless it was fed all `before` bytes that come before `tail`.
    pub fn finish(mut self, before: u64, tail: &[u8]) -> Vec<Matches> {
        if self.fed != before {
            return Vec::new();
        }
        let start = self.window.len();
        self.window.extend_from_slice(tail);
        // Nothing in the tail tells whether its first byte starts a line.
        self.search(start + 1);
        let in_tail =
            |(_, matches): (_, Matches)| Matches { resume: matches.resume - start, ..matches };
        self.patterns.into_iter().map(in_tail).collect()
    }
}
