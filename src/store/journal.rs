//! An append-only file that holds records from the moment they exist until they are committed.

use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Attempt, Batch, FORMAT, Logs, Provenance, Record, StoreError};
use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::run::job::Execution;
use crate::run::schedule::Series;

/// One record on its way into the store.
#[derive(Clone, Debug)]
pub struct Entry {
    pub provenance: Provenance,
    pub record: Record,
    /// An attempt's logs, as a piece of an archive.
    pub(super) logs: Vec<u8>,
}

impl Entry {
    pub fn new(provenance: Provenance, record: Record) -> Entry {
        Entry { provenance, record, logs: Vec::new() }
    }

    pub fn attempt(
        provenance: Provenance,
        attempt: Attempt,
        logs: &Logs,
    ) -> Result<Entry, StoreError> {
        let logs =
            logs.to_piece(attempt.id()).map_err(StoreError::io(Path::new("a run's files")))?;
        Ok(Entry { provenance, record: Record::Attempt(attempt), logs })
    }

    pub fn logs(&self) -> Result<Logs, StoreError> {
        Logs::from_piece(&self.logs).map_err(StoreError::damaged("a run's files"))
    }

    /// Splits what an engine gave back into its stored parts.
    pub fn parts(
        base: &Provenance,
        series: &Series,
        run: Id,
        round: u32,
        execution: Execution,
    ) -> (Provenance, Attempt, Logs) {
        let Execution { setting, measurement, stdout, stderr, plans, outputs } = execution;
        let (files, plans) = plans.into_iter().unzip();
        let provenance = Provenance {
            series: Some(series.clone()),
            setting: Some((*setting).clone()),
            ..base.clone()
        };
        (
            provenance,
            Attempt { run, round, measurement, plans: files, borrowed: None },
            Logs { stdout, stderr, plans, outputs },
        )
    }
}

pub struct Journal {
    path: PathBuf,
    file: File,
    is_synced: bool,
}

/// The bytes of a frame before its body.
const HEAD: usize = 40;
/// How the body of an entry's first frame starts.
const START: &[u8] = b"{\"format\":";

/// A frame is the length of its body, the body's hash, and the body.
fn frame(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u64).to_le_bytes()[..], blake3::hash(body).as_bytes(), body].concat()
}

/// Takes the next frame off `rest`, unless it is cut short or damaged.
fn unframe<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, after) = rest.split_first_chunk::<8>()?;
    let (hash, after) = after.split_first_chunk::<32>()?;
    let (body, after) = after.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
    *rest = after;
    (blake3::hash(body) == *hash).then_some(body)
}

/// Scrambles an entry's `logs` by its `json`, or undoes that. The search for the next entry after
/// damage then cannot find one that a planner printed.
fn scramble(json: &[u8], logs: &[u8]) -> Vec<u8> {
    let mut mask = vec![0; logs.len()];
    blake3::Hasher::new_derive_key("planalyze 2 journal")
        .update(json)
        .finalize_xof()
        .fill(&mut mask);
    mask.iter_mut().zip(logs).for_each(|(mask, byte)| *mask ^= byte);
    mask
}

/// The whole entries in `bytes`, and where the last of them ends. Damage costs only the entries
/// that it touches, and `skip` is told from where to where they stood.
fn parse(
    path: &Path,
    bytes: &[u8],
    skip: impl Fn(usize, usize),
) -> Result<(Vec<Entry>, u64), StoreError> {
    let (mut entries, mut at, mut whole) = (Vec::new(), 0, 0);
    loop {
        let mut rest = &bytes[at..];
        let Some((json, logs)) =
            unframe(&mut rest).and_then(|json| Some((json, unframe(&mut rest)?)))
        else {
            match bytes.get(at + HEAD + 1..).and_then(|later| memchr::memmem::find(later, START)) {
                Some(distance) => at += distance + 1,
                None => return Ok((entries, whole as u64)),
            }
            continue;
        };
        if at > whole {
            skip(whole, at);
        }
        let batch = Batch::from_json(&path.to_string_lossy(), json)?;
        let logs = if batch.format == 1 { logs.to_vec() } else { scramble(json, logs) };
        let entry =
            |record| Entry { provenance: (*batch.provenance).clone(), record, logs: logs.clone() };
        entries.extend(batch.records.iter().cloned().map(entry));
        at = bytes.len() - rest.len();
        whole = at;
    }
}

fn warn(path: &Path, from: usize, to: usize) {
    Diagnostic::new(format!("{} is damaged from byte {from} to {to}. A run that stood there is pending again; all others are kept.", path.display())).warning().emit();
}

