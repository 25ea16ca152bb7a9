//! Orders derived predicates so that each can be computed from those before it.

use super::*;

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
                needs[axiom.predicate.index()].push(atom.predicate.index());
            });
        }
        let mut strata = Vec::new();
        for component in components(&needs).into_iter().filter(|members| derived[members[0]]) {
            let predicates: Vec<_> = component.into_iter().map(PredicateId::from_index).collect();
            predicates
                .iter()
                .for_each(|&p| self.predicates.to_mut()[p].stratum = Some(strata.len()));
            strata.push(Stratum { predicates, ..Stratum::default() });
        }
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

/// The strongly connected components, each after those that it has an edge to. This is the
/// path-based algorithm with a stack of its own, since a chain may be as long as the file.
fn components(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    #[derive(Clone, Copy)]
    enum Mark {
        New,
        /// At this position of `pending`.
        Open(usize),
        Done,
    }
    let mut marks = vec![Mark::New; edges.len()];
    let (mut found, mut pending, mut roots) = (Vec::new(), Vec::new(), Vec::new());
    let all: Vec<usize> = (0..edges.len()).collect();
    let mut path = vec![(usize::MAX, all.iter())];
    while let Some((position, targets)) = path.last_mut() {
        match targets.next().map(|&target| (target, marks[target])) {
            Some((target, Mark::New)) => {
                marks[target] = Mark::Open(pending.len());
                roots.push(pending.len());
                path.push((pending.len(), edges[target].iter()));
                pending.push(target);
            }
            Some((_, Mark::Open(at))) => while roots.pop_if(|root| *root > at).is_some() {},
            Some((_, Mark::Done)) => {}
            None => {
                if let Some(root) = roots.pop_if(|root| root == position) {
                    let members = pending.split_off(root);
                    members.iter().for_each(|&member| marks[member] = Mark::Done);
                    found.push(members);
                }
                path.pop();
            }
        }
    }
    found
}
