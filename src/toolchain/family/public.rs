//! Where each family is found on the web.

use crate::domain::{Compiler, Family};

/// Compiler Explorer's id for the nearest release, and a flag that it then needs for the target.
///
/// The ids follow its `etc/config/c.amazon.properties` and `c++.amazon.properties`.
pub fn explorer_id(compiler: &Compiler, is_c: bool) -> Option<(String, Option<String>)> {
    let (c, release) = (if is_c { "c" } else { "" }, compiler.release());
    let (major, minor) = (*release.first()?, release.get(1).copied().unwrap_or(0));
    // A gcc of minor version 0 is not released yet.
    let gcc = |released: String, trunk: String| Some((if minor == 0 { trunk } else { released }, None));
    match (compiler.family, compiler.arch()) {
        (Family::Clang, arch) => {
            let first = match major {
                17 => "01",
                18.. => "10",
                _ => "00",
            };
            let is_trunk = major >= 18 && minor == 0;
            let id = if is_trunk { format!("{c}clang_trunk") } else { format!("{c}clang{major}{first}") };
            Some((id, compiler.target.as_ref().filter(|_| arch != "x86_64").map(|target| format!("--target={target}"))))
        }
        (Family::Gcc, "x86_64" | "i386") => gcc(format!("{c}g{major}{minor}"), format!("{c}gsnapshot")),
        (Family::Gcc, "aarch64") => gcc(format!("{c}arm64g{major}{minor}0"), format!("{c}arm64gtrunk")),
        // Its builds for bare metal begin at 13.2.
        (Family::Gcc, "arm") if compiler.machine() == "arm-eabi" && (major, minor) >= (13, 2) => {
            gcc(format!("{c}armug{major}{minor}0"), format!("{c}armgtrunk"))
        }
        (Family::Gcc, "arm") if (major, minor) >= (12, 2) => {
            gcc(format!("{c}armg{major}{minor}0"), format!("{c}armgtrunk"))
        }
        (Family::Gcc, arch @ ("riscv32" | "riscv64")) => {
            let stem = format!("rv{}-{c}gcc", &arch[5..]);
            gcc(format!("{stem}{major}{minor}0"), format!("{stem}trunk"))
        }
        _ => None,
    }
}

/// The address of the tracker's search, its field, and the words that make it search closed reports too.
pub fn tracker(family: Family) -> Option<(&'static str, &'static str, &'static str)> {
    match family {
        Family::Gcc => Some(("https://gcc.gnu.org/bugzilla/buglist.cgi", "quicksearch", "ALL")),
        Family::Clang => Some(("https://github.com/llvm/llvm-project/issues", "q", "is:issue")),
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
    fn ids() {
        for (family, version, target, id) in [
            (Family::Gcc, "12.2.0", "x86_64-linux-gnu", "cg122"),
            (Family::Gcc, "17.0.0", "x86_64-linux-gnu", "cgsnapshot"),
            (Family::Gcc, "12.2.1", "arm-none-eabi", "carmg1220"),
            (Family::Gcc, "14.2.1", "arm-none-eabi", "carmug1420"),
            (Family::Gcc, "12.2.0", "riscv64-unknown-elf", "rv64-cgcc1220"),
            (Family::Clang, "14.0.6", "x86_64-pc-linux-gnu", "cclang1400"),
            (Family::Clang, "17.0.6", "x86_64-pc-linux-gnu", "cclang1701"),
            (Family::Clang, "22.1.8", "x86_64-pc-linux-gnu", "cclang2210"),
        ] {
            let compiler = Compiler { family, version: Some(version.to_owned()), target: Some(target.to_owned()) };
            assert_eq!(explorer_id(&compiler, true), Some((id.to_owned(), None)));
        }
    }
}
