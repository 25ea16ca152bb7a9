//! The whole loop, from a faulty pull request to a refined experiment, through the shipped workflows.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Stdio};

use crate::hub::{ADMIN, Hub, Merge, PLANNER, SITE};
use crate::support::{Lab, Output, command, have, stored_attempts, wait_until};

const BUSYBOX: &str = "/bin/busybox";
const WALKER: &str = r#"steps=$(busybox sed -n 's/.*problem walk\([0-9]*\).*/\1/p' problem.pddl)
echo "Steps: $steps"
for i in $(busybox seq $steps); do echo "(step p$((i - 1)) p$i)"; done > sas_plan
"#;

/// A registry on loopback. The images that carry its address as a label go with it.
struct Registry {
    process: Child,
    address: String,
}

fn remove_images(label: &str) {
    let filter = format!("label=story={label}");
    let images = Output::of(command("docker").args(["images", "--quiet", "--filter", &filter]));
    Output::of(command("docker").args(["rmi", "--force"]).args(images.stdout.split_whitespace()));
}

impl Registry {
    fn start(folder: &Path) -> Option<Registry> {
        let docker = command("docker").arg("version").output();
        let has_parts = have("Docker", docker.is_ok_and(|output| output.status.success()))
            && have("docker-registry", which::which("docker-registry").is_ok())
            && have("busybox-static", Path::new(BUSYBOX).exists());
        has_parts.then_some(())?;
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string();
        let config =
            format!("version: 0.1\nstorage: {{ inmemory: {{}} }}\nhttp: {{ addr: '{address}' }}");
        std::fs::write(folder.join("registry.yml"), config).unwrap();
        let mut server = command("docker-registry");
        server.arg("serve").arg(folder.join("registry.yml"));
        let process = server.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the registry listens", || TcpStream::connect(&address).is_ok());
        Some(Registry { process, address })
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
        remove_images(&self.address);
    }
}

