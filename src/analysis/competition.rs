//! The rules of IPC 2023 beyond a zeroed domain: disqualification, and the better of variants.

use std::collections::{BTreeSet, HashMap};

use super::grid::{Grid, Track, improves};
use super::scores::{self, Scores};

impl Track {
    fn score(self, scores: Scores) -> f64 {
        match self {
            Track::Optimal => scores.coverage as f64,
            Track::Satisficing => scores.quality.unwrap_or(scores.coverage as f64),
            Track::Agile => scores.agile,
        }
    }
}

/// For each set of variants, each one's tasks, in the same order of problems.
type Variants = Vec<Vec<Vec<usize>>>;

impl<'a> Grid<'a> {
    fn variants(&self) -> Variants {
        let layout = &self.results.layout;
        let places = layout.tasks.iter().enumerate();
        let places =
            HashMap::<_, _>::from_iter(places.map(|(at, it)| ((&it.domain, &it.problem), at)));
        let set = |domains: &Vec<String>| {
            let has_all = |it| domains.iter().all(|domain| places.contains_key(&(domain, it)));
            let rows = layout.tasks.iter().filter(|row| Some(&row.domain) == domains.first());
            let problems = Vec::from_iter(rows.map(|row| &row.problem).filter(|it| has_all(*it)));
            let tasks = |domain| problems.iter().map(|&it| places[&(domain, it)]).collect();
            domains.iter().map(tasks).collect()
        };
        layout.scheme.variants.iter().map(set).collect()
    }

    /// Variants of a task have one best cost and one bound, and count once all are finished.
    pub(super) fn pool_variants(&mut self) {
        for set in self.variants() {
            for at in 0..set.first().map_or(0, Vec::len) {
                let tasks = || set.iter().map(|variant| variant[at]);
                let mut entries = tasks().flat_map(|t| self.started.iter().map(move |&p| (p, t)));
                let maximize = entries.any(|(planner, task)| self.entry(planner, task).maximize);
                let better = |a, b| if improves(b, a, maximize) { b } else { a };
                let best = tasks().filter_map(|task| self.best_cost[task]).reduce(better);
                let bound = tasks().find_map(|task| self.bounds[task]);
                let is_counted = tasks().all(|task| self.is_counted[task]);
                for task in tasks() {
                    (self.best_cost[task], self.bounds[task]) = (best, bound);
                    self.is_counted[task] = is_counted;
                }
            }
        }
    }

    /// Adds all domains of each planner that has more than one in `zeroed`.
    pub(super) fn disqualify(&mut self, zeroed: &mut Vec<(usize, &'a str)>) {
        let layout = &self.results.layout;
        let first = |domain: &'a str| {
            let set = layout.scheme.variants.iter().find(|set| set.iter().any(|it| it == domain));
            set.map_or(domain, |set| &set[0])
        };
        let distinct =
            BTreeSet::from_iter(zeroed.iter().map(|&(planner, it)| (planner, first(it))));
        let count = |planner: usize| distinct.iter().filter(|it| it.0 == planner).count();
        self.disqualified = self.started.iter().copied().filter(|&it| count(it) > 1).collect();
        for &planner in &self.disqualified {
            zeroed.extend(layout.tasks.iter().map(|row| (planner, row.domain.as_str())));
        }
    }

    /// Puts each planner's better variant in the place of the first, and leaves out the others.
    pub(super) fn keep_better_variants(&mut self, track: Track) {
        let (mut swaps, mut dropped) = (Vec::new(), BTreeSet::<usize>::new());
        for set in self.variants() {
            let scored = Vec::from_iter(set.iter().map(|tasks| {
                let counted = Vec::from_iter(tasks.iter().copied().filter(|&t| self.is_counted[t]));
                scores::over(self, &counted).0
            }));
            for &planner in &self.started {
                let score = |at: usize| scored[at][planner].map_or(0.0, |it| track.score(it));
                // Of equals, the last that it meets is the first.
                let best = (0..set.len()).rev().max_by(|&a, &b| score(a).total_cmp(&score(b)));
                let pairs = best.into_iter().flat_map(|best| set[0].iter().zip(&set[best]));
                swaps.extend(pairs.map(|(&first, &better)| (planner, [first, better])));
            }
            dropped.extend(set.iter().skip(1).flatten());
        }
        self.swap(swaps);
        dropped.iter().for_each(|&task| self.is_counted[task] = false);
        for domain in &mut self.domains {
            domain.tasks.retain(|task| !dropped.contains(task));
            domain.counted.retain(|&task| self.is_counted[task]);
        }
        self.domains.retain(|domain| !domain.tasks.is_empty());
    }
}
