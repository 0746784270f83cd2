//! The limits that a child is held to.

use std::time::Duration;

pub use crate::domain::Limit;

use rustix::process::Rlimit;

const MEGABYTE: u64 = 1 << 20;

/// Each limit holds for a child together with all that it starts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Limits {
    pub cpu: Duration,
    /// How long it may sleep without using any CPU time.
    pub idle: Duration,
    /// The bytes of memory that it may have resident.
    pub memory: u64,
    /// The bytes that it may print, on standard output and standard error together.
    pub output: usize,
    /// The size in bytes of the largest file that it may write. The kernel enforces this one.
    pub file: u64,
}

impl Limits {
    /// For a user's own build, which may take as long and as much as it needs.
    pub const NONE: Self = Self {
        cpu: Duration::from_hours(24 * 3650),
        idle: Duration::from_hours(24 * 3650),
        memory: 1 << 50,
        output: 1 << 30,
        file: 1 << 50,
    };

    /// Says what a child that passed `limit` did, such as "used over 10 s of CPU time".
    pub fn describe(&self, limit: Limit) -> String {
        match limit {
            Limit::Cpu => format!("used over {} s of CPU time", self.cpu.as_secs_f64()),
            Limit::Idle => format!("slept for over {} s", self.idle.as_secs_f64()),
            Limit::Memory => format!("used over {} MB of memory", self.memory / MEGABYTE),
            Limit::Output => format!("printed over {} MB", self.output as u64 / MEGABYTE),
        }
    }
}

/// A limit for the kernel whose soft and hard values are the same, so that a child can't raise it.
pub(super) fn hard_limit(value: u64) -> Rlimit {
    Rlimit {
        current: Some(value),
        maximum: Some(value),
    }
}
