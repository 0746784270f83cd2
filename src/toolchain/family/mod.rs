//! All that is particular to a compiler family.

mod clang;
mod clang_parting;
mod clang_toggles;
mod gcc;
mod gcc_toggles;
pub mod go;
mod public;
mod rustc;
mod swiftc;
mod toggle;

use anyhow::Result;

pub use clang_parting::is_pass_of;
pub(super) use clang_parting::{PRINT_CHANGES, parting};
pub use public::{explorer_id, tracker};
pub use toggle::{Sort, Toggle};

use crate::domain::{Build, Compiler, Family, Language};

/// The family and version, from what `--version` prints.
pub(super) fn identify(banner: &str) -> (Family, Option<String>) {
    let clang = || Some((Family::Clang, Some(clang::version(banner)?)));
    let gcc = || Some((Family::Gcc, Some(gcc::version(banner)?)));
    let others = [
        (Family::Rustc, rustc::version(banner)),
        (Family::Swiftc, swiftc::version(banner)),
        (Family::Go, go::version(banner)),
    ];
    others
        .into_iter()
        .find(|(_, version)| version.is_some())
        .or_else(clang)
        .or_else(gcc)
        .unwrap_or((Family::Other, None))
}

/// The target, unless the compiler has to be asked for that apart.
pub(super) fn target(family: Family, banner: &str, build: &Build) -> Option<String> {
    match family {
        Family::Rustc => rustc::target(banner, build),
        Family::Go => go::target(banner, build),
        _ => banner
            .lines()
            .find_map(|line| line.strip_prefix("Target: "))
            .map(String::from),
    }
}

/// A build without the options that can't make it another compiler or change its target, so that a toggle costs no probe.
pub(super) fn identity(build: &Build) -> Build {
    let bare = build.bare();
    // What comes before the last plain word may be a wrapper's.
    let (head, options) = bare.words().split_at(
        bare.words()
            .iter()
            .rposition(|word| !word.starts_with('-'))
            .map_or(0, |last| last + 1),
    );
    let (mut words, mut options) = (head.to_vec(), options.iter());
    while let Some(option) = options.next() {
        if option == "-mllvm" {
            options.next();
        } else if !["-f", "-W", "--param=", "-C", "-d=", "-pedantic"]
            .iter()
            .any(|start| option.starts_with(start))
        {
            words.push(option.clone());
        }
    }
    Build::from_words(words)
}

/// The arguments that make a compiler say what it is.
pub(super) fn version_arguments(build: &Build) -> &'static [&'static str] {
    match build.name() {
        _ if build.is_go() => &["version"],
        name if name.starts_with("rustc") => &["--version", "--verbose"],
        _ => &["--version"],
    }
}

/// What goes before the source's name to ask for an object file.
pub(super) fn object_flags(family: Family, build: &Build) -> Vec<String> {
    let flags: &[&str] = match family {
        Family::Rustc => &rustc::OBJECT_FLAGS,
        Family::Swiftc => &swiftc::OBJECT_FLAGS,
        _ => &["-c"],
    };
    let is_given = |flag: &str| {
        flag.split_once('=')
            .is_some_and(|(name, _)| build.words().iter().any(|word| word.starts_with(name)))
    };
    flags
        .iter()
        .filter(|flag| !is_given(flag))
        .map(|&flag| flag.to_owned())
        .collect()
}

/// The command that reads symbols and prints them readably, for a family that we can't demangle for.
pub(super) fn demangler(family: Family, build: &Build) -> Option<Build> {
    (family == Family::Swiftc).then(|| swiftc::demangler(build))
}

/// The language that a build most likely is for.
pub fn language(compiler: &Compiler, build: &Build) -> Language {
    match compiler.family {
        Family::Rustc => Language::Rust,
        Family::Swiftc => Language::Swift,
        Family::Go => Language::Go,
        _ if build.name().contains("++") => Language::Cpp,
        _ => Language::C,
    }
}

/// gcc names its default target whatever its flags say.
pub(super) fn narrow_target(target: &str, build: &Build) -> String {
    match target.strip_prefix("x86_64") {
        Some(rest) if build.argv().iter().any(|word| word == "-m32") => format!("i386{rest}"),
        _ => target.to_owned(),
    }
}

