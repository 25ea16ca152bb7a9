//! Tries new and changed planners on a tiny task. This alone executes anything of a change.

use serde::{Deserialize, Serialize};

use super::careful::in_catalog;
use crate::lab::{Entrant, Lab, Outcome};
use crate::runner::{Observer, smallest_task, try_once};

const TIME_MS: u64 = 30_000;
const MAX_TRIALS: usize = 20;
const LOG_LINES: usize = 15;

/// It reaches the job that comments as an artifact, so there it is only a claim.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Trial {
    pub planner: String,
    pub task: String,
    /// Absent if it could not be built or started.
    pub outcome: Option<Outcome>,
    pub matched: Vec<String>,
    pub unmatched: Vec<String>,
    /// What went wrong, and the end of its output.
    pub details: String,
    /// A host planner is not run.
    pub skipped: bool,
}

impl Trial {
    pub fn is_faulty(&self) -> bool {
        !self.skipped && matches!(self.outcome, None | Some(Outcome::Error | Outcome::Invalid))
    }

    fn of(lab: &Lab, entrant: &Entrant, observer: &mut dyn Observer) -> Trial {
        let mut trial = Trial { planner: entrant.name.clone(), ..Default::default() };
        let task = smallest_task(lab, None, entrant).filter(|_| !entrant.program.is_host());
        let Some(task) = task else { return Trial { skipped: true, ..trial } };
        trial.task = task.name();
        let limits = lab.limits.with_time(TIME_MS.min(lab.limits.time_ms));
        let tried = match try_once(entrant, task, limits, &lab.machines["default"], observer) {
            Ok(tried) => tried,
            Err(error) => return Trial { details: error.to_string(), ..trial },
        };
        let judgement = &tried.results.runs[0].judgement;
        trial.outcome = Some(judgement.outcome);
        for (rule, value) in entrant.rules.metrics.iter().zip(&tried.reading.metrics) {
            let names = if value.is_some() { &mut trial.matched } else { &mut trial.unmatched };
            names.push(rule.name.clone());
        }
        if judgement.outcome != Outcome::Solved {
            let ends = [&tried.logs.stdout, &tried.logs.stderr].map(|text| {
                String::from_utf8_lossy(if text.omitted == 0 { &text.head } else { &text.tail })
            });
            let lines: Vec<&str> = ends.iter().flat_map(|text| text.lines()).collect();
            let last = lines[lines.len().saturating_sub(LOG_LINES)..].iter().copied();
            let all = judgement.reason.as_deref().into_iter().flat_map(str::lines).chain(last);
            trial.details = all.map(|line| format!("{line:.300}\n")).collect();
        }
        trial
    }
}

/// Tries each config that runs or is judged otherwise than `before`.
pub fn try_planners(before: &Lab, after: &Lab, observer: &mut dyn Observer) -> Vec<Trial> {
    let is_same = |a: &Entrant, b: &Entrant| {
        (a.program.recipe, &a.command, &a.plan, &a.output, &a.rules)
            == (b.program.recipe, &b.command, &b.plan, &b.output, &b.rules)
    };
    let versions = after.planners.values().flat_map(|planner| &planner.versions);
    // A version with configs may not work without one.
    let entrants = versions.flat_map(|v| v.entrants.iter().skip(usize::from(v.entrants.len() > 1)));
    let changed = entrants.filter(|new| in_catalog(before).all(|old| !is_same(old, new)));
    let mut trials: Vec<(crate::id::Id, Trial)> = Vec::new();
    for entrant in changed.take(MAX_TRIALS) {
        let recipe = entrant.program.recipe;
        // An image that does not build is tried once.
        if trials.iter().all(|(tried, trial)| *tried != recipe || trial.outcome.is_some()) {
            trials.push((recipe, Trial::of(after, entrant, observer)));
        }
    }
    trials.into_iter().map(|(_, trial)| trial).collect()
}
