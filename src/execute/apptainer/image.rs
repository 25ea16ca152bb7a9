//! Gives each recipe its one image as a SIF file, which is made once and kept in the spool.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::command::{Apptainer, TempFolder, last_lines};
use super::container;
use crate::base::diagnostic::Diagnostic;
use crate::base::input::{Form, InputFile};
use crate::execute::build::{Context, Ticker};
use crate::execute::docker::Daemon;
use crate::execute::error::{ApptainerError, BuildError, ExecuteError};
use crate::execute::rebuilt::{self, OWN_DIGEST, own_digest};
use crate::execute::spool::{Spool, SpoolError};
use crate::lab::{FromSource, Launch, Method, Program, overreach};
use crate::run::job::Image;

/// What Apptainer needs of our environment to reach a registry.
const FOR_REGISTRIES: [&str; 6] =
    ["HOME", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"];

/// An image that is ready to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sif {
    pub record: Image,
    pub path: PathBuf,
    pub(in crate::execute) env: BTreeMap<String, String>,
}

pub struct Images<'a> {
    pub apptainer: &'a Apptainer,
    pub spool: &'a Spool,
    /// The lab's image repository, when new images should be pushed to it.
    pub registry: Option<&'a str>,
    /// Whether Docker builds a source with none of its cached layers.
    pub is_clean: bool,
    pub note: &'a (dyn Fn(Diagnostic) + Sync),
}

/// `verb`, with the options that make Apptainer reach the registry of `address` as Docker would.
fn reaching(verb: &str, address: &str) -> Vec<OsString> {
    let mut arguments = vec![verb.into()];
    let host = address.split('/').nth(2).and_then(|server| server.split(':').next());
    if matches!(host, Some("localhost" | "127.0.0.1")) {
        arguments.push("--no-https".into());
    }
    let logins =
        std::env::var_os("DOCKER_CONFIG").map(|folder| Path::new(&folder).join("config.json"));
    if let Some(logins) = logins.and_then(|file| file.canonicalize().ok()) {
        arguments.extend(["--authfile".into(), logins.into()]);
    }
    arguments
}

fn write(file: &InputFile, path: &Path) -> Result<(), ExecuteError> {
    let (content, mode) = (file.read()?, if file.executable { 0o755 } else { 0o644 });
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        fs::write(path, content)?;
        fs::set_permissions(path, Permissions::from_mode(mode))
    };
    Ok(write().map_err(ApptainerError::from)?)
}

/// Whether Apptainer builds it from a source.
fn is_own_build(program: &Program) -> bool {
    program.source().is_some_and(|source| matches!(source.method, Method::Apptainer(_)))
}

/// Makes one program's SIF file in a temporary folder.
struct Making<'a> {
    images: &'a Images<'a>,
    program: &'a Program,
    folder: TempFolder,
}

