//! Metrics that take each match by itself: lists, and families that are named by what they match.

use indexmap::IndexMap;
use regex::bytes::Regex;

use super::{Undecided, number, scaled};
use crate::judge::Value;
use crate::judge::text::{OutputText, Part};
use crate::lab::{MAX_FAMILY, MetricRule, Pick};
use crate::run::job::Found;

/// The most numbers of a list. A longer one is absent, since a part of it would be wrong.
const MAX_LIST: usize = 10_000;

fn all(regex: &Regex, texts: &[OutputText<'_>]) -> Result<Vec<Found>, Undecided> {
    let mut all = Vec::new();
    for part in texts.iter().flat_map(|text| text.parts(regex)) {
        match part {
            Part::Gap => return Err(Undecided),
            Part::Sifted(matches) => all.extend_from_slice(matches.all().ok_or(Undecided)?),
            Part::Stored(stored) => {
                let matches = stored.matches(regex).take(MAX_LIST + 1);
                all.extend(matches.map(|found| stored.found(regex, found)))
            }
        }
    }
    if all.len() > MAX_LIST { Err(Undecided) } else { Ok(all) }
}

pub(super) fn is_single(regex: &Regex, texts: &[OutputText<'_>]) -> Result<bool, Undecided> {
    let count = |part| match part {
        Part::Gap => Err(Undecided),
        Part::Sifted(matches) => Ok(matches.count),
        Part::Stored(stored) => Ok(stored.matches(regex).take(2).count() as u64),
    };
    let counts = texts.iter().flat_map(|text| text.parts(regex)).map(count);
    Ok(counts.sum::<Result<u64, _>>()? == 1)
}

pub(super) fn list(
    rule: &MetricRule,
    regex: &Regex,
    texts: &[OutputText<'_>],
) -> Result<Option<Value>, Undecided> {
    let numbers = all(regex, texts)?
        .into_iter()
        .map(|found| scaled(number(rule, &found.digits?)?, rule.scale));
    Ok(numbers.collect::<Option<Box<_>>>().filter(|all| !all.is_empty()).map(Value::List))
}

pub(super) fn family(
    rule: &MetricRule,
    regex: &Regex,
    texts: &[OutputText<'_>],
) -> Result<Option<Value>, Undecided> {
    let mut members: IndexMap<String, Option<f64>> = IndexMap::new();
    for Found { ending, digits } in all(regex, texts)? {
        let number = digits.and_then(|digits| number(rule, &digits));
        let Some(ending) = ending.filter(|ending| !ending.is_empty()) else { continue };
        let combine = |held: &mut Option<f64>| {
            let both = |join: fn(f64, f64) -> f64| held.zip(number).map(|(a, b)| join(a, b));
            *held = match rule.pick {
                Pick::First => *held,
                Pick::Last => number,
                Pick::Min => both(f64::min),
                Pick::Max => both(f64::max),
                Pick::Sum => both(|a, b| a + b),
                Pick::Only | Pick::All => None,
            };
        };
        members.entry(ending).and_modify(combine).or_insert(number);
    }
    let members = members.into_iter().take(MAX_FAMILY);
    let members = members.filter_map(|(name, it)| Some((name.into(), scaled(it?, rule.scale)?)));
    Ok(Some(Box::from_iter(members)).filter(|all| !all.is_empty()).map(Value::Family))
}
