//! Checks the metrics that are computed from others, and how each is aggregated and named.

use std::collections::BTreeMap;
use std::rc::Rc;

use indexmap::IndexMap;

use super::expression::Vocabulary;
use super::imported::ImportedPlanner;
use super::loader::{Loader, PlannerSource};
use super::metric_style::{Aggregation, DerivedMetric, MetricStyle, OWN_MEASURES};
use super::schema::{MetricKeys, Metrics};
use super::{ANSWER_METRIC, MetricKind, Pick, Planner, STANDARD_METRICS, family_prefix};
use crate::base::decode::{Doc, Text, TextOr};
use crate::base::diagnostic::suggest;

impl MetricKeys {
    /// Whether it says anything but how a log is read.
    pub(super) fn says_more(&self) -> bool {
        let texts = [&self.value, &self.unit, &self.label, &self.latex];
        let choices = [self.aggregate.is_some(), self.over.is_some(), self.better.is_some()];
        texts.iter().any(|it| it.is_some()) || choices.contains(&true) || self.floor.is_some()
    }
}

/// An experiment's metrics beyond its planners' patterns.
#[derive(Default)]
pub(super) struct Declared {
    /// In the order in which they are computed.
    pub derived: Vec<DerivedMetric>,
    pub styles: BTreeMap<String, MetricStyle>,
    pub vocabulary: Vocabulary,
}

impl Vocabulary {
    pub fn kind(&self, name: &str) -> Option<MetricKind> {
        let is_member = self.families.iter().any(|prefix| name.starts_with(prefix));
        let own = self.metrics.iter().find(|metric| metric.0 == name).map(|metric| metric.1);
        own.or(is_member.then_some(MetricKind::Number))
    }

    /// Takes note of a metric, or of a family of them.
    pub fn learn(&mut self, name: &str, kind: MetricKind) {
        match family_prefix(name) {
            Some(prefix) if self.families.iter().any(|known| known == prefix) => {}
            Some(prefix) => self.families.push(prefix.to_owned()),
            None if self.metrics.iter().any(|known| known.0 == name) => {}
            None => self.metrics.push((name.to_owned(), kind)),
        }
    }
}

fn tables(metrics: &Metrics) -> impl Iterator<Item = (&Text, &MetricKeys)> {
    metrics.iter().filter_map(|(name, keys)| match &keys.value {
        TextOr::Full(keys) => Some((name, keys)),
        TextOr::Text(_) => None,
    })
}

impl Loader {
    fn vocabulary(&mut self, planners: &[Planner], imported: &[ImportedPlanner]) -> Vocabulary {
        let mut all = Vocabulary::default();
        STANDARD_METRICS.iter().for_each(|name| all.learn(name, MetricKind::Number));
        for planner in planners {
            planner.rules.metrics.iter().for_each(|rule| all.learn(&rule.name, rule.kind));
            all.planners.push(planner.name.clone());
        }
        for planner in imported {
            all.planners.insert(planner.place.min(all.planners.len()), planner.name.clone());
            let Some(import) = self.import(&planner.import) else { continue };
            for name in &planner.attributes.metrics {
                let place = import.properties.attribute(name);
                place.inspect(|&at| all.learn(name, import.properties.kinds[at]));
            }
        }
        all
    }

    /// What the planners' entries declare, and over that the experiment's `own`.
    pub fn declared_metrics(
        &mut self,
        (doc, own): (&Doc, &Metrics),
        planners: &[Planner],
        imported: &[ImportedPlanner],
    ) -> Declared {
        let vocabulary = self.vocabulary(planners, imported);
        let mut all = Declared { vocabulary, ..Declared::default() };
        let mut versions = IndexMap::<_, (Rc<PlannerSource>, Vec<String>)>::new();
        for planner in planners {
            let Some(source) = self.planner(&planner.entry) else { continue };
            let version = versions.entry((&planner.entry, &planner.version));
            version.or_insert((source, Vec::new())).1.push(planner.name.clone());
        }
        let is_restyled = |name: &Text| tables(own).any(|it| it.0 == name && it.1.says_more());
        let is_replaced = |name: &Text| match own.get(name).map(|keys| &keys.value) {
            Some(TextOr::Full(keys)) => keys.pattern.is_some() || keys.value.is_some(),
            other => other.is_some(),
        };
        for ((_, version), (source, names)) in &versions {
            let version = source.versions.iter().find(|it| it.name.value == **version);
            let metrics = &version.map_or(&source.top, |version| &version.keys).metrics;
            for (name, keys) in tables(metrics).filter(|(name, _)| !is_replaced(name)) {
                let Some(style) = self.declare(&source.doc, (name, keys), metrics, names, &mut all)
                else {
                    continue;
                };
                if *all.styles.entry(name.to_string()).or_insert(style.clone()) != style
                    && !is_restyled(name)
                {
                    let message = format!("the planners disagree on how `{name}` is shown");
                    let fix = format!("make them agree, or say so in [metrics] of {}", doc.path);
                    self.faults.push(source.doc.fault(&name.span, message).fix(fix));
                }
            }
        }
        for (name, keys) in tables(own) {
            if let Some(style) = self.declare(doc, (name, keys), own, &[], &mut all) {
                let base = all.styles.entry(name.to_string()).or_default();
                *base = style.over(base);
            }
        }
        all
    }

