//! Checks an experiment's tables and figures against its planners, tasks and metrics.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use indexmap::{IndexMap, IndexSet};

use super::keys::{Common, Plot, Repeats, Rows, SharedKeys, ShownKeys};
use super::{FigureKeys, Label, NOTE_FILE, NUMBERS_FILE, SCORES, SweepLine, TableKeys};
use super::{TaskChoice, View, ViewKind};
use crate::base::decode::{At, Doc, Text, TextOr};
use crate::base::diagnostic::suggest;
use crate::base::tex::escape;
use crate::lab::expression::{About, Vocabulary};
use crate::lab::loader::Loader;
use crate::lab::schema::ExperimentFile;
use crate::lab::sweep::{Point, swept_name};
use crate::lab::{MetricKind, OWN_MEASURES, is_entry_name};

const MAX_DECIMALS: u32 = 9;

/// A planner as its experiment lists it.
pub struct Listed<'k> {
    /// With the placeholders of its sweep.
    pub label: Label,
    pub point: Point<'k>,
    pub is_imported: bool,
}

/// `label` with a sweep's values. LaTeX keeps the braces, which `h^{w}` needs.
fn filled(label: &Label, point: &[(&Text, String)]) -> Label {
    let fill = |latex: String, (name, value): &(&Text, String)| match format!("{{{name}}}") {
        slot if latex.contains(&slot) => latex.replace(&slot, &format!("{{{}}}", escape(value))),
        _ => format!("{latex} {}={}", escape(name), escape(value)),
    };
    let latex = label.latex.clone().map(|latex| point.iter().fold(latex, fill));
    Label { text: swept_name(&label.text, point), latex }
}

struct Context<'c> {
    doc: &'c Doc,
    listed: IndexMap<String, &'c Listed<'c>>,
    tasks: &'c [(String, String)],
    vocabulary: &'c Vocabulary,
    repeats: u32,
}

impl Loader {
    /// LaTeX that cannot break the table around it.
    pub fn latex(&mut self, doc: &Doc, latex: &Text) -> Option<String> {
        let text = self.title(doc, latex).filter(|_| !latex.contains(char::is_control));
        let (mut depth, mut is_math, mut is_sound) = (0, false, true);
        let mut chars = text?.chars();
        while let Some(c) = chars.next() {
            match c {
                '\\' => is_sound &= chars.next().is_some_and(|next| next != '\\'),
                '{' => depth += 1,
                '}' => depth -= 1,
                '$' => is_math = !is_math,
                '%' | '&' | '#' => is_sound = false,
                _ => {}
            }
            is_sound &= depth >= 0;
        }
        if !is_sound || depth != 0 || is_math {
            let fault = doc.fault(&latex.span, "this LaTeX would break the table around it");
            let fix = "write it in 'single quotes', close each { and $, and write \\%, \\& and \\#";
            return self.fail(fault.fix(fix));
        }
        text.map(str::to_owned)
    }

    pub fn views(
        &mut self,
        (doc, keys): (&Doc, &ExperimentFile),
        listed: &[Listed],
        tasks: &[(String, String)],
        vocabulary: &Vocabulary,
    ) -> Vec<View> {
        // What failed to load would be missed here once more.
        if listed.is_empty() || listed.len() != vocabulary.planners.len() || tasks.is_empty() {
            return Vec::new();
        }
        let listed = vocabulary.planners.iter().cloned().zip(listed).collect();
        let repeats = keys.repeats.as_ref().map_or(1, |repeats| repeats.get());
        let context = &Context { doc, listed, tasks, vocabulary, repeats };
        let mut files = HashSet::from([NUMBERS_FILE, NOTE_FILE].map(String::from));
        for name in keys.table.keys().chain(keys.figure.keys()) {
            if !is_entry_name(name) || !files.insert(name.to_lowercase()) {
                let fault = doc.fault(&name.span, format!("`{name}.tex` cannot be its file"));
                let fix = "give it a name of its own, of letters, digits and - _ . +";
                self.faults.push(fault.fix(fix));
            }
        }
        let mut views = Vec::new();
        views.extend(keys.table.iter().filter_map(|(name, it)| self.table(context, name, it)));
        views.extend(keys.figure.iter().filter_map(|(name, it)| self.figure(context, name, it)));
        views
    }

