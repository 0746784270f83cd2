//! Sets two artifacts that are already built side by side.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use similar::TextDiff;

use super::Env;
use crate::domain::{Hint, Problem};
use crate::report::diff::{Difference, Within};
use crate::size::inventory::{Inventory, Unreadable};
use crate::size::{self, inventory};

/// Each file is read whole, so a larger one is refused.
const LARGEST_FILE: u64 = 2 << 30;

/// A row can stand for thousands of instances of a template. So many are listed.
const MOST_LISTED: usize = 16;

/// The old file comes first.
pub fn diff(env: &Env, paths: &[PathBuf; 2]) -> Result<Difference> {
    let (old, new) = rayon::join(|| inventory_of(&paths[0]), || inventory_of(&paths[1]));
    let (old, new) = (old?, new?);
    let names = paths.each_ref().map(|path| path.display().to_string());

    if let Some((old_format, new_format)) =
        old.format.zip(new.format).filter(|(old, new)| old != new)
    {
        bail!(Problem::new(
            format!(
                "{} is {old_format}, but {} is {new_format}",
                names[0], names[1]
            ),
            "name two builds for one target"
        ));
    }
    Ok(Difference::new(names, [old, new], env.settings.measure()))
}

fn inventory_of(path: &Path) -> Result<Inventory> {
    Inventory::of(&read(path)?).map_err(|why| {
        let hint = match why {
            Unreadable::Bitcode => "link it first, or add -ffat-lto-objects",
            Unreadable::Damaged => "build or copy it again",
            Unreadable::Foreign(_) | Unreadable::Member(..) => {
                "name an image, an object or an archive in ELF, wasm or Mach-O"
            }
        };
        Problem::new(format!("can't measure {}: {why}", path.display()), hint).into()
    })
}

fn read(path: &Path) -> Result<Vec<u8>> {
    let what = || format!("can't read {}", path.display());
    let metadata = path.metadata().hint(what, "check the path")?;

    if !metadata.is_file() {
        bail!(Problem::new(
            format!("{} is not a plain file", path.display()),
            "name an image, an object or an archive"
        ));
    }
    if metadata.len() > LARGEST_FILE {
        bail!(Problem::new(
            format!(
                "{} is over the limit of {} GB",
                path.display(),
                LARGEST_FILE >> 30
            ),
            "take its debug information out with `strip -g`"
        ));
    }
    fs::read(path).hint(what, "check its permissions")
}

/// Both listings of the code within some rows, as the lines of one diff.
pub fn listings(
    paths: &[PathBuf; 2],
    difference: &Difference,
    within: Within,
) -> Result<Vec<String>> {
    let mut sides = Vec::new();

    for (path, mut symbols) in paths.iter().zip(difference.functions(within)) {
        symbols.sort();
        symbols.truncate(MOST_LISTED);

        let mut lines = Vec::new();
        for function in inventory::listings(&read(path)?, &symbols) {
            lines.push(format!("{}:", size::demangle(&function.symbol.name)));
            lines.extend(
                function
                    .instructions
                    .iter()
                    .map(|one| format!("{:>3} B  {}", one.bytes.len(), one.text())),
            );
        }
        sides.push(lines.join("\n") + "\n");
    }

    if sides.iter().all(|side| side.trim().is_empty()) {
        bail!(Problem::new(
            "this row has no code that can be listed",
            "choose a function"
        ));
    }
    let diff = TextDiff::from_lines(&sides[0], &sides[1]);
    Ok(diff
        .iter_all_changes()
        .map(|change| format!("{}{}", change.tag(), change.value().trim_end()))
        .collect())
}
