//! Replays comparisons on recorded results, for `benchmarks/stopping.py`.
//!
//! Each line of input is a [`Job`] in JSON, and gives a line of output with a [`Replay`] for each seed.

use std::error::Error;

use planalyze_stopping::{
    Comparison, Outcome, Planner, Run, Settings, Task, Verdict, default_margin,
};
use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
struct Job {
    /// Each task's domain, in their natural order.
    domains: Vec<usize>,
    /// For A and B, whether it solved each task, and its seconds.
    results: [Vec<(bool, f64)>; 2],
    limit: f64,
    margin: Option<usize>,
    /// Whether all of A's runs are stored already.
    stored: bool,
    /// How many runs are under way at once. With none, they are done in rounds.
    cores: Option<usize>,
    seeds: Vec<u64>,
}

#[derive(Serialize)]
struct Replay {
    /// 1 if A won, -1 if B did, and 0 if neither did.
    winner: i8,
    difference: [i64; 2],
    seconds: f64,
    rounds: usize,
}

impl Job {
    /// How a run ends, and what it costs. The comparison learns of the results only through this.
    fn execute(&self, run: Run) -> (Outcome, f64) {
        match self.results[run.planner as usize][run.task] {
            (_, seconds) if seconds > run.limit => (Outcome::Timeout, run.limit),
            (true, seconds) => (Outcome::Solved(seconds), seconds),
            (false, seconds) => (Outcome::Failed(seconds), seconds),
        }
    }

    fn replay(&self, seed: u64) -> Result<Replay, Box<dyn Error>> {
        let task = |(place, &domain)| Task { domain, place, size: None };
        let tasks: Vec<_> = self.domains.iter().enumerate().map(task).collect();
        let (limit, margin) = (self.limit, self.margin.unwrap_or(default_margin(tasks.len())));
        let mut comparison =
            Comparison::new(&tasks, Settings { limit, margin, may_shorten: [true; 2], seed })?;
        for task in (0..tasks.len()).filter(|_| self.stored) {
            let run = Run { planner: Planner::A, task, limit };
            comparison.record(run, self.execute(run).0)?;
        }
        let (seconds, rounds) = match self.cores {
            Some(cores) => (self.on_cores(&mut comparison, cores)?, 0),
            None => self.in_rounds(&mut comparison)?,
        };
        let standing = comparison.standing();
        let winner = match standing.verdict.ok_or("the runs ran out before a verdict")? {
            Verdict::Winner(Planner::A) => 1,
            Verdict::Winner(Planner::B) => -1,
            Verdict::NoDifference | Verdict::WithinNoise => 0,
        };
        Ok(Replay { winner, difference: standing.difference.into_inner().into(), seconds, rounds })
    }

    /// Results come as runs end. Every run that was started is paid for in full.
    fn on_cores(&self, comparison: &mut Comparison, cores: usize) -> Result<f64, Box<dyn Error>> {
        let (mut now, mut paid, mut running) = (0.0, 0.0, Vec::new());
        loop {
            while running.len() < cores
                && let Some(run) = comparison.next_run()
            {
                let (outcome, seconds) = self.execute(run);
                paid += seconds;
                running.push((now + seconds, run, outcome));
            }
            running.sort_by(|a, b| b.0.total_cmp(&a.0));
            let Some((end, run, outcome)) = running.pop() else { return Ok(paid) };
            now = end;
            comparison.record(run, outcome)?;
        }
    }

    fn in_rounds(&self, comparison: &mut Comparison) -> Result<(f64, usize), Box<dyn Error>> {
        let (mut paid, mut rounds) = (0.0, 0);
        while let round = comparison.next_round()
            && !round.is_empty()
        {
            rounds += 1;
            for run in round {
                let (outcome, seconds) = self.execute(run);
                paid += seconds;
                comparison.record(run, outcome)?;
            }
        }
        Ok((paid, rounds))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    for line in std::io::stdin().lines() {
        let job: Job = serde_json::from_str(&line?)?;
        let replays: Result<Vec<_>, _> = job.seeds.iter().map(|&seed| job.replay(seed)).collect();
        println!("{}", serde_json::to_string(&replays?)?);
    }
    Ok(())
}
