//! Logs and plans as a compressed tar archive, one folder for each attempt.
//!
//! A folder holds `stdout`, `stderr`, `plans/<index>` and `outputs/<name>`; empty streams are left
//! out. Where a text was too long to keep, `tail/<bytes omitted>` follows it, and then `matches`:
//! what the patterns of the time matched before the tail, as JSON.

use std::collections::HashMap;
use std::io::{self, Read};

use indexmap::IndexMap;

use super::{StoreError, batch};
use crate::base::id::Id;
use crate::run::job::{Captured, PlanFile, PlanState};

/// What a sealed archive is sealed as.
pub(super) const LABEL: &[u8] = b"logs";
/// The two zero blocks that end a tar archive.
const END: [u8; 1024] = [0; 1024];
const LAST_LINES: usize = 15;

/// What one attempt printed and wrote.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Logs {
    pub stdout: Captured,
    pub stderr: Captured,
    /// The content of each of [`super::Attempt::plans`].
    pub plans: Vec<Vec<u8>>,
    pub outputs: Vec<(String, Captured)>,
}

/// An archive as it is stored. Unpacking needs no repository, so any thread can do it.
pub struct Archive {
    pub(super) path: String,
    pub(super) bytes: Vec<u8>,
}

impl Logs {
    /// Stdout, stderr and the output files: what patterns read, in that order.
    pub fn texts(&self) -> impl DoubleEndedIterator<Item = &Captured> {
        [&self.stdout, &self.stderr].into_iter().chain(self.outputs.iter().map(|(_, text)| text))
    }

    /// The plan files of `attempt`, but for one that only repeats stdout.
    pub fn plan_files<'a>(
        &self,
        attempt: &'a super::Attempt,
    ) -> impl Iterator<Item = (&'a PlanFile, &Vec<u8>)> {
        let files = attempt.plans.iter().zip(&self.plans);
        files.filter(|(file, content)| !file.is_stdout() || content.len() > self.stdout.head.len())
    }

    /// The logs of [`super::Attempt::start`]: nothing that may have come after `attempt` was cut.
    pub fn until(self, attempt: &super::Attempt) -> Logs {
        if !attempt.measurement.is_cut() {
            return self;
        }
        let plans = attempt.plans.iter().zip(&self.plans);
        let plans = plans.filter(|(file, _)| file.state != PlanState::Late);
        let plans = plans.map(|(file, all)| file.in_time(all).to_vec()).collect();
        Logs { plans, ..Logs::default() }
    }

    /// The end of stdout and then stderr, in short lines.
    pub fn last_lines(&self) -> Vec<String> {
        let ends = [&self.stdout, &self.stderr].map(|text| String::from_utf8_lossy(text.end()));
        let lines: Vec<&str> = ends.iter().flat_map(|text| text.lines()).collect();
        lines[lines.len().saturating_sub(LAST_LINES)..]
            .iter()
            .map(|line| format!("{line:.300}"))
            .collect()
    }

    /// Tar entries with no end mark, so that pieces can be joined by [`pack`].
    pub(super) fn to_piece(&self, attempt: Id) -> io::Result<Vec<u8>> {
        let mut tar = tar::Builder::new(Vec::new());
        let mut add = |name: &str, bytes: &[u8]| {
            let mut header = tar::Header::new_gnu();
            header.set_size(bytes.len() as u64);
            header.set_mode(0o644);
            tar.append_data(&mut header, format!("{attempt}/{name}"), bytes)
        };
        let streams = [("stdout", &self.stdout), ("stderr", &self.stderr)].into_iter();
        let streams = streams.filter(|(_, text)| **text != Captured::default());
        let outputs = self.outputs.iter().map(|(name, text)| (format!("outputs/{name}"), text));
        for (name, text) in streams.map(|(name, text)| (name.to_owned(), text)).chain(outputs) {
            add(&name, &text.head)?;
            if text.omitted > 0 {
                add(&format!("tail/{}", text.omitted), &text.tail)?;
            }
            if !text.matches.is_empty() {
                add("matches", &serde_json::to_vec(&text.matches)?)?;
            }
        }
        for (index, plan) in self.plans.iter().enumerate() {
            add(&format!("plans/{index}"), plan)?;
        }
        let mut piece = tar.into_inner()?;
        piece.truncate(piece.len() - END.len());
        Ok(piece)
    }

    pub(super) fn from_piece(piece: &[u8]) -> io::Result<Logs> {
        let mut only = Logs::default();
        read_tar(piece, &mut |_, logs| only = logs)?;
        Ok(only)
    }

    fn text(&mut self, name: &str) -> Option<&mut Captured> {
        match name {
            "stdout" => Some(&mut self.stdout),
            "stderr" => Some(&mut self.stderr),
            _ => Some(&mut self.outputs.last_mut()?.1),
        }
    }

    /// `previous` names the latest text.
    fn add(&mut self, name: &str, bytes: Vec<u8>, previous: &str) -> Option<()> {
        let whole = |head| Captured { head, ..Default::default() };
        match name.split_once('/').unwrap_or((name, "")) {
            ("stdout", _) => self.stdout = whole(bytes),
            ("stderr", _) => self.stderr = whole(bytes),
            ("plans", _) => self.plans.push(bytes),
            ("outputs", name) => self.outputs.push((name.to_owned(), whole(bytes))),
            ("tail", omitted) => {
                let text = self.text(previous)?;
                (text.omitted, text.tail) = (omitted.parse().ok()?, bytes);
            }
            ("matches", _) => self.text(previous)?.matches = serde_json::from_slice(&bytes).ok()?,
            _ => {}
        }
        Some(())
    }
}

