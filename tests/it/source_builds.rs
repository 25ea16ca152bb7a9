//! Building a source: on the host, in Docker, in Apptainer and for a cluster.

use std::fs;
use std::process::Stdio;

use crate::planner_repository::{Bench, ENTRY, METRIC, add_planner, commit, repository};
use crate::private_slurm::{Slurm, has_slurm};
use crate::stand_in::{StandIn, ended, has_apptainer, has_docker};
use crate::support::{DOMAIN, Output, column, problem, wait_until};

#[test]
fn only_what_changed_is_compiled_and_nothing_stale_is_used() {
    let bench = Bench::new();
    let step = |planner: &str, value: u32, compiled: &str| {
        assert_eq!(
            (bench.values(&[planner]), bench.compiled()),
            (vec![value.into()], compiled.into())
        );
    };
    bench.set_value(2);
    step("mine@.", 2, "main.c value.c");
    step("mine@main", 1, "value.c");
    bench.write("offset.h", "#define OFFSET 10\n");
    step("mine@.", 12, "main.c");
    let extra =
        "extern int extra;\n__attribute__((constructor)) static void f(void) { extra = 100; }\n";
    bench.write("extra.c", extra);
    step("mine@.", 112, "extra.c");

    // Only builds that never had a removed file will do.
    fs::remove_file(bench.source.join("extra.c")).unwrap();
    bench.set_value(3);
    step("mine@.", 13, "value.c");
    bench.write("offset.h", "#ifndef OFFSET\n#define OFFSET 10\n#endif\n");
    step("mine@.", 13, "main.c");
    bench.lab.edit("../planner/Makefile", "$(FLAGS)", "-DOFFSET=20");
    step("mine@.", 23, "main.c value.c");
    bench.planalyze(&["try", "mine@main", "--allow-host"]).exits(0).says("Value: 1");
    assert_eq!(bench.compiled(), "");
}

#[test]
fn a_build_that_overlooks_an_edit_starts_afresh() {
    let bench = Bench::new();
    bench.write("Makefile", "planner: main.c\n\t$(CC) -o $@ *.c\n");
    commit(&bench.source);
    bench.set_value(2);
    bench.run(&["mine@main", "mine@."]).exits(0);
    assert_eq!(column(&bench.lab.runs("e"), "/metrics/value"), [1, 2]);

    bench.write(
        "Makefile",
        "planner: main.c v.o\n\t$(CC) -o $@ $^\nv.o:\n\t$(CC) -c value.c -o $@\n",
    );
    commit(&bench.source);
    bench.set_value(3);
    bench.run(&["mine@main", "mine@."]).exits(0).says("has not read value.c again");
    assert_eq!(column(&bench.lab.runs("e"), "/metrics/value"), [2, 3]);
}

#[test]
fn a_build_from_an_earlier_one_loads_its_own_libraries() {
    let bench = Bench::new();
    let makefile = "planner: main.c libv.so\n\t$(CC) -o $@ main.c -L. -lv -Wl,-rpath,$(CURDIR)\n\
                    libv.so: value.c\n\t$(CC) -shared -fPIC -o $@ value.c\n";
    bench.write("Makefile", &makefile.replace("main.c libv.so", "main.c | libv.so"));
    commit(&bench.source);
    bench.set_value(2);
    bench.run(&["mine@main", "mine@."]).exits(0).says("from an earlier build");
    assert_eq!(column(&bench.lab.runs("e"), "/metrics/value"), [1, 2]);
}

#[test]
fn a_library_that_the_rule_for_linking_leaves_out_is_linked_again() {
    let bench = Bench::new();
    let makefile = "planner: main.o | libv.a\n\t$(CC) -o $@ main.o -L. -lv\n\
                    libv.a: value.o\n\tar rcs $@ $^\n";
    bench.write("Makefile", makefile);
    commit(&bench.source);
    bench.set_value(2);
    let output = bench.run(&["mine@main", "mine@."]).exits(0).says("from an earlier build");
    assert!(!output.stderr.contains("afresh"), "{}", output.stderr);
    assert_eq!(column(&bench.lab.runs("e"), "/metrics/value"), [1, 2]);
}

