//! An experiment's table with no results in it. A manifest stores it, so it needs no lab to be read.

use serde::{Deserialize, Serialize};

use crate::base::id::{Id, IdBuilder};
use crate::lab::command::tells_time_limit;
use crate::lab::imported::ImportedPlanner;
use crate::lab::{Experiment, Limits, Planner, Rules, Scheme};
use crate::source::Revision;
use crate::task::pddl::PddlTask;
use crate::task::{Task, TaskKind};

#[derive(Clone, Debug, PartialEq)]
pub struct Layout {
    pub experiment: String,
    pub description: String,
    /// GitHub logins.
    pub authors: Vec<String>,
    pub limits: Limits,
    pub machine: String,
    pub repeats: u32,
    pub planners: Vec<Column>,
    /// In the experiment's order.
    pub tasks: Vec<Row>,
    /// These have no cells in the store. They are among `planners` only in the layout of results.
    pub imported: Vec<ImportedPlanner>,
    pub scheme: Scheme,
}

/// One planner of an experiment.
#[derive(Clone, Debug, PartialEq)]
pub struct Column {
    /// What tables call it; unique within the experiment.
    pub name: String,
    pub description: String,
    /// Its entry in the catalog.
    pub planner: String,
    pub version: String,
    pub config: Option<String>,
    pub optimal: bool,
    pub series: Series,
    pub rules: Rules,
    /// Of a planner that has a source.
    pub revision: Option<Revision>,
    /// Where it has fewer repeats than the layout.
    pub repeats: Option<u32>,
}

/// One task of an experiment.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub domain: String,
    pub problem: String,
    pub digest: Id,
    pub kind: TaskKind,
}

impl Row {
    /// `domain/problem`.
    pub fn name(&self) -> String {
        format!("{}/{}", self.domain, self.problem)
    }
}

/// All the inputs of a run but its task and repeat number. The store files runs by series.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Series {
    pub recipe: Id,
    pub command: Vec<String>,
    pub plan: String,
    pub output: Vec<String>,
    pub limits: Limits,
    pub machine: String,
    pub epoch: u32,
}

/// A place in the table, and the run that belongs there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cell {
    pub run: Id,
    /// Index into [`Layout::planners`].
    pub planner: usize,
    /// Index into [`Layout::tasks`].
    pub task: usize,
    /// From 1.
    pub repeat: u32,
}

impl Series {
    pub fn of(planner: &Planner, limits: Limits, machine: &str, epoch: u32) -> Series {
        Series {
            recipe: planner.program.recipe,
            command: planner.command.clone(),
            plan: planner.plan.clone(),
            output: planner.output.clone(),
            limits,
            machine: machine.to_owned(),
            epoch,
        }
    }

    /// A new field must be added here, and only where it differs from its default.
    pub fn id(&self) -> Id {
        let Series { recipe, command, plan, output, limits, machine, epoch } = self;
        let Limits { time_ms, wall_ms, memory, cores, processes, scratch } = *limits;
        [time_ms, wall_ms, memory, cores.into(), processes.into(), scratch]
            .into_iter()
            .fold(IdBuilder::new("series"), IdBuilder::number)
            .id(*recipe)
            .texts(command)
            .text(plan)
            .texts(output)
            .text(machine)
            .number((*epoch).into())
            .finish()
    }

    /// The same for all series whose runs may stand for each other.
    pub fn untimed_id(&self) -> Id {
        match tells_time_limit(&self.command) {
            true => self.id(),
            false => Series { limits: self.limits.with_time(0), ..self.clone() }.id(),
        }
    }
}

pub fn run_id(series: Id, task: Id, repeat: u32) -> Id {
    IdBuilder::new("run").id(series).id(task).number(repeat.into()).finish()
}

impl Column {
    pub fn of(planner: &Planner, limits: Limits, machine: &str, epoch: u32) -> Column {
        Column {
            name: planner.name.clone(),
            description: planner.description.clone(),
            planner: planner.entry.clone(),
            version: planner.version.clone(),
            config: planner.config.clone(),
            optimal: planner.optimal,
            series: Series::of(planner, limits, machine, epoch),
            rules: planner.rules.clone(),
            revision: planner.program.tree().map(|tree| tree.revision.clone()),
            repeats: planner.repeats,
        }
    }
}

