//! The tables and figures that an experiment declares, as numbers. `export` lays them out.

mod axis;
mod plots;
mod quantity;
mod tables;

pub use axis::Axis;
pub use plots::{Plot, Series, Stroke};
pub use quantity::{Entry, Notation};
use serde::Serialize;
pub use tables::{Heading, Line, Numbers};

use super::chosen::Chosen;
use super::grid::Grid;
use crate::lab::views::{Label, View, ViewKind};

#[derive(Debug, Serialize)]
pub struct ComputedView<'a> {
    pub name: &'a str,
    pub kind: ViewKind,
    pub title: String,
    /// What it counts and how, and what it leaves out.
    pub note: String,
    /// How many tasks it is over.
    pub tasks: usize,
    /// Of a figure: some of its values, for where no picture can be shown.
    pub table: Numbers,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plot: Option<Plot>,
    #[serde(skip)]
    pub decimals: Option<u8>,
}

/// What one view is made from.
struct Scene<'g> {
    grid: &'g Grid<'g>,
    view: &'g View,
    /// The places in the experiment of the planners that it shows.
    planners: Vec<usize>,
    /// The chosen and counted tasks of each domain that has any.
    domains: Vec<(&'g str, Vec<usize>)>,
    /// A grid for each repeat where the view takes their mean, and else none.
    repeats: Vec<Grid<'g>>,
}

/// A view's own part.
struct Content {
    title: String,
    notes: Vec<String>,
    table: Numbers,
    plot: Option<Plot>,
}

impl<'g> Scene<'g> {
    fn new(grid: &'g Grid<'g>, view: &'g View, chosen: &Chosen) -> Option<Scene<'g>> {
        let planners = view.planners.iter().map(|(name, _)| grid.results.planner(name).ok());
        let domains = grid.domains.iter().map(|domain| {
            (domain.name, Vec::from_iter(domain.counted.iter().copied().filter(|&t| chosen.has[t])))
        });
        let repeats = (0..grid.results.layout.repeats).filter(|_| view.mean_of_repeats);
        Some(Scene {
            grid,
            view,
            planners: planners.collect::<Option<_>>()?,
            domains: domains.filter(|(_, tasks)| !tasks.is_empty()).collect(),
            repeats: repeats.map(|repeat| grid.of_repeat(repeat as usize)).collect(),
        })
    }

    fn tasks(&self) -> impl Iterator<Item = usize> + Clone + '_ {
        self.domains.iter().flat_map(|(_, tasks)| tasks).copied()
    }

    /// Of the planner at this place in the view.
    fn label(&self, shown: usize) -> Label {
        self.view.planners[shown].1.clone()
    }

    /// On a page.
    fn colour(&self, shown: usize) -> usize {
        self.grid.results.colours[self.planners[shown]]
    }

    fn scope(&self, chosen: &Chosen) -> Vec<String> {
        let (layout, counted) = (&self.grid.results.layout, self.tasks().count());
        let mut notes = vec![match counted == chosen.tasks {
            true => format!("Over {}.", chosen.phrase()),
            false => format!("Over the {counted} finished ones among {}.", chosen.phrase()),
        }];
        if self.planners.iter().any(|&planner| layout.repeats_of(planner) > 1) {
            notes.push(match self.view.mean_of_repeats {
                true if self.view.kind == ViewKind::Pair => {
                    format!("Each domain by the mean of {} repeats.", layout.repeats)
                }
                true => format!("Mean and standard deviation of {} repeats.", layout.repeats),
                false => format!("Each task by the median of {} repeats.", layout.repeats),
            });
        }
        notes
    }

    fn hidden(&self) -> Option<String> {
        let all = self.grid.results.layout.planners.iter().enumerate();
        let hidden = all.filter(|(planner, _)| !self.planners.contains(planner));
        let names = Vec::from_iter(hidden.map(|(_, column)| column.name.clone()));
        (!names.is_empty()).then(|| format!("Not shown: {}.", super::figure::first_few(&names)))
    }
}

fn compute<'a>(grid: &Grid<'a>, view: &'a View) -> Option<ComputedView<'a>> {
    let chosen = grid.chosen(&view.choice).ok()?;
    let scene = Scene::new(grid, view, &chosen)?;
    let content = if view.kind.is_figure() { scene.figure()? } else { scene.table()? };
    let notes = scene.scope(&chosen).into_iter().chain(content.notes).chain(scene.hidden());
    Some(ComputedView {
        name: &view.name,
        kind: view.kind,
        title: view.title.clone().unwrap_or(content.title),
        note: Vec::from_iter(indexmap::IndexSet::<_>::from_iter(notes)).join(" "),
        tasks: scene.tasks().count(),
        table: content.table,
        plot: content.plot,
        decimals: view.decimals,
    })
}

/// The lab was checked, so only a view of a damaged state cannot be computed.
pub(super) fn all<'a>(grid: &Grid<'a>) -> Vec<ComputedView<'a>> {
    let views = grid.results.layout.scheme.views.iter().filter(|_| grid.choice.is_none());
    views.filter_map(|view| compute(grid, view)).collect()
}
