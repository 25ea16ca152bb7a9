//! The files that a paper includes. They hold no date, path or name of a person.

mod numbers;

use super::disclosure::disclosure;
use super::{TRIALS, latex, views};
use crate::analysis::Analysis;
use crate::base::tex::escape;
use crate::lab::views::{NOTE_FILE, NUMBERS_FILE};
use crate::store::Source;

/// What the first line of each of an experiment's files says.
pub fn signature(experiment: &str, file: &str) -> String {
    // An XML comment cannot hold two hyphens.
    format!("`planalyze paper {experiment}` wrote {file}, and overwrites any edit.")
        .replace("--", "-~")
}

/// Each file's name and text.
pub fn files(analysis: &Analysis) -> Vec<(String, String)> {
    let results = analysis.results();
    let signed = |file: &str| signature(&results.layout.experiment, file);
    let tex = |name: &str, about: &str, body: String| {
        let file = format!("{name}.tex");
        let text = format!("% {}\n% {}\n{}%\n", signed(&file), escape(about), body.trim_end());
        (file, text)
    };
    let mut files = vec![
        tex(NUMBERS_FILE, "Input this in the preamble.", numbers::render(analysis)),
        tex(NOTE_FILE, "What a reader must be told, if anything.", escape(&disclosure(analysis))),
    ];
    for view in &analysis.views {
        let about = format!("{}. {}", view.title, view.note);
        let Some(plot) = &view.plot else {
            let table = views::table(view);
            files.push(tex(view.name, &about, latex::tabular(&table, &table.rows, &table.foot)));
            continue;
        };
        files.push(tex(view.name, &about, views::tikz(plot)));
        let svg =
            views::svg(plot, &view.title, (results.source == Source::Trials).then_some(TRIALS));
        let file = format!("{}.svg", view.name);
        files.push((file.clone(), format!("<!-- {} -->\n{svg}", signed(&file))));
    }
    files
}
