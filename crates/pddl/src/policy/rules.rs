//! A policy's rules, whatever their format, and the choice among them.

use super::explore::{Choice, Controller};
use super::trie::{Literal, Trie};
use crate::Span;
use crate::diagnostic::excerpt;
use crate::eval::{Engine, Limit, Query};
use crate::model::*;
use crate::step::{takes, unknown_name};
use rustc_hash::FxHashMap;

/// The distinct atoms that conditions mention.
#[derive(Default)]
pub(super) struct Atoms {
    probes: Vec<Probe>,
    numbers: FxHashMap<Vec<u8>, u32>,
    /// The first atom that is not one of the task's. Such an atom is never true.
    pub unknown: Option<String>,
}

/// How to learn an atom's value.
enum Probe {
    Row(PredicateId, u32),
    Derived(Query),
    Never,
}

impl Atoms {
    /// The number of the atom with this predicate and these arguments. None for an atom that a
    /// planner's translator made up, such as `new-axiom@0`.
    pub fn number(&mut self, engine: &mut Engine, words: &[&[u8]]) -> Result<Option<u32>, Limit> {
        let (task, text) = (engine.task, words.join(&b' '));
        if let Some(&number) = self.numbers.get(&text) {
            return Ok(Some(number));
        }
        let args: Option<Vec<_>> = words[1..].iter().map(|word| task.objects.find(word)).collect();
        let predicates = &task.domain.predicates;
        let probe = match predicates.find(words[0]).zip(args) {
            None if words[0].starts_with(b"new-axiom@") => return Ok(None),
            Some((predicate, args)) if predicates[predicate].parameters.len() == args.len() => {
                if predicates[predicate].stratum.is_none() {
                    Probe::Row(predicate, engine.state.row(predicate, &args)?)
                } else {
                    let args = args.into_iter().map(Term::Object).collect();
                    let atom = Condition::Atom(Atom { predicate, args, span: Span::default() });
                    Probe::Derived(engine.query(&atom, &[])?)
                }
            }
            _ => {
                self.unknown.get_or_insert_with(|| excerpt(&text));
                Probe::Never
            }
        };
        engine.state.budget.store(128 + text.len())?;
        self.numbers.insert(text, self.probes.len() as u32);
        self.probes.push(probe);
        Ok(Some(self.probes.len() as u32 - 1))
    }

    #[inline]
    pub fn holds(&self, engine: &mut Engine, (atom, value): Literal) -> Result<bool, Limit> {
        engine.state.budget.spend(1)?;
        Ok(value
            == match &self.probes[atom as usize] {
                Probe::Row(predicate, row) => engine.state.relation(*predicate).is_true(*row),
                Probe::Derived(query) => engine.holds(query)?,
                Probe::Never => false,
            })
    }
}

/// A ground action as a policy names it.
pub(super) struct Named {
    words: Vec<Vec<u8>>,
    action: Option<ActionId>,
    args: Vec<ObjectId>,
}

/// The distinct ground actions of a policy.
#[derive(Default)]
pub(super) struct Actions {
    named: Vec<Named>,
    numbers: FxHashMap<Vec<u8>, u32>,
}

impl Actions {
    /// `words` are a name and its arguments.
    pub fn number(&mut self, task: &Task, mut words: Vec<&[u8]>) -> u32 {
        words[0] = original_name(task, words[0]);
        *self.numbers.entry(words.join(&b' ')).or_insert_with(|| {
            let args: Option<Vec<_>> =
                words[1..].iter().map(|word| task.objects.find(word)).collect();
            let action = task.domain.actions.find(words[0]).filter(|_| args.is_some());
            let words = words.iter().map(|word| word.to_vec()).collect();
            self.named.push(Named { words, action, args: args.unwrap_or_default() });
            self.named.len() as u32 - 1
        })
    }

    /// Whether it names an action and as many objects as that takes.
    pub fn is_whole(&self, task: &Task, number: u32) -> bool {
        let named = &self.named[number as usize];
        named.action.is_some_and(|action| takes(task, action, named.args.len()))
    }
}

/// Takes off what translators add to the names of an action's variants: `_v1`, `_detdup_0`.
fn original_name<'a>(task: &Task, name: &'a [u8]) -> &'a [u8] {
    let shorter = |name: &&'a [u8]| {
        let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
        let stem = Some(&name[..name.len() - digits]).filter(|_| digits > 0)?;
        [&b"_v"[..], b"_detdup_", b"_detdup"].iter().find_map(|suffix| stem.strip_suffix(*suffix))
    };
    let mut names = std::iter::successors(Some(name), shorter).take(4);
    names.find(|name| task.domain.actions.find(name).is_some()).unwrap_or(name)
}

