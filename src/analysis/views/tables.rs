//! A declared table's rows and columns.

use serde::Serialize;

use super::quantity::{Entry, Quantity, Total};
use super::{Content, Scene};
use crate::analysis::improves;
use crate::lab::Better;
use crate::lab::views::{Label, ViewKind};

#[derive(Debug, Default, Serialize)]
pub struct Numbers {
    /// What the rows are.
    pub corner: Label,
    pub columns: Vec<Heading>,
    pub rows: Vec<Line>,
    /// Totals.
    pub foot: Vec<Line>,
}

/// Of a row or a column.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Heading {
    #[serde(flatten)]
    pub label: Label,
    /// The metric above it, where a table has columns for several.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<Label>,
    /// The place in the palette of the planner that it names.
    #[serde(skip)]
    pub colour: Option<usize>,
}

#[derive(Debug, Serialize)]
pub struct Line {
    #[serde(flatten)]
    pub heading: Heading,
    pub entries: Vec<Entry>,
}

impl<T: Into<Label>> From<T> for Heading {
    fn from(label: T) -> Heading {
        Heading { label: label.into(), ..Heading::default() }
    }
}

impl Numbers {
    fn transposed(self, corner: &str) -> Numbers {
        let line = |(at, heading)| Line {
            heading,
            entries: self.rows.iter().map(|row| row.entries[at]).collect(),
        };
        let mut rows = Vec::from_iter(self.columns.iter().cloned().enumerate().map(line));
        let foot = Vec::from_iter(rows.pop_if(|last| last.heading.colour.is_none()));
        let columns = self.rows.into_iter().map(|row| row.heading).collect();
        Numbers { corner: corner.into(), columns, rows, foot }
    }
}

pub(super) fn beats(own: Option<f64>, other: Option<f64>, better: Better) -> bool {
    own.zip(other).is_some_and(|(own, other)| improves(own, other, better == Better::Higher))
}

impl Total {
    fn is_level(&self) -> bool {
        let differ = |a, b| beats(a, b, Better::Lower) || beats(a, b, Better::Higher);
        let first = self.entries[0].value;
        self.entries
            .iter()
            .all(|it| it.value.is_some() == first.is_some() && !differ(it.value, first))
    }
}

/// A row: its label, and a total for each quantity.
type Totals = (Label, Vec<Total>);

