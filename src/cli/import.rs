use std::path::{Path, PathBuf};

use super::output::emit;
use super::{Context, Ending, Result};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{count, duration, printable};
use crate::import::{Choices, Imported, ImportedResults, ResultsRequest};
use crate::import::{import, import_results, properties_file};
use crate::lab::{Size, Time};
use crate::note;

/// Bring PDDL benchmarks, or results from Downward Lab, into the catalog
#[derive(clap::Args)]
#[command(after_help = "Examples:
  planalyze import ../downward-benchmarks
  planalyze import ../data/issue1-eval --name issue1")]
pub struct Args {
    /// A domain's folder or a tree of them; or a `properties` file or its evaluation folder
    #[arg(value_name = "PATH")]
    from: PathBuf,
    /// Put this before each domain's name, to keep two collections apart
    #[arg(long, default_value = "", conflicts_with = "name")]
    prefix: String,
    /// Where the files came from; for benchmarks, by default their git remote and commit
    #[arg(long)]
    source: Option<String>,
    /// The name of the imported results, and of the experiment that shows them
    #[arg(long, help_heading = "Results")]
    name: Option<String>,
    #[command(flatten)]
    results: ResultsArgs,
}

#[derive(clap::Args)]
#[group(requires = "name", multiple = true)]
#[command(next_help_heading = "Results")]
struct ResultsArgs {
    /// Reference costs to score quality against
    #[arg(long, value_name = "FILE")]
    bounds: Option<PathBuf>,
    /// Take only the bounds in this folder, such as `opt` for `opt/folding/p01.pddl`
    #[arg(long, value_name = "FOLDER", requires = "bounds")]
    bounds_within: Option<String>,
    /// Show the experiment to everyone on the site
    #[arg(long)]
    public: bool,
    /// The attribute with the seconds to a solution
    #[arg(long, value_name = "ATTRIBUTE")]
    time: Option<String>,
    /// The attribute that is not 0 for a solved run [default: coverage]
    #[arg(long, value_name = "ATTRIBUTE")]
    solved: Option<String>,
    /// The attribute that says how any other run ended [default: error]
    #[arg(long, value_name = "ATTRIBUTE")]
    outcome: Option<String>,
    /// The attribute with the plan's cost [default: cost]
    #[arg(long, value_name = "ATTRIBUTE")]
    cost: Option<String>,
    /// The runs' time limit, where the file has none
    #[arg(long, value_name = "TIME")]
    time_limit: Option<Time>,
    /// The runs' memory limit, where the file has none
    #[arg(long, value_name = "SIZE")]
    memory_limit: Option<Size>,
}

pub fn run(context: &Context, args: Args) -> Result {
    match (properties_file(&args.from), args.name) {
        (Some(file), Some(name)) => results(context, &file, name, args.source, args.results),
        (None, None) => benchmarks(context, &args.from, &args.prefix, args.source),
        (Some(file), None) => {
            Err(Diagnostic::in_file(file.display().to_string(), "these results need a name")
                .fix("add --name NAME; for benchmarks, name their folder"))
        }
        (None, Some(_)) => {
            let message = "this is no `properties` file, and holds none";
            Err(Diagnostic::in_file(args.from.display().to_string(), message)
                .fix("name the folder NAME-eval that Lab's `fetch` step makes"))
        }
    }
}

fn benchmarks(context: &Context, from: &Path, prefix: &str, source: Option<String>) -> Result {
    let (root, _) = context.locate()?;
    let Imported { domains, suites, skipped, skipped_suites } =
        import(&root, from, prefix, source)?;
    skipped.iter().chain(&skipped_suites).for_each(|fault| note!("{fault}\n"));
    let changed = domains.iter().filter(|domain| domain.added > 0);
    let mut lines: Vec<_> = changed
        .map(|domain| format!("{}: {}\n", domain.name, count(domain.added, "task")))
        .collect();
    lines.push(format!(
        "Imported {} into {}; {} here already; skipped {}.\n",
        count(domains.iter().map(|domain| domain.added).sum(), "task"),
        count(lines.len(), "domain"),
        domains.iter().map(|domain| domain.present).sum::<usize>(),
        count(skipped.len(), "file"),
    ));
    if suites > 0 || !skipped_suites.is_empty() {
        let (added, skipped) = (count(suites, "suite"), skipped_suites.len());
        lines.push(format!("Added {added} from suites.py; skipped {skipped}.\n"));
    }
    emit(&printable(&lines.concat()))?;
    Ok(if domains.is_empty() { Ending::Wrong } else { Ending::Success })
}

fn results(
    context: &Context,
    file: &Path,
    name: String,
    description: Option<String>,
    args: ResultsArgs,
) -> Result {
    let ResultsArgs { time, solved, outcome, cost, time_limit, memory_limit, .. } = args;
    let request = ResultsRequest {
        name,
        description,
        bounds: args.bounds.map(|file| (file, args.bounds_within.unwrap_or_default())),
        is_public: args.public,
        choices: Choices { solved, outcome, cost, time },
        time_limit,
        memory_limit,
    };
    let (root, around) = context.locate()?;
    let ImportedResults { properties: all, attributes, assumed_time_limit, bounded, files } =
        import_results((&root, &around.cache), file, &request)?;
    let taken = |name: Option<&String>| {
        name.filter(|it| all.attribute(it).is_some())
            .map_or("nothing".into(), |it| format!("`{it}`"))
    };
    let mut lines = vec![
        format!(
            "Imported {} of {} on {}.",
            count(all.runs.len(), "run"),
            count(all.algorithms.len(), "planner"),
            count(all.tasks.len(), "task")
        ),
        format!(
            "Took {} for solved, {} for other outcomes, {} for the cost and {} for the time.",
            taken(Some(&attributes.solved)),
            taken(Some(&attributes.outcome)),
            taken(Some(&attributes.cost)),
            taken(attributes.time.as_ref()),
        ),
        format!("Took {} as metrics.", count(attributes.metrics.len(), "attribute")),
    ];
    lines.extend(bounded.map(|tasks| format!("Found bounds for {}.", count(tasks, "task"))));
    lines.extend(assumed_time_limit.map(|limit| {
        format!("The file states no time limit, so scores assume {}.", duration(limit))
    }));
    lines.push(format!("To choose otherwise, edit {}.", files[1]));
    lines.push(format!("To see them: {} report {}\n", context.invocation(), request.name));
    emit(&printable(&lines.join("\n")))?;
    Ok(Ending::Success)
}