    fn refuse<T>(&mut self, at: (&Context, &Range<usize>), cause: &str, fix: &str) -> Option<T> {
        self.fail(at.0.doc.fault(at.1, cause).fix(fix))
    }

    /// A switch that may be on only where it `fits`.
    fn switch(
        &mut self,
        context: &Context,
        key: &Option<At<bool>>,
        fits: bool,
        need: &str,
    ) -> bool {
        let on = key.as_ref().filter(|key| key.value);
        if let Some(key) = on.filter(|_| !fits) {
            self.refuse::<()>((context, &key.span), &format!("this needs {need}"), "remove it");
        }
        on.is_some() && fits
    }

    fn table(&mut self, context: &Context, name: &Text, keys: &TableKeys) -> Option<View> {
        let kind = match keys.by {
            Rows::Domain => ViewKind::Domain,
            Rows::Task => ViewKind::Task,
            Rows::Planner => ViewKind::Planner,
            Rows::Metric => ViewKind::Metric,
            Rows::Pair => ViewKind::Pair,
        };
        let view = self.view(context, name, kind, keys.shared())?;
        if let Some(decimals) = keys.decimals.as_ref().filter(|it| it.value > MAX_DECIMALS) {
            let fix = format!("write at most {MAX_DECIMALS}");
            return self.refuse((context, &decimals.span), "these are too many decimals", &fix);
        }
        let compares = view.planners.len() == 2 && kind != ViewKind::Pair;
        Some(View {
            fold: self.switch(context, &keys.fold, kind == ViewKind::Domain, "a table by domain"),
            difference: self.switch(context, &keys.difference, compares, "exactly two `planners`"),
            decimals: keys.decimals.as_ref().map(|decimals| decimals.value as u8),
            ..view
        })
    }

    fn figure(&mut self, context: &Context, name: &Text, keys: &FigureKeys) -> Option<View> {
        let kind = match keys.plot {
            Some(Plot::Scatter) => ViewKind::Scatter,
            Some(Plot::Cactus) => ViewKind::Cactus,
            Some(Plot::Anytime) => ViewKind::Anytime,
            Some(Plot::Sweep) => ViewKind::Sweep,
            None if self.has_faults(context.doc) => return None,
            None => {
                let fix = "add plot = \"scatter\", \"cactus\", \"anytime\" or \"sweep\"";
                return self.refuse((context, &name.span), "this figure has no `plot`", fix);
            }
        };
        let mut view = self.view(context, name, kind, keys.shared())?;
        let planners = (context, keys.planners.as_ref().map_or(&name.span, |it| &it.span));
        let imported = view.planners.iter().find(|it| context.listed[&it.0].is_imported);
        match (kind, &keys.parameter, imported) {
            (ViewKind::Sweep, ..) => self.sweep(context, name, &keys.parameter, &mut view)?,
            (_, Some(key), _) => {
                return self.refuse((context, &key.span), "this needs a sweep's plot", "remove it");
            }
            (ViewKind::Scatter, ..) if view.planners.len() != 2 => {
                let fix = "list them: planners = [\"on the x axis\", \"on the y axis\"]";
                return self.refuse(planners, "a scatter plot has two planners", fix);
            }
            (ViewKind::Anytime, _, Some((name, _))) => {
                let cause = format!("`{name}` is imported, so the times of its plans are unknown");
                return self.refuse(planners, &cause, "list the other `planners`");
            }
            _ => {}
        }
        let is_scatter = kind == ViewKind::Scatter;
        Some(View {
            relative: self.switch(context, &keys.relative, is_scatter, "a scatter plot"),
            log: keys.log.as_ref().map(|log| log.value),
            ..view
        })
    }

