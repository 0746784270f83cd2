//! The compiler families. All that is particular to one is in its own folder, behind [`Driver`].
//!
//! To add a family, give it a folder with a driver, and put that in [`DRIVERS`].

mod cc;
pub mod clang;
mod driver;
mod expectation;
mod form;
pub mod gcc;
pub mod go;
mod llc;
mod llvm;
mod opt;
mod other;
mod profile;
mod reproduction;
mod rustc;
mod swiftc;
mod toggle;
mod work;

pub use cc::explorer::explorer_id;
pub use cc::{is_cross_compiler_name, with_cpp_driver};
pub use driver::{Ask, Collected, Driver, Level};
pub use form::Form;
pub use profile::{Choice, Package, Profile, Tracker};
pub use reproduction::{Fault, RegressionTest, Reproducer, Reproduction, TestRun};
pub use toggle::{Sort, Toggle};
pub use work::{Printed, Remark};

use crate::domain::{Build, Compiler, Family, Language};

/// Compilers are listed in this order. The last driver takes all that no other knows.
pub const DRIVERS: &[&dyn Driver] = &[
    &gcc::Gcc,
    &clang::Clang,
    &rustc::Rustc,
    &swiftc::Swiftc,
    &go::Go,
    &opt::Opt,
    &llc::Llc,
    &other::Other,
];

/// The family of a compiler that no driver recognises.
pub const OTHER: Family = Profile::OTHER.family;

pub fn driver(family: Family) -> &'static dyn Driver {
    first_driver(|driver| driver.profile().family == family)
}

pub fn profile(family: Family) -> &'static Profile {
    driver(family).profile()
}

pub fn profiles() -> impl Iterator<Item = &'static Profile> {
    DRIVERS.iter().map(|driver| driver.profile())
}

/// The driver for a build that has not yet been asked what it is.
pub fn claimant(build: &Build) -> &'static dyn Driver {
    first_driver(|driver| driver.claims(build))
}

fn first_driver(fits: impl Fn(&dyn Driver) -> bool) -> &'static dyn Driver {
    let found = DRIVERS.iter().copied().find(|&driver| fits(driver));
    found.unwrap_or(&other::Other)
}

/// The family that a workspace calls `name`.
pub fn named(name: &str) -> Family {
    let mut families = profiles().map(|profile| profile.family);
    families
        .find(|family| family.name == name)
        .unwrap_or_else(|| Family::unknown(name))
}

/// The family and the version, from what a compiler prints about itself.
pub(super) fn identify(banner: &str) -> (Family, Option<String>) {
    // The later families come first, because they are built on the earlier ones and may name them.
    for driver in DRIVERS.iter().rev() {
        if let Some(version) = driver.version(banner) {
            return (driver.profile().family, Some(version));
        }
    }
    (OTHER, None)
}

pub fn is_compiler_name(name: &str) -> bool {
    DRIVERS.iter().any(|driver| driver.is_compiler_name(name))
}

/// The programs that a user could install to compile `language`.
pub fn compilers_for(language: Language) -> Vec<&'static str> {
    let all = profiles().flat_map(|profile| profile.compilers);
    all.filter(|(own, _)| *own == language)
        .map(|(_, name)| *name)
        .collect()
}

/// The flags that keep the programs of a batch apart. `None` if this build can't be given batches.
pub fn batch_flags(compiler: &Compiler, build: &Build) -> Option<Vec<&'static str>> {
    driver(compiler.family).batch_flags(build)
}

/// The pass that a crashed compiler says it was in. One family's compiler can crash in the back
/// end of another, so every driver is asked.
pub fn crashed_pass(output: &str) -> Option<String> {
    DRIVERS
        .iter()
        .find_map(|driver| driver.crashed_pass(output))
}

/// The first group of the first match of a fixed pattern.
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
pub(super) use capture;

#[cfg(test)]
mod tests {
    use super::super::diagnostics::normalise;
    use super::*;

    #[test]
    fn banners() {
        let gnu = "\nCopyright (C) 2022 Free Software Foundation, Inc.";
        let cases = [
            (
                format!("gcc-12 (Debian 12.2.0-14+deb12u1) 12.2.0{gnu}"),
                gcc::FAMILY,
                Some("12.2.0"),
            ),
            (
                format!(
                    "arm-none-eabi-gcc (Arm GNU Toolchain 13.2.rel1 (Build arm-13.7)) 13.2.1 20231009{gnu}"
                ),
                gcc::FAMILY,
                Some("13.2.1"),
            ),
            (
                format!("gcc (GCC) 8.5.0 20210514 (Red Hat 8.5.0-22){gnu}"),
                gcc::FAMILY,
                Some("8.5.0"),
            ),
            (
                "Ubuntu clang version 14.0.0-1ubuntu1.1\nTarget: x".to_owned(),
                clang::FAMILY,
                Some("14.0.0"),
            ),
            (
                "clang version 23.0.0git (https://example.org/llvm 1a2b)".to_owned(),
                clang::FAMILY,
                Some("23.0.0"),
            ),
            ("Unheard-of C, version 0.9.27".to_owned(), OTHER, None),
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
                gcc::FAMILY,
                "during RTL pass: expand\na.c:2:41: internal compiler error: in expand_expr, at expr.cc:10586\n"
                    .to_owned(),
                Some("in expand_expr"),
            ),
            (
                gcc::FAMILY,
                "during GIMPLE pass: vrp\nmy file.c:9:1: internal compiler error: Segmentation fault\n".to_owned(),
                Some("Segmentation fault in pass vrp"),
            ),
            (
                gcc::FAMILY,
                "a.c:1:2: error: #error internal compiler error: no\n    1 | #error a: internal compiler error: no\n"
                    .to_owned(),
                None,
            ),
            (
                clang::FAMILY,
                format!("fatal error: error in backend: Cannot select: 0x55d0: i32 = ctpop t4\n{stack}"),
                Some("Cannot select ctpop"),
            ),
            (
                clang::FAMILY,
                format!("clang: /x/A.cpp:12: void f(): Assertion `Width < 64 && \"wide\"' failed.\n{stack}{frames}"),
                Some("Assertion Width < N && \"wide\""),
            ),
            (clang::FAMILY, format!("{stack}{frames}"), Some("in clang::ASTContext::getTypeInfoImpl")),
            (
                clang::FAMILY,
                format!("{stack}2.\tRunning pass \"loop-unroll<O2>\" on function \"f\"\n"),
                Some("in pass loop-unroll"),
            ),
            (clang::FAMILY, "a.c:1:1: error: unknown type name 'Stack dump:'\n".to_owned(), None),
        ];
        for (family, output, title) in cases {
            assert_eq!(
                driver(family)
                    .crash_title(&output)
                    .map(|title| normalise(&title))
                    .as_deref(),
                title,
                "{output}"
            );
        }
    }
}
