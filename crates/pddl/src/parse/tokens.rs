//! Splits a file into words and lists, laid out flat in the order of the text.

use crate::{Span, limits};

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

/// A word or a list. A large file has millions, so it is kept small.
#[derive(Clone, Copy)]
pub(super) struct Token {
    pub start: u32,
    /// Where a word ends. A list has [`LIST`], and the index of the token after its last item.
    pub link: u32,
}

pub(super) const LIST: u32 = 1 << 31;
const _: () = assert!(limits::FILE_BYTES < LIST as usize);

impl Token {
    #[inline]
    pub fn is_list(self) -> bool {
        self.link >= LIST
    }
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

/// The file in lower case with its comments blanked, and its tokens. `locate` is asked where
/// the parentheses go wrong, if they do.
pub(super) fn scan(
    bytes: &[u8],
    locate: fn(&[u8]) -> Fault,
) -> Result<(String, Vec<Token>), Fault> {
    if bytes.len() > limits::FILE_BYTES {
        let message = format!("the file is larger than {} MiB", limits::FILE_BYTES >> 20);
        return Err(Fault::at(0, message, "use a smaller task"));
    }
    if is_utf16(bytes) {
        return Err(Fault::at(0, "the file is in UTF-16", "save it as UTF-8"));
    }
    let mut text = bytes.to_ascii_lowercase();
    let tokens = tokens(&mut text)?.ok_or_else(|| locate(&text))?;
    let text = String::from_utf8(text).map_err(|e| not_utf8(e.utf8_error().valid_up_to()))?;
    Ok((text, tokens))
}

/// None if the parentheses do not balance. It blanks the comments of `text`.
#[inline(never)]
fn tokens(text: &mut [u8]) -> Result<Option<Vec<Token>>, Fault> {
    let mut tokens: Vec<Token> = Vec::with_capacity(text.len() / 4);
    // While a list is open, its link is the list around it.
    let (mut innermost, mut depth, mut balanced, mut at) = (0, 0, true, 0);
    while let Some(&byte) = text.get(at) {
        let start = at;
        at += 1;
        if byte == b'(' {
            if depth == limits::NESTING {
                return Err(too_deep(start));
            }
            tokens.push(Token { start: start as u32, link: innermost });
            (innermost, depth) = (tokens.len() as u32 - 1, depth + 1);
        } else if byte == b')' && depth > 0 {
            let next = LIST | tokens.len() as u32;
            innermost = std::mem::replace(&mut tokens[innermost as usize].link, next);
            depth -= 1;
        } else if IN_WORD[byte as usize] || byte == b'?' {
            at = word_end(text, at)?;
            tokens.push(Token { start: start as u32, link: at as u32 });
        } else if !matches!(byte, b' ' | b'\n' | b'\t') {
            balanced &= byte != b')';
            let is_word;
            (at, is_word) = unusual(text, start)?;
            tokens.extend(is_word.then_some(Token { start: start as u32, link: at as u32 }));
        }
    }
    Ok((balanced && depth == 0).then_some(tokens))
}

#[cold]
fn too_deep(at: usize) -> Fault {
    let message = format!("lists are nested over {} deep", limits::NESTING);
    Fault::at(at, message, "flatten nested `and`, `or` and `+`")
}

/// Where a comment, a rarer blank or a word that starts outside ASCII ends, and whether it is a word.
#[inline(never)]
fn unusual(text: &mut [u8], start: usize) -> Result<(usize, bool), Fault> {
    let end = match text[start] {
        b';' => crate::step::line_end(text, start),
        // Also between definitions, where two files were joined.
        0xef if text[start..].starts_with(BOM) => start + BOM.len(),
        byte if byte == b')' || is_blank(byte) => return Ok((start + 1, false)),
        _ => return Ok((odd_word_end(text, start)?, true)),
    };
    text[start..end].fill(b' ');
    Ok((end, false))
}

/// Skips the bytes that surely continue a word, sixteen at a time. It may stop early.
#[inline(always)]
pub(crate) fn skip_plain(text: &[u8], mut at: usize) -> usize {
    // `;` and `?` differ in one bit. No branch is taken, so this compiles to vector code.
    let stops = |byte: u8| {
        u8::from((byte.wrapping_sub(b'*') > b'~' - b'*') | (byte | 4 == b'?')).wrapping_neg()
    };
    while let Some(bytes) = text[at..].first_chunk::<16>() {
        let mut marks = [0; 16];
        for at in 0..marks.len() {
            marks[at] = stops(bytes[at]);
        }
        let stops = u128::from_le_bytes(marks);
        if stops != 0 {
            return at + stops.trailing_zeros() as usize / 8;
        }
        at += bytes.len();
    }
    at
}

#[inline(always)]
fn word_end(text: &[u8], at: usize) -> Result<usize, Fault> {
    let at = skip_plain(text, at);
    match text.get(at) {
        Some(b' ' | b')' | b'\n') => Ok(at),
        _ => odd_word_end(text, at),
    }
}

fn odd_word_end(text: &[u8], mut at: usize) -> Result<usize, Fault> {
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
