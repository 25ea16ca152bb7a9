//! A figure as lines, marks and texts, so that SVG and TikZ show the same picture.
//!
//! Places are in hundredths of the width, from the bottom left. Sizes are in points.

use std::collections::HashSet;

use crate::analysis::views::{Axis, Plot, Series, Stroke};
use crate::export::palette;
use crate::lab::views::Label;

pub type Place = [f64; 2];

/// The frame of the axes.
const LEFT: f64 = 17.0;
const RIGHT: f64 = 96.0;
const BOTTOM: f64 = 12.0;
/// The share of an axis that holds values where unsolved tasks lie beyond them.
const BEFORE_EDGE: f64 = 0.87;
/// Points that are nearer to each other than this are drawn once.
const GRAIN: f64 = 0.25;

/// The lengths of dashes and gaps. They tell lines apart in black and white.
const DASHES: [&[f64]; 5] = [&[], &[4.0, 1.5], &[1.0, 1.2], &[4.0, 1.2, 1.0, 1.2], &[7.0, 2.0]];

/// Each is a line through these offsets. Their number shares no factor with that of the colours.
pub const SHAPES: [&[Place]; 7] = [
    &[[-1.7, -1.7], [1.7, 1.7], [0.0, 0.0], [-1.7, 1.7], [1.7, -1.7]],
    &[[-1.6, -1.6], [1.6, -1.6], [1.6, 1.6], [-1.6, 1.6], [-1.6, -1.6]],
    &[[-2.0, -1.3], [2.0, -1.3], [0.0, 2.1], [-2.0, -1.3]],
    &[[-2.2, 0.0], [2.2, 0.0], [0.0, 0.0], [0.0, 2.2], [0.0, -2.2]],
    &[[-2.1, 0.0], [0.0, -2.1], [2.1, 0.0], [0.0, 2.1], [-2.1, 0.0]],
    &[[-2.0, 1.3], [2.0, 1.3], [0.0, -2.1], [-2.0, 1.3]],
    &[[-1.7, -1.7], [1.7, 1.7], [-1.7, 1.7], [1.7, -1.7], [-1.7, -1.7]],
];

#[derive(Clone, Copy, PartialEq)]
pub enum Ink {
    Frame,
    Faint,
    Guide,
    /// A place in the palette.
    Colour(usize),
}

#[derive(Clone, Copy)]
pub struct Pen {
    pub ink: Ink,
    pub width: f64,
    pub dashes: &'static [f64],
}

/// Which side of a text touches its place.
#[derive(Clone, Copy)]
pub enum Anchor {
    Top,
    Right,
    /// Its middle, and it reads upwards.
    Upright,
}

pub enum Item {
    Line(Pen, Vec<Place>),
    /// One of [`SHAPES`] at each place.
    Marks(Pen, usize, Vec<Place>),
    Text(Anchor, Place, Label),
}

pub struct Key {
    pub label: Label,
    pub pen: Pen,
    pub has_line: bool,
    pub shape: Option<usize>,
}

pub struct Drawing {
    pub height: f64,
    pub items: Vec<Item>,
    /// It goes below, in as many lines as it needs.
    pub legend: Vec<Key>,
}

fn thin(ink: Ink) -> Pen {
    Pen { ink, width: 0.5, dashes: &[] }
}

fn cell(place: Place) -> [i32; 2] {
    place.map(|at| (at / GRAIN).round() as i32)
}

/// Where `value` lies between `ends`; on the edge if there is none.
fn along(axis: &Axis, [start, end]: [f64; 2], value: Option<f64>) -> f64 {
    let room = if axis.has_edge { BEFORE_EDGE } else { 1.0 };
    start + (end - start) * value.map_or(1.0, |value| room * axis.share(value))
}

fn ticks(axis: &Axis) -> impl Iterator<Item = (Option<f64>, Label)> {
    let edge = axis.has_edge.then(|| (None, "uns.".into()));
    axis.ticks.iter().map(|(value, label)| (Some(*value), label.clone())).chain(edge)
}

