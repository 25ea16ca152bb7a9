//! Loads a planner's file, and makes planners of its versions and configs.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use super::command::{ExpandError, Expander, RUN_PLACEHOLDERS, is_placeholder_name, placeholders};
use super::entry::{Kind, is_entry_name};
use super::loader::{Loader, PlannerSource, VersionSource, Wanted};
use super::schema::{ConfigKeys, PlannerFile, Var, merged};
use super::{Planner, PlannerEntry, Rules, Use, Version};
use crate::base::decode::{At, Doc, Text, TextOr};
use crate::base::diagnostic::{Diagnostic, suggest};

/// The name of the version of a planner that lists none.
const ONLY_VERSION: &str = "default";
/// What `{plan}` stands for.
pub const PLAN_FILE: &str = "sas_plan";
/// The `plan` of a planner that prints its plans. The supervisor knows it by the same name.
pub const STDOUT: &str = "/dev/stdout";
const DEFAULT_PLAN: &str = "sas_plan*";
/// How the competitions call an Apptainer image.
const RUNSCRIPT: &[&str] =
    &["/.singularity.d/runscript", "{domain}", "{problem}", "{plan}", "{args}"];

/// One way to use a version.
pub(super) struct ConfigChoice<'a> {
    pub name: String,
    pub config: Option<&'a str>,
    /// The config's keys, with an experiment's over them.
    pub keys: ConfigKeys,
    /// Where faults in `keys` are shown.
    pub doc: &'a Doc,
    pub span: &'a std::ops::Range<usize>,
    /// Whether its source is worth fetching.
    pub is_needed: bool,
}

fn words(var: &Var) -> Vec<String> {
    match &var.value {
        TextOr::Text(word) => vec![word.clone()],
        TextOr::Full(words) => words.clone(),
    }
}

impl PlannerFile {
    pub(super) fn names_a_launch(&self) -> bool {
        self.dockerfile.is_some()
            || self.image.is_some()
            || self.apptainer.is_some()
            || self.sif.is_some()
            || self.builtin.is_some()
            || self.is_host()
    }

    pub(super) fn is_host(&self) -> bool {
        self.host.as_ref().is_some_and(|host| host.value)
    }

    /// Tables merge by key; any other key replaces `base`'s.
    fn over(&self, base: &PlannerFile) -> PlannerFile {
        let (own, base) = (self.clone(), base.clone());
        let launch = if own.names_a_launch() { own.clone() } else { base.clone() };
        // A version that runs in another way inherits only what suits that.
        let is_built = own.image.is_none() && own.sif.is_none() && own.builtin.is_none();
        let keeps_build = !own.names_a_launch() || own.is_host();
        let mut config = base.config;
        for (name, keys) in own.config {
            let keys = config.get(&name).map_or(keys.clone(), |base| keys.over(base));
            config.insert(name, keys);
        }
        PlannerFile {
            description: own.description.or(base.description),
            url: own.url.or(base.url),
            command: own.command.or(base.command),
            vars: merged(&base.vars, &own.vars),
            needs_config: own.needs_config.or(base.needs_config),
            plan: own.plan.or(base.plan),
            output: own.output.or(base.output),
            supports: own.supports.or(base.supports),
            policy_format: own.policy_format.or(base.policy_format),
            source: own.source.or(base.source.filter(|_| is_built)),
            rev: own.rev.or(base.rev.filter(|_| is_built)),
            build: own.build.or(base.build.filter(|_| keeps_build)),
            dockerfile: launch.dockerfile,
            image: launch.image,
            apptainer: launch.apptainer,
            sif: launch.sif,
            builtin: launch.builtin,
            host: launch.host.filter(|_| own.host.is_none_or(|host| host.value)),
            build_args: merged(&base.build_args, &own.build_args),
            files: own.files.or(base.files),
            env: merged(&base.env, &own.env),
            metrics: merged(&base.metrics, &own.metrics),
            outcome: own.outcome.or(base.outcome),
            config,
            version: Default::default(),
        }
    }
}

