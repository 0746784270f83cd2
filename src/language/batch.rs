//! Joins programs into one file. Macros give each program's file-scope names a suffix of its own.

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
}

/// `None` for a program that could change the meaning of its neighbours.
pub fn member(program: &Program, number: usize) -> Option<Member> {
    if program.language() != Language::C
        || !program.headers().is_empty()
        || !program.context().is_empty()
        || program.source().len() > LARGEST_MEMBER
    {
        return None;
    }
    let text = program.text();
    let (includes, body): (Vec<&str>, Vec<&str>) =
        text.trim_start_matches('\u{feff}').lines().partition(|line| line.trim_start().starts_with('#'));
    let source = Source::parse(program.source()).filter(|source| !source.root().has_error())?;
    let names = source.file_scope_names();
    if !includes.iter().all(|line| line.starts_with("#include <")) || names.contains("main") {
        return None;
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
        includes: includes.into_iter().map(String::from).collect(),
        text,
        model: program.origin.model.clone(),
    })
}

/// What a program's `name` is called in a batch.
pub fn renamed(name: &str, number: usize) -> String {
    format!("{name}{SUFFIX}{number}")
}

pub fn join<'a>(members: impl Iterator<Item = &'a Member> + Clone) -> Program {
    let includes: BTreeSet<&String> = members.clone().flat_map(|member| &member.includes).collect();
    let mut text: String = includes.into_iter().flat_map(|line| [line, "\n"]).collect();
    text.extend(members.clone().map(|member| member.text.as_str()));
    let model = members.into_iter().find_map(|member| member.model.clone());
    Program::single(Language::C, text, Origin { model, ..Origin::default() })
}

/// The number of the program that a symbol came from.
pub fn owner(symbol: &str) -> Option<usize> {
    symbol.rsplit_once(SUFFIX)?.1.parse().ok()
}

/// The programs that a compiler's errors name.
pub fn blamed(output: &str) -> BTreeSet<usize> {
    static ERROR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r"(?m)^{SUFFIX}(\d+):[\d:]* [a-z ]*error")).expect("a fixed pattern"));
    ERROR.captures_iter(output).filter_map(|found| found[1].parse().ok()).collect()
}
