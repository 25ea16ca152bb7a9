//! Orders derived predicates so that each can be computed from those before it.

use super::*;
use crate::graph::for_each_component;

impl Reader<'_> {
    pub(super) fn stratify(&mut self, axioms: Vec<Axiom>) -> Vec<Stratum> {
        if axioms.is_empty() {
            return Vec::new();
        }
        let mut derived = vec![false; self.predicates.len()];
        axioms.iter().for_each(|axiom| derived[axiom.predicate.index()] = true);
        let mut needs = vec![Vec::new(); derived.len()];
        for axiom in &axioms {
            axiom.body.for_each_atom(true, &mut |atom, _| {
                needs[axiom.predicate.index()].push(atom.predicate.0);
            });
        }
        let mut strata = Vec::new();
        for_each_component(
            needs.len(),
            |predicate| &needs[predicate as usize],
            |members| {
                if derived[members[0] as usize] {
                    let predicates: Vec<_> = members.iter().copied().map(PredicateId).collect();
                    for &predicate in &predicates {
                        self.predicates.to_mut()[predicate].stratum = Some(strata.len());
                    }
                    strata.push(Stratum { predicates, ..Stratum::default() });
                }
            },
        );
        for axiom in axioms {
            let Some(index) = self.predicates[axiom.predicate].stratum else { continue };
            axiom.body.for_each_atom(true, &mut |atom, positive| {
                if self.predicates[atom.predicate].stratum != Some(index) {
                    return;
                }
                strata[index].recursive = true;
                if !positive {
                    let name = excerpt(self.predicates.name(atom.predicate));
                    let message = format!("`{name}` is derived from its own negation");
                    self.report.error(atom.span, message, || {
                        Some("negate only predicates that do not depend on this rule".into())
                    });
                }
            });
            strata[index].axioms.push(axiom);
        }
        strata
    }
}
