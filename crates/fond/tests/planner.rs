//! The planner against explicit search and the validator.

#[path = "../../search/tests/oracle/mod.rs"]
mod oracle;

use std::collections::BTreeSet;

use oracle::Graph;
use planalyze_fond::Solution::{self, Strong, StrongCyclic, Weak};
use planalyze_fond::{Scope, solve};
use planalyze_pddl::{Options, PolicyClass, Task, Verdict, validate};
use planalyze_search::{Kind, ground};

const CLASSES: [Solution; 3] = [Weak, StrongCyclic, Strong];

/// Whether the planner finds a policy. One that it finds must be of its class to the validator.
fn solves(lifted: &Task, solution: Solution, scope: Scope) -> bool {
    let task = ground(lifted, Kind::NonDeterministic).unwrap();
    let Some(policy) = solve(&task, solution, scope).unwrap().policy else { return false };
    let wanted = match solution {
        Weak => PolicyClass::Weak,
        StrongCyclic => PolicyClass::StrongCyclic,
        Strong => PolicyClass::Strong,
    };
    let text = policy.text(&task);
    let verdict = validate(lifted, text.as_bytes(), &Options::default());
    let size = policy.rules.len() as u64;
    assert!(
        matches!(verdict, Verdict::Policy { class, rules, .. } if class >= wanted && rules == size),
        "{}: wanted {wanted}, got {verdict:?} for\n{text}",
        lifted.name
    );
    true
}

/// Whether a policy exists, by the textbook fixpoints on the explicit state space.
fn exists(graph: &Graph, solution: Solution) -> bool {
    let mut safe = vec![true; graph.edges.len()];
    loop {
        let mut good = graph.is_goal.clone();
        loop {
            let helps = |(_, targets): &oracle::Edge| match solution {
                Weak => targets.iter().any(|&t| good[t]),
                StrongCyclic => {
                    targets.iter().any(|&t| good[t]) && targets.iter().all(|&t| safe[t])
                }
                Strong => targets.iter().all(|&t| good[t]),
            };
            let grown: Vec<bool> =
                (0..good.len()).map(|s| good[s] || graph.edges[s].iter().any(helps)).collect();
            if grown == good {
                break;
            }
            good = grown;
        }
        if good == safe {
            return good[0];
        }
        safe = good;
    }
}

#[test]
fn random_tasks_get_the_verdicts_of_explicit_search() {
    // By the number of classes that have a policy.
    let mut tasks = [0; 4];
    for seed in 0..120 {
        let (domain, problem) = oracle::random::task(seed, true);
        let task = oracle::parse(&domain, &problem);
        let graph = Graph::new(&task);
        let expected = CLASSES.map(|solution| exists(&graph, solution));
        for scope in [Scope::Reachable, Scope::All] {
            let found = CLASSES.map(|solution| solves(&task, solution, scope));
            assert_eq!(found, expected, "seed {seed}, {scope:?}\n{domain}\n{problem}");
        }
        tasks[expected.iter().filter(|&&exists| exists).count()] += 1;
    }
    assert!(tasks.iter().all(|&count| count >= 5), "{tasks:?}");
}

#[test]
fn the_catalog_has_tasks_that_tell_the_classes_apart() {
    for name in ["crossing", "relay", "repair"] {
        let folder = oracle::repository().join("catalog/domains").join(name);
        for (problem, expected) in [
            ("p01.pddl", [true, true, true]),
            ("p02.pddl", [true, true, false]),
            ("p03.pddl", [true, false, false]),
        ] {
            let task = oracle::load(&folder.join("domain.pddl"), &folder.join(problem));
            let graph = Graph::new(&task);
            assert_eq!(CLASSES.map(|solution| exists(&graph, solution)), expected);
            assert_eq!(CLASSES.map(|s| solves(&task, s, Scope::Reachable)), expected, "{name}");
        }
    }
}

#[test]
fn it_solves_every_task_that_other_planners_have_solved() {
    let Some(shared) = oracle::shared() else { return };
    let table = std::fs::read_to_string(shared.join("policies/policies.tsv")).unwrap();
    let tasks: BTreeSet<_> = (table.lines().map(|row| row.split('\t').collect::<Vec<_>>()))
        .filter(|row| row[4].starts_with("strong"))
        .map(|row| (row[0], row[1], if row[4] == "strong" { 3 } else { 2 }))
        .collect();
    assert!(tasks.len() >= 12);
    for (domain, problem, classes) in tasks {
        let folder = shared.join("policies");
        let task = oracle::load(&folder.join(domain), &folder.join(problem));
        for &solution in &CLASSES[..classes] {
            assert!(solves(&task, solution, Scope::Reachable), "{problem}, {solution:?}");
        }
    }
}

#[test]
fn a_goal_that_holds_at_first_needs_no_rule() {
    let task = oracle::parse(
        "(define (domain d) (:predicates (a)) (:action x :effect (oneof (a) (not (a)))))",
        "(define (problem p) (:domain d) (:init (a)) (:goal (a)))",
    );
    assert!(CLASSES.iter().all(|&solution| solves(&task, solution, Scope::Reachable)));
}
