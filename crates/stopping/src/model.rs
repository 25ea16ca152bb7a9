//! A Gaussian process over how hard each run is. A run climbs a ladder of times, and at each *rung*
//! solves its task if its hardness, plus fresh noise, is below that rung's bar. Each planner's bars
//! are learnt, as some start slowly and others gain nothing from more time.
//!
//! The bars and a few *trends* are common to all tasks. Given those, blocks of neighbouring tasks are
//! independent, so that learning from a run updates one small matrix. Being above or below a bar is
//! learnt as the measurement that has the same effect on the mean and the variance.

use std::array::from_fn;
use std::f64::consts::{PI, SQRT_2};

use crate::{Planner, Task};

// The priors' numbers are rounded from a fit to Autoscale's results for optimal planners.

/// A longer domain is cut into blocks of at most so many tasks.
const BLOCK: usize = 64;

/// Times, as shares of the full limit. They are also good limits for shorter runs.
pub const LADDER: [f64; RUNGS] = [1.0 / 512.0, 1.0 / 128.0, 1.0 / 32.0, 1.0 / 8.0, 1.0];
pub const RUNGS: usize = 5;

/// The general level, B's lag behind A, and the rise with a task's place and with its size.
const TREND_MEAN: [f64; 4] = [1.5, 0.0, 2.0, 0.0];
const TREND_SPREAD: [f64; 4] = [1.5, 1.1, 1.5, 1.5];
const LAG: usize = 1;

/// Those four, then A's bars and B's. The top rung's bar is 0.
const TRENDS: usize = 4 + 2 * (RUNGS - 1);
type Trends = [f64; TRENDS];

fn bar(planner: usize, rung: usize) -> Option<usize> {
    (rung < RUNGS - 1).then_some(4 + planner * (RUNGS - 1) + rung)
}

/// A task's place and size by rank in its domain, from -0.5 to 0.5.
#[derive(Clone, Copy)]
struct Ranks {
    place: f64,
    size: f64,
}

/// Its rows are runs: A and B on the first task, then on the second, and so on.
struct Block {
    /// A run's mean is its offset plus its loadings times the trends.
    offsets: Vec<f64>,
    loadings: Vec<Trends>,
    covariance: Vec<f64>,
}

pub struct Model {
    blocks: Vec<Block>,
    /// Each task's block, and A's row in it.
    rows: Vec<(usize, usize)>,
    trends: Trends,
    trend_covariance: [Trends; TRENDS],
}

/// The belief about the hardness of one task for A and for B.
pub struct Belief {
    pub mean: [f64; 2],
    pub spread: [f64; 2],
    pub correlation: f64,
    /// How far each mean moves when B's lag is off by one standard deviation.
    pub sway: [f64; 2],
}

impl Model {
    pub fn new(tasks: &[Task]) -> Self {
        let mut order: Vec<_> = (0..tasks.len()).collect();
        order.sort_by_key(|&task| (tasks[task].domain, tasks[task].place));
        let (mut blocks, mut rows) = (Vec::new(), vec![(0, 0); tasks.len()]);
        for domain in order.chunk_by(|&a, &b| tasks[a].domain == tasks[b].domain) {
            let ranks = ranks(domain.iter().map(|&task| tasks[task].size).collect());
            let length = domain.len().div_ceil(domain.len().div_ceil(BLOCK));
            for (members, ranks) in domain.chunks(length).zip(ranks.chunks(length)) {
                for (index, &task) in members.iter().enumerate() {
                    rows[task] = (blocks.len(), 2 * index);
                }
                blocks.push(Block::new(ranks));
            }
        }
        let (mut trends, mut trend_covariance) = ([0.0; TRENDS], [[0.0; TRENDS]; TRENDS]);
        for i in 0..TREND_MEAN.len() {
            (trends[i], trend_covariance[i][i]) = (TREND_MEAN[i], TREND_SPREAD[i].powi(2));
        }
        // Down the ladder, the bars stray as in a random walk.
        let bars = || {
            (0..2).flat_map(|p| {
                (0..RUNGS).filter_map(move |r| Some((p, (RUNGS - 1 - r) as f64, bar(p, r)?)))
            })
        };
        for (p, depth, i) in bars() {
            trends[i] = -0.5 * depth;
            for (q, other, j) in bars() {
                let rate = 0.15 + kinship(p, q) * 0.4;
                trend_covariance[i][j] = rate * depth.min(other);
            }
        }
        Self { blocks, rows, trends, trend_covariance }
    }

    pub fn block_of(&self, task: usize) -> usize {
        self.rows[task].0
    }

    pub fn blocks(&self) -> usize {
        self.blocks.len()
    }

    pub fn belief(&self, task: usize) -> Belief {
        let (block, row) = (&self.blocks[self.rows[task].0], self.rows[task].1);
        let loadings = [0, 1].map(|i| &block.loadings[row + i]);
        let pulls = loadings.map(|loadings| self.pull(loadings));
        let covariance =
            |i: usize, j: usize| block.row(row + i)[row + j] + dot(loadings[i], &pulls[j]);
        let spread = [0, 1].map(|i| covariance(i, i).max(1e-9).sqrt());
        // The planners share most of their luck.
        let noisy = spread.map(|spread| (spread * spread + NOISE / 5.0).sqrt());
        Belief {
            mean: [0, 1].map(|i| block.offsets[row + i] + dot(loadings[i], &self.trends)),
            spread,
            correlation: covariance(0, 1) / (noisy[0] * noisy[1]),
            sway: pulls.map(|pull| pull[LAG] / self.trend_covariance[LAG][LAG].sqrt()),
        }
    }

