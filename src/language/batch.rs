//! Joins programs into one file, and tells them apart again in what a compiler makes of it.
//!
//! In C, macros give each program's file-scope names a suffix of its own. In C++ each program is in
//! a namespace, and in Rust in a module.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::is_like_c;
use super::syntax::Source;
use crate::domain::{BYTE_ORDER_MARK, Language, Origin, Program};

/// This, and then a program's number, marks all that belongs to the program.
const MARK: &str = "__m";

/// Beyond this many bytes, starting the compiler is no longer most of the cost.
const LARGEST_MEMBER: usize = 16 << 10;

/// One program, ready to be joined with others.
pub struct Member {
    /// Its `#include` lines, which move to the top of the batch.
    includes: Vec<String>,
    text: String,
    /// The model that wrote it, if one did.
    model: Option<String>,
    language: Language,
}

pub fn can_join(language: Language) -> bool {
    is_like_c(language) || language == Language::Rust
}

/// `None` for a program that could change the meaning of its neighbours.
pub fn member(program: &Program, number: usize) -> Option<Member> {
    let language = program.language();
    let stands_alone = !program.has_headers() && program.context().is_empty();
    let is_small = program.source().len() <= LARGEST_MEMBER;
    if !(can_join(language) && stands_alone && is_small) {
        return None;
    }

    let source = Source::of(program).filter(|source| !source.root().has_error())?;
    let text = program.text();
    let text = text.trim_start_matches(BYTE_ORDER_MARK);

    let (includes, text) = if language == Language::Rust {
        (Vec::new(), in_module(text, number)?)
    } else {
        let (includes, body) = split_off_includes(text)?;
        (includes, isolate_like_c(language, &source, &body, number)?)
    };

    Some(Member {
        includes,
        text,
        model: program.origin.model.clone(),
        language,
    })
}

/// One program that holds all the members, which are in one language.
pub fn join<'a>(members: impl Iterator<Item = &'a Member> + Clone) -> Program {
    let members: Vec<&Member> = members.collect();
    let includes: BTreeSet<&String> = members.iter().flat_map(|member| &member.includes).collect();

    let mut text = String::new();
    for include in includes {
        text.push_str(include);
        text.push('\n');
    }
    for member in &members {
        text.push_str(&member.text);
    }

    let language = members.last().map_or(Language::C, |member| member.language);
    let origin = Origin {
        model: members.iter().find_map(|member| member.model.clone()),
        ..Origin::default()
    };
    Program::single(language, text, origin)
}

/// What a program's `name` is called in a batch.
pub fn renamed(name: &str, number: usize) -> String {
    format!("{name}{MARK}{number}")
}

/// The number of the program that a symbol came from.
pub fn owner(symbol: &str) -> Option<usize> {
    let (_, after_mark) = symbol.rsplit_once(MARK)?;
    let digits = after_mark
        .split(|letter: char| !letter.is_ascii_digit())
        .next()?;
    digits.parse().ok()
}

/// The numbers of the programs that a compiler's errors name.
pub fn blamed(joined: &Program, output: &str) -> BTreeSet<usize> {
    if joined.language() == Language::Rust {
        blamed_by_line(&joined.text(), output)
    } else {
        blamed_by_file_name(output)
    }
}

/// A program's directives and the rest of its text. `None` if it has any directive but the
/// `#include` of a system header.
fn split_off_includes(text: &str) -> Option<(Vec<String>, String)> {
    let mut includes = Vec::new();
    let mut body = Vec::new();
    for line in text.lines() {
        if line.starts_with("#include <") {
            includes.push(line.to_owned());
        } else if line.trim_start().starts_with('#') {
            return None;
        } else {
            body.push(line);
        }
    }
    Some((includes, body.join("\n")))
}

/// Keeps the names of a program in C or C++ apart from those of its neighbours.
fn isolate_like_c(
    language: Language,
    source: &Source,
    body: &str,
    number: usize,
) -> Option<String> {
    let names = source.file_scope_names();
    if names.contains("main") {
        return None;
    }

    if language == Language::Cpp {
        in_namespace(body, number)
    } else {
        Some(with_renaming_macros(body, &names, number))
    }
}

fn with_renaming_macros(body: &str, names: &BTreeSet<&str>, number: usize) -> String {
    // The file is named before the macros, since gcc places some errors at the macro of a name.
    let mut text = format!("#line 1 \"{MARK}{number}\"\n");
    for name in names {
        text += &format!("#define {name} {}\n", renamed(name, number));
    }

    text += &format!("#line 1\n{body}\n\n");

    for name in names {
        text += &format!("#undef {name}\n");
    }
    text
}

fn in_namespace(body: &str, number: usize) -> Option<String> {
    // The symbol of an `extern "C"` name does not show its namespace.
    if body.contains("extern \"") {
        return None;
    }
    Some(format!(
        "namespace {MARK}{number}_ {{\n#line 1 \"{MARK}{number}\"\n{body}\n}}\n"
    ))
}

/// Puts a program in Rust into a module, and adds its number to the names that it exports.
fn in_module(text: &str, number: usize) -> Option<String> {
    /// Signs of what reaches beyond a module: other exports, and attributes or paths of the crate.
    const CRATE_WIDE: [&str; 3] = ["no_mangle", "#![", "crate::"];
    static EXPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"#\[no_mangle\](?<head>\s*(?:pub\s+)?(?:extern "C" )?fn (?<name>\w+))"#)
            .expect("a fixed pattern")
    });

    let replacement = format!("#[export_name = \"{}\"]$head", renamed("${name}", number));
    let body = EXPORT.replace_all(text, replacement);
    if CRATE_WIDE.iter().any(|sign| body.contains(sign)) {
        return None;
    }
    Some(format!("mod {MARK}{number} {{\n{body}\n}}\n"))
}

/// In C and C++, `#line` has given each program a file name of its own.
fn blamed_by_file_name(output: &str) -> BTreeSet<usize> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"(?m)^{MARK}(\d+):[\d:]* [a-z ]*error")).expect("a fixed pattern")
    });

    let errors = ERROR.captures_iter(output);
    errors.filter_map(|error| error[1].parse().ok()).collect()
}

/// Rust has no `#line`, so an error such as `f.rs:12:5: error: ...` gives a line of the batch.
fn blamed_by_line(batch: &str, output: &str) -> BTreeSet<usize> {
    output
        .lines()
        .filter(|line| line.contains(": error"))
        .filter_map(|error| error.split(':').nth(1)?.parse().ok())
        .filter_map(|line_number| module_at(batch, line_number))
        .collect()
}

/// The number of the last program whose module opens at or before a line.
fn module_at(batch: &str, line_number: usize) -> Option<usize> {
    let lines_so_far = batch.lines().take(line_number);
    let module_heads = lines_so_far.filter(|line| line.starts_with("mod "));
    module_heads.filter_map(owner).last()
}
