//! A drawing as a TikZ picture that is as wide as the line. Some publishers forbid PGFPlots.

use super::drawing::{Anchor, Drawing, Ink, Item, Pen, Place, SHAPES};
use crate::analysis::views::Plot;
use crate::export::palette::COLOURS;

fn style(pen: Pen) -> String {
    let ink = match pen.ink {
        Ink::Frame => "black".into(),
        Ink::Faint => "black!10".into(),
        Ink::Guide => "black!50".into(),
        Ink::Colour(at) => format!("planner{at}"),
    };
    let dashes = pen.dashes.chunks(2).map(|it| format!("on {}pt off {}pt", it[0], it[1]));
    let dashes = Vec::from_iter(dashes).join(" ");
    let dashes = if dashes.is_empty() { dashes } else { format!(", dash pattern={dashes}") };
    format!("{ink}, line width={}pt{dashes}", pen.width)
}

/// With a few on each line, since TeX reads only lines of a limited length.
fn places(all: &[Place], between: &str) -> String {
    let line = |some: &[Place]| {
        Vec::from_iter(some.iter().map(|[x, y]| format!("({x:.2},{y:.2})"))).join(between)
    };
    Vec::from_iter(all.chunks(6).map(line)).join(&format!("{between}%\n    "))
}

fn shape(shape: usize) -> String {
    Vec::from_iter(SHAPES[shape].iter().map(|[x, y]| format!("+({x}pt,{y}pt)"))).join(" -- ")
}

pub fn tikz(plot: &Plot) -> String {
    let Drawing { height, items, legend } = Drawing::of(plot);
    let mut out = String::from("\\begingroup\\footnotesize\n");
    for (at, [light, _]) in COLOURS.iter().enumerate() {
        if legend.iter().any(|key| key.pen.ink == Ink::Colour(at)) {
            out += &format!("\\definecolor{{planner{at}}}{{HTML}}{{{light}}}%\n");
        }
    }
    out += &format!(
        "\\noindent\\begin{{minipage}}{{\\linewidth}}\\centering\n\
         \\begin{{tikzpicture}}[x=0.01\\linewidth, y=0.01\\linewidth, inner sep=0pt, line join=round]\n  \
         \\useasboundingbox (0.1,0) rectangle (99.9,{height:.2});\n"
    );
    for item in &items {
        out += &match item {
            Item::Line(pen, all) => format!("  \\draw[{}] {};\n", style(*pen), places(all, " -- ")),
            Item::Marks(_, _, all) if all.is_empty() => continue,
            Item::Marks(pen, own, all) => format!(
                "  \\foreach \\p in {{{}}}\n    \\draw[{}] \\p {};\n",
                places(all, ","),
                style(*pen),
                shape(*own)
            ),
            Item::Text(anchor, place, label) => {
                let anchor = match anchor {
                    Anchor::Top => "anchor=north, text height=2ex",
                    Anchor::Right => "anchor=east",
                    Anchor::Upright => "rotate=90",
                };
                format!(
                    "  \\node[{anchor}] at {} {{{}}};\n",
                    places(&[*place], ""),
                    label.to_latex()
                )
            }
        };
    }
    out += "\\end{tikzpicture}\\par\\smallskip\n";
    for key in &legend {
        let line = key.has_line.then(|| format!("\\draw[{}] (-7pt,0) -- (7pt,0);", style(key.pen)));
        let mark =
            key.shape.map(|it| format!("\\draw[{}] (0,0) {};", style(key.pen.solid()), shape(it)));
        let sample = String::from_iter(line.into_iter().chain(mark));
        let label = key.label.to_latex();
        out +=
            &format!("\\mbox{{\\tikz[baseline=-0.6ex]{{{sample}}}~{label}}}\\hskip 0.8em\\relax\n");
    }
    out + "\\end{minipage}\\endgroup\n"
}
