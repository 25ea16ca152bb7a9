//! A declared figure's points and axes.

use serde::Serialize;

use super::quantity::{Entry, Notation, Quantity};
use super::tables::{Line, Numbers, beats};
use super::{Axis, Content, Scene};
use crate::analysis::grid::{TaskRuns, improves};
use crate::analysis::{Measure, Rule, TIME_FLOOR, figure, scores};
use crate::base::text::count;
use crate::judge::Run;
use crate::lab::views::{Label, ViewKind};
use crate::lab::{Better, Over};

#[derive(Debug, Serialize)]
pub struct Plot {
    pub x: Axis,
    pub y: Axis,
    /// The ends of the line on which two planners are equal.
    #[serde(skip)]
    pub guide: Option<[[f64; 2]; 2]>,
    pub series: Vec<Series>,
}

#[derive(Debug, Serialize)]
pub struct Series {
    #[serde(flatten)]
    pub label: Label,
    /// Its place in the palette, which no other experiment changes.
    #[serde(skip)]
    pub colour: usize,
    #[serde(skip)]
    pub stroke: Stroke,
    /// A coordinate is absent for an unsolved task.
    pub points: Vec<[Option<f64>; 2]>,
    /// Of y at each point, where it is a mean of repeats.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deviations: Vec<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stroke {
    Marks,
    /// Each value holds until the next.
    Steps,
    MarkedLine,
    Level,
}

/// A rising total: each x with the total from there on.
type Curve = Vec<[f64; 2]>;

fn accumulated(mut gains: Curve) -> Curve {
    gains.sort_by(|a, b| a[0].total_cmp(&b[0]));
    let mut total = 0.0;
    let step = |same: &[[f64; 2]]| {
        total += same.iter().map(|gain| gain[1]).sum::<f64>();
        [same[0][0], total]
    };
    gains.chunk_by(|a, b| a[0] == b[0]).map(step).collect()
}

/// How a measure's values lie on an axis.
struct Scale {
    log: bool,
    /// Lower values are drawn here.
    floor: f64,
    note: Option<String>,
}

impl Scale {
    fn of(measure: &Measure, log: Option<bool>, values: &[f64]) -> Scale {
        let least = values.iter().copied().filter(|it| *it > 0.0).reduce(f64::min);
        let (usual, floor) = match measure.rule() {
            Rule::GeometricMean { floor } => (true, floor),
            _ => (measure.is_timed, None),
        };
        let log = log.unwrap_or(usual) && values.iter().all(|it| *it >= 0.0);
        let floor = floor.unwrap_or(least.map_or(1.0, |least| least.min(1.0)));
        let floor = if log { floor } else { f64::MIN };
        let note = (values.iter().any(|it| *it < floor))
            .then(|| format!("Values below {0} are drawn at {0}.", figure::number(floor)));
        Scale { log, floor, note }
    }
}

/// "Expansions: name", in text and in LaTeX.
fn joined(first: &Label, between: &str, second: &Label) -> Label {
    let has_latex = first.latex.is_some() || second.latex.is_some();
    Label {
        text: format!("{}{between}{}", first.text, second.text),
        latex: has_latex.then(|| format!("{}{between}{}", first.to_latex(), second.to_latex())),
    }
}

