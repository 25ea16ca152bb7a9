//! Derived metrics, chosen tasks, declared tables and figures, and `paper`. The expected figures are
//! computed here from the formulas that the planners follow.

use serde_json::{Value, json};

use crate::support::web::Browser;
use crate::support::{DOMAIN, Lab, Output, column, command, have, problem};

/// `a` fails on 4 steps. `r` fails if the steps and its seed make 5. `nodes` is steps × factor × seed.
const SCRIPT: &str = r#"n=$(sed -n 's/.*problem walk\([0-9]*\).*/\1/p' problem.pddl)
echo "Nodes: $((n * $2 * $3)) Size: $((n - 1))"
[ $1 = a ] && [ $n = 4 ] && exit
[ $1 = r ] && [ $((n + $3)) = 5 ] && exit"#;

const EXPERIMENT: &str = r#"planners = [
  { use = "walker", name = "a_1 & <b>", latex = '$a^{\ast}$', args = ["a", "2", "1"], repeats = 1 },
  { use = "walker", name = "w{w}", args = ["w", "{w}", "1"], sweep = { w = [3, 10] }, repeats = 1 },
  { use = "walker", name = "r", args = ["r", "1", "{seed}"] },
]
tasks = ["long", "short-*", "walk"]
repeats = 3
share = "public"
[groups]
short = ["short-*"]
[metrics]
nodes = 'Nodes: (\d+)'
size = { pattern = 'Size: (\d+)', aggregate = "sum", over = "all" }
per_size = { value = "nodes / size", aggregate = "median", better = "higher", unit = "per step" }
least = { value = "nodes", aggregate = "min" }
most = { value = "least", aggregate = "max" }
usual = { value = "nodes / 4", aggregate = "mean" }
floored = { value = "nodes", floor = 5 }
"#;
const A: &str = "a_1 & <b>";

/// The steps of each row's tasks. Only 4 is not solved by all: `r` fails one seed at most.
const DOMAINS: [(&str, &[usize]); 4] =
    [("long", &[6]), ("short-08", &[1]), ("short-11", &[2]), ("walk", &[3, 4, 5])];

fn lab(views: &str) -> Lab {
    let lab = Lab::empty();
    for (domain, tasks) in DOMAINS {
        lab.write(&format!("catalog/domains/{domain}/domain.pddl"), DOMAIN);
        for &steps in tasks {
            lab.write(&format!("catalog/domains/{domain}/p{steps}.pddl"), problem(steps));
        }
    }
    lab.walker("walker", SCRIPT, "");
    lab.write("experiments/e.toml", format!("{EXPERIMENT}{views}"));
    lab
}

fn report(lab: &Lab, args: &[&str]) -> Value {
    lab.planalyze(&[&["report", "e", "--format", "json"], args].concat()).exits(0).json()
}

fn named<'v>(all: &'v Value, name: &str) -> &'v Value {
    all.as_array().unwrap().iter().find(|it| it["name"] == name).expect(name)
}

#[track_caller]
fn near(found: &Value, expected: f64) {
    assert!(
        found.as_f64().is_some_and(|it| (it - expected).abs() < 1e-9),
        "{found} for {expected}"
    );
}

/// The texts of a view's rows, with each value.
fn rows(report: &Value, view: &str) -> Value {
    let table = &named(&report["views"], view)["table"];
    let lines = ["rows", "foot"].iter().flat_map(|part| table[part].as_array().unwrap());
    lines
        .map(|it| json!([it["text"], column(it["entries"].as_array().unwrap(), "/value")]))
        .collect()
}

