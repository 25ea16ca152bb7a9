//! A batch as bytes: JSON, compressed with zstd. A sealed file is a line of JSON that anyone can
//! read, and then batches, one on each line, compressed, padded and under the store's key.

use git2::Oid;
use serde::{Deserialize, Serialize};

use super::{Batch, FORMAT, Record, Store, StoreError, Stub, paths};
use crate::base::id::Id;
use crate::share::Key;

/// Bytes of logs at which a batch is full. It bounds memory.
pub(super) const BATCH_BYTES: usize = 16 << 20;
const LEVEL: i32 = 9;
/// A sealed file has room for this much, so that its size says nothing of how its runs ended.
const BYTES_PER_RUN: usize = 256;
const BYTES_BESIDES: usize = 2048;

pub fn compress(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, LEVEL).expect("compressing into memory cannot fail")
}

impl Batch {
    pub(super) fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a batch has only string keys")
    }

    pub(super) fn from_json(path: &str, json: &[u8]) -> Result<Batch, StoreError> {
        parse(path, json, |batch: &Batch| batch.format)
    }

    pub(super) fn decode(path: &str, bytes: &[u8]) -> Result<Batch, StoreError> {
        Batch::from_json(path, &zstd::decode_all(bytes).map_err(StoreError::damaged(path))?)
    }
}

/// The first line of a sealed batch. The seal covers it too.
#[derive(Serialize, Deserialize)]
struct Envelope {
    format: u32,
    /// The fingerprint of the key.
    key: Id,
    attempts: Vec<Stub>,
    /// The CPU model, which decides whether they count for a machine that demands one.
    #[serde(default)]
    cpu: Option<String>,
}

pub(super) enum Opened {
    Batches(Vec<Batch>),
    /// It was sealed with a key that is not at hand. Its attempts and their CPU model.
    Locked(Vec<Stub>, Option<String>),
}

impl Opened {
    pub fn batches(&self) -> &[Batch] {
        if let Opened::Batches(batches) = self { batches } else { &[] }
    }

    fn records(&self) -> impl Iterator<Item = &Record> {
        self.batches().iter().flat_map(|batch| &batch.records)
    }

    /// Of its attempts, aliases and manifests.
    pub fn ids(&self) -> Vec<Id> {
        if let Opened::Locked(stubs, _) = self {
            return stubs.iter().map(|stub| stub.id).collect();
        }
        let ids = self.records().filter_map(|record| match record {
            Record::Attempt(attempt) => Some(attempt.id()),
            Record::Alias(alias) => Some(alias.stub.id),
            Record::Manifest(manifest) => Some(manifest.id()),
            _ => None,
        });
        ids.collect()
    }

    /// The attempts that its manifests name.
    pub fn cited(&self) -> impl Iterator<Item = Id> {
        let cited = self.records().flat_map(|record| match record {
            Record::Manifest(manifest) => &manifest.attempts[..],
            _ => &[],
        });
        cited.copied()
    }
}

/// Fills zstd's `bytes` up with a frame that it skips: to `least`, a power of two, or a whole MiB.
pub(super) fn pad(mut bytes: Vec<u8>, least: usize) -> Vec<u8> {
    const SKIPPABLE: u32 = 0x184D_2A50;
    let needed = least.max(bytes.len() + 8);
    let size = needed.next_power_of_two().min(needed.next_multiple_of(1 << 20));
    let filler = (size - bytes.len() - 8) as u32;
    bytes.extend([SKIPPABLE, filler].iter().flat_map(|word| word.to_le_bytes()));
    bytes.resize(size, 0);
    bytes
}

/// One file of `batches`, which shows only their aliases and the `cpu`.
pub(super) fn seal(batches: &[Batch], cpu: Option<&str>, key: &Key) -> Vec<u8> {
    let records = batches.iter().flat_map(|batch| &batch.records);
    let attempts = Vec::from_iter(records.filter_map(|record| match record {
        Record::Alias(alias) => Some(alias.stub),
        _ => None,
    }));
    let lines = Vec::from_iter(batches.iter().map(Batch::to_json)).join(&b'\n');
    let padded = pad(compress(&lines), BYTES_BESIDES + attempts.len() * BYTES_PER_RUN);
    let cpu = cpu.map(str::to_owned);
    let envelope = Envelope { format: FORMAT, key: key.fingerprint(), attempts, cpu };
    let line = serde_json::to_vec(&envelope).expect("an envelope has only string keys");
    [&line[..], b"\n", &key.seal(&line, &padded)].concat()
}

impl Store {
    pub(super) fn format_of(&self, path: &str, blob: Oid) -> Result<u32, StoreError> {
        let blob = self.blob(path, blob)?;
        if !path.ends_with(paths::SEALED_END) {
            return Ok(Batch::decode(path, blob.content())?.format);
        }
        let line = blob.content().split(|byte| *byte == b'\n').next().unwrap_or_default();
        Ok(parse(path, line, |envelope: &Envelope| envelope.format)?.format)
    }

    /// Reads a file of records, be it sealed or not.
    pub(super) fn open_file(&self, path: &str, blob: Oid) -> Result<Opened, StoreError> {
        let blob = self.blob(path, blob)?;
        let bytes = blob.content();
        if !path.ends_with(paths::SEALED_END) {
            return Ok(Opened::Batches(vec![Batch::decode(path, bytes)?]));
        }
        let (line, rest) = bytes.split_at(memchr::memchr(b'\n', bytes).unwrap_or(bytes.len()));
        let envelope: Envelope = parse(path, line, |envelope: &Envelope| envelope.format)?;
        let Some(key) = self.sealing_key().ok().filter(|key| key.fingerprint() == envelope.key)
        else {
            return Ok(Opened::Locked(envelope.attempts, envelope.cpu));
        };
        let opened = rest.get(1..).and_then(|sealed| key.open(line, sealed));
        let opened = opened.ok_or_else(|| StoreError::damaged(path)("its seal is broken"))?;
        let lines = zstd::decode_all(&opened[..]).map_err(StoreError::damaged(path))?;
        let batches = lines.split(|byte| *byte == b'\n').map(|json| Batch::from_json(path, json));
        batches.collect::<Result<_, _>>().map(Opened::Batches)
    }
}

/// Reads JSON that states its `format`, and tells a later format from damage.
fn parse<'j, T: Deserialize<'j>>(
    path: &str,
    json: &'j [u8],
    format: impl Fn(&T) -> u32,
) -> Result<T, StoreError> {
    #[derive(Deserialize)]
    struct WithFormat {
        format: u32,
    }

    let parsed = serde_json::from_slice::<T>(json);
    let format = match &parsed {
        Ok(parsed) => format(parsed),
        Err(_) => serde_json::from_slice(json).map_or(FORMAT, |version: WithFormat| version.format),
    };
    if format > FORMAT {
        return Err(StoreError::Newer { path: path.to_owned(), format });
    }
    parsed.map_err(StoreError::damaged(path))
}
