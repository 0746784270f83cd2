//! Writes the files that `-o` asks for.

use std::fs;
use std::path::{self, Path};

use anyhow::Result;

use super::Out;
use crate::domain::{Hint, Program};
use crate::process;

const CHECK_THE_PATH: &str = "check the path, and for free space";

/// Writes a program's source to `output`, if `-o` was given. Its headers go beside it, but never
/// over a file that is there.
pub fn write_source(program: &Program, output: Option<&Path>, out: Out) -> Result<()> {
    let Some(output) = output else {
        return Ok(());
    };
    if out.is_claimed {
        return out.file(program.source());
    }
    write(output, program.source())?;

    let folder = output.parent().unwrap_or(Path::new(""));
    for header in program.headers() {
        if folder.join(&header.name).exists() {
            continue;
        }

        // The parent of a bare file name is the empty path, which `absolute` refuses.
        let absolute_folder = path::absolute(folder.join("."))?;
        process::write_within(&absolute_folder, &header.name, &header.bytes)
            .hint(|| cannot_write(output), CHECK_THE_PATH)?;
    }
    Ok(())
}

pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    fs::write(path, bytes).hint(|| cannot_write(path), CHECK_THE_PATH)
}

fn cannot_write(path: &Path) -> String {
    format!("can't write {}", path.display())
}