const VIEWS: &str = r#"[table.coverage]
fold = true
[table.pair]
metric = ["coverage", "size"]
planners = ["w3", { planner = "a_*", name = "A" }]
difference = true
[table.tasks]
by = "task"
metric = "most"
planners = ["a_*", "w10"]
where = "not all(solved) or nodes['w3'] > 15"
[table.seeds]
by = "planner"
metric = ["coverage", "most"]
planners = ["r", "w3"]
repeats = "mean"
[table.wins]
by = "pair"
metric = "least"
tasks = ["walk", "long"]
planners = ["a_*", "w*"]
[figure.scatter]
plot = "scatter"
metric = "nodes"
planners = ["a_*", "w3"]
[figure.ratio]
plot = "scatter"
metric = "nodes"
planners = ["a_*", "w3"]
relative = true
[figure.cactus]
plot = "cactus"
metric = "nodes"
[figure.anytime]
plot = "anytime"
[figure.sweep]
plot = "sweep"
metric = "most"
"#;

fn aggregates_and_filters_agree_with_the_formulas(lab: &Lab) {
    let runs = lab.runs("e");
    assert_eq!(runs.len(), 6 * (3 + 3));
    let per_size = column(&runs[..6], "/metrics/per_size");
    assert_eq!(json!(per_size), json!([2.4, null, 4, 3, 8.0 / 3.0, 2.5]));

    let whole = report(lab, &[]);
    let metric = |report: &Value, name| named(&report["metrics"], name)["values"][0].clone();
    // The first planner has 12 | 2 4 | 6 10 nodes on the common tasks.
    near(&metric(&whole, "least"), 2.0);
    near(&metric(&whole, "most"), 12.0);
    near(&metric(&whole, "usual"), (12.0 + 3.0 + 8.0) / 3.0 / 4.0);
    near(&metric(&whole, "floored"), (12.0 * 5.0 * 60f64.sqrt()).cbrt());
    near(&metric(&whole, "per_size"), (2.5 + 3.0) / 2.0);
    near(&metric(&whole, "size"), 15.0);
    let per_size = named(&whole["metrics"], "per_size");
    assert_eq!(
        json!([per_size["tasks"], per_size["unit"], per_size["better"]]),
        json!([4, "per step", "higher"])
    );

    for (args, tasks, coverage, size) in [
        (&["--tasks", "walk/p[45]", "--tasks", "short-*"][..], 4, 3, 8.0),
        (&["--where", "any(nodes >= 50)"], 2, 2, 9.0),
        (&["--where", "count(solved) == 3"], 1, 0, 3.0),
        (&["--where", "all(per_size > 0)", "--tasks", "short-*"], 1, 1, 1.0),
        // The median of 3, a failure and 9, which ranks worst.
        (&["--where", "nodes['r'] == 9"], 1, 1, 2.0),
    ] {
        let chosen = report(lab, args);
        let found = [&chosen["counted_tasks"], &chosen["planners"][0]["coverage"]];
        assert_eq!(json!(found), json!([tasks, coverage]), "{args:?}");
        assert_eq!(chosen["planners"][1]["outcomes"]["solved"], tasks);
        near(&metric(&chosen, "size"), size);
    }
    let hard = ["report", "e", "--where", "any(nodes >= 50)", "--planner", "r", "--format"];
    for format in ["table", "csv", "latex", "lab"] {
        lab.planalyze(&[&hard[..], &[format]].concat()).exits(0).says("the 2 of 6 tasks where");
    }
    let listed = ["runs", "e", "--format", "json", "--where", "not solved and nodes / 2 != 3"];
    let listed = lab.planalyze(&listed).exits(0).json();
    assert_eq!(column(listed.as_array().unwrap(), "/metrics/nodes"), [8, 4]);
    lab.planalyze(&["report", "e", "--where", "nodes > 1"]).exits(2).snapshot();
    lab.planalyze(&["report", "e", "--tasks", "wlak"]).exits(2).snapshot();
}

