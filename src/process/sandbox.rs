//! Runs a program that nobody vouches for. Landlock keeps its writes in its own folder, and seccomp
//! allows only the system calls of a lone process: no sockets, no children, no signals to others.

use std::collections::BTreeMap;
use std::os::unix::process::CommandExt;

use anyhow::Result;
use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr,
};
use rustix::process::{Resource, Rlimit};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use super::{Command, Control, Finished};

/// What the loader, the C library and the sanitizers need.
#[rustfmt::skip]
const ALLOWED: &[i64] = {
    use libc::*;
    &[
        SYS_read, SYS_pread64, SYS_readv, SYS_write, SYS_writev, SYS_openat, SYS_close, SYS_lseek, SYS_fstat, SYS_newfstatat,
        SYS_readlinkat, SYS_faccessat, SYS_getdents64, SYS_getcwd, SYS_pipe2, SYS_dup, SYS_mmap, SYS_munmap, SYS_mremap,
        SYS_mprotect, SYS_madvise, SYS_brk, SYS_execve, SYS_exit, SYS_exit_group, SYS_futex, SYS_set_tid_address,
        SYS_set_robust_list, SYS_rseq, SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_sigaltstack, SYS_getpid,
        SYS_gettid, SYS_getuid, SYS_geteuid, SYS_getrandom, SYS_clock_gettime, SYS_gettimeofday, SYS_clock_nanosleep,
        SYS_sched_yield, SYS_sched_getaffinity, SYS_uname, SYS_personality,
    ]
};

#[cfg(target_arch = "x86_64")]
const ALLOWED_HERE: &[i64] = &[
    libc::SYS_open,
    libc::SYS_stat,
    libc::SYS_access,
    libc::SYS_readlink,
    libc::SYS_arch_prctl,
    libc::SYS_getrlimit,
];
#[cfg(not(target_arch = "x86_64"))]
const ALLOWED_HERE: &[i64] = &[];

/// Whether this kernel has the means.
pub fn has_sandbox() -> bool {
    // SAFETY: this form of `prctl` takes no pointer. It fails where there is no seccomp.
    walls().is_ok() && filter().is_ok() && unsafe { libc::prctl(libc::PR_GET_SECCOMP) } >= 0
}

fn walls() -> Result<RulesetCreated> {
    let required = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_write(ABI::V1))?;
    Ok(required
        .set_compatibility(CompatLevel::BestEffort)
        .handle_access(AccessFs::from_write(ABI::V3))?
        .create()?)
}

fn filter() -> Result<BpfProgram> {
    let mut rules: BTreeMap<i64, Vec<SeccompRule>> = ALLOWED
        .iter()
        .chain(ALLOWED_HERE)
        .map(|&call| (call, Vec::new()))
        .collect();
    // Its own limits may be read. Root could raise them.
    let only_reads = SeccompCondition::new(2, SeccompCmpArgLen::Qword, SeccompCmpOp::Eq, 0)?;
    rules.insert(
        libc::SYS_prlimit64,
        vec![SeccompRule::new(vec![only_reads])?],
    );
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    Ok(SeccompFilter::new(
        rules,
        refusal,
        SeccompAction::Allow,
        std::env::consts::ARCH.try_into()?,
    )?
    .try_into()?)
}

/// Like [`super::run`], with none of the user's environment.
pub fn run_sandboxed(command: &Command, control: &Control) -> Result<Finished> {
    let mut child = super::prepare(command)?;
    child.env_clear().envs(command.env.iter().copied());
    let own = landlock::path_beneath_rules([command.dir], AccessFs::from_write(ABI::V3));
    let (mut walls, filter, file) = (
        Some(walls()?.add_rules(own)?),
        filter()?,
        Some(command.limits.file),
    );
    let confine = move || {
        rustix::process::setrlimit(
            Resource::Fsize,
            Rlimit {
                current: file,
                maximum: file,
            },
        )?;
        let confined = walls
            .take()
            .is_some_and(|walls| walls.restrict_self().is_ok())
            && seccompiler::apply_filter(&filter).is_ok();
        if confined {
            Ok(())
        } else {
            Err(std::io::ErrorKind::PermissionDenied.into())
        }
    };
    // SAFETY: all was made before the fork, so `confine` only makes system calls.
    unsafe { child.pre_exec(confine) };
    super::supervise(child, command, control)
}

/// What any compiler needs. The rest of `/etc` and all of `/proc` could hold secrets.
const SYSTEM: [&str; 12] = [
    // Fedora and Gentoo keep the default flags of clang here.
    "/etc/clang",
    "/usr",
    "/bin",
    "/sbin",
    "/lib",
    "/lib64",
    "/nix/store",
    "/etc/ld.so.cache",
    "/etc/os-release",
    "/etc/debian_version",
    "/dev/null",
    "/dev/urandom",
];
/// A source can read these too, as with Rust's `env!`.
const KEPT_VARIABLES: [&str; 5] = [
    "PATH",
    "HOME",
    "LD_LIBRARY_PATH",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
];

/// Runs a compiler on a source that could name any file. It can read only its own folder, the system's and `readable`.
pub fn run_confined(
    command: &Command,
    readable: &[std::path::PathBuf],
    control: &Control,
) -> Result<Finished> {
    let mut child = super::prepare(command)?;
    let is_kept = |name: &std::ffi::OsString| {
        KEPT_VARIABLES.iter().any(|kept| name == kept) || name == "TMPDIR" || name == "LC_ALL"
    };
    std::env::vars_os()
        .filter(|(name, _)| !is_kept(name))
        .for_each(|(name, _)| _ = child.env_remove(name));
    child.envs(command.env.iter().copied());
    let (all, read) = (AccessFs::from_all(ABI::V3), AccessFs::from_read(ABI::V3));
    let mut walls = Some(
        Ruleset::default()
            .handle_access(all)?
            .create()?
            .add_rules(landlock::path_beneath_rules(
                [command.dir, "/dev/null".as_ref()],
                all,
            ))?
            .add_rules(landlock::path_beneath_rules(SYSTEM, read))?
            .add_rules(landlock::path_beneath_rules(readable, read))?,
    );
    let confine = move || match walls.take().map(RulesetCreated::restrict_self) {
        Some(Ok(status)) if status.ruleset != landlock::RulesetStatus::NotEnforced => Ok(()),
        _ => Err(std::io::ErrorKind::PermissionDenied.into()),
    };
    // SAFETY: all was made before the fork, so `confine` only makes system calls.
    unsafe { child.pre_exec(confine) };
    super::supervise(child, command, control)
}
