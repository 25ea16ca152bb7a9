//! `compare`: its verdicts, what it executes, and what it says of a sample.

use serde_json::{Value, json};

use crate::private_slurm::{Slurm, has_slurm};
use crate::stand_in::{StandIn, ended, has_docker};
use crate::support::{Lab, Output, column, stored_attempts, wait_until};

const TRIALS: &str = "refs/planalyze/trials/results";
const SIZE: &str = r"n=$(sed -n 's/.*problem walk\([0-9]*\).*/\1/p' problem.pddl)";

/// A planner that runs the shell line `first`, in which `$n` is the task's number.
fn planner(lab: &Lab, name: &str, first: &str, more: &str) {
    lab.walker(name, &format!("{SIZE}\n# {name}\n{first}"), more);
}

fn compare(lab: &Lab, args: &[&str]) -> Output {
    lab.planalyze(&[&["compare", "--allow-host", "--tasks=walk"], args].concat())
}

#[track_caller]
fn verdict(lab: &Lab, args: &[&str]) -> Value {
    compare(lab, &[args, &["--format=json"]].concat()).exits(0).json()
}

#[test]
fn a_clear_winner_is_named_early_and_asking_again_executes_nothing() {
    let lab = Lab::with_tasks(150);
    planner(&lab, "old", "[ $((n % 3)) = 0 ] || exit 0", "");
    planner(&lab, "new", "", "");

    let first = verdict(&lab, &["old", "new"]);
    assert_eq!((&first["winner"], &first["decided"]), (&json!("new"), &json!(true)));
    let executed = first["executed"].as_u64().unwrap() as usize;
    assert!((1..150).contains(&executed), "{first}");
    assert_eq!(stored_attempts(&lab.root, TRIALS).len(), executed);
    let [low, high] = [0, 1].map(|end| first["difference"][end].as_i64().unwrap());
    assert!(0 < low && low <= high && high <= 150, "{first}");
    assert_eq!(first["complete"], false);

    let again = verdict(&lab, &["new", "old"]);
    assert_eq!((&again["winner"], &again["executed"]), (&json!("new"), &json!(0)));
    assert_eq!(again["difference"], json!([-high, -low]));
    let text = compare(&lab, &["old", "new"]).says("new solves more.").says("is from a sample");
    assert!(
        text.stdout
            .lines()
            .filter(|it| it.contains("new against old"))
            .skip(1)
            .all(|it| it.ends_with("(sample)"))
    );

    // The rest is executed once, and gives what an experiment's report gives.
    let all = verdict(&lab, &["old", "new", "--all", "--save=saved"]);
    assert_eq!((&all["difference"], &all["complete"]), (&json!([100, 100]), &json!(true)));
    lab.executions();
    lab.run(&["saved"]);
    assert_eq!(lab.executions(), [""; 0]);
    let report = lab.planalyze(&["report", "saved/new", "--against=old", "--format=json"]).json();
    for key in ["speed", "domains", "metrics", "changed"] {
        assert_eq!(report["planners"][0][key], all[key], "{key}");
    }
    assert_eq!(
        all["domains"],
        json!([{ "domain": "walk", "tasks": 150, "gained": 100, "lost": 0 }])
    );
}

#[test]
fn equal_planners_have_no_winner_and_their_metrics_are_compared() {
    let lab = Lab::with_tasks(30);
    let metrics = r"metrics = { work = 'Work: (\d+)', steps = 'Steps: (\d+)' }";
    planner(&lab, "old", "echo Work: $((4 * n))", metrics);
    planner(&lab, "new", "echo Work: $n", metrics);
    let json = verdict(&lab, &["old", "new"]);
    assert_eq!((&json["winner"], &json["decided"]), (&json!(null), &json!(true)));
    let metric = |name| json["metrics"].as_array().unwrap().iter().find(|it| it["name"] == name);
    let (work, steps) = (metric("work").unwrap(), metric("steps").unwrap());
    assert!((work["ratio"].as_f64().unwrap() - 0.25).abs() < 1e-9, "{work}");
    assert!(work["tasks"].as_u64().unwrap() >= 12 && work["changed"] == work["tasks"], "{work}");
    assert_eq!((&steps["changed"], &steps["ratio"]), (&json!(0), &json!(1.0)));
}