impl Making<'_> {
    fn file(&self) -> PathBuf {
        self.folder.0.join("image.sif")
    }

    /// Runs Apptainer in the build context. `doing` is followed by the planner's name.
    async fn apptainer(&self, doing: &str, arguments: Vec<OsString>) -> Result<(), ApptainerError> {
        let context = self.folder.0.join("context");
        fs::create_dir_all(&context)?;
        let mut command = self.images.apptainer.command(&self.folder)?;
        let is_needed =
            |name: &OsString| FOR_REGISTRIES.iter().any(|n| name.eq_ignore_ascii_case(n));
        command.envs(std::env::vars_os().filter(|(name, _)| is_needed(name)));
        // The cache would keep a second copy in the home folder.
        command.env("APPTAINER_DISABLE_CACHE", "1").current_dir(context);
        let doing = format!("{doing} {}", self.program.label);
        self.folder.finish(command.arg("--nocolor").args(arguments), &doing).await
    }

    /// `source` is the path of a SIF file, or anything that `apptainer pull` takes.
    async fn get(&self, source: &str) -> Result<(), ApptainerError> {
        let label = &self.program.label;
        if source.starts_with('/') {
            let failed = |error| ApptainerError::Failed {
                doing: format!("get the image of {label}"),
                log: format!(" {source}: {error}"),
            };
            return fs::copy(source, self.file()).map(drop).map_err(failed);
        }
        (self.images.note)(Diagnostic::note(format!("making the Apptainer image of {label}")));
        let arguments =
            [reaching("pull", source), vec![self.file().into(), source.into()]].concat();
        self.apptainer("get the image of", arguments).await
    }

    fn recipe(&self) -> PathBuf {
        self.folder.0.join("recipe.def")
    }

    fn lay_out(&self, definition: &InputFile, context: &[InputFile]) -> Result<(), ExecuteError> {
        write(definition, &self.recipe())?;
        context.iter().try_for_each(|it| write(it, &self.folder.0.join("context").join(&it.name)))
    }

    fn lay_out_source(&self, source: &FromSource) -> Result<(), ExecuteError> {
        let label = self.program.label.clone();
        let context = Context::of(source, &label)?;
        let text = String::from_utf8_lossy(&Form::Text.apply(&context.recipe)).into_owned();
        if let Some((span, message, fix)) = overreach(&text) {
            let line = text[span].trim().to_owned();
            return Err(BuildError::Overreach { label, line, message, fix }.into());
        }
        fs::write(self.recipe(), text).map_err(ApptainerError::from)?;
        Ok(context.write(&self.folder.0.join("context"))?)
    }

    /// Builds what is laid out.
    async fn build(&self, values: &BTreeMap<String, String>) -> Result<(), ExecuteError> {
        (self.images.note)(Diagnostic::note(format!(
            "building the image of {}",
            self.program.label
        )));
        // A recipe's tests would run with the home folder mounted.
        let mut arguments: Vec<OsString> =
            ["build", "--notest", "--warn-unused-build-args"].map(Into::into).into();
        // Each is read as a line of CSV.
        let option = |(name, value): (&String, &String)| {
            format!("--build-arg=\"{}\"", format!("{name}={value}").replace('"', "\"\"")).into()
        };
        arguments
            .extend(values.iter().map(option).chain([self.file().into(), self.recipe().into()]));
        let (mut build, mut ticker) = (
            pin!(self.apptainer("build the image of", arguments)),
            Ticker::new(&self.program.label),
        );
        loop {
            match tokio::time::timeout(Duration::from_secs(1), &mut build).await {
                Ok(built) => return Ok(built?),
                Err(_) => ticker
                    .tick(|| last_lines(&self.folder.log()))
                    .into_iter()
                    .for_each(self.images.note),
            }
        }
    }

    /// The record of an image that Docker never had.
    fn own(&self) -> Result<Image, ApptainerError> {
        let digest = own_digest(&self.file())?;
        Ok(Image { recipe: self.program.recipe, digest, ..Default::default() })
    }

    async fn convert(&self, recorded: Option<&Image>) -> Result<Image, ExecuteError> {
        let (Images { spool, registry, is_clean, note, .. }, label) =
            (self.images, &self.program.label);
        let cause = match Daemon::connect().await {
            Ok(daemon) => {
                let image =
                    daemon.image(self.program, recorded, *registry, *is_clean, note).await?;
                if !spool.image(&image.record.digest).exists() {
                    let archive = self.folder.0.join("image.tar");
                    daemon.export(&image, &archive).await?;
                    self.get(&format!("docker-archive:{}", archive.display())).await?;
                }
                return Ok(image.record);
            }
            Err(error) => Diagnostic::from(error).text(),
        };
        match (recorded, &self.program.launch) {
            (Some(record @ Image { reference: Some(reference), .. }), _) => {
                self.get(&format!("docker://{reference}")).await?;
                Ok(record.clone())
            }
            (None, Launch::Image { reference }) => {
                self.get(&format!("docker://{reference}")).await?;
                let pinned = |(_, digest): (&str, &str)| Image {
                    recipe: self.program.recipe,
                    digest: digest.to_owned(),
                    reference: Some(reference.clone()),
                    ..Default::default()
                };
                // Apptainer does not say what a tag stood for, so then the file is the image.
                Ok(reference.split_once('@').map(pinned).map_or_else(|| self.own(), Ok)?)
            }
            (Some(record), Launch::Image { .. }) => Err(self.lost(record, cause).into()),
            _ => Err(ApptainerError::NeedsDocker { label: label.clone(), cause }.into()),
        }
    }

    fn lost(&self, record: &Image, cause: impl ToString) -> ApptainerError {
        ApptainerError::ImageLost {
            label: self.program.label.clone(),
            digest: record.digest.clone(),
            cause: cause.to_string(),
            path: self.images.spool.image(&record.digest),
        }
    }

    async fn make(&self, recorded: Option<&Image>) -> Result<Image, ExecuteError> {
        let own = recorded.filter(|record| record.digest.starts_with(OWN_DIGEST));
        match (own, &self.program.launch) {
            (_, Launch::SifFile(file)) => write(file, &self.file())?,
            (Some(Image { reference: Some(address), .. }), _) | (_, Launch::Sif { address }) => {
                self.get(address).await?
            }
            (Some(record), _) => {
                return Err(self.lost(record, "neither this spool nor a registry has it").into());
            }
            (None, Launch::Apptainer { definition, context, build_args }) => {
                self.lay_out(definition, context)?;
                self.build(build_args).await?
            }
            (None, Launch::Source(source)) if is_own_build(self.program) => {
                self.lay_out_source(source)?;
                self.build(&source.build_args).await?
            }
            (None, _) => return self.convert(recorded).await,
        }
        match (recorded, self.own()?) {
            (Some(record), made) if made.digest != record.digest => {
                Err(self.lost(record, "its source now gives another").into())
            }
            (recorded, made) => Ok(recorded.cloned().unwrap_or(made)),
        }
    }

    /// Puts the file into the spool whole or not at all, and never in the place of another.
    fn keep(&self, path: &Path) -> io::Result<()> {
        let mut copy = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        io::copy(&mut File::open(self.file())?, copy.as_file_mut())?;
        copy.as_file().sync_all()?;
        match copy.persist_noclobber(path) {
            Err(error) if !path.exists() => Err(error.error),
            _ => Ok(()),
        }
    }

    async fn push(
        &self,
        path: &Path,
        record: &Image,
        registry: &str,
    ) -> Result<String, ApptainerError> {
        (self.images.note)(Diagnostic::note(format!(
            "pushing the image of {} to {registry}",
            self.program.label
        )));
        let address = format!("oras://{registry}:{}", record.digest.replace(':', "-"));
        let arguments =
            [reaching("push", &address), vec![path.into(), address.clone().into()]].concat();
        self.apptainer("push the image of", arguments).await.map(|()| address)
    }
}

