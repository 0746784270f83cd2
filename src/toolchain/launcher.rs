//! Tells a build's compiler from what launches it, as in `ccache gcc -Os`.

use super::is_compiler_name;
use crate::domain::Build;

/// These run the word after them, whatever its name.
const LAUNCHERS: [&str; 6] = ["ccache", "sccache", "buildcache", "distcc", "icecc", "env"];
/// These take a compiler's name as a subcommand, and are the compiler themselves.
const WITH_SUBCOMMANDS: [&str; 1] = ["zig"];

/// The place of the compiler among the build's words.
pub fn compiler_place(build: &Build) -> usize {
    let first = build.env().count();
    let name = |word: &str| word.rsplit('/').next().unwrap_or_default().to_owned();
    if is_compiler_name(build.name()) || WITH_SUBCOMMANDS.contains(&build.name()) {
        return first;
    }

    let later = || build.words().iter().enumerate().skip(first + 1);
    let by_name = later().find(|(_, word)| !word.starts_with('-') && is_compiler_name(&name(word)));
    let after_launcher = || {
        let mut commands = later().take_while(|(_, word)| !word.starts_with('-'));
        commands.find(|(_, word)| !word.contains('=') && !LAUNCHERS.contains(&&*name(word)))
    };
    // In `./wrapper -x c++`, the name is an option's value.
    let by_name = by_name.filter(|&(at, _)| build.words()[at - 1] != "-x");
    let found = by_name.or_else(|| after_launcher().filter(|_| LAUNCHERS.contains(&build.name())));
    found.map_or(first, |(at, _)| at)
}

pub fn compiler_of(build: &Build) -> &str {
    build
        .words()
        .get(compiler_place(build))
        .map_or("", String::as_str)
}

/// The same settings, launcher and flags, for another compiler.
pub fn with_compiler(build: &Build, compiler: &str) -> Build {
    let mut words = build.words().to_vec();
    if let Some(word) = words.get_mut(compiler_place(build)) {
        compiler.clone_into(word);
    }
    build.derive(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_compiler_is_found_behind_its_launcher() {
        let cases = [
            ("A=1 gcc-12 -Os", "gcc-12"),
            ("ccache /opt/gcc/bin/gcc -Os", "/opt/gcc/bin/gcc"),
            ("env A=1 ccache ./mycc -Os", "./mycc"),
            ("nice -n 5 clang -Oz", "clang"),
            ("./mycc -x c++ -Os", "./mycc"),
            ("zig cc -Os", "zig"),
        ];
        for (build, compiler) in cases {
            assert_eq!(compiler_of(&Build::parse(build).unwrap()), compiler);
        }
    }
}
