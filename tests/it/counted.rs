//! Which stored attempts count, and what a cited state says when they are judged anew.

use planalyze::share::LabKey;
use serde_json::{Value, json};

use crate::sealed::{self, markers_in_history, new_key, with_key};
use crate::support::{Lab, column, git};

fn lab() -> Lab {
    let lab = Lab::with_tasks(2);
    lab.walker("walker", "", "");
    lab.experiment("e", &["walker"], "");
    lab
}

#[test]
fn a_retraction_takes_only_the_named_run_and_can_be_undone() {
    let lab = lab();
    lab.run(&[]);
    let before = lab.runs("e");
    let id = before[0]["id"].as_str().unwrap();
    let retract = |args: &[&str]| lab.planalyze(&[&["retract", "--reason", "x"], args].concat());
    retract(&[&id[..1]]).exits(2).says("at least 6 digits");
    retract(&[id, "abcdefgh"]).exits(2).snapshot();
    assert_eq!(lab.runs("e"), before);
    for _ in 0..2 {
        retract(&[&id[..6].to_uppercase()]).exits(0).snapshot();
        assert_eq!(lab.runs("e"), before[1..]);
        lab.planalyze(&["retract", "--undo", "--machine", "default"]).exits(0).snapshot();
        assert_eq!(lab.runs("e"), before);
    }
    retract(&[id]).exits(0);
    lab.run(&[]);
    retract(&[id, "--undo"]).exits(0).snapshot();
    assert_eq!(column(&lab.runs("e"), "/attempts"), [2, 1]);
}

fn demand(lab: &Lab, cpu: &str) {
    lab.write("planalyze.toml", format!("name = 'L'\n[limits]\nmemory = '256MiB'\ntime = '10s'\n[machine.default]\ncpu = {cpu:?}"));
}

#[test]
fn runs_from_another_cpu_model_are_pending_but_stay_in_a_cited_state() {
    let (lab, key) = (lab(), new_key());
    lab.write(
        "experiments/secret.toml",
        "planners = ['walker']\ntasks = ['walk']\nshare = 'private'\nepoch = 2",
    );
    lab.push();
    with_key(&lab, &key, &["run", "--publish", "--allow-host"]).exits(0);
    let runs = lab.runs("e");
    let report = lab.planalyze(&["report", "e", "--format", "json"]).json();
    let done = || {
        let status = |name| lab.planalyze(&["status", name]).exits(0).stdout.contains("done");
        ["e", "secret"].map(status)
    };
    demand(&lab, runs[0]["cpu_model"].as_str().unwrap());
    assert_eq!(done(), [true; 2]);

    demand(&lab, "Another Model 9000");
    assert_eq!(done(), [false; 2]);
    assert!(lab.runs("e").is_empty());
    lab.push();
    lab.planalyze(&["run", "e", "--publish", "--allow-host"]).says("the lab asks for the CPU");
    let cited = ["runs", "e", "--format", "json", "--at", report["state"].as_str().unwrap()];
    assert_eq!(lab.planalyze(&cited).exits(0).json(), json!(runs));
}

/// Copies the one file of judgements in `folder` to another judge's name. `rewrite` is given the old
/// path, its bytes and the new path.
fn let_another_judge(lab: &Lab, folder: &str, rewrite: impl Fn(&str, &[u8], &str) -> Vec<u8>) {
    let remote = lab.temp.path().join("remote.git");
    git(lab.temp.path(), &["clone", "-q", "--branch=results", remote.to_str().unwrap(), "results"]);
    let clone = lab.temp.path().join("results");
    let old = git(&clone, &["ls-files", folder]);
    let (start, rest) = old.rsplit_once('-').unwrap();
    let new = format!("{start}-{}{}", "0".repeat(32), &rest[32..]);
    std::fs::write(
        clone.join(&new),
        rewrite(&old, &std::fs::read(clone.join(&old)).unwrap(), &new),
    )
    .unwrap();
    git(&clone, &["add", "--all"]);
    git(&clone, &["commit", "-qm", "Judge"]);
    git(&clone, &["push", "-q"]);
    lab.git(&["fetch", "-q"]);
}

