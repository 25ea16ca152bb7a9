//! A batch as bytes: JSON, compressed with zstd.

use serde::Deserialize;

use super::{Batch, FORMAT, StoreError};

const LEVEL: i32 = 9;

pub fn compress(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, LEVEL).expect("compressing into memory cannot fail")
}

impl Batch {
    pub(super) fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a batch has only string keys")
    }

    pub(super) fn from_json(path: &str, json: &[u8]) -> Result<Batch, StoreError> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }

        let batch = serde_json::from_slice::<Batch>(json);
        let format = match &batch {
            Ok(batch) => batch.format,
            Err(_) => {
                serde_json::from_slice(json).map_or(FORMAT, |version: Version| version.format)
            }
        };
        if format > FORMAT {
            return Err(StoreError::Newer { path: path.to_owned(), format });
        }
        batch.map_err(StoreError::damaged(path))
    }

    pub(super) fn decode(path: &str, bytes: &[u8]) -> Result<Batch, StoreError> {
        Batch::from_json(path, &zstd::decode_all(bytes).map_err(StoreError::damaged(path))?)
    }
}
