//! Temporal plans, constraints and preferences.

use crate::*;
use planalyze_pddl::Allowance;

pub const KILN: &str = include_str!("../data/kiln.pddl");
pub const PLAN: &str = include_str!("../data/kiln.plan");

fn with_tolerance(task: &Task, plan: &str, tolerance: f64) -> Verdict {
    let options = Options { temporal_tolerance: Some(tolerance), ..Options::default() };
    validate(task, plan.as_bytes(), &options)
}

#[test]
fn the_cost_counts_time_and_each_kind_of_preference() {
    let kiln = load(KILN);
    for (from, to, expected) in [
        ("", "", 109.0),
        ("0.5: (glaze cup)", "1.5: (glaze cup)", 209.0),
        ("0.5: (glaze cup)", "0.5: (glaze cup) 1.5: (GLAZE JUG) [1])", 9.0),
        ("[8]", "[D:11.00; C:1.00]", 112.0),
        ("[8]", "[11.5]", 1112.5),
        ("[8]", "[8] 9.5: (heat) [1]", 10110.5),
    ] {
        assert_eq!(cost(&kiln, &PLAN.replacen(from, to, 1)), expected, "{to}");
    }
    let plain = load(&(KILN[..KILN.find("(:metric").unwrap()].to_owned() + ")"));
    assert_eq!(cost(&plain, PLAN), 9.0, "the last timed literal is no part of the makespan");
}

#[test]
fn a_fault_is_explained_by_its_time_its_steps_and_its_condition() {
    let kiln = load(KILN);
    for (from, to, expected) in [
        (
            "[8]",
            "[7]",
            "at time 8, step 6, (fire jug), cannot go on\n  the invariant (hot) is false\n  \
             this follows the end of step 4, (heat)",
        ),
        (
            "[8]",
            "[8] 4: (heat) [1]",
            "at time 4, step 5, (heat), cannot start\n  the condition (not (hot)) is false",
        ),
        (
            "0: (shape jug)\n",
            "",
            "at time 8.667, step 5, (fire jug), cannot end\n  the condition (shaped jug) is false",
        ),
        (
            "0.5: (glaze",
            "1: (glaze",
            "at time 1, two happenings interfere\n  (glazed cup) is read by the start of step 5, \
             (fire cup)\n  (glazed cup) is added by step 3, (glaze cup)",
        ),
        (
            "[8]",
            "[21]",
            "at time 1, step 4, (heat), cannot start\n  the duration 21 is not <= (fuel), which is 20",
        ),
        (
            " [8]",
            "",
            "at time 1, step 4, (heat), cannot start\n  it is durative, but has no duration such as `[2.5]`",
        ),
        (
            "[8]",
            "[-8]",
            "step 4, (heat), has the duration `-8`, which is not a number of 0 or more",
        ),
        ("0.5: ", "", "step 3, (glaze cup), has no time, though other steps have"),
        (
            "1: (fire cup) [2]",
            "40: (heat) [2] 40: (fire cup) [2]",
            "the constraint (within 30 (fired cup)) fails at the end of the plan\n  \
             its condition does not hold by the deadline",
        ),
        (
            "2: (fire jug) [6.667]",
            "",
            "the goal does not hold after 5 steps, at time 12\n  the goal (fired jug) is false",
        ),
    ] {
        assert_eq!(fault(&kiln, &PLAN.replacen(from, to, 1)), expected);
    }
}

#[test]
fn a_duration_may_be_rounded_and_the_verdict_says_so() {
    let kiln = load(KILN);
    for (duration, is_valid) in
        [("6.66666667", true), ("6.666", true), ("6.66", true), ("6.665", false), ("6.7", false)]
    {
        let verdict = judge(&kiln, PLAN.replace("6.667", duration));
        assert_eq!(verdict.rests_on() == [Allowance::RoundedDuration], is_valid, "{duration}");
    }
    for duration in ["[1.99]", "[1.999]", "[2.001]"] {
        assert_has(&fault(&kiln, &PLAN.replace("[2]", duration)), "the duration");
    }
    assert_eq!(
        judge(&load(&KILN.replace("jug) 20", "jug) 20.001")), PLAN),
        Verdict::valid(109.0, 6)
    );
}

