//! Lays out the tables and figures that an experiment declares.

mod drawing;
mod svg;
mod tikz;

use indexmap::IndexMap;
pub use svg::svg;
pub(super) use tikz::tikz;

use super::table::{ABSENT, ReportCell, ReportTable, mark_best};
use crate::analysis::figure;
use crate::analysis::views::{ComputedView, Entry, Heading, Line, Notation};
use crate::lab::views::Label;

/// An entry's value and deviation as they are written.
pub(super) fn written(entry: &Entry, decimals: Option<u8>) -> [Option<String>; 2] {
    let write = |value: f64| match (entry.notation, decimals) {
        (Notation::Count, _) => value.to_string(),
        (_, Some(decimals)) => format!("{value:.0$}", decimals.into()),
        (Notation::Score, None) => figure::score(value),
        (Notation::Number, None) => figure::number(value),
    };
    let signed = |value: f64| match write(value.abs()) {
        zero if zero.chars().all(|c| "0.".contains(c)) => zero,
        size if value < 0.0 => format!("-{size}"),
        size if entry.is_difference => format!("+{size}"),
        size => size,
    };
    [entry.value.map(signed), entry.deviation.map(write)]
}

/// A written number with a real minus sign and power of ten, in text or in math.
pub(super) fn typeset(number: &str) -> String {
    match number.split_once('e') {
        Some((digits, power)) => format!("\\ensuremath{{{digits}\\cdot10^{{{power}}}}}"),
        None if number.starts_with(['-', '+']) => {
            format!("\\ensuremath{{{}}}{}", &number[..1], &number[1..])
        }
        None => number.to_owned(),
    }
}

fn named(label: &Label) -> ReportCell {
    ReportCell { latex: label.latex.clone(), ..ReportCell::text(&label.text) }
}

fn heading(heading: &Heading) -> ReportCell {
    let own = ReportCell { planner: heading.colour, ..named(&heading.label) };
    match &heading.block {
        Some(block) => ReportCell {
            text: format!("{}: {}", block.text, own.text),
            latex: Some(heading.label.to_latex()),
            block: Some(block.to_latex()),
            ..own
        },
        None => own,
    }
}

pub fn table(view: &ComputedView) -> ReportTable {
    let numbers = &view.table;
    let lines = || numbers.rows.iter().chain(&numbers.foot);
    let cell = |entry: &Entry| {
        let [value, _] = written(entry, view.decimals);
        ReportCell { value: entry.value, ..ReportCell::text(value.unwrap_or(ABSENT.into())) }
    };
    let entries = || lines().flat_map(|line| &line.entries);
    let mut cells = Vec::from_iter(entries().map(cell));
    let mut contests = IndexMap::<usize, (_, Vec<&mut ReportCell>)>::new();
    for (cell, entry) in cells.iter_mut().zip(entries()) {
        if let Some((contest, better)) = entry.contest {
            contests.entry(contest).or_insert((better, Vec::new())).1.push(cell);
        }
    }
    contests.into_values().for_each(|(better, cells)| mark_best(cells, better));
    for (cell, entry) in cells.iter_mut().zip(entries()) {
        let [value, deviation] = written(entry, view.decimals);
        cell.latex = value.as_deref().map(typeset);
        if let Some((latex, deviation)) = cell.latex.as_mut().zip(deviation) {
            *latex += &format!("\\,$\\pm$\\,{}", typeset(&deviation));
            cell.text += &format!(" ± {deviation}");
        }
    }
    let mut cells = cells.into_iter();
    let mut row = |line: &Line| {
        let own = cells.by_ref().take(line.entries.len());
        Vec::from_iter([heading(&line.heading)].into_iter().chain(own))
    };
    ReportTable {
        title: view.title.clone(),
        note: view.note.clone(),
        labels: 1,
        head: [named(&numbers.corner)]
            .into_iter()
            .chain(numbers.columns.iter().map(heading))
            .collect(),
        rows: numbers.rows.iter().map(&mut row).collect(),
        foot: numbers.foot.iter().map(&mut row).collect(),
    }
}
