//! Reads Downward Lab's `properties` files: a JSON object with an object of attributes for each run.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;
use std::io::{self, Read};
use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::bytes::{Captures, Regex};
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::base::diagnostic::suggest;
use crate::base::files::stem;
use crate::lab::{MetricKind, Value};

const MAX_BYTES: u64 = 2 << 30;
/// The attributes that name a run.
const NAMING: [&str; 3] = ["algorithm", "domain", "problem"];

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum PropertiesError {
    #[error("it cannot be unpacked: {0}")]
    #[diagnostic(help("copy it again; it may be cut short, or not what its name says"))]
    Unpack(#[from] io::Error),
    #[error("it holds over 2 GiB")]
    #[diagnostic(help("fetch fewer runs or attributes into it, with a filter of Lab's"))]
    TooLarge,
    #[error("it is not a whole `properties` file: {0}")]
    #[diagnostic(help("take the file that Lab's `fetch` step writes, in the folder NAME-eval"))]
    Json(#[from] serde_json::Error),
    #[error("it has two runs of `{algorithm}` on {task}")]
    #[diagnostic(help("remove one, or give each repeat an `algorithm` of its own"))]
    Twice { algorithm: String, task: String },
    #[error("it has no runs")]
    #[diagnostic(help("run Lab's `fetch` step, and take the file in the folder NAME-eval"))]
    Empty,
}

impl crate::base::diagnostic::Cause for PropertiesError {}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Properties {
    /// In the order of the file.
    pub algorithms: IndexSet<String>,
    /// Each domain and problem, the latter less `.pddl`.
    pub tasks: IndexSet<(String, String)>,
    /// A table of numbers, such as `initial_h_values`, gives `initial_h_values.lmcut` and so on.
    pub attributes: IndexSet<String>,
    /// For each attribute, the kind of its first value.
    pub kinds: Vec<MetricKind>,
    pub runs: Vec<LabRun>,
}

/// One run, by places in the lists of [`Properties`].
#[derive(Debug, Serialize, Deserialize)]
pub struct LabRun {
    pub algorithm: usize,
    pub task: usize,
    pub values: Vec<(usize, Value)>,
}

impl LabRun {
    pub fn get(&self, attribute: Option<usize>) -> Option<&Value> {
        let attribute = attribute?;
        self.values.iter().find(|(own, _)| *own == attribute).map(|(_, value)| value)
    }

    pub fn number(&self, attribute: Option<usize>) -> Option<f64> {
        self.get(attribute)?.number()
    }

    /// Whether it has a number other than 0 for `attribute`.
    pub fn is(&self, attribute: Option<usize>) -> bool {
        self.number(attribute).is_some_and(|number| number != 0.0)
    }
}

/// All that `reader` gives, up to the limit on a file.
pub fn unpack(reader: impl Read) -> Result<Vec<u8>, PropertiesError> {
    let mut json = Vec::new();
    reader.take(MAX_BYTES + 1).read_to_end(&mut json)?;
    if json.len() as u64 > MAX_BYTES { Err(PropertiesError::TooLarge) } else { Ok(json) }
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. They become absent values.
fn without_infinities(json: &[u8]) -> Cow<'_, [u8]> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?s-u)("(?:[^"\\]|\\.)*")|NaN|-?Infinity"#).expect("the pattern is valid")
    });
    if ["NaN", "Infinity"].iter().all(|word| memchr::memmem::find(json, word.as_bytes()).is_none())
    {
        return json.into();
    }
    TOKEN.replace_all(json, |found: &Captures| {
        found.get(1).map_or(&b"null"[..], |text| text.as_bytes()).to_vec()
    })
}

impl Properties {
    pub fn from_xz(packed: &[u8]) -> Result<Properties, PropertiesError> {
        Properties::parse(&unpack(liblzma::read::XzDecoder::new_multi_decoder(packed))?)
    }

    pub fn parse(json: &[u8]) -> Result<Properties, PropertiesError> {
        let json = without_infinities(json.strip_prefix(b"\xef\xbb\xbf").unwrap_or(json));
        let mut reader = serde_json::Deserializer::from_slice(&json);
        let properties = reader.deserialize_map(Runs)?;
        reader.end()?;
        let mut seen = HashSet::new();
        if let Some(run) = properties.runs.iter().find(|it| !seen.insert((it.algorithm, it.task))) {
            let (domain, problem) = &properties.tasks[run.task];
            let algorithm = properties.algorithms[run.algorithm].clone();
            return Err(PropertiesError::Twice { algorithm, task: format!("{domain}/{problem}") });
        }
        if properties.runs.is_empty() { Err(PropertiesError::Empty) } else { Ok(properties) }
    }

    pub fn attribute(&self, name: &str) -> Option<usize> {
        self.attributes.get_index_of(name)
    }

    /// What to write for the attribute `name`, which is missing or not the number that it must be.
    pub fn suggest(&self, name: &str, is_number: bool) -> String {
        let all = self.attributes.iter().zip(&self.kinds);
        let fitting = all.filter(|(_, kind)| !is_number || **kind == MetricKind::Number);
        suggest(name, fitting.map(|(name, _)| name))
    }
}

