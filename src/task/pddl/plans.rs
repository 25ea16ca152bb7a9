//! Has the validator check the files that an attempt delivered.

use planalyze_pddl::{Diagnostics, Found, Options, PolicyClass, Task, Verdict, validate_all};

use crate::task::kind::{Delivery, PlanText, RunEnd, RunPlans, Solution, ValidPlan};

/// The gap that temporal planners usually leave between happenings that depend on each other.
const SEPARATION: f64 = 0.01;

/// Why a plan is no delivery.
#[derive(thiserror::Error, Debug)]
enum Excuse {
    #[error("its plan was printed after the limit")]
    Late,
    #[error("it has no steps, and nothing shows that the planner meant the empty plan")]
    Blank,
    #[error("the run ended in the middle of its plan")]
    Cut,
    #[error("{0}")]
    NoPlan(String),
    #[error("it was changed or removed, and {0}")]
    Draft(String),
}

/// Why a plan may be less than the planner meant to deliver.
#[derive(Clone, Copy, PartialEq)]
enum Shortfall {
    /// It may be only the start of a good one, and its file ends with it.
    Unfinished,
    /// It is the empty plan, as every file is before anything is written to it.
    Blank,
}

struct CheckedPlan {
    verdict: Verdict,
    /// The CPU seconds at which it was whole. None if that was after a limit.
    cpu_time: Option<f64>,
    shortfall: Option<Shortfall>,
}

impl CheckedPlan {
    /// `text` is what `file` held in time.
    fn of(
        found: Found,
        file: &PlanText<'_>,
        text: &[u8],
        task: &Task,
        run: &RunPlans<'_>,
    ) -> CheckedPlan {
        let Found { verdict, span, open_ended, is_blank } = found;
        let end = text.len().min(span.end as usize);
        // Output can stop anywhere, and the start of a step may look like other text.
        let line_end = text.iter().rposition(|&byte| byte == b'\n');
        let is_last = open_ended
            || file.is_stdout
                && (run.ending == RunEnd::PartlyKilled
                    || text[..line_end.unwrap_or(0)].trim_ascii_end().len() <= end);
        let is_mid_line = file.is_stdout && line_end.is_none_or(|line_end| line_end + 1 < end);
        let is_unfinished = match &verdict {
            Verdict::CutOff { .. } => true,
            // A step of a temporal plan may need one that is listed after it.
            Verdict::Invalid { explanation } => {
                let misses_goal = explanation.step.is_none() && explanation.span.is_none();
                is_last
                    && (misses_goal
                        || is_mid_line
                        || task.is_temporal() && !was_closed_whole(file, run))
            }
            Verdict::Policy { class, .. } => is_last && *class == PolicyClass::Invalid,
            _ => false,
        };
        let may_be_unwritten = open_ended && (file.is_draft || run.ending != RunEnd::Well);
        let shortfall = match verdict {
            // A wrapper may exit 0 whatever became of the planner. Where the goal holds at the
            // start and is all that is asked, real planners leave a blank file.
            Verdict::Valid { length: 0, .. } => {
                (may_be_unwritten || is_blank && task.has_soft_goals()).then_some(Shortfall::Blank)
            }
            _ => is_unfinished.then_some(Shortfall::Unfinished),
        };
        CheckedPlan { verdict, cpu_time: Some(file.time_of(end)), shortfall }
    }

    fn is_sound(&self) -> bool {
        !["invalid", "unverified"].contains(&self.verdict.name())
    }
}

fn was_closed_whole(file: &PlanText<'_>, run: &RunPlans<'_>) -> bool {
    run.ending == RunEnd::TimedOut && !file.is_stdout && file.arrivals.is_empty()
}

