//! The guarantee, on tables and orders of results that are made to break it.

use fastrand::Rng;
use planalyze_stopping::{
    Comparison, Error, Outcome, Planner, Run, Settings, Standing, Tally, Task, Verdict,
};

const LIMIT: f64 = 100.0;
const NEVER: f64 = f64::INFINITY;

/// The seconds that A and B need for each task.
struct Table(Vec<[f64; 2]>);

/// How runs are done.
#[derive(Clone, Copy, Debug)]
enum Engine {
    OneByOne,
    /// Many at once, of which those that speak for A come back first.
    Partial,
    /// As `Partial`, and some that speak for B never do.
    Lossy,
    /// Whatever speaks for A is stored beforehand.
    Stored,
    Rounds,
}

const ENGINES: [Engine; 5] =
    [Engine::OneByOne, Engine::Partial, Engine::Lossy, Engine::Stored, Engine::Rounds];

struct Played {
    end: Standing,
    /// Whether the interval's low end was ever above the truth, and its high end below.
    missed: [bool; 2],
    runs: Vec<Run>,
}

impl Table {
    /// Domains of 20 tasks that get harder, for which B needs `slower` times as long as A.
    fn natural(tasks: usize, slower: f64, rng: &mut Rng) -> Self {
        let levels: Vec<_> = (0..tasks).map(|_| rng.f64() * 6.0).collect();
        let seconds =
            |task: usize| (levels[task / 20] + (task % 20) as f64 + rng.f64() - 9.0).exp();
        Self((0..tasks).map(seconds).map(|seconds| [seconds, seconds * slower]).collect())
    }

    /// A looks better, but B ties by solving, at the last moment, tasks that look hopeless.
    fn ambush(rng: &mut Rng) -> Self {
        Self::natural(80, 20.0, rng).tie_by(rng, |row| {
            if row[0] > LIMIT {
                row[1] = LIMIT;
            }
        })
    }

    /// A is far faster, but ties by failing on tasks that look easy.
    fn brittle(rng: &mut Rng) -> Self {
        Self::natural(80, 20.0, rng).tie_by(rng, |row| {
            if row[1] <= LIMIT {
                row[0] = NEVER;
            }
        })
    }

    /// B prepares for half of the limit, and then solves as many as A, though not the same.
    fn preparing(rng: &mut Rng) -> Self {
        let mut table = Self::natural(80, 1.0, rng);
        table.0.iter_mut().for_each(|row| row[1] = LIMIT / 2.0 + row[1] * 20.0 * rng.f64());
        table.tie_by(rng, |row| row[1] = row[1].min(LIMIT))
    }

    /// B is a slow portfolio, whose last part solves whole domains that A cannot.
    fn portfolio(rng: &mut Rng) -> Self {
        let mut table = Self::natural(80, 50.0, rng);
        for task in (0..80).rev() {
            if table.difference() > 0 {
                table.0[task][1] = table.0[task][1].min(0.9 * LIMIT);
            }
        }
        table
    }

    /// A is far faster, but runs out of memory on the hardest tasks that it would solve.
    fn hungry(rng: &mut Rng) -> Self {
        let mut table = Self::natural(80, 20.0, rng);
        table.0.iter_mut().filter(|row| row[1] > LIMIT).for_each(|row| row[0] = NEVER);
        table
    }

    /// Changes tasks at random until A solves no more than B.
    fn tie_by(mut self, rng: &mut Rng, change: fn(&mut [f64; 2])) -> Self {
        while self.difference() > 0 {
            let task = rng.usize(..self.0.len());
            change(&mut self.0[task]);
        }
        self
    }

    /// Neither order nor time says anything.
    fn chaos(rng: &mut Rng) -> Self {
        Self(
            (0..60)
                .map(|_| [0; 2].map(|_| [0.0, 1.0, LIMIT, NEVER, NEVER][rng.usize(..5)]))
                .collect(),
        )
    }

