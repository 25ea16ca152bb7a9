//! A small planner in C with a repository of its own, beside a lab that builds it.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{Lab, Output, column, git};

/// It solves a `support::problem`, and prints what `value.c` and `offset.h` add up to.
const MAIN: &str = r#"#include <stdio.h>
#include <string.h>
#include "offset.h"
int value(void);
int extra;
int main(int count, char **words) {
    char text[256] = "";
    int steps = 0;
    if (count < 4 || !fgets(text, sizeof text, fopen(words[2], "r"))) return 1;
    sscanf(strstr(text, "walk"), "walk%d", &steps);
    FILE *plan = fopen(words[3], "w");
    for (int i = 0; i < steps; i++) fprintf(plan, "(step p%d p%d)\n", i, i + 1);
    printf("Value: %d\n", value() + OFFSET + extra);
    return fclose(plan);
}
"#;

/// As many are, it is blind to headers, to its own flags and to removed files.
const MAKEFILE: &str = "planner: $(patsubst %.c,%.o,$(wildcard *.c */*.c))\n\t$(CC) -o $@ $^ $(LINK)\n\
                        %.o: %.c\n\techo $< >> $(TALLY)\n\t$(CC) $(FLAGS) -c $< -o $@\n";
pub const METRIC: &str = "[metrics]\nvalue = 'Value: (\\d+)'\n";
pub const ENTRY: &str = "catalog/planners/mine/planner.toml";

pub fn commit(repository: &Path) -> String {
    git(repository, &["add", "--all"]);
    git(repository, &["commit", "--quiet", "--message", "Change the planner"]);
    git(repository, &["rev-parse", "HEAD"])
}

/// Makes a repository of `files` at `path`, and returns its commit.
pub fn repository(path: &Path, files: &[(&str, &str)]) -> String {
    for (name, content) in files {
        std::fs::create_dir_all(path.join(name).parent().unwrap()).unwrap();
        std::fs::write(path.join(name), content).unwrap();
    }
    git(path, &["init", "--quiet", "--initial-branch=main"]);
    commit(path)
}

/// Puts the planner's repository at `../planner`, and the entry `mine` into `lab`.
pub fn add_planner(lab: &Lab) -> String {
    let keys = format!(
        "source = '../planner'\nhost = true\nbuild = ['make']\nbuild_args = {{ TALLY = {:?} }}\n\
         command = ['planner', '{{domain}}', '{{problem}}', '{{plan}}', '{{args}}']\n{METRIC}",
        lab.temp.path().join("tally")
    );
    lab.write(ENTRY, keys);
    let files = [
        ("main.c", MAIN),
        ("value.c", "int value(void) { return 1; }\n"),
        ("offset.h", "#define OFFSET 0\n"),
        ("Makefile", MAKEFILE),
    ];
    repository(&lab.temp.path().join("planner"), &files)
}

/// A lab with one task, and that planner.
pub struct Bench {
    pub lab: Lab,
    pub source: PathBuf,
    pub first: String,
}

impl Bench {
    pub fn new() -> Bench {
        let lab = Lab::with_tasks(1);
        Bench { first: add_planner(&lab), source: lab.temp.path().join("planner"), lab }
    }

    pub fn write(&self, path: &str, content: &str) {
        self.lab.write(&format!("../planner/{path}"), content);
    }

    pub fn set_value(&self, value: u32) {
        self.write("value.c", &format!("int value(void) {{ return {value}; }}\n"));
    }

    pub fn git(&self, args: &[&str]) -> String {
        git(&self.source, args)
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.lab.command(args);
        command.env("PLANALYZE_SPOOL", self.lab.temp.path().join("spool"));
        command
    }

    pub fn planalyze(&self, args: &[&str]) -> Output {
        Output::of(&mut self.command(args))
    }

    /// Makes these the planners of the experiment `e`, and runs it.
    pub fn run(&self, planners: &[&str]) -> Output {
        self.lab.experiment("e", planners, "");
        self.planalyze(&["run", "e", "--allow-host"])
    }

    /// What each of `planners` prints.
    #[track_caller]
    pub fn values(&self, planners: &[&str]) -> Vec<Value> {
        self.run(planners).exits(0);
        column(&self.lab.runs("e"), "/metrics/value")
    }

    /// The files that were compiled since the last call.
    pub fn compiled(&self) -> String {
        self.lab.executions().join(" ")
    }
}