    fn sweep(
        &mut self,
        context: &Context,
        name: &Text,
        parameter: &Option<Text>,
        view: &mut View,
    ) -> Option<()> {
        let listed = Vec::from_iter(view.planners.iter().map(|it| context.listed[&it.0]));
        let swept = listed.iter().flat_map(|it| &it.point).map(|(name, _)| name.as_str());
        let swept = IndexSet::<_>::from_iter(swept);
        let (at, fix) = ((context, &name.span), "set `parameter` to one of them");
        let parameter = match parameter {
            _ if swept.is_empty() => {
                let fix = "give a planner of the experiment sweep = { w = [1, 2, 5] }";
                return self.refuse(at, "none of its planners is swept", fix);
            }
            None if swept.len() > 1 => return self.refuse(at, "several things are swept", fix),
            None => swept[0],
            Some(name) if swept.contains(name.trim()) => name.trim(),
            Some(name) => {
                let cause = format!("`{name}` is not swept");
                return self.refuse((context, &name.span), &cause, &suggest(name, swept));
            }
        };
        for (place, planner) in listed.into_iter().enumerate() {
            let (own, others): (Point, Point) =
                planner.point.iter().cloned().partition(|(name, _)| name.value == parameter);
            let Some((_, value)) = own.first() else {
                let label = view.planners[place].1.clone();
                view.lines.push(SweepLine { label, points: vec![(place, None)] });
                continue;
            };
            let Some(value) = value.trim().parse().ok().filter(|it: &f64| it.is_finite()) else {
                let cause = format!("the value `{value}` of `{parameter}` is no number");
                return self.refuse(at, &cause, "leave its planner out, or use a table by planner");
            };
            let mut label = filled(&planner.label, &others);
            label.text = label.text.replace(&format!("{{{parameter}}}"), parameter);
            match view.lines.iter_mut().find(|it| it.label == label && it.points[0].1.is_some()) {
                Some(line) => line.points.push((place, Some(value))),
                None => view.lines.push(SweepLine { label, points: vec![(place, Some(value))] }),
            }
        }
        view.parameter = Some(parameter.into());
        Some(())
    }

    /// What tables and figures share.
    fn view(
        &mut self,
        context: &Context,
        name: &Text,
        kind: ViewKind,
        keys: SharedKeys,
    ) -> Option<View> {
        let doc = context.doc;
        let metrics = self.view_metrics(context, kind, keys.metric);
        let planners = match keys.planners {
            Some(items) => self.shown(context, items),
            None => Some(Vec::from_iter(
                context
                    .listed
                    .iter()
                    .map(|(name, it)| (name.clone(), filled(&it.label, &it.point))),
            )),
        };
        let places = keys.tasks.iter().filter_map(|item| self.among(doc, item, context.tasks));
        let places = BTreeSet::from_iter(places.flatten()).into_iter().collect();
        if let Some(text) = keys.condition {
            let compiled = context.vocabulary.condition(text, About::Task);
            self.keep(compiled.map_err(|mistake| mistake.in_doc(doc, text)))?;
        }
        let mean = keys.repeats.as_ref().filter(|it| it.value == Repeats::Mean);
        match mean.map(|key| (context, &key.span)) {
            Some(at) if context.repeats == 1 => {
                return self.refuse(at, "the experiment has no repeats", "give it repeats = 5");
            }
            Some(at) if kind.is_figure() && kind != ViewKind::Sweep => {
                return self.refuse(at, "this plot shows each task's median", "remove it");
            }
            _ => {}
        }
        Some(View {
            name: name.to_string(),
            kind,
            title: keys.title.as_ref().and_then(|it| self.title(doc, it)).map(str::to_owned),
            metrics: metrics?,
            planners: planners?,
            choice: TaskChoice {
                items: keys.tasks.iter().map(|item| item.trim().to_owned()).collect(),
                places,
                condition: keys.condition.as_ref().map(|text| text.trim().to_owned()),
            },
            among_shown: *keys.common == Common::Shown,
            mean_of_repeats: mean.is_some(),
            ..View::default()
        })
    }

