//! Ways in which a figure or an outcome could come out wrong without anyone noticing.

use serde_json::{Value, json};

use crate::report::write_experiment;
use crate::support::{DOMAIN, Lab, Output, column, command, problem};

fn report(lab: &Lab, args: &[&str]) -> Value {
    lab.planalyze(&[&["report", "--format", "json"], args].concat()).exits(0).json()
}

#[test]
fn answers_are_compared_exactly() {
    // What is printed, what is expected, and the outcome as text and as a number.
    let cases = [
        ("1000000000.000000", "1000000000", ["solved"; 2]),
        ("1E3", "1000", ["solved"; 2]),
        ("0011", "11", ["invalid", "solved"]),
        ("2e999", "1e999", ["invalid", "unsolved"]),
        ("9007199254740993", "9007199254740992", ["invalid"; 2]),
        ("-007", "-7", ["invalid", "solved"]),
        ("0.12345678901234567890", "0.12345678901234567890", ["solved"; 2]),
        ("0.30000000000000001", "0.3", ["invalid"; 2]),
    ];
    let (lab, mut keys) = (Lab::empty(), "format = 'files'\n[expected]\n".to_owned());
    for (name, (given, expected, _)) in cases.iter().enumerate() {
        lab.write(&format!("catalog/domains/walk/{name}.txt"), given);
        keys += &format!("{name} = '{expected}'\n");
    }
    lab.write("catalog/domains/walk/domain.toml", keys);
    lab.script_planner("cat", "cat problem.txt", "[metrics]\nanswer = '(.+)'");
    lab.experiment("first", &["cat"], "");
    lab.run(&[]);
    assert_eq!(column(&lab.runs("first"), "/outcome"), cases.map(|case| case.2[0]));
    lab.edit(
        "catalog/planners/cat/planner.toml",
        "'(.+)'",
        "{ pattern = '(.+)', type = 'number' }",
    );
    assert_eq!(column(&lab.runs("first"), "/outcome"), cases.map(|case| case.2[1]));
    lab.edit("catalog/planners/cat/planner.toml", "type", "pick = 'sum', type");
    assert_eq!(lab.runs("first")[4]["outcome"], "unverified");
}

#[test]
fn an_empty_plan_file_hides_no_crash_and_a_missing_one_is_named() {
    let lab = Lab::empty();
    lab.write("catalog/domains/walk/domain.toml", "format = 'files'");
    lab.write("catalog/domains/walk/a.txt", "a");
    lab.script_planner("crash", ": > sas_plan; exit 3", "");
    lab.experiment("first", &["crash"], "");
    lab.run(&[]);
    assert_eq!(lab.runs("first")[0]["outcome"], "error");

    let lab = Lab::with_tasks(1);
    lab.script_planner("elsewhere", "echo '(step p0 p1)' > solution", "");
    lab.planalyze(&["try", "elsewhere", "--allow-host"])
        .says("unsolved: it ended well, but wrote no file");
}

#[test]
fn a_number_keeps_its_exponent_and_a_pattern_that_never_matches_is_pointed_out() {
    let lab = Lab::with_tasks(1);
    let metrics = r"[metrics]
        search_time = 'Time: ([\d.]+)'
        big = 'Big: ([\d.]+)'
        hash = { pattern = 'Hash: (\d+)', type = 'text' }
        nodes = 'Nodes: (\d+)'";
    let prints = "echo 'Time: 9.1e-05 Big: 1.5E7s Hash: 12e-34ab";
    lab.walker("walker", &format!("{prints}'"), metrics);
    lab.walker("other", &format!("{prints} Nodes: 1'"), metrics);
    lab.experiment("first", &["walker", "other"], "");
    let run = lab.run(&[]).snapshot_stderr();
    assert_eq!(run.stderr.matches("matched in no").count(), 1);
    let read = &lab.runs("first")[0]["metrics"];
    let read = ["search_time", "big", "hash"].map(|name| read[name].clone());
    assert_eq!(read, [json!(9.1e-5), json!(15_000_000), json!("12")]);
}

#[test]
fn a_planner_with_no_config_named_has_its_default_one() {
    let lab = Lab::with_tasks(1);
    lab.walker("walker", "", "[config.other]\nargs = ['-b']\n[config.default]\nargs = ['-a']");
    lab.experiment("first", &["walker"], "");
    lab.run(&[]);
    lab.planalyze(&["try", "walker", "--allow-host"]).exits(0);
    assert_eq!(lab.executions(), ["1 -a", "1 -a"]);
}

