//! Makes, of the list of kinds, the types that pass each call on to the right one.

macro_rules! kinds {
    ($($(#[$about:meta])* $name:ident($kind:ty) stored as $stored:literal $(, table $table:ident: $help:literal)?;)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub enum Format {
            $($(#[$about])* $name,)*
        }

        /// `catalog/domains/<name>/domain.toml`
        #[derive(Debug, Default, Deserialize, JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        pub struct DomainFile {
            pub description: String,
            /// Where its files came from.
            pub source: Option<String>,
            /// Whether `check` shows the warnings about its files. `import` turns them off.
            pub warnings: Option<bool>,
            pub format: Format,
            $($(#[doc = $help] $table: TomlTable<Text>,)?)*
        }

        /// A task's kind, with what that kind knows of it.
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        pub enum TaskKind {
            $(#[serde(rename = $stored)] $name($kind),)*
        }

        impl DomainFile {
            /// Each table, with the format that it is for and that format's name in any case.
            pub fn tables(&self) -> Vec<(Format, &'static str, &TomlTable<Text>)> {
                vec![$($((Format::$name, stringify!($name), &self.$table),)?)*]
            }
        }

        impl Format {
            /// Those of all kinds.
            pub fn placeholders() -> impl Iterator<Item = &'static str> {
                std::iter::empty()$(.chain(<$kind>::PLACEHOLDERS.iter().map(|(name, _)| *name)))*
            }

            pub fn find(self, domain: &str, folder: DomainFolder<'_>) -> Vec<Task> {
                match self {
                    $(Format::$name => {
                        let found = <$kind>::find(folder).into_iter();
                        found.map(|task| Task::new(domain, task, TaskKind::$name)).collect()
                    })*
                }
            }

            pub fn inspect(self, root: &Path, tasks: &[&[InputFile]]) -> Vec<Result<Inspection, Diagnostic>> {
                match self { $(Format::$name => <$kind>::inspect(root, tasks),)* }
            }

            pub fn suits(self, files: &[InputFile], planner: &Claims) -> bool {
                match self { $(Format::$name => <$kind>::suits(files, planner),)* }
            }

            pub fn validate(self, tasks: &[Validation<'_>]) -> Vec<Delivery> {
                match self { $(Format::$name => <$kind>::validate(tasks),)* }
            }
        }

        impl TaskKind {
            pub fn format(&self) -> Format {
                match self { $(TaskKind::$name(_) => Format::$name,)* }
            }

            /// Its placeholders, with their values.
            pub fn arguments(&self) -> Vec<(&'static str, &str)> {
                match self {
                    $(TaskKind::$name(task) => {
                        <$kind>::PLACEHOLDERS.iter().map(|(name, value)| (*name, value(task))).collect()
                    })*
                }
            }

            pub fn has_policies(&self) -> bool {
                match self { $(TaskKind::$name(_) => <$kind>::HAS_POLICIES,)* }
            }

            pub fn kept(&self) -> Vec<Id> {
                match self { $(TaskKind::$name(task) => task.kept(),)* }
            }

            pub fn decide(&self, validated: Delivery, run: &RunOutput) -> Delivery {
                match self { $(TaskKind::$name(task) => task.decide(validated, run),)* }
            }
        }
    };
}

pub(super) use kinds;
