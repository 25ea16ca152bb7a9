//! Loads a domain's folder into tasks.

use std::sync::Arc;

use super::Domain;
use super::entry::Kind;
use super::loader::Loader;
use crate::base::decode::Doc;
use crate::base::diagnostic::Diagnostic;
use crate::task::{DomainFile, DomainFolder};

impl Loader {
    pub fn domain(&mut self, name: &str) -> Option<Arc<Domain>> {
        if let Some(known) = self.domains.get(name) {
            return known.clone();
        }
        let domain = self.read_domain(name).map(Arc::new);
        self.domains.insert(name.to_owned(), domain.clone());
        self.lab.domains.extend(domain.clone().map(|domain| (name.to_owned(), domain)));
        domain
    }

    fn read_domain(&mut self, name: &str) -> Option<Domain> {
        let dir = self.paths(Kind::Domain).get(name)?.clone();
        let faults = self.faults.len();
        self.need_submodules(&dir, |_| true).then_some(())?;
        let mut entries = self.files.list(&dir, &mut self.faults);
        let settings =
            entries.iter().position(|entry| entry.name.eq_ignore_ascii_case("domain.toml"));
        let (doc, keys): (Doc, DomainFile) = match settings {
            Some(at) => self.read(&entries.remove(at).path)?,
            None => Default::default(),
        };
        let mut table = &Default::default();
        for (format, name, own) in keys.tables() {
            if format == keys.format {
                table = own;
            } else if let Some(key) = own.keys().next() {
                let message =
                    format!("this table only applies to format = \"{}\"", name.to_lowercase());
                self.faults
                    .push(doc.fault(&key.span, message).fix("remove it, or change `format`"));
            }
        }
        let folder = DomainFolder {
            files: &self.files,
            path: &dir,
            entries,
            doc: &doc,
            table,
            faults: &mut self.faults,
        };
        let tasks = keys.format.find(name, folder);
        for twins in tasks.windows(2).filter(|pair| pair[0].problem == pair[1].problem) {
            let message = format!("two files here are both the task `{}`", twins[0].problem);
            self.faults
                .push(Diagnostic::in_file(self.files.relative(&dir), message).fix("rename one"));
        }
        if tasks.is_empty() && !self.faults[faults..].iter().any(Diagnostic::is_error) {
            let fault =
                Diagnostic::in_file(self.files.relative(&dir), "this domain has no problems");
            return self.fail(
                fault.fix("add .pddl problem files, or set format = \"files\" in domain.toml"),
            );
        }
        let tasks = tasks.into_iter().map(Arc::new).collect();
        Some(Domain {
            name: name.to_owned(),
            description: keys.description,
            source: keys.source,
            warns: keys.warnings != Some(false),
            tasks,
        })
    }
}
