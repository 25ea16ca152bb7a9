//! Picks a task to try a planner on.

use std::sync::Arc;

use super::{ANSWER_METRIC, Lab, Planner};
use crate::task::{Claims, Task};

/// The smallest of the lab's tasks that suits `planner`, or else the smallest of all.
pub fn smallest_task<'l>(
    lab: &'l Lab,
    domain: Option<&str>,
    planner: &Planner,
) -> Option<&'l Arc<Task>> {
    let domains = lab.domains.values().filter(|each| domain.is_none_or(|name| each.name == name));
    let mut tasks: Vec<&Arc<Task>> = domains.flat_map(|domain| &domain.tasks).collect();
    tasks.sort_by_cached_key(|task| task.size());
    let claims = Claims {
        gives_answer: planner.rules.metrics.iter().any(|rule| rule.name == ANSWER_METRIC),
        gives_policy: planner.rules.policy_format.is_some(),
        supports: planner.supports,
    };
    let suits = |task: &Task| task.kind.format().suits(&task.files, &claims);
    tasks.iter().find(|task| suits(task)).or(tasks.first()).copied()
}