    pub fn bars(&self, planner: usize) -> [f64; RUNGS] {
        from_fn(|rung| bar(planner, rung).map_or(0.0, |bar| self.trends[bar]))
    }

    /// Learns whether a run that reached a rung solved its task there.
    pub fn learn(&mut self, task: usize, planner: Planner, rung: usize, within: bool) {
        let (block, row) = (self.rows[task].0, self.rows[task].1 + planner as usize);
        let mut loadings = self.blocks[block].loadings[row];
        if let Some(bar) = bar(planner as usize, rung) {
            loadings[bar] -= 1.0;
        }
        let pull = self.pull(&loadings);
        let mean = self.blocks[block].offsets[row] + dot(&loadings, &self.trends);
        let spread =
            ((self.blocks[block].row(row)[row] + dot(&loadings, &pull)).max(0.0) + NOISE).sqrt();
        let (value, noise, chance) = measurement(mean, spread, if within { -1.0 } else { 1.0 });
        // What was all but certain teaches nothing.
        if chance > 0.998 {
            return;
        }

        let variance = spread * spread + noise;
        for i in 0..TRENDS {
            self.trends[i] += pull[i] * (value - mean) / variance;
            for j in 0..TRENDS {
                self.trend_covariance[i][j] -= pull[i] * pull[j] / variance;
            }
        }
        self.blocks[block].learn(row, loadings, value, noise + NOISE);
    }

    /// The covariance of each trend with a run.
    fn pull(&self, loadings: &Trends) -> Trends {
        let mut pull = [0.0; TRENDS];
        for (row, loading) in self.trend_covariance.iter().zip(loadings) {
            pull.iter_mut().zip(row).for_each(|(pull, entry)| *pull += loading * entry);
        }
        pull
    }
}

impl Block {
    fn new(tasks: &[Ranks]) -> Self {
        let runs = 2 * tasks.len();
        let mut covariance = vec![0.0; runs * runs];
        for (i, a) in tasks.iter().enumerate() {
            for (j, b) in tasks.iter().enumerate() {
                // A domain has its own level and slope, neighbours are alike, and each task is odd.
                let slope = a.place * b.place + a.size * b.size;
                let near = (-(a.place - b.place).abs() / 0.11).exp();
                let same = f64::from(i == j);
                let shared = 1.0 + 1.5 * slope + 2.5 * near + 0.3 * same;
                let own = 1.5 + 0.5 * slope + 0.1 * near + 0.05 * same;
                for (p, q) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                    covariance[(2 * i + p) * runs + 2 * j + q] = shared + kinship(p, q) * own;
                }
            }
        }
        let loadings = |task: &Ranks| {
            [-0.5, 0.5].map(|lag| {
                let mut loadings = [0.0; TRENDS];
                loadings[..4].copy_from_slice(&[1.0, lag, task.place, task.size]);
                loadings
            })
        };
        Self {
            offsets: vec![0.0; runs],
            loadings: tasks.iter().flat_map(loadings).collect(),
            covariance,
        }
    }

    fn row(&self, row: usize) -> &[f64] {
        &self.covariance[row * self.offsets.len()..][..self.offsets.len()]
    }

    fn learn(&mut self, row: usize, loadings: Trends, value: f64, noise: f64) {
        let with = self.row(row).to_vec();
        let surprise = value - self.offsets[row];
        for (i, entries) in self.covariance.chunks_mut(with.len()).enumerate() {
            let gain = with[i] / (with[row] + noise);
            self.offsets[i] += gain * surprise;
            self.loadings[i] = from_fn(|trend| self.loadings[i][trend] - gain * loadings[trend]);
            entries.iter_mut().zip(&with).for_each(|(entry, with)| *entry -= gain * with);
        }
    }
}

/// How much of what is particular to one planner holds for another.
fn kinship(planner: usize, other: usize) -> f64 {
    if planner == other { 1.0 } else { 0.2 }
}

fn ranks(sizes: Vec<Option<u64>>) -> Vec<Ranks> {
    let scale = |rank: f64| rank / sizes.len() as f64 - 0.5;
    let mut sorted = sizes.clone();
    sorted.sort_unstable();
    let ranks = sizes.iter().enumerate().map(|(place, size)| {
        let ends = sorted.partition_point(|s| s < size) + sorted.partition_point(|s| s <= size);
        Ranks { place: scale(place as f64 + 0.5), size: scale(ends as f64 / 2.0) }
    });
    ranks.collect()
}

/// The variance of a run's hardness from one rung to the next.
const NOISE: f64 = 1.0;

/// A value and its variance that stand for being on one side of 0, and the chance of that.
fn measurement(mean: f64, spread: f64, side: f64) -> (f64, f64, f64) {
    let z = (side * mean / spread).clamp(-6.0, 6.0);
    let chance = libm::erfc(-z / SQRT_2) / 2.0;
    let shift = (-z * z / 2.0).exp() / (2.0 * PI).sqrt() / chance;
    let shrink = shift * (shift + z);
    let noise = spread * spread * (1.0 / shrink - 1.0);
    (mean + side * spread * shift / shrink, noise, chance)
}

fn dot(a: &Trends, b: &Trends) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
