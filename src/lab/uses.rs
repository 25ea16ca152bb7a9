//! Which entries an experiment rests on. An entry is named by its path, less any `.toml`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::{Experiment, Kind, LAB_FILE, Lab, Launch, RecipeFile, entry_of};
use crate::base::decode::Text;
use crate::base::input::InputFile;

/// The suites that a `tasks` list names.
pub(super) fn suites(tasks: &[Text]) -> Vec<String> {
    tasks.iter().filter_map(|task| Some(task.trim().strip_prefix('@')?.to_owned())).collect()
}

fn files(launch: &Launch) -> Vec<&InputFile> {
    match launch {
        Launch::Dockerfile { dockerfile: recipe, context, .. }
        | Launch::Apptainer { definition: recipe, context, .. } => {
            context.iter().chain([recipe]).collect()
        }
        Launch::Host { files, .. } => files.iter().collect(),
        Launch::Source(source) => match source.recipe_file() {
            Some(RecipeFile::InLab(recipe)) => source.files.iter().chain([recipe]).collect(),
            _ => source.files.iter().collect(),
        },
        Launch::SifFile(file) => vec![file],
        Launch::Builtin(_) | Launch::Image { .. } | Launch::Sif { .. } => Vec::new(),
    }
}

impl Lab {
    /// The files of its planners and tasks, but for the programs that host planners' commands name,
    /// which are the computer's.
    pub fn own_inputs(&self) -> BTreeSet<PathBuf> {
        let planners = self.experiments.values().flat_map(|experiment| &experiment.planners);
        let programs = planners.map(|planner| &planner.program).flat_map(|program| {
            let own = match &program.launch {
                Launch::Host { dir, .. } => dir.canonicalize().ok(),
                _ => None,
            };
            files(&program.launch).into_iter().filter(move |file| {
                own.as_ref()
                    .is_none_or(|own| file.path.canonicalize().is_ok_and(|it| it.starts_with(own)))
            })
        });
        let tasks = self.domains.values().flat_map(|domain| &domain.tasks);
        programs
            .chain(tasks.flat_map(|task| task.files.iter()))
            .chain(self.experiments.values().flat_map(|experiment| &experiment.bounds_file))
            .map(|file| file.path.clone())
            .collect()
    }

    /// Every entry whose content bears on `experiment`, also through links and relative paths.
    pub fn uses(&self, experiment: &Experiment) -> BTreeSet<String> {
        let mut suites = experiment.suites.iter().collect::<indexmap::IndexSet<_>>();
        let mut at = 0;
        while let Some(&name) = suites.get_index(at) {
            suites.extend(self.suites.get(name).into_iter().flat_map(|suite| &suite.suites));
            at += 1;
        }
        let planners = experiment.planners.iter().map(|planner| (Kind::Planner, &planner.entry));
        let named = BTreeSet::from_iter(
            planners
                .chain(experiment.tasks.iter().map(|task| (Kind::Domain, &task.domain)))
                .chain(experiment.imported.planners.iter().map(|it| (Kind::Import, &it.import)))
                .chain(suites.into_iter().map(|name| (Kind::Suite, name)))
                .chain(experiment.authors.iter().map(|login| (Kind::Person, login)))
                .chain([(Kind::Experiment, &experiment.name)]),
        );
        let keys = named.iter().map(|(kind, name)| match kind.is_folder() {
            true => format!("{}/{name}/{kind}.toml", kind.folder()),
            false => format!("{}/{name}.toml", kind.folder()),
        });
        let keys = keys.chain([LAB_FILE.to_owned()]).map(|path| self.root.join(path));
        let inputs = experiment.planners.iter().flat_map(|planner| files(&planner.program.launch));
        let inputs = inputs.chain(experiment.tasks.iter().flat_map(|task| task.files.iter()));
        let inputs = inputs.chain(&experiment.imported.files).chain(&experiment.bounds_file);
        let paths = BTreeSet::from_iter(keys.chain(inputs.map(|file| file.path.clone())));

        let entry =
            |path: &Path| Some(entry_of(&path.strip_prefix(&self.root).ok()?.to_string_lossy()));
        let reached = paths.iter().filter_map(|path| entry(&path.canonicalize().ok()?));
        let named = named.iter().map(|(kind, name)| kind.entry(name));
        reached.chain(named).chain([LAB_FILE.to_owned()]).collect()
    }
}
