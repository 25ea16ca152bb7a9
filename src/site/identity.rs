//! All that ties an experiment's page to its people, lab, repository and other experiments.

use serde::Serialize;
use serde_json::{Value, json};

use super::{Shown, Site, cited};
use crate::export::{Credit, citation};
use crate::judge::{Reader, Results};
use crate::lab::Kind;
use crate::store::Origin;

/// The top and bottom of every page but an anonymous one.
#[derive(Serialize)]
pub struct Masthead {
    name: String,
    repository: Option<String>,
    preview: bool,
}

/// Who proposed an entry and who approved it. Every entry's page has a place for it.
#[derive(Serialize)]
pub struct Approval {
    pub proposed_by: String,
    pub approved_by: Vec<String>,
    /// The pull request.
    pub url: Option<String>,
}

impl Approval {
    pub fn of(reader: &Reader, kind: Kind, name: &str) -> Option<Approval> {
        let origin = reader.approval.as_ref()?.origin(&kind.entry(name))?.clone();
        let Origin { proposed_by, approved_by, url, .. } = origin;
        let url = url.filter(|url| url.starts_with("https://") || url.starts_with("http://"));
        Some(Approval { proposed_by: proposed_by?, approved_by, url })
    }
}

#[derive(Serialize)]
pub struct Identity<'a> {
    pub credit: Credit,
    approval: Option<Approval>,
    bibtex: Option<String>,
    reproduce: String,
    /// The experiment's completed states, newest first.
    states: Vec<Value>,
    /// Why this state is not the present one: `changed` or `removed`.
    superseded: Option<&'static str>,
    /// The planners that have a page.
    catalog: Vec<&'a String>,
    /// What it may be compared with.
    #[serde(skip)]
    pub others: Vec<&'a Results>,
}

impl Masthead {
    pub fn of(reader: &Reader, preview: bool) -> Masthead {
        let repository = reader.store.remote().and_then(|remote| web_address(&remote.url()?));
        Masthead { name: reader.lab.name.clone(), repository, preview }
    }
}

/// A remote's address with no user or token in it. A path on this computer has none.
fn web_address(remote: &str) -> Option<String> {
    let (scheme, authority, path) = match remote.split_once("://") {
        Some((scheme, rest)) => rest.split_once('/').map(|(host, path)| (scheme, host, path))?,
        None => remote.split_once(':').map(|(host, path)| ("ssh", host, path))?,
    };
    let host = authority.rsplit('@').next()?;
    let (scheme, host) = match scheme {
        "http" | "https" => (scheme, host),
        "ssh" | "git" => ("https", host.split(':').next()?),
        _ => return None,
    };
    let path = path.trim_end_matches('/').trim_end_matches(".git");
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~:/".contains(c);
    let is_public = host.contains('.') && !host.contains('/') && !path.starts_with(['/', '~']);
    (is_public && host.chars().chain(path.chars()).all(is_plain))
        .then(|| format!("{scheme}://{host}/{path}"))
}

impl<'a> Identity<'a> {
    pub(super) fn of(
        site: &Site<'a>,
        results: &Results,
        shown: &Shown,
        others: Vec<&'a Results>,
    ) -> Identity<'a> {
        let lab = site.reader.lab;
        let credit = Credit::of(lab, results);
        let states = shown.states.iter().rev().map(|state| {
            let date = state.completed.strftime("%F %H:%M UTC").to_string();
            json!({ "state": state.manifest.short(), "date": date })
        });
        Identity {
            bibtex: citation::bibtex(results, &credit),
            credit,
            // What is on record is about the experiment's present file.
            approval: Approval::of(site.reader, Kind::Experiment, &shown.name)
                .filter(|_| shown.present.as_ref().is_some_and(|now| std::ptr::eq(now, results))),
            reproduce: reproduce(site, results),
            states: states.collect(),
            superseded: match &shown.present {
                Some(present) if std::ptr::eq(present, results) => None,
                Some(_) => Some("changed"),
                None => Some("removed"),
            },
            catalog: lab.planners.keys().collect(),
            others,
        }
    }
}

fn reproduce(site: &Site, results: &Results) -> String {
    let name = &results.layout.experiment;
    let mut lines = vec![match &site.masthead.repository {
        Some(repository) => format!("git clone {repository} lab && cd lab"),
        None => "# In a clone of the lab".into(),
    }];
    if let Some(state) = cited(results) {
        lines.push("\n# These tables, from the stored runs".into());
        lines.push(format!("planalyze report {name} --at {}", state.manifest.short()));
    }
    lines.push("\n# The same runs, on your computer".into());
    let commit = cited(results).and_then(|state| state.lab_commit.as_deref());
    lines.extend(commit.map(|commit| format!("git checkout {}", shell_words::quote(commit))));
    let entrants = site.reader.lab.experiments.get(name).into_iter().flat_map(|e| &e.entrants);
    let on_host = entrants.into_iter().any(|entrant| entrant.program.is_host());
    lines.push(format!("planalyze run {name}{}", if on_host { " --allow-host" } else { "" }));
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::web_address;

    #[test]
    fn a_remote_gives_away_no_token_user_or_local_path() {
        for remote in [
            "https://x-access-token:s3cret@github.com/lab/repo.git",
            "git@github.com:lab/repo.git",
            "ssh://git@github.com:22/lab/repo/",
        ] {
            assert_eq!(web_address(remote).as_deref(), Some("https://github.com/lab/repo"));
        }
        for remote in [
            "/srv/lab.git",
            "../a:b",
            "file:///srv/lab",
            "me@a.org:/home/me/lab",
            "https://a.org/l?token=1",
        ] {
            assert_eq!(web_address(remote), None, "{remote}");
        }
    }
}
