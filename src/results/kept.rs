//! Stores the judgements of a published state, so that later judges can be compared with them.

use planalyze_pddl::Allowance;
use serde::{Deserialize, Serialize};

use super::drift::Figures;
use super::reader::Reader;
use crate::base::cache::Cache;
use crate::base::id::{Id, IdBuilder};
use crate::judge::{JudgeError, Judgement, Value, revision};
use crate::lab::{Experiment, Outcome, Share};
use crate::store::{Snapshot, Source, Table, Writer};
use crate::task::ValidPlan;

/// A judgement with no field left out, which the cache's encoding could not read back.
#[derive(Serialize, Deserialize)]
struct Cached(#[serde(with = "EveryField")] Judgement);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Judgement")]
struct EveryField {
    outcome: Outcome,
    reason: Option<String>,
    cost: Option<f64>,
    plans: Vec<ValidPlan>,
    maximize: bool,
    rests_on: Vec<Allowance>,
    slack: Option<f64>,
    solved_at: Option<f64>,
    metrics: Vec<Option<Value>>,
}

/// What this judge kept of `manifest` in the clear. The cache is several times quicker to read.
pub(super) fn judgements(
    snapshot: &Snapshot<'_>,
    cache: &Cache,
    manifest: Id,
) -> Option<Vec<Judgement>> {
    let judge = revision();
    let blob = snapshot.judged_blob(manifest, judge, false)?;
    let key = IdBuilder::new("kept").text(&blob.to_string()).finish();
    let kept: Vec<Cached> = cache.load(key).or_else(|| {
        let json = snapshot.judged(manifest, judge, false)?;
        let kept = serde_json::from_slice::<Vec<Judgement>>(&json).ok()?;
        let kept = Vec::from_iter(kept.into_iter().map(Cached));
        drop(json);
        cache.save(key, &kept);
        Some(kept)
    })?;
    Some(kept.into_iter().map(|Cached(judgement)| judgement).collect())
}

/// Keeps how this judge sees `table`, which is the published `manifest` of `experiment`.
pub fn keep_judgements(
    reader: &Reader<'_>,
    writer: &mut Writer,
    experiment: &Experiment,
    table: Table,
    manifest: Id,
) -> Result<(), JudgeError> {
    let (snapshot, judge) = (reader.snapshot(Source::Published), revision());
    let sealed = experiment.share != Share::Public || table.is_sealed();
    let judges = snapshot.judges(manifest, sealed)?;
    if judges.contains(&judge) {
        return Ok(());
    }
    let cited = snapshot.manifest(&experiment.name, manifest)?;
    let is_locked = || reader.store.lab_key().is_err() || table.slots.iter().any(|s| s.is_locked());
    // Judgements added to a state that never had any would pass for the original ones.
    if sealed && (is_locked() || (cited.is_some() && judges.is_empty())) {
        return Ok(());
    }
    let runs = reader.judge(table, Source::Published, cited.as_ref())?.runs;
    if sealed {
        let figures = Vec::from_iter(runs.into_iter().map(Figures::of));
        let json = serde_json::to_vec(&figures).expect("it has no maps");
        return Ok(writer.add_sealed_judged(manifest, judge, &json, figures.len())?);
    }
    let judgements = Vec::from_iter(runs.iter().map(|run| &run.judgement));
    let json = serde_json::to_vec(&judgements).expect("it has no maps");
    Ok(writer.add_judged(manifest, judge, &json)?)
}
