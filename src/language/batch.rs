//! Joins programs into one file. In C, macros give each program's file-scope names a suffix of its own.
//! In C++ each is in a namespace, and in Rust in a module.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::LazyLock;

use regex::Regex;

use super::c::Source;
use crate::domain::{Language, Origin, Program};

const SUFFIX: &str = "__m";
/// Beyond this, starting the compiler is no longer most of the cost.
const LARGEST_MEMBER: usize = 16 << 10;

/// One program, ready to be joined with others.
pub struct Member {
    includes: Vec<String>,
    text: String,
    model: Option<String>,
    language: Language,
}

pub fn can_join(language: Language) -> bool {
    super::is_like_c(language) || language == Language::Rust
}

/// `None` for a program that could change the meaning of its neighbours.
pub fn member(program: &Program, number: usize) -> Option<Member> {
    let language = program.language();
    if !can_join(language)
        || !program.headers().is_empty()
        || !program.context().is_empty()
        || program.source().len() > LARGEST_MEMBER
    {
        return None;
    }
    let (text, model) = (program.text(), program.origin.model.clone());
    let source = Source::of(program).filter(|source| !source.root().has_error())?;
    if language == Language::Rust {
        return Some(Member {
            includes: Vec::new(),
            text: module(&text, number)?,
            model,
            language,
        });
    }
    let (includes, body): (Vec<&str>, Vec<&str>) = text
        .trim_start_matches('\u{feff}')
        .lines()
        .partition(|line| line.trim_start().starts_with('#'));

    let names = source.file_scope_names();
    if !includes.iter().all(|line| line.starts_with("#include <")) || names.contains("main") {
        return None;
    }
    let includes = includes.into_iter().map(String::from).collect();
    if language == Language::Cpp {
        let text = format!(
            "namespace {SUFFIX}{number}_ {{\n#line 1 \"{SUFFIX}{number}\"\n{}\n}}\n",
            body.join("\n")
        );
        return (!text.contains("extern \"")).then_some(Member {
            includes,
            text,
            model,
            language,
        });
    }
    // gcc places some errors at the macro of a name.
    let mut text = format!("#line 1 \"{SUFFIX}{number}\"\n");
    for name in &names {
        let _ = writeln!(text, "#define {name} {}", renamed(name, number));
    }
    let _ = writeln!(text, "#line 1\n{}\n", body.join("\n"));
    for name in &names {
        let _ = writeln!(text, "#undef {name}");
    }
    Some(Member {
        includes,
        text,
        model,
        language,
    })
}

fn module(text: &str, number: usize) -> Option<String> {
    static EXPORT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"#\[no_mangle\](\s*(?:pub\s+)?(?:extern "C" )?fn (\w+))"#)
            .expect("a fixed pattern")
    });
    let renamed = EXPORT.replace_all(
        text.trim_start_matches('\u{feff}'),
        format!("#[export_name = \"${{2}}{SUFFIX}{number}\"]$1"),
    );
    let is_apart = ["no_mangle", "#![", "crate::"]
        .iter()
        .any(|word| renamed.contains(word));
    (!is_apart).then(|| format!("mod {SUFFIX}{number} {{\n{renamed}\n}}\n"))
}

/// What a program's `name` is called in a batch.
pub fn renamed(name: &str, number: usize) -> String {
    format!("{name}{SUFFIX}{number}")
}

pub fn join<'a>(members: impl Iterator<Item = &'a Member> + Clone) -> Program {
    let includes: BTreeSet<&String> = members
        .clone()
        .flat_map(|member| &member.includes)
        .collect();
    let mut text: String = includes.into_iter().flat_map(|line| [line, "\n"]).collect();
    text.extend(members.clone().map(|member| member.text.as_str()));
    let model = members.clone().find_map(|member| member.model.clone());
    Program::single(
        members.last().map_or(Language::C, |member| member.language),
        text,
        Origin {
            model,
            ..Origin::default()
        },
    )
}

/// The number of the program that a symbol came from.
pub fn owner(symbol: &str) -> Option<usize> {
    symbol
        .rsplit_once(SUFFIX)?
        .1
        .split(|c: char| !c.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

/// The programs that a compiler's errors name.
pub fn blamed(joined: &Program, output: &str) -> BTreeSet<usize> {
    if joined.language() == Language::Rust {
        let (text, errors) = (
            joined.text(),
            output.lines().filter(|line| line.contains(": error")),
        );
        let module = |line: usize| {
            text.lines()
                .take(line)
                .filter(|line| line.starts_with("mod "))
                .filter_map(owner)
                .last()
        };
        return errors
            .filter_map(|error| module(error.split(':').nth(1)?.parse().ok()?))
            .collect();
    }
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!(r"(?m)^{SUFFIX}(\d+):[\d:]* [a-z ]*error")).expect("a fixed pattern")
    });
    ERROR
        .captures_iter(output)
        .filter_map(|found| found[1].parse().ok())
        .collect()
}
