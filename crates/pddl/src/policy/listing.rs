//! The formats of PRP and Paladinus: `If holds:` lines, each followed by an action.

use super::rules::{Guess, Kind, Policy, Rule};
use super::trie::Literal;
use super::{Fault, skip_comments};
use crate::eval::Engine;
use crate::parse::is_blank;
use crate::step::{line_end, words};
use crate::{PolicyFormat, Span};
use rustc_hash::FxHashMap;

const NONE_OF_THOSE: &[u8] = b"<none of those>";

/// The lines that are neither blank nor comments.
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = (Span, &[u8])> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = skip_comments(text, end);
        end = line_end(text, start);
        (start < text.len()).then(|| (Span::new(start, end), text[start..end].trim_ascii_end()))
    })
}

/// A value of one of PRP's variables.
#[derive(Clone, Copy)]
enum Value {
    Literal(Literal),
    MadeUp,
    NoneOfThose,
}

/// A variable of PRP's `Mapping:`.
#[derive(Default)]
struct Variable {
    atoms: Vec<u32>,
    has_none: bool,
}

struct Reader<'a, 'e, 't> {
    engine: &'e mut Engine<'t>,
    policy: Policy,
    /// What the text of each value or literal met so far means.
    values: FxHashMap<&'a [u8], Value>,
    variables: Vec<Variable>,
    variable_names: FxHashMap<&'a [u8], u32>,
    variable_of_atom: FxHashMap<u32, u32>,
    /// The condition being read.
    literals: Vec<Literal>,
    guess: Guess,
}

pub(super) fn read(
    engine: &mut Engine,
    text: &[u8],
    format: PolicyFormat,
) -> Result<Policy, Fault> {
    let (policy, values, variables, variable_names, variable_of_atom, literals, guess) =
        Default::default();
    let mut reader = Reader {
        engine,
        policy,
        values,
        variables,
        variable_names,
        variable_of_atom,
        literals,
        guess,
    };
    let expected =
        |what, span: Span| Fault::Expected { what, span, at_end: span.end as usize == text.len() };
    let is_prp = format == PolicyFormat::Prp;
    let mut lines = lines(text);
    while let Some((span, line)) = lines.next() {
        if is_prp
            && (matches!(line, b"mapping:" | b"policy:" | b"fsap:")
                || reader.mapping(line)?.is_some())
        {
            continue;
        }
        let condition = line.strip_prefix(b"if holds:").ok_or(expected("`If holds:`", span))?;
        match is_prp {
            true => reader
                .prp_condition(condition)?
                .ok_or(expected("atoms such as `on(a, b)/not(lit())`", span))?,
            false => reader
                .paladinus_condition(condition)?
                .ok_or(expected("atoms such as `(on a b), (not (lit))`", span))?,
        }
        let end = Span::new(text.len(), text.len());
        let (last, line) = lines.next().ok_or(expected("`Execute:` and an action", end))?;
        let rule = Span { start: span.start, end: last.end };
        let is_cut = last.end as usize == text.len();
        reader.rule(line, rule, is_cut)?.ok_or(expected("`Execute:` and an action", last))?;
    }
    let Reader { mut policy, variables, .. } = reader;
    let with_none = (0..).zip(variables).filter(|(_, variable)| variable.has_none);
    policy.variables = with_none.map(|(number, variable)| (number, variable.atoms)).collect();
    policy.partial.finish();
    Ok(policy)
}

/// None where the text is not of the expected form.
type Parsed<T> = Result<Option<T>, Fault>;

impl<'a> Reader<'a, '_, '_> {
    fn atom(&mut self, words: &[&[u8]], positive: bool) -> Parsed<Value> {
        if words.is_empty() {
            return Ok(None);
        }
        let number = self.policy.atoms.number(self.engine, words)?;
        Ok(Some(number.map_or(Value::MadeUp, |atom| Value::Literal((atom, positive)))))
    }

    /// `on(a, b)`, `not(on(a, b))` or `<none of those>`, or as Fast Downward's translator writes
    /// them, with `Atom` or `NegatedAtom`.
    fn prp_value(&mut self, text: &'a [u8]) -> Parsed<Value> {
        if let Some(&value) = self.values.get(text) {
            return Ok(Some(value));
        }
        if text == NONE_OF_THOSE {
            return Ok(Some(Value::NoneOfThose));
        }
        let negated = text.strip_prefix(b"not(").and_then(|rest| rest.strip_suffix(b")"));
        let negated = negated.or(text.strip_prefix(b"negatedatom "));
        let atom = negated.or(text.strip_prefix(b"atom ")).unwrap_or(text).trim_ascii();
        let count = |paren| atom.iter().filter(|&&byte| byte == paren).count();
        if !atom.ends_with(b")") || atom.starts_with(b"(") || (count(b'('), count(b')')) != (1, 1) {
            return Ok(None);
        }
        let words: Vec<_> =
            atom.split(|byte| matches!(byte, b'(' | b')' | b',')).flat_map(words).collect();
        let value = self.atom(&words, negated.is_none())?;
        self.values.extend(value.map(|value| (text, value)));
        Ok(value)
    }

