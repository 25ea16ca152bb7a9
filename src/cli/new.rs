use super::output::emit;
use super::{Context, Ending, Result};
use crate::base::diagnostic::Diagnostic;
use crate::base::diagnostic::suggest;
use crate::github::owners;
use crate::lab::{Kind, Lab, Role, Scope};
use crate::note;
use crate::scaffold::{self, Files, ScaffoldError};

/// Start a new entry from a template
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze new experiment longer --from quickstart")]
pub struct Args {
    #[command(subcommand)]
    entry: NewEntry,
}

#[derive(clap::Subcommand)]
enum NewEntry {
    /// Which planners meet which tasks
    #[command(after_help = "Example:\n  planalyze new experiment lmcut-vs-blind --author my-login")]
    Experiment {
        /// With --from, by default that name with a number
        #[arg(required_unless_present = "from")]
        name: Option<String>,
        /// Start from this experiment, and reuse its runs
        #[arg(long, value_name = "EXPERIMENT")]
        from: Option<String>,
        /// Who gets its results
        #[arg(long = "author", value_name = "LOGIN")]
        authors: Vec<String>,
    },
    /// A planner that is built from a Dockerfile, or from its own repository
    #[command(after_help = "Example:\n  planalyze new planner my-planner")]
    Planner {
        name: String,
        /// The path or address of its git repository, from which its build is guessed
        #[arg(long, value_name = "PATH")]
        source: Option<String>,
    },
    /// A PDDL domain with one problem
    #[command(after_help = "Example:\n  planalyze new domain my-domain")]
    Domain { name: String },
    /// A named list of tasks
    #[command(after_help = "Example:\n  planalyze new suite small-tasks")]
    Suite { name: String },
    /// Someone who gets notices, or approves
    #[command(after_help = "Example:\n  planalyze new person my-login --email me@example.org")]
    Person {
        /// Their GitHub login
        login: String,
        #[arg(long)]
        name: Option<String>,
        #[arg(long)]
        email: Option<String>,
        /// Let them approve pull requests
        #[arg(long)]
        admin: bool,
    },
}

fn experiment(
    lab: &Lab,
    name: Option<String>,
    from: Option<String>,
    authors: &[String],
) -> Result<Files> {
    let is_unknown = |login: &&String| !lab.people.contains_key(&login.to_lowercase());
    if let Some(login) = authors.iter().find(is_unknown).filter(|_| !lab.people.is_empty()) {
        let fix = suggest(login, lab.people.keys());
        return Err(
            Diagnostic::new(format!("there is no person `{login}` in catalog/people")).fix(fix)
        );
    }
    let Some(from) = from.and(lab.experiments.keys().next()) else {
        return Ok(scaffold::experiment(lab, &name.unwrap_or_default(), authors)?);
    };
    let is_free = |name: &String| !lab.root.join(Kind::Experiment.entry(name) + ".toml").exists();
    let name = name.or_else(|| (2..).map(|number| format!("{from}-{number}")).find(is_free));
    Ok(scaffold::refinement(lab, &name.unwrap_or_default(), from, authors)?)
}

pub fn run(context: &Context, args: Args) -> Result {
    let (root, around) = context.locate()?;
    // Faults elsewhere in the lab are no reason to refuse.
    let load = |scope| Lab::inspect(&root, scope, &around).map(|(lab, _)| lab);
    let is_person = matches!(args.entry, NewEntry::Person { .. });
    let files = match args.entry {
        NewEntry::Experiment { name, from: Some(from), authors } => {
            let lab = context.lab(Scope::Experiments(std::slice::from_ref(&from)))?;
            experiment(&lab, name, Some(from), &authors)?
        }
        NewEntry::Experiment { name, authors, .. } => {
            experiment(&load(Scope::Catalog)?, name, None, &authors)?
        }
        NewEntry::Planner { name, source: None } => scaffold::planner(&name)?,
        NewEntry::Planner { name, source: Some(source) } => {
            let folders = [".".as_ref(), &*root];
            scaffold::planner_from_source(&name, &source, folders, &mut around.resolver())?
        }
        NewEntry::Domain { name } => scaffold::domain(&name)?,
        NewEntry::Suite { name } => scaffold::suite(&load(Scope::Catalog)?, &name)?,
        NewEntry::Person { login, name, email, admin } => {
            let login = login.trim_start_matches('@');
            if let Some(known) = load(Scope::Settings)?.people.get(&login.to_lowercase()) {
                let path = format!("{}/{}.toml", Kind::Person.folder(), known.login);
                return Err(ScaffoldError::Exists(path.into()).into());
            }
            let role = if admin { Role::Admin } else { Role::Researcher };
            scaffold::person(login, name.as_deref(), email.as_deref(), role)?
        }
    };
    scaffold::create(&root, &files)?;
    emit(&files.iter().map(|(path, _)| format!("{path}\n")).collect::<String>())?;
    if is_person
        && let Ok(lab) = context.lab(Scope::Settings)
        && owners::drift(&lab).is_some()
    {
        owners::fix(&lab)?;
        emit(&format!("{}\n", owners::FILE))?;
    }
    note!("Edit it, then: {} check", context.invocation());
    Ok(Ending::Success)
}
