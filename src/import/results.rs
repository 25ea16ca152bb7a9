//! Copies a Downward Lab `properties` file into the catalog, and writes an experiment that shows it.

use std::io::Read;
use std::path::{Path, PathBuf};

use toml::Value as Toml;

use super::attributes::{Choices, choose};
use super::io;
use super::place::create;
use crate::base::cache::Cache;
use crate::base::diagnostic::Diagnostic;
use crate::base::id::Id;
use crate::base::text::{duration, size};
use crate::lab::imported::{Attributes, PROPERTIES_FILE, Properties, PropertiesError};
use crate::lab::imported::{Limit, assumed_time_limit, cache_key, longest_unlimited, unpack};
use crate::lab::{BOUNDS_FOLDER, Kind, Size, Time, bounds_of, is_entry_name};

/// What Lab calls the file in an evaluation folder.
const FILE_NAMES: [&str; 2] = ["properties", PROPERTIES_FILE];

pub struct ResultsRequest {
    pub name: String,
    pub description: Option<String>,
    /// A file, and the folder within it whose entries count.
    pub bounds: Option<(PathBuf, String)>,
    pub is_public: bool,
    pub choices: Choices,
    pub time_limit: Option<Time>,
    pub memory_limit: Option<Size>,
}

pub struct ImportedResults {
    pub properties: Properties,
    pub attributes: Attributes,
    /// In seconds, where neither the file nor the person gave one.
    pub assumed_time_limit: Option<f64>,
    /// How many tasks have a bound.
    pub bounded: Option<usize>,
    /// From the lab's root.
    pub files: Vec<String>,
}

/// The `properties` file that `path` is or holds, if any. A file of PDDL is none.
pub fn properties_file(path: &Path) -> Option<PathBuf> {
    let is_pddl = crate::base::files::stem(&path.to_string_lossy(), "pddl").is_some();
    let held = || FILE_NAMES.iter().map(|name| path.join(name)).find(|file| file.is_file());
    if path.is_file() { (!is_pddl).then(|| path.to_owned()) } else { held() }
}

/// Its runs, and its bytes as the catalog keeps them.
fn read(path: &Path) -> Result<(Properties, Vec<u8>), PropertiesError> {
    let file = std::fs::File::open(path)?;
    let json = match path.extension().and_then(|it| it.to_str()).map(str::to_lowercase).as_deref() {
        Some("xz") => {
            let packed = unpack(file)?;
            return Ok((Properties::from_xz(&packed)?, packed));
        }
        Some("gz") => unpack(flate2::read::MultiGzDecoder::new(file))?,
        Some("zst") => unpack(zstd::Decoder::new(file)?)?,
        _ => unpack(file)?,
    };
    let (properties, mut packed) = (Properties::parse(&json)?, Vec::new());
    liblzma::read::XzEncoder::new(&json[..], 1).read_to_end(&mut packed)?;
    Ok((properties, packed))
}

fn line(key: &str, value: impl Into<Toml>) -> String {
    format!("{key} = {}\n", value.into())
}

/// A list with one item on each line.
pub(super) fn list(key: &str, items: impl IntoIterator<Item = String>) -> String {
    format!("{key} = [\n{}]\n", String::from_iter(items.into_iter().map(|it| format!("  {it},\n"))))
}

fn import_toml(request: &ResultsRequest, taken: &Attributes, all: &Properties) -> String {
    let named = [("solved", &taken.solved), ("outcome", &taken.outcome), ("cost", &taken.cost)];
    let named = named.into_iter().chain(taken.time.iter().map(|time| ("time", time)));
    let named = named.filter(|(_, name)| all.attribute(name).is_some());
    let mut lines =
        Vec::from_iter(request.description.as_deref().map(|it| line("description", it)));
    lines.extend(named.map(|(key, name)| line(key, name.as_str())));
    lines.extend(request.time_limit.map(|it| line("time_limit", duration(it.millis as f64 / 1e3))));
    lines.extend(
        request.memory_limit.map(|it| line("memory_limit", format!("{}MiB", it.bytes >> 20))),
    );
    lines.push(list("metrics", taken.metrics.iter().map(|it| Toml::from(&**it).to_string())));
    lines.concat()
}