    /// `var0:1 <-> on(a, b)`.
    fn mapping(&mut self, line: &'a [u8]) -> Parsed<()> {
        let arrow = line.starts_with(b"var").then(|| line.windows(3).position(|w| w == b"<->"));
        let Some(arrow) = arrow.flatten() else { return Ok(None) };
        let Some(value) = self.prp_value(line[arrow + 3..].trim_ascii())? else { return Ok(None) };
        let key = line[..arrow].trim_ascii();
        self.values.insert(key, value);
        let number = *self.variable_names.entry(variable_name(key)).or_insert_with(|| {
            self.variables.push(Variable::default());
            self.variables.len() as u32 - 1
        });
        let variable = &mut self.variables[number as usize];
        match value {
            Value::Literal((atom, true)) => {
                variable.atoms.push(atom);
                self.variable_of_atom.insert(atom, number);
            }
            Value::NoneOfThose => variable.has_none = true,
            _ => {}
        }
        Ok(Some(()))
    }

    fn prp_condition(&mut self, text: &'a [u8]) -> Parsed<()> {
        let is_raw = |word: &[u8]| word.starts_with(b"var") && word.contains(&b':');
        for part in text.split(|&byte| byte == b'/').map(<[u8]>::trim_ascii) {
            if !words(part).all(is_raw) {
                let Some(value) = self.prp_value(part)? else { return Ok(None) };
                self.require(value);
                continue;
            }
            for key in words(part) {
                match *self.values.get(key).ok_or(Fault::NoMapping)? {
                    Value::NoneOfThose => {
                        let number =
                            self.variable_names.get(variable_name(key)).ok_or(Fault::NoMapping)?;
                        let atoms = &self.variables[*number as usize].atoms;
                        self.engine.state.budget.store(8 * atoms.len())?;
                        self.literals.extend(atoms.iter().map(|&atom| (atom, false)));
                    }
                    value => self.require(value),
                }
            }
        }
        Ok(Some(()))
    }

    fn require(&mut self, value: Value) {
        match value {
            Value::Literal(literal) => self.literals.push(literal),
            Value::MadeUp => self.guess.made_up = true,
            Value::NoneOfThose => self.guess.nones += 1,
        }
    }

    /// Literals `(on a b)`, `(not (on a b))` or `(not ((on a b)))`, with or without commas.
    fn paladinus_condition(&mut self, mut text: &'a [u8]) -> Parsed<()> {
        while let Some(start) = text.iter().position(|&byte| !is_blank(byte) && byte != b',') {
            let mut depth = 0;
            let end = text[start..].iter().position(|&byte| {
                depth += i32::from(byte == b'(') - i32::from(byte == b')');
                depth <= 0
            });
            let Some(end) = end else { return Ok(None) };
            let literal;
            (literal, text) = text[start..].split_at(end + 1);
            match self.paladinus_literal(literal)? {
                Some(Value::Literal(literal)) => self.literals.push(literal),
                // A condition describes a whole state, so a derived atom adds nothing to it.
                Some(_) => {}
                None => return Ok(None),
            }
        }
        Ok(Some(()))
    }

    fn paladinus_literal(&mut self, text: &'a [u8]) -> Parsed<Value> {
        if let Some(&value) = self.values.get(text) {
            return Ok(Some(value));
        }
        let inside = |text: &'a [u8]| {
            Some(text.trim_ascii().strip_prefix(b"(")?.strip_suffix(b")")?.trim_ascii())
        };
        let Some(outer) = inside(text) else { return Ok(None) };
        let negated = outer.strip_prefix(b"not").and_then(inside);
        let atom = negated.unwrap_or(outer);
        let atom = inside(atom).unwrap_or(atom);
        if atom.contains(&b'(') {
            return Ok(None);
        }
        let value = self.atom(&words(atom).collect::<Vec<_>>(), negated.is_none())?;
        self.values.extend(value.map(|value| (text, value)));
        Ok(value)
    }

    /// Ends a rule with `Execute: move a b / SC / d=2` or `Forbid: move a b`. A line that may be
    /// cut off must name a whole action.
    fn rule(&mut self, line: &[u8], span: Span, may_be_cut: bool) -> Parsed<()> {
        let forbidden = line.strip_prefix(b"forbid:");
        let Some(rest) = forbidden.or(line.strip_prefix(b"execute:")) else { return Ok(None) };
        let action = rest.split(|&byte| byte == b'/').next().unwrap_or_default();
        let words: Vec<_> =
            action.split(|byte| matches!(byte, b'(' | b')')).flat_map(words).collect();
        if words.is_empty() {
            return Ok(None);
        }
        let (task, is_goal) = (self.engine.task, words == [b"goal"]);
        let action = self.policy.actions.number(task, words);
        let is_whole = self.policy.actions.is_whole(task, action);
        let kind = match forbidden {
            Some(_) => Kind::Forbid,
            None if is_goal && !is_whole => Kind::Goal,
            None => Kind::Execute,
        };
        if may_be_cut && !is_whole && kind != Kind::Goal {
            return Ok(None);
        }
        let mut guess = std::mem::take(&mut self.guess);
        if guess.nones > 0 {
            let atoms = self.literals.iter().filter(|(_, positive)| *positive);
            guess.mentioned.extend(atoms.filter_map(|(atom, _)| self.variable_of_atom.get(atom)));
            guess.mentioned.sort_unstable();
        }
        let guess = (guess.nones > 0 || guess.made_up).then(|| guess.into());
        self.engine.state.budget.store(64 + size_of_val(&self.literals[..]))?;
        self.policy.partial.add(&mut self.literals, self.policy.rules.len() as u32);
        self.literals.clear();
        self.policy.rules.push(Rule { action, span, kind, guess });
        Ok(Some(()))
    }
}

/// `var3` of `var3:1`.
fn variable_name(key: &[u8]) -> &[u8] {
    key.split(|&byte| byte == b':').next().unwrap_or_default()
}
