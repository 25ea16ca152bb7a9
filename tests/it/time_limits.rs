//! One run stands for several time limits.

use serde_json::{Value, json};

use crate::private_slurm::{Slurm, has_slurm};
use crate::sealed::{new_key, with_key};
use crate::stand_in::StandIn;
use crate::support::{Lab, Output, column, git};

/// It solves p1 at once. On p2 it has a plan at once and goes on, on p3 it never has one, and on p4
/// it crashes after 0.5 s of CPU time.
const PLANNER: &str = r#"steps=$(sed -n 's/.*problem walk\([0-9]*\).*/\1/p' problem.pddl)
echo $steps >> "$TALLY"
until_tick() {
  while read -r _ _ _ _ _ _ _ _ _ _ _ _ _ user system _ < /proc/$$/stat; [ $((user + system)) -lt $1 ]; do :; done
}
a=LOG; echo "Steps: $steps ${a}MARKER"
case $steps in
  1) echo '(step p0 p1)' > sas_plan ;;
  2) printf '(step p0 p1)\n(step p1 p2)\n' > sas_plan; until_tick 9999 ;;
  3) until_tick 9999 ;;
  4) until_tick 50; exit 3 ;;
esac"#;

fn lab(tasks: usize) -> Lab {
    let lab = Lab::with_tasks(tasks);
    let tally = lab.temp.path().join("tally");
    // With a rule for it, a crash is a result on a busy computer too.
    let rules = "[metrics]\nsteps = 'Steps: (\\d+)'\n[[outcome]]\nis = 'error'\nexit = [3]";
    let keys = format!("env = {{ TALLY = {tally:?} }}\n{rules}");
    lab.script_planner("mine", PLANNER, &keys);
    lab
}

fn limit(lab: &Lab, name: &str, time: &str) {
    lab.experiment(name, &["mine"], &format!("limits = {{ time = '{time}' }}"));
}

fn figures(runs: &[Value]) -> [Vec<Value>; 2] {
    ["/outcome", "/cost"].map(|field| column(runs, field))
}

fn json(lab: &Lab, args: &[&str]) -> Value {
    lab.planalyze(&[args, &["--format", "json"]].concat()).exits(0).json()
}

#[test]
fn doubling_executes_only_what_had_reached_the_limit_and_halving_nothing() {
    let lab = lab(4);
    limit(&lab, "e", "400ms");
    lab.run(&[]);
    assert_eq!(lab.executions(), ["1", "2", "3", "4"]);
    let first = lab.runs("e");

    limit(&lab, "e", "800ms");
    lab.planalyze(&["status", "e"]).exits(0).says("partial");
    lab.run(&[]);
    assert_eq!(lab.executions(), ["2", "3", "4"]);
    let doubled = lab.runs("e");
    assert_eq!(column(&doubled, "/outcome"), ["solved", "solved", "timeout", "error"]);
    assert_eq!(doubled[0]["taken_from"], first[0]["id"]);
    for field in ["cpu_time", "peak_memory", "metrics", "cut"] {
        assert_eq!(doubled[0][field], first[0][field]);
    }

    limit(&lab, "half", "200ms");
    lab.run(&[]).says("Nothing to run.");
    let halved = lab.runs("half");
    assert_eq!(column(&halved, "/outcome"), ["solved", "solved", "timeout", "timeout"]);
    assert_eq!(column(&halved, "/cut"), [false, true, true, true]);
    for cut in &halved[1..] {
        let known = ["cpu_time", "wall_time", "peak_memory"].map(|field| &cut[field]);
        assert_eq!(json!(known), json!([0.2, null, null]));
    }
    assert_eq!(
        column(&halved, "/metrics/steps"),
        [json!(1), json!(null), json!(null), json!(null)]
    );
    assert_eq!(halved[1]["metrics"], json!({ "solution_size": 2 }));
    let id = halved[1]["id"].as_str().unwrap();
    lab.planalyze(&["log", id]).exits(0).says("which had 400ms").says("Steps: 2");
    assert_eq!(lab.executions(), [""; 0]);

    lab.experiment("fresh", &["mine"], "limits = { time = '200ms' }\nepoch = 2");
    lab.run(&[]);
    assert_eq!(figures(&lab.runs("fresh")), figures(&halved));
}

