//! Domains that tables by domain show as one, and domains that are variants of one another.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use super::loader::Loader;
use super::schema::GroupKeys;
use crate::base::decode::Doc;

impl Loader {
    /// The members among `tasks`' domains of each of `keys`, in the order in which they are named.
    fn members(
        &mut self,
        doc: &Doc,
        keys: &GroupKeys,
        tasks: &[(String, String)],
    ) -> Vec<(String, Vec<String>)> {
        let domains = Vec::from_iter(IndexSet::<_>::from_iter(tasks.iter().map(|task| &*task.0)));
        let mut all: Vec<(String, Vec<String>)> = Vec::new();
        for (name, globs) in keys.iter().filter(|_| !domains.is_empty()) {
            let mut members = IndexSet::new();
            for glob in globs {
                let found = self.keep(doc.matching_some(glob, glob.trim(), &domains));
                members.extend(found.into_iter().flatten().map(|at| domains[at].to_owned()));
            }
            for (other, theirs) in &all {
                if let Some(both) = theirs.iter().find(|domain| members.contains(*domain)) {
                    let fault = doc.fault(&name.span, format!("`{both}` is in `{other}` too"));
                    self.faults.push(fault.fix("list each domain once"));
                }
            }
            all.extend(self.title(doc, name).map(|it| (it.to_owned(), Vec::from_iter(members))));
        }
        all
    }

    /// The group of each domain that is in one.
    pub fn groups(
        &mut self,
        doc: &Doc,
        keys: &GroupKeys,
        tasks: &[(String, String)],
    ) -> BTreeMap<String, String> {
        let mut groups = BTreeMap::new();
        for (name, members) in self.members(doc, keys, tasks) {
            groups.extend(members.into_iter().map(|domain| (domain, name.clone())));
        }
        for name in keys.keys().filter(|name| !groups.contains_key(name.trim())) {
            if tasks.iter().any(|(domain, _)| domain == name.trim()) {
                let message = format!("the domain `{name}` is not in the group of its name");
                self.faults.push(doc.fault(&name.span, message).fix("add it, or rename the group"));
            }
        }
        groups
    }

    /// Sets of domains with the same problems.
    pub fn variants(
        &mut self,
        doc: &Doc,
        keys: &GroupKeys,
        tasks: &[(String, String)],
    ) -> Vec<Vec<String>> {
        let problems = |domain: &String| {
            IndexSet::<_>::from_iter(tasks.iter().filter(|it| it.0 == *domain).map(|it| &it.1))
        };
        let sets = self.members(doc, keys, tasks);
        for ((_, domains), name) in sets.iter().zip(keys.keys()) {
            if let Some([a, b]) = domains.array_windows().find(|[a, b]| problems(a) != problems(b))
            {
                let fault =
                    doc.fault(&name.span, format!("`{a}` and `{b}` have different problems"));
                self.faults.push(fault.fix("give variants the same problems, by name"));
            }
        }
        sets.into_iter().map(|(_, domains)| domains).filter(|it| it.len() > 1).collect()
    }
}
