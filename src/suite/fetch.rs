//! Puts a project into the user's cache, whole or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use flate2::read::GzDecoder;

use super::{Entry, Suite};
use crate::domain::Hint;
use crate::process::Scratch;
use crate::registry::Registry;

const SPACE_HINT: &str = "free some space, or set XDG_CACHE_HOME to another folder";

/// The headers that `libc.h` stands in for.
const HEADERS: &str = "assert ctype errno inttypes limits locale math memory setjmp signal stdio stdlib string sys/time sys/types time unistd";

impl Suite {
    pub fn is_fetched(&self, entry: &Entry) -> bool {
        self.root_of(entry).is_dir()
    }

    pub fn fetch(&self, registry: &Registry, entry: &Entry) -> Result<()> {
        let archive = registry.download(&entry.package())?;

        let what = || format!("can't write to {}", self.folder.display());
        write_headers(&self.bare_metal_headers()).hint(what, SPACE_HINT)?;

        let staging = Scratch::within(&self.folder)?;
        let unpacked = tar::Archive::new(GzDecoder::new(&*archive)).unpack(staging.path());
        unpacked.hint(what, SPACE_HINT)?;

        match fs::rename(
            staging.path().join(entry.archive_folder()),
            self.root_of(entry),
        ) {
            // Another process has fetched it meanwhile.
            Err(_) if self.is_fetched(entry) => Ok(()),
            moved => moved.hint(what, SPACE_HINT),
        }
    }

    pub(super) fn root_of(&self, entry: &Entry) -> PathBuf {
        self.folder.join(entry.archive_folder())
    }

    pub(super) fn bare_metal_headers(&self) -> PathBuf {
        self.folder.join("include")
    }
}

fn write_headers(folder: &Path) -> std::io::Result<()> {
    let headers = HEADERS
        .split(' ')
        .map(|name| (name, include_str!("libc.h")));
    fs::create_dir_all(folder.join("sys"))?;

    for (name, text) in headers.chain([("stdint", include_str!("stdint.h"))]) {
        // A compiler may be reading one that is right already.
        let path = folder.join(name).with_extension("h");
        if fs::read_to_string(&path).ok().as_deref() != Some(text) {
            fs::write(path, text)?;
        }
    }
    Ok(())
}
