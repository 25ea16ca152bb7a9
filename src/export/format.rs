//! What an export is.

use std::io::{self, Write};

use super::changes::Against;
use super::citation::Credit;
use super::document::Document;
use crate::analysis::Analysis;
use crate::results::Results;

pub struct Export {
    /// What `--format` takes.
    pub name: &'static str,
    pub help: &'static str,
    /// How an experiment's page offers it, if it does.
    pub download: Option<Download>,
    pub render: Render,
}

pub struct Download {
    pub label: &'static str,
    pub about: &'static str,
    /// Of the file's name, after the experiment's.
    pub ending: &'static str,
}

/// What an export is made from.
pub enum Render {
    /// A report's sentences and tables. This serves `--against` too.
    Document(fn(&Document) -> String),
    Analysis {
        report: fn(&Analysis, Option<&Credit>) -> String,
        against: Option<fn(&Against) -> String>,
        /// If not, the command prints the cross-checks beside it.
        shows_warnings: bool,
        /// If so, the command reads the whole lab, so that the colours are the site's.
        shows_colours: bool,
    },
    /// The runs as they were judged, which no scoring option changes. They may be very many.
    Runs(fn(&Results, &mut dyn Write) -> io::Result<()>),
}

impl Export {
    /// An experiment's report. With no `credit` it names no author, lab or repository.
    pub fn write(
        &self,
        analysis: &Analysis,
        credit: Option<&Credit>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let text = match self.render {
            Render::Document(render) => render(&Document::report(analysis, credit)),
            Render::Analysis { report, .. } => report(analysis, credit),
            Render::Runs(write) => {
                let Some(choice) = &analysis.chosen_tasks else {
                    return write(analysis.results(), out);
                };
                let mut results = analysis.results().clone();
                results.runs.retain(|run| choice.has[run.cell.task]);
                return write(&results, out);
            }
        };
        out.write_all(text.as_bytes())
    }

    pub fn has_against(&self) -> bool {
        matches!(self.render, Render::Document(_) | Render::Analysis { against: Some(_), .. })
    }

    /// None if it describes only single experiments.
    pub fn against(&self, comparison: &Against) -> Option<String> {
        match self.render {
            Render::Document(render) => Some(render(&comparison.document())),
            Render::Analysis { against, .. } => Some(against?(comparison)),
            Render::Runs(_) => None,
        }
    }

    pub fn shows_warnings(&self) -> bool {
        matches!(self.render, Render::Document(_) | Render::Analysis { shows_warnings: true, .. })
    }
}
