//! The delete relaxation as rules between nodes.
//!
//! A node is a literal that some condition reads, a disjunction, the goal, or "true". A negative
//! literal is a node of its own, which deleting the fact reaches. Each effect is one rule, and the
//! rules of an operator share its cost.

use rustc_hash::FxHashMap;

use crate::task::{Condition, Literal, Operator, Task};

/// Many short lists in one allocation.
pub struct Lists {
    starts: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    fn new() -> Self {
        Self { starts: vec![0], items: Vec::new() }
    }

    fn push(&mut self, list: impl IntoIterator<Item = u32>) {
        self.items.extend(list);
        self.starts.push(self.items.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn get(&self, list: u32) -> &[u32] {
        let list = list as usize;
        &self.items[self.starts[list] as usize..self.starts[list + 1] as usize]
    }

    /// For each of `count` items, the lists that hold it.
    pub fn inverse(&self, count: usize) -> Self {
        let mut holders = vec![Vec::new(); count];
        for list in 0..self.len() as u32 {
            for &item in self.get(list) {
                holders[item as usize].push(list);
            }
        }
        holders.into_iter().collect()
    }
}

impl<L: IntoIterator<Item = u32>> FromIterator<L> for Lists {
    fn from_iter<I: IntoIterator<Item = L>>(source: I) -> Self {
        let mut lists = Self::new();
        source.into_iter().for_each(|list| lists.push(list));
        lists
    }
}

pub struct Relaxation {
    pub nodes: usize,
    /// The literals that are nodes, and their nodes.
    pub literals: Vec<(Literal, u32)>,
    /// By rule; never empty.
    pub needs: Lists,
    /// By rule.
    pub gives: Lists,
    /// By rule: its operator, or one past the last operator for a rule that is free.
    pub owners: Vec<u32>,
    /// By owner.
    pub costs: Vec<u64>,
}

impl Relaxation {
    pub const TRUE: u32 = 0;
    pub const GOAL: u32 = 1;

    pub fn new(task: &Task, cost: fn(&Operator) -> u64) -> Self {
        let mut builder = Builder {
            relaxation: Self {
                nodes: 2,
                literals: Vec::new(),
                needs: Lists::new(),
                gives: Lists::new(),
                owners: Vec::new(),
                costs: task.operators.iter().map(cost).chain([0]).collect(),
            },
            free: task.operators.len() as u32,
            literal_nodes: vec![None; 2 * task.facts.len()],
            disjunction_nodes: FxHashMap::default(),
        };
        let needs = builder.conjuncts(&task.goal);
        builder.rule(builder.free, needs, vec![Self::GOAL]);
        // Conditions first: only then is it known which effects anything reads.
        let mut rules = Vec::new();
        for (operator, owner) in task.operators.iter().zip(0..) {
            let precondition = builder.conjuncts(&operator.precondition);
            for effect in operator.effects() {
                let mut needs = builder.conjuncts(&effect.condition);
                needs.extend(&precondition);
                rules.push((owner, needs, &effect.literals));
            }
        }
        for (owner, needs, literals) in rules {
            let node = |literal: &Literal| builder.literal_nodes[literal.index()];
            builder.rule(owner, needs, literals.iter().filter_map(node).collect());
        }
        builder.relaxation
    }

    pub fn cost(&self, rule: u32) -> u64 {
        self.costs[self.owners[rule as usize] as usize]
    }
}

struct Builder<'a> {
    relaxation: Relaxation,
    free: u32,
    literal_nodes: Vec<Option<u32>>,
    disjunction_nodes: FxHashMap<&'a [Condition], u32>,
}

impl<'a> Builder<'a> {
    fn node(&mut self) -> u32 {
        self.relaxation.nodes += 1;
        self.relaxation.nodes as u32 - 1
    }

    fn conjuncts(&mut self, condition: &'a Condition) -> Vec<u32> {
        let mut nodes: Vec<u32> =
            (condition.literals.iter()).map(|&literal| self.literal(literal)).collect();
        nodes.extend(condition.disjunctions.iter().map(|d| self.disjunction(d)));
        nodes
    }

    fn literal(&mut self, literal: Literal) -> u32 {
        self.literal_nodes[literal.index()].unwrap_or_else(|| {
            let node = self.node();
            self.literal_nodes[literal.index()] = Some(node);
            self.relaxation.literals.push((literal, node));
            node
        })
    }

    fn disjunction(&mut self, options: &'a [Condition]) -> u32 {
        if let Some(&node) = self.disjunction_nodes.get(options) {
            return node;
        }
        let node = self.node();
        self.disjunction_nodes.insert(options, node);
        for option in options {
            let needs = self.conjuncts(option);
            self.rule(self.free, needs, vec![node]);
        }
        node
    }

    fn rule(&mut self, owner: u32, mut needs: Vec<u32>, gives: Vec<u32>) {
        if gives.is_empty() {
            return;
        }
        needs.sort_unstable();
        needs.dedup();
        if needs.is_empty() {
            needs.push(Relaxation::TRUE);
        }
        self.relaxation.needs.push(needs);
        self.relaxation.gives.push(gives);
        self.relaxation.owners.push(owner);
    }
}
