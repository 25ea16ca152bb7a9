//! Mailbox contents, each stored once and known by a number.

use rustc_hash::FxHashMap;

pub const EMPTY: u32 = 0;
const UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Word {
    length: u32,
    first: u32,
    last: u32,
    without_last: u32,
    /// Found when first asked for.
    without_first: u32,
}

pub struct Words {
    words: Vec<Word>,
    appended: FxHashMap<(u32, u32), u32>,
}

impl Words {
    pub fn new() -> Words {
        let empty =
            Word { length: 0, first: 0, last: 0, without_last: EMPTY, without_first: EMPTY };
        Words { words: vec![empty], appended: FxHashMap::default() }
    }

    pub fn bytes(&self) -> usize {
        self.words.len() * 48
    }

    pub fn length(&self, word: u32) -> u32 {
        self.words[word as usize].length
    }

    pub fn first(&self, word: u32) -> Option<u32> {
        (word != EMPTY).then(|| self.words[word as usize].first)
    }

    pub fn append(&mut self, word: u32, message: u32) -> u32 {
        *self.appended.entry((word, message)).or_insert_with(|| {
            let Word { length, first, .. } = self.words[word as usize];
            let (first, without_first) =
                if word == EMPTY { (message, EMPTY) } else { (first, UNKNOWN) };
            let length = length + 1;
            self.words.push(Word {
                length,
                first,
                last: message,
                without_last: word,
                without_first,
            });
            self.words.len() as u32 - 1
        })
    }

    pub fn without_first(&mut self, mut word: u32) -> u32 {
        let mut longer = Vec::new();
        while self.words[word as usize].without_first == UNKNOWN {
            longer.push(word as usize);
            word = self.words[word as usize].without_last;
        }
        let mut rest = self.words[word as usize].without_first;
        for word in longer.into_iter().rev() {
            rest = self.append(rest, self.words[word].last);
            self.words[word].without_first = rest;
        }
        rest
    }
}
