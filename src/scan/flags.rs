//! What is kept of a unit's command. A database can be a stranger's, so only what is known to load, run and
//! write nothing gets through, and its compiler is never run by its path. What is neither kept nor known to
//! leave the code alone is named.

use std::path::Path;

use super::precompiled::Precompiled;
use crate::domain::{Language, Unit};
use crate::language;
use crate::toolchain;
use crate::toolchain::options::{self, Flag};

/// How the options start that only the preprocessor needs.
const FOR_PREPROCESSOR: [&str; 25] = [
    "-D",
    "-U",
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "-include",
    "-imacros",
    "-iprefix",
    "-iwithprefix",
    "-iwithsysroot",
    "-imultilib",
    "-imultiarch",
    "-cxx-isystem",
    "-stdlib++-isystem",
    "--sysroot",
    "-nostdinc",
    "-nostdlibinc",
    "-nobuiltininc",
    "-pthread",
    "-stdlib=",
    "-fmacro-prefix-map=",
    "-ffile-prefix-map=",
    "-finput-charset=",
];

/// How the options start that change only messages, debug information, other outputs or the link.
const IDLE: [&str; 31] = [
    "-o",
    "-M",
    "-g",
    "-W",
    "-L",
    "-l",
    "-T",
    "-Xlinker",
    "-pedantic",
    "-save-temps",
    "-serialize-diagnostics",
    "-dumpbase",
    "-dumpdir",
    "-Qunused-arguments",
    "-shared",
    "-static",
    "-nostdlib",
    "-nostartfiles",
    "-nodefaultlibs",
    "-fdiagnostics",
    "-fno-diagnostics",
    "-fcolor",
    "-fmessage",
    "-fmax-errors=",
    "-ferror-limit=",
    "-fdebug",
    "-frandom-seed",
    "-fuse-ld=",
    "-fpch-",
    "-fno-pch-",
    "-fdeps-",
];
const IDLE_WORDS: [&str; 13] = [
    "-c",
    "-S",
    "-w",
    "-v",
    "-s",
    "-e",
    "-u",
    "-z",
    "-pipe",
    "-pie",
    "-no-pie",
    "-rdynamic",
    "--",
];
/// These start like idle ones, and are not.
const NOT_IDLE: [&str; 3] = ["-Wa,", "-gcc-toolchain", "-Ofast"];

/// After `-f`: what writes files, reads a profile, leaves no machine code, or is refused without `-flto`.
const BARRED: [&str; 20] = [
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
    "compare-debug",
    "preprocessed",
    "whole-program-vtables",
    "virtual-function-elimination",
    "split-lto-unit",
    "unified-lto",
];

/// After `-f`: the options whose value is no file and no command.
const VALUED: [&str; 28] = [
    "visibility=",
    "cf-protection=",
    "sanitize=",
    "no-sanitize=",
    "sanitize-trap=",
    "fp-contract=",
    "fp-model=",
    "excess-precision=",
    "exec-charset=",
    "tls-model=",
    "pack-struct=",
    "align-",
    "template-depth",
    "constexpr-",
    "bracket-depth=",
    "trivial-auto-var-init=",
    "zero-call-used-regs=",
    "zero-init-padding-bits=",
    "strict-flex-arrays=",
    "inline-limit=",
    "patchable-function-entry=",
    "abi-version=",
    "clang-abi-compat=",
    "gnuc-version=",
    "stack-reuse=",
    "stack-check=",
    "vect-cost-model=",
    "reorder-blocks-algorithm=",
];

/// The toolchain's own. Any other could run commands.
const SPECS: [&str; 6] = [
    "nano.specs",
    "nosys.specs",
    "rdimon.specs",
    "picolibc.specs",
    "picolibcpp.specs",
    "semihost.specs",
];

/// What becomes of a flag.
enum Use {
    Preprocessor(Flag),
    Compiler(Flag),
    Language(Language),
    /// It can't change the code.
    Idle,
    LeftOut(Flag),
}

/// Fills `unit` in from the words of its command. Gives the flags that were left out though they may change the code.
pub fn keep(unit: &mut Unit, words: &[String], precompiled: &Precompiled) -> Vec<String> {
    let leading = words.iter().take_while(|word| !word.starts_with('-'));
    let mut names = leading.filter_map(|word| Path::new(word).file_name()?.to_str());
    if let Some(name) = names.find(|name| toolchain::is_compiler_name(name)) {
        unit.compiler = Some(name.to_owned());
        // `g++` takes even a `.c` file as C++, whereas `gcc` goes by the suffix.
        if language::of_compiler_name(name) != Language::default() {
            unit.language = language::of_compiler_name(name);
        }
    }

    let mut left_out = Vec::new();
    for flag in precompiled.replace(unwrapped(options::parse(words)), &unit.directory) {
        match use_of(flag, unit) {
            Use::Preprocessor(flag) => unit.includes.extend(flag.words()),
            Use::Compiler(flag) => unit.flags.extend(flag.words()),
            Use::Language(language) => unit.language = language,
            Use::Idle => {}
            Use::LeftOut(flag) => left_out.push(flag.to_string()),
        }
    }
    left_out
}

