//! Has each kind load its tasks, and compares what they use with what their planners support.

use std::collections::{HashMap, HashSet};

use planalyze_pddl::{Feature, Features};
use rayon::prelude::*;

use super::{Domain, Experiment, Kind, Lab};
use crate::base::cache::Cache;
use crate::base::diagnostic::Diagnostic;
use crate::base::id::{Id, IdBuilder};
use crate::base::text;
use crate::task::{Inspection, Task};

/// The faults in the files of `lab`'s tasks, and the tasks that a planner does not support.
pub fn check_tasks(lab: &Lab, cache: &Cache) -> Vec<Diagnostic> {
    let domains = Vec::from_iter(lab.domains.values());
    let loaded: Vec<_> =
        domains.par_iter().flat_map_iter(|domain| load_domain(lab, domain, None, cache)).collect();
    let features: HashMap<Id, Features> =
        loaded.iter().map(|(digest, task)| (*digest, task.features)).collect();
    let mut faults: Vec<Diagnostic> =
        loaded.into_iter().flat_map(|(_, task)| task.faults).collect();
    faults
        .extend(lab.experiments.values().flat_map(|experiment| unsupported(experiment, &features)));
    faults.sort();
    faults.dedup();
    faults
}

/// The first error of each task that has one of the `wanted` digests and does not load.
pub(super) fn errors_of(lab: &Lab, wanted: &HashSet<Id>, cache: &Cache) -> HashMap<Id, Diagnostic> {
    let mut domains = Vec::from_iter(lab.domains.values());
    domains.retain(|domain| domain.tasks.iter().any(|task| wanted.contains(&task.digest)));
    let loaded =
        domains.par_iter().flat_map_iter(|domain| load_domain(lab, domain, Some(wanted), cache));
    loaded
        .filter_map(|(digest, task)| {
            Some((digest, task.faults.into_iter().find(Diagnostic::is_error)?))
        })
        .collect()
}

/// Loads the tasks that changed since the last time: all, or `only` those with these digests.
fn load_domain(
    lab: &Lab,
    domain: &Domain,
    only: Option<&HashSet<Id>>,
    cache: &Cache,
) -> Vec<(Id, Inspection)> {
    let key = IdBuilder::new("inspections").text(&domain.name).finish();
    let known: HashMap<Id, Inspection> = cache.load(key).unwrap_or_default();
    let mut tasks: Vec<&Task> = domain.tasks.iter().map(|task| &**task).collect();
    let Some(format) = tasks.first().map(|task| task.kind.format()) else { return Vec::new() };
    // Faults name files, so the names are part of the key.
    let key_of = |task: &Task| {
        IdBuilder::new("task")
            .number(format as u64)
            .id(task.digest)
            .texts(task.files.iter().map(|file| file.shown(&lab.root)))
            .finish()
    };

    let is_wanted = |task: &Task| only.is_none_or(|only| only.contains(&task.digest));
    tasks.retain(|task| is_wanted(task) || known.contains_key(&key_of(task)));
    let new = tasks.iter().map(|task| (key_of(task), &*task.files));
    let (keys, files): (Vec<_>, Vec<_>) = new.filter(|(key, _)| !known.contains_key(key)).unzip();
    let mut fresh: HashMap<_, _> =
        keys.into_iter().zip(format.inspect(&lab.root, &files)).collect();
    let is_changed = !fresh.is_empty();

    let (mut keep, mut all) = (HashMap::new(), Vec::new());
    for task in tasks {
        let key = key_of(task);
        let mut loaded = match fresh.remove(&key).or_else(|| known.get(&key).cloned().map(Ok)) {
            Some(Ok(loaded)) => keep.entry(key).or_insert(loaded).clone(),
            unreadable => Inspection {
                faults: Vec::from_iter(unreadable.and_then(Result::err)),
                ..Default::default()
            },
        };
        loaded.faults.retain(|fault| domain.warns || fault.is_error());
        all.push((task.digest, loaded));
    }
    if is_changed {
        cache.save(key, &keep);
    }
    all
}

fn unsupported(experiment: &Experiment, features: &HashMap<Id, Features>) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    for planner in &experiment.planners {
        let Some(mut supported) = planner.supports else { continue };
        supported.insert(Feature::Strips);
        let lacking = |task: &Task| {
            features.get(&task.digest).copied().unwrap_or_default().difference(supported)
        };
        let outside: Vec<_> =
            experiment.tasks.iter().filter(|task| !lacking(task).is_empty()).collect();
        for tasks in outside.chunk_by(|a, b| a.domain == b.domain && lacking(a) == lacking(b)) {
            let names: Vec<String> = tasks.iter().take(5).map(|task| task.name()).collect();
            let message = format!(
                "`{}` does not support {}, used by {}: {}{}",
                planner.name,
                lacking(tasks[0]),
                text::count(tasks.len(), "task"),
                names.join(", "),
                if tasks.len() > names.len() { ", ..." } else { "" },
            );
            let file = format!("{}/{}.toml", Kind::Experiment.folder(), experiment.name);
            let fix = "leave these tasks out, or correct the planner's `supports`; as it is, they count as its failures";
            faults.push(Diagnostic::in_file(file, message).fix(fix).warning());
        }
    }
    faults
}
