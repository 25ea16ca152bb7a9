//! What someone with no key learns by watching the remote.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::Value;

use crate::publish::PUBLISH;
use crate::sealed::{self, EXPERIMENT, markers_in_history, new_key, with_key};
use crate::support::{Lab, Output, column, command, git, wait_until};

const PRIVATE: &str =
    "planners = ['walker', 'other']\ntasks = ['walk']\n[limits]\ntime = '1s'\nwall_time = '3s'\n";

/// `walker` starts with the shell line `first`.
fn lab(tasks: usize, first: &str) -> Lab {
    let lab = Lab::with_tasks(tasks);
    lab.walker("walker", first, "");
    lab.walker("other", "true", "");
    lab.write(EXPERIMENT, PRIVATE);
    lab
}

/// `walker` fails on the second and the third task until the returned file exists.
fn lab_with_errors(tasks: usize) -> (Lab, PathBuf) {
    let lab = lab(tasks, "");
    let gate = lab.temp.path().join("gate");
    let first = format!("grep -Eq 'walk(2|3)' problem.pddl && [ ! -e {gate:?} ] && exit 1");
    lab.walker("walker", &first, "");
    (lab, gate)
}

/// For each push that brought sealed runs, each file's size and the list of runs at its head.
fn watch(remote: &Path) -> Vec<Vec<(usize, Vec<Value>)>> {
    let commits = git(remote, &["rev-list", "--reverse", "results", "--", "runs"]);
    let push = |commit: &str| {
        let paths = git(remote, &["show", "--format=", "--name-only", commit, "--", "runs"]);
        let file = |path| {
            let mut show = command("git");
            let bytes = show
                .current_dir(remote)
                .args(["show", &format!("{commit}:{path}")])
                .output()
                .unwrap()
                .stdout;
            let line = bytes.split(|byte| *byte == b'\n').next().unwrap();
            let head: Value = serde_json::from_slice(line).unwrap();
            (bytes.len(), head["attempts"].as_array().unwrap().clone())
        };
        paths.lines().map(file).collect()
    };
    commits.lines().map(push).collect()
}

/// The size of each archive.
fn archives(remote: &Path) -> Vec<String> {
    let refs = git(remote, &["for-each-ref", "--format=%(refname)", "refs/planalyze"]);
    let sizes = refs
        .lines()
        .map(|it| git(remote, &["ls-tree", "-r", "--format=%(objectsize)", it, "logs"]));
    sizes.filter(|sizes| !sizes.is_empty()).collect()
}

#[test]
fn timeouts_and_errors_look_just_like_solved_runs() {
    let publish = |first: &str| {
        let (lab, key) = (lab(8, first), new_key());
        let remote = lab.push();
        with_key(&lab, &key, &[&PUBLISH[..], &["-j", "1"]].concat()).exits(0);
        let runs = with_key(&lab, &key, &["runs", "secret", "--format", "json"]).json();
        let outcomes = column(runs.as_array().unwrap(), "/outcome");
        let order = std::fs::read_to_string(lab.temp.path().join("tally")).unwrap();
        assert!(!order.lines().is_sorted(), "{order}");

        let pushes = watch(&remote);
        assert_eq!(pushes.len(), 1);
        for (_, runs) in &pushes[0] {
            assert!(runs.len() == 8 && runs.is_sorted_by_key(|stub| stub["run"].to_string()));
        }
        let sizes = Vec::from_iter(pushes[0].iter().map(|(size, _)| *size));
        (outcomes.iter().filter(|it| *it != "solved").count(), (sizes, archives(&remote)))
    };
    // Together they outlast the pause after which public runs are pushed.
    let (failures, seen) = publish(
        "grep -Eq 'walk(2|5)' problem.pddl && sleep 60; grep -q walk7 problem.pddl && seq 5000 && exit 1",
    );
    assert_eq!(failures, 3);
    assert_eq!(publish(""), (0, seen));
}

