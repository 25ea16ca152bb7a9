//! Copies one domain's tasks into the catalog.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::Path;

use serde::Serialize;

use super::names::entry_name;
use super::scan::{Found, FoundDomain, file_stem};
use super::{ImportError, Placed, io, skip};
use crate::base::diagnostic::Diagnostic;
use crate::base::files::stem;
use crate::base::input::Form;
use crate::lab::Kind;
use crate::task::pddl::Defines;
use crate::task::pddl::pairing::{Pairing, pair};

/// A folder of the collection as the catalog has it.
pub struct Folder {
    pub domain: String,
    pub problems: Vec<String>,
    /// Whether the catalog's domain has all of the folder's problems, and no others.
    pub is_whole: bool,
}

#[derive(Serialize)]
struct DomainToml<'a> {
    source: &'a str,
    warnings: bool,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    domain_files: BTreeMap<&'a str, String>,
}

/// How a file of the collection stands to its namesake in the catalog.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Placement {
    New,
    Same,
    Different,
}

/// Line endings aside, since a checkout may have changed those.
fn standing(there: &Path, file: &Path) -> Placement {
    if there.symlink_metadata().is_err() {
        return Placement::New;
    }
    match (std::fs::read(there), std::fs::read(file)) {
        (Ok(there), Ok(here)) if Form::Text.apply(&there) == Form::Text.apply(&here) => {
            Placement::Same
        }
        _ => Placement::Different,
    }
}

/// Writes `path` whole or not at all, and only if it is not there.
pub(super) fn create(path: &Path, bytes: &[u8]) -> Result<(), ImportError> {
    let write = || {
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o666);
        let mut file = tempfile::Builder::new()
            .permissions(permissions)
            .tempfile_in(path.parent().unwrap_or(path))?;
        file.write_all(bytes)?;
        file.persist_noclobber(path).map(drop).map_err(|failure| failure.error)
    };
    write().map_err(io(path))
}

/// The stems of the files in `dir` that define only a domain, and of those that define only a problem.
fn stems_in(dir: &Path) -> [Vec<String>; 2] {
    let files = dir.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let files = files.filter(|file| stem(&file.to_string_lossy(), "pddl").is_some());
    let files = Vec::from_iter(
        files.filter_map(|file| Some((Defines::of(&std::fs::read(&file).ok()?), file))),
    );
    [Defines::Domain, Defines::Problem].map(|wanted| {
        let fitting = files.iter().filter(|(content, _)| *content == wanted);
        fitting.map(|(_, file)| file_stem(file).to_owned()).collect()
    })
}

/// Whether `added` domain files leave each problem in `dir` with the one that it has.
fn keeps_pairs(dir: &Path, added: &[&str]) -> bool {
    let stems = stems_in(dir);
    let [domains, problems] =
        stems.each_ref().map(|stems| Vec::from_iter(stems.iter().map(String::as_str)));
    let all = Vec::from_iter(BTreeSet::from_iter(domains.iter().chain(added).copied()));
    pair(&domains, &problems) == pair(&all, &problems)
}

/// What became of the folder of `group`.
pub fn folder(root: &Path, group: &FoundDomain, placed: &Placed) -> Folder {
    let dir = root.join(Kind::Domain.entry(&placed.name));
    let [mut problems, mut wanted] = [&dir, &group.folder].map(|dir| stems_in(dir)[1].clone());
    problems.sort();
    wanted.sort();
    let is_same = placed.added + placed.present == group.tasks.len();
    let is_whole = is_same && problems == wanted;
    problems.retain(|_| is_same);
    Folder { domain: placed.name.clone(), problems, is_whole }
}

