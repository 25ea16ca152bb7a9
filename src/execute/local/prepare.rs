//! Everything before the first run: cleaning up, reaching Docker and getting the images. Builds
//! come first so that they disturb no measurement.

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexMap;
use planalyze_supervisor::Machine;

use super::shared::{LocalEvent, Shared};
use super::workload::{Computer, JobGroup, Launcher};
use super::{cores, dispatch};
use crate::base::id::Id;
use crate::execute::apptainer::{Apptainer, Images};
use crate::execute::build::Builder;
use crate::execute::docker::Daemon;
use crate::execute::error::{DockerError, ExecuteError};
use crate::execute::host;
use crate::execute::spool::Spool;
use crate::lab::{Limits, Program};
use crate::run::job::{Hardware, hostname};

/// The jobs of each recipe, in order.
type Recipes = IndexMap<Id, Vec<usize>>;

fn computer(machine: Machine, hostname: String, is_here: bool) -> Computer {
    let hardware = Hardware {
        hostname,
        cpu_model: machine.cpu_model.clone(),
        cores: machine.cores.len() as u32,
        memory: machine.memory,
        kernel: machine.kernel.clone(),
    };
    Computer { machine, hardware, is_here, groups: Vec::new() }
}

/// Fails the jobs that `machine` may not or cannot run, and sorts the rest by recipe.
fn admit(shared: &Shared, machine: &Machine, jobs: Vec<usize>) -> Recipes {
    let (mut recipes, mut refused) = (Recipes::new(), IndexMap::<String, Vec<usize>>::new());
    for index in jobs {
        let job = &shared.jobs[index];
        match cores::refusal(machine, &job.limits, shared.options.cpu.as_deref()) {
            Some(reason) => refused.entry(reason).or_default().push(index),
            None => recipes.entry(job.program.recipe).or_default().push(index),
        }
    }
    refused.into_iter().for_each(|(reason, jobs)| shared.fail(jobs, reason));
    recipes
}

/// Splits one recipe's jobs into those that one supervisor can take in turn.
fn groups(shared: &Shared, runtime: &Launcher, jobs: Vec<usize>) -> Vec<JobGroup> {
    let mut queues = IndexMap::<Limits, VecDeque<usize>>::new();
    for index in jobs {
        let limits = Limits { time_ms: 0, wall_ms: 0, ..shared.jobs[index].limits };
        queues.entry(limits).or_default().push_back(index);
    }
    queues
        .into_iter()
        .map(|(limits, queue)| JobGroup::new(runtime.clone(), limits, queue))
        .collect()
}

async fn connect(
    shared: &Shared,
    here: &Machine,
) -> Option<Result<(Arc<Daemon>, Option<Computer>), ExecuteError>> {
    let connect = async {
        let daemon = Arc::new(Daemon::connect().await?);
        daemon.check()?;
        daemon.clean_up().await;
        Ok::<_, DockerError>(daemon)
    };
    Some(match shared.unless_stopped(connect).await? {
        Err(error) => Err(error.into()),
        Ok(daemon) if daemon.runs_on(here) => Ok((daemon, None)),
        Ok(daemon) => daemon.probe().await.map(|machine| {
            let elsewhere = computer(machine, daemon.hostname(), false);
            (daemon, Some(elsewhere))
        }),
    })
}

async fn add_containers(
    shared: &Shared,
    daemon: &Arc<Daemon>,
    computer: &mut Computer,
    jobs: Vec<usize>,
) {
    let options = &shared.options;
    let mut recipes = admit(shared, &computer.machine, jobs).into_iter();
    while let Some((recipe, jobs)) = recipes.next() {
        let (program, recorded) = (&shared.jobs[jobs[0]].program, options.images.get(&recipe));
        let note = |note| shared.send(LocalEvent::Note(note));
        let fetch = daemon.image(
            program,
            recorded,
            options.registry.as_deref(),
            options.builds_clean,
            &note,
        );
        match shared.in_budget(fetch).await {
            None => return,
            Some(Ok(image)) => {
                if recorded != Some(&image.record) {
                    shared.send(LocalEvent::Image(image.record.clone()));
                }
                let runtime = Launcher::Docker(daemon.clone(), Arc::new(image));
                computer.groups.extend(groups(shared, &runtime, jobs));
            }
            Some(Err(error)) if daemon.is_alive().await => shared.fail(jobs, error),
            Some(Err(_)) => {
                let rest = recipes.flat_map(|(_, jobs)| jobs);
                return shared.fail(jobs.into_iter().chain(rest), DockerError::Gone);
            }
        }
    }
}

