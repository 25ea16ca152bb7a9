//! What `run` executes, and what it leaves alone.

use serde_json::json;

use crate::support::{DOMAIN, Lab, column, problem};

const PLANNER: &str = "catalog/planners/walker/planner.toml";
const EXPERIMENT: &str = "experiments/first.toml";
const NOTHING: [&str; 0] = [];

/// A lab in which `first` has been run.
fn lab() -> Lab {
    let lab = Lab::with_tasks(2);
    lab.walker("walker", "", "[metrics]\nsteps = 'Steps: (\\d+)'\n");
    lab.experiment("first", &["walker"], "");
    lab.run(&[]).says("Executed 2 runs");
    assert_eq!(lab.executions(), ["1", "2"]);
    lab
}

#[test]
fn runs_validates_and_reports() {
    let lab = lab();
    let runs = lab.runs("first");
    assert_eq!(column(&runs, "/outcome"), ["solved", "solved"]);
    assert_eq!(column(&runs, "/cost"), [1.0, 2.0]);
    assert_eq!(column(&runs, "/metrics/solution_size"), [1, 2]);
    assert_eq!(column(&runs, "/metrics/execution_time"), column(&runs, "/wall_time"));
    assert_eq!(runs[0]["metrics"].get("search_time"), None);

    let id = runs[1]["id"].as_str().unwrap();
    lab.planalyze(&["log", &id[..8]])
        .exits(0)
        .says("Steps: 2")
        .says("(step p1 p2)")
        .says("a trial");
    lab.planalyze(&["log", "zz"]).exits(2).snapshot();
    lab.planalyze(&["runs", "first"]).exits(0).says(&id[..12]).says("Trial");
    let csv = lab.planalyze(&["runs", "first", "--format", "csv"]).exits(0).stdout;
    assert!(
        csv.lines().nth(2).unwrap().starts_with(&format!("{id},walker,walk,p2,1,solved,")),
        "{csv}"
    );
    lab.planalyze(&["status"]).exits(0).says("done   2/2   trials");
}

#[test]
fn touches_no_file_index_or_branch() {
    let lab = Lab::with_tasks(1);
    lab.walker("walker", "", "");
    lab.experiment("first", &["walker"], "");
    lab.commit();
    let state = || {
        (
            lab.git(&["branch", "--all", "--verbose"]),
            std::fs::read(lab.root.join(".git/index")).unwrap(),
        )
    };
    let before = state();
    lab.run(&[]);
    assert!(state() == before);
    assert_eq!(lab.git(&["status", "--porcelain", "--ignored"]), "");
    lab.git(&["fsck", "--strict"]);
}

#[test]
fn executes_only_what_is_missing() {
    let lab = lab();
    lab.run(&[]).says("Nothing to run");
    assert_eq!(lab.executions(), NOTHING);

    lab.write("catalog/domains/walk/p3.pddl", problem(3));
    lab.planalyze(&["status"]).says("partial");
    lab.experiment("second", &["walker"], "");
    lab.run(&[]);
    assert_eq!(lab.executions(), ["3"]);
    assert_eq!(lab.runs("second").len(), 3);
}

#[test]
fn a_new_regex_or_rule_judges_again_and_executes_nothing() {
    let lab = lab();
    assert_eq!(column(&lab.runs("first"), "/metrics/steps"), [1, 2]);
    lab.edit(PLANNER, "Steps: ", "twice: ");
    lab.edit(
        EXPERIMENT,
        "share",
        "metrics = { tenth = { pattern = 'Steps: (\\d+)', scale = 0.1 } }\nshare",
    );
    lab.run(&[]).says("Nothing to run");
    assert_eq!(column(&lab.runs("first"), "/metrics/steps"), [2, 4]);
    assert_eq!(column(&lab.runs("first"), "/metrics/tenth"), [0.1, 0.2]);
    assert_eq!(lab.executions(), NOTHING);
}

