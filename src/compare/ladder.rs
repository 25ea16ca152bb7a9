//! A comparison's experiment under each time limit that the stopping rule may ask for.

use planalyze_stopping::LADDER;

use crate::lab::{DRAFT, Experiment, Lab};

/// Milliseconds. A shorter run would measure only the planner's start.
const SHORTEST: u64 = 100;

/// Gives the lab's draft a copy for each shorter limit.
pub fn add_probes(lab: &mut Lab) {
    let Some(full) = lab.experiments.get(DRAFT).cloned() else { return };
    let times = LADDER.map(|share| (share * full.limits.time_ms as f64).ceil() as u64);
    for time in times.into_iter().filter(|time| (SHORTEST..full.limits.time_ms).contains(time)) {
        let name = format!("{DRAFT} at {}", crate::base::text::duration(time as f64 / 1000.0));
        let probe = Experiment { name, limits: full.limits.retimed(time), ..full.clone() };
        lab.experiments.insert(probe.name.clone(), probe);
    }
}

/// From the shortest limit to the full one.
pub fn rungs(lab: &Lab) -> Vec<&Experiment> {
    let mut rungs = Vec::from_iter(lab.experiments.values());
    rungs.sort_by_key(|rung| rung.limits.time_ms);
    rungs
}

/// In seconds.
pub fn limit(rung: &Experiment) -> f64 {
    rung.limits.time().as_secs_f64()
}
