//! Merging is approval: what runs, what is held, and the ways out.

use std::path::Path;

use crate::hub::{ADMIN, Hub, Merge, Mishap, PLANNER};
use crate::publish::Server;
use crate::support::{Lab, git, stored_attempts};

fn add(name: &'static str) -> impl Fn(&Lab) {
    move |lab| lab.experiment(name, &[PLANNER], "authors = ['rita']\n")
}

fn promote(login: &'static str) -> impl Fn(&Lab) {
    move |lab| lab.write(&format!("catalog/people/{login}.toml"), "role = 'admin'")
}

fn stored(hub: &Hub) -> usize {
    stored_attempts(Path::new(hub.remote()), "results").len()
}

#[test]
fn every_kind_of_merge_needs_an_admin() {
    for how in [Merge::Commit, Merge::Squash, Merge::Rebase] {
        let hub = Hub::new();
        for (name, merger) in [("bad", "sam"), ("good", "Ada")] {
            let pull = hub.propose("rita", add(name));
            hub.amend(pull, |lab| lab.write("notes.md", name));
            hub.merge(pull, merger, how);
        }
        assert_eq!([hub.publish("good"), hub.publish("bad")], ["done", "held"], "{how:?}");
        let status = hub.planalyze(&["status", "bad"]).exits(0);
        status
            .says("pull request 1, which no admin merged or approved")
            .says("Approve a held change");
        assert_eq!(
            git(Path::new(hub.remote()), &["ls-tree", "--name-only", "results:manifests"]),
            "good"
        );
    }
}

#[test]
fn a_review_counts_if_it_is_an_admins_last_word_on_what_was_merged() {
    let hub = Hub::new();
    let cases: [(_, &[_], _); _] = [
        (
            "late",
            &[
                ("sam", "COMMENTED"),
                (ADMIN, "CHANGES_REQUESTED"),
                (ADMIN, "APPROVED"),
                (ADMIN, "COMMENTED"),
            ],
            "done",
        ),
        (
            "withdrawn",
            &[(ADMIN, "APPROVED"), ("sam", "APPROVED"), (ADMIN, "CHANGES_REQUESTED")],
            "held",
        ),
        ("dismissed", &[(ADMIN, "DISMISSED")], "held"),
        ("stale", &[(ADMIN, "APPROVED")], "held"),
        ("altered", &[(ADMIN, "APPROVED")], "held"),
    ];
    for (name, reviews, state) in cases {
        let pull = hub.propose("rita", add(name));
        reviews.iter().for_each(|(login, state)| hub.review(pull, login, state));
        let more = |lab: &Lab| {
            lab.edit(&format!("experiments/{name}.toml"), "authors", "repeats = 9\nauthors")
        };
        if name == "stale" {
            hub.amend(pull, more);
        }
        hub.lab.git(&["merge", "--quiet", "--no-ff", "--no-commit", &format!("topic-{pull}")]);
        if name == "altered" {
            more(&hub.lab);
        }
        hub.lab.commit();
        hub.merged(pull, "rita");
        assert_eq!(hub.publish(name), state, "{name}");
    }
    assert_eq!(stored(&hub), 3);
}

#[test]
fn no_pull_request_promotes_its_author_or_frees_the_lab() {
    let hub = Hub::new();
    let pull = hub.propose("sam", promote("sam"));
    hub.check(pull).ended(&[("check", "failure")]).says("::error file=.github/CODEOWNERS::");
    hub.amend(pull, add("first"));
    hub.merge(pull, "sam", Merge::Rebase);
    assert_eq!(hub.publish("first"), "held");

    // The promotion is held, so it does not count for later changes either.
    hub.merge(hub.propose("sam", add("second")), "sam", Merge::Squash);
    hub.approve("sam", "1").ended(&[("approve", "failure")]).says("sam is not an admin");
    let remove_people =
        |lab: &Lab| std::fs::remove_dir_all(lab.root.join("catalog/people")).unwrap();
    hub.merge(hub.propose("sam", remove_people), "sam", Merge::Squash);
    add("third")(&hub.lab);
    hub.push("sam");
    assert_eq!([hub.publish("second"), hub.publish("third")], ["held", "held"]);

    // Nor is a rewritten history a fresh start.
    hub.lab.git(&["checkout", "--quiet", "--orphan", "fresh"]);
    hub.lab.git(&["branch", "-M", "main"]);
    add("fourth")(&hub.lab);
    hub.push("sam");
    assert_eq!((&*hub.publish("fourth"), stored(&hub)), ("held", 0));
}

#[test]
fn an_approved_promotion_counts_from_the_next_change() {
    let hub = Hub::new();
    hub.accept(promote("sam"));
    let pull =
        hub.propose("rita", |lab| lab.write("catalog/people/sam.toml", "role = 'researcher'"));
    hub.amend(pull, add("first"));
    hub.merge(pull, "sam", Merge::Rebase);
    hub.merge(hub.propose("rita", add("second")), "sam", Merge::Squash);
    assert_eq!([hub.publish("first"), hub.publish("second")], ["done", "held"]);
}

