//! MyND's format: a table of atoms, a table of actions, and rules as numbers.

use super::rules::{Kind, Policy, Rule};
use super::{Fault, skip_comments};
use crate::Span;
use crate::eval::Engine;
use crate::parse::is_blank;
use crate::step::words;
use rustc_hash::FxHashMap;

struct Reader<'a> {
    text: &'a [u8],
    at: usize,
}

impl<'a> Reader<'a> {
    /// A word, or all from a `(` to its `)`, with where it starts.
    fn token(&mut self) -> (usize, &'a [u8]) {
        let start = skip_comments(self.text, self.at);
        let rest = &self.text[start..];
        let length = match rest.first() {
            Some(b'(') => rest.iter().position(|&byte| byte == b')').map(|at| at + 1),
            _ => rest.iter().position(|&byte| is_blank(byte) || byte == b'('),
        };
        self.at = start + length.unwrap_or(rest.len());
        (start, &self.text[start..self.at])
    }

    fn expect<T>(
        &mut self,
        what: &'static str,
        read: impl FnOnce(&'a [u8]) -> Option<T>,
    ) -> Result<T, Fault> {
        let (start, token) = self.token();
        let at_end = self.at == self.text.len() && (token.is_empty() || !token[0].is_ascii_digit());
        read(token).ok_or(Fault::Expected { what, span: Span::new(start, self.at), at_end })
    }

    fn number(&mut self, what: &'static str, below: usize) -> Result<usize, Fault> {
        self.expect(what, |token| str::from_utf8(token).ok()?.parse().ok().filter(|n| *n < below))
    }

    /// A count, so many entries such as `(on a b)`, and `%%`.
    fn table(&mut self) -> Result<Vec<Vec<&'a [u8]>>, Fault> {
        let entry = |token: &'a [u8]| {
            let inside = token.strip_prefix(b"(")?.strip_suffix(b")")?;
            Some(words(inside).collect::<Vec<_>>())
                .filter(|w| !w.is_empty() && !inside.contains(&b'('))
        };
        let size = self.number("the size of a table", usize::MAX)?;
        let entries = (0..size).map(|_| self.expect("an entry such as `(on a b)`", entry));
        let entries = entries.collect::<Result<_, _>>()?;
        self.expect("`%%`", |token| (token == b"%%").then_some(entries))
    }
}

pub(super) fn read(engine: &mut Engine, text: &[u8]) -> Result<Policy, Fault> {
    let (mut reader, mut policy) = (Reader { text, at: 0 }, Policy::default());
    let atoms = reader.table()?.into_iter().map(|words| policy.atoms.number(engine, &words));
    let atoms: Vec<_> = atoms.collect::<Result<_, _>>()?;
    let actions =
        reader.table()?.into_iter().map(|words| policy.actions.number(engine.task, words));
    let actions: Vec<_> = actions.collect();
    reader.expect("`policy`", |token| (token == b"policy").then_some(()))?;
    let mut exact = FxHashMap::default();
    for _ in 0..reader.number("the number of rules", usize::MAX)? {
        let (start, mut state) = (skip_comments(text, reader.at), Vec::new());
        for _ in 0..reader.number("a rule's number of atoms", usize::MAX)? {
            state.extend(atoms[reader.number("an index into the table of atoms", atoms.len())?]);
        }
        let action = actions[reader.number("an index into the table of actions", actions.len())?];
        state.sort_unstable();
        state.dedup();
        engine.state.budget.store(64)?;
        exact.entry(state).or_insert(policy.rules.len() as u32);
        policy.rules.push(Rule {
            action,
            span: Span::new(start, reader.at),
            kind: Kind::Execute,
            guess: None,
        });
    }
    match reader.token() {
        (_, []) => Ok(Policy { exact: Some(exact), ..policy }),
        (start, _) => {
            let span = Span::new(start, reader.at);
            Err(Fault::Expected {
                what: "the end of the file after the last rule",
                span,
                at_end: false,
            })
        }
    }
}
