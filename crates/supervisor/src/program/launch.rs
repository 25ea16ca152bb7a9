//! Forks the planner's first process and holds it, fully prepared, until the clocks start.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::fchown;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::cgroup::Cgroup;
use crate::protocol::Request;
use crate::sandbox::Sandbox;
use crate::sys::{self, Flag, Pid, Resource, Trace, context};
use crate::{seccomp, terminal};

/// Follow fork, vfork, clone, exec, exit and filtered calls, and kill the tracees if we die.
const TRACE_OPTIONS: i32 = 0x2 | 0x4 | 0x8 | 0x10 | 0x40 | 0x80 | 0x10_0000;

pub struct Child {
    pub pid: Pid,
    line: UnixStream,
}

fn prepare(sandbox: &Sandbox, request: &Request) -> io::Result<()> {
    sys::new_session();
    sys::set_flag(Flag::NoNewPrivileges, 1)?;
    // When memory runs out, the kernel is to kill the planner and not us.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
    std::env::set_current_dir(&sandbox.scratch.folder)?;
    if sandbox.cgroup().is_some_and(Cgroup::has_own_share) {
        // This costs the planner nothing, and lets us act before a crowd of its processes.
        sys::set_nice(19);
    }
    if let Some(user) = sandbox.user {
        return sys::become_user(user);
    }
    sys::set_limits(Resource::FileSize, request.limits.scratch, request.limits.scratch)?;
    sys::set_flag(Flag::ParentDeathSignal, sys::SIGKILL)?;
    if request.lists_files && sandbox.is_tracing {
        seccomp::stop_at_files()?;
    }
    Ok(())
}

/// Replaces this process by the planner, or says why that failed.
fn execute(sandbox: &Sandbox, request: &Request, [stdout, stderr]: [File; 2]) -> String {
    let Some((program, arguments)) = request.command.split_first() else {
        return "the command is empty".to_owned();
    };
    let mut command = Command::new(program);
    command.args(arguments).env_clear().envs(request.env.iter().cloned());
    command.stdin(Stdio::null()).stdout(stdout).stderr(stderr);
    sys::block_signals(0);
    let error = command.exec();

    let path = request.env.iter().find(|(name, _)| name == "PATH").map_or("", |(_, path)| path);
    let exists = match program.contains('/') {
        true => Path::new(program).exists(),
        false => path.split(':').any(|folder| Path::new(folder).join(program).exists()),
    };
    let place = if sandbox.is_in_image() { "in the image" } else { "on this computer" };
    let cause = match error.kind() {
        io::ErrorKind::NotFound if exists => format!(
            "its interpreter or dynamic loader is not {place} (or its #! line ends in CRLF)"
        ),
        io::ErrorKind::NotFound => format!("there is no such program {place} (PATH is {path})"),
        io::ErrorKind::PermissionDenied if sandbox.is_in_image() => {
            "permission denied; planners run unprivileged, so the program and its folders must be \
             readable and executable by everyone"
                .to_owned()
        }
        _ => error.to_string(),
    };
    format!("cannot start `{program}`: {cause}")
}

/// Our end, which never blocks, and the planner's.
fn pipe() -> io::Result<(File, File)> {
    let (ours, theirs) = io::pipe()?;
    sys::prepare_pipe(&ours)?;
    Ok((OwnedFd::from(ours).into(), OwnedFd::from(theirs).into()))
}

/// Returns the held child, with its stdout and stderr.
pub fn fork(
    sandbox: &Sandbox,
    request: &Request,
    prints_plans: bool,
) -> io::Result<(Child, [File; 2])> {
    let (mut line, mut theirs) = UnixStream::pair()?;
    let (stdout, out) = match prints_plans {
        true => context(terminal::open(), "open a terminal (/dev/ptmx) for the plans on stdout")?,
        false => pipe()?,
    };
    let (stderr, err) = pipe()?;
    if sandbox.user.is_some() {
        // Otherwise the planner could not open /dev/stdout.
        [&out, &err].iter().try_for_each(|end| fchown(end, sandbox.user, sandbox.user))?;
    }
    sys::trim_heap();
    let Some(pid) = context(sys::fork(), "start a process")? else {
        drop(line);
        // Says how a step went, and waits to be let on.
        let mut step = |done: io::Result<()>| {
            let code = done.err().map_or(0, |error| error.raw_os_error().unwrap_or(1) as u8);
            theirs.write_all(&[code]).and_then(|()| theirs.read_exact(&mut [0])).is_ok()
        };
        // We can be traced only while we are still the supervisor's user.
        if step(sys::set_flag(Flag::Dumpable, 1)) && step(prepare(sandbox, request)) {
            let _ = theirs.write_all(execute(sandbox, request, [out, err]).as_bytes());
        }
        sys::_exit(127)
    };
    drop((theirs, out, err));
    let await_step = |mut line: &UnixStream| {
        let mut code = [0];
        let done = line.read_exact(&mut code).and_then(|()| match code {
            [0] => Ok(()),
            [code] => Err(io::Error::from_raw_os_error(code.into())),
        });
        context(done, "prepare the planner's process")
    };
    await_step(&line)?;
    if sandbox.is_tracing {
        context(sys::trace(Trace::Seize, pid, TRACE_OPTIONS), "follow the planner")?;
    }
    line.write_all(&[0])?;
    await_step(&line)?;
    Ok((Child { pid, line }, [stdout, stderr]))
}

impl Child {
    pub fn release(&mut self) -> io::Result<()> {
        self.line.write_all(&[0])
    }

    /// Why the command could not be started. Ask once the child has ended.
    pub fn failure(mut self) -> Option<String> {
        let mut reason = String::new();
        self.line.read_to_string(&mut reason).ok().filter(|&length| length > 0).map(|_| reason)
    }
}
