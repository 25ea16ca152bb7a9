//! Works out what a planner version runs as, and reads the files of its recipe.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::command::fill;
use super::definition::overreach;
use super::loader::{Loader, PlannerSource, VersionSource};
use super::outside::leaves_folder;
use super::schema::PlannerFile;
use super::{Launch, Program};
use crate::base::decode::{Doc, Text, TomlTable};
use crate::base::diagnostic::suggest;
use crate::base::files::{ListedFile, is_litter};
use crate::base::glob::is_glob;
use crate::base::input::{Form, InputFile};

pub(super) fn plain(table: &TomlTable<String>) -> BTreeMap<String, String> {
    table.iter().map(|(key, value)| (key.value.clone(), value.clone())).collect()
}

impl Loader {
    /// A host planner's recipe depends on its `command`; any other is the same for all configs.
    pub fn program(
        &mut self,
        source: &PlannerSource,
        version: &VersionSource,
        command: Option<&[String]>,
        is_needed: bool,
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
        let launch = self.launch(source, version, command, is_needed);
        let program =
            launch.map(|launch| Arc::new(Program::new(label.clone(), launch, plain(&keys.env))));
        if !keys.is_host() && keys.source.is_none() {
            self.programs.insert(label, program.clone());
        }
        program
    }

    fn launch(
        &mut self,
        source: &PlannerSource,
        version: &VersionSource,
        command: Option<&[String]>,
        is_needed: bool,
    ) -> Option<Launch> {
        let (doc, keys) = (&source.doc, &version.keys);
        let listed = keys.files.as_deref().unwrap_or_default();
        let named = [&keys.dockerfile, &keys.image, &keys.apptainer, &keys.sif];
        let ways = named.into_iter().flatten().count()
            + usize::from(keys.builtin.is_some())
            + usize::from(keys.is_host());
        if ways == 0 && self.has_faults(doc) {
            return None;
        } else if ways != 1 {
            let message =
                format!("version `{}` must say in exactly one way how it runs", version.name);
            let fix = "set one of dockerfile = \"Dockerfile\", image = \"...\", apptainer = \"Apptainer\", sif = \"...\", builtin = \"search\" and host = true";
            return self.fail(doc.fault(&version.name.span, message).fix(fix));
        }
        self.check_source_keys(doc, keys)?;
        if keys.source.is_some() {
            return self.source_launch(source, version, command, is_needed);
        }
        let build_args = plain(&keys.build_args);
        if let Some(name) = &keys.dockerfile {
            let context = self.listed_files(doc, &source.dir, listed, Form::TextIfUtf8);
            let dockerfile = self.named_file(doc, &source.dir, name, Form::TextIfUtf8)?;
            Some(Launch::Dockerfile { dockerfile, context, build_args })
        } else if let Some(name) = &keys.apptainer {
            let context = self.listed_files(doc, &source.dir, listed, Form::TextIfUtf8);
            let definition = self.named_file(doc, &source.dir, name, Form::TextIfUtf8)?;
            self.check_definition(&definition)?;
            self.check_apptainer_arguments(doc, keys)?;
            Some(Launch::Apptainer { definition, context, build_args })
        } else if let Some(sif) = &keys.sif {
            match sif.trim().starts_with('/') || sif.contains("://") {
                true => Some(Launch::Sif { address: sif.trim().to_owned() }),
                false => self.named_file(doc, &source.dir, sif, Form::Raw).map(Launch::SifFile),
            }
        } else if let Some(image) = &keys.image {
            Some(Launch::Image { reference: image.trim().to_owned() })
        } else if let Some(solver) = &keys.builtin {
            Some(Launch::Builtin(solver.value))
        } else {
            // It can read all of its folder.
            self.need_submodules(&source.dir, |_| true);
            let (outside, inside): (Vec<_>, Vec<_>) =
                listed.iter().cloned().partition(leaves_folder);
            let inside = self.listed_files(doc, &source.dir, &inside, Form::Raw);
            let outside = outside.iter().map(|item| self.outside_files(doc, &source.dir, item));
            let all = Vec::from_iter([Some(inside)].into_iter().chain(outside));
            let all = all.into_iter().collect::<Option<Vec<_>>>().map(|all| all.concat());
            Some(self.host(&source.dir, command?, all))
        }
    }

