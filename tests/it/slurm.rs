//! Experiments on a real Slurm, through real Apptainer.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Child;

use planalyze::store::Journal;
use rustix::process::{Pid, Signal, kill_process};

use crate::private_slurm::{Slurm, has_slurm};
use crate::stand_in::{StandIn, ended, eventually, has_docker};
use crate::support::{Lab, Output, column, git, stored_attempts};

const TRIALS: &str = "refs/planalyze/trials/results";

/// The files of job arrays in the spool.
fn spooled(lab: &StandIn) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(lab.beside("spool/planalyze-0/jobs")).min_depth(1);
    all.into_iter().flatten().map(|entry| entry.into_path()).collect()
}

fn runs_in_spool(lab: &StandIn) -> usize {
    let journals = spooled(lab)
        .into_iter()
        .filter(|path| path.extension().is_some_and(|end| end == "results"));
    journals
        .filter_map(|path| Journal::read(&path, 0).unwrap())
        .map(|(entries, _)| entries.len())
        .sum()
}

/// The stand-ins that wait for [`release`].
fn waiting(lab: &StandIn) -> Vec<Pid> {
    let is_waiting = |entry: &fs::DirEntry| {
        let command = fs::read_to_string(entry.path().join("cmdline")).unwrap_or_default();
        command.ends_with(&format!("{}\0waits\0", lab.mark))
    };
    let found = fs::read_dir("/proc").unwrap().flatten().filter(is_waiting);
    found.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)).collect()
}

fn release(lab: &StandIn) {
    for pid in waiting(lab) {
        let _ = kill_process(pid, Signal::WINCH);
    }
}

fn releasing(lab: &StandIn, mut command: Child) -> Output {
    eventually("the command ends", || {
        release(lab);
        command.try_wait().unwrap().is_some()
    });
    ended(command)
}

#[track_caller]
fn submits_nothing(output: Output) -> Output {
    assert!(!output.stderr.contains("Submitted"), "{}", output.stderr);
    output
}

