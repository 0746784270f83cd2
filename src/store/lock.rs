//! One process owns a campaign, by a lock that the kernel frees when it ends.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use crate::domain::Hint;

const NAME: &str = "campaign.lock";

pub struct Lock {
    _file: File,
}

impl Lock {
    /// `None` if another process owns the campaign.
    pub fn take(dir: &Path) -> Result<Option<Self>> {
        let (what, hint) = (
            || format!("can't lock the workspace {}", dir.display()),
            "choose a folder on a local disk with --dir",
        );
        let file = File::options()
            .create(true)
            .append(true)
            .open(dir.join(NAME))
            .hint(what, hint)?;
        // Someone who is only asking `is_running` holds it for a moment.
        for _ in 0..5 {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(10)),
                locked => return locked.hint(what, hint).map(|()| Some(Self { _file: file })),
            }
        }
        Ok(None)
    }
}

pub fn is_running(dir: &Path) -> bool {
    File::open(dir.join(NAME))
        .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
}

/// Locks and SQLite's shared memory don't hold between machines.
pub fn is_on_network(dir: &Path) -> bool {
    // NFS, SMB, CIFS, SMB2, Lustre, GPFS, Ceph, 9P, BeeGFS and AFS.
    let types = [
        0x6969,
        0x517b,
        0xff53_4d42,
        0xfe53_4d42,
        0x0bd0_0bd0,
        0x4750_4653,
        0x00c3_6400,
        0x0102_1997,
        0x1983_0326,
        0x5346_414f,
    ];
    rustix::fs::statfs(dir).is_ok_and(|system| types.contains(&(system.f_type as u32)))
}
