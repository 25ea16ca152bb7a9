//! What most commands start with: the lab and its store.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::Result;
use crate::base::diagnostic::Diagnostic;
use crate::export::Credit;
use crate::judge::JudgeError;
use crate::lab::{Lab, Scope, Surroundings, Time};
use crate::results::{Reader, Results, SearchError, find_state, is_link};
use crate::share::KeyError;
use crate::site::Linked;
use crate::source::Access;
use crate::store::{Source, Store, StoreError};

pub struct Context {
    /// Where `-C` points.
    pub dir: PathBuf,
    /// What the command may do to reach planners' sources.
    pub access: Access,
}

impl Context {
    /// How the person started this program, for suggesting their next command.
    pub fn invocation(&self) -> String {
        let by_cargo =
            std::env::var("CARGO_PKG_NAME").is_ok_and(|name| name == env!("CARGO_PKG_NAME"));
        let program = if by_cargo { "cargo run --release --" } else { "planalyze" };
        match self.dir.to_string_lossy().as_ref() {
            "." => program.to_owned(),
            dir => format!("{program} -C {}", shell_words::quote(dir)),
        }
    }

    /// The lab's root and surroundings. A lab outside git has no cache.
    pub fn locate(&self) -> Result<(PathBuf, Surroundings)> {
        let root = Lab::find(&self.dir)?;
        let around = match Store::open(&root) {
            Ok(store) => store.with_access(self.access).surroundings(),
            Err(_) => Surroundings::bare(&root, self.access),
        };
        Ok((root, around))
    }

    /// For commands that need no results.
    pub fn lab(&self, scope: Scope<'_>) -> Result<Lab> {
        let (root, around) = self.locate()?;
        Ok(Lab::load(&root, scope, &around)?)
    }

    pub fn store(&self) -> Result<Store> {
        let store = Store::open(&Lab::find(&self.dir)?)?.with_access(self.access);
        let was_shallow = store.repository().is_shallow();
        if let Err(error @ (StoreError::Remote { .. } | StoreError::NoGit)) =
            store.fetch_if_left_out()
        {
            Diagnostic::from(error).within("published results are left out").warning().emit();
        }
        // A handle keeps the depth that a shallow clone had when it was opened.
        Ok(if store.repository().is_shallow() == was_shallow { store } else { store.reopen()? })
    }

    pub fn open(&self, scope: Scope<'_>) -> Result<(Lab, Store)> {
        self.open_for(scope, None)
    }

    /// What is shown of published results rests on no difference that `git status` hides.
    pub fn open_for(&self, scope: Scope<'_>, source: Option<Source>) -> Result<(Lab, Store)> {
        let store = self.store()?;
        if let Some(Err(error @ (StoreError::Shrunk { .. } | StoreError::TwoAddresses { .. }))) =
            store.remote().map(|it| it.check_whole())
        {
            Diagnostic::from(error).warning().emit();
        }
        let load =
            if source == Some(Source::Published) { Store::shown_lab } else { Store::working_lab };
        Ok((load(&store, scope)?, store))
    }

    /// For commands that publish: the lab as it is committed. They refuse a checkout with edits.
    pub fn open_to_publish(&self, scope: Scope<'_>) -> Result<(Lab, Store)> {
        let store = self.store()?;
        if !store.has_no_remote() {
            store.lab_remote()?;
        }
        store.check_clean()?;
        Ok((store.committed_lab(scope)?, store))
    }

    /// For commands that tell others of what is published: the lab as it is committed.
    pub fn open_committed(&self, scope: Scope<'_>) -> Result<(Lab, Store)> {
        let store = self.store()?;
        Ok((store.committed_lab(scope)?, store))
    }

    /// One experiment's results: the present ones, those of the completed state `at`, or those that
    /// a link opens. With a `time`, they are as they were then.
    pub fn results(
        &self,
        name: &str,
        at: Option<&str>,
        time: Option<Time>,
        which: Which,
    ) -> Result<(Credit, Results)> {
        if is_link(name) {
            if time.is_some() {
                return Err(Diagnostic::new(
                    "--time needs each run's plans, which a link does not bring whole",
                )
                .fix("give the experiment's name, in a clone with the lab's key"));
            }
            if at.is_some() || which.source() == Some(Source::Trials) {
                return Err(Diagnostic::new("a link shows one published state")
                    .fix("use the link of the state that you want"));
            }
            let Linked { credit, results, .. } = Linked::open(name)?;
            return Ok((credit, results));
        }
        let names = [name.to_owned()];
        let scope = if at.is_some() { Scope::Settings } else { Scope::Experiments(&names) };
        let (lab, store) = self.open_for(scope, which.source())?;
        let planners = lab.experiments.values().flat_map(|experiment| &experiment.planners);
        for fault in BTreeSet::from_iter(planners.filter_map(|it| it.program.lacking())) {
            fault.clone().and("its runs cannot be found").warning().emit();
        }
        let reader = Reader::new(&lab, &store)?.until(time.map(|time| time.millis));
        let results = match lab.experiments.values().next() {
            Some(experiment) => reader.results(experiment, which.source()).map_err(Into::into),
            None => find_state(&reader, name, at.unwrap_or_default(), which.source()),
        };
        let results = match results {
            Err(SearchError::Judge(JudgeError::Store(StoreError::Key(KeyError::Missing)))) => {
                return Err(Diagnostic::new(format!("the published results of `{name}` are sealed, and PLANALYZE_KEY is not set")).fix("give the link from your mail, in quotes, in place of the name; or add --trials; an admin can set the key"));
            }
            results => results?,
        };
        Ok((Credit::of(&lab, &results), results))
    }
}

/// By default: an experiment's published runs if they are complete or it has no trials.
#[derive(clap::Args, Clone, Copy)]
#[group(multiple = false)]
pub struct Which {
    /// Use only published runs, as last fetched
    #[arg(long)]
    published: bool,
    /// Use only this computer's trials
    #[arg(long)]
    trials: bool,
}

impl Which {
    pub fn source(self) -> Option<Source> {
        self.published.then_some(Source::Published).or(self.trials.then_some(Source::Trials))
    }
}