pub(super) fn pack<'a>(pieces: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    batch::compress(&pieces.into_iter().chain([&END[..]]).collect::<Vec<_>>().concat())
}

/// Gives `take` each attempt's logs as soon as they are whole.
fn read_tar(tar: impl Read, take: &mut dyn FnMut(Id, Logs)) -> io::Result<()> {
    let mut open: Option<(Id, Logs)> = None;
    let mut previous = String::new();
    for entry in tar::Archive::new(tar).entries()? {
        let mut entry = entry?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let mut bytes = Vec::with_capacity(entry.size().min(1 << 24) as usize);
        entry.read_to_end(&mut bytes)?;
        let added = path.split_once('/').and_then(|(attempt, name)| {
            let attempt = attempt.parse().ok()?;
            if let Some((whole, logs)) = open.take_if(|(id, _)| *id != attempt) {
                take(whole, logs);
            }
            open.get_or_insert_with(|| (attempt, Logs::default())).1.add(name, bytes, &previous)?;
            Some(if name.starts_with("tail/") { previous.clone() } else { name.to_owned() })
        });
        previous = added.ok_or_else(|| io::Error::other(format!("unexpected entry {path}")))?;
    }
    open.into_iter().for_each(|(whole, logs)| take(whole, logs));
    Ok(())
}

impl Archive {
    fn read(&self, take: &mut dyn FnMut(Id, Logs)) -> Result<(), StoreError> {
        zstd::Decoder::with_buffer(&self.bytes[..])
            .and_then(|tar| read_tar(tar, take))
            .map_err(StoreError::damaged(&self.path))
    }

    /// By [`super::Attempt::logs_name`]. An attempt that left nothing has no entry.
    pub fn unpack(&self) -> Result<HashMap<Id, Logs>, StoreError> {
        let mut all = HashMap::new();
        self.read(&mut |name, logs| _ = all.insert(name, logs))?;
        Ok(all)
    }

    /// Gives `take` each of `wanted` with the logs of its name, in the archive's order, so that
    /// they need not all be in memory. Those that left nothing come last.
    pub fn deal<T>(
        archive: Option<&Archive>,
        wanted: impl IntoIterator<Item = (Id, T)>,
        mut take: impl FnMut(T, Logs),
    ) -> Result<(), StoreError> {
        let Some(archive) = archive else {
            wanted.into_iter().for_each(|(_, it)| take(it, Logs::default()));
            return Ok(());
        };
        // Two cells hold one run where two tasks have the same content.
        let mut waiting = IndexMap::<Id, Vec<T>>::new();
        wanted.into_iter().for_each(|(name, it)| waiting.entry(name).or_default().push(it));
        archive.read(&mut |name, logs| {
            let all = waiting.get_mut(&name).map(std::mem::take).unwrap_or_default();
            let copies = std::iter::repeat_n(logs, all.len());
            all.into_iter().zip(copies).for_each(|(it, logs)| take(it, logs));
        })?;
        waiting.into_values().flatten().for_each(|it| take(it, Logs::default()));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn captured() -> impl Strategy<Value = Captured> {
        let bytes = || vec(any::<u8>(), 0..600);
        (bytes(), 0..3u64, bytes()).prop_map(|(head, omitted, tail)| Captured {
            head,
            omitted,
            tail: if omitted == 0 { Vec::new() } else { tail },
            matches: vec![Default::default(); omitted.saturating_sub(1) as usize],
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn logs_come_back_whole(
            stdout in captured(),
            stderr in captured(),
            plans in vec(vec(any::<u8>(), 0..40), 0..3),
            outputs in vec(("[a-z é\n]{1,120}(/tail)?", captured()), 0..3),
        ) {
            let logs = Logs { stdout, stderr, plans, outputs };
            let ids = [Id::of(b"a"), Id::of(b"b")];
            let pieces = ids.map(|id| logs.to_piece(id).unwrap());
            let archive = Archive { path: String::new(), bytes: pack(pieces.iter().map(|p| &p[..])) };
            let mut unpacked = archive.unpack().unwrap();
            for id in ids {
                prop_assert_eq!(&unpacked.remove(&id).unwrap_or_default(), &logs);
            }
            let (wanted, mut dealt) = ([Id::of(b"absent"), ids[1], ids[1]], [None, None, None]);
            let take = |at: usize, logs| assert!(dealt[at].replace(logs).is_none());
            Archive::deal(Some(&archive), wanted.into_iter().zip(0..), take).unwrap();
            prop_assert_eq!(dealt, [Logs::default(), logs.clone(), logs].map(Some));
        }
    }
}