#[test]
fn a_competitions_tolerance_bounds_durations_and_joins_near_happenings() {
    let kiln = load(KILN);
    assert_eq!(with_tolerance(&kiln, &PLAN.replace("6.667", "6.7"), 0.05).name(), "valid");
    assert_eq!(with_tolerance(&kiln, PLAN, 0.0).name(), "invalid");
    let close = PLAN.replace("0.5: ", "0.999: ");
    assert_eq!(cost(&kiln, &close), 109.0);
    assert_eq!(with_tolerance(&kiln, &close, 0.001).name(), "valid");
    assert_has(&with_tolerance(&kiln, &close, 0.01).why().unwrap(), "interfere");
    assert_has(&with_tolerance(&kiln, &close, 0.01).why().unwrap(), "are one instant");
}

#[test]
fn without_time_the_states_are_numbered_and_equal_numbers_are_simultaneous() {
    let lamp = |constraint: &str| {
        task(
            "(:predicates (p) (q)) (:action on :effect (p)) (:action off :effect (not (p)))
             (:action use :precondition (p) :effect (q))",
            &format!("(:goal (and)) (:constraints {constraint})"),
        )
    };
    let soon = lamp("(within 2 (q))");
    assert_eq!(cost(&soon, "(on) (use)"), 2.0);
    assert_eq!(cost(&soon, "10: (on) 10: (on) 20: (use)"), 3.0);
    assert_has(&fault(&soon, "0: (on) 1: (on) 2: (use)"), "(within 2 (q)) fails");
    assert_has(&fault(&soon, "0: (on) 1: (use) 1: (off)"), "the same number interfere");
    assert_has(&fault(&soon, "(use)"), "step 1, (use), is not applicable");
    assert_has(&fault(&lamp("(hold-after 1 (p))"), "(on) (use) (off) (on)"), "fails after step 3");
    assert!(matches!(judge(&soon, ""), Verdict::NoSteps { .. }));
}

#[test]
fn the_best_reading_of_steps_with_several_meanings_counts() {
    let task = task(
        "(:predicates (p) (q)) (:functions (total-cost))
         (:durative-action a :duration (= ?duration 1) :effect (at end (increase (total-cost) 5)))
         (:durative-action a :duration (<= ?duration 2) :condition (over all (p))
          :effect (at end (increase (total-cost) 3)))
         (:action a :precondition (q))
         (:durative-action b :duration (= ?duration 1) :condition (at start (p)))
         (:durative-action b :duration (= ?duration 1) :condition (at start (not (q))))",
        "(:init (p) (at 500 (not (p))) (at 600 (q))) (:goal (and)) (:metric minimize (total-cost))",
    );
    assert_eq!(cost(&task, "1: (a) [1] 499.5: (a) [1] 601: (a) [7]"), 8.0);
    let many: String = (0..60).map(|i| format!("{}: (b) [1]\n", 2 * i)).collect();
    assert_eq!(cost(&task, &(many.clone() + "200: (a) [1]")), 3.0);
    assert_has(&fault(&task, &(many + "700: (b) [1]")), "step 61, (b), cannot start");
}

#[test]
fn work_grows_with_the_steps_however_many_run_at_once() {
    for (n, overlap) in [(300, 1), (3000, 1), (300, 300), (3000, 3000)] {
        let each = |text: &dyn Fn(usize) -> String| (0..n).map(text).collect::<String>();
        let task = task(
            "(:predicates (done ?x) (busy ?x) (bad ?x ?y)) (:functions (used))
             (:durative-action do :parameters (?x) :duration (>= ?duration 1)
              :condition (and (at start (not (done ?x))) (over all (busy ?x))
                (over all (forall (?y) (not (bad ?x ?y)))))
              :effect (and (at start (busy ?x)) (at end (not (busy ?x))) (at end (done ?x))
                (at end (increase (used) 1))))
             (:action spoil :parameters (?x ?y) :effect (bad ?x ?y))",
            &format!(
                "(:objects {}) (:init (= (used) 0)) (:goal (and))
                 (:constraints (and (forall (?x) (sometime-after (busy ?x) (done ?x)))
                   (forall (?x ?y) (preference p (always (imply (done ?x) (not (bad ?x ?y))))))))",
                each(&|i| format!("o{i} "))
            ),
        );
        for spread in [0, 1] {
            let plan = each(&|i| format!("{}: (do o{i}) [{overlap}]\n", i * spread));
            let options = Options { budget: 100_000 + 4000 * n as u64, ..Options::default() };
            assert_eq!(validate(&task, plan.as_bytes(), &options).name(), "valid", "{n} {overlap}");
        }
    }
}