/// Refuses a limit of the request where a run states another.
fn check_limits(request: &ResultsRequest, all: &Properties) -> Result<(), Diagnostic> {
    let other = |limit: Limit, given: Option<u64>| {
        given
            .and_then(|given| all.runs.iter().filter_map(limit.reader(all)).find(|it| *it != given))
    };
    let time = other(Limit::Time, request.time_limit.map(|it| it.millis));
    let memory = other(Limit::Memory, request.memory_limit.map(|it| it.bytes));
    let time = time.map(|millis| ("time", duration(millis as f64 / 1e3)));
    let Some((limit, stated)) = time.or(memory.map(|bytes| ("memory", size(bytes)))) else {
        return Ok(());
    };
    let fault = Diagnostic::new(format!("it states another {limit} limit, of {stated}"));
    Err(fault.fix(format!(
        "leave out --{limit}-limit. Then set the experiment's `limits` to score with another, or \
         `{limit}_limit` in import.toml if the file is wrong"
    )))
}

/// Writes nothing unless all is sound, and replaces no file.
pub fn import_results(
    (root, cache): (&Path, &Cache),
    path: &Path,
    request: &ResultsRequest,
) -> Result<ImportedResults, Diagnostic> {
    let name = &request.name;
    if !is_entry_name(name) {
        let fault = Diagnostic::new(format!("`{name}` is not a valid name"));
        return Err(fault.fix("use only letters, digits and - _ . +"));
    }
    let in_file = |path: &Path, fault| Diagnostic { file: path.display().to_string(), ..fault };
    let (properties, packed) = read(path).map_err(|error| in_file(path, error.into()))?;
    let attributes = choose(&properties, &request.choices).map_err(|it| in_file(path, it))?;
    check_limits(request, &properties).map_err(|it| in_file(path, it))?;
    let digest = Id::of(&packed);

    let folder = Kind::Import.entry(name);
    let mut files = vec![
        (format!("{folder}/{PROPERTIES_FILE}"), packed),
        (format!("{folder}/import.toml"), import_toml(request, &attributes, &properties).into()),
    ];
    let mut experiment =
        String::from_iter(request.description.as_deref().map(|it| line("description", it)));
    let planner = |it| format!("{{ imported = {} }}", Toml::from(format!("{name}/{it}")));
    experiment += &list("planners", properties.algorithms.iter().map(planner));
    experiment += &line("share", if request.is_public { "public" } else { "private" });
    let mut bounded = None;
    if let Some((path, within)) = &request.bounds {
        let json = std::fs::read(path).map_err(io(path))?;
        let bounds = bounds_of(&json, within, &properties.tasks);
        bounded = Some(bounds.map_err(|error| in_file(path, error.into()))?.len());
        let file = format!("{BOUNDS_FOLDER}/{name}.json");
        experiment += &match within.as_str() {
            "" => line("bounds", &*file),
            _ => line("bounds", toml::toml! { file = (&*file) within = (within.as_str()) }),
        };
        files.push((file, json));
    }
    let is_stated = request.time_limit.is_some()
        || (0..properties.algorithms.len()).any(|it| Limit::Time.stated(&properties, it).is_some());
    let assumed_time_limit = (!is_stated).then(|| {
        let longest = longest_unlimited(&properties, attributes.time.as_deref());
        assumed_time_limit(None, longest) as f64 / 1e3
    });
    files.push((Kind::Experiment.entry(name) + ".toml", experiment.into()));

    let is_there = |file: &String| root.join(file).symlink_metadata().is_ok();
    let differs = |(file, bytes): &&(String, Vec<u8>)| {
        is_there(file) && std::fs::read(root.join(file)).ok().as_ref() != Some(bytes)
    };
    if let Some((file, _)) = files.iter().find(differs) {
        let fault = Diagnostic::in_file(file, "the lab has this file already, with other content");
        return Err(fault.fix("choose another --name, or remove the file"));
    }
    for (file, bytes) in files.iter().filter(|(file, _)| !is_there(file)) {
        create(&root.join(file), bytes)?;
    }
    cache.save(cache_key(digest), &properties);
    let files = files.into_iter().map(|(file, _)| file).collect();
    Ok(ImportedResults { properties, attributes, assumed_time_limit, bounded, files })
}
