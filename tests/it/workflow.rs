//! The workflow that runs a lab: its jobs, when it gives up, and its notices.

use std::path::Path;

use serde_json::json;

use crate::hub::{ADMIN, Hub, Mishap, PLANNER, SITE};
use crate::sealed::with_key;
use crate::support::{Lab, problem, stored_attempts};

const ALL: [&str; 4] = ["plan", "run", "site", "notify"];

fn add(more: &'static str) -> impl Fn(&Lab) {
    move |lab| lab.experiment("first", &[PLANNER], &format!("authors = ['rita']\n{more}"))
}

fn set_ci(lab: &Lab, keys: &str) {
    lab.write("planalyze.toml", format!("{}[ci]\n{keys}\n", lab.read("planalyze.toml")));
}

#[test]
fn work_gets_as_many_jobs_as_it_deserves_and_a_lost_shard_is_made_up_for() {
    let hub = Hub::new();
    hub.accept(|lab| {
        (4..=20).for_each(|n| lab.write(&format!("catalog/domains/walk/p{n}.pddl"), problem(n)));
        add("[limits]\ntime = '1h'")(lab);
        set_ci(lab, "jobs = 3");
    });
    let plan = || hub.planalyze(&["ci", "plan"]).exits(0).json()["shards"].clone();
    assert_eq!(plan(), json!(["1/3", "2/3", "3/3"]));
    // While nothing gets done, it waits for the schedule.
    hub.planalyze(&["ci", "carry-on"]).exits(0);
    assert_eq!(hub.api().dispatches, 0);
    for shard in ["1/3", "3/3"] {
        hub.planalyze(&["ci", "run", "--shard", shard]).exits(0);
    }
    hub.planalyze(&["ci", "carry-on"]).exits(0).says("starts again");
    assert_eq!(hub.api().dispatches, 1);
    assert_eq!(hub.run("workflow_dispatch").ran(&ALL).outputs["shards"], r#"["2/3"]"#);
    assert_eq!(
        (stored_attempts(Path::new(hub.remote()), "results").len(), hub.api().dispatches),
        (20, 1)
    );
}

#[test]
fn runs_that_never_fit_or_always_fail_are_reported_and_left() {
    let mut hub = Hub::new();
    let Some(smtp) = hub.smtp() else { return };
    let pull = hub.accept(|lab| {
        add("[limits]\ncores = 4096")(lab);
        lab.experiment("long", &[PLANNER], "[limits]\ntime = '6h'");
        lab.experiment("sealed", &[PLANNER], "");
        lab.edit("experiments/sealed.toml", "public", "private");
    });
    let failing =
        [("plan", "success"), ("run", "failure"), ("site", "success"), ("notify", "success")];
    for _ in 0..3 {
        hub.run("schedule").ended(&failing);
    }
    hub.run("schedule").ran(&["plan"]).says("pending runs keep failing");
    assert_eq!(hub.api().dispatches, 0);
    assert_ne!(hub.run("workflow_dispatch").jobs["run"], "skipped");

    let [first, long, sealed] = &hub.comments(pull)[..] else { panic!("{:?}", hub.comments(pull)) };
    assert!(first.contains("cannot run") && first.contains("4096"), "{first}");
    assert!(long.contains("job_time") && sealed.contains("PLANALYZE_KEY"), "{long}{sealed}");
    let mail = smtp.take();
    let to = |login: &str| mail.iter().filter(|mail| mail.to[0].starts_with(login)).count();
    assert_eq!((to(ADMIN), to("rita")), (3, 2));
}

#[test]
fn no_job_is_started_for_what_the_runner_would_refuse() {
    let mut hub = Hub::new();
    let key = hub.planalyze(&["key"]).exits(0).stdout.trim().to_owned();
    hub.secrets.insert("PLANALYZE_KEY", key);
    let private = |lab: &Lab, name: &str, more: &str| {
        lab.experiment(name, &[PLANNER], more);
        lab.edit(&format!("experiments/{name}.toml"), "public", "private");
    };
    hub.accept(|lab| private(lab, "taken", "authors = ['rita']"));
    assert_eq!(hub.publish("taken"), "done");
    hub.accept(|lab| {
        private(lab, "taken", "authors = ['sam']\nrepeats = 2");
        lab.edit("planalyze.toml", "[limits]", "max_cpu_hours = 1\n[limits]");
        lab.experiment("dear", &[PLANNER], "epoch = 2\n[limits]\ntime = '1h'");
        lab.experiment("later", &[PLANNER], "repeats = 2\nstart_after = 2999-01-01T00:00:00Z");
        lab.walker("walker", "", "");
        lab.experiment("bare", &["walker"], "");
    });
    let agree = |hub: &Hub, reasons: &[&str]| {
        assert_eq!(hub.run("push").jobs["run"], "skipped");
        let by_hand = hub.planalyze(&["run", "--publish"]).exits(2).says("Executed no runs");
        reasons.iter().fold(by_hand, |output, reason| output.says(reason));
    };
    agree(&hub, &["by other authors", "max_cpu_hours", "is scheduled", "no container"]);

    hub.secrets.clear();
    hub.accept(|lab| private(lab, "keyless", "repeats = 3"));
    agree(&hub, &["PLANALYZE_KEY is not set"]);

    hub.accept(|lab| lab.experiment("fine", &[PLANNER], "epoch = 3"));
    assert_eq!(hub.planalyze(&["ci", "plan"]).exits(0).json()["shards"], json!(["1/1"]));
}

#[test]
fn a_clusters_fault_is_reported() {
    if !crate::private_slurm::has_slurm() {
        return;
    }
    let hub = Hub::new();
    let pull = hub.accept(|lab| {
        let machine = "[machine.cluster]\nengine = 'slurm'\n[ci]\nmachines = ['cluster']";
        lab.write("planalyze.toml", format!("{}\n{machine}", lab.read("planalyze.toml")));
        add("machine = 'cluster'")(lab);
    });
    assert_eq!(hub.run("push").jobs["run"], "failure");
    let comments = hub.comments(pull).concat();
    assert!(comments.contains("cannot run") && comments.contains("scontrol failed"), "{comments}");
}

#[test]
fn self_hosted_runners_need_a_private_repository() {
    let hub = Hub::new();
    hub.accept(|lab| {
        add("")(lab);
        set_ci(lab, "runs_on = ['self-hosted', 'quiet']");
    });
    hub.run("push").ended(&[("plan", "failure")]).says("any fork could take it over");
    hub.api().private = true;
    hub.api().mishaps = vec![Mishap { times: 1, status: 404, ..Default::default() }];
    hub.planalyze(&["ci", "plan"]).exits(2).says("any fork could take it over");
    assert_eq!(hub.run("push").ran(&ALL).outputs["runs_on"], r#"["self-hosted","quiet"]"#);
}

#[test]
fn a_lab_with_faults_runs_nothing() {
    let hub = Hub::new();
    hub.accept(|lab| {
        add("")(lab);
        lab.edit("catalog/domains/walk/p2.pddl", "(at p0)", "(on p0)");
    });
    hub.run("push")
        .ended(&[("plan", "failure")])
        .says("::error file=catalog/domains/walk/p2.pddl,line=3");
}

#[test]
fn a_notice_waits_for_the_site_and_is_tried_until_it_has_gone_once() {
    let mut hub = Hub::new();
    let Some(smtp) = hub.smtp() else { return };
    let pull = hub.accept(add("description = \"<script>@all</script>\\n::error::x\""));
    hub.has_pages = false;
    let down =
        [("plan", "success"), ("run", "success"), ("site", "failure"), ("notify", "success")];
    hub.run("push").ended(&down);
    assert_eq!((hub.comments(pull).len(), smtp.take().len()), (0, 0));

    hub.has_pages = true;
    smtp.refuse(Some("451 Try again later"));
    hub.api().mishaps = vec![Mishap {
        request: "POST /repos/lab/bench/issues",
        times: 1,
        status: 403,
        ..Default::default()
    }];
    hub.run("schedule").ran(&["plan", "site", "notify"]).says("451").says("2 notices failed");
    smtp.refuse(Some("550 No such user"));
    let refused = hub.run("schedule").ran(&["plan", "notify"]).says("550").says("sent a comment");
    assert!(!refused.log.contains("rita@example.org"));
    smtp.refuse(None);
    hub.run("schedule").ran(&["plan", "notify"]);
    let [mail] = &smtp.take()[..] else { panic!("not one mail") };
    assert!(mail.html.contains("&lt;script&gt;@all") && mail.plain.contains("<script>@all"));

    // Neither another job nor new wording is news.
    hub.run("schedule").ran(&["plan"]);
    let reworded = hub.accept(add("description = 'Better.'\nfrozen = true"));
    hub.run("push").ran(&["plan", "site", "notify"]);
    hub.lab.git(&["fetch", "--quiet"]);
    hub.planalyze(&["notify"]).exits(0).snapshot();
    assert_eq!((hub.comments(reworded).len(), smtp.take().len()), (0, 0));
    let [comment] = &hub.comments(pull)[..] else { panic!("not one comment") };
    assert!(comment.contains("\\<script\\>@&#8203;all"), "{comment}");
}

#[test]
fn a_private_experiments_results_go_only_to_its_authors_by_mail() {
    only_the_mail_has_results("private");
}

#[test]
fn an_internal_experiments_results_go_only_to_its_authors_by_mail() {
    only_the_mail_has_results("internal");
}

fn only_the_mail_has_results(share: &str) {
    let mut hub = Hub::new();
    let Some(smtp) = hub.smtp() else { return };
    let key = hub.planalyze(&["key"]).exits(0).stdout.trim().to_owned();
    hub.secrets.insert("PLANALYZE_KEY", key.clone());
    let pull = hub.propose("sam", |lab| {
        add("[metrics]\nmarker = { pattern = '(E.pansions)', type = 'text' }")(lab);
        lab.edit("experiments/first.toml", "public", share);
    });
    let check = hub.check(pull).ran(&["check"]);
    let mut public = hub.comment(pull, &check).ran(&["comment"]).log + &check.log;
    hub.merge(pull, ADMIN, crate::hub::Merge::Squash);
    public += &hub.run("push").ran(&ALL).log;
    public += &hub.comments(pull).concat();
    assert!(public.contains(&format!("It is {share}. Its authors get the link by mail.")));

    let [mail] = &smtp.take()[..] else { panic!("not one mail") };
    assert_eq!(mail.to, ["rita@example.org"]);
    assert!(mail.plain.contains(&format!("{SITE}experiments/first/#key=")), "{}", mail.plain);
    for secret in ["#key=", "of 3 tasks", "Solved"] {
        assert!(mail.plain.contains(secret) && !public.contains(secret), "{secret}: {public}");
    }
    assert!(!public.contains(&key) && !mail.plain.contains(&key));

    // What only its logs, its metric and its plans say.
    let clone = Lab::clone_of(hub.remote());
    let runs = with_key(&clone, &key, &["runs", "first", "--format", "json"]).exits(0).json();
    assert_eq!(runs[0]["metrics"]["marker"], "Expansions");
    let log = with_key(&clone, &key, &["log", runs[0]["id"].as_str().unwrap()]).exits(0).stdout;
    for marker in ["Expansions", "(step p0 p1)", "solved"] {
        assert!(log.contains(marker) && !public.contains(marker), "{marker}: {public}");
    }

    // Its runs are counted with no key, and it is not pending again.
    hub.run("schedule").ran(&["plan"]);
    let again = hub.propose("rita", |lab| lab.experiment("second", &[PLANNER], ""));
    hub.check(again).ran(&["check"]).says("It reuses 3 stored runs");
}

#[test]
fn notify_works_off_github_and_refuses_bad_settings() {
    if !crate::stand_in::has(&["openssl", "version"]) {
        return;
    }
    let mut hub = Hub::new();
    let Some(smtp) = hub.smtp() else { return };
    hub.accept(add(""));
    hub.lab.run(&["--publish"]);
    let notify = |changes: &[(&str, &str)]| {
        let mut command = hub.lab.command(&["notify"]);
        crate::support::Output::of(command.envs(&hub.secrets).envs(changes.iter().copied()))
    };
    notify(&[("PLANALYZE_SMTP_URL", "")]).exits(0).snapshot();
    notify(&[("PLANALYZE_MAIL_FROM", "")]).exits(2).snapshot();
    // This server offers no TLS.
    let secure = smtp.url.replace("//", "//user:hunter2@") + "?tls=required";
    let refused = notify(&[("PLANALYZE_SMTP_URL", &secure)]).exits(2).says("STARTTLS");
    assert!(!refused.stderr.contains("hunter2") && smtp.take().is_empty());
    let certificate = smtp.secure();
    notify(&[("PLANALYZE_SMTP_URL", &secure)]).exits(2).says("invalid peer certificate");
    let trusted = ("SSL_CERT_FILE", certificate.to_str().unwrap());
    notify(&[("PLANALYZE_SMTP_URL", &secure), trusted]).exits(0).says("Sent 1 notice");
    assert!(smtp.take()[0].plain.contains("planalyze report first"));
}

#[test]
fn doctor_checks_protection_pages_and_secrets() {
    let hub = Hub::new();
    let row = |subject: &str| {
        let rows = hub.planalyze(&["doctor"]).stdout;
        let row = rows.lines().find_map(|row| row.strip_prefix(subject));
        row.unwrap_or_else(|| panic!("{rows}")).split_whitespace().collect::<Vec<_>>().join(" ")
    };
    hub.api()
        .documents
        .insert("actions/secrets", json!({ "secrets": [{ "name": "PLANALYZE_KEY" }] }));
    let report = hub.planalyze(&["doctor"]).exits(1).says("review from Code Owners");
    report
        .says("choose the source GitHub Actions")
        .says("add PLANALYZE_SMTP_URL, PLANALYZE_MAIL_FROM");

    let reviews =
        json!([{ "type": "pull_request", "parameters": { "require_code_owner_review": true } }]);
    hub.api().documents.extend([
        ("rules/branches/main", reviews.clone()),
        ("pages", json!({ "build_type": "workflow", "html_url": SITE })),
        ("actions/secrets", json!({ "secrets": [{ "name": "PLANALYZE_SMTP_URL" }, { "name": "PLANALYZE_MAIL_FROM" }] })),
    ]);
    hub.planalyze(&["doctor"]).exits(0).says("main needs an admin's review").says(SITE);
    hub.api().documents.insert("rules/branches/results", reviews);
    assert!(row("results branch").starts_with("no its rules keep the workflow from pushing"));
}

#[test]
fn the_site_follows_results_that_change_with_no_new_commit() {
    let hub = Hub::new();
    hub.accept(add(""));
    hub.run("push").ran(&ALL);
    let is_retried = || hub.page("experiments/first/index.html").contains("more than once");
    hub.lab.git(&["fetch", "--quiet"]);
    let since = jiff::Timestamp::now().to_string();
    hub.planalyze(&["run", "--publish", "--retry", "solved"]).exits(0);
    hub.run("schedule").ran(&["plan", "site", "notify"]);
    assert!(is_retried());
    hub.planalyze(&["retract", "--publish", "--since", &since, "--reason", "noise"]).exits(0);
    hub.run("schedule").ran(&["plan", "site", "notify"]);
    assert!(!is_retried());
}

#[test]
fn mail_waits_for_its_secrets_and_follows_a_frozen_experiments_new_link() {
    let mut hub = Hub::new();
    let private = |more: &'static str| {
        move |lab: &Lab| {
            add(more)(lab);
            lab.edit("experiments/first.toml", "public", "private");
        }
    };
    let key = hub.planalyze(&["key"]).exits(0).stdout.trim().to_owned();
    let pull = hub.accept(private("frozen = true"));
    hub.secrets.insert("PLANALYZE_KEY", key.clone());
    assert_eq!(hub.publish("first"), "done");
    hub.secrets.clear();
    hub.run("push").ran(&["plan", "site", "notify"]);
    assert!(hub.comments(pull).is_empty(), "there is no page yet");

    hub.secrets.insert("PLANALYZE_KEY", key);
    hub.run("schedule").ran(&["plan", "site", "notify"]);
    hub.run("schedule").ran(&["plan"]);
    let Some(smtp) = hub.smtp() else { return };
    hub.run("schedule").ran(&["plan", "notify"]);
    assert_eq!((hub.comments(pull).len(), smtp.take().len()), (1, 1));

    hub.accept(|lab| lab.edit("planalyze.toml", "10s", "11s"));
    hub.run("push").ran(&["plan", "site", "notify"]);
    assert!(smtp.take().is_empty());
    hub.accept(private("frozen = true\nlink_epoch = 2"));
    hub.run("push").ran(&["plan", "site", "notify"]);
    assert_eq!(smtp.take().len(), 1);

    // No experiment asks for its runs any more, but they are still sealed.
    hub.accept(|lab| {
        lab.edit("planalyze.toml", "11s", "10s");
        std::fs::remove_file(lab.root.join("experiments/first.toml")).unwrap();
    });
    let open = hub.propose("sam", |lab| lab.experiment("second", &[PLANNER], ""));
    hub.check(open).says("discloses to everyone 3 stored runs");
}

#[test]
fn github_is_reached_through_a_proxy_and_after_a_rename() {
    let hub = Hub::new();
    let url = hub.api().url.clone();
    let requests = |variables: &[(&str, &str)]| {
        let mut doctor = hub.lab.command(&["doctor"]);
        doctor.envs(hub.environment()).env("NO_PROXY", "").env("no_proxy", "");
        crate::support::Output::of(doctor.envs(variables.iter().copied()))
            .says("lab/bench is public");
        std::mem::take(&mut hub.api().requests)
    };
    // A proxy is sent the whole address.
    assert_eq!(requests(&[("ALL_PROXY", &url)])[0], format!("GET {url}/repos/lab/bench"));

    let headers = vec![("location", format!("{url}/repos/lab/bench?renamed"))];
    let moved = Mishap { request: "GET", times: 1, status: 301, headers, works: false };
    hub.api().mishaps.push(moved);
    let direct = requests(&[("ALL_PROXY", &url), ("NO_PROXY", "127.0.0.1")]);
    assert_eq!(direct[..2], ["GET /repos/lab/bench", "GET /repos/lab/bench?renamed"]);
}
