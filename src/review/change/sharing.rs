//! Who would get to read results that they cannot read now.

use std::collections::{HashMap, HashSet};

use super::cost::Effect;
use crate::base::id::Id;
use crate::base::text::count;
use crate::lab::{Experiment, Lab, Share};
use crate::run::schedule::Layout;

/// A run is one of these series on one of these tasks, up to this repeat. Runs that may stand for
/// each other under different time limits count as one.
struct RunSet<'a> {
    experiment: &'a Experiment,
    series: HashSet<Id>,
    tasks: HashSet<Id>,
}

impl RunSet<'_> {
    fn of(experiment: &Experiment) -> RunSet<'_> {
        let layout = Layout::of(experiment);
        let series = layout.planners.iter().map(|column| column.series.untimed_id()).collect();
        RunSet { experiment, series, tasks: layout.tasks.iter().map(|row| row.digest).collect() }
    }

    fn shared(&self, other: &RunSet<'_>) -> usize {
        let repeats = self.experiment.repeats.min(other.experiment.repeats) as usize;
        match self.series.intersection(&other.series).count() {
            0 => 0,
            series => series * self.tasks.intersection(&other.tasks).count() * repeats,
        }
    }

    /// How many runs of `closed` this shows to people who cannot read that.
    fn discloses(&self, closed: &RunSet<'_>) -> usize {
        let (this, that) = (self.experiment, closed.experiment);
        let is_wider = match (this.share, that.share) {
            _ if this.name == that.name => false,
            (_, Share::Public) | (Share::Internal, Share::Internal) => false,
            (Share::Public | Share::Internal, _) => true,
            (Share::Private, _) => this.authors.iter().any(|login| !that.authors.contains(login)),
        };
        if is_wider { self.shared(closed) } else { 0 }
    }
}

fn own(old: &Experiment, new: &Experiment) -> Vec<String> {
    let name = &new.name;
    let moved = match (old.share, new.share) {
        (Share::Public, Share::Private | Share::Internal) => Some(format!(
            "`{name}` is no longer public. That cannot erase history: what was published stays \
             readable in the results branch, and in every copy of it."
        )),
        (Share::Private | Share::Internal, Share::Public) => {
            Some(format!("`{name}` becomes public. That cannot be taken back."))
        }
        (old, new) => (old != new).then(|| format!("`{name}` goes from {old} to {new}.")),
    };
    let added = new.authors.iter().filter(|login| !old.authors.contains(login));
    let added = added.filter(|_| new.share != Share::Public).map(|login| {
        format!("`{login}` becomes an author of `{name}`, and gets the link to its results.")
    });
    moved.into_iter().chain(added).collect()
}

pub fn points(before: &Lab, after: &Lab, effects: &[Effect]) -> Vec<String> {
    let pairs = after.experiments.values();
    let pairs = pairs.filter_map(|new| Some((before.experiments.get(&new.name)?, new)));
    let mut points: Vec<String> = pairs.flat_map(|(old, new)| own(old, new)).collect();

    let old: Vec<RunSet<'_>> = before.experiments.values().map(RunSet::of).collect();
    let new: Vec<RunSet<'_>> = after.experiments.values().map(RunSet::of).collect();
    let earlier = |now: &RunSet<'_>| old.iter().find(|r| r.experiment.name == now.experiment.name);
    // Removing or renaming an experiment in the same change must not hide that its runs come out.
    let removed = old.iter().filter(|runs| !after.experiments.contains_key(&runs.experiment.name));
    let mut told: HashMap<&str, usize> = HashMap::new();
    for closed in new.iter().chain(removed) {
        for open in &new {
            let runs = open.discloses(closed);
            // What may have been disclosed under another limit surely is under the same.
            let is_same =
                |a: &RunSet<'_>, b: &RunSet<'_>| a.experiment.limits == b.experiment.limits;
            let was = earlier(open).zip(earlier(closed));
            let was = was.filter(|(a, b)| is_same(a, b) || !is_same(open, closed));
            let known = || was.map_or(0, |(a, b)| a.discloses(b));
            if runs > 0 && runs > known() {
                let is_same = is_same(open, closed);
                let (open, closed) = (open.experiment, closed.experiment);
                *told.entry(&open.name).or_default() += if is_same { runs } else { 0 };
                let (verb, but) = match is_same {
                    true => ("discloses", ""),
                    false => ("may disclose", " but for the time limit"),
                };
                let readers = match open.share {
                    Share::Public => "everyone",
                    Share::Internal => "the team",
                    Share::Private => "its authors",
                };
                points.push(format!(
                    "The {} experiment `{}` {verb} to {readers} {} that it shares with the {} \
                     experiment `{}`{but}. To measure them afresh, give it an `epoch` of its own.",
                    open.share,
                    open.name,
                    count(runs, "run"),
                    closed.share,
                    closed.name,
                ));
            }
        }
    }
    // The store may hold sealed runs that no experiment asks for any more.
    for Effect { name, opened, .. } in effects {
        let is_told_as_moved =
            before.experiments.get(name).is_some_and(|old| old.share != Share::Public);
        if !is_told_as_moved && *opened > told.get(&**name).copied().unwrap_or_default() {
            points.push(format!(
                "The public experiment `{name}` discloses to everyone {} that are sealed now. To measure \
                 them afresh, give it an `epoch` of its own.",
                count(*opened, "stored run"),
            ));
        }
    }
    points
}
