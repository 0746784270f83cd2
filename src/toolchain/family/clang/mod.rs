//! Clang. The drivers of other compilers that are built on LLVM borrow from it.

mod crash;
mod package;
mod parting;
mod toggles;

use anyhow::Result;

use super::{Ask, Driver, Profile, Toggle, Tracker, capture, cc};
use crate::domain::{Build, Compiler, CulpritName, Family, Language, Parting};
use crate::toolchain::Lab;

pub const FAMILY: Family = Family {
    name: "clang",
    release_numbers: 1,
};

const PROFILE: Profile = Profile {
    family: FAMILY,
    compilers: &[(Language::C, "clang"), (Language::Cpp, "clang++")],
    is_like_cc: true,
    has_every_target: true,
    has_exact_sanitizers: true,
    size_levels: &["-Oz", "-Os"],
    tuning_options: &["-mllvm"],
    option_prefixes: &["-mllvm ", "-Xclang "],
    strict_warnings: &[
        cc::STRICT_WARNINGS,
        &[
            "integer-overflow",
            "return-stack-address",
            "infinite-recursion",
            "null-dereference",
            "undefined-internal",
        ],
    ],
    trace_flags: &["-mllvm", "-print-changed", "-mllvm", "-print-module-scope"],
    objdump: &["llvm-objdump", "-d", "-z"],
    other_targets: &[
        "--target=x86_64-linux-gnu",
        "--target=aarch64-linux-gnu",
        "--target=thumbv7m-none-eabi",
        "--target=riscv32-none-elf",
    ],
    package: Some(&package::PACKAGE),
    tracker: Some(Tracker::on_github(
        "https://github.com/llvm/llvm-project/issues",
    )),
    crash_words: &[
        "PLEASE submit",
        "Stack dump",
        "error in backend",
        "LLVM ERROR",
        "frontend command failed",
    ],
    ..Profile::OTHER
};

/// The outliner would share code between the programs of a batch.
const BATCH_FLAGS: &[&str] = &[
    "-mllvm",
    "-enable-machine-outliner=never",
    "-ferror-limit=0",
    "-fno-caret-diagnostics",
    "-fno-crash-diagnostics",
];

pub struct Clang;

impl Driver for Clang {
    fn profile(&self) -> &'static Profile {
        &PROFILE
    }

    fn is_compiler_name(&self, name: &str) -> bool {
        cc::is_compiler_name(name)
    }

    fn find(&self, language: Language) -> Vec<String> {
        cc::find(language)
    }

    fn version(&self, banner: &str) -> Option<String> {
        capture!(r"clang version (\d+\.\d+(?:\.\d+)?)", banner).map(String::from)
    }

    fn target(&self, lab: &Lab, build: &Build, banner: &str) -> Result<Option<String>> {
        cc::target(lab, build, banner)
    }

    fn levels(&self, lab: &Lab, build: &Build) -> Result<Vec<&'static str>> {
        cc::levels(lab, build)
    }

    fn batch_flags(&self, build: &Build) -> Option<Vec<&'static str>> {
        cc::batch_flags(build, BATCH_FLAGS)
    }

    fn crash_title(&self, output: &str) -> Option<String> {
        crash::crash_title(output)
    }

    fn crashed_pass(&self, output: &str) -> Option<String> {
        crash::crashed_pass(output)
    }

    fn toggles(&self, compiler: &Compiler, ask: &Ask) -> Result<Vec<Toggle>> {
        toggles::toggles(ask, compiler.arch())
    }

    fn parting(
        &self,
        builds: [&Build; 2],
        traces: [&str; 2],
        culprit: Option<&CulpritName>,
    ) -> Option<Parting> {
        parting::parting(builds, traces, culprit)
    }

    fn is_pass_of(&self, pass: &str, culprit: &CulpritName) -> bool {
        parting::is_pass_of(pass, culprit)
    }

    fn explorer_toolchain(&self, compiler: &Compiler) -> Option<(&'static str, Option<String>)> {
        let target = compiler.target.as_deref()?;
        let is_sites_default = compiler.machine() == "x86_64-linux";

        Some((
            "clang",
            (!is_sites_default).then(|| format!("--target={target}")),
        ))
    }
}