    fn difference(&self) -> i64 {
        self.0.iter().map(|[a, b]| i64::from(*a <= LIMIT) - i64::from(*b <= LIMIT)).sum()
    }

    fn outcome(&self, run: Run) -> Outcome {
        match self.0[run.task][run.planner as usize] {
            seconds if seconds <= run.limit => Outcome::Solved(seconds),
            NEVER if run.task.is_multiple_of(3) && run.limit > 2.0 => Outcome::Failed(2.0),
            _ => Outcome::Timeout,
        }
    }

    fn speaks_for_a(&self, run: Run) -> bool {
        matches!(self.outcome(run), Outcome::Solved(_)) == (run.planner == Planner::A)
    }

    fn all_runs(&self) -> impl Iterator<Item = Run> + use<> {
        (0..self.0.len())
            .flat_map(|task| Planner::BOTH.map(|planner| Run { planner, task, limit: LIMIT }))
    }

    fn seconds(&self, runs: impl IntoIterator<Item = Run>) -> f64 {
        runs.into_iter().map(|run| self.0[run.task][run.planner as usize].min(run.limit)).sum()
    }

    fn start(&self, settings: Settings) -> Comparison {
        let task =
            |i| Task { domain: i / 20, place: i % 20, size: (i < 30).then_some(i as u64 / 2) };
        Comparison::new(&(0..self.0.len()).map(task).collect::<Vec<_>>(), settings).unwrap()
    }

    fn play(&self, settings: Settings, engine: Engine) -> Played {
        let mut comparison = self.start(settings);
        let (mut missed, mut runs, mut running) = ([false; 2], Vec::new(), Vec::new());
        let mut record = |comparison: &mut Comparison, run| {
            comparison.record(run, self.outcome(run)).unwrap();
            let (low, high) = comparison.standing().difference.into_inner();
            missed[0] |= low > self.difference();
            missed[1] |= high < self.difference();
        };
        if let Engine::Stored = engine {
            self.all_runs()
                .filter(|&run| self.speaks_for_a(run) && run.task % 4 > 0)
                .for_each(|run| record(&mut comparison, run));
        }
        loop {
            let new = match engine {
                Engine::Rounds if running.is_empty() => comparison.next_round(),
                Engine::Rounds => Vec::new(),
                Engine::OneByOne | Engine::Stored => comparison.next_run().into_iter().collect(),
                _ => {
                    std::iter::from_fn(|| comparison.next_run()).take(24 - running.len()).collect()
                }
            };
            runs.extend(&new);
            let lost = |run: Run| {
                matches!(engine, Engine::Lossy)
                    && !self.speaks_for_a(run)
                    && run.task.is_multiple_of(9)
            };
            running.extend(new.iter().filter(|&&run| !lost(run)));
            running.sort_by_key(|&run| self.speaks_for_a(run));
            match running.pop() {
                Some(run) => record(&mut comparison, run),
                None if new.is_empty() => {
                    return Played { end: comparison.standing(), missed, runs };
                }
                None => {}
            }
        }
    }
}

fn settings(margin: usize, seed: u64) -> Settings {
    Settings { limit: LIMIT, margin, may_shorten: [true; 2], seed }
}

/// At a true rate of 10%, more than 12 of 50 or 38 of 250 has a chance of under 0.5%.
fn keeps_the_guarantee(make: fn(&mut Rng) -> Table) {
    let misses = ENGINES.map(|engine| {
        let mut misses = [0; 2];
        for seed in 0..50 {
            let table = make(&mut Rng::with_seed(!seed));
            let Played { end, missed, .. } = table.play(settings(seed as usize % 3, seed), engine);
            assert!(end.verdict.is_some() || matches!(engine, Engine::Lossy), "{engine:?}");
            if let Some(Verdict::Winner(winner)) = end.verdict {
                let lead = table.difference() * [1, -1][winner as usize];
                assert!(lead > 0 || missed[winner as usize]);
            }
            (0..2).for_each(|end| misses[end] += usize::from(missed[end]));
        }
        misses
    });
    for end in 0..2 {
        let counts = misses.map(|misses| misses[end]);
        assert!(
            counts.iter().all(|&it| it <= 12) && counts.iter().sum::<usize>() <= 38,
            "{misses:?}"
        );
    }
}

