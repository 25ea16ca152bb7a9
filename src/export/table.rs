//! A table with its figures already written out, which every format and the site lay out.

use serde::Serialize;

use crate::lab::Better;

/// Stands for a figure that does not exist.
pub const ABSENT: &str = "–";

#[derive(Clone, Debug, Default, Serialize)]
pub struct ReportTable {
    pub title: String,
    /// Which tasks it counts, and how.
    pub note: String,
    /// How many columns at the left name the row.
    pub labels: usize,
    pub head: Vec<ReportCell>,
    pub rows: Vec<Vec<ReportCell>>,
    /// Totals, set apart.
    pub foot: Vec<Vec<ReportCell>>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct ReportCell {
    pub text: String,
    /// What LaTeX has for it, where that is not its escaped text.
    #[serde(skip)]
    pub latex: Option<String>,
    /// For a head: the LaTeX that stands above it and its neighbours with the same.
    #[serde(skip)]
    pub block: Option<String>,
    /// The figure, for sorting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
    pub best: bool,
    /// From 0 to 1, the higher the better, for shading.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub share: Option<f64>,
    /// The place in the palette of the planner that it names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planner: Option<usize>,
}

impl ReportCell {
    pub fn text(text: impl Into<String>) -> ReportCell {
        ReportCell { text: text.into(), ..ReportCell::default() }
    }

    pub fn figure(value: Option<f64>, write: fn(f64) -> String) -> ReportCell {
        ReportCell { value, ..ReportCell::text(value.map_or_else(|| ABSENT.into(), write)) }
    }

    pub fn count(value: impl Into<Option<usize>>) -> ReportCell {
        ReportCell::figure(value.into().map(|count| count as f64), |count| count.to_string())
    }

    /// Gives it its share of `whole`.
    pub fn out_of(self, whole: usize) -> ReportCell {
        let share = self.value.filter(|_| whole > 0).map(|value| value / whole as f64);
        ReportCell { share, ..self }
    }
}

/// Marks the best of the cells, and those that read the same. Nothing is best among fewer than two
/// figures, and a score of nothing is never best.
pub fn mark_best<'c>(cells: impl IntoIterator<Item = &'c mut ReportCell>, better: Better) {
    let cells: Vec<&mut ReportCell> =
        cells.into_iter().filter(|cell| cell.value.is_some()).collect();
    let sign = if better == Better::Higher { 1.0 } else { -1.0 };
    let merit = |cell: &ReportCell| sign * cell.value.unwrap_or_default();
    let Some(best) = cells.iter().max_by(|a, b| merit(a).total_cmp(&merit(b))) else { return };
    if cells.len() > 1 && (better == Better::Lower || best.value != Some(0.0)) {
        let text = best.text.clone();
        cells.into_iter().for_each(|cell| cell.best = cell.text == text);
    }
}

impl ReportTable {
    pub fn all_rows(&self) -> impl Iterator<Item = &Vec<ReportCell>> {
        std::iter::once(&self.head).chain(&self.rows).chain(&self.foot)
    }

    /// Whether a column is set flush right.
    pub fn is_numeric(&self, column: usize) -> bool {
        column >= self.labels || self.rows.iter().any(|row| row[column].value.is_some())
    }

    /// The characters in each column's longest cell.
    pub fn widths(&self) -> Vec<usize> {
        let width = |column: usize| self.all_rows().map(|r| r[column].text.chars().count()).max();
        (0..self.head.len()).filter_map(width).collect()
    }
}
