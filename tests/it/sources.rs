//! Which files `planner@REV` stands for, and what is published of them.

use std::fs;

use crate::hub::{Hub, Run};
use crate::planner_repository::{Bench, ENTRY, METRIC, commit, repository};
use crate::support::{Lab, Output, column, command, git, have};

#[test]
fn committing_an_edit_or_amending_its_message_reruns_nothing() {
    let bench = Bench::new();
    let both = ["mine@main", "mine@."];
    bench.git(&["switch", "--quiet", "--create", "feature/fast"]);
    bench.set_value(2);
    bench.write("new.c", "int unused;\n");
    let status = bench.git(&["status", "--porcelain"]);
    bench.run(&both).exits(0).says("Executed 2 runs").says("with uncommitted edits");
    assert_eq!(bench.git(&["status", "--porcelain"]), status);
    let runs = bench.lab.runs("e");
    assert_eq!(column(&runs, "/metrics/value"), [1, 2]);
    assert_eq!(column(&runs, "/commit"), [&*bench.first; 2]);
    assert_eq!(column(&runs, "/edited"), [false, true]);

    // What editors and the user's own build leave about is no edit.
    bench.write(".value.c.swp", "x");
    bench.write(".git/info/exclude", "*.out\n");
    bench.write("run.out", "x");
    Output::of(command("make").arg("TALLY=/dev/null").current_dir(&bench.source)).exits(0);
    bench.run(&both).exits(0).says("Nothing to run");

    bench.git(&["add", "value.c", "new.c"]);
    bench.git(&["commit", "--quiet", "--message", "Go faster"]);
    bench.run(&both).exits(0).says("Nothing to run");
    bench.git(&["commit", "--quiet", "--amend", "--message", "Go much faster"]);
    let all = ["mine@feature/fast", "mine@.", "mine@HEAD~1", "mine"];
    bench.run(&all).exits(0).says("Nothing to run");
    let (runs, head) = (bench.lab.runs("e"), bench.git(&["rev-parse", "HEAD"]));
    assert_eq!(column(&runs, "/commit"), [&*head, &head, &bench.first, &head]);
    assert_eq!(column(&runs, "/edited"), [false; 4]);
    bench
        .planalyze(&["report", "e"])
        .exits(0)
        .says(&format!("commit {head:.12}"))
        .says("the very same runs");

    bench.git(&["update-index", "--assume-unchanged", "value.c"]);
    bench.set_value(3);
    assert_eq!(bench.values(&["mine@."]), [3]);
}

#[test]
fn an_edit_is_compared_with_main() {
    let bench = Bench::new();
    let compare = |old: &str| {
        let options = ["--tasks", "walk", "--all", "--allow-host", "--format", "json"];
        bench.planalyze(&[&["compare", old, "mine@."][..], &options].concat())
    };
    bench.git(&["switch", "--quiet", "--create", "faster"]);
    bench.set_value(2);
    assert_eq!(compare("mine@main").exits(0).json()["executed"], 2);
    commit(&bench.source);
    assert_eq!(compare("mine@main").exits(0).json()["executed"], 0);
    compare("mine@mian").exits(2).says("did you mean `main`?");
    bench.planalyze(&["compare", "mine@x", "mine@y", "--tasks=walk"]).exits(2).says("`x`");

    // What is saved stays what was compared, wherever the branch goes.
    let save = ["compare", "mine@main", "mine@.", "--tasks=walk", "--allow-host", "--save=saved"];
    bench.planalyze(&save).exits(0).says(&format!("mine@main: commit {:.12}", bench.first));
    bench.git(&["branch", "--force", "main", "faster"]);
    bench.set_value(3);
    assert_eq!(column(&bench.lab.runs("saved"), "/metrics/value"), [1, 2]);
}