fn views_agree_with_the_formulas(lab: &Lab) {
    let whole = report(lab, &[]);
    let coverage = json!([
        ["walk", [3., 2., 3., 3., 3.]],
        ["2 others", [3., 3., 3., 3., 3.]],
        ["All", [6., 5., 6., 6., 6.]]
    ]);
    assert_eq!(rows(&whole, "coverage"), coverage);
    assert_eq!(rows(&whole, "pair")[2], json!(["walk", [3., 3., 2., -1., 9., 9., 0.]]));
    let tasks =
        json!([["long/p6", [12., 60.]], ["walk/p4", [null, 40.]], ["Common tasks", [12., 60.]]]);
    assert_eq!(rows(&whole, "tasks"), tasks);
    let wins = json!([[A, [null, 2., 2.]], ["w3", [0., null, 2.]], ["w10", [0., 0., null]]]);
    assert_eq!(rows(&whole, "wins"), wins);
    // Each seed fails on one task, and has at most 6, 12 and 18 nodes.
    let seeds = &named(&whole["views"], "seeds")["table"]["rows"];
    let spread = json!([{ "value": 5., "deviation": 0. }, { "value": 12., "deviation": 6. }]);
    assert_eq!(seeds[0]["entries"], spread);
    assert_eq!(seeds[1]["entries"], json!([{ "value": 6. }, { "value": 18. }]));

    let points = |view, at: usize| &named(&whole["views"], view)["plot"]["series"][at]["points"];
    assert_eq!(*points("scatter", 2), json!([[6., 9.], [null, 12.], [10., 15.]]));
    assert_eq!(*points("ratio", 2), json!([[6., 1.5], [10., 1.5]]));
    assert_eq!(*points("cactus", 0), json!([[2., 1.], [4., 2.], [6., 3.], [10., 4.], [12., 5.]]));
    assert_eq!(*points("sweep", 1), json!([[3., 18.], [10., 60.]]));
    let last = points("anytime", 0).as_array().unwrap().last().unwrap();
    near(&last[1], 5.0);
    let shown = ["coverage", "pair", "seeds", "scatter", "sweep"].map(|name| ["--show", name]);
    lab.planalyze(&[&["report", "e"], shown.as_flattened()].concat()).exits(0).snapshot();
}

/// Compiles `file` in `folder`, and gives its log. Nothing may stick out of its column.
pub fn typeset(folder: &std::path::Path, file: &str) -> Output {
    let args = ["-interaction=nonstopmode", "-halt-on-error", file];
    let log = Output::of(command("pdflatex").current_dir(folder).args(args)).exits(0);
    assert!(!log.stdout.contains("Overfull"), "{}", log.stdout);
    log
}

fn a_paper_needs_no_edit_and_loses_no_file(lab: &Lab) {
    let write = || lab.planalyze(&["paper", "e", "--out", "out"]);
    let files = || {
        let names = lab.root.join("out").read_dir().unwrap().map(|it| it.unwrap().file_name());
        let mut names = Vec::from_iter(names.map(|name| name.into_string().unwrap()));
        names.sort();
        Vec::from_iter(names.into_iter().map(|name| (lab.read(&format!("out/{name}")), name)))
    };
    write().exits(0).snapshot();
    let first = files();
    std::fs::remove_dir_all(lab.root.join("out")).unwrap();
    write().exits(0);
    assert_eq!(first, files());
    let table = lab.read("out/coverage.tex");
    assert!(table.contains(r"& $a^{\ast}$ & w3") && !table.contains("caption"), "{table}");
    assert!(lab.read("out/cactus.svg").contains("a_1 &amp; &lt;b&gt;"));

    if have("pdflatex", which::which("pdflatex").is_ok()) {
        let views = first.iter().filter(|it| it.1.ends_with(".tex") && it.1 != "numbers.tex");
        let inputs =
            String::from_iter(views.map(|it| format!("\\noindent\\input{{out/{}}}\\par\n", it.1)));
        let paper = |key: &str| {
            let head = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx,tikz}\input{out/numbers}";
            lab.write("p.tex", format!("{head}\\begin{{document}}\n{inputs}\\result{{{key}}}\\typeout{{[\\result{{{key}}}]}}\\end{{document}}"));
        };
        paper(&format!("e/coverage/{A}"));
        typeset(&lab.root, "p").says("[5]");
        paper("e/coverage/gone");
        let mut stale = command("pdflatex");
        Output::of(stale.current_dir(&lab.root).args(["-halt-on-error", "p"])).exits(1);
    }

    lab.write("out/copy.tex", lab.read("out/wins.tex"));
    lab.edit("experiments/e.toml", "[table.wins]", "[table.mine]");
    lab.write("out/mine.tex", "my own");
    write().exits(2).says("mine.tex");
    std::fs::remove_file(lab.root.join("out/mine.tex")).unwrap();
    write().exits(0).says("Removed out/wins.tex");
    assert!(lab.root.join("out/copy.tex").exists());
}

