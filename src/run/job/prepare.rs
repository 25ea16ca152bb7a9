//! Makes a job of a planner and a task.

use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::base::id::Id;
use crate::base::input::InputFile;
use crate::lab::command::fill;
use crate::lab::{Launch, Limits, PLAN_FILE, Planner, Program, Rules};
use crate::task::{Task, TaskKind};

/// Stands for `{dir}` in the job of a planner that is yet to be built. No command holds a NUL.
pub const BUILD_DIR: &str = "\0";

/// One run to execute.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job<P = Arc<Program>> {
    pub run: Id,
    pub program: P,
    /// With every placeholder filled in.
    pub command: Vec<String>,
    /// The task's files.
    pub files: Arc<[InputFile]>,
    /// The glob of its plan files, relative to the run's folder.
    pub plan: String,
    /// The globs of further files to keep.
    pub output: Vec<String>,
    pub limits: Limits,
    /// Whether the command has `{time_limit}`.
    pub knows_time_limit: bool,
    /// With the metrics of every experiment that has this run. They decide what is kept of a log
    /// that is too long.
    pub rules: Arc<Rules>,
}

/// `command` as one run executes it. `dir` is a host planner's folder.
pub fn command_line(
    command: &[String],
    limits: Limits,
    repeat: u32,
    task: &TaskKind,
    dir: Option<&Path>,
) -> Vec<String> {
    let value = |name: &str| match name {
        "plan" => Some(PLAN_FILE.to_owned()),
        "seed" => Some(repeat.to_string()),
        "time_limit" => Some(limits.time_ms.div_ceil(1000).to_string()),
        "memory_limit" => Some((limits.memory >> 20).to_string()),
        "heap_limit" => Some((limits.heap() >> 20).to_string()),
        "dir" => dir.map(|dir| dir.display().to_string()),
        _ => task.argument(name).map(str::to_owned),
    };
    command.iter().map(|word| fill(word, value)).collect()
}

impl<P> Job<P> {
    pub fn with_program<Q>(self, program: Q) -> Job<Q> {
        let Job { run, command, files, plan, output, limits, knows_time_limit, rules, .. } = self;
        Job { run, program, command, files, plan, output, limits, knows_time_limit, rules }
    }
}

impl Job {
    pub fn new(
        run: Id,
        planner: &Planner,
        rules: Arc<Rules>,
        task: &Task,
        limits: Limits,
        repeat: u32,
    ) -> Job {
        let dir = match &planner.program.launch {
            Launch::Host { dir, .. } => Some(dir.as_path()),
            Launch::Source(_) => Some(BUILD_DIR.as_ref()),
            _ => None,
        };
        Job {
            run,
            program: planner.program.clone(),
            command: command_line(&planner.command, limits, repeat, &task.kind, dir),
            files: task.files.clone(),
            plan: planner.plan.clone(),
            output: planner.output.clone(),
            limits,
            knows_time_limit: planner.knows_time_limit(),
            rules,
        }
    }
}