/// The same for the user's own flags, which are all kept. Only a level is not, since each build's own would override it.
pub fn keep_typed(unit: &mut Unit, words: &[String]) {
    for flag in options::parse(words) {
        if let Some(language) = language_named(&flag) {
            unit.language = language;
        } else if flag.starts_with_any(&FOR_PREPROCESSOR) && flag.word != "-include-pch" {
            unit.includes.extend(flag.words());
        } else if !flag.word.starts_with("-O") {
            unit.flags.extend(flag.words());
        }
    }
}

/// The levels among the user's own flags.
pub fn typed_levels(words: &[String]) -> Vec<String> {
    options::parse(words)
        .into_iter()
        .map(|flag| flag.word)
        .filter(|word| word.starts_with("-O"))
        .collect()
}

/// What `-x` says, if that is C or C++.
pub fn language_named(flag: &Flag) -> Option<Language> {
    let name = flag.value_of("-x")?;
    language::SCANNED
        .into_iter()
        .find(|language| language.name() == name)
}

fn use_of(flag: Flag, unit: &Unit) -> Use {
    let word = flag.word.as_str();
    if let Some(language) = language_named(&flag) {
        return Use::Language(language);
    }
    if let Some(file) = flag.value_of("--specs").or_else(|| flag.value_of("-specs")) {
        return match toolchains_specs(Path::new(file), unit) {
            Some(name) => Use::Preprocessor(Flag::new(format!("--specs={name}"), None)),
            None => Use::LeftOut(flag),
        };
    }
    if let Some(warning) = word.strip_prefix("-Wno-") {
        return quietened(warning);
    }

    let is_idle =
        flag.starts_with_any(&IDLE) || IDLE_WORDS.contains(&word) || word.starts_with("-O");
    if !word.starts_with(['-', '@']) || (is_idle && !flag.starts_with_any(&NOT_IDLE)) {
        return Use::Idle;
    }

    let is_for_preprocessor = (flag.starts_with_any(&FOR_PREPROCESSOR) && word != "-include-pch")
        || ["-undef", "-trigraphs"].contains(&word);
    if is_for_preprocessor && !could_name_options_file(&flag) {
        Use::Preprocessor(flag)
    } else if shapes_code(&flag) {
        Use::Compiler(flag)
    } else {
        Use::LeftOut(flag)
    }
}

/// A driver hands a value on as a word of its own, and one that starts with `@` is then read as a file of more options.
/// An option that has lost its value would take the next flag for it.
fn could_name_options_file(flag: &Flag) -> bool {
    let value = match (&flag.value, flag.word.strip_prefix("-D")) {
        (Some(value), _) => value.as_str(),
        (None, Some(definition)) => definition,
        (None, None) if options::takes_next_word(&flag.word) => return true,
        // Where a joined value starts is not known, so every letter before it counts as the option's.
        (None, None) => flag.word.trim_start_matches(|letter: char| {
            letter.is_ascii_alphabetic() || "-+=".contains(letter)
        }),
    };
    value.starts_with('@') || flag.word == "-D"
}

/// Since gcc 14 and clang 16 some warnings are errors, and old code compiles only with those switched off.
/// `-Wno-error=NAME` becomes `-Wno-NAME`, because a gcc that does not know the name refuses the first and not the second.
fn quietened(warning: &str) -> Use {
    let name = warning.strip_prefix("error=").unwrap_or(warning);
    let is_name = name
        .chars()
        .all(|letter| letter.is_ascii_alphanumeric() || "-+_".contains(letter));
    if is_name && name != "error" {
        Use::Compiler(Flag::new(format!("-Wno-{name}"), None))
    } else {
        Use::Idle
    }
}

/// The name of a specs file that comes with the unit's toolchain. It is passed by that name, and never by its path.
fn toolchains_specs<'a>(file: &'a Path, unit: &Unit) -> Option<&'a str> {
    let name = file
        .file_name()?
        .to_str()
        .filter(|name| SPECS.contains(name))?;
    let is_installed = || {
        let has_compiler = |prefix: &Path| {
            unit.compiler
                .iter()
                .any(|own| prefix.join("bin").join(own).is_file())
        };
        // The root does not count, since `/bin` leads to `/usr/bin`.
        unit.directory.join(file).canonicalize().is_ok_and(|path| {
            path.ancestors()
                .filter(|prefix| prefix.parent().is_some())
                .any(has_compiler)
        })
    };
    // gcc would also look in the folder where it runs.
    let is_shadowed = unit.directory.join(name).exists();
    (!is_shadowed && (file == Path::new(name) || is_installed())).then_some(name)
}

