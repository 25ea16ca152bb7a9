//! Power cuts and damaged files.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use crate::publish::{PUBLISH, lab};
use crate::support::{Lab, Output, column, command, git, have, wait_until};

const TRIALS: &str = "refs/planalyze/trials/results";

/// A file system in a file. That file has only what was synced, so a copy of it is a power cut.
struct Disk {
    image: PathBuf,
    top: PathBuf,
}

impl Disk {
    fn mount(image: PathBuf) -> Option<Disk> {
        let top = image.with_extension("mounted");
        std::fs::create_dir(&top).unwrap();
        let mut mount = command("mount");
        mount.args(["-o", "loop,commit=600,noauto_da_alloc"]).args([&image, &top]);
        let is_mounted = mount.output().is_ok_and(|it| it.status.success());
        have("a loop device", is_mounted).then_some(Disk { image, top })
    }

    /// A clone of `remote` on a new disk.
    fn with_clone(folder: &Path, remote: &Path) -> Option<Disk> {
        let image = folder.join("disk.image");
        let made = command("mkfs.ext4").arg("-q").arg(&image).arg("32M").output();
        have("mkfs.ext4", made.is_ok_and(|it| it.status.success())).then_some(())?;
        let disk = Disk::mount(image)?;
        git(&disk.top, &["clone", "--quiet", "--no-local", remote.to_str().unwrap(), "lab"]);
        Output::of(command("sync").arg("-f").arg(&disk.top)).exits(0);
        Some(disk)
    }

    fn after_power_cut(&self, name: &str) -> Disk {
        let image = self.image.with_file_name(format!("{name}.image"));
        std::fs::copy(&self.image, &image).unwrap();
        Disk::mount(image).unwrap()
    }

    fn lab(&self) -> Lab {
        Lab { temp: tempfile::tempdir().unwrap(), root: self.top.join("lab") }
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        let _ = command("umount").arg("--lazy").arg(&self.top).status();
    }
}

#[test]
fn a_power_cut_loses_no_run_that_was_reported_as_stored() {
    let lab = lab(3);
    let remote = lab.push();
    let Some(disk) = Disk::with_clone(lab.temp.path(), &remote) else { return };
    let survives = |name: &str, which: &str| {
        let disk = disk.after_power_cut(name);
        let lab = disk.lab();
        lab.planalyze(&["report", "first", which]).exits(0).says("solves 3 of 3");
        lab.planalyze(&["repair"]).exits(0).snapshot();
        lab.git(&["fsck", "--strict"]);
    };
    disk.lab().run(&[]).says("committed as trials");
    survives("trials", "--trials");
    crate::loss::refuse(&remote, "true");
    disk.lab().planalyze(&PUBLISH).exits(2).says("safe in this clone");
    survives("waiting", "--published");
    crate::loss::refuse(&remote, "false");
    disk.lab().planalyze(&PUBLISH).exits(0);
    survives("published", "--published");
}

/// Its third run waits for the file that it returns.
fn gated() -> (Lab, PathBuf) {
    let lab = lab(3);
    let gate = lab.temp.path().join("gate");
    let wait =
        format!("grep -q walk3 problem.pddl && [ ! -e {gate:?} ] && touch {gate:?} && sleep 600");
    lab.walker("walker", &wait, "");
    (lab, gate)
}

fn kill_at(lab: &Lab, gate: &Path, before: impl FnOnce()) {
    let mut run =
        lab.command(&["run", "--allow-host", "-j", "1"]).stderr(Stdio::null()).spawn().unwrap();
    let journal = lab.root.join(".git/planalyze/trials.journal");
    let entries =
        || memchr::memmem::find_iter(&std::fs::read(&journal).unwrap(), "{\"format\"").count();
    wait_until("two runs have ended", || {
        gate.exists() && (entries() == 2 || lab.planalyze(&["status"]).stdout.contains("2/3"))
    });
    before();
    let _ = (run.kill(), run.wait());
}

#[test]
fn a_power_cut_during_a_long_run_keeps_the_earlier_ones() {
    let (lab, gate) = gated();
    let Some(disk) = Disk::with_clone(lab.temp.path(), &lab.push()) else { return };
    let mut cut = None;
    kill_at(&disk.lab(), &gate, || {
        std::thread::sleep(std::time::Duration::from_millis(2500));
        cut = Some(disk.after_power_cut("cut"));
    });
    cut.as_ref().unwrap().lab().run(&[]).says("Executed 1 run");
    assert_eq!(lab.executions(), ["1", "2", "3"]);
}

#[test]
fn a_bad_byte_in_the_journal_is_named_and_costs_one_run() {
    let (lab, gate) = gated();
    kill_at(&lab, &gate, || ());
    let path = lab.root.join(".git/planalyze/trials.journal");
    let mut journal = std::fs::read(&path).unwrap();
    // On a very busy computer, the runs were committed before the kill.
    let Some(byte) = journal.get_mut(100) else { return };
    *byte ^= 1;
    std::fs::write(&path, journal).unwrap();
    lab.run(&[]).snapshot_stderr();
    assert_eq!(lab.executions(), ["1", "1", "2", "3"]);
}

