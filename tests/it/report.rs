//! `report` and its exports, on real runs.

use serde_json::json;

use crate::support::{DOMAIN, Lab, Output, column, command, have, problem};

/// Solves every task.
pub const GOOD: &str = "<img src=x onerror=alert(1)>";
/// Delivers a wrong plan for `p2`, and calls `p3` unsolvable.
pub const LIAR: &str = "=cmd|a_b 50% & [c]";
/// Crashes on `p1`.
pub const CRASHER: &str = "</script><b>$x$ %{y} #1 \\é 日本";
pub const MARKUP: &str = "<script>alert(2)</script><h1>\"big\"</h1>";

const BEHAVIOUR: &str = r#"n=$(sed -n 's/.*problem walk\([0-9]*\).*/\1/p' problem.pddl)
echo '<script>alert(2)</script><h1>"big"</h1> by somebody@example.org'
echo "Kind: =1+$((n % 2))<i>"
case $1$n in
  liar2) echo '(step p1 p0)' > sas_plan; exit ;;
  liar3) exit 10 ;;
  crasher1) echo '<i>it broke</i>' >&2; exit 3 ;;
  slow2) (ulimit -t 2; while :; do :; done) ;;
esac"#;

const RULES: &str = r#"[metrics]
steps = 'Steps: (\d+)'
kind = { pattern = 'Kind: (.*)', type = "text" }
[[outcome]]
is = "unsolvable"
exit = [10]
"#;

pub fn write_experiment(lab: &Lab, name: &str, planners: &[(&str, &str)], more: &str) {
    let planner = |(name, role): &(&str, &str)| {
        format!("{{ use = \"walker\", name = '{name}', args = [\"{role}\"] }}")
    };
    let planners = planners.iter().map(planner).collect::<Vec<_>>().join(", ");
    let keys = format!("description = '{MARKUP}'\nplanners = [{planners}]\n{more}");
    lab.write(&format!("experiments/{name}.toml"), keys);
}

/// A lab with markup wherever text can go, and the public experiment `odd`, not yet run.
pub fn odd_lab() -> Lab {
    let lab = Lab::with_tasks(3);
    let settings = format!("name = '{MARKUP}'\nsite_url = \"https://example.org/lab/\"");
    lab.edit("planalyze.toml", "name = \"Test lab\"", &settings);
    lab.write("catalog/people/ada.toml", "name = \"Ada {Løv} & Co\"\nemail = \"ada@example.org\"");
    lab.write(
        "catalog/domains/long_walk/domain.pddl",
        format!("; ada@example.org {MARKUP}\n{DOMAIN}"),
    );
    lab.write("catalog/domains/long_walk/p_4.pddl", problem(4));
    lab.write("catalog/domains/long_walk/domain.toml", format!("description = '{MARKUP}'"));
    lab.walker("walker", BEHAVIOUR, &format!("description = '{MARKUP}'\n{RULES}"));
    let more = "tasks = [\"walk\", \"long_walk\"]\nshare = \"public\"\nauthors = [\"ada\"]\n";
    write_experiment(&lab, "odd", &[(GOOD, "good"), (LIAR, "liar"), (CRASHER, "crasher")], more);
    lab
}

pub fn publish(lab: &Lab) {
    lab.push();
    lab.run(&["--publish"]);
}

#[track_caller]
fn report(lab: &Lab, args: &[&str]) -> Output {
    lab.planalyze(&[&["report"], args].concat()).exits(0)
}

#[test]
fn reports_scores_and_cross_checks_and_says_that_they_are_trials() {
    let lab = odd_lab();
    report(&lab, &["odd"]).says("No run has finished yet.");
    lab.run(&[]);
    let json = report(&lab, &["odd", "--format", "json"]).json();
    let planners = json["planners"].as_array().unwrap();
    assert_eq!(column(planners, "/coverage"), [4, 2, 3]);
    assert_eq!(column(planners, "/quality"), [4.0, 2.0, 3.0]);
    let checks = json["checks"].as_array().unwrap();
    assert_eq!(column(checks, "/kind"), ["invalid", "false-unsolvable", "error"]);
    assert_eq!(json["metrics"][1]["name"], "cost");
    assert_eq!(json["metrics"][1]["values"], json!([4.0, 4.0, 4.0]));
    assert_eq!(json["text_metrics"][0]["counts"]["=1+0<i>"], json!([2, 2, 2]));
    assert!(json.get("bibtex").is_none());
    for format in ["table", "markdown", "csv", "json", "latex", "pgfplots", "lab"] {
        let text = report(&lab, &["odd", "--format", format]).stdout;
        assert!(text.to_lowercase().contains("trial") && !text.contains("@example"), "{text}");
    }

    let zeroed = report(&lab, &["odd", "--format", "json", "--zero-domains", "--planner", LIAR]);
    assert_eq!(column(zeroed.json()["planners"].as_array().unwrap(), "/coverage"), [1]);
    lab.planalyze(&["report", "odd", "--planner", "nobody"]).exits(2).snapshot();
    lab.planalyze(&["report", "od"]).exits(2).snapshot();

    let markdown = report(&lab, &["odd", "--format", "markdown"]).stdout;
    assert!(markdown.contains(r"| =cmd\|a\_b 50% \& \[c\] | 2 |"), "{markdown}");
    assert!(!markdown.replace("\\<", "").contains('<'), "{markdown}");

    for args in [&["report", "odd"][..], &["runs", "odd"], &["report", "odd", "--against", LIAR]] {
        let text = lab.planalyze(&[args, &["--format", "csv"]].concat()).exits(0).stdout;
        let rows: Vec<_> = csv::Reader::from_reader(text.as_bytes()).records().flatten().collect();
        let cells = || rows.iter().flatten();
        assert!(cells().any(|cell| cell == format!("'{LIAR}")), "{text}");
        assert!(cells().all(|cell| !cell.starts_with(['=', '+', '-', '@'])), "{text}");
    }
}

