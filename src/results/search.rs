//! Finds a state or a run by the first digits of its id.

use super::judged::Results;
use super::reader::Reader;
use crate::base::id::Id;
use crate::judge::JudgeError;
use crate::run::schedule::Layout;
use crate::store::{Cited, Source, StoreError, Table};

/// In the order in which they are searched.
const SOURCES: [Source; 2] = [Source::Published, Source::Trials];

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum SearchError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Judge(#[from] JudgeError),
    #[error("no experiment `{0}` has a completed state")]
    #[diagnostic(help(
        "check the name with `planalyze status`; a planner of one is EXPERIMENT/PLANNER"
    ))]
    NeverComplete(String),
    #[error("`{experiment}` has no completed state `{wanted}`")]
    #[diagnostic(help("{fix}"))]
    NoManifest { experiment: String, wanted: String, fix: String },
    #[error("no stored run's id starts with `{0}`")]
    #[diagnostic(help("take an id from `planalyze runs EXPERIMENT`"))]
    NoRun(String),
    #[error("the ids of several runs start with `{0}`")]
    #[diagnostic(help("give more digits"))]
    SeveralRuns(String),
}

impl crate::base::diagnostic::Cause for SearchError {}

impl From<StoreError> for SearchError {
    fn from(error: StoreError) -> SearchError {
        SearchError::Judge(error.into())
    }
}

/// `only` that source, or else all.
fn sources(only: Option<Source>) -> impl Iterator<Item = Source> {
    SOURCES.into_iter().filter(move |each| only.is_none_or(|only| only == *each))
}

/// The completed state whose id starts with `wanted`.
pub fn find_state(
    reader: &Reader<'_>,
    experiment: &str,
    wanted: &str,
    source: Option<Source>,
) -> Result<Results, SearchError> {
    let mut known = Vec::new();
    for source in sources(source) {
        known.extend(
            reader.snapshot(source).manifest_ids(experiment)?.into_iter().map(|id| (source, id)),
        );
    }
    let mut fitting: Vec<_> =
        known.iter().filter(|(_, id)| id.to_string().starts_with(wanted.trim())).collect();
    // A state that was published from trials is in both.
    fitting.dedup_by_key(|(_, id)| *id);
    if let [(source, id)] = fitting[..]
        && let Some(cited) = reader.snapshot(*source).manifest(experiment, *id)?
    {
        return Ok(reader.whole(
            reader.snapshot(*source).table_at(cited.manifest.clone())?,
            *source,
            Some(&cited),
        )?);
    }
    if known.is_empty() {
        return Err(SearchError::NeverComplete(experiment.to_owned()));
    }
    let fix = crate::base::diagnostic::suggest(wanted, known.iter().map(|(_, id)| id.short()));
    Err(SearchError::NoManifest {
        experiment: experiment.to_owned(),
        wanted: wanted.to_owned(),
        fix,
    })
}

/// The one run whose id starts with `wanted`, as the first experiment that has it shows it.
pub fn find_run(
    reader: &Reader<'_>,
    wanted: &str,
    source: Option<Source>,
) -> Result<Results, SearchError> {
    let prefix = wanted.trim().to_lowercase();
    let mut found: Option<(Id, Results)> = None;
    let mut look = |mut table: Table, source: Source, cited: Option<&Cited>| {
        table.slots.retain(|slot| {
            slot.attempt.is_some() && slot.cell.run.to_string().starts_with(&prefix)
        });
        let Some(run) =
            found.as_ref().map(|(run, _)| *run).or(table.slots.first().map(|slot| slot.cell.run))
        else {
            return Ok(false);
        };
        if table.slots.iter().any(|slot| slot.cell.run != run) {
            return Err(SearchError::SeveralRuns(wanted.to_owned()));
        }
        if found.is_none() {
            table.slots.truncate(1);
            found = Some((run, super::derive(super::spread(reader.judge(table, source, cited)?))));
        }
        Ok(true)
    };
    let mut is_found = false;
    for experiment in reader.lab.experiments.values() {
        let selection = reader.select(experiment, source)?;
        is_found |=
            selection.taken_from.is_none() && look(selection.table, selection.source, None)?;
    }
    for source in sources(source) {
        let snapshot = reader.snapshot(source);
        for experiment in reader.lab.experiments.values() {
            is_found = is_found || look(snapshot.table(Layout::of(experiment))?, source, None)?;
        }
        for name in if is_found { Vec::new() } else { snapshot.cited_experiments()? } {
            for cited in snapshot.manifests(&name)?.iter().rev() {
                is_found = is_found
                    || look(snapshot.table_at(cited.manifest.clone())?, source, Some(cited))?;
            }
        }
    }
    for layout in super::recent::layouts(&reader.store.cache()) {
        for source in sources(source) {
            is_found =
                is_found || look(reader.snapshot(source).table(layout.clone())?, source, None)?;
        }
    }
    found.map_or_else(|| find_imported(reader, wanted), |(_, results)| Ok(results))
}

fn find_imported(reader: &Reader<'_>, wanted: &str) -> Result<Results, SearchError> {
    let prefix = wanted.trim().to_lowercase();
    for experiment in reader.lab.experiments.values().filter(|it| !it.imported.files.is_empty()) {
        let (slots, changes, erratic) = Default::default();
        let table = Table { layout: Layout::of(experiment), slots, changes, erratic };
        let mut results = reader.whole(table, Source::Published, None)?;
        results.runs.retain(|run| run.cell.run.to_string().starts_with(&prefix));
        if results.runs.iter().any(|run| run.cell.run != results.runs[0].cell.run) {
            return Err(SearchError::SeveralRuns(wanted.to_owned()));
        }
        if !results.runs.is_empty() {
            return Ok(results);
        }
    }
    Err(SearchError::NoRun(wanted.to_owned()))
}
