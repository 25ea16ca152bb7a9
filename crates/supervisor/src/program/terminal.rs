//! The stdout of a planner that prints its plans. On a terminal, C's library and Python hand over
//! each line at once; on a pipe, a plan could wait in their buffers until the planner is killed.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;

use crate::sys;

const NO_CONTROL: i32 = 0o400;
const NO_WAITING: i32 = 0o4000;
const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;

/// Our end, which never blocks, and the planner's, which passes bytes on as they are.
pub fn open() -> io::Result<(File, File)> {
    let flags = NO_CONTROL | NO_WAITING;
    let ours = File::options().read(true).write(true).custom_flags(flags).open("/dev/ptmx")?;
    let path = format!("/dev/pts/{}", sys::unlock_terminal(&ours)?);
    // Only one who can read a terminal can wait for a key on it, or be controlled by it.
    let theirs = File::options().write(true).custom_flags(NO_CONTROL).open(path)?;
    sys::make_raw(&theirs)?;
    Ok((ours, theirs))
}

/// Removes the escape sequences with which programs colour their output on a terminal.
/// It holds how far the last piece of output was into one.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Escapes {
    #[default]
    Outside,
    Begun,
    /// As `ESC ( B`.
    Short,
    /// As `ESC [ 1 m`.
    Control,
    /// A window's title or a link's target.
    Title,
}

impl Escapes {
    /// Moves the text in `bytes` to their start, and returns it. No sequence outlasts its line.
    pub fn strip<'b>(&mut self, bytes: &'b mut [u8]) -> &'b [u8] {
        use Escapes::*;
        if *self == Outside && !bytes.contains(&ESCAPE) {
            return bytes;
        }
        let mut length = 0;
        for at in 0..bytes.len() {
            *self = match (*self, bytes[at]) {
                (_, ESCAPE) => Begun,
                (Begun, b'[') | (Control, 0x20..=0x3f) => Control,
                (Begun, b']') => Title,
                (Begun | Short, 0x20..=0x2f) => Short,
                (Begun | Short | Control, 0x30..=0x7e) | (Title, BELL) => Outside,
                (Title, 0x20..) => Title,
                (_, byte) => {
                    bytes[length] = byte;
                    length += 1;
                    Outside
                }
            };
        }
        &bytes[..length]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_escape_sequences_are_removed_wherever_the_output_is_cut() {
        let coloured = "\x1b]0;é\x07\x1b[1;32m0:\x1b(B\x1b[m (go\x1b[0m-to é)\r\n\x1b[1\n\x1b]8;;\x1b\\(a)\x1b]x\n[1]";
        for size in 1..=coloured.len() {
            let (mut escapes, mut bytes) = (Escapes::default(), Vec::from(coloured));
            let text =
                Vec::from_iter(bytes.chunks_mut(size).flat_map(|it| escapes.strip(it)).copied());
            assert_eq!(text, "0: (go-to é)\r\n\n(a)\n[1]".as_bytes());
        }
    }
}
