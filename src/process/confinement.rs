//! Runs a compiler on a source that nobody vouches for.
//!
//! Such a source could `#include` any file of the user's, so Landlock limits what the compiler can read.

use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use landlock::{
    ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetStatus,
    path_beneath_rules,
};

use super::{Command, Control, Finished, prepare, supervise};

/// The paths that any compiler needs to read. The rest of `/etc` and all of `/proc` could hold secrets.
const SYSTEM_PATHS: &[&str] = &[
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

/// The variables that a compiler needs. It gets no others, since a source can read them too, as with Rust's `env!`.
const KEPT_VARIABLES: &[&str] = &[
    "PATH",
    "HOME",
    "LD_LIBRARY_PATH",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "TMPDIR",
    "LC_ALL",
];

/// Like [`super::run`], but the child can read only its own folder, the system's paths and `readable`.
pub fn run_confined(
    command: &Command,
    readable: &[PathBuf],
    control: &Control,
) -> Result<Finished> {
    let mut prepared = prepare(command)?;
    for (name, _) in std::env::vars_os() {
        if !KEPT_VARIABLES.iter().any(|&kept| name == kept) {
            prepared.env_remove(name);
        }
    }
    // The command's own variables are set again, in case one of them was just removed.
    prepared.envs(command.env.iter().copied());

    // Applying a ruleset consumes it, and the hook can only borrow what it holds. So the hook takes it from here.
    let mut ruleset = Some(compiler_ruleset(command.dir, readable)?);
    let confine = move || {
        let ruleset = ruleset.take().ok_or(ErrorKind::PermissionDenied)?;
        match ruleset.restrict_self() {
            Ok(status) if status.ruleset != RulesetStatus::NotEnforced => Ok(()),
            _ => Err(ErrorKind::PermissionDenied.into()),
        }
    };
    // SAFETY: all that the hook needs was made before the fork. It only makes system calls, and neither allocates
    // nor takes a lock.
    unsafe { prepared.pre_exec(confine) };

    supervise(prepared, command, control)
}

fn compiler_ruleset(own_folder: &Path, readable: &[PathBuf]) -> Result<RulesetCreated> {
    let full_access = AccessFs::from_all(ABI::V3);
    let read_access = AccessFs::from_read(ABI::V3);
    let writable = [own_folder, Path::new("/dev/null")];

    let ruleset = Ruleset::default()
        .handle_access(full_access)?
        .create()?
        .add_rules(path_beneath_rules(writable, full_access))?
        .add_rules(path_beneath_rules(SYSTEM_PATHS, read_access))?
        .add_rules(path_beneath_rules(readable, read_access))?;
    Ok(ruleset)
}
