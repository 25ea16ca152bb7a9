//! Validates the input as a policy in each format.
#![no_main]

use planalyze_pddl::PolicyFormat;
use planalyze_pddl_fuzz::{TASK, judge};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    PolicyFormat::ALL.iter().for_each(|&format| judge(&TASK, bytes, Some(format)));
});
