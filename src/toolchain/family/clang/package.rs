//! conda-forge's clang.

use std::path::Path;
use std::{fs, io};

use crate::toolchain::family::Package;

pub const PACKAGE: Package = Package {
    name: "clang",
    compiler: "clang",
    extras: &["clangxx", "compiler-rt", "llvm-tools"],
    // One program serves both languages, and goes by the name that it is called by.
    programs: &[
        ("clang", "clang"),
        ("clang++", "clang"),
        ("opt", "opt"),
        ("llc", "llc"),
    ],
    forks: &["cling_", "root_", "hcc_"],
    adjust: adjust_config_files,
};

/// What a config file in `bin` calls the installation.
const OWN_FOLDER: &str = "<CFGDIR>/..";

/// The files name the installation with no quotes, which fails if its path has a space. And up to
/// release 18, a clang that is called through a link looks for the C++ library beside that link.
fn adjust_config_files(staging: &Path, destination: &Path) -> io::Result<()> {
    for entry in staging.join("bin").read_dir()? {
        let path = entry?.path();
        if path.extension().is_none_or(|extension| extension != "cfg") {
            continue;
        }

        let flags = fs::read_to_string(&path)?;
        let flags = flags.replace(&*destination.to_string_lossy(), OWN_FOLDER);

        // Another name may lead to the same file.
        fs::remove_file(&path)?;
        fs::write(&path, format!("{flags}\n--gcc-toolchain={OWN_FOLDER}\n"))?;
    }
    Ok(())
}
