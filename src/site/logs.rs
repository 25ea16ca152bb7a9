//! Each run's details, logs and plans, in shards small enough to load on a click.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use indexmap::IndexMap;
use rayon::prelude::*;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::Result;
use super::bundle::{Bundle, Gzipped};
use crate::base::id::Id;
use crate::base::text::size;
use crate::export::runs::Plain;
use crate::judge::Run;
use crate::lab::Outcome;
use crate::results::Results;
use crate::run::job::Captured;
use crate::store::{Archive, Logs, Provenance, Store};

/// What all shards together may take of the 1 GB that GitHub Pages allows a site.
const SITE_BYTES: usize = 700_000_000;
/// The most that is shown of one log or plan, and the most that a run may add to its shard's file.
const TEXT_BYTES: usize = 256 << 10;
/// The runs in a shard with logs, and in one without. Either is some tens of kilobytes.
const SHARD_RUNS: usize = 64;
const BARE_SHARD_RUNS: usize = 512;
/// How many archives are in memory at once.
const WAVE: usize = 16;

/// The bytes of the site that each run may take, where logs are shown.
#[derive(Clone, Copy)]
pub struct Allowance(Option<usize>);

impl Allowance {
    /// `runs` are those on all pages.
    pub fn new(logs: bool, runs: usize) -> Allowance {
        Allowance(logs.then(|| (SITE_BYTES / runs.max(1)).min(TEXT_BYTES)))
    }

    pub fn has_logs(self) -> bool {
        self.0.is_some()
    }
}

#[derive(Default, Serialize)]
struct LogShard<'a> {
    commands: Vec<String>,
    provenances: Vec<Vec<(Cow<'a, str>, String)>>,
    runs: Vec<RunDetails<'a>>,
}

#[derive(Serialize)]
struct RunDetails<'a> {
    id: Id,
    outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    solved_at: Option<f64>,
    cpu_time: Option<f64>,
    wall_time: Option<f64>,
    peak_memory: Option<u64>,
    /// Where it comes from, if it was executed under other time limits.
    #[serde(skip_serializing_if = "Option::is_none")]
    taken: Option<String>,
    /// Seconds since 1970. An imported run has none.
    started: Option<i64>,
    ended: Option<String>,
    attempts: u32,
    command: usize,
    metrics: Vec<Option<Plain<'a>>>,
    files: Vec<(String, String)>,
    provenance: usize,
}

/// Where each cell's run is.
#[derive(Serialize, Deserialize)]
pub struct RunIndex {
    shards: Vec<String>,
    cells: Vec<Option<usize>>,
    places: Vec<usize>,
}

impl RunIndex {
    /// The shard that has the run of the cell at `place`, and where in it.
    pub fn find(&self, place: usize) -> Option<(&str, usize)> {
        Some((self.shards.get((*self.cells.get(place)?)?)?, *self.places.get(place)?))
    }
}

fn unpack<'r>(batch: &[&'r Run], archive: Option<Archive>) -> Result<Vec<(&'r Run, Logs)>> {
    let all = archive.map(|archive| archive.unpack()).transpose()?;
    // Two cells hold one run where two tasks have the same content.
    let logs = |run: &Run| {
        let logs = all.as_ref()?.get(&run.attempt.logs_name())?.clone();
        // The rest of a sealed run belongs to another experiment, with other readers.
        Some(if run.provenance.sealed { logs.until(&run.attempt) } else { logs })
    };
    Ok(batch.iter().map(|&run| (run, logs(run).unwrap_or_default())).collect())
}

pub struct ShardWriter<'a> {
    pub results: &'a Results,
    pub bundle: &'a Bundle<'a>,
    pub allowance: Allowance,
    /// Whether the lab's commits may be named.
    pub named: bool,
}

