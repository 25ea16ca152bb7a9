//! The range and the ticks of a figure's axis.

use serde::Serialize;

use crate::lab::views::Label;

/// More would collide in a column of a paper.
const MOST_TICKS: usize = 6;

#[derive(Clone, Debug, Serialize)]
pub struct Axis {
    pub label: Label,
    pub log: bool,
    pub low: f64,
    pub high: f64,
    #[serde(skip)]
    pub ticks: Vec<(f64, Label)>,
    /// Whether it ends in a place for unsolved tasks.
    #[serde(skip)]
    pub has_edge: bool,
}

fn power(exponent: i32) -> f64 {
    format!("1e{exponent}").parse().unwrap_or(1.0)
}

/// Without the noise of multiplying by a step such as 0.1.
fn tidy(value: f64) -> f64 {
    format!("{value:.11e}").parse::<f64>().map_or(value, |value| value + 0.0)
}

fn plain(value: f64) -> Label {
    let is_long = value != 0.0 && !(1e-3..1e5).contains(&value.abs());
    let text = if is_long { format!("{value:e}") } else { value.to_string() };
    Label { latex: text.strip_prefix('-').map(|rest| format!("$-${rest}")), text }
}

fn raised(exponent: i32) -> Label {
    let digits = Vec::from_iter("⁰¹²³⁴⁵⁶⁷⁸⁹".chars());
    let raise = |c: char| c.to_digit(10).map_or('⁻', |digit| digits[digit as usize]);
    let text = format!("10{}", String::from_iter(exponent.to_string().chars().map(raise)));
    Label { text, latex: Some(format!("$10^{{{exponent}}}$")) }
}

impl Axis {
    /// One that holds `values`. It is logarithmic if that is `wanted` and all are above 0.
    pub(super) fn over(label: Label, wanted: bool, values: impl Iterator<Item = f64>) -> Axis {
        let range = values.map(|it| [it, it]).reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]);
        let [low, high] = range.unwrap_or([1.0, 1.0]);
        let log = wanted && low > 0.0;
        let ([low, high], ticks) = if log { decades(low, high) } else { steps(low, high) };
        Axis { label, log, low, high, ticks, has_edge: false }
    }

    /// From 0, with no tick between whole numbers.
    pub(super) fn counting(label: Label, most: f64) -> Axis {
        let mut axis = Axis::over(label, false, [0.0, most.max(1.0)].into_iter());
        axis.ticks.retain(|(value, _)| value.fract() == 0.0);
        axis
    }

    /// Ends it at `high`, such as at a time limit.
    pub(super) fn ending_at(mut self, high: f64) -> Axis {
        if high > self.low {
            self.high = high;
            self.ticks.retain(|(value, _)| *value <= high);
        }
        self
    }

    /// Has its ticks at `values`, but for those that would collide.
    pub(super) fn marking(mut self, values: &[f64]) -> Axis {
        if let [low, .., high] = *values {
            (self.low, self.high) = (low, high);
        }
        self.ticks.clear();
        for &value in values {
            let gap = |last: &(f64, _)| self.share(value) - self.share(last.0);
            if self.ticks.last().is_none_or(|last| gap(last) > 0.1) {
                self.ticks.push((value, plain(value)));
            }
        }
        self
    }

    /// Where `value` lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        let scale = |value: f64| if self.log { value.ln() } else { value / 2.0 };
        ((scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))).clamp(0.0, 1.0)
    }
}

type Scale = ([f64; 2], Vec<(f64, Label)>);

fn decades(low: f64, high: f64) -> Scale {
    let first = ((low.log10() + 1e-9).floor() as i32).clamp(-300, 299);
    let last = ((high.log10() - 1e-9).ceil() as i32).clamp(first + 1, 300);
    let stride = ((last - first + 1) as usize).div_ceil(MOST_TICKS + 1) as i32;
    let tick = |exponent: i32| match first >= -2 && last <= 3 {
        true => (power(exponent), plain(power(exponent))),
        false => (power(exponent), raised(exponent)),
    };
    let ticks = (first..=last).filter(|exponent| exponent % stride == 0).map(tick);
    ([power(first), power(last)], ticks.collect())
}

fn steps(low: f64, high: f64) -> Scale {
    let is_point = high - low <= 1e-9 * high.abs().max(low.abs());
    let room = if is_point { (low.abs() / 2.0).max(1.0) } else { 0.0 };
    let [low, high] = [low - room, high + room];
    let least = high / (MOST_TICKS - 1) as f64 - low / (MOST_TICKS - 1) as f64;
    let decade = power(least.log10().floor() as i32);
    let sizes = [1.0, 2.0, 5.0].map(|it| it * decade);
    let step = sizes.into_iter().find(|size| *size >= least).unwrap_or(10.0 * decade);
    let [first, last] = [(low / step + 1e-9).floor(), (high / step - 1e-9).ceil()];
    let places = (0..=MOST_TICKS + 1).map(|at| first + at as f64).take_while(|at| *at <= last);
    let ticks = places.map(|at| tidy(at * step)).map(|value| (value, plain(value)));
    ([tidy(first * step), tidy(last * step)], ticks.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_holds_its_values_with_a_few_round_ticks() {
        let texts =
            |axis: Axis| Vec::from_iter(axis.ticks.into_iter().map(|it| it.1.text)).join(" ");
        let over = |log, values: &[f64]| Axis::over("".into(), log, values.iter().copied());
        assert_eq!(texts(over(false, &[0.1, 0.55])), "0.1 0.2 0.3 0.4 0.5 0.6");
        assert_eq!(texts(over(true, &[0.01, 30.0])), "0.01 0.1 1 10 100");
        assert_eq!(texts(over(true, &[1.0, 3e7])), "10⁰ 10² 10⁴ 10⁶ 10⁸");
        assert_eq!(texts(over(true, &[-3.0, 40.0])), "-10 0 10 20 30 40");
        assert_eq!(texts(Axis::counting("".into(), 2.0)), "0 1 2");
        let values = [-1e15, -7.0, 0.0, 1e-9, 0.3, 1.0, 1.0 + 1e-13, 999.0, 9.2e18];
        for (a, b) in values.iter().flat_map(|a| values.map(|b| (*a, b))) {
            for axis in [over(true, &[a, b]), over(false, &[a, b])] {
                let slack = 1e-8 * (axis.high - axis.low);
                assert!(axis.low <= a.min(b) + slack && a.max(b) - slack <= axis.high, "{axis:?}");
                assert!(
                    axis.share(a).is_finite() && (2..=8).contains(&axis.ticks.len()),
                    "{axis:?}"
                );
            }
        }
    }
}
