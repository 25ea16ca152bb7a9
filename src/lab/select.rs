//! Turns a `tasks` list into tasks: whole domains, globs and suites.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::Suite;
use super::entry::Kind;
use super::loader::Loader;
use super::schema::SuiteFile;
use crate::base::decode::{Doc, Text};
use crate::base::diagnostic::suggest;
use crate::base::files::stem;
use crate::base::glob::is_glob;
use crate::task::Task;

const MAX_SUITE_DEPTH: usize = 32;

/// The domain and the problem of `domain/problem`, or of Downward Lab's `domain:problem.pddl`.
pub(super) fn parts(selector: &Text) -> (&str, &str) {
    let (domain, problem) = selector.trim().split_once(['/', ':']).unwrap_or((selector.trim(), ""));
    (domain, stem(problem, "pddl").unwrap_or(problem))
}

/// The domain and the problem of each task.
pub(super) fn names(tasks: &[Arc<Task>]) -> Vec<(String, String)> {
    tasks.iter().map(|task| (task.domain.clone(), task.problem.clone())).collect()
}

impl Loader {
    /// The groups of these `suites`, for `tasks`. Of two that have one domain, the first decides.
    pub fn groups_of(
        &self,
        suites: &[String],
        tasks: &[(String, String)],
    ) -> BTreeMap<String, String> {
        let suites = suites.iter().rev().filter_map(|name| self.lab.suites.get(name));
        let mut groups = BTreeMap::from_iter(suites.flat_map(|suite| suite.groups.clone()));
        let domains = HashSet::<_>::from_iter(tasks.iter().map(|(domain, _)| domain));
        groups.retain(|domain, _| domains.contains(domain));
        groups
    }

    /// The tasks that `selectors` name, each once, in the order first named.
    pub fn select(&mut self, doc: &Doc, selectors: &[Text]) -> Vec<Arc<Task>> {
        let mut seen = HashSet::new();
        let all = selectors.iter().filter_map(|selector| self.select_one(doc, selector)).flatten();
        all.filter(|task| seen.insert(Arc::as_ptr(task))).collect()
    }

    fn select_one(&mut self, doc: &Doc, selector: &Text) -> Option<Vec<Arc<Task>>> {
        let text = selector.trim();
        if let Some(suite) = text.strip_prefix('@') {
            self.expect(Kind::Suite, suite, doc, selector)?;
            if self.open_suites.len() > MAX_SUITE_DEPTH
                || self.open_suites.iter().any(|open| open == suite)
            {
                let message =
                    format!("the suite `{suite}` includes itself, or suites nest too deeply");
                return self.fail(doc.fault(&selector.span, message).fix("remove this item"));
            }
            return Some(self.suite(suite)?.tasks.clone());
        }

        let (domains, glob) = parts(selector);
        let domains = if is_glob(domains) {
            let names = self.names(Kind::Domain);
            let found = self
                .keep(doc.matching_some(
                    selector,
                    domains,
                    &Vec::from_iter(names.iter().map(|n| &**n)),
                ))
                .unwrap_or_default();
            found.into_iter().map(|at| names[at].clone()).collect()
        } else {
            self.expect(Kind::Domain, domains, doc, selector)?;
            vec![domains.to_owned()]
        };
        let domains: Vec<_> = domains.iter().filter_map(|name| self.domain(name)).collect();
        let tasks: Vec<_> =
            domains.iter().flat_map(|domain| domain.tasks.iter().cloned()).collect();
        if glob.is_empty() || tasks.is_empty() {
            return Some(tasks);
        }

        // macOS may store an accent apart from its letter.
        let (nfc, mut chosen) =
            (icu_normalizer::ComposingNormalizerBorrowed::new_nfc(), Vec::new());
        for domain in &domains {
            let names =
                Vec::from_iter(domain.tasks.iter().map(|task| nfc.normalize(&task.problem)));
            let names = Vec::from_iter(names.iter().map(|name| &**name));
            let found = self.keep(doc.matching(selector, &nfc.normalize(glob), &names))?;
            chosen.extend(found.into_iter().map(|at| domain.tasks[at].clone()));
        }
        if chosen.is_empty() {
            let fault = doc.fault(&selector.span, format!("`{text}` matches no problem"));
            return self.fail(fault.fix(suggest(glob, tasks.iter().map(|task| &task.problem))));
        }
        Some(chosen)
    }

    pub fn suite(&mut self, name: &str) -> Option<Arc<Suite>> {
        if let Some(known) = self.suites.get(name) {
            return known.clone();
        }
        let path = self.paths(Kind::Suite).get(name)?.clone();
        self.open_suites.push(name.to_owned());
        let suite = self.read(&path).map(|(doc, keys): (Doc, SuiteFile)| {
            self.require(
                &doc,
                keys.tasks.is_empty(),
                "tasks",
                "[\"<domain>\", \"<domain>/<glob>\"]",
            );
            let tasks = self.select(&doc, &keys.tasks);
            let suites = super::uses::suites(&keys.tasks);
            let mut groups = self.groups_of(&suites, &names(&tasks));
            groups.extend(self.groups(&doc, &keys.groups, &names(&tasks)));
            let (name, description) = (name.to_owned(), keys.description);
            Arc::new(Suite { name, description, tasks, suites, groups })
        });
        self.open_suites.pop();
        self.suites.insert(name.to_owned(), suite.clone());
        self.lab.suites.extend(suite.clone().map(|suite| (name.to_owned(), suite)));
        suite
    }
}
