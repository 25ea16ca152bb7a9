//! A deterministic planner's reused runs against fresh ones, on a model of the supervisor.

use planalyze::base::id::Id;
use planalyze::judge::judge_one;
use planalyze::lab::{self, Limits, Scope};
use planalyze::run::job::{Exit, Limit, Measurement, PlanFile, PlanState};
use planalyze::store::{Attempt, Logs};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};

use crate::support::{DOMAIN, Lab, problem};

const STDOUT: &str = "/dev/stdout";

#[derive(Clone, Debug)]
enum Step {
    /// For so many seconds.
    Compute(u32),
    Sleep(u32),
    /// A plan of this cost, or an invalid one for 0, into one of a few files.
    Write(u8, usize),
    Print(usize),
    Exit(i32),
    Exhaust(Limit),
}

fn script() -> impl Strategy<Value = Vec<Step>> {
    let step = prop_oneof![
        8 => (1..20u32).prop_map(Step::Compute),
        3 => (1..30u32).prop_map(Step::Sleep),
        6 => (0..3u8, 0..9usize).prop_map(|(file, cost)| Step::Write(file, cost)),
        2 => (1..9usize).prop_map(Step::Print),
        1 => (0..2).prop_map(Step::Exit),
        1 => prop_oneof![Just(Limit::Memory), Just(Limit::Scratch)].prop_map(Step::Exhaust),
    ];
    prop::collection::vec(step, 0..12)
}

/// No step ends just at one of them.
fn limits() -> impl Strategy<Value = Limits> {
    (0..40u64, prop::option::of(0..60u64)).prop_map(|(time, wall)| {
        let limits = Limits::default().with_time(time * 1000 + 500);
        Limits { wall_ms: wall.map_or(limits.wall_ms, |wall| wall * 1000 + 300), ..limits }
    })
}

fn plan(cost: usize) -> String {
    let steps = if cost == 0 { "(step p1 p0)\n".into() } else { "(step p0 p1)\n".repeat(cost) };
    format!("{steps}; cost = {cost} (unit cost)\n")
}

/// What the supervisor stores of `script`. A planner that it stops takes `grace` seconds to die.
fn execute(script: &[Step], limits: Limits, grace: f64) -> (Attempt, Logs) {
    let (time, wall_limit) = (limits.time().as_secs_f64(), limits.wall().as_secs_f64());
    let (mut cpu, mut wall, mut exit, mut stopped) = (0.0, 0.0, Exit::Code(0), None);
    let mut files: Vec<(PlanFile, String)> = Vec::new();
    for step in script {
        let (cpu_time, wall_time, state) = (cpu, wall, PlanState::Finished);
        let file = |name: String| PlanFile { name, cpu_time, wall_time, state, arrivals: vec![] };
        match *step {
            Step::Compute(seconds) | Step::Sleep(seconds) => {
                let rate = f64::from(matches!(step, Step::Compute(_)));
                let ends = [
                    (f64::from(seconds), None),
                    ((time - cpu) / rate, Some(Limit::Cpu)),
                    (wall_limit - wall, Some(Limit::Wall)),
                ];
                let (spent, limit) = ends.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
                let spent = spent + limit.map_or(0.0, |_| grace);
                (cpu, wall, stopped) = (cpu + spent * rate, wall + spent, limit);
            }
            Step::Write(number, cost) => {
                let name = format!("sas_plan.{number}");
                match files.iter_mut().rfind(|(old, _)| old.name == name) {
                    Some((_, text)) if *text == plan(cost) => continue,
                    Some((old, _)) => old.state = PlanState::Replaced,
                    None => {}
                }
                files.push((file(name), plan(cost)));
            }
            Step::Print(cost) => {
                let old = files.iter().position(|(old, _)| old.name == STDOUT);
                let (old, text) =
                    old.map_or((file(String::new()), String::new()), |at| files.remove(at));
                let (text, mut arrivals) = (text + &plan(cost), old.arrivals);
                arrivals.push((text.len(), cpu));
                files.push((PlanFile { arrivals, ..file(STDOUT.into()) }, text));
            }
            Step::Exit(code) => {
                exit = Exit::Code(code);
                break;
            }
            Step::Exhaust(limit) => stopped = Some(limit),
        }
        if stopped.is_some() {
            exit = Exit::Signal(15);
            break;
        }
    }
    let measurement = Measurement {
        started: jiff::Timestamp::UNIX_EPOCH,
        exit,
        stopped,
        cpu_time: cpu,
        wall_time: wall,
        peak_memory: 1,
        delay: None,
        any_killed: false,
    };
    let (plans, texts) = files.into_iter().map(|(file, text)| (file, text.into_bytes())).unzip();
    let attempt = Attempt { run: Id::default(), round: 0, measurement, plans, borrowed: None };
    (attempt, Logs { plans: texts, ..Logs::default() })
}

