//! Branching bisimilarity, blind to divergence, by signature refinement.
//!
//! A hidden step within a block is *inert*. A state's signature is the set of labels and blocks
//! that it reaches by inert steps and one other step. Blocks split until their states agree. As in
//! Martens and Laveaux's algorithm, a signature names the groups of its inert successors instead
//! of copying their signatures, only states whose successors moved are looked at again, and the
//! largest part of a block is the one that does not move.

use std::collections::VecDeque;
use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::graph::Graph;

pub const HIDDEN: u32 = u32::MAX - 1;
/// In a signature, an inert step to the group that follows. It sorts last.
const INERT: u32 = u32::MAX;

/// The graph of the equivalence classes, and the classes of `states`.
pub fn quotient<const N: usize>(graph: Graph<u32>, states: [u32; N]) -> (Graph<u32>, [u32; N]) {
    let (graph, states) = without_hidden_cycles(graph, states);
    let mut partition = Partition::new(&graph);
    while let Some(block) = partition.pending.pop_front() {
        partition.refine(block);
    }
    let block_of = |state: u32| partition.block_of[state as usize];
    let mut classes = Graph::new();
    for block in &partition.blocks {
        // The lowest state has no inert step, so its own steps are the whole signature.
        let members = &partition.states[block.start as usize..block.end as usize];
        for edge in members.iter().min().into_iter().flat_map(|&state| graph.out(state)) {
            classes.push(edge.label, block_of(edge.target));
        }
        classes.close_sorted();
    }
    (classes, states.map(block_of))
}

/// Merges the states of each hidden cycle. Every hidden step then leads to a lower number.
fn without_hidden_cycles<const N: usize>(
    graph: Graph<u32>,
    states: [u32; N],
) -> (Graph<u32>, [u32; N]) {
    let components = graph.components(|label| label == HIDDEN);
    let mut merged = Graph::new();
    for (own, members) in (0..).zip(components.iter()) {
        for edge in members.iter().flat_map(|&state| graph.out(state)) {
            let target = components.of(edge.target);
            if edge.label != HIDDEN || target != own {
                merged.push(edge.label, target);
            }
        }
        merged.close();
    }
    (merged, states.map(|state| components.of(state)))
}

/// The sources of the steps into each state: first the hidden ones, then the visible ones.
struct Predecessors {
    starts: Vec<u32>,
    sources: Vec<u32>,
}

impl Predecessors {
    fn new(graph: &Graph<u32>) -> Predecessors {
        let slots =
            graph.edges().map(|(s, e)| (s, 2 * e.target as usize + usize::from(e.label != HIDDEN)));
        let mut starts = vec![0; 2 * graph.nodes() + 1];
        slots.clone().for_each(|(_, slot)| starts[slot] += 1);
        (1..starts.len()).for_each(|slot| starts[slot] += starts[slot - 1]);
        let mut sources = vec![0; graph.size()];
        slots.for_each(|(source, slot)| {
            starts[slot] -= 1;
            sources[starts[slot] as usize] = source;
        });
        Predecessors { starts, sources }
    }

    /// Where the hidden and the visible steps into `state` lie in `sources`.
    fn of(&self, state: u32) -> [std::ops::Range<usize>; 2] {
        let at = |offset| self.starts[2 * state as usize + offset] as usize;
        [at(0)..at(1), at(1)..at(2)]
    }
}

/// A range of [`Partition::states`]. Those from `marked` on must be looked at again.
#[derive(Clone, Copy)]
struct Block {
    start: u32,
    marked: u32,
    end: u32,
}

struct Partition<'a> {
    graph: &'a Graph<u32>,
    predecessors: Predecessors,
    states: Vec<u32>,
    position: Vec<u32>,
    block_of: Vec<u32>,
    /// Whether a state is marked, or alone in its block: either way, marking it changes nothing.
    is_settled: Vec<bool>,
    blocks: Vec<Block>,
    /// The blocks that have marked states.
    pending: VecDeque<u32>,
    groups: Groups,
    /// For the block in hand: each marked state's group, and the marked states in order.
    group_of: Vec<u32>,
    marked: Vec<u32>,
}

impl<'a> Partition<'a> {
    fn new(graph: &'a Graph<u32>) -> Self {
        let nodes = graph.nodes();
        Partition {
            graph,
            predecessors: Predecessors::new(graph),
            states: (0..nodes as u32).collect(),
            position: (0..nodes as u32).collect(),
            block_of: vec![0; nodes],
            is_settled: vec![true; nodes],
            blocks: vec![Block { start: 0, marked: 0, end: nodes as u32 }],
            pending: VecDeque::from([0]),
            groups: Groups::default(),
            group_of: vec![UNMARKED; nodes],
            marked: Vec::new(),
        }
    }

    fn mark(&mut self, state: u32) {
        if std::mem::replace(&mut self.is_settled[state as usize], true) {
            return;
        }
        let id = self.block_of[state as usize];
        let block = &mut self.blocks[id as usize];
        if block.marked == block.end {
            self.pending.push_back(id);
        }
        block.marked -= 1;
        let (from, other) = (self.position[state as usize], self.states[block.marked as usize]);
        self.states.swap(from as usize, block.marked as usize);
        self.position[other as usize] = from;
        self.position[state as usize] = block.marked;
    }

