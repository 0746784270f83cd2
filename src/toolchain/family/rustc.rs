use anyhow::Result;

use super::toggle::{Sort, Toggle};
use super::{Ask, capture, clang, clang_toggles};
use crate::domain::Build;

/// As a `lib`, it would export generic helpers that nothing calls.
pub const OBJECT_FLAGS: [&str; 4] = [
    "--crate-type=cdylib",
    "--emit=obj",
    "--edition=2021",
    "--crate-name=f",
];
pub const BATCH_FLAGS: [&str; 3] = [
    "-Cllvm-args=-enable-machine-outliner=never",
    "--error-format=short",
    "-Awarnings",
];

pub fn version(banner: &str) -> Option<String> {
    capture!(r"^rustc (\d+\.\d+\.\d+\S*)", banner).map(String::from)
}

pub fn target(banner: &str, build: &Build) -> Option<String> {
    let line = build.argv().join(" ");
    capture!(r"--target[= ](\S+)", &line)
        .or_else(|| capture!(r"(?m)^host: (\S+)", banner))
        .map(String::from)
}

pub fn crash_title(output: &str) -> Option<String> {
    let own = capture!(
        r"(?m)^error: internal compiler error(?:\[\w+\])?: (?:\S+:\d+:\d+: )?(.*)",
        output
    );
    let own = own.or_else(|| capture!(r"(?m)^thread 'rustc'.* panicked at .*\n(.*)", output));
    own.or_else(|| {
        capture!(
            r"(?m)^(?:rustc-LLVM ERROR: |error: rustc interrupted by )([^,\n]*)",
            output
        )
    })
    .map(String::from)
    .or_else(|| clang::crash_title(output))
}

/// LLVM's options, and rustc's own for code generation. Its switches for MIR passes are not for a stable compiler.
pub fn toggles(ask: &Ask, arch: &str) -> Result<Vec<Toggle>> {
    let ask_llvm = |arguments: &[&str]| {
        ask(&passed_on(arguments)
            .iter()
            .map(String::as_str)
            .collect::<Vec<_>>())
    };
    let mut toggles = clang_toggles::toggles(&ask_llvm, arch)?;
    toggles.retain(|toggle| toggle.flags.iter().step_by(2).all(|flag| flag == "-mllvm"));
    toggles
        .iter_mut()
        .for_each(|toggle| toggle.flags = passed_on(&toggle.flags));
    let listed = ask(&["-Chelp"])?;
    let own = [
        (
            "loop-vectorize",
            "-Cno-vectorize-loops",
            "no-vectorize-loops",
        ),
        ("slp-vectorize", "-Cno-vectorize-slp", "no-vectorize-slp"),
        ("jump-tables", "-Cjump-tables=no", "jump-tables"),
        (
            "loop-unroll",
            "-Cllvm-args=-unroll-threshold=0",
            "llvm-args",
        ),
        ("inline", "-Cllvm-args=-inline-threshold=0", "llvm-args"),
    ];
    toggles.extend(
        own.into_iter()
            .filter(|(.., option)| listed.contains(option))
            .map(|(name, flag, _)| Toggle::new(name, flag, true, Sort::Usual)),
    );
    Ok(toggles)
}

/// clang's `-mllvm OPTION`s, as rustc takes them.
fn passed_on(flags: &[impl AsRef<str>]) -> Vec<String> {
    flags
        .iter()
        .skip(1)
        .step_by(2)
        .map(|option| format!("-Cllvm-args={}", option.as_ref()))
        .collect()
}
