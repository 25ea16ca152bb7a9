//! An experiment's page: its body, and through that every part of its bundle.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::bundle::{Bundle, Gzipped};
use super::data::MetricPart;
use super::identity::Identity;
use super::shown::cited;
use super::{Result, Site, data, logs};
use crate::analysis::views::ComputedView;
use crate::analysis::{self, Analysis, Changes, CrossCheck, Grid, TIME_FLOOR, Track};
use crate::base::text::{self, count};
use crate::export::tables::{self, Score};
use crate::export::{self, Against, Download, Export, TRIALS, palette};
use crate::results::{Results, match_planners};
use crate::source::Revision;
use crate::store::Source;

/// How many runs a cross-check links to.
const CASES: usize = 12;
/// How many other states and experiments a page is compared with.
const COMPARISONS: usize = 8;

pub struct Page<'a> {
    pub(super) site: &'a Site<'a>,
    pub bundle: &'a Bundle<'a>,
    pub analysis: &'a Analysis<'a>,
    /// Absent on an anonymous page.
    pub identity: Option<&'a Identity<'a>>,
}

/// Markup that a menu loads, by the menu's value: its label and its part.
type Fragments = IndexMap<String, (String, String)>;

/// A command with its placeholders left bare.
pub fn command_pattern(words: &[String]) -> String {
    let quoted = words.iter().map(|word| shell_words::quote(word));
    quoted.collect::<Vec<_>>().join(" ")
}

