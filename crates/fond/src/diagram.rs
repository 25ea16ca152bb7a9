//! Sets of states as binary decision diagrams.
//!
//! State bit `b` is diagram variable `2b`. Its next value, which only the image under conditional
//! effects needs, is `2b + 1`.

use std::cell::Cell;

use oxidd::bcdd::{BCDDFunction, BCDDManagerRef};
use oxidd::util::AllocResult;
use oxidd::{
    BooleanFunction, Function, HasLevel, HasWorkers, Manager, ManagerRef, Node, VarNo, WorkerPool,
};

pub type Set = BCDDFunction;

/// The size of the node table. It is address space: memory is taken only as nodes are made.
pub const MAX_NODES: usize = 1 << 28;
/// Garbage is left alone until there are this many nodes.
const FIRST_COLLECTION: usize = 1 << 20;

pub fn current(bit: u32) -> VarNo {
    2 * bit
}

pub fn next(bit: u32) -> VarNo {
    2 * bit + 1
}

pub struct Diagrams {
    manager: BCDDManagerRef,
    pub all: Set,
    pub none: Set,
    collect_at: Cell<usize>,
    collected: Cell<usize>,
}

impl Diagrams {
    /// Runs `work` on the library's one worker thread, whose stack is deep enough for its recursion.
    pub fn with<T: Send>(bits: u32, cache: usize, work: impl FnOnce(&Self) -> T + Send) -> T {
        let manager = oxidd::bcdd::new_manager(MAX_NODES, cache, 1);
        let (all, none) = manager.with_manager_exclusive(|manager| {
            manager.add_vars(2 * bits);
            (Set::t(manager), Set::f(manager))
        });
        manager.workers().install(|| {
            work(&Self {
                manager: manager.clone(),
                all,
                none,
                collect_at: Cell::new(FIRST_COLLECTION),
                collected: Cell::new(0),
            })
        })
    }

    pub fn variable(&self, variable: VarNo) -> AllocResult<Set> {
        (self.manager).with_manager_shared(|manager| Set::var(manager, variable))
    }

    /// The states in which these bits, given from the top down, have these values.
    pub fn cube(&self, bits: impl IntoIterator<Item = (u32, bool)>) -> AllocResult<Set> {
        let bits: Vec<_> = bits.into_iter().collect();
        (bits.iter().rev()).try_fold(self.all.clone(), |below, &(bit, value)| {
            let variable = self.variable(current(bit))?;
            if value { variable.and(&below) } else { variable.imp_strict(&below) }
        })
    }

    /// A measure of the work done that, unlike time, is the same in every run.
    pub fn nodes_made(&self) -> usize {
        self.collected.get() + self.manager.with_manager_shared(|m| m.approx_num_inner_nodes())
    }

    /// Frees unused nodes if their number has doubled. The library would wait for a full table.
    pub fn tidy(&self) {
        self.manager.with_manager_shared(|manager| {
            if manager.approx_num_inner_nodes() > self.collect_at.get() {
                self.collected.update(|before| before + manager.gc());
                let live = manager.num_inner_nodes();
                self.collect_at.set(FIRST_COLLECTION.max(2 * live));
            }
        });
    }

    /// Whether a set holds the state with these bits. Unlike `eval`, this reads only one path.
    pub fn contains(&self, set: &Set, bits: &[bool]) -> bool {
        set.with_manager_shared(|manager, root| {
            let mut edge = root;
            while let Node::Inner(node) = manager.get_node(edge) {
                let (high, low) = Set::cofactors_node(edge.tag(), node);
                edge = if bits[node.level() as usize / 2] { high } else { low };
            }
            edge == self.all.as_edge(manager)
        })
    }
}
