//! Exact rational numbers, in machine words for as long as they fit.

use crate::limits;
use num_bigint::BigInt;
use num_rational::{BigRational, Ratio};
use num_traits::{CheckedAdd, CheckedDiv, CheckedMul, CheckedSub, ToPrimitive};
use std::{cmp::Ordering, fmt, sync::Arc};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Operator {
    pub const ALL: [Self; 4] = [Self::Add, Self::Subtract, Self::Multiply, Self::Divide];

    pub fn symbol(self) -> &'static str {
        ["+", "-", "*", "/"][self as usize]
    }
}

/// An exact number: 0.1 + 0.2 is 0.3.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Number(Repr);

/// Always the smallest form, so that equal numbers are represented alike.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Repr {
    /// Numerator and positive denominator, in lowest terms.
    Small(i64, i64),
    Big(Arc<BigRational>),
}

impl Number {
    pub const ZERO: Self = Self(Repr::Small(0, 1));

    /// Reads a decimal such as `-1.5`, `.5` or `2e-3`.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(integer) = text.parse::<i64>() {
            return Some(integer.into());
        }
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        if !whole.bytes().chain(fraction.bytes()).all(|b| b.is_ascii_digit()) {
            return None;
        }
        let exponent: i32 = exponent.parse().ok()?;
        if unsigned.len().max(exponent.unsigned_abs() as usize) > limits::DIGITS {
            return None;
        }
        let digits = mantissa.replacen('.', "", 1);
        let power = exponent - fraction.len() as i32;
        if let (Ok(numerator), -18..=0) = (digits.parse::<i64>(), power) {
            let ratio = Ratio::new(numerator, 10_i64.pow(power.unsigned_abs()));
            return Some(Self(Repr::Small(*ratio.numer(), *ratio.denom())));
        }
        let ten = BigRational::from_integer(10.into());
        Some(Self::from_big(ten.pow(power) * digits.parse::<BigInt>().ok()?))
    }

    /// None for a division by zero.
    #[inline]
    pub fn apply(&self, operator: Operator, other: &Self) -> Option<Self> {
        if let (Repr::Small(a, 1), Repr::Small(b, 1)) = (&self.0, &other.0) {
            let result = match operator {
                Operator::Add => i64::checked_add(*a, *b),
                Operator::Subtract => i64::checked_sub(*a, *b),
                Operator::Multiply => i64::checked_mul(*a, *b),
                Operator::Divide => None,
            };
            if let Some(result) = result {
                return Some(result.into());
            }
        }
        self.apply_to_fractions(operator, other)
    }

    pub(crate) fn plus(&self, other: &Self) -> Self {
        self.apply(Operator::Add, other).expect("only a division can fail")
    }

    pub(crate) fn minus(&self, other: &Self) -> Self {
        self.apply(Operator::Subtract, other).expect("only a division can fail")
    }

    fn apply_to_fractions(&self, operator: Operator, other: &Self) -> Option<Self> {
        fn checked<T>(a: &T, operator: Operator, b: &T) -> Option<T>
        where
            T: CheckedAdd + CheckedSub + CheckedMul + CheckedDiv,
        {
            match operator {
                Operator::Add => a.checked_add(b),
                Operator::Subtract => a.checked_sub(b),
                Operator::Multiply => a.checked_mul(b),
                Operator::Divide => a.checked_div(b),
            }
        }
        if let (Some(a), Some(b)) = (self.small(), other.small())
            && let Some(result) = checked(&a, operator, &b)
        {
            return Some(Self(Repr::Small(*result.numer(), *result.denom())));
        }
        checked(&self.big(), operator, &other.big()).map(Self::from_big)
    }

    /// Whether the two differ by at most `1 / parts`.
    #[inline]
    pub(crate) fn is_near(&self, other: &Self, parts: u32) -> bool {
        if let (&Repr::Small(a, b), &Repr::Small(c, d)) = (&self.0, &other.0) {
            let [a, b, c, d] = [a, b, c, d].map(i128::from);
            return (a * d).abs_diff(c * b).saturating_mul(parts.into()) <= (b * d).unsigned_abs();
        }
        let (left, right) = (self.big(), other.big());
        let gap = (left.numer() * right.denom() - right.numer() * left.denom()) * parts;
        gap.magnitude() <= (left.denom() * right.denom()).magnitude()
    }

    /// The nearest float.
    pub fn to_f64(&self) -> f64 {
        match self.0 {
            Repr::Small(integer, 1) => integer as f64,
            _ => self.big().to_f64().unwrap_or(f64::NAN),
        }
    }

    /// The value, if it is a whole number that fits.
    pub fn to_i64(&self) -> Option<i64> {
        match self.0 {
            Repr::Small(integer, 1) => Some(integer),
            _ => None,
        }
    }

    /// The size of a number that does not fit in machine words, else zero.
    pub fn bits(&self) -> u64 {
        match &self.0 {
            Repr::Small(..) => 0,
            Repr::Big(big) => big.numer().bits() + big.denom().bits(),
        }
    }

    /// Leaves out the one numerator that cannot be negated.
    fn small(&self) -> Option<Ratio<i64>> {
        match self.0 {
            Repr::Small(n, d) if n != i64::MIN => Some(Ratio::new_raw(n, d)),
            _ => None,
        }
    }

    fn big(&self) -> BigRational {
        match &self.0 {
            Repr::Small(n, d) => Ratio::new_raw((*n).into(), (*d).into()),
            Repr::Big(big) => (**big).clone(),
        }
    }

    fn from_big(big: BigRational) -> Self {
        match (big.numer().to_i64(), big.denom().to_i64()) {
            (Some(n), Some(d)) => Self(Repr::Small(n, d)),
            _ => Self(Repr::Big(Arc::new(big))),
        }
    }
}

impl From<i64> for Number {
    fn from(integer: i64) -> Self {
        Self(Repr::Small(integer, 1))
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        if let (&Repr::Small(a, b), &Repr::Small(c, d)) = (&self.0, &other.0) {
            return (i128::from(a) * i128::from(d)).cmp(&(i128::from(c) * i128::from(b)));
        }
        // The library's own comparison recurses as deep as the numbers are long.
        let (left, right) = (self.big(), other.big());
        (left.numer() * right.denom()).cmp(&(right.numer() * left.denom()))
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The decimal if it is exact, else the fraction, else "about" the decimal.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimal = self.to_f64().to_string();
        match self.0 {
            Repr::Small(integer, 1) => write!(f, "{integer}"),
            _ if Self::parse(&decimal).as_ref() == Some(self) => f.write_str(&decimal),
            Repr::Small(n, d) => write!(f, "{n}/{d}"),
            Repr::Big(_) => write!(f, "about {decimal}"),
        }
    }
}
