use bloathound::config::assets;
use bloathound::domain::{Build, Language, Origin, Program, Seed};
use bloathound::judge::screen::Screen;
use bloathound::language::{self, Mutation};
use bloathound::mutate;
use bloathound::toolchain::Lab;

use crate::builtin::programs;
use crate::support::sanitize::run_clean;

/// C as people write it, with what trips a careless edit.
const AWKWARD: &str = "#include <string.h>\r\n/* caf\u{e9} */\r\ntypedef struct node { struct node *next; int key; } node;\r\nstatic int depth;\r\n\
    int find(node *list, int key, const char *name) {\r\n\tint seen, limit = 10;\r\n\tif (!list) goto out;\r\n\tfor (; list; list = list->next) { int key2 = key; if (list->key == key2) return 1; }\r\n\
    \tswitch (key) { int hidden; case 1: hidden = 2; { depth = hidden; } break; default: { float key = 2; depth = key; } }\r\n\
    \tseen = strlen(name) + limit;\r\n\tdepth += seen;\r\nout:\r\n\treturn ({ int t = depth; t; });\r\n}\r\n";

fn c(source: impl Into<Vec<u8>>) -> Program {
    Program::single(Language::C, source, Origin::default())
}

fn catalogue() -> &'static [Mutation] {
    language::mutations(Language::C)
}

#[test]
fn each_mutation_applies_and_compiles() {
    assert!(catalogue().len() >= 25);
    let mut starts = programs(0..50);
    starts.extend(assets::seeds(Language::C).into_iter().map(c));
    starts.extend(vec![c(AWKWARD); 6]);
    for mutation in catalogue() {
        let children: Vec<Program> = starts
            .iter()
            .zip(0..)
            .filter_map(|(start, seed)| mutate::apply(start, mutation, Seed(seed)))
            .collect();
        let mut screen = Screen::new(children.iter().collect(), &Default::default());
        let estimates = screen
            .estimate(
                &Lab::for_tests(),
                &Build::parse("cc -O0").unwrap(),
                &(0..children.len()).collect::<Vec<_>>(),
            )
            .unwrap();
        let failed: Vec<_> = children
            .iter()
            .zip(estimates)
            .filter(|(_, estimate)| estimate.size().is_none())
            .map(|(child, _)| child.text())
            .collect();
        assert!(
            children.len() >= 10,
            "{} applied {} times",
            mutation.name,
            children.len()
        );
        assert!(
            failed.len() * 20 <= children.len(),
            "{}: {}\n{}",
            mutation.name,
            screen
                .measured()
                .iter()
                .map(|(_, one)| one)
                .filter(|one| one.sizes.is_none())
                .collect::<Vec<_>>()[0]
                .output,
            failed[0]
        );
    }
}

#[test]
fn a_step_keeps_the_bytes_around_it() {
    let latin1 = c(&b"/* caf\xe9 */\r\nint f(int a) {\r\n  return a;\r\n}\r\n"[..]);
    let child = mutate::step(&latin1, Some("add-if"), Seed(1), |_| 1.0).unwrap();
    assert!(child.source().starts_with(b"/* caf\xe9 */\r\n"));
    assert_eq!(
        child.text().matches('\n').count(),
        child.text().matches("\r\n").count()
    );
    assert_eq!(
        (child.origin.parent.as_ref(), child.origin.mutation()),
        (Some(latin1.id()), Some("add-if"))
    );
}

#[test]
fn a_variable_with_no_value_is_never_read() {
    let start = c(
        "int f(void) {\n  int blank;\n  int *p = &blank;\n  {\n    *p = 1;\n  }\n  return 0;\n}\n",
    );
    for (mutation, seed) in catalogue()
        .iter()
        .filter(|mutation| !mutation.adds_dead_code)
        .flat_map(|mutation| (0..10).map(move |seed| (mutation, seed)))
    {
        let child = mutate::apply(&start, mutation, Seed(seed));
        assert!(
            child.is_none_or(|child| child.text().matches("blank").count() == 2),
            "{}",
            mutation.name
        );
    }
}

#[test]
fn broken_and_deeply_nested_sources_cause_no_panic() {
    let nested = format!(
        "int f(int a) {{ return {}a{}; }}",
        "(".repeat(3000),
        ")".repeat(3000)
    );
    assert!(mutate::step(&c(nested), Some("add-if"), Seed(0), |_| 1.0).is_ok());
    for source in [&b""[..], b"int f( {", b"\xff\x00}}{{", b"int x;"] {
        assert!(mutate::step(&c(source), None, Seed(0), |_| 1.0).is_err());
    }
}

fn chains(seeds: std::ops::Range<u64>, weight: fn(&Mutation) -> f64) -> Vec<Program> {
    let walk = |start: Program| {
        (0..5).fold(start.clone(), |step, at| {
            mutate::any(&step, start.origin.seed.unwrap().nth(at), weight)
                .map_or(step, |(child, _)| child)
        })
    };
    programs(seeds).into_iter().map(walk).collect()
}

#[test]
#[ignore = "needs gcc-12's sanitizer runtimes"]
fn chains_add_no_undefined_behaviour() {
    chains(0..400, |_| 1.0)
        .chunks(200)
        .try_for_each(|chunk| run_clean("gcc-12", chunk))
        .unwrap_or_else(|error| panic!("{error}"));
}

#[test]
#[ignore = "needs gcc-12's sanitizer runtimes"]
fn dead_code_never_runs() {
    let trap = |program: &Program| {
        let declared = regex::Regex::new(r"(void|int) (never\d+)\((unsigned|void)\);").unwrap();
        c(declared
            .replace_all(&program.text(), "static $1 $2() { __builtin_trap(); }")
            .into_owned())
    };
    let trapped: Vec<Program> = chains(0..200, |mutation| f64::from(mutation.adds_dead_code))
        .iter()
        .map(trap)
        .collect();
    assert!(
        trapped
            .iter()
            .filter(|program| program.text().contains("__builtin_trap"))
            .count()
            > 190
    );
    run_clean("gcc-12", &trapped).unwrap_or_else(|error| panic!("{error}"));
}
