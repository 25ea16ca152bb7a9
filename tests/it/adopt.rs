//! `planalyze publish`, and labs with no remote.

use serde_json::Value;

use crate::planner_repository::{Bench, commit};
use crate::sealed::{self, new_key, with_key};
use crate::stand_in::has_docker;
use crate::support::{Lab, column, problem};

const PUBLISH: [&str; 2] = ["publish", "e"];

fn published(lab: &Lab) -> Vec<Value> {
    let runs = lab.planalyze(&["runs", "e", "--published", "--format", "json"]);
    runs.exits(0).json().as_array().unwrap().clone()
}

fn walking(first: &str) -> Lab {
    let lab = Lab::with_tasks(2);
    lab.walker("walker", first, "");
    lab.experiment("e", &["walker"], "");
    lab
}

#[test]
fn finished_trials_are_published_and_nothing_is_executed() {
    let lab = walking("");
    lab.run(&[]);
    let (trials, _) = (lab.runs("e"), lab.executions());
    let remote = lab.push();
    lab.write("catalog/domains/walk/p3.pddl", problem(3));
    lab.planalyze(&PUBLISH).exits(2).says("is not as committed");
    lab.commit();
    lab.planalyze(&PUBLISH).exits(2).says("this commit is not on origin/main");
    lab.git(&["reset", "--quiet", "--hard", "origin/main"]);
    lab.planalyze(&PUBLISH).exits(0).says("Published 2 runs.");
    lab.planalyze(&PUBLISH).exits(0).says("No trials were adopted.");
    lab.run(&["--publish"]);
    assert_eq!(lab.executions(), [""; 0]);

    let reader = Lab::clone_of(remote);
    let runs = published(&reader);
    for field in ["/id", "/outcome", "/cpu_time", "/wall_time", "/cost", "/attempts"] {
        assert_eq!(column(&runs, field), column(&trials, field), "{field}");
    }
    assert_eq!(column(&runs, "/adopted"), [true; 2]);
    let log = reader.planalyze(&["log", runs[1]["id"].as_str().unwrap()]).exits(0);
    log.says("executed as a trial").says("Steps: 2").says("(step p1 p2)");
    reader.planalyze(&["states", "e"]).exits(0).says("published, latest");
}

#[test]
fn a_published_run_is_never_displaced_or_brought_back() {
    let lab = walking("");
    lab.push();
    lab.run(&["--publish"]);
    let before = published(&lab);
    lab.write("catalog/domains/walk/p3.pddl", problem(3));
    lab.push();
    lab.planalyze(&PUBLISH).exits(2).says("no trial");
    lab.run(&["e"]);
    lab.planalyze(&PUBLISH).exits(0).says("Published 1 run.");
    let after = published(&lab);
    assert_eq!(after[..2], before);
    lab.planalyze(&["retract", after[2]["id"].as_str().unwrap(), "--publish", "--reason", "noise"])
        .exits(0);
    lab.planalyze(&PUBLISH).exits(2).says("published before");
    assert_eq!(published(&lab), before);
}

#[test]
fn no_attempt_can_be_picked() {
    let fails_once = "[ -s \"$TALLY\" ] || { echo failed >> \"$TALLY\"; exit 1; }";
    let lab = walking(fails_once);
    lab.run(&["-j", "1"]);
    lab.run(&["--retry", "error"]);
    assert_eq!(column(&lab.runs("e"), "/outcome"), ["solved"; 2]);
    lab.push();
    lab.planalyze(&PUBLISH).exits(0).says("first attempt of 1 retried run");
    assert_eq!(column(&published(&lab), "/outcome"), ["error", "solved"]);

    let lab = walking("");
    lab.run(&[]);
    lab.planalyze(&["retract", lab.runs("e")[0]["id"].as_str().unwrap(), "--reason", "slow"])
        .exits(0);
    lab.run(&[]);
    lab.push();
    lab.planalyze(&PUBLISH).exits(2).says("first attempts").says("2 runs left pending");
}

#[test]
fn trials_of_an_edited_planner_are_not_adopted() {
    let lab = walking("");
    lab.push();
    lab.edit("catalog/planners/walker/run.sh", "Steps", "Edited");
    lab.run(&[]);
    lab.git(&["checkout", "."]);
    lab.planalyze(&PUBLISH).exits(2).says("no trial of its present build");
}

