//! Which of a run's plans count: on stdout, several in a file, ignored, or accepted by leniency.

use serde_json::{Value, json};

use crate::support::{Lab, column, project};

const ON_STDOUT: &str = "plan = '/dev/stdout'";
/// Shell functions. Of the plans for `walk/p2`, `long` has three steps, and `short` has two.
const PRINT: &str = r#"
long() { printf '; Plan found\n0: (step p0 p0)\n1: (step p0 p1)\n2: (step p1 p2)\n'; }
short() { printf '; Plan found\n0: (step p0 p1)\n1: (step p1 p2)\n'; }
work() { i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done; }
spin() { while :; do :; done; }
"#;

/// Runs each script as a planner with the `keys`, on a task that has a short and a long plan.
fn runs(keys: &str, time: &str, scripts: &[&str]) -> (Lab, Vec<Value>) {
    let lab = Lab::with_tasks(2);
    std::fs::remove_file(lab.root.join("catalog/domains/walk/p1.pddl")).unwrap();
    lab.edit("catalog/domains/walk/p2.pddl", "(at p0)", "(at p0) (next p0 p0)");
    let names = Vec::from_iter((0..scripts.len()).map(|number| format!("s{number}")));
    for (name, script) in names.iter().zip(scripts) {
        lab.script_planner(name, &format!("{PRINT}{script}"), keys);
    }
    let limits = format!("[limits]\ntime = '{time}'\nwall_time = 60");
    lab.experiment("first", &Vec::from_iter(names.iter().map(String::as_str)), &limits);
    lab.run(&[]);
    let runs = lab.runs("first");
    (lab, runs)
}

#[track_caller]
fn assert_verdicts(runs: &[Value], expected: &[(&str, &str)]) {
    assert_eq!(runs.len(), expected.len());
    for (run, (outcome, reason)) in runs.iter().zip(expected) {
        let given = run["reason"].as_str().unwrap_or_default();
        let is_said = given.contains(reason) && given.is_empty() == reason.is_empty();
        assert!(run["outcome"] == *outcome && is_said, "{run}");
    }
}

#[test]
fn each_of_several_plans_has_its_own_time() {
    let printing = runs(ON_STDOUT, "10s", &["echo Parsing; long; work; short; echo Done"]).1;
    let appending = runs("", "10s", &["long >> sas_plan; work; short >> sas_plan"]).1;
    for run in printing.iter().chain(&appending) {
        assert_eq!((&run["outcome"], &run["cost"]), (&json!("solved"), &json!(2.0)), "{run}");
        let [first, all] = ["solved_at", "cpu_time"].map(|key| run[key].as_f64().unwrap());
        assert!(first < all / 2.0, "{run}");
    }
    let late = &runs(ON_STDOUT, "10s", &["echo Parsing; work; short"]).1[0];
    assert!(late["solved_at"].as_f64().unwrap() > late["cpu_time"].as_f64().unwrap() / 2.0);
}

#[test]
fn only_what_was_printed_whole_and_in_time_counts() {
    let (lab, runs) = runs(
        ON_STDOUT,
        "0.3s",
        &[
            "trap 'short; exit' TERM; long; spin",
            "trap 'short; exit' TERM; spin",
            "long; short | head -c 33; spin",
            "trap 'echo Stopped; exit' TERM; short | head -n 2; spin",
            "short | head -n 2; printf 1; spin",
            "short | head -n 2; echo Searching on; spin",
            "short | head -n 2",
            "echo Searching; spin",
            "echo Giving up",
            "short > sas_plan",
            "echo '(step p1 p2)'; spin",
        ],
    );
    let cut = "/dev/stdout is ignored: the run ended in the middle of its plan";
    let expected = [
        ("solved", ""),
        ("timeout", "printed after the limit"),
        ("solved", cut),
        ("timeout", cut),
        ("timeout", cut),
        ("invalid", "the goal does not hold"),
        ("invalid", "the goal does not hold"),
        ("timeout", ""),
        (
            "unsolved",
            "it printed no plan: no line of the output is a step; it ends with `giving up`",
        ),
        ("unsolved", "it printed no plan: the output is empty"),
        ("invalid", "is not applicable"),
    ];
    assert_verdicts(&runs, &expected);
    assert_eq!([&runs[0]["cost"], &runs[2]["cost"]], [3.0; 2]);
    let log = lab.planalyze(&["log", runs[0]["id"].as_str().unwrap()]).exits(0).stdout;
    assert_eq!(log.matches("(step p0 p0)").count(), 1, "{log}");
}

