//! What the rest of bloathound may ask about a language, so that it never has to name one.

use super::dialect::dialect;
use crate::domain::{Build, Comparison, Language, Program, Unit};

/// The languages of a compilation database that `scan` reads.
pub const SCANNED: [Language; 2] = [Language::C, Language::Cpp];

/// C and C++ have their compilers, their preprocessor, warnings and sanitizers in common.
pub fn is_like_c(language: Language) -> bool {
    SCANNED.contains(&language)
}

/// Whether small programs compile so fast that a campaign should start with this language, and
/// give it more of its time.
pub fn compiles_fast(language: Language) -> bool {
    language == Language::C
}

/// Whether the language rules out undefined behaviour, in all but what [`super::risk`] names.
pub fn is_safe(language: Language) -> bool {
    dialect(language).is_some() && !is_like_c(language)
}

/// Whether a campaign takes the language up unasked, wherever it finds a compiler for it. Nothing
/// here writes LLVM's IR, which would only add comparisons that have no work.
pub fn is_hunted_by_default(language: Language) -> bool {
    language != Language::LlvmIr
}

/// Its name as people write it in a sentence.
pub fn title(language: Language) -> &'static str {
    match dialect(language) {
        Some(dialect) => dialect.title,
        None if language == Language::LlvmIr => "LLVM IR",
        None => language.name(),
    }
}

pub fn how_to_export(language: Language) -> &'static str {
    dialect(language).map_or("export one function", |dialect| dialect.how_to_export)
}

/// The language of a compiler that is called like `cc`: C++ for `g++`, and otherwise C.
pub fn of_compiler_name(name: &str) -> Language {
    if name.contains("++") {
        Language::Cpp
    } else {
        Language::C
    }
}

/// Whether a compiler's errors are the fault of [`super::sample`], and not of the build. No one
/// spelling of an export suits every edition of Rust.
pub fn blames_sample(language: Language, errors: &str) -> bool {
    language == Language::Rust && errors.contains("unsafe attribute")
}

/// The flags with which a release build of a real library is made. The standard is pinned, since old
/// code seldom compiles under the newest compilers' own default.
pub fn library_flags(language: Language) -> &'static [&'static str] {
    match language {
        Language::C => &["-std=gnu11", "-DNDEBUG"],
        Language::Cpp => &["-std=gnu++14", "-DNDEBUG"],
        Language::Rust => &["--crate-type=lib", "-Awarnings"],
        _ => &[],
    }
}

/// The packages that must be found for a program before it can be compiled.
pub fn imports(program: &Program) -> Vec<String> {
    super::go::imports(program)
}

/// Whether it imports a package that only its own project may use.
pub fn has_internal_import(program: &Program) -> bool {
    let is_internal = |path: &String| path.split('/').any(|part| part == "internal");
    imports(program).iter().any(is_internal)
}

/// Moves a unit's `-std` into its context if it is in C++, since the sanitizers must know which
/// C++ that is. C is left with no context, so that its reductions can share batches.
pub fn settle_standard(unit: &mut Unit, comparisons: &[Comparison]) {
    let is_standard = |flag: &String| flag.starts_with("-std=") || flag.starts_with("--std");

    // A context goes last, and would override a standard that a build names.
    let builds = comparisons.iter().flat_map(Comparison::builds);
    let a_build_names_one = builds.flat_map(Build::words).any(is_standard);

    if unit.language == Language::Cpp && !a_build_names_one {
        unit.context = unit
            .flags
            .extract_if(.., |flag| is_standard(flag))
            .collect();
    }
}

/// The language of what Cargo builds.
pub const OF_CRATES: Language = Language::Rust;

/// Whether its generated programs include a library's headers, which a cross compiler may lack.
pub fn needs_headers(language: Language) -> bool {
    language == Language::Cpp
}
