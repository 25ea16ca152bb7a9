//! Carries out `planalyze run`.
//!
//! [`run`] asks `pending` what is to be executed, and gives each machine's runs to its engine. The
//! engines send events to the session, which has the recorder store them and tells the [`Observer`].

mod adopt;
mod cancel;
mod carry;
mod chooser;
mod disclose;
pub mod engines;
mod first_runs;
mod images;
mod progress;
mod recorder;
mod session;
mod try_once;

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

pub use cancel::cancel;
use carry::Carry;
pub use chooser::Chooser;
use engines::{Assignment, Next, Watch};
pub use images::keep_images;
use jiff::Timestamp;
pub use progress::{Observer, RunError, Summary};
use recorder::Recorder;
use session::Session;
pub use try_once::{Tried, TryError, try_once};

use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::lab::{Lab, Scope};
use crate::pending::{Conditions, Obstacle, Pending, PendingRun, Request};
use crate::results::Reader;
use crate::run::schedule::Layout;
use crate::store::{Store, StoreError};

const FAULTS_SHOWN: usize = 5;
/// The pause between two looks at a queue grows with the time waited.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(120);

/// Runs what is pending of `lab`'s experiments.
pub fn run(
    lab: &Lab,
    store: &Store,
    request: &Request,
    observer: &mut dyn Observer,
) -> Result<Summary, RunError> {
    let mut shared = BTreeSet::new();
    let first = pass(lab, store, request, observer, None, &mut shared)?;
    if shared.is_empty()
        || request.adopts
        || first.interrupted
        || first.executed + first.collected + first.copied == 0
    {
        return Ok(first);
    }
    let again = Request { retry: Vec::new(), only: Some(shared), ..request.clone() };
    Ok(first.and(run(lab, store, &again, observer)?))
}

/// Runs those of the pending runs that `chooser` picks: until it wants no more or, on a machine that
/// queues, for one round. It records no state, and executes nothing if any run is refused.
pub fn run_chosen(
    lab: &Lab,
    store: &Store,
    request: &Request,
    observer: &mut dyn Observer,
    chooser: &mut dyn Chooser,
) -> Result<Summary, RunError> {
    pass(lab, store, request, observer, Some(chooser), &mut BTreeSet::new())
}

/// Executes each pending run once. `shared` becomes the series whose pending runs may depend on
/// how that went: see [`Pending::shared_by_copies`], [`Pending::raised`] and [`Pending::followers`].
fn pass(
    lab: &Lab,
    store: &Store,
    request: &Request,
    observer: &mut dyn Observer,
    chooser: Option<&mut dyn Chooser>,
    shared: &mut BTreeSet<Id>,
) -> Result<Summary, RunError> {
    let outdated = if request.publish { store.check_approved()? } else { BTreeSet::new() };
    let mut recorder = Recorder::open(store, request.source())?;
    let key_fault = request.publish.then(|| store.lab_key().err()).flatten().map(Diagnostic::from);
    let conditions = Conditions { now: Timestamp::now(), outdated, key_fault, in_workflow: false };
    let pending = Pending::decide(&Reader::new(lab, store)?, request, &conditions)?;
    let mut runs = if chooser.is_some() { pending.distinct_runs() } else { pending.runs() };
    runs.retain(|run| chooser.as_ref().is_none_or(|chooser| chooser.may_want(run)));
    recorder.add_source_trees(pending.due().flat_map(|it| &it.experiment.planners))?;
    *shared = pending.shared_by_copies();
    shared.extend(pending.raised());
    shared.extend(pending.followers().iter().flat_map(|(a, b)| [a.series.id(), b.series.id()]));
    // In a known order, the sealed runs that are published by some time would tell how long each took.
    runs.sort_by_cached_key(|run| run.sealed.then(Id::random));
    recorder.has_sealed = runs.iter().any(|run| run.sealed);

    let mut summary = Summary { left: runs.len() + pending.refused(), ..Default::default() };
    for note in explain(&pending, request) {
        summary.failed |= note.is_error();
        observer.note(note);
    }
    let is_chosen = chooser.is_some();
    if is_chosen && summary.failed {
        return Ok(summary);
    }
    observer.begin(if request.adopts { 0 } else { runs.len() });
    let mut session = Session {
        pending: &pending,
        recorder: &mut recorder,
        observer,
        summary: &mut summary,
        ended: Default::default(),
        first_runs: Default::default(),
        carry: Carry::take(&mut runs),
        chooser: chooser.map(|it| it as _),
    };
    let executed = match request.adopts {
        true => adopt::adopt(&mut session, store, &runs),
        false => execute(&mut session, lab, store, request, &runs),
    };
    observer.end();

    // Whatever went wrong, what finished is saved.
    let saved = recorder.finish(summary.interrupted, observer);
    executed.and(saved).map_err(RunError::Kept)?;
    if summary.interrupted || is_chosen {
        return Ok(summary);
    }
    if request.publish && request.shard.is_none_or(|shard| shard.index == 1) {
        // What was just sealed may belong to a public experiment that was not named.
        let whole = request
            .named
            .then(|| Lab::load(&lab.root, Scope::Experiments(&[]), &store.surroundings()).ok());
        let all = whole.as_ref().and_then(Option::as_ref).unwrap_or(lab);
        summary.failed |=
            !disclose::open_to_public(all, store, &conditions, &mut recorder, observer)?;
    }
    // A correction of a settled experiment's rules still makes a new manifest.
    let due = Vec::from_iter(pending.due().map(|decision| decision.experiment));
    recorder.add_manifests(lab, &due)?;
    for experiment in due.iter().filter(|_| request.publish) {
        if store.waiting(&Layout::of(experiment))?.is_some() {
            observer.note(format!("the remote has not taken all of {}", experiment.name).into());
            summary.failed = true;
        }
    }
    Ok(summary)
}

