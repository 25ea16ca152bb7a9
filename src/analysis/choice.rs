//! Chooses tasks by name and by a condition. No value on a task changes with the choice.

use super::chosen::Chosen;
use super::grid::{Grid, TaskRuns};
use super::metrics::fold_repeats;
use crate::judge::Run;
use crate::lab::expression::{About, Datum, Facts, Mistake, Name};
use crate::lab::views::TaskChoice;
use crate::lab::{Better, Over};
use crate::results::{RunFacts, outcome_datum};

/// Every started planner's runs on one task, with their repeats folded as tables fold them.
struct TaskFacts<'g> {
    grid: &'g Grid<'g>,
    task: usize,
}

impl<'g> TaskFacts<'g> {
    fn folded(&self, entry: &TaskRuns<'g>, name: Name) -> Option<Datum<'g>> {
        let results = self.grid.results;
        let of = |run: &'g Run| RunFacts { layout: &results.layout, run }.of(name);
        let first = of(entry.runs.first()?);
        if entry.runs.iter().all(|run| of(run) == first) {
            return first;
        }
        let metric = if let Name::Metric(place) = name { results.metrics.get(place) } else { None };
        let higher = metric.is_some_and(|metric| metric.better == Better::Higher);
        let said = metric.and_then(|metric| results.layout.scheme.style(&metric.name)?.over);
        let over = if entry.solved() { said.unwrap_or_default() } else { Over::All };
        let number = |run: &Run| RunFacts { layout: &results.layout, run }.of(name)?.number();
        fold_repeats(self.grid, entry, (over, higher), number).map(Datum::Number)
    }
}

impl Facts for TaskFacts<'_> {
    fn get(&self, name: Name, planner: Option<usize>) -> Option<Datum<'_>> {
        let row = &self.grid.results.layout.tasks[self.task];
        let entry = planner.map(|planner| self.grid.entry(planner, self.task));
        match (name, entry.and_then(|entry| Some((entry, entry.outcome?)))) {
            (Name::Domain, _) => Some(Datum::Text(&row.domain)),
            (Name::Problem, _) => Some(Datum::Text(&row.problem)),
            (_, None) => None,
            (Name::Solved, Some((entry, _))) => Some(entry.solved().into()),
            (Name::Outcome, Some((_, outcome))) => Some(outcome_datum(outcome)),
            (Name::Cost, Some((entry, _))) => entry.cost.map(Datum::Number),
            (Name::Time, Some((entry, _))) => {
                entry.time.filter(|_| !entry.runs.iter().any(Run::is_untimed)).map(Datum::Number)
            }
            (_, Some((entry, _))) => self.folded(entry, name),
        }
    }

    fn planners(&self) -> &[usize] {
        &self.grid.started
    }
}

impl Grid<'_> {
    /// A condition is asked only of the tasks that every started planner has finished.
    pub(super) fn chosen(&self, choice: &TaskChoice) -> Result<Chosen, Mistake> {
        let TaskChoice { items, places, condition } = choice.clone();
        let compile = |text: &String| self.results.vocabulary().condition(text, About::Task);
        let compiled = condition.as_ref().map(compile).transpose()?;
        let meets = |task: usize| {
            let facts = TaskFacts { grid: self, task };
            (items.is_empty() || places.binary_search(&task).is_ok())
                && compiled.as_ref().is_none_or(|it| self.is_counted[task] && it.holds(&facts))
        };
        let mut has = vec![false; self.is_counted.len()];
        let all = self.domains.iter().flat_map(|domain| &domain.tasks);
        all.clone().for_each(|&task| has[task] = meets(task));
        let tasks = has.iter().filter(|has| **has).count();
        Ok(Chosen { items, condition, tasks, of: all.count(), has })
    }

    /// Leaves out the other tasks. Best costs and zeroed domains stay those of all.
    pub fn choose(&mut self, choice: &TaskChoice) -> Result<(), Mistake> {
        let chosen = self.chosen(choice)?;
        self.is_counted.iter_mut().zip(&chosen.has).for_each(|(counts, has)| *counts &= has);
        for domain in &mut self.domains {
            domain.tasks.retain(|&task| chosen.has[task]);
            domain.counted.retain(|&task| chosen.has[task]);
        }
        self.domains.retain(|domain| !domain.tasks.is_empty());
        self.choice = Some(chosen);
        Ok(())
    }
}
