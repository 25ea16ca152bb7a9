//! CSV for spreadsheets and data frames. Figures keep every digit; an absent one is empty.

use std::borrow::Cow;

use super::changes::Against;
use super::format::{Download, Export, Render};
use crate::analysis::{Analysis, Scores};
use crate::lab::Outcome;
use crate::results::Results;

pub(super) const EXPORT: Export = Export {
    name: "csv",
    help: "One row for each planner, overall and in each domain",
    download: Some(Download { label: "CSV", about: "By planner and domain", ending: ".csv" }),
    render: Render::Analysis {
        report: |analysis, _| report(analysis),
        against: Some(against),
        shows_warnings: false,
        shows_colours: false,
    },
};

/// Text that no spreadsheet takes for a formula.
pub fn text(text: &str) -> Cow<'_, str> {
    let text = crate::base::text::printable(text);
    match text.starts_with('\t') || text.trim_start().starts_with(['=', '+', '-', '@']) {
        true => format!("'{text}").into(),
        false => text,
    }
}

pub fn number(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Writes rows whose text cells have been through [`text`].
pub fn write(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        writer.write_record(row).expect("rows are equally long");
    }
    String::from_utf8(writer.into_inner().expect("memory takes writes")).expect("cells are text")
}

fn source(results: &Results, planner: &str) -> String {
    let is_imported = results.layout.imported.iter().any(|imported| imported.name == planner);
    if is_imported { "imported".into() } else { results.source.to_string() }
}

fn report(analysis: &Analysis) -> String {
    let results = analysis.results();
    let fixed = "experiment source scope domain planner tasks counted_tasks coverage unique \
                 quality agile par2";
    let mut head: Vec<String> = fixed.split(' ').map(String::from).collect();
    head.extend(Outcome::ALL.map(|outcome| format!("runs_{outcome}").replace('-', "_")));
    head.extend(["runs_pending".into(), "runs_retried".into()]);
    for metric in &analysis.metrics {
        let (name, rule) = (&metric.measure.name, metric.rule.name().replace(' ', "_"));
        // It may be the mean that follows the same metric's geometric mean.
        let tasks = if metric.rule != metric.measure.rule() { "mean_tasks" } else { "tasks" };
        let names = [format!("{name}_{rule}"), format!("{name}_{tasks}")];
        let prefix = if names.iter().any(|name| head.contains(name)) { "metric_" } else { "" };
        head.extend(names.map(|name| text(&format!("{prefix}{name}")).into_owned()));
    }
    head.extend(["zero_domains".into(), "count_unverified".into()]);
    let options = analysis.grid.options;
    let row = |domain: Option<usize>, planner: usize| {
        let summary = domain.map(|domain| &analysis.domains[domain]);
        let overall = &analysis.planners[planner];
        let scores: Option<Scores> = summary.map_or(overall.scores, |d| d.planners[planner]);
        let runs = summary.map_or(&overall.runs, |domain| &domain.runs[planner]);
        let mut row = vec![
            text(&results.layout.experiment).into(),
            source(results, overall.name),
            if domain.is_some() { "domain" } else { "all" }.into(),
            text(summary.map_or("", |domain| domain.name)).into(),
            text(overall.name).into(),
            summary.map_or(analysis.tasks, |domain| domain.tasks).to_string(),
            summary.map_or(analysis.counted_tasks, |domain| domain.counted_tasks).to_string(),
            number(scores.map(|scores| scores.coverage)),
            number(scores.map(|scores| scores.unique)),
            number(scores.and_then(|scores| scores.quality)),
            number(scores.map(|scores| scores.agile)),
            number(scores.and_then(|scores| scores.par2)),
        ];
        row.extend(
            runs.outcomes.values().chain([&runs.pending, &runs.retried]).map(usize::to_string),
        );
        for metric in &analysis.metrics {
            let aggregate = domain.map_or(&metric.overall, |domain| &metric.domains[domain]);
            row.extend([number(aggregate.values[planner]), aggregate.tasks.to_string()]);
        }
        row.extend([options.zero_domains, options.count_unverified].map(|it| it.to_string()));
        row
    };
    let scopes = [None].into_iter().chain((0..analysis.domains.len()).map(Some));
    let planners = 0..analysis.planners.len();
    let rows = scopes.flat_map(|domain| planners.clone().map(move |planner| row(domain, planner)));
    write([head].into_iter().chain(rows))
}

fn against(Against { after, before, changes }: &Against) -> String {
    let head = "planner against task change source outcome time cost against_source \
                against_outcome against_time against_cost";
    let mut rows = vec![head.split(' ').map(String::from).collect()];
    for change in &changes.planners {
        for task in &change.changed {
            let names = [change.planner, change.against, &task.task, task.change.name()];
            let mut row: Vec<String> = names.map(|name| text(name).into()).into();
            let sides =
                [(after, change.planner, &task.after), (before, change.against, &task.before)];
            for (results, planner, side) in sides {
                row.extend([source(results, planner), number(side.outcome)]);
                row.extend([side.time, side.cost].map(number));
            }
            rows.push(row);
        }
    }
    write(rows)
}
