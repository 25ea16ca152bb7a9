//! Builds the reachable states of a system whose mailboxes have given sizes.

mod stations;
mod words;

use hashbrown::HashTable;
use stations::Stations;

use crate::bisimulation::HIDDEN;
use crate::graph::Graph;
use crate::lts::Lts;
use crate::system::{Action, System};

/// No budget is larger than this, which keeps every count within 32 bits.
pub const MAX_STATES: usize = 100_000_000;
/// What a composition may take for each state of its budget, however many peers and transitions
/// its states have.
const BYTES_PER_STATE: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the composition does not fit in the state budget")]
pub struct OverBudget;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receptions {
    /// Each reception is a hidden step.
    Stepwise,
    /// Forced receptions happen at once. The result is smaller, and branching bisimilar.
    Eager,
}

#[derive(Debug)]
pub struct Composition {
    pub lts: Lts,
    /// Whether no send was ever blocked, so that larger mailboxes would change nothing.
    pub is_saturated: bool,
    /// For each peer, the fullest that a send made its mailbox.
    pub fullest: Vec<u32>,
}

/// Composes the peers with a mailbox of `sizes[p]` for peer `p`. With size 0, a send and its
/// reception are one step.
///
/// # Panics
/// If `sizes` has fewer entries than there are peers.
pub fn compose(
    system: &System,
    sizes: &[u32],
    receptions: Receptions,
    max_states: usize,
) -> Result<Composition, OverBudget> {
    let (width, max_states) = (system.peers.len(), max_states.min(MAX_STATES));
    let mut stations = Stations::new(system, receptions, (1 << 20) + max_states * BYTES_PER_STATE);
    let mut state = (0..width).map(|p| stations.initial(p)).collect::<Result<Vec<_>, _>>()?;
    let mut states = States { width, cells: Vec::new(), table: HashTable::new() };
    states.number(&state, hash(&state));
    let (mut graph, mut is_saturated, mut fullest) = (Graph::new(), true, vec![0; width]);
    while graph.nodes() < states.table.len() {
        state.copy_from_slice(&states.cells[graph.nodes() * width..][..width]);
        let whole = hash(&state);
        for peer in 0..width {
            let own = state[peer];
            for step in stations.steps(own)? {
                let step = stations.step(step);
                state[peer] = step.target;
                let moved = rehash(whole, own, step.target);
                if let Action::Send(message) = step.label {
                    let receiver = system.receiver(message);
                    let before = state[receiver];
                    let mut send = |after| {
                        state[receiver] = after;
                        graph.push(message, states.number(&state, rehash(moved, before, after)));
                        state[receiver] = before;
                    };
                    let pending = stations.pending(before);
                    if pending < sizes[receiver] {
                        fullest[receiver] = fullest[receiver].max(pending + 1);
                        send(stations.deliver(before, message)?);
                    } else {
                        is_saturated = false;
                        if sizes[receiver] == 0 {
                            stations.hand_over(before, message)?.into_iter().for_each(send);
                        }
                    }
                } else {
                    graph.push(HIDDEN, states.number(&state, moved));
                }
                if states.table.len() > max_states {
                    return Err(OverBudget);
                }
                stations.fits_with(states.table.len() * (4 * width + 20) + graph.size() * 8)?;
            }
            state[peer] = own;
        }
        graph.close_sorted();
    }
    Ok(Composition { lts: Lts { graph, initial: 0 }, is_saturated, fullest })
}

/// The states found so far, each a station for every peer.
struct States {
    width: usize,
    cells: Vec<u32>,
    /// Hashes and state numbers.
    table: HashTable<(u32, u32)>,
}

impl States {
    fn number(&mut self, state: &[u32], hash: u32) -> u32 {
        let States { width, cells, table } = self;
        let wide = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let next = table.len() as u32;
        let is_it = |&(other, number): &(u32, u32)| {
            other == hash && cells[number as usize * *width..][..*width] == *state
        };
        let entry = table.entry(wide(hash), is_it, |&(hash, _)| wide(hash));
        let &(_, number) = entry.or_insert((hash, next)).get();
        if number == next {
            cells.extend_from_slice(state);
        }
        number
    }
}

/// A sum over the stations, so that a step updates it in constant time.
fn hash(state: &[u32]) -> u32 {
    state.iter().fold(0, |sum, &station| sum.wrapping_add(scramble(station)))
}

fn rehash(hash: u32, old: u32, new: u32) -> u32 {
    hash.wrapping_sub(scramble(old)).wrapping_add(scramble(new))
}

fn scramble(station: u32) -> u32 {
    let spread = (u64::from(station) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((spread ^ spread >> 32).wrapping_mul(0xd6e8_feb8_6659_fd93) >> 32) as u32
}
