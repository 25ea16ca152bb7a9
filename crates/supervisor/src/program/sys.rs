//! The system calls that `std` lacks, for 64-bit Linux.

use std::ffi::{CString, c_char, c_int, c_long};
use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::time::Duration;

pub type Pid = i32;

unsafe extern "C" {
    fn syscall(number: c_long, ...) -> c_long;
    #[link_name = "fork"]
    fn c_fork() -> Pid;
    #[link_name = "fnmatch"]
    fn c_fnmatch(pattern: *const c_char, name: *const c_char, flags: c_int) -> c_int;
    #[cfg(target_env = "gnu")]
    safe fn malloc_trim(keep: usize) -> c_int;
    safe fn getpagesize() -> c_int;
    pub safe fn _exit(code: c_int) -> !;
}

/// The value for x86-64, or the one for AArch64.
pub const fn arch(x86: u32, arm: u32) -> u32 {
    if cfg!(target_arch = "x86_64") { x86 } else { arm }
}

pub const KILL: u32 = arch(62, 129);
pub const SCHED_SETAFFINITY: u32 = arch(203, 122);
const CLOCK_GETTIME: u32 = arch(228, 113);
const FCNTL: u32 = arch(72, 25);
const INOTIFY_ADD_WATCH: u32 = arch(254, 27);
const INOTIFY_INIT1: u32 = arch(294, 26);
const IOCTL: u32 = arch(16, 29);
const KCMP: u32 = arch(312, 272);
const LISTXATTR: u32 = arch(194, 11);
const OPENAT: u32 = arch(257, 56);
const PPOLL: u32 = arch(271, 73);
const PRCTL: u32 = arch(157, 167);
const PRLIMIT: u32 = arch(302, 261);
const PROCESS_VM_READV: u32 = arch(310, 270);
const PTRACE: u32 = arch(101, 117);
const SCHED_GETAFFINITY: u32 = arch(204, 123);
const SECCOMP: u32 = arch(317, 277);
const SETGID: u32 = arch(106, 144);
const SETGROUPS: u32 = arch(116, 159);
const SETPRIORITY: u32 = arch(141, 140);
const SETSID: u32 = arch(112, 157);
const SETUID: u32 = arch(105, 146);
const SIGNALFD4: u32 = arch(289, 74);
const SIGPROCMASK: u32 = arch(14, 135);
const SIGACTION: u32 = arch(13, 134);
const STATFS: u32 = arch(137, 43);
const SYSINFO: u32 = arch(99, 179);
const UMASK: u32 = arch(95, 166);
const WAITID: u32 = arch(247, 95);

pub const SIGKILL: i32 = 9;
pub const SIGTERM: i32 = 15;
pub const SIGCHLD: i32 = 17;
/// SIGHUP, SIGINT, SIGQUIT and SIGTERM: how people and systems ask a program to end.
pub const ENDING: [i32; 4] = [1, 2, 3, SIGTERM];
const O_NONBLOCK: usize = 0o4000;
const O_CLOEXEC: usize = 0o2000000;
const O_NOFOLLOW: usize = arch(0o400000, 0o100000) as usize;

/// Makes a system call. Every pointer among the arguments must be valid for that call.
macro_rules! call {
    ($number:expr $(, $argument:expr)*) => {{
        let mut all = [0usize; 6];
        let given = [$($argument as usize),*];
        all[..given.len()].copy_from_slice(&given);
        // SAFETY: each wrapper below passes only numbers and pointers to live values of the size
        // that the kernel expects.
        match unsafe { syscall($number.into(), all[0], all[1], all[2], all[3], all[4], all[5]) } {
            -1 => Err(io::Error::last_os_error()),
            result => Ok(result),
        }
    }};
}

fn own(descriptor: io::Result<c_long>) -> io::Result<File> {
    // SAFETY: the kernel has just made this descriptor, so nothing else owns it.
    descriptor.map(|descriptor| unsafe { File::from_raw_fd(descriptor as RawFd) })
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_bytes())?)
}

/// The child's id in the parent, and `None` in the child.
pub fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: this program has one thread, so the child may do anything.
    match unsafe { c_fork() } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok((pid != 0).then_some(pid)),
    }
}