pub fn place(
    root: &Path,
    group: &FoundDomain,
    prefix: &str,
    source: &str,
    skipped: &mut Vec<Diagnostic>,
) -> Result<Option<Placed>, ImportError> {
    // Each file that has a domain, with its name in the catalog.
    let domain_files: BTreeSet<_> = group.tasks.iter().map(Found::domain_file).collect();
    let dir_of = |name: &str| root.join(Kind::Domain.folder()).join(name);
    let separate = group.tasks.iter().filter(|task| task.domain != task.problem);
    let added = Vec::from_iter(separate.map(|task| file_stem(&task.domain)));
    // A folder with none of these domain files, or with another of the same name, is another domain.
    let fits = |name: &String| {
        let standings: Vec<_> = domain_files
            .iter()
            .map(|(file, own)| standing(&dir_of(name).join(own), file))
            .collect();
        let is_free = dir_of(name).symlink_metadata().is_err();
        !name.is_empty()
            && (is_free
                || (standings.contains(&Placement::Same)
                    && !standings.contains(&Placement::Different)
                    && keeps_pairs(&dir_of(name), &added)))
    };
    let names: Vec<String> =
        group.names.iter().map(|name| entry_name(&format!("{prefix}{name}"))).collect();
    let Some(name) = names.iter().find(|name| fits(name)).cloned() else {
        let why = format!("the lab has a different domain called `{}`", names.join("` and `"));
        skipped.push(skip(&group.folder, &why).fix("import it under another name, with --prefix"));
        return Ok(None);
    };
    let dir = dir_of(&name);

    // The lab pairs files by the same conventions, but among the files that end up beside each other.
    let [present, _] = stems_in(&dir);
    let stems = Vec::from_iter(BTreeSet::from_iter(
        present.iter().map(String::as_str).chain(added.iter().copied()),
    ));
    let pairings =
        pair(&stems, &group.tasks.iter().map(|task| file_stem(&task.name)).collect::<Vec<_>>());

    let settings = dir.join("domain.toml");
    let mut toml = DomainToml { source, warnings: false, domain_files: BTreeMap::new() };
    let mut placed = Placed { name, added: 0, present: 0 };
    let mut new = Vec::new();
    let mut taken = BTreeMap::new();
    for (task, pairing) in group.tasks.iter().zip(pairings) {
        let (Found { problem, name, .. }, (domain, domain_name)) = (task, task.domain_file());
        let first = *taken.entry(file_stem(name)).or_insert(problem);
        let needs_naming = domain != problem && pairing != Pairing::One(file_stem(domain));
        match standing(&dir.join(name), problem) {
            _ if first != problem => {
                let why = format!("it would have the same name as {}", first.display());
                skipped.push(skip(problem, &why).fix("rename one of them"));
            }
            _ if domain != problem && added.contains(&file_stem(name)) => {
                skipped
                    .push(skip(problem, "a domain file has this name").fix("rename one of them"));
            }
            Placement::Same if standing(&dir.join(domain_name), domain) == Placement::Same => {
                placed.present += 1
            }
            Placement::Same => skipped
                .push(skip(problem, &format!("`{}` has it with another domain file", placed.name))),
            Placement::Different => skipped.push(skip(
                problem,
                &format!("`{}` has a different file of this name", placed.name),
            )),
            Placement::New if needs_naming && settings.exists() => {
                skipped.push(skip(
                    problem,
                    &format!("in `{}` it would be paired with another domain file", placed.name),
                ));
            }
            Placement::New => {
                if needs_naming {
                    toml.domain_files.insert(file_stem(name), domain_name.display().to_string());
                }
                placed.added += 1;
                new.extend([(domain, dir.join(domain_name)), (problem, dir.join(name))]);
            }
        }
    }
    if placed.added == 0 {
        return Ok(Some(placed));
    }
    for (file, there) in new.into_iter().filter(|(_, there)| there.symlink_metadata().is_err()) {
        create(&there, &std::fs::read(file).map_err(io(file))?)?;
    }
    if !settings.exists() {
        create(&settings, toml::to_string(&toml).expect("it has only strings").as_bytes())?;
    }
    Ok(Some(placed))
}
