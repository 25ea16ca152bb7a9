//! Results from Downward Lab, alone and beside our own.

use std::collections::HashMap;
use std::io::Write;

use serde_json::{Value, json};

use crate::support::web::{Browser, Server};
use crate::support::{Lab, Output, column, shared, stored_attempts};

/// A `properties` file. Each run is `ALGORITHM DOMAIN/PROBLEM` with further attributes.
pub fn properties(runs: &[(&str, Value)]) -> String {
    let run = |(name, more): &(&str, Value)| {
        let [algorithm, domain, problem] = name.split([' ', '/']).collect::<Vec<_>>()[..] else {
            panic!("{name}");
        };
        let problem = format!("{problem}.pddl");
        let mut run = json!({ "algorithm": algorithm, "domain": domain, "problem": problem });
        run.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        (name.to_string(), run)
    };
    format!("{:#}", Value::Object(runs.iter().map(run).collect()))
}

pub fn solved(cost: u32) -> Value {
    json!({
        "coverage": 1, "cost": cost, "planner_time": 2.5, "total_time": 0.5, "expansions": 7,
        "error": "success", "planner_time_limit": 1800, "node": "secret.example.org",
    })
}

fn old_runs() -> String {
    let failed = |error: &str| json!({ "coverage": 0, "error": error });
    properties(&[
        ("a walk/p1", solved(1)),
        ("a walk/p2", solved(4)),
        ("a walk/p3", failed("search-out-of-time")),
        ("a other/p1", failed("translate-out-of-memory")),
        ("b walk/p1", solved(1)),
        ("b walk/p2", failed("segfault")),
        ("b walk/p3", failed("search-unsolved-incomplete")),
    ])
}

pub fn report(lab: &Lab, args: &[&str]) -> Value {
    lab.planalyze(&[&["report", "--format", "json"], args].concat()).exits(0).json()
}

pub fn kinds(report: &Value) -> Vec<&str> {
    report["checks"].as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap()).collect()
}

fn imported_lab() -> Lab {
    let lab = Lab::with_tasks(3);
    lab.write("../old-eval/properties", old_runs());
    lab.planalyze(&["import", "../old-eval", "--name", "old", "--public"]).exits(0);
    lab
}

#[test]
fn an_evaluation_folder_becomes_an_experiment_that_is_never_pending() {
    let lab = imported_lab();
    lab.planalyze(&["report", "old"]).exits(0).snapshot();
    lab.planalyze(&["check"]).exits(0).says("0 errors, 0 warnings");
    lab.planalyze(&["status"]).exits(0).snapshot();
    lab.planalyze(&["run"]).exits(0).snapshot();
    let runs = lab.runs("old");
    let outcomes = "memout solved solved timeout not-run solved error unsolved";
    assert_eq!(column(&runs, "/outcome"), Vec::from_iter(outcomes.split(' ')));
    assert!(runs.iter().all(|run| run["source"] == "imported" && run["cpu_time"].is_null()));
    assert_eq!(
        runs[1]["metrics"],
        json!({ "expansions": 7, "planner_time": 2.5, "total_time": 0.5 })
    );
    lab.planalyze(&["log", runs[1]["id"].as_str().unwrap()]).exits(0).snapshot();
    lab.planalyze(&["report", "old", "--time", "1s"]).exits(2).snapshot();
    for format in ["markdown", "latex", "pgfplots"] {
        let text = lab.planalyze(&["report", "old", "--format", format]).exits(0).stdout;
        assert!(text.contains("Imported and not checked here"), "{text}");
    }

    lab.edit("catalog/imports/old/import.toml", "time = \"planner_time\"", "time = \"total_time\"");
    lab.edit("experiments/old.toml", "share", "tasks = [\"walk:p2.pddl\"]\nshare");
    assert_eq!(column(&lab.runs("old"), "/solved_at"), [json!(0.5), Value::Null]);
}