#[test]
fn reused_outcomes_and_costs_equal_fresh_ones() {
    let files = Lab::empty();
    files.write("catalog/domains/walk/domain.pddl", DOMAIN.replace("(not (at ?a)) ", ""));
    files.write("catalog/domains/walk/p1.pddl", problem(1));
    files.walker("walker", "", "");
    files.experiment("e", &["walker"], "");
    let around = lab::Surroundings::bare(&files.root, Default::default());
    let lab = lab::Lab::load(&files.root, Scope::Experiments(&[]), &around).unwrap();
    let (task, rules) = (&lab.experiments["e"].tasks[0], &lab.experiments["e"].planners[0].rules);
    let figures = |attempt: &Attempt, logs: &Logs| {
        let (_, judged) = judge_one(task, rules, attempt, logs, &[]).unwrap();
        (judged.outcome, judged.cost, judged.solved_at)
    };

    let seen = std::cell::RefCell::new(std::collections::BTreeSet::new());
    let config = ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    };
    let cases = (script(), limits(), limits(), limits(), 0.0..1.0);
    let tested = TestRunner::new(config).run(&cases, |(script, own, wanted, third, grace)| {
        let (stored, logs) = execute(&script, own, grace);
        let reused = stored.under(own, wanted);
        // Printed text has no wall time, so a sleep may leave open whether it came in time.
        let has = |is: fn(&Step) -> bool| script.iter().any(is);
        let is_open =
            has(|it| matches!(it, Step::Print(_))) && has(|it| matches!(it, Step::Sleep(_)));
        let has_ended = !matches!(stored.measurement.stopped, Some(Limit::Cpu | Limit::Wall));
        prop_assert!(reused.is_some() || is_open || !(has_ended || own.outlasts(wanted)));

        let again = reused.as_ref().and_then(|reused| reused.under(wanted, third));
        for (attempt, limits) in [(reused, wanted), (again, third)] {
            let Some(attempt) = attempt else { continue };
            let (fresh, fresh_logs) = execute(&script, limits, grace);
            let expected = figures(&fresh, &fresh_logs);
            prop_assert_eq!(figures(&attempt, &logs), expected);
            prop_assert_eq!(figures(&attempt.start(), &logs.clone().until(&attempt)), expected);
            let (known, fresh) = (&attempt.measurement, fresh.measurement);
            if known.is_cut() && known.stopped != Some(Limit::Time) {
                prop_assert_eq!(known.stopped, fresh.stopped);
            }
            seen.borrow_mut().insert((expected.0.to_string(), attempt.measurement.is_cut()));
        }
        Ok(())
    });
    tested.unwrap();
    let cut = Vec::from_iter(seen.take().into_iter().filter(|it| it.1).map(|it| it.0));
    assert_eq!(cut, ["invalid", "solved", "timeout"]);
}

#[test]
fn time_that_other_work_took_counts_towards_no_limit() {
    let limits = |time_ms| Limits::default().with_time(time_ms);
    let (mut delayed, _) = execute(&[Step::Compute(2), Step::Write(0, 1)], limits(60_000), 0.0);
    (delayed.measurement.wall_time, delayed.measurement.delay) = (20.0, Some(18.0));
    delayed.plans[0].wall_time = 20.0;
    assert_eq!(delayed.under(limits(60_000), limits(3000)).as_ref(), Some(&delayed));

    // It slept for 10 s too, and nothing tells whether that was before its plan or after it.
    delayed.measurement.wall_time = 30.0;
    assert_eq!(delayed.under(limits(60_000), limits(3000)), None);
}
