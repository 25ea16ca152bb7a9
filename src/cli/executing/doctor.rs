use std::sync::Arc;

use crate::base::diagnostic::Diagnostic;
use crate::base::text::{count, size};
use crate::cli::output::{emit, table};
use crate::cli::{Context, Ending, Result};
use crate::execute::apptainer::Apptainer;
use crate::execute::docker::Daemon;
use crate::execute::local;
use crate::execute::{ExecuteError, Machine, Ready, host};
use crate::github::GitHub;
use crate::github::doctor::Mark;
use crate::lab::{Experiment, Lab, Scope, Share};
use crate::runner::engines::{self, Examination, Runtimes};
use crate::store::{Store, StoreError};

/// Say what this computer and this lab can and cannot do
///
/// Exits 1 if one of the lab's experiments could not run here, or a setting on GitHub is wrong.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze doctor")]
pub struct Args {}

#[derive(Default)]
struct Checklist(Vec<(Mark, String, String)>);

impl Checklist {
    fn add(&mut self, mark: Mark, subject: &str, details: impl Into<Diagnostic>) {
        self.0.push((mark, subject.to_owned(), details.into().on_one_line()));
    }
}

fn describe(machine: &Machine) -> String {
    format!(
        "{}, {}, {} ({} free), Linux {}",
        machine.cpu_model,
        count(machine.cores.len(), "physical core"),
        size(machine.memory.min(machine.memory_limit)),
        size(machine.free_memory.min(machine.memory_limit)),
        machine.kernel
    )
}

fn cpu_method(ready: &Ready) -> &str {
    ready.methods.iter().find(|(figure, _)| figure == "cpu_time").map_or("", |(_, method)| method)
}

/// Really starts a supervisor in each runtime.
async fn runtimes(checklist: &mut Checklist) -> Runtimes {
    let here = Machine::here();
    checklist.add(Mark::Ok, "computer", describe(&here));

    let host = host::probe().await;
    match host.as_ref().map(cpu_method) {
        Ok("rusage") => checklist.add(
            Mark::Note,
            "host",
            Diagnostic::new(
                "ptrace is forbidden, so a host planner runs only if its entry lists its `files`, \
                 and the runs of one that ignores SIGCHLD stay pending",
            )
            .fix("see kernel.yama.ptrace_scope"),
        ),
        Ok(_) => checklist.add(Mark::Ok, "host", "built-in and host planners can run"),
        Err(error) => checklist.add(Mark::No, "host", Diagnostic::of(error)),
    }

    let docker = async {
        let daemon = Arc::new(Daemon::connect().await?);
        daemon.check()?;
        let machine = daemon.probe().await?;
        checklist.add(Mark::Ok, "docker", format!("{} enforces every limit", daemon.describe()));
        if daemon.runs_on(&here) {
            return Ok(here.clone());
        }
        checklist.add(Mark::Note, "docker", format!("it runs elsewhere: {}", describe(&machine)));
        Ok::<_, ExecuteError>(machine)
    };
    let docker = docker.await.map_err(|error| checklist.add(Mark::Note, "docker", error));

    let apptainer = async { Apptainer::find()?.probe().await }.await;
    match apptainer.as_ref().map(|(version, ready)| (version, cpu_method(ready))) {
        Ok((version, "rusage")) => {
            let text = format!(
                "Apptainer {version} works, but without ptrace a planner can hide CPU time"
            );
            checklist.add(Mark::Note, "apptainer", text);
        }
        Ok((version, _)) => {
            checklist.add(Mark::Ok, "apptainer", format!("Apptainer {version} works"))
        }
        Err(error) => checklist.add(Mark::Note, "apptainer", Diagnostic::of(error)),
    }
    let apptainer = apptainer.ok().map(|_| here.clone());
    Runtimes { host: host.ok().map(|_| here), docker: docker.ok(), apptainer }
}

fn machines(lab: &Lab, runtimes: &Runtimes, checklist: &mut Checklist) {
    for machine in lab.machines.values() {
        let subject = format!("machine {}", machine.name);
        match engines::of(machine).examine(machine) {
            Examination::Elsewhere(why) => checklist.add(Mark::Note, &subject, why),
            Examination::Broken(why) => checklist.add(Mark::No, &subject, why),
            Examination::Works { about, forecast } => {
                about.into_iter().for_each(|about| checklist.add(Mark::Ok, &subject, about));
                let is_for_it = |e: &&Experiment| e.machine.name == machine.name && !e.frozen;
                for experiment in lab.experiments.values().filter(is_for_it) {
                    let subject = format!("experiment {}", experiment.name);
                    match forecast(experiment, runtimes) {
                        Ok(how) => checklist.add(Mark::Ok, &subject, how),
                        Err(why) => checklist.add(Mark::No, &subject, why),
                    }
                }
            }
        }
    }
}

fn repository(lab: &Lab, checklist: &mut Checklist) {
    let store = Store::open(&lab.root).ok();
    if lab.experiments.values().any(|experiment| experiment.share != Share::Public)
        && store.as_ref().is_some_and(|store| store.lab_key().is_err())
    {
        let text = "PLANALYZE_KEY is not set to this lab's key, so only public experiments can be published from here";
        checklist.add(Mark::Note, "key", text);
    }
    if let Some(Err(error @ StoreError::WhichRemote(_))) = store.as_ref().map(Store::lab_remote) {
        return checklist.add(Mark::No, "repository", error);
    }
    let Some(github) = store.and_then(|store| GitHub::of(&store)) else {
        let text = "it has no remote on GitHub, so whatever is on its default branch is approved";
        return checklist.add(Mark::Note, "repository", text);
    };
    for (subject, (mark, text)) in github.examine(lab) {
        checklist.add(mark, subject, text);
    }
}

pub fn run(context: &Context, _: Args) -> Result {
    let mut checklist = Checklist::default();
    let runtimes = local::block_on(runtimes(&mut checklist));
    match context.locate().map(|_| context.lab(Scope::Experiments(&[]))) {
        Ok(Ok(lab)) => {
            machines(&lab, &runtimes, &mut checklist);
            repository(&lab, &mut checklist);
        }
        Ok(Err(_)) => checklist.add(
            Mark::No,
            "lab",
            Diagnostic::new("it has faults").fix("`planalyze check` shows them"),
        ),
        Err(error) => checklist.add(Mark::Note, "lab", error),
    }
    let wrong = checklist.0.iter().any(|(mark, ..)| *mark == Mark::No);
    let rows = checklist.0.into_iter().map(|(mark, subject, text)| {
        let mark = match mark {
            Mark::Ok => "ok",
            Mark::Note => "note",
            Mark::No => "no",
        };
        [subject, mark.to_owned(), text]
    });
    emit(&table(["what", "works", "details"], rows))?;
    Ok(if wrong { Ending::Wrong } else { Ending::Success })
}
