//! Runs a program that nobody vouches for.
//!
//! Landlock keeps the program's writes in its own folder. seccomp allows it only the system calls of a lone process:
//! no sockets, no children, and no signals to others.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;

use anyhow::Result;
use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, path_beneath_rules,
};
use rustix::process::Resource;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::limits::hard_limit;
use super::{Command, Control, Finished, prepare, supervise};

/// Whether a program may start threads, as an emulator must. It can never start a process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Threads {
    Denied,
    Allowed,
}

/// Like [`super::run`], but in the sandbox, and with none of the user's environment.
pub fn run_sandboxed(command: &Command, threads: Threads, control: &Control) -> Result<Finished> {
    let mut prepared = prepare(command)?;
    prepared.env_clear().envs(command.env.iter().copied());

    let own_folder = path_beneath_rules([command.dir], AccessFs::from_write(ABI::V3));
    let ruleset = deny_all_writes()?.add_rules(own_folder)?;
    let filters = [without_clone3()?, system_call_filter(threads)?];
    let file_limit = hard_limit(command.limits.file);

    // Applying a ruleset consumes it, and the hook can only borrow what it holds. So the hook takes it from here.
    let mut ruleset = Some(ruleset);
    let enter_sandbox = move || {
        rustix::process::setrlimit(Resource::Fsize, file_limit)?;

        let ruleset = ruleset.take().ok_or(ErrorKind::PermissionDenied)?;
        let apply = |filter: &BpfProgram| seccompiler::apply_filter(filter).is_ok();
        if ruleset.restrict_self().is_err() || !filters.iter().all(apply) {
            return Err(ErrorKind::PermissionDenied.into());
        }
        Ok(())
    };
    // SAFETY: all that the hook needs was made before the fork. It only makes system calls, and neither allocates
    // nor takes a lock.
    unsafe { prepared.pre_exec(enter_sandbox) };

    supervise(prepared, command, control)
}

/// Whether this kernel has both Landlock and seccomp.
pub fn has_sandbox() -> bool {
    deny_all_writes().is_ok() && system_call_filter(Threads::Denied).is_ok() && has_seccomp()
}

fn has_seccomp() -> bool {
    // SAFETY: this form of `prctl` takes no pointer. It fails where there is no seccomp.
    unsafe { libc::prctl(libc::PR_GET_SECCOMP) >= 0 }
}

/// The kernel must restrict the kinds of write that Landlock's first version knows. It restricts the later kinds
/// where it can.
fn deny_all_writes() -> Result<RulesetCreated> {
    let ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(ABI::V1))?
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_write(ABI::V3))?;
    Ok(ruleset.create()?)
}

/// A filter under which every system call but the allowed ones fails with `EPERM`.
fn system_call_filter(threads: Threads) -> Result<BpfProgram> {
    // A call with an empty list of rules is allowed whatever its arguments are.
    let mut allowed: BTreeMap<i64, Vec<SeccompRule>> = BTreeMap::new();
    for &call in ALLOWED_CALLS.iter().chain(ALLOWED_CALLS_OF_ARCHITECTURE) {
        allowed.insert(call, Vec::new());
    }
    allowed.insert(libc::SYS_prlimit64, vec![sets_no_limit()?]);
    if threads == Threads::Allowed {
        allowed.insert(libc::SYS_clone, vec![starts_a_thread()?]);
        // It is left to `without_clone3` to refuse this one.
        allowed.insert(libc::SYS_clone3, Vec::new());
    }

    let otherwise = SeccompAction::Errno(libc::EPERM as u32);
    let architecture = std::env::consts::ARCH.try_into()?;
    let filter = SeccompFilter::new(allowed, otherwise, SeccompAction::Allow, architecture)?;
    Ok(filter.try_into()?)
}

/// A filter can't read the flags of `clone3`. Told that there is no such call, the C library uses `clone`.
fn without_clone3() -> Result<BpfProgram> {
    let refused = BTreeMap::from([(libc::SYS_clone3, Vec::new())]);
    let no_such_call = SeccompAction::Errno(libc::ENOSYS as u32);

    let architecture = std::env::consts::ARCH.try_into()?;
    let filter = SeccompFilter::new(refused, SeccompAction::Allow, no_such_call, architecture)?;
    Ok(filter.try_into()?)
}

/// The rule for `clone`, which can also start a process.
fn starts_a_thread() -> Result<SeccompRule> {
    const FLAGS_ARGUMENT: u8 = 0;
    const THREAD: u64 = libc::CLONE_THREAD as u64;

    let has_flag = SeccompCondition::new(
        FLAGS_ARGUMENT,
        SeccompCmpArgLen::Qword,
        SeccompCmpOp::MaskedEq(THREAD),
        THREAD,
    )?;
    Ok(SeccompRule::new(vec![has_flag])?)
}

/// The rule for `prlimit64`. A program may read its limits but not set them, since root could raise them.
fn sets_no_limit() -> Result<SeccompRule> {
    const NEW_LIMIT_ARGUMENT: u8 = 2;
    const NULL: u64 = 0;

    let new_limit_is_null = SeccompCondition::new(
        NEW_LIMIT_ARGUMENT,
        SeccompCmpArgLen::Qword,
        SeccompCmpOp::Eq,
        NULL,
    )?;
    Ok(SeccompRule::new(vec![new_limit_is_null])?)
}

/// The system calls that the loader, the C library, the sanitizers and qemu need.
#[rustfmt::skip]
const ALLOWED_CALLS: &[i64] = {
    use libc::*;
    &[
        // Files
        SYS_read, SYS_pread64, SYS_readv, SYS_write, SYS_writev, SYS_openat, SYS_close, SYS_lseek,
        SYS_fstat, SYS_newfstatat, SYS_readlinkat, SYS_faccessat, SYS_getdents64, SYS_getcwd,
        SYS_pipe2, SYS_dup,
        // Memory
        SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise, SYS_brk,
        // Starting and ending
        SYS_execve, SYS_personality, SYS_exit, SYS_exit_group,
        // The main thread
        SYS_futex, SYS_set_tid_address, SYS_set_robust_list, SYS_rseq, SYS_sched_yield,
        SYS_sched_getaffinity,
        // Handling signals
        SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack,
        // Facts about the process and the system
        SYS_getpid, SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid, SYS_getrandom,
        SYS_uname, SYS_sysinfo,
        // Time
        SYS_clock_gettime, SYS_gettimeofday, SYS_clock_nanosleep,
    ]
};

#[cfg(target_arch = "x86_64")]
const ALLOWED_CALLS_OF_ARCHITECTURE: &[i64] = &[
    libc::SYS_open,
    libc::SYS_stat,
    libc::SYS_access,
    libc::SYS_readlink,
    libc::SYS_arch_prctl,
    libc::SYS_getrlimit,
];

#[cfg(not(target_arch = "x86_64"))]
const ALLOWED_CALLS_OF_ARCHITECTURE: &[i64] = &[];