fn as_invalid(packed: &[u8]) -> Vec<u8> {
    let mut kept: Value = serde_json::from_slice(&zstd::decode_all(packed).unwrap()).unwrap();
    (kept[0]["outcome"], kept[0]["cost"]) = (json!("invalid"), Value::Null);
    zstd::encode_all(kept.to_string().as_bytes(), 0).unwrap()
}

const CHANGE: &str = "outcome was invalid, is solved; cost was absent, is 1";

#[test]
fn a_cited_state_names_the_runs_that_another_judge_saw_differently() {
    let lab = lab();
    lab.push();
    lab.run(&["--publish"]);
    let report = || lab.planalyze(&["report", "e", "--format", "json"]).exits(0).json();
    assert_eq!(report()["checks"], json!([]));
    let_another_judge(&lab, "judged", |_, bytes, _| as_invalid(bytes));
    let (check, state) = (report()["checks"][0].clone(), report()["state"].clone());
    assert_eq!(check["kind"], "rejudged");
    let cases = check["cases"].as_array().unwrap();
    assert_eq!(
        (column(cases, "/task"), column(cases, "/detail")),
        (vec![json!("walk/p1")], vec![json!(CHANGE)])
    );
    for format in ["table", "markdown", "csv", "latex", "pgfplots", "lab"] {
        lab.planalyze(&["report", "e", "--format", format]).says("judges 1 run of this state");
    }
    lab.planalyze(&["runs", "e"]).says(CHANGE);

    let state = &state.as_str().unwrap()[..12];
    lab.experiment("e", &["walker"], "epoch = 2");
    lab.push();
    lab.run(&["--publish"]);
    assert_eq!(report()["checks"], json!([]));
    lab.planalyze(&["report", "e", "--against", &format!("e@{state}")]).says("judges 1 run of e@");
    lab.planalyze(&["site", "--out", "../site"]).exits(0);
    assert!(lab.read(&format!("../site/experiments/e/{state}.html")).contains(CHANGE));
}

#[test]
fn a_sealed_state_does_so_only_for_those_who_may_read_it() {
    let (lab, key) = (sealed::lab(), new_key());
    let remote = lab.push();
    with_key(&lab, &key, &["run", "--publish", "--allow-host"]).exits(0);
    let report = with_key(&lab, &key, &["report", "secret", "--format", "json"]).exits(0).json();
    assert_eq!(report["checks"], json!([]));
    assert_eq!(markers_in_history(&remote), 0);
    let store_key = LabKey::parse(&key).unwrap().store();
    let_another_judge(&lab, "sealed-judged", |old, bytes, new| {
        let padded = store_key.open(old.as_bytes(), bytes).unwrap();
        assert_eq!(padded.len(), 1024 + 2 * 64);
        let (length, rest) = padded.split_first_chunk().unwrap();
        let packed = as_invalid(&rest[..u64::from_le_bytes(*length) as usize]);
        store_key
            .seal(new.as_bytes(), &[&(packed.len() as u64).to_le_bytes()[..], &packed].concat())
    });
    with_key(&lab, &key, &["report", "secret"]).exits(0).says(CHANGE);

    with_key(&lab, &key, &["site", "--out", "../site"]).exits(0);
    assert!(!lab.read("../site/experiments/secret/index.html").contains(CHANGE));
    let link = with_key(&lab, &key, &["link", "secret"]).exits(0).stdout;
    lab.planalyze(&["report", &format!("../site/{}", link.trim())]).exits(0).says(CHANGE);
}

#[test]
fn a_cited_state_says_that_one_of_its_runs_was_retracted_since() {
    let lab = lab();
    lab.push();
    lab.run(&["--publish"]);
    let report = |at: &[&str]| lab.planalyze(&[&["report", "e", "--format", "json"], at].concat());
    let state = report(&[]).json()["state"].clone();
    let id = lab.runs("e")[0]["id"].clone();
    lab.planalyze(&["retract", id.as_str().unwrap(), "--reason", "x", "--publish"]).exits(0);
    let checks = report(&["--at", state.as_str().unwrap()]).exits(0).json()["checks"].clone();
    assert_eq!(column(checks.as_array().unwrap(), "/kind"), ["retracted"]);
    assert_eq!(column(checks[0]["cases"].as_array().unwrap(), "/task"), ["walk/p1"]);
}
