//! What is kept of a unit's command. A database can be a stranger's, so only what is known to load, run and
//! write nothing gets through, and its compiler is never run by its path.

use std::path::Path;

use crate::domain::{Language, Unit};
use crate::toolchain;

/// Their value is joined to them, or is the next word.
const FOR_PREPROCESSOR: [&str; 10] =
    ["-D", "-U", "-I", "-isystem", "-iquote", "-idirafter", "-isysroot", "-include", "-imacros", "--sysroot"];
const ALSO_FOR_PREPROCESSOR: [&str; 7] =
    ["-nostdinc", "-nostdlibinc", "-undef", "-pthread", "-stdlib=", "-fmacro-prefix-map=", "-ffile-prefix-map="];
/// These go with their next word.
const WITH_A_VALUE: [&str; 12] = [
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-mllvm",
    "-mmlir",
    "-Xclang",
    "-Xlinker",
    "-Xassembler",
    "-include-pch",
    "-module-dependency-dir",
];
/// After `-f`: what writes files, reads a profile, or leaves no machine code.
const BARRED: [&str; 17] = [
    "dump",
    "save",
    "profile",
    "auto-profile",
    "branch-probabilities",
    "coverage",
    "test-coverage",
    "stack-usage",
    "callgraph",
    "time-",
    "opt-info",
    "lto",
    "syntax-only",
    "module",
    "pch",
    "compare-debug",
    "preprocessed",
];
/// After `-f`: what only changes messages or debug information.
const IDLE: [&str; 6] = ["diagnostics", "no-diagnostics", "color", "message", "debug", "random-seed"];
/// After `-f`: the options whose value is no file and no command.
const VALUED: [&str; 16] = [
    "visibility=",
    "cf-protection=",
    "sanitize=",
    "fp-contract=",
    "excess-precision=",
    "tls-model=",
    "pack-struct=",
    "align-",
    "template-depth",
    "constexpr-",
    "trivial-auto-var-init=",
    "zero-call-used-regs=",
    "strict-flex-arrays=",
    "inline-limit=",
    "patchable-function-entry=",
    "abi-version=",
];
/// The toolchain's own. Any other could run commands.
const SPECS: [&str; 4] = ["nano.specs", "nosys.specs", "rdimon.specs", "picolibc.specs"];

/// Fills `unit` in from the words of its command. Gives the flags that were left out though they may change the code.
pub fn keep(unit: &mut Unit, words: &[String]) -> Vec<String> {
    let leading = words.iter().take_while(|word| !word.starts_with('-'));
    let mut names = leading.filter_map(|word| Path::new(word).file_name()?.to_str());
    if let Some(name) = names.find(|name| toolchain::is_compiler_name(name)) {
        unit.compiler = Some(name.to_owned());
        unit.language = if name.contains("++") { Language::Cpp } else { unit.language };
    }
    let (mut words, mut left_out) = (unwrapped(words).into_iter(), Vec::new());
    while let Some(word) = words.next() {
        let starts = |starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
        // The compiler would read a value that starts with `@` as a file of more options.
        let mut value = || words.next().filter(|value| !value.starts_with('@'));
        match word {
            _ if WITH_A_VALUE.contains(&word) => {
                left_out.extend(value().filter(|_| word == "-mllvm").map(|value| format!("{word} {value}")))
            }
            "-x" | "-xc" | "-xc++" => match if word == "-x" { value() } else { word.get(2..) } {
                Some("c") => unit.language = Language::C,
                Some("c++") => unit.language = Language::Cpp,
                _ => {}
            },
            "-D" | "-U" | "-I" => unit.includes.extend(value().map(|value| format!("{word}{value}"))),
            _ if FOR_PREPROCESSOR.contains(&word) => {
                unit.includes.extend(value().into_iter().flat_map(|value| [word, value]).map(String::from))
            }
            _ if FOR_PREPROCESSOR
                .iter()
                .any(|option| word.strip_prefix(option).is_some_and(|value| value.starts_with('@'))) => {}
            _ if starts(&FOR_PREPROCESSOR) || starts(&ALSO_FOR_PREPROCESSOR) => unit.includes.push(word.to_owned()),
            "-target" | "--param" => {
                unit.flags.extend(value().map(|value| format!("--{}={value}", word.trim_start_matches('-'))))
            }
            _ if starts(&["--std="]) && shapes_code(&word[1..]) => unit.flags.push(word[1..].to_owned()),
            _ if starts(&["--specs=", "-specs="]) => match word.split_once('=') {
                Some((_, name)) if SPECS.contains(&name) && !unit.directory.join(name).exists() => {
                    unit.includes.push(word.to_owned())
                }
                _ => left_out.push(word.to_owned()),
            },
            _ if word.strip_prefix("-f").is_some_and(|name| IDLE.iter().any(|idle| name.starts_with(idle))) => {}
            _ if shapes_code(word) => unit.flags.push(word.to_owned()),
            _ if starts(&["-f", "-B", "-Wa,", "-i", "--"]) && !starts(&["--serialize-diagnostics", "--output"]) => {
                left_out.push(word.to_owned())
            }
            _ => {}
        }
    }
    left_out
}

