//! `check` and `list`.

use crate::support::{DOMAIN, Lab, Output, planalyze, problem, project};

const PLANNER: &str = "catalog/planners/base/planner.toml";

fn lab() -> Lab {
    let lab = Lab::with_tasks(2);
    lab.write(
        PLANNER,
        "[version.1]\nbuiltin = \"search\"\n[config.blind]\nargs = [\"--algorithm\", \"bfs\"]\n",
    );
    lab.experiment("first", &["base@1:blind"], "");
    lab
}

/// Asserts that `check` reports a fault at `place` whose text has all of `words`.
#[track_caller]
fn assert_fault(output: &Output, place: &str, words: &[&str]) {
    let fits = |fault: &str| {
        fault.contains(&format!("--> {place}")) && words.iter().all(|word| fault.contains(word))
    };
    assert!(
        output.stderr.split("\n\n").any(fits),
        "no {words:?} at {place} in:\n{}",
        output.stderr
    );
}

#[test]
fn the_projects_own_lab_is_sound() {
    Output::of(planalyze().arg("-C").arg(project()).arg("check"))
        .exits(0)
        .says("0 errors, 0 warnings");
}

#[test]
fn lists_entries() {
    let lab = lab();
    lab.write("catalog/suites/short.toml", "tasks = [\"walk/p1.pddl\"]");
    let listed = lab.planalyze(&["list"]).exits(0).stdout;
    let rows: Vec<Vec<&str>> =
        listed.lines().map(|line| line.split_whitespace().collect()).collect();
    for row in
        [&["first", "1", "2", "public"][..], &["base@1", "blind"], &["walk", "2"], &["@short", "1"]]
    {
        assert!(rows.iter().any(|found| found == row), "{row:?} in\n{listed}");
    }
}

#[test]
fn shows_every_fault_at_once() {
    let lab = lab();
    lab.write(
        "catalog/planners/faulty/planner.toml",
        r#"comand = ["x"]
command = ["plan", "{domian}"]
dockerfile = "../../../../secret"
plan = "../out"
[metrics]
open = 'Expanded (\d+'
bare = 'Expanded \d+'
odd = { pattern = '(\d+)', pick = "lats", beter = "lower" }
[[outcome]]
is = "solved"
exit = [0]
"#,
    );
    std::fs::write(lab.temp.path().join("secret"), "").unwrap();
    lab.write(
        "experiments/second.toml",
        r#"planners = ["bsae", "base@2", "base@1:blnd", { use = "base", vars = { w = "1" } }]
tasks = ["wlak", "walk/q*", "@none"]
repeats = "3"
machine = "defualt"
start_after = 2027-02-01T00:00:00
[limits]
time = "soon"
memory = 4096
"#,
    );
    lab.write("catalog/domains/lonely/p1.pddl", problem(1));
    lab.write("catalog/domains/walk/p3.pddl", problem(3).replace("(at p3)", "(att p3)"));
    std::os::unix::fs::symlink(
        lab.temp.path().join("secret"),
        lab.root.join("catalog/domains/walk/p9.pddl"),
    )
    .unwrap();

    let output = lab.planalyze(&["check"]).exits(1);
    let planner = |place: &str, words: &[&str]| {
        assert_fault(&output, &format!("catalog/planners/faulty/planner.toml:{place}"), words)
    };
    planner("1:1", &["unknown key `comand`", "did you mean `command`?"]);
    planner("2:20", &["{domian}", "did you mean `domain`?"]);
    planner("3:14", &["leaves the lab"]);
    planner("4:8", &["inside the run's folder"]);
    planner("6:8", &["does not compile: unclosed group"]);
    planner("7:8", &["no group"]);
    planner("8:35", &["did you mean `last`?"]);
    planner("8:43", &["did you mean `better`?"]);
    planner("10:6", &["only the validator"]);
    let experiment = |place: &str, words: &[&str]| {
        assert_fault(&output, &format!("experiments/second.toml:{place}"), words)
    };
    experiment("1:13", &["did you mean `base`?"]);
    experiment("1:21", &["no version `2`"]);
    experiment("1:31", &["did you mean `blind`?"]);
    experiment("1:46", &["the command has no `{w}`"]);
    experiment("2:10", &["did you mean `walk`?"]);
    experiment("2:18", &["matches no problem"]);
    experiment("2:29", &["no suite `none`"]);
    experiment("3:11", &["whole number"]);
    experiment("4:11", &["did you mean `default`?"]);
    experiment("5:15", &["with a zone"]);
    experiment("7:8", &["not a time"]);
    experiment("8:10", &["with a unit"]);
    assert_fault(&output, "catalog/domains/lonely/p1.pddl", &["no domain file"]);
    assert_fault(&output, "catalog/domains/walk/p3.pddl:4:", &["att"]);
    assert_fault(&output, "catalog/domains/walk/p9.pddl", &["leaves the lab"]);
    assert!(
        output.stderr.split("\n\n").all(|fault| fault.trim().is_empty() || fault.contains("fix:")),
        "{}",
        output.stderr
    );
}

