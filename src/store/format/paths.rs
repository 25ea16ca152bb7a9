//! The names of refs and files. Those that reach a remote are part of the stored format.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode, utf8_percent_encode};

use super::records::{LogsAt, Provenance, Record};
use crate::base::id::Id;
use crate::store::Source;

pub const RESULTS_BRANCH: &str = "refs/heads/results";
/// All of this clone's own refs lie below this.
pub const OWN_REFS: &str = "refs/planalyze";
/// Logs that wait to be pushed.
pub const OUTBOX_LOGS: &str = "refs/planalyze/outbox/logs/";
pub const BATCH_END: &str = ".json.zst";
pub const SEALED_END: &str = ".sealed";
/// Holds an empty file for each key that may seal results, named by its fingerprint.
pub const KEYS: &str = "keys";

pub const RUNS: &str = "runs";
pub const IMAGES: &str = "images";
pub const TREES: &str = "trees";
pub const MANIFESTS: &str = "manifests";
pub const COMPLETIONS: &str = "completions";
pub const JUDGED: &str = "judged";
/// Holds a folder for each lab that is not at the top of the repository.
pub const LABS: &str = "labs";

/// This clone's copy of a remote's results branch.
pub fn tracking(remote: &str) -> String {
    format!("refs/remotes/{remote}/results")
}

/// The fullest state of that branch which this clone has seen.
pub fn seen(remote: &str) -> String {
    format!("{OWN_REFS}/seen/{remote}/results")
}

/// Whether the ref `name` holds what no remote has.
pub fn is_only_here(name: &str) -> bool {
    ["trials", "outbox"].iter().any(|kind| name.starts_with(&format!("{OWN_REFS}/{kind}/")))
}

/// What the paths of a lab's records start with. `prefix` leads from the repository to the lab.
pub fn lab_folder(prefix: &str) -> String {
    const KEPT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');
    match prefix.trim_end_matches('/') {
        "" => String::new(),
        way => format!("{LABS}/{}/", utf8_percent_encode(way, KEPT)),
    }
}

/// The way to the lab whose folder has this `name`.
pub fn lab_prefix(name: &[u8]) -> String {
    format!("{}/", percent_decode(name).decode_utf8_lossy())
}

/// The way to the lab that wrote the file at `path` of the results branch.
pub fn lab_of(path: &str) -> String {
    let name = path.strip_prefix(&format!("{LABS}/")).and_then(|rest| rest.split('/').next());
    name.map(|name| lab_prefix(name.as_bytes())).unwrap_or_default()
}

/// Whether the file at `path` of the results branch lies below a lab's `folder`.
pub fn is_in(path: &str, folder: &str) -> bool {
    let depth = if path.split('/').next() == Some(LABS) { 2 } else { 0 };
    path.split('/').nth(depth) == Some(folder)
}

/// Whether the file's name starts with the id of a manifest that it only adds to.
pub fn is_about_manifest(path: &str) -> bool {
    [COMPLETIONS, JUDGED, "sealed-judged"].iter().any(|folder| is_in(path, folder))
}

pub fn is_batch(path: &str) -> bool {
    (path.ends_with(BATCH_END) || path.ends_with(SEALED_END)) && !is_about_manifest(path)
}

/// Sorts each file after those that it may rest on.
pub fn rank(path: &str) -> impl Ord + use<> {
    (!is_in(path, RUNS), !is_in(path, MANIFESTS))
}

pub fn ids_in_name(path: &str) -> impl Iterator<Item = Id> {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split(['-', '.']).filter_map(|part| part.parse().ok())
}

/// The local ref that records are committed to. Published ones wait there to be pushed.
pub fn records(source: Source) -> &'static str {
    match source {
        Source::Trials => "refs/planalyze/trials/results",
        Source::Published => "refs/planalyze/outbox/results",
    }
}

/// The local ref that a writer commits its logs to.
pub fn logs(source: Source, writer: Id) -> String {
    match source {
        Source::Trials => format!("{OWN_REFS}/trials/logs/{writer}"),
        Source::Published => format!("{OUTBOX_LOGS}{writer}"),
    }
}

/// A writer's ref on the remote, and its copy here.
pub fn published_logs(writer: impl std::fmt::Display) -> String {
    format!("{OWN_REFS}/logs/{writer}")
}

/// Everywhere that a writer's logs may be.
pub fn log_refs(writer: Id) -> [String; 3] {
    [published_logs(writer), logs(Source::Trials, writer), logs(Source::Published, writer)]
}

/// `<first digits>/<id>`, which keeps folders small.
fn fanned(id: Id, digits: usize) -> String {
    let id = id.to_string();
    format!("{}/{id}", &id[..digits])
}

pub fn archive(at: LogsAt) -> String {
    format!("logs/{}{}", fanned(at.archive, 1), if at.sealed { SEALED_END } else { ".tar.zst" })
}

pub fn task_file(digest: Id) -> String {
    format!("tasks/{}", fanned(digest, 1))
}

pub fn series(id: Id) -> String {
    format!("runs/{}", fanned(id, 2))
}

pub fn source_trees(commit: Id) -> String {
    format!("{TREES}/{commit}")
}

pub fn images(recipe: Id) -> String {
    format!("{IMAGES}/{recipe}")
}

/// The first image of each generation is also filed under this name. No file is ever replaced, so
/// of two writers that build at once, the first to push decides.
pub fn first_image(generation: u32) -> String {
    match generation {
        0 => format!("first{BATCH_END}"),
        _ => format!("first-{generation}{BATCH_END}"),
    }
}

pub fn manifests(experiment: &str) -> String {
    format!("{MANIFESTS}/{experiment}")
}

/// Holds an empty file `<count>-<manifest>` for each time that the experiment was found complete
/// in a new state, which may be one that it had before.
pub fn completions(experiment: &str) -> String {
    format!("{COMPLETIONS}/{experiment}")
}

/// The judgements of a manifest's runs, as the judge that `by` names made them. Sealed ones lie
/// apart, since a file in `judged/` marks its manifest as public.
pub fn judged(manifest: Id, by: Id, sealed: bool) -> String {
    let (folder, end) = if sealed { ("sealed-judged", SEALED_END) } else { (JUDGED, BATCH_END) };
    format!("{folder}/{}-{by}{end}", fanned(manifest, 1))
}

pub fn submissions(machine: &str) -> String {
    format!("submissions/{machine}")
}

pub fn notices(experiment: &str) -> String {
    format!("notices/{experiment}")
}

pub const APPROVALS: &str = "approvals";

pub fn approvals(commit: &str) -> String {
    format!("{APPROVALS}/{}/{commit}", commit.get(..2).unwrap_or_default())
}

/// The folder of the results branch that `record` belongs in.
pub fn folder(record: &Record, provenance: &Provenance) -> String {
    match record {
        Record::Attempt(_) | Record::Alias(_) => {
            series(provenance.series.as_ref().map(|series| series.id()).unwrap_or_default())
        }
        Record::Retraction(retraction) => series(retraction.series),
        Record::Image(image) => images(image.recipe),
        Record::SourceTree(tree) => source_trees(tree.commit),
        Record::Manifest(manifest) => manifests(&manifest.layout.experiment),
        Record::Submission(submission) => submissions(&submission.machine),
        Record::Approval(approval) => approvals(&approval.commit),
        Record::Notice(notice) => notices(&notice.experiment),
    }
}