    /// Adds one metric to `all` if it is derived, and gives its style if it has any.
    fn declare(
        &mut self,
        doc: &Doc,
        (name, keys): (&Text, &MetricKeys),
        siblings: &Metrics,
        planners: &[String],
        all: &mut Declared,
    ) -> Option<MetricStyle> {
        let refuse = |this: &mut Loader, message: String, fix: &str| {
            this.fail::<MetricStyle>(doc.fault(&name.span, message).fix(fix))
        };
        let reads_log = keys.scale.is_some() || keys.infinity.is_some() || keys.kind.is_some();
        if keys.pattern.is_none() && keys.says_more() && (reads_log || keys.pick != Pick::Last) {
            let message = format!("`{name}` has no `pattern` to pick, scale or type");
            return refuse(self, message, "remove that key, or compute it in `value`");
        }
        if let Some(value) = &keys.value {
            if keys.pattern.is_some() {
                return refuse(self, format!("`{name}` has a `pattern` and a `value`"), "keep one");
            }
            let is_own = Vocabulary::is_reserved(name) || OWN_MEASURES.contains(&name.as_str());
            if is_own || name.value == ANSWER_METRIC || family_prefix(name).is_some() {
                return refuse(self, format!("`{name}` cannot be derived"), "give it another name");
            }
            let compiled = all.vocabulary.value(value).map_err(|mut mistake| {
                if value.get(mistake.span.clone()).is_some_and(|it| siblings.contains_key(it))
                    && all.vocabulary.kind(&value[mistake.span.clone()]).is_none()
                {
                    mistake.fix = "a metric can use only those above it".into();
                }
                mistake.in_doc(doc, value)
            });
            // Those that use it are not at fault.
            all.vocabulary.learn(name, compiled.as_ref().map_or(MetricKind::Number, |it| it.kind));
            let compiled = self.keep(compiled)?;
            if all.vocabulary.kind(name) != Some(compiled.kind) {
                return refuse(self, format!("another `{name}` has another type"), "rename one");
            }
            let (name, value) = (name.to_string(), value.to_string());
            let (inputs, planners) = (compiled.inputs, planners.to_vec());
            all.derived.push(DerivedMetric { name, value, inputs, planners });
        }
        let style = MetricStyle {
            aggregate: keys.aggregate.or(keys.floor.as_ref().map(|_| Aggregation::GeometricMean)),
            floor: keys.floor.as_ref().map(|floor| floor.value),
            over: keys.over,
            unit: keys.unit.as_ref().map(|unit| unit.trim().to_owned()),
            better: keys.better.filter(|_| keys.pattern.is_none()),
            label: keys.label.as_ref().and_then(|it| self.title(doc, it)).map(str::to_owned),
            latex: keys.latex.as_ref().and_then(|latex| self.latex(doc, latex)),
        };
        if style == MetricStyle::default() {
            return None;
        }
        let is_own = OWN_MEASURES.contains(&name.as_str());
        match (all.vocabulary.kind(name), &keys.floor) {
            (None, _) if keys.pattern.is_some() => None,
            (None, _) if !is_own => {
                let known = all.vocabulary.metrics.iter().map(|it| &*it.0).chain(OWN_MEASURES);
                let fault = format!("there is no metric `{name}`, and it has no pattern or value");
                refuse(self, fault, &suggest(name, known))
            }
            (None, _) if style.better.is_some() || style.unit.is_some() => {
                let message = format!("the `unit` and `better` of `{name}` are fixed");
                refuse(self, message, "derive another metric from it, with `value`")
            }
            (Some(MetricKind::Text | MetricKind::List), _)
                if style.aggregate.is_some() || style.over.is_some() =>
            {
                let message = format!("`{name}` is no number, so it is not aggregated");
                refuse(self, message, "derive a number from it, with `value`")
            }
            (_, Some(floor)) if !(floor.is_normal() && floor.value > 0.0) => self
                .fail(doc.fault(&floor.span, "a floor is above 0").fix("use a number like 0.01")),
            (_, Some(floor)) if style.aggregate != Some(Aggregation::GeometricMean) => {
                let fault = doc.fault(&floor.span, "only a geometric mean has a floor");
                self.fail(fault.fix(format!("derive a metric with max({name}, {floor})")))
            }
            _ => Some(style),
        }
    }
}
