use super::*;
use crate::analysis::testing::results;
use crate::lab::{Lab, Scope};
use crate::store::Store;

#[test]
fn an_anonymous_page_names_no_author_or_lab() {
    let root = tempfile::tempdir().unwrap();
    std::fs::write(root.path().join("planalyze.toml"), "name = \"Famous lab\"").unwrap();
    git2::Repository::init(root.path()).unwrap();
    let lab = Lab::load(root.path(), Scope::Everything, &Default::default()).unwrap();
    let store = Store::open(root.path()).unwrap();
    let (reader, sink) = (&Reader::new(&lab, &store).unwrap(), &Memory::default());
    let (templates, masthead) = (Templates::load(&lab).unwrap(), Masthead::of(reader, false));
    let site = Site { reader, sink, templates, masthead, allowance: Allowance::new(true, 2) };
    let mut results = results("x/1", &[("a", "1/1"), ("b", "timeout")]);
    results.layout.authors.push("famous-author".into());
    let (analysis, bundle) = (&Analysis::of(&results), &Bundle { sink, folder: String::new() });

    let body = Page { site: &site, bundle, analysis, identity: None }.body("").unwrap();
    bundle.page(&site.templates, "index.html", None, "test", &body).unwrap();
    let page = String::from_utf8(sink.get("index.html").unwrap().to_vec()).unwrap();
    assert!(page.contains("a solves 1 of 1 task") && page.contains("href=\"assets"));
    assert!(!page.to_lowercase().contains("famous") && !page.contains(".html"), "{page}");
}