#[test]
fn a_version_hides_a_branch_and_a_mistake_stops_only_its_own_runs() {
    let bench = Bench::new();
    bench.set_value(2);
    commit(&bench.source);
    let more = format!("[config.b]\nargs = ['b']\n[version.main]\nrev = '{}'\n", bench.first);
    bench.lab.write(ENTRY, bench.lab.read(ENTRY) + &more);
    assert_eq!(bench.values(&["mine@main", "mine@heads/main", "mine@heads/main:b"]), [1, 2, 2]);
    bench.planalyze(&["try", "mine@.:b", "--allow-host"]).exits(0).says("Value: 2");

    bench.set_value(3);
    bench.run(&["mine@mian", "mine@."]).exits(2).says("Executed 1 run").says("mean `main`?");
    bench.planalyze(&["check"]).exits(1).snapshot();

    fs::rename(&bench.source, bench.source.with_extension("moved")).unwrap();
    bench.lab.walker("walker", "", "");
    bench.run(&["mine@.", "walker"]).exits(2).says("Executed 1 run").says("no git repository");
    bench.planalyze(&["check"]).exits(0).says("no git repository at `../planner`");
    bench.planalyze(&["status"]).exits(0).says("no git repository");
}

#[test]
fn keys_that_do_not_go_together_are_refused() {
    let lab = Lab::with_tasks(1);
    for (name, keys) in [
        ("a", "host = true\nrev = 'main'"),
        ("b", "source = '../x'\nimage = 'x'"),
        ("c", "source = '../x'\ndockerfile = 'Dockerfile'\nbuild = ['make']"),
        ("d", "source = 'https://me:secret@example.org/x'\nhost = true"),
        ("e", "source = '../x'\nhost = true\nrev = '--output=x'"),
    ] {
        lab.write(
            &format!("catalog/planners/{name}/planner.toml"),
            format!("command = ['x']\n{keys}\n"),
        );
    }
    assert!(!lab.planalyze(&["check"]).exits(1).snapshot().stderr.contains("secret"));
}

#[test]
fn submodules_count_by_their_files_and_a_remote_branch_is_followed() {
    let bench = Bench::new();
    let library = bench.source.with_file_name("library");
    let adding = |more| {
        format!(
            "extern int extra;\n__attribute__((constructor)) static void f(void) {{ extra = {more}; }}\n"
        )
    };
    repository(&library, &[("extra.c", &adding(10))]);
    bench.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "--quiet",
        "add",
        "../library",
        "lib",
    ]);
    commit(&bench.source);
    bench.write("lib/extra.c", &adding(20));
    assert_eq!(bench.values(&["mine@main", "mine@.", "mine@main~1"]), [11, 21, 1]);
    commit(&bench.source.join("lib"));
    bench.run(&["mine@."]).exits(0).says("Nothing to run");

    let url = format!("file://{}", bench.source.display());
    bench.lab.edit(ENTRY, "../planner", &url);
    bench.run(&["mine@main", "mine"]).exits(0).says("Fetching").says("Nothing to run");
    bench.run(&["mine@."]).exits(2).says("is not a checkout on this computer");
    bench.set_value(2);
    bench.git(&["commit", "--quiet", "--message", "Two", "value.c"]);
    // Only what executes looks for news.
    bench.lab.experiment("e", &["mine@main"], "");
    assert_eq!(column(&bench.lab.runs("e"), "/metrics/value"), [11]);
    assert_eq!(bench.values(&["mine@main"]), [12]);
}

#[test]
fn a_lab_in_its_planners_repository_is_no_part_of_it() {
    let mut bench = Bench::new();
    fs::remove_dir_all(bench.lab.root.join(".git")).unwrap();
    fs::rename(&bench.lab.root, bench.source.join("lab")).unwrap();
    bench.lab.root = bench.source.join("lab");
    bench.lab.edit(ENTRY, "../planner", "..");
    assert_eq!(bench.values(&["mine@."]), [1]);
    commit(&bench.source);
    bench.run(&["mine@.", "mine@main", "mine@main~1"]).exits(0).says("Nothing to run");
}

