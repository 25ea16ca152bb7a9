//! An experiment's imported planners, and their tasks.

use std::collections::HashSet;
use std::ops::Range;

use indexmap::IndexSet;

use super::{Imported, ImportedPlanner, Limit, assumed_time_limit, longest_unlimited};
use crate::base::decode::{Doc, Text};
use crate::base::diagnostic::suggest;
use crate::lab::loader::Loader;
use crate::lab::schema::{ExperimentFile, InlineKeys};
use crate::lab::select::parts;
use crate::lab::{Kind, Limits};

impl Imported {
    /// The limits of an experiment with no other planners: the highest that its runs had.
    pub(in crate::lab) fn limits(&self, base: Limits) -> Limits {
        let time = self.planners.iter().filter_map(|planner| planner.time_ms).max();
        let memory = self.planners.iter().filter_map(|planner| planner.memory).max();
        Limits {
            memory: memory.unwrap_or(base.memory),
            ..base.with_time(assumed_time_limit(time, self.longest_unlimited))
        }
    }
}

impl Loader {
    /// One item of `planners`, whose key `imported` is `text`.
    pub fn imported_planner(
        &mut self,
        (doc, span): (&Doc, &Range<usize>),
        (text, inline): (&Text, &InlineKeys),
        place: usize,
    ) -> Option<ImportedPlanner> {
        let InlineKeys { uses, sweep, args, vars, solution, supports, .. } = inline;
        let given = [uses.is_some(), args.is_some(), solution.is_some(), supports.is_some()];
        if given.contains(&true) || !sweep.is_empty() || !vars.is_empty() {
            let fault =
                doc.fault(span, "an imported planner is not run, so it has no such settings");
            return self
                .fail(fault.fix("keep only `imported`, `name`, `description` and `optimal`"));
        }
        let (name, algorithm) = text.trim().split_once('/').unwrap_or((text.trim(), ""));
        self.expect(Kind::Import, name, doc, text)?;
        let import = self.import(name)?;
        let algorithms = &import.properties.algorithms;
        let Some(at) = algorithms.get_index_of(algorithm) else {
            let fault = doc.fault(&text.span, format!("`{name}` has no algorithm `{algorithm}`"));
            let known = algorithms.iter().map(|algorithm| format!("{name}/{algorithm}"));
            return self.fail(fault.fix(suggest(text, known)));
        };
        let title = inline.name.as_ref().map_or(Some(algorithm), |name| self.title(doc, name))?;
        let (time_ms, least_time_ms) = import.limit(Limit::Time, at);
        let (memory, least_memory) = import.limit(Limit::Memory, at);
        Some(ImportedPlanner {
            name: title.to_owned(),
            description: inline.description.clone().unwrap_or_else(|| import.description.clone()),
            place,
            optimal: inline.optimal.unwrap_or(false),
            import: name.to_owned(),
            algorithm: algorithm.to_owned(),
            file: import.file.digest,
            attributes: import.attributes.clone(),
            cpu: import.keys.cpu.as_deref().map(|cpu| cpu.trim().to_owned()),
            time_ms,
            memory,
            least_time_ms,
            least_memory,
        })
    }

    /// `own` are the tasks from the catalog, where the experiment has planners that run.
    pub fn imported(
        &mut self,
        doc: &Doc,
        keys: &ExperimentFile,
        planners: Vec<ImportedPlanner>,
        own: Option<&[(String, String)]>,
    ) -> Imported {
        let names = IndexSet::<&String>::from_iter(planners.iter().map(|planner| &planner.import));
        let imports = Vec::from_iter(names.into_iter().filter_map(|name| self.import(name)));
        if let Some(repeats) =
            keys.repeats.as_ref().filter(|it| it.get() > 1 && !imports.is_empty())
        {
            let fault = doc.fault(&repeats.span, "an imported planner has one run for each task");
            self.faults.push(fault.fix("remove `repeats`, or compare with `report --against`"));
        }
        let mut tasks = Vec::new();
        match own {
            Some(own) => imports.iter().for_each(|import| {
                let known = &import.properties.tasks;
                if !own.is_empty() && !own.iter().any(|task| known.contains(task)) {
                    let (domain, problem) = &known[0];
                    let message = format!("the import `{}` has none of these tasks", import.name);
                    let fix = format!("tasks are matched by name; its first is {domain}/{problem}");
                    self.faults.push(doc.fault(&keys.tasks[0].span, message).fix(fix));
                }
            }),
            None => {
                let all = imports.iter().flat_map(|import| &import.properties.tasks);
                tasks.extend(IndexSet::<_>::from_iter(all).into_iter().cloned());
                let order = |a: &String, b: &String| alphanumeric_sort::compare_str(a, b);
                tasks.sort_by(|a, b| order(&a.0, &b.0).then_with(|| order(&a.1, &b.1)));
                if !keys.tasks.is_empty() && !tasks.is_empty() {
                    let chosen = keys.tasks.iter().filter_map(|it| self.among(doc, it, &tasks));
                    let chosen = IndexSet::<usize>::from_iter(chosen.flatten());
                    tasks = chosen.into_iter().map(|at| tasks[at].clone()).collect();
                }
            }
        }
        let is_unlimited =
            |name: &str| planners.iter().any(|it| it.import == name && it.time_ms.is_none());
        let longest_unlimited = (imports.iter().filter(|it| is_unlimited(&it.name)))
            .filter_map(|it| longest_unlimited(&it.properties, it.attributes.time.as_deref()))
            .reduce(f64::max);
        let files = imports.iter().map(|it| it.file.clone()).collect();
        Imported { planners, tasks, files, longest_unlimited }
    }

    /// The places of those `tasks` that `selector` names.
    pub(in crate::lab) fn among(
        &mut self,
        doc: &Doc,
        selector: &Text,
        tasks: &[(String, String)],
    ) -> Option<Vec<usize>> {
        let mut found = Vec::from_iter(0..tasks.len());
        if selector.trim().starts_with('@') {
            let suite = self.select(doc, std::slice::from_ref(selector));
            let suite = HashSet::<_>::from_iter(suite.iter().map(|it| (&it.domain, &it.problem)));
            found.retain(|&at| suite.contains(&(&tasks[at].0, &tasks[at].1)));
        } else {
            let (domains, problems) = parts(selector);
            let mut keep = |glob: &str, part: fn(&(String, String)) -> &str| {
                let names = IndexSet::<_>::from_iter(found.iter().map(|&at| part(&tasks[at])));
                let names = Vec::from_iter(names);
                let fitting = self.keep(doc.matching_some(selector, glob, &names))?;
                let fitting = HashSet::<_>::from_iter(fitting.into_iter().map(|at| names[at]));
                found.retain(|&at| fitting.contains(part(&tasks[at])));
                Some(())
            };
            keep(domains, |task| &task.0)?;
            if !problems.is_empty() {
                keep(problems, |task| &task.1)?;
            }
        }
        if found.is_empty() && !self.has_faults(doc) {
            let fault = doc.fault(&selector.span, "there are no runs on any of these tasks");
            return self.fail(fault.fix("name other tasks, or none to take all"));
        }
        Some(found)
    }
}
