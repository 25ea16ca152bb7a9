//! The tables and figures that an experiment declares. `analysis` computes them.

mod keys;
mod load;

pub(super) use keys::{FigureKeys, TableKeys};
pub(super) use load::Listed;
use serde::{Deserialize, Serialize};

/// What a view can show besides metrics.
pub const SCORES: [&str; 5] = ["coverage", "unique", "quality", "agile", "par2"];
/// The files that `paper` writes besides those of views.
pub const NUMBERS_FILE: &str = "numbers";
pub const NOTE_FILE: &str = "note";

/// What something is called. Only `latex` is markup.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Label {
    pub text: String,
    pub latex: Option<String>,
}

impl<T: Into<String>> From<T> for Label {
    fn from(text: T) -> Label {
        Label { text: text.into(), latex: None }
    }
}

impl Label {
    pub fn to_latex(&self) -> String {
        self.latex.clone().unwrap_or_else(|| crate::base::tex::escape(&self.text))
    }
}

/// For a table, what its rows are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ViewKind {
    #[default]
    Domain,
    Task,
    Planner,
    Metric,
    Pair,
    Scatter,
    Cactus,
    Anytime,
    Sweep,
}

impl ViewKind {
    pub fn is_figure(self) -> bool {
        matches!(self, ViewKind::Scatter | ViewKind::Cactus | ViewKind::Anytime | ViewKind::Sweep)
    }

    /// The TOML table that declares it.
    pub fn noun(self) -> &'static str {
        if self.is_figure() { "figure" } else { "table" }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    pub name: String,
    pub kind: ViewKind,
    pub title: Option<String>,
    /// Scores and metrics; at least one.
    pub metrics: Vec<String>,
    /// Those that it shows, in order, each by its name in the experiment.
    pub planners: Vec<(String, Label)>,
    pub choice: TaskChoice,
    /// Whether hidden planners have no say in which tasks are commonly solved.
    pub among_shown: bool,
    /// Whether each repeat gets a figure, of which the mean and deviation are shown.
    pub mean_of_repeats: bool,
    pub fold: bool,
    pub difference: bool,
    pub decimals: Option<u8>,
    pub relative: bool,
    pub log: Option<bool>,
    /// What a sweep's figure has on its x axis.
    pub parameter: Option<Label>,
    pub lines: Vec<SweepLine>,
}

/// The planners that differ only in the swept parameter.
#[derive(Clone, Debug, PartialEq)]
pub struct SweepLine {
    pub label: Label,
    /// Each one's place among the view's planners, with its value. One that is not swept has none.
    pub points: Vec<(usize, Option<f64>)>,
}

/// Some of an experiment's tasks.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TaskChoice {
    /// As they were written. None means all.
    pub items: Vec<String>,
    /// The places of the tasks that `items` name.
    pub places: Vec<usize>,
    /// An expression over a task.
    pub condition: Option<String>,
}