#[test]
fn a_cancelled_job_and_a_lost_node_change_no_outcome() {
    if !has_slurm() || !has_docker() {
        return;
    }
    let mut lab = StandIn::new();
    let mut slurm = Slurm::start(&mut lab, "job_time = '16m'");
    (1..3).for_each(|task| lab.add_task(task));
    let modes = ["sees-no-variable", "eats", "lies-in-its-plan", "crashes", "waits", "spins"];
    let planners = modes.map(|mode| format!("docker:{mode}"));
    let limits = "[limits]\ntime = '500ms'\nwall_time = '100s'";
    lab.experiment("there", &planners, &format!("machine = 'cluster'\n{limits}"));
    lab.experiment("here", &planners, limits);
    lab.add_task(3);

    // A job has the six runs of one task, and an array three jobs at most.
    slurm.set_open(false);
    let said = lab.planalyze(&["run", "there"]).exits(0).says("24 runs left to the cluster");
    said.says("18 runs of there as 3 jobs").says("6 runs of there as 1 job");
    submits_nothing(lab.planalyze(&["run", "there"]).exits(0));
    lab.planalyze(&["status"]).exits(0).says("0 jobs running, 4 waiting");
    assert_eq!(slurm.all_jobs().len(), 4);
    let mode = fs::metadata(lab.beside("spool/planalyze-0")).unwrap().permissions().mode();
    assert_eq!(mode & 0o077, 0);

    fs::rename(&lab.root, lab.beside("away")).unwrap();
    slurm.set_open(true);
    eventually("each node is in its fifth run", || {
        waiting(&lab).len() == 2 && runs_in_spool(&lab) == 8
    });
    slurm.set_open(false);
    let job = slurm.processes_on("node1")[1];
    assert!(!fs::read_to_string(format!("/proc/{job}/environ")).unwrap().contains("SECRET"));
    slurm.ask(&["scancel", "--nodelist=node1"]);
    slurm.lose("node2");
    eventually("only waiting jobs are left", || {
        slurm.ask(&["squeue", "-hr", "-o%t"]) == "PD\nPD\nPD"
    });
    fs::rename(lab.beside("away"), &lab.root).unwrap();

    let said = lab.planalyze(&["run", "there"]).exits(0).says("Collected 8 runs");
    said.says("1 job left 2 runs undone").says("CANCELLED").says("Submitted 2 runs of there");
    assert!(!column(&lab.runs("there"), "/planner").contains(&"waits".into()));

    slurm.start_node("node2");
    slurm.ask(&["scontrol", "update", "NodeName=node2", "State=RESUME"]);
    slurm.set_open(true);
    releasing(&lab, lab.start(&["run", "here"])).exits(0);
    eventually("the queue is empty", || {
        release(&lab);
        slurm.jobs().is_empty()
    });
    assert_eq!(runs_in_spool(&lab), 20, "the requeued job skips what it has done");
    submits_nothing(lab.planalyze(&["run", "there", "--wait"]).exits(0).says("Collected 16 runs"));

    assert_eq!(lab.outcomes("there"), lab.outcomes("here"));
    let kinds = BTreeSet::from_iter(
        lab.outcomes("there").into_iter().map(|run| run.split_once(' ').unwrap().1.to_owned()),
    );
    assert_eq!(Vec::from_iter(kinds), ["error", "invalid", "memout", "solved", "timeout"]);
    let stored = column(&stored_attempts(&lab.root, TRIALS), "/run");
    assert_eq!(
        (stored.len(), BTreeSet::from_iter(stored.iter().map(|run| run.as_str())).len()),
        (48, 48)
    );
    let eaters = lab.runs("there").into_iter().filter(|run| run["planner"] == "eats");
    let logs: String =
        eaters.map(|run| lab.planalyze(&["log", run["id"].as_str().unwrap()]).stdout).collect();
    assert!(logs.contains("apptainer on node1") && logs.contains("apptainer on node2"), "{logs}");
    assert_eq!((spooled(&lab).len(), crate::apptainer::images(&lab).len()), (0, 1));
    assert_eq!((slurm.all_jobs().len(), lab.running().len()), (5, 0));
    lab.planalyze(&["run"]).exits(0).says("Nothing to run");
}

