//! Decides what is kept of a unit's command.
//!
//! A database can be a stranger's, so only what is known to load, run and write nothing gets
//! through, and its compiler is never run by its path. A flag that is neither kept nor known to
//! leave the code alone is named to the user.

mod known;

use std::path::Path;

use super::precompiled::Precompiled;
use crate::domain::{Language, Unit};
use crate::toolchain::options::{self, Flag};
use crate::{language, toolchain};

/// Fills `unit` in from the words of its command.
///
/// Returns the flags that were left out, though they may change the code.
pub fn keep(unit: &mut Unit, words: &[String], precompiled: &Precompiled) -> Vec<String> {
    if let Some(name) = compiler_name(words) {
        unit.compiler = Some(name.to_owned());

        // `g++` takes even a `.c` file as C++, whereas `gcc` goes by the suffix.
        let language = language::of_compiler_name(name);
        if language != Language::default() {
            unit.language = language;
        }
    }

    let flags = unwrapped(&options::parse(words));
    let mut left_out = Vec::new();
    for flag in precompiled.replace(&flags, &unit.directory) {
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

/// Adds the user's own flags to `unit`. All are kept but a level, since each build's own level
/// would override it.
pub fn keep_typed(unit: &mut Unit, words: &[String]) {
    for flag in options::parse(words) {
        if let Some(language) = language_named(&flag) {
            unit.language = language;
        } else if is_for_preprocessor(&flag) {
            unit.includes.extend(flag.words());
        } else if !is_level(&flag) {
            unit.flags.extend(flag.words());
        }
    }
}

/// The levels among the user's own flags.
pub fn typed_levels(words: &[String]) -> Vec<String> {
    let levels = options::parse(words).into_iter().filter(is_level);
    levels.map(|flag| flag.word).collect()
}

/// Those of `words` that decide what LTO and the linker make of the code, each once. None of them
/// loads, runs or writes anything.
pub fn for_linking<'a>(words: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut kept = Vec::new();

    for word in words {
        let flags = match word.strip_prefix("-Wl,") {
            Some(list) => list
                .split(',')
                .map(|option| format!("-Wl,{option}"))
                .collect(),
            None if is_lto_with_jobs(word) => vec!["-flto".to_owned()],
            None => vec![word.clone()],
        };

        for flag in flags {
            if known::FOR_LINKING.is_match(&flag) && !kept.contains(&flag) {
                kept.push(flag);
            }
        }
    }
    kept
}

/// As `-flto=auto` and `-flto=8` are. The number of jobs does not change the code.
fn is_lto_with_jobs(word: &str) -> bool {
    word.strip_prefix("-flto=")
        .is_some_and(|value| !["thin", "full"].contains(&value))
}

/// The language that `-x` names, if that is C or C++.
pub fn language_named(flag: &Flag) -> Option<Language> {
    let name = flag.value_of("-x")?;
    language::SCANNED
        .into_iter()
        .find(|language| language.name() == name)
}

/// The compiler's name without its folder, such as `gcc` in `ccache /usr/bin/gcc -c a.c`.
fn compiler_name(words: &[String]) -> Option<&str> {
    words
        .iter()
        .take_while(|word| !word.starts_with('-'))
        .filter_map(|word| Path::new(word).file_name()?.to_str())
        .find(|name| toolchain::is_compiler_name(name))
}

/// What becomes of a flag.
enum Use {
    Preprocessor(Flag),
    Compiler(Flag),
    Language(Language),
    /// The flag is dropped, since it can't change the code.
    Idle,
    /// The flag is dropped, and the user is told.
    LeftOut(Flag),
}

fn use_of(flag: Flag, unit: &Unit) -> Use {
    if let Some(language) = language_named(&flag) {
        return Use::Language(language);
    }
    if let Some(file) = flag.value_of("--specs").or_else(|| flag.value_of("-specs")) {
        return match toolchain_specs(Path::new(file), unit) {
            Some(name) => Use::Preprocessor(Flag::new(format!("--specs={name}"), None)),
            None => Use::LeftOut(flag),
        };
    }
    if let Some(warning) = flag.word.strip_prefix("-Wno-") {
        return use_of_disabled_warning(warning);
    }
    if is_idle(&flag) {
        return Use::Idle;
    }

    let steers_preprocessor =
        is_for_preprocessor(&flag) || ["-undef", "-trigraphs"].contains(&flag.word.as_str());
    if steers_preprocessor && !could_name_options_file(&flag) {
        Use::Preprocessor(flag)
    } else if safely_shapes_code(&flag) {
        Use::Compiler(flag)
    } else {
        Use::LeftOut(flag)
    }
}

fn is_level(flag: &Flag) -> bool {
    flag.word.starts_with("-O")
}

fn is_for_preprocessor(flag: &Flag) -> bool {
    flag.starts_with_any(&known::FOR_PREPROCESSOR) && flag.word != "-include-pch"
}

fn is_idle(flag: &Flag) -> bool {
    let is_operand = !flag.word.starts_with(['-', '@']);
    let looks_idle = flag.starts_with_any(&known::IDLE)
        || known::IDLE_WORDS.contains(&flag.word.as_str())
        || is_level(flag);

    is_operand || (looks_idle && !flag.starts_with_any(&known::NOT_IDLE))
}

/// A driver hands a value on as a word of its own, and one that starts with `@` is then read as a
/// file of more options.
fn could_name_options_file(flag: &Flag) -> bool {
    if flag.word == "-D" {
        return true;
    }
    if let Some(value) = flag.value.as_deref().or(flag.word.strip_prefix("-D")) {
        return value.starts_with('@');
    }
    // An option that has lost its value would take the next flag for it.
    if options::takes_next_word(&flag.word) {
        return true;
    }

    // Where a joined value starts is not known, so every letter before it counts as the option's.
    let is_of_option = |letter: char| letter.is_ascii_alphabetic() || "-+=".contains(letter);
    flag.word.trim_start_matches(is_of_option).starts_with('@')
}

/// Since gcc 14 and clang 16 some warnings are errors, and old code compiles only with those off.
///
/// `-Wno-error=NAME` becomes `-Wno-NAME`, because a gcc that does not know the name refuses the
/// first and not the second.
fn use_of_disabled_warning(warning: &str) -> Use {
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

/// The name of a specs file, if it comes with the unit's toolchain. The file is then passed by that
/// name, and never by its path.
fn toolchain_specs<'a>(file: &'a Path, unit: &Unit) -> Option<&'a str> {
    let name = file.file_name()?.to_str()?;
    if !known::TOOLCHAIN_SPECS.contains(&name) {
        return None;
    }
    // gcc would also look in the folder where it runs.
    if unit.directory.join(name).exists() {
        return None;
    }

    let is_bare_name = file == Path::new(name);
    (is_bare_name || is_installed_with_compiler(file, unit)).then_some(name)
}

