//! What the loader needs of this clone to find planners' sources. The results remember which tree
//! each commit had, so that reading them takes no access to the source.

use std::rc::Rc;

use super::{Record, Snapshot, Source, Store, StoreError, paths};
use crate::base::id::Id;
use crate::lab::Surroundings;
use crate::source::{Access, Sources};

impl Store {
    pub fn with_access(self, access: Access) -> Store {
        Store { access, ..self }
    }

    /// For a temporary copy of the lab, whose files are not worth a cache. Its paths to sources
    /// still start from the lab itself.
    pub fn surroundings_of_copy(&self) -> Surroundings {
        Surroundings { cache: Default::default(), ..self.surroundings() }
    }

    pub fn surroundings(&self) -> Surroundings {
        let root = self.root.clone();
        let recorded = move |commit| {
            let store = Store::open(&root).ok()?;
            let find = |source| store.snapshot(source).ok()?.source_tree(commit).ok()?;
            find(Source::Published).or_else(|| find(Source::Trials))
        };
        let sources =
            Sources::new(self.root.clone(), Some(self.dir().join("sources")), self.access);
        Surroundings { cache: self.cache(), sources, recorded: Some(Rc::new(recorded)) }
    }
}

impl Snapshot<'_> {
    /// See [`super::SourceTree`].
    pub fn source_tree(&self, commit: Id) -> Result<Option<Id>, StoreError> {
        Ok(self.records(&paths::source_trees(commit))?.find_map(|(record, _)| match record {
            Record::SourceTree(found) if found.commit == commit => Some(found.tree),
            _ => None,
        }))
    }
}
