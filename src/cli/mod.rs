//! The command line: one file for each command, which reads arguments, calls and prints.

use std::process::ExitCode;

pub fn main() -> ExitCode {
    ExitCode::from(2)
}
