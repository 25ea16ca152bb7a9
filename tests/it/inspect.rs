//! Looking into runs and states.

use serde_json::json;

use crate::support::web::Browser;
use crate::support::{Lab, column};

#[test]
fn a_run_is_found_by_planner_and_task() {
    let lab = Lab::with_tasks(2);
    lab.walker("walker", "echo oops >&2", "");
    lab.script_planner("crasher", "exit 3", "");
    lab.experiment("e", &["walker", "crasher"], "repeats = 2");
    lab.run(&[]);
    let failed = lab.planalyze(&["runs", "e", "--outcome", "error,invalid", "--format", "json"]);
    let failed = failed.exits(0).json().as_array().unwrap().clone();
    assert_eq!(column(&failed, "/outcome"), ["error"; 4]);
    assert_eq!(failed[0]["plans"], json!([]));

    let runs = lab.runs("e");
    let run = runs.iter().rfind(|it| it["outcome"] == "solved" && it["problem"] == "p2").unwrap();
    assert_eq!(run["plans"], json!([{"time": run["solved_at"], "cost": 2.0}]));
    let (planner, repeat) = (run["planner"].as_str().unwrap(), run["repeat"].to_string());
    let log = |planner, task, more: &[&str]| {
        lab.planalyze(&[&["log", "e", planner, task, "--repeat", &repeat], more].concat())
    };
    let by_id = lab.planalyze(&["log", run["id"].as_str().unwrap()]).exits(0);
    assert_eq!(log(planner, "walk/p2", &[]).exits(0).stdout, by_id.stdout);
    let only = |what| log(planner, "walk/p2", &[what]).exits(0).stdout;
    assert_eq!(only("--plan"), "(step p0 p1)\n(step p1 p2)\n");
    assert_eq!(only("--output"), "Steps: 2, twice: 4\noops\n");

    log(failed[0]["planner"].as_str().unwrap(), "walk/p1", &["--plan"]).exits(2).says("no plan");
    log("walkr", "walk/p2", &[]).exits(2).says("has no planner `walkr`").says(planner);
    log(planner, "walk/p3", &[]).exits(2).says("has no task `walk/p3`");
    lab.planalyze(&["log", "e", planner, "walk/p2"]).exits(2).says("--repeat");
}

#[test]
fn each_plan_is_listed_and_the_best_is_printed() {
    let lab = Lab::with_tasks(1);
    let domain = "(define (domain d) (:predicates (done)) (:action go :effect (done)))";
    lab.write("catalog/domains/walk/domain.pddl", domain);
    let problem = "(define (problem p) (:domain d) (:init) (:goal (done)))";
    lab.write("catalog/domains/walk/p1.pddl", problem);
    let script = "n=0; for steps in 3 1 2; do n=$((n + 1)); sleep 0.1\n\
                  for i in $(seq $steps); do echo '(go)'; done > sas_plan.$n; done";
    lab.script_planner("any", script, "plan = \"sas_plan*\"");
    lab.experiment("e", &["any"], "");
    lab.run(&[]);
    let run = &lab.runs("e")[0];
    let plans = run["plans"].as_array().unwrap();
    assert_eq!(column(plans, "/cost"), [3.0, 1.0, 2.0]);
    assert_eq!(plans[0]["time"], run["solved_at"]);
    let plan = lab.planalyze(&["log", run["id"].as_str().unwrap(), "--plan"]).exits(0);
    assert_eq!(plan.stdout, "(go)\n");
}

#[test]
fn states_are_listed_with_their_dates() {
    let lab = Lab::with_tasks(1);
    lab.walker("a", "", "");
    lab.walker("b", "true", "");
    lab.experiment("e", &["a"], "");
    lab.planalyze(&["states", "e"]).exits(2).says("has a completed state");
    lab.run(&[]);
    lab.experiment("e", &["a", "b"], "");
    lab.run(&[]);
    let states = lab.planalyze(&["states", "e", "--format", "json"]).exits(0).json();
    let states = states.as_array().unwrap();
    assert_eq!(column(states, "/latest"), [false, true]);
    let [id, date, planner] = ["/id", "/completed", "/planners/0"]
        .map(|field| states[0].pointer(field).unwrap().as_str().unwrap());
    lab.planalyze(&["states", "e"]).exits(0).says(&format!("{}  {}", &id[..12], &date[..10]));
    lab.planalyze(&["log", "e", planner, "walk/p1", "--at", id]).exits(0).says("solved");
}

#[test]
fn a_phone_folds_the_checks_and_keeps_ticks_apart() {
    let Some(browser) = Browser::start() else { return };
    let lab = crate::report::odd_lab();
    crate::report::publish(&lab);
    lab.planalyze(&["site", "--out", "../site"]).exits(0);
    let phone = json!({"width": 360, "height": 740, "deviceScaleFactor": 1, "mobile": true});
    browser.devtools("Emulation.setDeviceMetricsOverride", phone);
    browser.open(&format!("file://{}/site/index.html", lab.temp.path().display()));
    browser.click("article h2 a");
    browser.shows(".notices:not([open]) > summary", "wrong");
    browser.click(".tabs [data-view=compare]");
    browser.eval("document.querySelector('#scatter').scrollIntoView()");
    browser.shows("#scatter .xtick text", "unsolved");
    let overlaps = "[...document.querySelectorAll('#scatter :is(.xtick, .ytick) text')]
        .map(it => it.getBoundingClientRect())
        .flatMap((a, at, all) => all.slice(0, at).filter(b =>
            a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)).length";
    assert_eq!(browser.eval(overlaps), 0);
    browser.click(".notices > summary");
    browser.find(".notices[open] .checks > .wrong");
}
