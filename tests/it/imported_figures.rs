//! The figures of imported runs that are late, lack a value, or are on only some tasks.

use serde_json::{Value, json};

use crate::imported::{kinds, properties, report};
use crate::support::web::{Browser, Server};
use crate::support::{Lab, column};

/// A solved run.
fn after(seconds: u32, more: Value) -> Value {
    let mut run = json!({ "coverage": 1, "cost": 1, "planner_time": seconds });
    run.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    run
}

/// The runs of `a` on three tasks.
fn slow(more: [Value; 3]) -> Vec<(&'static str, Value)> {
    let runs = [("a d/p1", 10), ("a d/p2", 500), ("a d/p3", 1690)].into_iter().zip(more);
    runs.map(|((name, seconds), more)| (name, after(seconds, more))).collect()
}

fn import(lab: &Lab, name: &str, runs: &[(&str, Value)], more: &[&str]) {
    lab.write("../p", properties(runs));
    lab.planalyze(&[&["import", "../p", "--name", name], more].concat()).exits(0);
}

fn figures(report: &Value, pointer: &str) -> Vec<Value> {
    column(report["planners"].as_array().unwrap(), pointer)
}

fn says(report: &Value, text: &str) -> bool {
    report.to_string().contains(text)
}

#[test]
fn a_late_run_stands_under_its_own_limit_and_is_a_timeout_under_a_lower_one() {
    let lab = Lab::empty();
    import(&lab, "late", &slow([0; 3].map(|_| json!({}))), &["--time-limit", "60s"]);
    let late = report(&lab, &["late"]);
    assert_eq!(figures(&late, "/coverage"), [3]);
    assert_eq!(late["virtual_best"]["par2"], (10.0 + 60.0 + 60.0) / 3.0);
    assert!(says(&late, "Counted as solved, though later than 1m: 2 imported runs of a."));

    import(&lab, "stated", &slow([0; 3].map(|_| json!({ "time_limit": "30m" }))), &[]);
    assert_eq!(kinds(&report(&lab, &["stated"])), ["imported"]);
    let again = ["import", "../p", "--name", "again", "--time-limit"];
    lab.planalyze(&[&again[..], &["60s"]].concat()).exits(2).says("another time limit, of 30m");
    lab.planalyze(&[&again[..], &["1800"]].concat()).exits(0);

    lab.edit("experiments/stated.toml", "share", "limits = { time = '100s' }\nshare");
    let cut = report(&lab, &["stated"]);
    assert_eq!(column(&lab.runs("stated"), "/outcome"), ["solved", "timeout", "timeout"]);
    assert_eq!(figures(&cut, "/par2"), [(10.0 + 200.0 + 200.0) / 3.0]);
    assert!(kinds(&cut).contains(&"imported-cut") && says(&cut, "solved after 500 s"));
    let against = report(&lab, &["late", "--against", "stated"]);
    assert!(says(&against, "Counted as solved") && says(&against, "Counted as timeouts"));
    for format in ["markdown", "pgfplots"] {
        let text = lab.planalyze(&["report", "late", "--format", format]).exits(0).stdout;
        assert!(!text.contains("CPU time"), "{text}");
    }
}

#[test]
fn a_corrected_limit_replaces_the_assumed_one() {
    let lab = Lab::empty();
    let mut runs = slow([0; 3].map(|_| json!({})));
    runs.push(("a d/p4", json!({ "coverage": 0, "error": "sigxcpu" })));
    import(&lab, "e", &runs, &[]);
    let par2 = || figures(&report(&lab, &["e"]), "/par2");
    assert_eq!(par2(), [(2200.0 + 2.0 * 1740.0) / 4.0]);
    assert_eq!(lab.runs("e")[3]["outcome"], "timeout");
    lab.edit("catalog/imports/e/import.toml", "metrics", "time_limit = '1h'\nmetrics");
    assert_eq!(par2(), [(2200.0 + 2.0 * 3600.0) / 4.0]);

    lab.planalyze(&["bounds", "e"]).exits(0).says("The imported runs of e are left out");
    lab.edit("catalog/imports/e/import.toml", "cost = \"cost\"", "cost = \"error\"");
    let fault = lab.planalyze(&["check"]).exits(1).says("is not a number");
    assert!(!fault.stderr.contains("did you mean `error`"));
}

