//! One run, from filling its folder to the report.

use std::io;
use std::time::{Duration, Instant};

use crate::capture::{self, Stream};
use crate::cgroup::{Cgroup, Events};
use crate::glob::Globs;
use crate::memory::Meter;
use crate::plans::Plans;
use crate::protocol::{Clocks, Exit, GRACE, Limit, Limits, Log, Report, Request};
use crate::station::Station;
use crate::sys::{self, Poll};
use crate::tree::Tree;
use crate::{context, launch, procfs};

/// The bounds of the pause between two looks at the limits. No reported time depends on it.
const SHORTEST: Duration = Duration::from_millis(1);
const LONGEST: Duration = Duration::from_millis(25);
/// A planner this far over its memory limit gets no more grace.
const MEMORY_MARGIN: u64 = 16 << 20;
const MAX_OUTPUTS: usize = 1000;
const MAX_OUTPUT_BYTES: usize = 16 << 20;

/// Watches the tree's use of everything against its limits.
struct Referee<'a> {
    station: &'a Station,
    limits: Limits,
    meter: Meter<'a>,
    started: Instant,
    /// The counters at the start.
    events: Events,
    limit_hits: u64,
    /// The first limit that was passed, and when the grace ends.
    passed: Option<(Limit, Instant)>,
    next_look: Instant,
    pause: Duration,
    /// The CPU time that we have spent on looking.
    effort: Duration,
}

fn own_cpu() -> Duration {
    sys::cpu_time(0).unwrap_or_default()
}

impl<'a> Referee<'a> {
    fn start(station: &'a Station, limits: Limits) -> Referee<'a> {
        let events = match station.cgroup() {
            Some(cgroup) => cgroup.events(),
            None => Events { oom_kills: procfs::oom_kills(), refused_forks: 0 },
        };
        let limit_hits = station.cgroup().map_or(0, Cgroup::limit_hits);
        let started = Instant::now();
        Referee {
            station,
            limits,
            meter: Meter::new(station),
            started,
            events,
            limit_hits,
            passed: None,
            next_look: started + SHORTEST,
            pause: SHORTEST,
            effort: Duration::ZERO,
        }
    }

    /// Samples memory just before a process exits, unless that has become costly.
    fn glance(&mut self, tree: &Tree) {
        if self.effort < Duration::from_millis(20) + self.started.elapsed() / 25 {
            let before = own_cpu();
            self.meter.sample(&tree.members());
            self.effort += own_cpu() - before;
        }
    }

    /// Whether the kernel has killed a process at the container's memory limit. Fails if it has
    /// killed one because the whole machine ran out.
    fn killed_at_limit(&self, tree: &Tree, events: Events) -> io::Result<bool> {
        let killed = match self.station.cgroup() {
            Some(_) => events.oom_kills > self.events.oom_kills,
            None => tree.saw_kill && procfs::oom_kills() > self.events.oom_kills,
        };
        let at_limit = || self.station.cgroup().is_some_and(|c| c.limit_hits() > self.limit_hits);
        if killed && self.passed.is_none() && self.meter.peak <= self.limits.memory && !at_limit() {
            return Err(io::Error::other(
                "the machine ran out of memory and the kernel killed a planner that was within its \
                 limit; free some memory or lower -j",
            ));
        }
        Ok(killed)
    }

    /// Reads the clocks and checks every limit. Signals the tree when it first passes one.
    fn look(&mut self, tree: &Tree) -> io::Result<Clocks> {
        let (now, before, limits) = (Instant::now(), own_cpu(), self.limits);
        let members = tree.members();
        // Time runs until the first process ends, or in the grace until the last does.
        let end = tree.ended.as_ref().filter(|_| self.passed.is_none()).map_or(now, |(_, at)| *at);
        let used = Clocks { cpu: tree.cpu(&members), wall: end - self.started };
        if !members.is_empty() {
            self.meter.sample(&members);
        }
        self.meter.note_high_water(tree.max_resident);
        let events = self.station.cgroup().map(Cgroup::events).unwrap_or_default();
        let killed = self.killed_at_limit(tree, events)?;
        let crowded = tree.is_crowded(&members) || events.refused_forks > self.events.refused_forks;
        let full = self.station.scratch.exceeds(limits.scratch)?;
        let verdicts = [
            (Limit::Memory, killed || self.meter.peak > limits.memory),
            (Limit::Processes, crowded),
            (Limit::Scratch, full),
            (Limit::Cpu, used.cpu > limits.cpu),
            (Limit::Wall, used.wall > limits.wall),
        ];
        if let (None, Some((limit, _))) = (self.passed, verdicts.iter().find(|(_, over)| *over)) {
            self.passed = Some((*limit, now + GRACE));
            tree.signal(sys::SIGTERM);
        }
        // Grace must not become a way to take more from the machine.
        let swelling = self.meter.current > limits.memory.saturating_add(MEMORY_MARGIN);
        if let Some((_, until)) = &mut self.passed
            && (swelling || crowded || full && self.station.user.is_none())
        {
            *until = now;
        }

        let cost = own_cpu() - before;
        self.effort += cost;
        let pause = self.meter.pause(self.pause, limits.memory).min(used.wall / 40);
        self.pause = pause.clamp(SHORTEST, LONGEST).max(cost * 10);
        let left = match self.passed {
            Some((_, until)) => until.saturating_duration_since(now),
            None => ((limits.cpu - used.cpu) / self.station.cores).min(limits.wall - used.wall),
        };
        self.next_look = Instant::now() + self.pause.min(left.max(SHORTEST));
        Ok(used)
    }
}

/// Serves the tree until it should be killed.
fn attend(
    tree: &mut Tree,
    referee: &mut Referee,
    plans: &mut Plans,
    streams: &mut [Stream; 2],
) -> io::Result<()> {
    let station = referee.station;
    let mut deaf_until = referee.started;
    loop {
        let (now, mut wake) = (Instant::now(), referee.next_look);
        let listening = now >= deaf_until;
        let [stdout, stderr] = streams.each_mut().map(|stream| stream.poll(now, &mut wake));
        let inotify = Poll::readable(Some(&station.inotify).filter(|_| listening));
        let signals = Poll::readable(Some(&station.child_signals));
        let mut files = [stdout, stderr, inotify, signals, Poll::closed(0)];
        if plans.any_due() && referee.passed.is_none() || tree.has_news() {
            wake = now;
        } else if !listening {
            wake = wake.min(deaf_until);
        }
        sys::poll(&mut files, wake.saturating_duration_since(now));
        if files[4].is_ready() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }

        tree.reap(|tree| referee.glance(tree));
        let over = tree.ended.is_some() && referee.passed.is_none() || tree.is_empty;
        // Writes to other files would wake us each time, at the planner's expense.
        if (files[2].is_ready() || over) && plans.listen().is_empty() {
            deaf_until = Instant::now() + SHORTEST;
        }
        let due = plans.any_due() && referee.passed.is_none();
        if due || over && !tree.is_empty || !over && Instant::now() >= referee.next_look {
            let at = referee.look(tree)?;
            if referee.passed.is_none() {
                plans.copy_due(at);
            }
        }
        if over || referee.passed.is_some_and(|(_, until)| Instant::now() >= until) {
            return Ok(());
        }
        for (stream, file) in streams.iter_mut().zip(&files) {
            if file.is_ready() {
                stream.read();
            }
        }
    }
}