struct Runs;

impl<'de> Visitor<'de> for Runs {
    type Value = Properties;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object of runs")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Properties, A::Error> {
        let mut all = Properties::default();
        while map.next_key::<IgnoredAny>()?.is_some() {
            let run = map.next_value_seed(OneRun(&mut all))?;
            for (attribute, value) in &run.values {
                all.kinds.extend((*attribute == all.kinds.len()).then(|| MetricKind::of(value)));
            }
            all.runs.push(run);
        }
        Ok(all)
    }
}

struct OneRun<'a>(&'a mut Properties);

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

fn place(set: &mut IndexSet<String>, name: &str) -> usize {
    set.get_index_of(name).unwrap_or_else(|| set.insert_full(name.to_owned()).0)
}

impl<'de> DeserializeSeed<'de> for OneRun<'_> {
    type Value = LabRun;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<LabRun, D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for OneRun<'_> {
    type Value = LabRun;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the attributes of a run")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<LabRun, A::Error> {
        let OneRun(Properties { algorithms, tasks, attributes, .. }) = self;
        let (mut names, mut values) = ([const { None }; 3], Vec::with_capacity(16));
        while let Some(Key(name)) = map.next_key()? {
            if let Some(at) = NAMING.iter().position(|own| *own == name) {
                names[at] = Some(map.next_value::<Key>()?.0);
            } else if name == "id" {
                map.next_value::<IgnoredAny>()?;
            } else {
                match map.next_value::<Attribute>()?.0 {
                    Some(Value::Family(members)) => {
                        values.extend(members.into_iter().map(|(key, number)| {
                            (place(attributes, &format!("{name}.{key}")), Value::Number(number))
                        }))
                    }
                    value => values.extend(value.map(|value| (place(attributes, &name), value))),
                }
            }
        }
        let name = |at: usize| {
            let name = names[at].as_deref().map(str::trim);
            name.filter(|name| !name.is_empty() && !name.contains(char::is_control)).ok_or_else(
                || {
                    de::Error::custom(format!(
                        "a run without one line of text for `{}` ends",
                        NAMING[at]
                    ))
                },
            )
        };
        let (algorithm, domain, problem) = (name(0)?, name(1)?, name(2)?);
        let task = (domain.to_owned(), stem(problem, "pddl").unwrap_or(problem).to_owned());
        Ok(LabRun {
            algorithm: place(algorithms, algorithm),
            task: tasks.insert_full(task).0,
            values,
        })
    }
}

/// Any JSON. What no metric can hold is absent.
struct Attribute(Option<Value>);

impl<'de> Deserialize<'de> for Attribute {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Attribute, D::Error> {
        deserializer.deserialize_any(AnyValue).map(Attribute)
    }
}

struct AnyValue;

impl<'de> Visitor<'de> for AnyValue {
    type Value = Option<Value>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        Ok(Some(Value::Number(u8::from(value).into())))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Self::Value, E> {
        Ok(Some(Value::Number(value as f64)))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Self::Value, E> {
        Ok(Some(Value::Number(value as f64)))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Self::Value, E> {
        Ok(Some(Value::Number(value)))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Some(Value::Text(text.into())))
    }

    /// Numbers are a list, and texts are lines.
    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<Self::Value, A::Error> {
        let (mut numbers, mut lines, mut length) = (Vec::new(), Vec::new(), 0);
        while let Some(Attribute(value)) = seq.next_element()? {
            length += 1;
            match value {
                Some(Value::Number(number)) => numbers.push(number),
                Some(Value::Text(text)) => lines.push(text),
                _ => {}
            }
        }
        Ok(match length {
            0 => None,
            _ if numbers.len() == length => Some(Value::List(numbers.into())),
            _ => (lines.len() == length).then(|| Value::Text(lines.join("\n").into())),
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut members = Vec::new();
        while let Some((key, Attribute(value))) = map.next_entry()? {
            members.extend(value.and_then(|value| Some((key, value.number()?))));
        }
        Ok(Some(Value::Family(members.into())))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const FILE: &str = r#"{"a": {"id": ["x"], "algorithm": "NaN", "domain": "d", "problem": "p.pddl",
        "h": {"ff": 3}, "costs": [2, 1], "gap": -Infinity, "ok": true, "errors": ["a", "b"]}}"#;

    #[test]
    fn reads_what_python_writes() {
        let all = Properties::parse(FILE.as_bytes()).unwrap();
        assert_eq!((&*all.algorithms[0], &*all.tasks[0].1), ("NaN", "p"));
        let shown = |(at, value): &(usize, Value)| format!("{} {value}", all.attributes[*at]);
        let values = Vec::from_iter(all.runs[0].values.iter().map(shown));
        assert_eq!(values, ["h.ff 3", "costs [2, 1]", "ok 1", "errors a\nb"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_file_that_is_cut_short_is_refused(length in 0..FILE.len()) {
            prop_assert!(Properties::parse(&FILE.as_bytes()[..length]).is_err());
        }
    }
}
