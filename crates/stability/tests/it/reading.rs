//! Good and bad text.

use std::path::Path;

use planalyze_stability::{Options, Proof, System, Verdict, check};

const GOOD: &str = "peer p\ndes (0,2,2)\n(0,\"a!\",1)\n(1,\"b?\",0)\n\
                    peer q\ndes (0,2,2)\n(0,\"a?\",1)\n(1,\"b!\",0)\n";

fn read(text: &str) -> Result<System, String> {
    System::parse(Path::new("file"), text).map_err(|error| error.to_string())
}

#[test]
fn each_fault_is_named_with_its_line() {
    for (old, new, error) in [
        ("peer p\n", "", "file:1: expected `peer NAME`"),
        ("peer q", "peer p", "file:5: there is already a peer called `p`"),
        ("des (0,2,2)", "des (0,2)", "file:2: expected the header"),
        ("des (0,2,2)", "des (2,2,2)", "file:2: state 2 is not below"),
        (
            "des (0,2,2)",
            "des (0,3,2)",
            "file:2: the header counts 3 transitions, but the peer has 2",
        ),
        ("(0,\"a!\",1)", "(0,\"a!\",1", "file:3: expected a transition"),
        ("(0,\"a!\",1)", "(0,\"a!\",2)", "file:3: state 2 is not below"),
        ("a!", "a", "file:3: a label is"),
        ("a!", "!", "file:3: a label is"),
        ("a!", "c!", "file:3: no peer receives `c`"),
        ("b?", "a?", "file:4: this peer both sends and receives `a`"),
        ("b!", "b?", "file:8: `b` is also received by `p`"),
        ("a?", "a!", "file:7: `a` is also sent by `p`"),
        (GOOD, "# nothing", "file: there is no peer here"),
    ] {
        let said = read(&GOOD.replacen(old, new, 1)).unwrap_err();
        assert!(said.starts_with(error), "{said}");
    }
}

#[test]
fn the_spelling_of_a_file_changes_nothing() {
    let report = |text: &str| format!("{:?}", check(&read(text).unwrap(), &Options::default()));
    for text in [
        format!("\u{feff}{}", GOOD.replace('\n', " \r\n\r\n")),
        GOOD.replace(',', " ,\t").replace("des ", "des"),
        GOOD.replace('"', ""),
        GOOD.replace("\"a", "\"get(x, y)"),
        GOOD.replace(",2)", ",18446744073709551615)").replace(",1)", ",77)").replace("(1,", "(77,"),
    ] {
        assert_eq!(report(&text), report(GOOD), "{text}");
    }
}

#[test]
fn a_long_peer_is_analysed_without_composing() {
    let ring = |name: &str, labels: [&str; 3]| {
        let line = |s: usize| format!("({s},{},{})\n", labels[s % 3], (s + 1) % 60_000);
        format!(
            "peer {name}\ndes (0,60001,60000)\n(0,i,3)\n{}",
            (0..60_000).map(line).collect::<String>()
        )
    };
    let system = read(&(ring("p", ["a!", "a!", "b?"]) + &ring("q", ["a?", "a?", "b!"]))).unwrap();
    let report = check(&system, &Options { verdict_only: true, ..Options::default() });
    assert_eq!((report.verdict, report.proof), (Verdict::Stable, Some(Proof::Weights)));
    assert_eq!((report.stable_from, report.composed_states), (Some(2), 0));
}
