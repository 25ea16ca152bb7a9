//! How many runs go into one job, and what that job asks of Slurm.

use std::time::Duration;

use planalyze_supervisor::{GRACE, OWN_MEMORY};

use crate::lab::Limits;

/// Runs are batched until a job could take this long, which is worth a scheduler's while.
const SHORT_JOB: Duration = Duration::from_secs(20 * 60);
/// For starting a container and copying a task.
const PER_RUN: Duration = Duration::from_secs(4);
/// For reading images off a busy file system.
const PER_JOB: Duration = Duration::from_secs(5 * 60);
/// For `planalyze` and Apptainer.
const OUR_MEMORY: u64 = 128 << 20;

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    limits: Limits,
    /// The runs of each job but the last.
    pub runs: usize,
}

fn longest_run(limits: &Limits) -> Duration {
    limits.wall() + GRACE + PER_RUN
}

impl Shape {
    /// Jobs are short, but grow up to `job_time` if `pending` runs are to fit into `room` jobs.
    pub fn new(limits: Limits, job_time: Duration, pending: usize, room: usize) -> Shape {
        let fitting = |time: Duration| {
            (time.saturating_sub(PER_JOB).as_millis() / longest_run(&limits).as_millis()) as usize
        };
        let wanted = pending.div_ceil(room.max(1)).max(fitting(SHORT_JOB));
        Shape { limits, runs: wanted.min(fitting(job_time)).min(pending).max(1) }
    }

    /// Enough for every run to reach its wall limit.
    fn minutes(&self) -> u64 {
        let all = longest_run(&self.limits).as_secs_f64() * self.runs as f64;
        ((all + PER_JOB.as_secs_f64()) / 60.0).ceil() as u64
    }

    /// The options of `sbatch`. The lab's `own` come last, and so prevail.
    pub(super) fn options(&self, own: &[String]) -> Vec<String> {
        let Limits { memory, cores, .. } = self.limits;
        let mut options = vec![
            "--nodes=1".to_owned(),
            "--ntasks=1".to_owned(),
            format!("--cpus-per-task={cores}"),
            format!("--time={}", self.minutes()),
        ];
        // These two exclude the options that a lab would set in their place.
        let is_set = |start: &str| own.iter().any(|option| option.starts_with(start));
        if !is_set("--hint") {
            options.push("--threads-per-core=1".to_owned());
        }
        if !is_set("--mem-per") {
            let bytes = memory.saturating_add(memory / 64 + OWN_MEMORY + OUR_MEMORY);
            options.push(format!("--mem={}M", bytes.div_ceil(1 << 20)));
        }
        [options, own.to_vec()].concat()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const HOURS_4: Duration = Duration::from_secs(4 * 3600);

    #[test]
    fn short_runs_share_a_job_and_long_ones_only_if_the_queue_is_full() {
        let runs = |seconds: u64, pending| {
            Shape::new(Limits::default().with_time(seconds * 1000), HOURS_4, pending, 2000).runs
        };
        assert_eq!((runs(10, 1800), runs(1800, 1800)), (36, 1));
        assert_eq!((runs(1800, 6000), runs(1800, 18_000)), (3, 5));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_job_has_time_for_its_runs_and_keeps_to_job_time(
            millis in 1..20_000_000u64, minutes in 1..3000u64, pending in 1..100_000usize, room in 0..5000usize,
        ) {
            let limits = Limits::default().with_time(millis);
            let shape = Shape::new(limits, Duration::from_secs(minutes * 60), pending, room);
            prop_assert!(shape.minutes() * 60_000 > shape.runs as u64 * limits.wall_ms);
            prop_assert!(shape.runs == 1 || shape.minutes() <= minutes);
        }
    }
}
