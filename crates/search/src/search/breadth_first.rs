//! Breadth-first search. States are numbered as they are found, so the registry is the queue.

use super::{Registry, Space, StateId, Step};

pub fn run(space: &mut Space) -> Option<StateId> {
    let mut parent = Registry::INITIAL;
    if space.is_goal(parent) {
        return Some(parent);
    }
    let mut operators = Vec::new();
    while (parent as usize) < space.registry.len() {
        space.expand(parent, &mut operators);
        for &operator in &operators {
            let (id, is_new) = space.take(Step { parent, operator });
            if is_new && space.is_goal(id) {
                return Some(id);
            }
        }
        parent += 1;
    }
    None
}
