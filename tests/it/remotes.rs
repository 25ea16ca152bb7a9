//! Remotes as people have them: behind SSH aliases, beside forks, and cloned in part.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Stdio;

use crate::publish::{PUBLISH, Server, lab};
use crate::support::{
    Lab, Output, column, command, git, have, problem, stored_attempts, wait_until,
};

/// Serves `folder`'s repositories as the host `lab-host`, to the SSH command that it returns.
fn sshd(folder: &Path) -> Option<(Server, String)> {
    let program = Path::new("/usr/sbin/sshd");
    have("sshd", program.exists()).then_some(())?;
    let _ = std::fs::create_dir("/run/sshd");
    for key in ["host_key", "own_key"] {
        let mut keygen = command("ssh-keygen");
        Output::of(keygen.args(["-q", "-t", "ed25519", "-N", "", "-f"]).arg(folder.join(key)))
            .exits(0);
    }
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let dir = folder.display();
    let server = format!(
        "ListenAddress 127.0.0.1:{port}\nHostKey {dir}/host_key\nAuthorizedKeysFile {dir}/own_key.pub\n\
         StrictModes no\nPidFile none\nPasswordAuthentication no\nUsePAM yes\n"
    );
    let client = format!(
        "Host lab-host\nHostName 127.0.0.1\nPort {port}\nIdentityFile {dir}/own_key\nIdentitiesOnly yes\n\
         IdentityAgent none\nBatchMode yes\nUserKnownHostsFile {dir}/known\nStrictHostKeyChecking accept-new\n"
    );
    std::fs::write(folder.join("sshd_config"), server).unwrap();
    std::fs::write(folder.join("ssh_config"), client).unwrap();
    let mut daemon = command(program);
    let daemon =
        daemon.args(["-D", "-e", "-f"]).arg(folder.join("sshd_config")).stderr(Stdio::null());
    let server =
        Server { daemon: daemon.spawn().unwrap(), url: format!("lab-host:{dir}/remote.git") };
    wait_until("sshd listens", || TcpStream::connect(("127.0.0.1", port)).is_ok());
    Some((server, format!("ssh -F {dir}/ssh_config")))
}

#[test]
fn an_ssh_alias_with_its_own_port_and_key_publishes_and_fetches() {
    let lab = lab(2);
    let remote = lab.push();
    let Some((server, ssh)) = sshd(lab.temp.path()) else { return };
    let setting = format!("--config=core.sshCommand={ssh}");
    let job = Lab::clone_with(&server.url, &[&setting]);
    job.planalyze(&PUBLISH).exits(0).says("Executed 2 runs");
    assert_eq!(stored_attempts(&remote, "results").len(), 2);
    let reader = Lab::clone_with(&server.url, &[&setting]);
    reader
        .planalyze(&["log", reader.runs("first")[1]["id"].as_str().unwrap()])
        .exits(0)
        .says("Steps: 2");

    // Behind an alias, GitHub is still asked who approved a change.
    job.git(&["remote", "set-url", "origin", "lab-host:lab/bench.git"]);
    let mut doctor = job.command(&["doctor"]);
    let api = crate::hub::Hub::new();
    doctor.env("GITHUB_SERVER_URL", "https://127.0.0.1").env("GITHUB_API_URL", &api.api().url);
    Output::of(doctor.env("GITHUB_TOKEN", "contents:read"));
    assert!(format!("{:?}", api.api().requests).contains("GET"));

    std::fs::write(lab.temp.path().join("own_key.pub"), "").unwrap();
    reader.planalyze(&PUBLISH).exits(2).says("Permission denied (publickey");
}

#[test]
fn what_needs_no_remote_needs_no_git() {
    let lab = Lab::with_tasks(2);
    lab.write("catalog/planners/b/planner.toml", "builtin = 'search'");
    lab.experiment("first", &["b"], "");
    lab.push();
    lab.planalyze(&PUBLISH).exits(0);
    lab.experiment("second", &["b"], "epoch = 2");
    let without = |args: &[&str]| Output::of(lab.command(args).env("PATH", "/nowhere"));
    without(&["check", "--base", "origin/main"]).exits(0).snapshot();
    without(&["run"]).exits(0).says("Executed 2 runs");
    without(&["report", "first"]).exits(0).says("solves 2 of 2");
    without(&["site", "--out", "../site"]).exits(0);
    without(&["repair"]).exits(0).snapshot();
    without(&PUBLISH).exits(2).snapshot_stderr();
}

#[test]
fn a_fork_reads_the_labs_results_and_not_its_own_old_copy() {
    let lab = lab(2);
    let remote = lab.push();
    lab.planalyze(&PUBLISH).exits(0);
    git(lab.temp.path(), &["clone", "--quiet", "--bare", "remote.git", "fork.git"]);
    lab.planalyze(&["retract", "--machine", "default", "--reason", "bad", "--publish"]).exits(0);
    lab.experiment("second", &["walker"], "epoch = 2");
    lab.push();
    lab.planalyze(&[&PUBLISH[..], &["second"]].concat()).exits(0);

    let fork = Lab::clone_of(lab.temp.path().join("fork.git"));
    fork.experiment("second", &["walker"], "epoch = 2");
    let states = || {
        column(
            fork.planalyze(&["status", "--format", "json"]).exits(0).json().as_array().unwrap(),
            "/state",
        )
    };
    assert_eq!(states(), ["done", "pending"]);
    fork.git(&["remote", "add", "upstream", remote.to_str().unwrap()]);
    assert_eq!(states(), ["pending", "done"]);
    fork.planalyze(&["log", fork.runs("second")[0]["id"].as_str().unwrap()])
        .exits(0)
        .says("Steps: 1");
    fork.git(&["config", "planalyze.remote", "origin"]);
    assert_eq!(states(), ["done", "pending"]);
    fork.git(&["config", "planalyze.remote", "gone"]);
    fork.planalyze(&["status"]).exits(2).snapshot();
    fork.git(&["config", "--unset", "planalyze.remote"]);

    // Under any name, the one remote with results is the lab's; one with more casts doubt.
    fork.git(&["remote", "rename", "upstream", "lab"]);
    fork.planalyze(&["status"]).exits(2).snapshot();
    fork.git(&["remote", "remove", "origin"]);
    fork.git(&["remote", "add", "other", "../nowhere.git"]);
    assert_eq!(states(), ["pending", "done"]);
}