impl Scene<'_> {
    pub(super) fn heading(&self, shown: usize) -> Heading {
        Heading { colour: Some(self.colour(shown)), ..self.label(shown).into() }
    }

    pub(super) fn domain_tasks(&self) -> Vec<&[usize]> {
        self.domains.iter().map(|(_, tasks)| &tasks[..]).collect()
    }

    /// The planners, and their difference.
    fn headings(&self) -> impl Iterator<Item = Heading> {
        let difference = self.view.difference.then(|| "Difference".into());
        (0..self.planners.len()).map(|shown| self.heading(shown)).chain(difference)
    }

    /// One for each of [`Scene::headings`].
    fn entries(&self, total: &Total, contest: (usize, Better)) -> Vec<Entry> {
        let contest = total.is_fair.then_some(contest);
        let mut all = Vec::from_iter(total.entries.iter().map(|&it| Entry { contest, ..it }));
        if let [first, second] = total.entries[..]
            && self.view.difference
        {
            let value = second.value.zip(first.value).map(|(second, first)| second - first);
            let value =
                value.filter(|_| total.is_fair).map(|it| if total.is_level() { 0.0 } else { it });
            all.push(Entry { value, deviation: None, is_difference: true, ..first });
        }
        all
    }

    pub(super) fn table(&self) -> Option<Content> {
        let quantities = Vec::from_iter(self.view.metrics.iter().map(|name| self.quantity(name)));
        let totals = quantities.iter().map(|it| it.totals(&self.domain_tasks()));
        let (overall, by_domain): (Vec<_>, Vec<_>) = totals.unzip();
        let explained = quantities.iter().zip(&overall).filter_map(|(it, all)| it.explanation(all));
        let mut notes = Vec::from_iter(explained);
        if let [first, second] = &self.view.planners[..]
            && self.view.difference
        {
            notes.push(format!("Difference: {} less {}.", second.1.text, first.1.text));
        }
        let names = Vec::from_iter(quantities.iter().map(|it| it.label.text.as_str()));
        let subject = crate::analysis::figure::list(&names, "metric");
        let (title, table) = match self.view.kind {
            ViewKind::Domain => {
                let rows = self.domain_rows(&quantities, &by_domain, &mut notes);
                let table = self.blocks("Domain", &quantities, rows, overall, true);
                (format!("{subject} by domain"), table)
            }
            ViewKind::Task => {
                let row = |task| {
                    let totals = quantities.iter().map(|it| it.on_task(task));
                    (self.grid.task_name(task).into(), totals.collect())
                };
                let rows = self.tasks().map(row).collect();
                (
                    format!("{subject} by task"),
                    self.blocks("Task", &quantities, rows, overall, false),
                )
            }
            ViewKind::Pair => {
                notes.push(
                    "Each entry counts the domains in which its row beats its column.".into(),
                );
                let table = self.matrix(by_domain.first()?, quantities.first()?);
                (format!("Domains won in {subject}"), table)
            }
            ViewKind::Planner => {
                (subject, self.summary(&quantities, &overall).transposed("Planner"))
            }
            _ => (subject, self.summary(&quantities, &overall)),
        };
        Some(Content { title, notes, table, plot: None })
    }

    fn domain_rows(
        &self,
        quantities: &[Quantity],
        by_domain: &[Vec<Total>],
        notes: &mut Vec<String>,
    ) -> Vec<Totals> {
        let is_level = |at: &usize| {
            let totals = || by_domain.iter().map(|it| &it[*at]);
            self.view.fold
                && totals().all(Total::is_level)
                && totals().any(|it| it.entries[0].value.is_some())
        };
        let mut level = Vec::from_iter((0..self.domains.len()).filter(is_level));
        if level.len() < 2 {
            level.clear();
        }
        let row = |at: usize| {
            (self.domains[at].0.into(), by_domain.iter().map(|it| it[at].clone()).collect())
        };
        let mut rows =
            Vec::from_iter((0..self.domains.len()).filter(|at| !level.contains(at)).map(row));
        if !level.is_empty() {
            let tasks = Vec::from_iter(level.iter().map(|&at| &self.domains[at].1[..]));
            let totals = quantities.iter().map(|it| it.totals(&tasks).0);
            rows.push((format!("{} others", level.len()).into(), totals.collect()));
            notes.push(format!("In the {} others, all planners shown are equal.", level.len()));
        }
        rows
    }

    /// A block of columns for each quantity. It counts its tasks unless the block before has the same.
    fn blocks(
        &self,
        corner: &str,
        quantities: &[Quantity],
        mut rows: Vec<Totals>,
        overall: Vec<Total>,
        counts_tasks: bool,
    ) -> Numbers {
        // With no counts beside it, the total must not pass for that of all rows.
        let is_whole = counts_tasks || overall.iter().all(|total| total.tasks == rows.len());
        rows.push((if is_whole { "All" } else { "Common tasks" }.into(), overall));
        let is_new =
            |at: usize| at == 0 || rows.iter().any(|(_, it)| it[at].tasks != it[at - 1].tasks);
        let has_count = Vec::from_iter((0..quantities.len()).map(|at| counts_tasks && is_new(at)));
        let mut columns = Vec::new();
        for (quantity, has_count) in quantities.iter().zip(&has_count) {
            let block = (quantities.len() > 1).then(|| quantity.label.clone());
            let own = has_count.then(|| "Tasks".into()).into_iter().chain(self.headings());
            columns.extend(own.map(|heading| Heading { block: block.clone(), ..heading }));
        }
        let line = |(row, (label, totals)): (usize, Totals)| {
            let mut entries = Vec::new();
            for (at, total) in totals.iter().enumerate() {
                entries.extend(has_count[at].then(|| Entry::count(total.tasks)));
                entries
                    .extend(self.entries(total, (row * totals.len() + at, quantities[at].better)));
            }
            Line { heading: label.into(), entries }
        };
        let mut rows = Vec::from_iter(rows.into_iter().enumerate().map(line));
        Numbers { corner: corner.into(), columns, foot: Vec::from_iter(rows.pop()), rows }
    }

    /// A row for each quantity.
    fn summary(&self, quantities: &[Quantity], overall: &[Total]) -> Numbers {
        let line = |(at, (quantity, total)): (usize, (&Quantity, &Total))| Line {
            heading: quantity.label.clone().into(),
            entries: self.entries(total, (at, quantity.better)),
        };
        let rows = quantities.iter().zip(overall).enumerate().map(line).collect();
        Numbers { corner: "Metric".into(), columns: self.headings().collect(), rows, foot: vec![] }
    }

    fn matrix(&self, domains: &[Total], quantity: &Quantity) -> Numbers {
        let (size, better) = (self.planners.len(), quantity.better);
        // A metric's total is unfair only for a gap, which bears on no other pair.
        let counts = |total: &Total| total.is_fair || quantity.measure().is_some();
        let is_blank = |at: usize| domains.iter().all(|it| it.entries[at].value.is_none());
        let entry = |a: usize, b: usize| {
            let wins =
                |it: &&Total| counts(it) && beats(it.entries[a].value, it.entries[b].value, better);
            let contest = Some((a.min(b) * size + a.max(b), Better::Higher));
            let count = Entry { contest, ..Entry::count(domains.iter().filter(wins).count()) };
            if a == b || is_blank(a) || is_blank(b) { Entry::default() } else { count }
        };
        let line = |a| Line {
            heading: self.heading(a),
            entries: (0..size).map(|b| entry(a, b)).collect(),
        };
        let (columns, rows) = (self.headings().collect(), (0..size).map(line).collect());
        Numbers { corner: "Planner".into(), columns, rows, foot: Vec::new() }
    }
}
