//! What must be said of imported planners, wherever their figures stand.

use indexmap::{IndexMap, IndexSet};

use super::grid::{Grid, TaskRuns};
use super::{figure, pairs};
use crate::base::text::{count, duration, size};
use crate::judge::Run;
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

fn time(millis: u64) -> String {
    duration(millis as f64 / 1e3)
}

/// How a planner's limit differs from `wanted`. It has a `least` where its runs had several.
fn difference(
    (least, own): (Option<u64>, u64),
    wanted: u64,
    show: fn(u64) -> String,
) -> Option<String> {
    match least {
        Some(least) => Some(format!("varied from {} to {}", show(least), show(own))),
        None => (own != wanted).then(|| format!("was {}, not {}", show(own), show(wanted))),
    }
}

/// Imported runs that ended after a table's time limit.
#[derive(Clone, Copy)]
pub(super) enum Late {
    /// They had no higher limit, so their file's word stands.
    Solved,
    /// They had a higher limit, or an unknown one.
    Timeout,
}

impl Late {
    /// When `run` ended, if it is one of these.
    pub(super) fn detail(self, run: &Run, limit: f64) -> Option<String> {
        let judged = run.is_imported().then_some(&run.judgement)?;
        match self {
            Late::Solved => {
                judged.solved_at.filter(|it| *it > limit).map(|it| format!("solved after {it} s"))
            }
            // A timeout of the file's own has no reason.
            Late::Timeout => judged.reason.clone().filter(|_| judged.outcome == Outcome::Timeout),
        }
    }

    pub(super) fn message(self, runs: usize, whose: &str, limit: f64) -> String {
        let (runs, limit) = (count(runs, "imported run"), duration(limit));
        match self {
            Late::Solved => {
                format!("Counted as solved, though later than {limit}: {runs} of {whose}.")
            }
            Late::Timeout => {
                format!("Counted as timeouts, since later than {limit}: {runs} of {whose}.")
            }
        }
    }
}

/// How their limits differ from those of `layout`, or that this is unknown.
pub fn limits<'a>(
    planners: impl Iterator<Item = &'a ImportedPlanner> + Clone,
    layout: &Layout,
    is_alone: bool,
) -> Vec<String> {
    let limits = layout.limits;
    let of_time = |planner: &ImportedPlanner| match planner.time_ms {
        None => Some(format!("is unknown; scores assume {}", time(limits.time_ms))),
        Some(own) => difference((planner.least_time_ms, own), limits.time_ms, time),
    };
    let of_memory = |planner: &ImportedPlanner| match planner.memory {
        None => (!is_alone).then(|| "is unknown".to_owned()),
        Some(own) => difference((planner.least_memory, own), limits.memory, size),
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

/// For pairs of planners with their entries, where some side is imported: that, and what else differs.
pub(super) fn warnings(
    sides: [&Grid; 2],
    compared: &[([usize; 2], Vec<[&TaskRuns; 2]>)],
) -> Vec<String> {
    let layouts = sides.map(|grid| &grid.results.layout);
    let (mut imports, mut differences) = (Vec::new(), IndexSet::new());
    for (pair, entries) in compared {
        let imported = [0, 1].map(|side| layouts[side].import_of(pair[side]));
        for planner in imported.into_iter().flatten() {
            imports.extend((!imports.contains(&planner)).then_some(planner));
        }
        let [new, old] = [0, 1].map(|side| {
            let (time_ms, memory) = layouts[side].limits_of(pair[side]);
            [time_ms.map(time), memory.map(size)]
        });
        let is_one_file = matches!(imported, [Some(a), Some(b)] if a.file == b.file);
        for (limit, (new, old)) in ["time", "memory"].into_iter().zip(new.into_iter().zip(old)) {
            if new != old || new.is_none() && !is_one_file {
                let [new, old] = [new, old].map(|it| it.unwrap_or("unknown".into()));
                differences.insert(format!("The {limit} limit is {new}, against {old}."));
            }
        }
        for side in 0..2 {
            let Some(planner) = imported[side] else { continue };
            let (name, limit) = (&planner.name, sides[side].limit());
            // What the one figure of each limit above does not tell.
            let here = layouts[side].limits_of(pair[side]);
            let times = planner.time_ms.zip(here.0).and_then(|(own, here)| {
                Some(("time", difference((planner.least_time_ms, own), here, time)?))
            });
            let memory = planner.memory.and_then(|own| {
                Some(("memory", difference((planner.least_memory, own), own, size)?))
            });
            let said = times.into_iter().chain(memory);
            differences
                .extend(said.map(|(limit, how)| format!("The {limit} limit of {name} {how}.")));
            let own = || entries.iter().map(|pair| pair[side]);
            for late in [Late::Solved, Late::Timeout] {
                let runs = own().flat_map(|it| it.runs).filter_map(|run| late.detail(run, limit));
                if let runs @ 1.. = runs.count() {
                    differences.insert(late.message(runs, name, limit));
                }
            }
            if let runs @ 1.. = own().filter(|entry| entry.is_lacking()).count() {
                let is_counted = pairs::overlap(entries.iter().copied());
                let counted = if is_counted { ", counted as unsolved" } else { "" };
                let runs = count(runs, "run");
                differences.insert(format!("The import lacks {runs} of {name}{counted}."));
            }
        }
    }
    origins(imports.into_iter()).into_iter().chain(differences).collect()
}
