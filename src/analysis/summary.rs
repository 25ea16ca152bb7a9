//! Gathers an experiment's figures into one value.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::checks::{self, CrossCheck};
use super::chosen::Chosen;
use super::grid::{Grid, Scoring};
use super::metrics::{self, MetricSummary, TextSummary};
use super::pairs::{self, Pair};
use super::scores::{self, Scores};
use super::views::{self, ComputedView};
use crate::lab::Outcome;
use crate::results::Results;

/// Everything that reports and pages say about an experiment. Its fields are the JSON export's.
#[derive(Debug, Serialize)]
pub struct Analysis<'a> {
    #[serde(skip)]
    pub grid: Grid<'a>,
    /// The result in a few sentences.
    pub finding: String,
    /// The first of them.
    #[serde(skip)]
    pub headline: String,
    /// The domains in which the two best planners differ most.
    pub places: Option<String>,
    pub complete: bool,
    pub options: Scoring,
    pub tasks: usize,
    /// The tasks that every started planner has finished. All comparisons are over these.
    pub counted_tasks: usize,
    /// Those of them that ran on more than one CPU model.
    pub mixed_cpu_tasks: usize,
    pub runs: usize,
    pub finished_runs: usize,
    /// The experiment's planners that a view leaves out.
    pub hidden_planners: Vec<&'a str>,
    /// Present where a view leaves out tasks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chosen_tasks: Option<Chosen>,
    /// The gravest first.
    pub checks: Vec<CrossCheck>,
    /// In the experiment's order, as is every list with an item for each planner.
    pub planners: Vec<PlannerSummary<'a>>,
    pub virtual_best: Scores,
    pub domains: Vec<DomainSummary<'a>>,
    pub metrics: Vec<MetricSummary>,
    pub text_metrics: Vec<TextSummary<'a>>,
    /// Every two started planners, the better ranked as `a`.
    pub pairs: Vec<Pair<'a>>,
    /// The declared tables and figures. Each has its own planners and tasks, so a view has none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub views: Vec<ComputedView<'a>>,
    /// Planner indices: by tasks solved, then quality, then PAR-2. Those not started come last.
    #[serde(skip)]
    pub ranking: Vec<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct PlannerSummary<'a> {
    pub name: &'a str,
    /// Absent until it has finished a run.
    #[serde(flatten)]
    pub scores: Option<Scores>,
    /// With repeats: the fewest and the most tasks solved under one repeat number.
    pub coverage_range: Option<[usize; 2]>,
    /// With repeats: the median over solved tasks of (slowest - fastest) / median time.
    pub time_spread: Option<f64>,
    #[serde(flatten)]
    pub runs: RunCounts,
}

/// All of a planner's runs on some tasks, counted in comparisons or not.
#[derive(Clone, Debug, Serialize)]
pub struct RunCounts {
    pub outcomes: BTreeMap<Outcome, usize>,
    pub pending: usize,
    /// Runs that were executed more than once.
    pub retried: usize,
}

#[derive(Debug, Serialize)]
pub struct DomainSummary<'a> {
    /// Of a domain, or of a group.
    pub name: &'a str,
    pub domains: BTreeSet<&'a str>,
    pub tasks: usize,
    pub counted_tasks: usize,
    /// Absent for a planner that has not started, or was not run on any of its tasks.
    pub planners: Vec<Option<Scores>>,
    pub runs: Vec<RunCounts>,
    pub virtual_best: Scores,
}