#[test]
fn a_lone_run_and_a_jobs_runs_are_pushed_no_sooner_than_a_timeout() {
    for (tasks, job) in [("['walk/p1']", None), ("['walk']", Some(("GITHUB_ACTIONS", "true")))] {
        let lab = lab(3, "");
        lab.edit(EXPERIMENT, "', 'other']\ntasks = ['walk']", &format!("']\ntasks = {tasks}"));
        let remote = lab.push();
        let started = std::time::SystemTime::now();
        Output::of(lab.command(&PUBLISH).env("PLANALYZE_KEY", new_key()).envs(job)).exits(0);
        let commits =
            git(&remote, &["log", "--format=%ct", "--all", "--not", "main", "--", "runs", "logs"]);
        let earliest = commits.lines().map(|it| it.parse().unwrap()).min().unwrap();
        assert!(
            std::time::UNIX_EPOCH + Duration::from_secs(earliest)
                >= started + Duration::from_secs(3)
        );
    }
}

#[test]
fn a_retry_does_not_show_which_runs_were_errors() {
    let ((lab, gate), key) = (lab_with_errors(4), new_key());
    let remote = lab.push();
    let state = || {
        with_key(&lab, &key, &["report", "secret", "--format", "json"]).exits(0).json()["state"]
            .clone()
    };
    with_key(&lab, &key, &PUBLISH).exits(0);
    let before = state();
    lab.executions();
    std::fs::write(gate, "").unwrap();
    with_key(&lab, &key, &[&PUBLISH[..], &["--retry", "error"]].concat()).exits(0);
    assert_eq!(lab.executions(), ["2", "3"]);

    // Every run of both planners seems to have been executed again, under a new id.
    let pushes = watch(&remote);
    let sizes = |push: usize| Vec::from_iter(pushes[push].iter().map(|(size, _)| *size));
    let all = |push: usize, field| {
        pushes[push].iter().flat_map(|(_, runs)| column(runs, field)).collect::<Vec<_>>()
    };
    assert_eq!((pushes.len(), sizes(1), all(1, "/run")), (2, sizes(0), all(0, "/run")));
    assert_eq!(all(1, "/round"), [1; 8]);
    let ids = BTreeSet::from_iter(
        [0, 1].into_iter().flat_map(|push| all(push, "/id")).map(|id| id.to_string()),
    );
    assert_eq!(ids.len(), 16);

    let attempts = [1, 2, 2, 1, 1, 1, 1, 1];
    let runs = with_key(&lab, &key, &["runs", "secret", "--format", "json"]).json();
    assert_eq!(column(runs.as_array().unwrap(), "/attempts"), attempts);
    with_key(&lab, &key, &["report", "secret", "--at", before.as_str().unwrap()])
        .exits(0)
        .says("2 errors by walker");
    let retract = ["retract", runs[0]["id"].as_str().unwrap(), "--reason", "x", "--publish"];
    with_key(&lab, &key, &retract).exits(0).snapshot();
    Lab::clone_of(&remote).planalyze(&["status"]).says("7/8");
    with_key(&lab, &key, &[&retract[..], &["--undo"]].concat()).exits(0);

    let after = state();
    lab.edit(EXPERIMENT, "[limits]", "share = 'public'\n[limits]");
    lab.push();
    with_key(&lab, &key, &PUBLISH).exits(0);
    let clone = Lab::clone_of(&remote);
    assert_eq!(column(&clone.runs("secret"), "/attempts"), attempts);
    clone
        .planalyze(&["report", "secret", "--at", after.as_str().unwrap()])
        .exits(0)
        .says("4 tasks");
    assert_eq!(lab.executions().len(), 0);
}

