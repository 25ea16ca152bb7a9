//! Keeps an Apptainer recipe from reaching the computer that builds it, as no Dockerfile can.

use std::ops::Range;

/// Whether `path` names files of the build context, and nothing that a shell would expand.
fn is_in_context(path: &str) -> bool {
    let path = path.trim_matches('"');
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "._/*+-@=".contains(c));
    let climbs = |part: &str| part == ".." || part.starts_with('.') && part.contains('*');
    is_plain && !path.starts_with('/') && !path.split('/').any(climbs)
}

/// The first line of `text` that would, with what is wrong and how to fix it.
pub fn overreach(text: &str) -> Option<(Range<usize>, &'static str, &'static str)> {
    const OUTSIDE: (&str, &str) = (
        "this reads from outside the build context",
        "list the file under `files` in planner.toml, and name it here by a plain relative path",
    );
    let (mut copies, mut is_local, mut from, mut start) = (false, false, None, 0);
    for line in text.split_inclusive('\n') {
        let span = start..start + line.trim_end().len();
        start += line.len();
        let line = line.split('#').next().unwrap_or_default().trim().to_lowercase();
        let words: Vec<&str> = line.split_whitespace().collect();
        let Some(&first) = words.first() else { continue };
        let header = line.split_once(':').map(|(key, value)| (key.trim(), value.trim()));
        let mut fault = None;
        if first.starts_with("{{") || first.starts_with('%') && line.contains("{{") {
            fault =
                Some(("a build argument cannot start a line or name a section", "spell it out"));
        } else if matches!(first, "%setup" | "%pre") {
            fault = Some((
                "this section would run outside the container, as whoever builds it",
                "move it to %post, or build the image yourself and set `sif`",
            ));
        } else if first.starts_with('%') {
            copies =
                first == "%appfiles" || first == "%files" && !matches!(words[..], [_, "from", _]);
        } else if let Some(("bootstrap", agent)) = header {
            (is_local, from) = (!REMOTE_AGENTS.contains(&agent), from.filter(|_| !copies));
        } else if let Some(("from", source)) = header {
            from = Some(is_in_context(source));
        }
        let copies_from_outside = copies && !first.starts_with('%') && !is_in_context(first);
        let starts_stage = matches!(header, Some(("bootstrap" | "from", _)));
        if copies_from_outside && !starts_stage || is_local && from == Some(false) {
            fault = fault.or(Some(OUTSIDE));
        }
        if first.starts_with('%') {
            (is_local, from) = (false, None);
        }
        if let Some((message, fix)) = fault {
            return Some((span, message, fix));
        }
    }
    None
}

/// The values of `Bootstrap` whose `From` is not a path.
const REMOTE_AGENTS: [&str; 5] = ["docker", "docker-daemon", "library", "oras", "shub"];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recipe_keeps_to_its_context() {
        let refused = |text: &str| overreach(text).map(|(span, ..)| text[span].trim().to_owned());
        let entry = "Bootstrap: docker\nFrom: ubuntu:{{ V }}\nStage: build\n%files\n  . /planner\n\
                     %post\n  /bin/make ../x\n\nBootstrap: localimage\nFrom: base.sif\n\
                     %files from build\n  /planner/a /a\n%files\n  src/*.py\n\
                     Bootstrap: docker\nFrom: ubuntu:22.04\n%runscript\n  /a \"$@\"\n";
        assert_eq!(refused(entry), None);
        for (before, line) in [
            ("", "%Setup"),
            ("", "{{ SECTION }}"),
            ("%files", "/etc/passwd /x"),
            ("%files", "~/.ssh /x"),
            ("%appfiles a", "a/../../b"),
            ("Bootstrap: localimage", "From: /home"),
            ("From: /home", "Bootstrap: localimage"),
        ] {
            assert_eq!(refused(&format!("{entry}{before}\r\n {line}\n")).as_deref(), Some(line));
        }
    }
}
