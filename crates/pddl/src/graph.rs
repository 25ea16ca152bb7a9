//! Strongly connected components, for derived predicates and for a policy's states.

#[derive(Clone, Copy)]
enum Mark {
    New,
    /// At this position among the pending nodes.
    Open(u32),
    Done,
}

/// Visits each component after those that it has an edge to. This is the path-based algorithm,
/// with a stack of its own since a path may be as long as the input.
pub(crate) fn for_each_component<'a>(
    nodes: usize,
    edges: impl Fn(u32) -> &'a [u32],
    mut visit: impl FnMut(&[u32]),
) {
    let mut marks = vec![Mark::New; nodes];
    let (mut pending, mut roots) = (Vec::new(), Vec::new());
    let all: Vec<u32> = (0..nodes as u32).collect();
    let mut path = vec![(u32::MAX, all.iter())];
    while let Some((position, targets)) = path.last_mut() {
        match targets.next().map(|&target| (target, marks[target as usize])) {
            Some((target, Mark::New)) => {
                let position = pending.len() as u32;
                marks[target as usize] = Mark::Open(position);
                roots.push(position);
                path.push((position, edges(target).iter()));
                pending.push(target);
            }
            Some((_, Mark::Open(at))) => while roots.pop_if(|root| *root > at).is_some() {},
            Some((_, Mark::Done)) => {}
            None => {
                if let Some(root) = roots.pop_if(|root| root == position) {
                    visit(&pending[root as usize..]);
                    pending.drain(root as usize..).for_each(|n| marks[n as usize] = Mark::Done);
                }
                path.pop();
            }
        }
    }
}
