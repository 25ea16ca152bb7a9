use proptest::prelude::*;

use super::testing::results;
use super::*;
use crate::judge::Value;
use crate::lab::MetricKind;
use crate::lab::Outcome;
use crate::results::Results;
use crate::task::Solution;

#[track_caller]
fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-7 * expected.abs(), "{actual} is not {expected}");
}

fn scores(analysis: &Analysis, planner: usize) -> Scores {
    analysis.planners[planner].scores.unwrap()
}

fn kinds(results: &Results) -> Vec<&'static str> {
    Analysis::of(results).checks.iter().map(|check| check.kind).collect()
}

fn metric<'a>(analysis: &'a Analysis, name: &str) -> &'a MetricSummary {
    analysis.metrics.iter().find(|metric| metric.measure.name == name).unwrap()
}

/// The references are SciPy 1.17's `wilcoxon` (exact, all permutations for the tied sample of 12,
/// asymptotic above 50), `ttest_1samp(..).confidence_interval()` and `binomtest`.
#[test]
fn statistics_agree_with_scipy() {
    for (size, modulus, shift, p, interval) in [
        (8, 101, 30.3, 0.109375, [-0.414129797416126, 5.870379797416127]),
        (25, 101, 35.3, 0.023649930953979492, [0.41845073797536814, 3.506549262024633]),
        (50, 211, 80.3, 0.017101069545240932, [0.6792881740625085, 5.005711825937491]),
        (12, 7, 2.0, 0.0595703125, [0.0066254170958927605, 0.32670791623744055]),
        (51, 211, 80.3, 0.011078607845728906, [0.8668683442959035, 5.1610728321746855]),
        (400, 23, 10.0, 0.003451150011030755, [0.04291842099085813, 0.20583157900914187]),
        (5000, 1009, 490.0, 0.0013600369704022614, [0.6628578521815802, 2.68279214781842]),
    ] {
        let sample: Vec<f64> =
            (0..size).map(|i| (f64::from((i * 37 + 11) % modulus) - shift) / 8.0).collect();
        assert_close(stats::signed_rank_test(&sample), p);
        let [low, high] = stats::mean_interval(&sample).unwrap();
        assert_close(low, interval[0]);
        assert_close(high, interval[1]);
    }
    assert_close(stats::mean_interval(&[1.0, 2.0]).unwrap()[1], 7.853102368087347);
    for (wins, losses, p) in [
        (0, 0, 1.0),
        (6, 0, 0.03125),
        (7, 3, 0.34375),
        (10, 10, 1.0),
        (3, 40, 3.0213413992896676e-09),
        (520, 440, 0.010743454534009773),
        (4000, 4300, 0.001029736761268162),
    ] {
        assert_close(stats::sign_test(wins, losses), p);
    }
    assert_eq!(stats::signed_rank_test(&[0.0, 0.0]), 1.0);
    assert_eq!(stats::mean_interval(&[1.0]), None);
    assert_eq!(stats::holm(&[0.125, 0.0625, 0.75, 0.15625]), [0.375, 0.25, 0.75, 0.375]);
}

#[test]
fn scores_follow_the_competition() {
    let table = [("a", "0.5/10 10/4 timeout 1/0"), ("b", "1/20 unverified 100/7 1/3")];
    let results = results("x/1 x/2 y/1 y/2", &table);
    let analysis = Analysis::of(&results);
    let [a, b] = [0, 1].map(|planner| scores(&analysis, planner));
    assert_eq!((a.coverage, a.unique, a.quality, a.agile), (3, 1, Some(3.0), 2.5));
    assert_eq!((b.coverage, b.unique, b.quality, b.agile), (3, 1, Some(1.5), 2.0));
    assert_eq!(a.par2, Some(211.5 / 4.0));
    assert_eq!(analysis.virtual_best.coverage, 4);
    assert_eq!(analysis.domains[1].planners[0].unwrap().coverage, 1);
    assert!(analysis.finding.contains(", not counting 1 unverified run."), "{}", analysis.finding);
    let trusting = Scoring { count_unverified: true, ..Scoring::default() };
    assert_eq!(scores(&Analysis::with(&results, trusting), 1).coverage, 4);
}

#[test]
fn maximised_negative_and_absent_costs() {
    let mut maximised = results("x/1 x/2", &[("a", "1/10 1/-4"), ("b", "1/5 1/-2")]);
    maximised.runs.iter_mut().for_each(|run| run.judgement.maximize = true);
    maximised.layout.planners[0].optimal = true;
    let analysis = Analysis::of(&maximised);
    assert_eq!(analysis.grid.best_cost, [Some(10.0), Some(-2.0)]);
    assert_eq!(scores(&analysis, 0).quality, Some(1.5));
    assert_eq!(analysis.checks[0].cases[0].detail, "cost -4, but b found -2");
    assert_eq!(metric(&analysis, "maximized_cost").overall.values, [Some(6.0), Some(3.0)]);
    let policies = results("x/1", &[("a", "1")]);
    assert_eq!(scores(&Analysis::of(&policies), 0).quality, None);
}

