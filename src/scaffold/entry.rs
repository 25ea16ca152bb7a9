//! The first files of each kind of entry. As written, they pass `check`.

use toml::de::DeTable;

use super::{Files, Result, ScaffoldError, fill, io_error};
use crate::base::files::is_litter;
use crate::base::input::Form;
use crate::lab::{
    Experiment, Kind, Lab, Launch, Planner, Role, Version, is_entry_name, smallest_task,
};

/// The entry's one file or, for a folder, each of `files` in it.
pub(super) fn entry(kind: Kind, name: &str, files: &[(&str, &[u8])]) -> Result<Files> {
    if !is_entry_name(name) || is_litter(name) {
        return Err(ScaffoldError::Name(kind, name.to_owned()));
    }
    let path = |file: &str| match kind.is_folder() {
        true => format!("{}/{name}/{file}", kind.folder()),
        false => format!("{}/{name}.toml", kind.folder()),
    };
    Ok(files.iter().map(|(file, content)| (path(file), content.to_vec())).collect())
}

pub fn planner(name: &str) -> Result<Files> {
    let files: [(_, &[u8]); _] = [
        ("planner.toml", include_bytes!("templates/planner.toml")),
        ("Dockerfile", include_bytes!("templates/planner.Dockerfile")),
        ("plan", include_bytes!("templates/plan.sh")),
    ];
    entry(Kind::Planner, name, &files)
}

pub fn domain(name: &str) -> Result<Files> {
    let files: [(_, &[u8]); _] = [
        ("domain.toml", include_bytes!("templates/domain.toml")),
        ("domain.pddl", include_bytes!("templates/domain.pddl")),
        ("p01.pddl", include_bytes!("templates/problem.pddl")),
    ];
    entry(Kind::Domain, name, &files)
}

pub fn person(login: &str, name: Option<&str>, email: Option<&str>, role: Role) -> Result<Files> {
    if !login.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)) {
        return Err(ScaffoldError::Login(login.to_owned()));
    }
    if let Some(email) = email.filter(|email| email.parse::<lettre::Address>().is_err()) {
        return Err(ScaffoldError::Email(email.to_owned()));
    }
    let line = |key, value: &str| format!("{key} = {}\n", toml::Value::from(value));
    let email = email.map_or("# email = \"you@example.org\"\n".into(), |it| line("email", it));
    let text = line("name", name.unwrap_or(login)) + &email + &line("role", &role.to_string());
    entry(Kind::Person, login, &[("", text.as_bytes())])
}

pub fn suite(lab: &Lab, name: &str) -> Result<Files> {
    let domain = lab.domains.keys().next().ok_or(ScaffoldError::Empty(Kind::Domain))?;
    let template = "description = \"What do its tasks have in common?\"\ntasks = {{ tasks }}\n";
    entry(Kind::Suite, name, &[("", &fill(template, &[("tasks", vec![domain.clone()].into())]))])
}

/// It starts with one planner, a built-in one if there is any, and a domain that suits it.
pub fn experiment(lab: &Lab, name: &str, authors: &[String]) -> Result<Files> {
    let versions = lab.planners.values().flat_map(|planner| &planner.versions);
    let is_other = |version: &&Version| {
        version.planners.iter().any(|each| !matches!(each.program.launch, Launch::Builtin(_)))
    };
    let version = versions.min_by_key(is_other).ok_or(ScaffoldError::Empty(Kind::Planner))?;
    let configs = version.planners.iter().skip(usize::from(version.planners.len() > 1)).take(2);
    let task = configs.clone().next().and_then(|planner| smallest_task(lab, None, planner));
    let domain = task.ok_or(ScaffoldError::Empty(Kind::Domain))?.domain.clone();
    let values = [
        ("authors", authors.to_vec().into()),
        ("planners", Vec::from_iter(configs.map(|planner| planner.name.clone())).into()),
        ("tasks", vec![domain].into()),
    ];
    let text = fill(include_str!("templates/experiment.toml"), &values);
    entry(Kind::Experiment, name, &[("", &text)])
}

/// `planner` at its commit, if it was named by a revision that can move and has no edits.
fn pinned(planner: &Planner) -> Option<toml::Value> {
    let source =
        planner.program.source().filter(|it| it.rev == planner.version && !it.is_pinned())?;
    let revision = Some(&source.tree.as_ref().ok()?.revision).filter(|it| !it.edited)?;
    let config = planner.config.as_ref().map(|config| format!(":{config}")).unwrap_or_default();
    let uses = format!("{}@{}{config}", planner.entry, revision.commit);
    Some(
        toml::Table::from_iter([
            ("use".into(), uses.into()),
            ("name".into(), (&*planner.name).into()),
        ])
        .into(),
    )
}

/// The experiment that `compare` made of these `keys`.
pub fn comparison(name: &str, experiment: &Experiment, mut keys: toml::Table) -> Result<Files> {
    let item = |planner: &Planner| pinned(planner).unwrap_or_else(|| (&*planner.name).into());
    let planners = toml::Value::from(Vec::from_iter(experiment.planners.iter().map(item)));
    keys.remove("planners");
    let [a, b] = [0, 1].map(|planner| &experiment.planners[planner].name);
    let description = toml::Value::from(format!("{b} against {a}."));
    let text = format!("description = {description}\nplanners = {planners}\n{keys}");
    entry(Kind::Experiment, name, &[("", text.as_bytes())])
}

/// A copy of the experiment `from`, comments and all, that is neither frozen nor scheduled.
pub fn refinement(lab: &Lab, name: &str, from: &str, authors: &[String]) -> Result<Files> {
    let path = lab.root.join(Kind::Experiment.entry(from) + ".toml");
    let bytes = std::fs::read(&path).map_err(io_error(&path))?;
    let source = String::from_utf8_lossy(&Form::Text.apply(&bytes)).into_owned();
    let mut dropped = Vec::new();
    for (key, value) in DeTable::parse(&source)?.get_ref() {
        let name: &str = key.get_ref();
        if matches!(name, "frozen" | "start_after") || (name == "authors" && !authors.is_empty()) {
            let end = value.span().end;
            dropped.push(
                key.span().start..source[end..].find('\n').map_or(source.len(), |at| end + at + 1),
            );
        }
    }
    let mut text = format!("# Refines {from}. Runs that the two have in common are reused.\n");
    if !authors.is_empty() {
        text += &format!("authors = {}\n", toml::Value::from(authors.to_vec()));
    }
    let kept =
        source.char_indices().filter(|(at, _)| dropped.iter().all(|span| !span.contains(at)));
    text.extend(kept.map(|(_, c)| c));
    entry(Kind::Experiment, name, &[("", text.as_bytes())])
}
