//! Globs over relative paths: `fnmatch` for each component, with `**` and `{a,b}` on top.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::sys::fnmatch;

pub struct Globs(Vec<Vec<String>>);

fn expand(pattern: &str) -> Vec<String> {
    let braces = pattern.split_once('}').and_then(|(before, after)| {
        before.rsplit_once('{').map(|(before, choices)| (before, choices, after))
    });
    let Some((before, choices, after)) = braces else { return vec![pattern.to_owned()] };
    choices.split(',').flat_map(|choice| expand(&format!("{before}{choice}{after}"))).collect()
}

/// Whether `path` matches or, for a `folder`, whether something inside it could.
fn fits(pattern: &[String], path: &[&[u8]], folder: bool) -> bool {
    match (pattern, path) {
        (_, []) => pattern.is_empty() != folder,
        ([], _) => false,
        ([any], _) if any == "**" => true,
        ([any, rest @ ..], [_, below @ ..]) if any == "**" => {
            fits(rest, path, folder) || fits(pattern, below, folder)
        }
        ([first, rest @ ..], [name, below @ ..]) => {
            fnmatch(first.as_bytes(), name) && fits(rest, below, folder)
        }
    }
}

impl Globs {
    pub fn new(patterns: &[String]) -> Globs {
        let split = |pattern: String| {
            pattern.split('/').filter(|part| !matches!(*part, "" | ".")).map(String::from).collect()
        };
        Globs(patterns.iter().flat_map(|pattern| expand(pattern)).map(split).collect())
    }

    fn any(&self, path: &Path, folder: bool) -> bool {
        let path: Vec<&[u8]> = path.iter().map(OsStrExt::as_bytes).collect();
        self.0.iter().any(|pattern| fits(pattern, &path, folder))
    }

    pub fn matches(&self, file: &Path) -> bool {
        self.any(file, false)
    }

    pub fn may_match_inside(&self, folder: &Path) -> bool {
        self.any(folder, true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_component_by_component() {
        for (pattern, path, file, folder) in [
            ("sas_plan*", "sas_plan.12", true, false),
            ("./sas_plan*", "out/sas_plan", false, false),
            ("plan{,_[0-9].SOL}", "plan_1.SOL", true, false),
            ("plan{,_[0-9].SOL}", "plan", true, false),
            ("out/*.plan", "out", false, true),
            ("out/*.plan", "out/a.plan", true, false),
            ("**/*.soln", "a.soln", true, true),
            ("**/*.soln", "x/y/a.soln", true, true),
            ("out/**", "out/x/y", true, true),
        ] {
            let globs = Globs::new(&[pattern.to_owned()]);
            let found = (globs.matches(path.as_ref()), globs.may_match_inside(path.as_ref()));
            assert_eq!(found, (file, folder), "{pattern} on {path}");
        }
    }
}