#[test]
fn each_input_executes_again() {
    let lab = lab();
    for (file, old, new) in [
        (PLANNER, "\"{args}\"", "\"{args}\", \"\""),
        (PLANNER, "host", "plan = \"sas*\"\nhost"),
        (PLANNER, "host", "output = \"*.txt\"\nhost"),
        (PLANNER, "TALLY", "MODE = \"x\", TALLY"),
        ("catalog/planners/walker/run.sh", "i=0", "i=0 # start"),
        ("catalog/domains/walk/domain.pddl", "(:action", "; a step\n(:action"),
        ("planalyze.toml", "256MiB", "255MiB"),
        (EXPERIMENT, "share", "epoch = 2\nshare"),
        ("planalyze.toml", "[limits]", "[machine.other]\n[limits]\nprocesses = 99"),
        (EXPERIMENT, "share", "machine = \"other\"\nshare"),
    ] {
        lab.edit(file, old, new);
        lab.run(&[]);
        assert_eq!(lab.executions(), ["1", "2"], "{new}");
    }
}

#[test]
fn what_is_no_input_executes_nothing() {
    let lab = lab();
    let saved_on_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    lab.write("catalog/domains/walk/domain.pddl", saved_on_windows(DOMAIN));
    lab.write(
        EXPERIMENT,
        saved_on_windows(&format!("description = \"New\"\n{}", lab.read(EXPERIMENT))),
    );
    lab.edit("planalyze.toml", "\"10s\"", "10");
    lab.write(
        PLANNER,
        lab.read(PLANNER) + "[version.default]\n[[outcome]]\nis = \"memout\"\nexit = [3]\n",
    );
    lab.write("catalog/planners/walker/README.md", "Notes");
    lab.write("catalog/domains/walk/p1.pddl~", "(");
    lab.write("catalog/domains/walk/._p1.pddl", "\0");
    std::fs::rename(
        lab.root.join("catalog/domains/walk/p2.pddl"),
        lab.root.join("catalog/domains/walk/très long.PDDL"),
    )
    .unwrap();
    lab.run(&[]).says("Nothing to run");
    assert_eq!(column(&lab.runs("first"), "/problem"), ["p1", "très long"]);
}

#[test]
fn a_planner_sees_clean_files_and_filled_placeholders() {
    let lab = Lab::with_tasks(1);
    lab.write(
        "catalog/domains/walk/p1.pddl",
        format!("\u{feff}{}", problem(1).replace('\n', "\r\n")),
    );
    lab.walker(
        "walker",
        "wc -c problem.pddl",
        "vars = { w = \"0\" }\n[metrics]\nbytes = '(\\d+) problem'",
    );
    let planners = r#"[{ use = "walker", name = "w", sweep = { w = ["1", "2"] }, args = ["{w}", "{seed}", "{time_limit}", "{memory_limit}", "{plan}", "$HOME;"] }]"#;
    lab.write(EXPERIMENT, format!("planners = {planners}\ntasks = [\"walk\"]\nrepeats = 2"));
    lab.run(&[]);
    let expected =
        ["1 1", "1 2", "2 1", "2 2"].map(|point| format!("1 {point} 10 256 sas_plan $HOME;"));
    assert_eq!(lab.executions(), expected);
    let runs = lab.runs("first");
    assert_eq!(column(&runs, "/planner"), ["w w=1", "w w=1", "w w=2", "w w=2"]);
    assert_eq!(column(&runs, "/repeat"), [1, 2, 1, 2]);
    assert_eq!(runs[0]["metrics"]["bytes"], problem(1).len());
}

#[test]
fn a_host_planner_needs_the_flag() {
    let lab = Lab::with_tasks(1);
    lab.walker("walker", "", "");
    lab.experiment("first", &["walker"], "");
    lab.planalyze(&["run"]).exits(2).snapshot();
    assert_eq!(lab.executions(), NOTHING);
}

