//! Placeholders in a planner's command.
//!
//! `{name}` is a placeholder, `{{name}}` is the text `{name}`, and any other brace is plain text.
//! So is a shell's `${NAME}`, unless a placeholder has that name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use crate::task::Format;

/// Filled in for each run; they stay as they are in the command that names a run.
pub static RUN_PLACEHOLDERS: LazyLock<Vec<&str>> = LazyLock::new(|| {
    let own = ["plan", "seed", "time_limit", "memory_limit", "heap_limit", "dir"];
    indexmap::IndexSet::<_>::from_iter(Format::placeholders().chain(own)).into_iter().collect()
});

/// Bounds on what placeholders that use each other may expand to.
const MAX_DEPTH: usize = 8;
const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, PartialEq, Eq)]
enum Piece<'a> {
    Text(&'a str),
    /// `{{name}}`
    Escaped(&'a str),
    Placeholder {
        name: &'a str,
        after_dollar: bool,
    },
}

pub fn is_placeholder_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

fn pieces(word: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut done = 0;
    for (open, _) in word.match_indices('{') {
        let name = word[open + 1..].split(['{', '}']).next().unwrap_or_default();
        let close = open + 1 + name.len();
        if !is_placeholder_name(name) || !word[close..].starts_with('}') {
            continue;
        }
        let before = &word[done..open];
        match before.strip_suffix('{').filter(|_| word[close..].starts_with("}}")) {
            Some(before) => {
                pieces.extend([Piece::Text(before), Piece::Escaped(name)]);
                done = close + 2;
            }
            None => {
                let after_dollar = before.ends_with('$');
                pieces.extend([Piece::Text(before), Piece::Placeholder { name, after_dollar }]);
                done = close + 1;
            }
        }
    }
    pieces.push(Piece::Text(&word[done..]));
    pieces.retain(|piece| *piece != Piece::Text(""));
    pieces
}

/// The placeholders that `word` must be given.
pub fn placeholders(word: &str) -> impl Iterator<Item = &str> {
    pieces(word).into_iter().filter_map(|piece| match piece {
        Piece::Placeholder { name, after_dollar: false } => Some(name),
        _ => None,
    })
}

/// Whether `command` tells a planner its time limit. Nothing else does: the environment has no
/// placeholders, and the supervisor sets no CPU rlimit.
pub fn tells_time_limit(command: &[String]) -> bool {
    let mut pieces = command.iter().flat_map(|word| pieces(word));
    pieces.any(|piece| matches!(piece, Piece::Placeholder { name: "time_limit", .. }))
}

/// The last step: fills in what `value` knows, and resolves escapes.
pub fn fill(word: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let text = |piece| match piece {
        Piece::Text(text) => text.to_owned(),
        Piece::Escaped(name) => format!("{{{name}}}"),
        Piece::Placeholder { name, .. } => value(name).unwrap_or_else(|| format!("{{{name}}}")),
    };
    pieces(word).into_iter().map(text).collect()
}

#[derive(Debug, PartialEq, Eq)]
pub enum ExpandError {
    Unknown(String),
    /// A list of several arguments, or of none, stands inside a longer argument.
    ListInWord(String),
    Endless(String),
}

/// Expands `{args}` and the lab's own placeholders.
pub struct Expander<'a> {
    values: &'a BTreeMap<String, Vec<String>>,
    /// The placeholders that were met.
    pub used: BTreeSet<String>,
    bytes: usize,
}

impl<'a> Expander<'a> {
    pub fn new(values: &'a BTreeMap<String, Vec<String>>) -> Self {
        Expander { values, used: BTreeSet::new(), bytes: 0 }
    }

    pub fn expand<S: AsRef<str>>(&mut self, words: &[S]) -> Result<Vec<String>, ExpandError> {
        self.words(words, 0)
    }