/// Whether a folder above `file` has the unit's compiler in its `bin`.
fn is_installed_with_compiler(file: &Path, unit: &Unit) -> bool {
    let Some(compiler) = &unit.compiler else {
        return false;
    };
    let Ok(path) = unit.directory.join(file).canonicalize() else {
        return false;
    };

    // The root does not count, since `/bin` leads to `/usr/bin`.
    path.ancestors()
        .filter(|prefix| prefix.parent().is_some())
        .any(|prefix| prefix.join("bin").join(compiler).is_file())
}

/// Takes what is meant for the preprocessor out of its wrapper, as in `-Wp,-DX` and in CMake's
/// `-Xclang -include -Xclang FILE`.
fn unwrapped(flags: &[Flag]) -> Vec<Flag> {
    let is_wrapper = |flag: &Flag| ["-Xclang", "-Xpreprocessor"].contains(&flag.word.as_str());

    // A wrapper holds one word, so an option and its value come in a run of the same wrapper.
    let runs = flags.chunk_by(|flag, next| is_wrapper(flag) && flag.word == next.word);

    let mut unwrapped = Vec::new();
    for run in runs {
        let first = &run[0];
        if let Some(list) = first.word.strip_prefix("-Wp,") {
            let words: Vec<String> = list.split(',').map(String::from).collect();
            unwrapped.extend(for_driver("-Xpreprocessor", &words));
        } else if is_wrapper(first) {
            let words: Vec<String> = run.iter().filter_map(|flag| flag.value.clone()).collect();
            unwrapped.extend(for_driver(&first.word, &words));
        } else {
            unwrapped.push(first.clone());
        }
    }
    unwrapped
}

/// The options among the `words` that were in `wrapper`. One stays in it if it could mean something
/// else to clang's driver than to its front end.
fn for_driver(wrapper: &str, words: &[String]) -> Vec<Flag> {
    let mut flags = Vec::new();
    for flag in options::parse(words) {
        if !flag.word.starts_with('-') {
            continue;
        }

        let means_the_same = flag.starts_with_any(&known::FOR_PREPROCESSOR)
            || flag.starts_with_any(&["-M", "-fno-pch-"]);
        if means_the_same {
            flags.push(flag);
        } else {
            flags.push(Flag::new(wrapper, Some(flag.to_string())));
        }
    }
    flags
}

