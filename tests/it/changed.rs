//! What is run is what the lab says, and a planner that has changed is never done.

use std::os::unix::fs::PermissionsExt;

use serde_json::Value;

use crate::stand_in::has;
use crate::support::{Lab, Output, column, command, git};

const SHORT: &str = "(step p0 p1)";

fn state(lab: &Lab) -> Value {
    lab.planalyze(&["status", "first", "--format", "json"]).exits(0).json()[0]["state"].clone()
}

fn builds(lab: &Lab) -> Vec<Value> {
    column(&lab.runs("first"), "/metrics/build")
}

/// A lab with the host planner `p`, whose metric `build` tells what it consisted of.
fn with_planner(keys: &str) -> Lab {
    let lab = Lab::with_tasks(1);
    let keys = keys.replace("TEMP", &lab.temp.path().display().to_string());
    lab.write(
        "catalog/planners/p/planner.toml",
        format!("host = true\nmetrics.build = 'build (\\d+)'\n{keys}"),
    );
    lab.experiment("first", &["p"], "");
    lab
}

/// `make(n)` changes the planner into its build `n`.
fn follows_each_build(lab: &Lab, part: &str, make: impl Fn(u32)) {
    make(1);
    lab.run(&[]);
    lab.write("catalog/planners/p/NOTES.md", "No run reads this.");
    assert_eq!(state(lab), "done");

    make(22);
    assert_eq!(state(lab), "pending");
    lab.write("catalog/domains/walk/p2.pddl", crate::support::problem(2));
    lab.run(&[]).snapshot_stderr().says(part);
    assert_eq!(builds(lab), [22, 22]);
    assert_eq!(column(&lab.runs("first"), "/attempts"), [1, 1]);

    make(1);
    assert_eq!(builds(lab), [1]);
}

#[test]
fn a_module_is_part_of_a_planner_in_the_lab_or_outside() {
    if !has(&["/usr/bin/python3", "--version"]) {
        return;
    }
    for module in ["catalog/planners/p/search.py", "../checkout/search.py"] {
        let lab = with_planner(
            "command = ['/usr/bin/python3', '{dir}/main.py']\nenv.PYTHONPATH = 'TEMP/checkout'",
        );
        lab.write("catalog/planners/p/main.py", "import search");
        follows_each_build(&lab, "search.py", |build| {
            lab.write(module, format!("print('build {build}')"))
        });
    }
}

#[test]
fn a_helper_program_and_its_library_are_part_of_a_planner() {
    let lab = with_planner("command = ['sh', '-c', 'cd TEMP && ./helper']");
    lab.write("../helper.c", "void say(void); int main(void) { say(); }");
    let cc = |flags: &str| {
        Output::of(command("cc").current_dir(lab.temp.path()).args(flags.split(' '))).exits(0)
    };
    follows_each_build(&lab, "libsay.so", |build| {
        lab.write(
            "../say.c",
            format!("#include <stdio.h>\nvoid say(void) {{ puts(\"build {build}\"); }}"),
        );
        cc("-shared -fPIC say.c -o libsay.so");
        cc("helper.c -o helper -L. -lsay -Wl,-rpath,$ORIGIN");
    });

    let lab = with_planner("command = ['sh', '-c', 'TEMP/helper {domain} {problem}']");
    follows_each_build(&lab, "helper", |build| {
        lab.write("../helper", format!("#!/bin/sh\necho build {build}"));
        std::fs::set_permissions(lab.temp.path().join("helper"), PermissionsExt::from_mode(0o755))
            .unwrap();
    });
}

#[test]
fn what_a_planner_only_looks_for_is_part_of_it() {
    if !has(&["/usr/bin/python3", "--version"]) {
        return;
    }
    let python =
        |code: &str| format!("/usr/bin/python3 -c \"import sys; sys.path.insert(0, '.'); {code}\"");
    // What the planner does in its folder, and the edit there that it must notice.
    let cases = [
        (python("import module, fast"), "echo > fast.py"),
        (python("import module"), "mkdir module; echo > module/__init__.py"),
        (python("open('data', 'r+').read()"), "echo more >> data"),
        ("[ -x release/search ] || true".into(), "mkdir release; echo > release/search"),
        ("for plugin in ./*.sh; do . $plugin; done".into(), "echo > more.sh"),
        ("./data".into(), "chmod +x data"),
        ("cat $(readlink -f current)/part".into(), "ln -sfn v2 current"),
        ("PATH=$PWD/v1:$PATH; date".into(), "echo > v1/date"),
    ];
    for (action, edit) in cases {
        let lab = with_planner("command = ['sh', '{dir}/run']");
        let folder = lab.root.join("catalog/planners/p");
        lab.write("catalog/planners/p/run", format!("cd ${{0%/*}}; {action}"));
        let shell = |line: &str| {
            Output::of(command("sh").current_dir(&folder).args(["-ec", line])).exits(0)
        };
        shell("mkdir v1 v2; ln -s v1 current; touch module.py one.sh data v1/part v2/part");
        lab.run(&[]);
        shell("echo > NOTES.md; echo '# A comment.' >> planner.toml");
        assert_eq!(state(&lab), "done", "{action}");
        shell(edit);
        assert_eq!(state(&lab), "pending", "{action}");
    }
}

