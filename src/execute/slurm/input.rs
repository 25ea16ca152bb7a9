//! All that a job needs, so that the checkout may change or vanish while it waits.
//!
//! One file serves an array. It has each task file once and an input for each job, all compressed,
//! and ends with where the inputs lie. The program that wrote it reads it, so it has no version.

use std::collections::HashMap;
use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use super::folder::ArrayFolder;
use crate::base::id::Id;
use crate::base::input::{Form, InputFile};
use crate::execute::apptainer::Sif;
use crate::execute::error::ExecuteError;
use crate::execute::spool::SpoolError;
use crate::execute::{local, owner};
use crate::lab::Program;
use crate::run::job::Job;

/// The start and the length of a piece of the file.
type Span = [u64; 2];

#[derive(Serialize, Deserialize)]
struct PackedInput<L> {
    label: L,
    cpu: Option<String>,
    programs: Vec<Arc<Program>>,
    sifs: HashMap<Id, Sif>,
    builds: HashMap<Id, PathBuf>,
    /// Where the content with each digest lies.
    contents: HashMap<Id, Span>,
    /// Each with a place in `programs`, since a program may list thousands of files.
    jobs: Vec<Job<usize>>,
}

pub struct Packer {
    path: PathBuf,
    file: File,
    length: u64,
    contents: HashMap<Id, Span>,
    inputs: Vec<Span>,
}

impl Packer {
    pub fn new(folder: &ArrayFolder) -> Result<Packer, ExecuteError> {
        let path = folder.inputs();
        let file = File::create_new(&path).map_err(SpoolError::at(&path))?;
        Ok(Packer { path, file, length: 0, contents: HashMap::new(), inputs: Vec::new() })
    }

    fn append(&mut self, bytes: &[u8]) -> Result<Span, ExecuteError> {
        let piece = zstd::encode_all(bytes, 1);
        let written = piece.and_then(|piece| self.file.write_all(&piece).map(|()| piece.len()));
        let span = [self.length, written.map_err(SpoolError::at(&self.path))? as u64];
        self.length += span[1];
        Ok(span)
    }

    fn add_file(&mut self, file: &InputFile) -> Result<Span, ExecuteError> {
        let content = match self.contents.get(&file.digest) {
            Some(known) => *known,
            None => self.append(&file.read()?)?,
        };
        self.contents.insert(file.digest, content);
        Ok(content)
    }

    /// Adds the next job's input. Its `label` comes back with it.
    pub fn add(
        &mut self,
        label: impl Serialize,
        jobs: Vec<Job>,
        options: &local::LocalOptions,
    ) -> Result<(), ExecuteError> {
        let (programs, sifs, builds, contents) = Default::default();
        let mut packed = PackedInput {
            label,
            cpu: options.cpu.clone(),
            programs,
            sifs,
            builds,
            contents,
            jobs: vec![],
        };
        for job in jobs {
            for file in job.files.iter() {
                packed.contents.insert(file.digest, self.add_file(file)?);
            }
            let (program, recipe) = (&job.program, job.program.recipe);
            packed.sifs.extend(options.sifs.get(&recipe).map(|sif| (recipe, sif.clone())));
            packed.builds.extend(options.builds.get(&recipe).map(|dir| (recipe, dir.clone())));
            // Host planners in two folders, or with two commands, may have one recipe.
            let known = packed.programs.iter().position(|it| Arc::ptr_eq(it, program));
            packed.programs.extend(known.is_none().then(|| program.clone()));
            packed.jobs.push(job.with_program(known.unwrap_or(packed.programs.len() - 1)));
        }
        let json = serde_json::to_vec(&packed).map_err(io::Error::from);
        let span = self.append(&json.map_err(SpoolError::at(&self.path))?)?;
        self.inputs.push(span);
        Ok(())
    }

    pub fn finish(mut self) -> Result<(), ExecuteError> {
        let numbers = self.inputs.iter().rev().flatten();
        let table: Vec<u8> = numbers.flat_map(|number| number.to_le_bytes()).collect();
        let written = self.file.write_all(&table).and_then(|()| self.file.sync_all());
        Ok(written.map_err(SpoolError::at(&self.path))?)
    }
}

/// One job's work, ready for the local engine of its node.
pub struct JobInput<L> {
    pub label: L,
    pub jobs: Vec<Job>,
    pub options: local::LocalOptions,
    /// Holds the tasks' files.
    _tasks: TempDir,
}

fn read(file: &File, [start, length]: Span) -> io::Result<Vec<u8>> {
    let mut piece = vec![0; length.min(file.metadata()?.len()) as usize];
    file.read_exact_at(&mut piece, start)?;
    zstd::decode_all(&piece[..])
}

impl<L: DeserializeOwned> JobInput<L> {
    pub fn open(folder: &ArrayFolder, job: usize) -> io::Result<JobInput<L>> {
        let (file, mut span) = (File::open(folder.inputs())?, [[0; 8]; 2]);
        let at = file.metadata()?.len().saturating_sub(16 * (job as u64 + 1));
        file.read_exact_at(span.as_flattened_mut(), at)?;
        let packed: PackedInput<L> =
            serde_json::from_slice(&read(&file, span.map(u64::from_le_bytes))?)?;

        let (name, private) = (owner::new_name(), Permissions::from_mode(0o700));
        let tasks =
            tempfile::Builder::new().prefix(&name).rand_bytes(0).permissions(private).tempdir()?;
        let path_of = |digest: Id| tasks.path().join(digest.to_string());
        for (digest, content) in packed.contents {
            fs::write(path_of(digest), read(&file, content)?)?;
        }
        let unpacked = |file: &InputFile| InputFile {
            path: path_of(file.digest),
            form: Form::Raw,
            ..file.clone()
        };
        let mut jobs = Vec::new();
        for mut job in packed.jobs {
            let program = packed.programs.get(job.program).ok_or(io::ErrorKind::InvalidData)?;
            job.files = job.files.iter().map(unpacked).collect();
            jobs.push(job.with_program(program.clone()));
        }
        let options = local::LocalOptions {
            jobs: Some(1),
            cpu: packed.cpu,
            runtime: crate::lab::Runtime::Apptainer,
            sifs: packed.sifs,
            builds: packed.builds,
            ..Default::default()
        };
        Ok(JobInput { label: packed.label, jobs, options, _tasks: tasks })
    }
}
