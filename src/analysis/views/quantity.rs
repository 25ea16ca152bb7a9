//! A score or a metric of a view: its values on each task, and its totals.

use serde::Serialize;

use super::Scene;
use crate::analysis::grid::Grid;
use crate::analysis::metrics::Aggregate;
use crate::analysis::{Measure, NO_GEOMETRIC_MEAN, Scores, scores, stats};
use crate::lab::views::Label;
use crate::lab::{Better, Outcome, Over};

/// How a figure is written unless the view says otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Notation {
    /// A count of tasks or domains, which has no decimals.
    #[default]
    Count,
    Score,
    Number,
}

/// One figure of a view.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Entry {
    pub value: Option<f64>,
    /// The sample standard deviation over repeats.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deviation: Option<f64>,
    #[serde(skip)]
    pub notation: Notation,
    #[serde(skip)]
    pub is_difference: bool,
    /// Entries with the same number here are compared to find the best.
    #[serde(skip)]
    pub contest: Option<(usize, Better)>,
}

impl Entry {
    pub(super) fn count(count: usize) -> Entry {
        Entry { value: Some(count as f64), ..Entry::default() }
    }
}

/// An entry for each shown planner.
#[derive(Clone)]
pub(super) struct Total {
    pub tasks: usize,
    pub entries: Vec<Entry>,
    /// Whether the best of them may be called so.
    pub is_fair: bool,
}

type Columns = Vec<Vec<Option<f64>>>;

enum Source {
    Score(fn(Scores) -> Option<f64>),
    Measure {
        measure: Box<Measure>,
        /// For each of the scene's grids, each shown planner's values.
        columns: Vec<Columns>,
        is_common: Vec<bool>,
        /// The planners that have a say in which tasks are common.
        reporting: Vec<usize>,
    },
}

pub(super) struct Quantity<'s> {
    scene: &'s Scene<'s>,
    source: Source,
    pub label: Label,
    pub better: Better,
    pub notation: Notation,
    /// Whether it depends on the CPU.
    pub is_timed: bool,
}

impl<'s> Scene<'s> {
    fn grids(&self) -> &[Grid<'s>] {
        if self.repeats.is_empty() { std::slice::from_ref(self.grid) } else { &self.repeats }
    }

