//! Gives each recipe its one image: the recorded one if there is one, else by building or pulling.

use std::collections::{BTreeMap, VecDeque};
use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bollard::models::ImageInspect;
use bollard::query_parameters::{
    BuildImageOptions, CreateImageOptions, ExportImageOptions, InspectImageOptions,
    PushImageOptions, TagImageOptions,
};
use futures_util::{StreamExt, TryStreamExt};

use super::credentials;
use super::daemon::{ARCHITECTURES, Daemon, cause, failed};
use super::tags::Tags;
use crate::base::diagnostic::Diagnostic;
use crate::execute::build::{Context, Ticker};
use crate::execute::error::{DockerError, ExecuteError};
use crate::execute::rebuilt;
use crate::lab::{Launch, Program};
use crate::run::job::Image;
use crate::source::Mode;

/// The Dockerfile's name in the build context.
const DOCKERFILE: &str = ".planalyze.Dockerfile";
/// How much of a failed build's output is shown.
const LOG_LINES: usize = 30;

/// An image that the daemon has.
pub struct Usable {
    pub record: Image,
    /// Its id in this daemon, which another kind of image store may compute differently.
    pub(super) id: String,
    pub(super) env: BTreeMap<String, String>,
    pub(super) volumes: Vec<String>,
}

/// Splits off the tag or digest. A colon before the last slash belongs to a port.
fn repository(reference: &str) -> &str {
    let name = reference.split_once('@').map_or(reference, |(name, _)| name);
    name.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(name, |(name, _)| name)
}

/// The `repository@digest` under which `image` is known in the repository of `reference`.
fn pinned(image: &ImageInspect, reference: &str) -> Option<String> {
    fn short(name: &str) -> &str {
        repository(name).trim_start_matches("docker.io/").trim_start_matches("library/")
    }
    image.repo_digests.iter().flatten().find(|known| short(known) == short(reference)).cloned()
}

/// With fixed times and owners, so that Docker's build cache recognises it.
fn append(
    tar: &mut tar::Builder<Vec<u8>>,
    path: &Path,
    mode: Mode,
    content: &[u8],
) -> io::Result<()> {
    let mut header = tar::Header::new_gnu();
    header.set_size(0);
    header.set_mode(if mode == Mode::Plain { 0o644 } else { 0o755 });
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(946_684_800);
    if mode == Mode::Link {
        header.set_entry_type(tar::EntryType::Symlink);
        return tar.append_link(&mut header, path, OsStr::from_bytes(content));
    }
    header.set_size(content.len() as u64);
    tar.append_data(&mut header, path, content)
}

/// A tar archive of files, each with its name and whether it is executable.
pub(super) fn archive<'a>(
    files: impl IntoIterator<Item = (&'a str, bool, &'a [u8])>,
) -> io::Result<Vec<u8>> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, executable, content) in files {
        let mode = if executable { Mode::Executable } else { Mode::Plain };
        append(&mut tar, name.as_ref(), mode, content)?;
    }
    tar.into_inner()
}

/// Makes one program's image available.
struct Fetch<'a> {
    daemon: &'a Daemon,
    program: &'a Program,
    /// Of the image that is to be found or made.
    generation: u32,
    /// Whether an image of a source is built with none of Docker's cached layers.
    is_clean: bool,
    note: &'a (dyn Fn(Diagnostic) + Sync),
}

