//! The command line: one file for each command, which reads arguments, calls and prints.

mod bounds;
mod check;
mod completions;
mod context;
#[cfg_attr(not(target_os = "linux"), path = "elsewhere.rs")]
mod executing;
mod import;
mod init;
mod key;
mod link;
mod list;
mod log;
mod new;
mod notify;
mod output;
mod paper;
mod repair;
mod report;
mod retract;
mod runs;
mod serve;
mod site;
mod solve;
mod states;
mod status;
mod validate;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use context::Context;
use output::{Ending, Result};

use crate::source::Access;

/// Benchmarks automated planners out of a git repository.
#[derive(Parser)]
#[command(name = "planalyze", version, after_help = "Example:\n  planalyze run quickstart")]
struct Cli {
    /// Work in the lab that holds DIR
    #[arg(short = 'C', global = true, value_name = "DIR", default_value = ".")]
    dir: PathBuf,
    /// Also tell each step: calls of git and Slurm, containers, runs
    #[arg(long, global = true)]
    verbose: bool,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Init(init::Args),
    New(new::Args),
    Import(import::Args),
    List(list::Args),
    Check(check::Args),
    #[command(flatten)]
    Executing(executing::Executing),
    Status(status::Args),
    States(states::Args),
    Runs(runs::Args),
    Log(log::Args),
    Report(report::Args),
    Paper(paper::Args),
    Bounds(bounds::Args),
    Site(site::Args),
    Serve(serve::Args),
    Retract(retract::Args),
    Repair(repair::Args),
    Link(link::Args),
    Key(key::Args),
    Validate(validate::Args),
    Solve(solve::Args),
    Notify(notify::Args),
    Completions(completions::Args),
}

/// `validate` with options, which need not wait for all other commands to be set up.
#[derive(Parser)]
enum Alone {
    Validate(validate::Args),
}

pub fn main() -> ExitCode {
    // Scripts call `validate` once for each plan, and setting up the parser of arguments and the
    // printing of diagnostics takes several times as long as checking most plans does.
    let ended = match validate::Args::plain(std::env::args_os().skip(1)) {
        Some(args) => validate::run(".".as_ref(), args),
        None => parse_and_run(),
    };
    let exit = ended.unwrap_or_else(|error| {
        output::show_diagnostics(false);
        error.emit();
        Ending::Failed
    });
    ExitCode::from(exit as u8)
}

fn parse_and_run() -> Result {
    let Cli { dir, verbose, command } = match Alone::try_parse() {
        Ok(Alone::Validate(args)) => {
            Cli { dir: ".".into(), verbose: false, command: Command::Validate(args) }
        }
        Err(_) => Cli::parse(),
    };
    output::show_diagnostics(verbose);
    let access = match &command {
        Command::Check(args) => args.access(),
        Command::Executing(_) | Command::New(_) => Access { fetches: true, is_confined: false },
        _ => Access::default(),
    };
    let context = &Context { dir, access };
    executing::offer_image_check();
    match command {
        Command::Import(args) => import::run(context, args),
        Command::List(args) => list::run(context, args),
        Command::Init(args) => init::run(context, args),
        Command::New(args) => new::run(context, args),
        Command::Notify(args) => notify::run(context, args),
        Command::Completions(args) => completions::run(Cli::command(), args),
        Command::Check(args) => check::run(context, args),
        Command::Executing(command) => executing::run(context, command),
        Command::Status(args) => status::run(context, args),
        Command::States(args) => states::run(context, args),
        Command::Runs(args) => runs::run(context, args),
        Command::Log(args) => log::run(context, args),
        Command::Report(args) => report::run(context, args),
        Command::Paper(args) => paper::run(context, args),
        Command::Bounds(args) => bounds::run(context, args),
        Command::Site(args) => site::run(context, args),
        Command::Serve(args) => serve::run(context, args),
        Command::Link(args) => link::run(context, args),
        Command::Key(args) => key::run(context, args),
        Command::Repair(args) => repair::run(context, args),
        Command::Retract(args) => retract::run(context, args),
        Command::Validate(args) => validate::run(&context.dir, args),
        Command::Solve(args) => solve::run(context, args),
    }
}