pub(super) fn crash_title(family: Family, output: &str) -> Option<String> {
    match family {
        Family::Gcc => gcc::crash_title(output),
        Family::Clang => clang::crash_title(output),
        Family::Rustc => rustc::crash_title(output),
        Family::Go => go::crash_title(output),
        Family::Swiftc => swiftc::crash_title(output),
        Family::Other => gcc::crash_title(output).or_else(|| clang::crash_title(output)),
    }
}

/// The pass that a crashed compiler says it was in.
pub fn crashed_pass(output: &str) -> Option<String> {
    gcc::crashed_pass(output).or_else(|| clang::crashed_pass(output))
}

/// Compiles a sample with more arguments, and gives what the compiler printed.
type Ask<'a> = dyn Fn(&[&str]) -> Result<String> + 'a;

pub(super) fn toggles(compiler: &Compiler, ask: &Ask) -> Result<Vec<Toggle>> {
    match compiler.family {
        Family::Gcc => gcc_toggles::toggles(ask),
        Family::Clang => clang_toggles::toggles(ask, compiler.arch()),
        Family::Rustc => rustc::toggles(ask, compiler.arch()),
        Family::Go => go::toggles(ask),
        Family::Swiftc | Family::Other => Ok(Vec::new()),
    }
}

/// Whether a build that lists this toggle is known not to do what it switches on. Only gcc prints that for each level.
pub fn shows_it_is_off(family: Family, toggle: &Toggle) -> bool {
    family == Family::Gcc && !toggle.is_off && !matches!(toggle.sort, Sort::Lowered | Sort::Raised)
}

/// The levels that ask for small code, the one that its users choose first.
pub fn size_levels(family: Family) -> &'static [&'static str] {
    match family {
        Family::Clang => &["-Oz", "-Os"],
        // gcc's -Oz only picks a few shorter instructions, so it would find each of -Os's faults again.
        Family::Gcc | Family::Other => &["-Os"],
        Family::Rustc => &["-Copt-level=z", "-Copt-level=s"],
        Family::Swiftc => &["-Osize"],
        // It has none, and optimises unless it is told not to.
        Family::Go => &[""],
    }
}

/// The levels that a size level is to beat.
pub fn other_levels(family: Family) -> &'static [&'static str] {
    match family {
        Family::Rustc => &["-Copt-level=2", "-Copt-level=1", "-Copt-level=3"],
        Family::Swiftc => &["-O"],
        Family::Go => &["-N"],
        _ => &["-O2", "-O1", "-O3"],
    }
}

/// What keeps the programs of a batch apart. `None` if the compiler can't be given batches.
pub fn batch_flags(compiler: &Compiler, build: &Build) -> Option<Vec<&'static str>> {
    let own = match compiler.family {
        // Each function has a section of its own already.
        Family::Rustc => return Some(rustc::BATCH_FLAGS.to_vec()),
        _ if build.links() => return None,
        Family::Gcc => gcc::BATCH_FLAGS,
        Family::Clang => clang::BATCH_FLAGS,
        Family::Swiftc | Family::Go | Family::Other => return None,
    };
    Some([&["-ffunction-sections", "-fdata-sections"], own].concat())
}

/// Warnings of code that is undefined, or that no developer would want in a report.
pub(super) fn damning_warnings(family: Family) -> Vec<&'static str> {
    let shared = "uninitialized return-type implicit-function-declaration implicit-int int-conversion \
        incompatible-pointer-types array-bounds div-by-zero shift-count-overflow shift-count-negative sequence-point \
        int-to-pointer-cast format strict-prototypes";
    let own = match family {
        Family::Gcc => {
            "maybe-uninitialized overflow return-local-addr aggressive-loop-optimizations strict-aliasing"
        }
        Family::Clang => {
            "integer-overflow return-stack-address infinite-recursion null-dereference undefined-internal"
        }
        _ => return Vec::new(),
    };
    shared.split(' ').chain(own.split(' ')).collect()
}

/// The names of the warnings that a compiler printed.
pub(super) fn warnings_in(output: &str) -> std::collections::BTreeSet<&str> {
    output
        .lines()
        .filter_map(|line| capture!(r"warning: .* \[-W([\w+-]+)=?\]$", line))
        .collect()
}

/// The first group of `pattern`'s first match.
macro_rules! capture {
    ($pattern:literal, $text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a fixed pattern"));
        PATTERN
            .captures($text)
            .and_then(|found| found.get(1))
            .map(|group| group.as_str())
    }};
}
use capture;

