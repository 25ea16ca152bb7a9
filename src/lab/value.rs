//! What a run has for a metric.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A metric's value. Numbers are finite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Value {
    Number(f64),
    Text(Box<str>),
    List(Box<[f64]>),
    /// Of a metric whose name ends in `*`: a number for each ending that its pattern found.
    Family(Box<[(Box<str>, f64)]>),
}

impl Value {
    pub fn number(&self) -> Option<f64> {
        match self {
            Value::Number(number) => Some(*number),
            _ => None,
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Number(number) => number.fmt(f),
            Value::Text(text) => text.fmt(f),
            Value::List(numbers) => {
                write!(f, "[{}]", Vec::from_iter(numbers.iter().map(f64::to_string)).join(", "))
            }
            Value::Family(members) => {
                let members = members.iter().map(|(ending, number)| format!("{ending}: {number}"));
                f.write_str(&Vec::from_iter(members).join(", "))
            }
        }
    }
}
