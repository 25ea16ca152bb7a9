//! Tasks in any format but PDDL: a file or a folder, and perhaps the answer that a run must print.

use std::path::Path;

use planalyze_pddl::model::Number;
use serde::{Deserialize, Serialize};

use super::kind::*;
use crate::base::diagnostic::{Diagnostic, suggest};
use crate::base::files::{ListedFile, is_litter};
use crate::base::id::Id;
use crate::base::input::{Form, InputFile};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileTask {
    /// Its name in the run's folder.
    argument: String,
    /// The right value of the `answer` metric, where it is known.
    expected: Option<String>,
}

impl KindOfTask for FileTask {
    const PLACEHOLDERS: &[Placeholder<Self>] = &[("problem", |task| &task.argument)];
    const HAS_POLICIES: bool = false;

    fn find(folder: DomainFolder<'_>) -> Vec<FoundTask<Self>> {
        let DomainFolder { files: lab, path, entries, doc, table, faults } = folder;
        let is_about = |name: &str| {
            let stem = name.split('.').next().unwrap_or(name).to_lowercase();
            ["readme", "license", "licence"].contains(&stem.as_str())
        };
        let mut all = Vec::new();
        for entry in entries.into_iter().filter(|entry| !is_about(&entry.name)) {
            if !entry.metadata.is_dir() {
                all.push(entry);
                continue;
            }
            let inner = lab.walk(&entry.path, &|name| !is_litter(name), faults);
            let within = |file: ListedFile| ListedFile {
                name: format!("{}/{}", entry.name, file.name),
                ..file
            };
            all.extend(inner.into_iter().map(within));
        }
        let files = lab.inputs(path, &all, Form::TextIfUtf8, faults);

        let folder =
            |file: &InputFile| file.name.split_once('/').map(|(folder, _)| folder.to_owned());
        let together = |a: &InputFile, b: &InputFile| folder(a).is_some() && folder(a) == folder(b);
        let task = |group: &[InputFile]| {
            let first = &group[0].name;
            let (name, extension) = match (first.split_once('/'), first.rfind('.')) {
                (Some((folder, _)), _) => (folder, ""),
                (None, dot) => first.split_at(dot.unwrap_or(first.len())),
            };
            let inside =
                |file: &InputFile| file.renamed(format!("problem{}", &file.name[name.len()..]));
            let expected = table.get(name).map(|answer| answer.trim().to_owned());
            let kind = FileTask { argument: format!("problem{extension}"), expected };
            FoundTask { name: name.to_owned(), kind, files: group.iter().map(inside).collect() }
        };
        let mut tasks: Vec<_> = files.chunk_by(together).map(task).collect();
        tasks.sort_by(|a, b| alphanumeric_sort::compare_str(&a.name, &b.name));

        let names: std::collections::BTreeSet<&str> =
            tasks.iter().map(|task| &*task.name).collect();
        for name in table.keys().filter(|name| !names.contains(name.as_str())) {
            let fault = doc.fault(&name.span, format!("there is no task `{name}` here"));
            faults.push(fault.fix(suggest(name, &names)));
        }
        tasks
    }

    fn inspect(_: &Path, tasks: &[&[InputFile]]) -> Vec<Result<Inspection, Diagnostic>> {
        vec![Ok(Inspection::default()); tasks.len()]
    }

    fn suits(_: &[InputFile], planner: &Claims) -> bool {
        planner.gives_answer
    }

    fn kept(&self) -> Vec<Id> {
        Vec::new()
    }

    fn validate(tasks: &[Validation<'_>]) -> Vec<Delivery> {
        tasks.iter().flat_map(|task| &task.runs).map(|_| Delivery::default()).collect()
    }

    fn decide(&self, _: Delivery, run: &RunOutput) -> Delivery {
        let mut delivery =
            Delivery { is_undecided: run.is_answer_undecided, ..Delivery::default() };
        match (&run.answer, &self.expected) {
            (Some(Answer::Rounded), Some(_)) => {
                delivery.unverified =
                    Some("the answer has too many digits to be scaled or combined".into())
            }
            (Some(answer @ (Answer::Text(given) | Answer::Number(given))), Some(expected)) => {
                if is_same_answer(given, expected, matches!(answer, Answer::Text(_))) {
                    delivery.solved_at = Some(run.cpu_time);
                } else {
                    delivery.invalid = Some(format!(
                        "it answered `{given:.200}`, but `{expected:.200}` is expected"
                    ));
                }
            }
            (Some(_), None) => delivery.unverified = Some("the task has no expected answer".into()),
            (None, _) if run.has_plan => {
                delivery.unverified = Some("only plans for PDDL tasks can be checked".into())
            }
            (None, _) => {}
        }
        delivery
    }
}

/// Equal but for case, or exactly the same number. In text, such as a string of bits, leading
/// zeros count.
fn is_same_answer(a: &str, b: &str, is_text: bool) -> bool {
    let is_padded = |text: &str| {
        is_text && matches!(text.trim_start_matches(['-', '+']).as_bytes(), [b'0', b'0'..=b'9', ..])
    };
    let number = |text: &str| Number::parse(text).filter(|_| !is_padded(text));
    a.eq_ignore_ascii_case(b) || number(a).is_some_and(|a| number(b) == Some(a))
}
