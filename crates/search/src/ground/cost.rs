//! Action costs: which metrics can be minimized, and costs as whole numbers.

use planalyze_pddl::Task;
use planalyze_pddl::model::{Expr, Number, ObjectId, Operator};

use super::Unsupported;

/// Costs may have this many decimal places.
pub const DECIMALS: u32 = 6;
/// The largest cost, once it is whole. Sums of millions of them still fit in 64 bits.
pub const MAX_COST: i64 = 1_000_000_000_000;

/// The initial `total-cost` if the problem minimizes that; `None` if a plan's cost is its length.
pub fn initial_cost(task: &Task) -> Result<Option<&Number>, Unsupported> {
    let Some(metric) = &task.metric else { return Ok(None) };
    match &metric.expression {
        _ if metric.maximize => Err(Unsupported::Metric),
        Expr::TotalTime => Ok(None),
        Expr::Fluent(fluent) if task.domain.functions.name(fluent.function) == "total-cost" => {
            task.init.value(fluent.function, &[]).map(Some).ok_or(Unsupported::Metric)
        }
        _ => Err(Unsupported::Metric),
    }
}

/// What an effect adds to `total-cost`, unless the problem leaves that undefined.
pub fn amount<'a>(task: &'a Task, value: &'a Expr, binding: &[ObjectId]) -> Option<&'a Number> {
    match value {
        Expr::Number(number) => Some(number),
        Expr::Fluent(fluent) => {
            let objects: Vec<_> = fluent.args.iter().map(|term| term.resolve(binding)).collect();
            task.init.value(fluent.function, &objects)
        }
        _ => unreachable!("numeric fluents are refused before grounding"),
    }
}

/// The least power of ten that makes every cost whole, and the costs multiplied by it.
pub fn whole(costs: &[Number]) -> Result<(i64, Vec<u64>), Unsupported> {
    let scaled =
        |cost: &Number, scale: i64| cost.apply(Operator::Multiply, &scale.into())?.to_i64();
    let mut scale = 1;
    for cost in costs {
        while scaled(cost, scale).is_none() && scale < 10_i64.pow(DECIMALS) {
            scale *= 10;
        }
    }
    let whole = |cost: &Number| match scaled(cost, scale) {
        Some(whole @ 0..=MAX_COST) => Ok(whole.unsigned_abs()),
        _ => Err(Unsupported::Cost(cost.to_string())),
    };
    Ok((scale, costs.iter().map(whole).collect::<Result<_, _>>()?))
}