#[test]
fn all_that_an_experiment_uses_can_hold_it_until_it_is_reverted() {
    let hub = Hub::new();
    hub.accept(|lab| {
        lab.write("catalog/suites/inner.toml", "tasks = ['walk']\n");
        lab.write("catalog/suites/outer.toml", "tasks = ['@inner']\n");
        lab.write("elsewhere/p4.pddl", crate::support::problem(4));
        let link = lab.root.join("catalog/domains/walk/p4.pddl");
        std::os::unix::fs::symlink("../../../elsewhere/p4.pddl", link).unwrap();
        lab.write("elsewhere/recipe", "Bootstrap: scratch\n");
        lab.write("catalog/planners/entry/planner.toml", "apptainer = 'Apptainer'\n");
        let link = lab.root.join("catalog/planners/entry/Apptainer");
        std::os::unix::fs::symlink("../../../elsewhere/recipe", link).unwrap();
        lab.experiment("first", &[PLANNER, "entry"], "authors = ['rita']\n");
        lab.edit(
            "experiments/first.toml",
            "\"walk\"]",
            "'@outer']\nstart_after = 2999-01-01T00:00:00Z",
        );
    });
    assert_eq!(hub.publish("first"), "scheduled");
    for (path, state) in [
        ("planalyze.toml", "held"),
        ("catalog/suites/inner.toml", "held"),
        ("catalog/domains/walk/p1.pddl", "held"),
        ("catalog/planners/baseline/planner.toml", "held"),
        ("catalog/people/rita.toml", "held"),
        ("elsewhere/p4.pddl", "held"),
        ("elsewhere/recipe", "held"),
        ("catalog/people/sam.toml", "scheduled"),
    ] {
        let before = hub.lab.read(path);
        hub.lab.write(path, format!("{before}\n\n"));
        hub.push("rita");
        assert_eq!(hub.publish("first"), state, "{path}");
        hub.lab.write(path, before);
        hub.push("rita");
    }
    assert_eq!(hub.publish("first"), "scheduled");
}

#[test]
fn a_held_experiment_is_announced_and_an_admin_releases_it() {
    let mut hub = Hub::new();
    let Some(smtp) = hub.smtp() else { return };
    let pull = hub.propose("rita", add("first"));
    hub.merge(pull, "rita", Merge::Squash);
    // The admin who merges a later change saw only that one.
    let later =
        hub.accept(|lab| lab.edit("experiments/first.toml", "share", "description = 'x'\nshare"));
    hub.run("push").ran(&["plan", "site", "notify"]);
    assert!(hub.page("index.html").contains("no admin merged or approved"));
    assert!(hub.comments(pull)[0].contains("<code>first</code> is held"));
    let mail = smtp.take();
    assert_eq!(
        Vec::from_iter(mail.iter().map(|mail| &*mail.to[0])),
        ["ada@example.org", "rita@example.org"]
    );
    assert!(mail[1].plain.contains("runs the workflow \"Approve a held change\" with \"1\""));

    hub.approve(ADMIN, "7").ended(&[("approve", "failure")]).says("use one of `1`");
    hub.approve(ADMIN, "#1").ran(&["approve"]);
    assert_eq!(hub.api().dispatches, 1);
    hub.run("workflow_dispatch").ran(&["plan", "run", "site", "notify"]);
    assert!(hub.comments(later)[0].contains("is finished"));
    assert_eq!((smtp.take().len(), stored(&hub)), (1, 3));
}

#[test]
fn an_unapproved_change_of_share_discloses_nothing() {
    let mut hub = Hub::new();
    let key = hub.planalyze(&["key"]).exits(0).stdout;
    hub.secrets.insert("PLANALYZE_KEY", key.trim().into());
    hub.accept(|lab| {
        add("first")(lab);
        lab.edit("experiments/first.toml", "public", "private");
    });
    assert_eq!(hub.publish("first"), "done");
    hub.lab.edit("experiments/first.toml", "private", "public");
    hub.push("sam");
    hub.run("push").ran(&["plan", "site", "notify"]);
    let runs = git(Path::new(hub.remote()), &["ls-tree", "-r", "--name-only", "results", "runs"]);
    assert!(!runs.contains(".json.zst\n") && !runs.ends_with(".json.zst"), "{runs}");
    assert!(!hub.site().join("experiments/first").exists());
    assert!(!hub.page("planners/baseline/index.html").contains("experiments/first"));

    hub.lab.edit("experiments/first.toml", "public", "internal");
    hub.push("sam");
    hub.run("push").ran(&["plan", "site", "notify"]);
    assert!(!hub.site().join("experiments/first").exists());
}

#[test]
fn a_direct_push_counts_by_who_pushed_it() {
    let hub = Hub::new();
    for (name, login) in [("own", ADMIN), ("other", "sam"), ("last", ADMIN)] {
        add(name)(&hub.lab);
        hub.lab.commit();
        hub.push(login);
    }
    // A pull request that holds the commit, but was merged elsewhere, approves nothing.
    let commit = hub.lab.git(&["rev-parse", "HEAD~3"]);
    hub.propose("sam", |_| ());
    let mut api = hub.api();
    let pull = &mut api.pulls[0];
    (pull.base, pull.merged_by, pull.commits) = ("side".into(), Some(ADMIN.into()), vec![commit]);
    drop(api);
    assert_eq!(["own", "other", "last"].map(|name| hub.publish(name)), ["done", "held", "done"]);
    hub.planalyze(&["status"]).says("pushed by sam, not an admin");
}