#[test]
fn limits_that_vary_within_a_planner_are_said() {
    let lab = Lab::empty();
    let limits = [(60, "2G"), (1800, "4096"), (1800, "2G")];
    let limits = limits.map(|(time, memory)| json!({ "time_limit": time, "memory_limit": memory }));
    import(&lab, "e", &slow(limits), &[]);
    import(&lab, "other", &slow([0; 3].map(|_| json!({ "time_limit": 1800 }))), &[]);
    for said in [report(&lab, &["e"]), report(&lab, &["other", "--against", "e"])] {
        assert!(says(&said, "The time limit of a varied from 1m to 30m."), "{said}");
        assert!(says(&said, "The memory limit of a varied from 2.0 GiB to 4.0 GiB."), "{said}");
    }
}

#[test]
fn a_missing_cost_gives_no_quality_and_a_missing_time_no_other_cpu() {
    let lab = Lab::empty();
    let runs = [
        ("dear d/p1", after(5, json!({ "cost": 2 }))),
        ("cheap d/p1", after(9, json!({}))),
        ("costless d/p1", after(2, json!({ "cost": null }))),
        ("untimed d/p1", json!({ "coverage": 1, "cost": 4 })),
    ];
    import(&lab, "e", &runs, &[]);
    let all = report(&lab, &["e"]);
    let quality = figures(&all, "/quality");
    assert_eq!(Value::from(quality), json!([1.0, null, 0.5, 0.25]));
    let pairs = all["pairs"].as_array().unwrap();
    assert_eq!(pairs[0]["a"], "costless");
    assert_eq!(column(&pairs[..3], "/b"), ["cheap", "dear", "untimed"]);
    for pair in pairs {
        assert_eq!(pair["speed"].is_null(), pair["b"] == "untimed");
        assert!(pair["mixed_cpu"] == 0 && pair["other_cpu"] == 0);
    }
    assert_eq!(all["mixed_cpu_tasks"], 0);
}

#[test]
fn a_copy_that_was_run_counts_once_and_no_run_is_no_loss() {
    let lab = Lab::with_tasks(3);
    lab.copy(&lab.root.join("catalog/domains/walk"), "catalog/domains/again");
    lab.walker("mine", "", "");
    let on = |who: &str| [1, 2, 3].map(|n| format!("{who}/p{n}"));
    let names = ["first walk", "second again", "both walk", "both again", "none other"].map(on);
    let runs = names.iter().flatten().map(|name| (name.as_str(), after(1, json!({}))));
    import(&lab, "old", &Vec::from_iter(runs), &[]);
    let imported =
        ["first", "second", "both", "none"].map(|it| format!("{{ imported = 'old/{it}' }}"));
    let planners = format!("planners = ['mine', {}]", imported.join(", "));
    lab.write("experiments/e.toml", planners + "\ntasks = ['walk', 'again']");
    lab.run(&["e"]);

    let counts = |it: &Value| ["tasks", "wins", "losses", "both_solved"].map(|key| it[key].clone());
    for pair in report(&lab, &["e"])["pairs"].as_array().unwrap() {
        let expected = if pair["b"] == "none" { [0; 4] } else { [3, 0, 0, 3] };
        assert_eq!(counts(pair), expected, "{pair}");
        assert!(pair["b"] != "none" || pair["mixed_cpu"] == 0);
    }
    for other in ["e", "old"] {
        let against = |name| report(&lab, &["e/mine", "--against", &format!("{other}/{name}")]);
        for name in ["first", "second", "both"] {
            let changes = against(name);
            assert_eq!(counts(&changes["planners"][0]), [3, 0, 0, 3], "{changes}");
            assert!(!says(&changes, "lacks"));
        }
        let none = against("none");
        assert_eq!(counts(&none["planners"][0]), [0; 4]);
        assert!(says(&none, "The import lacks 3 runs of none.") && !says(&none, "CPU model"));
    }

    let Some(browser) = Browser::start() else { return };
    let server = Server::preview(&lab);
    let page = format!("http://127.0.0.1:{}/experiments/e/index.html", server.port);
    browser.open(&format!("{page}#view=compare&a=mine&b=second"));
    browser.find("#scatter .legendtext");
    let legend = "[...document.querySelectorAll('#scatter .legendtext')].map(e => e.textContent)";
    assert_eq!(browser.eval(legend), json!(["CPU models differ (3)"]));
}