impl Page<'_> {
    /// Writes the parts, and returns the body that names them. `root` leads to the top of the site.
    pub fn body(&self, root: &str) -> Result<String> {
        let (analysis, results) = (self.analysis, self.analysis.results());
        let layout = &results.layout;
        let (by_domain, changes) = (self.domain_tables()?, self.changes()?);
        let metrics = data::metrics(analysis, self.bundle)?;
        let texts = analysis.text_metrics.iter().map(|m| tables::text_values(analysis, m, false));
        let context = json!({
            "root": root,
            "identity": self.identity,
            "index": self.index(&metrics, &by_domain, &changes)?,
            "name": layout.experiment,
            "description": layout.description,
            "setting": export::setting(results),
            "repeats": layout.repeats,
            "trials": (results.source == Source::Trials).then_some(TRIALS),
            "state": cited(results).map(|state| state.manifest.short()),
            "completed": cited(results).map(|state| state.completed.strftime("%F").to_string()),
            "finished": analysis.finished_runs,
            "counted": analysis.counted_tasks,
            "finding": analysis.finding,
            "headline": analysis.headline,
            "places": analysis.places,
            "checks": analysis.checks.iter().map(check).collect::<Vec<_>>(),
            "summary": tables::summary(analysis),
            "zeroed": self.zeroed(),
            "coverage": tables::score_by_domain(analysis, Score::Coverage),
            "quality": (!layout.scheme.bounds.is_empty()).then(|| tables::score_by_domain(analysis, Score::Quality)),
            "competition": self.competition(),
            "metrics": tables::metrics(analysis),
            "declared": Vec::from_iter(analysis.views.iter().map(|view| declared(view, results))),
            "texts": texts.collect::<Vec<_>>(),
            "outcomes": tables::outcomes(analysis),
            "matrix": data::matrix(analysis),
            "copies": analysis.pairs.first().is_some_and(|pair| pair.comparison.copies > 0),
            "planners": self.planners(),
            "conditions": conditions(results),
            "downloads": self.downloads()?,
            "menus": menus(analysis, &metrics, &by_domain, &changes),
        });
        self.site.templates.render("experiment.html", &context)
    }

    /// What the scripts start from: `Index` in `site-template/types.d.ts`.
    fn index(
        &self,
        metrics: &[MetricPart],
        tables: &Fragments,
        changes: &Fragments,
    ) -> Result<Value> {
        let (analysis, results) = (self.analysis, self.analysis.results());
        let trials = (results.source == Source::Trials).then_some(TRIALS);
        let partial = (!analysis.complete).then_some("The experiment is partial.");
        let drift = (!results.drift.runs.is_empty()).then_some("Some runs were judged anew.");
        let imported =
            results.layout.imports().next().map(|_| "Imported runs were not checked here.");
        let parts = |fragments: &Fragments| -> IndexMap<String, String> {
            fragments.iter().map(|(value, (_, part))| (value.clone(), part.clone())).collect()
        };
        let planners = analysis.planners.iter().enumerate().map(|(at, planner)| {
            let (colour, mark) = palette::style(results.colours[at]);
            let runs =
                Vec::from_iter(planner.runs.outcomes.values().chain([&planner.runs.pending]));
            json!({ "name": planner.name, "colour": colour, "mark": mark, "runs": runs, "repeats": results.layout.repeats_of(at) })
        });
        let (allowance, named) = (self.site.allowance, self.identity.is_some());
        let logs = logs::ShardWriter { results, bundle: self.bundle, allowance, named };
        Ok(json!({
            "file": self.file(),
            "stamp": Vec::from_iter(trials.into_iter().chain(partial).chain(drift).chain(imported)).join(" "),
            "limit": analysis.grid.limit(),
            "floor": TIME_FLOOR,
            "logs": self.site.allowance.has_logs(),
            "outcomes": data::outcome_names(),
            "planners": Vec::from_iter(planners),
            "ranking": analysis.ranking,
            "started": data::started(analysis),
            "metrics": metrics,
            "run_metrics": Vec::from_iter(results.metrics.iter().map(|metric| &metric.name)),
            "grid": self.bundle.part(Gzipped::json(&data::grid(analysis)))?,
            "pairs": self.bundle.part(Gzipped::json(&data::pairs(analysis)))?,
            "runs": logs.write(self.site.reader.store)?,
            "tables": parts(tables),
            "changes": parts(changes),
        }))
    }

    /// The start of every download's name.
    fn file(&self) -> String {
        let results = self.analysis.results();
        let trials = if results.source == Source::Trials { "-trials" } else { "" };
        format!("{}{trials}", results.layout.experiment)
    }

    fn fragment(&self, template: &str, context: &Value) -> Result<String> {
        self.bundle.part(Gzipped::new(self.site.templates.render(template, context)?.as_bytes()))
    }

    /// The summary under the competition's rule, where that would strike.
    fn zeroed(&self) -> Option<export::table::ReportTable> {
        let (grid, results) = (&self.analysis.grid, self.analysis.results());
        let options = analysis::Scoring { zero_domains: true, ..Default::default() };
        let strikes = results.runs.iter().any(|run| grid.forfeits_domain(run));
        strikes.then(|| tables::summary(&Analysis::with(results, options)))
    }

    /// The summary under all rules of IPC 2023, where they do more than zero a domain.
    fn competition(&self) -> Option<export::table::ReportTable> {
        let (grid, results) = (&self.analysis.grid, self.analysis.results());
        let has_variants = !results.layout.scheme.variants.is_empty();
        (has_variants || results.runs.iter().any(|run| grid.forfeits_domain(run))).then_some(())?;
        let is_optimal = results.layout.planners.iter().all(|planner| planner.optimal);
        let competition = Some(if is_optimal { Track::Optimal } else { Track::Satisficing });
        let options = analysis::Scoring { zero_domains: true, competition, ..Default::default() };
        let analysis = Analysis::with(results, options);
        let told =
            analysis.checks.iter().filter(|it| ["disqualified", "variants"].contains(&it.kind));
        let told = Vec::from_iter(told.map(|check| check.message.as_str())).join(" ");
        let table = tables::summary(&analysis);
        (!told.is_empty())
            .then(|| export::table::ReportTable { note: format!("{told} {}", table.note), ..table })
    }

    fn domain_tables(&self) -> Result<Fragments> {
        let analysis = self.analysis;
        let scores = Score::all(analysis).into_iter().map(|score| {
            let value = format!("{score:?}").to_lowercase();
            (value, score.title().to_owned(), tables::score_by_domain(analysis, score))
        });
        let numbers = analysis.metrics.iter().map(|metric| {
            let (name, label) = (&metric.measure.name, metric.measure.label());
            let (value, label) = match metric.rule {
                rule if rule != metric.measure.rule() => {
                    (format!("mean:{name}"), format!("{label}, mean"))
                }
                _ => (format!("metric:{name}"), label),
            };
            (value, label, tables::metric_by_domain(analysis, metric))
        });
        let texts = analysis.text_metrics.iter().map(|metric| {
            let value = format!("metric:{}", metric.name);
            (value, metric.name.to_owned(), tables::text_values(analysis, metric, true))
        });
        let write = |(value, label, table)| {
            let part = self.fragment("experiment/domain-table.html", &json!({ "table": table }))?;
            Ok((value, (label, part)))
        };
        scores.chain(numbers).chain(texts).map(write).collect()
    }

    /// Compares with the states and experiments that share tasks and planners but not all runs.
    fn changes(&self) -> Result<Fragments> {
        let (grid, after) = (&self.analysis.grid, self.analysis.results());
        let mut fragments = Fragments::new();
        for &before in self.identity.iter().flat_map(|identity| &identity.others) {
            let planners = match_planners(&after.layout, &before.layout);
            if planners.is_empty() || fragments.len() == COMPARISONS {
                continue;
            }
            let mut changes = Changes::between(grid, &Grid::new(before, grid.options), &planners);
            changes.planners.retain(|change| !change.is_nothing());
            if changes.planners.is_empty() {
                continue;
            }
            let against = Against { after, before, changes };
            let document = against.document();
            let each = against.changes.planners.iter().map(|change| {
                json!({ "finding": change.finding, "table": export::changed_tasks(change) })
            });
            let context = json!({
                "title": document.title,
                "trials": document.trials,
                "warnings": against.changes.warnings,
                "summary": document.tables[0],
                "changes": each.collect::<Vec<_>>(),
            });
            let name = &before.layout.experiment;
            let (value, label) = match cited(before).filter(|_| *name == after.layout.experiment) {
                Some(state) => {
                    let (id, date) = (state.manifest.short(), state.completed.strftime("%F"));
                    (format!("@{id}"), format!("The state of {date}"))
                }
                None => (name.clone(), name.clone()),
            };
            fragments.insert(value, (label, self.fragment("experiment/against.html", &context)?));
        }
        Ok(fragments)
    }

    fn downloads(&self) -> Result<Vec<Value>> {
        let (analysis, file, bundle) = (self.analysis, self.file(), self.bundle);
        let credit = self.identity.map(|identity| &identity.credit);
        let write = |(export, Download { label, about, ending }): (&Export, &Download)| {
            let (packed, size) = Gzipped::streamed(|out| export.write(analysis, credit, out));
            let (part, file, size) =
                (bundle.part(packed)?, format!("{file}{ending}"), text::size(size));
            Ok(json!({ "label": label, "what": about, "file": file, "part": part, "size": size }))
        };
        export::downloads()
            .into_par_iter()
            .filter(|_| analysis.finished_runs > 0)
            .map(write)
            .collect()
    }

    fn planners(&self) -> Vec<Value> {
        let results = self.analysis.results();
        let columns =
            results.layout.planners.iter().zip(&results.colours).map(|(column, colour)| {
                // An anonymous page names no commit, and any other names it once.
                let is_commit = |it: &Revision| it.commit.starts_with(&column.version);
                let is_hash = column.version.len() >= 4 && column.revision.as_ref().is_some_and(is_commit);
                json!({
                    "index": colour,
                    "name": column.name,
                    "description": column.description,
                    "planner": column.planner,
                    "version": if is_hash { "" } else { &column.version },
                    "revision": self.identity.and(column.revision.as_ref()).map(|it| it.describe(64)),
                    "config": column.config,
                    "optimal": column.optimal,
                    "imported": results.layout.imported.iter().any(|it| it.name == column.name),
                    "command": command_pattern(&column.series.command),
                })
            });
        columns.collect()
    }
}

