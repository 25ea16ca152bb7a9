//! The whole analysis as JSON.

use indexmap::IndexMap;
use serde::Serialize;

use super::Credit;
use super::changes::Against;
use super::format::{Download, Export, Render};
use crate::analysis::{Analysis, Changes};
use crate::base::id::Id;
use crate::base::text::is_harmful;
use crate::lab::Limits;
use crate::results::Results;
use crate::source::Revision;
use crate::store::Source;

pub(super) const EXPORT: Export = Export {
    name: "json",
    help: "The whole analysis",
    download: Some(Download { label: "JSON", about: "The whole analysis", ending: ".json" }),
    render: Render::Analysis {
        report,
        against: Some(against),
        shows_warnings: true,
        shows_colours: false,
    },
};

/// Which results a file was made from.
#[derive(Serialize)]
struct Subject<'a> {
    experiment: &'a str,
    source: Source,
    /// The manifest, where these are exactly its runs.
    state: Option<Id>,
    limits: Limits,
    repeats: u32,
}

impl<'a> Subject<'a> {
    fn of(results: &'a Results) -> Subject<'a> {
        Subject {
            experiment: &results.layout.experiment,
            source: results.source,
            state: results.citation.as_ref().map(|citation| citation.manifest),
            limits: results.layout.limits,
            repeats: results.layout.repeats,
        }
    }
}

pub fn pretty(value: &impl Serialize) -> String {
    defused(serde_json::to_string_pretty(value).expect("keys are text") + "\n")
}

/// Spells as escapes what a terminal, or GitHub's runner in a log, would obey.
pub(super) fn defused(json: String) -> String {
    let json = if json.contains("##[") { json.replace("##[", "#\\u0023[") } else { json };
    if json.is_ascii() && !json.contains('\u{7f}') {
        return json;
    }
    let spell = |c: char| if is_harmful(c) { format!("\\u{:04x}", c as u32) } else { c.into() };
    json.chars().map(spell).collect()
}

fn report(analysis: &Analysis, credit: Option<&Credit>) -> String {
    #[derive(Serialize)]
    struct Report<'a> {
        #[serde(flatten)]
        subject: Subject<'a>,
        #[serde(flatten)]
        credit: Option<&'a Credit>,
        #[serde(skip_serializing_if = "Option::is_none")]
        bibtex: Option<String>,
        /// By the name of each planner that has a source.
        #[serde(skip_serializing_if = "IndexMap::is_empty")]
        revisions: IndexMap<&'a str, &'a Revision>,
        #[serde(flatten)]
        analysis: &'a Analysis<'a>,
    }
    let results = analysis.results();
    let bibtex = credit.and_then(|credit| super::citation::bibtex(results, credit));
    let named = results.layout.planners.iter().filter(|_| credit.is_some());
    let revisions = named.filter_map(|it| Some((&*it.name, it.revision.as_ref()?))).collect();
    pretty(&Report { subject: Subject::of(results), credit, bibtex, revisions, analysis })
}

fn against(Against { after, before, changes }: &Against) -> String {
    #[derive(Serialize)]
    struct ChangesReport<'a> {
        #[serde(flatten)]
        after: Subject<'a>,
        against: Subject<'a>,
        #[serde(flatten)]
        changes: &'a Changes<'a>,
    }
    let (after, against) = (Subject::of(after), Subject::of(before));
    pretty(&ChangesReport { after, against, changes })
}