#[test]
fn what_is_published_names_a_commit_and_is_read_without_the_source() {
    let bench = Bench::new();
    let (lab, first) = (&bench.lab, &bench.first);
    bench.git(&["tag", "--annotate", "--message", "One", "v1"]);
    bench.set_value(2);
    let second = commit(&bench.source);
    let versions = "[version.paper]\nrev = 'v1' # accepted\n[version.dev]\nrev = 'main'\n";
    lab.write(ENTRY, format!("\u{feff}{}{versions}", lab.read(ENTRY)).replace('\n', "\r\n"));
    assert_eq!(bench.values(&["mine@paper", "mine@main"]), [1, 2]);
    assert_eq!(bench.compiled(), "main.c value.c value.c");
    let remote = lab.push();
    let publish = || bench.planalyze(&["run", "--publish", "--allow-host"]);
    publish().exits(2).says("what is published names a full commit").says("check --fix");

    let before = lab.read(ENTRY);
    bench.planalyze(&["check", "--fix"]).exits(0).says("0 errors, 0 warnings");
    assert_eq!(lab.read(ENTRY), before.replace("'v1'", &format!("\"{first}\"")));
    let pinned = format!("{{ use = \"mine@{second}\", name = \"mine@main\" }}");
    assert!(lab.read("experiments/e.toml").contains(&pinned));
    lab.push();
    publish().exits(0).says("Executed 2 runs");
    // The first trial's build was clean, and the second's was not.
    assert_eq!(bench.compiled(), "main.c value.c");

    let clone = Lab::clone_of(remote);
    assert_eq!(column(&clone.runs("e"), "/commit"), [&**first, &second]);
    let report = clone.planalyze(&["report", "e", "--format", "json"]).exits(0).json();
    assert!(report["bibtex"].as_str().unwrap().contains(&format!("mine@paper: commit {first}")));
    assert_eq!(report["revisions"]["mine@main"]["commit"], second);
    clone.planalyze(&["run", "--publish", "--allow-host"]).exits(0).says("Nothing to run");
    clone.planalyze(&["site", "--out", "../site"]).exits(0);
    let pages = walkdir::WalkDir::new(clone.temp.path().join("site/experiments")).into_iter();
    let mut pages = pages.flatten().filter_map(|page| fs::read_to_string(page.path()).ok());
    assert!(pages.any(|page| page.contains(&format!("Built from commit {second}"))));
    // That would be its version, which an anonymous page shows too.
    let page = clone.read("../site/experiments/e/index.html");
    assert!(!page.contains(&format!("</a> {second}")));
}

#[test]
fn a_version_with_no_rev_is_given_one_and_edits_are_not() {
    let bench = Bench::new();
    bench.lab.experiment("e", &["mine", "mine@."], "");
    bench.set_value(2);
    bench.planalyze(&["check", "--fix"]).exits(0).says("commit the edits").says("1 warning");
    let start = format!("source = '../planner'\nrev = \"{}\"\nhost", bench.first);
    assert!(bench.lab.read(ENTRY).starts_with(&start));
}

#[test]
fn a_workflow_reads_no_source_outside_the_lab() {
    let bench = Bench::new();
    let (lab, outside) = (&bench.lab, bench.source.display().to_string());
    lab.experiment("e", &["mine@main"], "");
    std::os::unix::fs::symlink(&outside, lab.root.join("link")).unwrap();
    let modules = format!("[submodule \"m\"]\npath = m\nurl = {outside}\n");
    let inner = lab.root.join("inner");
    repository(&inner, &[(".gitmodules", &modules)]);
    git(&inner, &["update-index", "--add", "--cacheinfo", &format!("160000,{},m", bench.first)]);
    git(&inner, &["commit", "--quiet", "--message", "Add a submodule"]);
    let entry = lab.read(ENTRY);
    let url = format!("file://{outside}");
    for address in ["../planner", "../absent", &outside, &url, "link", "inner"] {
        lab.write(ENTRY, entry.replace("../planner", address));
        let mut run = bench.command(&["run", "--allow-host"]);
        Output::of(run.env("GITHUB_ACTIONS", "true")).exits(2).says("a workflow does not read it");
    }
    assert_eq!(bench.compiled(), "");

    // A pull request can commit a repository's own files, settings and all.
    git(&lab.root, &["clone", "--quiet", "--bare", &outside, "bare"]);
    lab.write(ENTRY, entry.replace("../planner", "bare"));
    bench.planalyze(&["run", "--allow-host"]).exits(2).says("made of the lab's own files");
}

