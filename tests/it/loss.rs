//! A remote that loses results or refuses them.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use serde_json::Value;

use crate::checkouts::served;
use crate::publish::{PUBLISH, lab};
use crate::support::{DOMAIN, Lab, column, git, problem, stored_attempts};

fn state(lab: &Lab, experiment: &str) -> String {
    let report = lab.planalyze(&["report", experiment, "--format", "json"]).exits(0).json();
    report["state"].as_str().unwrap().to_owned()
}

fn status(lab: &Lab) -> Vec<Value> {
    let lines = lab.planalyze(&["status", "--published", "--format", "json"]).exits(0).json();
    column(lines.as_array().unwrap(), "/state")
}

/// A lab that has published `first` and then `second`.
fn published_twice() -> (Lab, std::path::PathBuf, String) {
    let lab = lab(1);
    let remote = lab.push();
    lab.planalyze(&PUBLISH).exits(0);
    let earlier = lab.git(&["rev-parse", "origin/results"]);
    lab.experiment("second", &["walker"], "epoch = 2");
    lab.push();
    lab.planalyze(&PUBLISH).exits(0);
    lab.executions();
    (lab, remote, earlier)
}

#[test]
fn a_pull_does_not_make_a_clone_forget_what_the_remote_lost() {
    for how in ["delete", "rewind", "revert"] {
        let (lab, remote, earlier) = published_twice();
        let (cited, bystander) = (state(&lab, "second"), Lab::clone_of(&remote));
        let tree = format!("{earlier}^{{tree}}");
        let reverted = git(&remote, &["commit-tree", "-p", "results", "-m", "Revert", &tree]);
        match how {
            "delete" => git(&remote, &["branch", "-D", "results"]),
            "rewind" => git(&remote, &["branch", "-f", "results", &earlier]),
            _ => git(&remote, &["branch", "-f", "results", &reverted]),
        };
        lab.git(&["branch", "--quiet", "--set-upstream-to=origin/main"]);
        lab.git(&["pull", "--quiet", "--prune", "--ff-only"]);
        lab.git(&["reflog", "expire", "--expire=now", "--all"]);
        lab.git(&["gc", "--quiet", "--prune=now"]);
        lab.planalyze(&PUBLISH).exits(2).snapshot_stderr();
        lab.planalyze(&["report", "second", "--at", &cited]).exits(0).says("has lost results");
        if how == "rewind" {
            // No command had ever looked at this clone's results.
            bystander.git(&["fetch", "--quiet"]);
            bystander.planalyze(&PUBLISH).exits(2).says("has lost results");
        }

        lab.planalyze(&["repair"]).exits(1).snapshot();
        lab.planalyze(&["repair", "--restore"]).exits(0).snapshot();
        lab.planalyze(&PUBLISH).exits(0).says("Nothing to run");
        assert_eq!((state(&Lab::clone_of(&remote), "second"), lab.executions().len()), (cited, 0));
    }
}

#[test]
fn restoring_keeps_what_others_have_published_since_and_brings_back_logs() {
    let (lab, remote, earlier) = published_twice();
    git(&remote, &["branch", "-f", "results", &earlier]);
    for name in git(&remote, &["for-each-ref", "--format=%(refname)", "refs/planalyze"]).lines() {
        git(&remote, &["update-ref", "-d", name]);
    }
    lab.experiment("third", &["walker"], "epoch = 3");
    lab.push();
    Lab::clone_of(&remote).planalyze(&[&PUBLISH[..], &["third"]].concat()).exits(0);
    lab.planalyze(&["repair", "--restore"]).exits(0);
    let clone = Lab::clone_of(&remote);
    assert_eq!(status(&clone), ["done"; 3]);
    clone
        .planalyze(&["log", clone.runs("second")[0]["id"].as_str().unwrap()])
        .exits(0)
        .says("Steps");
}

#[test]
fn a_loss_that_was_meant_can_be_accepted() {
    let (lab, remote, earlier) = published_twice();
    git(&remote, &["branch", "-f", "results", &earlier]);
    lab.planalyze(&["repair", "--forget"]).exits(0);
    assert_eq!(status(&lab), ["done", "pending"]);
    lab.planalyze(&PUBLISH).exits(0).says("Executed 1 run");
}

/// Has `remote` refuse any push with a new object for which the shell's `test` succeeds.
pub fn refuse(remote: &Path, test: &str) {
    let hook = remote.join("hooks/pre-receive");
    let script = format!(
        "#!/bin/sh\nwhile read old new name; do\n\
         for object in $(git rev-list --objects --no-object-names $new --not --all); do\n\
         if {test}; then echo 'GH001: not this file' >&2; exit 1; fi\ndone\ndone\n"
    );
    std::fs::write(&hook, script).unwrap();
    std::fs::set_permissions(&hook, PermissionsExt::from_mode(0o755)).unwrap();
}

/// A lab whose experiment `first` has a task with `comment`, in a submodule and so not on its remote.
fn with_odd_task(comment: &str) -> Option<Lab> {
    let (_tasks, server) =
        served(&[("domain.pddl", DOMAIN), ("odd.pddl", &(problem(5) + comment))])?;
    let lab = lab(1);
    lab.git(&["submodule", "--quiet", "add", &server.url, "catalog/domains/far"]);
    lab.edit("experiments/first.toml", "[\"walk\"]", "['walk', 'far']");
    Some(lab)
}

