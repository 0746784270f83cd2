//! One process owns a campaign, by a lock that the kernel frees when it ends.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::thread;
use std::time::Duration;

use anyhow::Result;

use crate::domain::Hint;

const LOCK_FILE: &str = "campaign.lock";

/// A process that only asks [`is_running`] holds the lock for a moment, so one try is not enough.
const TRIES: u32 = 5;
const PAUSE_BETWEEN_TRIES: Duration = Duration::from_millis(10);

/// The types that `statfs` reports for file systems on a network.
const NETWORK_FILE_SYSTEMS: [u32; 10] = [
    0x0000_6969, // NFS
    0x0000_517b, // SMB
    0xff53_4d42, // CIFS
    0xfe53_4d42, // SMB2
    0x0bd0_0bd0, // Lustre
    0x4750_4653, // GPFS
    0x00c3_6400, // Ceph
    0x0102_1997, // 9P
    0x1983_0326, // BeeGFS
    0x5346_414f, // AFS
];

/// The ownership of a workspace's campaign, which lasts until this is dropped.
pub struct Lock {
    _file: File,
}

impl Lock {
    /// `None` if another process owns the campaign.
    pub fn take(dir: &Path) -> Result<Option<Self>> {
        let failure = || format!("can't lock the workspace {}", dir.display());
        let hint = "choose a folder on a local disk with --dir";

        let file = File::options()
            .create(true)
            .append(true)
            .open(dir.join(LOCK_FILE))
            .hint(failure, hint)?;

        for _ in 0..TRIES {
            match file.try_lock() {
                Ok(()) => return Ok(Some(Self { _file: file })),
                Err(TryLockError::WouldBlock) => thread::sleep(PAUSE_BETWEEN_TRIES),
                Err(error) => return Err(error).hint(failure, hint),
            }
        }
        Ok(None)
    }
}

/// Whether some process owns the campaign in `dir`.
pub fn is_running(dir: &Path) -> bool {
    let Ok(file) = File::open(dir.join(LOCK_FILE)) else {
        return false;
    };
    matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock))
}

/// Whether `dir` is on a network, where locks and SQLite's shared memory don't hold between
/// machines.
pub fn is_on_network(dir: &Path) -> bool {
    let Ok(file_system) = rustix::fs::statfs(dir) else {
        return false;
    };
    NETWORK_FILE_SYSTEMS.contains(&(file_system.f_type as u32))
}