fn outputs(station: &Station, patterns: &[String]) -> Vec<(String, Log)> {
    if patterns.is_empty() {
        return Vec::new();
    }
    let mut bytes = 0;
    let names = station.scratch.matching(&Globs::new(patterns)).into_iter().take(MAX_OUTPUTS);
    let logs = names.filter_map(|name| {
        let log = capture::file(station.scratch.open(&name)?).ok()?;
        Some((name.to_string_lossy().into_owned(), log))
    });
    logs.take_while(|(_, log)| {
        bytes += log.head.len() + log.tail.len();
        bytes <= MAX_OUTPUT_BYTES
    })
    .collect()
}

pub fn run(station: &Station, mut request: Request) -> io::Result<Report> {
    let files = std::mem::take(&mut request.files);
    if files.iter().map(|file| file.content.len() as u64).sum::<u64>() >= request.limits.scratch {
        return Err(io::Error::other("the task is larger than the `scratch` limit; raise that"));
    }
    context(station.scratch.fill(files), "copy the task into the scratch folder")?;
    let mut plans = context(Plans::new(station, &request.plans), "watch for plan files")?;
    let (mut child, pipes) = launch::fork(station, &request)?;
    let mut streams = pipes.map(Stream::new);
    let mut tree = Tree::new(station, child.pid, request.limits.processes);
    let mut referee = Referee::start(station, request.limits);
    child.release()?;

    attend(&mut tree, &mut referee, &mut plans, &mut streams)?;
    let all_ended = tree.is_empty;
    tree.kill()?;
    let used = referee.look(&tree)?;
    let limit = referee.passed.map(|(limit, _)| limit);

    let ended = tree.ended.take().map_or(Exit::Signal(sys::SIGKILL), |(exit, _)| exit);
    // After the kernel has had to kill, the cgroup's high-water marks would mislead the next run.
    let shaken = station.cgroup().is_some_and(|cgroup| cgroup.events().oom_kills > 0);
    let [stdout, stderr] = streams.map(Stream::finish);
    Ok(Report {
        exit: child.failure().map_or(ended, Exit::NotStarted),
        limit,
        used,
        peak_memory: referee.meter.peak,
        stdout,
        stderr,
        plans: plans.finish(used, all_ended && limit.is_none()),
        outputs: outputs(station, &request.outputs),
        reusable: station.clean() && !shaken,
    })
}
