//! The mutations of C give programs that compile, and add no undefined behaviour.

use std::ops::Range;

use bloathound::config::assets;
use bloathound::domain::{Build, Language, Measure, Origin, Program, Seed};
use bloathound::judge::screen::Screen;
use bloathound::language::{self, Mutation};
use bloathound::mutate;
use bloathound::toolchain::Lab;
use regex::Regex;

use crate::builtin::{assert_all_run_clean, programs};

/// C as people write it, with what trips a careless edit.
const AWKWARD: &str = "\
    #include <string.h>\r\n\
    /* caf\u{e9} */\r\n\
    typedef struct node { struct node *next; int key; } node;\r\n\
    static int depth;\r\n\
    int find(node *list, int key, const char *name) {\r\n\
    \tint seen, limit = 10;\r\n\
    \tif (!list) goto out;\r\n\
    \tfor (; list; list = list->next) { int key2 = key; if (list->key == key2) return 1; }\r\n\
    \tswitch (key) { int hidden; case 1: hidden = 2; { depth = hidden; } break; \
        default: { float key = 2; depth = key; } }\r\n\
    \tseen = strlen(name) + limit;\r\n\
    \tdepth += seen;\r\n\
    out:\r\n\
    \treturn ({ int t = depth; t; });\r\n\
    }\r\n";

/// `blank` gets its value only through a pointer.
const UNINITIALISED: &str = "\
int f(void) {
  int blank;
  int *p = &blank;
  {
    *p = 1;
  }
  return 0;
}
";

fn c_program(source: impl Into<Vec<u8>>) -> Program {
    Program::single(Language::C, source, Origin::default())
}

fn catalogue() -> &'static [Mutation] {
    language::mutations(Language::C)
}

/// The weight that makes every mutation as likely as any other.
fn equal_weight(_: &Mutation) -> f64 {
    1.0
}

#[test]
fn each_mutation_applies_and_compiles() {
    assert!(catalogue().len() >= 25);
    let mut parents = programs(0..50);
    parents.extend(assets::seeds(Language::C).into_iter().map(c_program));
    parents.extend(vec![c_program(AWKWARD); 6]);

    for mutation in catalogue() {
        let children: Vec<Program> = parents
            .iter()
            .zip(0..)
            .filter_map(|(parent, seed)| mutate::apply(parent, mutation, Seed(seed)))
            .collect();

        let count = children.len();
        assert!(count >= 10, "{} applied {count} times", mutation.name);
        assert_nearly_all_compile(mutation.name, &children);
    }
}

/// One program in twenty may fail.
fn assert_nearly_all_compile(mutation: &str, programs: &[Program]) {
    let build = Build::parse("cc -O0").unwrap();
    let all: Vec<usize> = (0..programs.len()).collect();
    let mut screen = Screen::new(programs.iter().collect(), &Measure::default());

    let estimates = screen.estimate(&Lab::for_tests(), &build, &all).unwrap();

    let failed: Vec<&Program> = programs
        .iter()
        .zip(estimates)
        .filter(|(_, estimate)| estimate.size().is_none())
        .map(|(program, _)| program)
        .collect();
    let first_messages = screen
        .measured()
        .iter()
        .find(|(_, measurement)| measurement.sizes.is_none())
        .map_or("", |(_, measurement)| &measurement.output);
    assert!(
        failed.len() * 20 <= programs.len(),
        "{mutation}: {first_messages}\n{}",
        failed[0].text()
    );
}

#[test]
fn a_step_keeps_the_bytes_around_it() {
    const LATIN_1: &[u8] = b"/* caf\xe9 */\r\nint f(int a) {\r\n  return a;\r\n}\r\n";
    let parent = c_program(LATIN_1);

    let child = mutate::step(&parent, Some("add-if"), Seed(1), equal_weight).unwrap();

    let text = child.text();
    assert!(child.source().starts_with(b"/* caf\xe9 */\r\n"));
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());
    assert_eq!(child.origin.parent.as_ref(), Some(parent.id()));
    assert_eq!(child.origin.mutation(), Some("add-if"));
}

#[test]
fn a_variable_with_no_value_is_never_read() {
    let parent = c_program(UNINITIALISED);

    for mutation in catalogue() {
        if mutation.adds_dead_code {
            continue;
        }
        for seed in 0..10 {
            if let Some(child) = mutate::apply(&parent, mutation, Seed(seed)) {
                let mentions = child.text().matches("blank").count();
                assert_eq!(mentions, 2, "{}", mutation.name);
            }
        }
    }
}

#[test]
fn broken_and_deeply_nested_sources_cause_no_panic() {
    let opening = "(".repeat(3000);
    let closing = ")".repeat(3000);
    let nested = c_program(format!("int f(int a) {{ return {opening}a{closing}; }}"));
    assert!(mutate::step(&nested, Some("add-if"), Seed(0), equal_weight).is_ok());

    let with_no_function: [&[u8]; 4] = [b"", b"int f( {", b"\xff\x00}}{{", b"int x;"];
    for source in with_no_function {
        assert!(mutate::step(&c_program(source), None, Seed(0), equal_weight).is_err());
    }
}

/// The end of a chain of five steps from each of these programs of `builtin`.
fn chain_ends(seeds: Range<u64>, weight: fn(&Mutation) -> f64) -> Vec<Program> {
    let mut ends = Vec::new();
    for mut program in programs(seeds) {
        let seed = program.origin.seed.unwrap();
        for step in 0..5 {
            if let Some((child, _)) = mutate::any(&program, seed.nth(step), weight) {
                program = child;
            }
        }
        ends.push(program);
    }
    ends
}

#[test]
#[ignore = "needs gcc-12's sanitizer runtimes"]
fn chains_add_no_undefined_behaviour() {
    assert_all_run_clean("gcc-12", &chain_ends(0..400, equal_weight), 200);
}

#[test]
#[ignore = "needs gcc-12's sanitizer runtimes"]
fn dead_code_never_runs() {
    // Dead code calls functions that are only declared. Here each gets a body that traps.
    let declaration = Regex::new(r"(void|int) (never\d+)\((unsigned|void)\);").unwrap();
    let with_traps = |program: &Program| {
        let text = program.text();
        let trapping = declaration.replace_all(&text, "static $1 $2() { __builtin_trap(); }");
        c_program(trapping.into_owned())
    };

    let ends = chain_ends(0..200, |mutation| f64::from(mutation.adds_dead_code));
    let programs: Vec<Program> = ends.iter().map(with_traps).collect();

    let has_trap = |program: &&Program| program.text().contains("__builtin_trap");
    assert!(programs.iter().filter(has_trap).count() > 190);
    assert_all_run_clean("gcc-12", &programs, programs.len());
}
