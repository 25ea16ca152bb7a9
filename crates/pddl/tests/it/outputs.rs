//! What planners really print: their own formats, other text, and several plans.

use crate::*;
use planalyze_pddl::{Allowance, validate_all};

pub const OPTIC: &str = include_str!("../data/kiln.output");

/// `go` applies once to each object. `search` and `remove` also start lines of logs.
fn errands() -> Task {
    task(
        "(:predicates (done ?x) (near ?x ?y)) (:action wait) (:action pair :parameters (?x ?y))
         (:action go :parameters (?x) :precondition (not (done ?x)) :effect (done ?x))
         (:action search :parameters (?x)) (:action remove :parameters (?x) :effect (not (done ?x)))",
        "(:objects a b) (:goal (and (done a) (done b)))",
    )
}

/// Each plan's cost, or else the kind of its verdict.
fn found(task: &Task, text: &str, whole_output: bool) -> String {
    let all = validate_all(task, text.as_bytes(), &Options { whole_output, ..Options::default() });
    let show = |verdict: &Verdict| match verdict {
        Verdict::Valid { cost, .. } => cost.to_string(),
        Verdict::NotAPlan { .. } | Verdict::NoSteps { .. } => "none".into(),
        Verdict::CutOff { .. } => "cut".into(),
        other => other.name().into(),
    };
    all.iter().map(|found| show(&found.verdict)).collect::<Vec<_>>().join(" ")
}

const OUTPUTS: [(&str, &str, &str); 8] = [
    (
        "FF",
        "ff: parsing domain file\n ... done.\nCueing down from goal distance:    2 into depth [1]\n   \
         1     [1]\n   0\n\nff: found legal plan as follows\n\nstep    0: GO A\n        1: GO B\n        \
         2: REACH-GOAL\n     \nplan cost: 2.000000\n\ntime spent:    0.00 seconds instantiating\n   \
         0.00 seconds total time\n",
        "2",
    ),
    (
        "Madagascar",
        "Horizon 5: 32 variables\n5 SAT (0 decisions 0 conflicts)\nPLAN FOUND: 5 steps\n\
         STEP 0.9: go(a) wait()\nSTEP 0.10: remove(a) pair(a,b)\nSTEP 1:\nSTEP 2: go(b) go(a)\n\
         6 actions in the plan.\n",
        "6",
    ),
    (
        "TFD",
        "Found new plan:\n0.0: (go a) [1.0]\n0.0: (go a) [1.0]\nRescheduled Plan:\n0.001: (go a) [1.0]\n\
         0.001: (go b) [1.0]\nSolution with original makespan 2 found (ignoring no-moving-targets-rule).\n\
         0.001: (go a) [1.0]\n0.001: (go b) [1.0]\nPlan length: 2 step(s).\n",
        "2 2",
    ),
    (
        "LPG",
        " solution found: \nPlan computed:\n   Time: (ACTION) [action Duration; action Cost]\n \
         0.0000: (GO A) [D:1.00; C:1.00]\n 0.0000: (GO B) [D:1.00; C:1.00]\n\nSolution number: 1\n",
        "2",
    ),
    ("ENHSP", "h(I):2.0\nFound Plan:\n0.0: (go a)\n1.0: (go b)\n\nPlan-Length:2\n", "2"),
    (
        "Fast Downward",
        "[t=0.1s, 9 KB] Solution found!\n[t=0.1s, 9 KB] Actual search time: 0s\nwait (1)\ngo a (1)\ngo b (1)\n\
         [t=0.2s, 9 KB] Solution found!\ngo a (1)\ngo b (1)\n[t=0.2s, 9 KB] Plan length: 2 step(s).\n\
         Solution found.\nRemove intermediate file output.sas\nsearch exit code: 0\n",
        "3 2",
    ),
    (
        "joined files",
        "(wait)\n(go a)\n(go b)\n; cost = 3 (unit cost)\n(go a)\n(go b)\n; cost = 2 (unit cost)\n",
        "3 2",
    ),
    ("numbers that begin anew", "0: (go a)\n1: (wait)\n2: (go b)\n0: (go a)\n1: (go b)\n", "3 2"),
];

