use std::num::{NonZeroU32, NonZeroUsize};

use super::progress::Tally;
use crate::analysis::Conclusion;
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{count, duration};
use crate::cli::output::emit;
use crate::cli::{Context, Ending, Result};
use crate::compare::{self, Compared, Goal};
use crate::lab::{DRAFT, Scope, check_tasks};
use crate::note;
use crate::pending::Request;
use crate::scaffold;

/// Find out whether planner B is better than planner A, with as few runs as can tell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  planalyze compare mine@main mine@. --tasks @optimal-strips --time 5m
  planalyze compare baseline:bfs baseline:greedy --tasks towers --all")]
pub struct Args {
    /// The planner to compare against: PLANNER[@VERSION][:CONFIG]
    a: String,
    /// The new one
    b: String,
    /// Domains, DOMAIN/PROBLEM or @SUITE; the first two may be globs
    #[arg(long, value_name = "ITEM", required = true, num_args = 1..)]
    tasks: Vec<String>,
    #[command(flatten)]
    limits: Limits,
    /// A machine of planalyze.toml
    #[arg(long, value_name = "NAME")]
    machine: Option<String>,
    /// Run every task, even once the answer is known
    #[arg(long)]
    all: bool,
    /// The largest difference in solved tasks that counts as none; by default 2% of the tasks
    #[arg(long, value_name = "TASKS", conflicts_with = "all")]
    margin: Option<usize>,
    /// Also write the comparison as experiments/NAME.toml
    #[arg(long, value_name = "NAME")]
    save: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Runs at once; by default as many as cores and memory allow
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Let planners with `host = true` run on this computer, with no container
    #[arg(long)]
    allow_host: bool,
}

#[derive(clap::Args, serde::Serialize)]
#[command(next_help_heading = "Limits, over those of planalyze.toml")]
struct Limits {
    /// CPU time of a run, such as 5m
    #[arg(long)]
    time: Option<String>,
    /// Wall time of a run
    #[arg(long, value_name = "TIME")]
    wall_time: Option<String>,
    /// Memory of a run, such as 4GiB
    #[arg(long, value_name = "SIZE")]
    memory: Option<String>,
    /// Physical cores of a run
    #[arg(long, value_name = "N")]
    cores: Option<NonZeroU32>,
    /// Processes and threads alive at once
    #[arg(long, value_name = "N")]
    processes: Option<NonZeroU32>,
    /// Files that a run may write
    #[arg(long, value_name = "SIZE")]
    scratch: Option<String>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    Markdown,
    Json,
}

impl Args {
    /// The keys of an experiment's file.
    fn keys(&self) -> toml::Table {
        let mut keys = toml::Table::new();
        keys.insert("planners".into(), vec![self.a.trim(), self.b.trim()].into());
        keys.insert("tasks".into(), self.tasks.clone().into());
        keys.extend(self.machine.clone().map(|machine| ("machine".into(), machine.into())));
        let limits = toml::Table::try_from(&self.limits).ok().filter(|it| !it.is_empty());
        keys.extend(limits.map(|limits| ("limits".into(), limits.into())));
        keys
    }
}

pub fn run(context: &Context, args: Args) -> Result {
    if args.a.trim() == args.b.trim() {
        return Err(Diagnostic::new(format!("`{}` is named twice", args.a))
            .fix("name two versions or configs, such as mine@main and mine@."));
    }
    let (mut lab, store) = context.open(Scope::Draft(&args.keys().to_string()))?;
    let experiment = &lab.experiments[DRAFT];
    if let Some(fault) = experiment.planners.iter().find_map(|it| it.program.lacking()) {
        return Err(fault.clone());
    }
    for warning in
        check_tasks(&lab, &store.cache()).into_iter().filter(|it| it.file.contains(DRAFT))
    {
        Diagnostic { file: String::new(), ..warning }.emit();
    }
    if let Some(name) = &args.save {
        let mut files = scaffold::comparison(name, experiment, args.keys())?;
        // The same command carries on after an interruption.
        files.retain(|(path, text)| std::fs::read(lab.root.join(path)).ok().as_ref() != Some(text));
        scaffold::create(&lab.root, &files)?;
        files.iter().for_each(|(path, _)| note!("Wrote {path}."));
    }
    compare::add_probes(&mut lab);
    let request = Request {
        named: true,
        jobs: args.jobs.map(NonZeroUsize::get),
        allow_host: args.allow_host,
        wait: true,
        ..Default::default()
    };
    let goal = Goal { margin: args.margin, all: args.all };
    let Compared { results, verdict, summary } =
        compare::compare(&lab, &store, goal, &request, &mut Tally::new())?;
    let conclusion = Conclusion::new(&results, verdict);
    let is_decided = conclusion.verdict.answer.is_some();
    match args.format {
        Format::Json => emit(&conclusion.to_json())?,
        _ if !is_decided && conclusion.sample.is_empty() => {}
        Format::Table => emit(&conclusion.to_text())?,
        Format::Markdown => emit(&conclusion.to_markdown())?,
    }
    let (executed, cpu_time) = (conclusion.verdict.executed, conclusion.verdict.cpu_time);
    let spent = format!(
        "{} with {} of CPU time",
        count(executed, "run"),
        duration((cpu_time * 10.0).ceil() / 10.0)
    );
    let next = if is_decided { "" } else { " The same command carries on." };
    match executed {
        0 if is_decided => note!("Nothing to run."),
        0 => note!("Executed no runs."),
        _ => note!("Executed {spent}, committed as trials.{next}"),
    }
    Ok(if is_decided && !summary.interrupted { Ending::Success } else { Ending::Failed })
}