#[test]
fn a_plan_is_not_lost_to_what_comes_after_it() {
    let plan = "(step p0 p0)\\n(step p0 p1)\\n(step p1 p2)\\n";
    let (crash, half) = ("kill -SEGV $$", "improving...\\n(step p0 p1)\\n");
    let then = |more: &str, to: &str, end: &str| format!("printf '{plan}{more}' {to}; {end}");
    let scripts = [
        then(half, "", "spin"),
        then(half, "", crash),
        then("\\n(step p0", "", "spin"),
        then("(expanded 10", "", "spin"),
        then("(step p0", "", crash),
        then("(step p0 p1)", "", crash),
        format!("long; printf '0: (step p0'; {crash}"),
        then("Plan found\\n(step p0 p1)\\n(step p1 p2)\\n", "", "spin"),
        then(half, "", "exit"),
        then("(step p0", "", "exit"),
    ];
    let printed = runs(ON_STDOUT, "0.3s", &scripts.each_ref().map(String::as_str)).1;
    let cut = ("solved", "the run ended in the middle of its plan");
    assert_verdicts(&printed[..7], &[cut; 7]);
    assert_eq!(column(&printed[..8], "/cost"), [3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 3.0, 2.0]);
    let wrong = [("invalid", "the goal does not hold"), ("invalid", "in the middle of the step")];
    assert_verdicts(&printed[8..], &wrong);

    let scripts = [crash, "spin"].map(|end| then("(step p0", "> sas_plan", end));
    let written = runs("", "0.3s", &scripts.each_ref().map(String::as_str)).1;
    assert_verdicts(&written, &[cut; 2]);
    assert_eq!(column(&written, "/cost"), [3.0; 2]);
}

#[test]
fn a_plan_in_the_middle_of_a_long_log_is_found_or_the_run_is_unverified() {
    let chatter = |bytes: u32| format!("yes 'Expanded one more state' | head -c {bytes}; echo");
    let (some, much) = (chatter(1_200_000), chatter(34_000_000));
    let scripts = [format!("long; {some}; short; {some}"), format!("long; {much}; short")];
    let (_, runs) = runs(ON_STDOUT, "10s", &[&scripts[0], &scripts[1]]);
    assert_verdicts(&runs, &[("solved", ""), ("unverified", "its output is too large to keep")]);
    assert_eq!(column(&runs, "/cost"), [json!(2.0), Value::Null]);
}

#[test]
fn a_run_whose_file_is_ignored_says_why() {
    let (_, runs) = runs(
        "",
        "0.3s",
        &[
            "echo no solution > sas_plan",
            "echo '; nothing' > sas_plan",
            "exec > sas_plan; short; spin",
            "short | head -c 20 > sas_plan; exit 3",
            "echo '(step p1 p2)' > sas_plan; sleep 0.5; rm sas_plan",
        ],
    );
    let expected = [
        ("unsolved", "sas_plan is ignored: line 1: `no solution` is neither a step"),
        ("unsolved", "sas_plan is ignored: the plan has no steps"),
        ("timeout", "sas_plan is ignored: it was not finished within the limits"),
        ("error", "exit code 3\nsas_plan is ignored: the run ended in the middle of its plan"),
        ("unsolved", "sas_plan is ignored: it was changed or removed, and step 1"),
    ];
    assert_verdicts(&runs, &expected);
}

/// Runs each script as a planner on one task.
fn runs_on(domain: &str, problem: &str, scripts: &[(&str, &str)]) -> Vec<Value> {
    let lab = Lab::empty();
    lab.write("catalog/domains/walk/domain.pddl", format!("(define (domain d) {domain})"));
    lab.write("catalog/domains/walk/p.pddl", format!("(define (problem p) (:domain d) {problem})"));
    let names = Vec::from_iter((0..scripts.len()).map(|number| format!("s{number}")));
    for (name, (keys, script)) in names.iter().zip(scripts) {
        lab.script_planner(name, &format!("{PRINT}{script}"), keys);
    }
    let limits = "[limits]\ntime = '0.3s'\nwall_time = 60";
    lab.experiment("first", &Vec::from_iter(names.iter().map(String::as_str)), limits);
    lab.run(&[]);
    lab.runs("first")
}