#[test]
fn a_task_larger_than_the_host_takes_is_published_and_cited() {
    let Some(lab) = with_odd_task(&"; padding\n".repeat(250_000)) else { return };
    let remote = lab.push();
    refuse(&remote, "[ $(git cat-file -s $object) -gt 1000000 ]");
    lab.planalyze(&PUBLISH).exits(0);
    let (clone, cited) = (Lab::clone_of(&remote), state(&lab, "first"));
    // With no judgements on record, the plans are checked against the stored task.
    clone.git(&["checkout", "--quiet", "results"]);
    clone.git(&["rm", "--quiet", "-r", "judged"]);
    clone.commit();
    clone.git(&["update-ref", "refs/remotes/origin/results", "results"]);
    clone.git(&["checkout", "--quiet", "main"]);
    clone.planalyze(&["report", "first", "--at", &cited]).exits(0).says("solves 2 of 2");
}

#[test]
fn a_refused_file_holds_back_only_what_rests_on_it() {
    let Some(lab) = with_odd_task("; password\n") else { return };
    let small = |epoch| {
        let keys = "planners = ['walker']\ntasks = ['walk/p1']\nshare = 'public'";
        lab.write("experiments/small.toml", format!("{keys}\nepoch = {epoch}"));
        lab.push()
    };
    let remote = small(2);
    refuse(&remote, "git cat-file -p $object | grep -q '^; password'");
    lab.planalyze(&PUBLISH).exits(2).says("GH001: not this file");
    assert_eq!(status(&lab), ["waiting", "done"]);
    assert_eq!(git(&remote, &["ls-tree", "--name-only", "results:completions"]), "small");

    small(3);
    lab.planalyze(&[&PUBLISH[..], &["small"]].concat()).exits(0).says("still wait here");
    lab.planalyze(&PUBLISH).exits(2).says("has not taken all of first");
    assert_eq!(stored_attempts(&remote, "results").len(), 4);

    // A server may also hang up on a push.
    refuse(&remote, "git cat-file -p $object | grep -q '^; password' && kill -9 $PPID");
    small(4);
    lab.planalyze(&[&PUBLISH[..], &["small"]].concat()).exits(0).says("still wait here");

    refuse(&remote, "false");
    lab.planalyze(&PUBLISH).exits(0).says("Nothing to run");
    assert_eq!(status(&lab), ["done", "done"]);
}

#[test]
fn a_refused_batch_keeps_its_manifest_back_and_can_be_given_up() {
    let lab = lab(1);
    let remote = lab.push();
    // Its command makes this planner's batch the largest file.
    let noise = String::from_iter(
        (0..300u32).map(|n| planalyze::base::id::Id::of(&n.to_le_bytes()).to_string()),
    );
    lab.walker("wordy", "", "");
    lab.edit("catalog/planners/wordy/planner.toml", "{args}", &noise);
    lab.experiment("wordy", &["wordy"], "");
    lab.push();
    refuse(&remote, "[ $name = refs/heads/results ] && [ $(git cat-file -s $object) -gt 4000 ]");
    lab.planalyze(&PUBLISH).exits(2).says("GH001");
    lab.planalyze(&[&PUBLISH[..], &["first"]].concat()).exits(0);
    lab.planalyze(&["status", "wordy"]).says("1 run not pushed");
    assert_eq!(status(&Lab::clone_of(&remote)), ["done", "pending"]);
    lab.planalyze(&["repair", "--discard"]).exits(0);
    assert_eq!(status(&lab), ["done", "pending"]);
}

#[test]
fn a_large_file_that_format_1_left_waiting_is_split() {
    let lab = lab(1);
    let remote = lab.push();
    std::fs::write(lab.temp.path().join("task"), "; padding\n".repeat(250_000)).unwrap();
    let writer = "0123456789abcdef0123456789abcdef";
    let blob = lab.git(&["hash-object", "-w", "../task"]);
    lab.git(&["update-index", "--add", "--cacheinfo", &format!("100644,{blob},task")]);
    let commit = lab.git(&["commit-tree", "-m", "Keep the tasks", &lab.git(&["write-tree"])]);
    lab.git(&["reset", "--quiet"]);
    lab.git(&["update-ref", &format!("refs/planalyze/outbox/logs/{writer}"), &commit]);
    refuse(&remote, "[ $(git cat-file -s $object) -gt 1000000 ]");
    lab.planalyze(&PUBLISH).exits(0);
    let parts = git(&remote, &["ls-tree", &format!("refs/planalyze/logs/{writer}:task")]);
    assert_eq!(
        (parts.lines().count(), &*lab.git(&["for-each-ref", "refs/planalyze/outbox"])),
        (3, "")
    );
}

#[test]
fn a_copy_with_no_logs_is_not_whole_until_the_advice_is_followed() {
    let lab = lab(1);
    let remote = lab.push();
    lab.planalyze(&PUBLISH).exits(0);
    git(lab.temp.path(), &["clone", "--quiet", "--bare", "--no-local", "remote.git", "copy.git"]);
    let clone = Lab::clone_of(lab.temp.path().join("copy.git"));
    let (all, both) = ("refs/planalyze/logs/*", "refs/planalyze/logs/*:refs/planalyze/logs/*");
    clone.planalyze(&["repair"]).exits(1).snapshot();
    clone.git(&["fetch", "--quiet", remote.to_str().unwrap(), both]);
    clone.git(&["push", "--quiet", "origin", all]);
    clone.planalyze(&["repair"]).exits(0).snapshot();
}
