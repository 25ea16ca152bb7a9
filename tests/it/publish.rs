//! `run --publish`, against bare repositories and a real git server.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Child, Stdio};

use crate::stand_in::has;
use crate::support::{
    Lab, Output, column, command, git, have, problem, project, stored_attempts, wait_until,
};

pub const PUBLISH: [&str; 3] = ["run", "--publish", "--allow-host"];

pub fn lab(tasks: usize) -> Lab {
    let lab = Lab::with_tasks(tasks);
    lab.walker("walker", "", "");
    lab.experiment("first", &["walker"], "");
    lab
}

/// `git daemon` on loopback. Unlike a folder, it runs hooks and speaks git's protocol.
pub struct Server {
    pub daemon: Child,
    pub url: String,
}

impl Server {
    pub fn of(remote: &Path) -> Option<Server> {
        let program = Path::new(&git(remote, &["--exec-path"])).join("git-daemon");
        have("git daemon", program.exists()).then_some(())?;
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut daemon = command(program);
        daemon.args(["--listen=127.0.0.1", "--export-all", "--enable=receive-pack", "--reuseaddr"]);
        let daemon =
            daemon.arg(format!("--port={port}")).arg(remote).stderr(Stdio::null()).spawn().unwrap();
        wait_until("git daemon listens", || {
            std::net::TcpStream::connect(("127.0.0.1", port)).is_ok()
        });
        Some(Server { daemon, url: format!("git://127.0.0.1:{port}{}", remote.display()) })
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = (self.daemon.kill(), self.daemon.wait());
    }
}

#[test]
fn a_fresh_clone_has_the_results_and_fetches_logs_on_demand() {
    let lab = lab(2);
    let remote = lab.push();
    lab.planalyze(&PUBLISH).exits(0).says("published");
    assert_eq!(git(&remote, &["rev-parse", "main"]), lab.git(&["rev-parse", "HEAD"]));
    assert_eq!(lab.executions().len(), 2);

    let clone = Lab::clone_of(&remote);
    clone.planalyze(&["status"]).exits(0).says("done");
    let runs = clone.runs("first");
    assert_eq!(clone.git(&["for-each-ref", "refs/planalyze/logs"]), "");
    assert_eq!(runs, lab.runs("first"));
    assert_eq!(column(&runs, "/source"), ["published", "published"]);
    let commit = lab.git(&["rev-parse", "HEAD"]);
    clone
        .planalyze(&["log", runs[1]["id"].as_str().unwrap()])
        .exits(0)
        .says("Steps: 2")
        .says(&commit);

    let before = git(&remote, &["for-each-ref"]);
    clone.planalyze(&PUBLISH).exits(0).says("Nothing to run");
    clone.run(&[]).says("Nothing to run");
    assert_eq!(git(&remote, &["for-each-ref"]), before);
    assert_eq!(lab.executions().len(), 0);
}

#[test]
fn trials_and_published_runs_never_stand_in_for_each_other() {
    let lab = lab(2);
    let remote = lab.push();
    lab.run(&[]);
    assert_eq!(git(&remote, &["for-each-ref", "--format=%(refname)"]), "refs/heads/main");
    lab.planalyze(&["status", "--published"]).says("pending");
    lab.planalyze(&PUBLISH).exits(0);
    assert_eq!(lab.executions(), ["1", "1", "2", "2"]);
    assert_eq!(stored_attempts(&remote, "results").len(), 2);
    assert_eq!(lab.runs("first")[0]["source"], "published");

    lab.write("catalog/domains/walk/p3.pddl", problem(3));
    assert_eq!(lab.runs("first")[0]["source"], "trials");
}

#[test]
fn only_what_was_merged_is_published() {
    let lab = lab(1);
    lab.planalyze(&PUBLISH).exits(2).snapshot();
    let remote = lab.push();
    lab.write("experiments/new.toml", lab.read("experiments/first.toml"));
    lab.planalyze(&PUBLISH).exits(2).snapshot();
    lab.write(".git/info/exclude", "new.toml");
    lab.planalyze(&[&PUBLISH[..], &["new"]].concat()).exits(2).snapshot();
    lab.write(".git/info/exclude", "");
    lab.commit();
    lab.git(&["push", "--quiet", "origin", "main:proposal"]);
    lab.planalyze(&PUBLISH).exits(2).snapshot();
    assert_eq!(lab.executions().len(), 0);
    assert_eq!(git(&remote, &["branch", "--list", "results"]), "");
}

#[test]
fn a_shallow_checkout_publishes_though_a_merge_overtook_it() {
    let lab = lab(1);
    lab.commit();
    let remote = lab.push();
    let Some(server) = Server::of(&remote) else { return };
    let job = Lab::empty();
    std::fs::remove_dir_all(&job.root).unwrap();
    git(job.temp.path(), &["clone", "--quiet", "--depth=1", &server.url, "lab"]);
    lab.push();
    job.planalyze(&PUBLISH).exits(0).says("Executed 1 run");
    assert_eq!(stored_attempts(&remote, "results").len(), 1);
}

