//! Conditions in negation normal form, with small derived predicates written out in place.

use super::leniency::Role;
use crate::model::*;

#[derive(Clone)]
pub(super) enum Literal {
    Atom(PredicateId, Box<[Term]>),
    Equal(Term, Term),
    IsA(Term, TypeId),
    /// Both sides are defined, and the comparison has this result.
    Compare(Box<(Comparison, [Expr; 2], bool, Role)>),
}

/// The flag of a literal or quantifier is false where it is negated.
#[derive(Clone)]
pub(super) enum Formula {
    Literal(Literal, bool),
    And(Vec<Formula>),
    Or(Vec<Formula>),
    Exists(Vec<VarId>, Box<Formula>, bool),
}

impl Formula {
    pub fn negate(&mut self) {
        match self {
            Self::Literal(_, positive) | Self::Exists(_, _, positive) => *positive ^= true,
            Self::And(parts) => *self = Self::Or(Self::negated(parts)),
            Self::Or(parts) => *self = Self::And(Self::negated(parts)),
        }
    }

    fn negated(parts: &mut Vec<Self>) -> Vec<Self> {
        parts.iter_mut().for_each(Self::negate);
        std::mem::take(parts)
    }

    pub fn junction(all: bool, mut parts: Vec<Self>) -> Self {
        match (parts.len(), all) {
            (1, _) => parts.swap_remove(0),
            (_, true) => Self::And(parts),
            (_, false) => Self::Or(parts),
        }
    }

    /// Adds its conjuncts to a list.
    pub fn split_into(self, conjuncts: &mut Vec<Self>) {
        match self {
            Self::And(parts) => parts.into_iter().for_each(|part| part.split_into(conjuncts)),
            other => conjuncts.push(other),
        }
    }

    /// Visits each term, and returns the formula's size.
    pub fn for_each_term(&self, visit: &mut impl FnMut(Term)) -> usize {
        let mut size = 1;
        let mut terms = |terms: &[Term]| {
            size += terms.len();
            terms.iter().for_each(|term| visit(*term));
        };
        match self {
            Self::Literal(Literal::Atom(_, args), _) => terms(args),
            Self::Literal(Literal::Equal(a, b), _) => terms(&[*a, *b]),
            Self::Literal(Literal::IsA(term, _), _) => terms(&[*term]),
            Self::Literal(Literal::Compare(compare), _) => {
                compare.1.iter().for_each(|side| side.for_each_fluent(&mut |f| terms(&f.args)));
                size += compare.1.iter().map(expression_size).sum::<usize>();
            }
            Self::And(parts) | Self::Or(parts) => {
                size += parts.iter().map(|part| part.for_each_term(visit)).sum::<usize>();
            }
            Self::Exists(_, body, _) => size += body.for_each_term(visit),
        }
        size
    }
}

fn expression_size(expression: &Expr) -> usize {
    match expression {
        Expr::Apply(_, operands) => 1 + operands.iter().map(expression_size).sum::<usize>(),
        _ => 1,
    }
}

/// What a derived predicate amounts to when its axioms are written out in place of its atoms.
#[derive(Clone, Copy, Default)]
pub(super) struct Unfolding {
    size: usize,
    /// How many definitions that have a quantifier are nested in each other.
    searches: usize,
}

impl Unfolding {
    /// One for each stratum that is to be written out, so that only the atoms that are asked for
    /// are derived. The others are computed whole and kept: recursive and large ones, and those
    /// that would repeat a search for every binding of another.
    pub fn of_strata(domain: &Domain) -> Vec<Option<Self>> {
        let mut all = Vec::with_capacity(domain.strata.len());
        for stratum in &domain.strata {
            let mut whole = Self::default();
            for axiom in &stratum.axioms {
                whole.size += axiom.variables;
                whole.add(&axiom.body, 0, domain, &all);
            }
            let has_arguments = !domain.predicates[stratum.predicates[0]].parameters.is_empty();
            let is_small = whole.size <= 200 && whole.searches <= 1;
            all.push((!stratum.recursive && has_arguments && is_small).then_some(whole));
        }
        all
    }

    fn add(
        &mut self,
        condition: &Condition,
        searches: usize,
        domain: &Domain,
        all: &[Option<Self>],
    ) {
        self.size += 1;
        self.searches = self.searches.max(searches);
        match condition {
            Condition::Atom(atom) => {
                let stratum = domain.predicates[atom.predicate].stratum;
                if let Some(inner) = stratum.and_then(|index| *all.get(index)?) {
                    self.size += inner.size;
                    self.searches = self.searches.max(searches + inner.searches);
                }
            }
            Condition::Equal(..) => {}
            Condition::Compare(_, a, b) => self.size += expression_size(a) + expression_size(b),
            Condition::Not(inner) => self.add(inner, searches, domain, all),
            Condition::And(parts) | Condition::Or(parts) => {
                parts.iter().for_each(|part| self.add(part, searches, domain, all));
            }
            Condition::Imply(a, b) => {
                [a, b].iter().for_each(|c| self.add(c, searches, domain, all))
            }
            Condition::Exists(_, body) | Condition::Forall(_, body) => {
                self.add(body, 1, domain, all)
            }
        }
    }
}
