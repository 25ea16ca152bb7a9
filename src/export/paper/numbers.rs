//! `numbers.tex`: each figure under a key, for `\result{KEY}`.

use indexmap::IndexMap;

use crate::analysis::views::{ComputedView, Heading};
use crate::analysis::{Analysis, figure};
use crate::base::tex::escape;
use crate::base::text::{duration, size};
use crate::export::views::{typeset, written};

/// TeX holds only so many names. Of a longer table, only the totals get keys.
const MOST_ENTRIES: usize = 2_000;
const MOST_PAIRS: usize = 500;

/// A key that is gone stops the compilation, so that no sentence goes stale.
const MACROS: &str = r"\providecommand\result[1]{\ifcsname planalyze:\detokenize{#1}\endcsname
  \csname planalyze:\detokenize{#1}\expandafter\endcsname\else
  \PackageError{planalyze}{There is no result \detokenize{#1}}{See numbers.tex for the keys.}\fi}
\providecommand\setresult[2]{\expandafter\gdef\csname planalyze:\detokenize{#1}\endcsname{#2}}
";

struct Keys<'a> {
    experiment: &'a str,
    /// None where two figures would share the key, so that neither is taken for the other.
    values: IndexMap<String, Option<String>>,
}

/// With `-` for each character that TeX would not pass on as it is.
fn plain(part: &str) -> String {
    let words = Vec::from_iter(part.split_whitespace()).join(" ");
    words.replace(|c: char| c.is_control() || "\\{}%#~^".contains(c), "-")
}

impl Keys<'_> {
    fn set(&mut self, parts: &[&str], latex: Option<String>) {
        let Some(latex) = latex else { return };
        let key =
            Vec::from_iter([self.experiment].iter().chain(parts).map(|it| plain(it))).join("/");
        self.values.entry(key).and_modify(|it| *it = None).or_insert(Some(latex));
    }

    fn count(&mut self, parts: &[&str], count: usize) {
        self.set(parts, Some(count.to_string()));
    }

    fn number(&mut self, parts: &[&str], value: Option<f64>, write: fn(f64) -> String) {
        self.set(parts, value.map(|value| typeset(&write(value))));
    }

    fn view(&mut self, view: &ComputedView) {
        let (noun, table) = (view.kind.noun(), &view.table);
        self.count(&[noun, view.name, "tasks"], view.tasks);
        self.set(&[noun, view.name, "note"], Some(escape(&view.note)));
        let is_short = table.rows.len() * table.columns.len() <= MOST_ENTRIES;
        for line in table.rows.iter().filter(|_| is_short).chain(&table.foot) {
            for (entry, Heading { label, block, .. }) in line.entries.iter().zip(&table.columns) {
                let mut key = vec![noun, view.name, &line.heading.label.text];
                key.extend(block.iter().chain([label]).map(|label| label.text.as_str()));
                let [value, deviation] = written(entry, view.decimals);
                self.set(&key, value.as_deref().map(typeset));
                key.push("deviation");
                self.set(&key, deviation.as_deref().map(typeset));
            }
        }
    }
}

pub fn render(analysis: &Analysis) -> String {
    let layout = &analysis.results().layout;
    let mut keys = Keys { experiment: &layout.experiment, values: IndexMap::new() };
    keys.count(&["tasks"], analysis.counted_tasks);
    keys.count(&["domains"], analysis.domains.iter().filter(|it| it.counted_tasks > 0).count());
    keys.count(&["planners"], analysis.planners.len());
    keys.count(&["repeats"], layout.repeats as usize);
    let limits = Vec::from_iter((0..layout.planners.len()).map(|it| layout.limits_of(it)));
    if let Some(&(time, memory)) =
        limits.first().filter(|first| limits.iter().all(|it| it == *first))
    {
        keys.set(&["time-limit"], time.map(|millis| escape(&duration(millis as f64 / 1000.0))));
        keys.set(&["memory-limit"], memory.map(|bytes| escape(&size(bytes))));
    }
    let scored = analysis.planners.iter().filter_map(|it| Some((it.name, it.scores?)));
    for (name, scores) in scored.chain([("virtual best", analysis.virtual_best)]) {
        keys.count(&["coverage", name], scores.coverage);
        keys.number(&["quality", name], scores.quality, figure::score);
        keys.number(&["agile", name], Some(scores.agile), figure::score);
        keys.number(&["par2", name], scores.par2, figure::number);
    }
    for planner in &analysis.planners {
        keys.set(&["unique", planner.name], planner.scores.map(|it| it.unique.to_string()));
        for (outcome, &runs) in &planner.runs.outcomes {
            keys.count(&["runs", &outcome.to_string(), planner.name], runs);
        }
    }
    // A second summary of a metric is its mean, which a key must not silently turn into.
    for metric in analysis.metrics.iter().filter(|it| it.rule == it.measure.rule()) {
        let name = &metric.measure.name;
        keys.count(&["tasks", name], metric.overall.tasks);
        for (planner, value) in analysis.planners.iter().zip(&metric.overall.values) {
            keys.number(&["metric", name, planner.name], *value, figure::number);
        }
    }
    for pair in analysis.pairs.iter().filter(|_| analysis.pairs.len() <= MOST_PAIRS) {
        let sides = [
            (pair.a, pair.b, pair.comparison.clone()),
            (pair.b, pair.a, pair.comparison.reversed()),
        ];
        for (a, b, it) in sides {
            keys.count(&["only", a, b], it.wins);
            keys.count(&["both", a, b], it.both_solved);
            keys.number(&["speedup", a, b], it.speed.map(|speed| speed.ratio), figure::number);
        }
    }
    analysis.views.iter().for_each(|view| keys.view(view));
    let lines = keys.values.iter().map(|(key, value)| match value {
        Some(value) => format!("\\setresult{{{key}}}{{{value}}}%\n"),
        None => format!("% Two figures would have the key {key}. Rename one.\n"),
    });
    MACROS.to_owned() + String::from_iter(lines).trim_end_matches(['%', '\n'])
}
