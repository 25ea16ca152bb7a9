use std::ffi::OsString;
use std::fmt::Write;
use std::io::Read;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use planalyze_pddl::{
    Allowance, Domain, Features, File, Options, PolicyClass, PolicyFormat, Task, Verdict, identify,
    limits, validate_all,
};
use serde::Serialize;

use super::output::{TableOrJson, emit, emit_json, show_diagnostics};
use super::{Ending, Result};
use crate::base::diagnostic::Diagnostic;
use crate::base::text::{count, printable};
use crate::note;

/// Check PDDL files, and validate plans or a FOND policy; needs no lab
#[derive(clap::Args)]
#[cfg_attr(test, derive(PartialEq))]
#[command(after_help = "Exits with 0 if all is valid, 1 if not, and 2 if it cannot tell.\n\n\
    Example:\n  planalyze validate domain.pddl p01.pddl sas_plan")]
pub struct Args {
    /// The domain file
    domain: PathBuf,
    /// The problem file, which may be the same file; without it, DOMAIN is checked alone
    problem: Option<PathBuf>,
    /// A plan or policy; several are an anytime planner's, where all must be valid and the best counts
    #[arg(value_name = "PLAN")]
    plans: Vec<PathBuf>,
    /// The weakest class of policy that passes
    #[arg(long, value_name = "CLASS", default_value = "strong-cyclic")]
    #[arg(value_parser = PossibleValuesParser::new(&PolicyClass::NAMES[1..]).try_map(|name| name.parse::<PolicyClass>()))]
    solution: PolicyClass,
    /// The format that a policy must have [default: recognised from the file]
    #[arg(long, value_name = "FORMAT")]
    #[arg(value_parser = PossibleValuesParser::new(PolicyFormat::NAMES).try_map(|name| name.parse::<PolicyFormat>()))]
    policy_format: Option<PolicyFormat>,
    /// Each PLAN is all that a planner printed: skip the text around its plans
    #[arg(long)]
    whole_output: bool,
    /// Compare numbers with no tolerance, and let no step increase a fluent that has no value
    #[arg(long)]
    exact: bool,
    /// A competition's temporal tolerance, as in VAL's -t [default: durations may be rounded]
    #[arg(long, value_name = "TIME", value_parser = tolerance)]
    tolerance: Option<f64>,
    /// How to print the verdict
    #[arg(long, value_enum, default_value_t)]
    format: TableOrJson,
}

impl Args {
    /// Those of the command line `validate FILE...`, if `words` are that and have no option.
    pub fn plain(mut words: impl Iterator<Item = OsString>) -> Option<Args> {
        words.next().filter(|command| command == "validate")?;
        let file =
            |word: OsString| (*word.as_encoded_bytes().first()? != b'-').then(|| word.into());
        let mut files = words.map(file).collect::<Option<Vec<PathBuf>>>()?.into_iter();
        Some(Args {
            domain: files.next()?,
            problem: files.next(),
            plans: files.collect(),
            solution: PolicyClass::StrongCyclic,
            policy_format: None,
            whole_output: false,
            exact: false,
            tolerance: None,
            format: TableOrJson::default(),
        })
    }
}

fn tolerance(text: &str) -> std::result::Result<f64, &'static str> {
    let time = text.parse().ok().filter(|time: &f64| time.is_finite() && *time >= 0.0);
    time.ok_or("expected a number that is not negative, such as 0.001")
}

struct Input {
    name: String,
    bytes: Vec<u8>,
}

impl Input {
    /// Stops just past the size limit, which is enough for the file to be refused.
    fn read(dir: &Path, path: &Path) -> Result<Input> {
        const MOST: u64 = limits::FILE_BYTES as u64 + 1;
        let name = path.display().to_string();
        let read = || -> std::io::Result<_> {
            let file = std::fs::File::open(dir.join(path))?;
            let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MOST) as usize);
            file.take(MOST).read_to_end(&mut bytes).map(|_| bytes)
        };
        let bytes = read().map_err(|error| format!("cannot read {name}: {error}"))?;
        Ok(Input { name, bytes })
    }
}

/// The verdict on one plan or policy, or on the PDDL alone.
#[derive(Clone, Default, Serialize)]
struct Finding {
    verdict: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    length: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reachable_states: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rules: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    /// Its number, if its file has several plans.
    #[serde(skip_serializing_if = "Option::is_none")]
    plan: Option<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    rests_on: Vec<Allowance>,
}