/// The same for the user's own flags, of which all but a level are kept.
pub fn keep_typed(unit: &mut Unit, words: &[String]) {
    let rest = keep(unit, words);
    unit.flags.extend(
        rest.iter()
            .flat_map(|flag| flag.strip_prefix("-mllvm ").map_or(vec![flag.as_str()], |value| vec!["-mllvm", value]))
            .map(String::from),
    );
}

/// With what is meant for the preprocessor set free, as in `-Wp,-DX` and CMake's `-Xclang -include -Xclang FILE`.
fn unwrapped(mut words: &[String]) -> Vec<&str> {
    let mut free = Vec::new();
    while let [word, rest @ ..] = words {
        words = match (word.as_str(), rest) {
            ("-Xclang", [option, _, file, rest @ ..]) if option == "-include" => {
                free.extend([option.as_str(), file]);
                rest
            }
            (word, _) => {
                match word.strip_prefix("-Wp,") {
                    Some(inner) => free.extend(inner.split(',').filter(|word| {
                        word.len() > 2 && ["-D", "-U", "-I"].iter().any(|option| word.starts_with(option))
                    })),
                    None => free.push(word),
                }
                rest
            }
        };
    }
    free
}

fn shapes_code(word: &str) -> bool {
    let is_plain = !word.contains(['/', '@', '{']);
    is_plain
        && match word.strip_prefix("-f") {
            Some(name) if name.contains('=') => VALUED.iter().any(|known| name.starts_with(known)),
            Some(name) => !BARRED.iter().any(|barred| name.starts_with(barred)),
            None => {
                ["-m", "-std=", "-ansi", "--target=", "--param="].iter().any(|start| word.starts_with(start))
                    && !word.starts_with("-mllvm")
            }
        }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(command: &str, expected: [&str; 3]) {
        let mut unit = Unit::default();
        let left_out = keep(&mut unit, &shlex::split(command).unwrap());
        assert_eq!([unit.includes, unit.flags, left_out].map(|words| words.join(" ")), expected);
    }

    #[test]
    fn only_what_makes_the_same_code_is_kept() {
        check(
            "ccache /usr/bin/gcc -O2 -g -Wall -Werror -I inc -DA=1 -D B -std=c99 -mcpu=cortex-m4 -fPIC -c a.c -o a.o",
            ["-Iinc -DA=1 -DB", "-std=c99 -mcpu=cortex-m4 -fPIC", ""],
        );
        check(
            "cc -MD -MF a.d -MT -fx -Wp,-MMD,a.d,-DC -save-temps -fdump-tree-all -flto -fstack-usage --coverage",
            ["-DC", "", "-fdump-tree-all -flto -fstack-usage --coverage"],
        );
        check(
            "clang++ -target arm -Xclang -include-pch -Xclang a.pch -Xclang -include -Xclang a.h -std=c++20",
            ["-include a.h", "--target=arm -std=c++20", ""],
        );
    }

    #[test]
    fn nothing_that_loads_or_runs_gets_through() {
        check("./evil -wrapper ./x -Xclang -load -Xclang x.so -D @x -I@x -Xclang -fplugin=x -isystem @x", ["", "", ""]);
        let barred = "-fplugin=x -fmodule-mapper=|x -B. -specs=x -mllvm -load=x";
        check(&format!("gcc {barred} --specs=nano.specs"), ["--specs=nano.specs", "", barred]);
    }
}
