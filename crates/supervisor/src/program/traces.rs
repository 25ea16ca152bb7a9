//! In Apptainer, the planner's user owns what the runtime sets up. This notices any change to that.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use crate::{scratch, sys};

/// When each writable file was last changed, and the size of the scratch folder's attributes.
type State = (Vec<(PathBuf, i64, i64)>, usize);

pub struct Traces {
    mounts: Vec<PathBuf>,
    scratch: PathBuf,
    before: State,
}

/// The writable mounts besides `scratch`. Fails if one would outlast the container.
fn writable(table: &str, scratch: &Path) -> io::Result<Vec<PathBuf>> {
    let mut mounts = Vec::new();
    for line in table.lines() {
        let [_, point, kind, options, ..] = line.split(' ').collect::<Vec<_>>()[..] else {
            continue;
        };
        let point = Path::new(point);
        let holds_files = !matches!(kind, "devtmpfs" | "devpts") && !point.starts_with("/proc");
        if !options.starts_with("rw") || !holds_files || point == scratch {
            continue;
        }
        if !matches!(kind, "tmpfs" | "ramfs" | "mqueue") {
            return Err(io::Error::other(format!(
                "Apptainer lets planners write to {} ({kind}); ask for that mount to be optional",
                point.display()
            )));
        }
        mounts.push(point.to_owned());
    }
    Ok(mounts)
}

impl Traces {
    pub fn new(scratch: &Path) -> io::Result<Traces> {
        let mounts = writable(&fs::read_to_string("/proc/self/mounts")?, scratch)?;
        let mut traces = Traces { mounts, scratch: scratch.to_owned(), before: State::default() };
        traces.before = traces.state();
        Ok(traces)
    }

    fn state(&self) -> State {
        let mut files = Vec::new();
        let mut note = |path: &Path, file: &Metadata| {
            if !file.file_type().is_char_device() {
                files.push((path.to_owned(), file.ctime(), file.ctime_nsec()));
            }
            true
        };
        for mount in &self.mounts {
            if fs::metadata(mount).is_ok_and(|root| note(mount, &root)) {
                scratch::walk(mount, "".as_ref(), &mut note);
            }
        }
        (files, sys::attribute_bytes(&self.scratch))
    }

    pub fn any(&self) -> bool {
        self.state() != self.before
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_scratch_may_be_a_writable_folder_of_the_host() {
        let table = "overlay / overlay ro,nodev 0 0\ntmpfs /dev tmpfs rw,nosuid 0 0\n\
                     proc /proc proc rw 0 0\n/dev/vda /tmp ext4 rw 0 0\n";
        assert_eq!(writable(table, "/tmp".as_ref()).unwrap(), [Path::new("/dev")]);
        let shared = format!("{table}server:/home /home nfs4 rw 0 0\n");
        assert!(writable(&shared, "/tmp".as_ref()).unwrap_err().to_string().contains("/home"));
    }
}
