//! The catalog's planners, built from their Dockerfiles and run in Docker.

use std::process::Command;

use crate::support::{Lab, have, project, shared};

/// Made by `.ci/base-image`, since tests pull nothing.
const BASE: &str = "planalyze-test-base:2";

/// A lab with these planners of the catalog, if their base image is there.
pub fn lab_with(planners: &[&str]) -> Option<Lab> {
    let inspected = Command::new("docker").args(["image", "inspect", BASE]).output();
    if !have("the image of .ci/base-image", inspected.is_ok_and(|output| output.status.success())) {
        return None;
    }
    let lab = Lab::empty();
    for &planner in planners {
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
    Some(lab)
}

#[test]
fn five_planners_from_merge_to_site() {
    let Some(pddl) = shared("pddl") else { return };
    let Some(lab) = lab_with(&["fast-downward", "symk", "enhsp", "lpg", "pyperplan"]) else {
        return;
    };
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

#[test]
fn the_temporal_experiment_from_merge_to_site() {
    let Some(lab) = lab_with(&["lpg", "tamerlite"]) else { return };
    lab.copy(&project().join("catalog/domains/bakery"), "catalog/domains/bakery");
    let experiment = std::fs::read_to_string(project().join("experiments/temporal.toml")).unwrap();
    let shorter = experiment.replace("bakery", "bakery/p0{2,4}").replace("10s", "4s");
    lab.write("experiments/temporal.toml", shorter + "wall_time = 120\n");
    lab.planalyze(&["check"]).exits(0).says("0 errors, 0 warnings");
    let remote = lab.push();
    lab.planalyze(&["run", "--publish"]).exits(0).says("Executed 6 runs");

    let clone = Lab::clone_of(remote);
    let runs = clone.runs("temporal");
    // In p02, three loaves share two slow ovens. In p04, two are baked while one log burns.
    let makespans = Vec::from_iter(runs.iter().map(|run| run["cost"].as_f64().map(f64::round)));
    let (p02, p04) = (Some(26.0), Some(11.0));
    assert_eq!(makespans[..2], [p02, None], "{runs:?}");
    assert!(makespans[2] >= p02 && makespans[3] >= p04, "{runs:?}");
    assert_eq!(makespans[4..], [p02, p04], "{runs:?}");
    assert!(runs.iter().all(|run| run["outcome"] != "invalid"));
    clone.planalyze(&["site", "--out", "../site"]).exits(0);
    let page = clone.read("../site/experiments/temporal/index.html");
    assert!(page.contains("each solve 2 of 2 tasks"), "{page}");
    assert!(clone.read("../site/domains/bakery/index.html").contains("<td>26.0"));
}

#[test]
fn the_example_paper_compiles() {
    let Some(lab) = lab_with(&["fast-downward"]) else { return };
    if !have("pdflatex", which::which("pdflatex").is_ok()) {
        return;
    }
    lab.copy(&project().join("catalog/domains"), "catalog/domains");
    for file in ["experiments/paper.toml", "examples/paper/paper.tex"] {
        lab.write(file, std::fs::read(project().join(file)).unwrap());
    }
    lab.planalyze(&["run", "paper"]).exits(0).says("Executed 80 runs");
    lab.planalyze(&["paper", "paper", "--out", "examples/paper/results"]).exits(0).says("18 files");
    let folder = lab.root.join("examples/paper");
    crate::paper::typeset(&folder, "paper");
    assert!(!crate::paper::typeset(&folder, "paper").stdout.contains("undefined"));

    let is_solved =
        |run: &&serde_json::Value| run["planner"] == "lmcut" && run["outcome"] == "solved";
    let solved = lab.runs("paper").iter().filter(is_solved).count();
    let numbers = lab.read("examples/paper/results/numbers.tex");
    assert!(solved > 0 && numbers.contains(&format!("{{paper/coverage/lmcut}}{{{solved}}}")));
}