impl Images<'_> {
    /// The image that an earlier command has built of the source of `program`, but not recorded here.
    fn built(&self, program: &Program) -> Option<Image> {
        let digest = fs::read_to_string(self.spool.image_note(program.recipe)).ok()?;
        let is_kept = self.spool.image(&digest).exists();
        is_kept.then(|| Image { recipe: program.recipe, digest, ..Default::default() })
    }

    /// The image of `program`: the `recorded` one, if there is one.
    pub async fn get(
        &self,
        program: &Program,
        recorded: Option<&Image>,
    ) -> Result<Sif, ExecuteError> {
        let making = Making {
            images: self,
            program,
            folder: TempFolder::new().map_err(ApptainerError::from)?,
        };
        let is_new = recorded.is_none() && is_own_build(program);
        let _turn = if is_new { Context::turn(program, self.note).await? } else { None };
        let built = self.built(program).filter(|_| is_new);
        let mut record = match rebuilt::still(program, recorded.or(built.as_ref())).await {
            (Some(record), _) if self.spool.image(&record.digest).exists() => record.clone(),
            (None, generation) if matches!(program.launch, Launch::Sif { .. }) => {
                Image { generation, ..making.make(None).await? }
            }
            // Docker sees for itself whether its image was rebuilt.
            _ => making.make(recorded).await?,
        };
        let (path, is_own) =
            (self.spool.image(&record.digest), record.digest.starts_with(OWN_DIGEST));
        if !path.exists() {
            making.keep(&path).map_err(SpoolError::at(&path))?;
        } else if is_own && own_digest(&path).map_err(SpoolError::at(&path))? != record.digest {
            return Err(making.lost(&record, "the file in this spool is another").into());
        }
        if is_new {
            let _ = fs::write(self.spool.image_note(program.recipe), &record.digest);
        }
        let env = container::environment(self.apptainer, &path, &program.label).await?;
        let cannot_be_remade = is_own && !matches!(program.launch, Launch::SifFile(_));
        if let (true, None, Some(registry)) = (cannot_be_remade, &record.reference, self.registry) {
            match making.push(&path, &record, registry).await {
                Ok(address) => record.reference = Some(address),
                Err(error) => (self.note)(Diagnostic::from(error).warning()),
            }
        }
        Ok(Sif { record, path, env })
    }
}
