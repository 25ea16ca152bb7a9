//! A *station* is one peer's local state with its mailbox. There are far fewer of them than states
//! of the whole system, so what each can do is worked out once.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::words::{EMPTY, Words};
use super::{OverBudget, Receptions};
use crate::graph::Edge;
use crate::system::{Action, System};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Station {
    peer: u32,
    state: u32,
    mailbox: u32,
}

pub struct Stations<'a> {
    system: &'a System,
    receptions: Receptions,
    max_bytes: usize,
    words: Words,
    /// Each with its range of `steps`, once that is known.
    stations: Vec<(Station, Option<Range<u32>>)>,
    numbers: FxHashMap<Station, u32>,
    steps: Vec<Edge<Action>>,
    delivered: FxHashMap<(u32, u32), u32>,
}

impl<'a> Stations<'a> {
    pub fn new(system: &'a System, receptions: Receptions, max_bytes: usize) -> Self {
        Stations {
            system,
            receptions,
            max_bytes,
            words: Words::new(),
            stations: Vec::new(),
            numbers: FxHashMap::default(),
            steps: Vec::new(),
            delivered: FxHashMap::default(),
        }
    }

    /// Fails if the stations and `other` bytes together take more memory than is allowed.
    pub fn fits_with(&self, other: usize) -> Result<(), OverBudget> {
        let own = self.stations.len() * 56 + self.steps.len() * 12 + self.delivered.len() * 24;
        if own + self.words.bytes() + other > self.max_bytes { Err(OverBudget) } else { Ok(()) }
    }

    pub fn initial(&mut self, peer: usize) -> Result<u32, OverBudget> {
        self.number(Station { peer: peer as u32, state: 0, mailbox: EMPTY })
    }

    pub fn pending(&self, station: u32) -> u32 {
        self.words.length(self.stations[station as usize].0.mailbox)
    }

    /// The numbers of the station's own steps, for [`step`](Self::step).
    pub fn steps(&mut self, station: u32) -> Result<Range<u32>, OverBudget> {
        let (at, known) = self.stations[station as usize].clone();
        if let Some(range) = known {
            return Ok(range);
        }
        let (peer, start) = (&self.system.peers[at.peer as usize], self.steps.len() as u32);
        let head = self.words.first(at.mailbox);
        let receptions = head.map_or(&[][..], |head| peer.receptions(at.state, head));
        for &Edge { label, target: state } in peer.initiatives(at.state).iter().chain(receptions) {
            let mailbox = match label {
                Action::Receive(_) => self.words.without_first(at.mailbox),
                _ => at.mailbox,
            };
            let target = self.number(Station { state, mailbox, ..at })?;
            self.steps.push(Edge { label, target });
        }
        let range = start..self.steps.len() as u32;
        self.stations[station as usize].1 = Some(range.clone());
        Ok(range)
    }

    pub fn step(&self, number: u32) -> Edge<Action> {
        self.steps[number as usize]
    }

    /// The station after `message` has come into its mailbox.
    pub fn deliver(&mut self, station: u32, message: u32) -> Result<u32, OverBudget> {
        if let Some(&known) = self.delivered.get(&(station, message)) {
            return Ok(known);
        }
        let at = self.stations[station as usize].0;
        let mailbox = self.words.append(at.mailbox, message);
        let next = self.number(Station { mailbox, ..at })?;
        self.delivered.insert((station, message), next);
        Ok(next)
    }

    /// The stations that can follow when `message` is handed over without a mailbox.
    pub fn hand_over(&mut self, station: u32, message: u32) -> Result<Vec<u32>, OverBudget> {
        let at = self.stations[station as usize].0;
        let receptions = self.system.peers[at.peer as usize].receptions(at.state, message);
        receptions.iter().map(|edge| self.number(Station { state: edge.target, ..at })).collect()
    }

    /// Numbers the station, after its forced receptions if those are eager.
    fn number(&mut self, mut at: Station) -> Result<u32, OverBudget> {
        let peer = &self.system.peers[at.peer as usize];
        while self.receptions == Receptions::Eager
            && let Some(edge) = self.words.first(at.mailbox).and_then(|m| peer.forced(at.state, m))
        {
            (at.state, at.mailbox) = (edge.target, self.words.without_first(at.mailbox));
            self.fits_with(0)?;
        }
        Ok(*self.numbers.entry(at).or_insert_with(|| {
            self.stations.push((at, None));
            self.stations.len() as u32 - 1
        }))
    }
}