#[test]
fn a_lab_that_began_as_a_fork_is_asked_and_publishes_nothing_upstream() {
    let lab = lab(1);
    lab.push();
    git(lab.temp.path(), &["clone", "--quiet", "--bare", "remote.git", "template.git"]);
    lab.planalyze(&PUBLISH).exits(0);
    lab.git(&["remote", "add", "upstream", "../template.git"]);
    lab.planalyze(&PUBLISH).exits(2).says("upstream or origin");
    lab.planalyze(&["doctor"]).exits(1).says("upstream or origin");
    lab.git(&["config", "planalyze.remote", "origin"]);
    lab.planalyze(&PUBLISH).exits(0).says("Nothing to run");
    assert_eq!(git(&lab.temp.path().join("template.git"), &["branch", "--list", "results"]), "");
}

#[test]
fn a_partial_clone_reads_and_publishes() {
    for filter in ["--filter=blob:none", "--filter=tree:0"] {
        let lab = lab(2);
        let remote = lab.push();
        lab.planalyze(&PUBLISH).exits(0);
        lab.write("catalog/domains/walk/p2.pddl", problem(3));
        lab.push();
        git(&remote, &["config", "uploadpack.allowFilter", "true"]);
        let job = Lab::clone_with(format!("file://{}", remote.display()), &[filter]);
        assert!(
            job.git(&["rev-list", "--objects", "--missing=print", "origin/results"]).contains('?')
        );
        job.planalyze(&["status"]).exits(0).says("1/2");
        job.planalyze(&["check", "--base", "HEAD~1"]).exits(0).snapshot();
        job.planalyze(&PUBLISH).exits(0).says("Executed 1 run");
        job.planalyze(&["log", job.runs("first")[0]["id"].as_str().unwrap()])
            .exits(0)
            .says("Steps: 1");
        job.planalyze(&["site", "--out", "../site"]).exits(0);
        job.planalyze(&["repair"]).exits(0).snapshot();
        assert_eq!(stored_attempts(&remote, "results").len(), 3);
    }
}

#[test]
fn gits_newer_formats_work() {
    for format in ["--object-format=sha256", "--ref-format=reftable"] {
        let lab = lab(12);
        std::fs::remove_dir_all(lab.root.join(".git")).unwrap();
        let init = ["init", "--initial-branch=main", format];
        let made = Output::of(command("git").current_dir(&lab.root).args(init));
        if !have(&format!("git init {format}"), made.code == Some(0)) {
            continue;
        }
        lab.git(&[&init[..], &["--bare", "../remote.git"]].concat());
        lab.git(&["remote", "add", "origin", "../remote.git"]);
        lab.run(&[]);
        let remote = lab.push();
        lab.planalyze(&PUBLISH).exits(0).says("Executed 12 runs");
        lab.planalyze(&["repair"]).exits(0).snapshot();
        Lab::clone_of(&remote).planalyze(&PUBLISH).exits(0).says("Nothing to run");
    }
}

#[test]
fn a_partial_clone_works_out_approvals() {
    let hub = crate::hub::Hub::new();
    hub.lab.experiment("bad", &[crate::hub::PLANNER], "");
    hub.push("sam");
    hub.accept(|lab| lab.write("catalog/people/ada.toml", "role = 'admin'\nname = 'Ada'"));
    git(hub.remote().as_ref(), &["config", "uploadpack.allowFilter", "true"]);
    let job = Lab::clone_with(format!("file://{}", hub.remote()), &["--filter=tree:0"]);
    hub.planalyze_in(&job, &["run", "--publish"]).exits(0).snapshot_stderr();
}

#[test]
fn shallow_and_single_branch_clones_get_new_results_with_a_pull() {
    for option in ["--depth=1", "--single-branch"] {
        let lab = lab(1);
        let remote = lab.push();
        lab.planalyze(&PUBLISH).exits(0);
        let clone = Lab::clone_with(format!("file://{}", remote.display()), &[option]);
        clone.planalyze(&["status"]).exits(0).says("1/1");
        lab.planalyze(&["retract", "--machine", "default", "--reason", "x", "--publish"]).exits(0);
        clone.git(&["pull", "--quiet", "--ff-only"]);
        clone.planalyze(&["status"]).exits(0).says("0/1");
    }
}

#[test]
fn a_push_url_of_another_repository_is_named_as_the_cause() {
    let lab = lab(1);
    let remote = lab.push();
    git(lab.temp.path(), &["clone", "--quiet", "--bare", "remote.git", "other.git"]);
    lab.git(&["remote", "set-url", "--push", "origin", "../other.git"]);
    lab.planalyze(&PUBLISH);
    lab.planalyze(&PUBLISH).exits(2).snapshot_stderr();
    lab.planalyze(&["repair", "--restore"]).exits(2).snapshot();
    lab.git(&["config", "--unset", "remote.origin.pushurl"]);
    lab.planalyze(&["repair", "--restore"]).exits(0);
    lab.planalyze(&PUBLISH).exits(0).says("Nothing to run");
    assert_eq!(stored_attempts(&remote, "results").len(), 1);
}
