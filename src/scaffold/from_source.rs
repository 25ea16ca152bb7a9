//! The entry of a planner that has a repository of its own, guessed from what its checkout holds.

use std::path::{Component, Path, PathBuf};

use regex::Regex;

use super::entry::entry;
use super::{Files, Result, ScaffoldError, fill};
use crate::lab::Kind;
use crate::source::{self, CHECKOUT, Resolver, SourceError, is_path};

const DOCKERFILES: [&str; 3] = ["Dockerfile", "Containerfile", "docker/Dockerfile"];
const CMAKE: &str = "cmake -S . -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build -j4";
const TASK: [&str; 4] = ["{domain}", "{problem}", "{plan}", "{args}"];

/// How a planner is built, and how it is started.
struct Guess {
    /// The lines that say how it runs.
    keys: Vec<(&'static str, toml::Value)>,
    /// The start of its command. An Apptainer image needs none.
    program: Option<Vec<String>>,
}

struct Checkout<'a> {
    name: &'a str,
    files: source::Files,
}

fn first_group(pattern: &str, text: &str) -> Option<String> {
    Some(Regex::new(pattern).ok()?.captures(text)?[1].to_owned())
}

impl Checkout<'_> {
    fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.listed.keys().filter_map(|path| path.to_str())
    }

    fn find<'n>(&self, names: &[&'n str]) -> Option<&'n str> {
        names.iter().copied().find(|name| self.paths().any(|path| path == *name))
    }

    fn text(&self, path: &str) -> String {
        let content = self.files.content(path).ok().flatten().unwrap_or_default();
        String::from_utf8_lossy(&content).into_owned()
    }

    fn docker(&self) -> Option<Guess> {
        let file = self.find(&DOCKERFILES)?;
        let text = self.text(file);
        let last = |key: &str| {
            let rest = text.lines().rev().find_map(|line| line.trim().strip_prefix(key))?.trim();
            serde_json::from_str(rest).ok().or_else(|| shell_words::split(rest).ok())
        };
        let mut program: Vec<String> =
            last("ENTRYPOINT ").or_else(|| last("CMD ")).unwrap_or(vec![self.name.to_owned()]);
        // A run starts in a folder of its own.
        let home = last("WORKDIR ").and_then(|words| words.into_iter().next()).unwrap_or_default();
        for word in &mut program {
            let path = word.trim_start_matches("./");
            if path != word || self.find(&[path]).is_some() {
                *word = format!("{}/{path}", home.trim_end_matches('/'));
            }
        }
        Some(Guess { keys: vec![("dockerfile", file.into())], program: Some(program) })
    }

    fn apptainer(&self) -> Option<Guess> {
        let is_recipe = |path: &&str| {
            !path.contains('/')
                && (path.starts_with("Apptainer")
                    || path.starts_with("Singularity")
                    || path.ends_with(".def"))
                && self.text(path).to_lowercase().contains("bootstrap:")
        };
        Some(Guess {
            keys: vec![("apptainer", self.paths().find(is_recipe)?.into())],
            program: None,
        })
    }

    /// A script or a package that starts the planner.
    fn script(&self) -> Option<Vec<String>> {
        let own = format!("{}.py", self.name);
        let scripts = [&own, "fast-downward.py", "plan.py", "planner.py", "main.py", "run.py"];
        let python = self.find(&scripts).map(|it| vec!["python3".into(), format!("{{dir}}/{it}")]);
        python.or_else(|| Some(vec![format!("{{dir}}/{}", self.find(&["plan", "plan.sh"])?)]))
    }

    /// The command that builds it, and the program that this makes.
    fn build(&self) -> Option<(&'static [&'static str], Option<String>)> {
        let named = |pattern, file| first_group(pattern, &self.text(file));
        if self.find(&["build.py"]).is_some() {
            Some((&["python3", "build.py"], None))
        } else if self.find(&["Cargo.toml"]).is_some() {
            let name = named(r#"(?s)\[\[bin\]\].*?name\s*=\s*"([^"]+)""#, "Cargo.toml");
            let name = name.or_else(|| named(r#"(?m)^name\s*=\s*"([^"]+)""#, "Cargo.toml"));
            let program = format!("target/release/{}", name.as_deref().unwrap_or(self.name));
            Some((&["cargo", "build", "--release"], Some(program)))
        } else if let Some(file) = self.find(&["GNUmakefile", "Makefile", "makefile"]) {
            let first = r"(?m)^(?:all\s*:\s*)?([\w/][\w./-]*)\s*(?::[^=]|$)";
            let program = named(r"\s-o\s+([\w/-][\w./-]*[\w-]{2})(?:\s|$)", file)
                .or_else(|| named(r"(?m)^(?:TARGET|BIN|PROG|EXE)\w*\s*[:?]?=\s*([\w./-]+)", file));
            Some((&["make", "-j4"], program.or_else(|| named(first, file))))
        } else if self.find(&["CMakeLists.txt"]).is_some() {
            let name = named(r"(?i)add_executable\s*\(\s*([\w.-]+)", "CMakeLists.txt");
            let program = format!("build/{}", name.as_deref().unwrap_or(self.name));
            Some((&["sh", "-c", CMAKE], Some(program)))
        } else {
            self.find(&["build.sh"]).map(|_| (&["./build.sh"][..], None))
        }
    }

    fn host(&self) -> Guess {
        let mut keys = vec![("host", true.into())];
        let is_python = self.find(&["pyproject.toml", "setup.py"]).is_some();
        let mains = self.paths().filter_map(|path| path.strip_suffix("/__main__.py"));
        let package =
            mains.min_by_key(|path| path.len()).filter(|_| is_python || self.build().is_none());
        if let Some(path) = package {
            let (above, name) = path.rsplit_once('/').unwrap_or(("", path));
            let search = format!("{{dir}}/{above}").trim_end_matches('/').to_owned();
            keys.push((
                "env",
                toml::Table::from_iter([("PYTHONPATH".into(), search.into())]).into(),
            ));
            return Guess { keys, program: Some(["python3", "-m", name].map(String::from).into()) };
        }
        let (build, built) = self.build().unzip();
        keys.extend(build.map(|words| ("build", words.to_vec().into())));
        let built = built.flatten().map(|path| vec![format!("{{dir}}/{path}")]);
        let program =
            built.or_else(|| self.script()).unwrap_or(vec![format!("{{dir}}/{}", self.name)]);
        Guess { keys, program: Some(program) }
    }
}

/// The way from the folder `from` to `to`, which are both absolute.
fn way(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let way = PathBuf::from_iter(up.chain(to.components().skip(shared)));
    if way.as_os_str().is_empty() { ".".into() } else { way }
}

/// `given` is an address, or a path from the folder `here` or else from the lab's `root`.
pub fn planner_from_source(
    name: &str,
    given: &str,
    [here, root]: [&Path; 2],
    resolver: &mut Resolver,
) -> Result<Files> {
    entry(Kind::Planner, name, &[])?;
    if source::has_password(given) {
        return Err(ScaffoldError::Password);
    }
    let path = is_path(given).then(|| here.join(given).canonicalize().ok()).flatten();
    let address = path.map_or(given.to_owned(), |path| way(root, &path).display().to_string());
    let tree = match resolver.tree(&address, CHECKOUT, true) {
        Err(SourceError::NoCheckout(_)) => resolver.tree(&address, "HEAD", true),
        tree => tree,
    };
    let checkout = Checkout { name, files: tree?.files()? };
    let Guess { keys, program } =
        checkout.docker().or_else(|| checkout.apptainer()).unwrap_or_else(|| checkout.host());
    let command = program.map(|program| {
        let words = program.into_iter().chain(TASK.map(String::from));
        ("command", Vec::from_iter(words).into())
    });
    let lines = keys.into_iter().chain(command).map(|(key, value)| format!("{key} = {value}\n"));
    let template = &include_str!("templates/source.toml").replace("NAME", name);
    let text = String::from_utf8_lossy(&fill(template, &[("source", address.into())]))
        .replace("KEYS\n", &String::from_iter(lines));
    entry(Kind::Planner, name, &[("planner.toml", text.as_bytes())])
}
