//! The checker beside expected answers and a brute-force oracle.

mod oracle;
mod random;
mod reading;
mod samples;
