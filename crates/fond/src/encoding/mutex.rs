//! Pairs of facts that no reachable state holds together, by the h² fixpoint over all outcomes.
//!
//! Only positive preconditions are required, any conditional addition may happen and only
//! unconditional deletions must, so a pair is never wrongly called exclusive.

use fixedbitset::FixedBitSet;
use planalyze_search::{Fact, Literal, Operator, Task};

/// Past this many facts the table of pairs would be too large (here 50 MB), and none is made.
const MAX_FACTS: usize = 20_000;

pub struct Mutexes {
    /// By fact: the facts that may hold with it, itself included if it can hold at all.
    partners: Option<Vec<FixedBitSet>>,
    /// The operators that may apply, in the order in which they first can.
    pub operators: Vec<usize>,
}

impl Mutexes {
    pub fn new(task: &Task) -> Self {
        let facts = task.facts.len();
        if facts > MAX_FACTS {
            return Self { partners: None, operators: (0..task.operators.len()).collect() };
        }
        let mut pairs = Pairs {
            reached: FixedBitSet::with_capacity(facts),
            partners: vec![FixedBitSet::with_capacity(facts); facts],
            grew: false,
        };
        let mut initial = pairs.reached.clone();
        initial.extend(task.initial.iter().map(|&fact| fact as usize));
        for fact in initial.ones() {
            pairs.join(fact, &initial);
        }

        let mut operators = Vec::new();
        let mut waiting: Vec<usize> = (0..task.operators.len()).collect();
        loop {
            let known = operators.len();
            let applies = |index: &mut usize| pairs.allow(&task.operators[*index]);
            operators.extend(waiting.extract_if(.., applies));
            pairs.grew = false;
            // New operators first: only when there are none is it worth going over all again.
            let start = if known < operators.len() { known } else { 0 };
            for &index in &operators[start..] {
                pairs.apply(&task.operators[index]);
            }
            if start == 0 && !pairs.grew {
                break;
            }
        }
        Self { partners: Some(pairs.partners), operators }
    }

    pub fn exclusive(&self, a: Fact, b: Fact) -> bool {
        let apart = |partners: &Vec<FixedBitSet>| !partners[a as usize].contains(b as usize);
        a != b && self.partners.as_ref().is_some_and(apart)
    }
}

struct Pairs {
    reached: FixedBitSet,
    partners: Vec<FixedBitSet>,
    grew: bool,
}

fn facts(literals: &[Literal], positive: bool) -> impl Iterator<Item = usize> {
    (literals.iter())
        .filter(move |literal| literal.is_positive() == positive)
        .map(|literal| literal.fact() as usize)
}

impl Pairs {
    fn allow(&self, operator: &Operator) -> bool {
        let needs = || facts(&operator.precondition.literals, true);
        needs().all(|a| needs().all(|b| self.partners[a].contains(b)))
    }

    fn apply(&mut self, operator: &Operator) {
        let mut before = self.reached.clone();
        for fact in facts(&operator.precondition.literals, true) {
            before.intersect_with(&self.partners[fact]);
        }
        for fact in facts(&operator.precondition.literals, false) {
            before.remove(fact);
        }
        for outcome in &operator.outcomes {
            let mut after = before.clone();
            for effect in outcome.effects.iter().filter(|e| e.condition.is_trivial()) {
                facts(&effect.literals, false).for_each(|fact| after.remove(fact));
            }
            let added = || (outcome.effects.iter()).flat_map(|e| facts(&e.literals, true));
            after.extend(added());
            added().for_each(|fact| self.join(fact, &after));
        }
    }

    /// Notes that `fact` may hold with each of `others`.
    fn join(&mut self, fact: usize, others: &FixedBitSet) {
        if others.is_subset(&self.partners[fact]) {
            return;
        }
        self.grew = true;
        self.reached.insert(fact);
        let mut new = others.clone();
        new.difference_with(&self.partners[fact]);
        self.partners[fact].union_with(others);
        new.ones().for_each(|other| self.partners[other].insert(fact));
    }
}
