//! Walks a file's words and lists.

use super::tokens::{Fault, LIST, Token, scan};
use crate::diagnostic::excerpt;
use crate::{Diagnostic, Diagnostics, File, Severity, Span};

pub(super) struct Tree {
    /// The file in lower case with its comments blanked, so offsets are those of the original.
    text: String,
    tokens: Vec<Token>,
}

impl Tree {
    pub fn parse(bytes: &[u8], file: File) -> Result<Self, Diagnostics> {
        scan(bytes, super::balance::locate).map(|(text, tokens)| Self { text, tokens }).map_err(
            |Fault { span, message, fix }| {
                let (severity, fix) = (Severity::Error, Some(fix.into()));
                Diagnostics(vec![Diagnostic { severity, file, span, message, fix }])
            },
        )
    }

    pub fn forms(&self) -> Items<'_> {
        Items { tree: self, at: 0, end: self.tokens.len() as u32 }
    }
}

/// A word or a list.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    tree: &'a Tree,
    index: u32,
}

impl<'a> Node<'a> {
    #[inline]
    fn token(self) -> Token {
        self.tree.tokens[self.index as usize]
    }

    #[inline]
    pub fn span(self) -> Span {
        let Token { start, link } = self.token();
        if self.is_list() { self.list_span() } else { Span { start, end: link } }
    }

    /// A list's end is not kept, so it is found from its last word or empty list.
    #[cold]
    fn list_span(self) -> Span {
        let (start, mut last, mut open) = (self.start(), self, 0);
        while last.is_list() {
            open += 1;
            let Some(item) = last.items().last() else { break };
            last = item;
        }
        let from = if last.is_list() { last.start() } else { last.token().link as usize };
        let closers = self.tree.text[from..].match_indices(')').take(open);
        Span::new(start, closers.last().map_or(from, |(at, _)| from + at + 1))
    }

    #[inline]
    fn start(self) -> usize {
        self.token().start as usize
    }

    #[inline]
    pub fn is_list(self) -> bool {
        self.token().is_list()
    }

    #[inline]
    pub fn word(self) -> Option<&'a str> {
        let token = self.token();
        (!token.is_list()).then(|| &self.tree.text[token.start as usize..token.link as usize])
    }

    /// The index of the token after it.
    #[inline]
    fn next(self) -> u32 {
        if self.is_list() { self.token().link - LIST } else { self.index + 1 }
    }

    /// A list's items. A word has none.
    #[inline]
    pub fn items(self) -> Items<'a> {
        Items { tree: self.tree, at: self.index + 1, end: self.next() }
    }

    /// The items of a list that holds no list.
    #[inline(always)]
    pub fn flat(self) -> Option<Flat<'a>> {
        let tokens = &self.tree.tokens[self.index as usize + 1..self.next() as usize];
        let (&head, rest) = tokens.split_first()?;
        let text = self.tree.text.as_bytes();
        (!tokens.iter().any(|token| token.is_list())).then(|| Flat {
            head: &text[head.start as usize..head.link as usize],
            arguments: rest.len(),
        })
    }

    /// The word that starts a list, or nothing.
    #[inline]
    pub fn head(self) -> &'a str {
        self.items().next().and_then(Node::word).unwrap_or_default()
    }

    #[inline]
    pub fn head_span(self) -> Span {
        self.items().next().unwrap_or(self).span()
    }

    /// A list's items after the first.
    #[inline]
    pub fn tail(self) -> Items<'a> {
        let mut items = self.items();
        items.next();
        items
    }

    /// The parts of `(and ...)`, or of `()`.
    pub fn conjuncts(self) -> Option<Items<'a>> {
        let is_empty = self.is_list() && self.items().next().is_none();
        (is_empty || self.head() == "and").then(|| self.tail())
    }

    /// Enough of it to recognise in a message.
    pub fn brief(self) -> String {
        match (self.word(), self.items().count()) {
            (Some(word), _) => excerpt(word),
            (None, 0) => "()".into(),
            (None, 1) if !self.head().is_empty() => format!("({})", excerpt(self.head())),
            (None, _) => format!("({} ...)", excerpt(self.head())),
        }
    }
}

/// What tells one kind of atom from another.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Flat<'a> {
    pub head: &'a [u8],
    pub arguments: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Items<'a> {
    tree: &'a Tree,
    at: u32,
    end: u32,
}

impl<'a> Items<'a> {
    /// Whether they are the same words and lists.
    pub fn same_as(self, other: Self) -> bool {
        let same = |(a, b): (Node, Node)| a.word() == b.word() && a.items().same_as(b.items());
        self.count() == other.count() && self.zip(other).all(same)
    }

    pub fn none(self) -> Self {
        Self { at: self.end, ..self }
    }

    pub fn exactly<const N: usize>(mut self) -> Option<[Node<'a>; N]> {
        let mut nodes = [Node { tree: self.tree, index: 0 }; N];
        for node in &mut nodes {
            *node = self.next()?;
        }
        self.next().is_none().then_some(nodes)
    }
}

impl<'a> Iterator for Items<'a> {
    type Item = Node<'a>;

    #[inline]
    fn next(&mut self) -> Option<Node<'a>> {
        (self.at < self.end).then(|| {
            let node = Node { tree: self.tree, index: self.at };
            self.at = node.next();
            node
        })
    }
}