#[test]
fn a_copy_of_a_planner_with_another_module_has_its_own_runs() {
    let lab = with_planner("command = ['sh', '{dir}/run']");
    lab.write("catalog/planners/p/run", ". ${0%/*}/module");
    for (copy, build) in [("p", 1), ("same", 1), ("other", 22)] {
        lab.copy(&lab.root.join("catalog/planners/p"), &format!("catalog/planners/{copy}"));
        lab.write(&format!("catalog/planners/{copy}/module"), format!("echo build {build}"));
    }
    lab.experiment("first", &["p", "same", "other"], "");
    lab.run(&[]).says("Executed 2 runs");
    assert_eq!(builds(&lab), [1, 1, 22]);
    assert_eq!(column(&lab.runs("first"), "/attempts"), [1, 1, 1]);
    lab.write("catalog/planners/same/module", "echo build 333");
    assert_eq!(builds(&lab), [1, 22]);
}

#[test]
fn a_file_that_the_planner_writes_is_no_part_of_it() {
    let count = "cat TEMP/count; grep -q walk1 problem.pddl || echo more >> TEMP/count";
    let lab = with_planner(&format!("command = ['sh', '-c', '{count}']"));
    (2..4).for_each(|steps| {
        lab.write(&format!("catalog/domains/walk/p{steps}.pddl"), crate::support::problem(steps))
    });
    lab.run(&["-j", "1"]);
    assert_eq!(state(&lab), "done");
}

#[test]
fn a_clone_that_lacks_the_planner_shows_only_its_latest_build() {
    let lab = with_planner("command = ['sh', '-c', 'cat TEMP/built/data']");
    lab.write("catalog/domains/walk/p2.pddl", crate::support::problem(2));
    let publish = |build: &str, tasks: &str| {
        lab.write("../built/data", build);
        lab.write(
            "experiments/first.toml",
            format!("planners = ['p']\nshare = 'public'\ntasks = ['{tasks}']"),
        );
        lab.push();
        lab.run(&["--publish"]);
    };
    publish("build 1", "walk");
    publish("build 22", "walk/p2");
    lab.edit("experiments/first.toml", "walk/p2", "walk");
    std::fs::remove_dir_all(lab.temp.path().join("built")).unwrap();
    assert_eq!(builds(&Lab::clone_of(lab.push())), [22]);
}

#[test]
fn files_may_list_a_checkout_outside_the_lab() {
    let lab =
        with_planner("command = ['true']\nfiles = ['TEMP/checkout', '../../../../notes.txt']");
    lab.planalyze(&["check"]).exits(0).says("this computer has no file at");
    lab.planalyze(&["run", "--allow-host"]).exits(2).snapshot_stderr();
    lab.write("../checkout/src/search.py", "1");
    lab.write("../notes.txt", "1");
    lab.run(&[]);
    lab.write("../checkout/src/__pycache__/search.pyc", "");
    assert_eq!(state(&lab), "done");
    lab.write("../checkout/src/search.py", "22");
    assert_eq!(state(&lab), "pending");
}

#[test]
fn run_leaves_pending_what_check_rejects() {
    let lab = Lab::with_tasks(1);
    lab.write("catalog/domains/walk/broken.pddl", "(define (problem b) (:domain walk) (:goal (at");
    lab.write("catalog/domains/text/domain.toml", "format = 'files'");
    lab.write("catalog/domains/text/a.txt", "a");
    lab.walker("walker", "", "[config.default]\nargs = ['{domain}']");
    lab.write("experiments/first.toml", "planners = ['walker']\ntasks = ['walk', 'text']");
    for (arguments, code) in [(&["check"][..], 1), (&["run", "--allow-host"], 2)] {
        lab.planalyze(arguments).exits(code).snapshot_stderr();
    }
    assert_eq!(column(&lab.runs("first"), "/problem"), ["p1"]);
}

