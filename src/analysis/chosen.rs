//! The tasks that a view has chosen.

use serde::Serialize;

use crate::base::text::count;

/// What was asked of the tasks, and how many of them meet it.
#[derive(Clone, Debug, Serialize)]
pub struct Chosen {
    pub items: Vec<String>,
    #[serde(rename = "where")]
    pub condition: Option<String>,
    pub tasks: usize,
    /// How many the experiment has.
    pub of: usize,
    #[serde(skip)]
    pub has: Vec<bool>,
}

impl Chosen {
    /// "the 7 of 12 tasks in gripper where any(time > 1)", or "12 tasks".
    pub fn phrase(&self) -> String {
        let all = count(self.of, "task");
        let named = (!self.items.is_empty()).then(|| format!(" in {}", self.items.join(", ")));
        let condition = self.condition.as_ref().map(|condition| format!(" where {condition}"));
        match String::from_iter(named.into_iter().chain(condition)) {
            asked if asked.is_empty() => all,
            asked => format!("the {} of {all}{asked}", self.tasks),
        }
    }
}
