//! The result of an experiment in a few sentences: the leader against the runner-up.

use indexmap::IndexMap;

use super::pairs::ALPHA;
use super::{Analysis, Comparison, Test, figure, stats};
use crate::base::text::count;
use crate::lab::Outcome;

/// The sentence on coverage, and those that follow it.
fn sentences(analysis: &Analysis) -> [String; 2] {
    if analysis.finished_runs == 0 {
        return ["No run has finished yet.".into(), String::new()];
    }
    if analysis.counted_tasks == 0 {
        return ["No task has been finished by every planner yet.".into(), String::new()];
    }
    let (opening, noun) = match analysis.complete {
        true => ("", "task"),
        false => ("So far, ", "finished task"),
    };
    let tasks = count(analysis.counted_tasks, noun);
    let coverage = |planner: usize| analysis.planners[planner].scores.map_or(0, |s| s.coverage);
    let leader = analysis.ranking[0];
    let (name, solved) = (analysis.planners[leader].name, coverage(leader));
    let unverified = analysis.planners.iter().map(|p| p.runs.outcomes[&Outcome::Unverified]).sum();
    let caveat = match (unverified, analysis.options.count_unverified) {
        (0, _) => String::new(),
        (runs, true) => format!(", counting {}", count(runs, "unverified run")),
        (runs, false) => format!(", not counting {}", count(runs, "unverified run")),
    };
    let mut further = String::new();
    let claim = match analysis.pairs.first() {
        _ if solved == 0 => format!("0 of {tasks} are solved{caveat}"),
        None => format!("{name} solves {solved} of {tasks}{caveat}"),
        Some(pair) => {
            let comparison = &pair.comparison;
            let tied: Vec<&str> = (analysis.ranking.iter().filter(|&&p| coverage(p) == solved))
                .map(|&planner| analysis.planners[planner].name)
                .collect();
            let standing = match solved - coverage(pair.planners[1]) {
                0 => format!("{} each solve {solved} of {tasks}", figure::list(&tied, "planner")),
                lead => {
                    further = lead_sentence(comparison, lead);
                    let test = test_clause(comparison.coverage_test);
                    format!("{name} solves {solved} of {tasks}, {lead} more than {} {test}", pair.b)
                }
            };
            let both = match tied.len() {
                ..=2 => "both".into(),
                _ => format!("{} and {} both", pair.a, pair.b),
            };
            let quality = pair.planners.map(|p| analysis.planners[p].scores?.quality);
            let quality = quality[0].zip(quality[1]).map(<[f64; 2]>::from);
            further += &further_sentences(comparison, [pair.a, pair.b], &both, quality);
            standing + &caveat
        }
    };
    [format!("{opening}{claim}."), further]
}

pub(super) fn places(analysis: &Analysis) -> Option<String> {
    let [a, b] = analysis.pairs.first().filter(|_| analysis.domains.len() > 1)?.planners;
    let ahead = |[own, other]: [usize; 2]| {
        let mut leads: Vec<(usize, &str)> = (analysis.domains.iter())
            .filter_map(|domain| {
                let coverage = |planner: usize| domain.planners[planner].map_or(0, |s| s.coverage);
                let lead = coverage(own).saturating_sub(coverage(other));
                (lead > 0).then_some((lead, domain.name))
            })
            .collect();
        leads.sort_by_key(|&(lead, _)| std::cmp::Reverse(lead));
        let mut named: Vec<String> =
            leads.iter().take(3).map(|(lead, domain)| format!("{domain} (+{lead})")).collect();
        named.extend((leads.len() > 3).then(|| count(leads.len() - 3, "other domain")));
        let last = named.pop()?;
        let rest = if named.is_empty() { String::new() } else { named.join(", ") + " and " };
        Some(format!("{} is ahead in {rest}{last}.", analysis.planners[own].name))
    };
    let sentences = [[a, b], [b, a]].into_iter().filter_map(ahead);
    sentences.chain(sole_domain(analysis, [a, b])).reduce(|first, second| first + " " + &second)
}

/// Says so if a significant lead in coverage rests on one domain, whose tasks are not independent.
fn sole_domain(analysis: &Analysis, [a, b]: [usize; 2]) -> Option<String> {
    let (grid, whole) = (&analysis.grid, &analysis.pairs.first()?.comparison);
    if !whole.coverage_test.significant {
        return None;
    }
    let layout = &grid.results.layout;
    let mut by_domain: IndexMap<&str, [usize; 2]> = IndexMap::new();
    let distinct = grid.distinct();
    let compared = [a, b].map(|planner| (planner, grid.compared(planner, &distinct)));
    for (at, &task) in distinct.iter().enumerate() {
        let [a, b] =
            compared.each_ref().map(|(planner, own)| grid.entry(*planner, own[at]).solved());
        let counts = by_domain.entry(layout.scheme.group(&layout.tasks[task].domain)).or_default();
        *counts = [counts[0] + usize::from(a && !b), counts[1] + usize::from(b && !a)];
    }
    let (domain, [wins, losses]) =
        by_domain.into_iter().max_by_key(|(_, [wins, losses])| *wins as i64 - *losses as i64)?;
    let (wins, losses) = (whole.wins - wins, whole.losses - losses);
    let is_gone = wins <= losses || stats::sign_test(wins, losses) >= ALPHA;
    (whole.wins > whole.losses && is_gone).then(|| {
        format!("Without {domain}, it is {wins} : {losses}, which is no significant lead.")
    })
}

