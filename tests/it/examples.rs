//! Every example in the manual works. A block's language says how it is checked.

use std::path::Path;

use regex::Regex;

use crate::docs::pages;
use crate::stand_in::has;
use crate::support::{Lab, Output, command, git, planalyze, project};

/// The task of `validation.md`.
const DELIVERY: &str = "(define (domain delivery) (:requirements :typing :numeric-fluents)
  (:types van place) (:predicates (at ?v - van ?p - place) (loaded ?v - van))
  (:functions (fuel ?v - van) (distance ?a ?b - place) (spent))
  (:action drive :parameters (?v - van ?a ?b - place)
    :precondition (and (at ?v ?a) (>= (fuel ?v) (distance ?a ?b)))
    :effect (and (not (at ?v ?a)) (at ?v ?b) (decrease (fuel ?v) (distance ?a ?b)) (assign (spent) (+ (spent) 1))))
  (:action load :parameters (?v - van ?p - place)
    :precondition (at ?v ?p) :effect (and (loaded ?v) (assign (spent) (+ (spent) 0.5)))))
(define (problem fetch) (:domain delivery) (:objects van - van home yard - place)
  (:init (at van home) (= (fuel van) 0.3) (= (distance home yard) 0.1) (= (distance yard home) 0.2) (= (spent) 0))
  (:goal (and (loaded van) (at van home))) (:metric minimize (spent)))";

/// Each block in `language`, with its page's name.
fn blocks(language: &str) -> Vec<(String, String)> {
    let fence = Regex::new(r"(?ms)^```(\w*)\n(.*?)^```$").unwrap();
    let known = ["sh", "console", "toml", "plan", "policy", "peers", "text", "mermaid"];
    let mut blocks = Vec::new();
    for (page, text) in pages() {
        for block in fence.captures_iter(&text) {
            assert!(known.contains(&&block[1]), "nothing checks this in {page:?}:\n{}", &block[0]);
            let name = page.file_name().unwrap().display().to_string();
            blocks.extend((&block[1] == language).then(|| (name, block[2].to_owned())));
        }
    }
    assert!(!blocks.is_empty(), "no block is in {language}");
    blocks
}

/// A new lab, in which the experiments that the manual names are published on a few tasks.
fn lab() -> Lab {
    let lab = Lab::empty();
    std::fs::remove_file(lab.root.join("planalyze.toml")).unwrap();
    lab.planalyze(&["init"]).exits(0);
    lab.edit("experiments/quickstart.toml", "@classical", "towers/p01");
    let quickstart = lab.read("experiments/quickstart.toml");
    ["new", "old", "exp"]
        .iter()
        .for_each(|it| lab.write(&format!("experiments/{it}.toml"), &quickstart));
    let stability = std::fs::read_to_string(project().join("experiments/stability.toml")).unwrap();
    lab.write("experiments/stability.toml", stability.replace("-systems", "-systems/credit-03"));
    lab.push();
    lab
}

/// Runs `script` in `folder`, with the binary under test as `planalyze`.
fn bash(folder: &Path, script: &str) -> Output {
    let binary = env!("CARGO_BIN_EXE_planalyze");
    let shims = std::fs::read_to_string(project().join("tests/it/examples.sh")).unwrap();
    let mut bash = command("bash");
    bash.current_dir(folder).env("HOME", folder).env("BINARY", binary).env("PROJECT", project());
    Output::of(bash.args(["-c", &format!("{shims}\n{script}")]))
}

#[test]
fn scripts_succeed() {
    if !(has(&["zstd", "--version"]) && has(&["python3", "-c", "import downward"])) {
        return;
    }
    let published = lab();
    published.planalyze(&["run", "--publish"]).exits(0);
    let state = published.git(&["ls-tree", "--name-only", "origin/results:manifests/quickstart"]);
    for (page, script) in blocks("sh") {
        let lab = Lab::clone_of(published.temp.path().join("remote.git"));
        git(lab.temp.path(), &["init", "--quiet", "--bare", "--initial-branch=main", "new.git"]);
        if script.contains("git init --bare") {
            lab.git(&["remote", "remove", "origin"]);
        }
        let script = script
            .replace("3f9a1c07b2d4", &state[..12])
            .replace("COMMIT", "0123abc")
            .replace("<your new repository>", "../../new.git")
            .replace("<an admin's token>", "");
        let output = bash(&lab.root, &script);
        assert_eq!(output.code, Some(0), "in {page}:\n{script}\n{}", output.stderr);
    }
}

