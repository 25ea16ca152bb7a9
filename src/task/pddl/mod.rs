//! PDDL tasks: a domain file and a problem file, whose plans and policies the validator checks.

mod find;
pub mod pairing;
mod plans;

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::OnceLock;

pub use find::Defines;
use planalyze_pddl::Feature::NonDeterministic;
use planalyze_pddl::{Diagnostics, Domain, File, Task};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::kind::*;
use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::base::input::InputFile;

/// What a task's files are called in a run's folder. They are always in this order.
const DOMAIN_FILE: &str = "domain.pddl";
const PROBLEM_FILE: &str = "problem.pddl";

/// The digests of the two files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PddlTask {
    pub domain: Id,
    pub problem: Id,
}

type ParsedDomain = Result<std::sync::Arc<Domain>, Diagnostics>;

fn parse(domain: &ParsedDomain, problem: &[u8]) -> Result<Task, Diagnostics> {
    Task::parse(domain.as_ref().map_err(Clone::clone)?, problem)
}

impl KindOfTask for PddlTask {
    const PLACEHOLDERS: &[Placeholder<Self>] =
        &[("domain", |_| DOMAIN_FILE), ("problem", |_| PROBLEM_FILE)];
    const HAS_POLICIES: bool = true;

    fn find(folder: DomainFolder<'_>) -> Vec<FoundTask<Self>> {
        let found = |(name, [domain, problem]): (String, [InputFile; 2])| FoundTask {
            name,
            kind: PddlTask { domain: domain.digest, problem: problem.digest },
            files: vec![domain.renamed(DOMAIN_FILE), problem.renamed(PROBLEM_FILE)],
        };
        find::tasks(folder).into_iter().map(found).collect()
    }

    fn inspect(root: &Path, tasks: &[&[InputFile]]) -> Vec<Result<Inspection, Diagnostic>> {
        let sharing = tasks.par_chunk_by(|a, b| a[0].path == b[0].path);
        let inspected = sharing.flat_map(|tasks| {
            let parsed = OnceLock::new();
            tasks.par_iter().map(move |files| inspect(root, &files[0], &files[1], &parsed))
        });
        inspected.collect()
    }

    /// A FOND task if the planner handles those, and one with nothing that it does not support.
    fn suits(files: &[InputFile], planner: &Claims) -> bool {
        let is_fond = planner.gives_policy
            || planner.supports.is_some_and(|all| all.contains(NonDeterministic));
        let load = || Task::load(&files[0].read().ok()?, &files[1].read().ok()?).ok();
        !planner.gives_answer
            && load().is_some_and(|task| {
                task.features.contains(NonDeterministic) == is_fond
                    && planner.supports.is_none_or(|all| task.features.difference(all).is_empty())
            })
    }

    fn kept(&self) -> Vec<Id> {
        vec![self.domain, self.problem]
    }

    fn validate(tasks: &[Validation<'_>]) -> Vec<Delivery> {
        let domains: HashSet<&[u8]> = tasks.iter().map(|task| task.files[0]).collect();
        let domains: HashMap<_, _> =
            domains.into_par_iter().map(|text| (text, Domain::parse(text))).collect();
        let deliveries = tasks.par_iter().flat_map_iter(|Validation { files, runs }| {
            let task = parse(&domains[files[0]], files[1]);
            runs.iter().map(move |run| plans::validate(task.as_ref(), run))
        });
        deliveries.collect()
    }

    fn decide(&self, validated: Delivery, run: &RunOutput) -> Delivery {
        Delivery { is_empty: !run.has_file, ..validated }
    }
}

/// `parsed` keeps the domain file for the other tasks that have it.
fn inspect(
    root: &Path,
    domain_file: &InputFile,
    problem_file: &InputFile,
    parsed: &OnceLock<Result<(Vec<u8>, ParsedDomain), Diagnostic>>,
) -> Result<Inspection, Diagnostic> {
    let read = |file: &InputFile| {
        file.read().map_err(|error| Diagnostic::in_file(file.shown(root), error.to_string()))
    };
    let parsed = parsed.get_or_init(|| {
        let bytes = read(domain_file)?;
        let domain = Domain::parse(&bytes);
        Ok((bytes, domain))
    });
    let (domain_bytes, domain) = parsed.as_ref().map_err(Diagnostic::clone)?;
    let problem_bytes = read(problem_file)?;
    let fault = |found: &planalyze_pddl::Diagnostic| match found.file {
        File::Domain => Diagnostic::of_pddl(&domain_file.shown(root), domain_bytes, found),
        File::Problem => Diagnostic::of_pddl(&problem_file.shown(root), &problem_bytes, found),
    };
    Ok(match parse(domain, &problem_bytes) {
        Err(found) => {
            Inspection { faults: found.0.iter().map(fault).collect(), ..Default::default() }
        }
        Ok(task) => {
            let unverifiable = task.unsupported().map(|feature| {
                let message = format!(
                    "plans for tasks with {feature} cannot be checked, and will be `unverified`"
                );
                Diagnostic::in_file(domain_file.shown(root), message).warning()
            });
            let faults = task.warnings.iter().map(fault).chain(unverifiable).collect();
            Inspection { features: task.features, faults }
        }
    })
}
