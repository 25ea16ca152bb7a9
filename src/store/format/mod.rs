//! The stored format, described in `docs/store.md`. The writer turns records into the bytes that
//! these types define, under the names that [`paths`] gives, and snapshots read them back.
//!
//! Every later release must open what this one writes, with the same ids: add a field with a
//! default, skip it when it is empty, and rename or remove none. Golden tests hold it to that.
//!
//! A type that is only ever stored is defined once: in `records`, or, if an engine makes it, in
//! `job/measured.rs`, or, if it describes a task, in its kind's module. A type that the program
//! works with has a twin in `twins`.

pub mod paths;
mod records;
mod twins;
mod views;

pub use records::*;