impl Journal {
    /// Opens the journal at `path`, and returns it with the whole entries that it holds.
    pub fn open(path: &Path) -> Result<(Journal, Vec<Entry>), StoreError> {
        let is_new = !path.exists();
        let file =
            File::options().create(true).append(true).open(path).map_err(StoreError::io(path))?;
        if let Some(folder) = path.parent().filter(|_| is_new) {
            // Not every file system can sync a folder.
            let _ = File::open(folder).and_then(|folder| folder.sync_all());
        }
        let bytes = std::fs::read(path).map_err(StoreError::io(path))?;
        let (entries, whole) = parse(path, &bytes, |from, to| warn(path, from, to))?;
        if whole < bytes.len() as u64 {
            warn(path, whole as usize, bytes.len());
            file.set_len(whole).map_err(StoreError::io(path))?;
        }
        Ok((Journal { path: path.to_owned(), file, is_synced: true }, entries))
    }

    /// The whole entries after `offset` in another process's journal, if there is one, and the
    /// offset after them.
    pub fn read(path: &Path, offset: u64) -> Result<Option<(Vec<Entry>, u64)>, StoreError> {
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|mut file| {
            file.seek(SeekFrom::Start(offset))?;
            file.read_to_end(&mut bytes)
        });
        match read {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(StoreError::io(path))?,
        };
        let skip = |from, to| warn(path, offset as usize + from, offset as usize + to);
        parse(path, &bytes, skip).map(|(entries, whole)| Some((entries, offset + whole)))
    }

    /// Makes what was appended outlast this computer.
    pub fn sync(&mut self) -> Result<(), StoreError> {
        if !std::mem::replace(&mut self.is_synced, true) {
            self.file.sync_data().map_err(StoreError::io(&self.path))?;
        }
        Ok(())
    }

    pub fn append(&mut self, entry: &Entry) -> Result<(), StoreError> {
        let provenance = Arc::new(entry.provenance.clone());
        let batch = Batch { format: FORMAT, provenance, records: vec![entry.record.clone()] };
        let json = batch.to_json();
        let frames = [frame(&json), frame(&scramble(&json, &entry.logs))].concat();
        self.is_synced = false;
        self.file.write_all(&frames).map_err(StoreError::io(&self.path))
    }

    /// Only once all that it holds is synced elsewhere.
    pub fn clear(&mut self) -> Result<(), StoreError> {
        self.is_synced = true;
        self.file.set_len(0).map_err(StoreError::io(&self.path))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::Retraction;

    #[test]
    fn a_cut_anywhere_keeps_the_whole_entries_and_takes_more() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("journal");
        let retraction =
            Retraction { series: Id::default(), attempts: vec![], reason: "x".into(), turn: 0 };
        let entry = Entry::new(Provenance::default(), Record::Retraction(retraction));
        let (mut journal, _) = Journal::open(&path).unwrap();
        (0..2).for_each(|_| journal.append(&entry).unwrap());
        let bytes = std::fs::read(&path).unwrap();
        for cut in 0..=bytes.len() {
            let kept = parse(&path, &bytes[..cut], |_, _| ()).unwrap().0;
            assert_eq!(kept.len(), cut / (bytes.len() / 2));
        }
        for cut in [0, 5, bytes.len() / 2, bytes.len() - 1] {
            std::fs::write(&path, &bytes[..cut]).unwrap();
            Journal::open(&path).unwrap().0.append(&entry).unwrap();
            assert_eq!(Journal::open(&path).unwrap().1.len(), cut / (bytes.len() / 2) + 1);
        }
    }

    #[test]
    fn a_bad_byte_costs_one_entry_and_reveals_none_that_a_planner_printed() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("journal");
        let write = |reasons: &[&str], logs: &[u8]| {
            let _ = std::fs::remove_file(&path);
            let (mut journal, _) = Journal::open(&path).unwrap();
            for reason in reasons.iter().map(|it| it.to_string()) {
                let record =
                    Retraction { series: Id::default(), attempts: vec![], reason, turn: 0 };
                let entry = Entry::new(Provenance::default(), Record::Retraction(record));
                journal.append(&Entry { logs: logs.to_vec(), ..entry }).unwrap();
            }
            std::fs::read(&path).unwrap()
        };
        let forged = write(&["x"], b"");
        let bytes = write(&["a", "b", "c"], &forged);
        for at in 0..bytes.len() {
            let mut damaged = bytes.clone();
            damaged[at] ^= 0x40;
            let reason = |entry: Entry| match entry.record {
                Record::Retraction(it) if entry.logs == forged => it.reason,
                _ => "?".into(),
            };
            let kept = String::from_iter(
                parse(&path, &damaged, |_, _| ()).unwrap().0.into_iter().map(reason),
            );
            assert_eq!(kept, ["bc", "ac", "ab"][at * 3 / bytes.len()], "byte {at}");
        }
    }
}
