//! The pages of planners and domains, with what the shown experiments say of them.

use std::collections::{BTreeSet, HashMap};

use serde::Serialize;
use serde_json::{Value, json};

use super::identity::Approvers;
use super::logs::readable;
use super::{Result, Site, home};
use crate::analysis::{Analysis, figure, improves};
use crate::base::id::Id;
use crate::judge::Run;
use crate::lab::{DEFAULT_CONFIG, Domain, Kind, Launch, Method, Outcome, Planner, PlannerEntry};
use crate::results::Results;
use crate::source::is_on_network;
use crate::store::Source;

/// How much of a domain file its page shows.
const PDDL_BYTES: usize = 100_000;

#[derive(Default)]
pub struct CatalogPages<'a> {
    /// By planner.
    history: HashMap<String, Vec<Value>>,
    /// By the task's digest.
    best: HashMap<Id, (&'a Results, &'a Run)>,
}

/// Its tasks may be many thousands, so they do not take the way through a [`Value`].
#[derive(Serialize)]
struct DomainPage<'a> {
    tasks: Vec<TaskRow<'a>>,
    #[serde(flatten)]
    rest: Value,
}

#[derive(Serialize)]
struct TaskRow<'a> {
    problem: &'a str,
    best: Option<Best<'a>>,
}

/// A run that solved a task best.
#[derive(Serialize)]
struct Best<'a> {
    cost: Option<String>,
    experiment: &'a str,
    planner: &'a str,
    domain: &'a str,
    task: String,
    repeat: u32,
    trials: bool,
}

impl<'a> CatalogPages<'a> {
    /// `state` is the manifest of an earlier state.
    pub fn add_history(&mut self, analysis: &Analysis, state: Option<Id>) {
        let results = analysis.results();
        let date = home::date(results);
        let all = || analysis.planners.iter().filter_map(|planner| planner.scores);
        for &index in analysis.ranking.iter().filter(|_| analysis.counted_tasks > 0) {
            let Some(scores) = analysis.planners[index].scores else { continue };
            let column = &results.layout.planners[index];
            self.history.entry(column.planner.clone()).or_default().push(json!({
                "experiment": results.layout.experiment,
                "page": format!("{}.html", state.map_or("index".into(), Id::short)),
                "date": date,
                "trials": results.source == Source::Trials,
                "partial": !analysis.complete,
                "index": results.colours[index],
                "name": column.name,
                "version": column.version,
                "solved": scores.coverage,
                "tasks": analysis.counted_tasks,
                "agile": figure::score(scores.agile),
                "rank": 1 + all().filter(|other| other.coverage > scores.coverage).count(),
                "planners": all().count(),
            }));
        }
    }

    /// Earlier states are left out, since their runs may have been retracted.
    pub fn add_solutions(&mut self, results: &'a Results) {
        for run in results
            .runs
            .iter()
            .filter(|run| run.judgement.outcome == Outcome::Solved && !run.is_imported())
        {
            let task = results.layout.tasks[run.cell.task].digest;
            let best = self.best.entry(task).or_insert((results, run));
            let (own, held) = (&run.judgement, &best.1.judgement);
            let beats =
                |a: Option<f64>, b| a.zip(b).is_some_and(|(a, b)| improves(a, b, own.maximize));
            let sooner = (results.source == Source::Trials, own.solved_at)
                < (best.0.source == Source::Trials, held.solved_at);
            if beats(own.cost, held.cost) || (sooner && !beats(held.cost, own.cost)) {
                *best = (results, run);
            }
        }
    }

    pub(super) fn write(mut self, site: &Site) -> Result {
        let lab = site.reader.lab;
        let mut planners = Vec::new();
        for planner in lab.planners.values() {
            let mut history = self.history.remove(&planner.name).unwrap_or_default();
            let key = |row: &Value| (row["date"].to_string(), row["page"] == "index.html");
            history.sort_by_cached_key(|row| std::cmp::Reverse(key(row)));
            let context = planner_context(site, planner, history);
            site.page(&format!("planners/{}/index.html", planner.name), "planner.html", &context)?;
            planners.push(context);
        }
        site.page("planners/index.html", "planners.html", &json!({ "planners": planners }))?;
        let domains = lab.domains.values().map(|domain| self.domain(site, domain));
        let domains = domains.collect::<Result<Vec<_>>>()?;
        site.page("domains/index.html", "domains.html", &json!({ "domains": domains }))
    }

