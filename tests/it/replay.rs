//! The catalog's and the docs' planner entries, judged on the planners' real output.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{DOMAIN, Lab, problem, project, shared};

/// Makes `entry` a planner whose version `replay` prints and writes what lies in the folder `case`,
/// and then runs the shell line `end`. Returns its run on the task in `case`.
fn replay(entry: &str, case: &Path, end: &str) -> Value {
    let lab = Lab::empty();
    let read = |name| std::fs::read(case.join(name)).unwrap_or_default();
    let mut task = ["domain.pddl", "problem.pddl"].map(read);
    // A broken task is never run, but what the planner says of one still tests its rules.
    if planalyze_pddl::Task::load(&task[0], &task[1]).is_err() {
        task = [DOMAIN.into(), problem(1).into()];
    }
    lab.write("catalog/domains/case/domain.pddl", &task[0]);
    lab.write("catalog/domains/case/problem.pddl", &task[1]);
    let script = format!("cp \"$0\"/* .; cat stdout; cat stderr >&2; {end}");
    let command = ["sh", "-c", &script, case.to_str().unwrap(), "{args}"];
    // Only the rules are under test, so what a config needs in the command is left out.
    let mut entry: toml::Table = entry.parse().unwrap();
    entry.retain(|key, _| !["config", "needs_config", "version", "image"].contains(&key));
    lab.write(
        "catalog/planners/p/planner.toml",
        format!("{entry}\n[version.replay]\nhost = true\ncommand = {command:?}"),
    );
    lab.write(
        "experiments/e.toml",
        "planners = [\"p\"]\ntasks = [\"case\"]\n[limits]\ntime = 1\nwall_time = 60",
    );
    lab.run(&[]);
    lab.runs("e").remove(0)
}

fn replays(planner: &str, search_time: f64) -> Option<()> {
    let entry =
        std::fs::read_to_string(project().join(format!("catalog/planners/{planner}/planner.toml")))
            .unwrap();
    let cases: Vec<_> =
        shared("planner-logs")?.join(planner).read_dir().unwrap().flatten().collect();
    assert!(cases.len() >= 7);
    for case in cases {
        let cmd = std::fs::read_to_string(case.path().join("cmd")).unwrap();
        // With no exit code of its own, it was stopped from outside: here, by our time limit.
        let end = match cmd.rsplit("exit=").next().unwrap().trim().parse::<u8>() {
            Ok(code) => format!("exit {code}"),
            Err(_) => "while :; do :; done".to_owned(),
        };
        let run = replay(&entry, &case.path(), &end);
        let name = case.file_name().into_string().unwrap();
        let outcome = match name.as_str() {
            "solved" | "lama-anytime" => "solved",
            "bad" | "missing" => "error",
            "unsolvable" | "unsolvable_relaxed" => "unsolvable",
            "oom" => "memout",
            other => other,
        };
        assert_eq!(run["outcome"], outcome, "{planner}/{name}: {run}");
        assert_eq!(run["cost"].is_number(), outcome == "solved", "{planner}/{name}: {run}");
        match name.as_str() {
            "solved" => assert_eq!(run["metrics"]["search_time"], search_time, "{planner}"),
            "bad" if planner != "lpg" => {
                assert!(run["reason"].as_str().unwrap().starts_with("it cannot read"), "{run}")
            }
            "lama-anytime" => {
                assert_eq!(run["cost"], 64.0);
                assert_eq!(first_search(&run), json!([94, 95, 0.002491, null]));
            }
            _ => {}
        }
    }
    Some(())
}

#[test]
fn fast_downward() {
    replays("fast-downward", 0.00194);
}

fn first_search(run: &Value) -> Value {
    json!(
        ["expansions", "evaluated", "search_time", "total_expansions"]
            .map(|it| &run["metrics"][it])
    )
}

#[test]
fn an_iterated_search_has_the_same_metrics_whether_it_ends_or_is_stopped() {
    let entry = project().join("catalog/planners/fast-downward/planner.toml");
    let entry = std::fs::read_to_string(entry).unwrap();
    let lines =
        |text: &str| String::from_iter(text.split('|').map(|it| format!("[t=1s, 9 KB] {it}\n")));
    let stopped = lines(
        "Starting search: a|Actual search time: 0.5s|Expanded 7 state(s).|Evaluated 8 state(s).|\
         Starting search: b|Actual search time: 2s|Expanded 30 state(s).|Evaluated 40 state(s).",
    );
    let totals = lines(
        "Actual search time: 2.5s|Cumulative statistics:|Expanded 37 state(s).|\
         Evaluated 48 state(s).|Search time: 2.5s",
    );
    for (log, end, total) in
        [(stopped.clone(), "exit 23", None), (stopped + &totals, "exit 0", Some(37))]
    {
        let (case, task) = (tempfile::tempdir().unwrap(), problem(1));
        for (name, text) in
            [("domain.pddl", DOMAIN), ("problem.pddl", &task), ("stdout", &log), ("stderr", "")]
        {
            std::fs::write(case.path().join(name), text).unwrap();
        }
        assert_eq!(first_search(&replay(&entry, case.path(), end)), json!([7, 8, 0.5, total]));
    }
}

#[test]
fn symk() {
    replays("symk", 0.009726);
}

#[test]
fn enhsp() {
    replays("enhsp", 0.262);
}

#[test]
fn lpg() {
    replays("lpg", 0.02);
}

#[test]
fn pyperplan() {
    replays("pyperplan", 0.0088);
}

#[test]
fn the_documented_fond_entries() {
    let Some(data) = shared("policies") else { return };
    let docs = std::fs::read_to_string(project().join("docs/planners.md")).unwrap();
    let table = std::fs::read_to_string(data.join("runs.tsv")).unwrap();
    for line in table.lines().skip(1) {
        let [domain, problem, planner, _, code, claim, log, policy] =
            line.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{line}")
        };
        let mut entries =
            docs.split("```toml\n").filter_map(|block| Some(block.split_once("```")?.0));
        let entry = entries
            .find(|entry| entry.contains(&format!("policy_format = \"{planner}\"")))
            .unwrap();
        let case = tempfile::tempdir().unwrap();
        for (from, to) in [
            (domain, "domain.pddl"),
            (problem, "problem.pddl"),
            (log, "stdout"),
            (policy, "policy.txt"),
        ] {
            if from != "none" {
                std::fs::copy(data.join(from), case.path().join(to)).unwrap();
            }
        }
        let run = replay(entry, case.path(), &format!("exit {code}"));
        let outcome = match claim {
            "Plan found, but not strong cyclic." | "Result: No policy found due to time-out." => {
                "unsolved"
            }
            _ if policy == "none" => "unsolvable",
            _ => "solved",
        };
        assert_eq!(run["outcome"], outcome, "{log}: {run}");
        if outcome == "solved" {
            assert!(
                run["metrics"]["search_time"].is_number()
                    && run["metrics"]["solution_size"].is_number(),
                "{log}: {run}"
            );
        }
    }
}
