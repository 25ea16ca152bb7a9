//! An item of `planners` with each value of its swept placeholders.

use super::command::{fill, placeholders};
use super::schema::{SweepKeys, SweptValue};
use crate::base::decode::{At, Doc, Text};

pub const MAX_SWEEP: usize = 1_000;

/// A value for each swept placeholder.
pub type Point<'k> = Vec<(&'k Text, String)>;

/// A number gives the same runs with quotes as without, so `1.0` does not become `1`.
fn text(doc: &Doc, value: &At<SweptValue>) -> String {
    match &value.value {
        SweptValue::Text(text) => text.clone(),
        SweptValue::Truth(truth) => truth.to_string(),
        SweptValue::Whole(number) => number.to_string(),
        SweptValue::Decimal(_) => doc.text[value.span.clone()].replace('_', ""),
    }
}

/// Every combination of values, unless there are none or too many.
pub fn points<'k>(doc: &Doc, sweep: &'k SweepKeys) -> Option<Vec<Point<'k>>> {
    let size = sweep.values().try_fold(1usize, |size, values| size.checked_mul(values.len()));
    size.filter(|size| (1..=MAX_SWEEP).contains(size))?;
    let mut points: Vec<Point> = vec![Vec::new()];
    for (name, values) in sweep {
        let extend = |point: &Point<'k>| {
            let with = |value| [point.clone(), vec![(name, text(doc, value))]].concat();
            Vec::from_iter(values.iter().map(with))
        };
        points = points.iter().flat_map(extend).collect();
    }
    Some(points)
}

/// `title` with the sweep's values: in its placeholders where it has them, else appended.
pub fn swept_name(title: &str, point: &[(&Text, String)]) -> String {
    if point.is_empty() {
        return title.to_owned();
    }
    let value = |name: &str| {
        point.iter().find(|(swept, _)| swept.value == name).map(|(_, value)| value.clone())
    };
    let unnamed =
        point.iter().filter(|(name, _)| placeholders(title).all(|used| used != name.value));
    unnamed.fold(fill(title, value), |title, (name, value)| format!("{title} {name}={value}"))
}
