//! Writes the catalog's `communicating-systems` domain:
//!
//! ```sh
//! cargo run -p planalyze-stability --example catalog -- catalog/domains/communicating-systems
//! ```
//!
//! An expected answer follows from how its family is built, never from the checker.

mod model;
mod protocols;
mod seeded;

use std::collections::BTreeMap;
use std::path::PathBuf;

use model::Family;

/// The domain's files by name.
fn files() -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    let mut domain = String::from(
        "# Written by crates/stability/examples/catalog, as are the systems.\n\
         description = \"Peers that exchange messages through FIFO mailboxes: are they stable?\"\n\
         format = \"files\"\n\n[expected]\n",
    );
    for Family { name, sizes, build, answer, why } in protocols::ALL.iter().chain(seeded::ALL) {
        domain += &format!("\n# {name}: {why}\n");
        for size in sizes.clone() {
            let task = format!("{name}-{size:02}");
            domain.extend(answer.map(|answer| format!("{task} = \"{answer}\"\n")));
            files.insert(format!("{task}.peers"), model::text(&build(size)));
        }
    }
    files.insert("domain.toml".to_owned(), domain);
    files
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = PathBuf::from(std::env::args_os().nth(1).ok_or("name the folder to write")?);
    std::fs::create_dir_all(&folder)?;
    for (name, text) in files() {
        std::fs::write(folder.join(name), text)?;
    }
    Ok(())
}

#[test]
fn the_catalog_is_what_this_program_writes() {
    let folder = PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("../../catalog/domains/communicating-systems");
    let files = files();
    assert!(files.len() > 300);
    assert_eq!(folder.read_dir().unwrap().count(), files.len());
    for (name, text) in files {
        assert_eq!(std::fs::read_to_string(folder.join(&name)).unwrap(), text, "{name}");
    }
}
