//! Interruptions and failing machines lose no finished run and leave nothing behind.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::thread;

use rustix::process::{Pid, Signal, kill_process};

use crate::stand_in::{StandIn, docker, ended, eventually, has, has_docker};

fn versions() -> &'static [&'static str] {
    if has_docker() { &["host", "docker"] } else { &["host"] }
}

/// Starts `run` and returns once the planner `sleeps` is running, which it does for ten minutes.
fn start_until_asleep(lab: &StandIn) -> Child {
    let mut child = lab.start(&["run", "--allow-host", "-j", "1"]);
    eventually("a planner sleeps", || {
        assert!(child.try_wait().unwrap().is_none(), "planalyze has ended");
        lab.running() == ["sleeps"]
    });
    child
}

fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

/// Stands between a lab and the daemon, so that the daemon can seem to die.
struct Proxy {
    socket: std::path::PathBuf,
    connections: Arc<Mutex<Vec<UnixStream>>>,
}

impl Proxy {
    /// Passes the daemon's answers through `edit`.
    fn start(lab: &mut StandIn, edit: fn(&mut [u8])) -> Proxy {
        let host = docker(&["context", "inspect", "-f", "{{.Endpoints.docker.Host}}"]);
        let daemon = host.trim().trim_start_matches("unix://").to_owned();
        let proxy = Proxy { socket: lab.beside("docker.sock"), connections: Arc::default() };
        lab.env.push(("DOCKER_HOST", format!("unix://{}", proxy.socket.display())));
        let (listener, connections) =
            (UnixListener::bind(&proxy.socket).unwrap(), proxy.connections.clone());
        let pass = |mut from: UnixStream, mut to: UnixStream, edit: fn(&mut [u8])| {
            thread::spawn(move || -> io::Result<()> {
                let mut buffer = vec![0; 1 << 16];
                while let Ok(length @ 1..) = from.read(&mut buffer) {
                    edit(&mut buffer[..length]);
                    to.write_all(&buffer[..length])?;
                }
                to.shutdown(Shutdown::Write)
            })
        };
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let server = UnixStream::connect(&daemon).unwrap();
                let copy = |stream: &UnixStream| stream.try_clone().unwrap();
                connections.lock().unwrap().extend([copy(&client), copy(&server)]);
                pass(copy(&client), copy(&server), |_| {});
                pass(server, client, edit);
            }
        });
        proxy
    }

    fn die(self) {
        std::fs::remove_file(&self.socket).unwrap();
        for connection in self.connections.lock().unwrap().iter() {
            let _ = connection.shutdown(Shutdown::Both);
        }
    }
}

/// Overwrites what follows `key` in an answer.
fn overwrite(answer: &mut [u8], key: &str, value: &str) {
    if let Some(at) = memchr::memmem::find(answer, key.as_bytes()) {
        answer[at..at + value.len()].copy_from_slice(value.as_bytes());
    }
}

#[test]
fn ctrl_c_and_sigterm_save_finished_runs_and_leave_nothing() {
    for version in versions() {
        let lab = StandIn::new();
        lab.experiment("e", &[format!("{version}:plans"), format!("{version}:sleeps")], "");
        for sent in [Signal::INT, Signal::TERM] {
            let child = start_until_asleep(&lab);
            signal(&child, sent);
            // On a crowded machine, it may leave the last of the work to the daemon.
            if ended(child).exits(2).says("interrupt").stderr.contains("not waiting") {
                eventually("nothing is left", || lab.leftovers().is_empty());
            }
            assert_eq!(lab.leftovers(), [""; 0]);
            assert_eq!(lab.outcomes("e"), ["plans solved"]);
        }
    }
}

#[test]
fn planners_and_containers_die_with_a_killed_planalyze() {
    for version in versions() {
        let lab = StandIn::new();
        lab.experiment("e", &[format!("{version}:sleeps")], "");
        let child = start_until_asleep(&lab);
        signal(&child, Signal::KILL);
        assert_eq!(ended(child).code, None);
        eventually("nothing is left", || lab.leftovers().is_empty());
    }
}

