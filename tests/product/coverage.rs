//! Coverage of a C compiler: one that the user has built with it, and a stock one.

use std::collections::BTreeSet;

use bloathound::domain::{Build, Language, Origin, Program};
use bloathound::toolchain::Lab;
use bloathound::toolchain::coverage::{Effects, Guide, Instrumented};

use crate::check::ANY;
use crate::support::home::Home;
use crate::support::terminal::Terminal;

/// It stands in for a compiler, and runs other lines for other sources.
const TOY: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int loops, branches;

static void note_loop(const char *line) {
  if (strstr(line, "while"))
    loops += 2;
  else
    loops++;
}

static void finish(void) {
  if (loops > branches)
    exit(0);
  branches = 0;
}

int main(void) {
  char line[4096];
  FILE *source = fopen("f.c", "r");
  while (source && fgets(line, sizeof line, source)) {
    if (strstr(line, "for (") || strstr(line, "while ("))
      note_loop(line);
    else if (strstr(line, "switch"))
      branches += 3;
    else if (strstr(line, "if ("))
      branches++;
  }
  finish();
  return 0;
}
"#;

const SOURCES: [&str; 3] = [
    "int f(int a) { return a; }\n",
    "int f(int a) {\n  while (a > 9) a /= 3;\n  return a;\n}\n",
    "int f(int a) {\n  switch (a) { case 1: return 4; }\n  if (a) return 2;\n  return a;\n}\n",
];

/// Builds the toy with coverage, and gives a command that runs it and then a real compiler.
fn toy_guide(home: &Home, compiler: &str) -> String {
    home.write("toy.c", TOY);
    home.shell(&format!(
        "{compiler} --coverage -c toy.c && {compiler} --coverage toy.o -o toy"
    ));

    home.script(
        "guide",
        &format!("[ -f f.c ] && {:?}; exec cc \"$@\"", home.path("toy")),
    );
    format!("{:?}", home.path("guide"))
}

fn program(source: &str) -> Program {
    Program::single(Language::C, source, Origin::default())
}

/// How many lines `gcov` says that the toy runs on a source, and how many it has.
fn by_gcov(home: &Home, gcov: &str, source: &str) -> (usize, u64) {
    home.write("f.c", source);
    home.shell(&format!("rm -f toy.gcda && ./toy && {gcov} toy.c"));

    let listing = home.read("toy.c.gcov");
    let counts = listing
        .lines()
        .filter_map(|line| Some(line.split_once(':')?.0.trim()));
    let of_code: Vec<&str> = counts.filter(|count| *count != "-").collect();

    let run = of_code
        .iter()
        .filter(|count| !count.starts_with(['#', '=']));
    (run.count(), of_code.len() as u64)
}

fn assert_agrees_with_gcov(compiler: &str, gcov: &str) {
    let home = Home::new();
    let lab = Lab::for_tests();
    let build = Build::parse(&toy_guide(&home, compiler)).unwrap();
    let guide = Guide::new(&lab, &build).unwrap();

    let mut counts = BTreeSet::new();
    for source in SOURCES {
        let reach = guide
            .reach(&lab, &build, &program(source))
            .unwrap()
            .unwrap();

        let ours = (reach.units.len(), guide.total().unwrap());
        assert_eq!(ours, by_gcov(&home, gcov, source), "{compiler} on {source}");
        assert_eq!(guide.part_of(reach.units[0]), "toy.c");
        counts.insert(ours);
    }
    assert!(counts.len() > 1);
}

#[test]
#[ignore = "needs gcc-11, gcc-12, and clang-19 with its runtimes and llvm-cov"]
fn a_guides_lines_are_those_that_gcov_counts() {
    assert_agrees_with_gcov("gcc-11", "gcov-11");
    assert_agrees_with_gcov("gcc-12", "gcov-12");
    assert_agrees_with_gcov("clang-19", "llvm-cov-19 gcov");
}

#[test]
#[ignore = "needs gcc-12"]
fn a_guide_measures_each_generator_and_a_later_run_goes_on_from_that() {
    let home = Home::new();
    let guide = toy_guide(&home, "gcc-12");
    let search = |generator: &str| {
        home.json(&format!(
            "run --programs 16 --seed 1 --generator {generator} --no-triage --guide '{guide}' {ANY}"
        ))
        .last()
    };

    let first = search("builtin")["coverage"].clone();
    let alone = home.json("stats").last();
    assert!(first["covered"].as_u64() > Some(12), "{first}");
    assert_eq!(alone["coverage_unit"], "lines");
    assert_eq!(alone["covered_alone"], alone["covered"]);

    let second = search("mutate")["coverage"].clone();
    let rows = home.json("stats").rows();
    let builtin = rows
        .iter()
        .find(|row| row["generator"] == "builtin")
        .unwrap();
    assert!(second["queue"].as_u64() >= first["queue"].as_u64());
    assert_eq!(builtin["covered"], alone["covered"]);
    assert!(builtin["covered_alone"].as_u64() < alone["covered"].as_u64());

    let id = home.json("list").last()["id"].as_str().unwrap().to_owned();
    let mut terminal = Terminal::start(&home, &format!("open {id}"), (160, 48));
    terminal.see("paused");
    terminal
        .press("S")
        .see("Coverage that it alone has")
        .see("Lines of the guide: ");
    terminal.press("qq").end();
}

#[test]
fn a_guide_with_no_coverage_is_refused() {
    let refused = Home::new().run(&format!("run --programs 1 --guide 'cc -Os' {ANY}"));

    assert_eq!(refused.code, 2);
    assert!(
        refused.err.contains("writes no coverage"),
        "{}",
        refused.err
    );
}

#[test]
fn a_configs_guide_waits_to_be_trusted() {
    let home = Home::new();
    home.script("guide", &format!("touch {:?}", home.path("ran")));
    home.write("bloathound.toml", "guide = './guide'\n");

    let refused = home.run(&format!("run --programs 1 {ANY}"));

    assert!(refused.err.contains("bloathound trust"), "{}", refused.err);
    assert!(!home.path("ran").exists());
    assert!(home.run("trust").out.contains("guide"));
}

#[test]
#[ignore = "needs gcc-12, clang-14 and clang-22"]
fn the_effects_of_passes_follow_what_a_program_does_and_not_its_names() {
    const FILL: &str = "void f(int *first, int n) { for (int i = 0; i < n; i++) first[i] = 0; }\n";
    let lab = Lab::for_tests();

    for (build, pass) in [
        ("gcc-12 -O2", "gcc loop-distribute"),
        ("clang-14 -O2", "clang loop-idiom"),
        ("clang-22 -O2", "clang loop-idiom"),
    ] {
        let effects = Effects::default();
        let build = Build::parse(build).unwrap();
        let units = |source: &str| {
            effects
                .reach(&lab, &build, &program(source))
                .unwrap()
                .unwrap()
                .units
        };
        let parts = |source: &str| {
            BTreeSet::from_iter(units(source).into_iter().map(|unit| effects.part_of(unit)))
        };
        let has_pass = |source: &str| parts(source).iter().any(|part| part.starts_with(pass));

        assert_eq!(
            units(FILL),
            units(&FILL.replace("first", "other").replace(" f(", " clear(")),
            "{build}"
        );
        assert!(has_pass(FILL), "{build}: {:?}", parts(FILL));
        assert!(!has_pass(SOURCES[0]), "{build}");
    }
}
