//! Makes a lab full of invented runs, to benchmark reports and to try the site at any size.
//!
//! `cargo run --release --example synthetic_lab -- DIR --planners 20`

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::Parser;
use planalyze::base::id::IdBuilder;
use planalyze::lab::{Lab, Scope};
use planalyze::run::job::{
    Captured, Exit, Hardware, Limit, Measurement, PlanFile, PlanState, Setting,
};
use planalyze::run::schedule::{Cell, Layout};
use planalyze::store::{Attempt, Entry, Logs, Provenance, Source, Store};

const LIMIT: f64 = 300.0;
const METRICS: [&str; 6] =
    ["search_time", "expansions", "evaluations", "generated", "dead_ends", "reopened"];
/// A step may be repeated, so that plans can be dearer than they must be.
const DOMAIN: &str = "(define (domain walk)\n  (:predicates (seen ?p) (next ?a ?b))\n  \
    (:action step\n    :parameters (?a ?b)\n    :precondition (and (seen ?a) (next ?a ?b))\n    \
    :effect (seen ?b)))\n";

#[derive(Parser)]
struct Args {
    /// A new folder
    dir: PathBuf,
    #[arg(long, default_value_t = 10)]
    planners: usize,
    #[arg(long, default_value_t = 50)]
    domains: usize,
    /// In each domain
    #[arg(long, default_value_t = 200)]
    tasks: usize,
    #[arg(long, default_value_t = 1)]
    repeats: u32,
}

/// A number between 0 and 1 that depends only on `keys`.
fn chance(what: &str, keys: &[usize]) -> f64 {
    let id = keys.iter().fold(IdBuilder::new(what), |id, &key| id.number(key as u64));
    id.finish().number() as f64 / u64::MAX as f64
}

fn steps(problem: usize) -> usize {
    4 + problem % 25
}

fn write_files(args: &Args) -> Result<(), Box<dyn Error>> {
    let write = |path: &str, text: &str| {
        let path = args.dir.join(path);
        std::fs::create_dir_all(path.parent().unwrap_or(Path::new(".")))?;
        std::fs::write(path, text)
    };
    let settings = "name = \"Synthetic lab\"\nsite_url = \"https://example.org/lab/\"\n";
    write("planalyze.toml", &format!("{settings}[limits]\ntime = \"{LIMIT}s\"\n"))?;
    let domains: Vec<String> = (0..args.domains).map(|at| format!("domain-{at:02}")).collect();
    for domain in &domains {
        write(&format!("catalog/domains/{domain}/domain.pddl"), DOMAIN)?;
        for problem in 0..args.tasks {
            let last = steps(problem);
            let objects: String = (0..=last).map(|at| format!(" p{at}")).collect();
            let path: String = (0..last).map(|at| format!(" (next p{at} p{})", at + 1)).collect();
            let text = format!(
                "(define (problem {domain}-{problem}) (:domain walk)\n  (:objects{objects})\n  \
                 (:init (seen p0){path})\n  (:goal (seen p{last})))\n"
            );
            write(&format!("catalog/domains/{domain}/p{problem:03}.pddl"), &text)?;
        }
    }
    let mut planner = "description = \"Stands for a planner; its runs are invented.\"\n\
        image = \"invented\"\ncommand = [\"plan\", \"{domain}\", \"{problem}\", \"{args}\"]\n[metrics]\n"
        .to_owned();
    METRICS.iter().try_for_each(|name| writeln!(planner, "{name} = '{name}: ([\\d.]+)'"))?;
    write("catalog/planners/invented/planner.toml", &planner)?;
    let mut experiment = format!(
        "description = \"Invented runs.\"\nshare = \"public\"\nrepeats = {}\ntasks = {domains:?}\nplanners = [\n",
        args.repeats
    );
    for at in 0..args.planners {
        let search = ["astar", "greedy", "weighted-astar", "lazy-greedy", "beam"][at % 5];
        let name = format!("{search}-h{}", at / 5 + 1);
        writeln!(
            experiment,
            "  {{ use = \"invented\", name = \"{name}\", args = [\"{name}\"] }},"
        )?;
    }
    Ok(write("experiments/synthetic.toml", &(experiment + "]\n"))?)
}

