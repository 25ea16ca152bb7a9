//! The code keeps to `docs/architecture.md`.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use crate::support::project;

/// Each Rust file in `folder`: its path from there, and its text.
fn sources(folder: &str) -> impl Iterator<Item = (String, String)> + use<> {
    let root = project().join(folder);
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
    for (path, text) in sources("src").filter(|(path, _)| !["lib.rs", "main.rs"].contains(&&**path))
    {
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
    for (path, text) in sources("src").filter(|(path, _)| !path.starts_with("execute/")) {
        assert!(!calls.is_match(&text), "{path} makes a call that belongs in execute/");
        let needs_linux = imports(&text)
            .iter()
            .any(|name| ["execute", "runner", "compare", "ci"].contains(&&**name));
        let may =
            ["runner/", "compare/", "ci/", "cli/executing/"].iter().any(|it| path.starts_with(it));
        assert!(may || !needs_linux, "{path} would build on Linux only");
    }
}

/// A file may name what its folder's `mod.rs` defines, so that one is left out.
#[test]
fn the_files_of_a_folder_do_not_import_each_other_in_a_cycle() {
    let comments = Regex::new(r"//.*|#\[cfg\(test\)\]\nmod tests \{(?s:.*)").unwrap();
    let item = r"(?m)^pub\S* (?:async )?(?:struct|enum|fn|const|type|trait|static) (\w+)";
    let (item, word) = (Regex::new(item).unwrap(), Regex::new(r"\w+").unwrap());
    let mut folders = BTreeMap::<_, BTreeMap<_, _>>::new();
    let held = ["lab/", "site/", "execute/", "pddl/src/", "supervisor/src/"];
    let all = sources("src").chain(sources("crates"));
    for (path, text) in all.filter(|(path, _)| held.iter().any(|it| path.starts_with(it))) {
        let (folder, name) = path.trim_end_matches(".rs").rsplit_once('/').unwrap_or(("", "lib"));
        if !["mod", "lib", "main"].contains(&name) {
            let code = comments.replace_all(&text, "").into_owned();
            folders.entry(folder.to_owned()).or_default().insert(name.to_owned(), code);
        }
    }
    for (folder, files) in &folders {
        let mut owners = BTreeMap::new();
        for (name, code) in files {
            owners
                .extend(item.captures_iter(code).map(|it| (it.get(1).unwrap().as_str(), &**name)));
        }
        owners.extend(files.keys().map(|name| (&**name, &**name)));
        let last = folder.rsplit('/').next().unwrap();
        let prefix = if folder.ends_with("/src") || folder.ends_with("/program") {
            "crate"
        } else {
            "super"
        };
        let import = Regex::new(&format!(r"\b(?:{prefix}|{last})::(\w+|\{{[^;]*)")).unwrap();
        let mut left = BTreeMap::from_iter(files.iter().map(|(name, code)| {
            let words = import
                .captures_iter(code)
                .flat_map(|it| word.find_iter(it.get(1).unwrap().as_str()));
            let imported = words.filter_map(|it| owners.get(it.as_str()).copied());
            (&**name, BTreeSet::from_iter(imported.filter(|other| other != name)))
        }));
        while let Some(leaf) =
            left.iter().find(|(_, them)| !them.iter().any(|it| left.contains_key(it)))
        {
            let leaf = *leaf.0;
            left.remove(leaf);
        }
        assert!(left.is_empty(), "these files of {folder} are in a cycle, or import one: {left:?}");
    }
}