/// Puts an `sbatch` on the lab's PATH that kills its caller just after the real one has succeeded.
fn crash_after_sbatch(lab: &mut StandIn) {
    let (folder, real) = (lab.beside("bin"), which::which("sbatch").unwrap());
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("sbatch"), format!("#!/bin/sh\n{real:?} \"$@\" && kill -9 $PPID\n"))
        .unwrap();
    fs::set_permissions(folder.join("sbatch"), PermissionsExt::from_mode(0o755)).unwrap();
    lab.env.push(("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap())));
}

#[test]
fn another_clone_collects_and_seals_after_a_crash() {
    if !has_slurm() {
        return;
    }
    let mut lab = StandIn::new();
    let slurm = Slurm::start(&mut lab, "");
    lab.env.push(("PLANALYZE_KEY", crate::sealed::new_key()));
    (1..3).for_each(|task| lab.add_task(task));
    lab.write("catalog/planners/b/planner.toml", "builtin = 'search'");
    let keys = "planners = ['b']\nmachine = 'cluster'\nlimits.time = '10s'\n";
    lab.write("experiments/e.toml", format!("{keys}tasks = ['d']\nshare = 'public'"));
    let remote = lab.push();

    slurm.set_open(false);
    let workspace = Lab::clone_of(&remote);
    crash_after_sbatch(&mut lab);
    let crashed = lab.planalyze(&["-C", workspace.root.to_str().unwrap(), "run", "--publish"]);
    assert_eq!((crashed.code, slurm.jobs().len()), (None, 1));
    lab.env.pop();
    drop(workspace);

    lab.env.push(("PLANALYZE_SPOOL", lab.beside("another").display().to_string()));
    submits_nothing(lab.planalyze(&["run", "--publish"]).exits(0).says("collected only there"));
    lab.planalyze(&["cancel"]).exits(2).says("--forget");
    lab.env.pop();

    // By the time that they are collected, one run is public, one private and one not asked for.
    lab.write("experiments/e.toml", format!("{keys}tasks = ['d/p0']\nshare = 'public'"));
    lab.write("experiments/secret.toml", format!("{keys}tasks = ['d/p0', 'd/p1']"));
    lab.push();
    lab.planalyze(&["run", "e"]).exits(0).says("Submitted 1 run");
    slurm.set_open(true);
    submits_nothing(
        lab.planalyze(&["run", "--publish", "--wait"]).exits(0).says("Collected 3 runs"),
    );
    let files = git(&remote, &["ls-tree", "-r", "--name-only", "results", "runs/"]);
    let clear = files.lines().filter(|name| name.ends_with(".json.zst"));
    let read = |name| {
        crate::support::command("git")
            .current_dir(&remote)
            .args(["show", &format!("results:{name}")])
            .output()
    };
    let clear: Vec<u8> =
        clear.flat_map(|name| zstd::decode_all(&read(name).unwrap().stdout[..]).unwrap()).collect();
    assert_eq!(String::from_utf8(clear).unwrap().matches("measurement").count(), 1, "{files}");
    let runs = lab.planalyze(&["runs", "secret", "--format", "json"]).exits(0).json();
    assert_eq!(column(runs.as_array().unwrap(), "/outcome"), ["solved"; 2]);

    lab.planalyze(&["status", "e", "--trials"]).exits(0).says("0/1");
    lab.write("experiments/secret.toml", format!("{keys}tasks = ['d']"));
    lab.planalyze(&["status", "secret", "--published"]).exits(0).says("3/3");
    submits_nothing(lab.planalyze(&["run", "e", "--wait"]).exits(0).says("Collected 1 run"));
    assert_eq!((slurm.all_jobs().len(), spooled(&lab).len()), (2, 0));
}

#[test]
fn a_sealed_array_names_no_run_and_is_collected_all_at_once() {
    if !has_slurm() {
        return;
    }
    let mut lab = StandIn::new();
    let slurm = Slurm::start(&mut lab, "job_time = '1m'");
    lab.env.push(("PLANALYZE_KEY", crate::sealed::new_key()));
    // They make two arrays, of which the first ends well before the second.
    (1..5).for_each(|task| lab.add_task(task));
    lab.write("catalog/planners/b/planner.toml", "builtin = 'search'");
    let keys = "planners = ['b']\nmachine = 'cluster'\nlimits.time = '20s'\ntasks = ['d']";
    lab.write("experiments/e.toml", keys);
    let remote = lab.push();
    lab.planalyze(&["run", "--publish", "--wait"])
        .exits(0)
        .says("as 3 jobs")
        .says("Collected 5 runs");
    lab.planalyze(&["run", "--publish", "--wait", "--retry", "solved"])
        .exits(0)
        .says("Collected 5 runs");
    assert_eq!(git(&remote, &["rev-list", "--count", "results", "--", "runs"]), "2");
    assert_eq!(slurm.all_jobs().len(), 10);

    let runs = lab.planalyze(&["runs", "e", "--format", "json"]).exits(0).json();
    assert_eq!(column(runs.as_array().unwrap(), "/attempts"), [2; 5]);
    for blob in git(&remote, &["ls-tree", "-r", "--object-only", "results", "submissions"]).lines()
    {
        let bytes =
            crate::support::command("git").current_dir(&remote).args(["show", blob]).output();
        let json =
            String::from_utf8(zstd::decode_all(&bytes.unwrap().stdout[..]).unwrap()).unwrap();
        assert!(!json.contains(runs[0]["id"].as_str().unwrap()), "{json}");
    }
}

#[test]
fn a_clone_that_is_behind_drops_no_run() {
    if !has_slurm() {
        return;
    }
    let mut lab = StandIn::new();
    let slurm = Slurm::start(&mut lab, "");
    lab.write("catalog/planners/b/planner.toml", "builtin = 'search'");
    let behind = Lab::clone_of(lab.push());
    let keys = "planners = ['b']\ntasks = ['d']\nmachine = 'cluster'\nshare = 'public'";
    lab.write("experiments/e.toml", keys);
    lab.push();
    slurm.set_open(false);
    lab.planalyze(&["run", "--publish"]).exits(0).says("Submitted 1 run");
    slurm.set_open(true);
    eventually("the job ends", || slurm.jobs().is_empty());

    lab.planalyze(&["-C", behind.root.to_str().unwrap(), "run", "--publish"]).exits(0);
    submits_nothing(lab.planalyze(&["run", "--publish"]).exits(0).says("Collected 1 run"));
}

#[test]
fn a_lasting_failure_is_shown_and_not_submitted_for_ever() {
    if !has_slurm() {
        return;
    }
    let mut lab = StandIn::new();
    let slurm = Slurm::start(&mut lab, "cpu = 'Nonesuch 9'\nsbatch = ['--partition=absent']");
    lab.experiment("e", &["host:works"], "machine = 'cluster'");
    submits_nothing(lab.planalyze(&["run"]).exits(2).says("--allow-host"));
    lab.planalyze(&["doctor"]).exits(1).says("Slurm 2").says("invalid partition");
    lab.planalyze(&["run", "--allow-host", "--wait"]).exits(2).says("invalid partition");
    assert_eq!(spooled(&lab).len(), 0);

    lab.edit("planalyze.toml", "absent", "main");
    lab.planalyze(&["doctor"]).exits(0);
    let said = lab.planalyze(&["run", "--allow-host", "--wait"]).exits(2);
    said.says("3 jobs in a row").says("| error: the lab asks for the CPU Nonesuch 9");
    assert_eq!((slurm.all_jobs().len(), lab.runs("e").len()), (3, 0));

    lab.env.push(("PATH", "/absent".into()));
    lab.planalyze(&["run", "--allow-host"]).exits(0).says("no sbatch here");
    lab.planalyze(&["run", "--allow-host", "e"]).exits(2).says("login node");
}

#[test]
fn waiting_keeps_to_max_jobs_and_ends_with_the_budget_or_a_cancel() {
    if !has_slurm() {
        return;
    }
    let mut lab = StandIn::new();
    let slurm = Slurm::start(&mut lab, "job_time = '1m'\nmax_jobs = 1");
    lab.add_task(1);
    lab.experiment("e", &["host:waits"], "machine = 'cluster'");
    let wait = ["run", "--allow-host", "--wait"];
    let said = lab.planalyze(&[&wait[..], &["--budget", "1s"]].concat()).exits(0);
    said.says("Submitted 1 run").says("max_jobs").says("2 runs left to the cluster");

    // The wall clock of a suspended run is wrong, so it starts afresh.
    let command = lab.start(&wait);
    eventually("the planner runs", || waiting(&lab).len() == 1);
    let (first, job) = (waiting(&lab), slurm.jobs().remove(0));
    slurm.ask(&["scontrol", "suspend", &job]);
    slurm.ask(&["scontrol", "resume", &job]);
    eventually("it runs anew", || waiting(&lab).iter().any(|pid| !first.contains(pid)));

    lab.planalyze(&["cancel", "e"]).exits(0).says("Cancelled 1 job");
    submits_nothing(ended(command).exits(2).says("e was cancelled"));
    assert_eq!((lab.runs("e").len(), lab.running().len()), (0, 0));

    releasing(&lab, lab.start(&wait)).exits(0).says("Collected 2 runs");
    assert_eq!(lab.outcomes("e"), ["waits solved"; 2]);
    assert_eq!(slurm.all_jobs().len(), 3);
}

#[test]
fn a_machine_with_wrong_keys_is_refused() {
    let lab = Lab::empty();
    for (keys, message) in [
        ("engine = 'slurm'\nsbatch = ['--export=ALL']", "cannot have `--export=ALL`"),
        ("engine = 'slurm'\nruntime = 'docker'", "not Docker"),
        ("engine = 'slurm'\nspool = 'here'", "relative path"),
        ("max_jobs = 5", "does not use Slurm"),
    ] {
        lab.write("planalyze.toml", format!("[machine.m]\n{keys}"));
        lab.planalyze(&["check"]).exits(1).snapshot().says(message);
    }
}
