use std::path::PathBuf;

use super::{Context, Ending, Result};
use crate::base::diagnostic::Diagnostic;
use crate::lab::{LAB_FILE, Lab};
use crate::note;
use crate::scaffold::{self, Setup, TOOL_SOURCE};

/// Make a new lab: a git repository with a starter catalog and workflows
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze init my-lab --admin my-login --email me@example.org")]
pub struct Args {
    /// By default, this folder
    #[arg(value_name = "DIR", id = "folder")]
    folder: Option<PathBuf>,
    /// The lab's name; by default, its folder's
    #[arg(long)]
    name: Option<String>,
    /// The GitHub login of its first admin
    #[arg(long, value_name = "LOGIN")]
    admin: Option<String>,
    /// Where that admin's notices go
    #[arg(long, requires = "admin")]
    email: Option<String>,
    /// Where the workflows get Planalyze: 'git URL COMMIT' or 'binary URL SHA256'
    #[arg(long, value_name = "SOURCE")]
    tool: Option<String>,
    /// Replace an existing lab's workflows and schemas with this release's
    #[arg(long, conflicts_with_all = ["name", "admin"])]
    update: bool,
}

pub fn run(context: &Context, args: Args) -> Result {
    let root: PathBuf = context.dir.join(args.folder.unwrap_or_default()).components().collect();
    let shown = root.strip_prefix(".").unwrap_or(&root).to_string_lossy();
    if args.update {
        scaffold::update(&Lab::find(&root)?, args.tool.as_deref())?;
        note!("The workflows and schemas are those of this release. See `git diff`.");
        return Ok(Ending::Success);
    }
    if root.join(LAB_FILE).exists() {
        let fix = "name a new folder, or renew its workflows with --update";
        return Err(Diagnostic::new(format!("{} is a lab already", root.display())).fix(fix));
    }
    let folder = std::path::absolute(&root)?.file_name().map(|it| it.to_string_lossy().into());
    let setup = Setup {
        name: args.name.or(folder).unwrap_or_else(|| "Planning lab".to_owned()),
        admin: args.admin.map(|login| (login.trim_start_matches('@').to_owned(), args.email)),
        tool: args.tool,
    };
    scaffold::init(&root, &setup)?;

    let dir = if shown.is_empty() { ".".into() } else { (&*shown).into() };
    let program = Context { dir, access: context.access };
    let program = program.invocation();
    note!(
        "Made the lab \"{}\". Try it:\n  {program} run quickstart\n  {program} serve",
        setup.name
    );
    note!("\nTo run it on GitHub:");
    if setup.tool.is_none() {
        note!("  - say in {TOOL_SOURCE} where its workflows get Planalyze");
    }
    if setup.admin.is_none() {
        note!("  - add yourself: {program} new person LOGIN --admin --email ADDRESS");
    }
    note!("  - commit it, and push it to a new repository");
    note!("  - see which of the repository's settings are left: {program} doctor");
    Ok(Ending::Success)
}
