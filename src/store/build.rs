//! Tells the attempts of a planner's present build from those of an earlier one.
//!
//! A run's id covers what the lab's files say of a planner. What they cannot say is recorded with
//! each attempt: the files that a host planner opened, and the image that a tag stood for. The
//! present build is what this computer has or, where it cannot tell, what was recorded last.

use std::collections::{BTreeSet, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::history::History;
use super::{Entry, Provenance, Snapshot, StoreError};
use crate::base::cache::Cache;
use crate::base::files::is_settled;
use crate::base::id::{Id, IdBuilder};
use crate::lab::{Launch, Program};
use crate::run::job::{
    Content, Home, Image, Setting, Uses, are_of_one_build, hostname, is_system_path, split_listing,
};

/// Gives the digest that a program's recipe has here in place of the recorded one, if it differs.
pub type ImageCheck = fn(&Program, &Image, &Cache) -> Option<String>;

/// Set where there is an engine to ask.
pub static IMAGE_CHECK: OnceLock<ImageCheck> = OnceLock::new();

/// Gives the attempts of one series, command and computer one list of the files that they used, so
/// that they can share a batch.
pub(super) fn pool_uses(entries: &mut [Entry]) {
    let mut pools = HashMap::<_, (Uses, Vec<&mut Arc<Uses>>)>::new();
    for Provenance { series, setting, time, .. } in entries.iter_mut().map(|it| &mut it.provenance)
    {
        let (Some(series), Some(setting)) = (series, setting) else { continue };
        if !setting.uses.is_empty() {
            let (all, members) =
                pools.entry((series.id(), *time, &setting.hardware.hostname)).or_default();
            let is_known = members.last().is_some_and(|last| Arc::ptr_eq(last, &setting.uses));
            if is_known || are_of_one_build(&setting.uses, all) {
                for (path, &content) in setting.uses.iter().filter(|_| !is_known) {
                    if content == Content::Own || !all.contains_key(path) {
                        all.insert(path.clone(), content);
                    }
                }
                members.push(&mut setting.uses);
            }
        }
    }
    for (all, members) in pools.into_values() {
        let all = Arc::new(all);
        members.into_iter().for_each(|uses| *uses = all.clone());
    }
}

/// The batches that are of an earlier build.
#[derive(Default)]
pub(super) struct Outdated(HashMap<*const Provenance, String>);

impl Outdated {
    /// What has changed since, if anything has.
    pub fn change(&self, provenance: &Arc<Provenance>) -> Option<&str> {
        self.0.get(&Arc::as_ptr(provenance)).map(String::as_str)
    }
}

/// Looks at this computer's files and images, each once.
pub(super) struct Builds<'s> {
    snapshot: &'s Snapshot<'s>,
    cache: Cache,
    /// By recipe: the digest that its attempts must have, where there has been more than one.
    images: HashMap<Id, Option<String>>,
}

