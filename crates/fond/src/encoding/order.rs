//! Orders the variables so that those which act on each other are close.

use std::collections::BTreeMap;

use planalyze_search::Task;

/// Bounds the local search: about how many neighbours it may look at in all.
const EFFORT: usize = 5_000_000;

/// The groups, from the top of the diagram down.
pub fn order(task: &Task, operators: &[usize], group_of: &[usize], count: usize) -> Vec<usize> {
    // How often a change to one of two groups comes with a change or a test of the other.
    let mut links: Vec<BTreeMap<usize, f64>> = vec![BTreeMap::new(); count];
    let mut first_change = vec![usize::MAX; count];
    for (time, &index) in operators.iter().enumerate() {
        let operator = &task.operators[index];
        for effect in operator.effects() {
            let mut involved = effect.literals.clone();
            operator.precondition.for_each_literal(&mut |literal| involved.push(literal));
            effect.condition.for_each_literal(&mut |literal| involved.push(literal));
            for a in effect.literals.iter().map(|l| group_of[l.fact() as usize]) {
                first_change[a] = first_change[a].min(time);
                for b in involved.iter().map(|l| group_of[l.fact() as usize]).filter(|&b| b != a) {
                    *links[a].entry(b).or_default() += 1.0;
                    *links[b].entry(a).or_default() += 1.0;
                }
            }
        }
    }

    // A hub, such as the position of the only agent, cannot be close to all its neighbours.
    // At the top, it splits the diagram into parts of which an action touches few.
    let total: usize = links.iter().map(BTreeMap::len).sum();
    let is_hub = |group: usize| links[group].len() * count > 3 * total;
    let mut groups: Vec<usize> = (0..count).collect();
    groups.sort_by_key(|&group| (!is_hub(group), first_change[group]));
    let hubs = groups.partition_point(|&group| is_hub(group));

    // A link pulls by its share of the links of the less busy end. The power lets a few tight
    // links outweigh many loose ones.
    let busy: Vec<f64> = links.iter().map(|all| all.values().sum()).collect();
    let pulls = |a: usize| {
        let pull = |(&b, &weight): (&usize, &f64)| {
            let share = weight / busy[a].min(busy[b]);
            (b, share * share * share * share)
        };
        links[a].iter().filter(|&(&b, _)| !is_hub(b)).map(pull).collect()
    };
    tighten(&mut groups[hubs..], &(0..count).map(pulls).collect::<Vec<_>>());
    groups
}

/// Swaps pairs of groups where that lowers the weighted sum of squared distances between neighbours.
fn tighten(groups: &mut [usize], neighbours: &[Vec<(usize, f64)>]) {
    let mut places = vec![0.0; neighbours.len()];
    for (place, &group) in groups.iter().enumerate() {
        places[group] = place as f64;
    }
    let mut random = fastrand::Rng::with_seed(0);
    let mut effort = 0;
    for _ in 0..20 * groups.len() * groups.len() {
        let (i, j) = (random.usize(..groups.len()), random.usize(..groups.len()));
        let (a, b) = (groups[i], groups[j]);
        let square = |from: usize, to: usize| (places[from] - places[to]).powi(2);
        let growth = |moved: usize, other: usize| -> f64 {
            (neighbours[moved].iter().filter(|&&(n, _)| n != other))
                .map(|&(n, pull)| pull * (square(other, n) - square(moved, n)))
                .sum()
        };
        if growth(a, b) + growth(b, a) < 0.0 {
            groups.swap(i, j);
            places.swap(a, b);
        }
        effort += 10 + neighbours[a].len() + neighbours[b].len();
        if effort > EFFORT {
            break;
        }
    }
}
