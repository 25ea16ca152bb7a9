//! The computer as Linux describes it. The supervisor reports it too, since a Docker daemon may
//! run on another.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use crate::protocol::Machine;

fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap_or_default().trim().to_owned()
}

/// The value on the line `key: value`.
fn value<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    let pairs = text.lines().filter_map(|line| line.split_once(':'));
    pairs.into_iter().find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
}

/// Reads "0-2,5".
fn cpu_list(text: &str) -> Vec<u32> {
    let range = |part: &str| {
        let (first, last) = part.split_once('-').unwrap_or((part, part));
        Some(first.parse().ok()?..=last.parse().ok()?)
    };
    text.split(',').filter_map(range).flatten().collect()
}

/// The `allowed` CPUs of the fastest kind, grouped by physical core.
fn cores(devices: &Path, allowed: &[u32]) -> Vec<Vec<u32>> {
    let about = |cpu: u32, name: &str| read(devices.join(format!("system/cpu/cpu{cpu}/{name}")));
    let performance = cpu_list(&read(devices.join("cpu_core/cpus")));
    let speed = |cpu: u32| match performance.is_empty() {
        true => about(cpu, "cpu_capacity").parse().unwrap_or(1024),
        false => u32::from(performance.contains(&cpu)),
    };
    let best = allowed.iter().map(|&cpu| speed(cpu)).max().unwrap_or(0);
    let mut cores: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
    for &cpu in allowed.iter().filter(|&&cpu| speed(cpu) * 10 >= best * 9) {
        let first = cpu_list(&about(cpu, "topology/thread_siblings_list")).first().copied();
        cores.entry(first.unwrap_or(cpu)).or_default().push(cpu);
    }
    cores.into_values().collect()
}

/// The tightest memory limit of this process's cgroup and those above it.
fn memory_limit() -> u64 {
    let membership = read("/proc/self/cgroup");
    let limits = membership.lines().flat_map(|line| {
        let (path, mount, file) = match (line.strip_prefix("0::"), line.split_once(":memory:")) {
            (Some(path), _) => (path, "", "memory.max"),
            (_, Some((_, path))) => (path, "/memory", "memory.limit_in_bytes"),
            _ => return Vec::new(),
        };
        let limit = |at: &Path| read(format!("/sys/fs/cgroup{mount}{}/{file}", at.display()));
        Path::new(path).ancestors().filter_map(|at| limit(at).parse().ok()).collect()
    });
    limits.min().unwrap_or(u64::MAX)
}

impl Machine {
    /// This computer, as far as the calling thread may use it.
    pub fn here() -> Machine {
        let status = read("/proc/thread-self/status");
        let allowed = cpu_list(value(&status, "Cpus_allowed_list").unwrap_or("0"));
        let (processors, memory) = (read("/proc/cpuinfo"), read("/proc/meminfo"));
        let bytes = |key| value(&memory, key)?.strip_suffix(" kB")?.parse::<u64>().ok();
        let bytes = |key| bytes(key).unwrap_or(0) << 10;
        let arm = || {
            let maker = value(&processors, "CPU implementer")?;
            Some(format!("Arm {maker} {}", value(&processors, "CPU part")?))
        };
        Machine {
            cpu_model: value(&processors, "model name")
                .map(String::from)
                .or_else(arm)
                .unwrap_or_default(),
            kernel: read("/proc/sys/kernel/osrelease"),
            cores: cores("/sys/devices".as_ref(), &allowed),
            cpus: allowed,
            memory: bytes("MemTotal"),
            free_memory: bytes("MemAvailable"),
            memory_limit: memory_limit(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hyperthreads_share_a_core_and_slow_cores_are_left_out() {
        let devices = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| {
            let path = devices.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        };
        for (cpu, siblings) in ["0,2", "1,3", "0,2", "1,3", "4"].iter().enumerate() {
            write(&format!("system/cpu/cpu{cpu}/topology/thread_siblings_list"), siblings);
        }
        assert_eq!(cores(devices.path(), &[0, 2, 3, 4]), [vec![0, 2], vec![3], vec![4]]);
        write("cpu_core/cpus", "0-3");
        assert_eq!(cores(devices.path(), &[0, 1, 2, 3, 4]), [[0, 2], [1, 3]]);
        assert_eq!(cores(devices.path(), &[4]), [[4]]);
    }
}