/// A run with a log of about 6 KB.
fn invent(cell: Cell, tasks: usize) -> (Attempt, Logs) {
    let Cell { planner, task, .. } = cell;
    let (domain, problem, luck) = (task / tasks, task % tasks, chance("luck", &[planner, task]));
    let hardness = 2.5
        + 3.0 * chance("domain", &[domain])
        + 3.0 * chance("planner", &[planner])
        + 2.5 * chance("fit", &[planner, domain]);
    let noise = 0.1 * chance("noise", &[planner, task, cell.repeat as usize]);
    let time =
        10f64.powf(hardness * (problem + 1) as f64 / tasks as f64 - 2.2 + 0.6 * luck + noise);
    let solved = time < LIMIT;
    let time = (time.min(LIMIT) * 1e6).round() / 1e6;
    let mut log = String::new();
    let mut nodes = cell.run.number();
    for line in 0..85 {
        nodes = nodes.wrapping_mul(6364136223846793005).wrapping_add(1);
        let (now, expanded) = (time * line as f64 / 85.0, line * 997 + (nodes >> 55));
        log += &format!(
            "[t={now:.6}s] New best heuristic value: {}, {expanded} states expanded\n",
            85 - line
        );
    }
    let stopped = (!solved).then_some(if luck < 0.3 { Limit::Memory } else { Limit::Cpu });
    let (mut plans, mut contents) = (Vec::new(), Vec::new());
    if solved {
        log += &format!("search_time: {:.4}\n", time * 0.9);
        for (at, name) in METRICS.iter().enumerate().skip(1) {
            log += &format!("{name}: {:.0}\n", time * 9000.0 * (0.5 + luck) * at as f64);
        }
        let detours = std::iter::repeat_n(0, (luck * (planner % 5) as f64 * 2.0) as usize);
        let plan = detours.chain(0..steps(problem)).map(|at| format!("(step p{at} p{})\n", at + 1));
        contents.push(plan.collect::<String>().into_bytes());
        plans.push(PlanFile {
            arrivals: Vec::new(),
            name: "sas_plan".into(),
            cpu_time: time,
            wall_time: time,
            state: PlanState::Finished,
        });
    }
    let measurement = Measurement {
        started: jiff::Timestamp::now(),
        exit: if solved { Exit::Code(0) } else { Exit::Signal(9) },
        stopped,
        cpu_time: time,
        wall_time: time + 0.002,
        peak_memory: (2e7 + time * 1e7 * luck) as u64 / 4096 * 4096,
        delay: None,
        any_killed: false,
    };
    let stdout = Captured { head: log.into_bytes(), ..Captured::default() };
    (
        Attempt { run: cell.run, round: 0, measurement, plans, borrowed: None },
        Logs { stdout, plans: contents, ..Logs::default() },
    )
}

fn main() -> Result<(), Box<dyn Error>> {
    let args = Args::parse();
    std::fs::create_dir(&args.dir)?;
    write_files(&args)?;
    git2::Repository::init(&args.dir)?;
    let root = Lab::find(&args.dir)?;
    let store = Store::open(&root)?;
    let lab = Lab::load(
        &root,
        Scope::Everything,
        &planalyze::lab::Surroundings::bare(&root, Default::default()),
    )?;
    let experiment = &lab.experiments["synthetic"];
    let layout = Layout::of(experiment);
    let mut writer = store.writer(Source::Published)?;
    let hardware =
        Hardware { cpu_model: "Invented CPU".into(), kernel: "none".into(), ..Hardware::default() };
    let setting = Some(Setting { runtime: "none".into(), hardware, ..Setting::default() });
    for cell in layout.cells() {
        let series = Some(layout.planners[cell.planner].series.clone());
        let provenance =
            Provenance { series, setting: setting.clone(), ..writer.provenance().clone() };
        let (attempt, logs) = invent(cell, args.tasks);
        writer.add(Entry::attempt(provenance, attempt, &logs)?)?;
    }
    writer.commit()?;
    let manifest =
        store.snapshot(Source::Published)?.table(layout)?.manifest().ok_or("runs are missing")?;
    writer.add_manifest(manifest, experiment.tasks.iter().flat_map(|task| task.kept()))?;
    writer.commit()?;
    Ok(())
}