#[test]
fn imported_planners_stand_beside_ours_and_stay_in_a_cited_state() {
    let lab = imported_lab();
    lab.walker("mine", "", "");
    let planners = "[{ imported = 'old/a' }, 'mine', { imported = 'old/b', name = 'older' }]";
    let keys = format!("planners = {planners}\ntasks = ['walk']\nshare = 'public'");
    lab.write("experiments/both.toml", keys);
    let remote = lab.push();
    lab.run(&["--publish"]).says("Executed 3 runs");
    assert_eq!(stored_attempts(&remote, "results").len(), 3);

    let both = report(&lab, &["both"]);
    let planners = both["planners"].as_array().unwrap();
    assert_eq!(column(planners, "/name"), ["a", "mine", "older"]);
    assert_eq!(column(planners, "/coverage"), [2, 3, 1]);
    assert_eq!(column(planners, "/quality"), [1.5, 3.0, 1.0]);
    assert!(
        ["imported", "imported-limits", "cpu-models"].iter().all(|it| kinds(&both).contains(it))
    );
    let pairs = both["pairs"].as_array().unwrap();
    assert!(pairs.iter().all(|pair| pair["speed"].is_null() == (pair["a"] == "mine")), "{pairs:?}");
    lab.planalyze(&["report", "both/mine", "--against", "old/a"]).exits(0).snapshot();

    lab.git(&["rm", "--quiet", "-r", "catalog/imports", "experiments"]);
    let clone = Lab::clone_of(lab.push());
    assert_eq!(report(&clone, &["both", "--at", both["state"].as_str().unwrap()]), both);
    clone.planalyze(&["site", "--out", "../site"]).exits(0);
    for page in ["old", "both"] {
        let page = clone.read(&format!("../site/experiments/{page}/index.html"));
        assert!(page.contains("Imported and not checked here") && !page.contains("secret"));
    }
}

#[test]
fn the_form_of_a_file_changes_no_result() {
    let lab = Lab::empty();
    let mut gzipped = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzipped.write_all(old_runs().as_bytes()).unwrap();
    let files = [
        ("plain", old_runs().into_bytes()),
        ("saved.json", format!("\u{feff}{} \n", old_runs()).replace('\n', "\r\n").into_bytes()),
        ("p.gz", gzipped.finish().unwrap()),
        ("p.zst", zstd::encode_all(old_runs().as_bytes(), 0).unwrap()),
        ("p.xz", liblzma::encode_all(old_runs().as_bytes(), 1).unwrap()),
    ];
    let figures = files.map(|(name, bytes)| {
        lab.write(&format!("../{name}"), bytes);
        lab.planalyze(&["import", &format!("../{name}"), "--name", name]).exits(0);
        report(&lab, &[name])["planners"].clone()
    });
    assert!(figures.iter().all(|each| *each == figures[0]));
    lab.write("../exported", lab.planalyze(&["report", "plain", "--format", "lab"]).stdout);
    lab.planalyze(&["import", "../exported", "--name", "again"]).exits(0);
    assert_eq!(report(&lab, &["again"])["planners"], figures[0]);
}

#[test]
fn what_a_file_lacks_is_said() {
    let lab = Lab::empty();
    let (timed, untimed) = (json!({ "cost": 0, "runtime": 70 }), json!({ "cost": 3 }));
    lab.write("../p", properties(&[("a d/p1", timed), ("a d/p2", untimed), ("a d/p3", json!({}))]));
    lab.planalyze(&["import", "../p", "--name", "bare"]).exits(0).snapshot();
    lab.planalyze(&["report", "bare"]).exits(0).snapshot();
}

