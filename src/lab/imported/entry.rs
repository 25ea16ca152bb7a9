//! Loads one folder of `catalog/imports`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Attributes, Import, Limit, Properties};
use crate::base::decode::{Doc, Text};
use crate::base::diagnostic::Diagnostic;
use crate::base::id::{Id, IdBuilder};
use crate::base::input::Form;
use crate::lab::loader::Loader;
use crate::lab::quantity::{Size, Time};
use crate::lab::{Kind, MetricKind};

pub const PROPERTIES_FILE: &str = "properties.xz";
pub const DEFAULT_SOLVED: &str = "coverage";
pub const DEFAULT_OUTCOME: &str = "error";
pub const DEFAULT_COST: &str = "cost";

/// `catalog/imports/<name>/import.toml`
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ImportFile {
    pub description: String,
    /// The attribute that is not 0 for a solved run. Default: coverage.
    pub solved: Option<Text>,
    /// The attribute whose text says how any other run ended. Default: error.
    pub outcome: Option<Text>,
    /// The attribute with the plan's cost. Default: cost.
    pub cost: Option<Text>,
    /// The attribute with the seconds to a solution.
    pub time: Option<Text>,
    /// The attributes that become metrics.
    pub metrics: Vec<Text>,
    /// The CPU model of its runs. Their times are compared only with others from that model.
    pub cpu: Option<String>,
    /// The time limit of its runs, where the file has none or a wrong one.
    pub time_limit: Option<Time>,
    /// Likewise, their memory limit.
    pub memory_limit: Option<Size>,
}

/// Where the cache keeps the parsed form of the file with this digest.
pub fn cache_key(file: Id) -> Id {
    IdBuilder::new("properties").id(file).finish()
}

impl Import {
    /// The highest limit that the runs of `algorithm` had, and the lowest if that is another.
    pub(super) fn limit(&self, limit: Limit, algorithm: usize) -> (Option<u64>, Option<u64>) {
        let given = match limit {
            Limit::Time => self.keys.time_limit.map(|time| time.millis),
            Limit::Memory => self.keys.memory_limit.map(|size| size.bytes),
        };
        let range = given.map(|it| [it; 2]).or_else(|| limit.stated(&self.properties, algorithm));
        range.map_or((None, None), |[low, high]| (Some(high), (low < high).then_some(low)))
    }
}

impl Loader {
    pub fn import(&mut self, name: &str) -> Option<Arc<Import>> {
        if let Some(known) = self.imports.get(name) {
            return known.clone();
        }
        let import = self.read_import(name).map(Arc::new);
        self.imports.insert(name.to_owned(), import.clone());
        self.lab.imports.extend(import.clone().map(|import| (name.to_owned(), import)));
        import
    }

    fn read_import(&mut self, name: &str) -> Option<Import> {
        let dir = self.paths(Kind::Import).get(name)?.clone();
        let (doc, keys): (Doc, ImportFile) = self.read(&dir.join("import.toml"))?;
        let listed = self.keep(self.files.entry(PROPERTIES_FILE, dir.join(PROPERTIES_FILE)))?;
        let file = self.files.inputs(&dir, &[listed], Form::Raw, &mut self.faults).pop()?;
        let (cache, key) = (&self.files.cache, cache_key(file.digest));
        let parse = || -> Result<Properties, Diagnostic> {
            let parsed = Properties::from_xz(&file.read()?)?;
            cache.save(key, &parsed);
            Ok(parsed)
        };
        let parsed = cache.load(key).map_or_else(parse, Ok);
        let shown = self.files.relative(&file.path);
        let properties = self.keep(parsed.map_err(|fault| Diagnostic { file: shown, ..fault }))?;
        let attributes = self.attributes(&doc, &keys, &properties)?;
        let (name, description) = (name.to_owned(), keys.description.clone());
        Some(Import { name, description, file, properties: properties.into(), attributes, keys })
    }

    fn attributes(&mut self, doc: &Doc, keys: &ImportFile, all: &Properties) -> Option<Attributes> {
        let (kinds, faults) = (&all.kinds, self.faults.len());
        let mut named = |text: &Text, is_number: bool| {
            let name = text.trim();
            let message = match all.attribute(name) {
                None => format!("no run has the attribute `{name}`"),
                Some(at) if is_number && kinds[at] != MetricKind::Number => {
                    format!("the attribute `{name}` is not a number")
                }
                Some(_) => return name.to_owned(),
            };
            self.faults.push(doc.fault(&text.span, message).fix(all.suggest(name, is_number)));
            String::new()
        };
        let mut or = |text: &Option<Text>, is_number, default: &str| {
            text.as_ref().map_or(default.to_owned(), |text| named(text, is_number))
        };
        let attributes = Attributes {
            solved: or(&keys.solved, true, DEFAULT_SOLVED),
            outcome: or(&keys.outcome, false, DEFAULT_OUTCOME),
            cost: or(&keys.cost, true, DEFAULT_COST),
            time: keys.time.as_ref().map(|time| named(time, true)),
            metrics: keys.metrics.iter().map(|metric| named(metric, false)).collect(),
        };
        if keys.solved.is_none() && all.attribute(DEFAULT_SOLVED).is_none() {
            let fault = Diagnostic::in_file(&*doc.path, "no run has the attribute `coverage`");
            self.faults.push(fault.fix("name the one that tells a solved run: solved = \"...\""));
        }
        (self.faults.len() == faults).then_some(attributes)
    }
}
