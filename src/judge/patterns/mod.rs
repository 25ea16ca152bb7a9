//! Reads metrics and outcome rules off what a planner printed.

mod several;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::Value;
use super::text::{OutputText, Part};
use crate::lab::{
    ANSWER_METRIC, MetricKind, MetricRule, Pick, Rules, compile_pattern, family_prefix,
};
use crate::run::job::{Captured, Exit, Group, Measurement, Tally};
use crate::store::Logs;

/// The most characters of a planner's text that become a reason.
const MAX_TEXT: usize = 200;

/// A planner's rules, compiled.
pub struct Patterns<'r> {
    rules: &'r Rules,
    metrics: Vec<Regex>,
    outcomes: Vec<Option<Regex>>,
}

/// What one attempt's output says.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// One for each of [`Rules::metrics`].
    pub metrics: Vec<Option<Value>>,
    /// The first of [`Rules::outcomes`] that holds.
    pub rule: Option<usize>,
    /// Those before it that may hold by a part of a log that was dropped.
    pub undecided_rules: Vec<usize>,
    /// Likewise, the answer may be there.
    pub is_answer_undecided: bool,
    /// Its last line, if it failed by itself.
    pub last_words: Option<String>,
    /// For each plan file, whether it holds nothing.
    pub blank_plans: Vec<bool>,
    /// Every digit of an answer that is a number, unless it is scaled or combined.
    pub exact_answer: Option<String>,
}

fn excerpt(bytes: &[u8]) -> String {
    String::from_utf8_lossy(&bytes[..bytes.len().min(4 * MAX_TEXT)])
        .trim()
        .chars()
        .take(MAX_TEXT)
        .collect()
}

/// A pattern's value may lie in a part of a log that was dropped.
struct Undecided;

/// The group of the first or last match.
fn end_match<'t>(
    pick: Pick,
    regex: &Regex,
    texts: &'t [OutputText<'t>],
) -> Result<Option<Group<&'t [u8]>>, Undecided> {
    let last = pick == Pick::Last;
    let in_part = |part: Part<'t>| match part {
        Part::Gap => Some(Err(Undecided)),
        Part::Sifted(matches) => {
            let group = if last { &matches.last } else { &matches.first };
            (matches.count > 0).then(|| Ok(group.as_ref().map(Group::bytes)))
        }
        Part::Stored(stored) => {
            let mut matches = stored.matches(regex);
            let found = if last { matches.last() } else { matches.next() };
            found.map(|found| Ok(stored.group(regex, found).flatten()))
        }
    };
    let mut parts = texts.iter().flat_map(|text| text.parts(regex));
    if last { parts.rev().find_map(in_part) } else { parts.find_map(in_part) }.unwrap_or(Ok(None))
}

