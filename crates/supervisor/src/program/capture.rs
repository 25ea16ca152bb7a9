//! Keeps the head and the tail of streams and files.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, PipeReader, Read, Seek, SeekFrom};
use std::time::{Duration, Instant};

use crate::protocol::{LOG_END, Log};
use crate::sys::Poll;

/// After a short read we let output gather, so that a planner that flushes each line is not
/// interrupted for each.
const REST: Duration = Duration::from_millis(2);

#[derive(Default)]
struct Ends {
    head: Vec<u8>,
    omitted: u64,
    tail: VecDeque<u8>,
}

impl Ends {
    fn push(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(LOG_END - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(LOG_END);
        self.tail.drain(..excess);
        self.omitted += excess as u64;
    }

    fn finish(self) -> Log {
        let Ends { mut head, omitted, tail } = self;
        let mut tail = Vec::from(tail);
        if omitted == 0 {
            head.append(&mut tail);
        }
        Log { head, omitted, tail }
    }
}

/// The planner's stdout or stderr.
pub struct Stream {
    pipe: Option<PipeReader>,
    ends: Ends,
    resting_until: Option<Instant>,
}

impl Stream {
    pub fn new(pipe: PipeReader) -> Stream {
        Stream { pipe: Some(pipe), ends: Ends::default(), resting_until: None }
    }

    /// What to wait for. Brings `wake` forward to the end of a rest.
    pub fn poll(&mut self, now: Instant, wake: &mut Instant) -> Poll {
        self.resting_until = self.resting_until.filter(|&until| until > now);
        *wake = self.resting_until.map_or(*wake, |until| until.min(*wake));
        Poll::readable(self.pipe.as_ref().filter(|_| self.resting_until.is_none()))
    }

    /// Reads once, and says whether there may be more.
    pub fn read(&mut self) -> bool {
        let mut buffer = [0; 1 << 16];
        match self.pipe.as_mut().map(|pipe| pipe.read(&mut buffer)) {
            Some(Ok(0)) => self.pipe = None,
            Some(Ok(count)) => {
                self.ends.push(&buffer[..count]);
                self.resting_until = (count < 4096).then(|| Instant::now() + REST);
                return true;
            }
            _ => {}
        }
        false
    }

    pub fn finish(mut self) -> Log {
        while self.read() {}
        self.ends.finish()
    }
}

pub fn file(mut file: File) -> io::Result<Log> {
    let omitted = file.metadata()?.len().saturating_sub(2 * LOG_END as u64);
    let mut log = Log { omitted, ..Log::default() };
    let head = if omitted == 0 { 2 * LOG_END } else { LOG_END };
    (&file).take(head as u64).read_to_end(&mut log.head)?;
    if omitted > 0 {
        file.seek(SeekFrom::End(-(LOG_END as i64)))?;
        file.take(LOG_END as u64).read_to_end(&mut log.tail)?;
    }
    Ok(log)
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn streams_and_files_keep_the_same_ends() {
        for length in [0, 5, LOG_END + 1, 2 * LOG_END, 2 * LOG_END + 1, 3 * LOG_END + 7] {
            let bytes: Vec<u8> = (0..length).map(|index| (index % 251) as u8).collect();
            let mut ends = Ends::default();
            bytes.chunks(60_001).for_each(|chunk| ends.push(chunk));
            let log = ends.finish();
            assert!(bytes.starts_with(&log.head) && bytes.ends_with(&log.tail));
            assert_eq!(log.head.len() + log.omitted as usize + log.tail.len(), length);
            assert_eq!(log.omitted as usize, length.saturating_sub(2 * LOG_END));

            let mut stored = tempfile::tempfile().unwrap();
            stored.write_all(&bytes).unwrap();
            stored.rewind().unwrap();
            assert!(file(stored).unwrap() == log);
        }
    }
}
