//! Loads the `source`, `rev` and `build` of a version, and makes a version of `planner@REV`.

use std::path::Path;

use super::Launch;
use super::from_source::{FromSource, Lacking, Method, RecipeFile, RevPlace};
use super::loader::{Loader, PlannerSource, VersionSource};
use super::outside::leaves_folder;
use super::schema::PlannerFile;
use crate::base::decode::{At, Doc, Text};
use crate::base::diagnostic::Diagnostic;
use crate::base::input::Form;
use crate::source::{SourceError, has_password};

/// The revision of a version that names none.
const DEFAULT_REV: &str = "HEAD";

/// Whether git could take it for a revision, and for nothing else.
fn is_rev(rev: &str) -> bool {
    !rev.is_empty()
        && !rev.starts_with('-')
        && !rev.contains(|c: char| c.is_whitespace() || c.is_control() || ":*?[\\".contains(c))
}

impl Loader {
    /// `planner@REV` as a version: the keys at the top of the file, or if those are not enough, the
    /// last version that has a source. Absent if there is no source.
    pub(super) fn revision(
        &mut self,
        source: &PlannerSource,
        rev: &str,
        rev_at: Option<RevPlace>,
    ) -> Option<VersionSource> {
        let top = &source.top;
        let is_enough = top.source.is_some()
            && top.names_a_launch()
            && (top.command.is_some() || top.apptainer.is_some());
        let last = source.versions.iter().rev().find(|version| version.keys.source.is_some());
        let keys = if is_enough { top } else { &last?.keys };
        let span = keys.source.as_ref()?.span.clone();
        let name = At { value: rev.to_owned(), span };
        let keys = PlannerFile { rev: Some(name.clone()), ..keys.clone() };
        Some(VersionSource { rules: self.version_rules(&source.doc, &keys), name, keys, rev_at })
    }

    /// Reports the keys that make no sense with a `source`, or without one.
    pub(super) fn check_source_keys(&mut self, doc: &Doc, keys: &PlannerFile) -> Option<()> {
        let ready = keys.image.as_ref().or(keys.sif.as_ref()).map(|key| &key.span);
        let ready = ready.or(keys.builtin.as_ref().map(|key| &key.span));
        let (rev, build) = (keys.rev.as_ref(), keys.build.as_ref());
        let needs_source = rev.map(|it| &it.span).or(build.map(|it| &it.span));
        let (span, message, fix) = match (&keys.source, needs_source, ready, build) {
            (None, Some(span), ..) => (
                span,
                "this needs a `source`",
                "add source = \"...\", with the address or the path of the planner's repository",
            ),
            (Some(_), _, Some(span), _) => (
                span,
                "this is not built, so it has no use for a `source`",
                "remove `source`, or set `dockerfile`, `apptainer` or host = true instead",
            ),
            (_, _, _, Some(build)) if !keys.is_host() => (
                &build.span,
                "only a host planner has a `build`",
                "put this step in the Dockerfile or the recipe, or set host = true instead",
            ),
            (_, _, _, Some(build))
                if build.is_empty() || build.iter().any(|it| it.contains('\0')) =>
            {
                (&build.span, "this is empty, or holds a NUL", "write one like [\"make\", \"-j4\"]")
            }
            (Some(it), ..) if it.trim().is_empty() || it.trim().contains(char::is_control) => (
                &it.span,
                "this is not the address of a repository",
                "write what `git clone` takes, or a path from the lab's root",
            ),
            (Some(address), ..) if has_password(address.trim()) => {
                let fault = "`source` holds a password, which every reader of the lab would see";
                let fault = Diagnostic::in_file(&doc.path, fault);
                return self
                    .fail(fault.fix("leave it out, and give it to git's credential helper"));
            }
            _ => return Some(()),
        };
        self.fail(doc.fault(span, message).fix(fix))
    }

    /// The file of that name in the planner's folder, and if there is none, in the source.
    fn recipe_file(&mut self, doc: &Doc, dir: &Path, name: &Text) -> Option<RecipeFile> {
        if leaves_folder(name) || dir.join(name.trim()).symlink_metadata().is_ok() {
            return self.named_file(doc, dir, name, Form::TextIfUtf8).map(RecipeFile::InLab);
        }
        Some(RecipeFile::InTree(name.trim().trim_start_matches("./").to_owned()))
    }

    /// Unless it `is_needed`, nothing is fetched for it.
    pub(super) fn source_launch(
        &mut self,
        source: &PlannerSource,
        version: &VersionSource,
        command: Option<&[String]>,
        is_needed: bool,
    ) -> Option<Launch> {
        let (doc, keys) = (&source.doc, &version.keys);
        let address = keys.source.as_ref()?;
        let rev = keys.rev.as_ref().map_or(DEFAULT_REV, |rev| rev.trim());
        let in_planner = || RevPlace::in_planner(doc, address, keys.rev.as_ref());
        let rev_at = version.rev_at.clone().unwrap_or_else(in_planner);
        if !is_rev(rev) {
            let fault = rev_at.fault(Diagnostic::new(format!("`{rev}` cannot name a revision")));
            return self.fail(fault.fix("write a branch, a tag, a commit, or . for the checkout"));
        }
        let method = if let Some(name) = &keys.dockerfile {
            Method::Docker(self.recipe_file(doc, &source.dir, name)?)
        } else if let Some(name) = &keys.apptainer {
            let file = self.recipe_file(doc, &source.dir, name)?;
            if let RecipeFile::InLab(definition) = &file {
                self.check_definition(definition)?;
            }
            self.check_apptainer_arguments(doc, keys)?;
            Method::Apptainer(file)
        } else {
            let words = keys.build.iter().flat_map(|build| build.iter());
            let first = command?.first().filter(|word| !word.contains('/'));
            let on_path = first.and_then(|word| which::which(word).ok());
            Method::Host { build: words.map(|word| word.value.clone()).collect(), on_path }
        };
        let listed = keys.files.as_deref().unwrap_or_default();
        let files = self.listed_files(doc, &source.dir, listed, Form::TextIfUtf8);
        let tree = self.resolver.tree(address.trim(), rev, is_needed).map_err(|error| {
            let is_mistaken =
                matches!(error, SourceError::NoRevision { .. } | SourceError::NoCheckout(_));
            let label = format!("{}@{}", source.name, version.name);
            Box::new(Lacking {
                fault: rev_at.fault(Diagnostic::from(error).within(label)),
                is_mistaken,
            })
        });
        Some(Launch::Source(Box::new(FromSource {
            address: address.trim().to_owned(),
            rev: rev.to_owned(),
            rev_at,
            tree,
            method,
            files,
            build_args: super::launch::plain(&keys.build_args),
            lab: self.files.root.clone(),
        })))
    }
}
