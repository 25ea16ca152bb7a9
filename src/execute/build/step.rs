//! Runs a host planner's `build` command.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use super::{Note, Ticker};
use crate::base::id::{Id, IdBuilder};
use crate::execute::apptainer::last_lines;
use crate::execute::error::BuildError;
use crate::execute::host::withhold_descriptors;
use crate::lab::command::fill;

/// All that a build gets of our environment: how to find its tools, as a cluster's modules set it.
/// The rest could be a secret, or change the program without changing its recipe.
const TOOLS: [&str; 12] = [
    "CC",
    "CXX",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "LD_LIBRARY_PATH",
    "PKG_CONFIG_PATH",
    "CMAKE_PREFIX_PATH",
    "JAVA_HOME",
    "CARGO_HOME",
    "RUSTUP_HOME",
];
/// Those of it that say nothing of what is built.
const PLACES: [&str; 9] = [
    "PATH",
    "HOME",
    "USER",
    "TMPDIR",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
];
const COMPILERS: [&str; 6] = ["cc", "c++", "gcc", "g++", "clang", "clang++"];

pub struct Step<'a> {
    pub label: &'a str,
    pub command: &'a [String],
    /// The entry's `build_args`.
    pub variables: &'a BTreeMap<String, String>,
    pub log: PathBuf,
    pub note: Note<'a>,
}

/// Leads a build's processes, and kills them all once its input closes, as it does however we end.
/// Until then it holds the build's locks, so that no later build shares a folder with them.
struct Warden(Child);

impl Warden {
    fn start([first, second]: [&File; 2]) -> io::Result<Warden> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "trap '' HUP INT TERM; read -r _; kill -KILL 0"]).env_clear();
        shell.stdin(Stdio::piped()).stdout(first.try_clone()?).stderr(second.try_clone()?);
        shell.process_group(0).spawn().map(Warden)
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        // This closes its input.
        let _ = self.0.wait();
    }
}

impl Step<'_> {
    /// The same for builds whose object files may be mixed.
    pub fn lineage(&self) -> Id {
        let entry = self.label.split('@').next().unwrap_or_default();
        let compilers = COMPILERS.iter().filter_map(|name| {
            let path = which::which(name).ok()?.canonicalize().ok()?;
            Some(format!("{path:?} {:?}", path.metadata().ok()?.modified().ok()?))
        });
        IdBuilder::new("lineage")
            .text(entry)
            .texts(self.command)
            .texts(self.variables.iter().flat_map(|(name, value)| [name, value]))
            .texts(TOOLS.map(|name| crate::env(name).unwrap_or_default()))
            .texts(compilers)
            .finish()
    }

    async fn status(&self, dir: &Path, locks: [&File; 2]) -> io::Result<ExitStatus> {
        let placed =
            |word: &String| fill(word, |it| (it == "dir").then(|| dir.display().to_string()));
        let words = Vec::from_iter(self.command.iter().map(placed));
        let Some((first, arguments)) = words.split_first() else { return Ok(Default::default()) };
        let mut command =
            Command::new(if first.contains('/') { dir.join(first) } else { first.into() });
        let is_given = |name: &std::ffi::OsString| {
            TOOLS.iter().chain(&PLACES).any(|given| name.eq_ignore_ascii_case(given))
        };
        command.args(arguments).current_dir(dir).env_clear();
        command.envs(std::env::vars_os().filter(|(name, _)| is_given(name)));
        // A build that asks git for its version must not find a repository around the spool.
        command.env("GIT_CEILING_DIRECTORIES", dir.with_file_name("")).env("PWD", dir);
        command.envs(self.variables.iter().map(|(name, value)| (name, placed(value))));
        let log = File::create(&self.log)?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);

        withhold_descriptors()?;
        let (warden, mut ticker) = (Warden::start(locks)?, Ticker::new(self.label));
        let mut build = command.process_group(warden.0.id() as i32).spawn()?;
        loop {
            if let Some(status) = build.try_wait()? {
                return Ok(status);
            }
            ticker.tick(|| last_lines(&self.log)).into_iter().for_each(self.note);
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }

    /// `locks` stay held for as long as any of its processes lives.
    pub async fn run(&self, dir: &Path, locks: [&File; 2]) -> Result<(), BuildError> {
        let (label, command) = (self.label.to_owned(), shell_words::join(self.command));
        match self.status(dir, locks).await {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => {
                let (log, path) = (last_lines(&self.log), self.log.clone());
                Err(BuildError::Failed { label, command, status, log, path })
            }
            Err(cause) => Err(BuildError::NotStarted { label, command, cause }),
        }
    }
}
