//! Shares one machine's cores and memory among workers.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use super::cores::Pool;
use super::shared::{LocalEvent, Shared};
use super::worker::Worker;
use super::workload::{Computer, JobGroup, Workload};
use crate::base::text::count;

/// How often we look whether another Planalyze has left us cores.
const PATROL: Duration = Duration::from_millis(50);

/// How many runs go at once, and how many cores the widest takes.
fn plan(shared: &Shared, computer: &Computer) -> (usize, usize) {
    let fitting = |needs| Pool::capacity(&computer.machine, needs);
    let needs = || computer.groups.iter().map(JobGroup::needs);
    let mut capacity = needs().map(fitting).max().unwrap_or(1);
    if computer.is_here {
        // This knows of a CPU quota, as a container or a CI job may have.
        capacity = capacity.min(std::thread::available_parallelism().map_or(1, usize::from));
    }
    let asked = shared.options.jobs.unwrap_or(capacity).max(1);
    if asked > capacity {
        let runs = count(capacity, "run");
        shared
            .note(format!("-j {asked} is lowered: the cores and free memory allow {runs} at once"));
    }
    let waiting: usize = computer.groups.iter().map(|group| group.queue.len()).sum();
    let at_once = asked.min(capacity).min(waiting);
    (at_once, needs().map(|(cores, _)| cores).max().unwrap_or(1))
}

pub async fn run(shared: &Arc<Shared>, mut computer: Computer) {
    if computer.groups.is_empty() {
        return;
    }
    let (at_once, least) = plan(shared, &computer);
    let most = (least * at_once).min(computer.machine.cores.len());
    let mut pool = Pool::new(&computer.machine, &computer.hardware.hostname);
    if !pool.claim(&computer.machine, least, most) {
        shared.note("waiting for a core, since another Planalyze is using them".into());
        let wait = async {
            while !pool.claim(&computer.machine, least, most) {
                tokio::time::sleep(PATROL).await;
            }
        };
        let Some(()) = shared.in_budget(wait).await else { return };
    } else if pool.cores() < most {
        shared.note("another Planalyze is using some cores, so fewer runs go at once".into());
    }
    let make_way = |pool: &Pool| computer.is_here.then(|| pool.make_way(&computer.machine));
    let mut aside = make_way(&pool);
    for group in computer.groups.iter_mut().filter(|_| shared.options.gate.is_some()) {
        group.held.extend(group.queue.drain(..));
    }
    shared.send(LocalEvent::Ready(at_once));
    let workload = Arc::new(Workload {
        shared: shared.clone(),
        hardware: computer.hardware,
        unhandled: Arc::new(Semaphore::new(2 * at_once)),
        groups: Mutex::new(computer.groups),
        tries: Mutex::default(),
        seen: Mutex::default(),
    });
    let mut workers = JoinSet::new();
    loop {
        let more_may_come = workload.holds_jobs();
        if !more_may_come && workload.groups().iter().all(|group| group.queue.is_empty()) {
            pool.release();
        } else if pool.claim(&computer.machine, least, most) {
            drop(aside);
            aside = make_way(&pool);
        }
        while workers.len() < at_once && !shared.is_stopping() {
            let mut groups = workload.groups();
            let Some(at) = workload.first_in_line(&mut groups) else { break };
            let (cores, memory) = groups[at].needs();
            let Some(cpus) = pool.take(cores, memory) else { break };
            let (runtime, first) = (groups[at].runtime.clone(), groups[at].queue.pop_front());
            let worker = Worker { workload: workload.clone(), group: at, runtime, cpus };
            workers.spawn(async move {
                worker.work(first).await;
                (worker.cpus, memory)
            });
        }
        let may_grow = pool.cores() < most || more_may_come && workers.len() < at_once;
        let pause = if may_grow { PATROL * 4 } else { Duration::from_secs(3600) };
        match tokio::time::timeout(pause, workers.join_next()).await {
            Ok(Some(Ok((cpus, memory)))) => pool.give_back(cpus, memory),
            Ok(Some(Err(error))) => shared.note(format!("a worker failed: {error}")),
            Ok(None)
                if shared.is_stopping()
                    || !more_may_come
                        && workload.first_in_line(&mut workload.groups()).is_none() =>
            {
                return;
            }
            // The gate has let nothing pass yet. Or a run is to be tried again, and another
            // Planalyze has taken the cores that we left.
            Ok(None) => tokio::time::sleep(PATROL).await,
            Err(_) => {}
        }
    }
}
