//! Compiler Explorer's ids for releases of gcc and clang.

use crate::domain::{Compiler, Language};
use crate::toolchain::family;

const IDS: &str = include_str!("explorer_ids.txt");

/// The id of the nearest release of the same major version, and a flag that it then needs for
/// the target.
///
/// The site opens its default compiler for an id that it does not know, with no warning. So no id
/// is made up: a release that is newer than all in the list gets the trunk, and any other that the
/// list lacks gets none.
pub fn explorer_id(compiler: &Compiler, language: Language) -> Option<(String, Option<String>)> {
    let language_letter = match language {
        Language::C => "c",
        Language::Cpp => "",
        _ => return None,
    };
    let (toolchain, flag) = family::driver(compiler.family).explorer_toolchain(compiler)?;

    let line = IDS
        .lines()
        .find_map(|line| line.strip_prefix(toolchain)?.strip_prefix(' '))?;
    let (start, releases) = line.split_once(' ')?;
    let releases: Vec<(&str, &str)> = releases
        .split(' ')
        .filter_map(|release| release.split_once('='))
        .collect();

    let end = nearest(&releases, &compiler.release())?;
    Some((start.replace('*', language_letter) + end, flag))
}

/// Each of `releases` is a version with the end of its id. Gives the end that suits `wanted`.
fn nearest<'a>(releases: &[(&str, &'a str)], wanted: &[u32]) -> Option<&'a str> {
    let wanted_major = *wanted.first()?;
    let wanted_minor = wanted.get(1).copied().unwrap_or(0);

    let with_numbers = |&(version, end): &(&str, &'a str)| {
        let (major, minor) = version.split_once('.')?;
        Some((major.parse::<u32>().ok()?, minor.parse::<u32>().ok()?, end))
    };
    let numbered: Vec<_> = releases.iter().filter_map(with_numbers).collect();

    if numbered.iter().all(|&(major, ..)| major < wanted_major) {
        let trunk = releases.iter().find(|(version, _)| *version == "trunk");
        return trunk.map(|&(_, end)| end);
    }

    let same_major = numbered
        .into_iter()
        .filter(|&(major, ..)| major == wanted_major);
    let (.., end) = same_major.min_by_key(|&(_, minor, _)| minor.abs_diff(wanted_minor))?;
    Some(end)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolchain::family::{clang, gcc};

    #[test]
    fn only_ids_that_compiler_explorer_has_are_given() {
        let cases = [
            (gcc::FAMILY, "12.2.0", "x86_64-linux-gnu", Some("cg122")),
            (gcc::FAMILY, "13.9.1", "x86_64-linux-gnu", Some("cg134")),
            (
                gcc::FAMILY,
                "17.0.0",
                "x86_64-linux-gnu",
                Some("cgsnapshot"),
            ),
            (
                gcc::FAMILY,
                "11.1.0",
                "aarch64-linux-gnu",
                Some("carm64g1100"),
            ),
            (gcc::FAMILY, "10.3.1", "arm-none-eabi", Some("carm1031_10")),
            (gcc::FAMILY, "12.2.1", "arm-none-eabi", None),
            (gcc::FAMILY, "14.2.1", "arm-none-eabi", Some("carmug1420")),
            (gcc::FAMILY, "17.0.0", "arm-none-eabi", None),
            (
                gcc::FAMILY,
                "12.2.0",
                "arm-linux-gnueabihf",
                Some("carmg1220"),
            ),
            (gcc::FAMILY, "12.2.0", "arm-linux-gnueabi", None),
            (
                gcc::FAMILY,
                "12.2.0",
                "riscv64-unknown-elf",
                Some("rv64-cgcc1220"),
            ),
            (
                clang::FAMILY,
                "14.0.6",
                "x86_64-pc-linux-gnu",
                Some("cclang1400"),
            ),
            (
                clang::FAMILY,
                "17.0.6",
                "x86_64-pc-linux-gnu",
                Some("cclang1701"),
            ),
            (
                clang::FAMILY,
                "19.0.1",
                "aarch64-unknown-linux-android21",
                Some("cclang1910"),
            ),
            (
                clang::FAMILY,
                "22.1.8",
                "x86_64-pc-linux-gnu",
                Some("cclang2210"),
            ),
            (
                clang::FAMILY,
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
                explorer_id(&compiler, Language::C)
                    .map(|(id, _)| id)
                    .as_deref(),
                id,
                "{version} {target}"
            );
        }
    }
}
