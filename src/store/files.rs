//! The files on writers' refs: archives and tasks. A large one is a folder of parts.

use std::collections::BTreeSet;
use std::io::Write;

use git2::{Buf, ObjectType, Odb, OdbLookupFlags, Oid, Repository};

use super::{Archive, Attempt, Logs, LogsAt, Provenance, Store, StoreError, archive, git, paths};
use crate::base::id::Id;
use crate::share::KeyError;

/// GitHub refuses a file over 100 MB, and advises against one over 1 MB.
const PART_BYTES: usize = 960_000;
/// More new files than this, each below [`SMALL`] bytes, share a pack and so one sync to disk.
const MANY: usize = 8;
const SMALL: usize = 32 << 10;

/// Paths, each with its blob.
pub(super) type Blobs = Vec<(String, Oid)>;

impl Store {
    pub(super) fn write_file(&self, path: &str, bytes: &[u8]) -> Result<Blobs, StoreError> {
        if bytes.len() <= PART_BYTES {
            return Ok(vec![(path.to_owned(), self.repo.blob(bytes)?)]);
        }
        let part = |(at, bytes)| Ok((format!("{path}/{at:06}"), self.repo.blob(bytes)?));
        bytes.chunks(PART_BYTES).enumerate().map(part).collect()
    }

    pub(super) fn write_files(
        &self,
        contents: impl Iterator<Item = Result<(String, Vec<u8>), StoreError>>,
    ) -> Result<Blobs, StoreError> {
        let (odb, memory) = (self.repo.odb()?, Odb::new_ext(self.repo.object_format())?);
        memory.add_new_mempack_backend(1)?;
        let (mut files, mut new) = (Blobs::new(), Vec::new());
        for content in contents {
            let (path, bytes) = content?;
            if bytes.len() >= SMALL {
                files.extend(self.write_file(&path, &bytes)?);
                continue;
            }
            let blob = memory.write(ObjectType::Blob, &bytes)?;
            new.extend((!odb.exists_ext(blob, OdbLookupFlags::NO_REFRESH)).then_some(blob));
            files.push((path, blob));
        }
        if new.len() <= MANY {
            for blob in new {
                self.repo.blob(memory.read(blob)?.data())?;
            }
            return Ok(files);
        }
        let (memory, mut pack) = (Repository::from_odb(memory)?, Buf::new());
        let mut builder = memory.packbuilder()?;
        new.into_iter().try_for_each(|blob| builder.insert_object(blob, None))?;
        builder.write_buf(&mut pack)?;
        let mut writer = odb.packwriter()?;
        writer.write_all(&pack).map_err(StoreError::io(self.repo.path()))?;
        writer.commit()?;
        Ok(files)
    }

    /// Starts the ref `name` anew with its large files in parts, and says whether it had any.
    pub(super) fn split_large_files(&self, name: &str) -> Result<bool, StoreError> {
        let Some(tree) = git::tree(&self.repo, name)? else { return Ok(false) };
        let (whole, mut split) = (git::added(&self.repo, None, &tree)?, Blobs::new());
        for (path, blob) in &whole {
            split.extend(self.write_file(path, self.blob(path, *blob)?.content())?);
        }
        let had_any = split.len() > whole.len();
        if had_any {
            git::append(&self.repo, name, None, split, "Keep large files in parts")?;
        }
        Ok(had_any)
    }

    /// Fetches those of the writers' refs that lack the file given with them, all in one go.
    fn fetch_missing(
        &self,
        wanted: impl IntoIterator<Item = (Id, String)>,
    ) -> Result<(), StoreError> {
        let mut writers = BTreeSet::new();
        for (writer, path) in wanted {
            if !writers.contains(&writer) && self.find(writer, &path)?.is_none() {
                writers.insert(writer);
            }
        }
        match self.remote() {
            Some(remote) if !writers.is_empty() => remote.fetch_logs(&writers),
            _ => Ok(()),
        }
    }

    /// The parts of the file at `path` on a writer's ref.
    fn find(&self, writer: Id, path: &str) -> Result<Option<Vec<Oid>>, StoreError> {
        for name in paths::log_refs(writer) {
            let Some(tree) = self.whole_tree(&name)? else { continue };
            let Some(entry) = git::entry(&tree, path)? else { continue };
            return Ok(Some(match entry.kind() {
                Some(ObjectType::Tree) => {
                    self.repo.find_tree(entry.id())?.iter().map(|part| part.id()).collect()
                }
                _ => vec![entry.id()],
            }));
        }
        Ok(None)
    }

    /// Reads a file that is named by the hash of its content, if this clone has it.
    pub(super) fn read_here(
        &self,
        writer: Id,
        path: &str,
        digest: Id,
    ) -> Result<Vec<u8>, StoreError> {
        let missing =
            || StoreError::Missing { path: format!("{}:{path}", paths::published_logs(writer)) };
        let mut bytes = Vec::new();
        for part in self.find(writer, path)?.ok_or_else(missing)? {
            bytes.extend_from_slice(self.blob(path, part)?.content());
        }
        match Id::of(&bytes) == digest {
            true => Ok(bytes),
            false => Err(StoreError::damaged(path)("its content does not match its name")),
        }
    }

    fn read_file(&self, writer: Id, path: &str, digest: Id) -> Result<Vec<u8>, StoreError> {
        self.fetch_missing([(writer, path.to_owned())])?;
        self.read_here(writer, path, digest)
    }

    /// Saves a round trip for each archive that [`Store::archive`] would have to fetch.
    pub fn fetch_archives(
        &self,
        archives: impl IntoIterator<Item = LogsAt>,
    ) -> Result<(), StoreError> {
        self.fetch_missing(archives.into_iter().map(|at| (at.writer, paths::archive(at))))
    }

    /// The logs and plans of one batch, fetched from the remote if they are not here yet.
    pub fn archive(&self, at: LogsAt) -> Result<Archive, StoreError> {
        let path = paths::archive(at);
        let mut bytes = self.read_file(at.writer, &path, at.archive)?;
        if at.sealed {
            bytes = self.sealing_key()?.open(archive::LABEL, &bytes).ok_or(KeyError::Wrong)?;
        }
        Ok(Archive { bytes, path })
    }

    /// The logs of a single attempt. For many, read each [`Store::archive`] once.
    pub fn logs(&self, attempt: &Attempt, provenance: &Provenance) -> Result<Logs, StoreError> {
        let Some(at) = provenance.logs else { return Ok(Logs::default()) };
        Ok(self.archive(at)?.unpack()?.remove(&attempt.logs_name()).unwrap_or_default())
    }

    /// A domain or problem file that was kept with a manifest.
    pub fn task_file(&self, writer: Id, digest: Id) -> Result<Vec<u8>, StoreError> {
        self.read_file(writer, &paths::task_file(digest), digest)
    }
}
