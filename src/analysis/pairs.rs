//! Two planners head to head: wins and losses, the speed ratio and their significance.

use serde::Serialize;

use super::grid::{Grid, TaskRuns};
use super::{TIME_FLOOR, stats};

/// The level below which a corrected p-value is significant.
pub(super) const ALPHA: f64 = 0.05;

#[derive(Debug, Serialize)]
pub struct Pair<'a> {
    pub a: &'a str,
    pub b: &'a str,
    /// The indices of `a` and `b`.
    #[serde(skip)]
    pub planners: [usize; 2],
    #[serde(flatten)]
    pub comparison: Comparison,
}

/// From the first planner's side. Copies of a task count once, in the counts as in the tests.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Comparison {
    pub tasks: usize,
    /// Tasks that only it solved.
    pub wins: usize,
    /// Tasks that only the other solved.
    pub losses: usize,
    pub both_solved: usize,
    pub coverage_test: Test,
    /// Tasks on which its plan is the better one.
    pub better_plans: usize,
    pub worse_plans: usize,
    pub plans_test: Test,
    /// Absent where no task was solved by both on one CPU model.
    pub speed: Option<Speed>,
    /// Tasks that both solved, left out of `speed` because CPU models differ.
    pub other_cpu: usize,
    /// Tasks of any outcome that the two ran on different CPU models.
    pub mixed_cpu: usize,
    /// Copies of tasks that were left out.
    pub copies: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Speed {
    pub tasks: usize,
    /// The geometric mean of the other's time over its own: above 1, it is the faster.
    pub ratio: f64,
    /// The 95% confidence interval of `ratio`. Needs two tasks, and times that differ.
    pub interval: Option<[f64; 2]>,
    pub faster: usize,
    pub slower: usize,
    pub test: Test,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Test {
    pub p: f64,
    /// By Holm's method, over all the pairs of the experiment.
    pub p_corrected: f64,
    /// How many tests it was corrected for.
    pub family: usize,
    pub significant: bool,
}

impl Test {
    fn new(p: f64, p_corrected: f64, family: usize) -> Test {
        Test { p, p_corrected, family, significant: p_corrected < ALPHA }
    }
}

impl Speed {
    /// The same from the other planner's side.
    pub fn reversed(&self) -> Speed {
        Speed {
            ratio: self.ratio.recip(),
            interval: self.interval.map(|[low, high]| [high.recip(), low.recip()]),
            faster: self.slower,
            slower: self.faster,
            ..self.clone()
        }
    }

    /// Whether the test is significant and the interval leaves out 1.
    pub fn is_clear(&self) -> bool {
        self.test.significant && self.interval.is_some_and(|[low, high]| low > 1.0 || high < 1.0)
    }
}

/// Whether some task was run by both. If none was, there is nothing to compare.
pub(super) fn overlap<'e>(mut entries: impl Iterator<Item = [&'e TaskRuns<'e>; 2]>) -> bool {
    entries.any(|[a, b]| !a.is_lacking() && !b.is_lacking())
}

impl Comparison {
    /// Compares finished entries, task by task.
    pub(super) fn of<'e>(entries: impl Iterator<Item = [&'e TaskRuns<'e>; 2]>) -> Comparison {
        let (mut this, mut log_ratios) = (Comparison::default(), Vec::new());
        for [a, b] in entries {
            this.tasks += 1;
            this.wins += usize::from(a.solved() && !b.solved());
            this.losses += usize::from(b.solved() && !a.solved());
            this.mixed_cpu += usize::from(!a.shares_cpu(b) && !a.is_lacking() && !b.is_lacking());
            if !a.solved() || !b.solved() {
                continue;
            }
            this.both_solved += 1;
            this.better_plans += usize::from(a.has_better_plan(b));
            this.worse_plans += usize::from(b.has_better_plan(a));
            if !a.shares_cpu(b) {
                this.other_cpu += 1;
                continue;
            }
            let Some((time_a, time_b)) = a.known_time().zip(b.known_time()) else { continue };
            // Dividing the larger by the smaller keeps opposite ratios exactly tied.
            let (a, b) = (time_a.max(TIME_FLOOR), time_b.max(TIME_FLOOR));
            log_ratios.push((a.max(b) / a.min(b)).ln().copysign(b - a));
        }
        let uncorrected = |p| Test::new(p, p, 1);
        this.coverage_test = uncorrected(stats::sign_test(this.wins, this.losses));
        this.plans_test = uncorrected(stats::sign_test(this.better_plans, this.worse_plans));
        this.speed = stats::mean(&log_ratios).map(|mean| Speed {
            tasks: log_ratios.len(),
            ratio: mean.exp(),
            interval: (stats::mean_interval(&log_ratios).filter(|&bounds| bounds != [0.0; 2]))
                .map(|bounds| bounds.map(f64::exp)),
            faster: log_ratios.iter().filter(|&&ratio| ratio > 0.0).count(),
            slower: log_ratios.iter().filter(|&&ratio| ratio < 0.0).count(),
            test: uncorrected(stats::signed_rank_test(&log_ratios)),
        });
        this
    }

    pub fn plans_differ(&self) -> bool {
        self.better_plans + self.worse_plans > 0
    }

    /// The same from the other planner's side.
    pub fn reversed(&self) -> Comparison {
        Comparison {
            wins: self.losses,
            losses: self.wins,
            better_plans: self.worse_plans,
            worse_plans: self.better_plans,
            speed: self.speed.as_ref().map(Speed::reversed),
            ..self.clone()
        }
    }
}

/// Corrects the coverage tests as one family, and likewise those of plans and of speed.
pub(super) fn correct<'c>(comparisons: impl Iterator<Item = &'c mut Comparison>) {
    let (mut coverage, mut plans, mut speed) = (Vec::new(), Vec::new(), Vec::new());
    for comparison in comparisons {
        coverage.push(&mut comparison.coverage_test);
        plans.push(&mut comparison.plans_test);
        speed.extend(comparison.speed.as_mut().map(|speed| &mut speed.test));
    }
    for family in [coverage, plans, speed] {
        let corrected = stats::holm(&family.iter().map(|test| test.p).collect::<Vec<_>>());
        for (test, &p_corrected) in family.into_iter().zip(&corrected) {
            *test = Test::new(test.p, p_corrected, corrected.len());
        }
    }
}

pub(super) fn all<'a>(grid: &Grid<'a>, ranking: &[usize]) -> Vec<Pair<'a>> {
    let ranked = &ranking[..grid.started.len()];
    let name = |planner: usize| grid.results.layout.planners[planner].name.as_str();
    let tasks = grid.distinct();
    let copies = grid.counted().count() - tasks.len();
    let planners = 0..grid.results.layout.planners.len();
    let compared = Vec::from_iter(planners.map(|planner| grid.compared(planner, &tasks)));
    let mut pairs = Vec::new();
    for (place, &a) in ranked.iter().enumerate() {
        for &b in &ranked[place + 1..] {
            let entries = compared[a].iter().zip(&compared[b]);
            let entries = entries.map(|(&own, &other)| [grid.entry(a, own), grid.entry(b, other)]);
            let is_comparable = overlap(entries.clone());
            let entries = entries.filter(|_| is_comparable);
            let comparison = Comparison { copies, ..Comparison::of(entries) };
            pairs.push(Pair { a: name(a), b: name(b), planners: [a, b], comparison });
        }
    }
    correct(pairs.iter_mut().map(|pair| &mut pair.comparison));
    pairs
}
