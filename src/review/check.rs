//! All that `planalyze check` finds in a lab.

use std::path::Path;

use crate::base::diagnostic::Diagnostic;
use crate::github::owners;
use crate::lab::{Lab, LabError, Scope, Surroundings, check_tasks};

/// The whole lab with its faults, sorted.
pub fn inspect(root: &Path, around: &Surroundings) -> Result<(Lab, Vec<Diagnostic>), LabError> {
    let (lab, mut faults) = Lab::inspect(root, Scope::Everything, around)?;
    // A person who failed to load may be an admin.
    if !faults.iter().any(|fault| fault.is_error() && fault.file.starts_with("catalog/people")) {
        faults.extend(owners::drift(&lab));
    }
    faults.extend(check_tasks(&lab, &around.cache));
    faults.extend(super::pins::faults(&lab, around.sources.is_confined()));
    faults.extend(lab.experiments.values().flat_map(|experiment| experiment.misfits()));
    let live = lab.experiments.values().filter(|experiment| !experiment.frozen);
    faults.extend(live.filter_map(|experiment| lab.over_cap(experiment)));
    faults.sort();
    faults.dedup();
    Ok((lab, faults))
}
