//! Works out what a planner version runs as, and reads the files of its recipe.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::command::fill;
use super::decode::Doc;
use super::files::{Entry, is_litter};
use super::load::Loader;
use super::planner::{PlannerSource, VersionSource};
use super::schema::{Table, Text};
use super::select::is_glob;
use super::{Form, InputFile, Launch, Program};
use crate::fault::suggest;

fn plain(table: &Table<String>) -> BTreeMap<String, String> {
    table.iter().map(|(key, value)| (key.value.clone(), value.clone())).collect()
}

impl Loader {
    /// A host planner's recipe depends on its `command`; any other is the same for all configs.
    pub fn program(
        &mut self,
        source: &PlannerSource,
        version: &VersionSource,
        command: Option<&[String]>,
    ) -> Option<Arc<Program>> {
        let label = format!("{}@{}", source.name, version.name);
        if let Some(known) = self.programs.get(&label) {
            return known.clone();
        }
        let (doc, keys) = (&source.doc, &version.keys);
        for (name, value) in &keys.env {
            if name.is_empty() || name.contains(['=', '\0']) || value.contains('\0') {
                let fault = doc.fault(&name.span, "this cannot be an environment variable");
                self.faults.push(fault.fix("leave = and NUL out of it"));
            }
        }
        let launch = self.launch(source, version, command);
        let program =
            launch.map(|launch| Arc::new(Program::new(label.clone(), launch, plain(&keys.env))));
        if !keys.is_host() {
            self.programs.insert(label, program.clone());
        }
        program
    }

    fn launch(
        &mut self,
        source: &PlannerSource,
        version: &VersionSource,
        command: Option<&[String]>,
    ) -> Option<Launch> {
        let (doc, keys) = (&source.doc, &version.keys);
        let listed = keys.files.as_deref().unwrap_or_default();
        match (&keys.dockerfile, &keys.image, &keys.builtin, keys.is_host()) {
            (Some(dockerfile), None, None, false) => {
                let context = self.listed_files(doc, &source.dir, listed, Form::TextIfUtf8);
                let entry = self.inside(doc, &source.dir, dockerfile)?;
                let group = entry.path.clone();
                let (dockerfile, _) = self
                    .files
                    .inputs(&group, &[entry], Form::TextIfUtf8, &mut self.faults)
                    .pop()?;
                Some(Launch::Dockerfile {
                    dockerfile,
                    context,
                    build_args: plain(&keys.build_args),
                })
            }
            (None, Some(image), None, false) => {
                Some(Launch::Image { reference: image.trim().to_owned() })
            }
            (None, None, Some(solver), false) => Some(Launch::Builtin(solver.value)),
            (None, None, None, true) => {
                let listed = self.listed_files(doc, &source.dir, listed, Form::Raw);
                Some(self.host(&source.dir, command?, listed))
            }
            (None, None, None, false) if self.has_faults(doc) => None,
            _ => {
                let message =
                    format!("version `{}` must say in exactly one way how it runs", version.name);
                let fix = "set one of dockerfile = \"Dockerfile\", image = \"...\", builtin = \"search\" and host = true";
                self.fail(doc.fault(&version.name.span, message).fix(fix))
            }
        }
    }

    /// The file that `name` names in a planner's folder.
    fn inside(&mut self, doc: &Doc, dir: &Path, name: &Text) -> Option<Entry> {
        let entry = self.files.entry(name.trim(), dir.join(name.trim()));
        self.keep(entry.map_err(|fault| {
            let fix = fault.fix.unwrap_or_default();
            doc.fault(&name.span, format!("`{name}`: {}", fault.message)).fix(fix)
        }))
    }