/// What `--format json` prints.
#[derive(Serialize)]
struct ValidationJson {
    #[serde(flatten)]
    counted: Finding,
    /// Each plan's verdict, if there are several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    plans: Vec<Finding>,
    features: Features,
    faults: Vec<Diagnostic>,
}

pub fn run(dir: &Path, args: Args) -> Result {
    let domain = Input::read(dir, &args.domain)?;
    // A pipe that is named twice can be read only once.
    let separate = args.problem.as_ref().filter(|path| **path != args.domain);
    let separate = separate.map(|path| Input::read(dir, path)).transpose()?;
    let problem = separate.as_ref().unwrap_or(&domain);
    let has_problem = args.problem.is_some() || identify(&domain.bytes).problem.is_some();
    let (loaded, diagnostics) = load(&domain, has_problem.then_some(problem));
    // The process is about to end, and freeing a large task takes a while.
    let loaded = ManuallyDrop::new(loaded);

    let (exit, counted, mut plans) = match &*loaded {
        Some((_, Some(task))) if !args.plans.is_empty() => judge(dir, task, &args)?,
        Some(_) => {
            (Ending::Success, Finding { verdict: "valid", ..Finding::default() }, Vec::new())
        }
        None => {
            let verdict = if args.plans.is_empty() { "invalid" } else { "unverified" };
            let reason = Some("the PDDL has errors".to_owned());
            (Ending::Wrong, Finding { verdict, reason, ..Finding::default() }, Vec::new())
        }
    };
    if plans.len() == 1 {
        plans.clear();
    }
    let fault = |found: &planalyze_pddl::Diagnostic| {
        let input = if found.file == File::Domain { &domain } else { problem };
        Diagnostic::of_pddl(&input.name, &input.bytes, found)
    };
    let faults = diagnostics.iter().map(fault);
    let features = loaded.as_ref().map(|(features, _)| *features).unwrap_or_default();
    if args.format == TableOrJson::Json {
        emit_json(&ValidationJson { counted, plans, features, faults: faults.collect() })?;
        return Ok(exit);
    }

    for fault in faults {
        show_diagnostics(false);
        match counted.file {
            None => note!("{fault}\n"),
            // Beside a verdict on a plan, more than a line would be noise.
            Some(_) => Diagnostic::new(&fault.message).within(&fault.file).warning().emit(),
        }
    }
    let mut text = String::new();
    for plan in &plans {
        writeln!(text, "{}: {}", plan.source(), plan.describe())?;
    }
    match &counted.file {
        Some(_) if !plans.is_empty() => {
            writeln!(text, "{}, by {}", counted.headline(), counted.source())?
        }
        None if loaded.is_some() => {
            let uses = if features.is_empty() { "strips".into() } else { features.to_string() };
            writeln!(text, "valid: {}; uses {uses}", count(diagnostics.len(), "warning"))?;
        }
        _ => writeln!(text, "{}", counted.describe())?,
    }
    emit(&printable(&text))?;
    Ok(exit)
}

/// The features that are used and the task, unless there is an error, with all that was found.
type LoadedTask = (Option<(Features, Option<Task>)>, Vec<planalyze_pddl::Diagnostic>);

fn load(domain: &Input, problem: Option<&Input>) -> LoadedTask {
    let domain = match Domain::parse(&domain.bytes) {
        Ok(domain) => domain,
        Err(faults) => return (None, faults.0),
    };
    let (loaded, found) = match problem.map(|problem| Task::parse(&domain, &problem.bytes)) {
        None => (Some((domain.features, None)), Vec::new()),
        Some(Err(faults)) => (None, faults.0),
        Some(Ok(task)) => {
            let warnings = task.warnings.clone();
            (Some((task.features, Some(task))), warnings)
        }
    };
    (loaded, [domain.warnings.clone(), found].concat())
}

