//! Whether the planners are evidently two, and not one random planner twice.
//!
//! If they are one, each is as likely as the other to end first on a task that both solve or both
//! fail. Bettors who foretell that then rarely grow rich.

/// The factor between two times that is put down to the machine.
const JITTER: f64 = 1.2;
/// The bettors' mean wealth that tells the planners apart.
const GOAL: f64 = 10.0;
/// For each bettor, how many tasks of one block it takes to outweigh all other blocks.
const TRUSTS: [f64; 2] = [1.5, 10.0];

/// How often A ended first, and how often B.
type Firsts = [f64; 2];

pub struct Pace {
    /// Of the tasks that both failed and that both solved, in each block and in all.
    blocks: Vec<[Firsts; 2]>,
    all: [Firsts; 2],
    /// Logarithms.
    wealths: [f64; TRUSTS.len()],
}

impl Pace {
    pub fn new(blocks: usize) -> Self {
        let blocks = vec![Default::default(); blocks];
        Self { blocks, all: Default::default(), wealths: Default::default() }
    }

    /// Learns from the times of A and B on a task on which they had the same result.
    pub fn learn(&mut self, block: usize, solved: bool, [a, b]: [f64; 2]) {
        if a.max(b) <= JITTER * a.min(b) {
            return;
        }
        let (first, kind) = (usize::from(b < a), usize::from(solved));
        let (block, all) = (&mut self.blocks[block][kind], &mut self.all[kind]);
        let usual = (all[first] + 1.0) / (all[0] + all[1] + 2.0);
        for (wealth, trust) in self.wealths.iter_mut().zip(TRUSTS) {
            *wealth += (2.0 * (block[first] + trust * usual) / (block[0] + block[1] + trust)).ln();
        }
        block[first] += 1.0;
        all[first] += 1.0;
    }

    pub fn differs(&self) -> bool {
        self.wealths.iter().map(|wealth| wealth.exp()).sum::<f64>() >= GOAL * TRUSTS.len() as f64
    }
}
