//! The runtime with no container, for built-in and host planners.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

use planalyze_supervisor::{self as supervisor, Place, Ready, Request, Setup};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::io::{FdFlags, fcntl_setfd};

use super::conversation::Conversation;
use super::error::{BuildError, ExecuteError};
use super::{exchange, owner};
use crate::base::input::InputError;
use crate::lab::command::fill;
use crate::lab::{Launch, Method, Program};
use crate::run::job::{BUILD_DIR, Job};

/// How long a supervisor may take to clean up.
const ENDING: Duration = Duration::from_secs(150);

/// A supervisor that is a child of ours.
pub(super) struct Process {
    child: Child,
    scratch: PathBuf,
}

/// Keeps the files that our own caller left open from reaching a planner.
pub(super) fn withhold_descriptors() -> io::Result<()> {
    let names = std::fs::read_dir("/proc/self/fd")?.flatten().map(|entry| entry.file_name());
    for number in names.filter_map(|name| name.to_str()?.parse().ok()).filter(|&fd| fd > 2) {
        // SAFETY: if it has been closed or reused since, this fails or sets a flag that all of our
        // own descriptors have.
        let _ = fcntl_setfd(unsafe { BorrowedFd::borrow_raw(number) }, FdFlags::CLOEXEC);
    }
    Ok(())
}

fn spawn(channel: UnixStream) -> io::Result<Child> {
    withhold_descriptors()?;
    // Run from memory: no file to clean up, and no trouble with a `noexec` temporary folder.
    let create = |flags| memfd_create("planalyze-supervisor", MemfdFlags::CLOEXEC | flags);
    let mut program =
        File::from(create(MemfdFlags::EXEC).or_else(|_| create(MemfdFlags::empty()))?);
    program.write_all(supervisor::PROGRAM)?;
    Command::new(format!("/proc/self/fd/{}", program.as_raw_fd()))
        .arg0("planalyze-supervisor")
        .env_clear()
        .stdin(OwnedFd::from(channel.try_clone()?))
        .stdout(OwnedFd::from(channel))
        // Out of reach of Ctrl-C and of a kill of our whole group, so that it can clean up.
        .process_group(0)
        .spawn()
}

impl Process {
    pub fn start() -> Result<(Process, Conversation), ExecuteError> {
        let start = || {
            let scratch = std::path::absolute(std::env::temp_dir())?.join(owner::new_name());
            let (conversation, theirs) = Conversation::over_socket()?;
            Ok((Process { child: spawn(theirs)?, scratch }, conversation))
        };
        start().map_err(ExecuteError::Spawn)
    }

    pub fn setup(&self, cpus: &[u32]) -> Setup {
        let scratch = self.scratch.to_string_lossy().into_owned();
        Setup { scratch, cpus: cpus.to_vec(), place: Place::Host }
    }

    pub fn request(&self, job: &Job, stamps: &Stamps) -> Result<Request, ExecuteError> {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let command = match &job.program.launch {
            Launch::Builtin(solver) => {
                // If a new build has replaced our file, the kernel still has this one.
                let running = || format!("/proc/{}/exe", std::process::id());
                let file = std::env::current_exe().ok().filter(|file| file.exists());
                let start = [
                    file.as_deref().map_or_else(running, text),
                    "solve".into(),
                    solver.name().into(),
                ];
                start.into_iter().chain(job.command.iter().cloned()).collect()
            }
            Launch::Host { executable: Some(executable), .. } => {
                [text(executable)].into_iter().chain(job.command.iter().skip(1).cloned()).collect()
            }
            _ => match &stamps.build {
                Some(dir) => built_command(job, dir)?,
                None => return Err(ExecuteError::NoProgram(job.program.label.clone())),
            },
        };
        let mut request =
            exchange::request(job, command, [("TMPDIR".into(), text(&self.scratch))].into())?;
        if let Some(dir) = &stamps.build {
            for (_, value) in &mut request.env {
                *value = fill(value, |name| (name == "dir").then(|| text(dir)));
            }
        }
        Ok(request)
    }

    pub async fn end(mut self, conversation: Conversation) {
        if tokio::time::timeout(ENDING, conversation.end()).await.is_err() {
            let _ = self.child.kill();
        }
        let _ = self.child.wait();
        // The supervisor has done this, unless it was killed.
        let _ = fs::remove_dir_all(&self.scratch);
    }
}

/// The command of a planner whose build is `dir`. Its first word is a file there, or else on the PATH.
fn built_command(job: &Job, dir: &Path) -> Result<Vec<String>, BuildError> {
    let placed = |word: &String| word.replace(BUILD_DIR, &dir.to_string_lossy());
    let mut command = Vec::from_iter(job.command.iter().map(placed));
    let on_path = match job.program.source().map(|source| &source.method) {
        Some(Method::Host { on_path, .. }) => on_path.clone(),
        _ => None,
    };
    if let Some(first) = command.first_mut() {
        let found = which::which(dir.join(&first)).ok().or(on_path);
        let (label, name) = (job.program.label.clone(), job.command[0].replace(BUILD_DIR, "{dir}"));
        let found = found.ok_or(BuildError::NoProgram { label, name, dir: dir.to_owned() })?;
        *first = found.to_string_lossy().into_owned();
    }
    Ok(command)
}

/// Fails for a host planner whose program this computer lacks.
pub fn check(program: &Program) -> Result<(), ExecuteError> {
    match program.launch {
        Launch::Host { executable: None, .. } => {
            Err(ExecuteError::NoProgram(program.label.clone()))
        }
        _ => Ok(()),
    }
}

/// Notices a host planner being rebuilt while its runs go on, which would file the new program's
/// results under the old one's name.
pub(super) struct Stamps {
    /// Whether it runs the clean build of a source.
    pub is_clean: bool,
    files: Vec<(PathBuf, Option<Stamp>)>,
    /// Of a planner that has a source.
    pub build: Option<PathBuf>,
}

type Stamp = (u64, u64, i64, i64);

fn stamp(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().map(|file| (file.ino(), file.len(), file.mtime(), file.mtime_nsec()))
}

impl Stamps {
    pub fn new(program: &Program, build: Option<PathBuf>) -> Result<Stamps, ExecuteError> {
        let is_clean = build.as_deref().is_some_and(|it| super::build::is_clean(program, it));
        check(program)?;
        if let Some(dir) = build.clone().filter(|dir| !dir.is_dir()) {
            return Err(BuildError::Unseen { label: program.label.clone(), dir }.into());
        }
        let files = match &program.launch {
            Launch::Host { files, .. } => &files[..],
            _ => &[],
        };
        let stamps = files.iter().map(|file| (file.path.clone(), stamp(&file.path))).collect();
        files.iter().try_for_each(|file| file.read().map(drop))?;
        Ok(Stamps { is_clean, files: stamps, build })
    }

    pub fn check(&self) -> Result<(), InputError> {
        let changed = self.files.iter().find(|(path, before)| stamp(path) != *before);
        changed.map_or(Ok(()), |(path, _)| Err(InputError::Changed { path: path.clone() }))
    }
}

/// Removes the scratch folders of dead processes.
pub(super) fn clean_up() {
    for entry in fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(owner::is_orphan) {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// Starts a supervisor and says how it would measure here.
pub async fn probe() -> Result<Ready, ExecuteError> {
    let (process, mut conversation) = Process::start()?;
    let ready = conversation.set_up(&process.setup(&[])).await;
    process.end(conversation).await;
    ready
}
