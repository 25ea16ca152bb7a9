//! A planner that prints its plans has a terminal, so none of them waits in a buffer.

use serde_json::json;

use crate::stand_in::{StandIn, has, has_apptainer, has_docker};
use crate::support::{Lab, Output, column, command};

fn check(version: &str, settings: &str) {
    let lab = StandIn::new();
    lab.edit("catalog/planners/s/planner.toml", "env =", "plan = '/dev/stdout'\nenv =");
    lab.append("planalyze.toml", settings);
    let planners =
        |modes: &[&str]| Vec::from_iter(modes.iter().map(|it| format!("{version}:{it}")));
    let stopped = planners(&["prints-then-spins", "prints-in-colour", "prints-by-name"]);
    lab.experiment("stopped", &stopped, "[limits]\ntime = '150ms'\nwall_time = '60s'");
    lab.experiment("long", &planners(&["prints-much"]), "repeats = 2\n[limits]\ntime = '30s'");
    lab.planalyze(&["run", "--allow-host", "-j", "1"]).exits(0);
    assert_eq!(lab.leftovers(), [""; 0]);

    for run in lab.runs("stopped") {
        assert_eq!([&run["cost"], &run["metrics"]["last"]], [2.0; 2], "{run}");
        let log = lab.planalyze(&["log", run["id"].as_str().unwrap()]).exits(0).stdout;
        assert!(log.contains("last: 2\n(start)\n(finish)\n"), "{log:?}");
    }
    // Every step of its plan counts towards the cost.
    assert_eq!(column(&lab.runs("long"), "/cost"), [300_002.0; 2]);
}

#[test]
fn on_the_host() {
    check("host", "");
}

#[test]
fn in_docker() {
    if has_docker() {
        check("docker", "");
    }
}

#[test]
fn in_apptainer() {
    if has_docker() && has_apptainer() {
        check("docker", "[machine.default]\nruntime = 'apptainer'\n");
    }
}

#[test]
fn python_and_cpp_need_no_flush() {
    if !has(&["/usr/bin/python3", "--version"]) || !has(&["c++", "--version"]) {
        return;
    }
    let (lab, keys) = (Lab::with_tasks(1), "plan = '/dev/stdout'");
    let python = r#"/usr/bin/python3 -S -c 'print("(step p0 p1)")
while True: pass'"#;
    lab.script_planner("python", python, keys);
    let source = r#"#include <iostream>
        int main() { std::cout << "(step p0 p1)\n"; for (volatile int i = 0;; i = 0) {} }"#;
    lab.write("../plan.cc", source);
    Output::of(command("c++").arg("plan.cc").current_dir(&lab.temp)).exits(0);
    lab.script_planner("cpp", lab.temp.path().join("a.out").to_str().unwrap(), keys);
    lab.experiment("e", &["python", "cpp"], "[limits]\ntime = '0.5s'\nwall_time = 60");
    lab.run(&[]);
    assert_eq!(column(&lab.runs("e"), "/outcome"), [json!("solved"), json!("solved")]);
}
