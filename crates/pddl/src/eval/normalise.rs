//! Turns the model's conditions into [`Formula`]s.

use super::budget::Limit;
use super::formula::{Formula, Literal};
use super::join::Compiler;
use super::leniency::Role;
use crate::model::*;

impl Compiler<'_, '_> {
    pub fn terms(&self, terms: &[Term]) -> Box<[Term]> {
        terms.iter().map(|term| self.term(*term)).collect()
    }

    fn term(&self, term: Term) -> Term {
        match term {
            Term::Var(var) => self.meanings[&var],
            object => object,
        }
    }

    pub fn fluent(&self, fluent: &Fluent) -> Fluent {
        Fluent { args: self.terms(&fluent.args), ..*fluent }
    }

    pub fn expression(&self, expression: &Expr) -> Expr {
        match expression {
            Expr::Fluent(fluent) => Expr::Fluent(self.fluent(fluent)),
            Expr::Apply(operator, operands) => {
                Expr::Apply(*operator, operands.iter().map(|e| self.expression(e)).collect())
            }
            other => other.clone(),
        }
    }

    /// A conjunction of copies.
    pub fn conjunction<'f>(
        &self,
        parts: impl IntoIterator<Item = &'f Formula>,
    ) -> Result<Formula, Limit> {
        let copy = |part: &Formula| {
            self.state.budget.store(size_of::<Formula>() * part.for_each_term(&mut |_| {}))?;
            Ok(part.clone())
        };
        parts.into_iter().map(copy).collect::<Result<_, _>>().map(Formula::And)
    }

    /// The formula for "the condition is true", or "is false" if not `positive`. A comparison of
    /// an undefined value is neither.
    pub fn formula(&mut self, condition: &Condition, positive: bool) -> Result<Formula, Limit> {
        self.state.budget.store(size_of::<Formula>())?;
        Ok(match condition {
            Condition::Atom(atom) => self.atom(atom.predicate, self.terms(&atom.args), positive)?,
            Condition::Equal(a, b) => {
                Formula::Literal(Literal::Equal(self.term(*a), self.term(*b)), positive)
            }
            Condition::Compare(comparison, left, right) => {
                self.inputs.values = true;
                let sides = [self.expression(left), self.expression(right)];
                let compare = (*comparison, sides, positive, self.role);
                Formula::Literal(Literal::Compare(compare.into()), true)
            }
            Condition::Not(inner) => self.formula(inner, !positive)?,
            Condition::And(parts) | Condition::Or(parts) => {
                let mut formulas = Vec::with_capacity(parts.len());
                for part in parts {
                    formulas.push(self.formula(part, positive)?);
                }
                Formula::junction(matches!(condition, Condition::And(_)) == positive, formulas)
            }
            Condition::Imply(premise, conclusion) => {
                let parts =
                    [self.formula(premise, !positive)?, self.formula(conclusion, positive)?];
                Formula::junction(!positive, parts.into())
            }
            Condition::Exists(variables, body) | Condition::Forall(variables, body) => {
                let slots = self.declare(variables);
                let mut body = self.formula(body, positive)?;
                let some = matches!(condition, Condition::Exists(..)) == positive;
                if !some {
                    body.negate();
                }
                Formula::Exists(slots, body.into(), some)
            }
        })
    }

    fn atom(
        &mut self,
        predicate: PredicateId,
        args: Box<[Term]>,
        positive: bool,
    ) -> Result<Formula, Limit> {
        let domain = &self.state.task.domain;
        let stratum = domain.predicates[predicate].stratum;
        let Some(stratum) = stratum.filter(|&index| self.unfoldings[index].is_some()) else {
            if stratum.is_some() || self.inputs.track_all {
                self.inputs.predicates.push(predicate);
            }
            return Ok(Formula::Literal(Literal::Atom(predicate, args), positive));
        };
        let outer = std::mem::take(&mut self.meanings);
        let role = std::mem::replace(&mut self.role, Role::Observed);
        let mut branches = Vec::new();
        for axiom in &domain.strata[stratum].axioms {
            let mut parts = Vec::new();
            for (parameter, &arg) in axiom.parameters.iter().zip(&args) {
                self.meanings.insert(parameter.id, arg);
                if parameter.ty != TypeId::OBJECT {
                    parts.push(Formula::Literal(Literal::IsA(arg, parameter.ty), true));
                }
            }
            parts.push(self.formula(&axiom.body, true)?);
            branches.push(Formula::junction(true, parts));
        }
        (self.meanings, self.role) = (outer, role);
        let mut formula = Formula::junction(false, branches);
        if !positive {
            formula.negate();
        }
        Ok(formula)
    }
}