impl ShardWriter<'_> {
    /// Writes the shards, and returns the part that indexes them.
    pub fn write(&self, store: &Store) -> Result<String> {
        let (results, allowance, layout) = (self.results, self.allowance, &self.results.layout);
        // Runs go in the order of their batches, so that each archive is unpacked once.
        let mut batches: IndexMap<*const Provenance, Vec<&Run>> = IndexMap::new();
        for run in &results.runs {
            batches.entry(Arc::as_ptr(&run.provenance)).or_default().push(run);
        }
        let batches: Vec<Vec<&Run>> = batches.into_values().collect();
        let at = |batch: &Vec<&Run>| batch[0].provenance.logs.filter(|_| allowance.has_logs());
        store.fetch_archives(batches.iter().filter_map(at))?;

        let size = if allowance.has_logs() { SHARD_RUNS } else { BARE_SHARD_RUNS };
        let (cells, places) = (vec![None; layout.size()], vec![0; layout.size()]);
        let mut index = RunIndex { shards: Vec::new(), cells, places };
        let mut waiting: Vec<(&Run, Logs)> = Vec::new();
        let mut waves = batches.chunks(WAVE).peekable();
        while let Some(wave) = waves.next() {
            let archives =
                wave.iter().map(|batch| at(batch).map(|at| store.archive(at)).transpose());
            let archives = archives.collect::<std::result::Result<Vec<_>, _>>()?;
            let unpacked =
                wave.par_iter().zip(archives).map(|(batch, archive)| unpack(batch, archive));
            waiting.extend(unpacked.collect::<Result<Vec<_>>>()?.into_iter().flatten());
            let ready = waiting.len() - waves.peek().map_or(0, |_| waiting.len() % size);
            let parts = waiting[..ready].par_chunks(size).map(|runs| self.shard(runs));
            for (place, (run, _)) in waiting[..ready].iter().enumerate() {
                let cell = layout.place(run.cell);
                index.cells[cell] = Some(index.shards.len() + place / size);
                index.places[cell] = place % size;
            }
            index.shards.extend(parts.collect::<Result<Vec<_>>>()?);
            waiting.drain(..ready);
        }
        let part = self.bundle.part(Gzipped::json(&index))?;
        Ok(self.bundle.runs.get_or_init(|| part).clone())
    }

    /// Shortens the longest texts until the shard is within its runs' allowance.
    fn shard(&self, runs: &[(&Run, Logs)]) -> Result<String> {
        let (mut shard, mut commands) = (LogShard::default(), HashMap::new());
        for batch in runs.chunk_by(|a, b| Arc::ptr_eq(&a.0.provenance, &b.0.provenance)) {
            let provenance = shard.provenances.len();
            shard.provenances.push(self.provenance(&batch[0].0.provenance));
            for (run, _) in batch {
                let inputs =
                    (run.cell.planner, run.cell.repeat, self.results.kind(run).arguments());
                let command = *commands.entry(inputs).or_insert_with(|| {
                    shard.commands.push(shell_words::join(self.results.command(run)));
                    shard.commands.len() - 1
                });
                shard.runs.push(self.details(run, provenance, command));
            }
        }
        let Some(allowance) = self.allowance.0 else {
            return self.bundle.part(Gzipped::json(&shard));
        };
        let mut most = TEXT_BYTES;
        loop {
            for (details, (run, logs)) in shard.runs.iter_mut().zip(runs) {
                details.files = files(run, logs, most);
            }
            let packed = Gzipped::tight(&shard);
            if packed.file_size() <= allowance * runs.len() || most == 0 {
                return self.bundle.part(packed);
            }
            most /= 4;
        }
    }

    fn details<'r>(&self, run: &'r Run, provenance: usize, command: usize) -> RunDetails<'r> {
        let (judged, measured) = (&run.judgement, run.measured());
        RunDetails {
            id: run.cell.run,
            outcome: judged.outcome,
            reason: judged.reason.as_deref(),
            cost: judged.cost,
            solved_at: judged.solved_at,
            cpu_time: measured.and_then(|it| it.known_cpu_time()),
            wall_time: measured.and_then(|it| it.known_wall_time()),
            peak_memory: measured.and_then(|it| it.known_peak_memory()),
            taken: run.origin(),
            started: measured.map(|it| it.started.as_second()),
            ended: measured.map(|it| it.ending()),
            attempts: run.attempts,
            command,
            metrics: judged.metrics.iter().map(|value| value.as_ref().map(Plain)).collect(),
            files: Vec::new(),
            provenance,
        }
    }

    fn provenance<'p>(&self, provenance: &'p Provenance) -> Vec<(Cow<'p, str>, String)> {
        if let Some(cpu) = &provenance.imported {
            return vec![("CPU".into(), cpu.clone())];
        }
        let mut facts = vec![("Planalyze".into(), provenance.tool.clone())];
        let commit = provenance.lab_commit.clone().filter(|_| self.named);
        facts.extend(commit.map(|commit| ("Lab commit".into(), commit)));
        if let Some(setting) = &provenance.setting {
            facts.push(("Runtime".into(), setting.runtime.clone()));
            facts.extend(setting.image.clone().map(|image| ("Image".into(), image)));
            facts.push(("CPU".into(), setting.hardware.cpu_model.clone()));
            facts.push(("Kernel".into(), setting.hardware.kernel.clone()));
            let methods = setting.method.iter();
            facts.extend(
                methods.map(|(figure, how)| (format!("Method: {figure}").into(), how.clone())),
            );
        }
        facts
    }
}

/// A run's plans and logs with their titles, each cut to about `most` bytes.
fn files(run: &Run, logs: &Logs, most: usize) -> Vec<(String, String)> {
    let start = run.provenance.sealed.then(|| run.attempt.start());
    let plans = logs.plan_files(start.as_ref().unwrap_or(&run.attempt));
    let plans =
        plans.map(|(file, content)| (file.to_string(), excerpt(run, content, 0, &[], most)));
    let streams = [("stdout", &logs.stdout), ("stderr", &logs.stderr)].into_iter();
    let texts = streams.chain(logs.outputs.iter().map(|(name, text)| (name.as_str(), text)));
    let texts = texts.filter(|(_, text)| !text.head.is_empty()).map(|(name, text)| {
        let Captured { head, omitted, tail, .. } = text;
        let more =
            if run.attempt.measurement.is_cut() { " (of the whole, longer run)" } else { "" };
        (format!("{name}{more}"), excerpt(run, head, *omitted, tail, most))
    });
    plans.chain(texts).collect()
}

/// The beginning and end of a text from which `lost` bytes are already missing.
fn excerpt(run: &Run, head: &[u8], lost: u64, tail: &[u8], most: usize) -> String {
    if lost == 0 && head.len() <= most {
        return readable(head);
    }
    let end = if lost == 0 { head } else { tail };
    let (start, end) =
        (&head[..head.len().min(most / 2)], &end[end.len().saturating_sub(most / 2)..]);
    let cut = head.len() + tail.len() - start.len() - end.len();
    let more = if cut > 0 {
        format!("; see planalyze log {}", run.cell.run.short())
    } else {
        String::new()
    };
    format!("{}\n[{} left out{more}]\n{}", readable(start), size(lost + cut as u64), readable(end))
}

/// Somebody's bytes as text, with no e-mail address in it.
pub fn readable(bytes: &[u8]) -> String {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)[\w.+-]+@[\w-]+(\.[\w-]+)*\.[A-Za-z]{2,}\b")
            .expect("the pattern is valid")
    });
    // Validating alone is several times faster than the lossy conversion.
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from);
    match memchr::memchr(b'@', bytes) {
        Some(_) => ADDRESS.replace_all(&text, "[address removed]").into_owned(),
        None => text.into_owned(),
    }
}
