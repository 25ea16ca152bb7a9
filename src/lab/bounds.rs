//! Reference bounds on plan costs, in the JSON forms that the competitions publish.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Bound;
use super::loader::Loader;
use super::schema::BoundsKeys;
use crate::base::decode::{At, Doc, TextOr};
use crate::base::diagnostic::Diagnostic;
use crate::base::files::stem;
use crate::base::input::{Form, InputFile};

pub const BOUNDS_FOLDER: &str = "catalog/bounds";

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum BoundsError {
    #[error("these are not bounds: {0}")]
    #[diagnostic(help("write an object like {{\"gripper/prob01.pddl\": 11}}"))]
    Json(#[from] serde_json::Error),
    #[error("the bound of `{0}` is neither a cost nor [lower, upper]")]
    #[diagnostic(help("write a number, or two of which the first is not the higher"))]
    Form(String),
    #[error("`{0}` gives another bound for a task that has one")]
    #[diagnostic(help("remove one of the two"))]
    Twice(String),
    #[error("no bound is for any of the tasks: `{task}` is one, and `{key}` a bound")]
    #[diagnostic(help(
        "if a folder comes before the domain, name it: --bounds-within FOLDER, or bounds = {{ file = \"...\", within = \"FOLDER\" }}"
    ))]
    Unrelated { task: String, key: String },
}

impl crate::base::diagnostic::Cause for BoundsError {}

/// `import` joins a collection's folders with `-`, so `opt/folding/p01.pddl` is `opt-folding/p01`.
fn flat(name: &str) -> String {
    let name = name.trim();
    stem(name, "pddl").unwrap_or(name).replace(['/', ':'], "-")
}

/// Reads an object's entries. A map would drop one of two with the same key.
struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<(String, serde_json::Value)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

/// The bounds in `json` of those `tasks` that have one, by `domain/problem`.
pub fn bounds_of<'t>(
    json: &[u8],
    within: &str,
    tasks: impl IntoIterator<Item = &'t (String, String)>,
) -> Result<BTreeMap<String, Bound>, BoundsError> {
    let json = Form::Text.apply(json);
    let mut reader = serde_json::Deserializer::from_slice(&json);
    let entries = reader.deserialize_map(Entries)?;
    reader.end()?;
    let folder = format!("{}/", within.trim().trim_end_matches('/'));
    let mut all = HashMap::new();
    for (key, value) in &entries {
        let pair = <[Option<f64>; 2]>::deserialize(value)
            .or_else(|_| Option::deserialize(value).map(|cost| [None, cost]));
        let pair = pair.ok().filter(|[low, high]| high.is_none() || low <= high);
        let [lower, upper] = pair.ok_or_else(|| BoundsError::Form(key.clone()))?;
        let bound = Bound { lower, upper };
        if let Some(name) = if folder == "/" { Some(&**key) } else { key.strip_prefix(&folder) }
            && lower.or(upper).is_some()
            && all.insert(flat(name), bound).is_some_and(|other| other != bound)
        {
            return Err(BoundsError::Twice(key.clone()));
        }
    }
    let names = Vec::from_iter(tasks.into_iter().map(|(domain, it)| format!("{domain}/{it}")));
    let found = names.iter().filter_map(|name| Some((name.clone(), *all.get(&flat(name))?)));
    let found = BTreeMap::from_iter(found);
    match names.first().filter(|_| found.is_empty()) {
        Some(task) => {
            let key = entries.into_iter().next().unwrap_or_default().0;
            Err(BoundsError::Unrelated { task: task.clone(), key })
        }
        None => Ok(found),
    }
}

impl Loader {
    /// The file that an experiment's `bounds` names, and what it has for `tasks`.
    pub fn bounds(
        &mut self,
        doc: &Doc,
        keys: &At<TextOr<BoundsKeys>>,
        tasks: &[(String, String)],
    ) -> Option<(InputFile, BTreeMap<String, Bound>)> {
        let (name, within) = match &keys.value {
            TextOr::Text(file) => (file.trim(), ""),
            TextOr::Full(BoundsKeys { file, within }) => (file.trim(), within.as_str()),
        };
        let path = self.files.root.join(name);
        let listed = self.files.entry(name, path.clone());
        let listed = self.keep(listed.map_err(|fault| Diagnostic {
            hints: fault.hints,
            ..doc.fault(&keys.span, format!("{name}: {}", fault.message))
        }))?;
        let file = self.files.inputs(&path, &[listed], Form::Text, &mut self.faults).pop()?;
        let read = || -> Result<_, Diagnostic> { Ok(bounds_of(&file.read()?, within, tasks)?) };
        let bounds =
            self.keep(read().map_err(|fault| Diagnostic { file: name.into(), ..fault }))?;
        Some((file, bounds))
    }
}
