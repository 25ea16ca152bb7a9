//! What must be said of imported planners, wherever their figures stand.

use indexmap::{IndexMap, IndexSet};

use super::figure;
use super::grid::{Grid, TaskRuns};
use crate::base::text::{duration, size};
use crate::lab::Outcome;
use crate::lab::imported::ImportedPlanner;
use crate::run::schedule::Layout;

/// One sentence for each thing that `say` gives, with the planners that it gives it for.
fn sentences<'a>(
    planners: impl Iterator<Item = &'a ImportedPlanner>,
    say: impl Fn(&ImportedPlanner) -> Option<String>,
) -> impl Iterator<Item = (String, String)> {
    let mut alike: IndexMap<String, Vec<String>> = IndexMap::new();
    for planner in planners {
        if let Some(said) = say(planner) {
            alike.entry(said).or_default().push(planner.name.clone());
        }
    }
    alike.into_iter().map(|(said, names)| (figure::first_few(&names), said))
}

/// Where they come from, and what was taken for their figures.
pub fn origins<'a>(planners: impl Iterator<Item = &'a ImportedPlanner>) -> Vec<String> {
    let origin = |planner: &ImportedPlanner| {
        let (import, taken) = (&planner.import, &planner.attributes);
        let time = taken.time.as_ref().map_or("no time".into(), |time| format!("time by `{time}`"));
        Some(format!("from {import}, solved by `{}`, {time}", taken.solved))
    };
    let all = sentences(planners, origin);
    all.map(|(who, how)| format!("Imported and not checked here: {who} ({how}).")).collect()
}

/// How their limits differ from those of `layout`, or that this is unknown.
pub fn limits<'a>(
    planners: impl Iterator<Item = &'a ImportedPlanner> + Clone,
    layout: &Layout,
    is_alone: bool,
) -> Vec<String> {
    let limits = layout.limits;
    let time = |millis: u64| duration(millis as f64 / 1e3);
    let of_time = |planner: &ImportedPlanner| match planner.time_ms {
        None => Some(format!("is unknown; scores assume {}", time(limits.time_ms))),
        Some(own) => (own != limits.time_ms)
            .then(|| format!("was {}, not {}", time(own), time(limits.time_ms))),
    };
    let of_memory = |planner: &ImportedPlanner| match planner.memory {
        None => (!is_alone).then(|| "is unknown".to_owned()),
        Some(own) => (own != limits.memory)
            .then(|| format!("was {}, not {}", size(own), size(limits.memory))),
    };
    let times = sentences(planners.clone(), of_time).map(|said| ("time", said));
    let all = times.chain(sentences(planners, of_memory).map(|said| ("memory", said)));
    all.map(|(limit, (who, how))| format!("The {limit} limit of {who} {how}.")).collect()
}

/// Whether all of `layout`'s planners come from one import.
pub fn is_one_import(layout: &Layout) -> bool {
    let import = |planner| layout.import_of(planner).map(|it| it.file);
    (0..layout.planners.len())
        .all(|planner| import(planner).is_some_and(|it| import(0) == Some(it)))
}

/// For a comparison of each of `pairs`, where some side is imported: that, and what else differs.
pub(super) fn warnings(sides: [&Grid; 2], pairs: &[[usize; 2]]) -> Vec<String> {
    let layouts = sides.map(|grid| &grid.results.layout);
    let (mut imports, mut differences) = (Vec::new(), IndexSet::new());
    for pair in pairs {
        let imported = [0, 1].map(|side| layouts[side].import_of(pair[side]));
        for planner in imported.into_iter().flatten() {
            imports.extend((!imports.contains(&planner)).then_some(planner));
        }
        let [new, old] = [0, 1].map(|side| {
            let (time_ms, memory) = layouts[side].limits_of(pair[side]);
            [time_ms.map(|millis| duration(millis as f64 / 1e3)), memory.map(size)]
        });
        let is_one_file = matches!(imported, [Some(a), Some(b)] if a.file == b.file);
        for (limit, (new, old)) in ["time", "memory"].into_iter().zip(new.into_iter().zip(old)) {
            if new != old || new.is_none() && !is_one_file {
                let [new, old] = [new, old].map(|it| it.unwrap_or("unknown".into()));
                differences.insert(format!("The {limit} limit is {new}, against {old}."));
            }
        }
        for (grid, (planner, imported)) in sides.iter().zip(pair.iter().zip(imported)) {
            let is_missing = |entry: &TaskRuns| entry.outcome == Some(Outcome::NotRun);
            if let Some(it) = imported.filter(|_| grid.column(*planner).iter().any(is_missing)) {
                differences
                    .insert(format!("The import lacks runs of {}, counted as unsolved.", it.name));
            }
        }
    }
    origins(imports.into_iter()).into_iter().chain(differences).collect()
}
