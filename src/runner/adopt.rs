//! Gives the session finished trials in place of executions.

use std::collections::{BTreeSet, HashMap};

use super::carry::Carry;
use super::engines::EngineEvent;
use super::session::Session;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::count;
use crate::pending::PendingRun;
use crate::store::{Source, Store, StoreError, Unadoptable};

pub fn adopt(
    session: &mut Session<'_, '_>,
    store: &Store,
    runs: &[&PendingRun<'_>],
) -> Result<(), StoreError> {
    let (pending, base) = (session.pending, session.recorder.provenance().clone());
    session.summary.failed |= pending.decisions.iter().any(|decision| !decision.is_due());
    let by_id: HashMap<_, _> = runs.iter().map(|run| (run.id, *run)).collect();
    let (mut adoptions, mut seen) = (Vec::new(), BTreeSet::new());
    for experiment in pending.due().map(|decision| decision.experiment) {
        let (trials, name) =
            (store.snapshot(Source::Trials)?.table_of(experiment)?, &experiment.name);
        for (planner, column) in trials.layout.planners.iter().enumerate() {
            let own = trials.layout.cells_of(planner).map(|cell| cell.run);
            let missing =
                BTreeSet::from_iter(own.filter(|run| by_id.contains_key(run) && seen.insert(*run)));
            if missing.is_empty() {
                continue;
            }
            match store.adoption(experiment, (&trials, planner), &missing)? {
                Ok(adoption) => adoptions.push((name, column.name.clone(), adoption)),
                Err(why) => {
                    let fix = match why {
                        Unadoptable::Unfinished => {
                            format!("finish them with `planalyze run {name}`")
                        }
                        _ => format!("`planalyze run --publish {name}` executes its runs"),
                    };
                    let fault = format!("{} is not published: {why}", column.name);
                    session.observer.note(Diagnostic::new(fault).fix(fix));
                    session.summary.failed = true;
                }
            }
        }
    }
    // Sealed copies with only some of the other runs would show which had timed out before.
    if session.summary.failed && session.carry.waiting().next().is_some() {
        return Ok(());
    }
    session.copy(Carry::due_at_once)?;
    for (experiment, planner, mut adoption) in adoptions {
        if adoption.retried > 0 {
            let runs = count(adoption.retried, "retried run");
            let said = format!("{planner} is published with the first attempt of {runs}");
            let fix = "`planalyze run --publish --retry OUTCOME` retries on the record";
            session.observer.note(Diagnostic::new(said).fix(fix).warning());
        }
        if let Some(image) = adoption.image.take() {
            session.record(EngineEvent::Image(image))?;
        }
        adoption.entries(store, &base, |id, entry| {
            let (entry, run) = (Box::new(entry), by_id.get(&id).copied());
            session.record(EngineEvent::Collected { entry, run, experiment })?;
            session.summary.left -= 1;
            Ok(())
        })?;
    }
    Ok(())
}
