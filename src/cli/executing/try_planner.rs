use super::progress::Display;
use crate::base::diagnostic::Diagnostic;
use crate::base::diagnostic::suggest;
use crate::base::text::printable;
use crate::cli::output::{emit, table};
use crate::cli::{Context, Ending, Result, log};
use crate::lab::{DEFAULT_CONFIG, Lab, Outcome, Planner, Scope, Time, Use, smallest_task};
use crate::runner::{Tried, try_once};

/// Run one planner on one task, and show what each pattern matched; nothing is stored
#[derive(clap::Args)]
#[command(after_help = "Example:\n  planalyze try baseline:greedy courier")]
pub struct Args {
    /// `planner@version:config`; by default its last version, and its `default` or first config
    planner: String,
    /// `domain/problem`, or a domain; by default the smallest task that suits the planner
    task: Option<String>,
    /// The CPU time limit
    #[arg(long, value_name = "TIME", default_value = "30s")]
    time: Time,
    /// Let a planner with `host = true` run on this computer, with no container
    #[arg(long)]
    allow_host: bool,
}

pub fn run(context: &Context, args: Args) -> Result {
    let lab = context.lab(Scope::Planner(&args.planner))?;
    let planner = find_planner(&lab, &args.planner)?;
    if let Some(fault) = planner.program.lacking() {
        return Err(fault.clone());
    }
    if planner.program.is_host() && !args.allow_host {
        return Err(format!(
            "{} would run with no container; if you trust it, pass --allow-host",
            planner.name
        )
        .into());
    }
    let tasks = || lab.domains.values().flat_map(|domain| &domain.tasks);
    let wanted = args.task.as_deref().map(|name| name.trim_end_matches(".pddl"));
    let task = tasks()
        .find(|task| wanted == Some(&task.name()))
        .or_else(|| smallest_task(&lab, wanted, planner));
    let task = task.ok_or_else(|| {
        let name = wanted.unwrap_or_default();
        Diagnostic::new(format!("there is no task `{name}`"))
            .fix(suggest(name, tasks().map(|task| task.name())))
    })?;

    let tried = try_once(
        planner,
        task,
        lab.limits.with_time(args.time.millis),
        &lab.machines["default"],
        &mut Display::new(),
    )?;
    let run = &tried.results.runs[0];
    let parts = [
        log::files(run, &tried.logs)?,
        patterns(planner, &tried),
        log::facts(&tried.results, run)?,
    ];
    emit(&printable(
        &parts
            .iter()
            .filter(|part| !part.is_empty())
            .map(|part| part.trim_start())
            .collect::<Vec<_>>()
            .join("\n"),
    ))?;
    let is_faulty = matches!(run.judgement.outcome, Outcome::Error | Outcome::Invalid);
    Ok(if is_faulty { Ending::Wrong } else { Ending::Success })
}

fn find_planner<'l>(lab: &'l Lab, wanted: &str) -> Result<&'l Planner> {
    let Use { planner: entry, version, config } = Use::of(wanted);
    // Newest version first, and within it the configs before the bare version.
    let versions = || lab.planners.values().flat_map(|entry| entry.versions.iter().rev());
    let planners = || {
        versions()
            .flat_map(|version| version.planners.iter().skip(1).chain(version.planners.first()))
    };
    let fits = |planner: &&Planner| {
        planner.entry == entry
            && version.is_none_or(|version| planner.version == version)
            && (config.is_none() || planner.config.as_deref() == config)
    };
    let unknown = || {
        Diagnostic::new(format!("there is no planner `{wanted}`"))
            .fix(suggest(wanted, planners().map(|planner| &planner.name)))
    };
    let first = planners().find(fits).ok_or_else(unknown)?;
    let is_default =
        |it: &&Planner| it.version == first.version && it.config.as_deref() == Some(DEFAULT_CONFIG);
    Ok(planners().filter(fits).find(is_default).unwrap_or(first))
}

fn patterns(planner: &Planner, tried: &Tried) -> String {
    let metrics = planner.rules.metrics.iter().zip(&tried.reading.metrics).map(|(rule, value)| {
        let regex = crate::lab::compile_pattern(&rule.pattern).ok();
        let first = tried
            .logs
            .texts()
            .flat_map(|text| [&text.head, &text.tail])
            .find_map(|text| regex.as_ref()?.find(text));
        let result = match (value, first) {
            (Some(value), _) => value.to_string(),
            (None, Some(found)) => {
                format!("no number in {:.60}", String::from_utf8_lossy(found.as_bytes()))
            }
            (None, None) => "no match".to_owned(),
        };
        [rule.name.clone(), rule.pattern.clone(), result]
    });
    let outcomes = planner.rules.outcomes.iter().enumerate().map(|(index, rule)| {
        let lists = [("exit", &rule.exit), ("signal", &rule.signal)]
            .into_iter()
            .filter(|(_, list)| !list.is_empty());
        let conditions: Vec<String> = lists
            .map(|(key, list)| format!("{key} {list:?}"))
            .chain(rule.pattern.clone())
            .collect();
        let result = match tried.reading.rule {
            Some(first) if first == index => "holds",
            Some(first) if first < index => "not reached",
            _ => "does not hold",
        };
        [format!("outcome {}", rule.is), conditions.join(" and "), result.to_owned()]
    });
    let rows: Vec<_> = metrics.chain(outcomes).collect();
    if rows.is_empty() { String::new() } else { table(["rule", "pattern", "result"], rows) }
}