#[test]
fn a_report_shows_an_experiment_as_it_was() {
    let lab = lab(4);
    limit(&lab, "e", "800ms");
    lab.run(&[]);
    let whole = json(&lab, &["report", "e"]);
    let early = json(&lab, &["report", "e", "--time", "200ms"]);
    let checks = early["checks"].as_array().unwrap();
    let checks = Vec::from_iter(checks.iter().filter(|it| it["kind"] != "delayed").cloned());
    assert_eq!(column(&checks, "/kind"), ["earlier", "cut"]);
    assert_eq!(
        column(checks[1]["cases"].as_array().unwrap(), "/task"),
        ["walk/p2", "walk/p3", "walk/p4"]
    );
    assert_eq!(json(&lab, &["report", "e", "--time", "800ms"]), whole);
    assert_eq!(json(&lab, &["report", "e"]), whole);

    let state = whole["state"].as_str().unwrap();
    assert_eq!(json(&lab, &["report", "e", "--at", state, "--time", "200ms"]), early);
    assert_eq!(early["state"], json!(null));
    let runs = json(&lab, &["runs", "e", "--time", "200ms"]);
    assert_eq!(column(runs.as_array().unwrap(), "/id"), column(&lab.runs("e"), "/id"));
    assert_eq!(
        column(runs.as_array().unwrap(), "/outcome"),
        ["solved", "solved", "timeout", "timeout"]
    );
    for export in planalyze::export::ALL {
        lab.planalyze(&["report", "e", "--time", "200ms", "--format", export.name])
            .exits(0)
            .says("cut from longer ones");
    }

    limit(&lab, "half", "400ms");
    lab.planalyze(&["report", "e", "--against", "half", "--time", "200ms"]).exits(0).snapshot();
    lab.planalyze(&["report", "e", "--against", "half", "--time", "500ms"]).exits(2).snapshot();
}

#[test]
fn a_planner_that_is_told_its_limit_is_never_reused() {
    let lab = Lab::with_tasks(1);
    lab.walker(
        "told",
        "",
        "vars = { budget = '${time_limit}' }\n[config.default]\nargs = ['{budget}']",
    );
    lab.experiment("e", &["told"], "");
    lab.run(&[]);
    lab.planalyze(&["report", "e", "--time", "5s"]).exits(2).snapshot();
    lab.experiment("short", &["told"], "limits = { time = '5s' }");
    lab.experiment("long", &["told"], "limits = { time = '20s' }");
    lab.run(&[]);
    assert_eq!(lab.executions(), ["1 $10", "1 $20", "1 $5"]);
}

#[test]
fn one_command_executes_only_the_longest_of_two_limits() {
    let lab = lab(3);
    limit(&lab, "a", "100ms");
    limit(&lab, "b", "200ms");
    lab.run(&[]).says("Executed 3 runs");
    assert_eq!(lab.executions(), ["1", "2", "3"]);
    assert_eq!(column(&lab.runs("a"), "/taken_from"), column(&lab.runs("b"), "/id"));
    assert!(json(&lab, &["report", "a"])["state"].is_string());
}

