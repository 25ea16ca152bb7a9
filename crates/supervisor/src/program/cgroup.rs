//! The container's own cgroup, version 1 or 2. It is read-only, and it counts the supervisor too.

use std::io;
use std::path::Path;
use std::time::Duration;

use crate::procfs::{field, read};
use crate::protocol::Container;

pub struct Cgroup {
    root: String,
    unified: bool,
}

/// Counters that only grow.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Events {
    /// Processes killed for want of memory, here or on the whole machine.
    pub oom_kills: u64,
    pub refused_forks: u64,
}

impl Cgroup {
    pub fn find() -> Cgroup {
        Cgroup::under("/sys/fs/cgroup", &read("/proc/self/cgroup").unwrap_or_default())
    }

    fn under(mount: &str, membership: &str) -> Cgroup {
        let unified = Path::new(mount).join("cgroup.controllers").exists();
        // With no cgroup namespace, the container may see the whole tree.
        let own = membership.lines().find_map(|line| line.strip_prefix("0::"));
        let nested = own.map(|path| format!("{mount}{path}"));
        let nested = nested.filter(|path| unified && Path::new(path).is_dir());
        Cgroup { root: nested.unwrap_or_else(|| mount.to_owned()), unified }
    }

    pub fn version(&self) -> &'static str {
        if self.unified { "cgroup-v2" } else { "cgroup-v1" }
    }

    fn text(&self, v1: &str, v2: &str) -> Option<String> {
        read(&format!("{}/{}", self.root, if self.unified { v2 } else { v1 }))
    }

    fn number(&self, v1: &str, v2: &str) -> Option<u64> {
        self.text(v1, v2)?.trim().parse().ok()
    }

    /// Whether the scheduler treats the container as one, whatever the priorities inside it.
    pub fn has_own_share(&self) -> bool {
        self.text("cpu/cpu.shares", "cpu.weight").is_some()
    }

    /// Fails unless the limits are in force and the counters can be read.
    pub fn verify(&self, wanted: &Container) -> io::Result<()> {
        let memory = self.number("memory/memory.limit_in_bytes", "memory.max");
        let processes = self.number("pids/pids.max", "pids.max");
        let lacking = if self.cpu().is_none() {
            "CPU accounting"
        } else if memory.is_none_or(|limit| limit > wanted.memory) || self.memory().is_none() {
            "memory limit"
        } else if processes.is_none_or(|limit| limit > wanted.processes) {
            "process limit"
        } else {
            return Ok(());
        };
        Err(io::Error::other(format!(
            "the container's cgroup has no {lacking}; `planalyze doctor` says how to fix this"
        )))
    }

    pub fn cpu(&self) -> Option<Duration> {
        let text = self.text("cpuacct/cpuacct.usage", "cpu.stat")?;
        match self.unified {
            true => field(&text, "usage_usec").map(Duration::from_micros),
            false => text.trim().parse().ok().map(Duration::from_nanos),
        }
    }

    /// The bytes of anonymous memory, and those of shared memory together with tmpfs files.
    pub fn memory(&self) -> Option<(u64, u64)> {
        let text = self.text("memory/memory.stat", "memory.stat")?;
        let anonymous = field(&text, if self.unified { "anon" } else { "rss" })?;
        Some((anonymous, field(&text, "shmem").unwrap_or(0)))
    }

    pub fn events(&self) -> Events {
        let count = |text: Option<String>, key| field(&text?, key);
        let memory = self.text("memory/memory.oom_control", "memory.events");
        Events {
            oom_kills: count(memory, "oom_kill").unwrap_or(0),
            refused_forks: count(self.text("pids/pids.events", "pids.events"), "max").unwrap_or(0),
        }
    }

    /// A counter that grows when this cgroup's own memory limit is hit, and not when the machine's is.
    pub fn limit_hits(&self) -> u64 {
        if self.unified {
            return self
                .text("", "memory.events")
                .and_then(|text| field(&text, "oom"))
                .unwrap_or(0);
        }
        // Newer kernels leave `memsw.failcnt` at zero, so the high-water mark serves as well.
        let number = |name| self.number(&format!("memory/memory.{name}"), "").unwrap_or(0);
        let reached = number("max_usage_in_bytes") + (4 << 20) >= number("limit_in_bytes");
        number("failcnt") + number("memsw.failcnt") + u64::from(reached)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_version_2_with_and_without_a_namespace() {
        for own in ["/", "/system.slice/docker-1.scope"] {
            let mount = tempfile::tempdir().unwrap();
            let folder = mount.path().join(&own[1..]);
            std::fs::create_dir_all(&folder).unwrap();
            std::fs::write(mount.path().join("cgroup.controllers"), "cpu memory pids\n").unwrap();
            let write = |name: &str, text: &str| std::fs::write(folder.join(name), text).unwrap();
            write("cpu.stat", "usage_usec 1500\nuser_usec 1000\n");
            write("memory.stat", "anon_thp 1\nanon 4096\nfile 9\nshmem 8192\nshmem_thp 0\n");
            write("memory.events", "low 0\nhigh 0\nmax 7\noom 2\noom_kill 3\n");
            write("pids.events", "max 4\n");
            write("pids.max", "10\n");
            write("memory.max", "max\n");
            let cgroup = Cgroup::under(mount.path().to_str().unwrap(), &format!("0::{own}\n"));
            assert_eq!(cgroup.cpu(), Some(Duration::from_micros(1500)));
            assert_eq!(cgroup.memory(), Some((4096, 8192)));
            assert_eq!(cgroup.events(), Events { oom_kills: 3, refused_forks: 4 });
            assert_eq!(cgroup.limit_hits(), 2);
            let wanted = Container { user: 1, memory: 1 << 20, processes: 10, volumes: vec![] };
            assert!(cgroup.verify(&wanted).unwrap_err().to_string().contains("no memory limit"));
            write("memory.max", "1048576\n");
            cgroup.verify(&wanted).unwrap();
        }
    }
}