#[test]
fn the_output_of_well_known_planners_is_recognised() {
    let task = errands();
    for (planner, output, expected) in OUTPUTS {
        for text in [output.into(), output.replace('\n', "\r\n"), format!("\u{feff}{output}")] {
            assert_eq!(found(&task, &text, false), expected, "{planner}");
            assert_eq!(found(&task, &text, true), expected, "{planner}");
        }
    }
    assert_eq!(found(&load(timeline::KILN), OPTIC, false), "210 208");
}

#[test]
fn the_rough_times_that_lpg_prints_do_not_make_its_plan_invalid() {
    let (kiln, rough) = (load(timeline::KILN), timeline::PLAN.replace("0.5: ", "0: "));
    let rough = format!("Plan computed:\n{rough}");
    let verdict =
        |exact| validate(&kiln, rough.as_bytes(), &Options { exact, ..Options::default() });
    assert_eq!(verdict(false).rests_on().last(), Some(&Allowance::AddedGaps));
    assert_eq!(verdict(true).name(), "unverified");
    assert_eq!(found(&kiln, &rough.replace("(heat)", "(shape cup)"), true), "unverified");
    assert_eq!(found(&kiln, &rough.replace("Plan computed:", "Plan found:"), true), "invalid");
    assert_eq!(found(&errands(), "Plan computed:\n0: (go a) [D:1.00; C:1.00]\n", true), "invalid");
}

#[test]
fn other_text_never_makes_a_wrong_plan_pass() {
    let task = errands();
    for wrong in [
        "(go a)\n(go b)\nstill working\n(remove a)\n",
        "(go b)\nstill working\n(go a)\n(go b)\n",
        "0: (go a)\n1: (go b)\nstill working\n2: (go a)\n3: (go b)\n",
        "(go a)\nstill working\n(go b)\n",
        "(go a)\n(go b)\n(remove a\n",
        "(go a)\n(go b)\nremove a\n",
        "(go a)\n(go b)\nremve a\n",
        "(go a)\n(go b)\n(remove a) and so on\n",
        "(go a)\n(go b)\nlastly\n(remove a\n",
        "(go a)\n(go b)\nlastly\n(fly a)\n",
        "(fly a)\n(go a)\n(go b)\n",
        "0: FLY A\n1: GO A\n2: GO B\n",
        "0: GO A\n1: GO B\n2: FLY A\n",
        "0: GO A\n1: REACH-GOAL\n2: GO B\n",
        "0: (go a)\n1: (go b)\nlastly\n2: (fly a)\n",
        "0: (go a)\n1: (go b)\n2: (remove a) [1\n",
        "0: (go a)\n1: (wait)\n\n0: (go a)\n1: (go b)\n",
        "STEP 0: go(a) go(b) remove(a\n",
        "(go a)\n; Plan found with metric 2\n(go a)\n(go b)\n",
    ] {
        for heading in ["", "ff: found legal plan as follows\n"] {
            let found = found(&task, &format!("Searching\n{heading}{wrong}Done\n"), true);
            assert!(found.contains("invalid"), "{found} for {heading}{wrong}");
        }
    }
}

#[test]
fn other_text_ends_a_plan_that_is_a_solution() {
    let (task, plan) = (errands(), "(wait)\n(go a)\n(go b)\nbetter\n");
    assert_eq!(found(&task, &format!("{plan}{plan}(go b)\n(go a)\n"), true), "3 3 2");
    assert_eq!(found(&task, &format!("{plan}(go a)\n"), true), "3 invalid");
    assert_eq!(found(&task, &format!("{plan}(go a)\n(go"), true), "3 cut");
    assert_eq!(found(&task, &format!("{plan}(go a)\nbetter\n{plan}"), true), "3 invalid");
    for whole_output in [false, true] {
        let options = Options { whole_output, ..Options::default() };
        let why = validate(&task, b"(go a)\nbetter\n(go b)\n", &options).why().unwrap();
        assert_has(&why, "line 2: `better` is neither a step");
        assert_has(&why, "to separate plans, number the steps");
    }
}

#[test]
fn with_soft_goals_other_text_parts_only_plans_that_beat_the_empty_one() {
    let task = task(
        "(:predicates (done ?x)) (:action wait)
         (:action go :parameters (?x) :precondition (not (done ?x)) :effect (done ?x))",
        "(:objects a b c) (:goal (and (preference p (done a)) (preference p (done b))))
         (:metric minimize (is-violated p))",
    );
    for (text, expected) in [
        ("(go a)\nlog\n(go a)\n(go b)\n", "1 0"),
        ("0: (go a)\nlog\n0: (go a)\n1: (go b)\n", "1 0"),
        ("(go a)\nlog\n(go b)\n", "invalid"),
        ("(go c)\nlog\n(go c)\n(go a)\n", "invalid"),
        ("(go c)\n(go a)\nlog\n(go c)\n", "1 invalid"),
    ] {
        assert_eq!(found(&task, text, true), expected, "{text}");
    }
}