/// The plans of what `file` held in time. If the run ended inside a line, the lines before it may
/// still hold a plan.
fn plans_in_time(
    file: &PlanText<'_>,
    text: &[u8],
    task: &Task,
    options: &Options,
    run: &RunPlans<'_>,
) -> Vec<CheckedPlan> {
    let checked = |found, text| CheckedPlan::of(found, file, text, task, run);
    let mut all = validate_all(task, text, options);
    let lines = text.iter().rposition(|byte| b"\n\r".contains(byte)).map_or(0, |end| end + 1);
    let is_cut = |last: &mut Found| run.ending != RunEnd::Well && last.span.end as usize > lines;
    let last = all.pop_if(is_cut);
    let mut plans = Vec::from_iter(all.into_iter().map(|found| checked(found, text)));
    let Some(last) = last else { return plans };

    let (start, mut last) = (last.span.start, checked(last, text));
    let empty = planalyze_pddl::validate(task, b"", &Options { whole_output: false, ..*options });
    let is_last_file = run.files.last().is_some_and(|it| std::ptr::eq(it, file));
    let is_unfinished = match last.verdict {
        Verdict::CutOff { .. } => true,
        // Where the empty plan is a solution, being one does not show that a plan is whole.
        Verdict::Valid { length: 1.., .. } => {
            matches!(empty, Verdict::Valid { .. }) && is_last_file && !was_closed_whole(file, run)
        }
        _ => last.shortfall == Some(Shortfall::Unfinished),
    };
    if is_unfinished {
        last.shortfall = Some(Shortfall::Unfinished);
        let before = validate_all(task, &text[..lines], options).pop();
        let before = before.filter(|it| it.span.end > start && it.verdict.beats(&empty, task));
        plans.extend(before.map(|found| checked(found, &text[..lines])));
    }
    plans.push(last);
    plans
}

fn plans_in(
    file: &PlanText<'_>,
    task: Result<&Task, &Diagnostics>,
    run: &RunPlans<'_>,
) -> Vec<CheckedPlan> {
    let whole = |verdict, cpu_time| CheckedPlan { verdict, cpu_time, shortfall: None };
    let unverified = |reason: &str| {
        vec![whole(Verdict::Unverified { reason: reason.into() }, Some(file.cpu_time))]
    };
    let (content, task) = match (file.content, task) {
        (None, _) if file.is_stdout => {
            return unverified("its output is too large to keep, and plans may be anywhere in it");
        }
        (None, _) => return unverified("the plan is too large to keep"),
        (Some(content), Err(_)) if content.trim_ascii().is_empty() => return Vec::new(),
        (Some(_), Err(faults)) => return unverified(&format!("the task does not load: {faults}")),
        (Some(content), Ok(task)) => (content, task),
    };
    let options = Options {
        policy_format: run.policy_format,
        whole_output: file.is_stdout,
        exact: run.strictness.exact,
        temporal_tolerance: run.strictness.temporal_tolerance,
        ..Options::default()
    };
    let text = file.in_time(content);
    let mut plans = plans_in_time(file, text, task, &options, run);
    if text.len() < content.len() && !plans.iter().any(CheckedPlan::is_sound) {
        let late = validate_all(task, content, &options).into_iter();
        plans.extend(late.map(|found| whole(found.verdict, None)).find(CheckedPlan::is_sound));
    }
    plans
}

fn class_of(solution: Solution) -> PolicyClass {
    match solution {
        Solution::Weak => PolicyClass::Weak,
        Solution::StrongCyclic => PolicyClass::StrongCyclic,
        Solution::Strong => PolicyClass::Strong,
    }
}