#[test]
fn hidden_solutions_do_not_fool_it() {
    keeps_the_guarantee(Table::ambush);
}

#[test]
fn hidden_failures_do_not_fool_it() {
    keeps_the_guarantee(Table::brittle);
}

#[test]
fn a_long_preparation_does_not_fool_it() {
    keeps_the_guarantee(Table::preparing);
}

#[test]
fn a_portfolio_does_not_fool_it() {
    keeps_the_guarantee(Table::portfolio);
}

#[test]
fn speed_that_solves_no_more_does_not_fool_it() {
    keeps_the_guarantee(Table::hungry);
}

#[test]
fn tables_without_a_pattern_do_not_fool_it() {
    keeps_the_guarantee(Table::chaos);
}

#[test]
fn a_clear_winner_is_found_early_and_even_if_runs_are_lost() {
    let table = Table::natural(400, 50.0, &mut Rng::with_seed(1));
    let mirrored = Table(table.0.iter().map(|&[a, b]| [b, a]).collect());
    for (table, winner) in [(table, Planner::A), (mirrored, Planner::B)] {
        for engine in ENGINES {
            let played = table.play(settings(4, 2), engine);
            assert_eq!(played.end.verdict, Some(Verdict::Winner(winner)), "{engine:?}");
            let share = table.seconds(played.runs) / table.seconds(table.all_runs());
            // Each lost run counts against the winner, and further runs must make up for it.
            assert!(share < 0.4 || matches!(engine, Engine::Lossy), "{engine:?}: {share}");
        }
    }
}

#[test]
fn equal_planners_show_no_difference_early() {
    let table = Table::natural(400, 1.0, &mut Rng::with_seed(3));
    let played = table.play(settings(20, 4), Engine::OneByOne);
    assert_eq!(played.end.verdict, Some(Verdict::NoDifference));
    assert!(table.seconds(played.runs) < 0.4 * table.seconds(table.all_runs()));
}

#[test]
fn a_speedup_is_found_early_beside_stored_runs() {
    let table = Table::natural(600, 4.0, &mut Rng::with_seed(3));
    let of_a = || table.all_runs().filter(|run| run.planner == Planner::A);
    let seconds = (0..10).map(|seed| {
        let mut comparison = table.start(settings(0, seed));
        table.all_runs().filter(|run| run.planner == Planner::B).for_each(|run| {
            comparison.record(run, table.outcome(run)).unwrap();
        });
        let seconds = table.seconds(std::iter::from_fn(|| {
            comparison
                .next_run()
                .inspect(|&run| comparison.record(run, table.outcome(run)).unwrap())
        }));
        assert_eq!(comparison.standing().verdict, Some(Verdict::Winner(Planner::A)));
        seconds
    });
    let share = seconds.sum::<f64>() / 10.0 / table.seconds(of_a());
    assert!(share < 0.1, "{share}");
}

#[test]
fn a_few_tasks_are_decided_too() {
    for tasks in [1, 5, 6, 10, 30, 100] {
        let all = Table(vec![[1.0, NEVER]; tasks]);
        let verdict = if tasks > 5 { Verdict::Winner(Planner::A) } else { Verdict::WithinNoise };
        for engine in [Engine::OneByOne, Engine::Partial, Engine::Stored, Engine::Rounds] {
            assert_eq!(all.play(settings(0, 1), engine).end.verdict, Some(verdict), "{engine:?}");
        }
        assert!(all.play(settings(0, 1), Engine::OneByOne).runs.len() <= 30);
    }
}

