//! Results that are not public: on the results branch, and in what a job prints.

use std::path::Path;
use std::process::Stdio;

use crate::support::{Lab, Output, column, command, git, planalyze, problem, wait_until};

pub const EXPERIMENT: &str = "experiments/secret.toml";
/// In the planner's log, its plan and a metric. The lab's own files hold only their halves.
pub const MARKERS: [&str; 3] = ["LOGMARKER", "PLANMARKER", "8675309"];
const PUBLISH: [&str; 3] = ["run", "--publish", "--allow-host"];

pub fn new_key() -> String {
    Output::of(planalyze().arg("key")).exits(0).stdout.trim().to_owned()
}

pub fn with_key(lab: &Lab, key: &str, args: &[&str]) -> Output {
    Output::of(lab.command(args).env("PLANALYZE_KEY", key))
}

/// A lab with the private experiment `secret`.
pub fn lab() -> Lab {
    let lab = Lab::with_tasks(2);
    // A lone sealed run is not pushed before this has passed.
    lab.edit("planalyze.toml", "time = \"10s\"", "time = \"4s\"\nwall_time = \"5s\"");
    let mark = "a=LOG b=PLAN; echo ${a}MARKER; echo Score: $((8675300 + 9)); trap 'echo \"; ${b}MARKER\" >> sas_plan' EXIT";
    lab.walker("walker", mark, "[metrics]\nscore = 'Score: (\\d+)'");
    lab.write(EXPERIMENT, "planners = [\"walker\"]\ntasks = [\"walk\"]\nshare = \"private\"\n");
    lab
}

