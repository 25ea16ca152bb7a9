//! What one run may use.

use std::time::Duration;

/// What the supervisor gives a planner past a limit, between SIGTERM and SIGKILL.
pub const GRACE: Duration = Duration::from_secs(1);

/// Part of every run's id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    /// CPU time of the whole process tree, in milliseconds.
    pub time_ms: u64,
    /// Wall time, in milliseconds.
    pub wall_ms: u64,
    /// Bytes of memory for the whole tree.
    pub memory: u64,
    pub cores: u32,
    /// Processes and threads alive at once.
    pub processes: u32,
    /// Bytes of files in the run's folders.
    pub scratch: u64,
}

impl Limits {
    pub fn time(&self) -> Duration {
        Duration::from_millis(self.time_ms)
    }

    pub fn wall(&self) -> Duration {
        Duration::from_millis(self.wall_ms)
    }

    /// The bytes for a virtual machine's heap, which leave room for its code, stacks and tables.
    pub fn heap(&self) -> u64 {
        self.memory.saturating_sub((56 << 20) + self.memory / 32).max(self.memory / 2)
    }

    /// With another CPU time limit, and the wall time that it brings.
    pub fn with_time(self, time_ms: u64) -> Limits {
        Limits { time_ms, wall_ms: Limits::wall_for(time_ms), ..self }
    }

    /// The same limits but for `time`. The wall limit follows it, unless that was set by hand.
    pub fn retimed(self, time_ms: u64) -> Limits {
        match self.wall_ms == Limits::wall_for(self.time_ms) {
            true => self.with_time(time_ms),
            false => Limits { time_ms, ..self },
        }
    }

    /// Whether both of its time limits are at least those of `other`.
    pub fn outlasts(&self, other: Limits) -> bool {
        self.time_ms >= other.time_ms && self.wall_ms >= other.wall_ms
    }

    /// The wall time that a CPU time limit brings with it.
    pub(super) fn wall_for(time_ms: u64) -> u64 {
        time_ms + time_ms / 2 + 5_000
    }
}

impl Default for Limits {
    fn default() -> Limits {
        let time_ms = 300_000;
        Limits {
            time_ms,
            wall_ms: Limits::wall_for(time_ms),
            memory: 4 << 30,
            cores: 1,
            processes: 512,
            scratch: 1 << 30,
        }
    }
}