#[test]
fn runs_that_never_left_the_clone_are_sealed_once_they_are_private() {
    for is_killed in [false, true] {
        let (lab, key) = (sealed::lab(), new_key());
        let gate = lab.temp.path().join("gate");
        let script = lab.read("catalog/planners/walker/run.sh");
        let second = format!("grep -q walk2 problem.pddl && [ -e {gate:?} ] && sleep 3");
        lab.write("catalog/planners/walker/run.sh", format!("{second}\n{script}"));
        lab.edit(EXPERIMENT, "private", "public");
        let remote = lab.push();
        git(&remote, &["config", "receive.hideRefs", "refs/planalyze"]);
        if is_killed {
            std::fs::write(&gate, "").unwrap();
            let mut child = lab.command(&[&PUBLISH[..], &["-j", "1"]].concat()).spawn().unwrap();
            let journal = lab.root.join(".git/planalyze/published.journal");
            wait_until("a run ends", || journal.metadata().is_ok_and(|it| it.len() > 0));
            child.kill().unwrap();
            child.wait().unwrap();
            std::fs::remove_file(&gate).unwrap();
        } else {
            lab.planalyze(&PUBLISH).exits(2);
        }
        git(&remote, &["config", "--unset", "receive.hideRefs"]);
        lab.edit(EXPERIMENT, "public", "private");
        lab.push();
        lab.planalyze(&PUBLISH).says("no longer public");
        assert_eq!(markers_in_history(&remote), 0);
        lab.executions();
        with_key(&lab, &key, &PUBLISH).exits(0);
        assert!(!lab.executions().contains(&"1".into()));
        assert_eq!(markers_in_history(&remote), 0);
        let clone = Lab::clone_of(&remote);
        let runs = with_key(&clone, &key, &["runs", "secret", "--format", "json"]).json();
        assert_eq!(column(runs.as_array().unwrap(), "/outcome"), ["solved"; 2]);
        with_key(&clone, &key, &["log", runs[0]["id"].as_str().unwrap()]).says("LOGMARKER");
    }
}

#[test]
fn retracting_a_retry_does_not_show_which_runs_it_had() {
    let ((lab, gate), key) = (lab_with_errors(3), new_key());
    let remote = lab.push();
    let ask = |args: &[&str]| with_key(&lab, &key, args).exits(0);
    ask(&PUBLISH);
    std::fs::write(gate, "").unwrap();
    let since = jiff::Timestamp::now().to_string();
    ask(&[&PUBLISH[..], &["--retry", "error"]].concat());
    let retract = ["retract", "--since", &since, "--reason", "x", "--publish"];
    ask(&retract).snapshot();
    ask(&["report", "secret"]).says("2 errors by walker");
    ask(&[&retract[..], &["--undo"]].concat()).snapshot();
    ask(&["report", "secret"]).says("3 of 3");
    ask(&retract);

    // Each push has only sealed files, which list every run anew.
    let seen = |push: &Vec<(usize, Vec<Value>)>| {
        Vec::from_iter(push.iter().map(|(size, runs)| (*size, column(runs, "/run"))))
    };
    let pushes = watch(&remote);
    assert!(pushes.len() == 5 && pushes.iter().all(|push| seen(push) == seen(&pushes[0])));
    Lab::clone_of(&remote).planalyze(&["status"]).says("6/6");
    ask(&["retract", "--machine", "default", "--reason", "x", "--publish"]);
    Lab::clone_of(&remote).planalyze(&["status"]).says("0/6");
}

#[test]
fn no_commit_of_public_runs_tells_when_a_sealed_run_ended() {
    let lab = lab(2, "");
    lab.edit(EXPERIMENT, "', 'other']\ntasks = ['walk']", "']\ntasks = ['walk/p1']");
    lab.experiment("open", &["other"], "");
    let remote = lab.push();
    let started = jiff::Timestamp::now().as_second();
    with_key(&lab, &new_key(), &[&PUBLISH[..], &["-j", "1"]].concat()).exits(0);
    let dates = git(&remote, &["log", "--format=%ct", "--all", "--not", "main", "--", "logs"]);
    let dates = Vec::from_iter(dates.lines().map(|it| it.parse::<i64>().unwrap() - started));
    assert!(dates.len() >= 2 && dates.iter().all(|after| *after >= 3), "{dates:?}");
}