#[test]
fn a_faulty_experiment_stops_only_commands_that_need_it() {
    let lab = lab();
    lab.write("experiments/second.toml", "planners = [“base”]");
    lab.planalyze(&["status", "first"]).exits(0).says("pending");
    lab.planalyze(&["status"]).exits(2).says("straight quotes");
    lab.planalyze(&["status", "frist"]).exits(2).says("did you mean `first`?");
}

#[test]
fn refuses_what_has_no_end() {
    let lab = lab();
    lab.write("catalog/suites/a.toml", "tasks = [\"@b\"]");
    lab.write("catalog/suites/b.toml", "tasks = [\"@a\"]");
    lab.write("experiments/deep.toml", format!("tasks = {}", "[".repeat(100_000)));
    lab.write("experiments/huge.toml", "#".repeat(5 << 20));
    lab.experiment("many", &["base"], "repeats = 4000000000");
    let output = lab.planalyze(&["check"]).exits(1);
    assert_fault(&output, "catalog/suites/b.toml:1:10", &["includes itself"]);
    assert_fault(&output, "experiments/deep.toml", &["not valid TOML"]);
    assert_fault(&output, "experiments/huge.toml", &["over the limit of 4.0 MiB"]);
    assert_fault(&output, "experiments/many.toml:4:11", &["over 1000000 runs"]);
}

#[test]
fn names_the_tasks_that_a_planner_does_not_support() {
    let lab = lab();
    lab.edit(PLANNER, "[version.1]", "supports = [\"typing\"]\n[version.1]");
    // What counts is what the files use, not what they declare.
    lab.write("catalog/domains/walk/domain.pddl", DOMAIN.replace(":strips", ":adl"));
    lab.planalyze(&["check"]).exits(0).says("0 warnings");
    lab.edit("catalog/domains/walk/p2.pddl", "(:goal (at p2))", "(:goal (not (at p0)))");
    lab.planalyze(&["check"])
        .exits(0)
        .says("does not support negative-preconditions, used by 1 task: walk/p2");
    lab.edit(PLANNER, "typing", ":adl");
    lab.planalyze(&["check"]).exits(0).says("0 warnings");
}

#[test]
fn domain_toml_names_domain_files_where_conventions_fail() {
    let lab = Lab::empty();
    for name in ["near", "far"] {
        lab.write(&format!("catalog/domains/walk/{name}.pddl"), DOMAIN);
        lab.write(&format!("catalog/domains/walk/to-{name}.pddl"), problem(1));
    }
    lab.planalyze(&["check"]).exits(1).says("no domain file");
    lab.write(
        "catalog/domains/walk/domain.toml",
        "[domain_files]\nto-far = \"far.pddl\"\n\"*\" = \"near.pddl\"",
    );
    lab.planalyze(&["list", "tasks"])
        .exits(0)
        .says("walk/to-far   far.pddl")
        .says("walk/to-near  near.pddl");
}
