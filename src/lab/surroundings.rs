//! What loading needs besides the lab's files.

use std::path::Path;

use crate::base::cache::Cache;
use crate::source::{Access, Recorded, Resolver, Sources};

pub struct Surroundings {
    pub cache: Cache,
    pub sources: Sources,
    pub recorded: Option<Recorded>,
}

impl Surroundings {
    /// Of a lab that is in no git repository.
    pub fn bare(root: &Path, access: Access) -> Surroundings {
        let sources = Sources::new(root.to_owned(), None, access);
        Surroundings { cache: Cache::default(), sources, recorded: None }
    }

    pub fn resolver(&self) -> Resolver {
        Resolver::new(self.sources.clone(), self.cache.clone(), self.recorded.clone())
    }
}
