use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::context::Which;
use super::output::emit;
use super::{Context, Ending, Result};
use crate::analysis::{self, Analysis, Changes, Grid, Scoring, Track};
use crate::base::diagnostic::{Diagnostic, suggest};
use crate::export::{self, Against, Document, Export, Render};
use crate::lab::views::TaskChoice;
use crate::lab::{Scope, Surroundings, Time, tasks_among};
use crate::note;
use crate::results::{Baseline, Colours, Results, Selector, is_link};

/// Show the analysis of an experiment
#[derive(clap::Args)]
#[command(after_help = "Examples:
  planalyze report quickstart
  planalyze report quickstart --format latex > tables.tex
  planalyze report new --against old
  planalyze report versions/fd@26.6 --against versions/fd@24.6")]
pub struct Args {
    /// EXPERIMENT, EXPERIMENT[@STATE][/PLANNER], or the link to a sealed page
    experiment: String,
    #[arg(long, value_parser = formats(), default_value = export::ALL[0].name)]
    format: &'static Export,
    /// A completed state, by the id in its address or BibTeX entry
    #[arg(long, value_name = "STATE")]
    at: Option<String>,
    /// As it was after this much CPU time, such as 5m
    #[arg(long, value_name = "TIME")]
    time: Option<Time>,
    /// What it gained and lost against EXPERIMENT[@STATE][/PLANNER], or one of its own planners
    #[arg(long, value_name = "OTHER")]
    against: Option<String>,
    /// Show only this planner, with the same figures; give it once for each
    #[arg(long = "planner", value_name = "NAME")]
    planners: Vec<String>,
    /// Only these tasks: a domain, a domain/glob or an @suite; give it once for each
    #[arg(long, value_name = "ITEM", conflicts_with = "against")]
    tasks: Vec<String>,
    /// Only the tasks for which this holds, such as "any(time > 1)"
    #[arg(long = "where", value_name = "EXPRESSION", conflicts_with = "against")]
    condition: Option<String>,
    /// Only this declared table or figure; give it once for each
    #[arg(long, value_name = "NAME", conflicts_with_all = ["against", "planners", "tasks", "condition"])]
    show: Vec<String>,
    /// The competition's rule: an invalid or suboptimal plan zeroes the planner's domain
    #[arg(long, conflicts_with = "against")]
    zero_domains: bool,
    /// All rules of IPC 2023: that one, disqualification, and the better of a domain's variants
    #[arg(long, value_name = "TRACK", conflicts_with = "against")]
    competition: Option<Track>,
    /// Count unverified runs as solved
    #[arg(long, conflicts_with = "against")]
    count_unverified: bool,
    #[command(flatten)]
    which: Which,
}

fn formats() -> impl TypedValueParser<Value = &'static Export> {
    let names = export::ALL.iter().map(|export| PossibleValue::new(export.name).help(export.help));
    PossibleValuesParser::new(names)
        .try_map(|name| export::ALL.iter().copied().find(|it| it.name == name).ok_or("unknown"))
}