#[test]
fn the_next_run_sweeps_up_after_a_dead_process_only() {
    if !has_docker() {
        return;
    }
    let lab = StandIn::new();
    lab.experiment("e", &["docker:sleeps"], "");
    let living = start_until_asleep(&lab);
    let filter = format!("label=stand-in={}", lab.mark);
    let listed = docker(&["ps", "--filter", &filter, "--format", "{{.Names}} {{.Image}}"]);
    let (name, image) = listed.trim().split_once(' ').unwrap();
    // The same process id, with another start time.
    let orphan = format!("{}-1-0", name.rsplitn(3, '-').last().unwrap());
    docker(&["create", "--name", &orphan, "--label=org.planalyze.pid=1", image, "x"]);

    let next = StandIn::new();
    std::fs::create_dir_all(next.beside("tmp").join(&orphan).join("run")).unwrap();
    next.experiment("e", &["docker:plans"], "");
    next.planalyze(&["run"]).exits(0);
    assert_eq!(next.leftovers(), [""; 0]);
    assert_eq!(docker(&["ps", "-a", "--filter", &filter, "--format", "{{.Names}}"]).trim(), name);
    signal(&living, Signal::TERM);
    ended(living).exits(2);
}

#[test]
fn with_no_daemon_the_rest_runs() {
    let mut lab = StandIn::new();
    lab.env.push(("DOCKER_HOST", format!("unix://{}", lab.beside("none.sock").display())));
    lab.experiment("e", &["docker:waits", "host:plans"], "");
    let output = lab.planalyze(&["run", "--allow-host"]).exits(2);
    assert_eq!(output.stderr.matches("no Docker daemon answers").count(), 1, "{}", output.stderr);
    assert_eq!(lab.outcomes("e"), ["plans solved"]);
    let doctor = lab.planalyze(&["doctor"]);
    assert!(doctor.stdout.contains("start Docker, or set DOCKER_HOST"), "{doctor:?}");
}

#[test]
fn a_dying_daemon_leaves_its_runs_pending_and_the_others_go_on() {
    if !has_docker() {
        return;
    }
    let mut lab = StandIn::new();
    let proxy = Proxy::start(&mut lab, |_| {});
    lab.experiment("e", &["docker:first", "docker:sleeps", "docker:never", "host:last"], "");
    let child = start_until_asleep(&lab);
    proxy.die();
    ended(child).exits(2).says("the Docker daemon has stopped answering");
    assert_eq!(lab.outcomes("e"), ["first solved", "last solved"]);
    eventually("nothing is left", || lab.leftovers().is_empty());
}

