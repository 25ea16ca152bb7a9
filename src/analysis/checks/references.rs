//! Cross-checks of what an experiment takes from elsewhere: imported runs, bounds and groups.

use super::{CheckSeverity, Checks};
use crate::analysis::imported::Late;
use crate::analysis::{figure, imported, improves};
use crate::base::text::count;
use crate::judge::Run;
use crate::lab::Outcome;

impl Checks<'_> {
    pub(super) fn imports(&mut self) {
        let (layout, limit) = (&self.grid.results.layout, self.grid.limit());
        if layout.imported.is_empty() {
            return;
        }
        for message in imported::origins(layout.imports()) {
            self.say("imported", CheckSeverity::Note, message);
        }
        for message in imported::limits(layout.imports(), layout, imported::is_one_import(layout)) {
            self.say("imported-limits", CheckSeverity::Warning, message);
        }
        for (kind, late) in [("imported-late", Late::Solved), ("imported-cut", Late::Timeout)] {
            self.about(
                (kind, CheckSeverity::Warning),
                |run| late.detail(run, limit),
                |n, whose| late.message(n, whose, limit),
            );
        }
        self.about(
            ("untimed", CheckSeverity::Warning),
            |run| run.is_untimed().then(String::new),
            |n, whose| {
                format!(
                    "No time is known for {} of {whose}. Scores and plots take the time limit.",
                    count(n, "solved run")
                )
            },
        );
        let has_costs = self.grid.has_costs(0..layout.tasks.len());
        let costless = |run: &Run| (has_costs && run.is_costless()).then(String::new);
        self.about(("costless", CheckSeverity::Warning), costless, |n, whose| {
            format!(
                "No cost is known for {} of {whose}, and so no quality.",
                count(n, "solved run")
            )
        });
        self.about(
            ("not-run", CheckSeverity::Warning),
            |run| (run.judgement.outcome == Outcome::NotRun).then(String::new),
            |n, whose| {
                format!("The import lacks {} of {whose}, counted as unsolved.", count(n, "run"))
            },
        );
    }

    pub(super) fn bounds(&mut self) {
        let grid = self.grid;
        if grid.results.layout.scheme.bounds.is_empty() {
            return;
        }
        let unbounded = grid.counted().filter(|&task| grid.known_cost(task, false).is_none());
        if let tasks @ 1.. = unbounded.filter(|&task| grid.best_cost[task].is_some()).count() {
            let tasks = count(tasks, "solved task");
            let message = format!("On {tasks} with no bound, quality is by the best plan here.");
            self.say("unbounded", CheckSeverity::Note, message);
        }
        let beaten = |run: &Run, bound: Option<f64>| {
            let (cost, bound) = run.judgement.cost.zip(bound)?;
            improves(cost, bound, run.judgement.maximize)
                .then(|| format!("cost {cost}, but the bound is {bound}"))
        };
        let impossible =
            |run: &Run| beaten(run, grid.bounds[run.cell.task]?.unbeatable(run.judgement.maximize));
        self.about(("below-bound", CheckSeverity::Wrong), impossible, |n, who| {
            format!("{} by {who} better than the bounds allow.", count(n, "plan"))
        });
        let record = |run: &Run| {
            let known = grid.known_cost(run.cell.task, run.judgement.maximize);
            beaten(run, known).filter(|_| impossible(run).is_none())
        };
        self.about(("beats-bound", CheckSeverity::Note), record, |n, who| {
            format!(
                "{} by {who} better than the best known, for a quality above 1.",
                count(n, "plan")
            )
        });
    }

    pub(super) fn competition(&mut self) {
        let grid = self.grid;
        let names = Vec::from_iter(grid.disqualified.iter().map(|&it| self.name(it).to_owned()));
        if !names.is_empty() {
            let names = figure::first_few(&names);
            let message = format!("Disqualified for more than one zeroed domain: {names}.");
            self.say("disqualified", CheckSeverity::Wrong, message);
        }
        let variants = &grid.results.layout.scheme.variants;
        let sets = Vec::from_iter(variants.iter().map(|set| set.join(" or ")));
        if !sets.is_empty() && grid.options.competition.is_some() {
            let sets = figure::first_few(&sets);
            let message =
                format!("Each planner's better variant counts, under the first name: {sets}.");
            self.say("variants", CheckSeverity::Note, message);
        }
    }
}
