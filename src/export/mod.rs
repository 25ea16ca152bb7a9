//! An analysis as text for people, papers and scripts: one file for each format.
//!
//! Each such file defines an [`Export`]. `report` and the site know the formats only from [`ALL`].

pub mod bounds;
mod changes;
pub mod citation;
mod conclusion;
pub mod csv;
mod differences;
mod disclosure;
mod document;
mod format;
pub mod json;
mod latex;
pub mod markdown;
pub mod message;
mod pairs;
pub mod palette;
pub mod paper;
mod pgfplots;
mod properties;
pub mod runs;
pub mod table;
pub mod tables;
mod terminal;
mod tex;
pub mod views;

pub use changes::{Against, changed_tasks};
pub use citation::Credit;
pub use disclosure::disclosure;
pub use document::{Document, TRIALS, setting};
pub use format::{Download, Export, Render};

use crate::analysis::Analysis;
use crate::results::Results;

/// The formats of `report`. The first is the default.
pub const ALL: &[&Export] = &[
    &terminal::EXPORT,
    &markdown::EXPORT,
    &csv::EXPORT,
    &json::EXPORT,
    &latex::EXPORT,
    &pgfplots::EXPORT,
    &properties::EXPORT,
];

/// What an experiment's page offers, by label.
pub fn downloads() -> Vec<(&'static Export, &'static Download)> {
    let all = ALL.iter().copied().chain([&runs::EXPORT]);
    let mut offered = Vec::from_iter(all.filter_map(|it| Some((it, it.download.as_ref()?))));
    offered.sort_by_key(|(_, download)| download.label.to_lowercase());
    offered
}

/// The finding, the cross-checks, the summary and coverage by domain, for the terminal.
pub fn comparison(results: &Results) -> String {
    terminal::render(&Document::brief(&Analysis::of(results)))
}
