//! Working trees that are not just the commit's files: hidden edits, sparse checkouts, submodules,
//! LFS and several labs.

use std::os::unix::fs::symlink;

use crate::hub::{Hub, PLANNER};
use crate::publish::{PUBLISH, Server, lab};
use crate::sealed::{self, EXPERIMENT, markers_in_history, new_key, with_key};
use crate::stand_in::has;
use crate::support::{DOMAIN, Lab, Output, column, git, problem, stored_attempts};

#[test]
fn a_hidden_edit_publishes_nothing_in_the_clear() {
    let ways: [&[&str]; 3] = [
        &["update-index", "--skip-worktree", EXPERIMENT],
        &["update-index", "--assume-unchanged", EXPERIMENT],
        &["config", "filter.mask.clean", "sed s/public/private/"],
    ];
    for hide in ways {
        let (lab, key) = (sealed::lab(), new_key());
        let remote = lab.push();
        lab.write(".git/info/attributes", "*.toml filter=mask");
        lab.git(hide);
        lab.edit(EXPERIMENT, "private", "public");
        lab.git(&["add", "--update"]);
        assert_eq!(lab.git(&["status", "--porcelain"]), "");
        lab.planalyze(&PUBLISH).exits(2).snapshot_stderr();
        with_key(&lab, &key, &PUBLISH).exits(0).snapshot_stderr();
        assert_eq!(markers_in_history(&remote), 0);
        assert_eq!(lab.root.join(".git/planalyze/copies").read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_filter_does_not_get_a_task_approved() {
    let lab = lab(1);
    lab.push();
    lab.write("../p1.pddl", problem(1));
    lab.write(".git/info/attributes", "p1.pddl filter=mask");
    lab.git(&["config", "filter.mask.clean", "cat >/dev/null; cat ../p1.pddl"]);
    lab.write("catalog/domains/walk/p1.pddl", problem(3));
    lab.git(&["add", "--update"]);
    lab.planalyze(&PUBLISH).exits(0);
    assert_eq!(lab.executions(), ["1"]);
}

#[test]
fn a_link_into_an_ignored_folder_is_not_approved() {
    for (link, target) in
        [(EXPERIMENT, "../local/secret.toml"), ("catalog/domains/walk", "../../local/walk")]
    {
        let lab = sealed::lab();
        lab.edit(EXPERIMENT, "private", "public");
        lab.write(".gitignore", "/local");
        lab.write("local/notes", "");
        let link = lab.root.join(link);
        std::fs::rename(&link, link.parent().unwrap().join(target)).unwrap();
        symlink(target, link).unwrap();
        let remote = lab.push();
        lab.planalyze(&PUBLISH).exits(2).snapshot_stderr();
        assert_eq!(git(&remote, &["branch", "--list", "results"]), "");
    }
}

#[test]
fn an_ignored_file_is_no_part_of_a_published_planner() {
    let lab = lab(1);
    lab.walker("walker", ". \"$(dirname \"$0\")/.tuning\"", "files = ['.tuning']");
    lab.write("catalog/planners/walker/.tuning", "true");
    lab.write(".gitignore", ".tuning");
    lab.push();
    lab.planalyze(&PUBLISH).exits(2).snapshot_stderr();
}

#[test]
fn a_split_index_and_a_sparse_checkout_publish_the_whole_commit() {
    let ways: [&[&str]; 4] = [
        &["update-index", "--split-index"],
        &["sparse-checkout", "set", "--sparse-index", "catalog", "experiments"],
        &["sparse-checkout", "set", "experiments"],
        &["sparse-checkout", "set", "--no-cone", "/*", "!p2.pddl"],
    ];
    for way in ways {
        let lab = lab(2);
        lab.write("paper/main.tex", "");
        let remote = lab.push();
        lab.git(way);
        lab.planalyze(&PUBLISH).exits(0).says("Executed 2 runs");
        lab.planalyze(&["status"]).exits(0).says("2/2");
        Lab::clone_of(&remote).planalyze(&PUBLISH).exits(0).says("Nothing to run");
        lab.experiment("second", &["walker"], "");
        if lab.root.join("catalog").exists() {
            let summary = lab.planalyze(&["check", "--base", "origin/main"]).exits(0).snapshot();
            assert!(!summary.stdout.contains("Changes"), "{summary:?}");
        }
        let status = lab.planalyze(&["status"]);
        match lab.root.join("catalog/domains/walk/p2.pddl").exists() {
            true => status.exits(0),
            false => status.exits(2).snapshot(),
        };
    }
}

/// A repository of `files` on a server.
pub fn served(files: &[(&str, &str)]) -> Option<(Lab, Server)> {
    let other = Lab::empty();
    std::fs::remove_file(other.root.join("planalyze.toml")).unwrap();
    files.iter().for_each(|(path, text)| other.write(path, text));
    let server = Server::of(&other.push())?;
    Some((other, server))
}

#[test]
fn benchmarks_and_a_planners_source_may_be_submodules() {
    let (one, two) = (problem(1), problem(2));
    let Some((tasks, tasks_at)) = served(&[("domain.pddl", DOMAIN), ("p1.pddl", &one)]) else {
        return;
    };
    let (_source, source_at) = served(&[("greet.sh", "echo From the source")]).unwrap();
    let lab = Lab::empty();
    lab.walker("walker", ". \"$(dirname \"$0\")/src/greet.sh\"", "files = ['src']");
    lab.experiment("first", &["walker"], "");
    lab.git(&["submodule", "--quiet", "add", &tasks_at.url, "catalog/domains/walk"]);
    lab.git(&["submodule", "--quiet", "add", &source_at.url, "catalog/planners/walker/src"]);
    let remote = lab.push();

    // A plain clone has them empty.
    Lab::clone_of(&remote).planalyze(&PUBLISH).exits(0).says("Executed 1 run");
    let clone = Lab::clone_with(&remote, &["--recurse-submodules"]);
    let output = clone.planalyze(&PUBLISH).exits(0).says("Nothing to run");
    assert!(!output.stderr.contains("commit's files"), "{output:?}");
    clone
        .planalyze(&["log", clone.runs("first")[0]["id"].as_str().unwrap()])
        .says("From the source");

    tasks.write("p2.pddl", two);
    tasks.push();
    lab.git(&["submodule", "--quiet", "update", "--remote"]);
    lab.push();
    lab.git(&["fetch", "--quiet"]);
    lab.planalyze(&["check", "--base", "HEAD~1"]).exits(0).snapshot();
    // A pull leaves a submodule where it was, and an edit in one may be hidden too.
    clone.git(&["pull", "--quiet", "--ff-only"]);
    clone.planalyze(&PUBLISH).exits(0).says("Executed 1 run");
    clone.planalyze(&["report", "first", "--published"]).exits(0).says("solves 2 of 2");
    git(&lab.root.join("catalog/domains/walk"), &["update-index", "--skip-worktree", "p1.pddl"]);
    lab.write("catalog/domains/walk/p1.pddl", problem(7));
    lab.planalyze(&PUBLISH).exits(0).says("Nothing to run");
    assert_eq!(lab.executions(), ["1", "2"]);

    drop(source_at);
    Lab::clone_of(&remote).planalyze(&PUBLISH).exits(2).snapshot_stderr();
}

fn track_in_lfs(lab: &Lab, pattern: &str) {
    lab.git(&["lfs", "install", "--local"]);
    lab.git(&["lfs", "track", pattern]);
}

#[test]
fn benchmarks_and_a_planners_source_may_be_in_lfs() {
    if !has(&["git", "lfs", "version"]) {
        return;
    }
    let lab = lab(2);
    track_in_lfs(&lab, "p*.pddl");
    track_in_lfs(&lab, "run.sh");
    let remote = lab.push();

    // This clone has only the pointers.
    let clone = Lab::clone_of(format!("file://{}", remote.display()));
    assert!(clone.read("catalog/domains/walk/p1.pddl").starts_with("version https://git-lfs"));
    clone.planalyze(&PUBLISH).exits(0).says("Executed 2 runs");
    let output = lab.planalyze(&PUBLISH).exits(0).says("Nothing to run");
    assert!(!output.stderr.contains("commit's files"), "{output:?}");
    assert_eq!(column(&lab.runs("first"), "/outcome"), ["solved"; 2]);

    lab.write("catalog/domains/walk/p3.pddl", problem(3));
    lab.planalyze(&["check", "--base", "origin/main"]).exits(0).snapshot();
    lab.push();
    std::fs::remove_dir_all(remote.join("lfs")).unwrap();
    clone.git(&["pull", "--quiet", "--ff-only"]);
    clone.planalyze(&PUBLISH).exits(2).snapshot_stderr();
    assert_eq!(stored_attempts(&remote, "results").len(), 2);
}

#[test]
fn the_workflows_check_and_run_tasks_from_a_submodule_and_from_lfs() {
    let Some((_tasks, server)) = served(&[("domain.pddl", DOMAIN), ("p8.pddl", &problem(8))])
    else {
        return;
    };
    if !has(&["git", "lfs", "version"]) {
        return;
    }
    let hub = Hub::new();
    let pull = hub.propose("rita", |lab| {
        track_in_lfs(lab, "p9.pddl");
        lab.write("catalog/domains/walk/p9.pddl", problem(9));
        lab.git(&["submodule", "--quiet", "add", &server.url, "catalog/domains/far"]);
        let keys =
            format!("planners = [{PLANNER:?}]\ntasks = ['walk/p9', 'far']\nshare = 'public'");
        lab.write("experiments/first.toml", keys);
    });
    std::fs::remove_dir_all(hub.lab.root.join("catalog/domains/far")).unwrap();
    let check = hub.check(pull).ran(&["check"]).says("executes 2 new runs");
    hub.comment(pull, &check).ran(&["comment"]);
    assert!(hub.comments(pull)[0].contains("executes 2 new runs"), "{:?}", hub.comments(pull));
    hub.merge(pull, crate::hub::ADMIN, crate::hub::Merge::Squash);
    let run = hub.run("push").ran(&["plan", "run", "site", "notify"]);
    assert!(!run.log.contains("commit's files"), "{}", run.log);
    assert_eq!(stored_attempts(hub.remote().as_ref(), "results").len(), 2);
    assert!(hub.page("experiments/first/index.html").contains("2 of 2"));
}

/// Moves the lab's files into `folder` of its repository.
fn move_into(lab: &Lab, from: &str, folder: &str) {
    std::fs::create_dir_all(lab.root.join(folder)).unwrap();
    for name in ["catalog", "experiments", "planalyze.toml"] {
        std::fs::rename(lab.root.join(from).join(name), lab.root.join(folder).join(name)).unwrap();
    }
}

#[test]
fn labs_in_one_repository_keep_their_own_results_and_keys() {
    let (lab, keys) = (Lab::with_tasks(2), [new_key(), new_key(), new_key()]);
    for (folder, planner) in [("a", "one"), ("more/b.c", "two"), (".", "three")] {
        lab.copy(&Lab::with_tasks(2).root.join("catalog"), "catalog");
        lab.write("planalyze.toml", Lab::empty().read("planalyze.toml"));
        lab.walker(planner, "", "");
        lab.write(
            "experiments/main.toml",
            format!("planners = [{planner:?}]\ntasks = ['walk']\nfrozen = true"),
        );
        move_into(&lab, ".", folder);
    }
    lab.push();
    let labs = || [("a", "one"), ("more/b.c", "two"), (".", "three")].into_iter().zip(&keys);
    for ((folder, _), key) in labs() {
        lab.run(&["-C", folder]).says("Executed 2 runs");
        with_key(&lab, key, &[&PUBLISH[..], &["-C", folder]].concat())
            .exits(0)
            .says("Executed 2 runs");
    }
    lab.planalyze(&["-C", "a", "retract", "--machine", "default", "--reason", "x"]).snapshot();
    for ((folder, planner), key) in labs() {
        for which in ["--trials", "--published"] {
            with_key(&lab, key, &["-C", folder, "report", "main", which])
                .says(&format!("{planner} solves 2 of 2"));
        }
    }
}

#[test]
fn a_lab_that_moves_takes_its_results_along() {
    let lab = lab(1);
    let remote = lab.push();
    lab.planalyze(&PUBLISH).exits(0);
    let state = |lab: &Lab, folder| {
        Output::of(&mut lab.command(&["-C", folder, "report", "first", "--format", "json"]))
            .exits(0)
            .json()["state"]
            .clone()
    };
    let cited = state(&lab, ".");
    for (epoch, (from, to)) in [(".", "bench"), ("bench", "papers/bench")].into_iter().enumerate() {
        lab.write(
            &format!("{from}/experiments/next.toml"),
            lab.read(&format!("{from}/experiments/first.toml")) + &format!("epoch = {}", epoch + 2),
        );
        move_into(&lab, from, to);
        lab.push();
        assert_eq!(state(&lab, to), cited);
        lab.planalyze(&[&PUBLISH[..], &["-C", to]].concat()).exits(0).says("Executed 1 run");
        assert_eq!(state(&Lab::clone_of(&remote), to), cited);
    }
    // A copy is a new lab.
    lab.copy(&lab.root.join("papers/bench"), "copy");
    lab.push();
    lab.planalyze(&["-C", "copy", "status", "first"]).says("pending");
}

#[test]
fn a_hidden_edit_changes_no_published_report_or_page() {
    let lab = lab(2);
    lab.push();
    lab.planalyze(&PUBLISH).exits(0);
    lab.git(&["update-index", "--skip-worktree", "experiments/first.toml"]);
    lab.edit("experiments/first.toml", "\"walk\"", "'walk/p1'");
    lab.planalyze(&["report", "first", "--published"]).exits(0).says("solves 2 of 2");
    lab.planalyze(&["site", "--out", "../site"]).exits(0);
    assert!(lab.read("../site/experiments/first/index.html").contains("2 of 2"));
    lab.git(&["update-index", "--no-skip-worktree", "experiments/first.toml"]);
    lab.planalyze(&["report", "first", "--published"]).exits(0).says("solves 1 of 1");
}

/// Adds a lab in `folder` whose experiment `main` has `planner`, and publishes it. Returns its state.
fn publish_new_lab(lab: &Lab, folder: &str, planner: &str) -> String {
    lab.copy(&Lab::with_tasks(2).root.join("catalog"), "catalog");
    lab.write("planalyze.toml", Lab::empty().read("planalyze.toml"));
    lab.walker(planner, &format!(": {planner}"), "");
    lab.experiment("main", &[planner], "frozen = true");
    move_into(lab, ".", folder);
    lab.push();
    lab.planalyze(&[&PUBLISH[..], &["-C", folder]].concat()).exits(0);
    state_of(lab, folder)
}

fn state_of(lab: &Lab, folder: &str) -> String {
    let report = lab.planalyze(&["-C", folder, "report", "main", "--format", "json"]);
    report.exits(0).json()["state"].as_str().unwrap().to_owned()
}

#[test]
fn labs_keep_their_results_when_folders_are_used_again_or_swapped() {
    let lab = Lab::empty();
    let one = publish_new_lab(&lab, "x", "one");
    lab.git(&["mv", "x", "y"]);
    let remote = lab.push();
    let two = publish_new_lab(&lab, "x", "two");
    assert_eq!(state_of(&lab, "y"), one);
    lab.planalyze(&["-C", "x", "report", "main", "--at", &one]).exits(2);

    for (from, to) in [("x", "t"), ("y", "x"), ("t", "y")] {
        lab.git(&["mv", from, to]);
    }
    lab.push();
    let shallow = Lab::clone_with(format!("file://{}", remote.display()), &["--depth=1"]);
    for clone in [&lab, &shallow] {
        assert_eq!([state_of(clone, "x"), state_of(clone, "y")], [&*one, &*two]);
        clone.planalyze(&[&PUBLISH[..], &["-C", "x"]].concat()).exits(0).says("Nothing to run");
    }

    // A new lab may come to the very state that an earlier one had in its folder.
    lab.git(&["mv", "x", "z"]);
    lab.push();
    assert_eq!([publish_new_lab(&lab, "x", "one"), state_of(&lab, "z")], [&*one, &*one]);
}
