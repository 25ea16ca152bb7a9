//! The bundled planners, from the command line and through their catalog entries.

use planalyze_pddl::{Domain, Options, Task, Verdict, validate};

use crate::support::{DOMAIN, Lab, problem, project};

/// A lab that holds a bundled domain's files at its top.
fn with_domain(name: &str) -> Lab {
    let lab = Lab::empty();
    lab.copy(&project().join("catalog/domains").join(name), ".");
    lab
}

fn verdict(lab: &Lab, problem: &str, delivered: &str) -> Verdict {
    let domain = Domain::parse(lab.read("domain.pddl").as_bytes()).unwrap();
    let task = Task::parse(&domain, lab.read(problem).as_bytes()).unwrap();
    validate(&task, delivered.as_bytes(), &Options::default())
}

#[test]
fn a_plan_goes_to_its_file_or_to_stdout() {
    let lab = with_domain("workshop");
    let solve = ["solve", "search", "domain.pddl", "p02.pddl", "--algorithm", "astar"];
    let printed = lab.planalyze(&solve).exits(0).says("Plan cost: 31\n").says("Expansions: ");
    assert!(matches!(
        verdict(&lab, "p02.pddl", &printed.stdout),
        Verdict::Valid { cost: 31.0, .. }
    ));

    lab.write("plan", "an older plan");
    let files = || std::fs::read_dir(&lab.root).unwrap().count();
    let before = files();
    let quiet = lab.planalyze(&[&solve[..], &["--plan", "plan"]].concat()).exits(0);
    assert!(printed.stdout.ends_with(&lab.read("plan")) && !quiet.stdout.contains("(mount"));
    assert_eq!(files(), before);
}

#[test]
fn an_unsolvable_task_exits_1_and_leaves_no_plan() {
    let lab = with_domain("vault");
    for algorithm in ["bfs", "greedy", "astar"] {
        let options = ["--algorithm", algorithm, "--plan", "plan"];
        let solve = [&["solve", "search", "domain.pddl", "p02.pddl"][..], &options].concat();
        lab.planalyze(&solve).exits(1).snapshot();
    }
    assert!(!lab.root.join("plan").exists());
}

#[test]
fn what_cannot_be_done_exits_2_and_says_why() {
    let lab = with_domain("repair");
    lab.write("walk.pddl", DOMAIN);
    lab.write("two.pddl", problem(2));
    lab.write("typo.pddl", problem(2).replace("(at p2)", "(ta p2)"));
    for (arguments, message) in [
        ("domain.pddl p01.pddl", "use `planalyze solve fond`"),
        ("walk.pddl typo.pddl", "typo.pddl:4:"),
        ("walk.pddl absent.pddl", "cannot read absent.pddl"),
        ("walk.pddl two.pddl --plan absent/plan", "cannot write absent/plan"),
        ("walk.pddl two.pddl --algorithm bfs --heuristic ff", "uses no heuristic"),
    ] {
        let solve: Vec<_> = ["solve", "search"].into_iter().chain(arguments.split(' ')).collect();
        lab.planalyze(&solve).exits(2).snapshot().says(message);
    }
}

#[test]
fn a_policy_is_of_the_class_asked_for() {
    let lab = with_domain("crossing");
    let solve =
        |class| lab.planalyze(&["solve", "fond", "domain.pddl", "p02.pddl", "--solution", class]);
    for class in ["weak", "strong-cyclic"] {
        let printed = solve(class).exits(0).says("Policy size: ").says("Total time: ");
        assert_eq!(verdict(&lab, "p02.pddl", &printed.stdout).name(), class);
    }
    solve("strong").exits(1).snapshot();
}

#[test]
fn the_catalog_entries_give_outcomes_and_metrics() {
    let lab = Lab::empty();
    for entry in ["planners/baseline", "planners/fond-symbolic", "domains/vault", "domains/relay"] {
        lab.copy(&project().join("catalog").join(entry), &format!("catalog/{entry}"));
    }
    for (planner, config, tasks, metric) in [
        ("baseline", "astar", "vault/p0[12]", "expansions"),
        ("fond-symbolic", "strong", "relay/p0[12]", "preimages"),
    ] {
        let keys = format!("planners = [\"{planner}@1:{config}\"]\ntasks = [\"{tasks}\"]\n");
        lab.write(&format!("experiments/{config}.toml"), keys);
        lab.commit();
        lab.planalyze(&["run", config]).exits(0);
        let runs = lab.runs(config);
        let outcomes: Vec<_> = runs.iter().map(|run| run["outcome"].as_str().unwrap()).collect();
        assert_eq!(outcomes, ["solved", "unsolvable"]);
        for name in [metric, "search_time", "solution_size"] {
            assert!(runs[0]["metrics"][name].as_f64().unwrap() > 0.0, "{name}: {}", runs[0]);
        }
    }
}
