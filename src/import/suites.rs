//! Makes suites of a collection's `suites.py`, such as that of the Fast Downward benchmarks.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;
use toml::Value as Toml;

use super::names::entry_name;
use super::place::{Folder, create};
use super::python::Functions;
use super::results::list;
use super::{ImportError, io, skip};
use crate::base::diagnostic::Diagnostic;
use crate::base::files::stem;
use crate::base::input::Form;
use crate::lab::Kind;

/// `elevators-opt08-strips` less its competition, and `logistics98` less its year.
fn family(domain: &str) -> &str {
    static YEAR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(-(opt|sat|agl|mco)?\d\d)?-(strips|adl)$|(98|00)$")
            .expect("the pattern is valid")
    });
    YEAR.find(domain).map_or(domain, |found| &domain[..found.start()])
}

/// The text of a suite with these `items`, or the first that the catalog lacks.
fn suite<'a>(
    function: &str,
    items: &'a [String],
    folders: &HashMap<String, Folder>,
    prefix: &str,
) -> Result<String, &'a str> {
    let (mut tasks, mut groups) = (IndexSet::new(), BTreeMap::<_, IndexSet<&str>>::new());
    for item in items {
        let (name, problem) = item.split_once(':').unwrap_or((item, ""));
        let problem = stem(problem, "pddl").unwrap_or(problem);
        let has = |folder: &&Folder| match problem {
            "" => folder.is_whole,
            _ => folder.problems.iter().any(|own| own == problem),
        };
        let domain = &folders.get(name).filter(has).ok_or(item.as_str())?.domain;
        tasks.insert(Toml::from(format!("{domain}/{problem}").trim_end_matches('/')).to_string());
        groups.entry(format!("{prefix}{}", family(name))).or_default().insert(domain);
    }
    groups.retain(|name, domains| domains.iter().any(|domain| domain != name));
    let groups = BTreeMap::from_iter(groups.iter().map(|(name, it)| (name, Vec::from_iter(it))));
    let groups = toml::to_string(&groups).expect("it has only strings");
    let groups = if groups.is_empty() { groups } else { format!("\n[groups]\n{groups}") };
    Ok(format!("description = \"{function} of suites.py.\"\n{}{groups}", list("tasks", tasks)))
}

/// Writes each suite of `from` whose tasks the catalog has, by the names of their `folders`.
/// Returns how many are new.
pub fn import_suites(
    (root, from): (&Path, &Path),
    folders: &HashMap<String, Folder>,
    prefix: &str,
    skipped: &mut Vec<Diagnostic>,
) -> Result<usize, ImportError> {
    let file = from.join("suites.py");
    if !file.is_file() {
        return Ok(0);
    }
    let source = std::fs::read(&file).map_err(io(&file))?;
    let source = String::from_utf8_lossy(&Form::Text.apply(&source)).into_owned();
    let (functions, mut added) = (Functions::of(&source), 0);
    for function in functions.0.keys() {
        let Some(name) = function.strip_prefix("suite_") else { continue };
        let name = entry_name(&format!("{prefix}{}", name.replace('_', "-")));
        let path = root.join(Kind::Suite.entry(&name) + ".toml");
        let items = functions.call(function).filter(|items| !items.is_empty() && !name.is_empty());
        let text = items.as_ref().map(|items| suite(function, items, folders, prefix));
        let why = match (text, std::fs::read(&path)) {
            (None, _) => "it is not a plain list of domains and problems".to_owned(),
            (Some(Err(item)), _) => {
                format!("the lab does not have `{item}` as the collection does")
            }
            (Some(Ok(text)), Ok(own)) if Form::Text.apply(&own) == text.as_bytes() => continue,
            (Some(Ok(_)), Ok(_)) => format!("the lab has a different suite `{name}`"),
            (Some(Ok(text)), Err(_)) => {
                create(&path, text.as_bytes())?;
                added += 1;
                continue;
            }
        };
        skipped.push(skip(&file, &format!("{function}: {why}")));
    }
    Ok(added)
}
