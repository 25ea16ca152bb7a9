//! The manual says what the product does.

use std::path::PathBuf;

use regex::Regex;

use crate::support::{DOMAIN, Lab, Output, planalyze, problem, project};

pub fn pages() -> Vec<(PathBuf, String)> {
    let docs = project().join("docs").read_dir().unwrap().flatten().map(|entry| entry.path());
    let pages = docs
        .chain([project().join("README.md")])
        .filter(|page| page.extension().is_some_and(|end| end == "md"));
    pages.map(|page| (page.clone(), std::fs::read_to_string(page).unwrap())).collect()
}

/// The help of `command` and of each command below it, as Markdown.
fn reference(command: &[&str]) -> String {
    let help =
        Output::of(planalyze().args(command).arg("-h").env("COLUMNS", "100")).exits(0).stdout;
    let listed =
        help.split_once("Commands:\n").map_or("", |(_, rest)| rest.split("\n\n").next().unwrap());
    let below: Vec<_> = listed
        .lines()
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(help.contains("Example"), "{command:?} has no example");
    // The options that all commands have are listed once, at the top.
    let is_own = |line: &&str| {
        command.is_empty()
            || !["-C <DIR>", "-h, --help"].iter().any(|flag| line.trim().starts_with(flag))
    };
    let own = help
        .lines()
        .filter(is_own)
        .map(str::trim_end)
        .collect::<Vec<_>>()
        .join("\n")
        .replace("\nOptions:\n\n", "\n");
    let section = format!(
        "\n## {}\n\n```text\n{}\n```\n",
        [&["planalyze"], command].concat().join(" "),
        own.trim_end_matches("Options:").trim_end()
    );
    below.iter().fold(section, |text, name| text + &reference(&[command, &[name]].concat()))
}

#[test]
fn the_command_reference_is_the_help() {
    let path = project().join("docs/commands.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let expected = page.split("\n## ").next().unwrap().to_owned() + &reference(&[]);
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return std::fs::write(path, expected).unwrap();
    }
    assert!(page == expected, "docs/commands.md is out of date; run this test with UPDATE_DOCS=1");
}

#[test]
fn the_file_references_examples_make_a_sound_lab() {
    let page = std::fs::read_to_string(project().join("docs/files.md")).unwrap();
    let lab = Lab::empty();
    for example in Regex::new(r"(?s)```toml\n# (\S+)\n(.*?)```").unwrap().captures_iter(&page) {
        lab.write(&example[1], &example[2]);
    }
    lab.write("catalog/domains/walk/domain.pddl", DOMAIN);
    lab.write("catalog/domains/walk/p1.pddl", problem(1));
    lab.write("catalog/domains/walk/p2.pddl", problem(2));
    lab.write("catalog/domains/formulas/small.cnf", "p cnf 1 1\n1 0\n");
    lab.planalyze(&["check", "--fix"]).exits(0).snapshot();
    lab.planalyze(&["status"]).says("0/24");
}

#[test]
fn every_key_is_in_the_manual() {
    let manual: String = pages().into_iter().map(|(_, text)| text).collect();
    for schema in project().join("schemas").read_dir().unwrap().flatten() {
        let schema: serde_json::Value =
            serde_json::from_slice(&std::fs::read(schema.path()).unwrap()).unwrap();
        let inner = ["$defs", "definitions"]
            .into_iter()
            .filter_map(|key| schema[key].as_object())
            .flat_map(|all| all.values());
        for key in inner
            .chain([&schema])
            .filter_map(|table| table["properties"].as_object())
            .flat_map(|keys| keys.keys())
        {
            assert!(
                Regex::new(&format!(r"[`.\[]{key}[`.\]]|\b{key} = ")).unwrap().is_match(&manual),
                "`{key}` is not in the manual"
            );
        }
    }
}

#[test]
fn links_lead_somewhere_and_the_readme_lists_every_page() {
    let readme = std::fs::read_to_string(project().join("README.md")).unwrap();
    let links = Regex::new(r"\]\(([^):#]+)[)#]").unwrap();
    for (page, text) in pages() {
        for link in links.captures_iter(&text) {
            assert!(page.with_file_name(&link[1]).exists(), "{} in {page:?}", &link[1]);
        }
        let name = page.strip_prefix(project()).unwrap().to_str().unwrap();
        assert!(name == "README.md" || readme.contains(&format!("({name})")), "{name}");
    }
}
