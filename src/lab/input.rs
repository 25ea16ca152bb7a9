//! Files that are inputs of a run.

use std::borrow::Cow;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::id::{Id, IdBuilder};

#[derive(Clone, Debug)]
pub struct InputFile {
    /// The relative path under which a run or an image build sees it.
    pub name: String,
    pub path: PathBuf,
    /// Of the content in its `form`.
    pub digest: Id,
    pub form: Form,
    pub executable: bool,
}

/// How a file's bytes become an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    /// As they are.
    Raw,
    /// With no byte order mark and with LF line endings, unless a NUL marks the file as binary.
    Text,
}

#[derive(Debug, thiserror::Error)]
pub enum InputError {
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("{} changed after the lab was loaded; run the command again", path.display())]
    Changed { path: PathBuf },
}

impl Form {
    pub fn apply(self, bytes: &[u8]) -> Cow<'_, [u8]> {
        if self == Form::Raw || memchr::memchr(0, bytes).is_some() {
            return Cow::Borrowed(bytes);
        }
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
        if memchr::memchr(b'\r', bytes).is_none() {
            return Cow::Borrowed(bytes);
        }
        let mut text = Vec::with_capacity(bytes.len());
        let mut start = 0;
        for at in memchr::memmem::find_iter(bytes, b"\r\n") {
            text.extend_from_slice(&bytes[start..at]);
            start = at + 1;
        }
        text.extend_from_slice(&bytes[start..]);
        Cow::Owned(text)
    }
}

impl InputFile {
    /// The content that `digest` names. Fails if the file was edited since the lab was loaded.
    pub fn read(&self) -> Result<Vec<u8>, InputError> {
        let path = || self.path.clone();
        let bytes = std::fs::read(&self.path)
            .map_err(|source| InputError::Read { path: path(), source })?;
        let content = self.form.apply(&bytes);
        if Id::of(&content) != self.digest {
            return Err(InputError::Changed { path: path() });
        }
        Ok(content.into_owned())
    }

    /// One id for the names, modes and contents of `files`.
    pub(super) fn digest_all(files: &[InputFile]) -> Id {
        let add = |id: IdBuilder, file: &InputFile| {
            id.text(&file.name).id(file.digest).number(file.executable.into())
        };
        files.iter().fold(IdBuilder::new("files"), add).finish()
    }
}