#[test]
fn a_partial_experiment_does_not_favour_whoever_ran_first() {
    let results = results("x/1 x/2 x/3", &[("a", "2 2 2"), ("b", "1 - -"), ("c", "- - -")]);
    let analysis = Analysis::of(&results);
    assert_eq!(analysis.counted_tasks, 1);
    assert_eq!([0, 1].map(|planner| scores(&analysis, planner).coverage), [1, 1]);
    assert_eq!((analysis.planners[2].scores, analysis.planners[1].runs.pending), (None, 2));
    assert_eq!(analysis.ranking, [1, 0, 2]);
    assert!(analysis.finding.starts_with("So far, b and a each solve 1 of 1 finished task."));
    assert!(analysis.checks[0].message.contains("4 of 9 runs finished. Not started: c."));
}

#[test]
fn repeats_give_a_median_and_do_not_inflate_coverage() {
    let words = "1/5,50/7,timeout 1,timeout,timeout 1,1,invalid 2,4,3";
    let results = results("x/1 x/2 x/3 x/4", &[("a", words)]);
    let analysis = Analysis::of(&results);
    let entries = analysis.grid.column(0);
    assert_eq!((entries[0].time, entries[0].cost), (Some(50.0), Some(7.0)));
    assert_eq!(entries[1].outcome, Some(Outcome::Timeout));
    assert_eq!((entries[2].outcome, entries[2].solved()), (Some(Outcome::Invalid), false));
    assert_eq!(scores(&analysis, 0).coverage, 2);
    assert_eq!(analysis.planners[0].coverage_range, Some([1, 4]));
    assert_close(analysis.planners[0].time_spread.unwrap(), (0.98 + 2.0 / 3.0) / 2.0);
    assert_eq!(kinds(&results), ["invalid", "repeats-disagree"]);
}

#[test]
fn metrics_count_common_tasks_and_survive_zeros() {
    let table = [("a", "0/1/0 1/2/100 1/3/1000 1/9/5"), ("b", "1/1/4 1/2/4 1/4/9 timeout")];
    let results = results("x/1 x/2 y/1 y/2", &table);
    let analysis = Analysis::of(&results);
    let nodes = metric(&analysis, "nodes");
    assert_eq!((nodes.overall.tasks, nodes.rule), (3, Rule::GeometricMean { floor: None }));
    assert_close(nodes.overall.values[0].unwrap(), 100.0);
    assert_close(nodes.overall.values[1].unwrap(), 6.0);
    assert_close(metric(&analysis, "time_to_solution").domains[0].values[0].unwrap(), 0.1);
    assert_eq!(metric(&analysis, "cost").overall.values, [Some(6.0), Some(7.0)]);
}

/// The figures of `nodes` under each rule, for planners that have these values on two tasks.
fn means(values: &[[f64; 2]]) -> Vec<Vec<Option<String>>> {
    let words = Vec::from_iter(values.iter().map(|[x, y]| format!("1/1/{x} 1/1/{y}")));
    let table = Vec::from_iter(["a", "b", "c"].into_iter().zip(words.iter().map(String::as_str)));
    let results = results("x/1 x/2", &table);
    let rows = Analysis::of(&results).metrics.into_iter().filter(|m| m.measure.name == "nodes");
    rows.map(|row| row.overall.values.iter().map(|v| v.map(figure::number)).collect()).collect()
}

#[test]
fn a_planners_mean_follows_from_its_own_values() {
    let some = |text: &str| Some(text.to_owned());
    for (third, own) in [
        ([0.0001, 50.0], some("0.0707")),
        ([0.2, 0.8], some("0.400")),
        ([0.0, 0.0], some("0")),
        ([-3.0, 5.0], None),
        ([0.0, 1.0], None),
        ([0.0, 0.5], None),
    ] {
        let rows = means(&[[0.0, 100.0], [4.0, 4.0], third]);
        let mean = own.is_none().then(|| {
            vec![some("50"), some("4"), Some(figure::number(third[0].midpoint(third[1])))]
        });
        assert_eq!(rows[0], [some("10"), some("4"), own]);
        assert_eq!(rows.get(1), mean.as_ref());
    }
}

