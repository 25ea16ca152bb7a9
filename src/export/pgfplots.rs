//! The cactus plot, and a scatter plot of the two best planners, as PGFPlots figures.

use std::collections::BTreeSet;

use super::format::{Download, Export, Render};
use super::tex::{escape, footnote, label, standalone};
use super::{disclosure, palette};
use crate::analysis::{Analysis, Pair, TIME_FLOOR};

pub(super) const EXPORT: Export = Export {
    name: "pgfplots",
    help: "The cactus plot, and a scatter plot of the two best planners",
    download: Some(Download {
        label: "PGFPlots",
        about: "Cactus and scatter",
        ending: "-figures.tex",
    }),
    render: Render::Analysis {
        report: |analysis, _| render(analysis),
        against: None,
        shows_warnings: true,
        shows_colours: true,
    },
};

/// TeX's memory holds only some tens of thousands of points.
const POINTS_PER_LINE: usize = 250;
const SCATTER_CELLS_PER_AXIS: f64 = 80.0;

pub fn render(analysis: &Analysis) -> String {
    let colours = palette::COLOURS.iter().enumerate();
    let mut body: String = colours
        .map(|(index, [light, _])| format!("\\definecolor{{planner{index}}}{{HTML}}{{{light}}}\n"))
        .collect();
    let caveats = disclosure(analysis);
    if analysis.planners.iter().all(|planner| planner.scores.is_none_or(|s| s.coverage == 0)) {
        body += &escape(&format!("{} {caveats}", analysis.finding));
    } else {
        body += &cactus(analysis, &caveats);
        body.extend(analysis.pairs.first().map(|pair| scatter(analysis, pair)));
    }
    standalone("pgfplots", "\\pgfplotsset{compat=1.16}", &body)
}

fn figure(
    label: &str,
    axis: &str,
    options: &str,
    plots: &str,
    [caption, note]: [&str; 2],
) -> String {
    format!(
        "\n\\begin{{figure}}[htbp]\n  \\centering\n  \\begin{{tikzpicture}}\n  \
         \\begin{{{axis}}}[{options}]\n{plots}  \\end{{{axis}}}\n  \\end{{tikzpicture}}\n  \
         \\caption{{{}}}\n  \\label{{fig:{label}}}\n{}\\end{{figure}}\n",
        escape(caption),
        footnote(note)
    )
}

/// The time axes' upper end, which leaves them at least a decade. An imported time may be late.
fn top(analysis: &Analysis) -> f64 {
    let grid = &analysis.grid;
    let longest = grid.started.iter().filter_map(|&planner| grid.sorted_times(planner).pop());
    longest.fold(grid.limit().max(10.0 * TIME_FLOOR), f64::max)
}

fn cactus(analysis: &Analysis, caveats: &str) -> String {
    let mut plots = String::new();
    let limit = top(analysis);
    for &planner in &analysis.ranking {
        let times = analysis.grid.sorted_times(planner);
        let step = times.len().div_ceil(POINTS_PER_LINE);
        let kept = (1..=times.len()).filter(|n| n % step == 0 || *n == 1 || *n == times.len());
        let point = |time: f64, solved| format!("({:.5},{solved})", time.max(TIME_FLOOR));
        let mut points = vec![point(times.first().map_or(0.0, |&first| first), 0)];
        points.extend(kept.map(|solved| point(times[solved - 1], solved)));
        points.push(point(limit, times.len()));
        let (colour, mark) = palette::style(analysis.results().colours[planner]);
        if analysis.planners[planner].scores.is_some() {
            plots += &format!(
                "    \\addplot[planner{colour}, {}, thick, const plot] coordinates {{{}}};\n    \
                 \\addlegendentry{{{}}}\n",
                ["solid", "dashed", "dotted"][mark],
                points.join(" "),
                escape(analysis.planners[planner].name)
            );
        }
    }
    let clock = analysis.results().layout.clock();
    let options = format!(
        "width=0.95\\linewidth, height=0.6\\linewidth, xmin={TIME_FLOOR}, xmax={limit}, ymin=0,\n    \
         xlabel={{{clock} to the first solution (s)}}, ylabel={{Tasks solved}},\n    \
         legend cell align=left, legend columns=2,\n    \
         legend style={{at={{(0.5,1.03)}}, anchor=south, draw=none, font=\\small}}"
    );
    let caption = format!("Tasks solved over time, of {}.", analysis.counted_tasks);
    figure(
        &label(&analysis.results().subject(), "cactus"),
        "semilogxaxis",
        &options,
        &plots,
        [&caption, caveats],
    )
}

fn scatter(analysis: &Analysis, pair: &Pair) -> String {
    let (grid, limit) = (&analysis.grid, top(analysis));
    let edge = limit * (limit / TIME_FLOOR).powf(0.1);
    let place = |planner, task| grid.entry(planner, task).time.map_or(edge, |t| t.max(TIME_FLOOR));
    let cell = |t: f64| (SCATTER_CELLS_PER_AXIS * (t / TIME_FLOOR).log(edge / TIME_FLOOR)) as u32;
    let thin = analysis.counted_tasks > 2000;
    let mut taken = BTreeSet::new();
    let points: Vec<String> = (grid.counted())
        .map(|task| pair.planners.map(|planner| place(planner, task)))
        .filter(|point| !thin || taken.insert(point.map(cell)))
        .map(|[x, y]| format!("({x:.5},{y:.5})"))
        .collect();
    let plots = format!(
        "    \\addplot[gray] coordinates {{({TIME_FLOOR},{TIME_FLOOR}) ({edge:.5},{edge:.5})}};\n    \
         \\addplot[planner0, only marks, mark=x] coordinates {{{}}};\n",
        points.join(" ")
    );
    let decades = (TIME_FLOOR.log10().round() as i32..=limit.log10().floor() as i32)
        .map(|power| format!("1e{power}"));
    let ticks = decades.collect::<Vec<_>>().join(",");
    let axis = |axis: char, name: &str| {
        format!(
            ",\n    {axis}min={TIME_FLOOR}, {axis}max={edge:.5}, {axis}tick={{{ticks}}}, \
             {axis}label={{{} (s)}},\n    extra {axis} ticks={{{edge:.5}}}, \
             extra {axis} tick labels={{uns.}}, extra {axis} tick style={{{axis}ticklabel pos=upper}}",
            escape(name)
        )
    };
    let size = "width=0.7\\linewidth, height=0.7\\linewidth, clip=false";
    let options = format!("{size}{}{}", axis('x', pair.a), axis('y', pair.b));
    let thinned = if thin { " Points that overlap are drawn once." } else { "" };
    let clock = analysis.results().layout.clock();
    let caption = format!(
        "{clock} to the first solution of each task; unsolved tasks lie on the edges \
         (uns.).{thinned}"
    );
    figure(
        &label(&analysis.results().subject(), "scatter"),
        "loglogaxis",
        &options,
        &plots,
        [&caption, ""],
    )
}
