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
/// The most runs in a shard with logs, and in one without. Either is some tens of kilobytes.
const SHARD_RUNS: usize = 64;
const BARE_SHARD_RUNS: usize = 512;
/// How many groups of batches have their packed archives in memory at once.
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
    files: Vec<(String, Cow<'a, str>)>,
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

/// The runs that were committed together, and so have their logs in one archive.
type Batch<'r> = Vec<&'r Run>;

/// Neighbouring batches that have at least `least` runs together, but for the last.
fn groups<'b, 'r>(batches: &'b [Batch<'r>], least: usize) -> Vec<&'b [Batch<'r>]> {
    let (mut groups, mut first, mut runs) = (Vec::new(), 0, 0);
    for (at, batch) in batches.iter().enumerate() {
        runs += batch.len();
        if runs >= least || at + 1 == batches.len() {
            groups.push(&batches[first..=at]);
            (first, runs) = (at + 1, 0);
        }
    }
    groups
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
        let mut batches: IndexMap<*const Provenance, Batch> = IndexMap::new();
        for runs in results.runs.chunk_by(|a, b| Arc::ptr_eq(&a.provenance, &b.provenance)) {
            batches.entry(Arc::as_ptr(&runs[0].provenance)).or_default().extend(runs);
        }
        let batches: Vec<Batch> = batches.into_values().collect();
        let at = |batch: &Batch| batch[0].provenance.logs.filter(|_| allowance.has_logs());
        store.fetch_archives(batches.iter().filter_map(at))?;

        let size = if allowance.has_logs() { SHARD_RUNS } else { BARE_SHARD_RUNS };
        let (cells, places) = (vec![None; layout.size()], vec![0; layout.size()]);
        let mut index = RunIndex { shards: Vec::new(), cells, places };
        let archive = |batch| at(batch).map(|at| store.archive(at)).transpose();
        for wave in groups(&batches, size).chunks(WAVE) {
            let archives = wave.iter().map(|group| group.iter().map(archive).collect());
            let archives = archives.collect::<std::result::Result<Vec<Vec<_>>, _>>()?;
            let shards = (wave.par_iter().zip(archives))
                .map(|(group, archives)| self.shards(group, archives, size));
            for (part, cells) in shards.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
                for (place, cell) in cells.into_iter().enumerate() {
                    (index.cells[cell], index.places[cell]) = (Some(index.shards.len()), place);
                }
                index.shards.push(part);
            }
        }
        let part = self.bundle.part(Gzipped::json(&index))?;
        Ok(self.bundle.runs.get_or_init(|| part).clone())
    }

    /// Writes a group's runs in even shards of at most `size`, each as soon as its logs are
    /// unpacked. Returns their parts, each with the places of its runs' cells.
    fn shards(
        &self,
        group: &[Batch],
        archives: Vec<Option<Archive>>,
        size: usize,
    ) -> Result<Vec<(String, Vec<usize>)>> {
        let mut left: usize = group.iter().map(Vec::len).sum();
        let (mut waiting, mut written) = (Vec::new(), Vec::new());
        for (batch, archive) in group.iter().zip(archives) {
            let name = |run: &Run| archive.as_ref().map(|_| run.attempt.logs_name());
            let wanted = batch.iter().map(|&run| (name(run).unwrap_or_default(), run));
            Archive::deal(archive.as_ref(), wanted, |run, logs| {
                // The rest of a sealed run belongs to another experiment, with other readers.
                let logs = if run.provenance.sealed { logs.until(&run.attempt) } else { logs };
                waiting.push((run, logs));
                if waiting.len() == left.div_ceil(left.div_ceil(size)) {
                    let cells = waiting.iter().map(|(run, _)| self.results.layout.place(run.cell));
                    written.push(self.shard(&waiting).map(|part| (part, cells.collect())));
                    left -= waiting.len();
                    waiting.clear();
                }
            })?;
        }
        written.into_iter().collect()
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
fn files<'l>(run: &Run, logs: &'l Logs, most: usize) -> Vec<(String, Cow<'l, str>)> {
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
fn excerpt<'l>(run: &Run, head: &'l [u8], lost: u64, tail: &[u8], most: usize) -> Cow<'l, str> {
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
    let (start, end) = (readable(start), readable(end));
    format!("{start}\n[{} left out{more}]\n{end}", size(lost + cut as u64)).into()
}

/// Somebody's bytes as text, with no e-mail address in it.
pub fn readable(bytes: &[u8]) -> Cow<'_, str> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)[\w.+-]+@[\w-]+(\.[\w-]+)*\.[A-Za-z]{2,}\b")
            .expect("the pattern is valid")
    });
    // Validating alone is several times faster than the lossy conversion.
    let text = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::from);
    match memchr::memchr(b'@', bytes) {
        Some(_) => ADDRESS.replace_all(&text, "[address removed]").into_owned().into(),
        None => text,
    }
}
