//! Splits a file into words and lists, laid out flat in the order of the text.

use super::balance;
use crate::diagnostic::excerpt;
use crate::{Diagnostic, Diagnostics, File, Severity, Span, limits};

pub(crate) const BOM: &[u8] = b"\xef\xbb\xbf";

pub(crate) fn is_utf16(bytes: &[u8]) -> bool {
    matches!(bytes, [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
}

/// White space, with the vertical tab and the end-of-file mark of old editors.
pub(crate) const fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r' | 0x1a)
}

/// The bytes that continue a word. A `?` starts a new one, as in `(aircraft?a)`.
const IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], b'!');
    while byte <= b'~' {
        table[byte as usize] = !matches!(byte, b'(' | b')' | b';' | b'?');
        byte += 1;
    }
    table
};

/// A word, or a list whose items are the tokens from here up to `next`.
#[derive(Clone, Copy)]
struct Token {
    span: Span,
    next: u32,
}

pub(super) struct Tree {
    /// The file in lower case with its comments blanked, so offsets are those of the original.
    text: String,
    tokens: Vec<Token>,
}

/// A fault that stops the reading of a file.
pub(super) struct Fault {
    pub span: Span,
    pub message: String,
    pub fix: &'static str,
}

impl Fault {
    pub fn at(offset: usize, message: impl Into<String>, fix: &'static str) -> Self {
        Self { span: Span::new(offset, offset + 1), message: message.into(), fix }
    }
}

impl Tree {
    pub fn parse(bytes: &[u8], file: File) -> Result<Self, Diagnostics> {
        Self::scan(bytes).map_err(|Fault { span, message, fix }| {
            let (severity, fix) = (Severity::Error, Some(fix.into()));
            Diagnostics(vec![Diagnostic { severity, file, span, message, fix }])
        })
    }

    fn scan(bytes: &[u8]) -> Result<Self, Fault> {
        if bytes.len() > limits::FILE_BYTES {
            let message = format!("the file is larger than {} MiB", limits::FILE_BYTES >> 20);
            return Err(Fault::at(0, message, "use a smaller task"));
        }
        if is_utf16(bytes) {
            return Err(Fault::at(0, "the file is in UTF-16", "save it as UTF-8"));
        }
        let mut text = bytes.to_ascii_lowercase();
        let mut tokens: Vec<Token> = Vec::with_capacity(text.len() / 4);
        let mut open: Vec<usize> = Vec::new();
        let mut balanced = true;
        let mut at = 0;
        while let Some(&byte) = text.get(at) {
            let start = at;
            at += 1;
            match byte {
                b'(' => {
                    if open.len() == limits::NESTING {
                        let message = format!("lists are nested over {} deep", limits::NESTING);
                        return Err(Fault::at(
                            start,
                            message,
                            "flatten nested `and`, `or` and `+`",
                        ));
                    }
                    open.push(tokens.len());
                    tokens.push(Token { span: Span::new(start, at), next: 0 });
                }
                b')' => match open.pop() {
                    Some(list) => {
                        tokens[list].span.end = at as u32;
                        tokens[list].next = tokens.len() as u32;
                    }
                    None => balanced = false,
                },
                b';' => {
                    let line = text[at..].iter().position(|b| matches!(b, b'\n' | b'\r'));
                    at = line.map_or(text.len(), |length| at + length);
                    text[start..at].fill(b' ');
                }
                _ if is_blank(byte) => {}
                // Also between definitions, where two files were joined.
                0xef if text[start..].starts_with(BOM) => {
                    at = start + BOM.len();
                    text[start..at].fill(b' ');
                }
                _ => {
                    at = word_end(&text, start + usize::from(byte == b'?'))?;
                    let next = tokens.len() as u32 + 1;
                    tokens.push(Token { span: Span::new(start, at), next });
                }
            }
        }
        if !balanced || !open.is_empty() {
            return Err(balance::locate(&text));
        }
        let text = String::from_utf8(text).map_err(|e| not_utf8(e.utf8_error().valid_up_to()))?;
        Ok(Self { text, tokens })
    }

    pub fn forms(&self) -> Items<'_> {
        Items { tree: self, at: 0, end: self.tokens.len() as u32 }
    }
}

#[inline]
fn word_end(text: &[u8], mut at: usize) -> Result<usize, Fault> {
    loop {
        while text.get(at).is_some_and(|&byte| IN_WORD[byte as usize]) {
            at += 1;
        }
        match text.get(at) {
            Some(&byte) if !byte.is_ascii_graphic() && !is_blank(byte) => at += letter(text, at)?,
            _ => return Ok(at),
        }
    }
}

/// The length of a letter outside ASCII. Anything else, such as a no-break space, is a fault.
#[cold]
fn letter(text: &[u8], at: usize) -> Result<usize, Fault> {
    let chunk = text[at..text.len().min(at + 4)].utf8_chunks().next();
    match chunk.and_then(|chunk| chunk.valid().chars().next()) {
        Some(c) if c.is_alphanumeric() => Ok(c.len_utf8()),
        Some(c) => Err(Fault {
            span: Span::new(at, at + c.len_utf8()),
            message: format!("the character U+{:04X} is not allowed outside comments", c as u32),
            fix: "retype it in plain ASCII; it may look like a space or a hyphen",
        }),
        None => Err(not_utf8(at)),
    }
}

fn not_utf8(at: usize) -> Fault {
    Fault::at(at, "a byte outside comments is not UTF-8", "save the file as UTF-8")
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
        self.token().span
    }

    #[inline]
    pub fn is_list(self) -> bool {
        self.tree.text.as_bytes()[self.span().start as usize] == b'('
    }

    #[inline]
    pub fn word(self) -> Option<&'a str> {
        (!self.is_list()).then(|| &self.tree.text[self.span().range()])
    }

    /// A list's items. A word has none.
    #[inline]
    pub fn items(self) -> Items<'a> {
        Items { tree: self.tree, at: self.index + 1, end: self.token().next }
    }

    /// The word that starts a list, or nothing.
    #[inline]
    pub fn head(self) -> &'a str {
        self.items().next().and_then(Node::word).unwrap_or_default()
    }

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

#[derive(Clone, Copy)]
pub(super) struct Items<'a> {
    tree: &'a Tree,
    at: u32,
    end: u32,
}

impl<'a> Items<'a> {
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
            self.at = node.token().next;
            node
        })
    }
}