#[test]
fn one_planner_under_two_names_needs_no_run() {
    let lab = Lab::with_tasks(3);
    planner(&lab, "mine", "", "[version.1]\n[version.2]");
    compare(&lab, &["mine@1", "mine@2"]).exits(0).snapshot();
    assert_eq!(lab.executions(), [""; 0]);
}

#[test]
fn copies_of_a_script_that_read_different_files_are_two_planners() {
    let lab = Lab::with_tasks(7);
    for (name, line) in [("old", "exit 0"), ("new", ":")] {
        lab.walker(name, ". \"$(dirname \"$0\")/part.sh\"", "");
        lab.write(&format!("catalog/planners/{name}/part.sh"), line);
    }
    assert_eq!(verdict(&lab, &["old", "new"])["difference"], json!([7, 7]));
}

#[test]
fn wrong_plans_and_crashes_are_told_and_their_logs_can_be_read() {
    let lab = Lab::with_tasks(4);
    planner(&lab, "old", "[ $n = 4 ] && exit 3", "");
    let faults = "case $n in 1) echo '(step p1 p0)' > sas_plan; exit;; 2) echo oops; exit 7;; 4) exit 3;; esac";
    planner(&lab, "new", faults, "");
    let output = compare(&lab, &["old", "new", "--all", "-j1"]).exits(0);
    let output =
        output.says("warning: invalid: new on walk/p1").says("warning: error: new on walk/p2");
    assert!(!output.stderr.contains("new on walk/p4"), "{}", output.stderr);
    let hint = output.stderr.split("new on walk/p2").nth(1).unwrap();
    let run = &hint.split("planalyze log ").nth(1).unwrap()[..12];
    lab.planalyze(&["log", run]).exits(0).says("oops");
}

#[test]
fn a_dearer_plan_of_an_optimal_planner_is_told() {
    let lab = Lab::with_tasks(2);
    lab.edit("catalog/domains/walk/p2.pddl", "(at p0)", "(at p0) (next p0 p2)");
    let optimal = "[config.default]\noptimal = true";
    planner(&lab, "old", "[ $n = 2 ] && echo '(step p0 p2)' > sas_plan && exit", optimal);
    planner(&lab, "new", "", optimal);
    let output = compare(&lab, &["old", "new", "--all", "--format=json"]).exits(0);
    let json = output.says("suboptimal: new on walk/p2: cost 2, but old found 1").json();
    assert_eq!(
        (&json["worse_plans"], &json["checks"][0]["kind"]),
        (&json!(1), &json!("suboptimal"))
    );
}

#[test]
fn published_runs_are_reused() {
    let lab = Lab::with_tasks(8);
    planner(&lab, "old", "exit 0", "");
    planner(&lab, "new", "", "");
    lab.experiment("e", &["old"], "");
    lab.push();
    lab.run(&["--publish"]);
    let json = verdict(&lab, &["old", "new", "--all"]);
    assert_eq!((&json["winner"], &json["executed"]), (&json!("new"), &json!(8)));
}

#[test]
fn a_verdict_does_not_outlive_its_runs() {
    let lab = Lab::with_tasks(40);
    planner(&lab, "old", "[ $n -le 20 ] || exit 0", "");
    planner(&lab, "new", ". \"$(dirname \"$0\")/part.sh\"", "");
    lab.write("catalog/planners/new/part.sh", ":");
    assert_eq!(verdict(&lab, &["old", "new"])["winner"], "new");
    lab.write("catalog/planners/new/part.sh", "exit 0");
    assert_eq!(verdict(&lab, &["old", "new"])["winner"], "old");
}

