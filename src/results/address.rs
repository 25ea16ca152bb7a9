//! Finds a run by its planner and task.

use super::judged::Results;
use crate::base::diagnostic::{Diagnostic, suggest};
use crate::judge::Run;

/// The run of `planner` on `task`, as the tables name them. One of several repeats must be named.
pub fn run_of<'r>(
    results: &'r Results,
    planner: &str,
    task: &str,
    repeat: Option<u32>,
) -> Result<&'r Run, Diagnostic> {
    let layout = &results.layout;
    let place = |what: &str, wanted: &str, names: Vec<String>| {
        names.iter().position(|name| name == wanted.trim()).ok_or_else(|| {
            Diagnostic::new(format!("`{}` has no {what} `{wanted}`", layout.experiment))
                .fix(suggest(wanted, names.iter().cloned()))
        })
    };
    let planners = layout.planners.iter().map(|column| column.name.clone());
    let column = place("planner", planner, planners.collect())?;
    let row = place("task", task, layout.tasks.iter().map(|row| row.name()).collect())?;
    let cells = Vec::from_iter(layout.cells_of(column).filter(|cell| cell.task == row));
    let mut fitting = cells.iter().filter(|cell| repeat.is_none_or(|it| it == cell.repeat));
    let (Some(cell), None) = (fitting.next(), fitting.next()) else {
        let repeats = Vec::from_iter(cells.iter().map(|cell| cell.repeat.to_string()));
        return Err(Diagnostic::new(format!("which repeat of {planner} on {task} is meant?"))
            .fix(format!("give --repeat one of {}", repeats.join(", "))));
    };
    let place = (column, row, cell.repeat);
    let run =
        results.runs.iter().find(|it| (it.cell.planner, it.cell.task, it.cell.repeat) == place);
    run.ok_or_else(|| Diagnostic::new(format!("{planner} on {task} is still pending")))
}
