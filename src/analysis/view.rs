//! Shows some of an experiment's planners. Figures are computed for all, and only then picked.

use super::metrics::Counts;
use super::{Analysis, checks};
use crate::results::Results;

fn keep<T: Clone>(all: &mut Vec<T>, planners: &[usize]) {
    *all = planners.iter().map(|&planner| all[planner].clone()).collect();
}

/// The same runs of only these planners, which must be distinct, in this order.
pub fn narrow(mut results: Results, planners: &[usize]) -> Results {
    if planners.len() < results.layout.planners.len() {
        // It is not the cited page.
        (results.citation, results.is_narrowed) = (None, true);
    }
    // The checks of the whole experiment tell of it.
    results.drift = Default::default();
    keep(&mut results.layout.planners, planners);
    keep(&mut results.colours, planners);
    results.runs.retain_mut(|run| {
        let place = planners.iter().position(|&planner| planner == run.cell.planner);
        place.map(|place| run.cell.planner = place).is_some()
    });
    results.runs.sort_by_key(|run| run.cell.planner);
    results
}

impl<'a> Analysis<'a> {
    /// Only these `planners`, in this order. `shown` is what [`narrow`] gives for them.
    pub fn view(mut self, shown: &'a Results, planners: &[usize]) -> Analysis<'a> {
        let place = |old: usize| planners.iter().position(|&planner| planner == old);
        let hidden = Vec::from_iter((0..self.planners.len()).filter(|&old| place(old).is_none()));
        self.hidden_planners = hidden.iter().map(|&planner| self.planners[planner].name).collect();
        self.checks = checks::all(&self.grid, &hidden);
        self.views.clear();
        keep(&mut self.planners, planners);
        for domain in &mut self.domains {
            keep(&mut domain.planners, planners);
            keep(&mut domain.runs, planners);
        }
        for metric in &mut self.metrics {
            for aggregate in metric.domains.iter_mut().chain([&mut metric.overall]) {
                keep(&mut aggregate.values, planners);
            }
        }
        let keep_counts = |counts: &mut Counts| {
            counts.values_mut().for_each(|runs| keep(runs, planners));
            counts.retain(|_, runs| runs.iter().any(|&runs| runs > 0));
        };
        for metric in &mut self.text_metrics {
            metric.domains.iter_mut().chain([&mut metric.counts]).for_each(keep_counts);
        }
        self.pairs.retain_mut(|pair| {
            let places = place(pair.planners[0]).zip(place(pair.planners[1]));
            places.map(|places| pair.planners = places.into()).is_some()
        });
        self.ranking = self.ranking.iter().filter_map(|&old| place(old)).collect();
        (self.runs, self.finished_runs) = (shown.layout.size(), shown.runs.len());
        Analysis { grid: self.grid.view(shown, planners), ..self }.worded()
    }
}
