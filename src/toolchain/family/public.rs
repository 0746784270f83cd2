//! Where each family is found on the web.

use crate::domain::{Compiler, Family};

const EXPLORER_IDS: &str = include_str!("explorer_ids.txt");

/// Compiler Explorer's id for the nearest release of the same major version, and a flag that it then needs for the target.
///
/// It opens its default compiler for an id that it does not know, with no warning. So no id is made up: a release that
/// is newer than all in the list gets the trunk, and any other that it lacks gets none.
pub fn explorer_id(compiler: &Compiler, is_c: bool) -> Option<(String, Option<String>)> {
    let (toolchain, flag) = explorer_toolchain(compiler)?;
    let line = EXPLORER_IDS
        .lines()
        .find_map(|line| line.strip_prefix(toolchain)?.strip_prefix(' '))?;
    let (start, releases) = line.split_once(' ')?;
    let releases: Vec<(&str, &str)> = releases
        .split(' ')
        .filter_map(|release| release.split_once('='))
        .collect();

    let numbers = |version: &str| {
        let (major, minor) = version.split_once('.')?;
        Some((major.parse::<u32>().ok()?, minor.parse::<u32>().ok()?))
    };
    let numbered = || {
        releases
            .iter()
            .filter_map(|&(version, end)| Some((numbers(version)?, end)))
    };
    let release = compiler.release();
    let major = *release.first()?;
    let minor = release.get(1).copied().unwrap_or(0);

    let nearest = numbered()
        .filter(|((own, _), _)| *own == major)
        .min_by_key(|((_, own), _)| own.abs_diff(minor));
    let is_newest = numbered().all(|((own, _), _)| own < major);
    let trunk = releases
        .iter()
        .find(|(version, _)| *version == "trunk" && is_newest);
    let end = nearest.map(|(_, end)| end).or(trunk.map(|(_, end)| *end))?;
    Some((start.replace('*', if is_c { "c" } else { "" }) + end, flag))
}

fn explorer_toolchain(compiler: &Compiler) -> Option<(&'static str, Option<String>)> {
    let target = compiler.target.as_deref()?;
    Some(match (compiler.family, compiler.arch()) {
        (Family::Clang, _) if compiler.machine() == "x86_64-linux" => ("clang", None),
        (Family::Clang, _) => ("clang", Some(format!("--target={target}"))),
        (Family::Gcc, "x86_64") => ("gcc-x86", None),
        (Family::Gcc, "i386" | "i686") => ("gcc-x86", Some("-m32".to_owned())),
        (Family::Gcc, "aarch64") => ("gcc-aarch64", None),
        (Family::Gcc, "arm") if compiler.machine() == "arm-eabi" => ("gcc-arm-bare", None),
        (Family::Gcc, "arm") if target.ends_with("gnueabihf") => ("gcc-arm-linux-hf", None),
        (Family::Gcc, "avr") => ("gcc-avr", None),
        (Family::Gcc, "riscv32") => ("gcc-riscv32", None),
        (Family::Gcc, "riscv64") => ("gcc-riscv64", None),
        _ => return None,
    })
}

/// The address of the tracker's search, its field, and the words that make it search closed reports too.
pub fn tracker(family: Family) -> Option<(&'static str, &'static str, &'static str)> {
    match family {
        Family::Gcc => Some((
            "https://gcc.gnu.org/bugzilla/buglist.cgi",
            "quicksearch",
            "ALL",
        )),
        Family::Clang => Some((
            "https://github.com/llvm/llvm-project/issues",
            "q",
            "is:issue",
        )),
        Family::Rustc => Some(("https://github.com/rust-lang/rust/issues", "q", "is:issue")),
        Family::Swiftc => Some(("https://github.com/swiftlang/swift/issues", "q", "is:issue")),
        Family::Go => Some(("https://github.com/golang/go/issues", "q", "is:issue")),
        Family::Other => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_ids_that_compiler_explorer_has_are_given() {
        let cases = [
            (Family::Gcc, "12.2.0", "x86_64-linux-gnu", Some("cg122")),
            (Family::Gcc, "13.9.1", "x86_64-linux-gnu", Some("cg134")),
            (
                Family::Gcc,
                "17.0.0",
                "x86_64-linux-gnu",
                Some("cgsnapshot"),
            ),
            (
                Family::Gcc,
                "11.1.0",
                "aarch64-linux-gnu",
                Some("carm64g1100"),
            ),
            (Family::Gcc, "10.3.1", "arm-none-eabi", Some("carm1031_10")),
            (Family::Gcc, "12.2.1", "arm-none-eabi", None),
            (Family::Gcc, "14.2.1", "arm-none-eabi", Some("carmug1420")),
            (Family::Gcc, "17.0.0", "arm-none-eabi", None),
            (
                Family::Gcc,
                "12.2.0",
                "arm-linux-gnueabihf",
                Some("carmg1220"),
            ),
            (Family::Gcc, "12.2.0", "arm-linux-gnueabi", None),
            (
                Family::Gcc,
                "12.2.0",
                "riscv64-unknown-elf",
                Some("rv64-cgcc1220"),
            ),
            (
                Family::Clang,
                "14.0.6",
                "x86_64-pc-linux-gnu",
                Some("cclang1400"),
            ),
            (
                Family::Clang,
                "17.0.6",
                "x86_64-pc-linux-gnu",
                Some("cclang1701"),
            ),
            (
                Family::Clang,
                "19.0.1",
                "aarch64-unknown-linux-android21",
                Some("cclang1910"),
            ),
            (
                Family::Clang,
                "22.1.8",
                "x86_64-pc-linux-gnu",
                Some("cclang2210"),
            ),
            (
                Family::Clang,
                "24.0.0",
                "x86_64-pc-linux-gnu",
                Some("cclang_trunk"),
            ),
        ];
        for (family, version, target, id) in cases {
            let compiler = Compiler {
                family,
                version: Some(version.to_owned()),
                target: Some(target.to_owned()),
            };
            assert_eq!(
                explorer_id(&compiler, true).map(|(id, _)| id).as_deref(),
                id,
                "{version} {target}"
            );
        }
    }
}
