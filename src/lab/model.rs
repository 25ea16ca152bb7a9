//! A checked lab: every name is resolved and every default filled in.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use planalyze_pddl::Features;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::engine::{EngineKind, Runtime};
use super::imported::{Import, Imported};
use super::views::View;
use super::{DerivedMetric, Limits, MetricStyle, Program, Rules};
use crate::base::input::InputFile;
use crate::task::Task;

/// The parts of a lab that were asked for; see [`crate::lab::Scope`].
#[derive(Debug)]
pub struct Lab {
    /// The folder that holds `planalyze.toml`, as an absolute path.
    pub root: PathBuf,
    pub name: String,
    pub description: String,
    /// Where the site is served, with a trailing slash.
    pub site_url: Option<String>,
    /// The image repository that keeps built planners.
    pub registry: Option<String>,
    /// Raising it makes a new team link, and voids the old one.
    pub link_epoch: u32,
    pub limits: Limits,
    pub machines: BTreeMap<String, Arc<Machine>>,
    pub max_cpu_hours: Option<f64>,
    pub ci: Ci,
    /// By GitHub login, in lower case.
    pub people: BTreeMap<String, Person>,
    pub domains: BTreeMap<String, Arc<Domain>>,
    pub suites: BTreeMap<String, Arc<Suite>>,
    pub planners: BTreeMap<String, Arc<PlannerEntry>>,
    pub imports: BTreeMap<String, Arc<Import>>,
    pub experiments: BTreeMap<String, Experiment>,
}

/// The `[ci]` table.
#[derive(Debug)]
pub struct Ci {
    pub jobs: u32,
    pub job_time: Duration,
    pub runs_on: Vec<String>,
    /// The machines whose experiments the workflow runs.
    pub machines: Vec<String>,
}

impl Default for Ci {
    fn default() -> Ci {
        Ci {
            jobs: 4,
            job_time: Duration::from_secs(5 * 3600),
            runs_on: vec!["ubuntu-latest".to_owned()],
            machines: vec!["default".to_owned()],
        }
    }
}

#[derive(Debug)]
pub struct Machine {
    pub name: String,
    pub engine: EngineKind,
    pub runtime: Runtime,
    /// Further arguments for `sbatch`.
    pub sbatch: Vec<String>,
    /// The only CPU model that may run for this machine.
    pub cpu: Option<String>,
    /// Where Apptainer images and cluster jobs are kept. It may start with `~`.
    pub spool: Option<PathBuf>,
    /// The longest time limit that a Slurm job of several runs asks for.
    pub job_time: Duration,
    /// How many Slurm jobs may wait or run at once.
    pub max_jobs: usize,
}

#[derive(Debug)]
pub struct Person {
    pub login: String,
    pub name: String,
    pub email: Option<String>,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// May approve pull requests.
    Admin,
    #[default]
    Researcher,
}

#[derive(Debug)]
pub struct Domain {
    pub name: String,
    pub description: String,
    /// Where its files came from.
    pub source: Option<String>,
    /// Whether `check` shows the warnings about its files.
    pub warns: bool,
    /// In natural order: `p2` before `p10`.
    pub tasks: Vec<Arc<Task>>,
}

#[derive(Debug)]
pub struct Suite {
    pub name: String,
    pub description: String,
    pub tasks: Vec<Arc<Task>>,
    /// The suites that it names.
    pub suites: Vec<String>,
    /// The group of each of its domains that is in one.
    pub groups: BTreeMap<String, String>,
}

#[derive(Debug)]
pub struct PlannerEntry {
    pub name: String,
    pub description: String,
    /// The planner's home page.
    pub url: Option<String>,
    /// In the order of the file.
    pub versions: Vec<Version>,
}

#[derive(Debug)]
pub struct Version {
    pub name: String,
    pub description: String,
    /// The version with no config first, then one for each config.
    pub planners: Vec<Planner>,
}