#[test]
fn copies_count_once_in_a_pair_and_in_its_test() {
    let tasks = "x/1 x/2 x/3 x/4 x/5 x/6 x/7 x/8 y/1";
    let a = ("a", "1 1 1 1 1 1 1 timeout 1");
    let b = ("b", "timeout timeout timeout timeout timeout timeout timeout 1 timeout");
    let mut results = results(tasks, &[a, b]);
    results.layout.tasks[8].digest = results.layout.tasks[0].digest;
    let analysis = Analysis::of(&results);
    let pair = &analysis.pairs[0].comparison;
    assert_eq!((pair.wins, pair.losses, pair.copies), (7, 1, 1));
    assert_close(pair.coverage_test.p, 18.0 / 256.0);
    assert_eq!(
        analysis.finding,
        "a solves 8 of 9 tasks, 7 more than b (not significant, p = 0.070). In distinct tasks that \
         only one solves, it is 7 : 1."
    );
}

#[test]
fn the_finding_leads_with_the_better_plans() {
    let table = [("first", "1/10 1/10 1/5"), ("lama", "1.1/5 1/8 1/5")];
    let results = results("x/1 x/2 x/3", &table);
    assert_eq!(
        Analysis::of(&results).finding,
        "lama and first each solve 3 of 3 tasks. lama has the better plan on 2 tasks, and first on \
         0 (not significant, p = 0.50). Their quality scores are 3.00 and 2.30. On the 3 tasks that \
         both solve, neither is clearly faster."
    );
}

#[test]
fn a_lead_that_rests_on_one_domain_is_called_that() {
    let b = ("b", "timeout timeout timeout timeout timeout timeout 1");
    let results = results("x/1 x/2 x/3 x/4 x/5 x/6 y/1", &[("a", "1 1 1 1 1 1 1"), b]);
    assert_eq!(
        Analysis::of(&results).places.unwrap(),
        "a is ahead in x (+6). Without x, it is 0 : 0, which is no significant lead."
    );
}

#[test]
fn other_cpu_models_are_named_whatever_the_outcome() {
    let both = results("x/1 x/2", &[("a", "1 4"), ("b", "timeout@old 9@old")]);
    let analysis = Analysis::of(&both);
    assert!(analysis.finding.ends_with(". They ran 2 tasks on different CPU models."));
    let time = metric(&analysis, "time_to_solution");
    assert_eq!((time.overall.tasks, time.other_cpu), (0, 1));
    assert_eq!(metric(&analysis, "peak_memory").overall.tasks, 1);

    let (after, before) = (results("x/1", &[("a", "1")]), results("x/1", &[("b", "timeout@old")]));
    let grids = [&after, &before].map(|results| Grid::new(results, Scoring::default()));
    let changes = Changes::between(&grids[0], &grids[1], &[[0, 0]]);
    assert!(changes.warnings[0].starts_with("The CPU model differs: cpu against old."));
    assert!(changes.planners[0].finding.ends_with("They ran 1 task on different CPU models."));
}

#[test]
fn text_metrics_are_counted_whatever_the_outcome() {
    let mut results = results("x/1 x/2 y/1", &[("a", "1 unverified 1")]);
    results.metrics[0].kind = MetricKind::Text;
    for (run, text) in results.runs.iter_mut().zip(["stable", "stable", "unknown"]) {
        run.judgement.metrics[0] = Some(Value::Text(text.into()));
    }
    let analysis = Analysis::of(&results);
    assert_eq!(analysis.text_metrics[0].counts["stable"], [2]);
    assert_eq!(analysis.text_metrics[0].domains[1].keys().collect::<Vec<_>>(), [&"unknown"]);
}

#[test]
fn speed_leaves_out_other_cpu_models() {
    let table = [("a", "1 2 3 4 5 6 7 1@old"), ("b", "2 4 6 8 10 12 14 90")];
    let results = results("x/1 x/2 x/3 x/4 x/5 x/6 x/7 x/8", &table);
    let analysis = Analysis::of(&results);
    let comparison = &analysis.pairs[0].comparison;
    let speed = comparison.speed.as_ref().unwrap();
    assert_eq!((speed.tasks, comparison.other_cpu, speed.test.p), (7, 1, 2.0 / 128.0));
    assert_close(speed.ratio, 2.0);
    assert!(analysis.finding.contains("on the same CPU model, a is 2× as fast"));
    assert_eq!(kinds(&results), ["cpu-models"]);
}

#[test]
fn unsolvable_is_a_claim_about_the_planners_own_class() {
    let mut results = results("x/1", &[("strong", "unsolvable"), ("cyclic", "1")]);
    assert_eq!(kinds(&results), ["false-unsolvable"]);
    results.layout.planners[0].rules.solution = Solution::Strong;
    assert_eq!(kinds(&results), ["solution-classes"]);
    results.runs[1].judgement.cost = Some(3.0);
    assert_eq!(kinds(&results), ["false-unsolvable"]);
}