    fn view_metrics(
        &mut self,
        context: &Context,
        kind: ViewKind,
        key: &Option<At<TextOr<Vec<Text>>>>,
    ) -> Option<Vec<String>> {
        let is_by_run = matches!(kind, ViewKind::Scatter | ViewKind::Cactus);
        let Some(key) = key else {
            let usual = if kind == ViewKind::Anytime { "quality" } else { "coverage" };
            return Some(vec![if is_by_run { OWN_MEASURES[0] } else { usual }.into()]);
        };
        let names = match &key.value {
            TextOr::Text(name) => vec![At { value: name.clone(), span: key.span.clone() }],
            TextOr::Full(names) => names.clone(),
        };
        if kind == ViewKind::Anytime {
            return self.refuse((context, &key.span), "this plot shows quality", "remove it");
        }
        if names.is_empty() || names.len() > 1 && (kind.is_figure() || kind == ViewKind::Pair) {
            return self.refuse((context, &key.span), "this needs one metric", "name just one");
        }
        let vocabulary = context.vocabulary;
        let checked = names.iter().map(|text| {
            let (name, at) = (text.trim(), (context, &text.span));
            let bare = name.strip_prefix("metrics.").unwrap_or(name);
            match vocabulary.kind(name).or(vocabulary.kind(bare)) {
                _ if SCORES.contains(&name) && is_by_run => {
                    self.refuse(at, "this plot needs a metric of runs", "use cost or expansions")
                }
                _ if SCORES.contains(&name) || OWN_MEASURES.contains(&name) => Some(name.into()),
                Some(MetricKind::Number) => Some(name.into()),
                Some(_) => {
                    let fix = "derive a number from it in [metrics], with `value`";
                    self.refuse(at, &format!("`{name}` is no number"), fix)
                }
                None if name == "time" => Some(OWN_MEASURES[0].into()),
                None => {
                    let known = vocabulary.metrics.iter().map(|metric| &*metric.0);
                    let fix = suggest(name, SCORES.into_iter().chain(OWN_MEASURES).chain(known));
                    self.refuse(at, &format!("there is no metric `{name}`"), &fix)
                }
            }
        });
        Vec::from_iter(checked).into_iter().collect()
    }

    fn shown(
        &mut self,
        context: &Context,
        items: &At<Vec<At<TextOr<ShownKeys>>>>,
    ) -> Option<Vec<(String, Label)>> {
        let (doc, names) = (context.doc, Vec::from_iter(context.listed.keys().map(|it| &**it)));
        let mut shown = IndexMap::new();
        for item in items.iter() {
            let (text, keys) = match &item.value {
                TextOr::Text(name) => (At { value: name.clone(), span: item.span.clone() }, None),
                TextOr::Full(keys @ ShownKeys { planner: Some(name), .. }) => {
                    (name.clone(), Some(keys))
                }
                TextOr::Full(_) => {
                    let fix = "add planner = \"<its name in the experiment>\"";
                    return self.refuse((context, &item.span), "this names no planner", fix);
                }
            };
            let found = self.keep(doc.matching_some(&text, text.trim(), &names))?;
            for &at in &found {
                let own = context.listed[at];
                // Several that share a new name need their swept values beside it.
                let point = if found.len() > 1 { &own.point[..] } else { &[] };
                let mut label = filled(&own.label, &own.point);
                if let Some(name) = keys.and_then(|keys| keys.name.as_ref()) {
                    label = swept_name(self.title(doc, name)?, point).into();
                }
                if let Some(latex) = keys.and_then(|keys| keys.latex.as_ref()) {
                    let latex = Some(self.latex(doc, latex)?);
                    label.latex = filled(&Label { latex, ..label.clone() }, point).latex;
                }
                shown.entry(names[at].to_owned()).or_insert(label);
            }
        }
        let labels = HashSet::<_>::from_iter(shown.values().map(|label| &label.text));
        if shown.is_empty() || labels.len() < shown.len() {
            let fix = "list at least one, and give each a name of its own";
            return self.refuse((context, &items.span), "these planners cannot be told apart", fix);
        }
        Some(shown.into_iter().collect())
    }
}