#[test]
fn start_after_holds_runs_back() {
    let lab = Lab::with_tasks(1);
    lab.walker("walker", "", "");
    lab.experiment("first", &["walker"], "start_after = 2999-01-01T00:00:00Z");
    lab.run(&["first"]).says("scheduled");
    lab.planalyze(&["status"]).says("scheduled");
    assert_eq!(lab.executions(), NOTHING);
    lab.edit(EXPERIMENT, "2999", "1999");
    lab.run(&[]);
    assert_eq!(lab.executions(), ["1"]);
}

#[test]
fn a_frozen_table_outlives_the_labs_files() {
    let lab = lab();
    let before = lab.runs("first");
    lab.edit(EXPERIMENT, "share", "frozen = true\nshare");
    lab.write("catalog/domains/walk/p2.pddl", problem(7));
    lab.edit(PLANNER, "Steps: ", "twice: ");
    std::fs::remove_dir_all(lab.root.join(".git/planalyze/cache")).unwrap();
    lab.run(&[]).says("Nothing to run");
    lab.planalyze(&["status"]).says("done");
    assert_eq!(lab.runs("first"), before);
}

#[test]
fn retry_keeps_the_earlier_attempt_and_the_cited_table() {
    let lab = Lab::with_tasks(2);
    let broken = lab.temp.path().join("broken");
    std::fs::write(&broken, "").unwrap();
    lab.walker("walker", &format!("grep -q walk2 problem.pddl && [ -e {broken:?} ] && exit 3"), "");
    lab.experiment("first", &["walker"], "");
    lab.run(&[]);
    assert_eq!(column(&lab.runs("first"), "/outcome"), ["solved", "error"]);
    let manifests =
        lab.git(&["ls-tree", "--name-only", "refs/planalyze/trials/results:manifests/first"]);
    lab.executions();

    std::fs::remove_file(broken).unwrap();
    lab.run(&["--retry", "error"]);
    assert_eq!(lab.executions(), ["2"]);
    let runs = lab.runs("first");
    assert_eq!((&runs[1]["outcome"], &runs[1]["attempts"]), (&json!("solved"), &json!(2)));
    let cited = lab
        .planalyze(&["runs", "first", "--at", &manifests[..12], "--format", "json"])
        .exits(0)
        .json();
    assert_eq!((&cited[1]["outcome"], &cited[1]["attempts"]), (&json!("error"), &json!(1)));
}

#[test]
fn retracted_runs_are_pending_again() {
    let lab = lab();
    let run = lab.runs("first")[1]["id"].as_str().unwrap().to_owned();
    lab.planalyze(&["retract", "--reason", "noise"]).exits(2);
    lab.planalyze(&["retract", "--hostname", "elsewhere", "--reason", "noise"]).exits(0).snapshot();
    lab.planalyze(&["retract", "--machine", "default", "--reason", "noise", "--dry-run"])
        .snapshot();
    lab.planalyze(&["retract", &run, "--reason", "noise"]).exits(0).snapshot();
    assert_eq!(lab.runs("first").len(), 1);
    lab.run(&[]);
    assert_eq!(lab.executions(), ["2"]);
    assert_eq!(column(&lab.runs("first"), "/attempts"), [1, 2]);
}

#[test]
fn a_planner_that_always_fails_is_reported_with_its_log() {
    let lab = Lab::with_tasks(4);
    lab.script_planner("broken", "printf '::error::no licence\\033[2J\\n' >&2; exit 9", "");
    lab.experiment("first", &["broken"], "");
    let output = lab.run(&["-j", "1"]).snapshot_stderr();
    assert!(!output.stderr.contains('\x1b') && !output.stdout.contains('\x1b'));
}