#[test]
fn faults_are_named_and_write_nothing() {
    let lab = imported_lab();
    let import = |file: &str, content: &[u8], more: &[&str]| -> Output {
        lab.write(file, content);
        lab.planalyze(&[&["import", file, "--name", "new"], more].concat()).exits(2).snapshot()
    };
    let whole = old_runs();
    import("../p", &whole.as_bytes()[..200], &[]);
    import("../p.xz", &liblzma::encode_all(whole.as_bytes(), 1).unwrap()[..99], &[]);
    import("../p", b"{}", &[]);
    import("../p", br#"{"r": {"domain": "d", "problem": "p"}}"#, &[]);
    import("../p", whole.replace("p2.pddl", "p1.pddl").as_bytes(), &[]);
    import("../p", whole.as_bytes(), &["--time", "planer_time"]);
    lab.write("../bounds", r#"{"opt/walk/p1.pddl": 1}"#);
    import("../p", whole.as_bytes(), &["--bounds", "../bounds"]);
    assert!(!lab.root.join("catalog/imports/new").exists());
    lab.planalyze(&["import", "../p", "--name", "old"]).exits(2).snapshot();

    let planners =
        "[{ imported = 'old/c' }, { imported = 'old/a', args = [] }, { imported = 'old/b' }]";
    lab.write("experiments/e.toml", format!("planners = {planners}\ntasks = ['wak']\nrepeats = 2"));
    lab.planalyze(&["check"]).exits(1).snapshot();
}

#[test]
fn two_commands_give_the_published_table_of_the_learning_track() {
    let Some(data) = shared("lab-results/ipc2023-learning") else { return };
    let lab = Lab::empty();
    let [runs, bounds] =
        ["properties.xz", "bounds.json"].map(|it| data.join(it).display().to_string());
    lab.planalyze(&["import", &runs, "--name", "ipc", "--bounds", &bounds]).exits(0);
    let published = std::fs::read_to_string(data.join("published.tsv")).unwrap();
    let published = Vec::from_iter(published.lines().map(|it| Vec::from_iter(it.split('\t'))));
    // `text` has a line for each row of a table, which may come in parts.
    let agrees = |text: &str| {
        let (mut head, mut ours) = (Vec::new(), HashMap::new());
        for row in text.lines().map(|line| Vec::from_iter(line.split_whitespace())) {
            match row[..] {
                ["Domain", ..] => head = row,
                [domain, ..] => {
                    let cells = head.iter().zip(&row);
                    ours.extend(cells.map(|(name, cell)| ((domain.to_lowercase(), *name), *cell)))
                }
                [] => {}
            }
        }
        for row in &published[1..] {
            for (planner, theirs) in published[0].iter().zip(row).skip(1) {
                let ours = ours[&(row[0].to_owned(), *planner)];
                // Ours has two decimals, and the slide has one.
                let gap = || ours.parse::<f64>().unwrap() - theirs.parse::<f64>().unwrap();
                assert!(if *theirs == "-" { ours == "–" } else { gap().abs() < 0.0501 }, "{text}");
            }
        }
    };
    let terminal = lab.planalyze(&["report", "ipc"]).exits(0).stdout;
    agrees(terminal.split("Quality by domain").nth(1).unwrap().split("Outcomes").next().unwrap());

    let Some(browser) = Browser::start() else { return };
    let server = Server::preview(&lab);
    browser.open(&format!("http://127.0.0.1:{}/experiments/ipc/index.html", server.port));
    browser.shows(".checks", "Imported and not checked here");
    let rows = "[...document.querySelectorAll('[data-view=overview] table')].at(-1).rows";
    let cells = "row => [...row.cells].map(cell => cell.textContent.trim()).join(' ')";
    agrees(browser.eval(&format!("[...{rows}].map({cells}).join('\\n')")).as_str().unwrap());
    browser.open(&format!(
        "http://127.0.0.1:{}/experiments/ipc/index.html#run=gofai_plan&task=ferry/easy-p01",
        server.port
    ));
    browser.shows("#run-body", "It was imported, and not checked here.");
}

#[test]
fn going_public_shows_no_imported_planner_that_was_dropped() {
    let lab = imported_lab();
    lab.edit("experiments/old.toml", "public", "private");
    let publish = || {
        lab.push();
        let key = lab.planalyze(&["key"]).exits(0).stdout;
        Output::of(lab.command(&["run", "--publish"]).env("PLANALYZE_KEY", key.trim())).exits(0);
        report(&lab, &["old"])["state"].as_str().unwrap()[..12].to_owned()
    };
    let private = publish();
    lab.write("experiments/old.toml", "planners = [{ imported = 'old/a' }]\nshare = 'public'");
    let public = publish();
    lab.planalyze(&["site", "--out", "../site"]).exits(0);
    let has_page = |state| lab.root.join(format!("../site/experiments/old/{state}.html")).exists();
    assert_eq!([private, public].map(has_page), [false, true]);
}

#[test]
fn a_limit_outweighs_a_claim_and_a_missing_cost_is_said() {
    let lab = Lab::empty();
    let runs = [
        ("a d/p1", solved(1)),
        ("b d/p1", json!({ "coverage": 1, "cost": "n/a" })),
        ("c d/p1", json!({ "coverage": 0, "unsolvable": 1, "out_of_memory": true })),
        ("d d/p1", json!({ "coverage": 0, "unsolvable": 1, "error": "timeout" })),
    ];
    lab.write("../p", properties(&runs));
    lab.planalyze(&["import", "../p", "--name", "e"]).exits(0);
    assert_eq!(column(&lab.runs("e"), "/outcome"), ["solved", "solved", "memout", "timeout"]);
    assert!(kinds(&report(&lab, &["e"])).contains(&"costless"));
}