#[test]
fn the_competitions_rule_zeroes_whole_domains() {
    let table = [("a", "1/5 1/9 1/1"), ("b", "1/5 1/8 invalid")];
    let mut results = results("x/1 x/2 y/1", &table);
    results.layout.planners[0].optimal = true;
    results.runs[0].attempts = 2;
    let analysis = Analysis::with(&results, Scoring { zero_domains: true, ..Scoring::default() });
    assert_eq!([0, 1].map(|planner| scores(&analysis, planner).coverage), [1, 2]);
    assert_eq!(kinds(&results), ["invalid", "suboptimal", "retried"]);
}

#[test]
fn changes_match_tasks_by_content() {
    let after = results("x/2 x/1 x/3 x/4", &[("a", "1/5 timeout 1/2 -")]);
    let before = results("x/1 x/2 x/3 x/4 x/5", &[("b", "1/5 timeout 1/3 1/1 1/1")]);
    let grids = [&after, &before].map(|results| Grid::new(results, Scoring::default()));
    let planners = crate::results::match_planners(&after.layout, &before.layout);
    let changes = Changes::between(&grids[0], &grids[1], &planners);
    let changed = changes.planners[0].changed.iter().map(|t| (t.task.as_str(), t.change.name()));
    assert!(changed.eq([("x/1", "lost"), ("x/2", "gained"), ("x/3", "better plan")]));
    assert_eq!(changes.warnings, ["Left out as pending: up to 1 task."]);
}

#[test]
fn figures_keep_three_digits() {
    let values = [0.0, -0.0, 0.012345, 9.996, 12.34, 1234.5678, 99.99999999999999, -1.5, 2e15];
    let texts = ["0", "0", "0.0123", "10.0", "12.3", "1235", "100", "-1.50", "2.00e15"];
    assert_eq!(values.map(figure::number), texts);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn scores_are_bounded_and_ignore_the_order_of_planners(
        words in prop::collection::vec("-|timeout|invalid|unverified|[0-9]{1,2}/-?[0-9]/[0-9]", 24)
    ) {
        let pairs: Vec<String> = words.chunks(2).map(|repeats| repeats.join(",")).collect();
        let rows: Vec<String> = pairs.chunks(4).map(|row| row.join(" ")).collect();
        let table = [("a", &*rows[0]), ("b", &*rows[1]), ("c", &*rows[2])];
        let results = results("x/1 x/2 y/1 y/2", &table);
        let reversed = narrow(results.clone(), &[2, 1, 0]);
        let (analysis, mirror) = (Analysis::of(&results), Analysis::of(&reversed));
        for (planner, same) in analysis.planners.iter().zip(mirror.planners.iter().rev()) {
            prop_assert_eq!(planner.scores, same.scores);
            let own = planner.scores.unwrap_or_default();
            prop_assert!(own.coverage <= analysis.virtual_best.coverage);
            for score in [own.agile, own.quality.unwrap_or(0.0)] {
                prop_assert!((0.0..=own.coverage as f64).contains(&score));
            }
        }
        prop_assert!(analysis.pairs.iter().all(|p| p.comparison.wins >= p.comparison.losses));
    }

    #[test]
    fn a_view_changes_no_figure_and_each_p_follows_from_its_counts(
        words in prop::collection::vec("-|timeout|invalid|[0-9]/[0-9]/-?[0-9]|[0-9]/[1-3]/[0-9]", 18),
        zero_domains: bool,
    ) {
        let rows: Vec<String> = words.chunks(6).map(|row| row.join(" ")).collect();
        let table = [("a", &*rows[0]), ("b", &*rows[1]), ("c", &*rows[2])];
        let mut results = results("x/1 x/2 x/3 y/1 y/2 y/3", &table);
        results.layout.tasks[5].digest = results.layout.tasks[0].digest;
        let (options, shown) = (Scoring { zero_domains, ..Scoring::default() }, [2, 0]);
        let (whole, narrowed) = (Analysis::with(&results, options), narrow(results.clone(), &shown));
        let view = Analysis::with(&results, options).view(&narrowed, &shown);
        for (new, old) in shown.into_iter().enumerate() {
            prop_assert_eq!(view.planners[new].scores, whole.planners[old].scores);
            prop_assert_eq!(view.grid.sorted_times(new), whole.grid.sorted_times(old));
            for (own, same) in view.metrics.iter().zip(&whole.metrics) {
                prop_assert_eq!(own.overall.values[new], same.overall.values[old]);
            }
        }
        let json = |pair: &Pair| serde_json::to_string(pair).unwrap();
        let kept = whole.pairs.iter().filter(|pair| pair.a != "b" && pair.b != "b");
        prop_assert!(view.pairs.iter().map(json).eq(kept.map(json)));
        for Pair { comparison: it, .. } in &whole.pairs {
            prop_assert_eq!(it.coverage_test.p, stats::sign_test(it.wins, it.losses));
            prop_assert_eq!(it.plans_test.p, stats::sign_test(it.better_plans, it.worse_plans));
        }
    }
}
