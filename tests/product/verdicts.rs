//! Verdicts that would be false, and those that must be the same from every command.

use bloathound::domain::Build;
use bloathound::toolchain::{Lab, macros};
use serde_json::{Value, json};

use crate::check::SUM;
use crate::support::home::Home;
use crate::triage::case;

/// Runs `check` with `arguments` and these two builds, and gives its row.
fn check(home: &Home, arguments: &str, suspect: &str, reference: &str) -> Value {
    let line = format!("check {arguments} --suspect '{suspect}' --reference '{reference}'");
    home.json(&line).last()
}

#[test]
#[ignore = "needs gcc-12, sanitizer runtimes, Landlock, and an x86 CPU without XOP"]
fn an_instruction_that_this_cpu_lacks_is_no_wrong_code() {
    const ASKS_FOR_XOP: &str = "__attribute__((target(\"xop\"))) void f(int *a) { \
        for (int i = 0; i < 4; i++) a[i] = a[i] << 3 | (unsigned)a[i] >> 29; }\n";

    let home = Home::new();
    home.take_case("wide_mul.c");
    let suspect = "gcc-12 -Os -march=bdver2";
    let reference = "gcc-12 -O2 -march=bdver2";
    let row = check(&home, "wide_mul.c --validate", suspect, reference);
    assert_ne!(row["verdict"], "wrong-code", "{row}");
    assert!(row["reason"].as_str().unwrap().contains("XOP"), "{row}");

    // Here no flag shows the need for XOP.
    home.write("own.c", ASKS_FOR_XOP);
    let row = check(&home, "own.c --validate", "gcc-12 -O3", "gcc-12 -O0");
    assert_ne!(row["verdict"], "wrong-code", "{row}");
    assert!(row["notes"].to_string().contains("this CPU lacks"), "{row}");
}

#[test]
#[ignore = "needs clang-19 and clang-22"]
fn builds_with_other_defaults_are_flagged_and_rank_low() {
    const FLOATS: &str = "float mean(float a, float b, float c, float d) { \
        return (a * b + c * d) / (a + b + c + d); }\n";
    const VENDORS_CLANG: &str = "exec clang-19 -mfloat-abi=hard -mfpu=fpv4-sp-d16 \"$@\"";
    const TARGET: &str = "--target=thumbv7em-none-eabi";

    let home = Home::new();
    home.write("f.c", FLOATS);
    home.write("sum.c", SUM);
    home.script("vendors-clang", VENDORS_CLANG);

    let suspect = format!("clang-22 {TARGET} -Oz");
    let reference = format!("./vendors-clang {TARGET} -Oz");
    let unfair = check(&home, "f.c --save", &suspect, &reference);
    let notes = unfair["notes"].to_string();
    assert!(notes.contains("the FPU differs"), "{notes}");
    assert!(notes.contains("the ABI differs"), "{notes}");

    let suspect = format!("clang-22 {TARGET} -O0");
    let reference = format!("clang-19 {TARGET} -Oz");
    let fair = check(&home, "sum.c --save", &suspect, &reference);
    assert_eq!(fair["notes"], json!([]));

    let lowest_ranked = home.json("list").last();
    assert_eq!(lowest_ranked["id"], unfair["cause"]);
}

#[test]
#[ignore = "needs clang 14, 19 and 22, and the path of clang 23 in TEST_CLANG_23"]
fn the_hunt_compares_clangs_that_aim_at_one_machine() {
    let hunt: toml::Table = include_str!("../../benches/hunt.toml").parse().unwrap();
    let clang_23 = std::env::var("TEST_CLANG_23").unwrap();
    let build = |text: &toml::Value| {
        let command = text.as_str().unwrap().replace("clang-23", &clang_23);
        Build::parse(&command).unwrap()
    };

    let comparisons = hunt["comparison"].as_array().unwrap();
    let for_arm: Vec<_> = comparisons
        .iter()
        .filter(|comparison| comparison["suspect"].as_str().unwrap().contains("thumb"))
        .collect();
    assert!(!for_arm.is_empty());

    for comparison in for_arm {
        let suspect = build(&comparison["suspect"]);
        for reference in comparison["reference"].as_array().unwrap() {
            let warnings = macros::unfairness(&Lab::for_tests(), [&suspect, &build(reference)]);
            assert_eq!(warnings.unwrap(), []);
        }
    }
}

