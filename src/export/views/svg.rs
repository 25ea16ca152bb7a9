//! A drawing as SVG, for a file or within a page.

use minijinja::HtmlEscape;

use super::drawing::{Anchor, Drawing, Ink, Item, Pen, Place, SHAPES};
use crate::analysis::views::Plot;
use crate::base::text::one_line;
use crate::export::palette::COLOURS;

/// In points, as a column of a paper is.
const WIDTH: f64 = 240.0;
const FONT: f64 = 8.0;
const LINE_HEIGHT: f64 = 11.0;
const KEY_WIDTH: f64 = 16.0;

/// A page's styles set the variables, for its dark theme.
fn paint(pen: Pen) -> String {
    let (variable, colour) = match pen.ink {
        Ink::Frame => ("muted".into(), "000000"),
        Ink::Faint => ("line".into(), "E4E4E4"),
        Ink::Guide => ("muted".into(), "808080"),
        Ink::Colour(at) => (format!("planner{at}"), COLOURS[at][0]),
    };
    let dashes = Vec::from_iter(pen.dashes.iter().map(f64::to_string)).join(" ");
    let dashes = if dashes.is_empty() { dashes } else { format!(" stroke-dasharray=\"{dashes}\"") };
    format!(
        "stroke=\"#{colour}\" style=\"--on-page:var(--{variable})\" stroke-width=\"{}\"{dashes}",
        pen.width
    )
}

fn path(pen: Pen, lines: impl IntoIterator<Item = Vec<Place>>) -> String {
    let line = |places: Vec<Place>| {
        let places = Vec::from_iter(places.iter().map(|[x, y]| format!("{x:.1} {y:.1}")));
        format!("M{}", places.join("L"))
    };
    format!(
        "<path fill=\"none\" {} d=\"{}\"/>\n",
        paint(pen),
        String::from_iter(lines.into_iter().map(line))
    )
}

fn mark(shape: usize, [x, y]: Place) -> Vec<Place> {
    SHAPES[shape].iter().map(|[dx, dy]| [x + dx, y - dy]).collect()
}

fn text(attributes: &str, text: &str) -> String {
    format!("<text {attributes}>{}</text>\n", HtmlEscape(&one_line(text)))
}

/// `stamp` is a line below all else.
pub fn svg(plot: &Plot, title: &str, stamp: Option<&str>) -> String {
    let drawing = Drawing::of(plot);
    let unit = WIDTH / 100.0;
    let at = |&[x, y]: &Place| [x * unit, (drawing.height - y) * unit];
    let mut body = String::new();
    for item in &drawing.items {
        body += &match item {
            Item::Line(pen, places) => path(*pen, [places.iter().map(at).collect()]),
            Item::Marks(pen, shape, places) => {
                path(*pen, places.iter().map(|it| mark(*shape, at(it))))
            }
            Item::Text(anchor, place, label) => {
                let [x, y] = at(place);
                let (side, drop, turn) = match anchor {
                    Anchor::Top => ("middle", 0.8, ""),
                    Anchor::Right => ("end", 0.35, ""),
                    Anchor::Upright => ("middle", 0.35, " rotate(-90)"),
                };
                let place = format!(
                    "transform=\"translate({x:.1} {y:.1}){turn}\" y=\"{:.1}\"",
                    drop * FONT
                );
                text(&format!("{place} text-anchor=\"{side}\""), &label.text)
            }
        };
    }
    let [mut x, mut y] = [unit, drawing.height * unit + LINE_HEIGHT / 2.0];
    for key in &drawing.legend {
        // No font is at hand, and few letters are wider than this.
        let width = KEY_WIDTH + 0.6 * FONT * key.label.text.chars().count() as f64 + 4.0;
        if x > unit && x + width > WIDTH {
            [x, y] = [unit, y + LINE_HEIGHT];
        }
        body.extend(key.has_line.then(|| path(key.pen, [vec![[x, y], [x + KEY_WIDTH - 3.0, y]]])));
        let middle = [x + if key.has_line { 6.5 } else { 10.0 }, y];
        body.extend(key.shape.map(|shape| path(key.pen.solid(), [mark(shape, middle)])));
        body += &text(
            &format!("x=\"{:.1}\" y=\"{:.1}\"", x + KEY_WIDTH, y + 0.35 * FONT),
            &key.label.text,
        );
        x += width;
    }
    if let Some(stamp) = stamp {
        y += LINE_HEIGHT;
        body += &text(
            &format!("x=\"{unit}\" y=\"{:.1}\" font-style=\"italic\"", y + 0.35 * FONT),
            stamp,
        );
    }
    let height = (y + LINE_HEIGHT / 2.0).ceil();
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}pt\" height=\"{height}pt\" \
         viewBox=\"0 0 {WIDTH} {height}\" role=\"img\" font-family=\"sans-serif\" \
         font-size=\"{FONT}\" stroke-linejoin=\"round\">\n<title>{}</title>\n{body}</svg>\n",
        HtmlEscape(&one_line(title))
    )
}
