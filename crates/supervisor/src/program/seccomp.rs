//! Keeps a planner on its cores and off its supervisor where no container does.

use std::io;

use crate::sys::{self, Flag, arch};

const ALLOW: u32 = 0x7fff_0000;
const PRETEND: u32 = 0x0005_0000;
const REFUSE: u32 = PRETEND | 1;

fn instruction(code: u64, if_true: u64, if_false: u64, value: u32) -> u64 {
    code | if_true << 16 | if_false << 24 | u64::from(value) << 32
}

fn load(offset: u32) -> u64 {
    instruction(0x20, 0, 0, offset)
}

fn answer(action: u32) -> u64 {
    instruction(0x06, 0, 0, action)
}

/// Jumps over the following `answer` only if the loaded word is one of `values`.
fn unless_any(values: &[u32]) -> impl Iterator<Item = u64> {
    let jumps = (1..=values.len() as u64).rev();
    values.iter().zip(jumps).map(|(&value, jump)| instruction(0x15, jump, 0, value))
}

/// From now on, in this process and its descendants, changing CPU affinity succeeds without effect,
/// and signalling the supervisor, its parent or every process fails.
pub fn confine() -> io::Result<()> {
    let (own, parent) = (std::process::id(), std::os::unix::process::parent_id());
    let mut targets = vec![own, own.wrapping_neg(), u32::MAX];
    if parent != 0 {
        targets.extend([parent, parent.wrapping_neg()]);
    }
    // kill, tkill, tgkill, rt_sigqueueinfo, rt_tgsigqueueinfo and pidfd_open.
    let calls = [sys::KILL, arch(200, 130), arch(234, 131), arch(129, 138), arch(297, 240), 434];

    let mut program = vec![load(4)];
    program.extend(unless_any(&[arch(0xc000_003e, 0xc000_00b7)]));
    program.extend([answer(ALLOW), load(0)]);
    program.extend([instruction(0x15, 0, 1, sys::SCHED_SETAFFINITY), answer(PRETEND)]);
    program.extend(unless_any(&calls));
    program.extend([answer(ALLOW), load(16)]);
    program.extend(unless_any(&targets));
    program.extend([answer(ALLOW), answer(REFUSE)]);
    sys::set_flag(Flag::NoNewPrivileges, 1)?;
    sys::filter_calls(&program)
}
