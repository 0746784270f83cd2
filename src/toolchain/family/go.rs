use anyhow::Result;

use super::toggle::{Sort, Toggle};
use super::{Ask, capture};
use crate::domain::Build;

/// It must neither fetch another release of itself, nor any module.
pub const SETTINGS: [(&str, &str); 4] = [
    ("GOTOOLCHAIN", "local"),
    ("GOPROXY", "off"),
    ("GOFLAGS", ""),
    ("CGO_ENABLED", "0"),
];
/// The file that tells the compiler where the imported packages are, and the arguments that print its lines.
pub const IMPORTS: &str = "importcfg";
pub const LIST_IMPORTS: [&str; 6] = [
    "list",
    "-e",
    "-export",
    "-deps",
    "-f",
    "{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}",
];

/// The passes that only optimise. Switching off any other breaks the code, or is refused.
const PASSES: [&str; 15] = [
    "short_circuit",
    "zero_arg_cse",
    "generic_cse",
    "phiopt",
    "nilcheckelim",
    "prove",
    "early_fuse",
    "branchelim",
    "sccp",
    "dse",
    "memcombine",
    "addressing_modes",
    "lowered_cse",
    "late_nilcheck",
    "loop_rotate",
];

pub fn version(banner: &str) -> Option<String> {
    capture!(r"^go version (?:devel )?go(\d+\.\d+(?:\.\d+)?)", banner).map(String::from)
}

pub fn target(banner: &str, build: &Build) -> Option<String> {
    let (system, own) = capture!(r"(\w+/\w+)\s*$", banner)?.split_once('/')?;
    let set = build
        .env()
        .find(|(name, _)| *name == "GOARCH")
        .map(|(_, arch)| arch.to_owned())
        .or_else(|| std::env::var("GOARCH").ok());
    let arch = match set.as_deref().unwrap_or(own) {
        "amd64" => "x86_64",
        "arm64" => "aarch64",
        arch => arch,
    };
    Some(format!("{arch}-{system}"))
}

/// The build's flags are those of `go tool compile`, whether or not it says so.
pub fn flags(build: &Build) -> &[String] {
    let flags = &build.argv()[1..];
    flags
        .strip_prefix(&["tool".to_owned(), "compile".to_owned()])
        .unwrap_or(flags)
}

/// The driver alone, with the build's settings.
pub fn driver(build: &Build) -> Build {
    Build::from_words(build.words()[..=build.env().count()].to_vec())
}

pub fn crash_title(output: &str) -> Option<String> {
    let own = capture!(r"(?m)internal compiler error: (?:'[^']*': )?(.*)", output);
    own.or_else(|| capture!(r"(?m)^(?:panic|fatal error): (.*)", output))
        .map(String::from)
}

pub fn toggles(ask: &Ask) -> Result<Vec<Toggle>> {
    let listed = ask(&["-d=ssa/help"])?;
    let passes = PASSES.into_iter().filter(|pass| listed.contains(pass));
    let off = passes.map(|pass| {
        Toggle::new(
            &pass.replace('_', "-"),
            &format!("-d=ssa/{pass}/off"),
            true,
            Sort::Usual,
        )
    });
    Ok(off
        .chain([Toggle::new("inline", "-l", true, Sort::Usual)])
        .collect())
}
