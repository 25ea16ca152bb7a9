use jiff::Timestamp;
use serde::Serialize;

use super::context::Which;
use super::output::{TableOrJson, emit, emit_json, table};
use super::{Context, Ending, Result};
use crate::base::id::Id;
use crate::results::SearchError;
use crate::store::{Cited, Source};

/// List an experiment's completed states, the oldest first
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze states quickstart")]
pub struct Args {
    /// It need not be in the lab any more
    experiment: String,
    #[command(flatten)]
    which: Which,
    #[arg(long, value_enum, default_value_t)]
    format: TableOrJson,
}

#[derive(Serialize)]
struct Line {
    id: Id,
    /// When it was first completed.
    completed: Timestamp,
    source: Source,
    /// Whether the experiment came to no other state of its source since.
    latest: bool,
    lab_commit: Option<String>,
    planners: Vec<String>,
    tasks: usize,
}

pub fn run(context: &Context, args: Args) -> Result {
    let (store, name) = (context.store()?, &args.experiment);
    let mut lines = Vec::new();
    for source in args.which.source().map_or(vec![Source::Published, Source::Trials], |it| vec![it])
    {
        let snapshot = store.snapshot(source)?;
        let last = snapshot.last_completion(name)?.map(|(_, id)| id);
        for Cited { id, manifest, provenance } in snapshot.manifests(name)? {
            lines.push(Line {
                id,
                completed: provenance.time,
                source,
                latest: Some(id) == last,
                lab_commit: provenance.lab_commit.clone(),
                tasks: manifest.layout.tasks.len(),
                planners: manifest.layout.planners.into_iter().map(|it| it.name).collect(),
            });
        }
    }
    if lines.is_empty() {
        return Err(SearchError::NeverComplete(name.clone()).into());
    }
    lines.sort_by_key(|line| line.completed);
    let row = |line: &Line| {
        [
            line.id.short(),
            line.completed.strftime("%F %R UTC").to_string(),
            format!("{}{}", line.source, if line.latest { ", latest" } else { "" }),
            line.planners.len().to_string(),
            line.tasks.to_string(),
        ]
    };
    match args.format {
        TableOrJson::Json => emit_json(&lines)?,
        TableOrJson::Table => {
            emit(&table(["state", "completed", "", "planners", "tasks"], lines.iter().map(row)))?
        }
    }
    Ok(Ending::Success)
}
