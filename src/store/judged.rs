//! The judgements that are kept with a published manifest: one file for each judge that saw it.

use git2::Oid;

use super::{Snapshot, StoreError, batch, paths};
use crate::base::id::Id;
use crate::share::Key;

/// Sealed judgements are padded to this many bytes a run, since how well they compress would tell
/// how many runs were solved.
const BYTES_PER_RUN: usize = 64;
const BYTES_BESIDES: usize = 1024;

pub(super) fn seal(key: &Key, path: &str, json: &[u8], runs: usize) -> Vec<u8> {
    let packed = batch::compress(json);
    let mut padded = [&(packed.len() as u64).to_le_bytes()[..], &packed].concat();
    padded.resize(padded.len().next_multiple_of(BYTES_BESIDES + runs * BYTES_PER_RUN), 0);
    key.seal(path.as_bytes(), &padded)
}

fn open(key: &Key, path: &str, sealed: &[u8]) -> Option<Vec<u8>> {
    let padded = key.open(path.as_bytes(), sealed)?;
    let (length, rest) = padded.split_first_chunk()?;
    zstd::decode_all(rest.get(..u64::from_le_bytes(*length).try_into().ok()?)?).ok()
}

impl Snapshot<'_> {
    fn judged_files(&self, manifest: Id, sealed: bool) -> Result<Vec<(Id, Oid)>, StoreError> {
        let path = paths::judged(manifest, Id::default(), sealed);
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        let start = format!("{manifest}-");
        let own = |(name, blob): (String, Oid)| {
            Some((name.strip_prefix(&start)?.get(..32)?.parse().ok()?, blob))
        };
        Ok(self.list(folder)?.into_iter().filter_map(own).collect())
    }

    /// The judges whose judgements of `manifest` are kept, be they `sealed` or in the clear.
    pub fn judges(&self, manifest: Id, sealed: bool) -> Result<Vec<Id>, StoreError> {
        Ok(self.judged_files(manifest, sealed)?.into_iter().map(|(by, _)| by).collect())
    }

    /// The file of what the judge `by` kept.
    pub fn judged_blob(&self, manifest: Id, by: Id, sealed: bool) -> Option<Oid> {
        Some(self.judged_files(manifest, sealed).ok()?.iter().find(|file| file.0 == by)?.1)
    }

    /// What the judge `by` kept. Damage, or the lack of the key, is only absence.
    pub fn judged(&self, manifest: Id, by: Id, sealed: bool) -> Option<Vec<u8>> {
        let blob = self.store.repo.find_blob(self.judged_blob(manifest, by, sealed)?).ok()?;
        match sealed {
            true => {
                let path = paths::judged(manifest, by, true);
                open(&self.store.sealing_key().ok()?, &path, blob.content())
            }
            false => zstd::decode_all(blob.content()).ok(),
        }
    }

    /// Whether the manifest was ever published as public: only then are its judgements in the clear.
    pub fn was_public(&self, manifest: Id) -> Result<bool, StoreError> {
        Ok(!self.judged_files(manifest, false)?.is_empty())
    }
}
