//! `validate`. The validator's own tests are in `crates/pddl`.

use serde_json::json;
use tempfile::TempDir;

use crate::support::{Output, planalyze, shared};

const DOMAIN: &str = "(define (domain lamp) (:requirements :action-costs :non-deterministic)
  (:predicates (lit) (whole)) (:functions (total-cost))
  (:action press :precondition (whole) :effect (and (lit) (increase (total-cost) 2.5)))
  (:action smash :effect (not (whole)))
  (:action flick :precondition (whole) :effect (oneof (lit) (and)))
  (:action kick :precondition (whole) :effect (oneof (lit) (not (whole)))))\n";
const PROBLEM: &str = "(define (problem dark) (:domain lamp) (:init (whole) (= (total-cost) 0))
  (:goal (lit)) (:metric minimize (total-cost)))\n";

/// A folder that is no lab, with the task as `d` and `p`, unless `files` has those.
fn folder(files: &[(&str, &str)]) -> TempDir {
    let dir = TempDir::new().unwrap();
    for (name, text) in [("d", DOMAIN), ("p", PROBLEM)].iter().chain(files) {
        std::fs::write(dir.path().join(name), text).unwrap();
    }
    dir
}

fn validate(dir: &TempDir, args: &str) -> Output {
    Output::of(planalyze().current_dir(dir).arg("validate").args(args.split(' ')))
}

#[test]
fn a_valid_plan_gets_its_cost_and_length() {
    let dir = folder(&[("plan", "0: (PRESS) [1]\r\n"), ("both", &format!("{DOMAIN}{PROBLEM}"))]);
    assert_eq!(validate(&dir, "d p plan").exits(0).stdout, "valid: cost 2.5, 1 step\n");
    assert_eq!(
        validate(&dir, "both both plan --format json").exits(0).json(),
        json!({"verdict": "valid", "cost": 2.5, "length": 1, "file": "plan",
               "features": ["action-costs", "non-deterministic"], "faults": []})
    );
}

#[test]
fn an_invalid_plan_gets_the_step_and_the_cause() {
    let dir = folder(&[
        ("plan", "; mine\n(smash)\n(press)\n"),
        ("blank", ""),
        ("none", "no solution"),
        ("cut", "(press)\n(pre"),
    ]);
    assert_eq!(
        validate(&dir, "d p plan").exits(1).stdout,
        "invalid: step 2, (press), is not applicable\n  the precondition (whole) is false\n  --> plan:3\n"
    );
    let json = validate(&dir, "d p plan --format json").exits(1).json();
    assert_eq!(
        [&json["verdict"], &json["step"], &json["cost"]],
        [&json!("invalid"), &json!(2), &json!(null)]
    );
    validate(&dir, "d p blank").exits(1).snapshot();
    validate(&dir, "d p none").exits(1).snapshot();
    validate(&dir, "d p cut").exits(1).snapshot();
}

#[test]
fn of_an_anytime_sequence_all_must_be_valid_and_the_best_counts() {
    let most = PROBLEM.replace("minimize", "maximize");
    let dir =
        folder(&[("1", "(press)(press)"), ("2", "(press)"), ("3", "(smash)"), ("most", &most)]);
    let json = validate(&dir, "d p 1 2 --format json").exits(0).json();
    assert_eq!([&json["cost"], &json["plans"][0]["cost"]], [2.5, 5.0]);
    validate(&dir, "d most 1 2").exits(0).snapshot();
    validate(&dir, "d p 1 3 2").exits(1).snapshot();
}

#[test]
fn each_plan_in_a_planners_output_gets_its_own_verdict() {
    let optic = "b (1.0 | 0.0)\n; Plan found with metric 5\n0: (press)\n1: (press)\n\n * On we go\n\
        ; Plan found with metric 2.5\n0: (press)\n";
    let dir =
        folder(&[("optic", optic), ("log", "Searching\n(press)\nDone\n"), ("none", "Gave up\n")]);
    assert_eq!(
        validate(&dir, "d p optic").exits(0).stdout,
        "plan 1 of optic: valid: cost 5, 2 steps\nplan 2 of optic: valid: cost 2.5, 1 step\n\
         valid: cost 2.5, 1 step, by plan 2 of optic\n"
    );
    let json = validate(&dir, "d p optic --format json").json();
    assert_eq!([&json["cost"], &json["plan"], &json["plans"][0]["cost"]], [2.5, 2.0, 5.0]);
    validate(&dir, "d p log").exits(1).snapshot();
    validate(&dir, "d p log --whole-output").exits(0).snapshot();
    validate(&dir, "d p none --whole-output").exits(1).snapshot();
}

