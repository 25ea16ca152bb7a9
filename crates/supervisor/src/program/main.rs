//! The supervisor program. It has one thread and no dependency; see the library for how to use it.

#[cfg(not(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64"))))]
compile_error!("Planalyze measures planners on Linux (x86-64 or AArch64); on Windows, use WSL 2");

mod capture;
mod cgroup;
mod delay;
mod glob;
mod launch;
#[path = "../machine.rs"]
mod machine;
mod memory;
mod opened;
mod plans;
mod printed;
mod procfs;
#[allow(dead_code, reason = "the library uses the rest")]
#[path = "../protocol.rs"]
mod protocol;
mod referee;
mod rlimits;
mod run;
mod sandbox;
mod scratch;
mod seccomp;
mod shared;
mod sys;
mod terminal;
mod traces;
mod tree;
mod watch;
#[path = "../wire.rs"]
mod wire;

use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;

use protocol::{Machine, Ready, Reply, Setup};
use sandbox::Sandbox;

fn serve(input: &mut File, output: &mut File) -> io::Result<()> {
    let setup: Setup = wire::receive(input)?;
    let machine = setup.cpus.is_empty().then(Machine::here);
    let sandbox = Sandbox::new(setup)?;
    wire::send(output, &Reply::Ready(Ready { methods: sandbox.methods(), machine }))?;
    loop {
        let report = run::run(&sandbox, wire::receive(input)?, output)?;
        let reusable = report.reusable;
        wire::send(output, &Reply::Done(report))?;
        if !reusable {
            return Ok(());
        }
    }
}

/// Tells what an Apptainer image sets, be there a shell in it or not. A NUL starts each variable.
fn print_environment() -> io::Result<()> {
    let mut output = io::stdout().lock();
    for (name, value) in std::env::vars_os() {
        write!(output, "\0{}={}", name.display(), value.display())?;
    }
    output.flush()
}

fn main() -> io::Result<ExitCode> {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == "env") {
        return print_environment().map(|()| ExitCode::SUCCESS);
    }
    // Unbuffered, so that nothing of a message stays in memory for a forked planner to inherit.
    let mut input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let mut output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    match serve(&mut input, &mut output) {
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => {
            let _ = wire::send(&mut output, &Reply::Failed(error.to_string()));
            Ok(ExitCode::FAILURE)
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}