#[derive(Clone, Debug)]
pub struct Experiment {
    pub name: String,
    pub description: String,
    /// GitHub logins.
    pub authors: Vec<String>,
    /// Those that are run here.
    pub planners: Vec<Planner>,
    pub tasks: Vec<Arc<Task>>,
    pub imported: Imported,
    pub scheme: Scheme,
    pub bounds_file: Option<InputFile>,
    /// The suites that it names.
    pub suites: Vec<String>,
    pub limits: Limits,
    pub repeats: u32,
    pub start_after: Option<Timestamp>,
    pub machine: Arc<Machine>,
    pub epoch: u32,
    pub frozen: bool,
    pub share: Share,
    /// Raising it makes new links to the experiment, and voids the old ones.
    pub link_epoch: u32,
}

impl Experiment {
    /// How many runs it has here.
    pub fn size(&self) -> usize {
        let repeats = self.planners.iter().map(|it| it.repeats.unwrap_or(self.repeats) as usize);
        repeats.sum::<usize>() * self.tasks.len()
    }
}

/// What an experiment is scored against, how it counts, and what it shows. It is no input of a run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scheme {
    /// By `domain/problem`.
    pub bounds: BTreeMap<String, Bound>,
    /// The group of each domain that is in one.
    pub groups: BTreeMap<String, String>,
    /// Each has domains that state the same problems in different ways.
    pub variants: Vec<Vec<String>>,
    /// In the order in which they are computed.
    pub derived: Vec<DerivedMetric>,
    /// By the name of a metric, or of a family.
    pub styles: BTreeMap<String, MetricStyle>,
    /// Its tables, then its figures.
    pub views: Vec<View>,
}

impl Scheme {
    /// The metric's own, or else that of its nearest family.
    pub fn style(&self, metric: &str) -> Option<&MetricStyle> {
        let is_kin =
            |name: &str| super::family_prefix(name).is_some_and(|it| metric.starts_with(it));
        let families = self.styles.iter().filter(|(name, _)| is_kin(name));
        self.styles.get(metric).or(families.max_by_key(|(name, _)| name.len()).map(|it| it.1))
    }

    /// The row of `domain` in tables by domain.
    pub fn group<'a>(&'a self, domain: &'a str) -> &'a str {
        self.groups.get(domain).map_or(domain, String::as_str)
    }
}

/// Who may read an experiment's published results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Share {
    /// Whoever holds the experiment's own link.
    #[default]
    Private,
    /// Whoever holds the lab's team link.
    Internal,
    /// Everyone.
    Public,
}

/// A planner version with one configuration: a column of an experiment's table.
#[derive(Clone, Debug)]
pub struct Planner {
    /// Unique within the experiment.
    pub name: String,
    pub description: String,
    /// The name of its [`PlannerEntry`].
    pub entry: String,
    pub version: String,
    pub config: Option<String>,
    pub program: Arc<Program>,
    /// With `{args}` and the lab's own placeholders filled in; those of a single run remain.
    pub command: Vec<String>,
    /// The glob of its plan files.
    pub plan: String,
    /// The globs of further files that metrics read.
    pub output: Vec<String>,
    /// Whether it claims that its plans are the cheapest.
    pub optimal: bool,
    /// The PDDL features that it handles, where it says.
    pub supports: Option<Features>,
    pub rules: Rules,
    /// Where it has fewer repeats than its experiment.
    pub repeats: Option<u32>,
}

impl Planner {
    /// Whether it can learn its time limit. If so, no run of it stands for another limit.
    pub fn knows_time_limit(&self) -> bool {
        super::command::tells_time_limit(&self.command)
    }
}

super::rules::display_as_written!(Share, Role);

/// What is known of the cost of a task's best plan.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bound {
    pub lower: Option<f64>,
    pub upper: Option<f64>,
}

impl Bound {
    /// The cost of the best plan that is known. A single figure is always that.
    pub fn known(self, maximize: bool) -> Option<f64> {
        if maximize { self.lower.or(self.upper) } else { self.upper }
    }

    /// The cost that no plan can beat.
    pub fn unbeatable(self, maximize: bool) -> Option<f64> {
        if maximize { self.lower.and(self.upper) } else { self.lower }
    }
}