impl Row {
    /// A task of an import, of which only the name is known.
    pub fn named((domain, problem): &(String, String)) -> Row {
        let digest = IdBuilder::new("named task").text(domain).text(problem).finish();
        let kind = TaskKind::Pddl(PddlTask { domain: digest, problem: digest });
        Row { domain: domain.clone(), problem: problem.clone(), digest, kind }
    }

    pub fn is_named(&self) -> bool {
        *self == Row::named(&(self.domain.clone(), self.problem.clone()))
    }

    pub fn of(task: &Task) -> Row {
        Row {
            domain: task.domain.clone(),
            problem: task.problem.clone(),
            digest: task.digest,
            kind: task.kind.clone(),
        }
    }
}

impl Layout {
    /// For each task, the first that has its content: itself, unless it is a copy.
    pub fn originals(&self) -> Vec<usize> {
        let mut first = std::collections::HashMap::new();
        let tasks = self.tasks.iter().enumerate();
        tasks.map(|(task, row)| *first.entry(row.digest).or_insert(task)).collect()
    }

    pub fn of(experiment: &Experiment) -> Layout {
        let machine = &experiment.machine.name;
        let column = |planner| Column::of(planner, experiment.limits, machine, experiment.epoch);
        Layout {
            experiment: experiment.name.clone(),
            description: experiment.description.clone(),
            authors: experiment.authors.clone(),
            limits: experiment.limits,
            machine: machine.clone(),
            repeats: experiment.repeats,
            planners: experiment.planners.iter().map(column).collect(),
            tasks: (experiment.tasks.iter().map(|task| Row::of(task)))
                .chain(experiment.imported.tasks.iter().map(Row::named))
                .collect(),
            imported: experiment.imported.planners.clone(),
            scheme: experiment.scheme.clone(),
        }
    }

    /// Where the planner at this place was imported from, if it was.
    pub fn import_of(&self, planner: usize) -> Option<&ImportedPlanner> {
        self.imported.iter().find(|imported| imported.name == self.planners[planner].name)
    }

    /// The milliseconds and bytes that a planner's runs have here, which an import may not tell.
    pub fn limits_of(&self, planner: usize) -> (Option<u64>, Option<u64>) {
        let own = (Some(self.limits.time_ms), Some(self.limits.memory));
        self.import_of(planner).map_or(own, |it| (it.time_ms.min(own.0), it.memory))
    }

    /// The label of its times. An import's may be wall times.
    pub fn clock(&self) -> &'static str {
        if self.imports().next().is_some() { "Time" } else { "CPU time" }
    }

    /// [`Layout::import_of`] each planner that has one.
    pub fn imports(&self) -> impl Iterator<Item = &ImportedPlanner> + Clone {
        (0..self.planners.len()).filter_map(|planner| self.import_of(planner))
    }

    pub fn repeats_of(&self, planner: usize) -> u32 {
        self.planners[planner].repeats.unwrap_or(self.repeats)
    }

    /// How many cells come before those of `planner`.
    fn start(&self, planner: usize) -> usize {
        let repeats = (0..planner).map(|before| self.repeats_of(before) as usize);
        self.tasks.len() * if self.repeats == 1 { planner } else { repeats.sum() }
    }

    /// How many cells it has.
    pub fn size(&self) -> usize {
        self.start(self.planners.len())
    }

    /// Where `cell` comes in [`Layout::cells`].
    pub fn place(&self, cell: Cell) -> usize {
        let repeats = self.repeats_of(cell.planner) as usize;
        self.start(cell.planner) + cell.task * repeats + cell.repeat as usize - 1
    }

    /// One planner's cells, by task, then repeat.
    pub fn cells_of(&self, planner: usize) -> impl Iterator<Item = Cell> + '_ {
        let series = self.planners[planner].series.id();
        self.tasks.iter().enumerate().flat_map(move |(task, row)| {
            (1..=self.repeats_of(planner)).map(move |repeat| Cell {
                run: run_id(series, row.digest, repeat),
                planner,
                task,
                repeat,
            })
        })
    }

    /// Every cell, by planner, then task, then repeat.
    pub fn cells(&self) -> impl Iterator<Item = Cell> + '_ {
        (0..self.planners.len()).flat_map(|planner| self.cells_of(planner))
    }
}