/// How two planners of one experiment compare.
pub fn pair_sentence(comparison: &Comparison, [a, b]: [&str; 2]) -> String {
    if comparison.tasks == 0 {
        return format!("{a} and {b} have no finished task in common.");
    }
    let test = test_clause(comparison.coverage_test);
    let coverage = match (comparison.wins, comparison.losses) {
        (0, 0) => format!("{a} and {b} solve the same tasks"),
        (wins, 0) => format!("{a} solves all that {b} solves, and {wins} more {test}"),
        (0, losses) => format!("{b} solves all that {a} solves, and {losses} more {test}"),
        (wins, losses) => format!(
            "{a} solves {} that {b} does not, and misses {losses} that it solves {test}",
            count(wins, "task")
        ),
    };
    format!("{coverage}.{}", further_sentences(comparison, [a, b], "both", None))
}

pub(super) fn test_clause(test: Test) -> String {
    let verdict = if test.significant { "" } else { "not significant, " };
    format!("({verdict}{})", figure::p_clause(test))
}

/// The counts that a `lead` in coverage was tested on, where the lead does not give them.
fn lead_sentence(comparison: &Comparison, lead: usize) -> String {
    let Comparison { tasks, wins, losses, copies, .. } = *comparison;
    if tasks == 0 {
        return " No task was run by both.".into();
    }
    if (wins, losses) == (lead, 0) {
        return String::new();
    }
    let distinct = if copies > 0 { "distinct " } else { "" };
    format!(" In {distinct}tasks that only one solves, it is {wins} : {losses}.")
}

fn tasks(number: usize, comparison: &Comparison) -> String {
    count(number, if comparison.copies > 0 { "distinct task" } else { "task" })
}

/// What there is to say of plans, speed and CPU models. Each sentence starts with a space.
pub(super) fn further_sentences(
    comparison: &Comparison,
    [a, b]: [&str; 2],
    both: &str,
    quality: Option<[f64; 2]>,
) -> String {
    let mut text = String::new();
    if comparison.plans_differ() {
        let Comparison { better_plans, worse_plans, plans_test, .. } = *comparison;
        let score = |side: usize| quality.map(|scores| figure::score(scores[side]));
        let mut sides = [(a, better_plans, score(0)), (b, worse_plans, score(1))];
        sides.sort_by_key(|side| std::cmp::Reverse(side.1));
        let [(first, more, own), (second, fewer, other)] = sides;
        text += &format!(
            " {first} has the better plan on {}, and {second} on {fewer} {}.",
            tasks(more, comparison),
            test_clause(plans_test)
        );
        if let Some((own, other)) = own.zip(other) {
            text += &format!(" Their quality scores are {own} and {other}.");
        }
    }
    text += &speed_sentence(comparison, [a, b], both);
    if comparison.mixed_cpu > 0 {
        let tasks = tasks(comparison.mixed_cpu, comparison);
        text += &format!(" They ran {tasks} on different CPU models.");
    }
    text
}

/// Who is faster; empty where speed cannot be compared.
fn speed_sentence(comparison: &Comparison, [a, b]: [&str; 2], both: &str) -> String {
    let Some(speed) = &comparison.speed else { return String::new() };
    let same_cpu = if comparison.other_cpu > 0 { " on the same CPU model" } else { "" };
    let tasks = tasks(speed.tasks, comparison);
    let has_untimed = speed.tasks + comparison.other_cpu < comparison.both_solved;
    let timed = if has_untimed { " in a known time" } else { "" };
    let on = format!("On the {tasks} that {both} solve{timed}{same_cpu}");
    let (faster, speed) =
        if speed.ratio >= 1.0 { (a, speed.clone()) } else { (b, speed.reversed()) };
    match figure::interval(&speed).filter(|_| speed.is_clear()) {
        Some(interval) => format!(
            " {on}, {faster} is {} as fast (95% interval {interval}).",
            figure::ratio(speed.ratio)
        ),
        None => format!(" {on}, neither is clearly faster."),
    }
}

impl<'a> Analysis<'a> {
    /// Puts its finding into words.
    pub(super) fn worded(self) -> Analysis<'a> {
        let [headline, further] = sentences(&self);
        Analysis {
            finding: format!("{headline}{further}"),
            headline,
            places: places(&self),
            ..self
        }
    }
}
