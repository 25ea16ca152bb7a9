//! One run, from filling its folder to the report.

use std::io::{self, Write};
use std::time::Instant;

use crate::capture::{self, Spills, Stream};
use crate::glob::Globs;
use crate::launch;
use crate::opened::Files;
use crate::plans::Plans;
use crate::protocol::{Disturbance, Exit, Log, Report, Request, STDOUT};
use crate::referee::{Referee, SHORTEST};
use crate::sandbox::Sandbox;
use crate::sys::{self, Poll, context};
use crate::tree::Tree;

/// The share of its wall time that a run may lose before the report says so.
const NOTICEABLE_DELAY: f64 = 0.05;
const MAX_OUTPUTS: usize = 1000;
const MAX_OUTPUT_BYTES: u64 = 16 << 20;

/// Serves the tree until it should be killed.
fn attend(
    tree: &mut Tree,
    referee: &mut Referee,
    plans: &mut Plans,
    streams: &mut [Stream; 2],
    spills: &mut Spills,
) -> io::Result<()> {
    let sandbox = referee.sandbox;
    let mut deaf_until = referee.started;
    loop {
        let (now, mut wake) = (Instant::now(), referee.next_look);
        let listening = now >= deaf_until;
        let [stdout, stderr] = streams.each_mut().map(|stream| stream.poll(now, &mut wake));
        let inotify = Poll::readable(Some(&sandbox.inotify).filter(|_| listening));
        let signals = Poll::readable(Some(&sandbox.child_signals));
        let ending = Poll::readable(Some(&sandbox.ending_signals));
        let mut files = [stdout, stderr, inotify, signals, Poll::closed(0), ending];
        if plans.any_due() && referee.passed.is_none() || tree.has_news() {
            wake = now;
        } else if !listening {
            wake = wake.min(deaf_until);
        }
        let printed = streams[0].printed.as_mut().filter(|_| referee.passed.is_none());
        let output_due = printed.as_ref().and_then(|printed| printed.due(now));
        wake = output_due.map_or(wake, |due| due.min(wake));
        sys::poll(&mut files, wake.saturating_duration_since(now));
        if files[4].is_ready() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }

        tree.reap(|tree| referee.glance(tree));
        if let Some(signal) = tree.foreign_signal.filter(|_| referee.passed.is_none()) {
            referee.disturbance = Some(Disturbance::Signalled(signal));
        }
        if files[5].is_ready() || referee.disturbance.is_some() {
            return Ok(());
        }
        let over = tree.ended.is_some() && referee.passed.is_none() || tree.is_empty;
        // Writes to other files would wake us each time, at the planner's expense.
        if (files[2].is_ready() || over) && plans.listen().is_empty() {
            deaf_until = Instant::now() + SHORTEST;
        }
        let due = plans.any_due() && referee.passed.is_none()
            || output_due.is_some_and(|due| Instant::now() >= due);
        if due || over && !tree.is_empty || !over && Instant::now() >= referee.next_look {
            let at = referee.look(tree, due || output_due.is_some())?;
            if referee.passed.is_none() {
                plans.copy_due(at);
                printed.into_iter().for_each(|printed| printed.stamp(at));
            }
        }
        if over || referee.passed.is_some_and(|(_, until)| Instant::now() >= until) {
            return Ok(());
        }
        for (stream, file) in streams.iter_mut().zip(&files) {
            if file.is_ready() {
                stream.read(spills);
            }
        }
        // The planner waits while we do, and then looks asleep.
        if std::mem::take(&mut spills.is_used) {
            referee.delay.assume_ready();
        }
    }
}

/// What does not fit is reported as omitted, so that nothing takes the rest for the whole.
fn outputs(sandbox: &Sandbox, patterns: &[String], spills: &mut Spills) -> Vec<(String, Log)> {
    if patterns.is_empty() {
        return Vec::new();
    }
    let (mut logs, mut room) = (Vec::new(), MAX_OUTPUT_BYTES);
    for name in sandbox.scratch.matching(&Globs::new(patterns)) {
        let Some(file) = sandbox.scratch.open(&name) else { continue };
        let is_last = logs.len() == MAX_OUTPUTS;
        let log = (!is_last).then(|| capture::file(2 + logs.len() as u32, file, room, spills).ok());
        let log = log.flatten().unwrap_or(Log { omitted: 1, ..Log::default() });
        room -= (log.head.len() + log.tail.len()) as u64;
        logs.push((name.to_string_lossy().into_owned(), log));
        if is_last {
            break;
        }
    }
    logs
}

pub fn run(sandbox: &Sandbox, mut request: Request, output: &mut dyn Write) -> io::Result<Report> {
    sandbox.ceilings.check(&request.limits)?;
    let files = std::mem::take(&mut request.files);
    if files.iter().map(|file| file.content.len() as u64).sum::<u64>() >= request.limits.scratch {
        return Err(io::Error::other("the task is larger than the `scratch` limit; raise that"));
    }
    context(sandbox.scratch.fill(files), "copy the task into the scratch folder")?;
    let prints_plans = request.plans.extract_if(.., |glob| glob == STDOUT).count() > 0;
    let mut plans = context(Plans::new(sandbox, &request.plans), "watch for plan files")?;
    let (mut child, [stdout, stderr]) = launch::fork(sandbox, &request, prints_plans)?;
    let mut streams = [Stream::new(0, stdout, prints_plans), Stream::new(1, stderr, false)];
    let mut spills = Spills::new(output, request.spills);
    let mut tree = Tree::new(sandbox, child.pid, request.limits.processes);
    tree.files = request.lists_files.then(|| Files::new(&sandbox.scratch.root));
    let mut referee = Referee::start(sandbox, request.limits);
    child.release()?;

    attend(&mut tree, &mut referee, &mut plans, &mut streams, &mut spills)?;
    let all_ended = tree.is_empty;
    tree.kill()?;
    let used = referee.look(&tree, false)?;
    let limit = referee.passed.map(|(limit, _)| limit);

    let ended = tree.ended.take().map_or(Exit::Signal(sys::SIGKILL), |(exit, _)| exit);
    // After the kernel has had to kill, the cgroup's high-water marks would mislead the next run.
    let shaken = sandbox.cgroup().is_some_and(|cgroup| cgroup.events().oom_kills > 0);
    let [(stdout, printed), (stderr, _)] = streams.map(|stream| stream.finish(&mut spills));
    let mut plans = plans.finish(used, all_ended && limit.is_none());
    plans.extend(printed.map(|printed| printed.finish(used, limit.is_none())));
    let signalled = sandbox.ending_signal().map(Disturbance::Signalled);
    Ok(Report {
        disturbance: signalled.or(referee.disturbance),
        exit: child.failure().map_or(ended, Exit::NotStarted),
        limit,
        used,
        delay: referee.delay.beyond(NOTICEABLE_DELAY),
        fatal_signals: tree.fatal_signals.iter().copied().collect(),
        saw_alarm: tree.saw_alarm,
        any_left: !all_ended,
        is_traced: sandbox.is_tracing,
        peak_memory: referee.meter.peak,
        stdout,
        stderr,
        plans,
        outputs: outputs(sandbox, &request.outputs, &mut spills),
        opened: tree.files.take().map_or(Ok(Vec::new()), Files::finish)?,
        reusable: sandbox.clean() && !shaken && signalled.is_none(),
    })
}
