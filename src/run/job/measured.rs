//! What engines measure. It is stored as it is, so the rules of `store/format` hold here, and for
//! the matches and the used files that it is stored with.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::uses::Uses;
use crate::base::id::Id;
use crate::lab::OutcomeRule;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measurement {
    pub started: Timestamp,
    pub exit: Exit,
    /// The limit at which we stopped it, or which it had passed when it ended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Limit>,
    /// Seconds.
    pub cpu_time: f64,
    /// Seconds.
    pub wall_time: f64,
    /// Bytes.
    pub peak_memory: u64,
    /// The seconds of `wall_time` in which it was kept from its cores, where that is noticeable.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delay: Option<f64>,
    /// Though its first process exited, another was ended by a signal.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub any_killed: bool,
}

impl Measurement {
    /// Whether it is only the start of a longer run. Its figures are then no more than bounds, but
    /// for the clock whose limit it reached; what is shown comes from the `known_` methods.
    pub fn is_cut(&self) -> bool {
        self.exit == Exit::Running
    }

    pub fn known_cpu_time(&self) -> Option<f64> {
        (!self.is_cut() || self.stopped == Some(Limit::Cpu)).then_some(self.cpu_time)
    }

    pub fn known_wall_time(&self) -> Option<f64> {
        (!self.is_cut() || self.stopped == Some(Limit::Wall)).then_some(self.wall_time)
    }

    pub fn known_peak_memory(&self) -> Option<u64> {
        (!self.is_cut()).then_some(self.peak_memory)
    }

    pub fn known_delay(&self) -> Option<f64> {
        self.delay.filter(|_| !self.is_cut())
    }

    /// Whether a signal ended the planner: ours, or one that a wrapper passed on in its exit code.
    pub fn was_killed(&self) -> bool {
        self.stopped.is_some()
            || matches!(self.exit, Exit::Signal(_) | Exit::Code(128..) | Exit::TIMEOUT_COMMAND)
    }

    /// Whether all that it began to write must be whole.
    pub fn ended_well(&self) -> bool {
        self.stopped.is_none() && self.exit == Exit::Code(0) && !self.any_killed
    }
}

/// How the planner's first process ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Exit {
    Code(i32),
    Signal(i32),
    /// The command could not be started, for this reason.
    NotStarted(String),
    /// It went on, under longer limits.
    Running,
}

impl Exit {
    /// How `timeout` exits once it has stopped its command.
    pub const TIMEOUT_COMMAND: Exit = Exit::Code(124);

    /// Whether it meets the `exit` and `signal` conditions of `rule`.
    pub fn fits(&self, rule: &OutcomeRule) -> bool {
        (rule.exit.is_empty() || matches!(self, Exit::Code(code) if rule.exit.contains(code)))
            && (rule.signal.is_empty()
                || matches!(self, Exit::Signal(signal) if rule.signal.contains(signal)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    Cpu,
    Wall,
    /// For a cut run: one of these two, with no telling which came first.
    Time,
    Memory,
    Processes,
    Scratch,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PlanFile {
    pub name: String,
    /// The tree's CPU seconds when the file was finished.
    pub cpu_time: f64,
    /// The wall seconds at that moment.
    pub wall_time: f64,
    pub state: PlanState,
    /// How it grew within the limits: lengths in bytes, each with the CPU seconds by then. Empty
    /// for a file that came at once.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub arrivals: Vec<(usize, f64)>,
}

impl PlanFile {
    /// The part of its `content` that came within the limits.
    pub fn in_time<'c>(&self, content: &'c [u8]) -> &'c [u8] {
        self.arrivals.last().and_then(|&(length, _)| content.get(..length)).unwrap_or(content)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum PlanState {
    /// Finished before any limit was reached.
    Finished,
    /// Finished in time, and later changed or removed. It may have been a draft, so it counts if it
    /// is valid and is ignored if it is not.
    Replaced,
    /// Finished after a limit was reached, or cut off by our kill.
    Late,
    /// Finished in time, but too large to keep.
    TooLarge,
}

/// Where and how runs were measured.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setting {
    /// `docker`, `apptainer` or `host`.
    pub runtime: String,
    /// The digest of the image, where there is one.
    pub image: Option<String>,
    pub hardware: Hardware,
    /// How each figure was measured, by the figure's name.
    pub method: BTreeMap<String, String>,
    /// The files that a host planner opened, in any of the runs.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub uses: Arc<Uses>,
    /// Whether a source was built for the host with nothing of an earlier build.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub clean_build: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hardware {
    pub hostname: String,
    pub cpu_model: String,
    pub cores: u32,
    /// Bytes.
    pub memory: u64,
    pub kernel: String,
}

/// The one image that stands for a recipe, until a tag or a file that the recipe names is rebuilt.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    pub recipe: Id,
    /// The image's id in the daemon that built or pulled it, or the hash of a SIF file.
    pub digest: String,
    /// `repository@digest`, by which another machine can pull this very image.
    pub reference: Option<String>,
    /// How many images the recipe has had before.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub generation: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<ImageOrigin>,
}

/// Where and when Docker gave a recipe its image, and the id that each of its tags had there.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageOrigin {
    pub hostname: String,
    pub time: Timestamp,
    pub tags: BTreeMap<String, String>,
}

pub fn is_zero(number: &u32) -> bool {
    *number == 0
}