#[test]
fn an_lfs_pointer_is_no_task_and_no_planner() {
    for file in ["domains/walk/p1.pddl", "domains/text/a.txt", "planners/p/model"] {
        let lab = with_planner("command = ['true']\nfiles = ['.']");
        lab.write("catalog/planners/p/model", "");
        lab.write("catalog/domains/text/domain.toml", "format = 'files'");
        lab.write("catalog/domains/text/a.txt", "a");
        lab.edit("experiments/first.toml", "\"walk\"", "'walk', 'text'");
        lab.write(
            &format!("catalog/{file}"),
            "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
        );
        lab.planalyze(&["run", "--allow-host"]).exits(2).snapshot_stderr();
    }
}

#[test]
fn an_empty_submodule_is_no_source() {
    let lab = Lab::with_tasks(1);
    lab.write("../source/plan", SHORT);
    let source = lab.temp.path().join("source");
    for step in [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Start"]] {
        git(&source, step);
    }
    lab.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "../source",
        "catalog/planners/p/src",
    ]);
    lab.write("catalog/planners/p/Dockerfile", "FROM scratch");
    lab.experiment("first", &["p"], "");
    let clone = Lab::clone_of(lab.push());
    for (keys, code) in [
        ("host = true", 1),
        ("dockerfile = 'Dockerfile'\nfiles = ['.']", 1),
        ("dockerfile = 'Dockerfile'", 0),
    ] {
        for (lab, code) in [(&lab, 0), (&clone, code)] {
            lab.write("catalog/planners/p/planner.toml", format!("command = ['true']\n{keys}"));
            let check = lab.planalyze(&["check"]).exits(code);
            assert_eq!(
                check.stdout.contains("not checked out")
                    || check.stderr.contains("not checked out"),
                code == 1
            );
        }
    }
}

#[test]
fn a_planner_that_needs_a_config_is_not_run_without_one() {
    let lab = Lab::with_tasks(1);
    lab.copy(
        &crate::support::project().join("catalog/planners/fast-downward"),
        "catalog/planners/fast-downward",
    );
    lab.experiment("first", &["fast-downward"], "");
    lab.planalyze(&["check"]).exits(1).snapshot();
    lab.planalyze(&["run"]).exits(2).snapshot();
    lab.edit(
        "experiments/first.toml",
        "\"fast-downward\"",
        "{ use = 'fast-downward', args = ['--search', 'astar(hmax())'] }",
    );
    lab.planalyze(&["check"]).exits(0);
}

#[test]
fn a_java_planner_can_fill_most_of_its_limit() {
    if !has(&["javac", "-version"]) {
        return;
    }
    let source = format!(
        r#"public class Churn {{ public static void main(String[] args) throws Exception {{
            byte[][] live = new byte[Integer.parseInt(args[0]) * 256][];
            for (int i = 0; i < 3 * live.length; i++) live[i % live.length] = new byte[4080];
            java.nio.file.Files.writeString(java.nio.file.Path.of("sas_plan"), "{SHORT}");
        }} }}"#
    );
    for limit in ["heap_limit", "memory_limit"] {
        let lab = with_planner(&format!(
            "command = ['java', '-Xmx{{{limit}}}m', '-XX:+UseSerialGC', '-cp', 'TEMP', 'Churn', '330']"
        ));
        lab.edit("planalyze.toml", "256MiB", "512MiB");
        lab.write("../Churn.java", &source);
        Output::of(command("javac").current_dir(lab.temp.path()).arg("Churn.java")).exits(0);
        lab.run(&[]);
        assert_eq!(
            (state(&lab), &lab.runs("first")[0]["outcome"]),
            ("done".into(), &"solved".into())
        );
    }
}

#[test]
fn a_change_counts_the_runs_that_an_edited_helper_makes_pending() {
    let lab = with_planner("command = ['sh', '{dir}/run.sh']");
    lab.write("catalog/planners/p/run.sh", ". \"$(dirname \"$0\")/part.sh\"");
    lab.write("catalog/planners/p/part.sh", "echo build 1");
    lab.push();
    lab.run(&["--publish"]);
    lab.write("catalog/planners/p/part.sh", "echo build 22");
    lab.planalyze(&["check", "--base", "origin/main"]).exits(0).says("executes 1 new run");
}
