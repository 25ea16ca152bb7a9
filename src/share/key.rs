//! Keys, and sealing with AES-256-GCM. How keys derive is part of the stored format.

use aes_gcm::Aes256Gcm;
use aes_gcm::aead::{Aead, KeyInit, Payload};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;

pub use crate::base::KEY_VARIABLE;
use crate::base::id::Id;

/// Tells a lab key from a link's key, and lets secret scanners find one.
const PREFIX: &str = "planalyze-key-";
const NONCE: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, miette::Diagnostic)]
pub enum KeyError {
    #[error("results that are not public need the lab's key, and {KEY_VARIABLE} is not set")]
    #[diagnostic(help(
        "set it to the lab's key; if the lab has none yet, make one with `planalyze key` and keep it as the CI secret {KEY_VARIABLE}"
    ))]
    Missing,
    #[error("{KEY_VARIABLE} is not a lab key")]
    #[diagnostic(help("copy all of the line that `planalyze key` printed"))]
    Malformed,
    #[error("{KEY_VARIABLE} is not the key that this lab's results were sealed with")]
    #[diagnostic(help("set it to that key; if that is lost for good, see `planalyze key --help`"))]
    Wrong,
}

impl crate::base::diagnostic::Cause for KeyError {}

/// It has no `Debug` or `Display`, so that it cannot be printed by accident.
#[derive(Clone)]
pub struct Key([u8; 32]);

/// The root of all of a lab's keys.
#[derive(Clone)]
pub struct LabKey(Key);

fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system provides randomness");
    bytes
}

impl Key {
    /// The key as it stands in a link.
    pub fn reveal(&self) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(self.0)
    }

    pub fn parse(text: &str) -> Option<Key> {
        Some(Key(BASE64_URL_SAFE_NO_PAD.decode(text).ok()?.try_into().ok()?))
    }

    /// A key that is new whenever one of `keys` is, and that needs all of them to be computed.
    pub fn joint(keys: &[Key]) -> Key {
        let material: Vec<u8> = keys.iter().flat_map(|key| key.0).collect();
        Key(blake3::derive_key("planalyze 1 page key", &material))
    }

    /// Names the key in public.
    pub fn fingerprint(&self) -> Id {
        Id::of(&blake3::derive_key("planalyze 1 fingerprint", &self.0))
    }

    /// Names `content` in a way that only holders of the key can check.
    pub fn name(&self, content: &[u8]) -> Id {
        Id::of(
            blake3::keyed_hash(&blake3::derive_key("planalyze 1 names", &self.0), content)
                .as_bytes(),
        )
    }

    /// A random nonce, then the ciphertext. It opens only under the same `label`.
    pub fn seal(&self, label: &[u8], message: &[u8]) -> Vec<u8> {
        let nonce = random::<NONCE>();
        let sealed = Aes256Gcm::new(&self.0.into())
            .encrypt(&nonce.into(), Payload { msg: message, aad: label });
        [&nonce[..], &sealed.expect("a message is far below the cipher's limit")].concat()
    }

    /// None if the key or the label is wrong, or if a byte was altered.
    pub fn open(&self, label: &[u8], sealed: &[u8]) -> Option<Vec<u8>> {
        let (nonce, message) = sealed.split_first_chunk::<NONCE>()?;
        Aes256Gcm::new(&self.0.into())
            .decrypt(&(*nonce).into(), Payload { msg: message, aad: label })
            .ok()
    }
}

impl LabKey {
    pub fn generate() -> LabKey {
        LabKey(Key(random()))
    }

    pub fn reveal(&self) -> String {
        format!("{PREFIX}{}", self.0.reveal())
    }

    pub fn parse(text: &str) -> Result<LabKey, KeyError> {
        match text.trim() {
            // An Actions secret that was never set is empty.
            "" => Err(KeyError::Missing),
            text => text
                .strip_prefix(PREFIX)
                .and_then(Key::parse)
                .map(LabKey)
                .ok_or(KeyError::Malformed),
        }
    }

    pub fn from_environment() -> Result<LabKey, KeyError> {
        LabKey::parse(&std::env::var_os(KEY_VARIABLE).unwrap_or_default().to_string_lossy())
    }

    pub(super) fn derive(&self, purpose: &str, name: &str, epoch: u32) -> Key {
        let mut hasher = blake3::Hasher::new_derive_key("planalyze 1 derived key");
        hasher.update(&self.0.0).update(format!("{purpose}\n{epoch}\n{name}").as_bytes());
        Key(hasher.finalize().into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn opens_only_what_is_whole_and_its_own() {
        let lab = LabKey::generate();
        let key = LabKey::parse(&format!(" {}\r\n", lab.reveal())).unwrap().store();
        let sealed = key.seal(b"label", b"message");
        assert_eq!(lab.store().open(b"label", &sealed).unwrap(), b"message");
        assert_ne!(key.seal(b"label", b"message"), sealed);
        assert_eq!(key.open(b"other", &sealed), None);
        assert_eq!(lab.derive("store", "", 1).open(b"label", &sealed), None);
        for at in 0..sealed.len() {
            let mut altered = sealed.clone();
            altered[at] ^= 1;
            assert_eq!(key.open(b"label", &altered), None);
            assert_eq!(key.open(b"label", &sealed[..at]), None);
        }
    }
}
