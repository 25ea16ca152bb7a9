//! Policies: formats, classes and failing runs.

use crate::*;
use planalyze_pddl::{PolicyClass, PolicyFormat};

pub const PRP: &str = include_str!("../data/depot.prp.policy");
pub const PALADINUS: &str = include_str!("../data/depot.paladinus.policy");
pub const MYND: &str = include_str!("../data/depot.mynd.policy");

#[track_caller]
fn class(task: &Task, policy: &str) -> (PolicyClass, u64) {
    match judge(task, policy) {
        Verdict::Policy { class, reachable_states, .. } => (class, reachable_states),
        other => panic!("{other:?}"),
    }
}

fn river() -> Task {
    task(
        "(:predicates (near) (island) (far) (wet) (lost))
         (:action swim :precondition (near) :effect (and (not (near)) (oneof (far) (island) (lost))))
         (:action ford :precondition (near) :effect (and (not (near)) (oneof (far) (island)) (oneof (wet) (and))))
         (:action row :precondition (island) :effect (far))
         (:action wait)",
        "(:init (near)) (:goal (far))",
    )
}

#[test]
fn the_three_formats_agree_and_a_growing_cost_is_not_a_new_state() {
    let task = load(DEPOT);
    for policy in [PRP, PALADINUS, MYND] {
        for text in
            [policy.into(), format!("\u{feff}{}", policy.to_uppercase().replace('\n', "\r\n"))]
        {
            assert_eq!(class(&task, &text), (PolicyClass::StrongCyclic, 4), "{text}");
        }
    }
    assert!(matches!(judge(&task, PRP), Verdict::Policy { rules: 4, .. }));
    assert_has(
        &judge(&task, MYND).why().unwrap(),
        "after 1 step, rule 2, (grab box van yard), may lead back",
    );
}

#[test]
fn each_class_is_told_and_a_failure_shows_a_shortest_run() {
    let task = river();
    let policy = |first: &str, second: &str| {
        format!("If holds: (near)\nExecute: {first}\n\nIf holds: (island)\nExecute: {second}\n")
    };
    assert_eq!(class(&task, &policy("ford", "row")), (PolicyClass::Strong, 7));
    assert_eq!(class(&task, &policy("swim", "row")), (PolicyClass::Weak, 5));
    assert_eq!(class(&task, &policy("wait", "row")), (PolicyClass::Invalid, 1));
    let why = |first, second| judge(&task, policy(first, second)).why().unwrap();
    assert_eq!(
        why("swim", "row"),
        "after 1 step, no rule matches\n  1. rule 1, (swim), changes: (not (near)) (lost)\n  the state is then: (lost)"
    );
    assert_has(
        &why("ford", "wait"),
        "after 1 step, rule 2, (wait), starts a cycle that never reaches the goal",
    );
    assert_has(&why("row", "row"), "the precondition (island) is false");
    assert_has(&why("swam", "row"), "the domain has no action `swam`; did you mean `swim`?");
    assert_has(
        &judge(&task, "If holds: (neer)\nExecute: ford\n").why().unwrap(),
        "(neer), which is not an atom",
    );
}

#[test]
fn prp_avoids_forbidden_actions_unless_all_are() {
    let rules = "Policy:\nIf holds: near()\nExecute: swim  / NSC / d=1\nIf holds: \nExecute: row / SC / d=1\n";
    let better = rules.replace(
        "If holds: \n",
        "If holds: near()\nExecute: ford_DETDUP_1 / SC / d=1\nIf holds: \n",
    );
    let forbid = |action| format!("FSAP:\nIf holds: near()\nForbid: {action}\n");
    assert_eq!(class(&river(), &(better + &forbid("swim"))).0, PolicyClass::Strong);
    assert_eq!(class(&river(), &format!("{rules}{}", forbid("swim"))).0, PolicyClass::Invalid);
    assert_eq!(
        class(&river(), &format!("{rules}{}{}", forbid("swim"), forbid("row"))).0,
        PolicyClass::Weak
    );
}

#[test]
fn mynd_matches_whole_states() {
    let policy = |rules| {
        format!("4 (near) (island) (wet) (new-axiom@0)\n%%\n2 (ford) (row)\n%%\npolicy {rules}")
    };
    assert_eq!(class(&river(), &policy("2 1 0 0 1 1 1")).0, PolicyClass::Weak);
    assert_eq!(class(&river(), &policy("3 2 0 3 0 1 1 1 2 2 1 1")).0, PolicyClass::Strong);
    assert_has(
        &fault(&river(), &policy("1 1 4 0\n")),
        "expected an index into the table of atoms, found `4`",
    );
}

#[test]
fn a_plan_with_a_oneof_is_followed_through_every_outcome() {
    assert_eq!(class(&river(), "(ford) (wait) (row)").0, PolicyClass::Strong);
    assert_eq!(class(&river(), "(swim) (row)").0, PolicyClass::Weak);
    assert_has(
        &judge(&river(), "(ford)").why().unwrap(),
        "the plan is over and the goal does not hold",
    );
}

#[test]
fn a_policy_that_cannot_be_read_is_not_blamed_for_more_than_that() {
    let task = river();
    for cut in [
        "If holds: (near)\n",
        "If holds: (near), (not (w",
        "If holds: (near)\nExecute: fo",
        "1 (near)\n%%\n1 (ford)\n%%\npolicy 1 1 0",
    ] {
        assert!(matches!(judge(&task, cut), Verdict::CutOff { .. }), "{cut}");
    }
    assert!(matches!(judge(&task, "Mapping:\n\nPolicy:\n\nFSAP:\n"), Verdict::NoSteps { .. }));
    assert_has(&fault(&task, "If holds: (near)\nDo: ford\n"), "line 2: expected `Execute:`");
    for unclear in
        ["If holds: var0:1\nExecute: ford / SC / d=1\n", "If holds: new-axiom@0()\nExecute: swim\n"]
    {
        assert_eq!(judge(&task, unclear).name(), "unverified");
    }
    let named = Options { policy_format: Some(PolicyFormat::Prp), ..Options::default() };
    assert_has(
        &validate(&load(DEPOT), MYND.as_bytes(), &named).why().unwrap(),
        "is in the mynd format",
    );
}