impl Loader {
    pub fn planner(&mut self, name: &str) -> Option<Rc<PlannerSource>> {
        if let Some(known) = self.planners.get(name) {
            return known.clone();
        }
        let source = self.read_planner(name).map(Rc::new);
        self.planners.insert(name.to_owned(), source.clone());
        source
    }

    fn read_planner(&mut self, name: &str) -> Option<PlannerSource> {
        let dir = self.paths(Kind::Planner).get(name)?.clone();
        self.need_submodules(&dir, |inner| inner == "").then_some(())?;
        let (doc, mut keys): (Doc, PlannerFile) = self.read(&dir.join("planner.toml"))?;
        let mut listed = std::mem::take(&mut keys.version);
        if listed.is_empty() {
            listed.insert(At { value: ONLY_VERSION.into(), span: 0..0 }, PlannerFile::default());
        }
        let versions =
            listed.into_iter().filter_map(|(name, own)| self.version(&doc, name, &own, &keys));
        let (versions, top) = (versions.collect(), keys.clone());
        let mut source = PlannerSource { name: name.to_owned(), dir, versions, top, doc };
        if let Wanted::One(wanted) = &self.wanted
            && let Use { planner, version: Some(rev), .. } = Use::of(&wanted.clone())
            && planner == name
            && source.versions.iter().all(|version| version.name.value != rev)
        {
            let version = self.revision(&source, rev, None);
            source.versions.extend(version);
        }

        let planner = PlannerEntry {
            name: name.to_owned(),
            description: keys.description.unwrap_or_default(),
            url: keys.url.and_then(|url| self.url(&source.doc, &url)),
            versions: source
                .versions
                .iter()
                .map(|version| self.catalog_version(&source, version))
                .collect(),
        };
        self.lab.planners.insert(name.to_owned(), Arc::new(planner));
        Some(source)
    }

    fn version(
        &mut self,
        doc: &Doc,
        name: Text,
        own: &PlannerFile,
        base: &PlannerFile,
    ) -> Option<VersionSource> {
        if let Some(inner) = own.version.keys().next() {
            let fault = doc.fault(&inner.span, "a version cannot have versions of its own");
            return self.fail(fault.fix("list it beside the others"));
        }
        let keys = own.over(base);
        for name in keys.config.keys().chain([&name]).filter(|name| !is_entry_name(name)) {
            let fault =
                doc.fault(&name.span, format!("`{name}` cannot name a version or a config"));
            self.faults.push(fault.fix("use only letters, digits and - _ . +"));
        }
        Some(VersionSource { rules: self.version_rules(doc, &keys), name, keys, rev_at: None })
    }

    pub(super) fn version_rules(&mut self, doc: &Doc, keys: &PlannerFile) -> Rules {
        let outcomes =
            keys.outcome.iter().flatten().filter_map(|rule| self.outcome_rule(doc, rule)).collect();
        let metrics = self.metrics(doc, &keys.metrics);
        Rules { metrics, outcomes, policy_format: keys.policy_format, ..Default::default() }
    }

    fn catalog_version(&mut self, source: &PlannerSource, version: &VersionSource) -> Version {
        let is_needed = match &self.wanted {
            Wanted::One(wanted) => {
                let wanted = Use::of(wanted);
                wanted.planner == source.name && wanted.version.is_none_or(|it| it == *version.name)
            }
            wanted => matches!(wanted, Wanted::All),
        };
        let bare = ConfigKeys::default();
        let configs = version.keys.config.iter().map(|(name, keys)| (Some(name), keys));
        let planners = [(None, &bare)].into_iter().chain(configs).filter_map(|(config, keys)| {
            let suffix = config.map(|config| format!(":{config}")).unwrap_or_default();
            let choice = ConfigChoice {
                name: format!("{}@{}{suffix}", source.name, version.name),
                config: config.map(|config| config.as_str()),
                keys: keys.clone(),
                doc: &source.doc,
                span: &config.unwrap_or(&version.name).span,
                is_needed,
            };
            self.configured(source, version, choice)
        });
        Version {
            name: version.name.value.clone(),
            description: version.keys.description.clone().unwrap_or_default(),
            planners: planners.collect(),
        }
    }