#[test]
fn a_daemon_that_cannot_limit_memory_is_refused() {
    if !has_docker() {
        return;
    }
    let mut lab = StandIn::new();
    // Of the same length, so that the answer stays well-formed.
    let _proxy = Proxy::start(&mut lab, |answer| {
        overwrite(answer, r#""MemoryLimit":true,"SwapLimit""#, r#""MemoryLimit":false,"SwapLimi""#);
    });
    lab.experiment("e", &["docker:plans"], "");
    lab.planalyze(&["run"]).exits(2).says("cannot limit memory").says("cgroup");
    assert!(lab.planalyze(&["doctor"]).stdout.contains("cannot limit memory"));
}

#[test]
fn a_container_whose_limit_was_dropped_is_refused() {
    if !has_docker() {
        return;
    }
    let mut lab = StandIn::new();
    // The warning takes its room from the container's id.
    let _proxy = Proxy::start(&mut lab, |answer| {
        let (old, new) = (br#"","Warnings":[]}"#, br#"","Warnings":["Limit discarded."]}"#);
        if let Some(end) = memchr::memmem::find(answer, old).map(|at| at + old.len()) {
            answer[end - new.len()..end].copy_from_slice(new);
        }
    });
    lab.experiment("e", &["docker:plans"], "");
    lab.planalyze(&["run"]).exits(2).says("cannot enforce the limits (Limit discarded.)");
    assert_eq!((lab.runs("e").len(), lab.leftovers().len()), (0, 0));
}

#[test]
fn a_daemon_on_another_machine_is_asked_for_its_cores() {
    if !has_docker() {
        return;
    }
    let mut lab = StandIn::new();
    let _proxy = Proxy::start(&mut lab, |answer| {
        overwrite(answer, r#""KernelVersion":""#, r#""KernelVersion":"x"#);
    });
    lab.experiment("e", &["docker:leaves-its-core", "host:plans"], "");
    lab.planalyze(&["run", "--allow-host"]).exits(0);
    assert_eq!(lab.outcomes("e"), ["leaves-its-core solved", "plans solved"]);
}

#[test]
fn a_killed_container_is_not_the_planners_result() {
    if !has_docker() {
        return;
    }
    let lab = StandIn::new();
    lab.experiment("e", &["docker:sleeps", "docker:plans"], "");
    let child = start_until_asleep(&lab);
    docker(&[
        "kill",
        docker(&["ps", "-q", "--filter", &format!("label=stand-in={}", lab.mark)]).trim(),
    ]);
    ended(child).exits(2).says("lost the supervisor");
    assert_eq!(lab.outcomes("e"), ["plans solved"]);
}

#[test]
fn a_full_disk_is_not_the_planners_result() {
    // A small disk, in a mount namespace of its own.
    if !has(&["unshare", "-Urm", "true"]) {
        return;
    }
    let lab = StandIn::new();
    lab.experiment("e", &["host:floods-the-disk", "host:plans"], "");
    let script = r#"mount -t tmpfs -o size=8m small "$TMPDIR" && exec "$0" run --allow-host -j 1"#;
    let mut command = Command::new("unshare");
    command.args(["-Urm", "sh", "-c", script, env!("CARGO_BIN_EXE_planalyze")]);
    let output = command.env("TMPDIR", lab.beside("tmp")).current_dir(&lab.root).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(2) && said.contains("is full"), "{said}");
    assert_eq!(lab.outcomes("e"), ["plans solved"]);
}

#[test]
fn a_budget_starts_no_run_that_might_outlast_it() {
    let lab = StandIn::new();
    lab.experiment("long", &["host:sleeps"], "[limits]\ntime = '10m'");
    lab.experiment("short", &["host:plans"], "[limits]\ntime = '10s'");
    lab.planalyze(&["run", "--allow-host", "--budget", "5m"]).exits(0).says("budget");
    assert_eq!((lab.runs("long").len(), lab.runs("short").len()), (0, 1));
}

#[test]
fn limits_that_the_machine_cannot_give_are_refused_with_a_fix() {
    let lab = StandIn::new();
    lab.experiment("memory", &["host:plans"], "[limits]\nmemory = '100TiB'");
    lab.experiment("cores", &["host:plans"], "[limits]\ncores = 1000");
    lab.experiment("fits", &["host:plans"], "");
    lab.planalyze(&["run", "--allow-host", "-j", "1000"])
        .exits(2)
        .says("set `memory = ")
        .says("lower `cores`")
        .says("-j 1000 is lowered");
    assert_eq!(["memory", "cores", "fits"].map(|name| lab.runs(name).len()), [0, 0, 1]);
}

#[test]
fn a_host_planner_that_is_rebuilt_meanwhile_is_not_stored_under_its_old_name() {
    let lab = StandIn::new();
    lab.experiment("e", &["host:sleeps"], "[limits]\nwall_time = '3s'");
    let child = start_until_asleep(&lab);
    let program = lab.root.join("catalog/planners/s").join(&lab.mark);
    std::fs::copy(&program, lab.beside("new")).unwrap();
    std::fs::rename(lab.beside("new"), program).unwrap();
    ended(child).exits(2).says("changed after the lab was loaded");
    assert_eq!(lab.runs("e").len(), 0);
}
