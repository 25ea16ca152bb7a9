//! Loads an experiment: resolves its planners, sweeps and tasks.

use std::collections::{HashMap, HashSet};

use super::entry::{Kind, Use};
use super::from_source::RevPlace;
use super::imported::ImportedPlanner;
use super::loader::Loader;
use super::planner::ConfigChoice;
use super::schema::{ConfigKeys, ExperimentFile, InlineKeys};
use super::sweep::{self, MAX_SWEEP, Point, swept_name};
use super::views::{Label, Listed};
use super::{Experiment, MetricRule, Planner, Scheme, select};
use crate::base::decode::{At, Doc, Text, TextOr};
use crate::base::diagnostic::suggest;

const MAX_RUNS: usize = 1_000_000;

/// The config that is meant where none is named.
pub const DEFAULT_CONFIG: &str = "default";

/// The keys of an item of `planners` that is imported.
fn imported(item: &At<TextOr<InlineKeys>>) -> Option<(&Text, &InlineKeys)> {
    match &item.value {
        TextOr::Full(inline) => Some((inline.imported.as_ref()?, inline)),
        TextOr::Text(_) => None,
    }
}

impl Loader {
    pub fn experiment(&mut self, name: &str) -> Option<Experiment> {
        let path = self.paths(Kind::Experiment).get(name)?.clone();
        let (doc, keys) = self.read(&path)?;
        self.experiment_of(name, doc, keys)
    }

    pub fn experiment_of(
        &mut self,
        name: &str,
        doc: Doc,
        keys: ExperimentFile,
    ) -> Option<Experiment> {
        let runs_here = keys.planners.iter().any(|item| imported(item).is_none());
        if keys.planners.is_empty() || (runs_here && keys.tasks.is_empty()) {
            let (key, example) = match keys.planners.is_empty() {
                true => ("planners", "[\"<planner>@<version>:<config>\"]"),
                false => ("tasks", "[\"<domain>\", \"<domain>/<glob>\", \"@<suite>\"]"),
            };
            self.require(&doc, true, key, example);
        }

        let authors = keys.authors.iter().filter_map(|login| self.author(&doc, login)).collect();
        let tasks = if runs_here { self.select(&doc, &keys.tasks) } else { Vec::new() };
        let (planners, imported, listed) = self.planners(&doc, &keys);
        let declared = self.declared_metrics((&doc, &keys.metrics), &planners, &imported);
        let own = select::names(&tasks);
        let imported = self.imported(&doc, &keys, imported, runs_here.then_some(&own[..]));
        let (names, limits) = match runs_here {
            true => (&own, self.lab.limits),
            false => (&imported.tasks, imported.limits(self.lab.limits)),
        };
        let suites = super::uses::suites(&keys.tasks);
        let (bounds_file, bounds) =
            keys.bounds.as_ref().and_then(|bounds| self.bounds(&doc, bounds, names)).unzip();
        let scheme = Scheme {
            bounds: bounds.unwrap_or_default(),
            groups: match &keys.groups {
                Some(groups) => self.groups(&doc, groups, names),
                None => self.groups_of(&suites, names),
            },
            variants: self.variants(&doc, &keys.variants, names),
            views: self.views((&doc, &keys), &listed, names, &declared.vocabulary),
            derived: declared.derived,
            styles: declared.styles,
        };
        let machine = match &keys.machine {
            None => self.lab.machines["default"].clone(),
            Some(name) => match self.lab.machines.get(name.trim()) {
                Some(machine) => machine.clone(),
                None => {
                    let fault = doc.fault(
                        &name.span,
                        format!("there is no machine `{name}` in planalyze.toml"),
                    );
                    return self.fail(fault.fix(suggest(name, self.lab.machines.keys())));
                }
            },
        };
        let repeats = keys.repeats.as_ref().map_or(1, |repeats| repeats.get());
        let columns = planners.len() + imported.planners.len();
        if (columns * names.len()).saturating_mul(repeats as usize) > MAX_RUNS {
            let span = keys.repeats.map(|repeats| repeats.span).unwrap_or_default();
            let fault = doc.fault(&span, format!("this experiment has over {MAX_RUNS} runs"));
            return self.fail(fault.fix("split it, or lower `repeats`"));
        }
        Some(Experiment {
            name: name.to_owned(),
            description: keys.description,
            authors,
            planners,
            tasks,
            imported,
            scheme,
            bounds_file,
            suites,
            limits: keys.limits.over(limits),
            repeats,
            start_after: keys.start_after.map(|moment| moment.0),
            machine,
            epoch: keys.epoch.unwrap_or(1),
            frozen: keys.frozen,
            share: keys.share,
            link_epoch: keys.link_epoch.unwrap_or(1),
        })
    }

