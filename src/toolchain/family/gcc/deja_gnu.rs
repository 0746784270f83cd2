//! Writes a regression test for GCC's own suite, which DejaGnu runs.

use std::collections::BTreeSet;

use anyhow::Result;
use regex::Regex;

use super::operations;
use crate::domain::{Build, File, Kind, Language, Outcome, Product};
use crate::toolchain::family::expectation::{self, Expectation};
use crate::toolchain::family::{Fault, RegressionTest, TestRun, capture};
use crate::toolchain::{Lab, Levels, OUTPUT, launcher, passes};

const DUMP: &str = "optimized.txt";

/// What one compiler, with or without a toggle, makes of the test.
struct Output {
    run: TestRun,
    assembly: String,
    /// The last dump of the middle end.
    gimple: String,
    has_warnings: bool,
}

/// The part of a test that decides it.
struct Checks {
    directives: Vec<String>,
    reads_gimple: bool,
}

/// The inner error says why there is none.
pub fn test(lab: &Lab, fault: &Fault) -> Result<Result<RegressionTest, String>> {
    let program = &fault.finding.program;
    let build = &fault.finding.judgement.blamed().build;
    let mut options = options(build, program.context());

    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_=+.,: ".contains(letter);
    if build.product() != Product::Object || !options.chars().all(is_plain) {
        return Ok(Err(
            "its build links, or has options that a test can't hold".to_owned(),
        ));
    }
    if !program.headers().is_empty() {
        return Ok(Err("it needs headers of its own".to_owned()));
    }

    // DejaGnu would obey these wherever they stand, even in a string.
    let source = program.text();
    if capture!(r"\{\s+(dg-)", &source).is_some() {
        return Ok(Err(
            "its source has directives for DejaGnu already; reducing removes comments".to_owned(),
        ));
    }

    let bad = compile(lab, fault, build, &[])?;
    let mut good = cures(lab, fault, build, bad.as_ref())?;
    if bad.is_some() == fault.is_crash() || good.is_empty() {
        return Ok(Err(
            "no release or option is known under which it would pass".to_owned(),
        ));
    }

    // The checks should hold for as many of the cures as they can.
    let reference = of_other_level(lab, fault)?;
    let checks = loop {
        // A fix may well give the reference's code, so that should pass too.
        let outputs: Vec<&Output> = good.iter().collect();
        let with_reference: Vec<&Output> = good.iter().chain(&reference).collect();

        match checks(fault, bad.as_ref(), &with_reference)
            .or_else(|| checks(fault, bad.as_ref(), &outputs))
        {
            Some(checks) => break checks,
            None if good.len() > 1 => drop(good.pop()),
            None => {
                return Ok(Err(
                    "the good and the bad code have the same instructions".to_owned()
                ));
            }
        }
    };

    if checks.reads_gimple {
        options += " -fdump-tree-optimized";
    }
    // The suite fails a test that prints anything.
    if bad.iter().chain(&good).any(|output| output.has_warnings) {
        options += " -w";
    }

    let suffix = if program.language() == Language::Cpp {
        "C"
    } else {
        "c"
    };
    Ok(Ok(RegressionTest {
        file: File::new(
            fault.test_file(suffix),
            text(fault, options.trim(), &checks),
        ),
        runner: "DejaGnu",
        fails: match bad {
            Some(output) => output.run,
            None => test_run(lab, build, &[], None)?,
        },
        passes: good.into_iter().map(|output| output.run).collect(),
    }))
}

fn options(build: &Build, context: &[String]) -> String {
    let bare = build.bare();
    let flags = &bare.words()[launcher::compiler_place(&bare) + 1..];

    [&Vec::from_iter(build.level_flag()), flags, context]
        .concat()
        .join(" ")
}

/// What gives smaller code, or no crash: the good release, and each toggle. With neither, the
/// reference's level at least shows that the test can be passed.
fn cures(lab: &Lab, fault: &Fault, build: &Build, bad: Option<&Output>) -> Result<Vec<Output>> {
    let bad_bytes = bad.and_then(|output| output.run.bytes);
    let is_cured = |output: &Output| {
        let sizes = bad_bytes.zip(output.run.bytes);
        sizes.is_none_or(|(bad, good)| fault.shows_in(bad, good))
    };

    let mut cures = Vec::new();
    if let Some(release) = fault.good.first() {
        cures.extend(compile(lab, fault, release, &[])?.filter(is_cured));
    }
    for flags in &fault.toggles {
        cures.extend(compile(lab, fault, build, flags)?.filter(is_cured));
    }

    let judgement = &fault.finding.judgement;
    if cures.is_empty() && judgement.comparison.kind == Kind::Pipeline {
        let other = judgement
            .sides()
            .into_iter()
            .find(|side| side.build != *build);
        let level = Vec::from_iter(other.and_then(|side| side.build.level_flag()));
        cures.extend(compile(lab, fault, build, &level)?.filter(is_cured));
    }
    Ok(cures)
}

fn of_other_level(lab: &Lab, fault: &Fault) -> Result<Option<Output>> {
    match fault.other_level() {
        Some(build) => compile(lab, fault, build, &[]),
        None => Ok(None),
    }
}