/// With what is meant for the preprocessor set free, as in `-Wp,-DX` and CMake's `-Xclang -include -Xclang FILE`.
fn unwrapped(flags: Vec<Flag>) -> Vec<Flag> {
    let is_wrapper = |flag: &Flag| ["-Xclang", "-Xpreprocessor"].contains(&flag.word.as_str());
    let mut free = Vec::new();
    for run in flags.chunk_by(|one, next| is_wrapper(one) && one.word == next.word) {
        let first = &run[0];
        let inner: Vec<String> = match first.word.strip_prefix("-Wp,") {
            Some(list) => list.split(',').map(String::from).collect(),
            None if is_wrapper(first) => run.iter().filter_map(|flag| flag.value.clone()).collect(),
            None => {
                free.push(first.clone());
                continue;
            }
        };

        // Other options mean something else to clang's front end than to its driver.
        let means_the_same = |flag: &Flag| {
            flag.starts_with_any(&FOR_PREPROCESSOR) || flag.starts_with_any(&["-M", "-fno-pch-"])
        };
        for flag in options::parse(&inner)
            .into_iter()
            .filter(|flag| flag.word.starts_with('-'))
        {
            let wrapper = if is_wrapper(first) {
                first.word.as_str()
            } else {
                "-Xpreprocessor"
            };
            free.push(if means_the_same(&flag) {
                flag
            } else {
                Flag::new(wrapper, Some(flag.to_string()))
            });
        }
    }
    free
}

fn shapes_code(flag: &Flag) -> bool {
    let word = flag.word.as_str();
    if let Some(value) = &flag.value {
        return ["-meabi", "-mthread-model"].contains(&word)
            && value.chars().all(|c| c.is_ascii_alphanumeric());
    }
    if word.contains(['/', '@', '{']) || options::takes_next_word(word) {
        return false;
    }

    match word.strip_prefix("-f") {
        // Control-flow integrity needs `-flto`.
        Some(name) if name.starts_with("sanitize=") && name.contains("cfi") => false,
        Some(name) if name.contains('=') => VALUED.iter().any(|known| name.starts_with(known)),
        Some(name) => !BARRED.iter().any(|barred| name.starts_with(barred)),
        None if ["-ansi", "-p", "-pg"].contains(&word) => true,
        None => {
            flag.starts_with_any(&["-m", "-G", "-std=", "--target=", "--param="])
                && !word.starts_with("-mllvm")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `expected` are the flags for the preprocessor, for the compiler, and left out.
    fn check(command: &str, expected: [&str; 3]) {
        let mut unit = Unit::default();
        let left_out = keep(
            &mut unit,
            &shlex::split(command).unwrap(),
            &Precompiled::default(),
        );
        assert_eq!(
            [unit.includes, unit.flags, left_out].map(|words| words.join(" ")),
            expected
        );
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
            "clang++ -target arm -Xclang -include-pch -Xclang a.h.pch -Xclang -include -Xclang a.h -std=c++20",
            ["-include a.h", "--target=arm -std=c++20", ""],
        );
        check(
            "cc -pg -G 8 -iprefix /p/ -iwithprefixbefore inc -meabi gnu -Wno-a -Wno-error=b -Wno-error -DM=a@b -I/x/@y",
            [
                "-iprefix /p/ -iwithprefixbefore inc -DM=a@b -I/x/@y",
                "-pg -G8 -meabi gnu -Wno-a -Wno-b",
                "",
            ],
        );
    }

    #[test]
    fn long_spellings_and_separate_values_mean_the_same() {
        check(
            "cc --define-macro A --undefine-macro=B --include-directory inc --include=a.h --std c89 --machine-thumb \
             --unsigned-char --warn-no-x --output -fx -Xlinker -mx -Xpreprocessor -D -Xpreprocessor C -Wp,-include,b.h",
            [
                "-DA -UB -Iinc -include a.h -DC -include b.h",
                "-std=c89 -mthumb -funsigned-char -Wno-x",
                "",
            ],
        );
    }

    #[test]
    fn what_may_shape_the_code_is_never_dropped_unnamed() {
        let named = "-Ofast -fwhole-program-vtables -fsanitize=cfi -Xclang -fno-validate-pch -Xassembler -x -arch arm64 \
            -mcpu=a/b -traditional-cpp -include-pch lost.pch -gcc-toolchain /t -unheard-of";
        check(&format!("cc {named}"), ["", "", named]);
    }

    #[test]
    fn nothing_that_loads_or_runs_gets_through() {
        let barred = "-wrapper ./x -Xclang -load -D@x -I@x -isystem @x -isystem@x -fplugin=x -fmodule-mapper=|x -B. \
            -specs=x --specs=./nano.specs -mllvm -load=x --config x -Xclang -fplugin=x";
        check(
            &format!("./evil {barred} --specs=nano.specs"),
            ["--specs=nano.specs", "", barred],
        );
        check(
            "cc -Wp,-include -Wp,-fplugin=x -mllvm",
            ["", "", "-include -Xpreprocessor -fplugin=x -mllvm"],
        );
    }
}
