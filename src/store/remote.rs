//! Finds the lab's remote, and fetches from it.

use std::collections::BTreeSet;
use std::process::{Command, Output, Stdio};

use git2::Oid;

use super::git::SETTING;
use super::{Store, StoreError, git, paths};
use crate::base::git::{FETCH, Git, complaint};
use crate::base::id::Id;

pub struct Remote<'s> {
    pub(super) store: &'s Store,
    pub name: String,
}

/// Which remote is the lab's.
#[derive(Clone, Debug)]
pub(super) enum RemoteChoice {
    None,
    One(String),
    /// It could be any of these. `matters` says whether some have results.
    Unclear {
        names: Vec<String>,
        matters: bool,
    },
}

impl Store {
    /// The lab's remote, if it has one and it is clear which.
    pub fn remote(&self) -> Option<Remote<'_>> {
        self.lab_remote().ok()
    }

    pub fn lab_remote(&self) -> Result<Remote<'_>, StoreError> {
        match self.choice() {
            RemoteChoice::None => Err(StoreError::NoRemote),
            RemoteChoice::One(name) => Ok(Remote { store: self, name }),
            RemoteChoice::Unclear { names, .. } => Err(StoreError::WhichRemote(names)),
        }
    }

    /// Whether the lab has no remote at all, so that it publishes to its own results branch.
    pub fn has_no_remote(&self) -> bool {
        matches!(self.choice(), RemoteChoice::None)
    }

    pub(super) fn choice(&self) -> RemoteChoice {
        self.choice.borrow_mut().get_or_insert_with(|| self.choose()).clone()
    }

    pub(super) fn remote_names(&self) -> Vec<String> {
        let Ok(names) = self.repo.remotes() else { return Vec::new() };
        names.iter().flatten().map(str::to_owned).collect()
    }

    fn remote_setting(&self) -> Option<String> {
        self.repo.config().and_then(|config| config.get_string(SETTING)).ok()
    }

    /// The one that the setting names; or `upstream`, which a fork was made from; or `origin`; or
    /// the only one with results. It is unclear if another has runs that this one lacks.
    fn choose(&self) -> RemoteChoice {
        let names = self.remote_names();
        match (self.remote_setting(), &names[..]) {
            (_, []) => return RemoteChoice::None,
            (Some(name), _) if names.contains(&name) => return RemoteChoice::One(name),
            (Some(_), _) => return RemoteChoice::Unclear { names, matters: true },
            (None, [only]) => return RemoteChoice::One(only.clone()),
            _ => {}
        }
        let results = |name: &str| git::tree(&self.repo, &paths::tracking(name)).ok().flatten();
        let with_results: Vec<&str> =
            names.iter().map(String::as_str).filter(|name| results(name).is_some()).collect();
        let usual = ["upstream", "origin"].into_iter().find(|it| names.iter().any(|n| n == it));
        let only = if let [only] = with_results[..] { Some(only) } else { None };
        let Some(likely) = usual.or(only) else {
            return RemoteChoice::Unclear { matters: !with_results.is_empty(), names };
        };
        let seen = git::tree(&self.repo, &paths::seen(likely)).ok().flatten();
        let known = [results(likely), seen];
        let has_more = |name: &&str| {
            let lacks_runs = |known: &Option<git2::Tree<'_>>| {
                let more = results(name).map(|all| git::added(&self.repo, known.as_ref(), &all));
                let more = more.and_then(Result::ok).unwrap_or_default();
                more.iter().any(|(path, _)| paths::is_in(path, paths::RUNS))
            };
            *name != likely && known.iter().all(lacks_runs)
        };
        let rivals: Vec<&str> = with_results.into_iter().filter(has_more).collect();
        if rivals.is_empty() {
            return RemoteChoice::One(likely.to_owned());
        }
        let names = [likely].into_iter().chain(rivals).map(str::to_owned).collect();
        RemoteChoice::Unclear { names, matters: true }
    }

    /// Git itself never brings the results branch to a shallow or single-branch clone, and has not
    /// yet from an `upstream` that was just added. After this, `git fetch` keeps it up to date.
    pub fn fetch_if_left_out(&self) -> Result<(), StoreError> {
        let name = match self.choice() {
            RemoteChoice::One(name) => name,
            RemoteChoice::Unclear { names, .. }
                if names[0] == "upstream" && self.remote_setting().is_none() =>
            {
                names[0].clone()
            }
            _ => return Ok(()),
        };
        let remote = Remote { store: self, name };
        let settings = self.repo.find_remote(&remote.name)?;
        let is_followed = settings.refspecs().any(|it| it.src_matches(paths::RESULTS_BRANCH));
        let is_new = remote.name != "origin"
            && self.repo.references_glob(&format!("refs/remotes/{}/*", remote.name))?.count() == 0;
        if is_new || !is_followed {
            self.choice.take();
            remote.fetch_results()?;
        }
        if !is_followed && git::tip(&self.repo, &remote.tracking())?.is_some() {
            // A pattern may match nothing. Where this cannot be written, the next command fetches too.
            let refspec = format!("+{}*:{}*", paths::RESULTS_BRANCH, remote.tracking());
            let _ = self.repo.remote_add_fetch(&remote.name, &refspec);
        }
        if self.repo.is_shallow() && self.needs_history() {
            remote.unshallow()?;
        }
        Ok(())
    }

    /// The commit of the results branch, as last fetched or pushed.
    pub fn results_commit(&self) -> Result<Option<String>, StoreError> {
        let tracking = self.lab_remote()?.tracking();
        Ok(git::tip(&self.repo, &tracking)?.map(|commit| commit.id().to_string()))
    }

    /// Brings in the published records, but no logs.
    pub fn fetch(&self) -> Result<(), StoreError> {
        if self.has_no_remote() { Ok(()) } else { self.lab_remote()?.fetch() }
    }

    /// `git` in this repository.
    pub(super) fn git<'a>(&'a self, args: &[&'a str]) -> Git<'a> {
        let git = Git::new(self.top(), args);
        // With no limit, a server that stops answering would hold the lab's lock for ever.
        match self.repo.config().and_then(|config| config.get_i64("http.lowSpeedTime")) {
            Ok(_) => git,
            Err(_) => git.setting("http.lowSpeedLimit", "1").setting("http.lowSpeedTime", "300"),
        }
    }
}

