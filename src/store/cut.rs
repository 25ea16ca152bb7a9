//! What an attempt would have been under other time limits, if its planner cannot learn them.
//!
//! It stays *whole* if those limits would have ended it no sooner and no later. It is *cut* if it
//! was surely still running when they were reached. Otherwise it tells nothing about them.

use super::{Attempt, Borrowed, Stored};
use crate::base::id::Id;
use crate::lab::{GRACE, Limits};
use crate::run::job::{Exit, Limit, Measurement, PlanFile, PlanState};

/// Of more plan files than this, the supervisor keeps the first and the latest.
const MAX_PLANS: usize = 1000;
/// It keeps no plan file of more bytes than this, and twice as many in all.
pub const MAX_PLAN: usize = 32 << 20;

/// The moment at which a run reaches other limits, in seconds on its own clocks.
struct Moment {
    cpu: f64,
    wall: f64,
    /// The wall time that the run lost to other work, at moments unknown. No limit counts it.
    delay: f64,
    /// The most wall time that it can have spent asleep.
    idle: f64,
}

impl Moment {
    fn of(measured: &Measurement, limits: Limits) -> Moment {
        let delay = measured.delay.unwrap_or_default();
        let busy = measured.known_cpu_time().unwrap_or_default() / f64::from(limits.cores);
        let idle = (measured.wall_time - delay - busy).max(0.0);
        Moment { cpu: limits.time().as_secs_f64(), wall: limits.wall().as_secs_f64(), delay, idle }
    }

    /// Whether it surely follows what happened at `cpu`, and no later than `wall`.
    fn follows(&self, cpu: f64, wall: f64) -> bool {
        cpu <= self.cpu && wall.min(cpu + self.idle) <= self.wall
    }

    /// `file` as it was at this moment, if that can be told.
    fn file(&self, file: &PlanFile) -> Option<PlanFile> {
        if file.state == PlanState::Late || self.follows(file.cpu_time, file.wall_time) {
            return Some(file.clone());
        }
        let had = file.arrivals.iter().take_while(|(_, cpu)| self.follows(*cpu, file.wall_time));
        let mut arrivals = Vec::from_iter(had.copied());
        let next = file.arrivals.get(arrivals.len()).map_or(file.cpu_time, |(_, cpu)| *cpu);
        let is_last = arrivals.len() + 1 >= file.arrivals.len();
        let is_next_late = next > self.cpu || is_last && file.wall_time - self.delay > self.wall;
        if file.is_stdout() && arrivals.is_empty() && !file.arrivals.is_empty() {
            arrivals.push((0, 0.0));
        }
        match arrivals.last() {
            _ if !is_next_late => None,
            // Nothing tells when any part of it was printed.
            None if file.is_stdout() => None,
            None => Some(PlanFile { state: PlanState::Late, arrivals, ..file.clone() }),
            Some(&(length, _)) if file.state == PlanState::TooLarge && length <= MAX_PLAN => None,
            Some(&(_, cpu_time)) => {
                let wall_time = file.wall_time.min(cpu_time + self.idle + self.delay);
                Some(PlanFile { cpu_time, wall_time, arrivals, ..file.clone() })
            }
        }
    }

    fn files(&self, all: &[PlanFile]) -> Option<Vec<PlanFile>> {
        let mut files = all.iter().map(|file| self.file(file)).collect::<Option<Vec<_>>>()?;
        let is_late = |file: &PlanFile| file.state == PlanState::Late;
        if files.len() >= MAX_PLANS && !is_late(&files[0]) && is_late(&files[1]) {
            return None;
        }
        // What was replaced only afterwards was no draft yet.
        for at in (0..all.len()).filter(|&at| all[at].state == PlanState::Replaced) {
            let next = (at + 1..all.len()).find(|&next| all[next].name == all[at].name);
            let is_afterwards = next.is_some_and(|it| is_late(&files[it]) && !is_late(&all[it]));
            if is_afterwards && !is_late(&files[at]) {
                files[at].state = PlanState::Finished;
            }
        }
        Some(files)
    }
}

impl Attempt {
    /// With no trace of the plans that came after it was cut, for readers who may not know of them.
    pub fn start(&self) -> Attempt {
        let mut start = self.clone();
        start.plans.retain(|file| file.state != PlanState::Late || !self.measurement.is_cut());
        start
    }

    /// This attempt, which had the limits `own`, under `wanted`. They differ only in times.
    pub fn under(&self, own: Limits, wanted: Limits) -> Option<Attempt> {
        let measured = &self.measurement;
        let at = Moment::of(measured, wanted);
        let (cpu, wall) = (measured.cpu_time, measured.wall_time - at.delay);
        let (has_time, has_wall) = (own.time_ms <= wanted.time_ms, own.wall_ms <= wanted.wall_ms);
        let is_within_cpu = has_time || cpu <= at.cpu;
        let is_within_wall = has_wall || wall <= at.wall;
        // The clocks of a stopped run include its grace, and those of a cut one are only bounds.
        let (grace, is_exact) = (GRACE.as_secs_f64(), !measured.is_cut());
        let (is_whole, past_cpu, past_wall) = match measured.stopped {
            Some(Limit::Cpu) => (
                own.time_ms == wanted.time_ms && is_within_wall,
                own.time_ms >= wanted.time_ms,
                is_exact && wall - grace > at.wall,
            ),
            Some(Limit::Wall) => (
                own.wall_ms == wanted.wall_ms && is_within_cpu,
                is_exact && cpu - grace * f64::from(own.cores) > at.cpu,
                own.wall_ms >= wanted.wall_ms,
            ),
            Some(Limit::Time) => (own == wanted, own.outlasts(wanted), own.outlasts(wanted)),
            _ => (is_within_cpu && is_within_wall, !is_within_cpu, !is_within_wall),
        };
        if is_whole {
            return Some(self.clone());
        }
        let (limit, wall_time) = match measured.stopped {
            _ if !past_cpu && !past_wall => return None,
            Some(Limit::Time) => (Limit::Time, at.wall),
            _ if past_cpu && (is_within_wall || at.cpu + at.idle <= at.wall) => {
                (Limit::Cpu, wall.min(at.cpu + at.idle) + at.delay)
            }
            _ if past_wall && is_within_cpu => (Limit::Wall, at.wall),
            _ => (Limit::Time, at.wall),
        };
        let measurement = Measurement {
            started: measured.started,
            exit: Exit::Running,
            stopped: Some(limit),
            cpu_time: cpu.min(at.cpu),
            wall_time,
            peak_memory: 0,
            delay: measured.delay.filter(|_| limit == Limit::Cpu),
            any_killed: false,
        };
        let (plans, borrowed) = (at.files(&self.plans)?, self.borrowed.clone());
        Some(Attempt { run: self.run, round: self.round, measurement, plans, borrowed })
    }
}

impl Stored {
    /// Like [`Attempt::under`], and it notes where it comes from: the attempt called `name` of
    /// `series`, whose run had that many `executions`.
    pub(super) fn lent(
        &self,
        (series, own): (Id, Limits),
        name: Id,
        executions: u32,
        wanted: Limits,
    ) -> Option<Stored> {
        let mut attempt = self.attempt.under(own, wanted)?;
        let (run, time_ms) = (attempt.run, own.time_ms);
        let first =
            || Box::new(Borrowed { run, series, attempt: name, time_ms, executions, logs: None });
        attempt.borrowed.get_or_insert_with(first).logs = Some(self.attempt.logs_name());
        Some(Stored { id: self.id, attempt: attempt.into(), provenance: self.provenance.clone() })
    }
}