#[test]
fn a_path_that_cannot_be_moved_makes_builds_start_afresh() {
    let bench = Bench::new();
    let hides_its_path =
        "where.gz:\n\tpwd | gzip > $@\nall: planner where.gz\n.DEFAULT_GOAL = all\n";
    bench.write("Makefile", &(bench.lab.read("../planner/Makefile") + hides_its_path));
    bench.lab.edit(
        ENTRY,
        "['planner', ",
        "['sh', '-c', '$(zcat {dir}/where.gz)/planner \"$@\"', '', ",
    );
    commit(&bench.source);
    assert_eq!(bench.values(&["mine@main"]), [1]);
    bench.set_value(2);
    bench.run(&["mine@."]).exits(2).says("reaches into another build").says("1 run left pending");
    assert_eq!(bench.values(&["mine@."]), [2]);
}

#[test]
fn a_failed_build_shows_its_log_and_gets_no_secret() {
    let bench = Bench::new();
    bench.write("value.c", "#error \"not yet\"\n");
    let failed = bench.run(&["mine@main", "mine@."]).exits(2).says("Executed 1 run");
    failed.says("1 run left pending: mine@. failed to build").says("| value.c:1:2: error");
    assert_eq!(bench.compiled(), "main.c value.c value.c");

    // This cannot be run twice in one folder.
    bench.lab.edit(ENTRY, "['make']", "['sh', '-c', 'mkdir out && make && ! env | grep hush']");
    bench.set_value(2);
    let secrets = ["GITHUB_TOKEN", "PLANALYZE_SMTP_URL", "OTHER"].map(|name| (name, "hush"));
    Output::of(bench.command(&["run", "--allow-host"]).envs(secrets))
        .exits(0)
        .says("starts afresh");
    assert_eq!(column(&bench.lab.runs("e"), "/metrics/value"), [1, 2]);

    bench.lab.edit(ENTRY, "['planner', ", "['planer', ");
    bench.run(&["mine@."]).exits(2).says("has no program `planer`");
}

#[test]
fn a_build_is_made_once_of_the_files_that_it_began_with() {
    let bench = Bench::new();
    let [began, go] = ["began", "go"].map(|name| bench.lab.temp.path().join(name));
    let script = format!(
        "[ -e main.o ] && exit; echo damaged > main.o; echo $$ > {began:?}\n\
         while [ ! -e {go:?} ]; do echo Linking; sleep 0.05; done; rm main.o; make"
    );
    bench.write("build.sh", &script);
    bench.lab.edit(ENTRY, "['make']", "['sh', 'build.sh']");
    let said = |name: &str| bench.lab.temp.path().join(name);
    let start = |name: &str| {
        let mut command = bench.command(&["try", "mine@.", "--allow-host"]);
        command
            .stdout(Stdio::piped())
            .stderr(fs::File::create(said(name)).unwrap())
            .spawn()
            .unwrap()
    };
    let hear = |name: &str, words: &str| {
        wait_until(words, || fs::read_to_string(said(name)).unwrap().contains(words))
    };

    let mut killed = start("killed");
    hear("killed", ": Linking");
    killed.kill().and_then(|()| killed.wait()).unwrap();
    let process = format!("/proc/{}/cwd", fs::read_to_string(&began).unwrap().trim());
    wait_until("the build has ended", || fs::read_link(&process).is_err());

    let first = start("first");
    hear("first", "building mine@.");
    let second = start("second");
    hear("second", "waiting for another command that builds mine@.");
    bench.set_value(2);
    fs::write(&go, "").unwrap();
    [first, second].into_iter().for_each(|child| _ = ended(child).exits(0).says("Value: 1"));
    assert_eq!(bench.compiled(), "main.c value.c");
}

/// A lab whose planner is a script for BusyBox, which prints the file `value`.
fn contained(keys: &str, files: &[(&str, &str)]) -> StandIn {
    let lab = StandIn::new();
    let script =
        "echo \"Value: $(cat /p/value)\"; ls /p; printf '(start)\\n(finish)\\n' > sas_plan\n";
    let source = lab.beside("planner");
    fs::create_dir(&source).unwrap();
    fs::copy("/bin/busybox", source.join("busybox")).unwrap();
    lab.write("../outside", "hush");
    std::os::unix::fs::symlink(lab.beside("outside"), source.join("link")).unwrap();
    std::os::unix::fs::symlink("value", source.join("alias")).unwrap();
    repository(&source, &[files, &[("plan", script), ("value", "1")]].concat());
    let command = "command = ['/p/busybox', 'sh', '/p/plan']";
    lab.write(ENTRY, format!("source = '../planner'\n{command}\n{keys}\n{METRIC}"));
    lab.write(
        "experiments/e.toml",
        "tasks = ['d']\nshare = 'public'\nplanners = ['mine@main', 'mine@.']",
    );
    lab.write("../planner/value", "2");
    lab
}