#[test]
fn the_choice_among_runs_favours_no_lucky_one() {
    let lab = Lab::with_tasks(1);
    lab.walker("mine", "[ -e \"$TALLY.lucky\" ] || exit 1", "");
    let luck = lab.temp.path().join("tally.lucky");
    let retract = |args: &[&str]| lab.planalyze(&[&["retract"], args].concat()).exits(0);
    // Each is hidden while the next is executed, as if they came from several clones.
    for (name, time, is_lucky) in
        [("a", "5s", true), ("b", "10s", false), ("c", "40s", true), ("d", "20s", false)]
    {
        if is_lucky { std::fs::write(&luck, "") } else { std::fs::remove_file(&luck) }.unwrap();
        limit(&lab, name, time);
        lab.run(&[name]);
        retract(&["--machine", "default", "--reason", "x"]);
    }
    retract(&["--machine", "default", "--undo"]);
    for (time, lender) in [("1s", "a"), ("7s", "b"), ("15s", "c"), ("1m", "c")] {
        limit(&lab, "e", time);
        assert_eq!(lab.runs("e")[0]["taken_from"], lab.runs(lender)[0]["id"], "{time}");
    }
}

#[test]
fn a_raised_limit_prefers_a_longer_run_to_its_own_timeout() {
    let lab = lab(3);
    limit(&lab, "e", "100ms");
    lab.run(&[]);
    limit(&lab, "long", "300ms");
    lab.run(&[]);
    limit(&lab, "e", "200ms");
    lab.run(&[]).says("Nothing to run.");
}

#[test]
fn a_cluster_gets_only_what_had_reached_the_limit() {
    if !has_slurm() {
        return;
    }
    let mut lab = StandIn::new();
    let _slurm = Slurm::start(&mut lab, "");
    lab.env.push(("PLANALYZE_KEY", new_key()));
    let run = |share: &str, epoch: u32, wall: &str| {
        let keys = format!("machine = 'cluster'\nepoch = {epoch}\nlimits.wall_time = '{wall}'");
        lab.experiment("e", &["host:plans", "host:sleeps"], &keys);
        lab.edit("experiments/e.toml", "public", share);
        lab.push();
        lab.planalyze(&["run", "--publish", "--allow-host", "--wait"]).exits(0)
    };
    for (share, epoch) in [("public", 1), ("private", 2)] {
        run(share, epoch, "2s").says("Submitted 2 runs");
        run(share, epoch, "3s").says("Submitted 1 run");
        assert!(!run(share, epoch, "1500ms").stderr.contains("Submitted"));
        lab.planalyze(&["status", "e"]).exits(0).says("2/2");
    }
}

#[test]
fn a_sleeping_planner_is_cut_at_the_wall_limit() {
    let lab = Lab::with_tasks(1);
    lab.walker("sleeper", "sleep 3", "");
    lab.experiment("e", &["sleeper"], "");
    lab.run(&[]);
    lab.experiment("tight", &["sleeper"], "limits = { time = '200ms', wall_time = '300ms' }");
    lab.experiment("loose", &["sleeper"], "limits = { time = '200ms', wall_time = '1m' }");
    let tight = &lab.runs("tight")[0];
    let known = ["outcome", "cpu_time", "wall_time"].map(|field| &tight[field]);
    assert_eq!(json!(known), json!(["timeout", null, 0.3]));
    assert_eq!(lab.runs("loose")[0]["outcome"], "solved");
}

