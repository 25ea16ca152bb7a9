//! A fault in somebody's file: where it is, what is wrong, and how to fix it.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// How much of a long line is shown on each side of a fault, in bytes.
const CONTEXT: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Fault {
    /// As the person would type it.
    pub file: String,
    /// Absent where the file as a whole is at fault.
    pub place: Option<Box<Place>>,
    pub severity: Severity,
    pub message: String,
    pub fix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
}

/// A stretch of one line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Place {
    /// From 1.
    pub line: usize,
    /// In characters, from 1.
    pub column: usize,
    pub before: String,
    pub marked: String,
    pub after: String,
}

impl Place {
    fn new(source: &[u8], span: Range<usize>) -> Place {
        let start = span.start.min(source.len());
        let newline = if source.contains(&b'\n') { b'\n' } else { b'\r' };
        let line_start = memchr::memrchr(newline, &source[..start]).map_or(0, |at| at + 1);
        let line_end =
            memchr::memchr2(b'\n', b'\r', &source[start..]).map_or(source.len(), |at| start + at);
        let end = span.end.clamp(start, line_end.min(start + 2 * CONTEXT));
        let text = |range: Range<usize>| {
            String::from_utf8_lossy(&source[range]).replace('\u{feff}', "").replace('\t', " ")
        };
        Place {
            line: memchr::memchr_iter(newline, &source[..start]).count() + 1,
            column: text(line_start..start).chars().count() + 1,
            before: text(line_start.max(start.saturating_sub(CONTEXT))..start),
            marked: text(start..end),
            after: text(end..line_end.min(end + CONTEXT)),
        }
    }
}

impl Fault {
    pub fn error(file: impl Into<String>, message: impl Into<String>) -> Fault {
        let (file, message) = (file.into(), message.into());
        Fault { file, place: None, severity: Severity::Error, message, fix: None }
    }

    /// Points at the bytes `span` of the file's content, `source`.
    pub fn at(self, source: &[u8], span: Range<usize>) -> Fault {
        Fault { place: Some(Box::new(Place::new(source, span))), ..self }
    }

    pub fn fix(self, fix: impl Into<String>) -> Fault {
        Fault { fix: Some(fix.into()), ..self }
    }

    pub fn warning(self) -> Fault {
        Fault { severity: Severity::Warning, ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// A fault that the PDDL reader found in `source`, the content of `file`.
    pub fn of_pddl(file: &str, source: &[u8], found: &planalyze_pddl::Diagnostic) -> Fault {
        let fault = Fault::error(file, &found.message).at(source, found.span.range());
        let fault = Fault { fix: found.fix.clone(), ..fault };
        if found.severity == planalyze_pddl::Severity::Error { fault } else { fault.warning() }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.severity.serialize(&mut *f)?;
        write!(f, ": {}\n  --> {}", self.message, self.file)?;
        if let Some(Place { line, column, before, marked, after }) = self.place.as_deref() {
            let gutter = format!("{line:4}");
            let indent = " ".repeat(before.chars().count());
            let marks = "^".repeat(marked.chars().count().max(1));
            write!(f, ":{line}:{column}\n{gutter} | {before}{marked}{after}\n")?;
            write!(f, "{:width$} | {indent}{marks}", "", width = gutter.len())?;
        }
        match &self.fix {
            Some(fix) => write!(f, "\n  fix: {fix}"),
            None => Ok(()),
        }
    }
}

/// What to say about an unknown `name`: the nearest of `known`, or else all of them.
pub fn suggest<S: AsRef<str>>(name: &str, known: impl IntoIterator<Item = S>) -> String {
    let known: Vec<S> = known.into_iter().collect();
    let name = name.to_lowercase();
    let likeness = |other: &S| {
        let other = other.as_ref().to_lowercase();
        strsim::normalized_damerau_levenshtein(&name, &other)
            .max(strsim::jaro_winkler(&name, &other) - 0.25)
    };
    let nearest = known.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest {
        None => "there are none to choose from yet".to_owned(),
        Some(nearest) if likeness(nearest) >= 0.6 => {
            format!("did you mean `{}`?", nearest.as_ref())
        }
        Some(_) => {
            let shown: Vec<_> =
                known.iter().take(20).map(|s| format!("`{}`", s.as_ref())).collect();
            let more = if known.len() > shown.len() { ", ..." } else { "" };
            format!("use one of {}{more}", shown.join(", "))
        }
    }
}
