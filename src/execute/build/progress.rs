//! Says now and then what a build has printed last.

use std::time::{Duration, Instant};

use crate::base::diagnostic::Diagnostic;
use crate::base::text::{duration, one_line};

const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(30);

pub struct Ticker<'a> {
    label: &'a str,
    started: Instant,
    said: Instant,
}

impl Ticker<'_> {
    pub fn new(label: &str) -> Ticker<'_> {
        Ticker { label, started: Instant::now(), said: Instant::now() }
    }

    /// A note, if one is due. It shows the last line of `log`.
    pub fn tick(&mut self, log: impl FnOnce() -> String) -> Option<Diagnostic> {
        let age = self.started.elapsed();
        (self.said.elapsed() >= (age / 5).clamp(FIRST_PAUSE, LONGEST_PAUSE)).then(|| {
            self.said = Instant::now();
            let log = anstream::adapter::strip_str(&log()).to_string();
            let last = one_line(log.rsplit("\n  | ").next().unwrap_or_default());
            let age = duration(age.as_secs() as f64);
            Diagnostic::note(format!("building {} for {age}: {last:.100}", self.label))
        })
    }
}
