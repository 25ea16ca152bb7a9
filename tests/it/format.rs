//! Results in each format. The fixtures never change: every later release must open them
//! whole, and must give their runs the same names.

use planalyze::store::{Batch, Record, paths};
use serde_json::Value;

use crate::sealed::with_key;
use crate::support::{Lab, git, project};

const KEY: &str = "planalyze-key-AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA";

/// A clone of the lab `name`, and what was reported of it.
fn fixture(name: &str) -> (Lab, Value) {
    let (path, lab) = (project().join("tests/fixtures").join(name), Lab::empty());
    let bundle = path.with_extension("bundle");
    git(lab.temp.path(), &["clone", "--quiet", "--mirror", bundle.to_str().unwrap(), "remote.git"]);
    std::fs::remove_dir_all(&lab.root).unwrap();
    git(lab.temp.path(), &["clone", "--quiet", "--no-local", "remote.git", "lab"]);
    (lab, serde_json::from_slice(&std::fs::read(path.with_extension("json")).unwrap()).unwrap())
}

#[test]
fn stored_runs_of_every_format_stand_for_other_time_limits() {
    for (name, folder, experiment) in
        [("format-1", ".", "open"), ("format-1-labs", "a", "main"), ("format-2", "a", "main")]
    {
        let (lab, _) = fixture(name);
        let runs = || {
            lab.planalyze(&["-C", folder, "runs", experiment, "--format", "json"]).exits(0).json()
        };
        let (before, settings) = (runs(), format!("{folder}/planalyze.toml"));
        lab.edit(&settings, "10s", "7m");
        let (before, after) = (before.as_array().unwrap(), runs());
        assert!(!before.is_empty());
        assert_eq!(
            crate::support::column(after.as_array().unwrap(), "/taken_from"),
            crate::support::column(before, "/id"),
            "{name}"
        );
    }
}

/// Each has a public lab and a sealed one with a retry, and both call their experiment `main`.
#[test]
fn labs_in_folders_keep_their_runs_states_and_links() {
    for name in ["format-1-labs", "format-2"] {
        let (lab, stored) = fixture(name);
        // The second time round, each lab has written to the results branch.
        for folder in ["a", "b", "a", "b"] {
            let ask =
                |args: &[&str]| with_key(&lab, KEY, &[&["-C", folder], args].concat()).exits(0);
            let (stored, runs) =
                (&stored[folder], ask(&["runs", "main", "--format", "json"]).json());
            assert!(keeps(&runs, &stored["runs"]), "{name}: {runs:#}");
            assert_eq!(
                ask(&["report", "main", "--format", "json"]).json()["state"],
                stored["state"]
            );
            assert_eq!(ask(&["link", "main"]).stdout.trim(), stored["link"]);
            ask(&["log", runs[0]["id"].as_str().unwrap()]).says("Seed: ");
            ask(&["run", "--publish"]).says("Nothing to run");
            ask(&["key", "--adopt"]);
        }
        let at = ["-C", "a", "report", "main", "--at", stored["b"]["state"].as_str().unwrap()];
        with_key(&lab, KEY, &at).exits(2).snapshot();
    }
}

#[test]
fn format_1_opens_whole() {
    let (lab, stored) = fixture("format-1");
    with_key(&lab, KEY, &["run", "--publish"]).exits(0).says("Nothing to run");
    for name in ["open", "closed"] {
        lab.planalyze(&["status", name]).exits(0).says("done");
        let runs = with_key(&lab, KEY, &["runs", name, "--format", "json"]).exits(0).json();
        let (runs, expected) = (runs.as_array().unwrap(), stored[name].as_array().unwrap());
        assert_eq!(runs.len(), expected.len());
        for (run, expected) in runs.iter().zip(expected) {
            // Later releases may add fields, and reword reasons.
            for (field, value) in
                expected.as_object().unwrap().iter().filter(|(field, _)| *field != "reason")
            {
                assert_eq!(run[field], *value, "{field} of {run}");
            }
            with_key(&lab, KEY, &["log", run["id"].as_str().unwrap()])
                .exits(0)
                .says("Seed: ")
                .says("(shift d1 d2 middle)");
        }
    }

    // That release kept how it judged public states, and nothing of sealed ones.
    for (name, is_unknown) in [("open", false), ("closed", true)] {
        let report = with_key(&lab, KEY, &["report", name, "--format", "json"]).exits(0).json();
        let kinds = crate::support::column(report["checks"].as_array().unwrap(), "/kind");
        assert!(report["state"].is_string() && !kinds.contains(&"rejudged".into()), "{report}");
        assert_eq!(kinds.contains(&"judgements-unknown".into()), is_unknown, "{report}");
    }

    // Each manifest opens with no help from the lab's files.
    std::fs::remove_dir_all(lab.root.join("catalog")).unwrap();
    std::fs::remove_dir_all(lab.root.join(".git/planalyze/cache")).unwrap();
    let manifests = lab.git(&["ls-tree", "-r", "--name-only", "origin/results:manifests"]);
    assert_eq!(manifests.lines().count(), 3);
    for (name, file) in manifests.lines().filter_map(|path| path.split_once('/')) {
        with_key(&lab, KEY, &["report", name, "--at", &file[..12]])
            .exits(0)
            .says("p solves 1 of 2 tasks");
    }
}