    /// The files that `listed` names: files, whole folders and globs.
    fn listed_files(
        &mut self,
        doc: &Doc,
        dir: &Path,
        listed: &[Text],
        form: Form,
    ) -> Vec<InputFile> {
        if listed.is_empty() {
            return Vec::new();
        }
        let mut all = self.files.walk(dir, &|name| name != ".git", &mut self.faults);
        all.retain(|entry| entry.name != "planner.toml");
        let mut chosen = BTreeMap::new();
        for item in listed {
            let pattern = item.trim().trim_start_matches("./").trim_end_matches('/');
            if pattern.starts_with('/') || pattern.split('/').any(|part| part == "..") {
                let fault = doc.fault(&item.span, "this path leaves the planner's folder");
                self.faults.push(
                    fault.fix("move the file into that folder, and list it by its relative path"),
                );
                continue;
            }
            let glob = if is_glob(pattern) { self.glob(doc, item, pattern) } else { None };
            let fits = |path: &Path| {
                pattern == "."
                    || path == Path::new(pattern)
                    || glob.as_ref().is_some_and(|glob| glob.is_match(path))
            };
            // Litter counts only where it is named outright.
            let is_tidy = |entry: &Entry| !entry.name.split('/').any(is_litter);
            let found = all.iter().filter(|entry| {
                entry.name == pattern
                    || (is_tidy(entry) && Path::new(&entry.name).ancestors().any(fits))
            });
            let found: Vec<_> = found.map(|entry| (entry.name.clone(), entry.clone())).collect();
            if found.is_empty() {
                let fault = doc
                    .fault(&item.span, format!("`{item}` matches no file in the planner's folder"));
                self.faults.push(fault.fix(suggest(pattern, all.iter().map(|entry| &entry.name))));
            }
            chosen.extend(found);
        }
        let entries: Vec<Entry> = chosen.into_values().collect();
        let group = dir.join(listed.iter().map(|item| item.as_str()).collect::<String>());
        self.files
            .inputs(&group, &entries, form, &mut self.faults)
            .into_iter()
            .map(|(file, _)| file)
            .collect()
    }

    /// A host planner is its executable, the files that its arguments name, and the `listed` ones.
    fn host(&mut self, dir: &Path, command: &[String], listed: Vec<InputFile>) -> Launch {
        let place =
            |word: &str| fill(word, |name| (name == "dir").then(|| dir.display().to_string()));
        let executable = command.first().and_then(|word| {
            let word = place(word);
            match word.contains('/') {
                true => Some(dir.join(word)).filter(|path| path.is_file()),
                false => which::which(word).ok(),
            }
        });
        // A relative path would be looked up in the run's own folder, so it names no input.
        let arguments = command.iter().enumerate().skip(1).flat_map(|(at, word)| {
            // An argument may be a shell line, in which a path below `{dir}` ends at a blank or a sign.
            let in_line = word.split("{dir}/").skip(1).filter_map(|rest| {
                rest.split(|c: char| c.is_whitespace() || "\"';|&<>()".contains(c)).next()
            });
            let whole = place(word);
            let named = [Some(whole.as_str()), whole.split_once('=').map(|(_, value)| value)]
                .into_iter()
                .flatten()
                .map(PathBuf::from);
            let is_live = |path: &PathBuf| {
                ["/proc", "/sys", "/dev"].iter().any(|live| path.starts_with(live))
            };
            let paths = named
                .chain(in_line.map(|name| dir.join(name)))
                .filter(|path| path.is_absolute() && path.is_file() && !is_live(path));
            paths.map(|path| (at, path)).collect::<indexmap::IndexSet<_>>()
        });
        let mut files = Vec::new();
        for (at, path) in executable.clone().map(|path| (0, path)).into_iter().chain(arguments) {
            let Ok(metadata) = path.metadata() else { continue };
            let entry = Entry { name: format!("argument {at}"), path: path.clone(), metadata };
            let read = self.files.inputs(&path, &[entry], Form::Raw, &mut self.faults);
            files.extend(read.into_iter().map(|(file, _)| file));
        }
        files.extend(listed);
        Launch::Host { executable, dir: dir.to_owned(), files }
    }
}
