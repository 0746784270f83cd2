//! The programs of the generator `builtin` compile, run clean, and vary.

use std::collections::HashSet;
use std::ops::Range;

use bloathound::domain::{Build, IntWidth, Language, Measure, Outcome, Program, Seed};
use bloathound::generate::builtin;
use bloathound::judge::screen::{Estimate, Screen};
use bloathound::toolchain::Lab;

use crate::support::sanitize::{is_clean_on_avr, run_clean};

const STRICT_BUILD: &str = "cc -O0 -Werror=incompatible-pointer-types -Werror=int-conversion \
    -Werror=implicit-function-declaration";

/// Each of these must turn up in some program.
const CONSTRUCTS: &[&str] = &[
    "switch",
    "goto",
    "do {",
    "while",
    "union",
    " : 3;",
    "volatile",
    "static const",
    "double",
    "long long",
    "restrict",
    "->",
    "__builtin_memcpy",
    "_Atomic",
    "__builtin_malloc",
    "->next",
    "_Bool",
    "**",
];

pub fn programs(seeds: Range<u64>) -> Vec<Program> {
    seeds.map(|seed| builtin::program(Seed(seed))).collect()
}

/// Leaves out programs with an atomic of a deduced type, which clang refuses or crashes on.
fn portable_programs(seeds: Range<u64>) -> Vec<Program> {
    let mut programs = programs(seeds);
    programs.retain(|program| !program.text().contains("_Atomic __auto_type"));
    programs
}

/// A crash is the compiler's fault, so only a refusal fails the test.
fn assert_all_compile(build: &str, programs: &[Program]) {
    let build = Build::parse(build).unwrap();

    for batch in programs.chunks(500) {
        let all: Vec<usize> = (0..batch.len()).collect();
        let mut screen = Screen::new(batch.iter().collect(), &Measure::default());

        let estimates = screen.estimate(&Lab::for_tests(), &build, &all).unwrap();

        for (program, estimate) in batch.iter().zip(estimates) {
            assert!(
                estimate != Estimate::Rejected,
                "{build}: {}\n{}",
                first_refusal(&screen),
                program.text()
            );
        }
    }
}

/// The messages of the first program that was refused when it was compiled alone.
fn first_refusal<'a>(screen: &'a Screen) -> &'a str {
    screen
        .measured()
        .iter()
        .find(|(_, measurement)| measurement.outcome == Outcome::Rejected)
        .map_or("", |(_, measurement)| &measurement.output)
}

/// Runs the programs under the sanitizers, `batch_size` to a binary.
pub fn assert_all_run_clean(compiler: &str, programs: &[Program], batch_size: usize) {
    for batch in programs.chunks(batch_size) {
        run_clean(compiler, batch).unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn programs_compile() {
    assert_all_compile(STRICT_BUILD, &portable_programs(0..1000));
}

#[test]
#[ignore = "needs clang-22 and arm-none-eabi-gcc"]
fn ten_thousand_programs_compile_with_other_compilers_too() {
    assert_all_compile("clang-22 -O0", &portable_programs(0..10_000));
    assert_all_compile("arm-none-eabi-gcc -mcpu=cortex-m4 -O0", &programs(0..1000));
}

#[test]
#[ignore = "needs the sanitizer runtimes of gcc-12 and clang-19"]
fn thousands_of_programs_run_clean() {
    // These use a while loop's counter at the very end of its body.
    let with_while_loops: Vec<Program> = (0..1000)
        .map(|index| builtin::program(Seed(77).nth(index)))
        .filter(|program| program.text().contains("while (i"))
        .collect();
    run_clean("gcc-12", &with_while_loops).unwrap();

    assert_all_run_clean("gcc-12", &programs(0..3000), 250);
    assert_all_run_clean("clang-19", &portable_programs(3000..4000), 250);
}

#[test]
#[ignore = "needs avr-gcc with its C library, and simavr"]
fn programs_for_an_avr_run_clean_on_one() {
    let outcomes = |width, count| -> Vec<(Program, Option<bool>)> {
        let run = |seed| {
            let program = builtin::program_for(Language::C, width, Seed(seed));
            let is_clean = is_clean_on_avr(&program);
            (program, is_clean)
        };
        (0..count).map(run).collect()
    };

    let narrow = outcomes(IntWidth::Bits16, 200);
    for (program, is_clean) in &narrow {
        assert_ne!(*is_clean, Some(false), "{}", program.text());
    }
    let ran = narrow.iter().filter(|(_, is_clean)| is_clean.is_some());
    assert!(ran.count() > 170);

    // The check does see what a program for a wider `int` does there.
    let wide = outcomes(IntWidth::Bits32, 40);
    assert!(wide.iter().any(|(_, is_clean)| *is_clean == Some(false)));
}

#[test]
fn programs_are_small_and_differ() {
    let programs = programs(0..2000);

    let mut lengths: Vec<usize> = programs
        .iter()
        .map(|program| program.source().len())
        .collect();
    lengths.sort_unstable();
    let median = lengths[1000];
    let longest = lengths[1999];
    assert!(median < 500, "{median}");
    assert!(longest < 8000, "{longest}");

    let different: HashSet<_> = programs.iter().map(Program::id).collect();
    assert!(different.len() > 1970);

    let all_text: String = programs.iter().map(Program::text).collect();
    for construct in CONSTRUCTS {
        assert!(all_text.contains(construct), "{construct}");
    }
}

/// The snapshot was made on another machine than most that run this.
#[test]
fn a_seed_gives_the_same_program_everywhere() {
    insta::assert_snapshot!(
        programs(0..4)
            .iter()
            .map(Program::text)
            .collect::<Vec<_>>()
            .join("\n// ----\n")
    );
}
