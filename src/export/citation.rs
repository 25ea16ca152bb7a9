//! Who made an experiment and how to cite it. An anonymous page or export has none of this.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::tex::escape;
use crate::base::id::Id;
use crate::lab::Lab;
use crate::results::Results;
use crate::share::experiment_folder;
use crate::source::Revision;
use crate::store::Source;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Credit {
    pub lab: String,
    pub authors: Vec<Author>,
    /// The permanent address of this completed state, where the lab has a `site_url`.
    pub url: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Author {
    pub login: String,
    pub name: String,
}

impl Author {
    pub fn of(lab: &Lab, login: &str) -> Author {
        let person = lab.people.get(&login.to_lowercase());
        let name = person.map(|person| person.name.as_str()).filter(|name| !name.is_empty());
        Author { login: login.into(), name: name.unwrap_or(login).into() }
    }
}

/// Where the site keeps an experiment's page: the present state, or a completed one for good.
pub fn page_path(experiment: &str, manifest: Option<Id>) -> String {
    format!("{}{}.html", experiment_folder(experiment), manifest.map_or("index".into(), Id::short))
}

impl Credit {
    pub fn of(lab: &Lab, results: &Results) -> Credit {
        let citation = results.citation.as_ref().filter(|_| results.source == Source::Published);
        let address = lab.site_url.as_ref().zip(citation);
        let path = |manifest| page_path(&results.layout.experiment, Some(manifest));
        Credit {
            lab: lab.name.clone(),
            authors: results.layout.authors.iter().map(|login| Author::of(lab, login)).collect(),
            url: address.map(|(site, citation)| format!("{site}{}", path(citation.manifest))),
        }
    }
}

/// The planners that have a source: the names of those that share a commit, and that.
fn revisions(results: &Results) -> IndexMap<&Revision, Vec<&str>> {
    let mut all = IndexMap::<_, Vec<_>>::new();
    for column in &results.layout.planners {
        if let Some(revision) = &column.revision {
            all.entry(revision).or_default().push(column.name.as_str());
        }
    }
    all
}

/// "mine@main: commit 3f9a1c07b2d4", with the first `digits` of each commit. A commit would lead a
/// reviewer to the authors.
pub(super) fn commits(results: &Results, digits: usize) -> Option<String> {
    let each = revisions(results)
        .into_iter()
        .map(|(revision, names)| format!("{}: {}", names.join(", "), revision.describe(digits)));
    Some(Vec::from_iter(each).join("; ")).filter(|text| !text.is_empty())
}

/// The entry for a completed, published state. Trials have none.
pub fn bibtex(results: &Results, credit: &Credit) -> Option<String> {
    let citation = results.citation.as_ref().filter(|_| results.source == Source::Published)?;
    let (name, state) = (&results.layout.experiment, citation.manifest.short());
    // BibTeX counts braces even after a backslash.
    let text = |text: &str| escape(&text.replace('{', "(").replace('}', ")"));
    let authors: Vec<String> = credit.authors.iter().map(|author| text(&author.name)).collect();
    let lab = text(&credit.lab);
    let built = commits(results, 64).map(|it| format!(". {}", text(&it))).unwrap_or_default();
    let mut fields = vec![
        ("author", if authors.is_empty() { format!("{{{lab}}}") } else { authors.join(" and ") }),
        ("title", format!("{{Benchmark results: {}}}", text(name))),
        ("year", citation.completed.strftime("%Y").to_string()),
        ("howpublished", lab),
        ("note", format!("State {state}, completed {}{built}", citation.completed.strftime("%F"))),
    ];
    fields.extend(credit.url.iter().map(|url| ("url", url.replace(['{', '}'], ""))));
    let fields = fields.iter().map(|(field, value)| format!("  {field} = {{{value}}},\n"));
    let key = name.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    Some(format!("@misc{{{key}-{state},\n{}}}\n", fields.collect::<String>()))
}