pub(super) struct Rule {
    /// A number from [`Actions`].
    pub action: u32,
    pub span: Span,
    pub kind: Kind,
    pub guess: Option<Box<Guess>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Execute,
    /// PRP's mark of the goal.
    Goal,
    Forbid,
}

/// The part of a PRP condition that the file does not state exactly.
#[derive(Default)]
pub(super) struct Guess {
    /// How many variables must be `<none of those>`; the file does not say which.
    pub nones: usize,
    /// The variables that the condition gives another value.
    pub mentioned: Vec<u32>,
    /// Whether it needs an atom that the translator made up.
    pub made_up: bool,
}

#[derive(Default)]
pub(super) struct Policy {
    pub atoms: Atoms,
    pub actions: Actions,
    pub rules: Vec<Rule>,
    /// The rules whose conditions are conjunctions.
    pub partial: Trie,
    /// The first rule for each set of true atoms, where conditions are whole states.
    pub exact: Option<FxHashMap<Vec<u32>, u32>>,
    /// PRP's variables that have a `<none of those>`, with their atoms.
    pub variables: Vec<(u32, Vec<u32>)>,
    /// Whether a choice has rested on a [`Guess`].
    pub guessed: bool,
}

impl Policy {
    /// None if the guess is sure to be false, else whether it is sure to be true.
    fn weigh(&self, engine: &mut Engine, guess: Option<&Guess>) -> Result<Option<bool>, Limit> {
        let Some(guess) = guess else { return Ok(Some(true)) };
        let (mut candidates, mut nones) = (0, 0);
        engine.state.budget.spend(self.variables.len())?;
        for (_, atoms) in
            self.variables.iter().filter(|(v, _)| guess.mentioned.binary_search(v).is_err())
        {
            let mut is_none = true;
            for &atom in atoms {
                is_none = is_none && self.atoms.holds(engine, (atom, false))?;
            }
            candidates += 1;
            nones += usize::from(is_none);
        }
        let is_sure = guess.nones == 0 || (nones == candidates && candidates >= guess.nones);
        Ok((nones >= guess.nones.min(candidates)).then_some(is_sure && !guess.made_up))
    }
}

impl Controller for Policy {
    const COUNTS_STEPS: bool = false;

    fn size(&self) -> usize {
        self.rules.iter().filter(|rule| rule.kind == Kind::Execute).count()
    }

    /// The first matching rule whose action is not forbidden, else the first matching rule.
    fn choose(&mut self, engine: &mut Engine, _: usize) -> Result<Option<usize>, Limit> {
        if let Some(exact) = &self.exact {
            let mut state = Vec::new();
            for atom in 0..self.atoms.probes.len() as u32 {
                state.extend(self.atoms.holds(engine, (atom, true))?.then_some(atom));
            }
            return Ok(exact.get(&state).map(|&rule| rule as usize));
        }
        let found = self.partial.matches(|literal| self.atoms.holds(engine, literal))?;
        engine.state.budget.spend(4 * found.len())?;
        let (mut candidates, mut forbidden) = (Vec::new(), Vec::new());
        for index in found {
            let rule = &self.rules[index as usize];
            match (self.weigh(engine, rule.guess.as_deref())?, rule.kind) {
                (None, _) => {}
                (Some(is_sure), Kind::Forbid) => forbidden.push((rule.action, !is_sure)),
                (Some(is_sure), _) => candidates.push((index as usize, is_sure)),
            }
        }
        forbidden.sort_unstable();
        forbidden.dedup_by_key(|(action, _)| *action);
        for &(index, is_sure) in &candidates {
            self.guessed |= !is_sure;
            match forbidden.binary_search_by_key(&self.rules[index].action, |(action, _)| *action) {
                Ok(at) => self.guessed |= forbidden[at].1,
                Err(_) => return Ok(Some(index)),
            }
        }
        Ok(candidates.first().map(|(index, _)| *index))
    }

    fn choice(&self, rule: usize) -> Choice<'_> {
        let rule = &self.rules[rule];
        let named = &self.actions.named[rule.action as usize];
        Choice { action: named.action, args: &named.args, span: rule.span }
    }

    fn label(&self, rule: usize) -> String {
        let named = &self.actions.named[self.rules[rule].action as usize];
        format!("rule {}, ({})", rule + 1, excerpt(named.words.join(&b' ')))
    }

    fn why_unknown(&self, task: &Task, rule: usize) -> String {
        let named = &self.actions.named[self.rules[rule].action as usize];
        match self.rules[rule].kind {
            Kind::Goal => "the rule marks a goal state, but the goal does not hold".into(),
            _ => unknown_name(task, named.words.iter().map(Vec::as_slice)),
        }
    }
}
