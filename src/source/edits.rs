//! Takes a checkout as it is now, so that later edits reach neither its build nor its runs.
//!
//! Git adds the files to a copy of its index, and writes their content to a folder of ours. So they
//! pass the user's filters, and committing them gives the same tree.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::part::Part;
use super::repo::line;
use super::{SourceError, Sources};
use crate::base::git::fields;
use crate::base::text;

/// Past these, what is untracked is hardly the planner's source, and every command would hash it.
const MAX_UNTRACKED_FILES: usize = 10_000;
const MAX_UNTRACKED_BYTES: u64 = 256 << 20;
/// What editors, merges and interpreters leave about.
const LITTER: [&str; 9] =
    ["*.sw[a-p]", "*~", ".#*", "\\#*#", ".DS_Store", "*.orig", "*.rej", "__pycache__/", ".nfs*"];
/// How executables, object files, libraries, LLVM's bitcode and Java's classes start.
const COMPILED: [&[u8]; 4] = [b"\x7fELF", b"!<arch>\n", b"BC\xc0\xde", b"\xca\xfe\xba\xbe"];
/// CMake and Cargo put these at the top of what they build.
const BUILD_FOLDER_MARKS: [&str; 2] = ["CMakeCache.txt", "CACHEDIR.TAG"];

fn is_compiled(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(8).read_to_end(&mut start));
    read.is_ok() && COMPILED.iter().any(|magic| start.starts_with(magic))
}

/// Those of the `untracked` files that are part of an edit. What the user's own build has left is
/// not: a stale object file would pass for a fresh one.
fn new_files<'p>(top: &Path, mut untracked: Vec<&'p Path>) -> Result<Vec<&'p Path>, SourceError> {
    let is_mark = |path: &&&Path| BUILD_FOLDER_MARKS.iter().any(|mark| path.ends_with(mark));
    let built = Vec::from_iter(untracked.iter().filter(is_mark).filter_map(|path| path.parent()));
    untracked.retain(|path| {
        let is_in = |folder: &&Path| path.starts_with(folder) && folder.parent().is_some();
        // Git lists a repository of its own as a folder.
        !path.as_os_str().as_bytes().ends_with(b"/")
            && !built.iter().any(is_in)
            && !BUILD_FOLDER_MARKS.iter().any(|mark| path.ends_with(mark))
    });
    let too_much = |amount, example: &Path| SourceError::Untracked {
        checkout: top.to_owned(),
        amount,
        example: example.display().to_string(),
    };
    if let count @ MAX_UNTRACKED_FILES.. = untracked.len() {
        return Err(too_much(text::count(count, "file"), untracked[count / 2]));
    }
    untracked.retain(|path| top.join(path).is_symlink() || !is_compiled(&top.join(path)));
    let size = |path: &&&Path| top.join(path).symlink_metadata().map_or(0, |file| file.len());
    match (untracked.iter().map(|path| size(&path)).sum(), untracked.iter().max_by_key(size)) {
        (bytes @ MAX_UNTRACKED_BYTES.., Some(largest)) => Err(too_much(text::size(bytes), largest)),
        _ => Ok(untracked),
    }
}

/// Git goes by the index's own time to tell which files may have changed unnoticed.
fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    let Ok(mut index) = File::open(from) else { return Ok(()) };
    let mut copy = File::create(to)?;
    io::copy(&mut index, &mut copy)?;
    copy.set_modified(index.metadata()?.modified()?)
}

/// `part` with the files that its checkout at `top` now has.
pub fn take(sources: &Sources, mut part: Part, top: &Path) -> Result<Part, SourceError> {
    let edits = sources.folder("edits")?;
    let folder = tempfile::tempdir().map_err(SourceError::at(&std::env::temp_dir()))?;
    let index = folder.path().join("index");
    copy_index(&part.repo.git_dir.join("index"), &index).map_err(SourceError::at(&index))?;
    part.repo.edits = Some(edits);
    let git = |args: &[&'static str]| {
        let git = part.repo.git(args).variable("GIT_INDEX_FILE", &index);
        let git = git.variable("GIT_WORK_TREE", top).setting("core.splitIndex", "false");
        git.setting("core.safecrlf", "false").setting("core.hooksPath", "/dev/null")
    };

    let litter = LITTER.map(|pattern| format!("--exclude={pattern}"));
    let ask = ["ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard"];
    let listing = git(&ask).args(&litter).read()?;
    let (mut untracked, mut overlooked) = (Vec::new(), Vec::new());
    for (tag, path) in fields(&listing).filter_map(|line| line.split_at_checked(2)) {
        let path = Path::new(OsStr::from_bytes(path));
        match tag[0] {
            b'?' if part.inner(path).is_some() => untracked.push(path),
            // Git is told to overlook its edits. A sparse checkout's absent files are no edits.
            b'h' => overlooked.push(path),
            b'S' | b's' if fs::symlink_metadata(top.join(path)).is_ok() => overlooked.push(path),
            _ => {}
        }
    }
    let update = |options: &[&'static str], paths: &[&Path]| {
        let input = Vec::from_iter(paths.iter().map(|it| it.as_os_str().as_bytes())).join(&0);
        let git = git(&["update-index"]).args(options.iter().copied()).args(["-z", "--stdin"]);
        if paths.is_empty() { Ok(Vec::new()) } else { git.input(&input).read() }
    };
    update(&["--no-assume-unchanged"], &overlooked)?;
    update(&["--no-skip-worktree"], &overlooked)?;
    git(&["add", "--update"]).read()?;
    update(&["--add", "--remove", "--replace"], &new_files(top, untracked)?)?;
    let object = line(&git(&["write-tree", "--missing-ok"]))?;
    Ok(Part { object, ..part })
}
