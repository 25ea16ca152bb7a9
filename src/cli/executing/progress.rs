//! Shows how far `run` or `compare` is: a bar on a terminal, and plain lines anywhere else.

use std::io::IsTerminal;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::base::diagnostic::Diagnostic;
use crate::base::text;
use crate::note;
use crate::runner::Observer;

/// The least time between plain lines, at first and at last.
const FIRST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub struct Display {
    bar: Option<ProgressBar>,
    started: Instant,
    printed: Instant,
    done: usize,
    total: usize,
}

impl Display {
    pub fn new() -> Display {
        Display { bar: None, started: Instant::now(), printed: Instant::now(), done: 0, total: 0 }
    }

    /// If so, the next pause begins.
    fn is_line_due(&mut self) -> bool {
        let pause = (self.started.elapsed() / 10).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        let is_due = self.printed.elapsed() >= pause;
        self.printed = if is_due { Instant::now() } else { self.printed };
        is_due
    }

    /// By the mean so far: runs vary too much for the latest few to say more.
    fn estimate(&self) -> String {
        let left = self.started.elapsed().as_secs_f64() * (self.total - self.done) as f64
            / self.done as f64;
        let step = if left > 600.0 { 60.0 } else { 1.0 };
        format!("about {} left", text::duration((left / step).ceil() * step))
    }
}

impl Observer for Display {
    fn note(&mut self, diagnostic: Diagnostic) {
        match &self.bar {
            Some(bar) => bar.suspend(|| diagnostic.emit()),
            None => diagnostic.emit(),
        }
    }

    fn begin(&mut self, total: usize) {
        (self.total, self.started, self.printed) = (total, Instant::now(), Instant::now());
        if total == 0 {
            return;
        }
        note!("{} to execute.", text::count(total, "run"));
        if std::io::stderr().is_terminal() {
            let style = ProgressStyle::with_template("{wide_bar} {pos}/{len}  {elapsed}  {msg}");
            self.bar = Some(
                ProgressBar::new(total as u64).with_style(style.expect("the template is valid")),
            );
        }
    }

    fn advance(&mut self, runs: usize) {
        self.done += runs;
        match self.bar.clone() {
            Some(bar) if runs > 0 => {
                bar.set_message(self.estimate());
                bar.set_position(self.done as u64);
            }
            Some(bar) => bar.tick(),
            None if runs > 0 && self.done < self.total && self.is_line_due() => {
                note!("{}/{} runs, {}", self.done, self.total, self.estimate());
            }
            None => {}
        }
    }

    fn end(&mut self) {
        self.bar.take().inspect(|bar| bar.finish_and_clear());
    }
}

/// For `compare`, which cannot know how many runs there will be.
pub struct Tally(Display);

impl Tally {
    pub fn new() -> Tally {
        Tally(Display::new())
    }
}

impl Observer for Tally {
    fn note(&mut self, diagnostic: Diagnostic) {
        self.0.note(diagnostic);
    }

    fn begin(&mut self, _: usize) {
        let style = ProgressStyle::with_template("{spinner} {elapsed}  {wide_msg}");
        let bar = ProgressBar::new_spinner().with_style(style.expect("the template is valid"));
        self.0.bar = std::io::stderr().is_terminal().then_some(bar);
    }

    fn advance(&mut self, _: usize) {
        self.0.bar.iter().for_each(ProgressBar::tick);
    }

    fn tally(&mut self, line: String) {
        match self.0.bar.clone() {
            Some(bar) => bar.set_message(text::printable(&line).into_owned()),
            None if self.0.is_line_due() => note!("{line}"),
            None => {}
        }
    }

    fn end(&mut self) {
        self.0.end();
    }
}