    fn words<S: AsRef<str>>(
        &mut self,
        words: &[S],
        depth: usize,
    ) -> Result<Vec<String>, ExpandError> {
        let mut expanded = Vec::new();
        for word in words {
            self.bytes += word.as_ref().len() + 1;
            let pieces = pieces(word.as_ref());
            match pieces[..] {
                [Piece::Placeholder { name, .. }] if self.values.contains_key(name) => {
                    expanded.extend(self.value(name, depth)?);
                }
                _ => expanded.push(self.word(&pieces, depth)?),
            }
        }
        Ok(expanded)
    }

    fn word(&mut self, pieces: &[Piece<'_>], depth: usize) -> Result<String, ExpandError> {
        let mut word = String::new();
        for piece in pieces {
            match *piece {
                Piece::Text(text) => word += text,
                Piece::Escaped(name) => word += &format!("{{{{{name}}}}}"),
                Piece::Placeholder { name, .. } if self.values.contains_key(name) => {
                    match &self.value(name, depth)?[..] {
                        [only] => word += only,
                        _ => return Err(ExpandError::ListInWord(name.to_owned())),
                    }
                }
                Piece::Placeholder { name, after_dollar } => {
                    if !after_dollar && !RUN_PLACEHOLDERS.contains(&name) {
                        return Err(ExpandError::Unknown(name.to_owned()));
                    }
                    self.used.insert(name.to_owned());
                    word += &format!("{{{name}}}");
                }
            }
        }
        Ok(word)
    }

    fn value(&mut self, name: &str, depth: usize) -> Result<Vec<String>, ExpandError> {
        if depth == MAX_DEPTH || self.bytes > MAX_BYTES {
            return Err(ExpandError::Endless(name.to_owned()));
        }
        self.used.insert(name.to_owned());
        self.words(&self.values[name], depth + 1)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn expand(words: &[&str]) -> Result<Vec<String>, ExpandError> {
        let values = [
            ("args", vec!["--search", "wastar(w={w})"]),
            ("w", vec!["5"]),
            ("none", vec![]),
            ("loop", vec!["{loop}"]),
        ];
        let owned = |words: Vec<&str>| words.into_iter().map(String::from).collect();
        let values = values.into_iter().map(|(name, words)| (name.into(), owned(words))).collect();
        let words = Expander::new(&values).expand(words)?;
        Ok(words
            .iter()
            .map(|word| fill(word, |name| (name == "seed").then(|| "7".into())))
            .collect())
    }

    #[test]
    fn lists_splice_and_values_nest() {
        let words = expand(&["fd", "{none}", "{args}", "--seed={seed}", ""]).unwrap();
        assert_eq!(words, ["fd", "--search", "wastar(w=5)", "--seed=7", ""]);
    }

    #[test]
    fn other_braces_are_text() {
        let words = expand(&["{\"w\":{w}}", "${HOME}", "awk '{{print}}'", "{}", "{{w}}"]).unwrap();
        assert_eq!(words, ["{\"w\":5}", "${HOME}", "awk '{print}'", "{}", "{w}"]);
    }

    #[test]
    fn the_time_limit_is_told_wherever_it_is_filled_in() {
        for word in ["{time_limit}", "-t={time_limit}s", "${time_limit}", "{{time_limit}}", "{w}"] {
            let is_filled = fill(word, |name| (name == "time_limit").then(|| "7".into()));
            assert_eq!(tells_time_limit(&[word.into()]), is_filled.contains('7'), "{word}");
        }
    }

    #[test]
    fn faults_name_the_placeholder() {
        assert_eq!(expand(&["{domian}"]), Err(ExpandError::Unknown("domian".into())));
        assert_eq!(expand(&["-{args}"]), Err(ExpandError::ListInWord("args".into())));
        assert_eq!(expand(&["{loop}"]), Err(ExpandError::Endless("loop".into())));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_word_with_nothing_to_fill_stays_whole(word in "[{}$aé ]{0,12}") {
            prop_assume!(!word.contains("{{"));
            prop_assert_eq!(fill(&word, |_| None), word);
        }
    }
}
