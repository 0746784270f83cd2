//! CPU time and memory, of this process and of its children.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use rustix::process::Pid;
use rustix::time::ClockId;

use super::{End, Limit, Limits};
use crate::domain::locked;

/// Most compiles end before their first look, and so cost nothing to watch.
const LOOK_EVERY: Duration = Duration::from_millis(200);

pub fn thread_cpu() -> Duration {
    rustix::time::clock_gettime(ClockId::ThreadCPUTime)
        .try_into()
        .unwrap_or_default()
}

pub fn own_cpu() -> Duration {
    rustix::time::clock_gettime(ClockId::ProcessCPUTime)
        .try_into()
        .unwrap_or_default()
}

/// Lowers the priority of this thread, and so of the children that it starts.
pub fn lower_priority() {
    let _ = rustix::process::nice(15);
}

/// Waits for a child. Its CPU time includes that of the children that it waited for.
pub(super) fn reap(pid: Pid) -> (End, Duration) {
    let mut status = 0;
    // SAFETY: `rusage` is plain numbers, for which all zeroes is a value.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers are to live locals of the right types.
    while unsafe { libc::wait4(pid.as_raw_pid(), &mut status, 0, &mut usage) } < 0
        && std::io::Error::last_os_error().kind() == std::io::ErrorKind::Interrupted
    {}
    let time = |time: libc::timeval| {
        Duration::from_micros(time.tv_sec as u64 * 1_000_000 + time.tv_usec as u64)
    };
    let end = match libc::WIFSIGNALED(status) {
        true => End::Signalled(libc::WTERMSIG(status)),
        false => End::Exited(libc::WEXITSTATUS(status)),
    };
    (end, time(usage.ru_utime) + time(usage.ru_stime))
}

/// Holds one process group to its limits.
pub(super) struct Watch {
    group: Pid,
    limits: Limits,
    looked: Instant,
    cpu: Duration,
    idle: Duration,
}

impl Watch {
    pub fn new(group: Pid, limits: Limits) -> Self {
        Self {
            group,
            limits,
            looked: Instant::now(),
            cpu: Duration::ZERO,
            idle: Duration::ZERO,
        }
    }

    pub fn cpu(&self) -> Duration {
        self.cpu
    }

    pub fn passed(&mut self) -> Option<Limit> {
        if self.looked.elapsed() < LOOK_EVERY {
            return None;
        }
        self.looked = Instant::now();
        let usage = usage_of(self.group.as_raw_pid());
        // A process that waits for a core is not idle. Looks are counted, not seconds, so nor is a suspended machine.
        self.idle = if usage.runnable || usage.cpu > self.cpu {
            Duration::ZERO
        } else {
            self.idle + LOOK_EVERY
        };
        self.cpu = self.cpu.max(usage.cpu);
        let passed = [
            (usage.memory > self.limits.memory, Limit::Memory),
            (self.cpu > self.limits.cpu, Limit::Cpu),
            (self.idle > self.limits.idle, Limit::Idle),
        ];
        passed
            .into_iter()
            .find_map(|(passed, limit)| passed.then_some(limit))
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Usage {
    cpu: Duration,
    memory: u64,
    runnable: bool,
}

/// One reading of `/proc` serves all the workers.
fn usage_of(group: i32) -> Usage {
    static CENSUS: Mutex<Option<(Instant, HashMap<i32, Usage>)>> = Mutex::new(None);
    let mut census = locked(&CENSUS);
    census.take_if(|(taken, _)| taken.elapsed() >= LOOK_EVERY);
    let (_, groups) = census.get_or_insert_with(|| (Instant::now(), take_census()));
    groups.get(&group).copied().unwrap_or_default()
}

fn take_census() -> HashMap<i32, Usage> {
    let own = session_of(0);
    let mut groups: HashMap<i32, Usage> = HashMap::new();
    for entry in std::fs::read_dir("/proc").into_iter().flatten().flatten() {
        let pid = entry
            .file_name()
            .to_str()
            .and_then(|name| name.parse().ok());
        // Asking for the session costs far less than reading the file, and rules out nearly all.
        if pid.is_none_or(|pid| session_of(pid) != own) {
            continue;
        }
        let stat = std::fs::read(entry.path().join("stat")).unwrap_or_default();
        if let Some((group, usage)) = parse_stat(&String::from_utf8_lossy(&stat)) {
            let total = groups.entry(group).or_default();
            total.cpu += usage.cpu;
            total.memory += usage.memory;
            total.runnable |= usage.runnable;
        }
    }
    groups
}

/// A session is 0 for kernel threads, and where its leader is outside the container. rustix's `getsid` panics on that.
fn session_of(pid: i32) -> i32 {
    // SAFETY: `getsid` takes any number.
    unsafe { libc::getsid(pid) }
}

/// See proc_pid_stat(5). Fields are counted from the state, since the name before it may hold anything.
fn parse_stat(stat: &str) -> Option<(i32, Usage)> {
    let fields: Vec<&str> = stat.rsplit_once(") ")?.1.split(' ').collect();
    let number = |at: usize| fields.get(at)?.parse::<u64>().ok();
    let ticks = number(11)? + number(12)? + number(13)? + number(14)?;
    let usage = Usage {
        cpu: Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second()),
        memory: number(21)? * rustix::param::page_size() as u64,
        runnable: matches!(fields[0], "R" | "D"),
    };
    Some((fields[2].parse().ok()?, usage))
}