#[test]
fn a_verdict_says_what_it_rests_on_and_options_forbid_that() {
    let kiln = "(define (domain kiln) (:predicates (hot)) (:functions (heat) (fired))
      (:durative-action fire :duration (= ?duration (/ 20 3)) :condition (at start (>= (heat) 1))
       :effect (at end (and (hot) (increase (fired) 1)))))
      (define (problem one) (:domain kiln) (:init (= (heat) 0.999999)) (:goal (hot)))";
    let dir = folder(&[("k", kiln), ("plan", "1: (fire) [6.667]\n")]);
    let json = validate(&dir, "k k plan --format json").exits(0).json();
    assert_eq!(json["cost"], 7.667);
    assert_eq!(json["rests_on"], json!(["numeric-tolerance", "unset-fluent", "rounded-duration"]));
    validate(&dir, "k k plan").snapshot();
    validate(&dir, "k k plan --exact").exits(1).snapshot();
    validate(&dir, "k k plan --tolerance 0.001").exits(0);
    validate(&dir, "k k plan --tolerance 0.0001").exits(1).snapshot();
    validate(&dir, "k k plan --tolerance nan").exits(2).snapshot();
}

#[test]
fn a_policy_passes_if_it_is_of_the_class_asked_for() {
    let policy = |action| format!("If holds: (whole)\nExecute: {action}\n");
    let dir = folder(&[("flick", &policy("flick")), ("kick", &policy("kick"))]);
    let json = validate(&dir, "d p flick --format json").exits(0).json();
    assert_eq!([&json["verdict"], &json["reachable_states"]], [&json!("strong-cyclic"), &json!(2)]);
    validate(&dir, "d p flick --solution strong").exits(1).snapshot();
    validate(&dir, "d p kick").exits(1).snapshot();
    validate(&dir, "d p kick --solution weak --policy-format paladinus").exits(0);
    validate(&dir, "d p kick --policy-format mynd").exits(2).snapshot();
}

#[test]
fn pddl_alone_is_checked_and_its_faults_are_shown_in_place() {
    let (typo, twice) =
        (PROBLEM.replace("(lit)", "(lite)"), PROBLEM.replace("(whole)", "(whole) (whole)"));
    let dir = folder(&[("typo", &typo), ("twice", &twice), ("plan", "(press)")]);
    validate(&dir, "d").exits(0).snapshot();
    validate(&dir, "d twice").exits(0).snapshot();
    assert_eq!(
        validate(&dir, "d twice plan").exits(0).stderr,
        "warning: twice: this fact is listed twice\n"
    );
    validate(&dir, "d typo").exits(1).snapshot();
    let json = validate(&dir, "d typo plan --format json").exits(1).json();
    assert_eq!([&json["verdict"], &json["faults"][0]["place"]["marked"]], ["unverified", "lite"]);
    validate(&dir, "p d").exits(1).snapshot();
}

#[test]
fn what_cannot_be_checked_exits_with_2() {
    let unsure = PROBLEM.replace("(whole)", "(unknown (whole))");
    let dir = folder(&[("unsure", &unsure), ("plan", "6: (press)"), ("blank", "")]);
    validate(&dir, "d unsure").exits(0).snapshot();
    validate(&dir, "d unsure plan").exits(2).snapshot();
    validate(&dir, "d unsure blank").exits(2);
    validate(&dir, "d p absent").exits(2).snapshot();
}

#[test]
fn a_real_anytime_sequence_has_its_last_cost() {
    let Some(logs) = shared("planner-logs") else { return };
    let files = ["domain.pddl", "problem.pddl", "sas_plan.1", "sas_plan.2", "sas_plan.3"];
    let mut command = planalyze();
    command.arg("-C").arg(logs.join("fast-downward/lama-anytime")).arg("validate").args(files);
    assert_eq!(Output::of(command.args(["--format", "json"])).exits(0).json()["cost"], 64.0);
}