impl Fetch<'_> {
    /// What its image is tagged with, here and in the lab's registry.
    fn tag(&self) -> String {
        match self.generation {
            0 => self.program.recipe.to_string(),
            generation => format!("{}-{generation}", self.program.recipe),
        }
    }

    async fn find(&self, name: &str) -> Result<Option<ImageInspect>, DockerError> {
        match self.daemon.inspect(name).await {
            Err(bollard::errors::Error::DockerResponseServerError { status_code: 404, .. }) => {
                Ok(None)
            }
            found => found.map(Some).map_err(failed(format!("look up the image {name}"))),
        }
    }

    async fn pull(&self, reference: &str) -> Result<ImageInspect, DockerError> {
        // With no tag, the daemon would pull them all.
        let tag = (repository(reference) == reference).then(|| "latest".to_owned());
        let options =
            CreateImageOptions { from_image: Some(reference.into()), tag, ..Default::default() };
        let client = &self.daemon.client;
        let pull = async {
            let progress =
                client.create_image(Some(options), None, credentials::for_image(reference));
            progress.try_for_each(|_| async { Ok(()) }).await?;
            self.daemon.inspect(reference).await
        };
        pull.await.map_err(failed(format!("pull {reference} for {}", self.program.label)))
    }

    async fn find_or_pull(&self, reference: &str) -> Result<ImageInspect, DockerError> {
        if let Some(image) = self.find(reference).await? {
            return Ok(image);
        }
        (self.note)(Diagnostic::note(format!("pulling {reference} for {}", self.program.label)));
        self.pull(reference).await
    }

    /// Pushes `image` to the lab's registry, and returns the reference that names it there.
    async fn push(&self, image: &ImageInspect, registry: &str) -> Result<String, DockerError> {
        let doing = format!("push the image of {} to {registry}", self.program.label);
        (self.note)(Diagnostic::note(format!(
            "pushing the image of {} to {registry}",
            self.program.label
        )));
        let (client, id) = (&self.daemon.client, image.id.as_deref().unwrap_or_default());
        let tag = Some(self.tag());
        let push = async {
            let name = TagImageOptions { repo: Some(registry.into()), tag: tag.clone() };
            client.tag_image(id, Some(name)).await?;
            let options = PushImageOptions { tag, platform: None };
            let progress =
                client.push_image(registry, Some(options), credentials::for_image(registry));
            progress.try_for_each(|_| async { Ok(()) }).await?;
            self.daemon.inspect(id).await
        };
        let pushed = push.await.map_err(failed(&doing))?;
        pinned(&pushed, registry)
            .ok_or(DockerError::Failed { doing, cause: "it gave no digest".into() })
    }

    /// The build's context, with the Dockerfile.
    fn context(&self) -> Result<Vec<u8>, ExecuteError> {
        let label = &self.program.label;
        let tar = match &self.program.launch {
            Launch::Dockerfile { dockerfile, context, .. } => {
                let mut files = vec![(DOCKERFILE, false, dockerfile.read()?)];
                for file in context {
                    files.push((&file.name, file.executable, file.read()?));
                }
                archive(files.iter().map(|(name, mode, content)| (*name, *mode, &content[..])))
            }
            Launch::Source(source) => {
                let (context, mut tar) =
                    (Context::of(source, label)?, tar::Builder::new(Vec::new()));
                context.for_docker(|path, mode, content| append(&mut tar, path, mode, content))?;
                append(&mut tar, DOCKERFILE.as_ref(), Mode::Plain, &context.recipe)
                    .and_then(|()| tar.into_inner())
            }
            _ => return Err(ExecuteError::NoProgram(label.clone())),
        };
        let (label, log) = (label.clone(), String::new());
        Ok(tar.map_err(|error| DockerError::Build { label, cause: error.to_string(), log })?)
    }

    async fn build(
        &self,
        arguments: &BTreeMap<String, String>,
    ) -> Result<ImageInspect, ExecuteError> {
        let label = &self.program.label;
        let failure = |cause, log| DockerError::Build { label: label.clone(), cause, log };
        // The tag keeps `docker image prune` from taking it.
        let tag = format!("planalyze:{}{}", self.tag(), if self.is_clean { "-clean" } else { "" });
        let turn = Context::turn(self.program, self.note).await?;
        if let Some((_, true)) = turn
            && let Some(image) = self.find(&tag).await?
        {
            return Ok(image);
        }
        (self.note)(Diagnostic::note(format!("building the image of {label}")));
        let (tar, mut ticker) = (self.context()?, Ticker::new(label));
        let options = BuildImageOptions {
            dockerfile: DOCKERFILE.into(),
            t: Some(tag.clone()),
            buildargs: Some(arguments.clone().into_iter().collect()),
            nocache: self.is_clean,
            rm: true,
            forcerm: true,
            ..Default::default()
        };
        let (client, body) = (&self.daemon.client, bollard::body_full(tar.into()));
        let mut progress = client.build_image(options, credentials::all(), Some(body));
        let (mut log, mut built) = (VecDeque::new(), None);
        while let Some(step) = progress.next().await {
            let step = step.map_err(|error| {
                let lines: Vec<String> = log.drain(..).collect();
                let mut cause = cause(&error);
                if cause.contains("BuildKit") {
                    cause += " (Planalyze uses the classic builder; or build it and set `image`)";
                }
                if cause.contains("build context") && self.program.source().is_none() {
                    cause += " (the build sees only the `files` of planner.toml; list it there)";
                }
                failure(cause, anstream::adapter::strip_str(&lines.concat()).to_string())
            })?;
            built = step.aux.and_then(|aux| aux.id).or(built);
            let lines = step.stream.iter().flat_map(|text| text.lines());
            log.extend(
                lines.filter(|line| !line.trim().is_empty()).map(|line| format!("\n  | {line}")),
            );
            log.drain(..log.len().saturating_sub(LOG_LINES));
            ticker.tick(|| log.back().cloned().unwrap_or_default()).into_iter().for_each(self.note);
        }
        Ok(self.find(&built.unwrap_or(tag)).await?.ok_or(DockerError::Gone)?)
    }

    /// The image of a recipe that has had none, and where others can pull it.
    async fn first(
        &self,
        registry: Option<&str>,
    ) -> Result<(ImageInspect, Option<String>), ExecuteError> {
        let arguments = match &self.program.launch {
            Launch::Image { reference } => {
                let image = self.find_or_pull(reference).await?;
                let pinned = pinned(&image, reference);
                return Ok((image, pinned));
            }
            Launch::Dockerfile { build_args, .. } => build_args,
            Launch::Source(source) => &source.build_args,
            _ => return Err(ExecuteError::NoProgram(self.program.label.clone())),
        };
        // Another job may have built it, and not yet recorded that.
        if let Some(kept) = registry.map(|name| format!("{name}:{}", self.tag()))
            && let Ok(image) = self.pull(&kept).await
        {
            let pinned = pinned(&image, &kept);
            return Ok((image, pinned));
        }
        Ok((self.build(arguments).await?, None))
    }

    /// The very image that was recorded.
    async fn again(&self, record: &Image) -> Result<ImageInspect, DockerError> {
        if let Some(image) = self.find(&record.digest).await? {
            return Ok(image);
        }
        let cause = match (&record.reference, &self.program.launch) {
            (Some(reference), _) => match self.find_or_pull(reference).await {
                Ok(image) => return Ok(image),
                Err(error) => error.to_string(),
            },
            (None, Launch::Image { reference }) if self.find(reference).await?.is_some() => {
                format!("the tag {reference} has moved to another")
            }
            (None, _) => "neither this Docker daemon nor a registry has it".into(),
        };
        let (label, digest) = (self.program.label.clone(), record.digest.clone());
        Err(DockerError::ImageLost { label, digest, cause })
    }
}