#[test]
fn a_borrowed_run_follows_retractions_and_changes_but_no_other_experiments_retry() {
    let lab = Lab::with_tasks(1);
    let mood = "read -r mood < \"$(dirname \"$0\")/mood\"; [ -e \"$TALLY.lucky\" ] || exit 1";
    lab.walker("mine", mood, "");
    lab.write("catalog/planners/mine/mood", "calm\n");
    limit(&lab, "long", "20s");
    lab.run(&[]);
    limit(&lab, "short", "10s");
    lab.run(&[]);
    let (before, report) = (lab.runs("short"), json(&lab, &["report", "short"]));
    let state = report["state"].as_str().unwrap();
    let [own, lender] = ["id", "taken_from"].map(|field| before[0][field].as_str().unwrap());

    lab.planalyze(&["retract", "--reason", "x", own]).exits(2).snapshot();
    lab.planalyze(&["retract", "--reason", "x", lender]).exits(0);
    assert_eq!(lab.runs("short").len(), 0);
    let cited = json(&lab, &["report", "short", "--at", state]);
    assert!(column(cited["checks"].as_array().unwrap(), "/kind").contains(&json!("retracted")));
    lab.planalyze(&["retract", "--undo", lender]).exits(0);

    lab.write("catalog/planners/mine/mood", "wild\n");
    lab.planalyze(&["status", "short", "--trials"]).exits(0).says("has changed");
    assert_eq!(json(&lab, &["runs", "short", "--at", state]), json!(before));
    lab.write("catalog/planners/mine/mood", "calm\n");

    std::fs::write(lab.temp.path().join("tally.lucky"), "").unwrap();
    lab.run(&["long", "--retry", "error"]);
    assert_eq!(lab.runs("long")[0]["outcome"], "solved");
    assert_eq!(lab.runs("short"), before);
    lab.run(&["short", "--retry", "error"]);
    let retried = &lab.runs("short")[0];
    let known = ["outcome", "attempts", "taken_from"].map(|field| &retried[field]);
    assert_eq!(json!(known), json!(["solved", 2, null]));
    assert_eq!(json(&lab, &["runs", "short", "--at", state]), json!(before));
}

#[test]
fn published_runs_are_reused_in_a_new_clone_and_on_the_site() {
    let lab = lab(3);
    limit(&lab, "e", "200ms");
    lab.push();
    lab.run(&["--publish"]);
    limit(&lab, "e", "400ms");
    lab.planalyze(&["check", "--base", "origin/main"])
        .exits(0)
        .says("executes 2 new runs and reuses 1 stored run");
    limit(&lab, "e", "100ms");
    lab.planalyze(&["check", "--base", "origin/main"]).exits(0).says("Merging runs nothing");
    let remote = lab.push();
    lab.run(&["--publish"]).says("Nothing to run.");
    let clone = Lab::clone_of(remote);
    assert_eq!(clone.runs("e"), lab.runs("e"));
    clone.planalyze(&["site", "--out", "../site"]).exits(0);
}

#[test]
fn sealed_runs_are_reused_and_only_the_key_shows_which() {
    let (lab, key) = (lab(3), new_key());
    let secret = |time| {
        limit(&lab, "secret", time);
        lab.edit("experiments/secret.toml", "public", "private");
    };
    let publish = || {
        lab.push();
        with_key(&lab, &key, &["run", "--publish", "--allow-host"]).exits(0)
    };
    let runs = || with_key(&lab, &key, &["runs", "secret", "--format", "json"]).exits(0).json();
    let cost = || lab.planalyze(&["check", "--base", "origin/main"]).exits(0);
    secret("200ms");
    publish();
    assert_eq!(lab.executions(), ["1", "2", "3"]);
    let first = runs()[0]["id"].as_str().unwrap().to_owned();

    secret("400ms");
    cost().says("executes 3 new runs");
    let status = |output: Output| output.exits(0).stdout;
    assert!(status(lab.planalyze(&["status"])).contains("pending"));
    assert_eq!(status(with_key(&lab, &key, &["status"])), status(lab.planalyze(&["status"])));
    publish().says("Took 1 run from other time limits");
    assert_eq!(lab.executions(), ["2", "3"]);
    assert_eq!(column(runs().as_array().unwrap(), "/metrics/steps"), [1, 2, 3]);
    // Each series shows three runs, and the states have no attempt in common.
    let remote = lab.temp.path().join("remote.git");
    let mut ids = std::collections::BTreeSet::new();
    for blob in git(&remote, &["ls-tree", "-r", "--object-only", "results", "runs/"]).lines() {
        let file = git(&remote, &["cat-file", "blob", blob]);
        let envelope: Value = serde_json::from_str(file.lines().next().unwrap()).unwrap();
        let stubs = envelope["attempts"].as_array().unwrap();
        assert_eq!(column(stubs, "/round"), [0; 3]);
        ids.extend(column(stubs, "/id").iter().map(Value::to_string));
    }
    assert_eq!(ids.len(), 6);

    secret("100ms");
    cost().says("Merging runs nothing");
    publish().says("Took 3 runs");
    assert_eq!(column(runs().as_array().unwrap(), "/outcome"), ["solved", "solved", "timeout"]);
    assert_eq!(lab.executions(), [""; 0]);
    assert_eq!(crate::sealed::markers_in_history(&remote), 0);

    // A copy goes with its original, even if that is retracted with no key.
    let retract =
        |more: &[&str]| lab.planalyze(&[&["retract", &first, "--publish"], more].concat());
    retract(&["--reason", "x"]).exits(0);
    assert_eq!(runs().as_array().unwrap().len(), 2);
    retract(&["--undo"]).exits(0);

    // A public experiment takes nothing from sealed runs.
    limit(&lab, "open", "150ms");
    cost().says("`open` may disclose to everyone 3 runs").says("executes 3 new runs");
    publish();
    assert_eq!(lab.executions(), ["1", "2", "3"]);

    // What is opened of a cut run is no more than its start.
    limit(&lab, "secret", "100ms");
    publish();
    let opened = lab.runs("secret");
    assert_eq!(column(&opened, "/cost"), [json!(1.0), json!(2.0), json!(null)]);
    let log = |run: &Value| lab.planalyze(&["log", run["id"].as_str().unwrap()]).exits(0).stdout;
    assert_eq!(
        Vec::from_iter(opened.iter().map(|run| log(run).contains("LOGMARKER"))),
        [true, false, false]
    );
}