/// At a true rate of 5%, more than 32 of 400 has a chance of under 0.5%.
#[test]
fn a_random_planner_rarely_beats_itself() {
    for tasks in [40, 200] {
        let wins = (0..400).filter(|&seed| {
            let mut rng = Rng::with_seed(!seed);
            let mut table = Table::natural(tasks, 1.0, &mut rng);
            let times = table.0.iter_mut().flatten();
            times.for_each(|seconds| *seconds *= (10.0 * rng.f64()).exp() / 100.0);
            let verdict = table.play(settings(0, seed), Engine::OneByOne).end.verdict;
            matches!(verdict, Some(Verdict::Winner(_)))
        });
        let wins = wins.count();
        assert!(wins <= 32, "{tasks}: {wins}");
    }
}

#[test]
fn the_seed_fixes_the_runs_and_none_is_asked_for_twice() {
    let table = Table::natural(100, 5.0, &mut Rng::with_seed(5));
    for engine in ENGINES {
        let runs = table.play(settings(0, 6), engine).runs;
        assert_eq!(runs, table.play(settings(0, 6), engine).runs);
        assert_ne!(runs, table.play(settings(0, 7), engine).runs);
        assert!(runs.iter().enumerate().all(|(i, run)| !runs[..i].contains(run)));
    }
}

#[test]
fn runs_with_a_shorter_limit_count_only_if_they_ended() {
    let table = Table::natural(100, 50.0, &mut Rng::with_seed(8));
    let mut comparison = table.start(settings(0, 9));
    for run in table.all_runs().map(|run| Run { limit: 1.0, ..run }) {
        comparison.record(run, table.outcome(run)).unwrap();
    }
    let tally = comparison.standing().tally;
    assert!(tally.both > 0 && tally.only_a + tally.only_b + tally.neither == 0, "{tally:?}");
    while let Some(run) = comparison.next_run() {
        assert!(run.limit == LIMIT && table.0[run.task][run.planner as usize] > 1.0, "{run:?}");
        comparison.record(run, table.outcome(run)).unwrap();
    }
    assert_eq!(comparison.standing().verdict, Some(Verdict::Winner(Planner::A)));
}

#[test]
fn a_stored_table_is_decided_exactly_with_no_run() {
    let table = Table(vec![[1.0, 1.0], [1.0, NEVER], [1.0, NEVER], [NEVER, 1.0], [NEVER, NEVER]]);
    for (margin, verdict) in [(0, Verdict::WithinNoise), (1, Verdict::NoDifference)] {
        let mut comparison = table.start(settings(margin, 0));
        table.all_runs().for_each(|run| comparison.record(run, table.outcome(run)).unwrap());
        let tally = Tally { both: 1, only_a: 2, only_b: 1, neither: 1 };
        assert_eq!(
            comparison.standing(),
            Standing { verdict: Some(verdict), difference: 1..=1, tally }
        );
        assert_eq!((comparison.next_run(), comparison.next_round()), (None, vec![]));
    }
    assert_eq!(Table(vec![]).start(settings(0, 0)).standing().verdict, Some(Verdict::NoDifference));
}

#[test]
fn results_that_cannot_be_right_are_refused() {
    let zero = Settings { limit: 0.0, ..settings(0, 0) };
    assert_eq!(Comparison::new(&[], zero).err(), Some(Error::Limit(0.0)));
    let mut comparison =
        Table(vec![[1.0; 2]]).start(Settings { may_shorten: [false, true], ..settings(0, 0) });
    let mut refusal = |planner, task, limit, seconds| {
        comparison.record(Run { planner, task, limit }, Outcome::Solved(seconds)).unwrap_err()
    };
    assert_eq!(refusal(Planner::A, 1, LIMIT, 1.0), Error::Task(1));
    assert_eq!(refusal(Planner::A, 0, 50.0, 1.0), Error::OtherLimit(50.0));
    assert_eq!(refusal(Planner::B, 0, 200.0, 1.0), Error::OtherLimit(200.0));
    assert_eq!(refusal(Planner::B, 0, LIMIT, -1.0), Error::Seconds(-1.0));
    assert_eq!(comparison.standing().difference, -1..=1);
}