fn empty(lab: &Lab, object: &str) {
    let path = format!(".git/objects/{}/{}", &object[..2], &object[2..]);
    std::fs::remove_file(lab.root.join(&path)).unwrap();
    lab.write(&path, "");
}

fn first_file(lab: &Lab, name: &str, folder: &str) -> String {
    lab.git(&["ls-tree", "-r", "--object-only", name, folder]).lines().next().unwrap().to_owned()
}

#[test]
fn damaged_trials_are_named_and_only_what_is_lost_runs_again() {
    let logs = |lab: &Lab| {
        let refs = lab.git(&["for-each-ref", "--format=%(refname)", "refs/planalyze/trials/logs"]);
        refs.lines().find(|it| !lab.git(&["ls-tree", it, "logs"]).is_empty()).unwrap().to_owned()
    };
    type Damage<'a> = &'a dyn Fn(&Lab);
    // Each with the number of runs that it costs.
    let cases: [(Damage<'_>, usize); 6] = [
        (&|lab| empty(lab, &first_file(lab, TRIALS, "runs")), 1),
        (&|lab| empty(lab, &first_file(lab, &logs(lab), "logs")), 1),
        (&|lab| empty(lab, &first_file(lab, TRIALS, "manifests")), 0),
        (&|lab| empty(lab, &lab.git(&["rev-parse", &format!("{TRIALS}:runs")])), 1),
        (&|lab| empty(lab, &lab.git(&["rev-parse", TRIALS])), 0),
        (&|lab| lab.write(&format!(".git/{TRIALS}"), ""), 0),
    ];
    for (case, (damage, lost)) in cases.into_iter().enumerate() {
        let lab = lab(1);
        lab.experiment("first", &["walker"], "frozen = true");
        lab.run(&[]);
        lab.experiment("second", &["walker"], "epoch = 2");
        lab.run(&[]);
        lab.executions();
        damage(&lab);
        std::fs::remove_dir_all(lab.root.join(".git/planalyze/cache")).unwrap();
        lab.planalyze(&["site", "--preview", "--out", "../site"])
            .exits(2)
            .says("damaged")
            .says("planalyze repair");
        lab.planalyze(&["repair"]).exits(0).says("Damaged: ");
        lab.run(&[]);
        assert_eq!(lab.executions().len(), lost, "case {case}");
        for name in ["first", "second"] {
            assert_eq!(column(&lab.runs(name), "/outcome"), ["solved"], "case {case}");
        }
        lab.git(&["gc", "--quiet", "--prune=now"]);
        lab.git(&["fsck"]);
    }
}

#[test]
fn a_damaged_copy_of_published_results_is_fetched_again() {
    let lab = lab(2);
    let remote = lab.push();
    lab.planalyze(&PUBLISH).exits(0);
    let batch = first_file(&lab, "origin/results", "runs");
    for object in [&batch, &lab.git(&["rev-parse", "origin/results"])] {
        let clone = Lab::clone_with(&remote, &["--local", "--no-hardlinks"]);
        empty(&clone, object);
        clone.planalyze(&["status"]).exits(2).says("planalyze repair");
        clone.planalyze(&["repair"]).exits(0).says(object);
        clone.planalyze(&PUBLISH).exits(0).says("Nothing to run");
        clone.git(&["fsck"]);
    }

    let clone = Lab::clone_of(&remote);
    let packs =
        clone.root.join(".git/objects/pack").read_dir().unwrap().map(|it| it.unwrap().path());
    let pack = packs.into_iter().find(|it| it.extension().unwrap() == "pack").unwrap();
    let listing = clone.git(&["verify-pack", "-v", pack.to_str().unwrap()]);
    let line = listing.lines().find(|line| line.starts_with(&batch)).unwrap();
    let mut bytes = std::fs::read(&pack).unwrap();
    bytes[line.split_whitespace().nth(4).unwrap().parse::<usize>().unwrap() + 40] ^= 1;
    std::fs::remove_file(&pack).unwrap();
    std::fs::write(&pack, bytes).unwrap();
    clone.planalyze(&["status"]).exits(2).says("planalyze repair");
    clone.planalyze(&["repair"]).exits(0);
    clone.planalyze(&PUBLISH).exits(0).says("Nothing to run");
    clone.git(&["fsck"]);
}

#[test]
fn a_file_that_was_edited_on_the_results_branch_is_restored() {
    let lab = lab(2);
    let remote = lab.push();
    lab.planalyze(&PUBLISH).exits(0);
    let editor = Lab::clone_with(&remote, &["--branch=results"]);
    let path = editor.git(&["ls-files", "runs"]);
    editor.write(&path, "oops");
    editor.write(&format!("{}/.DS_Store", path.rsplit_once('/').unwrap().0), "litter");
    editor.commit();
    editor.git(&["push", "--quiet"]);
    lab.planalyze(&PUBLISH).exits(2).says(&path).says("planalyze repair");
    lab.planalyze(&["repair"]).exits(1).snapshot();
    lab.planalyze(&["repair", "--restore"]).exits(0);
    Lab::clone_of(&remote).planalyze(&["report", "first"]).exits(0).says("solves 2 of 2");
}