impl Scene<'_> {
    pub(super) fn figure(&self) -> Option<Content> {
        let quantity = &self.quantity(self.view.metrics.first()?);
        match self.view.kind {
            ViewKind::Anytime => Some(self.anytime()),
            ViewKind::Sweep => self.sweep(quantity),
            // No run has this member of a family.
            _ if quantity.measure().is_none() => Some(self.curves(
                (format!("No run has {}", quantity.label.text), Vec::new()),
                Axis::over(quantity.label.clone(), false, std::iter::empty()),
                ("Tasks", Notation::Count),
                Vec::new(),
            )),
            ViewKind::Scatter => self.scatter(quantity),
            _ => self.cactus(quantity),
        }
    }

    fn scatter(&self, quantity: &Quantity) -> Option<Content> {
        let ((measure, columns), is_relative) = (quantity.measure()?, self.view.relative);
        let planners: [usize; 2] = self.planners[..].try_into().ok()?;
        let values = self.tasks().flat_map(|task| [columns[0][task], columns[1][task]]).flatten();
        let scale = Scale::of(measure, self.view.log, &Vec::from_iter(values));
        let pair = |task: usize| {
            let pair = [0, 1].map(|side| Some(columns[side][task]?.max(scale.floor)));
            let is_placed = |side: usize| {
                let failed = !self.grid.entry(planners[side], task).solved();
                pair[side].is_some() || failed && measure.over == Over::Solved
            };
            let has_times = measure.is_timed && pair.iter().all(Option::is_some);
            let is_fair = !(has_times && self.grid.mixes_cpus(&planners, task));
            let has_ratio = pair.iter().all(|value| value.is_some_and(|value| value > 0.0));
            (is_placed(0) && is_placed(1) && is_fair && (has_ratio || !is_relative)).then_some(pair)
        };
        let (mut series, mut rows, mut sums) = (Vec::new(), Vec::new(), [0; 3]);
        let line = |label: &str, counts: [usize; 3]| Line {
            heading: label.into(),
            entries: counts.map(Entry::count).into(),
        };
        for &(name, ref tasks) in &self.domains {
            let pairs = Vec::from_iter(tasks.iter().filter_map(|&task| pair(task)));
            let wins = |own: usize| {
                let is_won = |it: &&[Option<f64>; 2]| {
                    it[own].is_some() && it[1 - own].is_none()
                        || beats(it[own], it[1 - own], measure.better)
                };
                pairs.iter().filter(is_won).count()
            };
            let counts = [wins(0), wins(1), pairs.len() - wins(0) - wins(1)];
            sums = [0, 1, 2].map(|at| sums[at] + counts[at]);
            let point = |&[a, b]: &[Option<f64>; 2]| match is_relative {
                true => [a, a.zip(b).map(|(a, b)| b / a)],
                false => [a, b],
            };
            // A domain has one colour in all figures.
            let colour = self.grid.domains.iter().position(|domain| domain.name == name)?;
            if !pairs.is_empty() {
                let (points, stroke) = (pairs.iter().map(point).collect(), Stroke::Marks);
                series.push(Series {
                    label: name.into(),
                    colour,
                    stroke,
                    points,
                    deviations: vec![],
                });
                rows.push(line(name, counts));
            }
        }

        let points = || series.iter().flat_map(|series| &series.points);
        let [a, b] = [0, 1].map(|side| joined(&quantity.label, ": ", &self.label(side)));
        let (x, y, guide) = if is_relative {
            let x = Axis::over(a, scale.log, points().filter_map(|point| point[0]));
            let ratios = points().filter_map(|point| point[1]).flat_map(|it| [it, it.recip()]);
            let label = joined(&self.label(1), " / ", &self.label(0));
            let guide = [[x.low, 1.0], [x.high, 1.0]];
            (x, Axis::over(label, true, ratios.chain([0.5, 2.0])), guide)
        } else {
            let mut x = Axis::over(a, scale.log, points().flatten().flatten().copied());
            x.has_edge = points().flatten().any(Option::is_none);
            (x.clone(), Axis { label: b, ..x.clone() }, [[x.low; 2], [x.high; 2]])
        };
        let left_out = self.tasks().count() - sums.iter().sum::<usize>();
        let left_out = (left_out > 0).then(|| {
            let lacks = if is_relative { "ratio" } else { "two values to compare" };
            format!("Left out, with no {lacks}: {}.", count(left_out, "task"))
        });
        let edge = x.has_edge.then(|| "Unsolved tasks lie on the edges (uns.).".to_owned());
        let better = |side| joined(&self.label(side), " ", &"better".into()).into();
        let table = Numbers {
            corner: "Domain".into(),
            columns: vec![better(0), better(1), "Neither".into()],
            rows,
            foot: vec![line("All", sums)],
        };
        let [a, b] = [0, 1].map(|side| self.label(side).text);
        Some(Content {
            title: format!("{}: {b} against {a}", quantity.label.text),
            notes: [edge, scale.note, left_out].into_iter().flatten().collect(),
            table,
            plot: Some(Plot { x, y, guide: Some(guide), series }),
        })
    }

    fn cactus(&self, quantity: &Quantity) -> Option<Content> {
        let (measure, columns) = quantity.measure()?;
        let of = |shown: usize| self.tasks().filter_map(move |task| columns[shown][task]);
        let values = Vec::from_iter((0..columns.len()).flat_map(of));
        let scale = Scale::of(measure, self.view.log, &values);
        let curve = |shown| accumulated(of(shown).map(|it| [it.max(scale.floor), 1.0]).collect());
        let limit = (measure.name == "time_to_solution").then(|| self.grid.limit());
        let values = values.iter().map(|value| value.max(scale.floor)).chain(limit);
        let end = limit.and_then(|_| values.clone().reduce(f64::max));
        let x = Axis::over(quantity.label.clone(), scale.log, values)
            .ending_at(end.unwrap_or(f64::MIN));
        let lacks = |(&planner, column): (&usize, &Vec<Option<f64>>)| {
            let entry = |task| self.grid.entry(planner, task);
            self.tasks().filter(|&task| entry(task).solved() && column[task].is_none()).count()
        };
        let lacking: usize = self.planners.iter().zip(columns).map(lacks).sum();
        let lacking = (lacking > 0)
            .then(|| format!("Left out, with no value: {}.", count(lacking, "solved run")));
        let y = if measure.over == Over::All { "Tasks" } else { "Tasks solved" };
        let title = format!("{y} by {}", quantity.label.text.to_lowercase());
        let notes = scale.note.clone().into_iter().chain(lacking).collect();
        let curves = (0..columns.len()).map(curve).collect();
        Some(self.curves((title, notes), x, (y, Notation::Count), curves))
    }

    /// What the quality of a planner on a task gained, and when.
    fn gains(&self, entry: &TaskRuns, task: usize) -> Curve {
        let plans = |run: &Run| {
            let mut plans = run.judgement.valid_plans();
            plans.dedup_by(|later, best| !improves(later.cost, best.cost, entry.maximize));
            Vec::from_iter(plans.into_iter().map(|plan| [plan.time, plan.cost]))
        };
        let worst = if entry.maximize { f64::NEG_INFINITY } else { f64::INFINITY };
        let mut times = Vec::from_iter(entry.runs.iter().flat_map(plans).map(|[time, _]| time));
        times.sort_by(f64::total_cmp);
        let mut before = 0.0;
        let gain = |time: f64| {
            let best = |run: &Run| plans(run).iter().rfind(|it| it[0] <= time).map(|it| it[1]);
            let then = |run: &Run| best(run).or(run.judgement.cost.map(|_| worst));
            let cost = self.grid.options.median(entry.runs, entry.maximize, then);
            let quality = scores::quality_on(self.grid, task, cost, entry.maximize);
            [time.max(TIME_FLOOR), quality - std::mem::replace(&mut before, quality)]
        };
        times.into_iter().filter(|_| entry.solved()).map(gain).collect()
    }

    fn anytime(&self) -> Content {
        let curve = |&planner: &usize| {
            let gains = self.tasks().flat_map(|it| self.gains(self.grid.entry(planner, it), it));
            accumulated(gains.collect())
        };
        let curves: Vec<Curve> = self.planners.iter().map(curve).collect();
        let times = curves.iter().flatten().map(|point| point[0]).chain([self.grid.limit()]);
        let end = times.clone().fold(0.0, f64::max);
        let x = Axis::over(
            format!("{} (s)", self.grid.results.layout.clock()).into(),
            self.view.log.unwrap_or(true),
            times,
        );
        let note = "Each task counts with the best valid plan found by then.".into();
        let words = ("Quality over time".into(), vec![note]);
        self.curves(words, x.ending_at(end), ("Quality", Notation::Score), curves)
    }

    /// A rising curve for each planner, and their values at the ticks.
    fn curves(
        &self,
        (title, notes): (String, Vec<String>),
        x: Axis,
        (label, notation): (&str, Notation),
        curves: Vec<Curve>,
    ) -> Content {
        let mut stops = Vec::from_iter(x.ticks.iter().cloned());
        if stops.last().is_none_or(|(last, _)| *last < x.high) {
            stops.push((x.high, figure::number(x.high).into()));
        }
        let line = |(shown, curve): (usize, &Curve)| {
            let entry = |(at, (stop, _)): (usize, &(f64, Label))| Entry {
                value: Some(curve.iter().rfind(|it| it[0] <= *stop).map_or(0.0, |it| it[1])),
                notation,
                contest: Some((at, Better::Higher)),
                ..Entry::default()
            };
            Line {
                heading: self.label(shown).into(),
                entries: stops.iter().enumerate().map(entry).collect(),
            }
        };
        let is_started = |it: &(usize, &Curve)| self.grid.started.contains(&self.planners[it.0]);
        let curves = || curves.iter().enumerate().filter(is_started);
        let series = |(shown, curve): (usize, &Curve)| Series {
            label: self.label(shown),
            colour: self.planners[shown],
            stroke: Stroke::Steps,
            points: curve.iter().map(|point| point.map(Some)).collect(),
            deviations: Vec::new(),
        };
        let table = Numbers {
            corner: joined(&x.label, " ", &"up to".into()),
            rows: curves().map(line).collect(),
            columns: stops.iter().map(|(_, label)| label.clone().into()).collect(),
            foot: Vec::new(),
        };
        let most = curves().flat_map(|it| it.1).map(|point| point[1]).fold(0.0, f64::max);
        let (y, series) = (Axis::counting(label.into(), most), curves().map(series).collect());
        Content { title, notes, table, plot: Some(Plot { x, y, guide: None, series }) }
    }

    fn sweep(&self, quantity: &Quantity) -> Option<Content> {
        let (total, _) = quantity.totals(&self.domain_tasks());
        let (parameter, lines) = (self.view.parameter.as_ref()?, &self.view.lines);
        let mut stops =
            Vec::from_iter(lines.iter().flat_map(|it| &it.points).filter_map(|it| it.1));
        stops.sort_by(f64::total_cmp);
        stops.dedup();
        let (low, high) = (*stops.first()?, *stops.last()?);
        let log = self.view.log.unwrap_or(high >= 30.0 * low);
        let x = Axis::over(parameter.clone(), log, stops.iter().copied()).marking(&stops);
        let (mut series, mut rows) = (Vec::new(), Vec::new());
        for line in lines {
            let &(first, is_swept) = line.points.first()?;
            let entry = |stop: &f64| {
                let point = line.points.iter().find(|(_, at)| at.is_none_or(|at| at == *stop));
                let entry = point.and_then(|(shown, _)| total.entries.get(*shown).copied());
                let contest = total.is_fair.then_some((0, quantity.better));
                Entry { contest, ..entry.unwrap_or_default() }
            };
            let entries = Vec::from_iter(stops.iter().map(entry));
            let known = stops.iter().zip(&entries).filter(|(_, entry)| entry.value.is_some());
            let colour = *self.planners.get(first)?;
            series.push(Series {
                label: line.label.clone(),
                colour,
                stroke: if is_swept.is_some() { Stroke::MarkedLine } else { Stroke::Level },
                points: known.clone().map(|(stop, entry)| [Some(*stop), entry.value]).collect(),
                deviations: known.filter_map(|(_, entry)| entry.deviation).collect(),
            });
            rows.push(Line { heading: line.label.clone().into(), entries });
        }
        let reach = |it: &Entry| {
            it.value.map(|mid| [-1.0, 1.0].map(|side| mid + side * it.deviation.unwrap_or(0.0)))
        };
        let values = total.entries.iter().filter_map(reach).flatten();
        let [least, most] =
            [f64::min, f64::max].map(|pick| values.clone().reduce(pick).unwrap_or(0.0));
        let y = match quantity.notation {
            Notation::Count => Axis::counting(quantity.label.clone(), most),
            _ => Axis::over(quantity.label.clone(), most >= 30.0 * least, values),
        };
        let columns = stops.iter().map(|stop| stop.to_string().into()).collect();
        Some(Content {
            title: format!("{} against {}", quantity.label.text, parameter.text),
            notes: Vec::from_iter(quantity.explanation(&total)),
            table: Numbers { corner: parameter.clone(), columns, rows, foot: Vec::new() },
            plot: Some(Plot { x, y, guide: None, series }),
        })
    }
}
