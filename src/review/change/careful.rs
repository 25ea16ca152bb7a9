//! What in a change can run code, gain rights or alter published figures.

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexSet;

use crate::base::text::count;
use crate::lab::{FromSource, Kind, LAB_FILE, Lab, Launch, Method, Planner, RecipeFile, Role};

pub fn in_catalog(lab: &Lab) -> impl Iterator<Item = &Planner> {
    let versions = lab.planners.values().flat_map(|planner| &planner.versions);
    versions.flat_map(|version| &version.planners)
}

fn all(lab: &Lab) -> impl Iterator<Item = &Planner> {
    in_catalog(lab).chain(lab.experiments.values().flat_map(|experiment| &experiment.planners))
}

fn people(before: &Lab, after: &Lab) -> Vec<String> {
    let mut points = Vec::new();
    for login in BTreeSet::from_iter(before.people.keys().chain(after.people.keys())) {
        let (old, new) = (before.people.get(login), after.people.get(login));
        match [old, new].map(|person| person.is_some_and(|person| person.role == Role::Admin)) {
            [false, true] => points.push(format!("`{login}` becomes an admin.")),
            [true, false] => points.push(format!("`{login}` is no longer an admin.")),
            _ => {}
        }
        if old.zip(new).is_some_and(|(old, new)| new.email.is_some() && old.email != new.email) {
            points
                .push(format!("`{login}` gets a new address, to which private links are mailed."));
        }
    }
    points
}

fn files(paths: &[String], prefix: &str) -> Vec<String> {
    let (mut points, mut others) = (Vec::new(), Vec::new());
    for path in paths {
        match path.strip_prefix(prefix).unwrap_or_default() {
            _ if path.starts_with(".github/") => {
                points.push(format!("`{path}` changes. Workflows hold the lab's secrets."));
            }
            LAB_FILE => points.push(format!("`{path}` changes: the settings of the whole lab.")),
            inner if inner.starts_with("site-template/") => {
                points.push(format!("`{path}` changes. The site's scripts see private links."));
            }
            inner if Kind::of_path(inner).is_none() => others.push(format!("`{path}`")),
            _ => {}
        }
    }
    if !others.is_empty() {
        let (number, first) =
            (count(others.len(), "file"), others[..others.len().min(8)].join(", "));
        let more = if others.len() > 8 { ", ..." } else { "" };
        points.push(format!("It changes {number} outside the lab's entries: {first}{more}"));
    }
    points
}

/// Where a planner's code comes from, if that is not the lab.
fn origin(planner: &Planner) -> Option<String> {
    let FromSource { address, rev, method, .. } = planner.program.source()?;
    let build = match method {
        Method::Host { build, .. } if !build.is_empty() => {
            format!(", by `{}` with no container", shell_words::join(build))
        }
        _ => String::new(),
    };
    let label = &planner.program.label;
    Some(format!(
        "`{label}` is built from `{address}` at `{rev}`{build}. That code is not in this change."
    ))
}

fn programs(before: &Lab, after: &Lab) -> IndexSet<String> {
    let recipes: HashSet<_> = all(before).map(|planner| planner.program.recipe).collect();
    let commands: HashSet<_> = all(before).map(|e| (&e.program.label, &e.command)).collect();
    let rules: HashMap<_, _> = in_catalog(before).map(|e| (&e.name, &e.rules)).collect();
    let known: HashSet<_> = all(before).filter_map(origin).collect();
    let mut points =
        IndexSet::from_iter(all(after).filter_map(origin).filter(|it| !known.contains(it)));
    for program in all(after).map(|e| &e.program).filter(|new| !recipes.contains(&new.recipe)) {
        let how = match &program.launch {
            Launch::Dockerfile { dockerfile, .. }
            | Launch::Apptainer { definition: dockerfile, .. } => {
                let path = dockerfile.path.strip_prefix(&after.root).unwrap_or(&dockerfile.path);
                format!("builds a new image from `{}`, with network access", path.display())
            }
            Launch::SifFile(file) => format!("runs in the image `{}`", file.name),
            Launch::Image { reference } | Launch::Sif { address: reference } => {
                format!("runs in the image `{reference}`")
            }
            Launch::Host { .. } => "runs with no container, where someone allows that".to_owned(),
            Launch::Source(source) => match source.recipe_file() {
                Some(RecipeFile::InLab(file)) => {
                    format!(
                        "builds a new image from `{}`, with network access",
                        file.shown(&after.root)
                    )
                }
                Some(RecipeFile::InTree(path)) => {
                    format!("builds a new image from its source's `{path}`, with network access")
                }
                None => "runs with no container, where someone allows that".to_owned(),
            },
            Launch::Builtin(_) => continue,
        };
        points.insert(format!("`{}` {how}.", program.label));
    }
    for planner in in_catalog(after) {
        if rules.get(&planner.name).is_some_and(|old| **old != planner.rules) {
            let label = &planner.program.label;
            points.insert(format!("`{label}` has new rules, by which its runs are judged again."));
        }
    }
    for planner in all(after).filter(|e| !commands.contains(&(&e.program.label, &e.command))) {
        let (label, command) = (&planner.program.label, planner.command.iter());
        // Placeholders read better bare.
        let quoted = command.map(|word| match word.contains(char::is_whitespace) {
            true => format!("{word:?}"),
            false => word.clone(),
        });
        let command = quoted.collect::<Vec<_>>().join(" ");
        points.insert(format!("`{label}` has a new command: `{command}`"));
    }
    points
}

/// The gravest first, since a long list is cut.
pub fn points(before: &Lab, after: &Lab, paths: &[String], prefix: &str) -> Vec<String> {
    let mut points = people(before, after);
    points.extend(files(paths, prefix));
    points.extend(programs(before, after));
    points
}
