//! A short way to write down peers.

use std::ops::RangeInclusive;

/// Systems of one design, numbered by their size or their seed.
pub struct Family {
    pub name: &'static str,
    pub sizes: RangeInclusive<u32>,
    pub build: fn(u32) -> Vec<Peer>,
    pub answer: Option<&'static str>,
    /// What the systems are, and the argument for the answer.
    pub why: &'static str,
}

pub const STABLE: Option<&str> = Some("stable");
pub const UNSTABLE: Option<&str> = Some("unstable");

pub struct Peer {
    name: String,
    states: u32,
    transitions: Vec<(u32, String, u32)>,
}

impl Peer {
    /// A peer with the states below `states`, of which 0 is the initial one.
    pub fn new(name: impl Into<String>, states: u32) -> Peer {
        Peer { name: name.into(), states, transitions: Vec::new() }
    }

    /// A peer that makes `steps` again and again.
    pub fn cycle(name: impl Into<String>, steps: &str) -> Peer {
        Peer::new(name, 1).with(0, steps, 0)
    }

    pub fn with(mut self, source: u32, steps: &str, target: u32) -> Peer {
        self.path(source, steps, target);
        self
    }

    /// Joins two states by the labels in `steps`, through new states.
    pub fn path(&mut self, source: u32, steps: &str, target: u32) {
        let (before, last) = steps.trim_end().rsplit_once(' ').unwrap_or(("", steps.trim_end()));
        let source = self.extend(source, before);
        self.transitions.push((source, last.to_owned(), target));
    }

    /// Adds `steps` after `state`, and returns the state in which they end.
    pub fn extend(&mut self, mut state: u32, steps: &str) -> u32 {
        for label in steps.split_whitespace() {
            self.transitions.push((state, label.to_owned(), self.states));
            state = self.states;
            self.states += 1;
        }
        state
    }

    /// The same graph, receiving where this one sends and the other way round.
    pub fn mirror(&self, name: &str) -> Peer {
        let turn = |(source, label, target): &(u32, String, u32)| (*source, mirror(label), *target);
        Peer {
            transitions: self.transitions.iter().map(turn).collect(),
            ..Peer::new(name, self.states)
        }
    }
}

pub fn mirror(steps: &str) -> String {
    let turn = |c| match c {
        '!' => '?',
        '?' => '!',
        other => other,
    };
    steps.chars().map(turn).collect()
}

/// `steps` for each number, which takes the place of `#`.
pub fn each(numbers: impl IntoIterator<Item = u32>, steps: &str) -> String {
    numbers.into_iter().map(|number| steps.replace('#', &number.to_string()) + " ").collect()
}

pub fn text(peers: &[Peer]) -> String {
    let mut text = String::new();
    for Peer { name, states, transitions } in peers {
        text += &format!("peer {name}\ndes (0,{},{states})\n", transitions.len());
        text.extend(transitions.iter().map(|(s, label, t)| format!("({s},\"{label}\",{t})\n")));
    }
    text
}
