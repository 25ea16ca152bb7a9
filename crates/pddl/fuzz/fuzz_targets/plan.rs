//! Validates the input as a delivered file.
#![no_main]

use planalyze_pddl_fuzz::{TASK, judge};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| judge(&TASK, bytes, None));