fn add_walker(lab: &Lab, label: &str) {
    lab.planalyze(&["new", "planner", "walker"]).exits(0);
    let file = |name: &str| format!("catalog/planners/walker/{name}");
    std::fs::copy(BUSYBOX, lab.root.join(file("busybox"))).unwrap();
    lab.write(&file("plan"), WALKER);
    lab.write(
        &file("Dockerfile"),
        format!("FROM scratch\nLABEL story={label}\nCOPY busybox plan /bin/\n"),
    );
    lab.edit(&file("planner.toml"), r#""/opt/planner/plan""#, r#""busybox", "sh", "/bin/plan""#);
    lab.edit(&file("planner.toml"), r#"["plan"]"#, r#"["plan", "busybox"]"#);
    lab.edit(&file("planner.toml"), "[metrics]", "[metrics]\nsteps = 'Steps: (\\d+)'");
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in:\n{text}"));
}

#[test]
fn a_proposal_becomes_a_page_and_a_mail_and_is_refined() {
    let mut hub = Hub::new();
    let Some(smtp) = hub.smtp() else { return };
    let Some(registry) = Registry::start(hub.lab.temp.path()) else { return };
    let label = registry.address.clone();
    hub.between_jobs = Box::new(move || remove_images(&label));
    hub.lab.edit(
        "planalyze.toml",
        "[limits]",
        &format!("registry = '{}/lab'\n[limits]", registry.address),
    );
    hub.push(ADMIN);
    let first = hub.run("push").ran(&["plan", "site", "notify"]);
    assert_eq!(first.log.matches("tool.sh\" install").count(), 1);

    // A fault is marked on its line, and named in a comment.
    let pull = hub.propose("rita", |lab| {
        add_walker(lab, &registry.address);
        lab.experiment(
            "race",
            &["walkr:default", PLANNER],
            "authors = ['rita']\n[limits]\ntime = '20m'",
        );
    });
    let check = hub.check(pull).ended(&[("check", "failure")]).says(
        "::error file=experiments/race.toml,line=1,endLine=1,col=13,endColumn=27::there is no \
         planner `walkr` in catalog/planners%0Afix: did you mean `walker`?\n",
    );
    hub.comment(pull, &check).ran(&["comment"]);
    assert_has(&hub.comments(pull)[0], &["Not ready to merge: 1 fault", "experiments/race.toml:1"]);

    // Once it is fixed, the same comment says what merging means.
    hub.amend(pull, |lab| lab.edit("experiments/race.toml", "walkr", "walker"));
    let check = hub.check(pull).ran(&["check"]);
    hub.comment(pull, &check).ran(&["comment"]);
    let [comment] = &hub.comments(pull)[..] else { panic!("not one comment") };
    assert_has(
        comment,
        &[
            "executes 6 new runs and reuses 0 stored runs. At worst that is 2.00 CPU hours, finished about 1h after it starts in 2 jobs.",
            "Adds the experiment <code>race</code>",
            "Adds the planner <code>walker</code>",
            "builds a new image from <code>catalog/planners/walker/Dockerfile</code>",
            "<code>walker@1</code> has a new command: <code>busybox sh /bin/plan",
            "| walker@1:default | walk/p1 | valid plan | steps | search\\_time |",
        ],
    );

    // The merge runs it in two jobs with one image, and tells its author once the site shows it.
    hub.merge(pull, ADMIN, Merge::Commit);
    let run = hub.run("push").ran(&["plan", "images", "run", "site", "notify"]);
    assert_eq!(run.outputs["shards"], r#"["1/2","2/2"]"#);
    assert_eq!(run.log.matches("building the image").count(), 1, "{}", run.log);
    assert!(!run.log.contains("tool.sh\" install"));
    assert_eq!(stored_attempts(Path::new(hub.remote()), "results").len(), 6);
    let link = format!("{SITE}experiments/race/");
    assert_has(&hub.page("experiments/race/index.html"), &["Proposed by rita, approved by ada"]);
    assert_has(&hub.page("planners/walker/index.html"), &["Proposed by rita, approved by ada"]);
    assert_has(
        &hub.comments(pull)[1],
        &["<code>race</code> is finished", &link, "| walker:default | **3**"],
    );
    let [mail] = &smtp.take()[..] else { panic!("not one mail") };
    assert_eq!(
        (&*mail.subject, &mail.to[..]),
        ("[Bench] race is finished", &["rita@example.org".to_owned()][..])
    );
    assert_has(&mail.plain, &[&link, "walker:default", "Solved"]);
    assert_has(&mail.html, &[&format!("href=\"{link}\""), "<table"]);
    let grep = Output::of(command("grep").args(["-r", "@example.org"]).arg(hub.site()));
    assert_eq!(grep.exits(1).stdout, "");

    // With nothing pending, one job asks GitHub nothing and changes nothing.
    let refs = || crate::support::git(Path::new(hub.remote()), &["for-each-ref"]);
    let before = (refs(), hub.api().requests.len());
    hub.run("schedule").ran(&["plan"]);
    assert_eq!((refs(), hub.api().requests.len()), before);

    // A refinement pays only for what is new.
    let refined = hub.propose("sam", |lab| {
        lab.planalyze(&["new", "experiment", "--from", "race", "--author", "sam"]).exits(0);
        lab.edit("experiments/race-2.toml", PLANNER, "baseline@1:greedy");
    });
    hub.comment(refined, &hub.check(refined).ran(&["check"])).ran(&["comment"]);
    assert_has(&hub.comments(refined)[0], &["executes 3 new runs and reuses 3 stored runs"]);
    hub.review(refined, ADMIN, "APPROVED");
    hub.merge(refined, "sam", Merge::Squash);
    hub.run("push").ran(&["plan", "run", "site", "notify"]);
    assert_eq!(stored_attempts(Path::new(hub.remote()), "results").len(), 9);
    let [mail] = &smtp.take()[..] else { panic!("not one mail") };
    assert_eq!((&*mail.subject, &*mail.to[0]), ("[Bench] race-2 is finished", "sam@example.org"));
    assert_eq!((hub.comments(pull).len(), hub.comments(refined).len()), (2, 2));
    assert_eq!(hub.api().dispatches, 0);
}
