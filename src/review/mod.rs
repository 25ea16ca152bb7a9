//! What a maintainer needs before merging: the faults of a lab, and what a change would mean.

pub mod change;
pub mod check;
pub mod pins;
