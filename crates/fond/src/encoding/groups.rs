//! Splits the facts into groups of which at most one holds at a time.

use std::cmp::Reverse;

use planalyze_search::{Fact, Task};

use super::mutex::Mutexes;

/// Every fact is in exactly one group. Large groups are taken first.
pub fn groups(task: &Task, mutexes: &Mutexes) -> Vec<Vec<Fact>> {
    let count = task.facts.len() as Fact;
    let mut candidates: Vec<Vec<Fact>> = Vec::new();
    let mut seen = vec![false; count as usize];
    for seed in 0..count {
        if seen[seed as usize] {
            continue;
        }
        // Facts are sorted by name, so those about the same object tend to follow the seed.
        let mut group = vec![seed];
        for fact in (seed + 1..count).chain(0..seed) {
            if group.iter().all(|&member| mutexes.exclusive(member, fact)) {
                group.push(fact);
            }
        }
        group.iter().for_each(|&fact| seen[fact as usize] = true);
        candidates.push(group);
    }

    let mut groups = Vec::new();
    let mut taken = vec![false; count as usize];
    while let Some(largest) = (0..candidates.len()).min_by_key(|&i| Reverse(candidates[i].len())) {
        let mut group = candidates.remove(largest);
        group.sort_unstable();
        group.iter().for_each(|&fact| taken[fact as usize] = true);
        candidates.retain_mut(|candidate| {
            candidate.retain(|&fact| !taken[fact as usize]);
            !candidate.is_empty()
        });
        groups.push(group);
    }
    groups
}

/// By group: whether a state may hold none of its facts.
pub fn may_be_empty(task: &Task, operators: &[usize], group_of: &[usize]) -> Vec<bool> {
    let mut empty = vec![true; group_of.iter().max().map_or(0, |last| last + 1)];
    for &fact in &task.initial {
        empty[group_of[fact as usize]] = false;
    }
    for outcome in operators.iter().flat_map(|&op| &task.operators[op].outcomes) {
        for effect in &outcome.effects {
            for deleted in effect.literals.iter().filter(|l| !l.is_positive()) {
                let group = group_of[deleted.fact() as usize];
                let refilled = (effect.literals.iter())
                    .any(|l| l.is_positive() && group_of[l.fact() as usize] == group);
                empty[group] |= !refilled;
            }
        }
    }
    empty
}