    pub(super) fn check_definition(&mut self, definition: &InputFile) -> Option<()> {
        let recipe = self.files.doc(&definition.path);
        let recipe = self.keep(recipe)?;
        let Some((span, message, fix)) = overreach(&recipe.text) else { return Some(()) };
        self.fail(recipe.fault(&span, message).fix(fix))
    }

    pub(super) fn check_apptainer_arguments(
        &mut self,
        doc: &Doc,
        keys: &PlannerFile,
    ) -> Option<()> {
        let broken = keys.build_args.iter().find(|(_, value)| value.contains('\n'));
        let Some((name, _)) = broken else { return Some(()) };
        let fault = doc.fault(&name.span, "an Apptainer build argument is one line");
        self.fail(fault.fix("leave the line break out"))
    }

    pub(super) fn named_file(
        &mut self,
        doc: &Doc,
        dir: &Path,
        name: &Text,
        form: Form,
    ) -> Option<InputFile> {
        let entry = self.inside(doc, dir, name)?;
        let group = entry.path.clone();
        self.files.inputs(&group, &[entry], form, &mut self.faults).pop()
    }

    /// The file that `name` names in a planner's folder.
    fn inside(&mut self, doc: &Doc, dir: &Path, name: &Text) -> Option<ListedFile> {
        let entry = self.files.entry(name.trim(), dir.join(name.trim()));
        self.keep(entry.map_err(|fault| {
            let fix = fault.hints.concat();
            doc.fault(&name.span, format!("`{name}`: {}", fault.message)).fix(fix)
        }))
    }

    /// The files that `listed` names: files, whole folders and globs.
    pub(super) fn listed_files(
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
            if leaves_folder(item) {
                let fault = doc.fault(&item.span, "this path leaves the planner's folder");
                self.faults.push(
                    fault.fix("move the file into that folder, and list it by its relative path"),
                );
                continue;
            }
            let glob = if is_glob(pattern) { self.keep(doc.glob(item, pattern)) } else { None };
            let fits = |path: &Path| {
                pattern == "."
                    || path == Path::new(pattern)
                    || glob.as_ref().is_some_and(|glob| glob.is_match(path))
            };
            let reaches = |module: &Path| {
                module.ancestors().any(fits)
                    || Path::new(pattern).starts_with(module)
                    || pattern.starts_with('*')
            };
            if !self.need_submodules(dir, reaches) {
                continue;
            }
            // Litter counts only where it is named outright.
            let is_tidy = |entry: &ListedFile| !entry.name.split('/').any(is_litter);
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
        let entries: Vec<ListedFile> = chosen.into_values().collect();
        let group = dir.join(listed.iter().map(|item| item.as_str()).collect::<String>());
        self.files.inputs(&group, &entries, form, &mut self.faults)
    }

    /// A host planner is its executable, the files that its arguments name, and the `listed` ones,
    /// which are absent if this computer lacks some.
    fn host(&mut self, dir: &Path, command: &[String], listed: Option<Vec<InputFile>>) -> Launch {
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
            let entry = ListedFile { name: format!("argument {at}"), path: path.clone(), metadata };
            let read = self.files.inputs(&path, &[entry], Form::Raw, &mut self.faults);
            files.extend(read);
        }
        let (executable, listed) =
            (executable.filter(|_| listed.is_some()), listed.unwrap_or_default());
        let (lab, lists_files) = (self.files.root.clone(), !listed.is_empty());
        files.extend(listed);
        Launch::Host { executable, dir: dir.to_owned(), lab, lists_files, files }
    }
}
