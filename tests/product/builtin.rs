use std::collections::HashSet;

use bloathound::domain::{Build, Outcome, Program, Seed};
use bloathound::generate::builtin;
use bloathound::judge::screen::{Estimate, Screen};
use bloathound::toolchain::Lab;

use crate::support::sanitize::run_clean;

pub fn programs(seeds: std::ops::Range<u64>) -> Vec<Program> {
    seeds.map(|seed| builtin::program(Seed(seed))).collect()
}

/// clang refuses an atomic of a deduced type, or crashes on it.
fn programs_for(compiler: &str, seeds: std::ops::Range<u64>) -> Vec<Program> {
    let mut programs = programs(seeds);
    programs.retain(|program| {
        compiler.starts_with("gcc") || !program.text().contains("_Atomic __auto_type")
    });
    programs
}

fn assert_all_compile(build: &str, programs: &[Program]) {
    for chunk in programs.chunks(500) {
        let mut screen = Screen::new(chunk.iter().collect(), &Default::default());
        let estimates = screen
            .estimate(
                &Lab::for_tests(),
                &Build::parse(build).unwrap(),
                &(0..chunk.len()).collect::<Vec<_>>(),
            )
            .unwrap();
        // A crash is the compiler's fault.
        if let Some(at) = estimates
            .iter()
            .position(|estimate| *estimate == Estimate::Rejected)
        {
            panic!(
                "{build}: {}\n{}",
                screen
                    .measured()
                    .iter()
                    .map(|(_, one)| one)
                    .filter(|one| one.outcome == Outcome::Rejected)
                    .collect::<Vec<_>>()
                    .first()
                    .map_or("", |refusal| &refusal.output),
                chunk[at].text()
            );
        }
    }
}

#[test]
fn programs_compile() {
    assert_all_compile(
        "cc -O0 -Werror=incompatible-pointer-types -Werror=int-conversion -Werror=implicit-function-declaration",
        &programs_for("cc", 0..1000),
    );
}

#[test]
#[ignore = "needs clang-22 and arm-none-eabi-gcc"]
fn ten_thousand_programs_compile_with_other_compilers_too() {
    assert_all_compile("clang-22 -O0", &programs_for("clang", 0..10_000));
    assert_all_compile("arm-none-eabi-gcc -mcpu=cortex-m4 -O0", &programs(0..1000));
}

#[test]
#[ignore = "needs the sanitizer runtimes of gcc-12 and clang-19"]
fn thousands_of_programs_run_clean() {
    // These use a while loop's counter at the very end of its body.
    run_clean(
        "gcc-12",
        &(0..1000)
            .map(|index| builtin::program(Seed(77).nth(index)))
            .filter(|program| program.text().contains("while (i"))
            .collect::<Vec<_>>(),
    )
    .unwrap();
    for (compiler, seeds) in [("gcc-12", 0..3000), ("clang-19", 3000..4000)] {
        programs_for(compiler, seeds)
            .chunks(250)
            .try_for_each(|chunk| run_clean(compiler, chunk))
            .unwrap_or_else(|error| panic!("{error}"));
    }
}

#[test]
fn programs_are_small_and_differ() {
    let programs = programs(0..2000);
    let mut lengths: Vec<usize> = programs
        .iter()
        .map(|program| program.source().len())
        .collect();
    lengths.sort_unstable();
    assert!(
        lengths[1000] < 500 && lengths[1999] < 8000,
        "{} {}",
        lengths[1000],
        lengths[1999]
    );
    assert!(
        programs
            .iter()
            .map(Program::id)
            .collect::<HashSet<_>>()
            .len()
            > 1970
    );
    let all: String = programs.iter().map(Program::text).collect();
    for word in [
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
    ] {
        assert!(all.contains(word), "{word}");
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