#[test]
fn docker_builds_the_tree_and_publishes_a_clean_image() {
    if !has_docker() {
        return;
    }
    let lab = contained("dockerfile = 'Dockerfile'", &[(".dockerignore", "*.md\n!kept.md\n")]);
    let dockerfile = format!(
        "FROM scratch\nLABEL stand-in={}\nCOPY . /p/\nRUN [\"/p/busybox\", \"sh\", \"-c\", \
         \"[ -e /p/kept.md -a ! -e /p/notes.md -a ! -e /p/.git -a ! -e /p/link -a -e /p/alias ]\"]\n",
        lab.mark
    );
    ["kept.md", "notes.md"].iter().for_each(|name| lab.write(&format!("../planner/{name}"), ""));
    lab.write("../planner/Dockerfile", dockerfile);
    let missing = "nor its folder in the lab has a file `Dockerfile`";
    lab.planalyze(&["run"]).exits(2).says("Executed 1 run").says(missing);
    commit(&lab.beside("planner"));
    lab.write("../planner/value", "3");
    lab.planalyze(&["run"]).exits(0).says("Executed 1 run");
    assert_eq!(column(&lab.runs("e"), "/metrics/value"), [2, 3]);

    commit(&lab.beside("planner"));
    lab.planalyze(&["check", "--fix"]).exits(0);
    lab.push();
    let before = lab.listed("images").len();
    lab.planalyze(&["run", "--publish"]).exits(0).says("Executed 1 run");
    assert!(lab.listed("images").len() > before);
}

#[test]
fn apptainer_builds_each_tree_once_and_follows_no_link_out() {
    if !has_apptainer() {
        return;
    }
    let recipe = "Bootstrap: scratch\n%files\n  . /p\n  busybox /bin/sh\n";
    let lab = contained("apptainer = 'Apptainer'", &[("Apptainer", recipe)]);
    let tried = lab.planalyze(&["try", "mine@.", "d"]).exits(0).says("Value: 2").says("alias");
    assert!(!tried.stdout.contains("link"), "{}", tried.stdout);
    let said = lab.planalyze(&["run"]).exits(0).says("building the image of mine@main").stderr;
    assert!(!said.contains("image of mine@."), "{said}");
    assert_eq!(column(&lab.runs("e"), "/metrics/value"), [1, 2]);

    lab.write("../planner/Apptainer", format!("{recipe}%setup\n  true\n"));
    lab.planalyze(&["run"]).exits(2).says("would run outside the container");
}

#[test]
fn nodes_get_the_build_that_was_submitted() {
    if !has_slurm() {
        return;
    }
    let mut lab = StandIn::new();
    let slurm = Slurm::start(&mut lab, "");
    lab.write("catalog/domains/walk/domain.pddl", DOMAIN);
    lab.write("catalog/domains/walk/p1.pddl", problem(1));
    add_planner(&lab);
    lab.write("../planner/offset.h", "#define OFFSET 10\n");
    let keys = "tasks = ['walk']\nmachine = 'cluster'\nplanners = ['mine@main', 'mine@.']";
    lab.write("experiments/e.toml", keys);
    slurm.set_open(false);
    lab.planalyze(&["run", "--allow-host"]).exits(0).says("Submitted 2 runs");
    assert_eq!(lab.executions(), ["main.c", "main.c", "value.c"]);

    let [source, away] = ["planner", "away"].map(|name| lab.beside(name));
    fs::rename(&source, &away).unwrap();
    slurm.set_open(true);
    wait_until("the jobs have ended", || slurm.jobs().is_empty());
    fs::rename(&away, &source).unwrap();
    lab.planalyze(&["run", "--allow-host"]).exits(0).says("Collected 2 runs");
    assert_eq!(column(&lab.runs("e"), "/metrics/value"), [1, 11]);
    assert!(lab.executions().is_empty());
}
