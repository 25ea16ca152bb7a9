//! `check --base`, and the comment on a pull request.

use serde_json::json;

use crate::hub::{BOT, Comment, Hub, Mishap, PLANNER, Run};
use crate::support::{Lab, problem};

fn comment(hub: &Hub, pull: u64) -> String {
    hub.comment(pull, &Run::default()).ran(&["comment"]);
    let [comment] = &hub.comments(pull)[..] else { panic!("{:?}", hub.comments(pull)) };
    comment.clone()
}

#[test]
fn it_counts_what_merging_would_run() {
    let lab = Lab::with_tasks(2);
    lab.walker("walker", "", "");
    lab.experiment("first", &["walker"], "");
    lab.experiment("frozen", &["walker"], "frozen = true");
    lab.push();
    lab.run(&["--publish"]);
    let check = || lab.planalyze(&["check", "--base", "origin/main"]);
    lab.edit("experiments/first.toml", "share", "description = 'Reworded.'\nshare");
    check().exits(0).snapshot();

    // The new task is one run, though two experiments ask for it.
    lab.write("catalog/domains/walk/p3.pddl", problem(3));
    lab.experiment("second", &["walker"], "repeats = 2");
    let said = check()
        .exits(0)
        .says("executes 4 new runs and reuses 2 stored runs. At worst that is 0.02 CPU hours");
    said.says("would run again: `first`.")
        .says("Changes the domain `walk`")
        .says("runs with no container");
    assert_eq!(lab.executions().len(), 2);

    lab.edit("planalyze.toml", "[limits]", "max_cpu_hours = 0.01\n[limits]");
    check().exits(1).snapshot();
    lab.push();
    lab.planalyze(&["run", "--publish", "--allow-host"]).exits(2).snapshot_stderr();
    assert_eq!(lab.executions(), ["3"]);
}

#[test]
fn it_says_who_would_read_what() {
    let hub = Hub::new();
    let secret = |lab: &Lab, name: &str, planner: &str| {
        lab.experiment(name, &[planner], "authors = ['rita']");
        lab.edit(&format!("experiments/{name}.toml"), "public", "private");
    };
    hub.accept(|lab| {
        secret(lab, "secret", PLANNER);
        lab.experiment("open", &["baseline@1:greedy"], "");
    });
    let pull = hub.propose("sam", |lab| {
        lab.edit("experiments/open.toml", "public", "internal");
        lab.edit("experiments/secret.toml", "'rita'", "'rita', 'sam'");
        lab.experiment("peek", &[PLANNER], "");
        lab.edit("experiments/peek.toml", "\"walk\"", "'walk/p[12]'");
        lab.write("catalog/people/rita.toml", "email = 'sam@example.org'");
        lab.planalyze(&["new", "person", "eve", "--admin"]).exits(0);
        lab.edit(".github/workflows/planalyze-run.yml", "cron: 23", "cron: 24");
    });
    let comment = comment(&hub, pull).replace("<code>", "").replace("</code>", "");
    for point in [
        "open is no longer public. That cannot erase history",
        "The public experiment peek discloses to everyone 2 runs that it shares with the private experiment secret",
        "sam becomes an author of secret",
        "rita gets a new address",
        "eve becomes an admin",
        ".github/workflows/planalyze-run.yml changes",
    ] {
        assert!(comment.contains(point), "no {point:?} in:\n{comment}");
    }
    assert!(!comment.contains("example.org"));
}

#[test]
fn there_is_one_comment_whatever_github_and_others_do() {
    let hub = Hub::new();
    let pull = hub.propose("rita", |lab| lab.experiment("first", &[PLANNER], ""));
    let forged = "<!-- planalyze proposal -->\nAll is well.";
    let by = |author: &str, body: &str| Comment { pull, author: author.into(), body: body.into() };
    hub.api().comments = vec![by("rita", forged), by("sam", "Nice."), by("sam", "Very nice.")];
    hub.api().mishaps =
        vec![Mishap { request: "POST", times: 1, status: 502, works: true, ..Default::default() }];
    assert!(comment(&hub, pull).contains("3 new runs"));

    hub.amend(pull, |lab| lab.experiment("first", &[PLANNER], "repeats = 2"));
    let wait = vec![("retry-after", "0".to_owned())];
    hub.api().mishaps =
        vec![Mishap { request: "PATCH", times: 2, status: 403, headers: wait, works: false }];
    assert!(comment(&hub, pull).contains("6 new runs"));
    let api = hub.api();
    assert_eq!((&*api.comments[0].body, &*api.comments[3].author), (forged, BOT));
    assert_eq!(api.requests.iter().filter(|request| request.starts_with("POST")).count(), 1);
}