#[test]
fn a_compiler_whose_sizes_do_not_repeat_gets_a_note_and_no_culprit() {
    /// This compiler counts its runs, and adds an array whose size depends on the count.
    const MOODY: &str = "echo >>\"$HOME/count\"; n=$(wc -l <\"$HOME/count\"); \
        [ -f f.c ] && echo \"char pad[$((n % 7 * 50 + 9))] = {1};\" >>f.c; exec cc \"$@\"";
    const BUILDS: &str = "--suspect './moody -Os' --reference 'cc -Os' -j 1";

    let home = Home::new();
    home.write("f.c", SUM);
    home.script("moody", MOODY);
    let id = home.json(&format!("check f.c --save {BUILDS}")).id();

    for line in [format!("explain f.c {BUILDS}"), format!("explain {id}")] {
        let row = home.json(&line).last();

        assert!(row["culprit"].is_null(), "{row}");
        assert!(row["notes"].to_string().contains("don't repeat"), "{row}");
    }

    let reduced = home.run(&format!("reduce f.c {BUILDS}"));
    assert!(reduced.err.contains("don't repeat"));
}

/// The verdict that each command gives `f.c`: as a stored finding that was run, as a file, and as
/// a stored finding that has not been run.
fn verdicts(home: &Home, builds: &str) -> Vec<Value> {
    let save = |options: &str| home.json(&format!("check f.c {options} {builds}")).id();
    let validated = save("--validate --save");
    let to_explain = save("--save --dir one");
    let to_reduce = save("--save --dir two");

    let lines = [
        format!("show {validated}"),
        format!("rerun {validated}"),
        format!("explain f.c {builds}"),
        format!("reduce f.c {builds}"),
        format!("explain {to_explain} --dir one"),
        format!("reduce {to_reduce} --dir two"),
    ];
    lines
        .iter()
        .map(|line| home.json(line).last()["verdict"].clone())
        .collect()
}

#[test]
#[ignore = "needs gcc-12, sanitizer runtimes and Landlock"]
fn every_command_gives_a_file_the_same_verdict() {
    /// This compiler changes only the copy that it is given, and not the file in the home folder.
    const MISCOMPILING: &str =
        "[ ! -d tmp ] && [ -f f.c ] && sed -i 's/ + / - /' f.c; exec gcc-12 \"$@\"";
    const SOUND_BUILDS: &str = "--suspect 'gcc-12 -O2' --reference 'gcc-12 -O1'";
    const WRONG_BUILDS: &str = "--suspect './wrong -O0' --reference 'gcc-12 -Os'";

    let home = Home::new();
    home.write("f.c", case("own_strlen.c"));
    assert_eq!(verdicts(&home, SOUND_BUILDS), ["size"; 6]);

    home.write("f.c", SUM);
    home.script("wrong", MISCOMPILING);
    assert_eq!(verdicts(&home, WRONG_BUILDS), ["wrong-code"; 6]);

    // A scan agrees, both when it is new and when it is repeated.
    let scan = format!("scan f.c --dir real {WRONG_BUILDS}");
    for _ in 0..2 {
        let rows = home.json(&scan).rows();
        assert_eq!(rows[0]["verdict"], "wrong-code");
        assert_eq!(rows[1]["causes"][0]["culprit"], Value::Null);
    }
    for cause in home.json("list --dir real").rows() {
        assert_eq!(cause["verdict"], "wrong-code");
    }
}

#[test]
#[ignore = "needs gcc-12, g++-12, sanitizer runtimes and Landlock"]
fn the_driver_compiles_under_the_programs_standard() {
    const C_OR_CPP: &str = "\
        struct pair { int a[2]; float b; };\n\
        int first(struct pair *p, int n) { return p->a[0] + n; }\n";
    const BUILDS: &str = "--suspect 'gcc-12 -O0' --reference 'gcc-12 -Os'";

    let home = Home::new();
    home.write("f.c", C_OR_CPP);
    home.write("f.cpp", C_OR_CPP);
    home.take_case("c89_plain.c");

    let cases = [
        ("c89_plain.c", "-std=gnu89"),
        ("f.c", "-std=c89"),
        ("f.c", "-ansi -pedantic"),
        ("f.c", "-std=c2x"),
        ("f.cpp", "-std=c++98"),
        ("f.cpp", "-fno-exceptions"),
    ];
    for (file, context) in cases {
        let line = format!("check {file} --validate {BUILDS} -- {context}");

        let row = home.json(&line).last();

        assert_eq!(row["validity"], "clean", "{context}: {}", row["reason"]);
    }
}
