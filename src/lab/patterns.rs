//! Checks a planner's metric patterns and outcome rules.

use regex::bytes::{Regex, RegexBuilder};

use super::loader::Loader;
use super::metric_style::family_prefix;
use super::schema::{MetricKeys, Metrics, OutcomeKeys};
use super::{MetricKind, MetricRule, Outcome, OutcomeRule, Pick};
use crate::base::decode::{At, Doc, Text, TextOr};

/// Metrics that every experiment has.
pub const STANDARD_METRICS: [&str; 3] = ["execution_time", "search_time", "solution_size"];
/// The metric that is compared with a file task's expected answer.
pub const ANSWER_METRIC: &str = "answer";

/// The group of a pattern that gives the ending of a metric's name, where that ends in `*`.
pub const ENDING_GROUP: &str = "ending";
/// The most metrics that one such pattern makes.
pub const MAX_FAMILY: usize = 200;

/// Patterns read bytes, so no output can break them, and `^` and `$` match at each line.
pub fn compile_pattern(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).unicode(false).multi_line(true).crlf(true).build()
}

impl Loader {
    /// Returns the number of groups in `pattern`.
    fn pattern(&mut self, doc: &Doc, pattern: &Text) -> Option<usize> {
        let compiled = self.patterns.entry(pattern.value.clone()).or_insert_with(|| {
            let regex = compile_pattern(pattern).map_err(|error| error.to_string())?;
            Ok(regex.captures_len() - 1)
        });
        let checked = compiled.clone().map_err(|error| {
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            doc.fault(&pattern.span, format!("this regex does not compile: {cause}"))
                .fix("put a backslash before each ( ) [ ] { } * + ? that is meant as text")
        });
        self.keep(checked)
    }

    pub fn metrics(&mut self, doc: &Doc, metrics: &Metrics) -> Vec<MetricRule> {
        metrics.iter().filter_map(|(name, keys)| self.metric(doc, name, keys)).collect()
    }

    fn metric(
        &mut self,
        doc: &Doc,
        name: &Text,
        keys: &At<TextOr<MetricKeys>>,
    ) -> Option<MetricRule> {
        let span = &keys.span;
        let keys = match &keys.value {
            TextOr::Full(keys) => keys.clone(),
            TextOr::Text(pattern) => {
                let pattern = Some(At { value: pattern.clone(), span: span.clone() });
                MetricKeys { pattern, ..Default::default() }
            }
        };
        if keys.pattern.is_none() && keys.says_more() {
            return None;
        }
        let Some(pattern) = keys.pattern else {
            let fault = doc.fault(&name.span, format!("the metric `{name}` has no pattern"));
            return self.fail(fault.fix("add pattern = 'Expanded (\\d+)', or value = 'a / b'"));
        };
        let groups = self.pattern(doc, &pattern)?;
        let is_family = family_prefix(name).is_some();
        let has_ending = pattern.contains(&format!("<{ENDING_GROUP}>"));
        if is_family != has_ending || is_family && (groups < 2 || keys.pick == Pick::All) {
            let message =
                "a name that ends in `*` goes with a group `ending`, and one for a number";
            let fix = "write \"time_*\" = '^(?<ending>\\w+) took (\\d+)'";
            return self.fail(doc.fault(span, message).fix(fix));
        }
        if groups == 0 {
            let fault = doc.fault(&pattern.span, "this regex has no group");
            return self.fail(fault.fix("put parentheses around the value: 'Expanded (\\d+)'"));
        }
        let is_answer = name.value == ANSWER_METRIC;
        let kind =
            keys.kind.unwrap_or(if is_answer { MetricKind::Text } else { MetricKind::Number });
        let is_arithmetic = keys.scale.is_some()
            || is_family
            || !matches!(keys.pick, Pick::First | Pick::Last | Pick::Only);
        if kind == MetricKind::Text && (is_arithmetic || STANDARD_METRICS.contains(&name.as_str()))
        {
            let message = "a standard metric, or one with `scale` or a `pick` of min, max, sum or all, is a number";
            return self.fail(doc.fault(span, message).fix("set type = \"number\""));
        }
        let is_own = is_answer || STANDARD_METRICS.contains(&name.as_str());
        if if keys.pick == Pick::All { is_own } else { kind == MetricKind::List } {
            let fault = doc.fault(span, "this metric cannot be a list");
            return self
                .fail(fault.fix("give a metric of another name pick = \"all\", and no `type`"));
        }
        let kind = if keys.pick == Pick::All { MetricKind::List } else { kind };
        if let Some(scale) = keys.scale.as_ref().filter(|scale| !scale.is_normal()) {
            return self.fail(
                doc.fault(&scale.span, "this cannot scale a value").fix("use a number like 0.001"),
            );
        }
        Some(MetricRule {
            name: name.value.clone(),
            pattern: pattern.value,
            pick: keys.pick,
            scale: keys.scale.map_or(1.0, |scale| scale.value),
            better: keys.better.unwrap_or_default(),
            kind,
            optional: keys.optional,
            infinity: keys.infinity.filter(|number| number.is_finite()),
        })
    }

    pub fn outcome_rule(&mut self, doc: &Doc, keys: &At<OutcomeKeys>) -> Option<OutcomeRule> {
        let compiles =
            keys.pattern.as_ref().is_none_or(|pattern| self.pattern(doc, pattern).is_some());
        let is_unconditional =
            keys.exit.is_empty() && keys.signal.is_empty() && keys.pattern.is_none();
        if keys.is.is_none() || is_unconditional {
            if self.has_faults(doc) {
                return None;
            }
            let fault = doc.fault(&keys.span, "an outcome rule needs `is` and a condition");
            return self
                .fail(fault.fix("write is = \"unsolvable\", with `exit`, `signal` or `pattern`"));
        }
        let is = keys.is.as_ref()?;
        if matches!(is.value, Outcome::Solved | Outcome::Invalid | Outcome::NotRun) {
            let fault = doc.fault(&is.span, format!("only the validator can call a run `{is}`"));
            return self.fail(
                fault.fix("remove this rule, and let `plan` match the planner's plan files"),
            );
        }
        compiles.then(|| OutcomeRule {
            is: is.value,
            exit: keys.exit.clone(),
            signal: keys.signal.clone(),
            reason: keys.reason.clone(),
            pattern: keys.pattern.as_ref().map(|pattern| pattern.value.clone()),
        })
    }
}
