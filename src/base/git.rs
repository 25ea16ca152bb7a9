//! Runs the `git` program, so that a remote is reached just as the user's own `git push` reaches it.

use std::ffi::{OsStr, OsString};
use std::io::{ErrorKind, Seek, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::env;

/// What a hook's environment says of another repository, what would keep files from us, and
/// secrets that git has no use for.
const WITHHELD: [&str; 7] = [
    "GIT_LFS_SKIP_SMUDGE",
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    super::KEY_VARIABLE,
    "PLANALYZE_SMTP_URL",
];
/// By default git syncs neither loose objects nor refs to disk.
pub const SYNC: (&str, &str) = ("core.fsync", "objects,reference");
/// How git says that a server did not take the token.
const TURNED_AWAY: [&str; 4] =
    ["could not read Username", "Authentication failed", "error: 403", "' not found"];

/// Leaves the user's tags, submodules, tracking refs and `FETCH_HEAD` alone.
pub const FETCH: [&str; 8] = [
    "fetch",
    "--quiet",
    "--no-tags",
    "--no-prune",
    "--no-recurse-submodules",
    "--no-write-fetch-head",
    "--no-auto-gc",
    "--refmap=",
];

#[derive(Debug, thiserror::Error)]
pub enum GitError {
    #[error("this needs the `git` program, 2.31 or later")]
    Missing,
    #[error("cannot use git: {0}")]
    Io(std::io::Error),
    #[error("`git {command}` failed:{cause}")]
    Failed { command: String, cause: String },
}

/// One call of `git`.
#[derive(Clone)]
pub struct Git<'a> {
    dir: &'a Path,
    args: Vec<&'a OsStr>,
    settings: Vec<(String, String)>,
    variables: Vec<(&'a str, OsString)>,
    input: &'a [u8],
    is_untrusted: bool,
}

impl<'a> Git<'a> {
    pub fn new(dir: &'a Path, args: &[&'a str]) -> Git<'a> {
        let args = args.iter().map(|&arg| OsStr::new(arg)).collect();
        Git {
            dir,
            args,
            settings: Vec::new(),
            variables: Vec::new(),
            input: &[],
            is_untrusted: false,
        }
        .setting(SYNC.0, SYNC.1)
    }

    pub fn args<S: AsRef<OsStr> + ?Sized + 'a>(
        mut self,
        more: impl IntoIterator<Item = &'a S>,
    ) -> Git<'a> {
        self.args.extend(more.into_iter().map(AsRef::as_ref));
        self
    }

    /// It travels in the environment, which other users cannot read as they can the arguments.
    pub fn setting(mut self, key: &str, value: &str) -> Git<'a> {
        self.settings.push((key.to_owned(), value.to_owned()));
        self
    }

    pub fn variable(mut self, name: &'a str, value: impl Into<OsString>) -> Git<'a> {
        self.variables.push((name, value.into()));
        self
    }

    /// A workflow's job has a token for GitHub, but no SSH key.
    pub fn over_https_in_jobs(self) -> Git<'a> {
        let server = crate::base::web::github_server();
        match (env("GITHUB_ACTIONS"), server.split_once("://")) {
            (Some(_), Some((_, host))) => {
                self.setting(&format!("url.{server}/.insteadOf"), &format!("git@{host}:"))
            }
            _ => self,
        }
    }

    pub fn input(self, input: &'a [u8]) -> Git<'a> {
        Git { input, ..self }
    }

    /// For an address out of the repository's files: git then allows what it does for submodules.
    pub fn untrusted(self) -> Git<'a> {
        Git { is_untrusted: true, ..self }
    }

    fn command(&self) -> Command {
        let mut git = Command::new("git");
        git.current_dir(self.dir).args(&self.args);
        git.env("LC_ALL", "C").env("GIT_OPTIONAL_LOCKS", "0").env("GIT_NO_REPLACE_OBJECTS", "1");
        git.envs(self.is_untrusted.then_some(("GIT_PROTOCOL_FROM_USER", "0")));
        WITHHELD.iter().for_each(|name| _ = git.env_remove(name));
        git.envs(self.variables.iter().map(|(name, value)| (name, value)));
        let given = env("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok()).unwrap_or(0usize);
        for (at, (key, value)) in (given..).zip(&self.settings) {
            git.env(format!("GIT_CONFIG_KEY_{at}"), key);
            git.env(format!("GIT_CONFIG_VALUE_{at}"), value);
        }
        git.env("GIT_CONFIG_COUNT", (given + self.settings.len()).to_string());
        git
    }

    fn start(&self, git: &mut Command) -> Result<Output, GitError> {
        // An address could hold a password.
        let shown =
            git.get_args().map(|word| word.to_string_lossy()).filter(|word| !word.contains("://"));
        tracing::debug!("git {}", shell_words::join(shown));
        let mut run = || {
            if self.input.is_empty() {
                return git.stdin(Stdio::null()).output();
            }
            let mut input = tempfile::tempfile()?;
            input.write_all(self.input).and_then(|()| input.rewind())?;
            git.stdin(input).output()
        };
        run().map_err(|error| match error.kind() {
            ErrorKind::NotFound => GitError::Missing,
            _ => GitError::Io(error),
        })
    }

    /// What a command that needs no remote prints.
    pub fn read(&self) -> Result<Vec<u8>, GitError> {
        let output = self.start(&mut self.command())?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let command = self.args[0].to_string_lossy().into_owned();
        Err(GitError::Failed { command, cause: complaint(&output) })
    }

    /// Runs a command that may reach a remote. GitHub gets the token, and if it turns that away,
    /// the user's own credentials.
    pub fn reach(&self) -> Result<Output, GitError> {
        let Some(token) = env("GITHUB_TOKEN") else { return self.start(&mut self.command()) };
        let server = format!("{}/", crate::base::web::github_server().trim_end_matches('/'));
        let login = BASE64_STANDARD.encode(format!("x-access-token:{token}"));
        let header = format!("http.{server}.extraHeader");
        // An empty value drops the earlier ones. A helper would be told to erase what it holds.
        let git = self.clone().setting(&header, "");
        let git = git.setting(&header, &format!("Authorization: Basic {login}"));
        let mut git = git.setting(&format!("credential.{server}.helper"), "").command();
        let first = self.start(git.env("GIT_TERMINAL_PROMPT", "0").env("GIT_ASKPASS", ""))?;
        let said = String::from_utf8_lossy(&first.stderr);
        if first.status.success() || !TURNED_AWAY.iter().any(|words| said.contains(words)) {
            return Ok(first);
        }
        let mut second = self.start(&mut self.command())?;
        if !second.status.success() && said.contains(server.trim_end_matches('/')) {
            second.stderr.extend(b"\nGITHUB_TOKEN was not accepted either.");
        }
        Ok(second)
    }
}

