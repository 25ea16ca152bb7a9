//! An experiment as it was before its time limit.

use crate::base::text::duration;
use crate::judge::JudgeError;
use crate::lab::command::tells_time_limit;
use crate::store::Table;

/// Cuts `table` at `time_ms` of CPU time, or fails if its runs cannot tell what they had by then.
pub(super) fn cut(table: &mut Table, time_ms: u64) -> Result<(), JudgeError> {
    let layout = &table.layout;
    if time_ms > layout.limits.time_ms {
        let limit = duration(layout.limits.time().as_secs_f64());
        return Err(JudgeError::BeyondLimit { experiment: layout.experiment.clone(), limit });
    }
    if let Some(planner) = layout.imported.first() {
        return Err(JudgeError::ImportedEarlier(planner.name.clone()));
    }
    match layout.planners.iter().find(|column| tells_time_limit(&column.series.command)) {
        Some(column) => Err(JudgeError::KnowsLimit(column.name.clone())),
        None => {
            table.cut(layout.limits.retimed(time_ms));
            Ok(())
        }
    }
}