/// Gives freed memory back, so that it does not count towards the peak of a forked child.
pub fn trim_heap() {
    #[cfg(target_env = "gnu")]
    malloc_trim(0);
}

pub fn page_size() -> u64 {
    getpagesize() as u64
}

pub fn fnmatch(pattern: &[u8], name: &[u8]) -> bool {
    let (Ok(pattern), Ok(name)) = (CString::new(pattern), CString::new(name)) else { return false };
    // SAFETY: both strings end in NUL.
    unsafe { c_fnmatch(pattern.as_ptr(), name.as_ptr(), 0) == 0 }
}

pub fn kill(pid: Pid, signal: i32) {
    let _ = call!(KILL, pid, signal);
}

/// The CPU time of all threads of a process, or of this one for 0. Works until it is reaped.
pub fn cpu_time(pid: Pid) -> Option<Duration> {
    let mut time = [0u64; 2];
    call!(CLOCK_GETTIME, (!pid << 3) | 2, time.as_mut_ptr()).ok()?;
    Some(Duration::new(time[0], time[1] as u32))
}

pub fn own_cpu() -> Duration {
    cpu_time(0).unwrap_or_default()
}

/// The bytes of shared memory on the whole machine.
pub fn shared_memory() -> u64 {
    let mut fields = [0u64; 14];
    call!(SYSINFO, fields.as_mut_ptr()).map_or(0, |_| fields[6])
}

pub fn read_memory(pid: Pid, address: u64, into: &mut [u8]) -> io::Result<()> {
    let (ours, theirs) = ([into.as_mut_ptr() as usize, into.len()], [address as usize, into.len()]);
    call!(PROCESS_VM_READV, pid, ours.as_ptr(), 1, theirs.as_ptr(), 1, 0).map(drop)
}

pub fn share_memory(a: Pid, b: Pid) -> bool {
    matches!(call!(KCMP, a, b, 1), Ok(0))
}

#[derive(Clone, Copy)]
pub enum Flag {
    ParentDeathSignal = 1,
    Dumpable = 4,
    Subreaper = 36,
    NoNewPrivileges = 38,
}