impl Daemon {
    async fn inspect(&self, name: &str) -> Result<ImageInspect, bollard::errors::Error> {
        self.client.inspect_image(name, None::<InspectImageOptions>).await
    }

    /// The image of `program`. Where the lab has a `registry`, a new image is not used until that
    /// has it, since no other machine could finish the experiment.
    pub(in crate::execute) async fn image(
        &self,
        program: &Program,
        recorded: Option<&Image>,
        registry: Option<&str>,
        is_clean: bool,
        note: &(dyn Fn(Diagnostic) + Sync),
    ) -> Result<Usable, ExecuteError> {
        let (recorded, next) = rebuilt::still(program, recorded).await;
        let generation = recorded.map_or(next, |record| record.generation);
        let is_clean = is_clean && program.source().is_some();
        let fetch = Fetch { daemon: self, program, generation, is_clean, note };
        let (image, mut record) = match recorded {
            Some(record) => (fetch.again(record).await?, record.clone()),
            None => {
                let (image, reference) = fetch.first(registry).await?;
                let digest = image.id.clone().unwrap_or_default();
                let origin = rebuilt::origin(program, &Tags(self.client.clone())).await;
                let origin = Some(origin).filter(|origin| !origin.tags.is_empty());
                (image, Image { recipe: program.recipe, digest, reference, generation, origin })
            }
        };
        let architecture = image.architecture.as_deref().unwrap_or_default();
        if !architecture.is_empty() && !ARCHITECTURES.contains(&architecture) {
            let what = format!("time {}, whose image is for {architecture},", program.label);
            return Err(DockerError::Unfit { what, fix: "use an image for this processor" }.into());
        }
        if let (None, Some(registry)) = (&record.reference, registry) {
            match fetch.push(&image, registry).await {
                Ok(reference) => record.reference = Some(reference),
                Err(error) if recorded.is_some() => note(Diagnostic::from(error).warning()),
                Err(error) => return Err(error.into()),
            }
        }
        let config = image.config.unwrap_or_default();
        let pair = |entry: &String| entry.split_once('=').map(|(k, v)| (k.into(), v.into()));
        Ok(Usable {
            record,
            id: image.id.unwrap_or_default(),
            env: config.env.iter().flatten().filter_map(pair).collect(),
            volumes: config.volumes.unwrap_or_default(),
        })
    }

    /// Writes `image` as `docker save` does.
    pub(in crate::execute) async fn export(
        &self,
        image: &Usable,
        to: &Path,
    ) -> Result<(), DockerError> {
        let doing = format!("save an image to {}", to.display());
        let unwritten = |error: io::Error| failed(&doing)(error.into());
        let mut file = std::fs::File::create(to).map_err(unwritten)?;
        let mut chunks = self.client.export_image(&image.id, None::<ExportImageOptions>);
        while let Some(chunk) = chunks.try_next().await.map_err(failed(&doing))? {
            file.write_all(&chunk).map_err(unwritten)?;
        }
        Ok(())
    }

    /// An image that holds nothing, to try the supervisor in. It takes no room, so it is kept.
    pub(super) async fn empty_image(&self) -> Result<Usable, DockerError> {
        let name = "planalyze:empty";
        if self.inspect(name).await.is_err() {
            let (from_src, repo) = (Some("-".into()), Some(name.into()));
            let options = CreateImageOptions { from_src, repo, ..Default::default() };
            let tar =
                bollard::body_full(archive([("empty", false, &[][..])]).unwrap_or_default().into());
            let progress = self.client.create_image(Some(options), Some(tar), None);
            progress.try_for_each(|_| async { Ok(()) }).await.map_err(failed("make an image"))?;
        }
        let record = Image::default();
        Ok(Usable { record, id: name.into(), env: BTreeMap::new(), volumes: Vec::new() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_not_a_tag() {
        for (reference, expected) in [
            ("debian", "debian"),
            ("debian:12", "debian"),
            ("localhost:5000/lab/fd", "localhost:5000/lab/fd"),
            ("localhost:5000/lab/fd:1@sha256:00", "localhost:5000/lab/fd"),
        ] {
            assert_eq!(repository(reference), expected);
        }
    }
}
