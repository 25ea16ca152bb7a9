//! Reference bounds, and the rest of the rules of IPC 2023.

use serde_json::{Value, json};

use crate::imported::{kinds, properties, report, solved};
use crate::support::{Lab, column};

fn cases<'a>(report: &'a Value, kind: &str) -> Vec<&'a str> {
    let check = report["checks"].as_array().unwrap().iter().find(|check| check["kind"] == kind);
    let cases = check.expect(kind)["cases"].as_array().unwrap();
    cases.iter().map(|case| case["task"].as_str().unwrap()).collect()
}

#[test]
fn a_lone_planner_is_scored_and_checked_against_bounds_that_its_state_keeps() {
    let lab = Lab::with_tasks(6);
    let rules = "[config.default]\noptimal = true\n[[outcome]]\nis = 'unsolvable'\nexit = [11]";
    lab.walker("mine", "grep -q walk5 problem.pddl && exit 11", rules);
    let bounds = json!({
        "opt/walk/p1.pddl": [1, 1], "opt/walk/p2.pddl": 1, "opt/walk/p3.pddl": [null, 6],
        "opt/walk/p4.pddl": [8, 8], "opt/walk/p5.pddl": 5, "sat/walk/p6.pddl": 1,
    });
    lab.write("catalog/bounds/b.json", bounds.to_string());
    lab.experiment("e", &["mine"], "bounds = { file = 'catalog/bounds/b.json', within = 'opt' }");
    lab.push();
    lab.run(&["--publish"]);
    let cited = report(&lab, &["e"]);
    assert_eq!(cited["planners"][0]["quality"], 1.0 + 0.5 + 2.0 + 2.0 + 0.0 + 1.0);
    let found = ["suboptimal", "beats-bound", "below-bound", "false-unsolvable"];
    assert_eq!(
        found.map(|it| cases(&cited, it).concat()),
        [2, 3, 4, 5].map(|n| format!("walk/p{n}"))
    );
    assert!(kinds(&cited).contains(&"unbounded"));

    let best = lab.planalyze(&["bounds"]).exits(0).snapshot().stdout;
    lab.write("catalog/bounds/b.json", format!("\u{feff}{}", best.replace('\n', "\r\n")));
    lab.experiment("e", &["mine"], "bounds = 'catalog/bounds/b.json'");
    let now = report(&lab, &["e"]);
    assert_eq!((&now["planners"][0]["quality"], kinds(&now)), (&json!(5.0), vec![]));
    assert_eq!(report(&lab, &["e", "--at", cited["state"].as_str().unwrap()]), cited);

    for faulty in
        [r#"{"walk/p1": [3, 2]}"#, r#"{"walk/p1": 1"#, r#"{"walk/p1": 1, "walk/p1.pddl": 2}"#]
    {
        lab.write("catalog/bounds/b.json", faulty);
        lab.planalyze(&["check"]).exits(1).snapshot();
    }
    lab.write("catalog/bounds/b.json", r#"{"walk/p1": 1, "walk/p1": 2}"#);
    lab.planalyze(&["check"]).exits(1).says("`walk/p1` gives another bound");
}

#[test]
fn the_better_variant_counts_and_two_zeroed_domains_disqualify() {
    let lab = Lab::empty();
    let (invalid, failed) = (|| json!({ "error": "invalid-plan" }), || json!({ "coverage": 0 }));
    let runs = [
        ("plain x/p1", solved(2)),
        ("plain x-norm/p1", failed()),
        ("plain y/p1", solved(1)),
        ("norm x/p1", solved(4)),
        ("norm x-norm/p1", solved(1)),
        ("norm y/p1", failed()),
        ("once x/p1", invalid()),
        ("once x-norm/p1", invalid()),
        ("once y/p1", solved(4)),
        ("twice x/p1", invalid()),
        ("twice x-norm/p1", solved(1)),
        ("twice y/p1", invalid()),
    ];
    lab.write("../p", properties(&runs));
    lab.planalyze(&["import", "../p", "--name", "e"]).exits(0);
    lab.write(
        "experiments/e.toml",
        lab.read("experiments/e.toml") + "[variants]\nx = ['x', 'x-norm']",
    );
    let all = report(&lab, &["e", "--competition", "satisficing"]);
    let planners = all["planners"].as_array().unwrap();
    assert_eq!(column(planners, "/name"), ["norm", "once", "plain", "twice"]);
    assert_eq!(column(planners, "/quality"), [1.0, 0.25, 1.5, 0.0]);
    assert_eq!((&all["tasks"], &all["counted_tasks"]), (&json!(2), &json!(2)));
    assert!(kinds(&all).contains(&"disqualified") && kinds(&all).contains(&"variants"));
    let one = report(&lab, &["e/norm", "--competition", "satisficing"]);
    assert_eq!(one["planners"][0], planners[0]);
    assert_eq!(report(&lab, &["e", "--competition", "optimal"])["planners"][0]["quality"], 0.25);
    assert_eq!(report(&lab, &["e", "--zero-domains"])["planners"][3]["coverage"], 1);
}