#[test]
fn any_planners_log_is_skipped_around_its_plans_when_it_is_said_to_be_one() {
    let task = errands();
    let log = "12:30:01 start\n(near a b)\n1: loaded\nsearch begins\n0: (go a)\n1: (wait)\n2: (go b)\n\
        better one\n0: (go a)\n1: (go b)\nbye\n12";
    assert_eq!(found(&task, log, true), "3 2");
    assert_eq!(found(&task, log, false), "invalid");
}

#[test]
fn a_text_without_a_plan_says_why_and_is_not_the_empty_plan() {
    let solved = task("(:predicates (p)) (:action a)", "(:init (p)) (:goal (p))");
    let why = |text: &str| {
        let options = Options { whole_output: true, ..Options::default() };
        validate(&solved, text.as_bytes(), &options).why()
    };
    assert_eq!(why("").unwrap(), "the output is empty");
    assert_has(&why("Searching\nNo solution found\n").unwrap(), "ends with `no solution found`");
    assert!(why("; Version LPG-td-1.4\nno solution").is_some());
    assert_eq!(why("ff: goal can be simplified to TRUE. The empty plan solves it\n"), None);
}

#[test]
fn a_cut_costs_only_the_plan_that_it_falls_in() {
    let (task, text) = (load(timeline::KILN), OPTIC);
    for end in text.find("\n\n").unwrap()..text.len() {
        let all = validate_all(&task, &text.as_bytes()[..end], &Options::default());
        assert!(matches!(all[0].verdict, Verdict::Valid { cost: 210.0, .. }), "{end}");
        assert!(all[1..].iter().all(|found| found.open_ended), "{end}: {all:?}");
    }
}

#[test]
fn the_lines_of_one_temporal_plan_may_be_grouped_at_will() {
    let grouped = "; the cup\n0: (shape cup)\n0.5: (glaze cup)\n1: (fire cup) [2]\n\n\
        ; the jug\n0: (shape jug)\n1: (heat) [8]\n2: (fire jug) [6.667]\n";
    let (kiln, plan) = (load(timeline::KILN), timeline::PLAN);
    assert_eq!(found(&kiln, grouped, false), "109");
    assert_eq!(found(&kiln, &format!("{plan}\n{plan}"), false), "109 109");
    assert_eq!(found(&kiln, &format!("{plan}\n{}", &plan[..25]), false), "109 cut");
}

#[test]
fn groups_with_no_step_in_common_are_one_plan_unless_each_had_a_goal_to_reach() {
    let domain = "(:predicates (done ?x)) (:durative-action work :parameters (?x)
        :duration (= ?duration 2) :condition (and) :effect (at end (done ?x)))";
    let with_goal = |goal: &str| task(domain, &format!("(:objects a b c) (:goal {goal})"));
    let grouped = "0: (work a) [2]\n3: (work b) [2]\n\n0: (work c) [2]\n10: (work c) [2]\n";
    assert_eq!(found(&with_goal("(done b)"), grouped, false), "12");
    assert_eq!(found(&with_goal("(preference p (done b))"), grouped, false), "12");
    assert_eq!(found(&with_goal("(or (done b) (done c))"), grouped, false), "5 12");
    let again = grouped.replacen("(work c)", "(work a)", 1);
    assert_eq!(found(&with_goal("(done b)"), &again, false), "5 invalid");
}

#[test]
fn a_step_that_other_text_ran_into_is_not_skipped() {
    let (task, plan) = (errands(), "; Plan found with metric 2\n0: (go a)\n1: (go b)\n");
    assert_eq!(found(&task, &format!("{plan}warning 2: (remove a)\n"), false), "invalid");
    assert_eq!(found(&task, &plan.replace("0:", "\x1b[0m0: (go b)\n0:"), false), "invalid");
    assert_eq!(found(&task, &format!("{plan}Searching\ndepth 2: (remove a)\n"), false), "2");
    assert_eq!(found(&task, &format!("{plan}(G)\n{plan}"), false), "2 2");
}