pub fn run(context: &Context, args: Args) -> Result {
    let mut selector = Selector::parse(&args.experiment);
    if let (Some(state), Some(at)) = (selector.state, &args.at) {
        return Err(
            Diagnostic::new(format!("two states are named: `{state}` and `{at}`")).fix("keep one")
        );
    }
    selector.state = selector.state.or(args.at.as_deref());
    let (credit, mut results) =
        context.results(selector.experiment, selector.state, args.time, args.which)?;
    // A figure has the site's colours, which depend on the lab's other experiments.
    if matches!(args.format.render, Render::Analysis { shows_colours: true, .. })
        && !is_link(selector.experiment)
    {
        match context.lab(Scope::Experiments(&[])) {
            Ok(lab) => results = results.coloured(&Colours::of(&lab)),
            Err(_) => {
                note!("The colours may not be the site's, as `planalyze check` finds faults.")
            }
        }
    }
    let names = selector.planner.into_iter().chain(args.planners.iter().map(String::as_str));
    let chosen = names.map(|name| results.planner(name));
    let chosen: Vec<usize> =
        chosen.collect::<Result<indexmap::IndexSet<_>>>()?.into_iter().collect();
    if let Some(other) = &args.against {
        return against(context, &args, (&selector, &results), &chosen, other);
    }
    let options = Scoring {
        zero_domains: args.zero_domains || args.competition.is_some(),
        count_unverified: args.count_unverified,
        competition: args.competition,
    };
    if matches!(args.format.render, Render::Runs(_)) && options != Scoring::default() {
        return Err(Diagnostic::new(format!(
            "--format {} lists runs as they were judged",
            args.format.name
        ))
        .fix("leave out --zero-domains, --competition and --count-unverified"));
    }
    let choice = choice(context, &args, &results)?;
    // It is not the cited page.
    results.citation.take_if(|_| choice.is_some());
    let mut grid = Grid::new(&results, options);
    if let Some(choice) = &choice {
        let text = choice.condition.as_deref().unwrap_or_default();
        grid.choose(choice).map_err(|mistake| mistake.in_option("--where", text))?;
    }
    let shown = (!chosen.is_empty()).then(|| analysis::narrow(results.clone(), &chosen));
    let mut analysis = Analysis::on(grid);
    if let Some(shown) = &shown {
        analysis = analysis.view(shown, &chosen);
    }
    if !args.format.shows_warnings() {
        analysis.checks.iter().for_each(|check| note!("{}", check.message));
    }
    if !args.show.is_empty() {
        return show(analysis, &args);
    }
    let mut report = Vec::new();
    args.format.write(&analysis, Some(&credit), &mut report)?;
    emit(&String::from_utf8_lossy(&report))?;
    // The process is about to end, and freeing every run takes a while.
    drop(analysis);
    std::mem::forget(results);
    Ok(Ending::Success)
}

fn choice(context: &Context, args: &Args, results: &Results) -> Result<Option<TaskChoice>> {
    let mut choice = TaskChoice {
        items: args.tasks.clone(),
        places: Vec::new(),
        condition: args.condition.clone(),
    };
    if !choice.items.is_empty() {
        let names =
            results.layout.tasks.iter().map(|row| (row.domain.clone(), row.problem.clone()));
        // A link needs no lab.
        let bare = |_| (context.dir.clone(), Surroundings::bare(&context.dir, context.access));
        let (root, around) = context.locate().unwrap_or_else(bare);
        choice.places = tasks_among((&root, &around), &choice.items, &Vec::from_iter(names))?;
    }
    Ok(Some(choice).filter(|choice| *choice != TaskChoice::default()))
}

fn show(mut analysis: Analysis, args: &Args) -> Result {
    let names = Vec::from_iter(analysis.views.iter().map(|view| view.name));
    if let Some(name) = args.show.iter().find(|name| !names.contains(&name.as_str())) {
        let message = format!("the experiment declares no table or figure `{name}`");
        return Err(Diagnostic::new(message).fix(suggest(name, names)));
    }
    analysis.views.retain(|view| args.show.iter().any(|name| name == view.name));
    let Render::Document(render) = args.format.render else {
        return Err(Diagnostic::new("--show has no such format")
            .fix("use table, markdown or latex; the whole report's JSON has them under `views`"));
    };
    emit(&render(&Document::of_views(&analysis)))?;
    Ok(Ending::Success)
}

fn against(
    context: &Context,
    args: &Args,
    (own, after): (&Selector, &Results),
    chosen: &[usize],
    other: &str,
) -> Result {
    let load =
        |it: &Selector| Ok(context.results(it.experiment, it.state, args.time, args.which)?.1);
    let baseline = Baseline::choose((own, after), chosen, other, load)?;
    let before = &*baseline.results;
    let [new, old] = [after, before].map(|results| Grid::new(results, Scoring::default()));
    let mut changes = Changes::between(&new, &old, &baseline.pairs);
    if !chosen.is_empty() {
        let name = |&planner: &usize| after.layout.planners[planner].name.as_str();
        changes.show_only(&Vec::from_iter(chosen.iter().map(name)));
    }
    let against = Against { after, before, changes };
    let report = args.format.against(&against).ok_or_else(|| {
        let others = export::ALL.iter().filter(|it| it.has_against()).map(|it| it.name);
        let others = Vec::from_iter(others).join(", ");
        Diagnostic::new("--against has no such format").fix(format!("use one of {others}"))
    })?;
    if !args.format.shows_warnings() {
        against.changes.warnings.iter().for_each(|warning| note!("{warning}"));
    }
    emit(&report)?;
    Ok(Ending::Success)
}