/// The markers in `bytes`, as they are or in any zstd, gzip or base64 stream within.
pub fn markers_in(bytes: &[u8]) -> Vec<&'static str> {
    use std::io::Read;

    use base64::Engine;
    let has = |part: &[u8]| memchr::memmem::find(bytes, part).is_some();
    let mut found: Vec<_> = MARKERS.into_iter().filter(|marker| has(marker.as_bytes())).collect();
    for at in memchr::memmem::find_iter(bytes, b"\x28\xb5\x2f\xfd") {
        found.extend(markers_in(&zstd::decode_all(&bytes[at..]).unwrap_or_default()));
    }
    for at in memchr::memmem::find_iter(bytes, b"\x1f\x8b\x08") {
        let mut inner = Vec::new();
        let _ = flate2::read::GzDecoder::new(&bytes[at..]).read_to_end(&mut inner);
        found.extend(markers_in(&inner));
    }
    for word in bytes.split(|byte| *byte == b'"').filter(|word| word.len() > 40) {
        found.extend(
            base64::prelude::BASE64_STANDARD
                .decode(word)
                .iter()
                .flat_map(|inner| markers_in(inner)),
        );
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// The markers in any object of a repository, reachable or not.
pub fn markers_in_history(repository: &Path) -> usize {
    let objects =
        git(repository, &["cat-file", "--batch-all-objects", "--batch-check=%(objectname)"]);
    let read = |object| {
        command("git")
            .current_dir(repository)
            .args(["cat-file", "-p", object])
            .output()
            .unwrap()
            .stdout
    };
    objects
        .lines()
        .flat_map(|object| markers_in(&read(object)))
        .collect::<std::collections::HashSet<_>>()
        .len()
}

#[test]
fn private_to_internal_to_public_executes_each_run_once() {
    let (lab, key) = (lab(), new_key());
    let remote = lab.push();
    lab.planalyze(&PUBLISH).exits(2).snapshot();
    assert_eq!(lab.executions().len(), 0);

    for share in ["private", "internal"] {
        lab.edit(EXPERIMENT, "private", share);
        lab.push();
        let output = with_key(&lab, &key, &[&PUBLISH[..], &["secret"]].concat()).exits(0);
        assert!(output.stdout.is_empty() && !output.stderr.contains("solved"), "{output:?}");
        assert_eq!(
            (markers_in_history(&remote), markers_in(output.stderr.as_bytes()).len()),
            (0, 0)
        );

        let clone = Lab::clone_of(&remote);
        clone.planalyze(&["status"]).exits(0).says("done");
        clone.planalyze(&["report", "secret"]).exits(2).snapshot();
        let runs = with_key(&clone, &key, &["runs", "secret", "--format", "json"]).exits(0).json();
        assert_eq!(runs[1]["metrics"]["score"], 8675309);
        with_key(&clone, &key, &["log", runs[1]["id"].as_str().unwrap()])
            .says(MARKERS[0])
            .says(MARKERS[1]);
        clone.planalyze(&["report", "secret"]).exits(2);
    }

    lab.edit(EXPERIMENT, "internal", "public");
    lab.push();
    let job = Lab::clone_of(&remote);
    job.planalyze(&PUBLISH).exits(2).snapshot();
    with_key(&job, &key, &PUBLISH).exits(0);
    assert_eq!(markers_in_history(&remote), MARKERS.len());
    let runs = Lab::clone_of(&remote).runs("secret");
    assert_eq!(column(&runs, "/metrics/score"), [8675309, 8675309]);
    assert_eq!(column(&runs, "/attempts"), [1, 1]);
    assert_eq!(lab.executions(), ["1", "2"]);
}

#[test]
fn a_wrong_key_reruns_and_overwrites_nothing() {
    let (lab, key, other) = (lab(), new_key(), new_key());
    let remote = lab.push();
    with_key(&lab, &key, &PUBLISH).exits(0);
    lab.executions();
    lab.write("catalog/domains/walk/p3.pddl", problem(3));
    lab.push();
    let before = git(&remote, &["for-each-ref"]);
    with_key(&lab, &other, &PUBLISH).exits(2).snapshot();
    with_key(&lab, &key[..key.len() - 2], &PUBLISH).exits(2).snapshot();
    with_key(&lab, &other, &["runs", "secret"]).exits(2).snapshot();
    assert_eq!((git(&remote, &["for-each-ref"]), lab.executions().len()), (before, 0));

    // The way on after a lost key.
    with_key(&lab, &other, &["key", "--adopt"]).exits(0);
    lab.edit(EXPERIMENT, "share", "epoch = 2\nshare");
    lab.push();
    with_key(&lab, &other, &PUBLISH).exits(0);
    with_key(&lab, &other, &["runs", "secret"]).exits(0).says("walk/p3");
}

/// The lab, its key and its remote.
fn published_beside_a_public_experiment() -> (Lab, String, std::path::PathBuf) {
    let (lab, key) = (lab(), new_key());
    lab.write(
        "experiments/shown.toml",
        "planners = ['walker']\ntasks = ['walk/p1']\nshare = 'public'",
    );
    let remote = lab.push();
    with_key(&lab, &key, &PUBLISH).exits(0);
    (lab, key, remote)
}

#[test]
fn only_the_runs_that_a_public_experiment_asks_for_are_in_the_clear() {
    let (lab, _, remote) = published_beside_a_public_experiment();
    assert_eq!(lab.executions(), ["1", "2"]);
    let clone = Lab::clone_of(&remote);
    assert_eq!(column(&clone.runs("shown"), "/outcome"), ["solved"]);
    clone.planalyze(&["runs", "secret"]).exits(2);
}

#[test]
fn a_failing_planners_log_stays_out_of_the_jobs_output() {
    let lab = Lab::with_tasks(4);
    lab.script_planner("walker", "a=LOG; echo ${a}MARKER; exit 3", "");
    lab.write(EXPERIMENT, "planners = [\"walker\"]\ntasks = [\"walk\"]");
    lab.push();
    let output = with_key(&lab, &new_key(), &PUBLISH).exits(0);
    assert!(
        !format!("{output:?}").contains("MARKER") && !output.stderr.contains("fail"),
        "{output:?}"
    );
}

#[test]
fn a_checkout_from_when_it_was_public_opens_nothing() {
    let (lab, key) = (lab(), new_key());
    lab.edit(EXPERIMENT, "private", "public");
    let remote = lab.push();
    let stale = Lab::clone_of(&remote);
    lab.edit(EXPERIMENT, "public", "private");
    lab.push();
    with_key(&lab, &key, &PUBLISH).exits(0);
    let output =
        with_key(&stale, &key, &[&PUBLISH[..], &["secret"]].concat()).exits(0).snapshot_stderr();
    assert_eq!((markers_in_history(&remote), output.stdout.as_str()), (0, ""));
    with_key(&stale, &key, &["site", "--out", "../site"]).exits(0);
    assert!(!stale.read("../site/experiments/secret/index.html").contains("solves"));
}

#[test]
fn going_public_does_not_open_what_was_dropped() {
    for (planner, more) in [("absent", ""), ("other", "frozen = true")] {
        let (lab, key) = (lab(), new_key());
        lab.write(
            "catalog/planners/absent/planner.toml",
            "host = true\ncommand = [\"no-such-planner\"]",
        );
        lab.script_planner("other", "", "");
        let remote = lab.push();
        with_key(&lab, &key, &PUBLISH).exits(0);
        lab.write(
            EXPERIMENT,
            format!("planners = [{planner:?}]\ntasks = [\"walk\"]\nshare = \"public\"\n{more}"),
        );
        lab.push();
        with_key(&lab, &key, &PUBLISH).exits(2);
        assert_eq!(markers_in_history(&remote), 0, "{planner}");
    }
}

#[test]
fn what_a_kill_left_waits_for_the_right_key() {
    let (lab, key) = (lab(), new_key());
    let gate = lab.temp.path().join("gate");
    lab.walker("walker", &format!("[ -s $TALLY ] && [ ! -e {gate:?} ] && sleep 600"), "");
    lab.push();
    let mut run = lab
        .command(&PUBLISH)
        .args(["-j", "1"])
        .env("PLANALYZE_KEY", &key)
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let is_stored = || !lab.git(&["for-each-ref", "refs/planalyze"]).is_empty();
    let journal = lab.root.join(".git/planalyze/sealed.journal");
    wait_until("a run is kept", || {
        is_stored()
            && (journal.metadata().unwrap().len() > 0
                || lab.planalyze(&["status"]).stdout.contains("1/2"))
    });
    let _ = (run.kill(), run.wait());
    std::fs::write(gate, "").unwrap();
    with_key(&lab, &new_key(), &PUBLISH).exits(2).snapshot();
    with_key(&lab, &key, &PUBLISH).exits(0);
    assert_eq!(lab.executions(), ["1", "2"]);
    with_key(&lab, &key, &["report", "secret"]).exits(0).says("solves 2 of 2");
}

#[test]
fn a_public_experiment_stays_whole_through_a_failed_retraction_and_a_private_retry() {
    let (lab, key, remote) = published_beside_a_public_experiment();
    lab.planalyze(&["retract", "--machine", "default", "--reason", "x", "--publish"]).exits(2);
    with_key(&lab, &key, &[&PUBLISH[..], &["secret", "--retry", "solved"]].concat()).exits(0);
    assert_eq!(column(&Lab::clone_of(&remote).runs("shown"), "/attempts"), [2]);
}

#[test]
fn other_authors_cannot_take_over_a_name() {
    let (lab, key) = (lab(), new_key());
    lab.edit(EXPERIMENT, "share", "authors = [\"first-login\"]\nshare");
    lab.push();
    with_key(&lab, &key, &PUBLISH).exits(0);
    lab.edit(EXPERIMENT, "first-login", "second-login");
    lab.push();
    with_key(&lab, &key, &PUBLISH).exits(2).snapshot();
    with_key(&lab, &key, &["site", "--out", "../site"]).exits(0);
    assert!(!lab.root.join("../site/experiments/secret").exists());
}
