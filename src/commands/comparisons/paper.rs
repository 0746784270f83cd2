//! The comparison of `--preset paper`.

use anyhow::{Result, bail};

use super::{Purpose, typed_comparison};
use crate::commands::Env;
use crate::domain::{Build, Comparison, Language, Problem};
use crate::toolchain::{Levels, family};

const SUSPECT_LEVEL: &str = "-Os";
const REFERENCE_LEVELS: [&str; 5] = ["-O0", "-O1", "-O2", "-O3", "-Ofast"];

/// These flags link an image even of a program that has no `main`.
const LINK_FLAGS: &str = "-w {src} -o {image} -no-pie -Wl,--unresolved-symbols=ignore-all";

/// One gcc, linking at -Os against its five other levels.
pub(super) fn comparison(env: &Env) -> Result<Comparison> {
    let gcc = match &env.settings.flags.suspect {
        Some(named) => Build::parse(named)?.bare().to_string(),
        None => newest_native_gcc(env)?,
    };

    let build_at = |level: &str| format!("{gcc} {level} {LINK_FLAGS}");
    let suspect = build_at(SUSPECT_LEVEL);
    let references = REFERENCE_LEVELS.map(build_at);
    typed_comparison(env, &suspect, &references, None, Purpose::Campaign)
}

fn newest_native_gcc(env: &Env) -> Result<String> {
    for installed in env.machine.installed(&env.lab, Language::default())? {
        let compiler = &installed.compiler;
        if compiler.is_native() && compiler.family == family::gcc::FAMILY {
            return Ok(installed.name);
        }
    }

    bail!(Problem::new(
        "the preset needs a gcc",
        "install one, or name it with --suspect"
    ))
}