#[test]
fn transcripts_are_what_is_printed() {
    let lab = lab();
    lab.write("domain.pddl", DELIVERY);
    lab.write("p01.pddl", DELIVERY);
    let plan = "(drive van home yard)\n(load van yard)\n(drive van yard home)\n; cost = 2.5\n";
    lab.write("sas_plan", plan);
    lab.write("mine.plan", format!("{plan}(drive van home yard)\n"));
    let time = Regex::new(r"[\d.]+ s\n").unwrap();
    for (page, transcript) in blocks("console") {
        for step in format!("\n{transcript}").split("\n$ ").skip(1) {
            let (line, shown) = step.split_once('\n').unwrap();
            let [shown, printed] =
                [format!("{}\n", shown.trim_end()), bash(&lab.root, line).stdout];
            assert_eq!(time.replace_all(&printed, ""), time.replace_all(&shown, ""), "in {page}");
        }
    }
}

/// Those of `files.md` make one lab together, which `docs.rs` checks.
#[test]
fn settings_pass_the_check() {
    for (page, keys) in blocks("toml").into_iter().filter(|(page, _)| page != "files.md") {
        let lab = lab();
        let named = keys.strip_prefix("# ").and_then(|rest| rest.lines().next());
        lab.write(named.unwrap_or("catalog/planners/entry/planner.toml"), &keys);
        if keys.contains("{dir}/plan.sh") {
            lab.write("catalog/planners/local/plan.sh", "#!/bin/sh\n");
            Output::of(
                command("chmod").arg("+x").arg(lab.root.join("catalog/planners/local/plan.sh")),
            )
            .exits(0);
        }
        if keys.contains("Apptainer.sat") {
            lab.write("catalog/planners/entry/Apptainer.sat", "Bootstrap: scratch\n");
        }
        let output = lab.planalyze(&["check"]);
        assert_eq!(output.code, Some(0), "in {page}:\n{keys}\n{}", output.stderr);
    }
}

#[test]
fn plans_policies_and_systems_are_read() {
    let lab = lab();
    lab.write(
        "pick.pddl",
        "(define (domain d) (:predicates (holds ?b)) (:action pick :parameters (?b ?r ?g) :effect (holds ?b)))
         (define (problem p) (:domain d) (:objects ball1 rooma left) (:init) (:goal (holds ball1)))",
    );
    for step in blocks("plan").iter().flat_map(|(_, steps)| steps.lines()) {
        lab.write("plan", step);
        lab.planalyze(&["validate", "pick.pddl", "pick.pddl", "plan"]).exits(0);
    }
    let [domain, problem] =
        ["domain", "p02"].map(|name| format!("catalog/domains/crossing/{name}.pddl"));
    let policy = lab.planalyze(&["solve", "fond", &domain, &problem]).exits(0).stdout;
    for (_, start) in blocks("policy") {
        assert!(start.split("\n\n").all(|part| policy.contains(part)), "{policy}");
    }
    for (_, system) in blocks("peers") {
        lab.write("system.peers", system);
        lab.planalyze(&["solve", "stability", "system.peers"]).exits(0).says("Verdict: stable");
    }
}

/// Arguments are read from the left, so `--help` is reached only if all before it are accepted.
#[test]
fn the_examples_in_the_help_are_accepted() {
    let examples = Regex::new(r"(?m)^  planalyze ([^>|\n]*)").unwrap();
    for (_, help) in blocks("text") {
        for example in examples.captures_iter(&help) {
            let words = shell_words::split(&example[1]).unwrap();
            Output::of(planalyze().args(words).arg("--help")).exits(0);
        }
    }
}