    /// In a lab with no people, any login may be an author.
    fn author(&mut self, doc: &Doc, text: &Text) -> Option<String> {
        let login = text.trim().trim_start_matches('@');
        if let Some(person) = self.lab.people.get(&login.to_lowercase()) {
            return Some(person.login.clone());
        }
        if !self.paths(Kind::Person).is_empty() {
            self.expect(Kind::Person, login, doc, text)?;
        }
        Some(login.to_owned())
    }

    /// The repeats of an item of `planners`, where they are fewer than the experiment's.
    fn own_repeats(&mut self, doc: &Doc, keys: &ExperimentFile, own: &InlineKeys) -> Option<u32> {
        let (own, all) = (own.repeats.as_ref()?, keys.repeats.as_ref().map_or(1, |it| it.get()));
        if own.get() > all {
            let fault = doc.fault(&own.span, "a planner has at most its experiment's repeats");
            return self.fail(fault.fix("raise the experiment's `repeats`, and lower the others'"));
        }
        Some(own.get()).filter(|own| *own < all)
    }

    fn planners<'k>(
        &mut self,
        doc: &Doc,
        keys: &'k ExperimentFile,
    ) -> (Vec<Planner>, Vec<ImportedPlanner>, Vec<Listed<'k>>) {
        let mut listed = Vec::new();
        let own_metrics = self.metrics(doc, &keys.metrics);
        let mut planners: Vec<Planner> = Vec::new();
        let mut metrics: HashMap<String, MetricRule> = HashMap::new();
        let (mut others, mut names) = (Vec::new(), HashSet::new());
        let mut name_once = |name: &String, span, key: &str| {
            (!names.insert(name.clone())).then(|| {
                doc.fault(span, format!("two planners are called `{name}`"))
                    .fix(format!("give each its own: {{ {key} = \"...\", name = \"...\" }}"))
            })
        };
        for item in &keys.planners {
            let own = if let TextOr::Full(own) = &item.value { Some(own) } else { None };
            let latex = own.and_then(|own| self.latex(doc, own.latex.as_ref()?));
            let repeats = own.and_then(|own| self.own_repeats(doc, keys, own));
            if let Some(keys) = imported(item) {
                let place = planners.len() + others.len();
                if let Some(planner) = self.imported_planner((doc, &item.span), keys, place) {
                    self.faults.extend(name_once(&planner.name, &item.span, "imported"));
                    let label = Label { text: planner.name.clone(), latex };
                    listed.push(Listed { label, point: Vec::new(), is_imported: true });
                    others.push(planner);
                }
                continue;
            }
            let inline = match &item.value {
                TextOr::Full(inline) => inline.clone(),
                TextOr::Text(text) => {
                    let uses = Some(At { value: text.clone(), span: item.span.clone() });
                    InlineKeys { uses, ..Default::default() }
                }
            };
            let defaults = ConfigKeys { solution: keys.solution, ..Default::default() };
            let mut points =
                own.and_then(|own| sweep::points(doc, &own.sweep)).into_iter().flatten();
            for mut planner in self.inline(doc, &item.span, &inline, &defaults).unwrap_or_default()
            {
                (planner.rules.validation, planner.repeats) = (keys.validation, repeats);
                let point = points.next().unwrap_or_default();
                let title =
                    inline.name.as_ref().or(inline.uses.as_ref()).filter(|_| !point.is_empty());
                let text = title.map_or(&*planner.name, |title| title.trim()).to_owned();
                listed.push(Listed {
                    label: Label { text, latex: latex.clone() },
                    point,
                    is_imported: false,
                });
                let rules = &mut planner.rules.metrics;
                rules.retain(|rule| own_metrics.iter().all(|own| own.name != rule.name));
                rules.extend(own_metrics.iter().cloned());
                for rule in rules {
                    let first = metrics.entry(rule.name.clone()).or_insert_with(|| rule.clone());
                    if (first.kind, first.better) != (rule.kind, rule.better) {
                        let message = format!(
                            "the planners disagree on the `type` or `better` of the metric `{}`",
                            rule.name
                        );
                        self.faults.push(
                            doc.fault(&item.span, message)
                                .fix("make them agree, or rename one metric"),
                        );
                    }
                }
                self.faults.extend(name_once(&planner.name, &item.span, "use"));
                planners.push(planner);
            }
        }
        (planners, others, listed)
    }

    /// One item of `planners`, which a sweep turns into several.
    fn inline(
        &mut self,
        doc: &Doc,
        span: &std::ops::Range<usize>,
        inline: &InlineKeys,
        defaults: &ConfigKeys,
    ) -> Option<Vec<Planner>> {
        let Some(uses) = &inline.uses else {
            let fault = doc.fault(span, "this planner has no `use`");
            return self.fail(fault.fix("add use = \"<planner>@<version>:<config>\""));
        };
        let Use { planner, version, config } = Use::of(uses);
        self.expect(Kind::Planner, planner, doc, uses)?;
        let source = self.planner(planner)?;
        let unknown = |what: &str, name: &str| {
            doc.fault(&uses.span, format!("`{}` has no {what} `{name}`", source.name))
        };

        // A version's name hides a branch of that name.
        let is_rev = |rev: &&str| source.versions.iter().all(|it| it.name.value != *rev);
        let revision = version.filter(is_rev).and_then(|rev| {
            self.revision(&source, rev, Some(RevPlace::in_experiment(doc, uses, span)))
        });
        let names = || source.versions.iter().map(|version| version.name.as_str());
        let version = match (version, &source.versions[..]) {
            (None, [only]) => Ok(only),
            (None, _) => Err(doc
                .fault(&uses.span, format!("`{}` has several versions", source.name))
                .fix(format!(
                    "name one: {}",
                    names()
                        .map(|name| format!("{}@{name}", source.name))
                        .collect::<Vec<_>>()
                        .join(", ")
                ))),
            (Some(name), all) => {
                let found = all.iter().chain(&revision).find(|version| version.name.value == name);
                found.ok_or_else(|| unknown("version", name).fix(suggest(name, names())))
            }
        };
        let version = self.keep(version)?;
        let configs = &version.keys.config;
        let config = config.or(configs.contains_key(DEFAULT_CONFIG).then_some(DEFAULT_CONFIG));
        let is_bare = inline.args.is_none() && inline.vars.is_empty() && inline.sweep.is_empty();
        let base = match config {
            None if is_bare && version.keys.needs_config == Some(true) => {
                let named =
                    Vec::from_iter(configs.keys().map(|name| format!("{}:{name}", uses.trim())));
                let fault =
                    doc.fault(&uses.span, format!("`{}` cannot run with no config", source.name));
                return self
                    .fail(fault.fix(format!("give it `args`, or name one: {}", named.join(", "))));
            }
            None => defaults.clone(),
            Some(name) => {
                let found = configs
                    .get(name)
                    .ok_or_else(|| unknown("config", name).fix(suggest(name, configs.keys())));
                self.keep(found)?.over(defaults)
            }
        };
        if self.has_faults(&source.doc) {
            return None;
        }

        let Some(points) = sweep::points(doc, &inline.sweep) else {
            let fault =
                doc.fault(span, format!("a sweep must make from 1 to {MAX_SWEEP} planners"));
            return self.fail(fault.fix("give each placeholder a few values"));
        };
        let title = self.title(doc, inline.name.as_ref().unwrap_or(uses))?;
        let planner = |point: Point| {
            let mut keys = inline.over(&base);
            for (name, value) in &point {
                keys.vars.insert(
                    (*name).clone(),
                    At { value: TextOr::Text(value.clone()), span: name.span.clone() },
                );
            }
            let name = swept_name(title, &point);
            let choice = ConfigChoice { name, config, keys, doc, span, is_needed: true };
            self.configured(&source, version, choice)
        };
        points.into_iter().map(planner).collect()
    }
}
