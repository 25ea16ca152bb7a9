//! What a report says, before the terminal, Markdown or LaTeX lay it out.

use super::citation::{self, Credit};
use super::table::ReportTable;
use super::tables::{self, Score};
use super::{disclosure, pairs, views};
use crate::analysis::{Analysis, CheckSeverity, CrossCheck};
use crate::base::text::{self, count};
use crate::results::Results;
use crate::store::Source;

/// Said by everything that is made from trials.
pub const TRIALS: &str = "Trial results, not published.";

/// How many runs a check names.
const EXAMPLES: usize = 3;

#[derive(Debug, Default)]
pub struct Document {
    pub title: String,
    /// Starts the labels of its tables.
    pub subject: String,
    pub trials: bool,
    pub paragraphs: Vec<String>,
    /// Each with its examples.
    pub warnings: Vec<(String, Vec<String>)>,
    /// What a table must say when it is taken out of the document.
    pub caveats: Vec<String>,
    pub tables: Vec<ReportTable>,
    pub bibtex: Option<String>,
}

/// "2 planners, 20 tasks, 3 repeats; 30s and 4.0 GiB for each run".
pub fn setting(results: &Results) -> String {
    let layout = &results.layout;
    let mut size = vec![count(layout.planners.len(), "planner"), count(layout.tasks.len(), "task")];
    size.extend((layout.repeats > 1).then(|| count(layout.repeats as usize, "repeat")));
    let (time, memory) = (layout.limits.time().as_secs_f64(), layout.limits.memory);
    let mut limits = vec![text::duration(time), text::size(memory)];
    let (size, imported) = (size.join(", "), layout.imports().count());
    if imported == 0 {
        return format!("{size}; {} for each run", limits.join(" and "));
    } else if imported < layout.planners.len() {
        let imported = count(imported, "planner");
        return format!("{size}; {} for each run here; {imported} imported", limits.join(" and "));
    }
    let mut is_shared = [
        layout.imports().all(|it| it.time_ms == Some(layout.limits.time_ms)),
        layout.imports().all(|it| it.memory == Some(memory)),
    ]
    .into_iter();
    limits.retain(|_| is_shared.next() == Some(true));
    let limits = if limits.is_empty() {
        String::new()
    } else {
        format!("; {} for each run", limits.join(" and "))
    };
    format!("{size}{limits}; imported")
}

pub(super) fn warning(check: &CrossCheck) -> (String, Vec<String>) {
    let label = match check.severity {
        CheckSeverity::Wrong => "Wrong",
        CheckSeverity::Warning => "Warning",
        CheckSeverity::Note => "Note",
    };
    let examples = check.cases.iter().take(EXAMPLES).map(|case| {
        let colon = if case.detail.is_empty() { "" } else { ": " };
        format!("{} {} on {}{colon}{}", case.run.short(), case.planner, case.task, case.detail)
    });
    let more = (check.cases.len() > EXAMPLES)
        .then(|| format!("and {} more", check.cases.len() - EXAMPLES));
    (format!("{label}: {}", check.message), examples.chain(more).collect())
}

/// Whether a cross-check of this `kind` must go with tables that leave the report.
pub(super) fn is_caveat(kind: &str) -> bool {
    [
        "rejudged",
        "hidden-planners",
        "chosen-tasks",
        "fewer-repeats",
        "retracted",
        "partial",
        "zeroed-domains",
        "unverified",
        "validation",
        "allowances",
        "retried",
        "earlier",
        "cut",
        "cpu-models",
        "solution-classes",
        "duplicate-tasks",
        "imported",
        "imported-limits",
        "imported-late",
        "imported-cut",
        "untimed",
        "costless",
        "not-run",
        "unbounded",
        "disqualified",
        "variants",
    ]
    .contains(&kind)
}

impl Document {
    pub fn brief(analysis: &Analysis) -> Document {
        let mut document = Document::anonymous(analysis);
        let commits = citation::commits(analysis.results(), 12);
        document.paragraphs.extend(commits.map(|commits| format!("{commits}.")));
        document
    }

    fn anonymous(analysis: &Analysis) -> Document {
        let results = analysis.results();
        let mut tables = Vec::new();
        if analysis.counted_tasks > 0 {
            tables =
                vec![tables::summary(analysis), tables::score_by_domain(analysis, Score::Coverage)];
        }
        Document {
            title: format!("{}: {}", results.layout.experiment, setting(results)),
            subject: results.subject(),
            trials: results.source == Source::Trials,
            paragraphs: [&analysis.finding].into_iter().chain(&analysis.places).cloned().collect(),
            warnings: analysis.checks.iter().map(warning).collect(),
            caveats: vec![disclosure(analysis)],
            tables,
            bibtex: None,
        }
    }

    /// Just these declared tables and figures.
    pub fn of_views(analysis: &Analysis) -> Document {
        let tables = analysis.views.iter().map(views::table).collect();
        Document { paragraphs: Vec::new(), tables, ..Document::brief(analysis) }
    }

    pub fn report(analysis: &Analysis, credit: Option<&Credit>) -> Document {
        let start = if credit.is_some() { Document::brief } else { Document::anonymous };
        let mut document = start(analysis);
        let tables = &mut document.tables;
        if analysis.counted_tasks > 0 && !analysis.results().layout.scheme.bounds.is_empty() {
            tables.push(tables::score_by_domain(analysis, Score::Quality));
        }
        tables.extend([tables::outcomes(analysis), tables::metrics(analysis)]);
        for metric in &analysis.text_metrics {
            tables.push(tables::text_values(analysis, metric, false));
            if analysis.domains.len() > 1 {
                tables.push(tables::text_values(analysis, metric, true));
            }
        }
        tables.extend(pairs::tables(analysis));
        tables.extend(analysis.views.iter().map(views::table));
        tables.retain(|table| !table.rows.is_empty());
        document.bibtex = credit.and_then(|credit| citation::bibtex(analysis.results(), credit));
        document
    }
}