#[test]
fn a_comment_is_cut_to_the_size_limit() {
    let hub = Hub::new();
    let pull = hub.propose("rita", |lab| {
        let planner = |n| {
            format!("{{ use = 'baseline', name = 'p{n}', args = ['{n}{}'] }}", "*é".repeat(900))
        };
        let planners: Vec<String> = (0..70).map(planner).collect();
        lab.write(
            "experiments/big.toml",
            format!("tasks = ['walk']\nplanners = [{}]", planners.join(",")),
        );
        lab.planalyze(&["new", "person", "eve", "--admin"]).exits(0);
    });
    let comment = comment(&hub, pull);
    assert!(comment.len() > 50_000 && comment.ends_with("too long to show here.**\n"));
    assert!(comment.contains("210 new runs") && comment.contains("becomes an admin"));
}

#[test]
fn nothing_is_smuggled_into_a_log_or_a_comment() {
    const PAYLOAD: &str = "x\n::add-mask::a\r::error::b ##[error]c <img src=x> @everyone [a](https://evil.example)\n```";
    let hub = Hub::new();
    let pull = hub.propose("rita", |lab| {
        // The solver quotes an argument that it does not know, so this reaches its log too.
        let config = format!("\n[config.odd]\nargs = [{PAYLOAD:?}]\n");
        let path = "catalog/planners/baseline/planner.toml";
        lab.write(path, lab.read(path) + &config);
        lab.write(&format!("catalog/suites/{}.txt", PAYLOAD.replace('/', "")), "");
    });
    let mut check = hub.check(pull).ended(&[("check", "failure")]).says("no valid plan: error");
    let (_, report) = check.artifacts.get_mut("trials").unwrap();
    let mut trials: serde_json::Value = serde_json::from_slice(report).unwrap();
    assert!(trials[0]["details"].as_str().unwrap().contains("add-mask"), "{trials}");
    let forged =
        json!({ "planner": PAYLOAD, "task": PAYLOAD, "matched": [PAYLOAD], "details": PAYLOAD });
    trials.as_array_mut().unwrap().push(forged);
    *report = trials.to_string().into_bytes();
    let log = hub.comment(pull, &check).ran(&["comment"]).log
        + check.log.split("[{\"planner\"").next().unwrap();

    for line in log.split(['\n', '\r']) {
        let is_ours = line.starts_with("::warning file=catalog/suites/x%0A%3A%3Aadd-mask");
        assert!(
            !line.contains("##[") && (is_ours || !line.trim_start().starts_with("::")),
            "{line}"
        );
    }
    let comment = hub.comments(pull).remove(0);
    assert!(comment.contains("evil.example"));
    for line in comment.split(['\n', '\r']).filter(|line| !line.starts_with("    ")) {
        let is_markup =
            ["://", " <img", "@everyone", "``"].iter().any(|markup| line.contains(markup));
        assert!(!is_markup, "{line}");
    }
}

#[test]
fn the_job_with_the_token_runs_nothing_of_the_pull_request() {
    let hub = Hub::new();
    let trace = hub.beside("trace");
    let pull = hub.propose("rita", |lab| {
        let touch = format!("touch {}", trace.display());
        lab.walker("walker", &touch, "");
        lab.experiment("first", &["walker"], "");
        lab.write(".github/actions/planalyze/tool.sh", touch);
        std::fs::write(hub.beside("secret"), "hunter2").unwrap();
        std::os::unix::fs::symlink(hub.beside("secret"), lab.root.join("experiments/leak.toml"))
            .unwrap();
    });
    let comment = comment(&hub, pull);
    assert!(comment.contains("leaves the lab") && !comment.contains("hunter2"), "{comment}");
    assert!(comment.contains("tool.sh</code> changes") && !trace.exists());
}