    fn refine(&mut self, id: u32) {
        self.spread_marks(id);
        self.group(id);
        let first_new = self.blocks.len();
        self.split(id);
        // Marking reorders a block, so the states that moved are listed first.
        let mut moved = std::mem::take(&mut self.marked);
        moved.clear();
        for block in &self.blocks[first_new..] {
            moved.extend_from_slice(&self.states[block.start as usize..block.end as usize]);
        }
        for &state in &moved {
            let [hidden, visible] = self.predecessors.of(state);
            for at in hidden {
                // The grouping already took account of hidden steps between the parts.
                let source = self.predecessors.sources[at];
                let block = self.block_of[source as usize];
                if block != id && (block as usize) < first_new {
                    self.mark(source);
                }
            }
            visible.for_each(|at| self.mark(self.predecessors.sources[at]));
        }
        self.marked = moved;
    }

    /// Marks whatever reaches a marked state by inert steps.
    fn spread_marks(&mut self, id: u32) {
        let mut next = self.blocks[id as usize].end;
        while let Block { start, marked, .. } = self.blocks[id as usize]
            && start < marked
            && marked < next
        {
            next -= 1;
            let [hidden, _] = self.predecessors.of(self.states[next as usize]);
            for at in hidden {
                let source = self.predecessors.sources[at];
                if self.block_of[source as usize] == id {
                    self.mark(source);
                }
            }
        }
    }

    /// Groups the marked states by signature. Each reaches a block that no unmarked state reaches,
    /// so the unmarked ones are a group apart.
    fn group(&mut self, id: u32) {
        let Block { start, marked, end } = self.blocks[id as usize];
        self.marked.clear();
        self.marked.extend_from_slice(&self.states[marked as usize..end as usize]);
        self.marked.sort_unstable();
        self.groups.reset(marked - start);
        let mut signature = Vec::new();
        for &state in &self.marked {
            signature.clear();
            signature.extend(self.graph.out(state).iter().map(|edge| {
                match self.block_of[edge.target as usize] {
                    block if block == id && edge.label == HIDDEN => {
                        pair(INERT, self.group_of[edge.target as usize])
                    }
                    block => pair(edge.label, block),
                }
            }));
            signature.sort_unstable();
            signature.dedup();
            self.group_of[state as usize] = self.groups.join(&signature);
        }
    }

    /// Makes a block of each group, with no state marked.
    fn split(&mut self, id: u32) {
        let sizes = &self.groups.sizes;
        let largest = (0..sizes.len()).max_by_key(|&group| sizes[group]);
        let mut start = self.blocks[id as usize].start;
        // Each group's block, and its next free position.
        let mut places = Vec::with_capacity(sizes.len());
        for (group, &size) in sizes.iter().enumerate() {
            let block = Block { start, marked: start + size, end: start + size };
            if Some(group) == largest {
                self.blocks[id as usize] = block;
                places.push((id, start));
            } else {
                places.push((self.blocks.len() as u32, start));
                self.blocks.extend((size > 0).then_some(block));
            }
            start += size;
        }
        let (block, start) = places[UNMARKED as usize];
        let unmarked = &self.states[start as usize..][..sizes[UNMARKED as usize] as usize];
        if block != id || unmarked.len() == 1 {
            for &state in unmarked {
                self.block_of[state as usize] = block;
                self.is_settled[state as usize] = unmarked.len() == 1;
            }
        }
        for &state in &self.marked {
            let group = std::mem::replace(&mut self.group_of[state as usize], UNMARKED) as usize;
            let (block, position) = &mut places[group];
            self.states[*position as usize] = state;
            self.position[state as usize] = *position;
            self.block_of[state as usize] = *block;
            self.is_settled[state as usize] = sizes[group] == 1;
            *position += 1;
        }
    }
}

fn pair(label: u32, block: u32) -> u64 {
    u64::from(label) << 32 | u64::from(block)
}

/// The group of a block's unmarked states.
const UNMARKED: u32 = 0;

/// The distinct signatures within one block.
#[derive(Default)]
struct Groups {
    sizes: Vec<u32>,
    /// Where each group's signature ends in `pairs`.
    ends: Vec<usize>,
    pairs: Vec<u64>,
    table: HashTable<u32>,
}

impl Groups {
    fn reset(&mut self, unmarked: u32) {
        self.sizes.clear();
        self.sizes.push(unmarked);
        self.ends.clear();
        self.ends.push(0);
        self.pairs.clear();
        // Clearing a large table for each small block would take quadratic time.
        if self.table.capacity() > 1024 {
            self.table = HashTable::new();
        }
        self.table.clear();
    }

    /// Counts a state with this sorted signature into its group, and returns that.
    fn join(&mut self, signature: &[u64]) -> u32 {
        let Groups { sizes, ends, pairs, table } = self;
        let of = |group: u32| &pairs[ends[group as usize - 1]..ends[group as usize]];
        // A state that adds nothing to an inert successor is equivalent to it. A signature names
        // only earlier groups, so the latest group is the one candidate.
        let inherited = signature.split_last().and_then(|(&last, rest)| {
            let group = last as u32;
            (last > pair(INERT, UNMARKED) && is_subset(rest, of(group))).then_some(group)
        });
        let group = inherited.unwrap_or_else(|| {
            let hash = |signature: &[u64]| FxBuildHasher.hash_one(signature);
            let entry = table.entry(hash(signature), |&g| of(g) == signature, |&g| hash(of(g)));
            *entry.or_insert(sizes.len() as u32).get()
        });
        if group as usize == sizes.len() {
            pairs.extend_from_slice(signature);
            ends.push(pairs.len());
            sizes.push(0);
        }
        sizes[group as usize] += 1;
        group
    }
}

/// Both are sorted.
fn is_subset(part: &[u64], whole: &[u64]) -> bool {
    part.iter().all(|pair| whole.binary_search(pair).is_ok())
}