/// Whether `value` has all that `stored` has. Later releases may add fields.
fn keeps(value: &Value, stored: &Value) -> bool {
    match stored {
        Value::Object(fields) => fields.iter().all(|(name, field)| keeps(&value[name], field)),
        Value::Array(items) => items.iter().enumerate().all(|(at, item)| keeps(&value[at], item)),
        _ => value == stored,
    }
}

/// The kinds that only Docker, a cluster or the workflow write, and the branch above lacks.
#[test]
fn the_other_records_of_format_1_keep_every_field() {
    let json = include_str!("../fixtures/format-1-records.json");
    let records: Vec<Record> = serde_json::from_str(json).unwrap();
    let read = serde_json::to_value(records).unwrap();
    assert!(keeps(&read, &serde_json::from_str(json).unwrap()), "{read:#}");
}

/// The golden batches have every field of every record.
#[test]
fn records_keep_their_bytes_ids_and_folders() {
    let read = |name| std::fs::read_to_string(project().join("tests/fixtures").join(name)).unwrap();
    let mut names = Vec::new();
    for line in read("golden.jsonl").lines() {
        let batch: Batch = serde_json::from_str(line).unwrap();
        assert_eq!(serde_json::to_string(&batch).unwrap(), line);
        names.push(paths::folder(&batch.records[0], &batch.provenance));
        names.extend(batch.provenance.logs.map(paths::archive));
        for record in &batch.records {
            match record {
                Record::Attempt(attempt) => names.push(format!("attempt {}", attempt.id())),
                Record::Manifest(manifest) => {
                    names.push(format!("state {}", manifest.id()));
                    names.extend(manifest.layout.cells_of(0).map(|it| format!("run {}", it.run)));
                }
                _ => {}
            }
        }
    }
    assert_eq!(names, Vec::from_iter(read("golden-names.txt").lines()));
}

#[test]
fn no_lab_takes_the_results_of_format_1_from_another() {
    let (lab, stored) = fixture("format-1-labs");
    let ask = |folder, args: &[&str]| with_key(&lab, KEY, &[&["-C", folder], args].concat());
    let cited =
        |folder: &str| ["report", "main", "--at", stored[folder]["state"].as_str().unwrap()];
    // Both now have the other's planners, and a new lab has the same names.
    lab.copy(&lab.root.join("a/catalog"), "b/catalog");
    lab.copy(&lab.root.join("b/catalog"), "a/catalog");
    lab.push();
    lab.copy(&lab.root.join("a"), "c");
    lab.push();
    for folder in ["c", "b", "a"] {
        ask(folder, &["key", "--adopt"]).exits(0);
        for (folder, other) in [("a", "b"), ("b", "a")] {
            ask(folder, &cited(folder)).exits(0);
            ask("c", &cited(other)).exits(2).snapshot();
        }
    }
}

#[test]
fn what_format_1_publishes_after_the_upgrade_is_read() {
    let (lab, stored) = fixture("format-1-labs");
    let (remote, all) =
        (lab.temp.path().join("remote.git"), lab.git(&["rev-parse", "origin/results"]));
    git(&remote, &["branch", "-D", "results"]);
    let clone = Lab::clone_of(&remote);
    with_key(&clone, KEY, &["-C", "a", "key", "--adopt"]).exits(0);
    lab.git(&["fetch", "--quiet"]);
    lab.git(&["checkout", "--quiet", "results"]);
    lab.git(&["checkout", &all, "--", "."]);
    lab.commit();
    lab.git(&["push", "--quiet", "origin", "results"]);
    clone.git(&["fetch", "--quiet"]);
    let report = clone.planalyze(&["-C", "a", "report", "main", "--format", "json"]);
    assert_eq!(report.exits(0).json()["state"], stored["a"]["state"]);
}
