//! Content hashes. They name stored things, so how they are computed never changes.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The first 128 bits of a BLAKE3 hash, written as 32 hex digits.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id([u8; 16]);

impl Id {
    pub fn of(bytes: &[u8]) -> Id {
        Id::from_hash(blake3::hash(bytes))
    }

    /// An id that no other process has made.
    pub fn random() -> Id {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).expect("the operating system provides randomness");
        Id(bytes)
    }

    fn from_hash(hash: blake3::Hash) -> Id {
        Id(std::array::from_fn(|i| hash.as_bytes()[i]))
    }

    /// The first 12 digits, which is what tables show.
    pub fn short(self) -> String {
        const_hex::encode(&self.0[..6])
    }

    /// A number spread evenly over `u64`, to share ids out among buckets.
    pub fn number(self) -> u64 {
        u64::from_be_bytes(std::array::from_fn(|i| self.0[i]))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(const_hex::Buffer::<16>::new().format(&self.0))
    }
}

impl fmt::Debug for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Id {
    type Err = const_hex::FromHexError;

    fn from_str(text: &str) -> Result<Id, Self::Err> {
        const_hex::decode_to_array(text).map(Id)
    }
}

impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(const_hex::Buffer::<16>::new().format(&self.0))
    }
}

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Id, D::Error> {
        struct IdVisitor;

        impl de::Visitor<'_> for IdVisitor {
            type Value = Id;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("32 hex digits")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Id, E> {
                text.parse().map_err(E::custom)
            }
        }

        deserializer.deserialize_str(IdVisitor)
    }
}

/// Hashes a sequence of fields. Each carries its length, so no two sequences collide.
pub struct IdBuilder(Vec<u8>);

impl IdBuilder {
    /// `purpose` keeps ids of different kinds apart.
    pub fn new(purpose: &str) -> IdBuilder {
        IdBuilder(Vec::with_capacity(128)).text(purpose)
    }

    pub fn number(mut self, number: u64) -> Self {
        self.0.extend(number.to_le_bytes());
        self
    }

    pub fn text(self, text: &str) -> Self {
        let mut next = self.number(text.len() as u64);
        next.0.extend(text.as_bytes());
        next
    }

    pub fn id(mut self, id: Id) -> Self {
        self.0.extend(id.0);
        self
    }

    pub fn texts<S: AsRef<str>>(self, texts: impl IntoIterator<Item = S>) -> Self {
        let texts: Vec<S> = texts.into_iter().collect();
        texts.iter().fold(self.number(texts.len() as u64), |next, text| next.text(text.as_ref()))
    }

    pub fn finish(self) -> Id {
        Id::of(&self.0)
    }
}
