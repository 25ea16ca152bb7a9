//! Labelled graphs and their strongly connected components.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Edge<L> {
    pub label: L,
    pub target: u32,
}

/// Built node after node: [`push`](Self::push) a node's edges, then [`close`](Self::close) it.
#[derive(Clone, Debug)]
pub struct Graph<L> {
    starts: Vec<u32>,
    edges: Vec<Edge<L>>,
}

impl<L: Copy + Ord> Graph<L> {
    pub fn new() -> Self {
        Graph { starts: vec![0], edges: Vec::new() }
    }

    pub fn push(&mut self, label: L, target: u32) {
        self.edges.push(Edge { label, target });
    }

    pub fn close(&mut self) {
        self.starts.push(self.edges.len() as u32);
    }

    /// Closes the node with its edges sorted and free of repeats.
    pub fn close_sorted(&mut self) {
        let start = self.starts[self.nodes()] as usize;
        self.edges[start..].sort_unstable();
        let mut kept = start;
        for at in start..self.edges.len() {
            if kept == start || self.edges[at] != self.edges[kept - 1] {
                self.edges[kept] = self.edges[at];
                kept += 1;
            }
        }
        self.edges.truncate(kept);
        self.close();
    }

    pub fn nodes(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn size(&self) -> usize {
        self.edges.len()
    }

    pub fn out(&self, node: u32) -> &[Edge<L>] {
        &self.edges[self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize]
    }

    /// Every edge with its source.
    pub fn edges(&self) -> impl Iterator<Item = (u32, Edge<L>)> + Clone {
        (0..self.nodes() as u32).flat_map(|node| self.out(node).iter().map(move |&e| (node, e)))
    }

    /// The components of the subgraph whose labels are `kept`. This is Pearce's algorithm, with a
    /// stack of its own since a path may be as long as the graph.
    pub fn components(&self, kept: impl Fn(L) -> bool) -> Components {
        const NEW: u32 = 0;
        const DONE: u32 = u32::MAX;
        let nodes = self.nodes();
        let mut found =
            Components { of: vec![0; nodes], members: Vec::with_capacity(nodes), starts: vec![0] };
        let (mut low, mut clock) = (vec![NEW; nodes], NEW);
        let (mut path, mut waiting) = (Vec::new(), Vec::<u32>::new());
        for root in 0..nodes as u32 {
            let mut entering = (low[root as usize] == NEW).then_some(root);
            loop {
                if let Some(node) = entering.take() {
                    clock += 1;
                    low[node as usize] = clock;
                    path.push((node, clock, waiting.len(), self.out(node).iter()));
                }
                let Some((node, entered, first, edges)) = path.last_mut() else { break };
                let node = *node as usize;
                for edge in edges.filter(|edge| kept(edge.label)) {
                    if low[edge.target as usize] == NEW {
                        entering = Some(edge.target);
                        break;
                    }
                    low[node] = low[node].min(low[edge.target as usize]);
                }
                if entering.is_some() {
                    continue;
                }
                waiting.push(node as u32);
                if low[node] == *entered {
                    for member in waiting.drain(*first..) {
                        low[member as usize] = DONE;
                        found.of[member as usize] = found.starts.len() as u32 - 1;
                        found.members.push(member);
                    }
                    found.starts.push(found.members.len() as u32);
                }
                path.pop();
                if let Some(&(parent, ..)) = path.last() {
                    low[parent as usize] = low[parent as usize].min(low[node]);
                }
            }
        }
        found
    }
}

/// Numbered so that an edge between two components leads to the lower number.
#[derive(Debug)]
pub struct Components {
    of: Vec<u32>,
    members: Vec<u32>,
    starts: Vec<u32>,
}

impl Components {
    pub fn of(&self, node: u32) -> u32 {
        self.of[node as usize]
    }

    /// Whether an edge between the two nodes lies on a cycle.
    pub fn joins(&self, source: u32, target: u32) -> bool {
        self.of(source) == self.of(target)
    }

    /// Each component's nodes, in depth-first postorder.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[u32]> {
        self.starts.windows(2).map(|ends| &self.members[ends[0] as usize..ends[1] as usize])
    }
}