#[test]
fn a_file_that_was_never_filled_does_not_solve_a_task_with_soft_goals() {
    let runs = runs_on(
        "(:requirements :preferences) (:predicates (had)) (:action take :effect (had))",
        "(:init) (:goal (preference it (had))) (:metric minimize (* 7 (is-violated it)))",
        &[
            ("", "false > sas_plan"),
            ("", ": > sas_plan; spin"),
            ("", ": > sas_plan; sleep 0.3; rm sas_plan"),
            (ON_STDOUT, "echo '; Plan found with metric 0'; spin"),
            ("", ": > sas_plan"),
            ("", "false > sas_plan; echo done"),
            ("", "echo '; no plan of cost below 7' > sas_plan"),
            (ON_STDOUT, "echo '; Plan found with metric 7'; echo Searching on; spin"),
            (ON_STDOUT, "echo '; Plan found with metric 7'"),
            ("", "echo '; cost = 0 (unit cost)' > sas_plan; spin"),
            ("", "printf '; Time 0.1\\n; MetricValue 7\\n' > sas_plan"),
        ],
    );
    let why = "it has no steps, and nothing shows";
    let failed = ["error", "timeout", "unsolved", "timeout", "unsolved", "unsolved", "unsolved"];
    assert_verdicts(&runs[..7], &failed.map(|outcome| (outcome, why)));
    assert_verdicts(&runs[7..], &[("solved", ""); 4]);
    assert_eq!(column(&runs[7..], "/cost"), [7.0; 4]);
}

#[test]
fn soft_goals_take_a_cost_that_fits_or_a_whole_line() {
    let runs = runs_on(
        "(:requirements :preferences) (:predicates (had)) (:action take :effect (had)) (:action wait)",
        "(:init) (:goal (preference it (had))) (:metric minimize (* 7 (is-violated it)))",
        &[
            ("", "echo '; no plan found with cost 7' > sas_plan"),
            ("", "echo '; cost = -1' > sas_plan"),
            ("", "printf '; NrActions 1\\n; MetricValue 7\\n' > sas_plan"),
            (ON_STDOUT, "echo '; Plan found with metric 0'; echo Done"),
            ("", "echo '; cost = 1 (general cost)' > sas_plan; kill -SEGV $$"),
            ("", "echo '; cost = 1 (general cost)' > sas_plan; exit 1"),
            ("", "printf '(take)' > sas_plan; kill -SEGV $$"),
            (ON_STDOUT, "printf '(take)'; kill -SEGV $$"),
            (ON_STDOUT, "printf '(wait)\\n(ta'; kill -SEGV $$"),
            ("", "printf '(take)' > sas_plan"),
            ("", "printf '(take)' > sas_plan; spin"),
            (ON_STDOUT, "printf '(take)\\n(wait)'; spin"),
        ],
    );
    let (blank, cut) = ("it has no steps, and nothing shows", "in the middle of its plan");
    assert_verdicts(&runs[..4], &[("unsolved", blank); 4]);
    assert_verdicts(&runs[4..6], &[("error", blank); 2]);
    assert_verdicts(&runs[6..9], &[("error", cut); 3]);
    assert_verdicts(&runs[9..], &[("solved", ""), ("solved", ""), ("solved", cut)]);
    assert_eq!(column(&runs[9..], "/cost"), [0.0; 3]);
}

#[test]
fn a_blank_file_solves_only_a_task_whose_whole_goal_holds_at_the_start() {
    let outcomes = |goal: &str| {
        let domain = "(:predicates (here) (had)) (:action take :effect (had))";
        let scripts = [("", ": > sas_plan"), ("", "false > sas_plan")];
        column(&runs_on(domain, &format!("(:init (here)) (:goal {goal})"), &scripts), "/outcome")
    };
    assert_eq!(outcomes("(here)"), ["solved", "error"]);
    assert_eq!(outcomes("(and)"), ["unsolved", "error"]);
    assert_eq!(outcomes("(and (here) (preference it (had)))"), ["unsolved", "error"]);
}

#[test]
fn a_temporal_plan_is_excused_only_if_the_planner_may_not_have_finished_it() {
    let good = "echo '0: (make) [2]' > sas_plan.1; sleep 0.1";
    let bad = "printf '0: (make) [2]\\n1: (make) [2]\\n'";
    let wrapped = format!(
        "echo '; Plan found with metric 2'; echo '0: (make) [2]'; echo '; Plan found with metric 1'
         sh -c \"{bad}; kill -SEGV \\$\\$\"; echo Done"
    );
    let runs = runs_on(
        "(:requirements :durative-actions) (:predicates (free) (made))
         (:durative-action make :parameters () :duration (= ?duration 2) :condition (at start (free))
           :effect (and (at start (not (free))) (at end (free)) (at end (made))))",
        "(:init (free)) (:goal (made))",
        &[
            ("", &format!("{good}; {bad} > sas_plan.2; spin")),
            ("", &format!("{good}; exec > sas_plan.2; {bad}; kill -SEGV $$")),
            (ON_STDOUT, &wrapped),
        ],
    );
    let cut = ("solved", "is ignored: the run ended in the middle of its plan");
    assert_verdicts(&runs, &[("invalid", "sas_plan.2: "), cut, cut]);
}

