//! `import`.

use std::collections::BTreeSet;
use std::path::Path;

use crate::support::{DOMAIN, Lab, Output, problem, shared};

/// Each task's name and the name of its domain file.
fn pairs(lab: &Lab) -> BTreeSet<String> {
    let listed = lab.planalyze(&["list", "tasks"]).exits(0).stdout;
    listed
        .lines()
        .skip(1)
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect()
}

/// Imports `files` from a folder beside the lab. A name that ends in `*` is a domain file.
fn import(lab: &Lab, from: &str, files: &[&str]) -> Output {
    for (index, name) in files.iter().enumerate() {
        let content =
            if name.ends_with('*') { format!("; {name}\r\n{DOMAIN}") } else { problem(index + 1) };
        lab.write(&format!("../{}", name.trim_end_matches('*')), content);
    }
    lab.planalyze(&["import", &format!("../{from}")])
}

#[test]
fn the_competition_collections_need_no_editing() {
    let Some(pddl) = shared("pddl") else { return };
    let lab = Lab::empty();
    let mut skipped = String::new();
    for kind in ["classical", "numeric", "fond"] {
        skipped += &lab.planalyze(&["import", pddl.join(kind).to_str().unwrap()]).exits(0).stderr;
    }
    lab.planalyze(&["check"]).exits(0);

    let mut found = pairs(&lab);
    for line in std::fs::read_to_string(pddl.join("tasks.tsv")).unwrap().lines().skip(1) {
        let [kind, domain, problem] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let (folder, name) =
            problem.split_once('/').unwrap().1.trim_end_matches(".pddl").split_once('/').unwrap();
        let pair = format!("{folder}/{name} {}", Path::new(domain).file_name().unwrap().display());
        let is_reported =
            skipped.split("\n\n").any(|fault| fault.contains(problem) && fault.contains("object"));
        assert!(
            problem.starts_with("large/")
                || found.remove(&format!("{kind}-{pair}"))
                || found.remove(&pair)
                || is_reported,
            "{line}"
        );
    }
    assert_eq!(found, BTreeSet::new());

    lab.commit();
    for kind in ["classical", "numeric", "fond"] {
        lab.planalyze(&["import", pddl.join(kind).to_str().unwrap()])
            .exits(0)
            .says("Imported 0 tasks");
    }
    assert_eq!(lab.git(&["status", "--porcelain"]), "");
}

#[test]
fn pairs_by_content_and_convention() {
    let lab = Lab::empty();
    let files = [
        "set/up/rules.pddl*",
        "set/up/instances/domain-like.PDDL",
        "set/my blocks/dm1.pddl*",
        "set/my blocks/dm2.pddl*",
        "set/my blocks/pb2.pddl",
        "set/faults/d_1.pddl*",
        "set/faults/d_1-fixed.pddl*",
        "set/faults/p_1.pddl",
        "set/split/domains/domain-1.pddl*",
        "set/split/domains/domain-2.pddl*",
        "set/split/instances/instance-2.pddl",
        "set/torn/p1-domain.pddl*",
        "set/torn/domain_p1.pddl*",
        "set/torn/p1.pddl",
        "set/lonely/p1.pddl",
    ];
    let output = import(&lab, "set", &files).exits(0).snapshot();
    output.says("its -fixed variant is used");
    let expected = [
        "faults/p_1 d_1-fixed.pddl",
        "my-blocks/pb2 dm2.pddl",
        "split/instance-2 domain-2.pddl",
        "up/domain-like rules.pddl",
    ];
    assert_eq!(pairs(&lab), expected.map(String::from).into());
    assert_eq!(lab.read("catalog/domains/up/rules.pddl"), lab.read("../set/up/rules.pddl"));
    assert_eq!(
        lab.read("catalog/domains/up/domain.toml"),
        "source = \"up/instances\"\nwarnings = false\n"
    );
}

#[test]
fn a_tree_of_problems_is_one_domain() {
    let lab = Lab::empty();
    let files = [
        "set/walk/domain.pddl*",
        "set/walk/training/easy/p1.pddl",
        "set/walk/testing/easy/p1.pddl",
        "set/walk/testing/easy-p1.pddl",
        "set/walk/base cases/p1.pddl",
        "set/walk/p1.pddl",
        "set/near/domain.pddl*",
        "set/near/easy/p1.pddl",
    ];
    let stranger = problem(1).replace("(:domain walk", "(:domain other");
    lab.write("../set/walk/other/easy/p1.pddl", stranger);
    import(&lab, "set", &files).exits(0).snapshot();
    let expected = [
        "near-easy/p1",
        "walk/base-cases-p1",
        "walk/p1",
        "walk/testing-easy-p1",
        "walk/training-easy-p1",
    ];
    assert_eq!(pairs(&lab), expected.map(|task| format!("{task} domain.pddl")).into());
    assert_eq!(lab.read("catalog/domains/walk/training-easy-p1.pddl"), problem(2));
    // A part of the tree gives the names that the whole does.
    import(&lab, "set/walk/training/easy", &[]).exits(0).snapshot();
}

#[test]
fn links_to_folders_are_followed_but_not_in_circles() {
    let lab = Lab::empty();
    lab.write("../elsewhere/domain.pddl", DOMAIN);
    lab.write("../elsewhere/p9.pddl", problem(9));
    lab.write("../set/variant/domain.pddl", DOMAIN);
    for (link, target) in [
        ("linked", "../elsewhere"),
        ("variant/instances", "../walk/instances"),
        ("variant/again", "."),
        ("up", ".."),
        ("broken", "nowhere"),
    ] {
        std::os::unix::fs::symlink(target, lab.root.join("../set").join(link)).unwrap();
    }
    let output = import(&lab, "set", &["set/walk/domain.pddl*", "set/walk/instances/p1.pddl"]);
    let output = output.exits(0).snapshot();
    assert_eq!(output.stderr.matches("it is a link to a folder that holds it").count(), 2);
    let expected = ["linked/p9", "variant/p1", "walk/p1"];
    assert_eq!(pairs(&lab), expected.map(|task| format!("{task} domain.pddl")).into());

    // Two links in each folder to the next make a thousand million ways down.
    for level in 0..30 {
        let folder = lab.root.join(format!("../maze/{level}"));
        std::fs::create_dir_all(&folder).unwrap();
        let next = format!("../{}", level + 1);
        for link in ["a", "b"] {
            std::os::unix::fs::symlink(&next, folder.join(link)).unwrap();
        }
    }
    import(&lab, "maze/0", &["maze/0/domain.pddl*", "maze/0/p1.pddl"]).exits(0).says("16 times");
}

#[test]
fn overwrites_nothing() {
    let lab = Lab::empty();
    import(&lab, "a/walk", &["a/walk/domain.pddl*", "a/walk/p1.pddl"]).exits(0);
    let first = lab.read("catalog/domains/walk/p1.pddl");
    import(&lab, "a/walk", &["a/walk/p1.pddl", "a/walk/p2.pddl"]).exits(0).snapshot();
    assert_eq!(lab.read("catalog/domains/walk/p1.pddl"), first);
    import(&lab, "b", &["b/walk/domain.pddl*", "b/walk/p1.pddl"]).exits(0);
    assert_eq!(
        pairs(&lab),
        ["b-walk/p1", "walk/p1", "walk/p2"].map(|task| format!("{task} domain.pddl")).into()
    );
    import(&lab, "none", &["none/notes.txt"]).exits(2).snapshot();
}
