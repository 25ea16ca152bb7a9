//! `solve stability`, alone and as a planner in a lab.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Lab, Output, column, planalyze, project, shared};

const CATALOG: &str = "catalog/domains/communicating-systems";

fn solve(system: &Path, args: &[&str]) -> Output {
    Output::of(planalyze().args(["solve", "stability"]).arg(system).args(args))
}

fn report(task: &str, args: &[&str]) -> Value {
    let system = project().join(CATALOG).join(format!("{task}.peers"));
    solve(&system, &[args, &["--format", "json"]].concat()).exits(0).json()
}

/// Each peer sends before it listens: `left` two messages, `right` three.
fn crossing() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("left.aut", "des (0,3,3)\n(0,\"a!\",1)\n(1,\"a!\",2)\n(2,\"b?\",2)\n");
    write("right.AUT", "\u{feff}des (0, 4, 4)\r\n(0,b!,1)\r\n(1,b!,2)\r\n(2,b!,3)\r\n(3,a?,3)\r\n");
    write("notes.txt", "not a peer");
    folder
}

#[test]
fn the_shared_systems_get_their_verdicts() {
    let Some(folder) = shared("stability") else { return };
    let table = std::fs::read_to_string(folder.join("expected.tsv")).unwrap();
    assert!(table.lines().count() > 40);
    for row in table.lines().skip(1).map(|row| row.split('\t').collect::<Vec<_>>()) {
        let system = folder.join("systems").join(row[0]);
        let report = solve(&system, &["--format", "json", "--max-states", "5000"]).exits(0).json();
        assert_eq!(report["verdict"], row[11], "{}", row[0]);
        assert_eq!(report["stable_from"].as_u64(), row[12].parse().ok(), "{}", row[0]);
    }
}

#[test]
fn a_stable_system_gets_its_smallest_sizes() {
    let folder = crossing();
    let report = solve(folder.path(), &["--format", "json"]).exits(0).json();
    assert_eq!((&report["verdict"], &report["stable_from"]), (&json!("stable"), &json!(3)));
    assert_eq!(report["class"], "independent-cycles");
    assert_eq!(report["mailboxes"], json!({"left": 3, "right": 2}));
    solve(folder.path(), &["--no-pre-analysis"]).snapshot();
    solve(folder.path(), &["--verdict-only"]).snapshot();
}

#[test]
fn an_unstable_system_gets_a_witness() {
    let witness = &report("storm-02", &[])["witness"];
    assert!(witness["peer"].is_string() && witness["cycle"][0]["label"].is_string());
    solve(&project().join(CATALOG).join("firehose-01.peers"), &[]).exits(0).snapshot();
}

#[test]
fn a_budget_costs_the_verdict_or_its_details() {
    let small = report("rpc-12", &["--max-states", "500", "--no-pre-analysis"]);
    assert_eq!((&small["verdict"], &small["proof"]), (&json!("unknown"), &Value::Null));
    let proved = report("rpc-12", &["--max-states", "500"]);
    assert_eq!((&proved["verdict"], &proved["smallest"]), (&json!("stable"), &json!(false)));
    // Equivalence at two sizes is no proof.
    let chat = report("chat-02", &["--max-states", "500"]);
    assert_eq!(chat["observations"]["first_equivalent"], 1);
    assert_eq!((&chat["verdict"], &chat["bounded"]), (&json!("unknown"), &json!(false)));
}

#[test]
fn the_composition_is_written() {
    let (folder, out) = (crossing(), tempfile::NamedTempFile::new().unwrap());
    let written = |args: &[&str]| {
        solve(folder.path(), &[args, &["--write", out.path().to_str().unwrap()]].concat()).exits(0);
        std::fs::read_to_string(out.path()).unwrap()
    };
    assert_eq!(
        written(&["--compose", "1"]),
        "des (0, 4, 4)\n(0, \"a!\", 1)\n(0, \"b!\", 2)\n(1, \"b!\", 3)\n(2, \"a!\", 3)\n"
    );
    // Two sends and three, interleaved freely.
    assert!(written(&["--reduce"]).lines().next().unwrap().ends_with(", 17, 12)"));
    solve(folder.path(), &["--compose", "3", "--max-states", "4"]).exits(2).snapshot();
}

#[test]
fn machines_and_offers_are_read_and_the_verdict_is_for_mailboxes() {
    let lab = Lab::empty();
    // With a channel for each pair, the last machine could take `hi` first and never fall behind.
    let machine =
        |lines: &str| format!(".outputs\r\n.state graph\r\n{lines}\r\n.marking a\r\n.end\r\n");
    let machines = ["a 2 ! hi a", "a 2 ! hi b -- not taken", "a 0 ? hi a"].map(machine).concat();
    lab.write("system.txt", format!("\u{feff}{machines}"));
    lab.planalyze(&["solve", "stability", "system.txt"]).exits(0).snapshot();
    lab.planalyze(&["solve", "stability", "system.txt", "--compose", "1", "--write", "out.aut"]);
    assert!(["\"0>2!hi\"", "\"1>2!hi\""].iter().all(|label| lab.read("out.aut").contains(label)));

    lab.write("cadp/left.aut", "des (0, 2, 3)\n(0, \"PUT !7 !TRUE\", 1)\n(1, \"exit\", 2)\n");
    lab.write("cadp/right.aut", "des (0, 1, 2)\n(0, \"PUT ?7 ?TRUE\", 1)\n");
    let report = lab.planalyze(&["solve", "stability", "cadp", "--format", "json"]).exits(0).json();
    assert_eq!((&report["verdict"], &report["never_received"]), (&json!("stable"), &json!([])));
    assert_eq!(report["communication"], "mailboxes");
}

#[test]
fn a_malformed_file_is_named_with_its_line() {
    let folder = crossing();
    std::fs::write(folder.path().join("third.aut"), "des (0,1,1)\n\n(0,\"c\",0)\n").unwrap();
    let refused = solve(folder.path(), &[]).exits(2).snapshot();
    assert_eq!(refused.stdout, "");
    solve(&folder.path().join("left.aut"), &[]).exits(2).snapshot();
    solve(&folder.path().join("absent"), &[]).exits(2).snapshot();
}

#[test]
fn the_experiment_counts_classes_and_proofs() {
    let lab = Lab::empty();
    let read = |path: &str| std::fs::read_to_string(project().join(path)).unwrap();
    let planner = "catalog/planners/stability/planner.toml";
    lab.write(planner, read(planner));
    lab.write("experiments/stability.toml", read("experiments/stability.toml"));
    let answers = "[expected]\nchat-02 = \"stable\"\nduet-03 = \"stable\"\nretry-01 = \"unstable\"";
    lab.write(&format!("{CATALOG}/domain.toml"), format!("format = \"files\"\n{answers}"));
    for task in ["chat-02", "duet-03", "retry-01"].map(|task| format!("{CATALOG}/{task}.peers")) {
        lab.write(&task, read(&task));
    }
    lab.copy(crossing().path(), &format!("{CATALOG}/x"));
    lab.run(&[]);
    let mut runs = lab.runs("stability");
    assert_eq!(runs.len(), 8);
    runs.retain(|run| !run["planner"].as_str().unwrap().contains("no-pre"));
    assert_eq!(column(&runs, "/outcome"), ["unsolved", "solved", "solved", "unverified"]);
    let proofs = ["none", "structure", "lagging-receiver", "structure"];
    assert_eq!(column(&runs, "/metrics/proof"), proofs);
    let classes = ["none", "same-sequence", "none", "independent-cycles"];
    assert_eq!(column(&runs, "/metrics/class"), classes);
}