/// `is_latest` says that no good plan came after it.
fn excuse(
    file: &PlanText<'_>,
    plan: &CheckedPlan,
    is_latest: bool,
    run: &RunPlans<'_>,
) -> Option<Excuse> {
    // What it was writing when it died is no delivery. An earlier file may be one of several that
    // were open, but not if a good plan came after it.
    let is_cut = matches!(plan.verdict, Verdict::CutOff { .. })
        || plan.shortfall == Some(Shortfall::Unfinished) && is_latest;
    let why = || plan.verdict.why().unwrap_or_default();
    match plan.verdict {
        _ if plan.cpu_time.is_none() => Some(Excuse::Late),
        _ if plan.shortfall == Some(Shortfall::Blank) => Some(Excuse::Blank),
        _ if is_cut && run.ending != RunEnd::Well => Some(Excuse::Cut),
        Verdict::NotAPlan { .. } | Verdict::NoSteps { .. } => {
            (!file.is_stdout).then(|| Excuse::NoPlan(why()))
        }
        _ if file.is_draft && !plan.is_sound() => Some(Excuse::Draft(why())),
        _ => None,
    }
}

pub fn validate(task: Result<&Task, &Diagnostics>, run: &RunPlans<'_>) -> Delivery {
    let (wanted, maximize) = (run.solution, task.is_ok_and(Task::maximizes));
    let mut delivery = Delivery { maximize, ..Delivery::default() };
    let plans = Vec::from_iter(
        run.files
            .iter()
            .flat_map(|file| plans_in(file, task, run).into_iter().map(move |plan| (file, plan))),
    );
    let last_good = plans.iter().rposition(|(_, plan)| {
        plan.is_sound() && plan.cpu_time.is_some() && plan.shortfall.is_none()
    });
    for (place, (file, plan)) in plans.iter().enumerate() {
        if let Some(why) = excuse(file, plan, Some(place) > last_good, run) {
            delivery.ignored = Some(format!("{} is ignored: {why}", file.name));
            if matches!(why, Excuse::Cut) {
                delivery.cut = delivery.ignored.clone();
            }
            continue;
        }
        let why = || plan.verdict.why().unwrap_or_default();
        match plan.verdict {
            Verdict::Valid { cost, length, .. } => {
                if delivery.cost.is_none_or(|best| if maximize { cost > best } else { cost < best })
                {
                    (delivery.cost, delivery.size) = (Some(cost), Some(length));
                }
                let file = run.files.iter().position(|it| std::ptr::eq(it, *file));
                let listed =
                    file.zip(plan.cpu_time).filter(|_| plans.len().max(run.files.len()) > 1);
                delivery.plans.extend(listed.map(|(file, time)| ValidPlan { file, time, cost }));
                solve(&mut delivery, plan);
            }
            Verdict::Policy { class, rules, .. } if class >= class_of(wanted) => {
                delivery.size = Some(delivery.size.map_or(rules, |size| size.min(rules)));
                solve(&mut delivery, plan);
            }
            Verdict::Policy { class: PolicyClass::Invalid, .. }
            | Verdict::Invalid { .. }
            | Verdict::CutOff { .. } => {
                delivery.invalid.get_or_insert_with(|| format!("{}: {}", file.name, why()));
            }
            Verdict::Policy { class, .. } => {
                delivery.too_weak = Some(format!("its policy is {class}, not {wanted}\n{}", why()));
            }
            Verdict::Unverified { .. } => delivery.unverified = Some(why()),
            Verdict::NotAPlan { .. } | Verdict::NoSteps { .. } => {
                delivery.not_printed = Some(format!("it printed no plan: {}", why()));
            }
        }
    }
    let gap = run.strictness.temporal_tolerance.map_or(SEPARATION, |it| it.max(SEPARATION));
    let steps = delivery.size.filter(|_| task.is_ok_and(Task::has_timed_cost));
    delivery.plans.sort_by(|a, b| a.time.total_cmp(&b.time));
    Delivery { slack: steps.map(|steps| 2.0 * steps as f64 * gap), ..delivery }
}

fn solve(delivery: &mut Delivery, plan: &CheckedPlan) {
    delivery.solved_at = delivery.solved_at.into_iter().chain(plan.cpu_time).reduce(f64::min);
    delivery.rests_on.extend(plan.verdict.rests_on());
}
