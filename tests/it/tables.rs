//! Figures that must agree with each other, whatever is shown beside them.

use serde_json::{Value, json};

use crate::report::write_experiment;
use crate::support::web::Browser;
use crate::support::{DOMAIN, Lab, column, problem};

fn report(lab: &Lab, args: &[&str]) -> Value {
    lab.planalyze(&[&["report", "--format", "json"], args].concat()).exits(0).json()
}

/// `direct` takes a shortcut, `detour` takes two steps, and `partly` is `detour` on `p1` alone.
/// `long/p1` is a copy of `walk/p2`.
fn shortcut_lab() -> Lab {
    let lab = Lab::empty();
    let task = |number: usize| {
        problem(2)
            .replace("walk2", &format!("walk{number}"))
            .replace("(at p0)", "(at p0) (next p0 p2)")
    };
    for domain in ["walk", "long"] {
        lab.write(&format!("catalog/domains/{domain}/domain.pddl"), DOMAIN);
    }
    (1..=4).for_each(|n| lab.write(&format!("catalog/domains/walk/p{n}.pddl"), task(n)));
    lab.write("catalog/domains/long/p1.pddl", task(2));
    let script = "[ $1 = partly ] && ! grep -q walk1 problem.pddl && exit
        [ $1 = direct ] && echo '(step p0 p2)' > sas_plan && exit
        printf '(step p0 p1)\\n(step p1 p2)\\n' > sas_plan";
    lab.script_planner("walker", script, "");
    let planners = [("detour", "detour"), ("direct", "direct"), ("g sort_key=bfs", "partly")];
    write_experiment(&lab, "e", &planners, "tasks = ['walk', 'long']");
    lab.run(&[]);
    lab
}

#[test]
fn hiding_a_planner_changes_no_figure_and_is_stated() {
    let lab = shortcut_lab();
    let whole = report(&lab, &["e"]);
    let finding = "direct and detour each solve 5 of 5 tasks. direct has the better plan on 4 \
                   distinct tasks, and detour on 0 (not significant, p = 0.13, corrected 0.38). \
                   Their quality scores are 5.00 and 2.50.";
    assert!(whole["finding"].as_str().unwrap().starts_with(finding), "{}", whole["finding"]);
    let view = report(&lab, &["e", "--planner", "detour", "--planner", "g sort_key=bfs"]);
    assert_eq!(view["planners"][0]["quality"], 2.5);
    assert_eq!(view["planners"], json!([whole["planners"][0], whole["planners"][2]]));
    assert_eq!(view["pairs"], json!([whole["pairs"][2]]));
    assert_eq!(view["hidden_planners"], json!(["direct"]));
    for format in ["table", "markdown", "csv", "json", "latex", "pgfplots", "lab"] {
        let args = ["report", "e", "--planner", "detour", "--format", format];
        lab.planalyze(&args).exits(0).says("Not shown: direct");
    }

    let against =
        |more: &[&str]| report(&lab, &[&["e", "--against", "g sort_key=bfs"], more].concat());
    assert_eq!(against(&["--planner", "direct"])["planners"], json!([against(&[])["planners"][1]]));
    let named = report(&lab, &["e/g sort_key=bfs"]);
    assert_eq!(column(named["planners"].as_array().unwrap(), "/coverage"), [1]);

    // 3 : 0 has p = 0.25, which Holm's method makes 0.75.
    let markdown = lab.planalyze(&["report", "e", "--format", "markdown"]).exits(0);
    markdown.says("| 3 | 0 | 0.25 | 0.75 |").says("| direct | detour | 4 | 4 | 0 | 0.1");
}

#[test]
fn a_planners_name_is_never_taken_for_a_link_or_a_file() {
    let lab = Lab::with_tasks(1);
    lab.walker("walker", "", "");
    let names = ["a#key=b", "from https://example.org", "settings.toml"];
    write_experiment(&lab, "e", &names.map(|name| (name, "x")), "tasks = ['walk']");
    for name in names {
        assert_eq!(report(&lab, &[&format!("e/{name}")])["planners"][0]["name"], name);
    }
    assert_eq!(report(&lab, &["experiments/e.toml"])["experiment"], "e");
}

#[test]
fn the_scatter_plot_counts_as_the_table_beside_it() {
    let Some(browser) = Browser::start() else { return };
    let lab = shortcut_lab();
    lab.planalyze(&["site", "--preview", "--out", "site"]).exits(0);
    let page = format!("file://{}/site/experiments/e/index.html#view=compare", lab.root.display());
    let legend = |view: &str| {
        browser.open(&format!("{page}&{view}"));
        browser.find("#scatter .legendtext");
        browser
            .eval("[...document.querySelectorAll('#scatter .legendtext')].map(e => e.textContent)")
    };
    assert_eq!(legend("a=direct&b=detour&metric=cost"), json!(["A better (4)"]));
    browser.shows("#pair td", "4 : 0");
    assert_eq!(
        legend("a=g+sort_key%3Dbfs&b=detour&metric=cost"),
        json!(["B only (3)", "Neither (1)"])
    );
    browser.click("#pair a");
    browser.shows("#task-count", "1–3 of 3");

    // Most of these times are below the floor, where no planner is the faster.
    let (legend, pair) = (legend("a=direct&b=detour"), &report(&lab, &["e"])["pairs"][0]);
    let [faster, slower] = ["faster", "slower"].map(|it| pair["speed"][it].as_u64().unwrap());
    let counts = [("A faster", faster), ("B faster", slower), ("Neither", 4 - faster - slower)];
    let expected = counts.iter().filter(|it| it.1 > 0).map(|(name, n)| format!("{name} ({n})"));
    assert_eq!(legend, json!(Vec::from_iter(expected)));
    browser.shows("#pair td", &format!("{faster} : {slower}"));
}