/// Why experiments or runs are passed over, and why runs are executed again.
fn explain(pending: &Pending<'_>, request: &Request) -> Vec<Diagnostic> {
    let mut notes = Vec::new();
    for decision in &pending.decisions {
        notes.extend(match decision.obstacles.first() {
            Some(Obstacle::Published) => None,
            Some(obstacle) => Some(obstacle.explain(decision.experiment)),
            None => (decision.is_settled && request.named).then(|| {
                Diagnostic::note(format!("{} is complete and frozen.", decision.experiment.name))
            }),
        });
    }
    let changes = pending.due().flat_map(|decision| &decision.changes);
    for change in BTreeSet::from_iter(changes.filter(|_| !request.adopts)) {
        notes.push(Diagnostic::note(format!("{change}. Its runs are executed again.")));
    }
    let refusals = BTreeSet::from_iter(pending.due().flat_map(|decision| &decision.refusals));
    let (others, in_files): (Vec<_>, Vec<_>) =
        refusals.into_iter().partition(|refusal| refusal.file.is_empty());
    notes.extend(in_files.iter().copied().take(FAULTS_SHOWN).cloned());
    if let more @ 1.. = in_files.len().saturating_sub(FAULTS_SHOWN) {
        notes.push(Diagnostic::note(format!("`planalyze check` shows {more} more.")));
    }
    notes.extend(others.into_iter().cloned());
    notes
}

fn execute(
    session: &mut Session<'_, '_>,
    lab: &Lab,
    store: &Store,
    request: &Request,
    all: &[&PendingRun<'_>],
) -> Result<(), StoreError> {
    let (pending, provenance) = (session.pending, &session.recorder.provenance().clone());
    let (mut machines, mut watches) = (Vec::from_iter(lab.machines.values()), Vec::new());
    session.copy(Carry::due_at_once)?;
    // Queues get their work first, so that they are busy while this computer is.
    machines.sort_by_key(|machine| !machine.engine.traits().queues);
    for machine in machines {
        let runs = all.iter().filter(|run| run.experiment.machine.name == machine.name);
        let (mut runs, engine) = (Vec::from_iter(runs.copied()), engines::of(machine));
        let on_demand = session.chooser.is_some() && engine.takes_runs_on_demand();
        if let Some(chooser) = session.chooser.as_mut().filter(|_| !on_demand && !runs.is_empty()) {
            let round = BTreeSet::from_iter(chooser.choose(None).unwrap_or_default());
            runs.retain(|run| round.contains(&run.id));
        }
        let work =
            Assignment { lab, store, request, pending, provenance, machine, runs, on_demand };
        match engine.start(work, &mut |event| session.record(event))? {
            Next::Done => {}
            Next::Watch(watch) => watches.push(watch),
            Next::Interrupted => {
                session.summary.interrupted = true;
                break;
            }
        }
    }
    if request.wait && !session.summary.interrupted && !watches.is_empty() {
        wait(session, watches, request.deadline)?;
    }
    let asked = all.iter().copied().chain(session.carry.waiting().copied());
    let queued = asked.filter(|run| run.experiment.machine.engine.traits().queues);
    session.summary.for_cluster = queued.filter(|run| !session.ended.contains(&run.id)).count();
    Ok(())
}

/// Stays until no job is left or the budget is spent. Jobs go on without us.
fn wait(
    session: &mut Session<'_, '_>,
    mut watches: Vec<Box<dyn Watch + '_>>,
    deadline: Option<Instant>,
) -> Result<(), StoreError> {
    session.observer.note(Diagnostic::note(
        "Waiting for the cluster. Ctrl-C leaves the jobs running; `planalyze cancel` ends them.",
    ));
    let started = Instant::now();
    while !watches.is_empty() {
        let next = Instant::now() + (started.elapsed() / 20).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
        if deadline.is_some_and(|deadline| deadline < next) {
            break;
        }
        while Instant::now() < next {
            std::thread::sleep(SHORTEST_PAUSE / 4);
            session.observer.advance(0);
        }
        for mut watch in std::mem::take(&mut watches) {
            if watch.look(&mut |event| session.record(event))? {
                watches.push(watch);
            }
        }
    }
    Ok(())
}
