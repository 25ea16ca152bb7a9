//! Where Apptainer's images come from. `hostile.rs` has its limits and its isolation.

use std::fs;
use std::path::PathBuf;

use crate::docker_images::Registry;
use crate::stand_in::{StandIn, has, has_apptainer, has_docker};
use crate::support::Output;

/// The SIF files in the lab's spool.
pub fn images(lab: &StandIn) -> Vec<PathBuf> {
    let all = walkdir::WalkDir::new(lab.beside("spool")).into_iter().flatten();
    let paths = all.map(|entry| entry.into_path());
    paths.filter(|path| path.extension().is_some_and(|end| end == "sif")).collect()
}

fn take_docker_away(lab: &mut StandIn) {
    lab.env.push(("DOCKER_HOST", format!("unix://{}", lab.beside("no-docker").display())));
}

#[track_caller]
fn makes_no_image(output: Output) {
    let said = output.exits(0).says("Executed").stderr;
    assert!(!said.contains("image of"), "{said}");
}

/// A competition entry: a recipe whose runscript takes a domain, a problem and a plan file.
fn add_entry(lab: &StandIn) {
    let recipe = r#"Bootstrap: scratch
%files
    busybox /bin/sh
    plan {{ PLAN }}
%environment
    export PLAN={{ PLAN }}
    echo "Welcome"
%runscript
    [ -f "$1" ] && [ -f "$2" ] && echo "$(cat "$PLAN")" > "$3"
"#;
    lab.write("catalog/planners/entry/Apptainer", recipe.replace('\n', "\r\n"));
    fs::copy("/bin/busybox", lab.root.join("catalog/planners/entry/busybox")).unwrap();
    lab.write("catalog/planners/entry/plan", "(start)\n(finish)\n");
    lab.write(
        "catalog/planners/entry/planner.toml",
        "apptainer = 'Apptainer'\nfiles = ['busybox', 'plan']\nbuild_args = { PLAN = '/a,b' }\n",
    );
    lab.write("experiments/e.toml", "tasks = ['d']\nshare = 'public'\nplanners = ['entry']\n");
}

#[test]
fn a_recipe_is_built_once_and_a_ready_image_is_pinned() {
    if !has_apptainer() || !has(&["busybox", "true"]) {
        return;
    }
    let mut lab = StandIn::new();
    take_docker_away(&mut lab);
    add_entry(&lab);
    lab.planalyze(&["doctor"]).exits(0).says("Apptainer 1.");
    lab.planalyze(&["run"]).exits(0).says("building the image of entry");
    lab.add_task(1);
    makes_no_image(lab.planalyze(&["run"]));
    assert_eq!(lab.outcomes("e"), ["entry solved"; 2]);

    let ([built], away) = (&images(&lab)[..], lab.beside("entry.sif")) else { panic!() };
    fs::rename(built, &away).unwrap();
    lab.add_task(2);
    lab.planalyze(&["run"]).exits(2).says("never mixes two images").says(built.to_str().unwrap());

    lab.write("catalog/planners/ready/entry.sif", fs::read(&away).unwrap());
    let versions = format!("version.here.sif = 'entry.sif'\nversion.there.sif = {away:?}\n");
    lab.write("catalog/planners/ready/planner.toml", versions);
    lab.write("experiments/r.toml", "tasks = ['d']\nplanners = ['ready@here', 'ready@there']\n");
    lab.planalyze(&["run", "r"]).exits(0);
    assert_eq!(lab.outcomes("r").iter().filter(|run| run.ends_with(" solved")).count(), 6);

    images(&lab).iter().for_each(|image| fs::remove_file(image).unwrap());
    fs::write(&away, "another").unwrap();
    lab.edit("experiments/r.toml", "'ready@here', ", "");
    lab.add_task(3);
    lab.planalyze(&["run", "r"]).exits(2).says("ready@there has changed: its image");
    assert_eq!(lab.outcomes("r"), [""; 0]);
    assert_eq!(lab.leftovers(), [""; 0]);
}

#[test]
fn a_recipe_may_not_reach_the_computer_that_builds_it() {
    let lab = StandIn::new();
    lab.write("catalog/planners/entry/planner.toml", "apptainer = 'Apptainer'\n");
    lab.write("catalog/planners/entry/Apptainer", "Bootstrap: scratch\n%setup\n  true\n");
    lab.planalyze(&["check"]).exits(1).snapshot();
}

#[test]
fn without_docker_the_recorded_image_comes_from_the_registry() {
    if !has_docker() || !has_apptainer() || !has(&["docker-registry", "-v"]) {
        return;
    }
    let mut lab = StandIn::new();
    let registry = Registry::start(&mut lab);
    let settings = lab.read("planalyze.toml") + "[machine.login]\nruntime = 'apptainer'\n";
    lab.write("planalyze.toml", format!("registry = '{}/lab'\n{settings}", registry.address));
    add_entry(&lab);
    lab.experiment("at-home", &["docker:works"], "");
    lab.experiment("away", &["docker:works"], "machine = 'login'");
    lab.push();

    take_docker_away(&mut lab);
    lab.planalyze(&["run", "away"]).exits(2).says("from a computer with Docker");
    lab.env.pop();
    lab.planalyze(&["run", "--publish", "at-home", "e"]).exits(0);
    take_docker_away(&mut lab);
    fs::remove_dir_all(lab.beside("spool")).unwrap();
    lab.add_task(1);
    lab.push();
    lab.planalyze(&["run", "away"]).exits(0).says("making the Apptainer image");
    makes_no_image(lab.planalyze(&["run", "--publish", "away"]));
    lab.planalyze(&["run", "--publish", "e"]).exits(0).says("making the Apptainer image");
    assert_eq!(lab.outcomes("away"), ["works solved"; 2]);
    assert_eq!(lab.outcomes("e"), ["entry solved"; 2]);
    assert_eq!(images(&lab).len(), 2);
}