#[test]
fn silence_from_github_is_not_approval() {
    let hub = Hub::new();
    assert!(hub.planalyze(&["run", "--publish"]).exits(0).stderr.contains("Nothing to run"));
    hub.accept(add("first"));
    let in_an_hour = (jiff::Timestamp::now().as_second() + 3600).to_string();
    let spent = vec![("x-ratelimit-remaining", "0".into()), ("x-ratelimit-reset", in_an_hour)];
    for (status, headers, words) in
        [(502, vec![], "502"), (403, spent, "rate limit"), (401, vec![], "401")]
    {
        hub.api().mishaps =
            vec![Mishap { request: "/reviews", times: 99, status, headers, works: false }];
        hub.planalyze(&["run", "--publish"]).exits(2).says(words);
    }
    assert_eq!(stored(&hub), 0);

    let wait = vec![("retry-after", "1".to_owned())];
    hub.api().mishaps =
        vec![Mishap { request: "/pulls", times: 1, status: 429, headers: wait, works: false }];
    hub.planalyze(&["run", "--publish"]).exits(0).says("Waiting 1s").says("Executed 3 runs");

    // Just after a push, GitHub may not know of it yet.
    add("second")(&hub.lab);
    hub.lab.push();
    hub.planalyze(&["run", "--publish"]).exits(2).snapshot();
}

#[test]
fn a_lab_with_no_people_or_off_github_relies_on_its_default_branch() {
    let hub = Hub::new();
    add("first")(&hub.lab);
    hub.push("sam");
    hub.lab.planalyze(&["run", "--publish"]).exits(0).says("Executed 3 runs");
    assert!(hub.api().requests.is_empty());

    let lab = Lab::with_tasks(1);
    lab.walker("walker", "", "");
    lab.experiment("first", &["walker"], "");
    lab.push();
    hub.api().mishaps = vec![Mishap { times: 99, status: 403, ..Default::default() }];
    hub.planalyze_in(&lab, &["run", "--publish", "--allow-host"]).exits(0).says("Executed 1 run");
}

#[test]
fn a_shallow_checkout_fetches_the_history_that_it_needs() {
    let hub = Hub::new();
    let pull = hub.propose("sam", add("bad"));
    hub.merge(pull, "sam", Merge::Squash);
    hub.accept(add("good"));
    let Some(server) = Server::of(Path::new(hub.remote())) else { return };
    let shallow = |url: &str| {
        let job = Lab::empty();
        std::fs::remove_dir_all(&job.root).unwrap();
        git(job.temp.path(), &["clone", "--quiet", "--depth=1", url, "lab"]);
        job
    };
    let stuck = shallow(&format!("file://{}", hub.remote()));
    stuck.planalyze(&["check", "--base", "origin/other"]).exits(2).snapshot();

    let pull = hub.propose("sam", add("proposed"));
    stuck.git(&["fetch", "--quiet", "--depth=1", "origin", &format!("refs/pull/{pull}/merge")]);
    stuck.git(&["checkout", "--quiet", "FETCH_HEAD"]);
    let check = stuck.planalyze(&["check", "--base", "origin/main"]).exits(0);
    check.says("Adds the experiment `proposed`").says("executes 3 new runs");

    let job = shallow(&server.url);
    hub.planalyze_in(&job, &["run", "--publish"]).exits(0).snapshot_stderr();
    let asked = hub.api().requests.len();
    let next = shallow(&server.url);
    hub.planalyze_in(&next, &["run", "--publish"]).exits(0).snapshot_stderr();
    assert_eq!(
        (hub.api().requests.len(), &*next.git(&["rev-list", "--count", "HEAD"])),
        (asked, "1")
    );
}

#[test]
fn an_admins_pull_and_push_approves_nothing_of_others() {
    for is_on_record in [true, false] {
        let hub = Hub::new();
        hub.accept(|lab| lab.experiment("first", &[PLANNER], ""));
        assert_eq!(hub.publish("first"), "done");
        let git = |args: &[&str]| hub.lab.git(args);
        let start = git(&["rev-parse", "HEAD"]);
        hub.lab.experiment("second", &["baseline@1:astar"], "");
        hub.push("sam");
        if is_on_record {
            assert_eq!(hub.publish("second"), "held");
        }
        git(&["reset", "--quiet", "--hard", &start]);
        hub.lab.experiment("third", &["baseline@1:greedy"], "");
        hub.lab.commit();
        git(&["pull", "--quiet", "--no-rebase", "--no-edit", "origin", "main"]);
        hub.push(ADMIN);
        assert_eq!([hub.publish("second"), hub.publish("third")], ["held", "done"]);
    }
}
