//! A set that holds every reachable state and has a small diagram.
//!
//! Preimages are full of states that cannot occur. Leaving out the codes that stand for no value,
//! and some of the pairs of facts that exclude each other, keeps their diagrams far smaller.

use oxidd::util::AllocResult;
use oxidd::{BooleanFunction, Function};

use crate::diagram::{Diagrams, Set};
use crate::encoding::Encoding;

/// The nodes that exclusive pairs may add. More would cost more than they save.
const MUTEX_NODES: usize = 1000;

/// `facts` holds, for each fact, the states where it is true.
pub fn invariant(encoding: &Encoding, facts: &[Set], diagrams: &Diagrams) -> AllocResult<Set> {
    let mut states = diagrams.all.clone();
    for variable in encoding.variables.iter().rev() {
        let mut valid = diagrams.none.clone();
        for code in 0..variable.values() {
            valid = valid.or(&diagrams.cube(variable.spell(code))?)?;
        }
        states = valid.and(&states)?;
    }

    let limit = states.node_count() + MUTEX_NODES;
    for (at, variable) in encoding.variables.iter().enumerate().rev() {
        let mut narrowed = states.clone();
        for &fact in &variable.facts {
            let below = encoding.variables[at + 1..].iter().rev().flat_map(|other| &other.facts);
            let mut rivals = diagrams.none.clone();
            for &rival in below.filter(|&&other| encoding.mutexes.exclusive(fact, other)) {
                rivals = rivals.or(&facts[rival as usize])?;
            }
            narrowed = narrowed.and(&rivals.nand(&facts[fact as usize])?)?;
        }
        if narrowed != states && narrowed.node_count() > limit {
            break;
        }
        states = narrowed;
    }
    Ok(states)
}
