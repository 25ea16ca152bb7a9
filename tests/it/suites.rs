//! A collection's `suites.py`, and groups of domains.

use std::collections::BTreeSet;

use serde_json::json;

use crate::imported::report;
use crate::stand_in::has;
use crate::support::{DOMAIN, Lab, Output, column, command, problem};

const SUITES: &str = r#"
def suite_early():
    # The first year.
    return ['walk-opt08-strips', "stroll98"]

def suite_late():
    return [
        'walk-opt11-strips',
    ]

def suite_optimal_strips():
    return sorted(suite_late() + list(set(suite_early()) - set(suite_hard())))

def suite_hard():
    return sorted(['stroll98:prob%02d.pddl' % n for n in [2]] + ['walk-opt11-strips:prob01.pddl'])

def suite_missing():
    return ['gone']

def suite_clever():
    return suite_early()[:1]
"#;

const DOMAINS: [&str; 3] = ["walk-opt08-strips", "walk-opt11-strips", "stroll98"];

fn imported() -> Lab {
    let lab = Lab::empty();
    lab.write("../benchmarks/suites.py", SUITES.replace('\n', "\r\n"));
    for (at, domain) in DOMAINS.into_iter().enumerate() {
        lab.write(&format!("../benchmarks/{domain}/domain.pddl"), DOMAIN);
        for n in 1..=2 {
            let lax = problem(2 * at + n).replace("(:objects", "(:objects p0");
            lab.write(&format!("../benchmarks/{domain}/prob0{n}.pddl"), lax);
        }
    }
    lab.planalyze(&["import", "../benchmarks"]).exits(0).snapshot();
    lab.walker("mine", "", "");
    lab
}

#[test]
fn each_suite_has_the_tasks_that_lab_builds_from_the_script() {
    if !has(&["python3", "-c", "import downward"]) {
        return;
    }
    let lab = imported();
    for suite in ["early", "late", "optimal_strips", "hard"] {
        let script = format!(
            "import suites, downward.suites as lab\n\
             for it in lab.build_suite('.', suites.suite_{suite}()): print(it.domain + '/' + it.problem)"
        );
        let mut python = command("python3");
        python.current_dir(lab.root.join("../benchmarks")).args(["-B", "-c", &script]);
        let theirs = Output::of(&mut python).exits(0).stdout;
        let keys = format!("planners = ['mine']\ntasks = ['@{}']", suite.replace('_', "-"));
        lab.write("experiments/e.toml", keys);
        lab.run(&[]);
        let name = |run: &serde_json::Value| {
            format!("{}/{}.pddl", run["domain"], run["problem"]).replace('"', "")
        };
        let ours = BTreeSet::from_iter(lab.runs("e").iter().map(name));
        assert_eq!(ours, theirs.lines().map(String::from).collect(), "{suite}");
    }
}

#[test]
fn groups_merge_years_and_imported_files_give_no_warnings() {
    let lab = imported();
    lab.planalyze(&["check"]).exits(0).says("0 errors, 0 warnings");
    lab.edit("catalog/domains/stroll98/domain.toml", "warnings = false", "");
    lab.planalyze(&["check"]).exits(0).says("0 errors, 2 warnings");

    let rows = |more: &str| {
        let keys = format!("planners = ['mine']\ntasks = ['@optimal-strips']\n{more}");
        lab.write("experiments/e.toml", keys);
        lab.run(&[]);
        let all = report(&lab, &["e"]);
        assert_eq!(all["planners"][0]["coverage"], 6);
        let domains = all["domains"].as_array().unwrap();
        json!([column(domains, "/name"), column(domains, "/planners/0/coverage")])
    };
    assert_eq!(rows(""), json!([["stroll", "walk"], [2, 4]]));
    assert_eq!(rows("[groups]")[1], json!([2, 2, 2]));
    assert_eq!(rows("[groups]\nold = ['*8*']"), json!([["old", "walk-opt11-strips"], [4, 2]]));
    lab.edit("experiments/e.toml", "old = ['*8*']", "a = ['walk-*']\nb = ['*11*', 'wolk']");
    lab.planalyze(&["check"]).exits(1).snapshot();
}
