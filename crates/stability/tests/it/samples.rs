//! Systems with known answers: the catalog's, and those in `../shared`.

use std::path::{Path, PathBuf};

use planalyze_stability::{Class, Options, Proof, Receptions, System, Verdict, check, compose};

use crate::oracle::Model;

fn project() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn catalog(file: &str) -> String {
    let folder = project().join("catalog/domains/communicating-systems");
    std::fs::read_to_string(folder.join(file)).unwrap()
}

#[test]
fn the_catalog_agrees_with_its_answers_and_with_brute_force() {
    let (domain, mut decided) = (catalog("domain.toml"), 0);
    let answers = domain.split_once("[expected]").unwrap().1.lines();
    for (task, answer) in answers.filter_map(|line| line.split_once(" = ")) {
        println!("{task}");
        let text = catalog(&format!("{task}.peers"));
        let system = System::parse(Path::new(task), &text).unwrap();
        let report = check(&system, &Options { max_states: 1000, ..Options::default() });
        if report.verdict != Verdict::Unknown {
            assert_eq!(format!("\"{}\"", report.verdict), answer);
            decided += 1;
        }
        Model::parse(&text).confirm(&report, 100);
    }
    assert!(decided >= 260, "{decided}");
}

#[test]
fn the_pre_analysis_names_the_class() {
    for (task, class, proof) in [
        ("handshake-03", Some(Class::Sequential), Proof::Structure),
        ("batch-02", Some(Class::SingleCycle), Proof::Structure),
        ("batch-16", Some(Class::IndependentCycles), Proof::Structure),
        ("duet-09", Some(Class::SameSequence), Proof::Structure),
        ("exchange-09", Some(Class::ComplementaryAlphabets), Proof::Structure),
        ("phases-09", Some(Class::SeparatedCycles), Proof::Weights),
        ("philosophers-05", None, Proof::Weights),
    ] {
        let system = System::parse(Path::new(task), &catalog(&format!("{task}.peers"))).unwrap();
        let report = check(&system, &Options { verdict_only: true, ..Options::default() });
        assert_eq!((report.class, report.proof, report.composed_states), (class, Some(proof), 0));
    }
}

#[test]
fn the_shared_systems_agree_in_every_column_that_we_compute() {
    let shared = project().join("../shared/stability");
    if !shared.is_dir() {
        assert!(std::env::var_os("PLANALYZE_TEST_ALL").is_none(), "{shared:?} is missing");
        return eprintln!("skipped: {} is missing", shared.display());
    }
    let table = std::fs::read_to_string(shared.join("expected.tsv")).unwrap();
    let rows: Vec<Vec<_>> = table.lines().map(|row| row.split('\t').collect()).collect();
    assert!(rows.len() > 40);
    for row in &rows[1..] {
        println!("{}", row[0]);
        let column = |name: &str| row[rows[0].iter().position(|head| *head == name).unwrap()];
        let number = |name: &str| column(name).parse::<u32>().ok();
        let system = System::read(&shared.join("systems").join(row[0])).unwrap();
        let at =
            |size, how| compose(&system, &vec![size; system.peers().len()], how, 1 << 20).unwrap();
        for size in 1..=3 {
            let states = at(size, Receptions::Stepwise).lts.states();
            assert_eq!(states.to_string(), column(&format!("states_{size}")));
        }
        assert_eq!((1..=7).find(|&k| at(k, Receptions::Stepwise).is_saturated), number("bound"));
        assert_eq!((1..=12).find(|&k| at(k, Receptions::Eager).is_saturated), number("eager_k"));
        for pre_analysis in [true, false] {
            let report =
                check(&system, &Options { pre_analysis, verdict_only: false, max_states: 20_000 });
            assert_eq!(report.verdict.to_string(), column("verdict"));
            assert_eq!(report.stable_from, number("stable_from").map(u64::from));
            assert_eq!(report.observations.synchronizable, Some(column("synchronizable") == "yes"));
            assert_eq!(report.observations.first_equivalent, number("first_k"));
            if pre_analysis && report.class != Some(Class::SameSequence) {
                assert_eq!(
                    report.proof.is_some_and(Proof::is_pre_analysis),
                    column("weights") == "yes"
                );
            }
        }
    }
}