fn tally(regex: &Regex, texts: &[OutputText<'_>]) -> Result<Tally, Undecided> {
    let mut parts = texts.iter().flat_map(|text| text.parts(regex));
    parts.try_fold(Tally::Empty, |tally, part| match part {
        Part::Gap => Err(Undecided),
        Part::Sifted(matches) => Ok(tally.and(matches.tally)),
        Part::Stored(stored) => {
            let groups = stored.matches(regex).filter_map(|found| stored.group(regex, found));
            Ok(groups
                .map(|group| Tally::of(group.and_then(|it| it.value())))
                .fold(tally, Tally::and))
        }
    })
}

fn number(rule: &MetricRule, digits: &str) -> Option<f64> {
    match digits.parse().ok()? {
        f64::INFINITY => rule.infinity,
        number => Some(number).filter(|number| number.is_finite()),
    }
}

fn metric(
    rule: &MetricRule,
    regex: &Regex,
    texts: &[OutputText<'_>],
) -> Result<Option<Value>, Undecided> {
    let value = match rule.pick {
        _ if family_prefix(&rule.name).is_some() => return several::family(rule, regex, texts),
        Pick::All => return several::list(rule, regex, texts),
        Pick::Only if !several::is_single(regex, texts)? => None,
        Pick::First | Pick::Last | Pick::Only => {
            match (end_match(rule.pick, regex, texts)?, rule.kind) {
                (Some(group), MetricKind::Text) => {
                    return Ok(Some(Value::Text(
                        String::from_utf8_lossy(group.text).trim().into(),
                    )));
                }
                (group, _) => group.and_then(|group| number(rule, group.digits()?)),
            }
        }
        pick => match (tally(regex, texts)?, pick) {
            (Tally::Of(totals), Pick::Min) => Some(totals.min),
            (Tally::Of(totals), Pick::Max) => Some(totals.max),
            (Tally::Of(totals), _) => Some(totals.sum),
            _ => None,
        },
    };
    Ok(value.and_then(|number| scaled(number, rule.scale)).map(Value::Number))
}

/// Divides by 1000 where asked to multiply by 0.001, which makes 0.009 and not 0.009000000000000001.
fn scaled(value: f64, scale: f64) -> Option<f64> {
    let divisor = scale.recip().round();
    let value = if divisor.recip() == scale { value / divisor } else { value * scale };
    value.is_finite().then_some(value)
}

impl<'r> Patterns<'r> {
    pub fn new(rules: &'r Rules) -> Result<Patterns<'r>, regex::Error> {
        let metrics = rules.metrics.iter().map(|rule| compile_pattern(&rule.pattern));
        let outcomes = rules
            .outcomes
            .iter()
            .map(|rule| rule.pattern.as_deref().map(compile_pattern).transpose());
        Ok(Patterns {
            rules,
            metrics: metrics.collect::<Result<_, _>>()?,
            outcomes: outcomes.collect::<Result<_, _>>()?,
        })
    }

    pub fn read(&self, measurement: &Measurement, logs: &Logs) -> Reading {
        let exit = &measurement.exit;
        let texts: Vec<OutputText<'_>> =
            logs.texts().map(|text| OutputText::of(text, measurement)).collect();
        let mut is_answer_undecided = false;
        let metrics = self.rules.metrics.iter().zip(&self.metrics).map(|(rule, regex)| {
            let value = metric(rule, regex, &texts);
            is_answer_undecided |= value.is_err() && rule.name == ANSWER_METRIC;
            value.ok().flatten()
        });
        let metrics = metrics.collect();

        let (mut rule, mut undecided_rules) = (None, Vec::new());
        let fitting = self.rules.outcomes.iter().zip(&self.outcomes).enumerate();
        for (index, (_, regex)) in fitting.filter(|(_, (rule, _))| exit.fits(rule)) {
            let found =
                Vec::from_iter(regex.iter().flat_map(|it| texts.iter().map(|text| text.has(it))));
            if regex.is_none() || found.contains(&Some(true)) {
                rule = Some(index);
                break;
            }
            undecided_rules.extend(found.contains(&None).then_some(index));
        }

        let last_line = |text: &Captured| {
            text.end().rsplit(|byte| *byte == b'\n').map(excerpt).find(|line| !line.is_empty())
        };
        let failed = measurement.stopped.is_none() && *exit != Exit::Code(0);
        let last_words =
            failed.then(|| last_line(&logs.stderr).or_else(|| last_line(&logs.stdout))).flatten();
        let blank_plans = logs.plans.iter().map(|plan| plan.trim_ascii().is_empty()).collect();
        let is_plain_answer = |(rule, _): &(&MetricRule, _)| {
            (rule.name.as_str(), rule.kind, rule.scale) == (ANSWER_METRIC, MetricKind::Number, 1.0)
                && matches!(rule.pick, Pick::First | Pick::Last | Pick::Only)
        };
        let answer = self.rules.metrics.iter().zip(&self.metrics).find(is_plain_answer);
        let answer = answer.and_then(|(rule, regex)| end_match(rule.pick, regex, &texts).ok()?);
        let exact_answer = answer.and_then(|group| group.digits()).map(str::to_owned);
        Reading {
            metrics,
            rule,
            undecided_rules,
            is_answer_undecided,
            last_words,
            blank_plans,
            exact_answer,
        }
    }
}

#[cfg(test)]
mod tests;
