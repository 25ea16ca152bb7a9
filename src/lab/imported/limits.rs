//! The limits that imported runs had: as their file states them, or else as their times suggest.

use super::{LabRun, Properties};
use crate::lab::Value;
use crate::lab::quantity::{Size, Time};

/// A limit that a run's attributes may state. Its figures are milliseconds or bytes.
#[derive(Clone, Copy)]
pub enum Limit {
    Time,
    Memory,
}

impl Limit {
    /// The attributes with the whole planner's limit, and the one with what translation left over.
    fn attributes(self) -> (&'static [&'static str], &'static str) {
        match self {
            Limit::Time => {
                (&["planner_time_limit", "cpu_time_limit", "time_limit"], "limit_search_time")
            }
            Limit::Memory => (&["planner_memory_limit", "memory_limit"], "limit_search_memory"),
        }
    }

    /// A bare number is in seconds or MiB.
    fn read(self, value: &Value) -> Option<u64> {
        let bare = |number: f64| {
            (0.001..1e9).contains(&number).then(|| match self {
                Limit::Time => (number * 1e3).round() as u64,
                Limit::Memory => (number as u64) << 20,
            })
        };
        let Value::Text(text) = value else { return bare(value.number()?) };
        match (text.trim().parse(), self) {
            (Ok(number), _) => bare(number),
            (_, Limit::Time) => Some(text.parse::<Time>().ok()?.millis),
            (_, Limit::Memory) => Some(text.parse::<Size>().ok()?.bytes),
        }
    }

    /// Reads the whole planner's limit from a run of `all`.
    pub fn reader(self, all: &Properties) -> impl Fn(&LabRun) -> Option<u64> + use<> {
        let places = Vec::from_iter(self.attributes().0.iter().filter_map(|it| all.attribute(it)));
        move |run| places.iter().find_map(|&at| self.read(run.get(Some(at))?))
    }

    /// The lowest and the highest that the runs of `algorithm` state.
    pub fn stated(self, all: &Properties, algorithm: usize) -> Option<[u64; 2]> {
        let runs = || all.runs.iter().filter(|run| run.algorithm == algorithm);
        let whole = runs().filter_map(self.reader(all)).map(|limit| [limit; 2]);
        whole.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).or_else(|| {
            // It differs from task to task under one limit.
            let left = all.attribute(self.attributes().1);
            Some([runs().filter_map(|run| self.read(run.get(left)?)).max()?; 2])
        })
    }
}

/// The most seconds that `time` gives for a run of an algorithm that states no time limit.
pub fn longest_unlimited(all: &Properties, time: Option<&str>) -> Option<f64> {
    let time = all.attribute(time?);
    let stated = Vec::from_iter((0..all.algorithms.len()).map(|it| Limit::Time.stated(all, it)));
    let unlimited = all.runs.iter().filter(|run| stated[run.algorithm].is_none());
    unlimited.filter_map(|run| run.number(time)).reduce(f64::max)
}

/// The milliseconds to score with, from the highest `known` limit and [`longest_unlimited`].
pub fn assumed_time_limit(known: Option<u64>, longest: Option<f64>) -> u64 {
    let beyond = longest.filter(|longest| known.is_none_or(|known| longest * 1e3 > known as f64));
    let minutes = beyond.map(|longest| (longest / 60.0).ceil().clamp(1.0, 1e5) as u64);
    // With no time at all, any limit gives the same scores. This is the competitions'.
    minutes.map(|minutes| minutes * 60_000).or(known).unwrap_or(1_800_000)
}