#[test]
fn latex_exports_compile_alone_and_inside_a_paper() {
    if !have("pdflatex", which::which("pdflatex").is_ok()) {
        return;
    }
    let lab = odd_lab();
    publish(&lab);
    lab.write("tables.tex", report(&lab, &["odd", "--format", "latex"]).stdout);
    lab.write("figures.tex", report(&lab, &["odd", "--format", "pgfplots"]).stdout);
    lab.write("gains.tex", report(&lab, &["odd", "--against", LIAR, "--format", "latex"]).stdout);
    let json = report(&lab, &["odd", "--format", "json"]).json();
    lab.write("odd.bib", json["bibtex"].as_str().unwrap());
    lab.write(
        "paper.tex",
        "\\documentclass{article}\\usepackage{booktabs,graphicx,pgfplots}\\begin{document}\n\
         \\input{tables}\\input{figures}\\input{gains}\\nocite{*}\\bibliographystyle{plain}\n\
         \\bibliography{odd}\\typeout{Reached the end}\\end{document}\n",
    );
    assert!(lab.read("tables.tex").contains("\\textbf{4}"));
    let run = |program: &str, args: &[&str]| {
        Output::of(command(program).current_dir(&lab.root).args(args)).exits(0)
    };
    for file in ["tables", "figures", "paper"] {
        run("pdflatex", &["-halt-on-error", file]).says("Output written");
    }
    run("bibtex", &["paper"]);
    run("pdflatex", &["-halt-on-error", "paper"]).says("paper.bbl").says("Reached the end");
}

#[test]
fn a_cited_state_stays_and_can_be_compared_with() {
    let lab = odd_lab();
    publish(&lab);
    let before = report(&lab, &["odd", "--format", "json"]).json();
    let state = &before["state"].as_str().unwrap()[..12];
    lab.edit("experiments/odd.toml", "\"liar\"", "\"honest\"");
    publish(&lab);

    let changes = report(&lab, &["odd", "--against", &format!("odd@{state}"), "--format", "json"]);
    let planners = changes.json()["planners"].as_array().unwrap().clone();
    assert_eq!(column(&planners, "/wins"), [0, 2, 0]);
    assert_eq!(column(&planners, "/same_runs"), [4, 0, 4]);
    assert_eq!(planners[1]["changed"][0]["before"]["outcome"], "invalid");
    report(&lab, &[&format!("odd/{CRASHER}"), "--against", &format!("odd/{GOOD}")])
        .says("walk/p1  lost");
    lab.planalyze(&["report", "odd", "--against", "nothing"]).exits(2).snapshot();

    std::fs::remove_file(lab.root.join("experiments/odd.toml")).unwrap();
    assert_eq!(report(&lab, &["odd", "--at", state, "--format", "json"]).json(), before);
    report(&lab, &["odd", "--at", state])
        .says(&format!("url = {{https://example.org/lab/experiments/odd/{state}.html}}"));
}

/// Lab's own parser function scores each exported run, and its own report sums the scores.
const LAB_REPORT: &str = r#"
import json
from downward.parsers.planner_parser import add_planner_scores
from downward.reports.absolute import AbsoluteReport
from lab import tools

def score(run):
    add_planner_scores("", run)
    run["score_agile"] = tools.compute_log_score(run["coverage"], run.get("time_to_solution"), 1.0, 60.0)
    return run

report = AbsoluteReport(attributes=["coverage", "score_planner_time", "score_agile", "error", "steps"], filter=score)
report("exported", "lab.html")
tables = [report._get_suite_table(name) for name in report.attributes if name in ("coverage", "score_agile")]
json.dump([table.get_summary_rows()["Sum"] for table in tables], open("sums.json", "w"))
"#;

#[test]
fn downward_lab_computes_the_same_coverage_and_time_score() {
    let found = command("python3").args(["-c", "import downward"]).output();
    if !have("Downward Lab", found.is_ok_and(|output| output.status.success())) {
        return;
    }
    let lab = odd_lab();
    let planners = [("slow", "slow"), ("crasher", "crasher")];
    write_experiment(
        &lab,
        "timed",
        &planners,
        "tasks = [\"walk\", \"long_walk\"]\n[limits]\ntime = \"60s\"",
    );
    lab.run(&["timed"]);
    lab.write("exported/properties", report(&lab, &["timed", "--format", "lab"]).stdout);
    let runs: serde_json::Value = serde_json::from_str(&lab.read("exported/properties")).unwrap();
    // In Lab, these are of the search alone.
    let run = &runs["slow/walk/p1.pddl"];
    assert!(run["total_time"].is_null() && run["memory"].is_null(), "{run}");
    assert_eq!((&run["problem"], &run["planner_time"]), (&"p1.pddl".into(), &run["cpu_time"]));
    Output::of(command("python3").current_dir(&lab.root).args(["-c", LAB_REPORT])).exits(0);
    let sums: serde_json::Value = serde_json::from_str(&lab.read("sums.json")).unwrap();
    let ours = report(&lab, &["timed", "--format", "json"]).json();
    assert!(ours["planners"][0]["agile"].as_f64().unwrap() < 3.95);
    for planner in ours["planners"].as_array().unwrap() {
        for (theirs, score) in sums.as_array().unwrap().iter().zip(["coverage", "agile"]) {
            let theirs = theirs[planner["name"].as_str().unwrap()].as_f64().unwrap();
            assert!((theirs - planner[score].as_f64().unwrap()).abs() < 1e-9, "{sums} {planner}");
        }
    }
}
