//! The peak memory of the tree: anonymous and shared pages, each counted once.
//!
//! Samples give the sum over processes. The kernel's high-water mark of each process, less the
//! files that it maps, catches what one process does between two samples.

use std::time::Duration;

use crate::cgroup::Cgroup;
use crate::procfs::{self, Resident, Stat};
use crate::station::Station;
use crate::sys::{self, Pid};

/// Bytes per microsecond and core: faster than a kernel hands out fresh pages.
const FASTEST_GROWTH: u64 = 10_000;

pub struct Meter<'a> {
    station: &'a Station,
    pub peak: u64,
    pub current: u64,
    /// What `current` rose by in the last sample.
    growth: u64,
    /// The most that one process was seen to map of files and shared memory.
    mapped: u64,
    /// The cgroup's shared memory in the last sample.
    shared: u64,
}

impl<'a> Meter<'a> {
    pub fn new(station: &'a Station) -> Meter<'a> {
        Meter { station, peak: 0, current: 0, growth: 0, mapped: 0, shared: 0 }
    }

    /// Takes in the largest resident size that some process has had.
    pub fn note_high_water(&mut self, resident: u64) {
        self.peak = self.peak.max(resident.saturating_sub(self.mapped));
    }

    pub fn sample(&mut self, members: &[Pid]) {
        let (mut anonymous, mut shared, mut swapped, mut high_water) = (0, 0, 0, 0);
        let (mut counted, mut forked) = (Vec::new(), false);
        for &pid in members {
            if members.len() > 1 {
                let Some(stat) = Stat::of(pid) else { continue };
                forked |= stat.forked;
                // Between vfork and exec, a child shows its parent's memory as its own.
                if stat.forked && self.station.user.is_none() && sys::share_memory(pid, stat.parent)
                {
                    continue;
                }
            }
            let Some(resident) = Resident::of(pid) else { continue };
            anonymous += resident.anonymous;
            shared += resident.shared;
            swapped += resident.swapped;
            high_water = resident.high_water.max(high_water);
            self.mapped = self.mapped.max(resident.file + resident.shared);
            counted.push(pid);
        }
        let sum = anonymous + shared + swapped;
        let total = match self.station.cgroup() {
            Some(cgroup) => self.in_cgroup(cgroup, anonymous, forked) + swapped,
            None if counted.len() > 1 && (forked || shared > 0) => self.shared_out(&counted, sum),
            None => sum,
        };
        self.growth = total.saturating_sub(self.current);
        self.current = total;
        self.peak = self.peak.max(total);
        self.note_high_water(high_water);
    }

    fn in_cgroup(&mut self, cgroup: &Cgroup, summed: u64, forked: bool) -> u64 {
        let files = self.station.scratch.in_memory();
        let Some((anonymous, in_tmpfs)) = cgroup.memory() else { return summed };
        let shared = in_tmpfs.saturating_sub(files.max(self.station.scratch.in_memory()));
        // A scratch file that comes and goes between these reads would look like shared memory,
        // so that must be seen twice.
        let shared = std::mem::replace(&mut self.shared, shared).min(shared);
        let once = || anonymous.saturating_sub(procfs::own_memory()).min(summed);
        shared + if forked { once() } else { summed }
    }

    /// The memory of processes that may share pages, whose sizes add up to `sum`.
    fn shared_out(&self, processes: &[Pid], sum: u64) -> u64 {
        let share = |&pid: &Pid| {
            procfs::proportional(pid).or_else(|| Resident::of(pid).map(|all| all.anonymous))
        };
        // Shares shift when a process lets go of pages during a pass, so a new peak needs two.
        (0..2).fold(sum, |least, _| match least > self.peak {
            true => least.min(processes.iter().filter_map(share).sum()),
            false => least,
        })
    }

    /// How soon to sample again, given the last pause: before the limit can be passed by much, and
    /// before the present growth adds two percent.
    pub fn pause(&self, last: Duration, limit: u64) -> Duration {
        let room = limit.saturating_sub(self.current) + limit / 100;
        let to_limit = Duration::from_micros(room / FASTEST_GROWTH) / self.station.cores;
        let step = (self.current / 50).max(1 << 20);
        match self.growth {
            0 => to_limit,
            growth => to_limit.min(last.mul_f64(step as f64 / growth as f64)),
        }
    }
}
