//! Holds a running process group to its limits on CPU time, idle time and memory, by sampling `/proc`.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use procfs::FromRead;
use procfs::process::{ProcState, Stat};
use rustix::process::Pid;

use super::{Limit, Limits};

/// Most compiles end before their first sample, and so cost nothing to watch.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(200);

/// What has been seen of one process group.
pub(super) struct Watch {
    group: Pid,
    limits: Limits,
    last_sampled: Instant,
    /// The most CPU time in any sample. A later one can show less, once a process has left the group.
    cpu: Duration,
    /// How long it is since the group last ran or wanted to run.
    idle: Duration,
}

impl Watch {
    pub fn new(group: Pid, limits: Limits) -> Self {
        Self {
            group,
            limits,
            last_sampled: Instant::now(),
            cpu: Duration::ZERO,
            idle: Duration::ZERO,
        }
    }

    /// Takes a sample if one is due, and returns the limit that the group has passed, if any.
    pub fn passed_limit(&mut self) -> Option<Limit> {
        if self.last_sampled.elapsed() < SAMPLE_INTERVAL {
            return None;
        }
        self.last_sampled = Instant::now();
        let usage = usage_of(self.group);

        // A process that waits for a core is not idle. Idle time is counted in samples and not by the clock, so that
        // the time for which the machine was suspended does not count either.
        let is_active = usage.wants_to_run || usage.cpu > self.cpu;
        if is_active {
            self.idle = Duration::ZERO;
        } else {
            self.idle += SAMPLE_INTERVAL;
        }
        self.cpu = self.cpu.max(usage.cpu);

        if usage.memory > self.limits.memory {
            Some(Limit::Memory)
        } else if self.cpu > self.limits.cpu {
            Some(Limit::Cpu)
        } else if self.idle > self.limits.idle {
            Some(Limit::Idle)
        } else {
            None
        }
    }

    pub fn cpu(&self) -> Duration {
        self.cpu
    }
}

/// What the processes of one group use together.
#[derive(Debug, Clone, Copy, Default)]
struct Usage {
    cpu: Duration,
    /// Resident memory, in bytes.
    memory: u64,
    /// Whether any of them is running, or waits only for a core or for the disk.
    wants_to_run: bool,
}

impl Usage {
    fn add_process(&mut self, stat: &Stat) {
        let own_ticks = stat.utime + stat.stime;
        let reaped_children_ticks = u64::try_from(stat.cutime + stat.cstime).unwrap_or(0);
        let ticks = own_ticks + reaped_children_ticks;

        self.cpu += Duration::from_millis(ticks * 1000 / procfs::ticks_per_second());
        self.memory += stat.rss * procfs::page_size();
        self.wants_to_run |= matches!(stat.state(), Ok(ProcState::Running | ProcState::Waiting));
    }
}

/// The usage of every process group in our session at one moment.
struct Snapshot {
    taken: Instant,
    by_group: HashMap<i32, Usage>,
}

/// All workers share the latest snapshot, so that `/proc` is read once an interval however many they are.
fn usage_of(group: Pid) -> Usage {
    static LATEST: Mutex<Option<Snapshot>> = Mutex::new(None);

    let mut latest = LATEST.lock();
    let snapshot = match &mut *latest {
        Some(snapshot) if snapshot.taken.elapsed() < SAMPLE_INTERVAL => snapshot,
        outdated => outdated.insert(Snapshot::take()),
    };

    let usage = snapshot.by_group.get(&group.as_raw_pid());
    usage.copied().unwrap_or_default()
}

impl Snapshot {
    fn take() -> Self {
        let taken = Instant::now();
        let mut by_group: HashMap<i32, Usage> = HashMap::new();
        for pid in processes_in_own_session() {
            // A process may have ended since it was listed.
            if let Ok(stat) = Stat::from_file(format!("/proc/{pid}/stat")) {
                by_group.entry(stat.pgrp).or_default().add_process(&stat);
            }
        }
        Self { taken, by_group }
    }
}

/// Asking for the session of a process costs far less than opening a file, and rules out nearly all processes.
/// That is why this does not use `procfs::process::all_processes`, which opens the folder of each.
fn processes_in_own_session() -> Vec<i32> {
    const THIS_PROCESS: i32 = 0;

    let Ok(entries) = std::fs::read_dir("/proc") else {
        return Vec::new();
    };
    let own_session = session_of(THIS_PROCESS);
    entries
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok())
        .filter(|&pid| session_of(pid) == own_session)
        .collect()
}

/// The session is 0 for a kernel thread, and where its leader is outside our container. rustix's `getsid` panics on
/// that, so this calls libc's.
fn session_of(pid: i32) -> i32 {
    // SAFETY: `getsid` takes any number.
    unsafe { libc::getsid(pid) }
}
