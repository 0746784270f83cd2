//! Tells a build's compiler from what launches it, as in `ccache gcc -Os`.

use super::is_compiler_name;
use crate::domain::Build;

/// Programs that run the word after them, whatever its name.
const LAUNCHERS: [&str; 6] = ["ccache", "sccache", "buildcache", "distcc", "icecc", "env"];

/// Programs that take a compiler's name as a subcommand, and are the compiler themselves.
const WITH_SUBCOMMANDS: [&str; 1] = ["zig"];

/// The word of the build that names its compiler.
pub fn compiler_of(build: &Build) -> &str {
    let compiler = build.words().get(compiler_place(build));
    compiler.map_or("", String::as_str)
}

/// The same settings, launcher and flags, for another compiler.
pub fn with_compiler(build: &Build, compiler: &str) -> Build {
    let mut words = build.words().to_vec();
    if let Some(word) = words.get_mut(compiler_place(build)) {
        *word = compiler.to_owned();
    }
    build.derive(words)
}

/// The place of the compiler among the build's words.
pub fn compiler_place(build: &Build) -> usize {
    let program_place = build.env().count();
    if is_compiler_name(build.name()) || WITH_SUBCOMMANDS.contains(&build.name()) {
        return program_place;
    }

    if let Some(place) = find_by_name(build.words(), program_place) {
        return place;
    }
    if LAUNCHERS.contains(&build.name())
        && let Some(place) = find_launched(build.words(), program_place)
    {
        return place;
    }
    program_place
}

/// The place of the first word after the program that is named like a compiler.
fn find_by_name(words: &[String], program_place: usize) -> Option<usize> {
    let is_compiler = |word: &str| !word.starts_with('-') && is_compiler_name(file_name(word));
    let place = (program_place + 1..words.len()).find(|&place| is_compiler(&words[place]))?;

    // In `./wrapper -x c++`, the name is an option's value.
    (words[place - 1] != "-x").then_some(place)
}

/// The place of what a launcher runs, past any settings and further launchers.
fn find_launched(words: &[String], launcher_place: usize) -> Option<usize> {
    for (place, word) in words.iter().enumerate().skip(launcher_place + 1) {
        if word.starts_with('-') {
            break;
        }
        let is_setting = word.contains('=');
        if !is_setting && !LAUNCHERS.contains(&file_name(word)) {
            return Some(place);
        }
    }
    None
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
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
