//! Notices that a recipe no longer gives its recorded image, because a tag or a file that it names
//! now stands for another.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;

use super::build::Context;
use super::docker::tags::Tags;
use crate::base::cache::Cache;
use crate::base::id::IdBuilder;
use crate::lab::{Launch, Program};
use crate::run::job::{Image, ImageOrigin, hostname};

/// Starts the digest of an image that is named by the bytes of its SIF file, and not by Docker.
pub const OWN_DIGEST: &str = "sif-blake3:";
/// A daemon that takes longer has nothing to say, and must not hold a report up.
const PROMPT: Duration = Duration::from_secs(10);

/// The names that a Dockerfile takes images by.
fn bases(dockerfile: &str, arguments: &BTreeMap<String, String>) -> Vec<String> {
    let (mut values, mut names) = (BTreeMap::new(), Vec::new());
    for line in dockerfile.lines() {
        let words = shell_words::split(line).unwrap_or_default();
        let Some((command, words)) = words.split_first() else { continue };
        match command.to_uppercase().as_str() {
            "ARG" => values.extend(words.iter().map(|word| {
                let (name, default) = word.split_once('=').unwrap_or((word, ""));
                (name.to_owned(), arguments.get(name).map_or(default, String::as_str).to_owned())
            })),
            "FROM" => names.extend(words.iter().find(|word| !word.starts_with("--")).map(|name| {
                // Backwards, so that a name comes before one that is its start.
                values.iter().rev().fold(name.clone(), |name, (key, value)| {
                    name.replace(&format!("${{{key}}}"), value).replace(&format!("${key}"), value)
                })
            })),
            _ => names.extend(
                words.iter().filter_map(|word| Some(word.strip_prefix("--from=")?.to_owned())),
            ),
        }
    }
    names
}

/// What the tags that `program` names stand for at present. A Dockerfile's base counts only if it
/// was built here: a new release of a public one is no change to the planner.
pub(super) async fn origin(program: &Program, tags: &Tags) -> ImageOrigin {
    let (names, is_base) = match &program.launch {
        Launch::Image { reference } => (vec![reference.clone()], false),
        Launch::Dockerfile { dockerfile, build_args, .. } => (
            bases(&String::from_utf8_lossy(&dockerfile.read().unwrap_or_default()), build_args),
            true,
        ),
        Launch::Source(source) => {
            let dockerfile = Context::of(source, &program.label).map(|context| context.recipe);
            (
                bases(
                    &String::from_utf8_lossy(&dockerfile.unwrap_or_default()),
                    &source.build_args,
                ),
                true,
            )
        }
        _ => Default::default(),
    };
    let mut origin =
        ImageOrigin { hostname: hostname(), time: Timestamp::now(), tags: BTreeMap::new() };
    for name in names.into_iter().filter(|name| !name.contains('@')) {
        let image =
            tags.look_up(&name).await.filter(|image| !is_base || image.references.is_empty());
        origin.tags.extend(image.map(|image| (name, image.id)));
    }
    origin
}

async fn moved_tag(program: &Program, record: &Image) -> Option<String> {
    let own_tag = match &program.launch {
        Launch::Image { reference } if !reference.contains('@') => Some(reference),
        _ => None,
    };
    let recorded = match &record.origin {
        Some(origin) => Vec::from_iter(&origin.tags),
        None => Vec::from_iter(own_tag.map(|tag| (tag, &record.digest))),
    };
    let tags = if recorded.is_empty() { None } else { Tags::connect().await }?;
    for (tag, id) in recorded {
        let Some(image) = tags.look_up(tag).await else { continue };
        let is_same =
            image.id == *id || record.reference.iter().any(|it| image.references.contains(it));
        // A colleague's older image of that name is no change to the planner.
        let is_ours = record.origin.as_ref().map_or(image.references.is_empty(), |origin| {
            origin.hostname == hostname() || image.created.is_some_and(|at| at > origin.time)
        });
        if !is_same && is_ours {
            return Some(if own_tag.is_some() { image.id } else { String::new() });
        }
    }
    None
}

pub fn own_digest(file: &Path) -> io::Result<String> {
    Ok(format!(
        "{OWN_DIGEST}{}",
        blake3::Hasher::new().update_reader(File::open(file)?)?.finalize()
    ))
}

fn file_digest(path: &Path, cache: &Cache) -> Option<String> {
    let stamp = format!("{:?}", planalyze_supervisor::Stamp::of(path)?);
    let key = IdBuilder::new("sif").text(&path.to_string_lossy()).text(&stamp).finish();
    cache.load(key).or_else(|| own_digest(path).ok().inspect(|digest| cache.save(key, digest)))
}

/// If `program` no longer gives the image of `record` on this computer: the digest of the one that
/// it gives, which is empty where only a build can tell.
pub(super) async fn successor(program: &Program, record: &Image, cache: &Cache) -> Option<String> {
    match &program.launch {
        Launch::Sif { address } if address.starts_with('/') => {
            file_digest(address.as_ref(), cache).filter(|digest| *digest != record.digest)
        }
        _ if record.digest.starts_with(OWN_DIGEST) => None,
        _ => tokio::time::timeout(PROMPT, moved_tag(program, record)).await.ok()?,
    }
}

/// `recorded` if it still stands for `program`, and the generation of an image that is made anew.
pub(super) async fn still<'r>(
    program: &Program,
    recorded: Option<&'r Image>,
) -> (Option<&'r Image>, u32) {
    match recorded {
        Some(record) if successor(program, record, &Cache::default()).await.is_some() => {
            (None, record.generation.saturating_add(1))
        }
        _ => (recorded, 0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bases_are_found_through_arguments() {
        let file = "ARG BASE=debian BASE_TAG=\"12\"\nARG OWN\nfrom --platform=x $BASE:$BASE_TAG AS a\n\
                    FROM ${OWN}\nRUN echo it's\nCOPY --from=tools /a /b";
        let arguments = [("OWN".to_owned(), "mine:1".to_owned())].into();
        assert_eq!(bases(file, &arguments), ["debian:12", "mine:1", "tools"]);
    }
}
