//! Compares a system's compositions at different mailbox sizes.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::compose::{Composition, OverBudget, Receptions, compose};
use crate::lts::Lts;
use crate::report::Observations;
use crate::system::{Peer, System};

/// All the comparisons together may compose this many times the state budget.
const BUDGETS: usize = 8;
/// The largest size that is observed beside the next.
const OBSERVED: u32 = 6;

/// A first guess at the size that a system needs: its longest run of sends, or the most sending
/// transitions that aim at one peer.
pub fn guess(system: &System) -> u32 {
    let mut aimed = vec![0; system.peers.len()];
    let edges = system.peers.iter().flat_map(|peer| peer.graph.edges());
    edges.filter_map(|(_, edge)| edge.label.sent()).for_each(|m| aimed[system.receiver(m)] += 1);
    system.peers.iter().map(longest_run).chain(aimed).fold(1, u32::max)
}

/// The most sends with no reception between them. Those of a cycle count once.
fn longest_run(peer: &Peer) -> u32 {
    let components = peer.graph.components(|action| action.received().is_none());
    let mut runs: Vec<u32> = Vec::new();
    for members in components.iter() {
        let (mut within, mut onward) = (0, 0);
        for edge in members.iter().flat_map(|&state| peer.initiatives(state)) {
            let sends = u32::from(edge.label.sent().is_some());
            match runs.get(components.of(edge.target) as usize) {
                Some(run) => onward = onward.max(sends + run),
                None => within += sends,
            }
        }
        runs.push(within + onward);
    }
    runs.into_iter().fold(0, u32::max)
}

pub struct Composer<'a> {
    system: &'a System,
    max_states: usize,
    /// The states of the compositions completed so far.
    pub composed: usize,
    /// The reduced compositions that the observations can use again, by size.
    small: BTreeMap<u32, Rc<Lts>>,
}

impl<'a> Composer<'a> {
    pub fn new(system: &'a System, max_states: usize) -> Self {
        Composer { system, max_states, composed: 0, small: BTreeMap::new() }
    }

    /// The composition with one size for all the mailboxes.
    pub fn uniform(
        &mut self,
        size: u32,
        receptions: Receptions,
        effort: usize,
    ) -> Result<Composition, OverBudget> {
        self.compose(&vec![size; self.system.peers.len()], receptions, effort)
    }

    fn compose(
        &mut self,
        sizes: &[u32],
        receptions: Receptions,
        effort: usize,
    ) -> Result<Composition, OverBudget> {
        let composition = compose(self.system, sizes, receptions, effort.min(self.max_states))?;
        self.composed += composition.lts.states();
        Ok(composition)
    }

    /// What the next composition for a comparison may take.
    fn allowance(&self) -> usize {
        self.max_states.saturating_mul(BUDGETS).saturating_sub(self.composed)
    }

    fn reduced(&mut self, size: u32, effort: usize) -> Result<Rc<Lts>, OverBudget> {
        if let Some(known) = self.small.get(&size) {
            return Ok(known.clone());
        }
        let lts = Rc::new(self.uniform(size, Receptions::Eager, effort)?.lts.reduce());
        if size <= OBSERVED + 1 {
            self.small.insert(size, lts.clone());
        }
        Ok(lts)
    }

    /// Lowers `size`, from which on every composition is equivalent to the reduced `limit`, for as
    /// long as that holds. Equivalence at one size says nothing of those between, so none is skipped.
    pub fn descend(&mut self, size: &mut u32, limit: &Rc<Lts>) -> Result<(), OverBudget> {
        while *size > 1 && are_same(&*self.reduced(*size - 1, self.allowance())?, limit) {
            *size -= 1;
        }
        self.small.extend((*size..=OBSERVED + 1).map(|size| (size, limit.clone())));
        Ok(())
    }

    /// Lowers one peer's size after the other, for as long as the behaviour stays that of `limit`.
    pub fn descend_each(&mut self, sizes: &mut [u32], limit: &Lts) -> Result<(), OverBudget> {
        for peer in 0..sizes.len() {
            while sizes[peer] > 1 {
                let mut fewer = sizes.to_vec();
                fewer[peer] -= 1;
                let lts = self.compose(&fewer, Receptions::Eager, self.allowance())?.lts;
                if !are_same(&lts.reduce(), limit) {
                    break;
                }
                sizes[peer] -= 1;
            }
        }
        Ok(())
    }

    /// The classic tests, as far as compositions of `effort` states allow.
    pub fn observe(&mut self, effort: usize) -> Observations {
        let mut seen = Observations::default();
        for size in 0..=OBSERVED {
            let Ok(larger) = self.reduced(size + 1, effort) else { break };
            let is_same = self.reduced(size, effort).ok().map(|lts| are_same(&lts, &larger));
            if size == 0 {
                seen.synchronizable = is_same;
            } else if is_same == Some(true) {
                seen.first_equivalent = Some(size);
                break;
            }
        }
        seen
    }
}

/// Whether two reduced systems are equivalent, which they can only be if they are isomorphic.
fn are_same(one: &Lts, other: &Lts) -> bool {
    let size = |lts: &Lts| (lts.states(), lts.transitions());
    std::ptr::eq(one, other) || (size(one) == size(other) && one.is_equivalent(other))
}
