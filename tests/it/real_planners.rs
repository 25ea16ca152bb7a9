//! The catalog's planners, built from their Dockerfiles and run in Docker.

use std::process::Command;

use crate::support::{Lab, have, project, shared};

/// Made by `.ci/base-image`, since tests pull nothing.
const BASE: &str = "planalyze-test-base:1";

#[test]
fn five_planners_from_merge_to_site() {
    let Some(pddl) = shared("pddl") else { return };
    let inspected = Command::new("docker").args(["image", "inspect", BASE]).output();
    if !have("the image of .ci/base-image", inspected.is_ok_and(|output| output.status.success())) {
        return;
    }
    let lab = Lab::empty();
    for planner in ["fast-downward", "symk", "enhsp", "lpg", "pyperplan"] {
        let folder = format!("catalog/planners/{planner}");
        lab.copy(&project().join(&folder), &folder);
        let bases = if planner == "enhsp" {
            format!("BASE = {BASE:?}, JAVA_BASE = {BASE:?}")
        } else {
            format!("BASE = {BASE:?}")
        };
        lab.edit(
            &format!("{folder}/planner.toml"),
            "build_args = { ",
            &format!("build_args = {{ {bases}, "),
        );
    }
    for domain in ["classical/gripper", "classical/blocks", "classical/depot", "numeric/delivery"] {
        lab.planalyze(&["import", pddl.join(domain).to_str().unwrap()]).exits(0);
    }
    let experiment = |name: &str, planners: &[&str], task: &str, time: u32| {
        let limits = format!("[limits]\ntime = {time}\nwall_time = 120\nmemory = \"2GiB\"");
        lab.write(
            &format!("experiments/{name}.toml"),
            format!("planners = {planners:?}\ntasks = [{task:?}]\nshare = \"public\"\n{limits}"),
        );
    };
    let optimal = ["fast-downward:lmcut", "symk:bidirectional", "enhsp:opt-blind", "pyperplan:bfs"];
    experiment("optimal", &optimal, "gripper/prob01", 30);
    experiment(
        "greedy",
        &["fast-downward:lama-first", "lpg:first", "pyperplan:greedy"],
        "depot/p01",
        30,
    );
    experiment("numeric", &["enhsp:sat-hmrp"], "{delivery,blocks}/{pfile1,probBLOCKS-4-0}", 30);
    experiment("hard", &["fast-downward:lmcut", "pyperplan:lmcut"], "depot/p22", 1);
    lab.planalyze(&["check"]).exits(0);
    let remote = lab.push();
    lab.planalyze(&["run", "--publish"]).exits(0).says("Executed 11 runs");

    let clone = Lab::clone_of(remote);
    for (experiment, outcome) in
        [("optimal", "solved"), ("greedy", "solved"), ("numeric", "solved"), ("hard", "timeout")]
    {
        for run in clone.runs(experiment) {
            assert_eq!(run["outcome"], outcome, "{run}");
            assert_eq!(run["metrics"]["search_time"].is_number(), outcome == "solved", "{run}");
            assert!(experiment != "optimal" || run["cost"] == 11.0, "{run}");
        }
    }
    clone.planalyze(&["site", "--out", "../site"]).exits(0);
    assert!(clone.read("../site/experiments/optimal/index.html").contains("symk:bidirectional"));
}
