//! The code keeps to `docs/architecture.md`.

use regex::Regex;

use crate::support::project;

/// Each file of `src/`: its path from there, and its text.
fn sources() -> impl Iterator<Item = (String, String)> {
    let root = project().join("src");
    let files = walkdir::WalkDir::new(&root).into_iter().flatten().map(|entry| entry.into_path());
    files.filter(|file| file.extension().is_some_and(|end| end == "rs")).map(move |file| {
        let text = std::fs::read_to_string(&file).unwrap();
        (file.strip_prefix(&root).unwrap().display().to_string(), text)
    })
}

/// The modules that `text` names by way of the crate's root.
fn imports(text: &str) -> Vec<String> {
    let paths = Regex::new(r"(?m)^[^/\n]*\bcrate::(\w+|\{[^;]*)").unwrap();
    let first_names = Regex::new(r"(?:^\{?|,)\s*(\w+)").unwrap();
    let paths = paths.captures_iter(text).map(|path| path.get(1).unwrap().as_str());
    paths.flat_map(|path| first_names.captures_iter(path)).map(|name| name[1].to_owned()).collect()
}

#[test]
fn a_module_imports_only_those_listed_before_it() {
    let page = std::fs::read_to_string(project().join("docs/architecture.md")).unwrap();
    let (rows, module) = (page.lines().filter(|line| line.starts_with("| `src/")), r"`src/(\w+)");
    let rows = String::from_iter(rows);
    let module = Regex::new(module).unwrap();
    let listed = Vec::from_iter(module.captures_iter(&rows).map(|name| name[1].to_owned()));
    let place = |module: &str| listed.iter().position(|name| name == module);
    for (path, text) in sources().filter(|(path, _)| !["lib.rs", "main.rs"].contains(&&**path)) {
        let own = place(path.split(['/', '.']).next().unwrap());
        assert!(own.is_some(), "the architecture page lacks {path}");
        for other in imports(&text) {
            assert!(place(&other) <= own, "{path} imports {other}");
        }
    }
}

#[test]
fn only_what_executes_planners_needs_linux() {
    let calls = Regex::new(r#"rustix|os::linux|"/proc/|planalyze_supervisor"#).unwrap();
    for (path, text) in sources().filter(|(path, _)| !path.starts_with("execute/")) {
        assert!(!calls.is_match(&text), "{path} makes a call that belongs in execute/");
        let needs_linux = imports(&text)
            .iter()
            .any(|name| ["execute", "runner", "compare", "ci"].contains(&&**name));
        let may =
            ["runner/", "compare/", "ci/", "cli/executing/"].iter().any(|it| path.starts_with(it));
        assert!(may || !needs_linux, "{path} would build on Linux only");
    }
}