impl Remote<'_> {
    /// This clone's copy of the results branch.
    pub(super) fn tracking(&self) -> String {
        paths::tracking(&self.name)
    }

    /// As it is configured.
    pub(super) fn address(&self) -> Option<String> {
        Some(self.store.repo.find_remote(&self.name).ok()?.url().ok()?.to_owned())
    }

    /// Its address, with GitHub's host in place of an alias that SSH has for it.
    pub fn url(&self) -> Option<String> {
        let address = self.address()?;
        let real = || {
            let rest = address.strip_prefix("ssh://").unwrap_or(&address);
            let (login, _) = rest.split_once([':', '/']).filter(|_| !rest.contains("://"))?;
            let is_path = rest.len() == address.len() && rest[login.len()..].starts_with('/');
            let alias = login.rsplit('@').next().filter(|_| !is_path)?;
            let host = self.host(alias)?;
            let server = crate::base::web::github_server();
            (url::Url::parse(&server).ok()?.host_str()? == host.trim_start_matches("ssh."))
                .then_some(())?;
            let at = address.len() - rest.len() + login.len() - alias.len();
            Some(format!("{}{host}{}", &address[..at], &address[at + alias.len()..]))
        };
        real().or(Some(address.clone()))
    }

    /// Asks SSH what its settings make of `alias`. This opens no connection.
    fn host(&self, alias: &str) -> Option<String> {
        let configured = || self.store.repo.config().ok()?.get_string("core.sshCommand").ok();
        let ssh = crate::env("GIT_SSH_COMMAND").or_else(configured).unwrap_or("ssh".into());
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{ssh} -G -- \"$0\""), alias]).current_dir(self.store.top());
        let settings = String::from_utf8(shell.stdin(Stdio::null()).output().ok()?.stdout).ok()?;
        settings.lines().find_map(|line| line.strip_prefix("hostname ")).map(str::to_owned)
    }

    pub(super) fn failure(&self, action: &'static str, output: &Output) -> StoreError {
        StoreError::Remote { action, remote: self.name.clone(), cause: complaint(output) }
    }

    /// Says whether the remote has every ref that `refspecs` name in full. If not, it fetches none.
    pub(super) fn fetch_refs(
        &self,
        options: &[&str],
        refspecs: &[String],
    ) -> Result<bool, StoreError> {
        let lines = refspecs.join("\n") + "\n";
        let git = self.store.git(&FETCH).args(options).args(["--stdin", "--", &self.name]);
        let output = git.input(lines.as_bytes()).reach()?;
        match output.status.success() {
            false if !complaint(&output).contains("couldn't find remote ref") => {
                Err(self.failure("fetch from", &output))
            }
            is_there => Ok(is_there),
        }
    }

    /// Makes the tracking ref what the remote's results branch is.
    pub fn fetch_results(&self) -> Result<(), StoreError> {
        self.lost()?;
        let refspec = format!("+{}:{}", paths::RESULTS_BRANCH, self.tracking());
        if !self.fetch_refs(&[], &[refspec])? {
            git::delete(&self.store.repo, &self.tracking())?;
        }
        Ok(())
    }

    /// Results only grow, so a branch that shrank is an accident until somebody says otherwise.
    pub(super) fn fetch(&self) -> Result<(), StoreError> {
        self.fetch_results()?;
        self.check_whole()
    }

    pub(super) fn fetch_logs(&self, writers: &BTreeSet<Id>) -> Result<(), StoreError> {
        // A pattern may match nothing, so one ref that is gone does not keep the others away.
        let refspec = |writer| format!("+{0}*:{0}*", paths::published_logs(writer));
        self.fetch_refs(&[], &writers.iter().map(refspec).collect::<Vec<_>>()).map(drop)
    }

    /// Fetches the remote's ref `name`, and returns its tip if it has one.
    pub fn fetch_tip(&self, name: &str) -> Result<Option<Oid>, StoreError> {
        let here = format!("{}/fetched", paths::OWN_REFS);
        let is_there = self.fetch_refs(&[], &[format!("+{name}:{here}")])?;
        Ok(self.store.repo.refname_to_id(&here).ok().filter(|_| is_there))
    }

    pub(super) fn fetch_branch(&self, options: &[&str], branch: &str) -> Result<(), StoreError> {
        let refspec = format!("+refs/heads/{branch}:refs/remotes/{}/{branch}", self.name);
        self.fetch_refs(options, &[refspec]).map(drop)
    }

    /// Fetches the history that a shallow clone lacks.
    pub fn unshallow(&self) -> Result<(), StoreError> {
        self.fetch_branch(&["--unshallow"], &self.default_branch()?.0)
    }

    /// The name and tip of the remote's default branch.
    pub fn default_branch(&self) -> Result<(String, Oid), StoreError> {
        let ask = ["ls-remote", "--symref", "--", &self.name, "HEAD", "refs/heads/*"];
        let output = self.store.git(&ask).reach()?;
        if !output.status.success() {
            return Err(self.failure("reach", &output));
        }
        let listing = String::from_utf8_lossy(&output.stdout);
        let refs = listing.lines().filter_map(|line| line.split_once('\t'));
        let named = refs.clone().find(|(_, name)| *name == "HEAD");
        let named = named.and_then(|(target, _)| target.strip_prefix("ref: refs/heads/"));
        let mut branches: Vec<(&str, Oid)> = refs
            .filter(|(_, name)| *name != paths::RESULTS_BRANCH)
            .filter_map(|(tip, name)| name.strip_prefix("refs/heads/").zip(git::object_id(tip)))
            .collect();
        // A new bare repository's HEAD may name a branch that was never pushed.
        if branches.len() > 1 {
            branches.retain(|(name, _)| Some(*name) == named);
        }
        let (name, tip) = branches.pop().ok_or_else(|| StoreError::NotApproved {
            cause: format!("{} has no default branch", self.name),
            fix: "push the lab there, and make its branch the default; in a bare repository: git symbolic-ref HEAD refs/heads/main".into(),
        })?;
        Ok((name.to_owned(), tip))
    }
}