    pub(super) fn quantity(&'s self, name: &str) -> Quantity<'s> {
        let score = |label: &str, notation, of| Quantity {
            scene: self,
            source: Source::Score(of),
            label: label.into(),
            better: if name == "par2" { Better::Lower } else { Better::Higher },
            notation,
            is_timed: ["agile", "par2"].contains(&name),
        };
        match name {
            "coverage" => score("Coverage", Notation::Count, |it| Some(it.coverage as f64)),
            "unique" => score("Unique", Notation::Count, |it| Some(it.unique as f64)),
            "quality" => score("Quality", Notation::Score, |it| it.quality),
            "agile" => score("Agile", Notation::Score, |it| Some(it.agile)),
            "par2" => score("PAR-2 (s)", Notation::Number, |it| it.par2),
            _ => match Measure::all(self.grid.results).into_iter().find(|it| it.name == name) {
                Some(measure) => self.measured(measure),
                // A member of a family that no run has.
                None => score(name, Notation::Number, |_| None),
            },
        }
    }

    fn measured(&'s self, measure: Measure) -> Quantity<'s> {
        let all = 0..self.grid.results.layout.planners.len();
        let of = |grid| Columns::from_iter(all.clone().map(|it| measure.column(grid, it)));
        let columns = Vec::from_iter(self.grids().iter().map(of));
        let has_say = |planner: &usize| {
            (!self.view.among_shown || self.planners.contains(planner))
                && columns.iter().any(|it| it[*planner].iter().any(Option::is_some))
        };
        let reporting = Vec::from_iter(all.clone().filter(has_say));
        let is_common = |task: usize| {
            !reporting.is_empty()
                && columns.iter().all(|it| reporting.iter().all(|&p| it[p][task].is_some()))
                && !(measure.is_timed && self.grid.mixes_cpus(&reporting, task))
        };
        let is_common = (0..self.grid.is_counted.len()).map(is_common).collect();
        let shown = |mut all: Columns| {
            self.planners.iter().map(|&planner| std::mem::take(&mut all[planner])).collect()
        };
        Quantity {
            scene: self,
            label: measure.heading(),
            better: measure.better,
            notation: Notation::Number,
            is_timed: measure.is_timed,
            source: Source::Measure {
                columns: columns.into_iter().map(shown).collect(),
                measure: measure.into(),
                is_common,
                reporting,
            },
        }
    }
}

impl Quantity<'_> {
    /// With each shown planner's value on each task.
    pub fn measure(&self) -> Option<(&Measure, &Columns)> {
        match &self.source {
            Source::Measure { measure, columns, .. } => Some((measure, &columns[0])),
            Source::Score(_) => None,
        }
    }

    /// One entry for each shown planner, from its value in each grid.
    fn total(
        &self,
        tasks: usize,
        is_fair: bool,
        value: impl Fn(usize, usize) -> Option<f64>,
    ) -> Total {
        let Scene { grid, planners, .. } = self.scene;
        let entry = |(shown, &planner): (usize, &usize)| {
            let grids = self.scene.grids().len();
            // A planner that is not repeated has the same run in all grids.
            let own = grids.min(grid.results.layout.repeats_of(planner) as usize);
            let values: Option<Vec<f64>> = (0..own).map(|grid| value(grid, shown)).collect();
            let deviation = values.as_deref().and_then(stats::deviation);
            let is_mean = grids > 1 && self.notation == Notation::Count;
            let notation = if is_mean { Notation::Score } else { self.notation };
            let value = values.as_deref().and_then(stats::mean);
            Entry { value, deviation, notation, ..Entry::default() }
        };
        Total { tasks, is_fair, entries: planners.iter().enumerate().map(entry).collect() }
    }

    fn is_fair(&self, tasks: &[usize]) -> bool {
        let Scene { grid, planners, .. } = self.scene;
        !self.is_timed || !tasks.iter().any(|&task| grid.mixes_cpus(planners, task))
    }

    fn scored(&self, of: fn(Scores) -> Option<f64>, tasks: &[usize]) -> Total {
        let scene = self.scene;
        let all = Vec::from_iter(scene.grids().iter().map(|grid| scores::over(grid, tasks).0));
        self.total(tasks.len(), self.is_fair(tasks), |grid, shown| {
            let planner = scene.planners[shown];
            let was_run = |&task| scene.grid.entry(planner, task).outcome != Some(Outcome::NotRun);
            of(all[grid][planner].filter(|_| tasks.iter().any(was_run))?)
        })
    }

    /// Every value on one task, commonly solved or not.
    pub fn on_task(&self, task: usize) -> Total {
        match &self.source {
            Source::Score(of) => self.scored(*of, &[task]),
            Source::Measure { columns, .. } => {
                self.total(1, self.is_fair(&[task]), |grid, shown| columns[grid][shown][task])
            }
        }
    }

    /// Across `domains`, and in each of them.
    pub fn totals(&self, domains: &[&[usize]]) -> (Total, Vec<Total>) {
        let (measure, columns, is_common) = match &self.source {
            Source::Score(of) => {
                let each = domains.iter().map(|tasks| self.scored(*of, tasks));
                return (self.scored(*of, &domains.concat()), each.collect());
            }
            Source::Measure { measure, columns, is_common, .. } => (measure, columns, is_common),
        };
        let common = |tasks: &&[usize]| tasks.iter().copied().filter(|&t| is_common[t]).collect();
        let common: Vec<Vec<usize>> = domains.iter().map(common).collect();
        let each = columns.iter().map(|it| Aggregate::by_domain(measure.rule(), it, &common));
        let (overall, each): (Vec<_>, Vec<_>) = each.unzip();
        let reports = Vec::from_iter(columns[0].iter().map(|it| it.iter().any(Option::is_some)));
        let total = |all: Vec<&Aggregate>| {
            // The planner with no figure may be the best.
            let is_fair = all[0].values.iter().zip(&reports).all(|(it, has)| it.is_some() == *has);
            self.total(all[0].tasks, is_fair, |grid, shown| all[grid].values[shown])
        };
        let domain = |at: usize| total(each.iter().map(|domains| &domains[at]).collect());
        (total(overall.iter().collect()), (0..domains.len()).map(domain).collect())
    }

    /// How a metric's `overall` total came about.
    pub fn explanation(&self, overall: &Total) -> Option<String> {
        let Source::Measure { measure, reporting, .. } = &self.source else { return None };
        let Scene { grid, view, planners, .. } = self.scene;
        let (who, all) = match view.among_shown {
            true => ("shown planner", planners.len()),
            false => ("planner", grid.results.layout.planners.len()),
        };
        let who = if reporting.len() < all { &format!("{who} with this metric") } else { who };
        let verb = if measure.over == Over::All { "has a value for" } else { "solved" };
        let (tasks, rule) = (crate::base::text::count(overall.tasks, "task"), measure.rule());
        let mixes =
            self.is_timed && self.scene.tasks().any(|task| grid.mixes_cpus(reporting, task));
        let cpu = if mixes { " on one CPU model" } else { "" };
        let gaps = (overall.tasks > 0 && !overall.is_fair).then_some(NO_GEOMETRIC_MEAN);
        let gaps = gaps.map_or(String::new(), |it| format!(" {}", it.replace("see", "ask for")));
        Some(format!(
            "{}: {} over the {tasks} that every {who} {verb}{cpu}{}.{gaps}",
            self.label.text,
            rule.name(),
            rule.details(),
        ))
    }
}
