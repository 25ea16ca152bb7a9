//! Evaluates the little Python that a collection's `suites.py` is written in, and executes none:
//! functions that return lists of texts, made with `+`, `-`, `sorted`, `set`, `list` and calls.

use std::collections::HashSet;
use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;

/// The most tokens that one function may take to evaluate, and the most items of a list.
const MAX_STEPS: usize = 200_000;
const MAX_DEPTH: usize = 64;

/// Each function's tokens, by its name.
pub struct Functions<'a>(pub IndexMap<&'a str, Vec<&'a str>>);

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

impl<'a> Functions<'a> {
    /// Those that take no argument.
    pub fn of(source: &'a str) -> Functions<'a> {
        static FUNCTION: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"(?m)^def (\w+)\(\):(.*\n?(?:[ \t#].*\n?|\n)*)"));
        static TOKEN: LazyLock<Regex> =
            LazyLock::new(|| pattern(r#"#.*|"""(?s:.*?)"""|"[^"\\\n]*"|'[^'\\\n]*'|\w+|\S"#));
        let tokens = |body: &'a str| {
            let all = TOKEN.find_iter(body).map(|token| token.as_str());
            all.filter(|token| !token.starts_with('#') && !token.starts_with("\"\"\"")).collect()
        };
        let all = FUNCTION.captures_iter(source).map(|found| found.extract().1);
        Functions(all.map(|[name, body]| (name, tokens(body))).collect())
    }

    /// What the function `name` returns, unless it uses more of Python.
    pub fn call(&self, name: &str) -> Option<Vec<String>> {
        Evaluation { functions: self, rest: &[], steps: 0, depth: 0 }.call(name)
    }
}

struct Evaluation<'a> {
    functions: &'a Functions<'a>,
    rest: &'a [&'a str],
    steps: usize,
    depth: usize,
}

/// `template % number`, for one `%d` or `%02d`.
fn formatted(template: &str, number: u32) -> Option<String> {
    let (before, rest) = template.split_once('%')?;
    let (width, after) = rest.split_once('d').filter(|(_, after)| !after.contains('%'))?;
    let width: u8 = if width.is_empty() { 0 } else { width.strip_prefix('0')?.parse().ok()? };
    Some(format!("{before}{number:0width$}{after}", width = width.into()))
}

impl<'a> Evaluation<'a> {
    fn next(&mut self) -> Option<&'a str> {
        self.steps += 1;
        self.rest.split_off_first().copied().filter(|_| self.steps < MAX_STEPS)
    }

    fn takes(&mut self, token: &str) -> bool {
        self.rest.first() == Some(&token) && self.next().is_some()
    }

    fn expect(&mut self, token: &str) -> Option<()> {
        self.takes(token).then_some(())
    }

    fn call(&mut self, name: &str) -> Option<Vec<String>> {
        let outer = std::mem::replace(&mut self.rest, self.functions.0.get(name)?);
        self.expect("return")?;
        let value = self.sum().filter(|_| self.rest.is_empty());
        self.rest = outer;
        value
    }

    fn sum(&mut self) -> Option<Vec<String>> {
        self.depth += 1;
        (self.depth < MAX_DEPTH).then_some(())?;
        let mut all = self.term()?;
        loop {
            if self.takes("+") || self.takes("|") {
                all.extend(self.term()?);
            } else if self.takes("-") {
                let removed = HashSet::<String>::from_iter(self.term()?);
                all.retain(|item| !removed.contains(item));
            } else {
                self.depth -= 1;
                return Some(all);
            }
        }
    }

    /// Repeated items stay, since a suite has each task once anyway.
    fn term(&mut self) -> Option<Vec<String>> {
        let value = match self.next()? {
            "[" => return self.list(),
            "(" => self.sum()?,
            name => {
                self.expect("(")?;
                match name {
                    "set" | "list" => self.sum()?,
                    "sorted" => {
                        let mut all = self.sum()?;
                        all.sort();
                        all
                    }
                    _ => self.call(name)?,
                }
            }
        };
        self.expect(")").map(|()| value)
    }

    /// Items up to and with the closing bracket.
    fn items<T>(&mut self, item: impl Fn(&'a str) -> Option<T>) -> Option<Vec<T>> {
        let mut all = Vec::new();
        while !self.takes("]") {
            all.push(item(self.next()?)?);
            (self.takes(",") || self.rest.first() == Some(&"]")).then_some(())?;
        }
        Some(all)
    }

    /// `['a', 'b']` or `['p%02d' % n for n in [1, 2]]`, after the first bracket.
    fn list(&mut self) -> Option<Vec<String>> {
        let text = |token: &'a str| token.strip_prefix(['"', '\''])?.strip_suffix(['"', '\'']);
        match self.rest {
            [template, "%", name, "for", same, "in", "[", rest @ ..] if name == same => {
                self.rest = rest;
                let all = self.items(|number| formatted(text(template)?, number.parse().ok()?))?;
                self.expect("]").map(|()| all)
            }
            _ => self.items(|token| text(token).map(str::to_owned)),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const SOURCE: &str = r#"
def a():
    """Two."""
    return ['y', # one
        "x",]

def b():
    return sorted(a() + ['d:p%02d.pddl' % n for n in [4, 12]]) + list(set(a()) - set(['x']))

def endless():
    return endless()

def more():
    return a()[1:]
"#;

    #[test]
    fn evaluates_lists_and_refuses_the_rest() {
        let functions = Functions::of(SOURCE);
        assert_eq!(functions.call("b").unwrap(), ["d:p04.pddl", "d:p12.pddl", "x", "y", "y"]);
        assert_eq!([functions.call("endless"), functions.call("more")], [None, None]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_open_bracket_gives_no_list(body in r"(a\(\)|['x', +%-]|\[){0,12}") {
            let source = format!("{SOURCE}def c():\n    return [{body}");
            prop_assert_eq!(Functions::of(&source).call("c"), None);
        }
    }
}
