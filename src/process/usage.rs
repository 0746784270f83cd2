//! Asks the kernel for the CPU time of this process and of children that have ended, and sets their priority.

use std::io::ErrorKind;
use std::time::Duration;

use rustix::process::Pid;
use rustix::time::ClockId;

use super::End;

/// How much nicer than usual a background worker is. The kernel's scale ends at 19.
const WORKER_NICENESS: i32 = 15;

/// The CPU time that the calling thread has used.
pub fn thread_cpu() -> Duration {
    read_clock(ClockId::ThreadCPUTime)
}

/// The CPU time that this process has used, without that of its children.
pub fn own_cpu() -> Duration {
    read_clock(ClockId::ProcessCPUTime)
}

/// Lowers the priority of this thread, and so of the children that it starts.
pub fn lower_priority() {
    let _ = rustix::process::nice(WORKER_NICENESS);
}

/// Waits for a child, and returns how it ended and its CPU time. That includes the children that it waited for.
pub(super) fn reap(pid: Pid) -> (End, Duration) {
    let mut status = 0;
    // SAFETY: `rusage` is plain numbers, for which all zeroes is a value.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    loop {
        // SAFETY: both pointers are to live locals of the right types.
        let result = unsafe { libc::wait4(pid.as_raw_pid(), &mut status, 0, &mut usage) };
        let was_interrupted =
            result < 0 && std::io::Error::last_os_error().kind() == ErrorKind::Interrupted;
        if !was_interrupted {
            break;
        }
    }

    let end = if libc::WIFSIGNALED(status) {
        End::Signalled(libc::WTERMSIG(status))
    } else {
        End::Exited(libc::WEXITSTATUS(status))
    };
    let cpu = duration_of(usage.ru_utime) + duration_of(usage.ru_stime);
    (end, cpu)
}

fn read_clock(clock: ClockId) -> Duration {
    let time = rustix::time::clock_gettime(clock);
    time.try_into().unwrap_or_default()
}

fn duration_of(time: libc::timeval) -> Duration {
    Duration::from_secs(time.tv_sec as u64) + Duration::from_micros(time.tv_usec as u64)
}