/// `None` if the compiler fails.
fn compile(lab: &Lab, fault: &Fault, build: &Build, flags: &[String]) -> Result<Option<Output>> {
    let program = &fault.finding.program;
    let toggled = build.with(flags);

    let made = lab.compile(&toggled, program)?;
    if made.outcome != Outcome::Compiled {
        return Ok(None);
    }

    let dump = format!("-fdump-tree-optimized={DUMP}");
    let printed = passes::compile_showing(lab, &toggled.bare_at_level(), program, &["-S", &dump])?;
    let read = |name| std::fs::read(printed.folder.path().join(name)).unwrap_or_default();

    Ok(Some(Output {
        run: test_run(
            lab,
            build,
            flags,
            made.size(&fault.finding.judgement.measure),
        )?,
        assembly: String::from_utf8_lossy(&read(OUTPUT)).into_owned(),
        gimple: String::from_utf8_lossy(&read(DUMP)).into_owned(),
        has_warnings: made.output.contains("warning: "),
    }))
}

fn test_run(lab: &Lab, build: &Build, flags: &[String], bytes: Option<u64>) -> Result<TestRun> {
    let compiler = lab.identify(build)?;
    let name = launcher::compiler_of(build);

    Ok(TestRun {
        release: format!("{} {}", compiler.family, compiler.version()),
        tool: which::which(name)
            .map_or(name.to_owned(), |path| path.to_string_lossy().into_owned()),
        flags: flags.to_vec(),
        bytes,
    })
}

/// A fault of the middle end is best checked in its last dump, which holds for every target.
fn checks(fault: &Fault, bad: Option<&Output>, good: &[&Output]) -> Option<Checks> {
    let Some(bad) = bad else {
        let function = capture!(r"\.type\s+(\w+),\s*[@%]function", &good.first()?.assembly)?;
        return Some(Checks {
            directives: vec![format!("scan-assembler {{{function}}}")],
            reads_gimple: false,
        });
    };

    let is_of_middle_end = fault
        .pass()
        .is_some_and(|pass| !pass.phase.is_in_back_end());
    let in_gimple = is_of_middle_end.then(|| gimple_checks(bad, good));
    in_gimple.flatten().or_else(|| assembly_checks(bad, good))
}

fn gimple_checks(bad: &Output, good: &[&Output]) -> Option<Checks> {
    let good: Vec<&str> = good.iter().map(|output| &*output.gimple).collect();
    let patterns = bad.gimple.lines().filter_map(gimple_pattern).collect();

    // What the good code has more of says nothing of its size.
    let mut chosen = expectation::choose(&patterns, &bad.gimple, &good, count);
    chosen.retain(|one| count(&one.pattern, &bad.gimple) > one.count);

    let directive = |one| format!("scan-tree-dump{} \"optimized\"", ending(one));
    (!chosen.is_empty()).then(|| Checks {
        directives: chosen.iter().map(directive).collect(),
        reads_gimple: true,
    })
}

fn gimple_pattern(line: &str) -> Option<String> {
    let operation = operations::of_gimple(line)?;

    match operation.trim_start_matches("vector ") {
        _ if operation.starts_with("call ") => {
            let callee = operations::callee(line.trim_start())?;
            Some(format!(r"{} \(", regex::escape(callee)))
        }
        keyword @ ("if" | "switch") => Some(format!(r"{keyword} \(")),
        name if name == "PHI" || name.ends_with("_EXPR") => Some(name.to_owned()),
        sign @ ("+" | "*" | "|" | "^") => Some(format!(r" \{sign} ")),
        sign @ ("-" | "/" | "%" | "&" | "<<" | ">>") => Some(format!(" {sign} ")),
        _ => None,
    }
}

fn assembly_checks(bad: &Output, good: &[&Output]) -> Option<Checks> {
    let good: Vec<&str> = good.iter().map(|output| &*output.assembly).collect();
    let all = good.iter().copied().chain([&*bad.assembly]);

    let as_pattern = |mnemonic: &str| format!(r"\t{}\s", regex::escape(mnemonic));
    let patterns: BTreeSet<String> = all
        .flat_map(expectation::mnemonics)
        .map(as_pattern)
        .collect();
    let chosen = expectation::choose(&patterns, &bad.assembly, &good, count);

    let directive = |one| format!("scan-assembler{}", ending(one));
    (!chosen.is_empty()).then(|| Checks {
        directives: chosen.iter().map(directive).collect(),
        reads_gimple: false,
    })
}

/// What follows `scan-assembler` or `scan-tree-dump` in a directive.
fn ending(Expectation { pattern, count }: &Expectation) -> String {
    match count {
        0 => format!("-not {{{pattern}}}"),
        _ => format!("-times {{{pattern}}} {count}"),
    }
}

/// The patterns use only what Tcl and we read alike.
fn count(pattern: &str, text: &str) -> usize {
    Regex::new(pattern).map_or(0, |regex| regex.find_iter(text).count())
}

fn text(fault: &Fault, options: &str, checks: &Checks) -> Vec<u8> {
    let compiler = &fault.finding.judgement.blamed().compiler;
    let arch =
        capture!(r"^(\w+)$", compiler.arch()).filter(|_| !checks.reads_gimple && !fault.is_crash());
    let selector = arch.map_or(String::new(), |arch| format!(" {{ target {arch}*-*-* }}"));

    let head =
        format!("/* {{ dg-do compile{selector} }} */\n/* {{ dg-options \"{options}\" }} */\n\n");
    let tail: String = (checks.directives.iter())
        .map(|directive| format!("/* {{ dg-final {{ {directive} }} }} */\n"))
        .collect();

    let source = fault.finding.program.source().trim_ascii_end();
    [head.as_bytes(), source, b"\n\n", tail.as_bytes()].concat()
}
