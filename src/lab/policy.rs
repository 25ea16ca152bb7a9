//! What a lab lets its workflows spend.

use std::time::Duration;

use super::loader::Loader;
use super::schema::CiKeys;
use super::{Ci, Experiment, Kind, Lab, Planner};
use crate::base::decode::{Doc, TextOr};
use crate::base::diagnostic::{Diagnostic, suggest};
use crate::base::text::duration;

/// The most jobs of a matrix.
const MAX_JOBS: u32 = 256;
/// GitHub stops its own runners after 6 hours, and a job's token after 24. The rest is for setting up.
const HOSTED_TIME: Duration = Duration::from_secs(330 * 60);
const SELF_HOSTED_TIME: Duration = Duration::from_secs(23 * 3600);

impl Ci {
    /// Whether the labels may pick a runner that is not one of GitHub's.
    pub fn is_self_hosted(&self) -> bool {
        !matches!(&self.runs_on[..], [label] if label.starts_with("ubuntu-"))
    }

    /// Why no job of the workflow can run `planner` for `experiment`.
    pub fn obstacle(&self, experiment: &Experiment, planner: &Planner) -> Option<String> {
        let longest = experiment.limits.wall() + super::GRACE;
        if planner.program.is_host() {
            let label = &planner.program.label;
            Some(format!("{label} runs with no container, which the workflow never allows"))
        } else if !experiment.machine.engine.traits().queues && longest >= self.job_time {
            let [run, job] = [longest, self.job_time].map(|time| duration(time.as_secs_f64()));
            Some(format!("one run may take {run}, and `job_time` in planalyze.toml is {job}"))
        } else {
            None
        }
    }
}

impl Experiment {
    /// The CPU hours that `runs` of its runs take if each reaches the time limit.
    pub fn cpu_hours(&self, runs: usize) -> f64 {
        runs as f64 * self.limits.time().as_secs_f64() / 3600.0
    }
}

impl Lab {
    /// Why `experiment` may not be published, if it could take more than `max_cpu_hours`.
    pub fn over_cap(&self, experiment: &Experiment) -> Option<Diagnostic> {
        let runs = experiment.size();
        let hours = experiment.cpu_hours(runs);
        let cap = self.max_cpu_hours.filter(|cap| hours > *cap)?;
        let message = format!(
            "{} could take {hours:.2} CPU hours, and the lab's max_cpu_hours is {cap}",
            experiment.name
        );
        let fault =
            Diagnostic::in_file(Kind::Experiment.entry(&experiment.name) + ".toml", message);
        Some(fault.fix("use fewer tasks or a lower time limit, or have an admin raise the cap"))
    }
}

impl Loader {
    pub(super) fn ci(&mut self, doc: &Doc, keys: CiKeys) {
        let (ci, faults) = (&mut self.lab.ci, &mut self.faults);
        if let Some(jobs) = keys.jobs {
            ci.jobs = jobs.get();
            if ci.jobs > MAX_JOBS {
                let fault = doc.fault(&jobs.span, "GitHub starts no more than 256 jobs");
                faults.push(fault.fix("lower it"));
            }
        }
        if let Some(labels) = keys.runs_on {
            ci.runs_on = match labels.value {
                TextOr::Text(label) => vec![label.trim().to_owned()],
                TextOr::Full(all) => all.iter().map(|label| label.trim().to_owned()).collect(),
            };
            if ci.runs_on.is_empty() || ci.runs_on.iter().any(String::is_empty) {
                let fault = doc.fault(&labels.span, "this names no runner");
                faults.push(fault.fix("write \"ubuntu-latest\", or the labels of your own"));
            }
        }
        if let Some(time) = keys.job_time {
            ci.job_time = Duration::from_millis(time.millis);
            let most = if ci.is_self_hosted() { SELF_HOSTED_TIME } else { HOSTED_TIME };
            if ci.job_time > most {
                let fault = doc.fault(&time.span, "GitHub would stop the job before this");
                let most = duration(most.as_secs_f64());
                faults.push(fault.fix(format!("use at most {most}; later jobs do the rest")));
            }
        }
        if let Some(names) = keys.machines {
            ci.machines = names.iter().map(|name| name.trim().to_owned()).collect();
            for name in names.iter().filter(|name| !self.lab.machines.contains_key(name.trim())) {
                let fault = doc.fault(&name.span, format!("there is no machine `{name}`"));
                faults.push(fault.fix(suggest(name, self.lab.machines.keys())));
            }
        }
    }
}
