//! A judged experiment: the input of every table, page and export.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::colours::Colours;
use super::drift::Drift;
use crate::base::diagnostic::{Diagnostic, suggest};
use crate::base::id::Id;
use crate::judge::{Metric, Run};
use crate::run::job::command_line;
use crate::run::schedule::Layout;
use crate::store::{Cited, Source};
use crate::task::TaskKind;

#[derive(Clone, Debug)]
pub struct Results {
    pub layout: Layout,
    pub source: Source,
    /// Present where these are exactly the runs of a stored manifest.
    pub citation: Option<Citation>,
    /// How a published state is judged differently than it once was.
    pub drift: Drift,
    /// `execution_time`, `search_time` and `solution_size`, then the planners' own.
    pub metrics: Vec<Metric>,
    /// In the order of [`Layout::cells`]. A pending cell has no run.
    pub runs: Vec<Run>,
    /// Each planner's place in the palette.
    pub colours: Vec<usize>,
    /// Whether some of the experiment's planners are left out.
    pub is_narrowed: bool,
    /// The experiment's own time limit, where it is shown as it was before that.
    pub full_time_ms: Option<u64>,
}

/// A completed state of an experiment, which stays as it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Citation {
    /// Its short form is what `report --at` takes and the site's address holds.
    pub manifest: Id,
    pub completed: Timestamp,
    pub lab_commit: Option<String>,
}

impl Citation {
    pub fn of(cited: &Cited) -> Citation {
        Citation {
            manifest: cited.id,
            completed: cited.provenance.time,
            lab_commit: cited.provenance.lab_commit.clone(),
        }
    }
}

impl Results {
    /// Results that no manifest cites, coloured in the order of their planners.
    pub fn new(layout: Layout, source: Source, metrics: Vec<Metric>, runs: Vec<Run>) -> Results {
        let colours = (0..layout.planners.len()).collect();
        let (citation, drift, is_narrowed, full_time_ms) = Default::default();
        Results {
            layout,
            source,
            citation,
            drift,
            metrics,
            runs,
            colours,
            is_narrowed,
            full_time_ms,
        }
    }

    pub fn coloured(self, colours: &Colours) -> Results {
        let names = self.layout.planners.iter().map(|column| column.name.as_str());
        Results { colours: colours.places(names), ..self }
    }

    /// The place of the planner called `name`.
    pub fn planner(&self, name: &str) -> Result<usize, Diagnostic> {
        let names = || self.layout.planners.iter().map(|column| &column.name);
        names().position(|own| own == name).ok_or_else(|| {
            let (experiment, fix) = (&self.layout.experiment, suggest(name, names()));
            Diagnostic::new(format!("`{experiment}` has no planner `{name}`")).fix(fix)
        })
    }

    /// The experiment's name, and the planners' if they are not all. No new state changes it.
    pub fn subject(&self) -> String {
        let chosen = self.layout.planners.iter().filter(|_| self.is_narrowed);
        chosen.fold(self.layout.experiment.clone(), |all, column| format!("{all} {}", column.name))
    }

    /// What `run` executed. A host planner's `{dir}` is left as it is.
    pub fn command(&self, run: &Run) -> Vec<String> {
        let series = &self.layout.planners[run.cell.planner].series;
        command_line(&series.command, series.limits, run.cell.repeat, self.kind(run), None)
    }

    /// That of `run`'s task.
    pub fn kind(&self, run: &Run) -> &TaskKind {
        &self.layout.tasks[run.cell.task].kind
    }

    /// Whether any of it is sealed in the store, and so must not be shown to everyone.
    pub fn is_sealed(&self) -> bool {
        self.runs.iter().any(|run| run.provenance.sealed)
    }

    pub fn is_complete(&self) -> bool {
        self.runs.len() == self.layout.size()
    }
}