    /// Writes a domain's page, and returns its line for the index.
    fn domain(&self, site: &Site, domain: &Domain) -> Result<Value> {
        let found: Vec<_> = domain.tasks.iter().map(|task| self.best.get(&task.digest)).collect();
        let solved = || found.iter().flatten();
        let best = |&(results, run): &(&'a Results, &'a Run)| {
            let row = &results.layout.tasks[run.cell.task];
            Best {
                cost: run.judgement.cost.map(|cost| cost.to_string()),
                experiment: &results.layout.experiment,
                planner: &results.layout.planners[run.cell.planner].name,
                domain: &row.domain,
                task: row.name(),
                repeat: run.cell.repeat,
                trials: results.source == Source::Trials,
            }
        };
        let tasks = (domain.tasks.iter().zip(&found))
            .map(|(task, found)| TaskRow { problem: &task.problem, best: found.map(best) });
        let rest = json!({
            "name": domain.name,
            "description": domain.description,
            "source": domain.source,
            "approval": Approvers::of(site.reader, Kind::Domain, &domain.name),
            "costs": solved().any(|(_, run)| run.judgement.cost.is_some()),
            "maximized": solved().any(|(_, run)| run.judgement.maximize),
            "pddl": kept_files(domain)?,
        });
        let context = DomainPage { tasks: tasks.collect(), rest };
        site.page(&format!("domains/{}/index.html", domain.name), "domain.html", &context)?;
        Ok(json!({
            "name": domain.name,
            "description": domain.description,
            "tasks": domain.tasks.len(),
            "solved": solved().count(),
            "trials": solved().any(|(results, _)| results.source == Source::Trials),
        }))
    }
}

/// The files that validation reads of the first task, as an example of the others.
fn kept_files(domain: &Domain) -> Result<Vec<Value>> {
    let kept = Vec::from_iter(domain.tasks.iter().map(|task| task.kind.kept()));
    let files = domain.tasks.iter().take(1).flat_map(|task| task.kept()).enumerate().map(|(role, file)| {
        let content = file.read()?;
        Ok(json!({
            "text": readable(&content[..content.len().min(PDDL_BYTES)]),
            "cut": content.len() > PDDL_BYTES,
            "file": file.path.file_name().map(|name| name.to_string_lossy()),
            "files": kept.iter().map(|digests| digests.get(role)).collect::<BTreeSet<_>>().len(),
        }))
    });
    files.collect()
}

fn planner_context(site: &Site, planner: &PlannerEntry, history: Vec<Value>) -> Value {
    let config = |planner: &Planner| {
        json!({
            "name": planner.config,
            "description": planner.description,
            "optimal": planner.optimal,
            "command": super::experiment::command_pattern(&planner.command),
        })
    };
    let versions = planner.versions.iter().map(|version| {
        let runs_as = version.planners.first().map(|planner| match &planner.program.launch {
            Launch::Builtin(_) => "built in",
            Launch::Host { .. } => "on the host",
            Launch::Source(source) => match source.method {
                Method::Docker(_) => "Dockerfile",
                Method::Apptainer(_) => "Apptainer recipe",
                Method::Host { .. } => "on the host",
            },
            Launch::Image { .. } => "image",
            Launch::Dockerfile { .. } => "Dockerfile",
            Launch::Apptainer { .. } => "Apptainer recipe",
            Launch::SifFile(_) | Launch::Sif { .. } => "Apptainer image",
        });
        // A path would say nothing to a reader.
        let source = version.planners.first().and_then(|planner| planner.program.source());
        let address = source.map(|it| &it.address).filter(|address| is_on_network(address));
        let has_default =
            version.planners.iter().any(|it| it.config.as_deref() == Some(DEFAULT_CONFIG));
        let planners = version.planners.iter().filter(|it| it.config.is_some() || !has_default);
        json!({
            "name": version.name,
            "description": version.description,
            "runs_as": runs_as,
            "source": address,
            "rev": source.map(|it| &it.rev),
            "configs": planners.map(config).collect::<Vec<_>>(),
        })
    });
    json!({
        "name": planner.name,
        "description": planner.description,
        "url": planner.url,
        "approval": Approvers::of(site.reader, Kind::Planner, &planner.name),
        "versions": versions.collect::<Vec<_>>(),
        "history": history,
    })
}
