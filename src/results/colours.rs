//! Gives each planner's name one place in the palette, the same in all of a lab's experiments.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use crate::lab::{Experiment, Lab, Share};

/// Places from here on repeat the colours, with another mark.
pub const COLOURS: usize = 10;

#[derive(Debug, Default)]
pub struct Colours(HashMap<String, usize>);

impl Colours {
    /// Planners that meet in an experiment differ, and others do while the colours last. Public
    /// experiments are served first and alone, so that their pages tell nothing of the rest.
    pub fn of(lab: &Lab) -> Colours {
        let (open, closed): (Vec<_>, Vec<_>) =
            lab.experiments.values().partition(|it| it.share == Share::Public);
        let mut colours = Colours::default();
        colours.serve(&open);
        colours.serve(&closed);
        colours
    }

    fn serve(&mut self, experiments: &[&Experiment]) {
        let mut taken = vec![HashSet::new(); experiments.len()];
        let mut waiting: IndexMap<&str, Vec<usize>> = IndexMap::new();
        for (at, experiment) in experiments.iter().enumerate() {
            let imported = experiment.imported.planners.iter().map(|planner| &planner.name);
            for name in experiment.planners.iter().map(|planner| &planner.name).chain(imported) {
                match self.0.get(name) {
                    Some(&place) => _ = taken[at].insert(place),
                    None => waiting.entry(name).or_default().push(at),
                }
            }
        }
        let mut uses = [0; COLOURS];
        self.0.values().for_each(|place| uses[place % COLOURS] += 1);
        for (name, own) in waiting {
            let free = (0..).filter(|place| own.iter().all(|&at| !taken[at].contains(place)));
            let best =
                free.take(COLOURS).min_by_key(|place| (place / COLOURS, uses[place % COLOURS]));
            let place = best.unwrap_or_default();
            uses[place % COLOURS] += 1;
            own.iter().for_each(|&at| _ = taken[at].insert(place));
            self.0.insert(name.to_owned(), place);
        }
    }

    /// The places of one table's planners. One that has none, as in an earlier state, or whose own
    /// is taken, gets the first that is free.
    pub fn places<'n>(&self, names: impl IntoIterator<Item = &'n str>) -> Vec<usize> {
        let mut taken = HashSet::new();
        let own = |name| self.0.get(name).copied().filter(|&place| taken.insert(place));
        let own: Vec<Option<usize>> = names.into_iter().map(own).collect();
        let mut free = (0..).filter(|place| !taken.contains(place));
        own.into_iter().filter_map(|place| place.or_else(|| free.next())).collect()
    }
}
