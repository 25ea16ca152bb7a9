//! Whole outputs, kept in `tests/snapshots/`. `SNAPSHOTS=overwrite` writes them anew.

use std::cell::Cell;
use std::sync::LazyLock;

use regex::Regex;

use super::{Output, project};

/// What differs from one execution to the next, and what stands for it.
static VARYING: LazyLock<[(Regex, &str); 10]> = LazyLock::new(|| {
    let temp = regex::escape(&std::env::temp_dir().join(".tmp").to_string_lossy());
    [
        (&*format!(r"{temp}\w{{6}}"), "TEMP"),
        (r"\b[0-9a-f]{10,}\b", "ID"),
        (r"\b\d+\.\d+ m?s\b", "TIME"),
        (r"(Executed \d+ runs? in) [^,]+", "$1 TIME"),
        (r"runs/\w\w/ID", "runs/ID"),
        (r"(from byte \d+ to) \d+", "$1 END"),
        (r"(`git [a-z ]+` failed:\n)(  \|.*\n)+", "$1  | GIT\n"),
        // What only a slow or busy machine makes it say.
        (r"(?m)^(\d+/\d+ runs, about|a run of \S+ is tried again:) .*\n", ""),
        (r"(?m)^.*another Planalyze is using .*\n", ""),
        ("cargo run --release --", "planalyze"),
    ]
    .map(|(pattern, name)| (Regex::new(pattern).unwrap(), name))
});

thread_local! {
    static TAKEN: Cell<usize> = const { Cell::new(0) };
}

impl Output {
    /// Asserts that stdout and stderr are those of this test's next snapshot.
    #[track_caller]
    pub fn snapshot(self) -> Output {
        compare(&[("stdout", &self.stdout), ("stderr", &self.stderr)]);
        self
    }

    /// The same for a command such as `run`, whose stdout has measured figures.
    #[track_caller]
    pub fn snapshot_stderr(self) -> Output {
        compare(&[("stderr", &self.stderr)]);
        self
    }
}

#[track_caller]
fn compare(streams: &[(&str, &str)]) {
    TAKEN.set(TAKEN.get() + 1);
    let test = std::thread::current().name().unwrap().replace("::", "/");
    let path = project().join(format!("tests/snapshots/{test}.{}.txt", TAKEN.get()));
    let shown = streams.iter().filter(|(_, text)| !text.is_empty());
    let text: String = shown.map(|(name, text)| format!("--- {name}\n{text}")).collect();
    let text = VARYING
        .iter()
        .fold(text, |text, (pattern, name)| pattern.replace_all(&text, *name).into_owned());
    snapbox::assert_data_eq!(text, snapbox::Data::read_from(&path, None).raw());
}