/// What git and the server said, each line indented, less git's advice for branches of one's own.
pub fn complaint(output: &Output) -> String {
    let said = String::from_utf8_lossy(&output.stderr);
    let is_news = |line: &&str| {
        !["", "remote:"].contains(line)
            && !["hint:", "error: failed to push"].iter().any(|start| line.starts_with(start))
    };
    let lines: Vec<&str> = said.lines().map(str::trim).filter(is_news).collect();
    match lines.is_empty() {
        true => format!("\n  | {}", output.status),
        false => lines.iter().take(30).map(|line| format!("\n  | {line:.500}")).collect(),
    }
}

/// The fields of what git prints with `-z`.
pub fn fields(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

/// LFS keeps its pointers below this.
pub const MAX_POINTER: u64 = 1024;

/// The hash and size of the file that `bytes` point to, if they are a pointer of LFS.
pub fn pointer(bytes: &[u8]) -> Option<(&str, u64)> {
    let text = std::str::from_utf8(bytes.strip_prefix(b"version https://git-lfs.")?).ok()?;
    let field = |name| text.lines().find_map(|line| line.strip_prefix(name));
    let is_hash = |hash: &&str| hash.len() == 64 && hash.bytes().all(|it| it.is_ascii_hexdigit());
    field("oid sha256:").filter(is_hash).zip(field("size ")?.parse().ok())
}

/// A submodule's address, which may start from that of the repository around it.
pub fn submodule_address(outer: &str, mut url: &str) -> String {
    if !url.starts_with("./") && !url.starts_with("../") {
        return url.to_owned();
    }
    let mut base = format!("{}/", outer.trim_end_matches('/'));
    while let Some((step @ ("." | ".."), rest)) = url.split_once('/') {
        if step == ".." {
            base.truncate(base.trim_end_matches('/').rfind(['/', ':']).map_or(0, |at| at + 1));
        }
        url = rest;
    }
    base + url
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_submodules_address_starts_from_its_parents() {
        for (outer, url, whole) in [
            ("https://example.org/a/lab.git/", "../tasks", "https://example.org/a/tasks"),
            ("git@example.org:a/lab", "../../b/./tasks", "git@example.org:b/./tasks"),
            ("/srv/lab", "./tasks", "/srv/lab/tasks"),
            ("/srv/lab", "https://example.org/x", "https://example.org/x"),
        ] {
            assert_eq!(super::submodule_address(outer, url), whole);
        }
    }
}