fn the_site_shows_the_same(lab: &Lab) {
    let Some(browser) = Browser::start() else { return };
    lab.planalyze(&["site", "--preview", "--out", "../site"]).exits(0);
    let page = format!("file://{}/site/experiments/e/index.html", lab.temp.path().display());
    browser.open(&format!("{page}#view=paper"));
    browser.shows(".view.active td", "12 ± 6");
    assert_eq!(browser.eval("document.querySelectorAll('.drawings svg').length"), 5);
    // The planners before it have fewer repeats.
    browser.open(&format!("{page}#view=tasks&run=r&task=walk%2Fp5&repeat=3"));
    browser.shows("#run-body pre", "Nodes: 15");
}

#[test]
fn one_experiment_from_its_metrics_to_its_paper() {
    let lab = lab(VIEWS);
    lab.planalyze(&["check"]).exits(0);
    lab.run(&[]).says("Executed 36 runs");
    aggregates_and_filters_agree_with_the_formulas(&lab);
    views_agree_with_the_formulas(&lab);
    a_paper_needs_no_edit_and_loses_no_file(&lab);
    the_site_shows_the_same(&lab);
}

#[test]
fn each_mistake_has_its_place_and_a_fix() {
    lab(r#"typo = { value = "2 * ndoes" }
early = { value = "late + 1" }
late = { value = "nodes ^ 2" }
cost = { value = "1" }
expansion = { aggregate = "sum" }
summed = { value = "nodes", aggregate = "sum", floor = 1 }
[table.numbers]
[table.a]
metric = "coverge"
planners = ["w4"]
where = "nodes['w3'] > nodes"
[table.b]
difference = true
planners = [{ planner = "r", latex = '$r^{2$' }]
[table.c]
difference = true
tasks = ["walk/p9"]
[figure.d]
plot = "scatter"
[figure.e]
plot = "sweep"
parameter = "v"
"#)
    .planalyze(&["check"])
    .exits(1)
    .snapshot();
}

#[test]
fn a_state_and_a_sealed_page_keep_their_views() {
    let lab = Lab::with_tasks(2);
    let entry =
        "[metrics]\nsteps = 'Steps: (\\d+)'\nhalf = { value = 'steps / 2', aggregate = 'sum' }";
    lab.walker("walker", "", entry);
    let keys = |sweep: &str, metric: &str| {
        let planner = format!("{{ use = 'walker', args = ['{{w}}'], sweep = {{ w = {sweep} }} }}");
        let views = format!("[table.t]\nmetric = '{metric}'\n[figure.f]\nplot = 'sweep'\n");
        lab.write(
            "experiments/e.toml",
            format!("planners = [{planner}]\ntasks = ['walk']\n{views}"),
        );
        lab.push();
    };
    let key = crate::sealed::new_key();
    let with_key = |args: &[&str]| crate::sealed::with_key(&lab, &key, args).exits(0);
    keys("[1.0, 2]", "half");
    with_key(&["run", "--publish", "--allow-host"]);
    assert_eq!(lab.executions(), ["1 1.0", "1 2", "2 1.0", "2 2"]);
    let first = with_key(&["report", "e", "--format", "json"]).json();
    assert_eq!(rows(&first, "t")[0], json!(["walk", [2., 1.5, 1.5]]));
    keys("['1.0', '2']", "steps");
    with_key(&["run", "--publish", "--allow-host"]);
    assert!(lab.executions().is_empty());
    let cited = ["report", "e", "--format", "json", "--at", first["state"].as_str().unwrap()];
    assert_eq!(with_key(&cited).json()["views"], first["views"]);

    with_key(&["site", "--out", "../site"]);
    assert!(!lab.read("../site/experiments/e/index.html").contains("Steps by domain"));
    let link =
        format!("{}/site/{}", lab.temp.path().display(), with_key(&["link", "e"]).stdout.trim());
    lab.planalyze(&["paper", &link, "--out", "../linked"]).exits(0);
    with_key(&["paper", "e", "--out", "../own"]);
    for file in ["t.tex", "f.tex", "f.svg", "numbers.tex"] {
        assert_eq!(lab.read(&format!("../linked/{file}")), lab.read(&format!("../own/{file}")));
    }
    let Some(browser) = Browser::start() else { return };
    browser.open(&format!("file://{}&view=paper", link.replace("/#", "/index.html#")));
    browser.shows(".view.active h2", "Steps by domain");
    browser.find(".drawings svg path");
}

#[test]
fn quality_over_time_follows_each_better_plan() {
    let lab = Lab::with_tasks(0);
    let shortcut = problem(2).replace("(at p0)", "(at p0) (next p0 p2)");
    lab.write("catalog/domains/walk/p1.pddl", shortcut);
    let script = "printf '(step p0 p1)\\n(step p1 p2)\\n' > sas_plan.1
        i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done
        echo '(step p0 p2)' > sas_plan.2";
    lab.script_planner("improver", script, "");
    lab.experiment("e", &["improver"], "[figure.q]\nplot = 'anytime'");
    lab.run(&[]);
    let report = report(&lab, &[]);
    let points = report["views"][0]["plot"]["series"][0]["points"].as_array().unwrap();
    assert_eq!(column(points, "/1"), [0.5, 1.0]);
    near(&points[0][0], lab.runs("e")[0]["solved_at"].as_f64().unwrap().max(0.01));
}

#[test]
fn a_gap_bears_on_no_other_pair_and_is_not_called_equal() {
    let lab = Lab::empty();
    for (domain, steps) in [("x", 1), ("y", 2), ("z", 3)] {
        lab.write(&format!("catalog/domains/{domain}/domain.pddl"), DOMAIN);
        lab.write(&format!("catalog/domains/{domain}/p.pddl"), problem(steps));
    }
    let first = "grep -q 'problem walk1' problem.pddl || exit 0; echo H: $1";
    lab.walker("w", first, "metrics.h = 'H: (-?\\d+)'");
    let planners = [("a", "-3"), ("b", "4"), ("c", "2"), ("d", "none")]
        .map(|(name, h)| format!("{{ use = 'w', name = '{name}', args = ['{h}'] }}"));
    let views =
        "[table.pair]\nby = 'pair'\nmetric = 'h'\n[table.folded]\nmetric = 'h'\nfold = true";
    let planners = planners.join(", ");
    lab.write(
        "experiments/e.toml",
        format!("planners = [{planners}]\ntasks = ['*']\nshare = 'public'\n{views}"),
    );
    lab.run(&[]);
    let json = report(&lab, &[]);
    let values = |row: usize| {
        let entries = &named(&json["views"], "pair")["table"]["rows"][row]["entries"];
        json!(column(entries.as_array().unwrap(), "/value"))
    };
    assert_eq!(
        [values(1), values(2)],
        [json!([null, null, 0.0, null]), json!([null, 1.0, null, null])]
    );
    let note = named(&json["views"], "folded")["note"].as_str().unwrap();
    assert!(!note.contains("equal") && note.contains("every planner with this metric"), "{note}");

    // The state is now both a trial and published.
    lab.commit();
    lab.planalyze(&["publish", "e"]).exits(0);
    let state = report(&lab, &[])["state"].as_str().unwrap().to_owned();
    assert_eq!(report(&lab, &["--at", &state])["source"], "published");
}