#[test]
fn trials_under_another_time_limit_are_adopted_as_they_count() {
    let lab = walking("grep -q walk2 problem.pddl && sleep 3");
    lab.run(&[]);
    lab.experiment("e", &["walker"], "limits = { time = \"1s\", wall_time = \"2s\" }");
    let (trials, _) = (lab.runs("e"), lab.executions());
    assert_eq!(column(&trials, "/cut"), [false, true]);
    let remote = lab.push();
    lab.planalyze(&PUBLISH).exits(0);
    let reader = Lab::clone_of(remote);
    let runs = published(&reader);
    for field in ["/id", "/outcome", "/cpu_time", "/cost", "/cut", "/taken_from", "/attempts"] {
        assert_eq!(column(&runs, field), column(&trials, field), "{field}");
    }
    let log = reader.planalyze(&["log", runs[1]["id"].as_str().unwrap()]).exits(0);
    assert!(!log.stdout.contains("Steps: 2") && lab.executions().is_empty());
}

#[test]
fn private_trials_are_sealed() {
    let (lab, key) = (sealed::lab(), new_key());
    lab.run(&[]);
    let remote = lab.push();
    lab.planalyze(&["publish", "secret"]).exits(2).says("PLANALYZE_KEY");
    with_key(&lab, &key, &["publish", "secret"]).exits(0).says("Published 2 runs.");
    let mut dump = crate::support::command("git");
    dump.current_dir(&remote).args(["cat-file", "--batch-all-objects", "--batch"]);
    assert_eq!(sealed::markers_in(&dump.output().unwrap().stdout), [""; 0]);
    let reader = Lab::clone_of(remote);
    reader.planalyze(&["runs", "secret"]).exits(2).says("sealed");
    let runs = with_key(&reader, &key, &["runs", "secret", "--format", "json"]).exits(0).json();
    assert_eq!(column(runs.as_array().unwrap(), "/metrics/score"), [8675309; 2]);
}

#[test]
fn only_a_clean_build_is_adopted() {
    let bench = Bench::new();
    bench.set_value(2);
    let [first, second] =
        [bench.first.clone(), commit(&bench.source)].map(|it| format!("mine@{it}"));
    bench.run(&[&first, &second]).exits(0).says("from an earlier build");
    bench.lab.push();
    bench.planalyze(&PUBLISH).exits(2).says("started from an earlier one").says("Published 1 run.");
    bench.set_value(3);
    bench.run(&["mine@."]).exits(0);
    bench.lab.push();
    bench.planalyze(&PUBLISH).exits(2).says("e is not published");
}

#[test]
fn the_image_is_published_with_its_trials() {
    if !has_docker() {
        return;
    }
    let lab = Lab::with_tasks(1);
    let keys = "image = \"planalyze-test-base:2\"\ncommand = [\"sh\", \"-c\", \"echo '(step p0 p1)' > sas_plan\"]";
    lab.write("catalog/planners/boxed/planner.toml", keys);
    lab.experiment("e", &["boxed"], "");
    lab.run(&[]);
    lab.push();
    lab.planalyze(&PUBLISH).exits(0);
    assert_eq!(column(&published(&lab), "/outcome"), ["solved"]);
    assert!(lab.git(&["ls-tree", "--name-only", "origin/results"]).contains("images"));
}

#[test]
fn a_lab_with_no_remote_publishes_and_pushes_later() {
    let lab = walking("");
    lab.run(&[]);
    lab.commit();
    lab.planalyze(&PUBLISH).exits(0).says("this repository's `results` branch");
    assert!(lab.git(&["ls-tree", "--name-only", "results"]).contains("runs"));
    let states = lab.planalyze(&["states", "e", "--published", "--format", "json"]).exits(0).json();
    lab.walker("other", "true", "");
    lab.experiment("e", &["other"], "");
    lab.commit();
    lab.run(&["--publish"]);
    let (runs, _) = (published(&lab), lab.executions());
    assert_eq!(column(&runs, "/adopted"), [false; 2]);

    let remote = lab.push();
    lab.planalyze(&PUBLISH).exits(0);
    let reader = Lab::clone_of(remote);
    assert_eq!((published(&reader), lab.executions()), (runs, vec![]));
    let [state, planner] =
        ["/0/id", "/0/planners/0"].map(|it| states.pointer(it).unwrap().as_str().unwrap());
    reader.planalyze(&["log", "e", planner, "walk/p2", "--at", state]).exits(0).says("Steps: 2");
}