fn checks(lab: &Lab, experiment: &str) -> Vec<Value> {
    let report = lab.planalyze(&["report", experiment, "--format", "json"]).exits(0).json();
    report["checks"].as_array().unwrap().clone()
}

#[test]
fn leniency_is_disclosed_and_an_experiment_can_refuse_it() {
    let lab = Lab::empty();
    lab.write(
        "catalog/domains/walk/domain.pddl",
        "(define (domain jug) (:requirements :numeric-fluents) (:functions (water))
           (:action pour :effect (increase (water) 0.5)))",
    );
    for (name, init) in [("exact", "(= (water) 0)"), ("near", "(= (water) 1e-7)"), ("unset", "")] {
        let text =
            format!("(define (problem p) (:domain jug) (:init {init}) (:goal (= (water) 0.5)))");
        lab.write(&format!("catalog/domains/walk/{name}.pddl"), text);
    }
    lab.script_planner("pourer", "echo '(pour)' > sas_plan", "");
    lab.experiment("usual", &["pourer"], "");
    lab.experiment("strict", &["pourer"], "validation = { exact = true }");
    lab.push();
    lab.run(&["--publish"]).says("Executed 3 runs");

    let (usual, strict) = (lab.runs("usual"), lab.runs("strict"));
    assert_eq!(column(&usual, "/id"), column(&strict, "/id"));
    assert_eq!(column(&usual, "/outcome"), ["solved"; 3]);
    let rests_on = [json!([]), json!(["numeric-tolerance"]), json!(["unset-fluent"])];
    assert_eq!(column(&usual, "/rests_on"), rests_on);
    assert_eq!(column(&strict, "/outcome"), ["solved", "invalid", "invalid"]);
    assert_eq!(column(&checks(&lab, "strict"), "/kind"), ["invalid", "validation"]);
    let [check] = &checks(&lab, "usual")[..] else { panic!() };
    assert_eq!(column(check["cases"].as_array().unwrap(), "/task"), ["walk/near", "walk/unset"]);

    let note = "2 solved runs by pourer accepted only within a numeric tolerance or by starting \
                an unset fluent at 0.";
    assert_eq!(check["message"], note);
    let markdown = lab.planalyze(&["report", "usual", "--format", "markdown"]).exits(0).stdout;
    assert_eq!(markdown.matches(note).count(), 1, "{markdown}");
    lab.planalyze(&["report", "usual", "--format", "latex"]).says("within a numeric tolerance");
    lab.planalyze(&["report", "strict", "--against", "usual"])
        .says("Plans are checked in the exact reading, against the usual way.");
    lab.planalyze(&["site", "--out", "../site"]).exits(0);
    assert_eq!(lab.read("../site/experiments/usual/index.html").matches(note).count(), 1);
}

#[test]
fn the_makespan_is_the_cost_and_a_tolerance_can_be_set() {
    let lab = Lab::empty();
    for file in ["domain.pddl", "p01.pddl"] {
        let text = std::fs::read(project().join("catalog/domains/bakery").join(file)).unwrap();
        lab.write(&format!("catalog/domains/walk/{file}"), text);
    }
    for (name, start) in [("close", 2.0002), ("apart", 2.01), ("idle", 9.0)] {
        let plan = format!("0: (knead baker1 loaf1) [2]\n{start}: (bake-slowly loaf1 oven1) [12]");
        lab.script_planner(
            name,
            &format!("echo '{plan}' > sas_plan"),
            "config.default.optimal = true",
        );
    }
    let planners = ["close", "apart", "idle"];
    lab.experiment("usual", &planners, "");
    lab.experiment("contest", &planners, "validation = { temporal_tolerance = 0.01 }");
    lab.run(&[]).says("Executed 3 runs");
    assert_eq!(column(&lab.runs("usual"), "/cost"), [14.0002, 14.01, 21.0]);
    // A wider gap between steps does not refute a claim to be optimal.
    let [beaten] = &checks(&lab, "usual")[..] else { panic!() };
    assert_eq!(column(beaten["cases"].as_array().unwrap(), "/planner"), ["idle"]);
    // Nor does it make a plan the worse one.
    let report = lab.planalyze(&["report", "usual", "--format", "json"]).exits(0).json();
    let pairs = report["pairs"].as_array().unwrap();
    assert_eq!(column(pairs, "/b"), ["apart", "idle", "idle"]);
    assert_eq!(column(pairs, "/better_plans"), [0, 1, 1]);
    assert_eq!(column(&lab.runs("contest"), "/outcome"), ["invalid", "solved", "solved"]);
    lab.planalyze(&["report", "contest"])
        .says("Plans are checked with a temporal tolerance of 0.01.");

    lab.edit("experiments/contest.toml", "0.01", "-1");
    lab.planalyze(&["check"]).exits(1).snapshot();
}
