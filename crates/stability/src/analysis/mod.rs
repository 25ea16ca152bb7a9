//! The pre-analysis: proofs of stability that look at each peer alone and compose nothing.
//!
//! The classes only say where to find weights, and every set of weights is verified before it is
//! believed. The exception is the same-sequence class, whose mailboxes may be unbounded.

mod shape;
mod weights;

use shape::Shape;

use crate::report::{Class, Proof};
use crate::system::{Action, System};

pub struct Finding {
    pub class: Option<Class>,
    pub proof: Proof,
    /// A size from which the system is stable; absent if it is too large to write down.
    pub bound: Option<u64>,
    /// False where the proof does not say.
    pub is_bounded: bool,
}

pub fn analyse(system: &System) -> Option<Finding> {
    let shapes: Vec<Shape> = system.peers.iter().map(|peer| Shape::of(&peer.graph)).collect();
    let emits = shapes.iter().any(|shape| shape.has_emission_cycle);
    if are_mirrored(&shapes) {
        let class = Some(Class::SameSequence);
        return Some(Finding {
            class,
            proof: Proof::Structure,
            bound: Some(1),
            is_bounded: !emits,
        });
    }
    if emits {
        return None;
    }
    let (mut sent, mut received) = (vec![0; system.messages.len()], vec![0; system.messages.len()]);
    for action in shapes.iter().flat_map(Shape::cyclic_actions) {
        action.sent().into_iter().for_each(|message| sent[message as usize] += 1);
        action.received().into_iter().for_each(|message| received[message as usize] += 1);
    }
    let are_simple = shapes.iter().all(|shape| shape.cycles.is_some());
    let cycles = shapes.iter().map(|shape| shape.cycles.unwrap_or(usize::MAX));
    let are_complementary = shapes.iter().all(Shape::is_one_cycle)
        && sent.iter().zip(&received).all(|(sent, received)| sent <= received);
    let count = |shape: &Shape, of: fn(Action) -> Option<u32>| {
        shape.cyclic_actions().filter_map(of).count().max(1) as i64
    };

    let structure = if sent.iter().zip(&received).all(|(&s, &r)| s == 0 || r == 0) {
        // Each turn of a cycle that sends uses up a message of which there are finitely many.
        let fuel = shapes.iter().map(|shape| count(shape, Action::sent)).fold(1, i64::max);
        let class = match cycles.clone().fold(0, usize::saturating_add) {
            0 => Class::Sequential,
            1 => Class::SingleCycle,
            _ => Class::IndependentCycles,
        };
        Some((class, received.iter().map(|&count| if count > 0 { fuel } else { 1 }).collect()))
    } else if are_complementary && let [first, _] = &shapes[..] {
        // These make the first peer's cycle weigh nothing, and then the second one's cannot gain.
        let to = [count(first, Action::sent), count(first, Action::received)];
        let weights: Vec<_> = system.messages.iter().map(|m| to[m.receiver]).collect();
        Some((Class::ComplementaryAlphabets, weights))
    } else {
        None
    };
    let (class, proof, bound) = match structure {
        Some((class, weights)) => {
            (Some(class), Proof::Structure, weights::verify(&shapes, &weights).ok()?)
        }
        None => {
            let class = match cycles.max() {
                _ if are_complementary => Some(Class::ComplementaryAlphabets),
                Some(1) => Some(Class::SingleCycle),
                _ => are_simple.then_some(Class::SeparatedCycles),
            };
            (class, Proof::Weights, weights::search(&shapes, system.messages.len())?)
        }
    };
    Some(Finding { class, proof, bound: bound.max(1).try_into().ok(), is_bounded: true })
}

/// Whether there are two peers, each just one cycle, and each receives what the other sends, in
/// the same order. Each message is then taken as soon as it is sent.
fn are_mirrored(shapes: &[Shape]) -> bool {
    let [one, other] = shapes else { return false };
    let mirror = |action| match action {
        Action::Send(message) => Action::Receive(message),
        Action::Receive(message) => Action::Send(message),
        Action::Internal => Action::Internal,
    };
    // The states of a lone cycle are numbered along it.
    let talks = |action: &Action| *action != Action::Internal;
    one.is_one_cycle()
        && other.is_one_cycle()
        && one.cyclic_actions().filter(talks).map(mirror).eq(other.cyclic_actions().filter(talks))
}
