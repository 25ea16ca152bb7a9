//! How a run ended, in the words that the terminal and the site share.

use std::fmt::{self, Display, Formatter};

use super::measured::{Exit, Limit, Measurement, PlanFile, PlanState};

/// Linux's signals from 1 on. Runs are made there, wherever they are read.
const SIGNALS: &str = "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM \
                       STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

impl Display for Exit {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Exit::Code(code) => write!(f, "exit code {code}"),
            Exit::Signal(signal) => {
                match (1..).zip(SIGNALS.split(' ')).find(|(n, _)| n == signal) {
                    Some((_, name)) => write!(f, "killed by SIG{name}"),
                    None => write!(f, "killed by signal {signal}"),
                }
            }
            Exit::NotStarted(why) => write!(f, "could not be started: {why}"),
            Exit::Running => write!(f, "still running"),
        }
    }
}

impl Measurement {
    /// The exit, with the limit that brought it about.
    pub fn ending(&self) -> String {
        let limit = match self.stopped {
            None => return self.exit.to_string(),
            Some(Limit::Cpu) => "CPU time",
            Some(Limit::Wall) => "wall time",
            Some(Limit::Time) => "CPU or wall time",
            Some(Limit::Memory) => "memory",
            Some(Limit::Processes) => "process",
            Some(Limit::Scratch) => "disk",
        };
        format!("{}, at the {limit} limit", self.exit)
    }
}

/// Its name, and whether it came in time.
impl Display for PlanFile {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let PlanFile { name, cpu_time, .. } = self;
        match self.state {
            PlanState::Finished if self.is_stdout() => {
                write!(f, "{name} (whole, as it was searched for plans)")
            }
            PlanState::Finished => write!(f, "{name} (finished after {cpu_time:.3} s CPU)"),
            PlanState::Replaced => {
                write!(f, "{name} (finished after {cpu_time:.3} s CPU, and later replaced)")
            }
            PlanState::Late => write!(f, "{name} (ignored: not finished within the limits)"),
            PlanState::TooLarge => write!(f, "{name} (too large to keep)"),
        }
    }
}