#[test]
fn an_interrupted_comparison_decides_nothing_and_carries_on() {
    let lab = Lab::with_tasks(20);
    let (go, here) = (lab.temp.path().join("go"), lab.temp.path().join("here"));
    let wait = format!("echo > {here:?}; until ls {go:?} 2> /dev/null; do sleep 0.1; done; exit 0");
    planner(&lab, "old", &wait, "");
    planner(&lab, "new", "", "");
    let mut command = lab.command(&["compare", "old", "new", "--tasks=walk", "--allow-host"]);
    let piped = std::process::Stdio::piped;
    let child = command.arg("--format=json").stdout(piped()).stderr(piped()).spawn().unwrap();
    wait_until("the planner waits", || here.exists());
    let pid = rustix::process::Pid::from_child(&child);
    rustix::process::kill_process(pid, rustix::process::Signal::INT).unwrap();
    let json = ended(child).exits(2).json();
    assert_eq!((&json["winner"], &json["decided"]), (&json!(null), &json!(false)));
    std::fs::write(go, "").unwrap();
    assert_eq!(verdict(&lab, &["old", "new"])["winner"], "new");
}

#[test]
fn a_planner_that_is_told_its_limit_always_gets_the_full_one() {
    let lab = Lab::with_tasks(60);
    planner(&lab, "old", "exit 0", "");
    planner(&lab, "new", "", "[config.default]\nargs = ['{time_limit}']");
    assert_eq!(verdict(&lab, &["old", "new", "--time=1000s"])["winner"], "new");
    let executions = lab.executions();
    assert!(!executions.is_empty() && executions.iter().all(|it| it.ends_with(" 1000")));
}

#[test]
fn mistakes_are_explained_and_execute_nothing() {
    let lab = Lab::with_tasks(2);
    planner(&lab, "old", "", "");
    planner(&lab, "new", "", "");
    lab.experiment("taken", &["old"], "");
    for args in [["old", "nwe"], ["old", "old"], ["old", "new:fast"]] {
        compare(&lab, &args).exits(2).snapshot();
    }
    for option in ["--time=soon", "--machine=big", "--tasks=@all", "--save=taken"] {
        compare(&lab, &["old", "new", option]).exits(2).snapshot();
    }
    lab.planalyze(&["compare", "old", "new", "--tasks=walk"]).exits(2).snapshot();
    assert_eq!(lab.executions(), [""; 0]);
}

/// A lab in which `s@docker:good` solves all 30 tasks, and `s@docker:bad` none.
fn contained() -> StandIn {
    let lab = StandIn::new();
    (1..30).for_each(|task| lab.add_task(task));
    lab.append(
        "catalog/planners/s/planner.toml",
        "[config]\ngood = { args = ['sees-no-variable'] }\nbad = { args = ['crashes'] }\n",
    );
    lab
}

fn contained_verdict(lab: &StandIn, more: &[&str]) -> Value {
    let args = ["compare", "s@docker:good", "s@docker:bad", "--tasks=d", "--format=json"];
    ended(lab.start(&[&args, more].concat())).exits(0).json()
}

#[test]
fn it_works_in_docker() {
    if has_docker() {
        let lab = contained();
        let json = contained_verdict(&lab, &[]);
        assert_eq!(json["winner"], "s@docker:good");
        assert!(
            column(json["changed"].as_array().unwrap(), "/change").iter().all(|it| it == "lost")
        );
        assert_eq!(contained_verdict(&lab, &[])["executed"], 0);

        lab.append("catalog/planners/s/Dockerfile", "COPY missing /\n");
        let failed = lab.start(&["compare", "s@docker:good", "s@docker:bad", "--tasks=d"]);
        assert_eq!(ended(failed).exits(2).says("Executed no runs.").stdout, "");
    }
}

#[test]
fn it_works_on_slurm() {
    if has_slurm() && has_docker() {
        let mut lab = contained();
        let slurm = Slurm::start(&mut lab, "");
        let json = contained_verdict(&lab, &["--machine=cluster", "--time=2s"]);
        assert_eq!(json["winner"], "s@docker:good");
        assert_eq!(json["executed"], stored_attempts(&lab.root, TRIALS).len());
        assert_eq!(slurm.jobs(), [""; 0]);
        assert_eq!(contained_verdict(&lab, &["--machine=cluster", "--time=2s"])["executed"], 0);
    }
}