impl Drawing {
    pub fn of(plot: &Plot) -> Drawing {
        let is_square = plot.guide.is_some_and(|[start, end]| start[1] != end[1]);
        let top = BOTTOM + (RIGHT - LEFT) * if is_square { 1.0 } else { 0.62 };
        let place = |[x, y]: [Option<f64>; 2]| {
            [along(&plot.x, [LEFT, RIGHT], x), along(&plot.y, [BOTTOM, top], y)]
        };
        let mut items = Vec::new();
        for (value, label) in ticks(&plot.x) {
            let [x, _] = place([value, None]);
            items.push(Item::Line(thin(Ink::Faint), vec![[x, BOTTOM], [x, top]]));
            items.push(Item::Text(Anchor::Top, [x, BOTTOM - 1.5], label));
        }
        for (value, label) in ticks(&plot.y) {
            let [_, y] = place([None, value]);
            items.push(Item::Line(thin(Ink::Faint), vec![[LEFT, y], [RIGHT, y]]));
            items.push(Item::Text(Anchor::Right, [LEFT - 1.5, y], label));
        }
        let frame =
            vec![[LEFT, BOTTOM], [RIGHT, BOTTOM], [RIGHT, top], [LEFT, top], [LEFT, BOTTOM]];
        items.push(Item::Line(thin(Ink::Frame), frame));
        items.push(Item::Text(Anchor::Top, [LEFT.midpoint(RIGHT), 5.0], plot.x.label.clone()));
        items.push(Item::Text(Anchor::Upright, [2.5, BOTTOM.midpoint(top)], plot.y.label.clone()));
        let guide = plot.guide.map(|ends| ends.map(|end| place(end.map(Some))).to_vec());
        items.extend(guide.map(|ends| Item::Line(thin(Ink::Guide), ends)));
        let mut drawing = Drawing { height: top + 2.5, items, legend: Vec::new() };
        plot.series.iter().for_each(|series| drawing.add(series, &place));
        drawing
    }

    fn add(&mut self, series: &Series, place: &dyn Fn([Option<f64>; 2]) -> Place) {
        let (ink, number) = (Ink::Colour(palette::style(series.colour).0), self.legend.len());
        let line = Pen { ink, width: 1.0, dashes: DASHES[number % DASHES.len()] };
        let mark = Pen { ink, width: 0.6, dashes: &[] };
        let mut places = Vec::from_iter(series.points.iter().map(|&point| place(point)));
        for (&[x, y], deviation) in series.points.iter().zip(&series.deviations) {
            let ends = [-1.0, 1.0].map(|side| place([x, y.map(|y| y + side * deviation)]));
            self.items.push(Item::Line(mark, ends.into()));
        }
        let shape = match series.stroke {
            Stroke::Marks => Some(series.colour % SHAPES.len()),
            Stroke::MarkedLine => Some(number % SHAPES.len()),
            Stroke::Steps | Stroke::Level => None,
        };
        let path = match series.stroke {
            Stroke::Marks => Vec::new(),
            Stroke::MarkedLine => places.clone(),
            Stroke::Level => {
                places.iter().take(1).flat_map(|&[_, y]| [[LEFT, y], [RIGHT, y]]).collect()
            }
            Stroke::Steps => {
                // TeX's memory holds only so many points.
                let steps = places.chunk_by(|a, b| cell(*a)[0] == cell(*b)[0]);
                let mut path = vec![[LEFT, BOTTOM]];
                for &[x, y] in steps.filter_map(<[Place]>::last) {
                    path.extend([[x, path[path.len() - 1][1]], [x, y]]);
                }
                path.push([RIGHT, path[path.len() - 1][1]]);
                path
            }
        };
        self.items.extend((path.len() > 1).then_some(Item::Line(line, path)));
        let mut taken = HashSet::new();
        places.retain(|&place| taken.insert(cell(place)));
        self.items.extend(shape.map(|shape| Item::Marks(mark, shape, places)));
        let has_line = series.stroke != Stroke::Marks;
        self.legend.push(Key { label: series.label.clone(), pen: line, has_line, shape });
    }
}

impl Pen {
    /// For the marks that go with a line.
    pub fn solid(self) -> Pen {
        Pen { width: 0.6, dashes: &[], ..self }
    }
}