async fn add_apptainers(shared: &Shared, computer: &mut Computer, jobs: Vec<usize>) {
    let options = &shared.options;
    for (recipe, jobs) in admit(shared, &computer.machine, jobs) {
        let (program, recorded) = (&shared.jobs[jobs[0]].program, options.images.get(&recipe));
        let fetch = async {
            let apptainer = Apptainer::find()?;
            if let Some(sif) = options.sifs.get(&recipe) {
                return Ok((apptainer, sif.clone()));
            }
            let (spool, note) = (&Spool::open(options.spool.as_deref())?, &|note| {
                shared.send(LocalEvent::Note(note))
            });
            let images = Images {
                apptainer: &apptainer,
                spool,
                registry: options.registry.as_deref(),
                is_clean: options.builds_clean,
                note,
            };
            let sif = images.get(program, recorded).await?;
            if recorded != Some(&sif.record) {
                shared.send(LocalEvent::Image(sif.record.clone()));
            }
            Ok::<_, ExecuteError>((apptainer, sif))
        };
        match shared.in_budget(fetch).await {
            None => return,
            Some(Ok((apptainer, sif))) => {
                let runtime = Launcher::Apptainer(Arc::new(apptainer), Arc::new(sif));
                computer.groups.extend(groups(shared, &runtime, jobs));
            }
            Some(Err(error)) => shared.fail(jobs, error),
        }
    }
}

/// Builds a host planner that has a source, unless the build is given.
async fn on_host(shared: &Shared, program: &Program) -> Result<host::Stamps, ExecuteError> {
    let options = &shared.options;
    let mut build = options.builds.get(&program.recipe).cloned();
    if build.is_none() && program.source().is_some() {
        let (spool, is_clean) = (&Spool::open(options.spool.as_deref())?, options.builds_clean);
        let note = &|note| shared.send(LocalEvent::Note(note));
        build = Builder { spool, is_clean, note }.get(program).await?;
    }
    host::Stamps::new(program, build)
}

pub async fn run(shared: Arc<Shared>, machine: Machine) {
    host::clean_up();
    let jobs = (0..shared.jobs.len()).filter(|&job| shared.is_in_time(job));
    let (contained, bare): (Vec<_>, Vec<_>) =
        jobs.partition(|&job| shared.jobs[job].program.needs_container());

    let mut here = computer(machine, hostname(), true);
    for jobs in admit(&shared, &here.machine, bare).into_values() {
        let Some(stamps) = shared.in_budget(on_host(&shared, &shared.jobs[jobs[0]].program)).await
        else {
            return;
        };
        match stamps {
            Ok(stamps) => {
                here.groups.extend(groups(&shared, &Launcher::Host(Arc::new(stamps)), jobs))
            }
            Err(error) => shared.fail(jobs, error),
        }
    }
    let needs_apptainer =
        |&job: &usize| shared.jobs[job].program.needs_apptainer(shared.options.runtime);
    let (in_apptainer, contained): (Vec<_>, Vec<_>) =
        contained.into_iter().partition(needs_apptainer);
    add_apptainers(&shared, &mut here, in_apptainer).await;
    let mut elsewhere = None;
    if !contained.is_empty() {
        match connect(&shared, &here.machine).await {
            Some(Ok((daemon, computer))) => {
                elsewhere = computer;
                let computer = elsewhere.as_mut().unwrap_or(&mut here);
                add_containers(&shared, &daemon, computer, contained).await;
            }
            Some(Err(error)) => shared.fail(contained, error),
            None => return,
        }
    }
    if let Some(there) = elsewhere.as_mut().filter(|_| !here.groups.is_empty())
        && shared.options.gate.is_some()
    {
        let why = "Docker runs on another computer than the planner that needs none";
        return shared.fail(there.groups.iter_mut().flat_map(JobGroup::drain), why);
    }
    // One after the other: a daemon's virtual machine may be borrowing these very cores.
    for computer in [Some(here), elsewhere].into_iter().flatten() {
        dispatch::run(&shared, computer).await;
    }
}