impl<'s> Builds<'s> {
    pub fn new(snapshot: &'s Snapshot<'s>) -> Builds<'s> {
        Builds { snapshot, cache: snapshot.store.cache(), images: HashMap::new() }
    }

    pub fn outdated<'h>(
        &mut self,
        program: &Program,
        histories: impl IntoIterator<Item = &'h History>,
    ) -> Result<Outdated, StoreError> {
        let mut batches = HashMap::new();
        let attempts = histories.into_iter().flat_map(|history| &history.attempts);
        for stored in attempts.filter_map(|(_, stored)| stored.as_ref()) {
            batches.entry(Arc::as_ptr(&stored.provenance)).or_insert(stored);
        }
        let mut batches = Vec::from_iter(batches.into_values());
        batches.sort_by_key(|stored| (stored.provenance.time, stored.attempt.measurement.started));
        let settings = batches
            .iter()
            .filter_map(|it| Some((Arc::as_ptr(&it.provenance), it.provenance.setting.as_ref()?)));
        let (batches, settings): (Vec<_>, Vec<_>) = settings.unzip();
        let changes = match &program.launch {
            Launch::Host { lab, dir, .. } => {
                self.changed_files(program.recipe, Home { lab, dir }, &settings)
            }
            // What lies in its build is never listed.
            Launch::Source(source) if program.is_host() => {
                let lab = &source.lab;
                self.changed_files(program.recipe, Home { lab, dir: lab }, &settings)
            }
            _ if program.needs_container() && !settings.is_empty() => {
                self.changed_images(program, &settings)?
            }
            _ => Vec::new(),
        };
        Ok(Outdated(
            batches
                .into_iter()
                .zip(changes)
                .filter_map(|(at, change)| Some((at, change?)))
                .collect(),
        ))
    }

    fn changed_images(
        &mut self,
        program: &Program,
        settings: &[&Setting],
    ) -> Result<Vec<Option<String>>, StoreError> {
        if !self.images.contains_key(&program.recipe) {
            let present = self.snapshot.image(program.recipe)?.and_then(|record| {
                let here = IMAGE_CHECK.get().and_then(|check| check(program, &record, &self.cache));
                here.or((record.generation > 0).then_some(record.digest))
            });
            self.images.insert(program.recipe, present);
        }
        let present = &self.images[&program.recipe];
        let change = |it: &&Setting| {
            (present.is_some() && it.image != *present).then(|| "its image".to_owned())
        };
        Ok(settings.iter().map(change).collect())
    }

    /// `settings` are oldest first.
    fn changed_files(
        &self,
        recipe: Id,
        home: Home<'_>,
        settings: &[&Setting],
    ) -> Vec<Option<String>> {
        // Each computer has its own system files.
        let owner = |path: &str, setting: &Setting| {
            is_system_path(path).then(|| setting.hardware.hostname.clone())
        };
        let (mut latest, mut own) = (HashMap::new(), BTreeSet::new());
        for setting in settings {
            for (name, content, is_others) in home.files(&setting.uses) {
                match content {
                    Content::Own => _ = own.insert(name),
                    _ if is_others => {}
                    _ => _ = latest.insert((name, owner(name, setting)), content),
                }
            }
        }
        if settings.iter().all(|setting| setting.uses.is_empty()) {
            return Vec::new();
        }
        let (here, mut files) = (hostname(), LocalFiles::load(&self.cache, recipe));
        let changes = settings.iter().map(|setting| {
            let is_here = setting.hardware.hostname == here;
            let mut inputs = home.files(&setting.uses).filter(|(name, ..)| !own.contains(name));
            inputs.find_map(|(name, used, is_others)| {
                let file = home.path_of(name);
                // Another clone or computer may simply lack the planner's build.
                let is_telling = |now: &Content| {
                    *now != Content::Absent
                        || is_others
                        || is_here && file.parent().is_some_and(Path::exists)
                };
                let now =
                    (is_here || !is_system_path(name)).then(|| files.content(&file)).flatten();
                let now = now
                    .filter(is_telling)
                    .or_else(|| latest.get(&(name, owner(name, setting))).copied());
                (now != Some(used))
                    .then(|| file.strip_prefix(home.lab).unwrap_or(&file).display().to_string())
            })
        });
        let changes = changes.collect();
        files.save(&self.cache);
        changes
    }
}

/// The contents of files, kept for as long as their metadata stays the same.
struct LocalFiles {
    key: Id,
    before: HashMap<Id, Option<Content>>,
    now: HashMap<Id, (Option<Content>, bool)>,
}

impl LocalFiles {
    fn load(cache: &Cache, recipe: Id) -> LocalFiles {
        let key = IdBuilder::new("used files").id(recipe).finish();
        LocalFiles { key, before: cache.load(key).unwrap_or_default(), now: HashMap::new() }
    }

    fn content(&mut self, path: &Path) -> Option<Content> {
        let Ok(file) = split_listing(path).0.metadata() else { return Some(Content::Absent) };
        if file.is_dir() {
            return Content::at(path);
        }
        let numbers =
            [file.dev(), file.ino(), file.len(), file.ctime() as u64, file.ctime_nsec() as u64];
        let stamp = numbers.into_iter().fold(IdBuilder::new("stamp"), IdBuilder::number).finish();
        let read = || {
            (
                self.before.get(&stamp).copied().unwrap_or_else(|| Content::at(path)),
                is_settled(&file),
            )
        };
        self.now.entry(stamp).or_insert_with(read).0
    }

    fn save(mut self, cache: &Cache) {
        self.now.retain(|stamp, (_, is_settled)| *is_settled && !self.before.contains_key(stamp));
        if !self.now.is_empty() {
            self.before.extend(self.now.into_iter().map(|(stamp, (content, _))| (stamp, content)));
            cache.save(self.key, &self.before);
        }
    }
}