#[test]
fn comparisons_count_only_real_tests_and_say_what_differs() {
    let lab = Lab::with_tasks(6);
    lab.walker("walker", "[ $1 = none ] && exit", "");
    let planners = [("all", "all"), ("none", "none")];
    write_experiment(&lab, "first", &planners, "tasks = ['walk']");
    write_experiment(&lab, "other", &planners, "tasks = ['walk/p1']\n[limits]\nwall_time = '9s'");
    lab.run(&[]);
    for baseline in ["none", "first/none"] {
        lab.planalyze(&["report", "first", "--against", baseline]).says("(p = 0.031)");
    }
    lab.planalyze(&["report", "first", "--against", "other"]).says("wall time limit differs");
    assert!(report(&lab, &["first"])["state"].is_string());
    assert_eq!(report(&lab, &["first", "--planner", "all"])["state"], json!(null));

    lab.planalyze(&["report", "first", "--against", "nome"]).exits(2).snapshot();

    let label = |args: &[&str], label| {
        lab.planalyze(&[&["report", "first", "--format", "latex"], args].concat()).says(label);
    };
    label(&[], "{tab:first:summary}");
    label(&["--planner", "all"], "{tab:first-all:summary}");
    label(&["--against", "none"], "{tab:first-all-against-first-none:");

    // A copy of a task is no further evidence.
    lab.write("catalog/domains/walk/copy.pddl", problem(2));
    label(&[], "Some tasks are copies");
    let finding = report(&lab, &["first"])["finding"].to_string();
    assert!(finding.contains(
        "7 more than none (p = 0.031). In distinct tasks that only one solves, it is 6 : 0."
    ));
    lab.planalyze(&["report", "first", "--against", "none"]).says("6 shared tasks (p = 0.031)");
}

#[test]
fn a_planner_has_one_colour_in_every_experiment() {
    let lab = Lab::with_tasks(1);
    lab.walker("walker", "", "");
    let [a, b, c] = ["a", "b", "c"].map(|name| (name, name));
    write_experiment(&lab, "first", &[a, b], "tasks = ['walk']");
    write_experiment(&lab, "second", &[c, b], "tasks = ['walk']");
    lab.run(&[]);
    lab.planalyze(&["site", "--preview", "--out", "site"]).exits(0);
    let page = lab.read("site/experiments/second/index.html");
    assert!(page.contains(r#"planner p1">b<"#) && page.contains(r#"planner p2">c<"#));
    assert!(!page.contains("planner p0"));
    lab.planalyze(&["report", "second", "--format", "pgfplots"]).says("addplot[planner2, solid");

    // The view of changes is a part that the page loads.
    write_experiment(&lab, "third", &[c], "tasks = ['walk']\nepoch = 2");
    lab.run(&[]);
    lab.planalyze(&["site", "--preview", "--out", "site"]).exits(0);
    let unpack = "for part in site/experiments/third/data/*; do cut -d'\"' -f4 $part | base64 -d | gunzip; done";
    let parts = Output::of(command("sh").current_dir(&lab.root).args(["-c", unpack])).exits(0);
    assert!(!parts.says("Gained").stdout.contains("planner p0"));
}

#[test]
fn an_import_changes_no_task_and_lists_what_it_leaves() {
    let lab = Lab::with_tasks(1);
    let before = lab.planalyze(&["list", "tasks"]).stdout;
    lab.write("../more/walk/domain.pddl", DOMAIN);
    lab.write("../more/walk/p1-domain.pddl", format!("; Another.\n{DOMAIN}"));
    lab.write("../more/walk/p1-hard.pddl", problem(5));
    lab.write("../more/walk/q2.pddl", problem(2));
    lab.write("../more/walk/pfile3", problem(3));
    lab.write("../more/blk/blk.pddl", DOMAIN);
    lab.write("../more/blk/problems/blk.pddl", problem(4));
    lab.planalyze(&["import", "../more"]).snapshot();
    let old = |list: &str| {
        let line = list.lines().find(|line| line.starts_with("walk/p1 ")).expect(list);
        line.split_whitespace().last().unwrap().to_owned()
    };
    assert_eq!(old(&lab.planalyze(&["list", "tasks"]).stdout), old(&before));
}
