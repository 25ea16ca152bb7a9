//! Peers and the messages that they exchange.

use crate::graph::{Edge, Graph};

/// A peer's step. Messages are numbered as in [`System::messages`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Action {
    Internal,
    Send(u32),
    Receive(u32),
}

impl Action {
    pub fn sent(self) -> Option<u32> {
        if let Action::Send(message) = self { Some(message) } else { None }
    }

    pub fn received(self) -> Option<u32> {
        if let Action::Receive(message) = self { Some(message) } else { None }
    }
}

#[derive(Debug)]
pub(crate) struct Peer {
    pub name: String,
    /// The states that the initial one, 0, reaches. Each state's edges are sorted and distinct.
    pub graph: Graph<Action>,
    /// Each state's number in the file.
    pub numbers: Vec<u64>,
}

impl Peer {
    /// The transitions from `state` that receive `message`.
    pub fn receptions(&self, state: u32, message: u32) -> &[Edge<Action>] {
        let (edges, wanted) = (self.graph.out(state), Action::Receive(message));
        let edges = &edges[edges.partition_point(|edge| edge.label < wanted)..];
        &edges[..edges.partition_point(|edge| edge.label == wanted)]
    }

    /// The transitions from `state` that need no message: internal steps and sends.
    pub fn initiatives(&self, state: u32) -> &[Edge<Action>] {
        let edges = self.graph.out(state);
        &edges[..edges.partition_point(|edge| edge.label.received().is_none())]
    }

    /// The reception that is all the peer can do in `state`, with `head` first in its mailbox. No
    /// step of another peer disables it or is disabled by it.
    pub fn forced(&self, state: u32, head: u32) -> Option<Edge<Action>> {
        match self.receptions(state, head) {
            [only] if self.initiatives(state).is_empty() => Some(*only),
            _ => None,
        }
    }
}

#[derive(Debug)]
pub(crate) struct Message {
    pub name: String,
    pub receiver: usize,
}

/// At least one peer. Each message has one receiver, which is not its sender.
#[derive(Debug)]
pub struct System {
    pub(crate) peers: Vec<Peer>,
    pub(crate) messages: Vec<Message>,
}

impl System {
    pub fn peers(&self) -> impl ExactSizeIterator<Item = &str> {
        self.peers.iter().map(|peer| peer.name.as_str())
    }

    pub(crate) fn receiver(&self, message: u32) -> usize {
        self.messages[message as usize].receiver
    }

    /// The action as an `.aut` file spells it.
    pub(crate) fn label(&self, action: Action) -> String {
        match action {
            Action::Internal => "i".to_owned(),
            Action::Send(message) => format!("{}!", self.messages[message as usize].name),
            Action::Receive(message) => format!("{}?", self.messages[message as usize].name),
        }
    }
}
