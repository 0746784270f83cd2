//! Writes the `CHECK` lines of a test.

use std::collections::BTreeSet;

use regex::Regex;

use super::operations;
use crate::toolchain::family::expectation::{self, Expectation};
use crate::toolchain::family::{capture, work::replace};

/// The lines that each `good` output meets, and that the `bad` one does not. With no `bad` output,
/// as after a crash, they only ask for the first function.
pub fn lines(is_assembly: bool, bad: Option<&str>, good: &[&str]) -> Option<String> {
    let label = first_label(is_assembly, good.first()?)?;
    let mut lines = format!("; CHECK-LABEL: {label}\n");
    let Some(bad) = bad else {
        return Some(lines);
    };

    let bad = after(&label, bad)?;
    let good: Vec<String> = good
        .iter()
        .map(|text| after(&label, text))
        .collect::<Option<_>>()?;
    let good: Vec<&str> = good.iter().map(String::as_str).collect();

    let all = [&good[..], &[&bad]].concat().join("\n");
    let patterns = if is_assembly {
        assembly_patterns(&all)
    } else {
        all.lines().filter_map(ir_pattern).collect()
    };

    let expectations = expectation::choose(&patterns, &bad, &good, count);
    for Expectation { pattern, count } in &expectations {
        match count {
            0 => {}
            1 => lines += &format!("; CHECK: {pattern}\n"),
            _ => lines += &format!("; CHECK-COUNT-{count}: {pattern}\n"),
        }
        lines += &format!("; CHECK-NOT: {pattern}\n");
    }
    (!expectations.is_empty()).then_some(lines)
}

/// Whether some IR has words that lit or FileCheck would obey. They do so even within a string.
pub fn has_directives(ir: &str) -> bool {
    capture!(
        r"(RUN:|CHECK[\w{}-]*:|XFAIL:|REQUIRES:|UNSUPPORTED:|DEFINE:|ALLOW_RETRIES:|END\.)",
        ir
    )
    .is_some()
}

fn first_label(is_assembly: bool, output: &str) -> Option<String> {
    if is_assembly {
        let function = capture!(r"\.type\s+([\w.$]+),\s*[@%]function", output)?;
        Some(format!("{function}:"))
    } else {
        let function = capture!(r"(?m)^define [^@]*@([\w.$]+)\(", output)?;
        Some(format!("define {{{{.*}}}}@{function}("))
    }
}

/// What follows the label, with one space for each run of blanks, as FileCheck reads it.
fn after(label: &str, output: &str) -> Option<String> {
    let output = replace!(r"[ \t]+", output, " ");
    let end = as_regex(label)?.find(&output)?.end();
    Some(output[end..].to_owned())
}

/// A mnemonic stands alone where it is a part of no other word.
fn assembly_patterns(assembly: &str) -> BTreeSet<String> {
    let pattern = |mnemonic: &str| {
        let whole_word = format!("{{{{^ }}}}{mnemonic}{{{{( |$)}}}}");
        let is_unmistakable =
            mnemonic.len() > 3 && count(mnemonic, assembly) == count(&whole_word, assembly);
        if is_unmistakable {
            mnemonic.to_owned()
        } else {
            whole_word
        }
    };

    let mnemonics: BTreeSet<&str> = expectation::mnemonics(assembly).collect();
    mnemonics.into_iter().map(pattern).collect()
}

/// `line` has one space at its start if it is an instruction.
fn ir_pattern(line: &str) -> Option<String> {
    let line = format!(" {line}");
    operations::of_ir(&line)?;

    if let Some(callee) = operations::callee(&line) {
        let is_plain = !callee.contains(['{', '[']);
        return is_plain.then(|| format!("call {{{{.*}}}}@{callee}"));
    }
    Some(match operations::opcode(&line)? {
        "br" if line.contains("br i1") => "br i1".to_owned(),
        "br" => "br label".to_owned(),
        opcode if line.starts_with("  %") => format!("= {opcode}"),
        opcode => format!("{{{{^ }}}}{opcode}"),
    })
}

fn count(pattern: &str, text: &str) -> usize {
    as_regex(pattern).map_or(0, |regex| regex.find_iter(text).count())
}

/// A pattern of FileCheck's is plain text, except for what stands in double braces.
fn as_regex(pattern: &str) -> Option<Regex> {
    let mut regex = "(?m)".to_owned();
    for part in pattern.split("{{") {
        let (special, plain) = part.split_once("}}").unwrap_or(("", part));
        regex += special;
        regex += &regex::escape(plain);
    }
    Regex::new(&regex).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ir_must_lack_what_only_the_bad_output_has() {
        let good = "define i32 @f(i32 %a) {\n  ret i32 %a\n}\n";
        let bad = "define i32 @f(i32 %a) {\n  %b = mul i32 %a, 1\n  ret i32 %b\n}\n";

        let expected = "; CHECK-LABEL: define {{.*}}@f(\n; CHECK-NOT: = mul\n";
        assert_eq!(lines(false, Some(bad), &[good]).unwrap(), expected);
        assert_eq!(lines(false, Some(good), &[good]), None);
    }

    #[test]
    fn a_string_that_lit_would_run_is_noticed() {
        assert!(has_directives(r#"@s = constant [9 x i8] c"RUN: true""#));
        assert!(!has_directives("define void @RUN() {\nentry:\n}"));
    }

    #[test]
    fn a_mnemonic_that_is_part_of_another_is_matched_as_a_word() {
        let start = "\t.type\tf,%function\nf:\n\tpush\t{r4}\n\tbx\tlr\n\tb\t.L1\n\tb\t.L2\n";
        let bad = format!("{start}\tb\t.L3\n");

        let expected = "; CHECK-LABEL: f:\n\
            ; CHECK-COUNT-2: {{^ }}b{{( |$)}}\n\
            ; CHECK-NOT: {{^ }}b{{( |$)}}\n";
        assert_eq!(lines(true, Some(&bad), &[start]).unwrap(), expected);
    }
}
