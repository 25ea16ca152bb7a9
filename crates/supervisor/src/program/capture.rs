//! Keeps the head and the tail of streams and files, and sends on what lies between them.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::time::{Duration, Instant};

use crate::printed::Printed;
use crate::protocol::{LOG_END, Log, MAX_SPILL, Reply, Spill};
use crate::sys::Poll;
use crate::terminal::Escapes;
use crate::wire;

/// After a short read we let output gather, so that a planner that flushes each line is not
/// interrupted for each.
const REST: Duration = Duration::from_millis(2);
/// A terminal holds far less than a pipe, and the planner would wait once it is full.
const TERMINAL_REST: Duration = Duration::from_micros(250);

/// Where the pieces of long logs go.
pub struct Spills<'a> {
    output: &'a mut dyn Write,
    /// The bytes that may still be sent.
    room: u64,
    /// Something was sent since this was last cleared.
    pub is_used: bool,
}

impl Spills<'_> {
    pub fn new(output: &mut dyn Write, is_wanted: bool) -> Spills<'_> {
        Spills { output, room: if is_wanted { MAX_SPILL } else { 0 }, is_used: false }
    }

    /// Says whether there is room for more.
    fn send(&mut self, log: u32, bytes: impl FnOnce() -> Vec<u8>) -> bool {
        if self.room > 0 {
            let bytes = bytes();
            (self.room, self.is_used) = (self.room.saturating_sub(bytes.len() as u64), true);
            // If nobody listens, our input closes too.
            let _ = wire::send(&mut self.output, &Reply::Spill(Spill { log, bytes }));
        }
        self.room > 0
    }
}

#[derive(Default)]
struct Ends {
    log: u32,
    head: Vec<u8>,
    omitted: u64,
    tail: VecDeque<u8>,
}

impl Ends {
    fn push(&mut self, bytes: &[u8], spills: &mut Spills) {
        let (head, rest) = bytes.split_at(bytes.len().min(LOG_END - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(rest);
        let excess = self.tail.len().saturating_sub(LOG_END);
        if excess > 0 {
            let head = if self.omitted == 0 { &self.head[..] } else { &[] };
            spills.send(self.log, || {
                let (front, back) = self.tail.as_slices();
                let split = excess.min(front.len());
                [head, &front[..split], &back[..excess - split]].concat()
            });
        }
        self.tail.drain(..excess);
        self.omitted += excess as u64;
    }

    fn finish(self) -> Log {
        let Ends { mut head, omitted, tail, .. } = self;
        let mut tail = Vec::from(tail);
        if omitted == 0 {
            head.append(&mut tail);
        }
        Log { head, omitted, tail }
    }
}

/// The planner's stdout or stderr.
pub struct Stream {
    /// Until the planner has closed its end.
    source: Option<File>,
    ends: Ends,
    resting_until: Option<Instant>,
    escapes: Escapes,
    /// Present if it holds the planner's plans. It is a terminal then, and else a pipe.
    pub printed: Option<Printed>,
}

impl Stream {
    pub fn new(log: u32, source: File, has_plans: bool) -> Stream {
        Stream {
            source: Some(source),
            ends: Ends { log, ..Ends::default() },
            resting_until: None,
            escapes: Escapes::default(),
            printed: has_plans.then(Printed::default),
        }
    }

    /// What to wait for. Brings `wake` forward to the end of a rest.
    pub fn poll(&mut self, now: Instant, wake: &mut Instant) -> Poll {
        self.resting_until = self.resting_until.filter(|&until| until > now);
        *wake = self.resting_until.map_or(*wake, |until| until.min(*wake));
        Poll::readable(self.source.as_ref().filter(|_| self.resting_until.is_none()))
    }

    /// Reads what is there, up to a bufferful, and says whether there may be more.
    pub fn read(&mut self, spills: &mut Spills) -> bool {
        let (mut buffer, mut count) = ([0; 1 << 16], 0);
        // A terminal gives at most 4 KiB at a time, and ends with an error.
        while let Some(source) = self.source.as_mut().filter(|_| count < buffer.len()) {
            match source.read(&mut buffer[count..]) {
                Ok(more @ 1..) => count += more,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => break,
                _ => self.source = None,
            }
        }
        let (mut bytes, mut rest) = (&buffer[..count], REST);
        if let Some(printed) = &mut self.printed {
            (bytes, rest) = (self.escapes.strip(&mut buffer[..count]), TERMINAL_REST);
            printed.push(bytes);
        }
        self.ends.push(bytes, spills);
        self.resting_until = (count < 4096).then(|| Instant::now() + rest);
        count > 0
    }

    pub fn finish(mut self, spills: &mut Spills) -> (Log, Option<Printed>) {
        while self.read(spills) {}
        (self.ends.finish(), self.printed)
    }
}

/// The `log`-th log, which is a file. Keeps none of it if that would take over `room` bytes.
pub fn file(log: u32, mut file: File, room: u64, spills: &mut Spills) -> io::Result<Log> {
    let (length, end) = (file.metadata()?.len(), LOG_END as u64);
    let (head, tail) = match length {
        _ if length.min(2 * end) > room => (0, 0),
        _ if length <= 2 * end => (length, 0),
        _ => (end, end),
    };
    let mut kept = Log { omitted: length - head - tail, ..Log::default() };
    (&file).take(head).read_to_end(&mut kept.head)?;
    if kept.omitted > 0 {
        let (mut before_tail, mut piece) = ((&file).take(kept.omitted), kept.head.clone());
        while before_tail.by_ref().take(end).read_to_end(&mut piece)? > 0
            && spills.send(log, || piece.split_off(0))
        {}
        file.seek(SeekFrom::Start(length - tail))?;
        file.take(tail).read_to_end(&mut kept.tail)?;
    }
    Ok(kept)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What `capture` keeps, and all that it spills.
    fn both(capture: impl FnOnce(&mut Spills) -> Log) -> (Log, Vec<u8>) {
        let (mut sent, mut spilled) = (Vec::new(), Vec::new());
        let log = capture(&mut Spills::new(&mut sent, true));
        let mut sent = &sent[..];
        while let Ok(Reply::Spill(spill)) = wire::receive(&mut sent) {
            spilled.extend(spill.bytes);
        }
        (log, spilled)
    }

    #[test]
    fn streams_and_files_keep_the_same_ends_and_spill_all_before_the_tail() {
        for length in [0, 5, LOG_END + 1, 2 * LOG_END, 2 * LOG_END + 1, 4 * LOG_END + 7] {
            let bytes: Vec<u8> = (0..length).map(|index| (index % 251) as u8).collect();
            let (log, spilled) = both(|spills| {
                let mut ends = Ends::default();
                bytes.chunks(60_001).for_each(|chunk| ends.push(chunk, spills));
                ends.finish()
            });
            assert!(bytes.starts_with(&log.head) && bytes.ends_with(&log.tail));
            assert_eq!(log.head.len() + log.omitted as usize + log.tail.len(), length);
            assert_eq!(log.omitted as usize, length.saturating_sub(2 * LOG_END));
            assert!(spilled == bytes[..if log.omitted > 0 { length - LOG_END } else { 0 }]);

            let mut stored = tempfile::tempfile().unwrap();
            stored.write_all(&bytes).unwrap();
            stored.rewind().unwrap();
            assert!(both(|spills| file(0, stored, u64::MAX, spills).unwrap()) == (log, spilled));
        }
    }
}
