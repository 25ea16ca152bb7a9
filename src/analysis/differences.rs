//! How one planner's figures differ from its counterpart's: by domain, by metric and by task.

use indexmap::IndexMap;
use serde::Serialize;

use super::grid::{Grid, TaskRuns, improves};
use super::metrics::{Aggregate, Measure};
use super::rule::{Rule, TIME_FLOOR};

/// A task is listed if one planner takes so many times as long, and so many seconds more.
const NOTABLE_RATIO: f64 = 2.0;
const NOTABLE_SECONDS: f64 = 0.1;

/// One side of a comparison: a planner of a grid.
pub(super) type Party<'g, 'a> = (&'g Grid<'a>, usize);

#[derive(Debug, Serialize)]
pub struct Differences {
    /// Those with a task that both have finished.
    pub domains: Vec<DomainChange>,
    pub metrics: Vec<MetricChange>,
    /// The tasks that both solved in very different times, from the most slowed to the most sped up.
    pub times: Vec<TimeChange>,
}

#[derive(Debug, Serialize)]
pub struct DomainChange {
    pub domain: String,
    pub tasks: usize,
    pub gained: usize,
    pub lost: usize,
}

#[derive(Debug, Serialize)]
pub struct MetricChange {
    #[serde(flatten)]
    pub measure: Measure,
    #[serde(flatten)]
    pub rule: Rule,
    #[serde(flatten)]
    pub overall: Shift,
    /// In the order of [`Differences::domains`].
    pub domains: Vec<Shift>,
}

#[derive(Debug, Serialize)]
pub struct Shift {
    /// The tasks that both solved with a value.
    pub tasks: usize,
    /// Those on which the values differ.
    pub changed: usize,
    pub before: Option<f64>,
    pub after: Option<f64>,
    /// `after` over `before`, where both are positive.
    pub ratio: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct TimeChange {
    pub task: String,
    pub before: f64,
    pub after: f64,
}

impl TimeChange {
    pub fn ratio(&self) -> f64 {
        self.after.max(TIME_FLOOR) / self.before.max(TIME_FLOOR)
    }
}

/// The tasks that both have finished, with their places on each side.
struct Paired<'g, 'a> {
    /// Before, then after.
    parties: [Party<'g, 'a>; 2],
    tasks: Vec<[usize; 2]>,
    /// Indices into `tasks`.
    domains: IndexMap<&'a str, Vec<usize>>,
}

impl<'g, 'a> Paired<'g, 'a> {
    fn entries(&self, task: usize) -> [&'g TaskRuns<'a>; 2] {
        [0, 1].map(|side| self.parties[side].0.entry(self.parties[side].1, self.tasks[task][side]))
    }

    fn domain(&self, (name, tasks): (&&str, &Vec<usize>)) -> DomainChange {
        let count = |wanted| {
            tasks.iter().filter(|&&it| self.entries(it).map(TaskRuns::solved) == wanted).count()
        };
        let (gained, lost) = (count([false, true]), count([true, false]));
        DomainChange { domain: name.to_string(), tasks: tasks.len(), gained, lost }
    }

    fn time(&self, task: usize) -> Option<TimeChange> {
        let [old, new] = self.entries(task);
        let (before, after) =
            old.known_time().zip(new.known_time()).filter(|_| old.shares_cpu(new))?;
        let task = self.parties[1].0.task_name(self.tasks[task][1]);
        let change = TimeChange { task, before, after };
        let ratio = change.ratio().max(change.ratio().recip());
        (ratio >= NOTABLE_RATIO && (after - before).abs() >= NOTABLE_SECONDS).then_some(change)
    }

    /// Under its rule, and also under the mean where that rule gives no figure.
    fn metric(&self, measures: [&Measure; 2]) -> Vec<MetricChange> {
        let mut columns = [0, 1].map(|side| {
            let (grid, planner) = self.parties[side];
            let column = measures[side].column(grid, planner);
            Vec::from_iter(self.tasks.iter().map(|places| column[places[side]]))
        });
        for (task, value) in columns[0].iter_mut().enumerate() {
            let [old, new] = self.entries(task);
            if measures[1].is_timed && !old.shares_cpu(new) {
                *value = None;
            }
        }
        let values = |task: usize| columns[0][task].zip(columns[1][task]);
        let with_values = |tasks: &Vec<usize>| {
            Vec::from_iter(tasks.iter().copied().filter(|&task| values(task).is_some()))
        };
        let common = Vec::from_iter(self.domains.values().map(with_values));
        let differs = |&&task: &&usize| {
            values(task).is_some_and(|(a, b)| improves(a, b, true) || improves(a, b, false))
        };
        let shift = |Aggregate { tasks, values }: Aggregate, changed: usize| {
            let (before, after) = (values[0], values[1]);
            let ratio = before.zip(after).filter(|(a, b)| a.min(*b) > 0.0).map(|(a, b)| b / a);
            Shift { tasks, changed, before, after, ratio }
        };
        let under = |rule: Rule| {
            let (overall, domains) = Aggregate::by_domain(rule, &columns, &common);
            let changed = common.iter().map(|tasks| tasks.iter().filter(differs).count());
            let overall = shift(overall, changed.clone().sum());
            let domains = domains.into_iter().zip(changed).map(|(it, n)| shift(it, n)).collect();
            MetricChange { measure: measures[1].clone(), rule, overall, domains }
        };
        let first = under(measures[1].rule());
        match &first.overall {
            Shift { tasks: 0, .. } => Vec::new(),
            Shift { before: Some(_), after: Some(_), .. } => vec![first],
            _ if first.rule == Rule::Mean => vec![first],
            _ => vec![first, under(Rule::Mean)],
        }
    }
}

impl Differences {
    /// `tasks` gives the places, before and after, of the tasks that both have finished.
    pub(super) fn between(parties: [Party; 2], tasks: Vec<[usize; 2]>) -> Differences {
        let mut domains = IndexMap::<_, Vec<_>>::new();
        for (index, [_, task]) in tasks.iter().enumerate() {
            let layout = &parties[1].0.results.layout;
            let domain = layout.scheme.group(&layout.tasks[*task].domain);
            domains.entry(domain).or_default().push(index);
        }
        let [old, new] = parties.map(|(grid, _)| Measure::all(grid.results));
        let paired = Paired { parties, tasks, domains };
        let measures =
            new.iter().filter_map(|it| Some([old.iter().find(|old| old.name == it.name)?, it]));
        let mut times = Vec::from_iter((0..paired.tasks.len()).filter_map(|it| paired.time(it)));
        times.sort_by(|a, b| b.ratio().total_cmp(&a.ratio()));
        Differences {
            domains: paired.domains.iter().map(|domain| paired.domain(domain)).collect(),
            metrics: measures.flat_map(|measures| paired.metric(measures)).collect(),
            times,
        }
    }
}
