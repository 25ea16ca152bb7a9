//! One Fast Downward experiment in Downward Lab and here, and each tool's report on both.

use serde_json::Value;

use crate::imported::report;
use crate::real_planners::lab_with;
use crate::stand_in::has;
use crate::support::{DOMAIN, Output, command, problem, project, shared};

const CONFIGS: [&str; 3] = ["lmcut", "lama-first", "lama"];

/// Of Lab's attributes, those that tell of its own set-up, or of the limits that it passes on.
/// On a busy machine, we give no wall time.
const SET_UP: &str = "repo local_revision global_revision build_options driver_options \
                      component_options node planner_wall_clock_time limit_search_time limit_search_memory";
/// Those that both have, with values of their own.
const NAMES: &str = "id algorithm run_dir experiment_name error";

/// Fetches both into one folder, and prints how many tasks each row of a table has a value for.
const MERGE: &str = r#"
from downward.reports.absolute import AbsoluteReport
from lab.experiment import Fetcher
for source in ["lab-eval", "our-eval"]:
    Fetcher()(source, "both-eval", merge=True)
report = AbsoluteReport(attributes=["coverage", "cost", "total_time", "memory", "error"])
report("both-eval", "report.html")
print(len(report.problem_runs), {len(runs) for runs in report.problem_runs.values()})
"#;

/// With 11 and 11.0 alike.
fn is_same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(a), Value::Object(all)) => {
            a.len() == all.len() && a.iter().all(|(key, a)| is_same(a, &b[key]))
        }
        _ => a.as_f64().zip(b.as_f64()).map_or(a == b, |(a, b)| (a - b).abs() < 1e-9),
    }
}

#[test]
fn both_tools_give_the_same_attributes_and_merge_each_others_results() {
    let Some(pddl) = shared("pddl").filter(|_| has(&["python3", "-c", "import downward"])) else {
        return;
    };
    let Some(lab) = lab_with(&["fast-downward"]) else { return };
    let python = |args: &[&str]| {
        Output::of(command("python3").current_dir(lab.temp.path()).args(args)).exits(0).stdout
    };
    let entry: toml::Table =
        lab.read("catalog/planners/fast-downward/planner.toml").parse().unwrap();
    let version = entry["version"]["26.6"]["build_args"]["VERSION"].as_str().unwrap();
    let package = format!("up-fast-downward=={version}");
    python(&["-m", "pip", "install", "--quiet", "--no-deps", "--target", "build", &package]);
    for file in ["domain.pddl", "prob01.pddl"] {
        let content = std::fs::read(pddl.join("classical/gripper").join(file)).unwrap();
        lab.write(&format!("../benchmarks/gripper/{file}"), content);
    }
    lab.write("../benchmarks/walk/domain.pddl", DOMAIN);
    lab.write("../benchmarks/walk/p3.pddl", problem(3));
    lab.write(
        "../benchmarks/walk/torn.pddl",
        problem(3).replace("(at p3)", "(and (at p2) (at p3))"),
    );

    let script = project().join("tests/it/downward_lab.py");
    let [build, benchmarks] =
        ["build/up_fast_downward/downward", "benchmarks"].map(|it| lab.temp.path().join(it));
    let paths = [&script, &build, &benchmarks].map(|path| path.to_str().unwrap());
    python(&[&paths[..], &["gripper:prob01.pddl", "walk"]].concat());

    lab.planalyze(&["import", "../benchmarks"]).exits(0);
    let own = CONFIGS.map(|config| format!("'fast-downward:{config}'")).join(", ");
    let rest = "tasks = ['gripper:prob01.pddl', 'walk']\nlimits = { time = 60, memory = '2GiB' }";
    lab.write("experiments/ours.toml", format!("planners = [{own}]\n{rest}"));
    assert!(!lab.run(&[]).stderr.contains("matched in no"));
    lab.write(
        "../our-eval/properties",
        lab.planalyze(&["report", "ours", "--format", "lab"]).stdout,
    );

    let [ours, theirs] = ["our", "lab"].map(|it| {
        serde_json::from_str::<Value>(&lab.read(&format!("../{it}-eval/properties"))).unwrap()
    });
    let (mut equal, mut faults) = (0, Vec::new());
    for run in theirs.as_object().unwrap().values() {
        let id = format!("fast-downward:{}/{}/{}", run["algorithm"], run["domain"], run["problem"]);
        let own = &ours[id.replace('"', "")];
        for (name, value) in run.as_object().unwrap() {
            let is_in = |names: &str| names.split(' ').any(|it| it == name);
            let is_empty = ["[]", "{}"].contains(&&*value.to_string());
            let varies = is_in(NAMES)
                || (name.contains("time") || name.contains("memory")) && !name.ends_with("limit");
            let is_same = is_same(value, &own[name]);
            equal += usize::from(is_same && !varies);
            if !(is_same || is_empty || is_in(SET_UP) || varies && !own[name].is_null()) {
                faults.push(format!("{id} {name}: {value} in Lab, {} here", own[name]));
            }
        }
    }
    assert!(faults.is_empty() && equal > 300, "{equal} are equal; {faults:#?}");
    assert!(python(&["-c", MERGE]).ends_with("3 {6}\n"));

    lab.planalyze(&["import", "../lab-eval", "--name", "lab"]).exits(0);
    let imported = CONFIGS.map(|config| format!("{{ imported = 'lab/{config}' }}")).join(", ");
    lab.write("experiments/both.toml", format!("planners = [{own}, {imported}]\n{rest}"));
    let both = report(&lab, &["both"]);
    for (own, imported) in (0..3).map(|at| (&both["planners"][at], &both["planners"][at + 3])) {
        for figure in ["coverage", "quality", "outcomes"] {
            assert_eq!(own[figure], imported[figure], "{own} {imported}");
        }
    }
    let metrics = both["metrics"].as_array().unwrap();
    for name in ["cost", "expansions", "translator_facts"] {
        let metric = metrics.iter().find(|metric| metric["name"] == name).unwrap();
        assert_eq!((&metric["tasks"], &metric["values"][0]), (&2.into(), &metric["values"][3]));
    }
}