#[test]
fn file_tasks_are_judged_by_their_answer() {
    let lab = Lab::empty();
    lab.write(
        "catalog/domains/walk/domain.toml",
        "format = \"files\"\n[expected]\na = \"yes\"\nb = \"no\"\nd = \"Yes\"",
    );
    for (file, answer) in [
        ("a.txt", "yes"),
        ("b.txt", "yes "),
        ("c.txt", "no"),
        ("d/inner/part", "yes"),
        ("README.md", ""),
    ] {
        lab.write(&format!("catalog/domains/walk/{file}"), answer);
    }
    let script = "printf 'Answer: '; find \"$1\" -type f -exec cat {} +";
    lab.script_planner(
        "cat",
        script,
        "[config.c]\nargs = [\"{problem}\"]\n[metrics]\nanswer = 'Answer: (\\w+)'",
    );
    lab.experiment("first", &["cat:c"], "");
    lab.run(&[]);
    let runs = lab.runs("first");
    assert_eq!(column(&runs, "/outcome"), ["solved", "invalid", "unverified", "solved"]);
    assert_eq!(column(&runs, "/metrics/answer"), ["yes", "yes", "no", "yes"]);
}

#[test]
fn try_shows_what_each_pattern_matched_and_stores_nothing() {
    let lab = Lab::with_tasks(3);
    lab.walker(
        "walker",
        "",
        "[metrics]\nsteps = 'Steps: (\\d+)'\nwrong = 'steps=(\\d+)'\nword = '(Steps)'",
    );
    lab.planalyze(&["try", "walker"]).exits(2).snapshot();
    lab.planalyze(&["try", "wakler", "--allow-host"]).exits(2).snapshot();
    lab.planalyze(&["try", "walker", "--allow-host"]).exits(0).says("walk/p1").says("solved");
    let output =
        lab.planalyze(&["try", "walker", "walk/p3", "--allow-host"]).exits(0).says("(step p2 p3)");
    output.says("Steps: (\\d+)  3").says("steps=(\\d+)   no match").says("no number in Steps");
    assert_eq!(lab.git(&["for-each-ref"]), "");
}

#[test]
fn a_frozen_table_is_the_last_complete_one_and_ignores_retries() {
    let lab = lab();
    for (old, new) in
        [("[\"walk\"]", "[\"walk/p1\"]"), ("[\"walk/p1\"]", "[\"walk\"]\nfrozen = true")]
    {
        lab.edit(EXPERIMENT, old, new);
        lab.run(&[]);
    }
    let before = lab.runs("first");
    lab.experiment("second", &["walker"], "");
    lab.run(&["--retry", "solved"]);
    assert_eq!((lab.executions().len(), lab.runs("first")), (2, before.clone()));
    lab.edit(PLANNER, "TALLY", "MODE = \"x\", TALLY");
    assert_eq!(lab.runs("first"), before);
}

#[test]
fn a_script_named_inside_a_shell_line_is_an_input() {
    let lab = lab();
    lab.edit(PLANNER, "\"{dir}/run.sh\"", "\"-c\", \"sh {dir}/run.sh 2>&1\"");
    lab.run(&[]);
    lab.edit("catalog/planners/walker/run.sh", "i=0", "i=1");
    lab.run(&[]);
    assert_eq!(column(&lab.runs("first"), "/outcome"), ["unsolved", "invalid"]);
}

#[test]
fn a_host_planner_gets_no_file_that_the_caller_left_open() {
    let lab = Lab::with_tasks(1);
    lab.walker("walker", "[ -e /proc/$$/fd/7 ] && exit 9", "");
    let mut shell = crate::support::command("sh");
    let script = "exec \"$0\" try walker --allow-host 7<planalyze.toml";
    shell.current_dir(&lab.root).args(["-c", script, env!("CARGO_BIN_EXE_planalyze")]);
    crate::support::Output::of(&mut shell).exits(0).says("solved");
}

#[test]
fn verbose_also_tells_the_calls_of_git_and_each_run() {
    let said = |more: &[&str]| {
        let lab = Lab::with_tasks(1);
        lab.walker("walker", "", "");
        lab.experiment("first", &["walker"], "");
        lab.push();
        let said = lab.run(&[&["--publish"], more].concat()).stderr;
        ["git push ", "walker on walk/p1: "].map(|step| said.contains(step))
    };
    assert_eq!(said(&[]), [false; 2]);
    assert_eq!(said(&["--verbose"]), [true; 2]);
}