#[test]
fn a_pull_requests_comment_lists_a_new_source() {
    let hub = Hub::new();
    let pull = hub.propose("sam", |lab| {
        let keys = "source = '../planner'\nrev = 'main'\nhost = true\nbuild = ['make', 'all']\ncommand = ['x']";
        lab.write(ENTRY, keys);
    });
    hub.comment(pull, &Run::default()).ran(&["comment"]);
    let comment = hub.comments(pull).concat().replace("<code>", "").replace("</code>", "");
    let (_, points) = comment.split_once("Look carefully").unwrap();
    assert!(
        points.contains("is built from ../planner at main, by make all with no container"),
        "{points}"
    );
}

#[test]
fn a_new_entry_is_guessed_from_the_checkout() {
    let bench = Bench::new();
    let guess = |name: &str, files: &[(&str, &str)]| {
        repository(&bench.source.with_file_name(name), files);
        bench.planalyze(&["new", "planner", name, "--source", &format!("../{name}")]).exits(0);
        let entry = bench.lab.read(&format!("catalog/planners/{name}/planner.toml"));
        let keys = entry.lines().skip(1).take_while(|line| !line.is_empty());
        let keys = Vec::from_iter(keys.filter(|line| !line.starts_with('#'))).join("\n");
        keys.replace(", \"{domain}\", \"{problem}\", \"{plan}\", \"{args}\"", ", ...") + "\n\n"
    };
    let stdout = String::from_iter([
        guess("docker", &[("Dockerfile", "FROM a\nWORKDIR /p\nENTRYPOINT [\"./go\", \"-q\"]\n")]),
        guess("entry", &[("Apptainer.sat", "Bootstrap: docker\n"), ("Makefile", "")]),
        guess("cmake", &[("CMakeLists.txt", "add_executable(search main.cc)")]),
        guess("cargo", &[("Cargo.toml", "[package]\nname = \"rusty\"\n")]),
        guess("all", &[("Makefile", "CC := gcc\n.PHONY: all\nall: bin/ff\n")]),
        guess("downward", &[("build.py", ""), ("fast-downward.py", ""), ("src/t/__main__.py", "")]),
    ]);
    Output { code: Some(0), stdout, stderr: String::new() }.snapshot();
    bench.planalyze(&["check"]).exits(0);

    bench.lab.edit("../planner/Makefile", "$(TALLY)", "/dev/null");
    bench.planalyze(&["new", "planner", "made", "--source", "../planner"]).exits(0);
    bench.planalyze(&["try", "made@.", "--allow-host"]).exits(0).says("Value: 1");
    bench.planalyze(&["new", "planner", "x", "--source", "../absent"]).exits(2).says("no git repo");
}

#[test]
fn pyperplan_runs_from_a_repository() {
    let ask = "import pyperplan, os; print(os.path.dirname(pyperplan.__file__))";
    let found = Output::of(command("python3").args(["-c", ask]));
    if !have("pyperplan", found.code == Some(0)) {
        return;
    }
    let bench = Bench::new();
    bench.lab.copy(found.stdout.trim().as_ref(), "../pp/pyperplan");
    let source = bench.source.with_file_name("pp");
    repository(&source, &[(".gitignore", "__pycache__\n")]);
    bench.planalyze(&["new", "planner", "pp", "--source", "../pp"]).exits(0);
    let entry = "catalog/planners/pp/planner.toml";
    bench.lab.edit(entry, "\"{plan}\", \"{args}\"]", "\"{args}\"]\nplan = '*.soln'");
    bench.lab.write(entry, bench.lab.read(entry) + METRIC);
    bench.lab.write("../pp/pyperplan/__init__.py", "print('Value: 7')\n");
    assert_eq!(bench.values(&["pp@main", "pp@."]), [serde_json::Value::Null, 7.into()]);
    assert_eq!(column(&bench.lab.runs("e"), "/outcome"), ["solved"; 2]);
    commit(&source);
    bench.run(&["pp@main"]).exits(0).says("Nothing to run");
}