/// Whether a flag shapes the code, and is known to load, run and write nothing.
fn safely_shapes_code(flag: &Flag) -> bool {
    let word = flag.word.as_str();
    if let Some(value) = &flag.value {
        let is_plain = value.chars().all(|letter| letter.is_ascii_alphanumeric());
        return is_plain && ["-meabi", "-mthread-model"].contains(&word);
    }
    if word.contains(['/', '@', '{']) || options::takes_next_word(word) {
        return false;
    }
    if let Some(feature) = word.strip_prefix("-f") {
        return is_safe_feature(feature);
    }

    let has_safe_start = flag.starts_with_any(&["-m", "-G", "-std=", "--target=", "--param="]);
    ["-ansi", "-p", "-pg"].contains(&word) || (has_safe_start && !word.starts_with("-mllvm"))
}

/// `feature` is what follows `-f`.
fn is_safe_feature(feature: &str) -> bool {
    // Control-flow integrity needs `-flto`.
    if feature.starts_with("sanitize=") && feature.contains("cfi") {
        return false;
    }

    let is_among = |starts: &[&str]| starts.iter().any(|start| feature.starts_with(start));
    if feature.contains('=') {
        is_among(&known::FEATURES_WITH_SAFE_VALUES)
    } else {
        !is_among(&known::BARRED_FEATURES)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `expected` are the flags for the preprocessor, for the compiler, and left out.
    fn check(command: &str, expected: [&str; 3]) {
        let mut unit = Unit::default();
        let words = shlex::split(command).unwrap();

        let left_out = keep(&mut unit, &words, &Precompiled::default());

        let sorted = [unit.includes, unit.flags, left_out].map(|words| words.join(" "));
        assert_eq!(sorted, expected);
    }

    #[test]
    fn only_what_makes_the_same_code_is_kept() {
        check(
            "ccache /usr/bin/gcc -O2 -g -Wall -Werror -I inc -DA=1 -D B -std=c99 -mcpu=cortex-m4 \
             -fPIC -c a.c -o a.o",
            ["-Iinc -DA=1 -DB", "-std=c99 -mcpu=cortex-m4 -fPIC", ""],
        );
        check(
            "cc -MD -MF a.d -MT -fx -Wp,-MMD,a.d,-DC -save-temps -fdump-tree-all -flto \
             -fstack-usage --coverage",
            ["-DC", "", "-fdump-tree-all -flto -fstack-usage --coverage"],
        );
        check(
            "clang++ -target arm -Xclang -include-pch -Xclang a.h.pch -Xclang -include -Xclang a.h \
             -std=c++20",
            ["-include a.h", "--target=arm -std=c++20", ""],
        );
        check(
            "cc -pg -G 8 -iprefix /p/ -iwithprefixbefore inc -meabi gnu -Wno-a -Wno-error=b \
             -Wno-error -DM=a@b -I/x/@y",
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
            "cc --define-macro A --undefine-macro=B --include-directory inc --include=a.h \
             --std c89 --machine-thumb --unsigned-char --warn-no-x --output -fx -Xlinker -mx \
             -Xpreprocessor -D -Xpreprocessor C -Wp,-include,b.h",
            [
                "-DA -UB -Iinc -include a.h -DC -include b.h",
                "-std=c89 -mthumb -funsigned-char -Wno-x",
                "",
            ],
        );
    }

    #[test]
    fn what_may_shape_the_code_is_never_dropped_unnamed() {
        let named = "-Ofast -fwhole-program-vtables -fsanitize=cfi -Xclang -fno-validate-pch \
            -Xassembler -x -arch arm64 -mcpu=a/b -traditional-cpp -include-pch lost.pch \
            -gcc-toolchain /t -unheard-of";
        check(&format!("cc {named}"), ["", "", named]);
    }

    #[test]
    fn a_link_keeps_only_what_shapes_its_code() {
        let words = shlex::split(
            "cc -flto=8 -flto -fuse-ld=lld-22 -fuse-ld=./x -Wl,-Map=a.map,--icf=all,-plugin,x -Ta.ld",
        );
        assert_eq!(
            for_linking(words.unwrap().iter()),
            ["-flto", "-fuse-ld=lld-22", "-Wl,--icf=all"]
        );
    }

    #[test]
    fn nothing_that_loads_or_runs_gets_through() {
        let barred = "-wrapper ./x -Xclang -load -D@x -I@x -isystem @x -isystem@x -fplugin=x \
            -fmodule-mapper=|x -B. -specs=x --specs=./nano.specs -mllvm -load=x --config x \
            -Xclang -fplugin=x";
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
