//! Turns experiments into runs named by their inputs.

mod layout;

pub use layout::{Cell, Check, Column, Layout, Row, Series, run_id};
