use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::run::job::Sieve;

const PICKS: [Pick; 5] = [Pick::First, Pick::Last, Pick::Min, Pick::Max, Pick::Sum];
const WHOLE_LINE: &str = r"^n=(\S+)$";

fn ending(exit: Exit) -> Measurement {
    let (started, stopped, cpu_time, wall_time, peak_memory, delay, any_killed) =
        Default::default();
    Measurement { started, exit, stopped, cpu_time, wall_time, peak_memory, delay, any_killed }
}

fn whole(log: &[u8]) -> Captured {
    Captured { head: log.to_vec(), ..Default::default() }
}

fn value(name: &str, pattern: &str, pick: Pick, log: &Captured, exit: Exit) -> Option<Value> {
    let (name, pattern) = (name.to_owned(), pattern.to_owned());
    let (better, kind, optional, infinity) = Default::default();
    let rule = MetricRule { name, pattern, pick, scale: 1.0, better, kind, optional, infinity };
    let texts = [OutputText::of(log, &ending(exit))];
    metric(&rule, &compile_pattern(&rule.pattern).unwrap(), &texts).ok()?
}

fn read(pattern: &str, pick: Pick, log: &Captured, exit: Exit) -> Option<f64> {
    value("n", pattern, pick, log, exit)?.number()
}

#[test]
fn lists_and_families_are_whole_or_absent() {
    let shown = |name, pick, log: &Captured| {
        let pattern = if name == "n" { r"=(\S+)$" } else { r"^(?<ending>.+)=(\S+)$" };
        value(name, pattern, pick, log, Exit::Code(0)).map(|value| value.to_string())
    };
    let log = whole(b"Read it=5\r\nb=2\nb=1.5\n");
    assert_eq!(shown("n", Pick::All, &log).unwrap(), "[5, 2, 1.5]");
    assert_eq!(shown("n_*", Pick::Sum, &log).unwrap(), "read_it: 5, b: 3.5");
    assert_eq!(shown("n_*", Pick::Only, &log).unwrap(), "read_it: 5");
    assert_eq!(shown("n", Pick::Only, &log), None);
    assert_eq!(shown("n", Pick::All, &whole(b"a=1\nb=inf\n")), None);
    let gap = Captured { omitted: 9, tail: b"\nc=1\n".into(), ..log };
    assert_eq!([shown("n", Pick::All, &gap), shown("n_*", Pick::Last, &gap)], [None, None]);
}

#[test]
fn picks_among_matches_in_any_bytes() {
    let log = whole(b"n=5\r\n\xff\xfe\0\nn=2\nn=9\nn=4");
    assert_eq!(
        PICKS.map(|pick| read(WHOLE_LINE, pick, &log, Exit::Code(0))),
        [5.0, 4.0, 2.0, 9.0, 20.0].map(Some)
    );
}

#[test]
fn what_is_no_number_is_absent() {
    for log in [&b""[..], b"n=inf\n", b"n=nan\n", b"n=1\nn=1,234\n"] {
        assert_eq!(read(WHOLE_LINE, Pick::Last, &whole(log), Exit::Code(0)), None);
    }
}

#[test]
fn a_cut_line_gives_no_wrong_number() {
    let last = |log: &[u8], exit| read(r"^n=(\d+)", Pick::Last, &whole(log), exit);
    let exits = [Exit::Signal(9), Exit::Code(134), Exit::Code(1), Exit::Code(10), Exit::Code(0)];
    assert_eq!(
        exits.map(|exit| last(b"n=100\nn=20", exit)),
        [Some(100.0), Some(100.0), None, Some(20.0), Some(20.0)]
    );

    // One block of a C library, which ends in `n=1`, under a wrapper that exits 0.
    let block = "n=123456\n".repeat(454) + "n=1234\nn=1";
    assert_eq!(block.len(), 4096);
    for (before, after) in [("", ""), ("Starting\n", ""), ("Starting\n", "Aborted\n")] {
        assert_eq!(last(format!("{before}{block}{after}").as_bytes(), Exit::Code(0)), None);
    }
    assert_eq!(last(format!("{block}\n").as_bytes(), Exit::Code(0)), Some(1.0));
    // The wrapper passes the signal on, and it or a filter ends the line.
    assert_eq!(last(format!("{block}\nexit 134\n").as_bytes(), Exit::Code(134)), None);
    assert_eq!(last(b"n=100\nn=2\n", Exit::Code(134)), None);
    assert_eq!(last(b"n=100\nn=200\n", Exit::Code(134)), Some(200.0));
    assert_eq!(last(format!("{block}5").as_bytes(), Exit::Code(0)), Some(15.0));
}

#[test]
fn a_gap_gives_no_wrong_number() {
    let picks = |head: &str, tail: &str| {
        let log =
            Captured { head: head.into(), omitted: 9, tail: tail.into(), matches: Vec::new() };
        PICKS.map(|pick| read(WHOLE_LINE, pick, &log, Exit::Code(0)))
    };
    assert_eq!(picks("n=1\nn=2", "n=3\nn=4\n"), [Some(1.0), Some(4.0), None, None, None]);
    assert_eq!(picks("n=2", "n=3\n"), [None; 5]);
    assert_eq!(picks("...\n", "...\nn=4\n"), [None, Some(4.0), None, None, None]);
}

#[test]
fn a_pattern_that_skips_lines_is_not_sifted() {
    let sifted = |pattern| Sieve::new([pattern]).finish(0, b"").len();
    assert_eq!(
        [r"a(?s:.*?)(b)", r"a(.*\n)+(b)", r"a\s+.*(b)", r"a ([^ ]+)"].map(sifted),
        [0, 0, 1, 1]
    );
}

#[test]
fn scaling_adds_no_noise() {
    assert_eq!(scaled(9.0, 0.001), Some(0.009));
    assert_eq!(scaled(9.0, 1024.0), Some(9216.0));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_sifted_log_reads_as_the_whole_one(
        lines in proptest::collection::vec(("(x?n=[0-9]{1,3}(e1)?\n?){1,4}", prop_oneof![Just(0usize), 0..400_000usize]), 1..16),
        piece in 1000..200_000usize,
        place in any::<proptest::sample::Index>(),
        shift in 0..8usize,
    ) {
        let lines = Vec::from_iter(lines.iter().map(|(line, padding)| line.clone() + &" ".repeat(*padding)));
        let log = (lines.concat() + "\n").into_bytes();
        // The tail starts near a match, where it is most likely to go wrong.
        let start = (lines[..place.index(lines.len())].concat().len() + shift).clamp(1, log.len() - 1);
        for pattern in [r"^n=(\d+)", r"n=(\d+)\s+?n"] {
            let mut sieve = Sieve::new([pattern]);
            sieve.capacity = 1 << 20;
            log[..start].chunks(piece).for_each(|piece| sieve.feed(piece));
            let (omitted, tail) = (start as u64, log[start..].to_vec());
            let sifted = Captured { head: Vec::new(), omitted, matches: sieve.finish(omitted, &tail), tail };
            // A match that reaches over the padding is longer than a sieve promises to see.
            let is_short = |found: regex::bytes::Match<'_>| found.len() < 1000;
            if compile_pattern(pattern).unwrap().find_iter(&log).all(is_short) {
                for pick in PICKS.into_iter().chain([Pick::Only, Pick::All]) {
                    let read = |log: &Captured| value("n", pattern, pick, log, Exit::Code(0));
                    prop_assert_eq!(read(&sifted), read(&whole(&log)), "{} {:?}", pattern, pick);
                }
            }
        }
    }
}
