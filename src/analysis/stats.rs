//! The statistics behind comparisons. All tests are two-sided.

use statrs::distribution::{Binomial, ContinuousCDF, DiscreteCDF, Normal, StudentsT};

/// The most differences for which the signed-rank test is exact.
const EXACT_UP_TO: usize = 50;

pub fn median(mut values: Vec<f64>) -> Option<f64> {
    values.sort_unstable_by(f64::total_cmp);
    let upper = *values.get(values.len() / 2)?;
    Some(values[(values.len() - 1) / 2].midpoint(upper))
}

pub fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

/// The sample standard deviation. Needs two values.
pub fn deviation(values: &[f64]) -> Option<f64> {
    let mean = mean(values).filter(|_| values.len() > 1)?;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    // The mean of equal values may be a hair off them.
    let differ = values.iter().any(|value| *value != values[0]);
    Some(if differ { (squares / (values.len() - 1) as f64).sqrt() } else { 0.0 })
}

/// Student's 95% interval for the mean. Needs two values.
pub fn mean_interval(values: &[f64]) -> Option<[f64; 2]> {
    let (mean, n) = (mean(values)?, values.len() as f64);
    let quantile = StudentsT::new(0.0, 1.0, n - 1.0).ok()?.inverse_cdf(0.975);
    let margin = quantile * deviation(values)? / n.sqrt();
    Some([mean - margin, mean + margin])
}

/// The p-value of the exact sign test, which on solved tasks is McNemar's.
pub fn sign_test(wins: usize, losses: usize) -> f64 {
    let tail = |tosses: Binomial| tosses.cdf(wins.min(losses) as u64);
    Binomial::new(0.5, (wins + losses) as u64).map_or(1.0, |tosses| (2.0 * tail(tosses)).min(1.0))
}

/// The p-value of Wilcoxon's signed-rank test. Zeros are dropped and ties share their rank.
pub fn signed_rank_test(differences: &[f64]) -> f64 {
    let mut sorted: Vec<f64> = differences.iter().copied().filter(|&d| d != 0.0).collect();
    sorted.sort_unstable_by_key(|difference| difference.abs().to_bits());
    // Ranks are doubled, which keeps shared ones whole.
    let mut ranks = Vec::with_capacity(sorted.len());
    for tied in sorted.chunk_by(|a, b| a.abs() == b.abs()) {
        let rank = 2 * ranks.len() + tied.len() + 1;
        ranks.extend(std::iter::repeat_n(rank, tied.len()));
    }
    let total: usize = ranks.iter().sum();
    let positive: usize = ranks.iter().zip(&sorted).filter(|(_, d)| **d > 0.0).map(|r| r.0).sum();
    let smaller = positive.min(total - positive);
    let tail = if ranks.len() <= EXACT_UP_TO {
        let mut subsets_with_sum = vec![0u64; smaller + 1];
        subsets_with_sum[0] = 1;
        for &rank in &ranks {
            for sum in (rank..=smaller).rev() {
                subsets_with_sum[sum] += subsets_with_sum[sum - rank];
            }
        }
        subsets_with_sum.iter().sum::<u64>() as f64 / (1u64 << ranks.len()) as f64
    } else {
        let variance = ranks.iter().map(|&rank| (rank as f64).powi(2)).sum::<f64>() / 4.0;
        Normal::standard().cdf((smaller as f64 - total as f64 / 2.0) / variance.sqrt())
    };
    (2.0 * tail).min(1.0)
}

/// Holm's correction of a family of p-values.
pub fn holm(p_values: &[f64]) -> Vec<f64> {
    let mut order: Vec<usize> = (0..p_values.len()).collect();
    order.sort_by(|&a, &b| p_values[a].total_cmp(&p_values[b]));
    let mut corrected = vec![0.0; p_values.len()];
    let mut highest: f64 = 0.0;
    for (rank, &index) in order.iter().enumerate() {
        highest = highest.max(p_values[index] * (p_values.len() - rank) as f64);
        corrected[index] = highest.min(1.0);
    }
    corrected
}
