use proptest::prelude::*;

use super::*;

/// `a` is 7 or twice the planner's place, `zero` is 0, and the planner `C` lacks `a`.
struct Sample;

impl Facts for Sample {
    fn get(&self, name: Name, planner: Option<usize>) -> Option<Datum<'_>> {
        match (name, planner) {
            (Name::Metric(0), None) => Some(Datum::Number(7.0)),
            (Name::Metric(0), Some(at @ 0..2)) => Some(Datum::Number(2.0 * at as f64)),
            (Name::Metric(1), _) => Some(Datum::Number(0.0)),
            (Name::Metric(3), _) => Some(Datum::List(&[9.0, 4.0, 5.0])),
            (Name::Domain, _) => Some(Datum::Text("elevators-08")),
            _ => None,
        }
    }

    fn planners(&self) -> &[usize] {
        &[0, 1, 2]
    }
}

fn vocabulary() -> Vocabulary {
    let numbers = ["a", "zero", "gone"].map(|name| (name.into(), MetricKind::Number));
    Vocabulary {
        metrics: numbers.into_iter().chain([("cost:all".into(), MetricKind::List)]).collect(),
        families: vec!["h.".into()],
        planners: ["A", "B", "C"].map(String::from).into(),
    }
}

#[test]
fn values_are_real_numbers_or_missing() {
    for (text, expected) in [
        ("a / 2", Some(3.5)),
        ("1 / 2 + 7 // 2 - -7 % 4", Some(2.5)),
        ("2 + 3 * 4 - 8 / 4 / 2", Some(13.0)),
        ("pow(2, 70) / 1e21 > 1", Some(1.0)),
        ("a / zero", None),
        ("zero / zero", None),
        ("min(a / zero, 1)", None),
        ("ln(zero)", None),
        ("sqrt(-a)", None),
        ("gone * 0", None),
        ("max(gone, 1)", None),
        ("h.ff + 1", None),
        ("gone != 1", None),
        ("not gone > 1", None),
        ("gone > 1 and a > 1", None),
        ("gone > 1 and a > 9", Some(0.0)),
        ("gone > 1 or a > 1", Some(1.0)),
        ("default(gone, 3) + has(gone) + has(a)", Some(4.0)),
        ("1 if gone > 1 else 2", None),
        ("a if a > 9", None),
        ("1 < a <= 7 and a not in [1, 2]", Some(1.0)),
        ("first(metric('cost:all')) - min(metric('cost:all'))", Some(5.0)),
        ("matches(domain, 'elev*') and domain != 'x'", Some(1.0)),
    ] {
        let expression = vocabulary().value(text).unwrap();
        assert_eq!(expression.value(&Sample), expected.map(Datum::Number), "{text}");
    }
}

#[test]
fn conditions_on_a_task_range_over_planners() {
    for (text, expected) in [
        ("any(a > 1)", Some(true)),
        ("any(a > 2)", None),
        ("all(a > 1)", Some(false)),
        ("all(a >= 0)", None),
        ("count(a >= 0) == 2 and lowest(a) == 0 and highest(a) == 2", Some(true)),
        ("a['A'] != a['B']", Some(true)),
        ("a['A'] != a['C']", None),
        ("any(a > a['A'] + 1)", Some(true)),
    ] {
        let expression = vocabulary().condition(text, About::Task).unwrap();
        assert_eq!(expression.value(&Sample), expected.map(Datum::from), "{text}");
    }
}

#[test]
fn a_mistake_has_its_place_and_a_fix() {
    for (text, marked, fix) in [
        ("any(zerro > 1)", "zerro", "did you mean `zero`?"),
        ("a > 1", "a", "a['A']"),
        ("a['D'] > 1", "'D'", "A"),
        ("any(a + 1)", "a + 1", "compare it"),
        ("any(a > 1 && solved)", "&", "`and`"),
        ("domain = 'x'", "=", "=="),
        ("any(a ** 2 > 1)", "a ** 2", "pow"),
        ("any(outcome == 'timout')", "'timout'", "`timeout`"),
        ("any(a == 'x')", "'x'", "quotes"),
        ("max(a) > 1", "a", "highest"),
        ("any(sqr(a) > 1)", "sqr", "`sqrt`"),
        ("any(a >", "", "finish"),
    ] {
        let mistake = vocabulary().condition(text, About::Task).unwrap_err();
        assert_eq!(&text[mistake.span.clone()], marked, "{text}: {mistake:?}");
        assert!(mistake.fix.contains(fix), "{text}: {mistake:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::with_cases(2000)
    })]

    #[test]
    fn any_text_gives_a_mistake_or_a_finite_value(
        text in "(a|zero|gone|any|min|if|else|in|not|1e308|'é'|é|\\}\\}|[-+*/%<=.,()\\[\\]' 0]){0,12}"
    ) {
        match vocabulary().value(&text) {
            Ok(it) => assert!(it.value(&Sample).and_then(Datum::number).is_none_or(f64::is_finite)),
            Err(mistake) => _ = mistake.in_option("--where", &text),
        }
    }
}