/// The finding that counts, and each plan's. As for a run, that is the first invalid plan, else the
/// best solution, else one that cannot be checked.
fn judge(dir: &Path, task: &Task, args: &Args) -> Result<(Ending, Finding, Vec<Finding>)> {
    let options = Options {
        policy_format: args.policy_format,
        whole_output: args.whole_output,
        exact: args.exact,
        temporal_tolerance: args.tolerance,
        ..Options::default()
    };
    let mut ranked = Vec::new();
    for path in &args.plans {
        let file = Input::read(dir, path)?;
        let all = validate_all(task, &file.bytes, &options);
        let has_several = all.len() > 1;
        for (index, found) in all.into_iter().enumerate() {
            let verdict = match (found.verdict, task.unsupported()) {
                (Verdict::NoSteps { .. }, Some(feature)) => Verdict::unsupported(feature),
                (verdict, _) => verdict,
            };
            let (rank, exit) = rank(task, &verdict, args.solution);
            let plan = has_several.then_some(index + 1);
            ranked.push((rank, exit, Finding { plan, ..Finding::new(&file, &verdict) }));
        }
    }
    let best = ranked.iter().reduce(|best, next| if next.0 < best.0 { next } else { best });
    let (_, exit, counted) = best.ok_or("no plan was given")?.clone();
    Ok((exit, counted, ranked.into_iter().map(|(_, _, finding)| finding).collect()))
}

/// The verdict of the lowest rank counts.
fn rank(task: &Task, verdict: &Verdict, solution: PolicyClass) -> ((u8, f64), Ending) {
    match *verdict {
        Verdict::Valid { cost, .. } => {
            ((1, if task.maximizes() { -cost } else { cost }), Ending::Success)
        }
        Verdict::Policy { class, .. } if class >= solution => {
            ((2, -f64::from(class as u8)), Ending::Success)
        }
        Verdict::Unverified { .. } => ((3, 0.0), Ending::Failed),
        Verdict::Policy { class, .. } if class != PolicyClass::Invalid => ((4, 0.0), Ending::Wrong),
        _ => ((0, 0.0), Ending::Wrong),
    }
}

impl Finding {
    fn new(file: &Input, verdict: &Verdict) -> Finding {
        let explanation = verdict.explanation();
        let finding = Finding {
            verdict: verdict.name(),
            reason: verdict.why(),
            step: explanation.and_then(|explanation| explanation.step),
            line: explanation.and_then(|explanation| Some(explanation.span?.line(&file.bytes))),
            file: Some(file.name.clone()),
            rests_on: verdict.rests_on().to_vec(),
            ..Finding::default()
        };
        match *verdict {
            Verdict::Valid { cost, length, .. } => {
                Finding { cost: Some(cost), length: Some(length), ..finding }
            }
            Verdict::Policy { reachable_states, rules, .. } => {
                Finding { reachable_states: Some(reachable_states), rules: Some(rules), ..finding }
            }
            _ => finding,
        }
    }

    fn source(&self) -> String {
        let file = self.file.as_deref().unwrap_or_default();
        self.plan.map_or(file.into(), |plan| format!("plan {plan} of {file}"))
    }

    /// The verdict with its figures.
    fn headline(&self) -> String {
        let counted = |number: Option<u64>, noun| number.map(|n| count(n as usize, noun));
        let figures = [
            self.cost.map(|cost| format!("cost {cost}")),
            counted(self.length, "step"),
            counted(self.reachable_states, "reachable state"),
            counted(self.rules, "rule"),
        ];
        match figures.into_iter().flatten().collect::<Vec<_>>().join(", ") {
            none if none.is_empty() => self.verdict.to_owned(),
            figures => format!("{}: {figures}", self.verdict),
        }
    }

    fn describe(&self) -> String {
        let mut text = self.headline();
        if let Some(reason) = &self.reason {
            text += if self.rules.is_some() { "\n" } else { ": " };
            text += reason;
        }
        for allowance in &self.rests_on {
            text += &format!("\n  accepted although {}", allowance.describe());
        }
        if let Some((file, line)) = self.file.as_ref().zip(self.line) {
            text += &format!("\n  --> {file}:{line}");
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::*;
    use crate::cli::{Cli, Command};

    #[test]
    fn a_plain_command_line_means_the_same_without_the_parser() {
        let plain = |line: &str| Args::plain(line.split(' ').map(OsString::from));
        for line in ["validate d", "validate d p", "validate help p a b"] {
            let parsed = Cli::parse_from(["planalyze"].into_iter().chain(line.split(' '))).command;
            assert!(matches!(parsed, Command::Validate(args) if plain(line).unwrap() == args));
        }
        for line in ["validate", "validate d ", "validate d p --exact", "validate d -", "check d"] {
            assert!(plain(line).is_none(), "{line}");
        }
    }
}
