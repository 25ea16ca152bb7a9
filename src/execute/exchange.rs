//! Turns jobs into the supervisor's requests, and its reports into executions.

use std::collections::BTreeMap;
use std::sync::Arc;

use jiff::Timestamp;
use planalyze_supervisor as supervisor;
use signal_hook::consts::SIGPIPE;

use crate::base::input::InputError;
use crate::lab::{GRACE, Rules, STDOUT};
use crate::run::job::{
    Captured, Execution, Exit, Job, Limit, Measurement, PlanFile, PlanState, Setting, Sieve,
};

/// The search path of a planner whose entry and image set none.
pub const PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// `env` is what the runtime sets; the planner's entry overrides it.
pub fn request(
    job: &Job,
    command: Vec<String>,
    mut env: BTreeMap<String, String>,
) -> Result<supervisor::Request, InputError> {
    env.entry("PATH".into()).or_insert_with(|| PATH.into());
    if job.plan == STDOUT {
        // Its stdout is a terminal, on which it is to print as it would into a file.
        env.insert("TERM".into(), "dumb".into());
    }
    env.extend(job.program.env.clone());
    let files = job.files.iter().map(|file| {
        let (name, executable) = (file.name.clone(), file.executable);
        Ok(supervisor::Input { name, executable, content: file.read()? })
    });
    Ok(supervisor::Request {
        command,
        env: env.into_iter().collect(),
        files: files.collect::<Result<_, _>>()?,
        plans: vec![job.plan.clone()],
        outputs: job.output.clone(),
        limits: supervisor::Limits {
            cpu: job.limits.time(),
            wall: job.limits.wall(),
            overtime: (job.limits.wall() / 4).max(GRACE),
            memory: job.limits.memory,
            processes: job.limits.processes.into(),
            scratch: job.limits.scratch,
        },
        spills: !job.rules.patterns().is_empty(),
        lists_files: job.program.is_host(),
    })
}

/// Seconds to the microsecond: finer digits are noise, and would be stored for ever.
fn seconds(time: std::time::Duration) -> f64 {
    time.as_nanos().div_ceil(1000) as f64 / 1e6
}

/// The sieves of one run's long logs, by the supervisor's numbers.
pub struct Sieves<'r> {
    rules: &'r Rules,
    sieves: BTreeMap<u32, Sieve>,
}

impl Sieves<'_> {
    pub fn new(rules: &Rules) -> Sieves<'_> {
        Sieves { rules, sieves: BTreeMap::new() }
    }

    pub fn feed(&mut self, spill: supervisor::Spill) {
        let sieve =
            self.sieves.entry(spill.log).or_insert_with(|| Sieve::new(self.rules.patterns()));
        sieve.feed(&spill.bytes);
    }

    fn captured(&mut self, number: u32, log: supervisor::Log) -> Captured {
        let supervisor::Log { head, omitted, tail } = log;
        let sifted =
            self.sieves.remove(&number).map(|it| it.finish(head.len() as u64 + omitted, &tail));
        Captured { head, omitted, tail, matches: sifted.unwrap_or_default() }
    }
}

fn plan(plan: supervisor::Plan) -> (PlanFile, Vec<u8>) {
    let state = match plan.state {
        supervisor::PlanState::Finished => PlanState::Finished,
        supervisor::PlanState::Replaced => PlanState::Replaced,
        supervisor::PlanState::Late => PlanState::Late,
        supervisor::PlanState::TooLarge => PlanState::TooLarge,
    };
    let (cpu_time, wall_time) = (seconds(plan.at.cpu), seconds(plan.at.wall));
    let arrivals = plan.arrivals.iter().map(|it| (it.length as usize, seconds(it.cpu))).collect();
    (PlanFile { name: plan.name, cpu_time, wall_time, state, arrivals }, plan.content)
}

pub fn execution(
    report: supervisor::Report,
    mut sieves: Sieves<'_>,
    setting: Arc<Setting>,
    started: Timestamp,
) -> Execution {
    // A broken pipe ends a writer that nobody reads any more.
    let any_killed =
        report.any_left || report.fatal_signals.iter().any(|&signal| signal != SIGPIPE);
    let mut measurement = Measurement {
        started,
        exit: match report.exit {
            supervisor::Exit::Code(code) => Exit::Code(code),
            supervisor::Exit::Signal(signal) => Exit::Signal(signal),
            supervisor::Exit::NotStarted(reason) => Exit::NotStarted(reason),
        },
        stopped: report.limit.map(|limit| match limit {
            supervisor::Limit::Cpu => Limit::Cpu,
            supervisor::Limit::Wall => Limit::Wall,
            supervisor::Limit::Memory => Limit::Memory,
            supervisor::Limit::Processes => Limit::Processes,
            supervisor::Limit::Scratch => Limit::Scratch,
        }),
        cpu_time: seconds(report.used.cpu),
        wall_time: seconds(report.used.wall),
        peak_memory: report.peak_memory,
        delay: report.delay.map(|delay| (delay.as_secs_f64() * 100.0).round() / 100.0),
        any_killed: false,
    };
    measurement.any_killed = any_killed && !measurement.was_killed();
    Execution {
        setting,
        measurement,
        stdout: sieves.captured(0, report.stdout),
        stderr: sieves.captured(1, report.stderr),
        plans: report.plans.into_iter().map(plan).collect(),
        outputs: (2..)
            .zip(report.outputs)
            .map(|(number, (name, log))| (name, sieves.captured(number, log)))
            .collect(),
    }
}
