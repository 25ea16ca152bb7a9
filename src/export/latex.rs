//! booktabs tables. The file compiles alone, and can also be `\input` into a paper.

use std::collections::HashMap;

use super::Document;
use super::disclosure::first_sentence;
use super::format::{Download, Export, Render};
use super::table::{ReportCell, ReportTable};
use super::tex::{escape, footnote, label, standalone};

pub(super) const EXPORT: Export = Export {
    name: "latex",
    help: "booktabs tables with the best values in bold",
    download: Some(Download { label: "LaTeX", about: "booktabs tables", ending: "-tables.tex" }),
    render: Render::Document(render),
};

/// A longer table continues in another float.
const ROWS_PER_PAGE: usize = 42;

pub fn render(document: &Document) -> String {
    let warnings = document.warnings.iter().map(|(message, _)| message);
    let remarks = [&document.title].into_iter().chain(&document.paragraphs).chain(warnings);
    let mut body: String = remarks.map(|remark| format!("% {}\n", escape(remark))).collect();
    if document.tables.is_empty() {
        body += &escape(&[&document.paragraphs[..], &document.caveats].concat().join(" "));
    }
    let mut note = document.caveats.join(" ");
    let mut labels = HashMap::new();
    for table in &document.tables {
        let pages = table.rows.len().div_ceil(ROWS_PER_PAGE);
        for (page, rows) in table.rows.chunks(ROWS_PER_PAGE).enumerate() {
            let part =
                if pages > 1 { format!(" ({} of {pages})", page + 1) } else { String::new() };
            let caption = format!("{}{part}. {}", table.title, first_sentence(&table.note));
            let foot = if page + 1 == pages { &table.foot[..] } else { &[] };
            let label = label(&document.subject, &table.title);
            let label = match labels.entry(label.clone()).and_modify(|uses| *uses += 1).or_insert(1)
            {
                1 => label,
                uses => format!("{label}:{uses}"),
            };
            let note = std::mem::take(&mut note);
            body += &float(table, (rows, foot), [caption.trim_end(), note.trim()], &label);
        }
    }
    let bibtex = document.bibtex.iter().flat_map(|entry| entry.lines());
    body.extend(bibtex.map(|line| format!("% {line}\n")));
    // Room for every float of a long report, none of which has text to settle beside.
    standalone("booktabs,graphicx", "\\extrafloats{1000}", &body)
}

/// The `note` goes below the table.
fn float(
    table: &ReportTable,
    (rows, foot): (&[Vec<ReportCell>], &[Vec<ReportCell>]),
    [caption, note]: [&str; 2],
    label: &str,
) -> String {
    // In a paper of two columns, a wide table takes both.
    let is_wide = table.widths().iter().sum::<usize>() + 2 * table.head.len() > 70;
    let (float, place) = if is_wide { ("table*", "tp") } else { ("table", "htbp") };
    format!(
        "\n% {}\n\\begin{{{float}}}[{place}]\n  \\centering\n  \\caption{{{}}}\n  \
         \\label{{tab:{label}}}\n  \\smallskip\n{}\n{}\\end{{{float}}}\n",
        escape(&table.note),
        escape(caption),
        tabular(table, rows, foot),
        footnote(note),
    )
}

/// Some rows of `table`, scaled down if they are wider than the line.
pub(super) fn tabular(
    table: &ReportTable,
    rows: &[Vec<ReportCell>],
    foot: &[Vec<ReportCell>],
) -> String {
    let line = |cells: Vec<String>| format!("  {} \\\\\n", cells.join(" & "));
    let cell = |cell: &ReportCell| {
        // The braces keep a `[` from being read as an argument of the row break.
        let guarded =
            |it: &String| if it.starts_with(['[', '*']) { format!("{{}}{it}") } else { it.clone() };
        let text = cell.latex.as_ref().map_or_else(|| escape(&cell.text), guarded);
        if cell.best { format!("\\textbf{{{text}}}") } else { text }
    };
    let lines = |rows: &[Vec<ReportCell>]| -> String {
        rows.iter().map(|row| line(row.iter().map(cell).collect())).collect()
    };
    let is_crowded = table.head.iter().all(|head| head.block.is_none())
        && table.widths().iter().sum::<usize>() > 80;
    let heading = |head: &ReportCell| match is_crowded && head.planner.is_some() {
        true => format!("\\rotatebox{{90}}{{{}}}", cell(head)),
        false => cell(head),
    };
    let (mut blocks, mut rules, mut last) = (String::new(), String::new(), table.labels);
    for heads in table.head.chunk_by(|a, b| a.block == b.block) {
        let (Some(block), width) = (&heads[0].block, heads.len()) else { continue };
        blocks += &format!(" & \\multicolumn{{{width}}}{{c}}{{{block}}}");
        rules += &format!("\\cmidrule(l){{{}-{}}}", last + 1, last + width);
        last += width;
    }
    let blocks = if blocks.is_empty() { blocks } else { format!(" {blocks} \\\\\n  {rules}\n") };
    let columns: String =
        (0..table.head.len()).map(|c| if table.is_numeric(c) { 'r' } else { 'l' }).collect();
    let foot =
        if foot.is_empty() { String::new() } else { format!("  \\midrule\n{}", lines(foot)) };
    format!(
        "\\resizebox{{\\ifdim\\width>\\linewidth\\linewidth\\else\\width\\fi}}{{!}}{{\\tabcolsep=4pt%\n\
         \\begin{{tabular}}{{@{{}}{columns}@{{}}}}\n  \\toprule\n{blocks}{}  \\midrule\n{}{foot}  \
         \\bottomrule\n\\end{{tabular}}}}",
        line(table.head.iter().map(heading).collect()),
        lines(rows),
    )
}
