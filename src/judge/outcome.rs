//! Decides a run's outcome. The first of these that fits wins: invalid, solved, unverified, a limit
//! of ours, a rule of the planner's, unsolved, error.

use super::{Judgement, Metric, Reading, Value};
use crate::lab::{ANSWER_METRIC, Outcome, OutcomeRule, Rules};
use crate::run::job::{Exit, Limit, Measurement, PlanFile, PlanState};
use crate::store::{Attempt, MAX_PLAN};
use crate::task::{Answer, Delivery, PlanText, RunEnd, RunOutput, RunPlans, TaskKind};

const NO_PLAN: &str = "it ended well, but wrote no file that the planner's `plan` key matches";
const UNDECIDED: &str = "its outcome is unknown, since a pattern may match in the dropped middle of its log; \
                         `run --retry error` finds out";

/// Whether `attempt` has any plan file that its task's kind would validate.
pub fn needs_validation(attempt: &Attempt, kind: &TaskKind) -> bool {
    attempt.plans.iter().any(|file| file.state != PlanState::Late) && !kind.kept().is_empty()
}

fn ending(measurement: &Measurement) -> RunEnd {
    match measurement.stopped {
        Some(Limit::Cpu | Limit::Wall | Limit::Time) => RunEnd::TimedOut,
        _ if measurement.any_killed => RunEnd::PartlyKilled,
        _ if measurement.ended_well() => RunEnd::Well,
        _ => RunEnd::Failed,
    }
}

/// What a kind is given to validate. `contents` has the bytes of each of the attempt's plan files.
pub fn plans<'a>(attempt: &'a Attempt, contents: &'a [Vec<u8>], rules: &Rules) -> RunPlans<'a> {
    let in_time =
        attempt.plans.iter().zip(contents).filter(|(file, _)| file.state != PlanState::Late);
    let is_cut = attempt.measurement.is_cut();
    // Of very many bytes of plans, those after the first may have made room for later ones.
    let has_gap = is_cut
        && attempt.plans.get(1).is_some_and(|second| second.state == PlanState::Late)
        && contents.iter().map(Vec::len).sum::<usize>() > MAX_PLAN;
    let files = in_time.map(|(file, content)| PlanText {
        name: &file.name,
        cpu_time: file.cpu_time,
        content: (file.state != PlanState::TooLarge && !has_gap)
            .then(|| if is_cut { file.in_time(content) } else { content }),
        is_draft: file.state == PlanState::Replaced,
        is_stdout: file.is_stdout(),
        // What was cut after its first part had come at once.
        arrivals: if is_cut && !file.is_stdout() && file.arrivals.len() == 1 {
            &[]
        } else {
            &file.arrivals
        },
    });
    RunPlans {
        files: files.collect(),
        ending: ending(&attempt.measurement),
        solution: rules.solution,
        policy_format: rules.policy_format,
        strictness: rules.validation,
    }
}

fn output(attempt: &Attempt, reading: &Reading, answer: Option<&Value>) -> RunOutput {
    let answer = answer.filter(|_| attempt.measurement.stopped.is_none());
    let answer = answer.map(|value| match (value, &reading.exact_answer) {
        (Value::Text(text), _) => Answer::Text(text.to_string()),
        (Value::List(_) | Value::Family(_), _) => Answer::Text(value.to_string()),
        (Value::Number(_), Some(digits)) => Answer::Number(digits.clone()),
        (Value::Number(number), None) if number.abs() >= 2f64.powi(53) => Answer::Rounded,
        (Value::Number(number), None) => Answer::Number(number.to_string()),
    });
    let is_delivered = |(file, is_blank): (&PlanFile, &bool)| {
        let is_written = file.state == PlanState::Finished && !is_blank;
        !file.is_stdout() && (file.state == PlanState::TooLarge || is_written)
    };
    RunOutput {
        cpu_time: attempt.measurement.cpu_time,
        answer,
        is_answer_undecided: reading.is_answer_undecided,
        has_file: !attempt.plans.is_empty(),
        has_plan: attempt.plans.iter().zip(&reading.blank_plans).any(is_delivered),
    }
}

/// Why the last file that came too late is ignored.
fn late_file(attempt: &Attempt) -> Option<String> {
    let file = attempt.plans.iter().rfind(|file| file.state == PlanState::Late)?;
    let why = match attempt.measurement.stopped {
        _ if attempt.measurement.is_cut() => return None,
        Some(_) => "it was not finished within the limits",
        None => "it was still open when the planner ended",
    };
    Some(format!("{} is ignored: {why}", file.name))
}

fn exit_reason(exit: &Exit, reading: &Reading) -> String {
    reading.last_words.iter().fold(exit.to_string(), |status, words| format!("{status}\n{words}"))
}

