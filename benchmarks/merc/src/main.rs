//! Reduces an `.aut` file modulo branching bisimilarity. Prints the states and transitions that
//! are left, and the CPU seconds of the reduction alone.

use cpu_time::ProcessTime;
use merc_lts::{LTS, read_aut};
use merc_reduction::{Equivalence, reduce_lts};
use merc_utilities::{MercError, Timing};

fn main() -> Result<(), MercError> {
    let file = std::env::args().nth(1).ok_or("name an .aut file")?;
    let lts = read_aut(std::fs::File::open(file)?)?;
    let start = ProcessTime::now();
    let reduced = reduce_lts(lts, Equivalence::BranchingBisim, true, &Timing::new());
    let seconds = start.elapsed().as_secs_f64();
    println!("{} {} {seconds}", reduced.num_of_states(), reduced.num_of_transitions());
    Ok(())
}
