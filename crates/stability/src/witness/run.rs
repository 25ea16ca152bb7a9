//! One run of a system with unbounded mailboxes, which can be extended and taken back.

use std::hash::{BuildHasher, Hash, Hasher};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHasher};

use crate::compose::Receptions;
use crate::graph::Edge;
use crate::system::{Action, System};

#[derive(Clone, Copy, Debug, Hash)]
pub struct Move {
    pub peer: usize,
    pub source: u32,
    pub action: Action,
    pub target: u32,
}

#[derive(Clone, Default)]
pub struct Progress {
    pub state: u32,
    /// Every message that was sent to the peer, of which it has received the first `read`.
    pub inbox: Vec<u32>,
    pub read: usize,
}

/// What is remembered of the run after some number of its moves.
#[derive(Clone, Copy)]
struct Point {
    /// A hash of the peers' local states.
    states: u64,
    pending: usize,
    /// The last point before this one with the same hash.
    earlier: Option<usize>,
}

pub struct Run<'a> {
    pub system: &'a System,
    pub peers: Vec<Progress>,
    pub moves: Vec<Move>,
    points: Vec<Point>,
    latest: FxHashMap<u64, usize>,
}

impl<'a> Run<'a> {
    pub fn new(system: &'a System) -> Self {
        Run {
            system,
            peers: vec![Progress::default(); system.peers.len()],
            moves: Vec::new(),
            points: vec![Point { states: 0, pending: 0, earlier: None }],
            latest: FxHashMap::from_iter([(0, 0)]),
        }
    }

    /// The moves that can come next. If receptions are eager, a forced one is the only choice.
    pub fn choices(&self, receptions: Receptions) -> Vec<Move> {
        let mut choices = Vec::new();
        for (peer, (own, at)) in self.system.peers.iter().zip(&self.peers).enumerate() {
            let take = |edge: &Edge<Action>| Move {
                peer,
                source: at.state,
                action: edge.label,
                target: edge.target,
            };
            if let Some(&head) = at.inbox.get(at.read) {
                if let (Receptions::Eager, Some(edge)) = (receptions, own.forced(at.state, head)) {
                    return vec![take(&edge)];
                }
                choices.extend(own.receptions(at.state, head).iter().map(take));
            }
            choices.extend(own.initiatives(at.state).iter().map(take));
        }
        choices
    }

    /// Makes one of the [`choices`](Self::choices).
    pub fn push(&mut self, next: Move) {
        let Point { states, mut pending, .. } = self.points[self.moves.len()];
        self.peers[next.peer].state = next.target;
        match next.action {
            Action::Internal => {}
            Action::Send(message) => {
                self.peers[self.system.receiver(message)].inbox.push(message);
                pending += 1;
            }
            Action::Receive(_) => {
                self.peers[next.peer].read += 1;
                pending -= 1;
            }
        }
        let key = |state| {
            let hash = FxBuildHasher.hash_one((next.peer, state));
            hash.wrapping_mul(hash | 1)
        };
        let states = states ^ key(next.source) ^ key(next.target);
        self.moves.push(next);
        let earlier = self.latest.insert(states, self.moves.len());
        self.points.push(Point { states, pending, earlier });
    }

    /// Takes back all but the first `length` moves.
    pub fn truncate(&mut self, length: usize) {
        let undone = self.moves.drain(length..).zip(self.points.drain(length + 1..));
        for (last, point) in undone.rev() {
            self.peers[last.peer].state = last.source;
            match last.action {
                Action::Internal => {}
                Action::Send(message) => _ = self.peers[self.system.receiver(message)].inbox.pop(),
                Action::Receive(_) => self.peers[last.peer].read -= 1,
            }
            match point.earlier {
                Some(earlier) => self.latest.insert(point.states, earlier),
                None => self.latest.remove(&point.states),
            };
        }
    }

    /// Of the `most` latest points that probably had the present local states, those at which
    /// fewer messages were pending.
    pub fn growing_since(&self, most: usize) -> impl Iterator<Item = usize> {
        let now = self.points[self.moves.len()];
        let earlier = std::iter::successors(now.earlier, |&point| self.points[point].earlier);
        earlier.take(most).filter(move |&point| self.points[point].pending < now.pending)
    }

    /// A hash of the present state of the whole system.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = FxHasher::default();
        self.peers.iter().for_each(|at| (at.state, &at.inbox[at.read..]).hash(&mut hasher));
        hasher.finish()
    }
}