#[cfg(test)]
mod tests {
    use super::super::diagnostics::normalise;
    use super::*;

    #[test]
    fn a_toggle_leaves_a_compiler_who_it_is() {
        let cases = [
            (
                "X=1 gcc -m32 -Os -fno-tree-ch --param=a=1 -Wall",
                "X=1 gcc -m32",
            ),
            (
                "clang -target arm -Oz -mllvm -x=1 -mcpu=m4",
                "clang -target arm -mcpu=m4",
            ),
            ("wrap -f cc -fno-inline", "wrap -f cc"),
        ];
        for (build, expected) in cases {
            assert_eq!(identity(&Build::parse(build).unwrap()).text(), expected);
        }
    }

    #[test]
    fn banners() {
        let gnu = "\nCopyright (C) 2022 Free Software Foundation, Inc.";
        let cases = [
            (
                format!("gcc-12 (Debian 12.2.0-14+deb12u1) 12.2.0{gnu}"),
                Family::Gcc,
                Some("12.2.0"),
            ),
            (
                format!(
                    "arm-none-eabi-gcc (Arm GNU Toolchain 13.2.rel1 (Build arm-13.7)) 13.2.1 20231009{gnu}"
                ),
                Family::Gcc,
                Some("13.2.1"),
            ),
            (
                format!("gcc (GCC) 8.5.0 20210514 (Red Hat 8.5.0-22){gnu}"),
                Family::Gcc,
                Some("8.5.0"),
            ),
            (
                "Ubuntu clang version 14.0.0-1ubuntu1.1\nTarget: x".to_owned(),
                Family::Clang,
                Some("14.0.0"),
            ),
            (
                "clang version 23.0.0git (https://example.org/llvm 1a2b)".to_owned(),
                Family::Clang,
                Some("23.0.0"),
            ),
            ("tcc version 0.9.27".to_owned(), Family::Other, None),
        ];
        for (banner, family, version) in cases {
            assert_eq!(
                identify(&banner),
                (family, version.map(String::from)),
                "{banner}"
            );
        }
    }

    #[test]
    fn crash_titles() {
        let stack = "PLEASE submit a bug report to x\nStack dump:\n0.\tProgram arguments: clang\n";
        let frames = " #0 0x7f llvm::sys::PrintStackTrace(llvm::raw_ostream&, int) (/lib/a.so+0x1)\n #1 0x7f (/lib/libc.so.6+0x3)\n #2 0x7f clang::ASTContext::getTypeInfoImpl(clang::Type const*) const (/lib/b.so+0x1)\n";
        let cases = [
            (
                Family::Gcc,
                "during RTL pass: expand\na.c:2:41: internal compiler error: in expand_expr, at expr.cc:10586\n"
                    .to_owned(),
                Some("in expand_expr"),
            ),
            (
                Family::Gcc,
                "during GIMPLE pass: vrp\nmy file.c:9:1: internal compiler error: Segmentation fault\n".to_owned(),
                Some("Segmentation fault in pass vrp"),
            ),
            (
                Family::Gcc,
                "a.c:1:2: error: #error internal compiler error: no\n    1 | #error a: internal compiler error: no\n"
                    .to_owned(),
                None,
            ),
            (
                Family::Clang,
                format!("fatal error: error in backend: Cannot select: 0x55d0: i32 = ctpop t4\n{stack}"),
                Some("Cannot select ctpop"),
            ),
            (
                Family::Clang,
                format!("clang: /x/A.cpp:12: void f(): Assertion `Width < 64 && \"wide\"' failed.\n{stack}{frames}"),
                Some("Assertion Width < N && \"wide\""),
            ),
            (Family::Clang, format!("{stack}{frames}"), Some("in clang::ASTContext::getTypeInfoImpl")),
            (
                Family::Clang,
                format!("{stack}2.\tRunning pass \"loop-unroll<O2>\" on function \"f\"\n"),
                Some("in pass loop-unroll"),
            ),
            (Family::Clang, "a.c:1:1: error: unknown type name 'Stack dump:'\n".to_owned(), None),
        ];
        for (family, output, title) in cases {
            assert_eq!(
                crash_title(family, &output)
                    .map(|title| normalise(&title))
                    .as_deref(),
                title,
                "{output}"
            );
        }
    }
}
