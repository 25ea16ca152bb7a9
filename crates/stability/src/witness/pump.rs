//! The two proofs about a run `u v`: that `v` repeats forever, and that a receiver then lags.

use rustc_hash::FxHashMap;

use super::run::{Move, Run};
use crate::graph::Graph;
use crate::paths;
use crate::system::{Action, Peer};

/// A peer whose mailbox each turn of `v` makes longer.
pub struct Growth {
    pub peer: usize,
    /// How many messages `v` sends to it.
    pub delivered: usize,
}

/// If the moves of `run` from `split` on can be repeated forever, the mailboxes that then grow.
pub fn pump(run: &Run, split: usize) -> Option<Vec<Growth>> {
    // For each peer: its state after `u`, and how many messages `v` removes and appends.
    let mut turns: Vec<_> = run.peers.iter().map(|at| (at.state, 0, 0)).collect();
    for step in run.moves[split..].iter().rev() {
        turns[step.peer].0 = step.source;
        match step.action {
            Action::Internal => {}
            Action::Receive(_) => turns[step.peer].1 += 1,
            Action::Send(message) => turns[run.system.receiver(message)].2 += 1,
        }
    }
    let mut growing = Vec::new();
    for (peer, (at, (state, removed, appended))) in run.peers.iter().zip(turns).enumerate() {
        if state != at.state || appended < removed {
            return None;
        }
        // The mailbox held `w` after `u`. It offers `w y y ...`, and `x x ...` is asked of it.
        let (head, end) = (at.read - removed, at.inbox.len() - appended);
        let (w, x, y) = (&at.inbox[head..end], &at.inbox[head..at.read], &at.inbox[end..]);
        let offered = w.iter().chain(y.iter().cycle());
        if !offered.zip(x.iter().cycle()).take(w.len() + x.len() + y.len()).all(|(a, b)| a == b) {
            return None;
        }
        if appended > removed {
            growing.push(Growth { peer, delivered: appended });
        }
    }
    Some(growing)
}

/// An endless sequence of messages, in which those from `repeat` on come again and again. It is
/// finite if there are none.
#[derive(Hash)]
struct Sequence {
    messages: Vec<u32>,
    repeat: usize,
}

impl Sequence {
    fn period(&self) -> i64 {
        (self.messages.len() - self.repeat) as i64
    }

    fn after(&self, position: usize) -> usize {
        if position + 1 == self.messages.len() { self.repeat } else { position + 1 }
    }
}

/// What the trace of `u v v ...` says of one peer: all that it is sent, and all that it sends.
#[derive(Hash)]
pub struct View {
    peer: usize,
    incoming: Sequence,
    outgoing: Sequence,
}

impl View {
    pub fn new(run: &Run, split: usize, Growth { peer, delivered }: Growth) -> View {
        let sends = |moves: &[Move]| -> Vec<u32> {
            moves.iter().filter(|m| m.peer == peer).filter_map(|m| m.action.sent()).collect()
        };
        let inbox = run.peers[peer].inbox.clone();
        View {
            peer,
            incoming: Sequence { repeat: inbox.len() - delivered, messages: inbox },
            outgoing: Sequence {
                repeat: sends(&run.moves[..split]).len(),
                messages: sends(&run.moves),
            },
        }
    }

    /// Whether the peer, however it follows the trace, receives more slowly than it is sent to.
    /// No mailbox size then admits the whole trace. False, too, if the `work` left runs out.
    pub fn lags(&self, peers: &[Peer], work: &mut usize) -> bool {
        let Some(product) = self.product(&peers[self.peer], work) else { return false };
        // With `a` receptions and `b` sends, a cycle keeps up if a > 0 and a s >= b t. A simple
        // one has a < scale, so it does just if (a s - b t) scale + a is positive.
        let (s, t) = (self.outgoing.period(), self.incoming.period());
        let scale = product.nodes() as i64 + 1;
        let weight = |action| match action {
            Action::Internal => 0,
            Action::Receive(_) => s * scale + 1,
            Action::Send(_) => -t * scale,
        };
        paths::heaviest(&product, &product.components(|_| true), weight).is_ok()
    }

    /// The peer's states, each with a position in either sequence.
    fn product(&self, peer: &Peer, work: &mut usize) -> Option<Graph<Action>> {
        let View { incoming, outgoing, .. } = self;
        let (mut product, mut nodes) = (Graph::new(), vec![(0, 0, 0)]);
        let mut numbers = FxHashMap::from_iter([(nodes[0], 0)]);
        while let Some(&(state, read, sent)) = nodes.get(product.nodes()) {
            let edges = peer.graph.out(state);
            *work = work.checked_sub(1 + edges.len())?;
            // What `v` delivers comes after all the sends of `u`.
            let has_come = read < incoming.repeat || sent >= outgoing.repeat;
            for edge in edges {
                let next = match edge.label {
                    Action::Internal => (edge.target, read, sent),
                    Action::Send(message) if outgoing.messages.get(sent) == Some(&message) => {
                        (edge.target, read, outgoing.after(sent))
                    }
                    Action::Receive(message) if has_come && incoming.messages[read] == message => {
                        (edge.target, incoming.after(read), sent)
                    }
                    _ => continue,
                };
                let target = *numbers.entry(next).or_insert_with(|| {
                    nodes.push(next);
                    nodes.len() as u32 - 1
                });
                product.push(edge.label, target);
            }
            product.close();
        }
        Some(product)
    }
}