pub fn set_flag(flag: Flag, value: i32) -> io::Result<()> {
    call!(PRCTL, flag, value).map(drop)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Resource {
    Cpu = 0,
    FileSize = 1,
    Data = 2,
    Stack = 3,
    Core = 4,
    Processes = 6,
    OpenFiles = 7,
    AddressSpace = 9,
}

pub fn hard_limit(resource: Resource) -> io::Result<u64> {
    let mut limits = [0u64; 2];
    call!(PRLIMIT, 0, resource, 0, limits.as_mut_ptr()).map(|_| limits[1])
}

pub fn set_limits(resource: Resource, soft: u64, hard: u64) -> io::Result<()> {
    let limits = [soft, hard];
    call!(PRLIMIT, 0, resource, limits.as_ptr()).map(drop)
}

pub fn become_user(id: u32) -> io::Result<()> {
    // Refused in some user namespaces, where there are no further groups to shed.
    let _ = call!(SETGROUPS, 0);
    call!(SETGID, id)?;
    call!(SETUID, id).map(drop)
}

pub fn new_session() {
    let _ = call!(SETSID, 0);
}

pub fn set_nice(nice: i32) {
    let _ = call!(SETPRIORITY, 0, 0, nice);
}

pub fn set_umask(mask: u32) {
    let _ = call!(UMASK, mask);
}

pub type CpuSet = [u64; 128];

pub fn affinity() -> io::Result<CpuSet> {
    let mut set = [0; 128];
    call!(SCHED_GETAFFINITY, 0, size_of::<CpuSet>(), set.as_mut_ptr()).map(|_| set)
}

pub fn set_affinity(set: &CpuSet) -> io::Result<()> {
    call!(SCHED_SETAFFINITY, 0, size_of::<CpuSet>(), set.as_ptr()).map(drop)
}

/// Installs a seccomp filter without turning on the slow speculation defences of older kernels.
pub fn filter_calls(program: &[u64]) -> io::Result<()> {
    let header = [program.len(), program.as_ptr() as usize];
    call!(SECCOMP, 1, 4, header.as_ptr())
        .or_else(|_| call!(SECCOMP, 1, 0, header.as_ptr()))
        .map(drop)
}

pub fn block_signals(mask: u64) {
    let _ = call!(SIGPROCMASK, 2, &raw const mask, 0, 8);
}

/// Undoes any ignoring of signals, which children would inherit.
pub fn default_signals() {
    let default = [0u64; 4];
    for signal in 1..32 {
        let _ = call!(SIGACTION, signal, default.as_ptr(), 0, 8);
    }
}

/// A file that is readable while one of `signals` is pending.
pub fn signal_file(signals: &[i32]) -> io::Result<File> {
    let mask: u64 = signals.iter().map(|signal| 1 << (signal - 1)).sum();
    own(call!(SIGNALFD4, -1i32, &raw const mask, 8, O_NONBLOCK | O_CLOEXEC))
}

/// What became of a child or a traced thread.
#[derive(Clone, Copy)]
pub enum Change {
    Exited(i32),
    Killed(i32),
    /// The signal, with the ptrace event in the second byte.
    Stopped(i32),
}

pub struct Waited {
    pub pid: Pid,
    pub change: Change,
    /// These three cover the descendants that it waited for.
    pub cpu: Duration,
    pub max_resident: u64,
    pub faults: u64,
}

/// Looks at one change of any child without consuming it, or consumes that of `only`.
/// Fails when there are no children.
pub fn wait(only: Option<Pid>) -> io::Result<Option<Waited>> {
    const FLAGS: u32 = 0x4000_0000 | 4 | 1; // __WALL | WEXITED | WNOHANG
    const WNOWAIT: u32 = 0x0100_0000;
    let (mut info, mut usage) = ([0i32; 32], [0u64; 18]);
    let (kind, pid, flags) = only.map_or((0, 0, FLAGS | WNOWAIT), |pid| (1, pid, FLAGS));
    call!(WAITID, kind, pid, info.as_mut_ptr(), flags, usage.as_mut_ptr())?;
    let change = match info[2] {
        1 => Change::Exited(info[6]),
        2 | 3 => Change::Killed(info[6]),
        _ => Change::Stopped(info[6]),
    };
    let cpu = Duration::from_secs(usage[0] + usage[2]) + Duration::from_micros(usage[1] + usage[3]);
    let (max_resident, faults) = (usage[4] << 10, usage[8]);
    Ok((info[4] != 0).then_some(Waited { pid: info[4], change, cpu, max_resident, faults }))
}

#[derive(Clone, Copy)]
pub enum Trace {
    Continue = 7,
    Seize = 0x4206,
    Listen = 0x4208,
}

pub fn trace(request: Trace, pid: Pid, data: i32) -> io::Result<()> {
    call!(PTRACE, request, pid, 0, data).map(drop)
}

/// The number that goes with the ptrace event at which `pid` is stopped.
pub fn trace_message(pid: Pid) -> Option<Pid> {
    let mut message = 0u64;
    call!(PTRACE, 0x4201, pid, 0, &raw mut message).ok().map(|_| message as Pid)
}

/// The first five arguments of the system call at which `pid` is stopped.
pub fn call_arguments(pid: Pid) -> Option<[u64; 5]> {
    let mut registers = [0u64; 34];
    let mut span = [registers.as_mut_ptr() as usize, size_of_val(&registers)];
    call!(PTRACE, 0x4204, pid, 1, span.as_mut_ptr()).ok()?;
    let narrow = |at: usize| registers[at / 2] >> (at % 2 * 32) & u64::from(u32::MAX);
    Some(match span[1] {
        // A 32-bit program has fewer registers, and narrower ones.
        ..200 => [0, 1, 2, 3, 4].map(narrow),
        _ if cfg!(target_arch = "x86_64") => [14, 13, 12, 7, 9].map(|at| registers[at]),
        _ => [0, 1, 2, 3, 4].map(|at| registers[at]),
    })
}

/// The process that sent the signal at which `pid` is stopped, unless the kernel or a timer did.
pub fn sender(pid: Pid) -> Option<Pid> {
    let mut info = [0i32; 32];
    call!(PTRACE, 0x4202, pid, 0, info.as_mut_ptr()).ok()?;
    // kill, sigqueue and tgkill.
    [0, -1, -6].contains(&info[2]).then_some(info[4])
}

#[repr(C)]
pub struct Poll {
    descriptor: RawFd,
    wanted: i16,
    happened: i16,
}

impl Poll {
    pub fn readable(file: Option<&impl AsRawFd>) -> Poll {
        Poll { descriptor: file.map_or(-1, AsRawFd::as_raw_fd), wanted: 1, happened: 0 }
    }

    pub fn closed(descriptor: RawFd) -> Poll {
        Poll { descriptor, wanted: 0x2000, happened: 0 }
    }

    pub fn is_ready(&self) -> bool {
        self.happened != 0
    }
}

pub fn poll(files: &mut [Poll], timeout: Duration) {
    let mut timeout = [timeout.as_secs(), timeout.subsec_nanos().into()];
    let _ = call!(PPOLL, files.as_mut_ptr(), files.len(), timeout.as_mut_ptr());
}

/// Makes the reading end of a pipe non-blocking, and roomy if that is allowed.
pub fn prepare_pipe(pipe: &impl AsRawFd) -> io::Result<()> {
    let _ = call!(FCNTL, pipe.as_raw_fd(), 1031, 1 << 18);
    call!(FCNTL, pipe.as_raw_fd(), 4, O_NONBLOCK).map(drop)
}

/// Lets the other end of a new terminal be opened, and returns its number.
pub fn unlock_terminal(ours: &File) -> io::Result<u32> {
    const TIOCSPTLCK: u32 = 0x4004_5431;
    const TIOCGPTN: u32 = 0x8004_5430;
    let mut number = 0u32;
    call!(IOCTL, ours.as_raw_fd(), TIOCSPTLCK, &raw const number)?;
    call!(IOCTL, ours.as_raw_fd(), TIOCGPTN, &raw mut number).map(|_| number)
}

/// Turns off all that a terminal does to its input and output, such as making CRLF of LF.
pub fn make_raw(terminal: &File) -> io::Result<()> {
    const TCGETS: u32 = 0x5401;
    const TCSETS: u32 = 0x5402;
    let mut settings = [0u32; 9];
    call!(IOCTL, terminal.as_raw_fd(), TCGETS, settings.as_mut_ptr())?;
    // The flags for input, for output and for editing lines.
    (settings[0], settings[1], settings[3]) = (0, 0, 0);
    call!(IOCTL, terminal.as_raw_fd(), TCSETS, settings.as_ptr()).map(drop)
}

pub fn inotify() -> io::Result<File> {
    own(call!(INOTIFY_INIT1, O_NONBLOCK | O_CLOEXEC))
}

pub fn add_watch(inotify: &File, path: &Path, mask: u32) -> io::Result<i32> {
    let path = c_path(path)?;
    call!(INOTIFY_ADD_WATCH, inotify.as_raw_fd(), path.as_ptr(), mask).map(|watch| watch as i32)
}

/// Opens an entry of `folder` for reading, without following a link or waiting on a FIFO.
pub fn open_entry(folder: &File, name: &Path) -> io::Result<File> {
    let name = c_path(name)?;
    own(call!(OPENAT, folder.as_raw_fd(), name.as_ptr(), O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC))
}

/// The state of a file system, in bytes.
pub struct Space {
    pub used: u64,
    pub available: u64,
    pub out_of_files: bool,
}

pub fn space(path: &Path) -> io::Result<Space> {
    let (path, mut fields) = (c_path(path)?, [0u64; 15]);
    call!(STATFS, path.as_ptr(), fields.as_mut_ptr())?;
    let [_, block, total, free, available, files, free_files, ..] = fields;
    Ok(Space {
        used: total.saturating_sub(free).saturating_mul(block),
        available: if total == 0 { u64::MAX } else { available.saturating_mul(block) },
        out_of_files: files > 0 && free_files == 0,
    })
}

/// The length of the names of a file's extended attributes.
pub fn attribute_bytes(path: &Path) -> usize {
    c_path(path).and_then(|path| call!(LISTXATTR, path.as_ptr())).map_or(0, |size| size as usize)
}

/// Puts what was being done in front of an error.
pub fn context<T>(result: io::Result<T>, doing: &str) -> io::Result<T> {
    result.map_err(|error| io::Error::other(format!("cannot {doing}: {error}")))
}