fn outcome(
    delivery: &Delivery,
    measurement: &Measurement,
    rules: &Rules,
    reading: &Reading,
) -> (Outcome, Option<String>) {
    if delivery.invalid.is_some() {
        return (Outcome::Invalid, delivery.invalid.clone());
    }
    if delivery.solved_at.is_some() {
        let allowed = Vec::from_iter(delivery.rests_on.iter().map(|it| it.describe()));
        let allowed =
            (!allowed.is_empty()).then(|| format!("accepted although {}", allowed.join(", and ")));
        let lines = allowed.into_iter().chain(delivery.cut.clone());
        return (Outcome::Solved, lines.reduce(|allowed, cut| format!("{allowed}\n{cut}")));
    }
    if delivery.unverified.is_some() {
        return (Outcome::Unverified, delivery.unverified.clone());
    }
    let (outcome, reason) = failure(delivery, measurement, rules, reading);
    let mut undecided = reading.undecided_rules.iter().filter_map(|&rule| rules.outcomes.get(rule));
    let is_open = delivery.is_undecided || undecided.any(|rule| rule.is != outcome);
    if is_open && measurement.stopped.is_none() {
        (Outcome::Error, Some(UNDECIDED.into()))
    } else {
        let lines = reason.into_iter().chain(delivery.ignored.clone());
        (outcome, lines.reduce(|reason, ignored| format!("{reason}\n{ignored}")))
    }
}

/// The outcome of a run that delivered nothing that counts.
fn failure(
    delivery: &Delivery,
    measurement: &Measurement,
    rules: &Rules,
    reading: &Reading,
) -> (Outcome, Option<String>) {
    let because = |reason: &str| Some(reason.to_owned());
    let rule = reading.rule.and_then(|rule| rules.outcomes.get(rule));
    match (measurement.stopped, rule) {
        (Some(Limit::Cpu | Limit::Time), _) => (Outcome::Timeout, None),
        (Some(Limit::Wall), _) => (Outcome::Timeout, because("it reached the wall time limit")),
        (Some(Limit::Memory), _) => (Outcome::Memout, None),
        (Some(Limit::Processes), _) => (Outcome::Error, because("it reached the process limit")),
        (Some(Limit::Scratch), _) => {
            (Outcome::Error, because("it reached the scratch space limit"))
        }
        (None, Some(OutcomeRule { is, reason: Some(reason), .. })) => {
            (*is, Some(format!("{reason}\n{}", exit_reason(&measurement.exit, reading))))
        }
        (None, Some(rule)) if rule.is == Outcome::Error => {
            let printed =
                rule.pattern.iter().map(|pattern| format!(", and its output matches `{pattern}`"));
            let reason = exit_reason(&measurement.exit, reading);
            let (status, words) = reason.split_at(reason.find('\n').unwrap_or(reason.len()));
            (Outcome::Error, Some(format!("{status}{}{words}", printed.collect::<String>())))
        }
        (None, Some(rule)) => (rule.is, delivery.too_weak.clone()),
        (None, None) if delivery.too_weak.is_some() => {
            (Outcome::Unsolved, delivery.too_weak.clone())
        }
        (None, None) if measurement.exit == Exit::Code(0) => {
            let no_file = delivery.is_empty.then(|| NO_PLAN.to_owned());
            (Outcome::Unsolved, no_file.or(delivery.not_printed.clone()))
        }
        (None, None) => (Outcome::Error, Some(exit_reason(&measurement.exit, reading))),
    }
}

/// Judges one attempt, and gives a value for each of `metrics`.
pub fn judge(
    attempt: &Attempt,
    kind: &TaskKind,
    rules: &Rules,
    reading: &Reading,
    validated: Delivery,
    metrics: &[Metric],
) -> Judgement {
    // Nothing tells when a line of a log was printed.
    let is_cut = attempt.measurement.is_cut();
    let read = |name: &str| {
        let rule = rules.metrics.iter().position(|rule| rule.name == name)?;
        Some(reading.metrics.get(rule).and_then(Option::as_ref).filter(|_| !is_cut))
    };
    let mut delivery =
        kind.decide(validated, &output(attempt, reading, read(ANSWER_METRIC).flatten()));
    delivery.ignored = late_file(attempt).or(delivery.ignored);
    let plans = std::mem::take(&mut delivery.plans);
    let maximize = delivery.maximize;
    let (outcome, reason) = outcome(&delivery, &attempt.measurement, rules, reading);
    let Delivery { cost, size, slack, solved_at, rests_on, .. } =
        if outcome == Outcome::Solved { delivery } else { Delivery::default() };
    let value = |metric: &Metric| match (read(&metric.name), metric.name.as_str()) {
        (Some(value), _) => value.cloned(),
        (None, "execution_time") if attempt.measurement.delay.is_none() && !is_cut => {
            Some(Value::Number(attempt.measurement.wall_time))
        }
        (None, "solution_size") => size.map(|size| Value::Number(size as f64)),
        (None, _) => None,
    };
    Judgement {
        outcome,
        reason,
        plans: if outcome == Outcome::Solved { plans } else { Vec::new() },
        cost,
        maximize,
        rests_on: rests_on.into_iter().collect(),
        slack,
        solved_at,
        metrics: metrics.iter().map(value).collect(),
    }
}