impl<'a> Analysis<'a> {
    pub fn of(results: &'a Results) -> Analysis<'a> {
        Analysis::with(results, Scoring::default())
    }

    pub fn with(results: &'a Results, options: Scoring) -> Analysis<'a> {
        Analysis::on(Grid::new(results, options))
    }

    pub fn on(grid: Grid<'a>) -> Analysis<'a> {
        let Grid { results, options, .. } = grid;
        let counted: Vec<usize> = grid.counted().collect();
        let (overall, virtual_best) = scores::over(&grid, &counted);
        let planners: Vec<PlannerSummary> = (overall.into_iter().enumerate())
            .map(|(planner, scores)| PlannerSummary::new(&grid, planner, scores))
            .collect();
        let domains = grid.domains.iter().map(|domain| {
            let (mut planners, virtual_best) = scores::over(&grid, &domain.counted);
            let tally = |planner| RunCounts::of(&grid, planner, domain.tasks.iter().copied());
            let runs: Vec<RunCounts> = (0..planners.len()).map(tally).collect();
            for (scores, runs) in planners.iter_mut().zip(&runs) {
                scores.take_if(|_| runs.outcomes[&Outcome::NotRun] == domain.tasks.len());
            }
            let rows = domain.tasks.iter().map(|&task| results.layout.tasks[task].domain.as_str());
            DomainSummary {
                domains: rows.collect(),
                name: domain.name,
                tasks: domain.tasks.len(),
                counted_tasks: domain.counted.len(),
                runs,
                planners,
                virtual_best,
            }
        });
        let ranking = rank(&planners);
        let pairs = pairs::all(&grid, &ranking);
        let analysis = Analysis {
            finding: String::new(),
            headline: String::new(),
            places: None,
            complete: results.is_complete(),
            options,
            tasks: grid.domains.iter().map(|domain| domain.tasks.len()).sum(),
            counted_tasks: counted.len(),
            mixed_cpu_tasks: grid.mixed_tasks(),
            hidden_planners: Vec::new(),
            chosen_tasks: grid.choice.clone(),
            views: views::all(&grid),
            runs: results.layout.size(),
            finished_runs: results.runs.len(),
            checks: checks::all(&grid, &[]),
            planners,
            virtual_best,
            domains: domains.collect(),
            metrics: metrics::numbers(&grid),
            text_metrics: metrics::texts(&grid),
            pairs,
            ranking,
            grid,
        };
        analysis.worded()
    }

    pub fn results(&self) -> &'a Results {
        self.grid.results
    }

    pub fn has_costs(&self) -> bool {
        self.grid.has_costs(self.grid.counted())
    }

    /// The outcomes that some run has.
    pub fn outcomes(&self) -> Vec<Outcome> {
        let occurs = |outcome: &Outcome| self.planners.iter().any(|p| p.runs.outcomes[outcome] > 0);
        Outcome::ALL.into_iter().filter(occurs).collect()
    }
}

impl<'a> PlannerSummary<'a> {
    fn new(grid: &Grid<'a>, planner: usize, scores: Option<Scores>) -> PlannerSummary<'a> {
        let layout = &grid.results.layout;
        let repeated = layout.repeats > 1 && scores.is_some();
        let is_chosen = |task: &usize| grid.choice.as_ref().is_none_or(|it| it.has[*task]);
        let chosen = Vec::from_iter((0..layout.tasks.len()).filter(is_chosen));
        PlannerSummary {
            name: &layout.planners[planner].name,
            scores,
            coverage_range: repeated.then(|| scores::coverage_range(grid, planner)),
            time_spread: (repeated && layout.repeats_of(planner) > 1)
                .then(|| scores::time_spread(grid, planner))
                .flatten(),
            runs: RunCounts::of(grid, planner, chosen.into_iter()),
        }
    }
}

impl RunCounts {
    fn of(grid: &Grid, planner: usize, tasks: impl ExactSizeIterator<Item = usize>) -> RunCounts {
        let outcomes = Outcome::ALL.into_iter().map(|outcome| (outcome, 0)).collect();
        let pending = tasks.len() * grid.results.layout.repeats_of(planner) as usize;
        let mut tally = RunCounts { outcomes, pending, retried: 0 };
        for run in tasks.flat_map(|task| grid.entry(planner, task).runs) {
            *tally.outcomes.entry(run.judgement.outcome).or_default() += 1;
            tally.pending -= 1;
            tally.retried += usize::from(run.attempts > 1);
        }
        tally
    }
}

fn rank(planners: &[PlannerSummary]) -> Vec<usize> {
    let sort = |some: &mut [usize], by_quality: bool| {
        let key = |planner: usize| {
            let scores = planners[planner].scores?;
            // Sums of the same shares in another order must tie.
            let quality = scores.quality.filter(|_| by_quality).map(|it| (it * 1e9).round());
            Some((scores.coverage, quality, -scores.par2.unwrap_or(0.0)))
        };
        some.sort_by(|&a, &b| key(b).partial_cmp(&key(a)).unwrap_or(std::cmp::Ordering::Equal));
    };
    // Quality orders only those that have one, within the places that they hold without it.
    let mut ranking = Vec::from_iter(0..planners.len());
    sort(&mut ranking, false);
    let has_quality =
        |planner: usize| planners[planner].scores.is_some_and(|it| it.quality.is_some());
    let mut rated = Vec::from_iter(ranking.iter().copied().filter(|&it| has_quality(it)));
    sort(&mut rated, true);
    let places = ranking.iter_mut().filter(|planner| has_quality(**planner));
    places.zip(rated).for_each(|(place, planner)| *place = planner);
    ranking
}
