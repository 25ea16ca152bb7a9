//! The keys of each kind of file. Doc comments here become the editors' help.

use std::num::NonZeroU32;

use planalyze_pddl::{Feature, Features, PolicyFormat};
use schemars::JsonSchema;
use serde::Deserialize;

use super::imported::ImportFile;
use super::quantity::{Moment, Size, Time};
use super::views::{FigureKeys, TableKeys};
use super::{Aggregation, Over};
use super::{Better, Builtin, EngineKind, Limits, MetricKind, Outcome, Pick, Role, Runtime, Share};
use crate::base::decode::{At, Text, TextOr, TomlTable};
use crate::task::{DomainFile, Solution, Strictness};

use crate::base::diagnostic::suggest;

/// A placeholder's value: one argument, or a list of them.
pub type Var = At<TextOr<Vec<String>>>;
pub type Metrics = TomlTable<At<TextOr<MetricKeys>>>;
/// Each name with its domains, which may be globs.
pub type GroupKeys = TomlTable<Vec<Text>>;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct BoundsKeys {
    /// From the lab's root.
    pub file: String,
    /// Only the entries in this folder count, such as `opt` for `opt/folding/p01.pddl`.
    #[serde(default)]
    pub within: String,
}

/// `planalyze.toml`
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LabFile {
    /// The lab's name, shown on its site.
    pub name: Option<String>,
    pub description: String,
    /// Where the site is served.
    pub site_url: Option<Text>,
    /// The image repository that keeps built planners for later jobs and other machines.
    pub registry: Option<Text>,
    /// Raise it to make a new team link, and void the old one. Default: 1.
    pub link_epoch: Option<u32>,
    /// The limits of experiments that set none.
    pub limits: LimitKeys,
    /// Where runs can execute. `default` always exists: wherever the tool runs.
    pub machine: TomlTable<MachineKeys>,
    /// The most CPU hours that one published experiment may take, if every run reaches its limit.
    pub max_cpu_hours: Option<At<f64>>,
    /// How the lab's workflow on GitHub runs experiments.
    pub ci: CiKeys,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CiKeys {
    /// The most jobs at once. Default: 4.
    pub jobs: Option<At<NonZeroU32>>,
    /// How long each job runs planners. Default: 5h.
    pub job_time: Option<At<Time>>,
    /// The runners' labels. Default: ubuntu-latest. Self-hosted ones need a private repository.
    pub runs_on: Option<At<TextOr<Vec<String>>>>,
    /// The machines whose experiments the workflow runs. Default: ["default"].
    pub machines: Option<Vec<Text>>,
}

/// The JSON Schema of each kind of file, by the kind's name. Editors know draft 7 best.
pub fn json_schemas() -> [(&'static str, schemars::Schema); 7] {
    fn of<T: JsonSchema>() -> schemars::Schema {
        schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<T>()
    }
    [
        ("lab", of::<LabFile>()),
        ("person", of::<PersonFile>()),
        ("domain", of::<DomainFile>()),
        ("suite", of::<SuiteFile>()),
        ("planner", of::<PlannerFile>()),
        ("import", of::<ImportFile>()),
        ("experiment", of::<ExperimentFile>()),
    ]
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LimitKeys {
    /// CPU time of the whole process tree. Default: 5m.
    pub time: Option<Time>,
    /// Wall time. Default: one and a half times `time`, plus 5s.
    pub wall_time: Option<Time>,
    /// Memory of the whole process tree. Default: 4GiB.
    pub memory: Option<Size>,
    /// Physical cores. Default: 1.
    pub cores: Option<NonZeroU32>,
    /// Processes and threads alive at once. Default: 512.
    pub processes: Option<NonZeroU32>,
    /// Files that a run may write. Default: 1GiB.
    pub scratch: Option<Size>,
}

impl LimitKeys {
    pub fn over(&self, base: Limits) -> Limits {
        let time = self.time.map(|time| time.millis);
        let wall = self.wall_time.map(|wall| wall.millis).or(time.map(Limits::wall_for));
        Limits {
            time_ms: time.unwrap_or(base.time_ms),
            wall_ms: wall.unwrap_or(base.wall_ms),
            memory: self.memory.map_or(base.memory, |size| size.bytes),
            cores: self.cores.map_or(base.cores, NonZeroU32::get),
            processes: self.processes.map_or(base.processes, NonZeroU32::get),
            scratch: self.scratch.map_or(base.scratch, |size| size.bytes),
        }
    }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MachineKeys {
    pub engine: EngineKind,
    /// What runs Docker images. Default: apptainer with Slurm, else docker.
    pub runtime: Option<Runtime>,
    /// Where builds, Apptainer images and Slurm jobs are kept; all nodes must see it. Default: ~/.local/state.
    pub spool: Option<String>,
    /// The longest time limit that a Slurm job of several runs asks for. Default: 4h.
    pub job_time: Option<Time>,
    /// How many Slurm jobs may wait or run at once. Default: 2000.
    pub max_jobs: Option<NonZeroU32>,
    /// Further arguments for `sbatch`.
    pub sbatch: Vec<String>,
    /// Refuse to run on any other CPU model.
    pub cpu: Option<String>,
}

/// `catalog/people/<github-login>.toml`
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PersonFile {
    pub name: Option<String>,
    /// Where notices go. It never appears on the site.
    pub email: Option<Text>,
    pub role: Role,
}

/// `catalog/suites/<name>.toml`
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SuiteFile {
    pub description: String,
    /// Each is a domain, a `domain/glob` or an `@suite`.
    pub tasks: Vec<Text>,
    /// Domains that tables by domain show as one, in the experiments that name this suite.
    pub groups: GroupKeys,
}

/// `catalog/planners/<name>/planner.toml`, and each of its versions.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PlannerFile {
    pub description: Option<String>,
    /// The planner's home page.
    pub url: Option<Text>,
    /// An argument list with placeholders. No shell reads it.
    pub command: Option<At<Vec<Text>>>,
    /// Placeholders of your own, with their defaults.
    pub vars: TomlTable<Var>,
    /// Whether it can only be used with a config, `args` or `vars`. Default: false.
    pub needs_config: Option<bool>,
    /// The glob of its plan files, or `/dev/stdout` if it prints its plans. Default: `sas_plan*`.
    pub plan: Option<Text>,
    /// Globs of files that metrics read, besides stdout and stderr.
    pub output: Option<At<TextOr<Vec<String>>>>,
    /// The PDDL features that it handles beyond STRIPS.
    pub supports: Option<Vec<Requirement>>,
    /// The format of its FOND policies. Default: recognised from each file.
    #[schemars(with = "Option<String>", extend("enum" = PolicyFormat::NAMES))]
    pub policy_format: Option<PolicyFormat>,
    /// The planner's git repository: an address, or a path from the lab's root.
    pub source: Option<Text>,
    /// A branch, tag or commit of the `source`, or `.` for its checkout with all edits. Default: HEAD.
    pub rev: Option<Text>,
    /// The argument list that builds a host planner in a copy of its `source`, which is then `{dir}`.
    pub build: Option<At<Vec<Text>>>,
    /// Run in the image that this file builds.
    pub dockerfile: Option<Text>,
    /// Run in this image.
    pub image: Option<Text>,
    /// Run in the image that this Apptainer recipe builds.
    pub apptainer: Option<Text>,
    /// Run in this Apptainer image: a file in the planner's folder, an absolute path or a URI.
    pub sif: Option<Text>,
    /// Run a solver that ships in the binary.
    pub builtin: Option<At<Builtin>>,
    /// Run with no container, if the person running passes `--allow-host`.
    pub host: Option<At<bool>>,
    pub build_args: TomlTable<String>,
    /// Files, folders or globs: the build context, or what a host planner depends on.
    pub files: Option<Vec<Text>>,
    /// The planner's environment.
    pub env: TomlTable<String>,
    pub metrics: Metrics,
    /// In order; the first rule whose conditions all hold wins.
    pub outcome: Option<Vec<At<OutcomeKeys>>>,
    pub config: TomlTable<ConfigKeys>,
    /// Each may override any other key of this file.
    pub version: TomlTable<PlannerFile>,
}

/// A PDDL requirement, such as `typing` or `adl`.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String", extend("examples" = Feature::NAMES))]
pub struct Requirement(pub Features);

impl TryFrom<String> for Requirement {
    type Error = String;

    fn try_from(name: String) -> Result<Requirement, String> {
        let features =
            Features::of_requirement(&name.trim().trim_start_matches(':').to_lowercase());
        let unknown =
            || format!("unknown PDDL feature `{name}`; {}", suggest(&name, Feature::NAMES));
        features.map(Requirement).ok_or_else(unknown)
    }
}

/// Defines a struct with the keys of a config, and further ones.
macro_rules! with_config_keys {
    ($(#[$meta:meta])* $name:ident { $($more:tt)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($more)*
            pub description: Option<String>,
            /// What `{args}` stands for.
            pub args: Option<At<Vec<Text>>>,
            /// Values for the planner's own placeholders.
            pub vars: TomlTable<Var>,
            /// Whether it claims that its plans are the cheapest.
            pub optimal: Option<bool>,
            /// The weakest class of FOND policy that counts as solved.
            pub solution: Option<Solution>,
            /// The PDDL features that it handles, where they differ from the planner's.
            pub supports: Option<Vec<Requirement>>,
        }

        impl $name {
            /// These keys, with `base` filling in what they leave out.
            pub fn over(&self, base: &ConfigKeys) -> ConfigKeys {
                ConfigKeys {
                    description: self.description.clone().or(base.description.clone()),
                    args: self.args.clone().or(base.args.clone()),
                    vars: merged(&base.vars, &self.vars),
                    optimal: self.optimal.or(base.optimal),
                    solution: self.solution.or(base.solution),
                    supports: self.supports.clone().or(base.supports.clone()),
                }
            }
        }
    };
}

with_config_keys!(ConfigKeys {});

with_config_keys!(
    /// A planner of an experiment.
    InlineKeys {
        /// `planner@version:config`.
        #[serde(rename = "use")]
        pub uses: Option<Text>,
        /// `IMPORT/ALGORITHM`, in place of `use`: results that were measured elsewhere.
        pub imported: Option<Text>,
        /// What tables call it.
        pub name: Option<Text>,
        /// Makes one planner for each value of a placeholder.
        pub sweep: SweepKeys,
        /// Its name in a paper's tables and figures, which is not escaped.
        pub latex: Option<Text>,
        /// Fewer than the experiment's: 1 for a planner that has no use for `{seed}`.
        pub repeats: Option<At<NonZeroU32>>,
    }
);

/// The entries of `base`, replaced and added to by `over`.
pub fn merged<T: Clone>(base: &TomlTable<T>, over: &TomlTable<T>) -> TomlTable<T> {
    base.iter().chain(over).map(|(key, value)| (key.clone(), value.clone())).collect()
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MetricKeys {
    /// A regex whose first group is the value.
    pub pattern: Option<Text>,
    pub pick: Pick,
    /// The value is multiplied by this: 0.001 turns milliseconds into seconds.
    pub scale: Option<At<f64>>,
    /// Default: lower.
    pub better: Option<Better>,
    /// In place of a pattern: an expression over other metrics, such as "expansions / search_time".
    pub value: Option<Text>,
    /// How values are combined. Default: a sum for costs and sizes, else the geometric mean.
    pub aggregate: Option<Aggregation>,
    /// In a geometric mean, lower values count as this. Default: 0.01 for seconds.
    pub floor: Option<At<f64>>,
    /// Whether unsolved runs count too. Default: solved.
    pub over: Option<Over>,
    /// Default: "s" for a name that ends in `_time`.
    pub unit: Option<Text>,
    /// What declared tables and figures call it.
    pub label: Option<Text>,
    /// Its label in LaTeX, which is not escaped.
    pub latex: Option<Text>,
    /// Default: text for `answer`, else number.
    #[serde(rename = "type")]
    pub kind: Option<MetricKind>,
    /// Only some configs print it, so `run` does not warn if it never matches.
    pub optional: bool,
    /// The number that stands for `inf` or `infinity`. Default: such a value is absent.
    pub infinity: Option<f64>,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OutcomeKeys {
    pub is: Option<At<Outcome>>,
    /// Holds if the planner exited with one of these codes.
    pub exit: Vec<i32>,
    /// Holds if one of these signals ended the planner.
    pub signal: Vec<i32>,
    /// Holds if this regex matches its output.
    pub pattern: Option<Text>,
    /// What reports give as the cause.
    pub reason: Option<String>,
}

/// `experiments/<name>.toml`
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ExperimentFile {
    pub description: String,
    /// GitHub logins, from `catalog/people`.
    pub authors: Vec<Text>,
    /// Each is `planner@version:config`, or a table.
    pub planners: Vec<At<TextOr<InlineKeys>>>,
    /// Each is a domain, a `domain/glob` or an `@suite`.
    pub tasks: Vec<Text>,
    pub share: Share,
    /// Raise it to make new links, and void the old ones. Default: 1.
    pub link_epoch: Option<u32>,
    /// How often each run is measured. `{seed}` is the repeat's number.
    pub repeats: Option<At<NonZeroU32>>,
    /// Nothing runs before this instant.
    pub start_after: Option<Moment>,
    pub machine: Option<Text>,
    /// Nothing is reused from other epochs. Default: 1.
    pub epoch: Option<u32>,
    /// Once complete, never become pending again.
    pub frozen: bool,
    /// The weakest class of FOND policy that counts as solved. Default: strong-cyclic.
    pub solution: Option<Solution>,
    /// How strictly plans are checked. Changing it executes no run again.
    pub validation: Strictness,
    pub limits: LimitKeys,
    /// Added to each planner's metrics.
    pub metrics: Metrics,
    /// A JSON file with reference costs, which quality is scored against.
    pub bounds: Option<At<TextOr<BoundsKeys>>>,
    /// Domains that tables by domain show as one. Default: the groups of its suites.
    pub groups: Option<GroupKeys>,
    /// Domains with the same problems, of which `report --competition` counts the better.
    pub variants: GroupKeys,
    /// Tables for `report`, the site and `paper`.
    pub table: TomlTable<TableKeys>,
    /// Figures for `report`, the site and `paper`.
    pub figure: TomlTable<FigureKeys>,
}

pub type SweepKeys = TomlTable<Vec<At<SweptValue>>>;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "this cannot be swept; write a string, a number, true or false")]
#[schemars(inline)]
pub enum SweptValue {
    Text(String),
    Truth(bool),
    Whole(i64),
    Decimal(#[expect(dead_code, reason = "it is passed as it was written")] f64),
}