/// It never ends on its first go at an even task and its second at an odd one, and else solves at once.
fn erratic() -> Lab {
    let lab = Lab::with_tasks(4);
    let goes = lab.temp.path().join("goes");
    std::fs::create_dir(&goes).unwrap();
    let first = format!(
        "n=$(sed -n 's/.*problem walk\\([0-9]*\\).*/\\1/p' problem.pddl); echo >> {goes:?}/$n\n\
         [ $(((n + $(wc -l < {goes:?}/$n)) % 2)) = 0 ] || while :; do :; done"
    );
    lab.walker("mine", &first, "");
    lab
}

#[test]
fn a_higher_limit_gives_an_erratic_planner_no_second_chance() {
    let lab = erratic();
    limit(&lab, "e", "400ms");
    lab.run(&[]);
    assert_eq!(column(&lab.runs("e"), "/outcome"), ["solved", "timeout", "solved", "timeout"]);
    limit(&lab, "e", "500ms");
    lab.run(&[]).says("mine does not do the same each time");
    let second = ["timeout", "solved", "timeout", "solved"];
    assert_eq!(column(&lab.runs("e"), "/outcome"), second);
    limit(&lab, "e", "450ms");
    lab.run(&[]).says("Nothing to run");
    assert_eq!(column(&lab.runs("e"), "/outcome"), second);
}

#[test]
fn nor_do_sealed_copies() {
    let (lab, key) = (erratic(), new_key());
    for time in ["400ms", "500ms"] {
        limit(&lab, "e", time);
        lab.edit("experiments/e.toml", "public", "private");
        lab.push();
        with_key(&lab, &key, &["run", "--publish", "--allow-host"]).exits(0);
    }
    let runs = with_key(&lab, &key, &["runs", "e", "--format", "json"]).exits(0).json();
    assert_eq!(
        column(runs.as_array().unwrap(), "/outcome"),
        ["timeout", "solved", "timeout", "solved"]
    );
}

#[test]
fn a_frozen_experiment_keeps_its_limit() {
    let lab = lab(1);
    lab.experiment("e", &["mine"], "frozen = true");
    lab.run(&[]);
    let first = json(&lab, &["report", "e"]);
    lab.edit("planalyze.toml", "10s", "60s");
    lab.run(&[]);
    assert_eq!(json(&lab, &["report", "e"]), first);
}
