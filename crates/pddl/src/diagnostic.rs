//! Faults found in a file, as plain data.

use serde::{Deserialize, Serialize};
use std::{fmt, ops::Range};

/// A range of the bytes that were given, BOM and all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// Offsets fit, since no file past [`crate::limits::FILE_BYTES`] is read.
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The line of `bytes` on which the span starts, from 1.
    pub fn line(self, bytes: &[u8]) -> usize {
        let ends_line = |i: &usize| match bytes[*i] {
            b'\r' => bytes.get(i + 1) != Some(&b'\n'),
            byte => byte == b'\n',
        };
        1 + (0..bytes.len().min(self.start as usize)).filter(ends_line).count()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// The file has no clear meaning.
    Error,
    /// Suspicious, but the meaning is clear.
    Warning,
}

/// Which bytes a span points into. Loading a problem can find a fault in its domain.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum File {
    Domain,
    Problem,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub severity: Severity,
    pub file: File,
    pub span: Span,
    pub message: String,
    pub fix: Option<String>,
}

/// Why a file did not load: at least one error, with the warnings, in the order of the file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.iter().filter(|d| d.severity == Severity::Error)
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut errors = self.errors();
        if let Some(first) = errors.next() {
            let file = match first.file {
                File::Domain => "domain",
                File::Problem => "problem",
            };
            write!(f, "in the {file}: {}", first.message)?;
        }
        match errors.count() {
            0 => Ok(()),
            more => write!(f, " (and {more} more)"),
        }
    }
}

impl std::error::Error for Diagnostics {}

/// Text from a file, made short and printable for a message.
pub(crate) fn excerpt(text: impl AsRef<[u8]>) -> String {
    const LENGTH: usize = 160;
    let bytes = text.as_ref();
    let printable = |c: char| match c {
        _ if c.is_ascii_whitespace() => ' ',
        _ if c.is_control() => char::REPLACEMENT_CHARACTER,
        _ => c,
    };
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(LENGTH)]);
    let dots = if bytes.len() > LENGTH { "..." } else { "" };
    head.chars().map(printable).chain(dots.chars()).collect()
}

/// "1 argument", "2 arguments".
pub(crate) fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// "did you mean `x`?", if a name is close to the word.
pub(crate) fn suggest<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> Option<String> {
    if word.len() > 64 {
        return None;
    }
    let allowed = word.len().div_ceil(4).min(3);
    let (distance, name) = names
        .into_iter()
        .take(5_000)
        .filter(|name| *name != word && name.len().abs_diff(word.len()) <= allowed)
        .map(|name| (strsim::osa_distance(word, name), name))
        .min_by_key(|(distance, _)| *distance)?;
    (distance <= allowed && distance < word.len()).then(|| format!("did you mean `{name}`?"))
}