/// The options of each menu, as value and label.
fn menus(
    analysis: &Analysis,
    metrics: &[MetricPart],
    tables: &Fragments,
    changes: &Fragments,
) -> Value {
    let options = |fragments: &Fragments| -> Value {
        fragments.iter().map(|(value, (label, _))| json!([value, label])).collect()
    };
    let of_kind = |text: bool| -> Value {
        metrics.iter().filter(|m| m.text == text).map(|m| json!([m.name, m.label])).collect()
    };
    let domains = analysis.domains.iter().map(|domain| [domain.name; 2]);
    let domains = Vec::from_iter([["", "All"]].into_iter().chain(domains));
    let started = data::started(analysis).iter().map(|&at| [analysis.planners[at].name; 2]);
    let outcomes = analysis.outcomes().into_iter().map(|outcome| outcome.to_string());
    let outcomes = outcomes.chain((!analysis.complete).then(|| "pending".into()));
    json!({
        "tables": options(tables),
        "changes": options(changes),
        "numbers": of_kind(false),
        "texts": of_kind(true),
        "domains": domains,
        "planners": Vec::from_iter(started),
        "outcomes": Vec::from_iter(outcomes.map(|name| json!([name, format!("Outcome: {name}")]))),
    })
}

fn declared(view: &ComputedView, results: &Results) -> Value {
    let stamp = (results.source == Source::Trials).then_some(TRIALS);
    let svg = view.plot.as_ref().map(|plot| export::views::svg(plot, &view.title, stamp));
    json!({ "name": view.name, "table": export::views::table(view), "svg": svg })
}

fn check(check: &CrossCheck) -> Value {
    json!({
        "severity": check.severity,
        "message": check.message,
        "cases": &check.cases[..check.cases.len().min(CASES)],
        "more": check.cases.len().saturating_sub(CASES),
    })
}

fn conditions(results: &Results) -> Vec<(&'static str, String)> {
    let (layout, limits) = (&results.layout, results.layout.limits);
    if layout.imports().count() == layout.planners.len() {
        return vec![("Runs", export::setting(results))];
    }
    let seen = |field: fn(&crate::store::Provenance) -> Option<&String>| {
        let values: BTreeSet<&str> =
            results.runs.iter().filter_map(|run| Some(field(&run.provenance)?.as_str())).collect();
        values.into_iter().collect::<Vec<_>>().join("; ")
    };
    let mut conditions = vec![
        (
            if layout.imported.is_empty() { "CPU time limit" } else { "Time limit" },
            text::duration(limits.time().as_secs_f64()),
        ),
        ("Wall time limit", text::duration(limits.wall().as_secs_f64())),
        ("Memory limit", text::size(limits.memory)),
        ("Each run has", count(limits.cores as usize, "core")),
        ("Repeats", layout.repeats.to_string()),
        ("CPU", seen(|p| Some(&p.setting.as_ref()?.hardware.cpu_model))),
        ("Runtime", seen(|p| Some(&p.setting.as_ref()?.runtime))),
        ("Planalyze", seen(|p| p.imported.is_none().then_some(&p.tool))),
    ];
    conditions.retain(|(_, value)| !value.is_empty());
    conditions
}
