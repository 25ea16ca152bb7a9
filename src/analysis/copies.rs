//! Copies of a task count once in a comparison. An import may have runs on only some of them.

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;

use super::grid::Grid;
use crate::base::id::Id;
use crate::run::schedule::{Layout, Row};

impl Grid<'_> {
    /// The counted tasks, less those that are a copy of an earlier one. Pairs are compared on these.
    pub fn distinct(&self) -> Vec<usize> {
        let originals = self.results.layout.originals();
        self.counted().filter(|&task| originals[task] == task).collect()
    }

    /// For each distinct task that a planner was not run on, the first copy that it was run on.
    pub fn stand_ins(&self, planner: usize) -> BTreeMap<usize, usize> {
        let (mut found, column) = (BTreeMap::new(), self.column(planner));
        if column.iter().any(|entry| entry.is_lacking()) {
            let originals = self.results.layout.originals();
            for copy in self.counted().filter(|&copy| !column[copy].is_lacking()) {
                if column[originals[copy]].is_lacking() {
                    found.entry(originals[copy]).or_insert(copy);
                }
            }
        }
        found
    }

    /// The tasks whose entries stand for a planner on the `distinct` ones.
    pub(super) fn compared(&self, planner: usize, distinct: &[usize]) -> Vec<usize> {
        let stand_ins = self.stand_ins(planner);
        distinct.iter().map(|task| *stand_ins.get(task).unwrap_or(task)).collect()
    }

    /// The first of a task's `copies` that a planner was run on, or else the first.
    pub(super) fn first_run(&self, planner: usize, copies: &[usize]) -> usize {
        *copies.iter().find(|&&copy| !self.entry(planner, copy).is_lacking()).unwrap_or(&copies[0])
    }
}

/// For each task that both sides have, its copies on each. A task of which only the name is known
/// has the content of its namesake on the other side.
pub(super) fn shared(sides: [&Layout; 2]) -> Vec<[Vec<usize>; 2]> {
    let mut all = IndexMap::<Id, [Vec<usize>; 2]>::new();
    for side in 0..2 {
        let (own, other) = (&sides[side].tasks, &sides[1 - side].tasks);
        let has_only_names = own.first().is_some_and(Row::is_named);
        let namesakes = other.iter().filter(|_| has_only_names).map(|row| (row.name(), row.digest));
        let namesakes = HashMap::<_, _>::from_iter(namesakes);
        for (task, row) in own.iter().enumerate() {
            let namesake = has_only_names.then(|| namesakes.get(&row.name())).flatten();
            all.entry(*namesake.unwrap_or(&row.digest)).or_default()[side].push(task);
        }
    }
    all.into_values().filter(|copies| copies.iter().all(|side| !side.is_empty())).collect()
}