    pub fn configured(
        &mut self,
        source: &PlannerSource,
        version: &VersionSource,
        choice: ConfigChoice<'_>,
    ) -> Option<Planner> {
        let keys = &version.keys;
        let command = self.command(&source.doc, version, &choice);
        let plan = match &keys.plan {
            Some(glob) if glob.trim() == STDOUT => Some(STDOUT.to_owned()),
            Some(glob) => self.run_glob(&source.doc, glob, glob),
            None => Some(DEFAULT_PLAN.to_owned()),
        };
        if let (Some(glob), Some(command)) = (&keys.plan, &command) {
            self.check_plan_glob(&source.doc, glob, command);
        }
        let output: Option<Vec<String>> = keys.output.as_ref().map_or(Some(Vec::new()), |output| {
            let place = At { value: String::new(), span: output.span.clone() };
            words(output).iter().map(|glob| self.run_glob(&source.doc, &place, glob)).collect()
        });
        let program = self.program(source, version, command.as_deref(), choice.is_needed)?;
        Some(Planner {
            repeats: None,
            name: choice.name,
            description: choice.keys.description.or(keys.description.clone()).unwrap_or_default(),
            entry: source.name.clone(),
            version: version.name.value.clone(),
            config: choice.config.map(str::to_owned),
            program,
            command: command?,
            plan: plan?,
            output: output?,
            optimal: choice.keys.optimal.unwrap_or(false),
            supports: choice
                .keys
                .supports
                .as_ref()
                .or(keys.supports.as_ref())
                .map(|listed| listed.iter().flat_map(|requirement| requirement.0.iter()).collect()),
            rules: Rules {
                solution: choice.keys.solution.unwrap_or_default(),
                ..version.rules.clone()
            },
        })
    }

    /// A planner that is told to write `{plan}` may add to that name, but hardly uses another.
    fn check_plan_glob(&mut self, doc: &Doc, glob: &Text, command: &[String]) {
        let names = [PLAN_FILE.to_owned(), format!("{PLAN_FILE}.1")];
        if command.iter().any(|word| word == "{plan}")
            && !glob.contains(PLAN_FILE)
            && self
                .keep(doc.glob(glob, glob))
                .is_some_and(|glob| !names.iter().any(|name| glob.is_match(name)))
        {
            let fault = doc.fault(
                &glob.span,
                format!("`{{plan}}` is `{PLAN_FILE}`, which this glob does not match"),
            );
            self.faults.push(
                fault.fix("remove `plan`, or put the file's own name in the command").warning(),
            );
        }
    }

    /// A glob of files in a run's folder.
    fn run_glob(&mut self, doc: &Doc, place: &Text, glob: &str) -> Option<String> {
        let glob = glob.trim().trim_start_matches("./");
        if glob.is_empty() || glob.starts_with('/') || glob.split('/').any(|part| part == "..") {
            let fault = doc.fault(&place.span, "this must match files inside the run's folder");
            return self.fail(fault.fix("write a relative glob, like \"sas_plan*\""));
        }
        if let Some(name) = placeholders(glob).next() {
            let fault = doc.fault(&place.span, format!("`{{{name}}}` is not filled in here"));
            return self
                .fail(fault.fix("name the file itself: sas_plan, domain.pddl, problem.pddl"));
        }
        self.keep(doc.glob(place, glob)).map(|_| glob.to_owned())
    }