#[test]
fn a_rejected_push_loses_nothing() {
    let lab = lab(2);
    let remote = lab.push();
    let Some(server) = Server::of(&remote) else { return };
    lab.git(&["remote", "set-url", "origin", &server.url]);
    let hook = remote.join("hooks/update");
    std::fs::write(&hook, "#!/bin/sh\n[ \"$1\" != refs/heads/results ]").unwrap();
    std::fs::set_permissions(&hook, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    lab.planalyze(&PUBLISH).exits(2).says("hook declined").says("safe in this clone");
    assert_eq!(lab.executions().len(), 2);

    std::fs::remove_file(hook).unwrap();
    lab.planalyze(&PUBLISH).exits(0);
    assert_eq!(lab.executions().len(), 0);
    assert_eq!(column(&Lab::clone_of(&server.url).runs("first"), "/outcome"), ["solved", "solved"]);
}

fn eight_shards_lose_nothing(lab: &Lab, remote: &Path, url: &str) {
    let clones: Vec<Lab> = (0..8).map(|_| Lab::clone_of(url)).collect();
    std::thread::scope(|scope| {
        for (index, clone) in clones.iter().enumerate() {
            scope.spawn(move || {
                // Six start together; two start late, when others have published.
                std::thread::sleep(std::time::Duration::from_millis(
                    700 * index.saturating_sub(5) as u64,
                ));
                Output::of(clone.command(&PUBLISH).args(["--shard", &format!("{}/8", index + 1)]))
                    .exits(0);
            });
        }
    });
    let mut executions = lab.executions();
    assert_eq!(executions.len(), 40);
    executions.dedup();
    assert_eq!((executions.len(), stored_attempts(remote, "results").len()), (40, 40));
    assert_eq!(column(&Lab::clone_of(url).runs("first"), "/outcome"), ["solved"; 40]);
    assert_eq!(git(remote, &["ls-tree", "results:manifests/first"]).lines().count(), 1);
    git(remote, &["fsck", "--strict"]);
}

#[test]
fn eight_publishers_share_a_folder() {
    let lab = lab(40);
    let remote = lab.push();
    eight_shards_lose_nothing(&lab, &remote, remote.to_str().unwrap());
}

#[test]
fn eight_publishers_share_a_server() {
    let lab = lab(40);
    let remote = lab.push();
    let Some(server) = Server::of(&remote) else { return };
    eight_shards_lose_nothing(&lab, &remote, &server.url);
}

#[test]
fn a_shallow_clone_of_a_folder_reads_and_publishes() {
    let lab = lab(1);
    let url = format!("file://{}", lab.push().display());
    lab.planalyze(&PUBLISH).exits(0);
    lab.write("catalog/domains/walk/p2.pddl", problem(2));
    lab.push();
    let job = Lab::empty();
    std::fs::remove_dir_all(&job.root).unwrap();
    git(job.temp.path(), &["clone", "--quiet", "--depth=1", &url, "lab"]);
    job.planalyze(&["status"]).exits(0).says("1/2");
    job.planalyze(&PUBLISH).exits(0).says("Executed 1 run");
    job.git(&["fsck"]);
}

#[test]
fn a_token_publishes_over_https_to_a_server_whose_certificate_is_trusted() {
    if !(has(&["openssl", "version"]) && has(&["python3", "--version"])) {
        return;
    }
    let lab = lab(2);
    let (remote, folder) = (lab.push(), lab.temp.path());
    let certificate = crate::support::certify(folder);
    let mut python = command("python3");
    python.arg(project().join("tests/it/hub/https_server.py")).arg(folder).stderr(Stdio::null());
    let mut daemon = python.stdout(Stdio::piped()).spawn().unwrap();
    let port = BufReader::new(daemon.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let server = Server { daemon, url: format!("https://127.0.0.1:{port}") };
    lab.git(&["remote", "set-url", "origin", &format!("{}/remote.git", server.url)]);

    let trust = |is_trusted: bool| {
        ["SSL_CERT_FILE", "GIT_SSL_CAINFO"]
            .map(|name| (name, &certificate))
            .into_iter()
            .filter(move |_| is_trusted)
    };
    let publish = |token: &str, is_trusted: bool| {
        let mut publish = lab.command(&PUBLISH);
        publish.env("GITHUB_SERVER_URL", &server.url).env("GITHUB_TOKEN", token);
        Output::of(publish.envs(trust(is_trusted)))
    };
    publish("secret", false).exits(2).says("certificate");
    publish("wrong", true).exits(2).says("GITHUB_TOKEN was not accepted");
    // Git itself logs the arguments of all that it starts.
    let trace = folder.join("trace");
    let mut traced = lab.command(&PUBLISH);
    traced
        .env("GITHUB_SERVER_URL", &server.url)
        .env("GITHUB_TOKEN", "secret")
        .env("GIT_TRACE2", &trace);
    let output = Output::of(traced.envs(trust(true))).exits(0);
    assert_eq!(stored_attempts(&remote, "results").len(), 2);
    assert!(lab.read("../trace").contains("git push"));
    let files = walkdir::WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter_map(|it| std::fs::read(it.path()).ok());
    for bytes in files.chain([output.stderr.into_bytes()]) {
        for token in ["secret", "eC1hY2Nlc3MtdG9rZW46c2VjcmV0"] {
            assert!(memchr::memmem::find(&bytes, token.as_bytes()).is_none());
        }
    }

    // A stale token neither hides the user's own credentials nor has them erased.
    lab.write("../credentials", server.url.replace("//", "//x-access-token:secret@") + "\n");
    lab.git(&[
        "config",
        "credential.helper",
        &format!("store --file {}/credentials", folder.display()),
    ]);
    lab.write("catalog/domains/walk/p3.pddl", problem(3));
    lab.commit();
    lab.git(&["push", "--quiet", "../remote.git", "main"]);
    publish("wrong", true).exits(0).says("Executed 1 run");

    // The API has a client of its own.
    for (is_trusted, words) in [(false, "certificate"), (true, "with 401")] {
        let mut doctor = lab.command(&["doctor"]);
        doctor.env("GITHUB_API_URL", &server.url).env("GITHUB_REPOSITORY", "lab/bench");
        Output::of(doctor.env("GITHUB_TOKEN", "wrong").envs(trust(is_trusted))).says(words);
    }
}
