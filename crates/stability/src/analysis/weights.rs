//! Weights for the messages under which no cycle of a peer sends more than it receives. What is
//! pending then never outweighs the peers' heaviest paths, so the mailboxes are bounded.

use std::collections::{BTreeMap, BTreeSet};

use microlp::{ComparisonOp, OptimizationDirection, Problem};

use super::Shape;
use crate::graph::Graph;
use crate::paths;
use crate::system::Action;

/// How often the linear program is solved again with the cycles that its last solution broke.
const ROUNDS: usize = 200;
/// A program with more messages than this, and more cycles, would take minutes.
const MAX_PROGRAM: usize = 10_000;
/// Up to here, a floating-point number still tells one whole weight from the next.
const MAX_WEIGHT: f64 = 1e15;

/// Checks positive `weights` exactly. Returns the most messages that can be pending at once, or
/// cycles that send more weight than they receive.
pub fn verify(shapes: &[Shape], weights: &[i64]) -> Result<i128, Vec<Vec<Action>>> {
    let weight = |action| match action {
        Action::Internal => 0,
        Action::Send(message) => weights[message as usize],
        Action::Receive(message) => -weights[message as usize],
    };
    let (mut pending, mut gaining) = (0, Vec::new());
    for shape in shapes {
        match paths::heaviest(shape.graph, &shape.components, weight) {
            Ok(heaviest) => pending += heaviest,
            Err(cycles) => gaining.extend(cycles),
        }
    }
    let lightest = weights.iter().min().map_or(1, |&weight| i128::from(weight));
    if gaining.is_empty() { Ok(pending / lightest) } else { Err(gaining) }
}

/// Looks for weights, and returns what [`verify`] does for them. Floating point only proposes.
pub fn search(shapes: &[Shape], messages: usize) -> Option<i128> {
    let (mut weights, mut constraints) = (vec![1; messages], BTreeSet::new());
    for round in 0..ROUNDS {
        let mut cycles = match verify(shapes, &weights) {
            Ok(pending) => return Some(pending),
            Err(cycles) => cycles,
        };
        if round == 0 {
            cycles.extend(shapes.iter().flat_map(Shape::some_cycles));
        }
        let known = constraints.len();
        let balances = cycles.iter().map(|cycle| balance(cycle));
        constraints.extend(balances.filter(|terms| terms.iter().any(|&(_, count)| count > 0)));
        if constraints.len() == known {
            return None;
        }
        weights = whole(&solve(&constraints, messages)?)?;
    }
    None
}

/// For each message of a cycle, its sends less its receptions.
type Balance = Vec<(u32, i32)>;

fn balance(cycle: &[Action]) -> Balance {
    let mut counts = BTreeMap::new();
    for action in cycle {
        match *action {
            Action::Internal => {}
            Action::Send(message) => *counts.entry(message).or_default() += 1,
            Action::Receive(message) => *counts.entry(message).or_default() -= 1,
        }
    }
    counts.into_iter().collect()
}

/// The least weights under which no balance is positive. The simplex method takes quadratic time,
/// so messages that no chain of cycles connects go to separate programs.
fn solve(balances: &BTreeSet<Balance>, messages: usize) -> Option<Vec<f64>> {
    let mut by_first = vec![Vec::new(); messages];
    let mut neighbours = vec![Vec::new(); messages];
    for terms in balances {
        by_first[terms[0].0 as usize].push(terms);
        for (term, next) in terms.iter().zip(terms.iter().cycle().skip(1)) {
            neighbours[term.0 as usize].push(next.0);
        }
    }
    let mut links = Graph::new();
    for targets in neighbours {
        targets.into_iter().for_each(|target| links.push((), target));
        links.close();
    }
    let mut weights = vec![1.0; messages];
    for members in links.components(|()| true).iter() {
        let mut own = members.iter().flat_map(|&message| &by_first[message as usize]).peekable();
        if own.peek().is_none() {
            continue;
        }
        if members.len().min(own.clone().count()) > MAX_PROGRAM {
            return None;
        }
        let mut problem = Problem::new(OptimizationDirection::Minimize);
        let variables: BTreeMap<_, _> =
            members.iter().map(|&m| (m, problem.add_var(1.0, (1.0, f64::INFINITY)))).collect();
        for terms in own {
            let sum = terms.iter().map(|(message, count)| (variables[message], f64::from(*count)));
            problem.add_constraint(sum, ComparisonOp::Le, 0.0);
        }
        let solution = problem.solve().ok()?.into_solution().ok()?;
        variables.into_iter().for_each(|(m, own)| weights[m as usize] = solution.var_value(own));
    }
    Some(weights)
}

/// Positive whole numbers in the proportions of `values`, which are fractions but for rounding.
fn whole(values: &[f64]) -> Option<Vec<i64>> {
    let scale = values.iter().fold(1.0, |scale, value| scale * denominator(value * scale));
    let scaled = values.iter().map(|value| (value * scale).round());
    scaled.map(|weight| (1.0..MAX_WEIGHT).contains(&weight).then_some(weight as i64)).collect()
}

/// The denominator of the first continued fraction that comes close to `value`.
fn denominator(value: f64) -> f64 {
    let (mut before, mut denominator, mut rest) = (0.0, 1.0, value.fract());
    let is_off = |multiple: f64| (multiple - multiple.round()).abs() > 1e-11 * multiple.abs();
    while rest > 0.0 && is_off(value * denominator) {
        (before, denominator) = (denominator, rest.recip().floor() * denominator + before);
        rest = rest.recip().fract();
    }
    denominator
}