    /// The version's command, with `{args}` and the lab's own placeholders expanded.
    fn command(
        &mut self,
        doc: &Doc,
        version: &VersionSource,
        choice: &ConfigChoice<'_>,
    ) -> Option<Vec<String>> {
        let keys = &version.keys;
        let of_solver = keys.builtin.as_ref().map(|solver| (solver.command(), &solver.span));
        let image = keys.apptainer.as_ref().or(keys.sif.as_ref());
        let implied = of_solver.or(image.map(|key| (RUNSCRIPT, &key.span)));
        let template: Vec<Text> = match (&keys.command, implied) {
            (Some(command), _) if !command.is_empty() => command.value.clone(),
            (_, Some((command, span))) => {
                let word = |word: &&str| At { value: word.to_string(), span: span.clone() };
                command.iter().map(word).collect()
            }
            _ => {
                self.require(doc, true, "command", "[\"my-planner\", \"{domain}\", \"{problem}\"]");
                return None;
            }
        };
        let vars = merged(&keys.vars, &choice.keys.vars);
        let args = choice.keys.args.as_ref().map_or(&[][..], |args| &args.value);
        let mut values: BTreeMap<_, _> =
            vars.iter().map(|(name, var)| (name.value.clone(), words(var))).collect();
        values.insert("args".to_owned(), args.iter().map(|word| word.value.clone()).collect());

        let faults = self.faults.len();
        let here = |message: String| choice.doc.fault(choice.span, message);
        for name in vars.keys() {
            if !is_placeholder_name(name)
                || name.value == "args"
                || RUN_PLACEHOLDERS.contains(&name.as_str())
            {
                let fault = here(format!("`{name}` cannot be a placeholder of your own"));
                self.faults.push(fault.fix("choose another name, of letters, digits and _"));
            }
        }
        let known = || values.keys().map(String::as_str).chain(RUN_PLACEHOLDERS.iter().copied());
        let unknown = |fault: &dyn Fn(String) -> Diagnostic, name: &str| {
            let fix = format!(
                "{} (give your own a default in `vars`; {{{{{name}}}}} is plain text)",
                suggest(name, known())
            );
            fault(format!("unknown placeholder `{{{name}}}`")).fix(fix)
        };
        for word in &template {
            // What a config does not define, the version must: it can be used with none.
            let is_known = |name: &&str| {
                *name == "args" || RUN_PLACEHOLDERS.contains(name) || keys.vars.contains_key(*name)
            };
            for name in placeholders(word).filter(|name| !is_known(name)) {
                self.faults.push(unknown(&|message| doc.fault(&word.span, message), name));
            }
        }
        if self.faults.len() > faults {
            return None;
        }

        let mut expander = Expander::new(&values);
        let command = self.keep(expander.expand(&template).map_err(|error| {
            match error {
                ExpandError::Unknown(name) => unknown(&here, &name),
                ExpandError::ListInWord(name) => {
                    here(format!("`{{{name}}}` is a list, but stands inside an argument"))
                        .fix("make it an argument of its own, or give it exactly one value")
                }
                ExpandError::Endless(name) => here(format!("`{{{name}}}` expands without end"))
                    .fix("let no placeholder use itself"),
            }
        }))?;

        // Settings that the command never sees would give two names to the same runs.
        let given =
            choice.keys.vars.keys().map(|name| name.as_str()).chain(args.first().map(|_| "args"));
        for name in given.filter(|name| !expander.used.contains(*name)) {
            let fault = here(format!("`{name}` is set, but the command has no `{{{name}}}`"));
            self.faults.push(
                fault.fix(format!("put {{{name}}} in the planner's `command`, or remove it here")),
            );
        }
        if expander.used.contains("dir") && !keys.is_host() {
            self.faults.push(
                here("only a host planner has `{dir}`".into())
                    .fix("copy the file into the image, and name it there"),
            );
        }
        if command.iter().any(|word| word.contains('\0')) || command.is_empty() {
            self.faults
                .push(here("the command is empty, or holds a NUL".into()).fix("correct `command`"));
        }
        // A heap as large as the limit is never collected before the process passes that limit.
        let with_room = |word: String| word.replace("-Xmx{memory_limit}", "-Xmx{heap_limit}");
        (self.faults.len() == faults).then(|| command.into_iter().map(with_room).collect())
    }

    /// Reports the missing `key`, unless another fault of the file may be why it is missing.
    pub fn require(&mut self, doc: &Doc, is_missing: bool, key: &str, example: &str) {
        if is_missing && !self.has_faults(doc) {
            let fault = doc.fault(&(0..0), format!("`{key}` is missing or empty"));
            self.faults.push(fault.fix(format!("add {key} = {example} above the first [table]")));
        }
    }
}
