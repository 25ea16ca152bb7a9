//! What `compare` prints at its end.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde::Serialize;

use super::changes::changed_tasks;
use super::document::{Document, warning};
use super::table::{ReportCell, ReportTable};
use super::{citation, differences, json, markdown, setting, terminal};
use crate::analysis::{Answer, Conclusion, CrossCheck, Differences, Speed, TaskChange, Unfinished};
use crate::base::text::count;
use crate::lab::Limits;
use crate::results::Results;
use crate::source::Revision;

fn document(conclusion: &Conclusion) -> Document {
    let Conclusion { results, verdict, change, warnings, checks, sample } = conclusion;
    let mut document = Document {
        title: format!("{} against {}: {}", change.planner, change.against, setting(results)),
        trials: true,
        paragraphs: vec![conclusion.coverage_sentence()],
        ..Default::default()
    };
    document.paragraphs.extend(citation::commits(results, 12).map(|commits| format!("{commits}.")));
    if verdict.answer == Some(Answer::Same) {
        return document;
    }
    let is_sample = !results.is_complete();
    document.paragraphs.extend(is_sample.then(|| {
        format!(
            "All that follows is from a sample: the {} of {} that both have finished. They were \
             chosen for being cheap or telling, so their counts do not estimate coverage. With \
             --all, every task is run.",
            sample.len(),
            count(verdict.tasks, "task")
        )
    }));
    let details = [conclusion.speed_sentence()].into_iter().chain(conclusion.plans_sentence());
    document
        .paragraphs
        .push(Vec::from_iter(details.chain(conclusion.unfinished_sentences())).join(" "));
    let warnings = warnings.iter().map(|text| (format!("Warning: {text}"), Vec::new()));
    document.warnings = warnings.chain(checks.iter().map(warning)).collect();
    document.tables = differences::tables(change);
    document.tables.extend((!change.changed.is_empty()).then(|| changed_tasks(change)));
    for table in &mut document.tables {
        table.title += if is_sample { " (sample)" } else { "" };
        if table.head[0].text == "Task" {
            add_runs(table, results);
        }
    }
    document
}

/// Gives a table by task the second planner's runs.
fn add_runs(table: &mut ReportTable, results: &Results) {
    let cells = results.layout.cells_of(1);
    let runs: HashMap<_, _> =
        cells.map(|it| (results.layout.tasks[it.task].name(), it.run)).collect();
    table.head.push(ReportCell::text("Run"));
    table.note += " `planalyze log RUN` shows the new planner's run.";
    for row in &mut table.rows {
        row.push(ReportCell::text(
            runs.get(&row[0].text).map(|run| run.short()).unwrap_or_default(),
        ));
    }
}

impl Conclusion<'_> {
    pub fn to_text(&self) -> String {
        terminal::render(&document(self))
    }

    pub fn to_markdown(&self) -> String {
        markdown::render(&document(self))
    }

    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Report<'a> {
            planner: &'a str,
            against: &'a str,
            revisions: IndexMap<&'a str, &'a Revision>,
            limits: Limits,
            tasks: usize,
            winner: Option<&'a str>,
            decided: bool,
            verdict: Option<&'static str>,
            difference: [i64; 2],
            margin: usize,
            faster: Option<&'a str>,
            executed: usize,
            cpu_time: f64,
            complete: bool,
            sample: &'a [String],
            gained: usize,
            lost: usize,
            better_plans: usize,
            worse_plans: usize,
            speed: &'a Option<Speed>,
            #[serde(flatten)]
            differences: &'a Differences,
            changed: &'a [TaskChange],
            unfinished: &'a [Unfinished],
            warnings: &'a [String],
            checks: &'a [CrossCheck],
        }
        let Conclusion { results, verdict, change, warnings, checks, sample } = self;
        json::pretty(&Report {
            planner: change.planner,
            against: change.against,
            revisions: (results.layout.planners.iter())
                .filter_map(|it| Some((&*it.name, it.revision.as_ref()?)))
                .collect(),
            limits: results.layout.limits,
            tasks: verdict.tasks,
            winner: self.winner(),
            decided: verdict.answer.is_some(),
            verdict: verdict.answer.map(|answer| match answer {
                Answer::Winner(_) => "winner",
                Answer::NoDifference => "no-difference",
                Answer::WithinNoise => "within-noise",
                Answer::Same => "same",
            }),
            difference: verdict.difference,
            margin: verdict.margin,
            faster: self.faster(),
            executed: verdict.executed,
            cpu_time: verdict.cpu_time,
            complete: results.is_complete(),
            sample,
            gained: change.comparison.wins,
            lost: change.comparison.losses,
            better_plans: change.comparison.better_plans,
            worse_plans: change.comparison.worse_plans,
            speed: &change.comparison.speed,
            differences: &change.differences,
            changed: &change.changed,
            unfinished: &verdict.unfinished,
            warnings,
            checks,
        })
    }
}
